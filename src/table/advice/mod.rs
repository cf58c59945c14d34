//! What the data suggests: the fact of an unchecked column, and why a column is wrong.
//!
//! A suggestion never maps a column. It only keeps the table from passing until the user has.

mod cause;
pub(super) mod no_commit;
pub(super) mod screen;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::cells;
use super::claims::Examiner;
use super::claims::files::Sides;
use super::columns::unmapped::{self, Holders};
use super::columns::{Binding, Fact, Plan, folded};
use super::conventions::Vote;
use super::row::{Cell, Header, MAX_VALUES, Row};
use crate::check::Quota;
use crate::finding::{Code, Finding};
use crate::repo::{Commit, Reader};
use crate::run::Workers;

/// How many rows of a column are tried.
const SAMPLE: usize = 24;
/// A header is tried afresh in this many tables, and later only where it passes the `screen`.
const TABLES: usize = 8;
/// A fact is given up once it has missed this many more rows than it has met.
const MISSES: usize = 3;

/// The facts that are tried. Of two that agree with as many rows, the earlier is suggested.
fn guesses() -> impl Iterator<Item = Fact> + Clone {
    Fact::ALL.iter().copied().filter(|fact| fact.is_guessed())
}

#[derive(Clone, Default)]
struct Trial {
    rows: usize,
    /// For each of the [`guesses`].
    agreeing: Vec<usize>,
    /// Those above 1 that its cells hold.
    larger_numbers: BTreeSet<u64>,
}

impl Trial {
    /// The fact with which `column` agrees in most of the rows that were tried.
    fn fact(&self, column: &str) -> Option<Fact> {
        let name = folded(column);
        // A label or a flag agrees with the count of many a small commit by chance.
        let is_telling = |fact| {
            !matches!(fact, Fact::FileCount | Fact::Additions | Fact::Deletions)
                || is_named_as_count(&name)
                || self.larger_numbers.len() >= 2
        };
        let guesses =
            guesses().zip(self.agreeing.iter().copied()).filter(|&(fact, _)| is_telling(fact));
        let most =
            guesses.clone().map(|(_, rows)| rows).max().filter(|most| 2 * most > self.rows)?;
        let mut best = guesses.filter(|&(_, rows)| rows == most).map(|(fact, _)| fact);
        let is_committer = name.contains("commit") && !name.contains("author");
        let is_named = |fact: &Fact| match fact {
            Fact::Additions => name.contains("add") || name.contains("ins"),
            Fact::Deletions => name.contains("del") || name.contains("remov"),
            _ => is_committer && fact.name().starts_with("committer"),
        };
        best.clone().find(is_named).or(best.next())
    }
}

#[derive(Clone, Default)]
pub(super) struct Advice {
    /// Of the table that is being read.
    trials: BTreeMap<Arc<str>, Trial>,
    /// What the trials of earlier tables came to.
    earlier: BTreeMap<Arc<str>, Earlier>,
}

#[derive(Clone, Default)]
struct Earlier {
    tables: usize,
    /// The latest that any of them showed.
    fact: Option<Fact>,
}

impl Advice {
    /// One header may stand for different things in two tables.
    pub fn start_table(&mut self) {
        for (column, trial) in std::mem::take(&mut self.trials) {
            let fact = trial.fact(&column);
            let earlier = self.earlier.entry(column).or_default();
            (earlier.tables, earlier.fact) = (earlier.tables + 1, fact.or(earlier.fact));
        }
    }

    /// Adds a fault to `plan` for each unchecked column that the rows so far show to hold a fact.
    pub fn demand_flags(&self, plan: &mut Plan, header: &Header) {
        let free = plan.unchecked.iter().filter(|(_, is_free)| *is_free);
        let mut holders = Holders::default();
        let mut demands = BTreeMap::new();
        for column in free.map(|&(at, _)| &header.columns[at]) {
            let name = &column.name;
            let own = self.trials.get(name).and_then(|trial| trial.fact(name));
            if let Some(fact) = own.or_else(|| self.fact_of(name).filter(|_| self.is_settled(name)))
            {
                holders.add_those_of(column);
                demands.insert(name, unmapped::hint(fact, name, name));
            }
        }
        let spoken_for = header.columns.iter().filter(|column| holders.has(column));
        let spoken_for = BTreeSet::from_iter(spoken_for.map(|column| &column.name));
        plan.faults.retain_mut(|fault| match fault.place.field() {
            Some(name) if fault.code == Code::UnmappedColumn => {
                fault.remedy = demands.remove(name).or(fault.remedy.take());
                !spoken_for.contains(name)
            }
            _ => true,
        });
        let others = demands.into_iter().map(|(name, hint)| unmapped::finding(name, hint));
        plan.faults.extend(others);
    }

    pub fn wants_rows_of(&self, column: &str) -> bool {
        self.trials.get(column).is_none_or(|trial| trial.rows < SAMPLE)
    }

    pub fn is_settled(&self, column: &str) -> bool {
        self.earlier.get(column).is_some_and(|earlier| earlier.tables >= TABLES)
    }

    /// Tries each fact but its own on the column of `binding`, in a sample of `rows`.
    pub fn try_facts(
        &mut self,
        workers: &Workers<'_>,
        examiner: Examiner<'_>,
        binding: &Binding,
        rows: &[(&Row, &Commit)],
    ) {
        // A guess is not worth splitting a cell this long.
        let has_value = |row: &Row| binding.has_value(row) && row.bytes() <= MAX_VALUES;
        let all = rows.len();
        let mut rows = Vec::from_iter(rows.iter().filter(|(row, _)| has_value(row)));
        // What few rows have, such as a trailer, is no fact of each commit.
        if 2 * rows.len() < all {
            rows.clear();
        }
        let Some(step) = Some(rows.len().div_ceil(SAMPLE)).filter(|&step| step > 0) else { return };
        let sample = Vec::from_iter(rows.into_iter().skip(step / 2).step_by(step));
        let agreeing = workers.map(guesses(), |readers: &mut [Reader<'_>], fact| {
            let mut guess = binding.clone();
            guess.fact = fact;
            guess.learn_order(sample.iter().map(|&&(row, _)| row));
            let plan = Plan::of(vec![guess]);
            let votes = Vote::all(&plan, examiner.time_zone.is_some());
            let examiner =
                Examiner { plan: &plan, votes: &votes, quota: &Quota::default(), ..examiner };
            let (mut met, mut missed) = (0, 0);
            for &&(row, commit) in sample.iter().filter(|_| fact != binding.fact) {
                let cell = binding.cell(row);
                let agrees = cell.is_some_and(|cell| may_hold(fact, &cell, readers, commit)) && {
                    let (notes, _) = examiner.examine(readers, commit, &[row]);
                    notes[0].certain(&votes, Finding::fails) == 0
                };
                *if agrees { &mut met } else { &mut missed } += 1;
                if missed >= met + MISSES {
                    break;
                }
            }
            met
        });
        let trial = self.trials.entry(binding.name.clone()).or_default();
        trial.rows += sample.len();
        let numbers = sample.iter().flat_map(|(row, _)| binding.count(binding.text(row)?));
        trial.larger_numbers.extend(numbers.filter(|&number| number > 1));
        trial.agreeing.resize(guesses().count(), 0);
        trial.agreeing.iter_mut().zip(agreeing).for_each(|(sum, met)| *sum += met);
    }

    fn fact_of(&self, column: &str) -> Option<Fact> {
        let current = self.trials.get(column).and_then(|trial| trial.fact(column));
        current.or_else(|| self.earlier.get(column)?.fact)
    }
}

/// Whether `cell` could be evidence of `fact`. An empty list is none, though it may well be true,
/// and text that names no file is not worth a diff.
fn may_hold(fact: Fact, cell: &Cell, readers: &mut [Reader<'_>], commit: &Commit) -> bool {
    match fact {
        Fact::Parents | Fact::FirstParent => !cells::ids(cell).is_empty(),
        Fact::Tag => !cells::tags(cell).is_empty(),
        Fact::Files | Fact::Path => readers.first_mut().is_some_and(|reader| {
            let mut sides = Sides::of(reader, commit);
            let names = cells::names(cell, |text| sides.has_spelled(text));
            names.iter().any(|name| sides.has_spelled(name))
        }),
        Fact::FileCount | Fact::Additions | Fact::Deletions => {
            cell.texts().iter().any(|text| text.bytes().any(|byte| byte.is_ascii_digit()))
        }
        _ => true,
    }
}

/// Whether a [`folded`] header is like those that tables give to counts of files and lines.
fn is_named_as_count(name: &str) -> bool {
    ["file", "line", "add", "insert", "del", "remov", "chang"]
        .iter()
        .any(|word| name.contains(word))
}
