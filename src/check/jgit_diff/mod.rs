//! A commit's changes, as JGit lists them.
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
use crate::claim::{Change, ChangeKind, DiffClaim, Place, Side, Stated};
use crate::finding::{Code, Finding};
use crate::jgit::{self, OwnedChange};
use crate::repo::{Commit, Edit, IdSet, ObjectId};
use crate::text::quoted;

impl Checker<'_, '_> {
    /// `parent` is the place of the commit's first parent in the input.
    pub(super) fn diff(
        &mut self,
        commit: &Commit,
        as_root: bool,
        diff: &DiffClaim<'_>,
        parent: Place<'_>,
    ) {
        let Stated { value: claims, at: list } = diff;
        let base = if as_root {
            Ok(ObjectId::empty_tree(commit.id.kind()))
        } else {
            jgit::diff_base(self.reader, commit)
        };
        let base = match base {
            Ok(base) => base,
            Err(error) => {
                self.report(Finding::of_parent(&error, commit.id).at(parent));
                return self.partial_diff(None, commit.tree, diff);
            }
        };
        let changes = match self.reader.replay(base, commit.tree, claims.iter().flat_map(edits)) {
            Some(differences) => Ok(differences.iter().flat_map(jgit::changes_at).collect()),
            None => jgit::changes(self.reader, base, commit.tree),
        };
        match changes {
            Ok(changes) => {
                let changes: Vec<_> = changes.iter().map(OwnedChange::borrowed).collect();
                self.whole_diff(&changes, diff, commit.parents.len() > 1 && !as_root);
                if self.rigor.deep {
                    self.read_blobs(diff, &changes);
                }
            }
            Err(errors) => {
                self.report_all(Finding::of_errors(&errors).map(|finding| finding.at(list)));
                self.partial_diff(Some(base), commit.tree, diff);
            }
        }
    }

    fn whole_diff(&mut self, changes: &[Change<'_>], diff: &DiffClaim<'_>, is_merge: bool) {
        let (claims, list) = (&diff.value[..], diff.at);
        let as_gitiles =
            self.rigor.strict.map(|rename_limit| jgit::pair(self.reader, changes, rename_limit));
        // Most commits leave nothing to pair, and most dumps are as Gitiles wrote them.
        let expected = match &as_gitiles {
            Some(entries) => entries.as_deref().ok(),
            None => Some(changes).filter(|changes| !jgit::can_pair(changes)),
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
                    self.report_all(differences(claim.new, new, "the commit", Change::NEW, at));
                }
            }
        }
        if !missing.is_empty() {
            self.report_missing(missing, list);
        } else if let Some(as_gitiles) = as_gitiles.filter(|_| meant.len() == claims.len()) {
            self.compare_strictly(&meant, as_gitiles, list);
        }
    }

    fn report_missing(&mut self, missing: Vec<Change<'_>>, list: Place<'_>) {
        // An entry as JSON takes more memory than all the rest of its finding.
        const MAX_SPELLED_OUT: usize = 10_000;
        let is_spelled_out = missing.len() <= MAX_SPELLED_OUT;
        // A dropped rename is one finding, not a delete and an add.
        for entry in
            jgit::pair(self.reader, &missing, jgit::DEFAULT_RENAME_LIMIT).unwrap_or(missing)
        {
            let message = format!("the commit {entry}, and the dump does not say so");
            let finding = fault(Code::MissingChange, &entry, list, message);
            self.report(finding.actual(is_spelled_out.then(|| entry.to_json())));
        }
    }

    fn compare_entry(&mut self, claim: &Change<'_>, actual: &Change<'_>, at: Place<'_>) {
        if claim == actual {
            return;
        }
        let has_true_type = claim.kind == actual.kind;
        if !has_true_type {
            let said = claim.kind.name();
            let message = if actual.kind.is_pair() && actual.old.path == actual.new.path {
                format!(
                    "the dump says {said}, the commit deletes and adds {}",
                    quoted(actual.path())
                )
            } else {
                format!("the dump says {said}, the commit {actual}")
            };
            let finding = fault(Code::WrongType, actual, at.key(Change::KIND), message);
            self.report(finding.claimed(said).actual(actual.kind.name()));
        }

        let sides = [
            (claim.old, actual.old, "the parent", Change::OLD, ChangeKind::Add, "an add"),
            (claim.new, actual.new, "the commit", Change::NEW, ChangeKind::Delete, "a delete"),
        ];
        for (said, is, holder, keys, kind_without_it, noun) in sides {
            let placeholder = Side::placeholder(is.node.id.kind());
            // A wrong type explains why a side is absent, but not what is in one.
            if !has_true_type && said == placeholder {
                continue;
            } else if actual.kind == kind_without_it {
                let holder = format!("the absent side of {noun} always");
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
        let finding = fault(Code::WrongScore, actual, at.key(Change::SCORE), message);
        self.report(finding.claimed(claim.score).actual(actual.score));
    }

    /// Reads and hashes each blob that both the dump and the commit name.
    fn read_blobs(&mut self, diff: &DiffClaim<'_>, changes: &[Change<'_>]) {
        let sides = changes.iter().flat_map(|change| [change.old.node, change.new.node]);
        let mut unread: IdSet =
            sides.filter(|node| node.mode.is_blob()).map(|node| node.id).collect();
        for (index, claim) in diff.value.iter().enumerate() {
            for (side, [id_key, ..]) in [(claim.old, Change::OLD), (claim.new, Change::NEW)] {
                if unread.remove(&side.node.id)
                    && let Err(error) = self.reader.blob_size(side.node.id)
                {
                    self.report_error(
                        Finding::from(&error).on_path(side.path),
                        diff.at.index(index).key(id_key),
                    );
                }
            }
        }
    }
}

/// A finding on `entry`, which stands `at` a place or belongs there.
fn fault(code: Code, entry: &Change<'_>, at: Place<'_>, message: String) -> Finding {
    Finding::new(code, message).at(at).on_path(entry.path())
}

fn edits<'a>(claim: &Change<'a>) -> impl Iterator<Item = Edit<'a>> + use<'a> {
    let edit =
        |side: Side<'a>, is_in_new| Edit { path: side.path.as_bytes(), node: side.node, is_in_new };
    let old =
        (!matches!(claim.kind, ChangeKind::Add | ChangeKind::Copy)).then(|| edit(claim.old, false));
    old.into_iter().chain((claim.kind != ChangeKind::Delete).then(|| edit(claim.new, true)))
}
