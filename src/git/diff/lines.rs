//! How many lines a change adds and deletes.
//!
//! Git's algorithms keep different lines of the old file, so their counts differ. Each is
//! reproduced exactly, since a count is proven only if one of them gives it.

use rustc_hash::FxHashMap;

use super::{anchored, myers};
use crate::text::common_lines;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineCounts {
    pub additions: u64,
    pub deletions: u64,
}

impl std::ops::AddAssign for LineCounts {
    fn add_assign(&mut self, other: Self) {
        self.additions += other.additions;
        self.deletions += other.deletions;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    Minimal,
    Myers,
    Histogram,
    Patience,
}

impl Algorithm {
    /// The quickest first. It nearly always agrees with Git's default, which is next.
    pub const ALL: [Self; 4] = [Self::Minimal, Self::Myers, Self::Histogram, Self::Patience];
}

/// Whether Git takes `content` for binary, unless an attribute says otherwise.
pub fn is_binary(content: &[u8]) -> bool {
    memchr::memchr(0, &content[..content.len().min(8000)]).is_some()
}

pub fn line_count(text: &[u8]) -> u64 {
    let is_unfinished = text.last().is_some_and(|&last| last != b'\n');
    memchr::memchr_iter(b'\n', text).count() as u64 + u64::from(is_unfinished)
}

/// The bytes in the first `count` lines of `text`, if it has that many with a line feed.
pub fn len_of_lines(text: &[u8], count: usize) -> Option<usize> {
    let Some(last) = count.checked_sub(1) else { return Some(0) };
    Some(memchr::memchr_iter(b'\n', text).nth(last)? + 1)
}

/// `None` if the algorithm would take too long on these texts.
pub fn count_lines(old: &[u8], new: &[u8], algorithm: Algorithm) -> Option<LineCounts> {
    // The others weigh a line by how often it occurs in the whole file.
    let (head, tail) =
        if algorithm == Algorithm::Minimal { common_lines(old, new) } else { (0, 0) };
    let [old, new] = [old, new].map(|text| &text[head..text.len() - tail]);
    if old.is_empty() || new.is_empty() {
        return Some(LineCounts { additions: line_count(new), deletions: line_count(old) });
    }
    let mut numbers = FxHashMap::default();
    let [old, new] = [old, new].map(|text| number_lines(text, &mut numbers));
    let kept = match algorithm {
        Algorithm::Minimal => myers::most_kept(&old, &new, numbers.len())?,
        Algorithm::Myers => myers::kept(&old, &new),
        Algorithm::Histogram => anchored::kept(&old, &new, anchored::rarest_run)?,
        Algorithm::Patience => anchored::kept(&old, &new, anchored::unique_lines)?,
    };
    Some(LineCounts { additions: (new.len() - kept) as u64, deletions: (old.len() - kept) as u64 })
}

/// Each line as a number, which equal lines share.
fn number_lines<'a>(text: &'a [u8], numbers: &mut FxHashMap<&'a [u8], u32>) -> Vec<u32> {
    let count = line_count(text) as usize;
    numbers.reserve(count.saturating_sub(numbers.len()));
    let ends = memchr::memchr_iter(b'\n', text).map(|end| end + 1).chain([text.len()]);
    let mut start = 0;
    let number = |end| {
        let next = numbers.len() as u32;
        *numbers.entry(&text[std::mem::replace(&mut start, end)..end]).or_insert(next)
    };
    ends.take(count).map(number).collect()
}
