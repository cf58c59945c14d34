//! The findings of a row, before the conventions of its columns are chosen.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Vote, Way, Ways};
use crate::finding::{Class, Code, Finding};
use crate::table::cells::Parsed;
use crate::text::quoted;

/// A group of a plan, and those of its conventions under which something holds.
pub(crate) type Under = Option<(usize, Ways)>;

#[derive(Clone)]
pub(crate) struct Note {
    pub finding: Finding,
    /// Its binding, unless it is about the whole row.
    pub binding: Option<usize>,
    pub under: Under,
}

#[derive(Default)]
pub(crate) struct Notes(pub Vec<Note>);

impl Notes {
    pub fn add(&mut self, binding: usize, under: Under, all: impl IntoIterator<Item = Finding>) {
        let note = |finding| Note { finding, binding: Some(binding), under };
        self.0.extend(all.into_iter().map(note));
    }

    /// The value, or else a note that `text` is none.
    pub fn parsed<T>(&mut self, binding: usize, text: &str, parsed: Parsed<T>) -> Option<T> {
        let bad =
            |why| Finding::new(Code::BadValue, format!("{} {why}", quoted(text))).claimed(text);
        parsed.map_err(|why| self.add(binding, None, [bad(why)])).ok()
    }

    /// Drops what holds only under other conventions than the `chosen` one of each group.
    pub fn keep_under(&mut self, chosen: &[Way]) {
        self.0.retain(|note| note.under.is_none_or(|(group, ways)| ways.contains(chosen[group])));
    }

    /// The failures that hold under only some ways of `group`, with those.
    fn of_group(&self, group: usize) -> impl Iterator<Item = (&Finding, Ways)> {
        self.0.iter().filter(|note| note.finding.fails()).filter_map(move |note| {
            let (own, ways) = note.under?;
            (own == group).then_some((&note.finding, ways))
        })
    }

    /// The ways of `group` under which the row fails.
    pub fn failing(&self, group: usize) -> Ways {
        self.of_group(group).flat_map(|(_, ways)| ways.iter()).collect()
    }

    /// How badly the row fits one way. A row with many faults counts little more than another.
    pub fn cost(&self, group: usize, way: Way) -> u64 {
        let (mut of_spelling, mut of_content) = (0, 0);
        for (finding, _) in self.of_group(group).filter(|(_, ways)| ways.contains(way)) {
            // A row shows which separator it has, however wrong it is otherwise.
            let cost =
                if finding.code == Code::WrongPath { &mut of_spelling } else { &mut of_content };
            *cost += if finding.class == Class::Mismatch { 2 } else { 1 };
        }
        of_spelling + of_content.min(4)
    }

    /// How many findings that `counts` stand under each way that is still running in their group.
    pub fn certain(&self, votes: &[Vote], counts: impl Fn(&Finding) -> bool) -> usize {
        let mut by_group = FxHashMap::default();
        let mut holds_throughout = |group: usize| {
            *by_group.entry(group).or_insert_with(|| {
                let failures = self.of_group(group).filter(|(finding, _)| counts(finding));
                votes[group].running.is_subset(failures.flat_map(|(_, ways)| ways.iter()).collect())
            })
        };
        let notes = self.0.iter().filter(|note| counts(&note.finding));
        notes.filter(|note| note.under.is_none_or(|(group, _)| holds_throughout(group))).count()
    }

    /// Whether the cell of `binding` fails, whichever of the running ways is chosen.
    pub fn fails_in(&self, binding: usize, votes: &[Vote]) -> bool {
        let notes = self.0.iter().filter(|note| note.binding == Some(binding));
        let failures = notes.filter(|note| note.finding.fails());
        let groups = FxHashSet::from_iter(failures.map(|note| note.under.map(|(group, _)| group)));
        let fails_throughout = |group: usize| votes[group].running.is_subset(self.failing(group));
        groups.into_iter().any(|group| group.is_none_or(fails_throughout))
    }
}
