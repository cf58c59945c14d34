//! About how large a patch is, without making it.

use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;

/// The unchanged lines that a hunk has on each side of a change.
const CONTEXT: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct PatchSize {
    pub lines: usize,
    pub bytes: usize,
}

impl PatchSize {
    /// Takes linear time, at the price of taking a line that has moved for one that stays.
    pub fn estimate(old: &[u8], new: &[u8]) -> Self {
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines_with_terminator()));
        let (is_removed, is_added) = (are_unmatched(&old, &new), are_unmatched(&new, &old));
        let removed = (0..old.len()).filter(|&at| is_removed[at]).map(|at| old[at]);
        let is_in_hunk = |at: usize| {
            is_added[at.saturating_sub(CONTEXT)..new.len().min(at + CONTEXT + 1)].contains(&true)
        };
        let shown = removed.chain((0..new.len()).filter(|&at| is_in_hunk(at)).map(|at| new[at]));
        Self { lines: shown.clone().count(), bytes: shown.map(|line| "+".len() + line.len()).sum() }
    }
}

/// For each of `lines`, whether `others` has no copy of it left.
fn are_unmatched(lines: &[&[u8]], others: &[&[u8]]) -> Vec<bool> {
    let mut copies: FxHashMap<&[u8], usize> = FxHashMap::default();
    for line in others {
        *copies.entry(line).or_default() += 1;
    }
    let is_unmatched = |line| match copies.get_mut(line) {
        None | Some(0) => true,
        Some(left) => {
            *left -= 1;
            false
        }
    };
    lines.iter().copied().map(is_unmatched).collect()
}
