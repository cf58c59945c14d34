//! What became of the paths of an archive and of a tree.

use std::collections::BTreeMap;

use super::{Difference, DifferenceKind, Form};
use crate::repo::{Node, ObjectError, ObjectId};
use crate::source::scan::ArchiveFile;

/// Paths are from the listed directory, and lead into submodules.
#[derive(Default)]
pub struct Comparison<'a> {
    pub form: Form,
    pub differences: Vec<Difference<'a>>,
    /// How many of those the comparison was sure of.
    pub certain: usize,
    /// How many of the certain ones only repeat that a directory has `export-ignore`.
    pub repeats: usize,
    /// The paths that differ from the tree for a good reason, by that reason.
    pub explained: BTreeMap<&'static str, Vec<Vec<u8>>>,
    /// The submodules that have files in the archive, each with its commit.
    pub filled: Vec<(Vec<u8>, ObjectId)>,
    /// All submodules, as far as their parents could be listed.
    pub submodules: Vec<(Vec<u8>, Node)>,
    pub has_unchecked_submodule: bool,
    /// Whether the archive was plainly made without regard to `export-ignore`.
    pub ships_ignored: bool,
    /// How many files and symlinks have proven content.
    pub proven: usize,
    /// How many `.git`s of an input directory were not entered.
    pub skipped: usize,
    /// How many paths could not be compared, for a fault of the archive.
    pub unread: usize,
    /// Why some `.gitattributes` could not be read.
    pub attribute_errors: Vec<ObjectError>,
    /// Whether the form would leave out what such a file names.
    pub may_ignore_more: bool,
}

impl<'a> Comparison<'a> {
    pub fn add(
        &mut self,
        path: &[u8],
        in_commit: Option<Node>,
        in_archive: Option<&'a ArchiveFile>,
        kind: DifferenceKind,
    ) {
        self.certain += usize::from(!matches!(
            kind,
            DifferenceKind::Unexplained | DifferenceKind::Undecided(_)
        ));
        let path = path.to_vec();
        self.differences.push(Difference { path, in_commit, in_archive, kind, diff: None });
    }

    pub fn note(&mut self, reason: &'static str, path: &[u8]) {
        self.explained.entry(reason).or_default().push(path.to_vec());
    }

    /// The differences that only an unread `.gitattributes` could explain.
    pub fn unexplained(&self) -> impl Iterator<Item = &Difference<'_>> {
        self.differences.iter().filter(|one| matches!(one.kind, DifferenceKind::Unexplained))
    }

    pub fn lacks_attributes(&self) -> bool {
        self.may_ignore_more || self.unexplained().next().is_some()
    }

    /// How many separate things are certain to be wrong.
    pub fn causes(&self) -> usize {
        self.certain - self.repeats
    }

    /// Less is nearer. Certain differences count first, since a mismatch needs one in every form.
    pub fn distance(&self) -> (usize, usize, usize) {
        let undecided = self.differences.len() - self.certain - self.unexplained().count();
        (self.causes(), self.certain, undecided + usize::from(self.lacks_attributes()))
    }

    pub fn is_exact(&self) -> bool {
        self.differences.is_empty() && !self.may_ignore_more
    }

    /// Adds the comparison of the submodule at `directory`.
    pub fn absorb(&mut self, directory: &[u8], inner: Self) {
        let outer = |path: &[u8]| [directory, b"/", path].concat();
        self.attribute_errors.extend(inner.attribute_errors);
        for difference in inner.differences {
            self.differences.push(Difference { path: outer(&difference.path), ..difference });
        }
        for (reason, paths) in inner.explained {
            self.explained.entry(reason).or_default().extend(paths.iter().map(|path| outer(path)));
        }
        self.submodules.extend(inner.submodules.iter().map(|(path, node)| (outer(path), *node)));
        self.has_unchecked_submodule |= inner.has_unchecked_submodule;
        self.proven += inner.proven;
        self.skipped += inner.skipped;
        self.unread += inner.unread;
        self.may_ignore_more |= inner.may_ignore_more;
    }
}
