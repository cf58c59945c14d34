//! A package's files, with its outline.

use gix::hash::Kind;

use crate::ecosystem::{Contents, Ecosystem, Outline};
use crate::finding::Finding;
use crate::policy::PackageName;
use crate::repo::Node;
use crate::source::{ArchiveFile, Label, Scanned};

/// One file of a release, with what it says of itself.
pub struct Outlined<'a> {
    pub name: PackageName,
    pub contents: Contents<'a>,
    pub outline: Outline,
}

impl<'a> Outlined<'a> {
    pub fn of(scanned: &'a Scanned, label: &'a Label, ecosystem: &Ecosystem) -> Self {
        let contents = Contents::of(scanned.archive(), label);
        let outline = (ecosystem.outlining.outline)(&contents);
        Self { name: PackageName::new(ecosystem.registry, &label.name), contents, outline }
    }

    /// The path in the package of the file that `finding` is about.
    pub fn path_of(&self, finding: &Finding) -> Option<&[u8]> {
        // A backslash may spell out a byte that is not UTF-8, so it could stand for two members.
        let member = finding.place.member.as_deref().filter(|member| !member.contains('\\'))?;
        let path = member.as_bytes().strip_prefix(&*self.contents.label.top)?;
        Some(self.contents.files.get_key_value(path)?.0)
    }

    /// Whether `path` is in a directory that is named after the release, and the rest of it.
    pub(super) fn place(&self, path: &'a [u8]) -> (bool, &'a [u8]) {
        let stem = self.outline.versioned_stem.as_deref();
        let rest = stem.and_then(|stem| path.strip_prefix(stem.as_bytes()));
        (rest.is_some(), rest.unwrap_or(path))
    }
}

/// The mode and the id of a file. Both packages are scanned with one kind of hash, which it gives.
pub fn node(file: &ArchiveFile) -> Option<Node> {
    file.digest().and_then(|_| file.node(Kind::Sha1))
}
