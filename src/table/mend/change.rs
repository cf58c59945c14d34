//! The spellings of kinds of change.

use std::collections::BTreeMap;

use serde_json::Value;

use super::ballot::Ballot;
use crate::table::cells;

/// Words that go together, each for the kind at its place in [`KINDS`].
const VOCABULARIES: [[&str; 6]; 4] = [
    KINDS,
    ["a", "d", "m", "r", "c", "t"],
    ["added", "deleted", "modified", "renamed", "copied", "typechange"],
    ["added", "removed", "modified", "renamed", "copied", "typechange"],
];
/// As findings name them.
const KINDS: [&str; 6] = ["add", "delete", "modify", "rename", "copy", "typechange"];

/// The true cells without a score, by the names of their kinds.
#[derive(Default)]
pub(super) struct ChangeHabits(BTreeMap<&'static str, Ballot<String>>);

impl ChangeHabits {
    pub fn learn(&mut self, said: &str) {
        if let Some(status) = cells::change(said).ok().filter(|status| status.detail.is_none()) {
            let kind = if status.is_of_type { "typechange" } else { status.kind.name() };
            self.0.entry(kind).or_default().vote([said.into()]);
        }
    }

    /// `actual` is the name of a kind, or the score of the one that is `said`.
    pub fn spell(&self, said: &str, actual: &Value) -> Option<String> {
        let unscored = said.trim().trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(score) = actual.as_u64() {
            return Some(format!("{unscored}{score:03}"));
        }
        let kind = actual.as_str()?;
        self.0.get(kind).and_then(|cells| cells.winner([])).or_else(|| beside(unscored, kind))
    }
}

/// The word for `kind` in the vocabulary and the letter case of `other`.
fn beside(other: &str, kind: &str) -> Option<String> {
    // As in `ModificationType.ADD`.
    let (class, other) = other.split_at(other.rfind('.').map_or(0, |at| at + 1));
    let has_other = |words: &&[&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(other));
    let words = VOCABULARIES.iter().find(has_other).unwrap_or(&KINDS);
    let word = words[KINDS.iter().position(|&name| name == kind)?];
    let capitals = match other.chars().filter(char::is_ascii_uppercase).count() {
        0 => 0,
        count if count == other.len() => word.len(),
        _ => 1,
    };
    Some(format!("{class}{}{}", word[..capitals].to_ascii_uppercase(), &word[capitals..]))
}
