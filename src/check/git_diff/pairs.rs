//! Renames and copies: each pairs a file with its source.

use rustc_hash::FxHashMap;

use super::list::Unlisted;
use super::{Comparison, Meant, rename_threshold};
use crate::check::Checker;
use crate::claim::{ChangeKind, Convention, FileChangeClaim, Renames, Stated};
use crate::finding::{Code, Finding};
use crate::git::diff;
use crate::repo::ObjectError;
use crate::text::quoted;

impl Checker<'_, '_> {
    /// The rename or the copy from `old_path`, which is the file `source`, to the file `target`.
    pub(super) fn pair(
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
        let unit = self.rules.unit;
        let fault = |code, why: &str| about_source(unit, entry, old_path, code, why);
        let impossible = |why| fault(Code::ImpossibleRename, why);
        let (None, Some(_)) = (alone.old, alone.new) else {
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
        Meant { kind, old: old.map_err(|finding| self.report(finding)).ok(), ..alone }
    }

    /// Reports a rename or a copy whose files Git would not pair.
    pub(super) fn require_alike(
        &mut self,
        entry: &FileChangeClaim<'_>,
        old_path: Stated<'_, &str>,
        change: &Meant,
        convention: Convention,
    ) {
        let Some((old, new)) = change.old.zip(change.new).filter(|_| change.kind.is_pair()) else {
            return;
        };
        let (unit, threshold) = (self.rules.unit, rename_threshold(convention));
        let fault = |code, why: &str| about_source(unit, entry, old_path, code, why);
        let finding = match diff::similarity(self.reader, old, new) {
            Ok(score) if score >= threshold => return,
            Ok(0) => fault(Code::ImpossibleRename, "Git finds nothing alike in them"),
            Ok(score) => {
                let needs = match convention.rename_threshold {
                    Some(_) => format!("{} needs {threshold}%", self.rules.server),
                    None => format!("Git needs {threshold}% by default"),
                };
                fault(Code::UnprovenRename, &format!("they are {score}% alike, and {needs}"))
            }
            Err(error) => {
                let finding = self.lacking_blobs(error, [change.old, change.new].into_iter());
                finding.at(old_path.at).on_path(entry.path.value)
            }
        };
        self.report(finding);
    }

    /// An old path that is the file's own says that the file comes from no other.
    pub(super) fn repeated_path(
        &mut self,
        entry: &FileChangeClaim<'_>,
        change: &Meant,
        convention: Convention,
    ) {
        let Some(old_path) = entry.old_path.filter(|old| old.value == entry.path.value) else {
            return;
        };
        let is_pair = change.kind.is_pair() || entry.kind.is_some_and(|kind| kind.value.is_pair());
        if is_pair || convention.only_pairs_have_old_path {
            let why = "no file is renamed or copied from its own path";
            self.report(about_source(
                self.rules.unit,
                entry,
                old_path,
                Code::ImpossibleRename,
                why,
            ));
        }
    }

    /// Gives an entry that may be a rename, and names no source, a removed file that has no entry.
    pub(super) fn find_unstated_sources(
        &mut self,
        found: &mut [(&FileChangeClaim<'_>, Meant)],
        convention: Convention,
        unlisted: &mut Unlisted,
        comparison: &Comparison,
    ) -> Result<(), ObjectError> {
        let renames = convention.renames;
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
        let (files, threshold) = (&comparison.files, rename_threshold(convention));
        for (source, target) in diff::find_renames(self.reader, files, threshold, is_free)? {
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

fn about_source(
    unit: &str,
    entry: &FileChangeClaim<'_>,
    old_path: Stated<'_, &str>,
    code: Code,
    why: &str,
) -> Finding {
    let (from, to) = (quoted(old_path.value), quoted(entry.path.value));
    Finding::new(code, format!("the {unit} says that {to} comes from {from}, but {why}"))
        .at(old_path.at)
        .on_path(entry.path.value)
        .claimed(old_path.value)
}
