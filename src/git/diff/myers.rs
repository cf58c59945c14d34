//! Myers' algorithm over numbered lines: in its exact form, and with the short cuts that Git takes.
//!
//! A path through the two files deletes, adds or keeps a line at each step. Its *diagonal* is how
//! far it is into the old file, less how far into the new.

use rustc_hash::FxHashMap;

use crate::text::count_equal;

/// A run of more equal lines than this is good enough for Git to cut a long search short.
const GOOD_RUN: isize = 20;
/// The number of edits up to which Git always searches on.
const PATIENCE: isize = 256;

/// The most lines that any diff keeps. Line numbers are below `distinct`.
pub(super) fn most_kept(old: &[u32], new: &[u32], distinct: usize) -> Option<usize> {
    const MAX_EDITS: usize = 4096;
    let shared_with = |lines: &[u32], other: &[u32]| {
        let mut occurs = vec![false; distinct];
        other.iter().for_each(|&line| occurs[line as usize] = true);
        Vec::from_iter(lines.iter().copied().filter(|&line| occurs[line as usize]))
    };
    let (old, new) = (shared_with(old, new), shared_with(new, old));
    let limit = MAX_EDITS.min(old.len() + new.len());
    // How far into the old file each diagonal has got. That of zero is in the middle.
    let (mut reach, middle) = (vec![0; 2 * limit + 3], limit + 1);
    for edits in 0..=limit {
        for at in (middle - edits..=middle + edits).step_by(2) {
            let adds =
                at == middle - edits || (at != middle + edits && reach[at - 1] < reach[at + 1]);
            let x = if adds { reach[at + 1] } else { reach[at - 1] + 1 };
            let y = x + middle - at;
            let run =
                count_equal(old.get(x..).unwrap_or_default(), new.get(y..).unwrap_or_default());
            reach[at] = x + run;
            if x + run >= old.len() && y + run >= new.len() {
                return Some((old.len() + new.len() - edits) / 2);
            }
        }
    }
    None
}

/// The lines that Git's default algorithm keeps.
pub(super) fn kept(old: &[u32], new: &[u32]) -> usize {
    let (start, end) = common_ends(old, new);
    let [old, new] =
        [(old, new), (new, old)].map(|(lines, other)| worth_matching(lines, other, start, end));
    let give_up_at = rough_root(old.len() + new.len() + 3).max(PATIENCE as usize) as isize;
    let mut frontiers = [(); 2].map(|()| Frontier::new(old.len(), new.len()));

    let mut kept = start + end;
    let mut pending = vec![(&old[..], &new[..], false)];
    while let Some((old, new, is_exact)) = pending.pop() {
        let (start, end) = common_ends(old, new);
        kept += start + end;
        let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
        if !old.is_empty() && !new.is_empty() {
            let Cut { x, y, is_exact } =
                cut(old, new, &mut frontiers, (!is_exact).then_some(give_up_at));
            let ((old_head, old_tail), (new_head, new_tail)) = (old.split_at(x), new.split_at(y));
            pending.extend([(old_head, new_head, is_exact[0]), (old_tail, new_tail, is_exact[1])]);
        }
    }
    kept
}

/// How many lines the two start with, and how many others they end with.
fn common_ends(old: &[u32], new: &[u32]) -> (usize, usize) {
    let start = count_equal(old, new);
    (start, count_equal(old[start..].iter().rev(), new[start..].iter().rev()))
}

/// The power of two that Git takes for a square root.
fn rough_root(number: usize) -> usize {
    1 << (usize::BITS - number.leading_zeros()).div_ceil(2)
}

/// The lines between the common ends, but for those that the other file lacks, and for common
/// ones, such as blank lines, that stand mostly among those.
fn worth_matching(lines: &[u32], other: &[u32], start: usize, end: usize) -> Vec<u32> {
    const NEIGHBOURS: usize = 100;
    let mut counts: FxHashMap<u32, usize> = FxHashMap::default();
    other.iter().for_each(|&line| *counts.entry(line).or_default() += 1);
    let common = rough_root(lines.len()).min(1024);
    let lines = &lines[start..lines.len() - end];
    let matches: Vec<_> = lines.iter().map(|line| counts.get(line).copied().unwrap_or(0)).collect();

    // Of the neighbours up to the first ordinary line: those without a match, and the common ones.
    let survey = |neighbours: &mut dyn Iterator<Item = &usize>| {
        let unusual =
            neighbours.take(NEIGHBOURS).take_while(|&&count| count == 0 || count >= common);
        unusual.fold((0, 1), |(none, many), &count| match count {
            0 => (none + 1, many),
            _ => (none, many + 1),
        })
    };
    let is_stranded = |at: usize| {
        let (before, after) =
            (survey(&mut matches[..at].iter().rev()), survey(&mut matches[at + 1..].iter()));
        before.0 > 0 && after.0 > 0 && 3 * (before.1 + after.1) < before.0 + after.0
    };
    let is_worth_it = |&at: &usize| matches[at] > 0 && (matches[at] < common || !is_stranded(at));
    (0..lines.len()).filter(is_worth_it).map(|at| lines[at]).collect()
}

/// Where to divide a diff, and whether each part must then be searched to the end.
struct Cut {
    x: usize,
    y: usize,
    is_exact: [bool; 2],
}

/// The furthest paths from one end of the files. From the far end, lines are counted backwards.
struct Frontier {
    /// For each diagonal, how many lines of the old file its path has passed.
    reach: Vec<isize>,
    offset: isize,
    low: isize,
    high: isize,
}

impl Frontier {
    fn new(old_len: usize, new_len: usize) -> Self {
        let (reach, offset) = (vec![0; old_len + new_len + 3], new_len as isize + 1);
        Self { reach, offset, low: 0, high: 0 }
    }

    fn get(&self, diagonal: isize) -> isize {
        self.reach[(diagonal + self.offset) as usize]
    }

    fn set(&mut self, diagonal: isize, reach: isize) {
        self.reach[(diagonal + self.offset) as usize] = reach;
    }

    /// Allows one more edit, within files of these lengths.
    fn widen(&mut self, old_len: isize, new_len: isize) {
        self.low += if self.low > -new_len { -1 } else { 1 };
        self.high += if self.high < old_len { 1 } else { -1 };
    }

    /// Git goes from the diagonal that is furthest into the old file, which decides every tie.
    fn diagonals(&self, is_backward: bool) -> impl Iterator<Item = isize> + use<> {
        let (first, step) = if is_backward { (self.low, 2) } else { (self.high, -2) };
        (0..=(self.high - self.low) / 2).map(move |count| first + count * step)
    }
}

/// Searches from both ends until the paths meet, or until `give_up_at` edits.
fn cut(old: &[u32], new: &[u32], frontiers: &mut [Frontier; 2], give_up_at: Option<isize>) -> Cut {
    let (n, m) = (old.len() as isize, new.len() as isize);
    let forward = |side: usize, x: isize, y: isize| if side == 0 { (x, y) } else { (n - x, m - y) };
    let agree = |side: usize, x: isize, y: isize| {
        let (x, y) = if side == 0 { (x, y) } else { (n - 1 - x, m - 1 - y) };
        old[x as usize] == new[y as usize]
    };
    let cut_at = |side, x, y, is_exact| {
        let (x, y) = forward(side, x, y);
        Cut { x: x.clamp(0, n) as usize, y: y.clamp(0, m) as usize, is_exact }
    };
    for frontier in frontiers.iter_mut() {
        (frontier.low, frontier.high) = (0, 0);
        frontier.set(0, 0);
    }
    let mut edits = 0;
    loop {
        edits += 1;
        let mut has_good_run = false;
        for side in 0..2 {
            let [ours, theirs] = match (side, &mut *frontiers) {
                (0, [ours, theirs]) | (_, [theirs, ours]) => [ours, theirs],
            };
            let before = ours.low..=ours.high;
            ours.widen(n, m);
            let can_meet = ((n - m) % 2 != 0) == (side == 0);
            for diagonal in ours.diagonals(side == 1) {
                let from =
                    |neighbour| if before.contains(&neighbour) { ours.get(neighbour) } else { -1 };
                let start = (from(diagonal - 1) + 1).max(from(diagonal + 1));
                let mut x = start;
                while x < n && x - diagonal < m && agree(side, x, x - diagonal) {
                    x += 1;
                }
                has_good_run |= x - start > GOOD_RUN;
                ours.set(diagonal, x);
                let opposite = n - m - diagonal;
                if can_meet
                    && (theirs.low..=theirs.high).contains(&opposite)
                    && x + theirs.get(opposite) >= n
                {
                    return cut_at(side, x, x - diagonal, [true; 2]);
                }
            }
        }
        let Some(give_up_at) = give_up_at else { continue };

        // The first of the paths from one end that `merit` rates highest.
        let best = |side: usize, merit: &dyn Fn(isize, isize) -> Option<(isize, isize, isize)>| {
            let frontier = &frontiers[side];
            let rated = frontier
                .diagonals(side == 1)
                .filter_map(|diagonal| merit(frontier.get(diagonal), diagonal));
            rated.min_by_key(|&(merit, ..)| -merit)
        };
        for side in (0..2).filter(|_| has_good_run && edits > PATIENCE) {
            let after_good_run = |x: isize, diagonal: isize| {
                let (y, merit) = (x - diagonal, 2 * x - diagonal - diagonal.abs());
                let is_inside = (GOOD_RUN..n).contains(&x) && (GOOD_RUN..m).contains(&y);
                (merit > 4 * edits
                    && is_inside
                    && (1..=GOOD_RUN).all(|back| agree(side, x - back, y - back)))
                .then_some((merit, x, y))
            };
            if let Some((_, x, y)) = best(side, &after_good_run) {
                return cut_at(side, x, y, [side == 0, side == 1]);
            }
        }
        if edits >= give_up_at {
            let progress = |x: isize, diagonal: isize| {
                let x = x.min(n).min(m + diagonal);
                Some((2 * x - diagonal, x, x - diagonal))
            };
            let [ahead, behind] = [0, 1].map(|side| best(side, &progress).unwrap_or_default());
            let (side, (_, x, y)) = if ahead.0 > behind.0 { (0, ahead) } else { (1, behind) };
            return cut_at(side, x, y, [side == 0, side == 1]);
        }
    }
}
