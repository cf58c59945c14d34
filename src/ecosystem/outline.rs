//! What a package does to whoever installs it, as far as it says so itself.
//!
//! An outline proves nothing. It tells a reviewer what to read first, and keeps a waiver for built
//! files from passing a file that an installer obeys.

use std::collections::{BTreeMap, BTreeSet};

use crate::report::ChangeKind;
use crate::source::{ArchiveFile, Label, SourceArchive};

/// How one ecosystem outlines its packages.
pub struct Outlining {
    pub outline: fn(&Contents) -> Outline,
    /// What a file of this name is for, if the name says.
    pub platform_in_name: fn(&str) -> Option<Platform>,
}

/// The members of a package that are no directories, by their paths from its top directory.
pub struct Contents<'a> {
    pub label: &'a Label,
    pub files: BTreeMap<&'a [u8], &'a ArchiveFile>,
    /// Whether an installer gets just these: all could be read, and none is a hazard or a link.
    pub is_plain: bool,
}

#[derive(Default)]
pub struct Outline {
    pub features: Vec<Feature>,
    /// The files that are an install script, a command, a manifest, or only declarations.
    pub roles: BTreeMap<Vec<u8>, ChangeKind>,
    /// The files that an installer may write over another file of the package.
    pub overwriting: BTreeSet<Vec<u8>>,
    pub platform: Platform,
    /// How the names of its own directories begin, if those have its version.
    pub versioned_stem: Option<String>,
    /// Whether it holds only declarations and documents.
    pub has_no_code: bool,
}

/// An install script, a command or a dependency that a manifest declares.
pub struct Feature {
    pub kind: ChangeKind,
    pub key: String,
    pub value: String,
}

/// Which file of a release this is. All but wheels are for any platform, and have no tags.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Platform {
    pub tags: BTreeSet<String>,
    /// The tags without the oldest version of a system that they need, which releases raise.
    pub families: BTreeSet<String>,
}

impl Platform {
    pub fn is_like(&self, other: &Self) -> bool {
        self == other || !self.families.is_disjoint(&other.families)
    }

    /// Whether each machine that would install `other` could have installed this.
    pub fn covers(&self, other: &Self) -> bool {
        self.is_like(other) && self.families.is_superset(&other.families)
    }
}

impl Feature {
    pub fn new(kind: ChangeKind, key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { kind, key: key.into(), value: value.into() }
    }
}

impl<'a> Contents<'a> {
    pub fn of(archive: &'a SourceArchive, label: &'a Label) -> Self {
        let members = || archive.files.iter().filter(|file| !file.is_directory());
        let below_top = |file: &'a ArchiveFile| Some((file.name.strip_prefix(&*label.top)?, file));
        let files = BTreeMap::from_iter(members().filter_map(below_top));
        let is_plain = archive.findings.is_empty()
            && !archive.is_partial
            && archive.first_indirect.is_none()
            && members().count() == files.len()
            && members().all(|file| file.digest().is_some());
        Self { label, files, is_plain }
    }

    /// The bytes of the file at `path`, if the scan kept them.
    pub fn content(&self, path: &str) -> Option<&'a [u8]> {
        self.files.get(path.as_bytes())?.content()
    }

    /// The role of each file that has one. `role` is given its path in lower case, since some file
    /// systems ignore that.
    pub fn roles(
        &self,
        role: impl Fn(&str) -> Option<ChangeKind>,
    ) -> BTreeMap<Vec<u8>, ChangeKind> {
        let with_role = |path: &&[u8]| {
            Some((path.to_vec(), role(&String::from_utf8_lossy(path).to_lowercase())?))
        };
        self.files.keys().filter_map(with_role).collect()
    }
}
