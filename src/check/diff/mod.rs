//! A commit's `tree_diff`.
//!
//! Each claimed entry is first resolved to the true entry that it means, and then compared with
//! that field by field. Servers differ in order and pairing, so the true entries are not worked
//! out ahead, unless the check is strict.

mod pairs;
mod partial;
mod resolve;
mod strict;

use self::resolve::{Resolution, resolve};
use super::Checker;
use super::matching::differences;
use crate::document::Pointer;
use crate::finding::{Code, Finding};
use crate::gitiles::{self, Change, Entry, EntryKind, Side};
use crate::repo::{Commit, Edit, IdSet, ObjectId};
use crate::text::quoted;

impl Checker<'_, '_> {
    /// `at` is the commit's place in its document.
    pub(super) fn diff(
        &mut self,
        commit: &Commit,
        as_root: bool,
        claims: &[Entry<'_>],
        at: Pointer<'_>,
    ) {
        let list = at.key("tree_diff");
        let base = if as_root {
            Ok(ObjectId::empty_tree(commit.id.kind()))
        } else {
            gitiles::diff_base(self.reader, commit)
        };
        let base = match base {
            Ok(base) => base,
            Err(error) => {
                self.report(Finding::of_parent(&error, commit.id).at(at.key("parents").index(0)));
                return self.partial_diff(None, commit.tree, claims, list);
            }
        };
        self.reader.replay(base, commit.tree, claims.iter().flat_map(edits));
        match gitiles::changes(self.reader, base, commit.tree) {
            Ok(changes) => {
                let changes: Vec<_> = changes.iter().map(Change::entry).collect();
                self.whole_diff(&changes, claims, commit.parents.len() > 1 && !as_root, list);
                if self.rigor.deep {
                    self.read_blobs(claims, &changes, list);
                }
            }
            Err(errors) => {
                self.report_all(Finding::of_errors(&errors).map(|finding| finding.at(list)));
                self.partial_diff(Some(base), commit.tree, claims, list);
            }
        }
    }

    fn whole_diff(
        &mut self,
        changes: &[Entry<'_>],
        claims: &[Entry<'_>],
        is_merge: bool,
        list: Pointer<'_>,
    ) {
        let as_gitiles =
            self.rigor.strict.map(|rename_limit| gitiles::pair(self.reader, changes, rename_limit));
        // Most commits leave nothing to pair, and most dumps are as Gitiles wrote them.
        let expected = match &as_gitiles {
            Some(entries) => entries.as_deref().ok(),
            None => Some(changes).filter(|changes| !gitiles::can_pair(changes)),
        };
        if expected == Some(claims) {
            return;
        }

        let (resolutions, missing) = resolve(claims, changes);
        let removals = pairs::Removals::of(changes);
        let mut meant = Vec::with_capacity(claims.len());
        for (index, (claim, resolution)) in claims.iter().zip(resolutions).enumerate() {
            let at = list.index(index);
            match resolution {
                Resolution::Means(mut entry) => {
                    self.check_pairing(claim, &mut entry, &removals, at);
                    self.compare_entry(claim, &entry, at);
                    meant.push(entry);
                }
                Resolution::Faulty(fault) => self.report(fault.finding(claim, is_merge, list, at)),
                Resolution::FaultySource(fault, new) => {
                    self.report(fault.finding(claim, is_merge, list, at));
                    self.report_all(differences(claim.new, new, "the commit", Side::NEW_KEYS, at));
                }
            }
        }
        if !missing.is_empty() {
            self.report_missing(missing, list);
        } else if let Some(as_gitiles) = as_gitiles.filter(|_| meant.len() == claims.len()) {
            self.compare_strictly(&meant, as_gitiles, list);
        }
    }

    fn report_missing(&mut self, missing: Vec<Entry<'_>>, list: Pointer<'_>) {
        // An entry as JSON takes more memory than all the rest of its finding.
        const MAX_SPELLED_OUT: usize = 10_000;
        let is_spelled_out = missing.len() <= MAX_SPELLED_OUT;
        // A dropped rename is one finding, not a delete and an add.
        for entry in
            gitiles::pair(self.reader, &missing, gitiles::DEFAULT_RENAME_LIMIT).unwrap_or(missing)
        {
            let finding = Finding::new(
                Code::MissingChange,
                format!("the commit {entry}, and the dump does not say so"),
            );
            self.report(
                finding
                    .at(list)
                    .on_path(entry.path())
                    .actual(is_spelled_out.then(|| entry.to_json())),
            );
        }
    }

    fn compare_entry(&mut self, claim: &Entry<'_>, actual: &Entry<'_>, at: Pointer<'_>) {
        if claim == actual {
            return;
        }
        let has_true_type = claim.kind == actual.kind;
        if !has_true_type {
            let mut finding = Finding::new(
                Code::WrongType,
                format!("the dump says {}, the commit {actual}", claim.kind.name()),
            );
            if actual.kind.is_pair() && actual.old.path == actual.new.path {
                finding.message = format!(
                    "the dump says {}, the commit deletes and adds {}",
                    claim.kind.name(),
                    quoted(actual.path())
                );
            }
            self.report(
                finding
                    .at(at.key("type"))
                    .on_path(actual.path())
                    .claimed(claim.kind.name())
                    .actual(actual.kind.name()),
            );
        }

        let sides = [
            (claim.old, actual.old, "the parent", Side::OLD_KEYS, EntryKind::Add),
            (claim.new, actual.new, "the commit", Side::NEW_KEYS, EntryKind::Delete),
        ];
        for (said, is, holder, keys, kind_without_it) in sides {
            let placeholder = Side::placeholder(is.node.id.kind());
            // A wrong type explains why a side is absent, but not what is in one.
            if !has_true_type && said == placeholder {
                continue;
            } else if actual.kind == kind_without_it {
                let holder = format!(
                    "the absent side of {} always",
                    if actual.kind == EntryKind::Add { "an add" } else { "a delete" }
                );
                let findings = differences(said, placeholder, &holder, keys, at).into_iter();
                self.report_all(findings.map(|finding| {
                    Finding { code: Code::WrongPlaceholder, ..finding }.on_path(actual.path())
                }));
            } else {
                self.report_all(differences(said, is, holder, keys, at));
            }
        }

        let message = match (claim.score, actual.score) {
            (Some(said), Some(is)) if said != is => {
                format!("the dump says score {said}, JGit scores this pair {is}")
            }
            (Some(said), None) if has_true_type && !actual.kind.is_pair() => {
                format!("the dump says score {said}, but only a rename or a copy has one")
            }
            (None, _) if has_true_type && actual.kind.is_pair() => {
                format!("the {} has no score", actual.kind.name())
            }
            _ => return,
        };
        self.report(
            Finding::new(Code::WrongScore, message)
                .at(at.key("score"))
                .on_path(actual.path())
                .claimed(claim.score)
                .actual(actual.score),
        );
    }

    /// Reads and hashes each blob that both the dump and the commit name.
    fn read_blobs(&mut self, claims: &[Entry<'_>], changes: &[Entry<'_>], list: Pointer<'_>) {
        let sides = changes.iter().flat_map(|change| [change.old.node, change.new.node]);
        let mut unread: IdSet =
            sides.filter(|node| node.mode.is_blob()).map(|node| node.id).collect();
        for (index, claim) in claims.iter().enumerate() {
            for (side, [id_key, ..]) in [(claim.old, Side::OLD_KEYS), (claim.new, Side::NEW_KEYS)] {
                if unread.remove(&side.node.id)
                    && let Err(error) = self.reader.blob_size(side.node.id)
                {
                    self.report(
                        Finding::from(&error).at(list.index(index).key(id_key)).on_path(side.path),
                    );
                }
            }
        }
    }
}

fn edits<'a>(claim: &Entry<'a>) -> impl Iterator<Item = Edit<'a>> + use<'a> {
    let edit =
        |side: Side<'a>, is_in_new| Edit { path: side.path.as_bytes(), node: side.node, is_in_new };
    let old =
        (!matches!(claim.kind, EntryKind::Add | EntryKind::Copy)).then(|| edit(claim.old, false));
    old.into_iter().chain((claim.kind != EntryKind::Delete).then(|| edit(claim.new, true)))
}
