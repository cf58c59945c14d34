//! Finds the change that each entry of a list means, using each change once.

use std::borrow::Cow;

use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Comparison, Meant, Read};
use crate::claim::{ChangeKind, FileChangeClaim, Renames, Stated};
use crate::finding::{Code, Finding};
use crate::git::diff::{self, FileDifference};
use crate::jgit::decode_path;
use crate::text::{look_alike, quoted};

/// For each file of a comparison, whether its old and its new side still need an entry.
#[derive(Clone)]
pub(super) struct Unlisted {
    sides: Vec<[bool; 2]>,
}

impl Unlisted {
    pub fn all(files: &[FileDifference]) -> Self {
        let sides = files.iter().map(|file| [file.old.is_some(), file.new.is_some()]);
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
    fn of(files: &'a [FileDifference]) -> Self {
        let mut paths = Vec::with_capacity(files.len());
        for (at, file) in files.iter().enumerate() {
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

impl Comparison<'_, '_, '_> {
    /// Checks each entry, and returns the changes that they mean and those that none does.
    pub(super) fn match_entries(
        &mut self,
        entries: &[FileChangeClaim<'_>],
    ) -> Read<(Vec<Meant>, Unlisted)> {
        let is_one_entry =
            matches!(self.convention.renames, Renames::UnderNewPath | Renames::UnderOldPath);
        let is_copy = |entry: &&FileChangeClaim<'_>| {
            entry.old_path.is_some()
                && entry.kind.is_some_and(|kind| kind.value == ChangeKind::Copy)
        };
        let copies =
            FxHashSet::from_iter(entries.iter().filter(is_copy).map(|entry| entry.path.value));
        let renames = if !is_one_entry {
            Vec::new()
        } else if copies.is_empty() {
            self.renames()?
        } else {
            // A stated copy is proven by itself, so its target is that of no rename.
            let is_free = |at: usize| !copies.contains(&*self.files[at].path.to_str_lossy());
            let threshold = self.rename_threshold();
            diff::find_renames(self.checker.reader, self.files, threshold, is_free)?
        };
        let renames: FxHashMap<_, _> =
            renames.into_iter().flat_map(|pair| [(pair.0, pair), (pair.1, pair)]).collect();

        let (paths, mut unlisted) = (Paths::of(self.files), Unlisted::all(self.files));
        let mut found = Vec::with_capacity(entries.len());
        for entry in entries {
            let Some(at) = paths.find(entry.path.value, &unlisted) else {
                let hint = (entries.len() * self.files.len() < 10_000).then(|| {
                    paths.0.iter().find_map(|(path, _)| look_alike(entry.path.value, path))
                });
                let finding =
                    self.about(entry, Code::InventedChange, "the commit does not change it");
                self.report(Finding { remedy: hint.flatten().map(Into::into), ..finding });
                continue;
            };
            let old_path = entry.old_path.filter(|old| old.value != entry.path.value);
            let file = &self.files[at];
            let changes_kind = self.joining(Some(at), Some(at)).changes_kind();
            let (old, new) = match (old_path, renames.get(&at), entry.kind.map(|kind| kind.value)) {
                (Some(old_path), ..) => {
                    let source = paths.find(old_path.value, &unlisted);
                    let is_new = unlisted.take(None, Some(at));
                    let change = self.pair(entry, old_path, source, at, &mut unlisted);
                    self.require_alike(entry, old_path, &change);
                    if !is_new && file.new.is_some() {
                        self.report(self.about(entry, Code::RepeatedChange, "it did so before"));
                    }
                    found.push((entry, change));
                    continue;
                }
                (None, Some(&(source, target)), _) => {
                    if (at == target) != (self.convention.renames == Renames::UnderNewPath) {
                        let other = quoted(&self.path(source + target - at));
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
                found.push((entry, self.joining(old, new)));
            } else {
                self.report(self.about(entry, Code::RepeatedChange, "it did so before"));
            }
        }
        self.find_unstated_sources(&mut found, &mut unlisted)?;
        for (entry, change) in &found {
            self.repeated_path(entry, change);
        }

        let compare = |(entry, change)| self.entry(entry, change);
        Ok((found.into_iter().map(compare).collect(), unlisted))
    }

    fn about(&self, entry: &FileChangeClaim<'_>, code: Code, why: &str) -> Finding {
        let Stated { value: path, at } = entry.path;
        let message = format!("the {} lists {}, but {why}", self.rules.unit, quoted(path));
        Finding::new(code, message).at(at).on_path(path).claimed(path)
    }
}
