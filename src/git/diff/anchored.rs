//! Git's histogram and patience algorithms. Each keeps some rare lines as anchors, and then does the
//! same between them.

use rustc_hash::FxHashMap;

use super::myers;
use crate::text::count_equal;

/// Equal lines at these places in the old and the new file.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    old: usize,
    new: usize,
    len: usize,
}

/// The lines that are kept, or `None` if that takes too long to tell. `find` gives anchors in order.
pub(super) fn kept(
    old: &[u32],
    new: &[u32],
    find: fn(&[u32], &[u32]) -> Vec<Anchor>,
) -> Option<usize> {
    let mut lines_left = 100 * (old.len() + new.len()) + (1 << 22);
    let (mut kept, mut pending) = (0, vec![(old, new)]);
    while let Some((old, new)) = pending.pop() {
        if old.is_empty() || new.is_empty() {
            continue;
        }
        lines_left = lines_left.checked_sub(old.len() + new.len())?;
        let anchors = find(old, new);
        if anchors.is_empty() {
            kept += myers::kept(old, new);
            continue;
        }
        let (mut x, mut y) = (0, 0);
        for anchor in anchors {
            pending.push((&old[x..anchor.old], &new[y..anchor.new]));
            kept += anchor.len;
            (x, y) = (anchor.old + anchor.len, anchor.new + anchor.len);
        }
        pending.push((&old[x..], &new[y..]));
    }
    Some(kept)
}

fn places_of(lines: &[u32]) -> FxHashMap<u32, Vec<usize>> {
    let mut places: FxHashMap<_, Vec<_>> = FxHashMap::default();
    lines.iter().enumerate().for_each(|(at, &line)| places.entry(line).or_default().push(at));
    places
}

/// The histogram algorithm's anchor: a common run that is longer than those before it, or has a
/// rarer line.
pub(super) fn rarest_run(old: &[u32], new: &[u32]) -> Vec<Anchor> {
    const TOO_COMMON: usize = 65;
    let places = places_of(old);
    let (mut best, mut rarity) = (Anchor { old: 0, new: 0, len: 1 }, TOO_COMMON);
    let mut y = 0;
    while y < new.len() {
        let mut next = y + 1;
        let candidates = places.get(&new[y]).filter(|places| places.len() <= rarity);
        let mut passed = 0;
        for &x in candidates.into_iter().flatten() {
            if x < passed {
                continue;
            }
            let before = count_equal(old[..x].iter().rev(), new[..y].iter().rev());
            let after = count_equal(&old[x..], &new[y..]);
            let run = Anchor { old: x - before, new: y - before, len: before + after };
            let counts = old[run.old..x + after].iter().map(|line| places[line].len());
            let count = counts.min().unwrap_or(TOO_COMMON);
            if run.len > best.len || count < rarity {
                (best, rarity) = (run, count);
            }
            (next, passed) = (next.max(y + after), x + after);
        }
        y = next;
    }
    Vec::from_iter((rarity < TOO_COMMON).then_some(best))
}

/// The patience algorithm's anchors: the longest sequence of lines that each file has once, and the
/// equal lines next to them.
pub(super) fn unique_lines(old: &[u32], new: &[u32]) -> Vec<Anchor> {
    let (in_old, in_new) = (places_of(old), places_of(new));
    let is_unique = |(x, line)| match (&in_old[line][..], &in_new.get(line)?[..]) {
        ([_], &[y]) => Some((x, y)),
        _ => None,
    };
    let pairs: Vec<_> = old.iter().enumerate().filter_map(is_unique).collect();
    // The pair that ends the best sequence of each length, and the one before each pair.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (at, &(_, y)) in pairs.iter().enumerate() {
        let len = ends.partition_point(|&end| pairs[end].1 < y);
        previous.push(len.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(len) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    let sequence: Vec<_> =
        std::iter::successors(ends.last().copied(), |&at| previous[at]).collect();
    if sequence.is_empty() {
        return Vec::new();
    }

    let (mut anchors, mut x, mut y) = (Vec::new(), 0, 0);
    for (next_x, next_y) in sequence.into_iter().rev().map(|at| pairs[at]) {
        let before = count_equal(old[x..next_x].iter().rev(), new[y..next_y].iter().rev());
        let len = count_equal(&old[x..next_x - before], &new[y..next_y - before]);
        anchors.push(Anchor { old: x, new: y, len });
        anchors.push(Anchor { old: next_x - before, new: next_y - before, len: before + 1 });
        (x, y) = (next_x + 1, next_y + 1);
    }
    anchors.push(Anchor { old: x, new: y, len: count_equal(&old[x..], &new[y..]) });
    anchors
}
