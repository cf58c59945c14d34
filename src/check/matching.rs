//! Matches claimed files with real ones, so that one wrong field is one finding and not two.

use std::fmt::Display;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::claim::{Place, Side, SideKeys};
use crate::finding::{Code, Finding};
use crate::text::{look_alike, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Match {
    /// The real file of this index is the one meant, though it may differ from the claim.
    Found(usize),
    /// The claim of this index has already taken the file.
    Repeats(usize),
    Nothing,
}

impl Match {
    pub fn file(self) -> Option<usize> {
        if let Self::Found(file) = self { Some(file) } else { None }
    }
}

/// Gives each claim a real file of its own: an equal one, else one at its path, else one with its
/// id and mode. Two real files can be equal, since two paths can decode alike.
pub(super) fn assign(claims: &[Side<'_>], files: &[Side<'_>]) -> Vec<Match> {
    let mut assignment = Assignment::new(claims.len(), files);
    // Claims mostly come in the order of the files, and then nothing needs hashing.
    let mut next = 0;
    for (claim, side) in claims.iter().enumerate() {
        if files.get(next) == Some(side) {
            assignment.take(claim, next);
            next += 1;
        }
    }
    assignment.match_by(claims, |side| *side, |side| *side);
    assignment.mark_repeats(claims, |side| *side);
    assignment.match_by(claims, |side| side.path, |side| side.path);
    assignment.match_by(claims, |side| side.node, |side| side.node);
    assignment.matches
}

/// Like [`assign`], by the paths alone.
pub(super) fn assign_by_path(paths: &[&str], files: &[Side<'_>]) -> Vec<Match> {
    let mut assignment = Assignment::new(paths.len(), files);
    assignment.match_by(paths, |path| *path, |side| side.path);
    assignment.mark_repeats(paths, |side| side.path);
    assignment.matches
}

/// Like [`assign`], but many claims may mean one file.
pub(super) fn look_up(claims: &[Side<'_>], files: &[Side<'_>]) -> Vec<Option<usize>> {
    let mut found = vec![None; claims.len()];
    look_up_by(|side| *side, claims, files, &mut found);
    look_up_by(|side| side.path, claims, files, &mut found);
    look_up_by(|side| side.node, claims, files, &mut found);
    found
}

fn look_up_by<'a, K: Eq + Hash>(
    key: impl Fn(&Side<'a>) -> K,
    claims: &[Side<'a>],
    files: &[Side<'a>],
    found: &mut [Option<usize>],
) {
    if found.contains(&None) {
        let index: FxHashMap<K, usize> = files.iter().map(&key).zip(0..).collect();
        for (claim, found) in claims.iter().zip(found) {
            *found = found.or_else(|| index.get(&key(claim)).copied());
        }
    }
}

struct Assignment<'a> {
    files: &'a [Side<'a>],
    matches: Vec<Match>,
    /// The claim that has taken each file.
    takers: Vec<Option<usize>>,
}

impl<'a> Assignment<'a> {
    fn new(claims: usize, files: &'a [Side<'a>]) -> Self {
        Self { files, matches: vec![Match::Nothing; claims], takers: vec![None; files.len()] }
    }

    fn take(&mut self, claim: usize, file: usize) {
        self.matches[claim] = Match::Found(file);
        self.takers[file] = Some(claim);
    }

    fn match_by<C, K: Eq + Hash>(
        &mut self,
        claims: &[C],
        of_claim: impl Fn(&C) -> K,
        key: impl Fn(&Side<'a>) -> K,
    ) {
        if !self.matches.contains(&Match::Nothing) {
            return;
        }
        let mut free: FxHashMap<K, Vec<usize>> = FxHashMap::default();
        for file in (0..self.files.len()).rev().filter(|&file| self.takers[file].is_none()) {
            free.entry(key(&self.files[file])).or_default().push(file);
        }
        for (claim, said) in claims.iter().enumerate() {
            if self.matches[claim] == Match::Nothing
                && let Some(file) = free.get_mut(&of_claim(said)).and_then(Vec::pop)
            {
                self.take(claim, file);
            }
        }
    }

    fn mark_repeats<K: Eq + Hash>(&mut self, claims: &[K], key: impl Fn(&Side<'a>) -> K) {
        if !self.matches.contains(&Match::Nothing) {
            return;
        }
        let taken: FxHashMap<_, _> = self
            .files
            .iter()
            .map(key)
            .zip(0..)
            .filter(|&(_, file)| self.takers[file].is_some())
            .collect();
        for (claim, side) in claims.iter().enumerate() {
            if self.matches[claim] == Match::Nothing
                && let Some(&file) = taken.get(side)
                && let Some(taker) = self.takers[file]
            {
                // The later of the two is the repeat.
                self.take(claim.min(taker), file);
                self.matches[claim.max(taker)] = Match::Repeats(claim.min(taker));
            }
        }
    }
}

/// The files that no claim has taken.
pub(super) fn unclaimed(matches: &[Match], files: usize) -> impl Iterator<Item = usize> + use<> {
    let mut is_taken = vec![false; files];
    matches.iter().filter_map(|found| found.file()).for_each(|file| is_taken[file] = true);
    (0..files).filter(move |&file| !is_taken[file])
}

/// A finding for each field in which a claimed file differs from the one that `holder` has.
pub(super) fn differences(
    claim: Side<'_>,
    actual: Side<'_>,
    holder: &str,
    [id_key, mode_key, path_key]: SideKeys,
    at: Place<'_>,
) -> Vec<Finding> {
    let differs = |code, key, said: &dyn Display, is: &dyn Display| {
        let finding = Finding::new(code, format!("the dump says {said}, {holder} has {is}"));
        finding.at(at.key(key)).on_path(actual.path)
    };
    let mut findings = Vec::new();
    let (said, is) = (claim.node.id, actual.node.id);
    if said != is {
        let finding = differs(Code::WrongId, id_key, &said, &is);
        findings.push(finding.claimed(said.to_string()).actual(is.to_string()));
    }
    let (said, is) = (claim.node.mode, actual.node.mode);
    if said != is {
        let finding = differs(Code::WrongMode, mode_key, &said, &is);
        let (said, is) = (said.bits(), is.bits());
        let remedy = (said.to_string() == format!("{is:o}"))
            .then(|| format!("Gitiles writes modes in decimal, this one as {is}").into());
        findings.push(Finding { remedy, ..finding.claimed(said).actual(is) });
    }
    let (said, is) = (claim.path, actual.path);
    if said != is {
        let finding = differs(Code::WrongPath, path_key, &quoted(said), &quoted(is));
        let remedy = look_alike(said, is).map(Into::into);
        findings.push(Finding { remedy, ..finding.claimed(said).actual(is) });
    }
    findings
}
