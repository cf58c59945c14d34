//! Whether JGit could have paired two files, and whether it must have.

use rustc_hash::FxHashMap;

use super::fault;
use crate::check::Checker;
use crate::claim::{Change, ChangeKind, Place};
use crate::finding::{Code, Finding};
use crate::jgit::{self, BinaryRule, EXACT_SCORE, MIN_SCORE};
use crate::repo::{IdMap, ObjectId};
use crate::text::{counted, quoted};

/// The files that a commit removes, by id.
#[derive(Default)]
pub(super) struct Removals<'a> {
    path_by_id_and_kind: FxHashMap<(ObjectId, u32), &'a str>,
    adds_and_deletes: IdMap<ObjectId, (usize, usize)>,
}

impl<'a> Removals<'a> {
    pub fn of(changes: &[Change<'a>]) -> Self {
        let mut removals = Self::default();
        for Change { old, .. } in changes.iter().filter(|change| change.kind == ChangeKind::Delete)
        {
            let id_and_kind = (old.node.id, old.node.mode.kind());
            removals.path_by_id_and_kind.entry(id_and_kind).or_insert(old.path);
            removals.adds_and_deletes.entry(old.node.id).or_default().1 += 1;
        }
        for add in changes.iter().filter(|change| change.kind == ChangeKind::Add) {
            if let Some((adds, _)) = removals.adds_and_deletes.get_mut(&add.new.node.id) {
                *adds += 1;
            }
        }
        removals
    }
}

impl Checker<'_, '_> {
    /// Checks how `entry` is paired, and fills in its score if that can be known.
    pub(super) fn check_pairing(
        &mut self,
        claim: &Change<'_>,
        entry: &mut Change<'_>,
        removals: &Removals<'_>,
        at: Place<'_>,
    ) {
        let new = entry.new.node;
        if entry.kind == ChangeKind::Add
            && let Some(source) = removals.path_by_id_and_kind.get(&(new.id, new.mode.kind()))
        {
            let message = format!(
                "the dump says the commit {entry}, but JGit would have paired that with {}, a removed file with the same id",
                quoted(source)
            );
            let finding = fault(Code::UnpairedRename, entry, at.key(Change::KIND), message);
            self.report(finding.claimed("add").actual("rename"));
        } else if entry.kind.is_pair() && (claim.kind.is_pair() || entry.old.path != entry.new.path)
        {
            let across_kinds = removals
                .adds_and_deletes
                .get(&new.id)
                .is_some_and(|&(adds, deletes)| jgit::pairs_across_kinds(adds, deletes));
            entry.score = self.score(entry, claim.score, across_kinds, at);
        }
    }

    /// JGit's score for `pair`: the claimed one, if any of its versions gives that.
    pub(super) fn score(
        &mut self,
        pair: &Change<'_>,
        claimed: Option<u32>,
        may_cross_kinds: bool,
        at: Place<'_>,
    ) -> Option<u32> {
        let (old, new) = (pair.old.node, pair.new.node);
        let impossible = |why: String| {
            let message = format!("the dump says the commit {pair}, but {why}");
            fault(Code::ImpossibleRename, pair, at, message).claimed(claimed)
        };
        if old.id == new.id && (may_cross_kinds || old.mode.kind() == new.mode.kind()) {
            return Some(EXACT_SCORE);
        } else if old.id == new.id || !old.mode.is_regular_file() || !new.mode.is_regular_file() {
            let unless = if old.mode.kind() == new.mode.kind() { " of another id" } else { "" };
            let why = format!("JGit does not pair {} with {}{unless}", old.mode, new.mode);
            self.report(impossible(why));
            return None;
        }

        let (old_blob, new_blob) = match [old, new].map(|node| self.reader.blob(node.id)) {
            [Ok(old), Ok(new)] => (old, new),
            blobs => {
                let errors: Vec<_> = blobs.into_iter().filter_map(Result::err).collect();
                let finding =
                    Finding::of_errors(&errors).map(|finding| finding.on_path(pair.path()));
                self.report_all(finding.map(|finding| finding.at(at.key(Change::SCORE))));
                self.check_score_range(pair, claimed, at);
                return None;
            }
        };
        let (old_size, new_size) = (old_blob.data.len(), new_blob.data.len());
        if !jgit::sizes_can_pair(old_size, new_size) {
            let [old, new] = [old_size, new_size].map(|size| counted(size, "byte"));
            let why = format!("JGit does not compare a file of {old} with one of {new}");
            self.report(impossible(why));
            return None;
        }

        let score_by = |rule| {
            jgit::score((pair.old.path, &old_blob.data), (pair.new.path, &new_blob.data), rule)
        };
        let possible = claimed.filter(|&claimed| claimed >= MIN_SCORE);
        if possible.is_some_and(|claimed| {
            BinaryRule::ALL.into_iter().any(|rule| score_by(rule) == claimed)
        }) {
            return claimed;
        }
        let score = score_by(BinaryRule::Current);
        if score < MIN_SCORE {
            let why = format!("JGit scores that pair {score}, and needs {MIN_SCORE}");
            self.report(impossible(why).actual(score));
            return None;
        }
        Some(score)
    }

    /// All that can be said of a score without the files.
    pub(super) fn check_score_range(
        &mut self,
        pair: &Change<'_>,
        claimed: Option<u32>,
        at: Place<'_>,
    ) {
        if let Some(score) = claimed.filter(|score| !(MIN_SCORE..=EXACT_SCORE).contains(score)) {
            let message = format!(
                "the dump says score {score}, but JGit's are from {MIN_SCORE} to {EXACT_SCORE}"
            );
            self.report(
                fault(Code::WrongScore, pair, at.key(Change::SCORE), message).claimed(score),
            );
        }
    }
}
