//! Renames and copies: each pairs a file with its source.

use rustc_hash::FxHashMap;

use super::list::Unlisted;
use super::{Comparison, Meant, Read};
use crate::claim::{ChangeKind, FileChangeClaim, Renames, Stated};
use crate::finding::{Code, Finding};
use crate::git::diff;
use crate::text::quoted;

impl Comparison<'_, '_, '_> {
    /// The rename or the copy from `old_path`, which is the file `source`, to the file `target`.
    pub(super) fn pair(
        &mut self,
        entry: &FileChangeClaim<'_>,
        old_path: Stated<'_, &str>,
        source: Option<usize>,
        target: usize,
        unlisted: &mut Unlisted,
    ) -> Meant {
        let alone = self.joining(Some(target), Some(target));
        let is_copy = entry.kind.is_some_and(|kind| kind.value == ChangeKind::Copy);
        let kind = if is_copy { ChangeKind::Copy } else { ChangeKind::Rename };
        let impossible = |this: &Self, why| this.about_source(entry, Code::ImpossibleRename, why);
        let (None, Some(_)) = (alone.old, alone.new) else {
            unlisted.take(Some(target), None);
            self.report(impossible(self, "the commit does not add that file"));
            return alone;
        };
        let old = if is_copy {
            match self.checker.reader.node_at(self.old_tree, old_path.value.as_bytes()) {
                Ok(Some(node)) if !node.is_tree() => Ok(node),
                Ok(_) => Err(impossible(self, "there was no such file")),
                Err(error) => Err(Finding::from(&error).at(old_path.at)),
            }
        } else {
            match source.map(|at| (at, self.files[at].old, self.files[at].new)) {
                Some((at, Some(old), None)) if unlisted.take(Some(at), None) => Ok(old),
                Some((.., None)) => {
                    let why = "another entry accounts for that removal";
                    Err(self.about_source(entry, Code::RepeatedChange, why))
                }
                _ => Err(impossible(self, "the commit does not remove that file")),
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
    ) {
        let Some((old, new)) = change.old.zip(change.new).filter(|_| change.kind.is_pair()) else {
            return;
        };
        let threshold = self.rename_threshold();
        let finding = match diff::similarity(self.checker.reader, old, new) {
            Ok(score) if score >= threshold => return,
            Ok(0) => {
                self.about_source(entry, Code::ImpossibleRename, "Git finds nothing alike in them")
            }
            Ok(score) => {
                let needs = match self.convention.rename_threshold {
                    Some(_) => format!("{} needs {threshold}%", self.rules.server),
                    None => format!("Git needs {threshold}% by default"),
                };
                let why = format!("they are {score}% alike, and {needs}");
                self.about_source(entry, Code::UnprovenRename, &why)
            }
            Err(error) => self
                .lacking_blobs(error, [change.old, change.new])
                .at(old_path.at)
                .on_path(entry.path.value),
        };
        self.report(finding);
    }

    /// An old path that is the file's own says that the file comes from no other.
    pub(super) fn repeated_path(&mut self, entry: &FileChangeClaim<'_>, change: &Meant) {
        let is_repeated = entry.old_path.is_some_and(|old| old.value == entry.path.value);
        let is_pair = change.kind.is_pair() || entry.kind.is_some_and(|kind| kind.value.is_pair());
        if is_repeated && (is_pair || self.convention.only_pairs_have_old_path) {
            let why = "no file is renamed or copied from its own path";
            self.report(self.about_source(entry, Code::ImpossibleRename, why));
        }
    }

    /// Gives an entry that may be a rename, and names no source, a removed file that has no entry.
    pub(super) fn find_unstated_sources(
        &mut self,
        found: &mut [(&FileChangeClaim<'_>, Meant)],
        unlisted: &mut Unlisted,
    ) -> Read<()> {
        let renames = self.convention.renames;
        let may_be_renamed = |(entry, change): &(&FileChangeClaim<'_>, Meant)| {
            let is_called_rename = entry.kind.is_some_and(|kind| kind.value == ChangeKind::Rename);
            change.kind == ChangeKind::Add
                && (renames == Renames::AsStatedOrAdded
                    || renames == Renames::AsStated && is_called_rename)
        };
        let targets = found.iter_mut().filter(|listed| may_be_renamed(listed));
        let mut targets = FxHashMap::from_iter(targets.map(|listed| (listed.1.at, listed)));
        if targets.is_empty() {
            return Ok(());
        }
        let is_free =
            |at| targets.contains_key(&at) || unlisted.has(at) && self.files[at].new.is_none();
        let (files, threshold) = (self.files, self.rename_threshold());
        for (source, target) in diff::find_renames(self.checker.reader, files, threshold, is_free)?
        {
            unlisted.take(Some(source), None);
            if let Some((entry, change)) = targets.get_mut(&target) {
                let is_called_add = entry.kind.is_some_and(|kind| kind.value == ChangeKind::Add);
                *change = self.joining(Some(source), Some(target));
                change.kind = if is_called_add { ChangeKind::Add } else { ChangeKind::Rename };
            }
        }
        Ok(())
    }

    /// A finding on the old path of `entry`, which must have one.
    fn about_source(&self, entry: &FileChangeClaim<'_>, code: Code, why: &str) -> Finding {
        let (unit, old_path) = (self.rules.unit, entry.old_path.unwrap_or(entry.path));
        let (from, to) = (quoted(old_path.value), quoted(entry.path.value));
        let message = format!("the {unit} says that {to} comes from {from}, but {why}");
        let finding = Finding::new(code, message).on_path(entry.path.value);
        finding.at(old_path.at).claimed(old_path.value)
    }
}
