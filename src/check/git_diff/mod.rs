//! The files that a commit changes, as Git lists them.
//!
//! `list` finds the change that each entry means, `entry` compares the two, and `lines` checks
//! counts of lines. `excuses` explains what an entry lacks, and `omissions` what no entry means.

mod entry;
mod excuses;
mod lines;
mod list;
mod omissions;
mod pages;
mod pairs;

use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;

pub(crate) use self::pages::{Page, Pages};
use super::{Checker, Rules};
use crate::claim::{ChangeKind, Convention, DiffSize, Extent, FilesClaim, Merges, Place, Renames};
use crate::finding::{Code, Finding};
use crate::git::diff::{self, DEFAULT_SIMILARITY, FileDifference, LineCounts};
use crate::repo::{Commit, Node, ObjectError, ObjectId};
use crate::text::{counted, quoted};

/// It fails if it takes an object that cannot be read.
type Read<T> = Result<T, ObjectError>;

/// Two trees, and what is known of them so far. All claims about them share it.
struct Comparison<'a, 'checker, 'repo> {
    checker: &'a mut Checker<'checker, 'repo>,
    rules: &'a Rules,
    /// That of the claim that is being checked.
    convention: Convention,
    old_tree: ObjectId,
    new_tree: ObjectId,
    files: &'a [FileDifference],
    /// Git's own renames among all files, as places in `files`, by their threshold.
    renames: FxHashMap<u32, Vec<(usize, usize)>>,
    /// A limit, and whether all patches together reach it.
    is_large: Option<(DiffSize, bool)>,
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

impl Meant {
    fn keeps_content(&self) -> bool {
        self.old.map(|node| node.id) == self.new.map(|node| node.id)
    }

    /// Whether a file becomes a symlink or a submodule, or the reverse.
    fn changes_kind(&self) -> bool {
        self.old.zip(self.new).is_some_and(|(old, new)| old.mode.kind() != new.mode.kind())
    }

    /// Sorts as Git lists changes. Of the two halves of a change of kind, the removal is first.
    fn order(&self) -> (usize, bool) {
        (self.at, self.new.is_some())
    }
}

impl Comparison<'_, '_, '_> {
    fn report(&mut self, finding: Finding) {
        self.checker.report(finding);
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

    /// In percent.
    fn rename_threshold(&self) -> u32 {
        self.convention.rename_threshold.unwrap_or(DEFAULT_SIMILARITY)
    }

    /// Fails if it takes a blob that cannot be read to tell which files are renamed.
    fn check(&mut self, claim: &FilesClaim<'_>) -> Read<Option<Page>> {
        let (mut changes, unlisted) = match &claim.list {
            Some(list) => self.match_entries(&list.value)?,
            None => (Vec::new(), list::Unlisted::all(self.files)),
        };
        let is_partial = claim.list.is_none() || claim.extent == Extent::Some;
        if is_partial && !claim.has_totals() {
            return Ok(None);
        }
        let others = self.pair_up(&unlisted)?;
        let page = match &claim.list {
            Some(list) if !is_partial => self.omissions(claim, list.at, &changes, &others)?,
            _ => None,
        };
        changes.extend(others);
        if let Some(count) = claim.count.filter(|count| count.value != changes.len() as u64) {
            let (unit, actual) = (self.rules.unit, counted(changes.len(), "file"));
            let message = format!("the {unit} says {}, the commit changes {actual}", count.value);
            let finding = Finding::new(Code::WrongCount, message);
            self.report(finding.at(count.at).claimed(count.value).actual(changes.len()));
        }
        self.lines(&claim.lines, &changes, lines::Scope::Commit);
        Ok(page)
    }

    /// The changes that no entry means, with Git's renames among them.
    fn pair_up(&mut self, unlisted: &list::Unlisted) -> Read<Vec<Meant>> {
        let has_removal = unlisted.sides().any(|(_, new)| new.is_none());
        let mut pairs = if self.convention.renames != Renames::NotDetected && has_removal {
            self.renames()?
        } else {
            Vec::new()
        };
        pairs.retain(|&(source, target)| unlisted.has(source) && unlisted.has(target));
        let mut unlisted = unlisted.clone();
        let mut changes = Vec::new();
        for (source, target) in pairs {
            changes.push(self.joining(Some(source), Some(target)));
            unlisted.take(Some(source), Some(target));
        }
        for (old, new) in unlisted.sides() {
            let change = self.joining(old, new);
            if self.convention.splits_kind_changes && change.changes_kind() {
                changes.extend([self.joining(old, None), self.joining(None, new)]);
            } else {
                changes.push(change);
            }
        }
        changes.sort_by_key(Meant::order);
        Ok(changes)
    }

    fn renames(&mut self) -> Read<Vec<(usize, usize)>> {
        let threshold = self.rename_threshold();
        if let Some(renames) = self.renames.get(&threshold) {
            return Ok(renames.clone());
        }
        let renames = diff::find_renames(self.checker.reader, self.files, threshold, |_| true)?;
        self.renames.insert(threshold, renames.clone());
        Ok(renames)
    }

    /// The old and the new text, as Git compares them.
    fn contents(&mut self, change: &Meant) -> Read<[bytes::Bytes; 2]> {
        Ok([
            diff::content(self.checker.reader, change.old)?,
            diff::content(self.checker.reader, change.new)?,
        ])
    }

    /// The finding for `error`, which also asks for all else of `nodes` that the clone lacks, so
    /// that one fetch settles it.
    fn lacking_blobs(
        &mut self,
        error: ObjectError,
        nodes: impl IntoIterator<Item = Option<Node>>,
    ) -> Finding {
        let blobs = nodes.into_iter().flatten().filter(|node| node.mode.is_blob());
        let errors: Vec<_> =
            blobs.filter_map(|node| self.checker.reader.blob_size(node.id).err()).collect();
        let lacks = Finding::of_errors(&errors).map(|finding| finding.lacks).unwrap_or_default();
        Finding::from(&error).lacking(lacks)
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
        let files = match diff::file_differences(self.reader, old, new) {
            Ok(files) => files,
            Err(errors) => {
                let finding = Finding::of_errors(&errors);
                self.report_all(finding.map(|found| found.at(at).lacking_all_under(&[old, new])));
                return None;
            }
        };
        let (convention, renames, is_large, measured) = Default::default();
        let mut comparison = Comparison {
            rules: self.rules,
            checker: self,
            convention,
            old_tree: old,
            new_tree: new,
            files: &files,
            renames,
            is_large,
            measured,
        };
        let mut page = None;
        for claim in claims {
            comparison.convention = claim.convention;
            match comparison.check(claim) {
                Ok(listed) => page = page.or(listed),
                Err(error) => {
                    let list = claim.list.as_ref().map(|list| list.at);
                    let count = claim.count.into_iter().chain(claim.lines.parts()).next();
                    let at = list.or(count.map(|count| count.at)).unwrap_or(at);
                    let nodes = files.iter().flat_map(|file| [file.old, file.new]);
                    let finding = comparison.lacking_blobs(error, nodes);
                    comparison.report(finding.at(at));
                }
            }
        }
        page
    }
}
