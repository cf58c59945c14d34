//! Works out which change each claimed entry means, using each change once.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::fault;
use crate::check::matching::{Match, assign, look_up, unclaimed};
use crate::claim::{Change, ChangeKind, Place, Side};
use crate::finding::{Code, Finding};
use crate::text::quoted;

#[derive(Clone, Copy)]
pub(super) enum Resolution<'a> {
    /// The true entry. Whether a pair is possible, and its score, are still open.
    Means(Change<'a>),
    Faulty(Fault),
    /// The commit adds this file, but not from the source that is claimed.
    FaultySource(Fault, Side<'a>),
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    Invented,
    /// The entry of this index lists the same change.
    Repeats(usize),
    SourceNotRemoved,
    /// The entry of this index has already deleted or renamed the source.
    SourceSpent(usize),
}

impl Fault {
    pub fn finding(
        self,
        claim: &Change<'_>,
        is_merge: bool,
        list: Place<'_>,
        at: Place<'_>,
    ) -> Finding {
        let source = quoted(claim.old.path);
        let but = |why: &str| format!("the dump says the commit {claim}, but {why}");
        let (code, message) = match self {
            Self::Invented if is_merge => {
                (Code::InventedChange, but("Gitiles lists no changes for a merge"))
            }
            Self::Invented => {
                (Code::InventedChange, format!("the dump says the commit {claim}, and it does not"))
            }
            Self::Repeats(first) => {
                let first = list.index(first);
                (
                    Code::RepeatedChange,
                    format!("the dump says again that the commit {claim}, after {first}"),
                )
            }
            Self::SourceNotRemoved => {
                (Code::ImpossibleRename, but(&format!("it does not remove {source}")))
            }
            Self::SourceSpent(first) => {
                let why =
                    format!("{} already accounts for the removal of {source}", list.index(first));
                (Code::RepeatedChange, but(&why))
            }
        };
        let finding = fault(code, claim, at, message).claimed(claim.to_json());
        let hint = "a removed file is deleted or renamed once; only a renamed one is also copied";
        if let Self::SourceSpent(_) = self { finding.hint(hint) } else { finding }
    }
}

/// A side is taken for absent by a majority of its fields, so that one wrong field, or a wrong
/// type, does not change what the entry is about.
pub(super) fn is_present(side: Side<'_>) -> bool {
    let marks = [side.path == "/dev/null", side.node.id.is_null(), side.node.mode.bits() == 0];
    marks.into_iter().filter(|&mark| mark).count() < 2
}

/// Resolves each claim against `changes`, and returns also the changes that no claim means.
pub(super) fn resolve<'a>(
    claims: &[Change<'_>],
    changes: &[Change<'a>],
) -> (Vec<Resolution<'a>>, Vec<Change<'a>>) {
    let mut resolutions = vec![Resolution::Faulty(Fault::Invented); claims.len()];
    let (removals, arrivals): (Vec<&Change<'a>>, Vec<_>) =
        changes.iter().partition(|change| change.kind == ChangeKind::Delete);
    let removed: Vec<_> = removals.iter().map(|change| change.old).collect();
    let arrived: Vec<_> = arrivals.iter().map(|change| change.new).collect();

    let (with_new, mut users): (Vec<usize>, Vec<usize>) =
        (0..claims.len()).partition(|&claim| is_present(claims[claim].new));
    let mut matches =
        assign(&with_new.iter().map(|&claim| claims[claim].new).collect::<Vec<_>>(), &arrived);
    swap_crossed_claims(&mut matches, with_new.iter().map(|&claim| claims[claim].kind), &arrivals);
    let mut copies = Vec::new();
    for (&claim, &found) in with_new.iter().zip(&matches) {
        resolutions[claim] = match found {
            Match::Found(change) => Resolution::Means(*arrivals[change]),
            Match::Repeats(first) => Resolution::Faulty(Fault::Repeats(with_new[first])),
            Match::Nothing => continue,
        };
        if matches!(resolutions[claim], Resolution::Means(Change { kind: ChangeKind::Add, .. }))
            && is_present(claims[claim].old)
        {
            if claims[claim].kind == ChangeKind::Copy { &mut copies } else { &mut users }
                .push(claim);
        }
    }
    let mut missing: Vec<_> =
        unclaimed(&matches, arrived.len()).map(|change| *arrivals[change]).collect();

    // Of two entries that use one removal, the better rename is the likelier to be true.
    users.sort_by_key(|&claim| {
        (claims[claim].kind != ChangeKind::Rename, Reverse(claims[claim].score), claim)
    });
    let matches =
        assign(&users.iter().map(|&claim| claims[claim].old).collect::<Vec<_>>(), &removed);
    let mut user_of: FxHashMap<Side<'a>, usize> = FxHashMap::default();
    for (&claim, &found) in users.iter().zip(&matches) {
        let is_delete = !is_present(claims[claim].new);
        resolutions[claim] = match found {
            Match::Found(source) => {
                if !copies.is_empty() {
                    user_of.entry(removed[source]).or_insert(claim);
                }
                if is_delete {
                    Resolution::Means(*removals[source])
                } else {
                    paired(resolutions[claim], ChangeKind::Rename, removed[source])
                }
            }
            Match::Repeats(first) if is_delete && !is_present(claims[users[first]].new) => {
                Resolution::Faulty(Fault::Repeats(users[first]))
            }
            Match::Repeats(first) if is_delete || claims[claim].kind.is_pair() => {
                with_faulty_source(resolutions[claim], Fault::SourceSpent(users[first]))
            }
            Match::Nothing if !is_delete && claims[claim].kind.is_pair() => {
                with_faulty_source(resolutions[claim], Fault::SourceNotRemoved)
            }
            Match::Repeats(_) | Match::Nothing => continue,
        };
    }
    let mut unused: Vec<_> = unclaimed(&matches, removed.len()).collect();

    let sources =
        look_up(&copies.iter().map(|&claim| claims[claim].old).collect::<Vec<_>>(), &removed);
    let mut renamed_by_a_copy = Vec::new();
    for (&claim, source) in copies.iter().zip(sources) {
        let Some(source) = source else {
            resolutions[claim] = with_faulty_source(resolutions[claim], Fault::SourceNotRemoved);
            continue;
        };
        resolutions[claim] = match *user_of.entry(removed[source]).or_insert(claim) {
            user if user == claim => {
                renamed_by_a_copy.push(source);
                paired(resolutions[claim], ChangeKind::Rename, removed[source])
            }
            user if is_present(claims[user].new) => {
                paired(resolutions[claim], ChangeKind::Copy, removed[source])
            }
            user => with_faulty_source(resolutions[claim], Fault::SourceSpent(user)),
        };
    }
    renamed_by_a_copy.sort_unstable();
    unused.retain(|source| renamed_by_a_copy.binary_search(source).is_err());
    missing.extend(unused.into_iter().map(|source| *removals[source]));
    (resolutions, missing)
}

/// A modify and an add can have equal new sides, since two paths can decode alike. Two claims that
/// have each taken the other's change swap them.
fn swap_crossed_claims(
    matches: &mut [Match],
    kinds: impl Iterator<Item = ChangeKind>,
    arrivals: &[&Change<'_>],
) {
    let mut crossed: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (claim, kind) in kinds.enumerate() {
        let Match::Found(change) = matches[claim] else { continue };
        let (side, is_modify) = (arrivals[change].new, arrivals[change].kind == ChangeKind::Modify);
        if is_modify != (kind == ChangeKind::Modify) {
            match crossed.get_mut(&(side, !is_modify)).and_then(Vec::pop) {
                Some(other) => matches.swap(claim, other),
                None => crossed.entry((side, is_modify)).or_default().push(claim),
            }
        }
    }
}

fn paired<'a>(add: Resolution<'a>, kind: ChangeKind, old: Side<'a>) -> Resolution<'a> {
    match add {
        Resolution::Means(add) => Resolution::Means(Change { kind, old, ..add }),
        faulty => faulty,
    }
}

fn with_faulty_source(add: Resolution<'_>, fault: Fault) -> Resolution<'_> {
    match add {
        Resolution::Means(add) => Resolution::FaultySource(fault, add.new),
        _ => Resolution::Faulty(fault),
    }
}
