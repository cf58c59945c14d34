//! Finds the change that each entry of a list means, using each change once.

use std::borrow::Cow;

use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{Comparison, Meant};
use crate::check::Checker;
use crate::claim::{ChangeKind, Convention, FileChangeClaim, Renames, Stated};
use crate::finding::{Code, Finding};
use crate::git::diff::{self, DEFAULT_SIMILARITY};
use crate::jgit::decode_path;
use crate::repo::ObjectError;
use crate::text::{look_alike, quoted};

/// For each file of a comparison, whether its old and its new side still need an entry.
#[derive(Clone)]
pub(super) struct Unlisted {
    sides: Vec<[bool; 2]>,
}

impl Unlisted {
    pub fn all(comparison: &Comparison) -> Self {
        let sides = comparison.files.iter().map(|file| [file.old.is_some(), file.new.is_some()]);
        Self { sides: sides.collect() }
    }

    pub fn has(&self, at: usize) -> bool {
        self.sides[at] != [false; 2]
    }

    /// Returns whether any of these sides was still unlisted.
    pub fn take(&mut self, old: Option<usize>, new: Option<usize>) -> bool {
        let mut take = |at: Option<usize>, side: usize| {
            at.is_some_and(|at| std::mem::take(&mut self.sides[at][side]))
        };
        take(old, 0) | take(new, 1)
    }

    pub fn sides(&self) -> impl Iterator<Item = (Option<usize>, Option<usize>)> {
        let files = self.sides.iter().enumerate().filter(|&(at, _)| self.has(at));
        files.map(|(at, [old, new])| (old.then_some(at), new.then_some(at)))
    }
}

/// The files of a comparison by their paths as text. Two paths that are not UTF-8 can read alike.
struct Paths<'a>(Vec<(Cow<'a, str>, usize)>);

impl<'a> Paths<'a> {
    fn of(comparison: &'a Comparison) -> Self {
        let mut paths = Vec::with_capacity(comparison.files.len());
        for (at, file) in comparison.files.iter().enumerate() {
            paths.push((file.path.to_str_lossy(), at));
            if !file.path.is_utf8() {
                paths.push((decode_path(&file.path), at));
            }
        }
        paths.sort_unstable();
        Self(paths)
    }

    /// The file at `path`, and if there are several, one that is still unlisted.
    fn find(&self, path: &str, unlisted: &Unlisted) -> Option<usize> {
        let from = &self.0[self.0.partition_point(|(other, _)| **other < *path)..];
        let files = from.iter().take_while(|(other, _)| other == path).map(|&(_, at)| at);
        files.clone().find(|&at| unlisted.has(at)).or(files.clone().next())
    }
}

impl Checker<'_, '_> {
    /// Checks each entry, and returns the changes that they mean and those that none does.
    pub(super) fn match_entries(
        &mut self,
        entries: &[FileChangeClaim<'_>],
        convention: Convention,
        comparison: &mut Comparison,
    ) -> Result<(Vec<Meant>, Unlisted), ObjectError> {
        let is_one_entry =
            matches!(convention.renames, Renames::UnderNewPath | Renames::UnderOldPath);
        let renames = if is_one_entry { self.renames(comparison)? } else { Vec::new() };
        let renames: FxHashMap<_, _> =
            renames.into_iter().flat_map(|pair| [(pair.0, pair), (pair.1, pair)]).collect();

        let (paths, mut unlisted) = (Paths::of(comparison), Unlisted::all(comparison));
        let mut found = Vec::with_capacity(entries.len());
        for entry in entries {
            let Some(at) = paths.find(entry.path.value, &unlisted) else {
                let hint = (entries.len() * comparison.files.len() < 10_000).then(|| {
                    paths.0.iter().find_map(|(path, _)| look_alike(entry.path.value, path))
                });
                let finding =
                    self.about(entry, Code::InventedChange, "the commit does not change it");
                self.report(Finding { hint: hint.flatten().map(Into::into), ..finding });
                continue;
            };
            let old_path = entry.old_path.filter(|old| old.value != entry.path.value);
            let file = &comparison.files[at];
            let changes_kind =
                file.old.zip(file.new).is_some_and(|(old, new)| old.mode.kind() != new.mode.kind());
            let (old, new) = match (old_path, renames.get(&at), entry.kind.map(|kind| kind.value)) {
                (Some(old_path), ..) => {
                    let source = paths.find(old_path.value, &unlisted);
                    let is_new = unlisted.take(None, Some(at));
                    let change = self.pair(entry, old_path, source, at, &mut unlisted, comparison);
                    if !is_new && file.new.is_some() {
                        self.report(self.about(entry, Code::RepeatedChange, "it did so before"));
                    }
                    found.push((entry, change));
                    continue;
                }
                (None, Some(&(source, target)), _) => {
                    if (at == target) != (convention.renames == Renames::UnderNewPath) {
                        let other = quoted(&comparison.path(source + target - at));
                        let why =
                            format!("that is one rename with {other}, which goes under that path");
                        self.report(self.about(entry, Code::InventedChange, &why));
                        continue;
                    }
                    (Some(source), Some(target))
                }
                // Git's own patches show a change of kind as these two.
                (None, None, Some(ChangeKind::Delete)) if changes_kind => (Some(at), None),
                (None, None, Some(ChangeKind::Add)) if changes_kind => (None, Some(at)),
                (None, None, _) => (Some(at), Some(at)),
            };
            if unlisted.take(old, new) {
                found.push((entry, comparison.joining(old, new)));
            } else {
                self.report(self.about(entry, Code::RepeatedChange, "it did so before"));
            }
        }
        self.find_unstated_sources(&mut found, convention.renames, &mut unlisted, comparison)?;

        let compare = |(entry, change)| self.entry(entry, change, convention, comparison);
        Ok((found.into_iter().map(compare).collect(), unlisted))
    }

    fn about(&self, entry: &FileChangeClaim<'_>, code: Code, why: &str) -> Finding {
        let Stated { value: path, at } = entry.path;
        let message = format!("the {} lists {}, but {why}", self.rules.unit, quoted(path));
        Finding::new(code, message).at(at).on_path(path).claimed(path)
    }

    /// The rename or the copy from `old_path`, which is the file `source`, to the file `target`.
    fn pair(
        &mut self,
        entry: &FileChangeClaim<'_>,
        old_path: Stated<'_, &str>,
        source: Option<usize>,
        target: usize,
        unlisted: &mut Unlisted,
        comparison: &Comparison,
    ) -> Meant {
        let alone = comparison.joining(Some(target), Some(target));
        let is_copy = entry.kind.is_some_and(|kind| kind.value == ChangeKind::Copy);
        let kind = if is_copy { ChangeKind::Copy } else { ChangeKind::Rename };
        let (unit, from, to) = (self.rules.unit, quoted(old_path.value), quoted(entry.path.value));
        let fault = |code, why: &str| {
            Finding::new(code, format!("the {unit} says that {to} comes from {from}, but {why}"))
                .at(old_path.at)
                .on_path(entry.path.value)
                .claimed(old_path.value)
        };
        let impossible = |why| fault(Code::ImpossibleRename, why);
        let (None, Some(new)) = (alone.old, alone.new) else {
            unlisted.take(Some(target), None);
            self.report(impossible("the commit does not add that file"));
            return alone;
        };
        let old = if is_copy {
            match self.reader.node_at(comparison.old_tree, old_path.value.as_bytes()) {
                Ok(node) => node
                    .filter(|node| !node.is_tree())
                    .ok_or_else(|| impossible("there was no such file")),
                Err(error) => Err(Finding::from(&error).at(old_path.at)),
            }
        } else {
            match source.filter(|&at| comparison.files[at].new.is_none()) {
                Some(at) if unlisted.take(Some(at), None) => {
                    comparison.files[at].old.ok_or_else(|| impossible(""))
                }
                Some(_) => {
                    Err(fault(Code::RepeatedChange, "another entry accounts for that removal"))
                }
                None => Err(impossible("the commit does not remove that file")),
            }
        };
        let finding = match old.clone().map(|old| diff::similarity(self.reader, old, new)) {
            Ok(Ok(DEFAULT_SIMILARITY..)) => None,
            Ok(Ok(0)) => Some(impossible("Git finds nothing alike in them")),
            Ok(Ok(score)) => {
                let why = format!(
                    "they are {score}% alike, and Git needs {DEFAULT_SIMILARITY}% by default"
                );
                Some(fault(Code::UnprovenRename, &why))
            }
            Ok(Err(error)) => {
                let finding = self.lacking_blobs(error, [old.clone().ok(), Some(new)].into_iter());
                Some(finding.at(old_path.at).on_path(entry.path.value))
            }
            Err(finding) => Some(finding),
        };
        self.report_all(finding);
        Meant { kind, old: old.ok(), ..alone }
    }

    /// Gives an entry that may be a rename, and names no source, a removed file that has no entry.
    fn find_unstated_sources(
        &mut self,
        found: &mut [(&FileChangeClaim<'_>, Meant)],
        renames: Renames,
        unlisted: &mut Unlisted,
        comparison: &Comparison,
    ) -> Result<(), ObjectError> {
        let may_be_renamed = |(entry, change): &(&FileChangeClaim<'_>, Meant)| {
            let is_called_rename = entry.kind.is_some_and(|kind| kind.value == ChangeKind::Rename);
            change.kind == ChangeKind::Add
                && (renames == Renames::AsStatedOrAdded
                    || renames == Renames::AsStated && is_called_rename)
        };
        let mut targets: FxHashMap<_, _> = found
            .iter_mut()
            .filter(|it| may_be_renamed(it))
            .map(|(entry, change)| (change.at, (entry, change)))
            .collect();
        if targets.is_empty() {
            return Ok(());
        }
        let is_free = |at| {
            targets.contains_key(&at) || unlisted.has(at) && comparison.files[at].new.is_none()
        };
        for (source, target) in diff::find_renames(self.reader, &comparison.files, is_free)? {
            unlisted.take(Some(source), None);
            if let Some((entry, change)) = targets.get_mut(&target) {
                let is_called_add = entry.kind.is_some_and(|kind| kind.value == ChangeKind::Add);
                **change = comparison.joining(Some(source), Some(target));
                change.kind = if is_called_add { ChangeKind::Add } else { ChangeKind::Rename };
            }
        }
        Ok(())
    }
}
