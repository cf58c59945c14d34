//! The files that a commit changes, as Git lists them.
//!
//! `list` finds the change that each entry means, `entry` compares the two, `omissions` explains
//! what no entry means, and `lines` checks counts of lines.

mod entry;
mod lines;
mod list;
mod omissions;

use std::ops::Range;

use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::Checker;
use crate::claim::{ChangeKind, FilesClaim, Merges, Place, Renames};
use crate::finding::{Code, Finding};
use crate::git::diff::{self, FileDifference, LineCounts};
use crate::repo::{Commit, Node, ObjectError, ObjectId};
use crate::text::{counted, quoted};

/// The part of a long list of files that one response holds.
#[derive(Clone, Debug)]
pub(crate) struct Page {
    pub files: Range<usize>,
    pub total: usize,
}

/// Two trees, and what is known of them so far. All claims about them share it.
struct Comparison {
    old_tree: ObjectId,
    new_tree: ObjectId,
    files: Vec<FileDifference>,
    /// Git's own renames among all files, as places in `files`.
    renames: Option<Vec<(usize, usize)>>,
    measured: FxHashMap<[Option<Node>; 2], lines::Measured>,
}

/// One change of a file, as a list shows it.
#[derive(Clone, Copy)]
struct Meant {
    /// The place in the comparison under whose path Git lists it.
    at: usize,
    kind: ChangeKind,
    old: Option<Node>,
    new: Option<Node>,
    /// The counts of its entry, where those are proven.
    proven: Option<LineCounts>,
    /// Whether the server may have given up on counting it.
    may_be_uncounted: bool,
}

impl Comparison {
    fn new(old_tree: ObjectId, new_tree: ObjectId, files: Vec<FileDifference>) -> Self {
        Self { old_tree, new_tree, files, renames: None, measured: FxHashMap::default() }
    }

    fn path(&self, at: usize) -> String {
        self.files[at].path.to_str_lossy().into()
    }

    /// The change that joins the old side of one file and the new side of another, or the same.
    fn joining(&self, old: Option<usize>, new: Option<usize>) -> Meant {
        let nodes = (old.and_then(|at| self.files[at].old), new.and_then(|at| self.files[at].new));
        let kind = match nodes {
            (None, _) => ChangeKind::Add,
            (_, None) => ChangeKind::Delete,
            _ if old == new => ChangeKind::Modify,
            _ => ChangeKind::Rename,
        };
        let at = new.or(old).unwrap_or_default();
        Meant { at, kind, old: nodes.0, new: nodes.1, proven: None, may_be_uncounted: false }
    }

    /// `adds "a"`
    fn describe(&self, change: &Meant) -> String {
        let verb = match change.kind {
            ChangeKind::Add => "adds",
            ChangeKind::Delete => "deletes",
            ChangeKind::Modify => "modifies",
            ChangeKind::Rename => "renames a file to",
            ChangeKind::Copy => "copies a file to",
        };
        format!("{verb} {}", quoted(&self.path(change.at)))
    }
}

impl Checker<'_, '_> {
    /// Checks claims about the change that `commit` makes, whose id stands `at` a place.
    pub(super) fn files_of(
        &mut self,
        commit: &Commit,
        claims: &[FilesClaim<'_>],
        at: Place<'_>,
    ) -> Option<Page> {
        let has_no_files = |claim: &&FilesClaim<'_>| {
            commit.parents.len() > 1 && claim.convention.merges == Merges::HaveNoFiles
        };
        self.files_between(commit.tree, commit.tree, claims.iter().filter(has_no_files), at);
        let mut others = claims.iter().filter(|claim| !has_no_files(claim)).peekable();
        others.peek()?;
        let parent = commit.parents.first().map(|&id| self.reader.commit(id)).transpose();
        match parent {
            Ok(parent) => {
                let base =
                    parent.map_or(ObjectId::empty_tree(commit.id.kind()), |parent| parent.tree);
                self.files_between(base, commit.tree, others, at)
            }
            Err(error) => {
                self.report(Finding::of_parent(&error, commit.id).at(at));
                None
            }
        }
    }

    /// Checks claims about what differs between two trees. Returns the page that they list, if any.
    pub(super) fn files_between<'a>(
        &mut self,
        old: ObjectId,
        new: ObjectId,
        claims: impl Iterator<Item = &'a FilesClaim<'a>>,
        at: Place<'_>,
    ) -> Option<Page> {
        let mut claims = claims.peekable();
        claims.peek()?;
        let mut comparison = match diff::file_differences(self.reader, old, new) {
            Ok(files) => Comparison::new(old, new, files),
            Err(errors) => {
                let finding = Finding::of_errors(&errors);
                self.report_all(finding.map(|it| it.at(at).lacking_all_under(&[old, new])));
                return None;
            }
        };
        let mut page = None;
        for claim in claims {
            match self.files(claim, &mut comparison) {
                Ok(listed) => page = page.or(listed),
                Err(error) => {
                    let list = claim.list.as_ref().map(|list| list.at);
                    let count = claim.count.into_iter().chain(claim.lines.parts()).next();
                    let at = list.or(count.map(|count| count.at)).unwrap_or(at);
                    let nodes = comparison.files.iter().flat_map(|file| [file.old, file.new]);
                    let finding = self.lacking_blobs(error, nodes);
                    self.report(finding.at(at));
                }
            }
        }
        page
    }

    /// Fails if it takes a blob that cannot be read to tell which files are renamed.
    fn files(
        &mut self,
        claim: &FilesClaim<'_>,
        comparison: &mut Comparison,
    ) -> Result<Option<Page>, ObjectError> {
        let (mut changes, unlisted) = match &claim.list {
            Some(list) => self.match_entries(&list.value, claim.convention, comparison)?,
            None => (Vec::new(), list::Unlisted::all(comparison)),
        };
        let has_totals = claim.count.is_some() || claim.lines.parts().next().is_some();
        let is_partial = claim.list.is_none() || claim.extent == crate::claim::Extent::Some;
        if is_partial && !has_totals {
            return Ok(None);
        }
        let others = self.pair_up(&unlisted, claim.convention.renames, comparison)?;
        let page = match &claim.list {
            Some(list) if !is_partial => {
                self.omissions(claim, list.at, &changes, &others, comparison)
            }
            _ => None,
        };
        changes.extend(others);
        if let Some(count) = claim.count.filter(|count| count.value != changes.len() as u64) {
            let (unit, actual) = (self.rules.unit, counted(changes.len(), "file"));
            let message = format!("the {unit} says {}, the commit changes {actual}", count.value);
            let finding = Finding::new(Code::WrongCount, message);
            self.report(finding.at(count.at).claimed(count.value).actual(changes.len()));
        }
        self.lines(&claim.lines, &changes, lines::Scope::Commit, comparison);
        Ok(page)
    }

    /// The changes that no entry means, with Git's renames among them.
    fn pair_up(
        &mut self,
        unlisted: &list::Unlisted,
        renames: Renames,
        comparison: &mut Comparison,
    ) -> Result<Vec<Meant>, ObjectError> {
        let has_removal = unlisted.sides().any(|(_, new)| new.is_none());
        let mut pairs = if renames != Renames::NotDetected && has_removal {
            self.renames(comparison)?
        } else {
            Vec::new()
        };
        pairs.retain(|&(source, target)| unlisted.has(source) && unlisted.has(target));
        let mut unlisted = unlisted.clone();
        let mut changes = Vec::new();
        for (source, target) in pairs {
            changes.push(comparison.joining(Some(source), Some(target)));
            unlisted.take(Some(source), Some(target));
        }
        changes.extend(unlisted.sides().map(|(old, new)| comparison.joining(old, new)));
        changes.sort_by_key(|change| change.at);
        Ok(changes)
    }

    fn renames(&mut self, comparison: &mut Comparison) -> Result<Vec<(usize, usize)>, ObjectError> {
        if comparison.renames.is_none() {
            comparison.renames =
                Some(diff::find_renames(self.reader, &comparison.files, |_| true)?);
        }
        Ok(comparison.renames.clone().unwrap_or_default())
    }

    /// The finding for `error`, which also asks for all else of `nodes` that the clone lacks, so
    /// that one fetch settles it.
    fn lacking_blobs(
        &mut self,
        error: ObjectError,
        nodes: impl Iterator<Item = Option<Node>>,
    ) -> Finding {
        let blobs = nodes.flatten().filter(|node| node.mode.is_blob());
        let errors: Vec<_> =
            blobs.filter_map(|node| self.reader.blob_size(node.id).err()).collect();
        let lacks = Finding::of_errors(&errors).map(|finding| finding.lacks).unwrap_or_default();
        Finding::from(&error).lacking(lacks)
    }
}
