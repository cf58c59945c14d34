//! JGit's rename detection, with its copies, ties and limit.

use std::cmp::Reverse;

use super::java_map::group_by_id;
use super::{BinaryRule, EXACT_SCORE, Fingerprint, MIN_SCORE, Name, sizes_can_pair, weigh};
use crate::claim::{Change, ChangeKind, Side};
use crate::repo::{IdMap, ObjectError, Reader};

/// JGit compares no file of this size or more.
const BIG_FILE: usize = 50 << 20;
/// JGit scores each name of one id against each other, and so must we.
const MAX_EXACT_PAIRS: usize = 100_000_000;

/// JGit forgets to compare kinds when an id is both added and deleted several times.
pub(crate) fn pairs_across_kinds(adds_of_id: usize, deletes_of_id: usize) -> bool {
    adds_of_id > 1 && deletes_of_id > 1
}

/// Whether there is both an add and a delete.
pub(crate) fn can_pair(changes: &[Change]) -> bool {
    [ChangeKind::Delete, ChangeKind::Add]
        .iter()
        .all(|&kind| changes.iter().any(|change| change.kind == kind))
}

/// Turns adds, deletes and modifies in tree order into the `tree_diff` that Gitiles writes.
/// A `rename_limit` of 0 is none.
pub(crate) fn pair<'a>(
    reader: &mut Reader<'_>,
    changes: &[Change<'a>],
    rename_limit: usize,
) -> Result<Vec<Change<'a>>, Vec<ObjectError>> {
    if !can_pair(changes) {
        return Ok(sorted(changes.to_vec()));
    }
    let of_kind = |kind| changes.iter().copied().filter(move |change| change.kind == kind);
    let mut entries: Vec<_> = of_kind(ChangeKind::Modify).collect();
    let mut add_groups = group_by_id(of_kind(ChangeKind::Add).map(|add| add.new));
    add_groups.sort_by_key(|group| group.len() > 1);
    let mut delete_groups = group_by_id(of_kind(ChangeKind::Delete).map(|delete| delete.old));

    let mut deletes_of: IdMap<_, _> =
        delete_groups.iter_mut().map(|group| (group[0].node.id, group)).collect();
    for adds in &mut add_groups {
        if let Some(deletes) = deletes_of.get_mut(&adds[0].node.id) {
            let choices = choose_by_name(adds, deletes)?;
            settle(choices, adds, deletes, |_| EXACT_SCORE, &mut entries);
        }
    }
    drop(deletes_of);

    let (mut adds, mut deletes) = (add_groups.concat(), delete_groups.concat());
    if rename_limit == 0 || adds.len().max(deletes.len()) <= rename_limit {
        let choices = choose_by_content(reader, &adds, &deletes)?;
        settle(choices, &mut adds, &mut deletes, |score| score, &mut entries);
    }
    entries
        .extend(adds.into_iter().map(Change::add).chain(deletes.into_iter().map(Change::delete)));
    Ok(sorted(entries))
}

fn sorted(mut entries: Vec<Change<'_>>) -> Vec<Change<'_>> {
    // Modifies, renames and copies tie, and keep the order that they were found in.
    let rank = |entry: &Change<'_>| entry.kind.min(ChangeKind::Modify);
    entries.sort_by(|a, b| utf16_order(a.path(), b.path()).then_with(|| rank(a).cmp(&rank(b))));
    entries
}

fn utf16_order(a: &str, b: &str) -> std::cmp::Ordering {
    if a.is_ascii() || b.is_ascii() { a.cmp(b) } else { a.encode_utf16().cmp(b.encode_utf16()) }
}

/// The delete that an add takes. Choices sort in the order in which JGit makes them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Choice {
    score: Reverse<u32>,
    delete: usize,
    add: usize,
}

/// Each add's best delete, among those that `score` allows.
fn choose(
    adds: usize,
    deletes: usize,
    mut score: impl FnMut(usize, usize) -> Option<u32>,
) -> Vec<Choice> {
    let best_for = |add| {
        (0..deletes)
            .filter_map(|delete| Some(Choice { score: Reverse(score(add, delete)?), delete, add }))
            .min()
    };
    (0..adds).filter_map(best_for).collect()
}

/// Moves the chosen files out of `adds` and `deletes`. A delete's first use is its rename.
fn settle<'a>(
    mut choices: Vec<Choice>,
    adds: &mut Vec<Side<'a>>,
    deletes: &mut Vec<Side<'a>>,
    reported: impl Fn(u32) -> u32,
    entries: &mut Vec<Change<'a>>,
) {
    choices.sort_unstable();
    let (mut add_is_used, mut delete_is_used) =
        (vec![false; adds.len()], vec![false; deletes.len()]);
    for Choice { score: Reverse(score), delete, add } in choices {
        let kind = if delete_is_used[delete] { ChangeKind::Copy } else { ChangeKind::Rename };
        let score = Some(reported(score));
        entries.push(Change { kind, old: deletes[delete], new: adds[add], score });
        (add_is_used[add], delete_is_used[delete]) = (true, true);
    }
    for (files, is_used) in [(adds, add_is_used), (deletes, delete_is_used)] {
        let mut is_used = is_used.into_iter();
        files.retain(|_| is_used.next() == Some(false));
    }
}

/// Pairs files that all have one id.
fn choose_by_name(adds: &[Side], deletes: &[Side]) -> Result<Vec<Choice>, Vec<ObjectError>> {
    if adds.len().saturating_mul(deletes.len()) > MAX_EXACT_PAIRS {
        let limit = "10,000 adds by 10,000 deletes of one id in a commit";
        return Err(vec![ObjectError::TooLarge { id: adds[0].node.id, limit }]);
    }
    let ignores_kind = pairs_across_kinds(adds.len(), deletes.len());
    let [add_names, delete_names] = [adds, deletes]
        .map(|files| files.iter().map(|file| Name::new(file.path)).collect::<Vec<_>>());
    Ok(choose(adds.len(), deletes.len(), |add, delete| {
        let can_pair =
            ignores_kind || adds[add].node.mode.kind() == deletes[delete].node.mode.kind();
        can_pair.then(|| add_names[add].score(&delete_names[delete]))
    }))
}

struct Candidate {
    size: usize,
    name: Name,
    fingerprint: Fingerprint,
}

fn choose_by_content(
    reader: &mut Reader<'_>,
    adds: &[Side],
    deletes: &[Side],
) -> Result<Vec<Choice>, Vec<ObjectError>> {
    let is_file = |file: &Side| file.node.mode.is_regular_file();
    if !adds.iter().any(is_file) || !deletes.iter().any(is_file) {
        return Ok(Vec::new());
    }
    let mut errors = Vec::new();
    let mut candidate = |file: &Side| {
        let blob = is_file(file).then(|| reader.blob(file.node.id))?;
        let blob = blob.map_err(|error| errors.push(error)).ok()?;
        let size = blob.data.len();
        (size < BIG_FILE).then(|| Candidate {
            size,
            name: Name::new(file.path),
            fingerprint: Fingerprint::new(&blob.data, BinaryRule::Current),
        })
    };
    let [adds, deletes] =
        [adds, deletes].map(|files| files.iter().map(&mut candidate).collect::<Vec<_>>());
    if !errors.is_empty() {
        return Err(errors);
    }
    Ok(choose(adds.len(), deletes.len(), |add, delete| {
        let (add, delete) = (adds[add].as_ref()?, deletes[delete].as_ref()?);
        let likeness = sizes_can_pair(add.size, delete.size)
            .then(|| add.fingerprint.likeness(&delete.fingerprint))?;
        // Names are compared only where the best of them could make a pair.
        let score = || weigh(likeness, add.name.score(&delete.name));
        (weigh(likeness, 100) >= MIN_SCORE).then(score).filter(|&score| score >= MIN_SCORE)
    }))
}
