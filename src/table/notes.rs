//! The findings of a row, before the conventions of its columns are chosen.

use super::cell::Parsed;
use super::convention::Set;
use crate::finding::{Class, Code, Finding};
use crate::text::quoted;

/// A group of a plan, and those of its conventions under which something holds.
pub(super) type Under = Option<(usize, Set)>;

pub(super) struct Note {
    pub finding: Finding,
    /// Its binding, unless it is about the whole row.
    pub binding: Option<usize>,
    pub under: Under,
}

#[derive(Default)]
pub(super) struct Notes(pub Vec<Note>);

impl Notes {
    pub fn add(
        &mut self,
        binding: usize,
        under: Under,
        findings: impl IntoIterator<Item = Finding>,
    ) {
        let note = |finding| Note { finding, binding: Some(binding), under };
        self.0.extend(findings.into_iter().map(note));
    }

    /// The value, or else a note that `text` is none.
    pub fn parsed<T>(&mut self, binding: usize, text: &str, parsed: Parsed<T>) -> Option<T> {
        let bad =
            |why| Finding::new(Code::BadValue, format!("{} {why}", quoted(text))).claimed(text);
        parsed.map_err(|why| self.add(binding, None, [bad(why)])).ok()
    }

    /// Drops what holds only under other conventions than the `chosen` one of each group.
    pub fn keep_under(&mut self, chosen: &[Set]) {
        self.0.retain(|note| note.under.is_none_or(|(group, set)| set & chosen[group] != 0));
    }

    fn of_group(&self, group: usize) -> impl Iterator<Item = (&Finding, Set)> {
        let failures = self.0.iter().filter(|note| note.finding.fails());
        failures
            .filter_map(move |note| Some((&note.finding, note.under.filter(|it| it.0 == group)?.1)))
    }

    /// The conventions of `group` under which the row fails.
    pub fn failing(&self, group: usize) -> Set {
        self.of_group(group).fold(0, |all, (_, set)| all | set)
    }

    /// How badly the row fits one convention. A row with many faults counts little more than another.
    pub fn cost(&self, group: usize, way: Set) -> u64 {
        let weight = |finding: &Finding| if finding.class == Class::Mismatch { 2 } else { 1 };
        let costs =
            self.of_group(group).filter(|(_, set)| set & way != 0).map(|(it, _)| weight(it));
        costs.sum::<u64>().min(4)
    }

    /// How many findings that `counts` stand under each convention that is `running` in their group.
    pub fn certain(
        &self,
        running: impl Fn(usize) -> Set,
        counts: impl Fn(&Finding) -> bool,
    ) -> usize {
        let holds_throughout = |group| {
            let sets = self.of_group(group).filter(|(finding, _)| counts(finding));
            running(group) & !sets.fold(0, |all, (_, set)| all | set) == 0
        };
        let notes = self.0.iter().filter(|note| counts(&note.finding));
        notes.filter(|note| note.under.is_none_or(|(group, _)| holds_throughout(group))).count()
    }

    /// Whether the cell of `binding` fails, whichever of the `running` conventions is chosen.
    pub fn fails_in(&self, binding: usize, running: impl Fn(usize) -> Set) -> bool {
        let mut notes =
            self.0.iter().filter(|it| it.binding == Some(binding) && it.finding.fails());
        notes.any(|it| it.under.is_none_or(|(group, _)| running(group) & !self.failing(group) == 0))
    }
}
