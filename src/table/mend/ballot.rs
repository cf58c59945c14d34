//! Votes on one choice in the spelling of a column.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A column with more spellings than this has no habit.
const MAX_CHOICES: usize = 256;

pub(super) struct Ballot<T>(BTreeMap<T, usize>);

impl<T> Default for Ballot<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Clone + Ord> Ballot<T> {
    pub fn vote(&mut self, choices: impl IntoIterator<Item = T>) {
        for choice in choices {
            if self.0.len() < MAX_CHOICES || self.has(&choice) {
                *self.0.entry(choice).or_default() += 1;
            }
        }
    }

    pub fn has(&self, choice: &T) -> bool {
        self.0.contains_key(choice)
    }

    /// The choice with the most votes. A tie goes to the first of `preferred`.
    pub fn winner(&self, preferred: impl IntoIterator<Item = T>) -> Option<T> {
        let all = preferred.into_iter().chain(self.0.keys().cloned());
        all.min_by_key(|choice| Reverse(self.0.get(choice).copied().unwrap_or(0)))
    }
}

impl Ballot<bool> {
    /// Whether more votes say yes than no. `otherwise` settles a tie.
    pub fn says_yes(&self, otherwise: bool) -> bool {
        self.winner([otherwise]) == Some(true)
    }
}
