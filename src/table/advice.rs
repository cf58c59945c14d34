//! What the data suggests: the fact of an unchecked column, and why a column is wrong.
//!
//! It becomes words for people, and never bears on a verdict.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::cell;
use super::convention::Vote;
use super::examine::Examiner;
use super::fact::Fact;
use super::plan::{Binding, Plan};
use super::row::{MAX_VALUES, Row};
use crate::check::Quota;
use crate::finding::{Class, Code, Finding};
use crate::repo::{Commit, Reader};
use crate::report::Columns;
use crate::text::{grouped, quoted, shell_word};
use crate::workers::Workers;

/// How many rows of a column are tried.
const SAMPLE: usize = 24;
/// A fact is given up once it has missed this many more rows than it has met.
const MISSES: usize = 3;
/// In a shorter table, each finding is shown.
const FEWEST_TO_SUM_UP: usize = 5;

/// Of two that agree with as many rows, the earlier is suggested.
const GUESSES: [Fact; 21] = [
    Fact::Commit,
    Fact::Tree,
    Fact::Parents,
    Fact::FirstParent,
    Fact::Author,
    Fact::Committer,
    Fact::AuthorName,
    Fact::CommitterName,
    Fact::AuthorEmail,
    Fact::CommitterEmail,
    Fact::AuthorTime,
    Fact::CommitterTime,
    Fact::Message,
    Fact::Subject,
    Fact::Files,
    Fact::Path,
    Fact::FileCount,
    Fact::Additions,
    Fact::Deletions,
    Fact::Tag,
    Fact::Patch,
];

#[derive(Default)]
struct Trial {
    rows: usize,
    agreeing: [usize; GUESSES.len()],
}

#[derive(Default)]
pub(super) struct Advice {
    trials: BTreeMap<Arc<str>, Trial>,
}

impl Advice {
    pub fn wants_rows_of(&self, column: &str) -> bool {
        self.trials.get(column).is_none_or(|trial| trial.rows < SAMPLE)
    }

    /// Tries each fact but its own on the column of `binding`, in a sample of `rows`.
    pub fn try_facts(
        &mut self,
        workers: &Workers<'_>,
        examiner: Examiner<'_>,
        binding: &Binding,
        rows: &[(&Row, &Commit)],
    ) {
        let has_value = |row: &Row| {
            binding
                .cell(row)
                .is_some_and(|it| it.texts().iter().any(|text| !cell::is_missing(text)))
                // A guess is not worth splitting a cell this long.
                && row.bytes() <= MAX_VALUES
        };
        let all = rows.len();
        let mut rows = Vec::from_iter(rows.iter().filter(|(row, _)| has_value(row)));
        // What few rows have, such as a trailer, is no fact of each commit.
        if 2 * rows.len() < all {
            rows.clear();
        }
        let step = rows.len().div_ceil(SAMPLE).max(1);
        let sample = Vec::from_iter(rows.into_iter().skip(step / 2).step_by(step));
        let agreeing = workers.map(GUESSES, |readers: &mut [Reader<'_>], fact| {
            let mut guess = binding.clone();
            guess.fact = fact;
            guess.learn_order(sample.iter().map(|&&(row, _)| row));
            let plan = Plan::of(guess);
            let votes = Vec::from_iter(
                plan.groups.iter().map(|it| Vote::new(&plan, it, examiner.time_zone.is_some())),
            );
            let examiner =
                Examiner { plan: &plan, votes: &votes, quota: &Quota::default(), ..examiner };
            let (mut met, mut missed) = (0, 0);
            for &&(row, commit) in sample.iter().filter(|_| fact != binding.fact) {
                let (notes, _) = examiner.examine(readers, commit, &[row]);
                let agrees = notes[0].certain(|group| votes[group].running, Finding::fails) == 0;
                *if agrees { &mut met } else { &mut missed } += 1;
                if missed >= met + MISSES {
                    break;
                }
            }
            met
        });
        let trial = self.trials.entry(binding.name.clone()).or_default();
        trial.rows += sample.len();
        trial.agreeing.iter_mut().zip(agreeing).for_each(|(sum, met)| *sum += met);
    }

    /// The fact with which `column` agrees in most of the rows that were tried.
    fn fact_of(&self, column: &str) -> Option<Fact> {
        let trial = self.trials.get(column)?;
        let most = *trial.agreeing.iter().max().filter(|&&most| 2 * most > trial.rows)?;
        let mut best =
            GUESSES.into_iter().zip(trial.agreeing).filter(|it| it.1 == most).map(|it| it.0);
        let name = column.to_lowercase();
        let is_committer = name.contains("commit") && !name.contains("author");
        best.clone()
            .find(|fact| is_committer && fact.name().starts_with("committer"))
            .or(best.next())
    }

    /// Adds hints to `findings` and suggestions to `columns`. `compared` is the number of rows
    /// whose commit was found.
    pub fn give(&self, columns: &mut Columns, findings: &mut [Finding], compared: usize) {
        for column in &columns.unchecked {
            columns
                .suggested
                .extend(self.fact_of(column).map(|fact| (column.clone(), fact.to_string())));
        }
        let mut by_column: BTreeMap<Arc<str>, Vec<&mut Finding>> = BTreeMap::new();
        for finding in findings.iter_mut() {
            let Some(column) = finding.field.clone() else { continue };
            if finding.code == Code::UnmappedColumn {
                let fact = self.fact_of(&column).map_or("FACT", Fact::name);
                let [map, none] = [fact, "none"].map(|fact| flag(fact, &column));
                finding.hint = Some(format!("add {map}, or {none} if it is no claim").into());
            } else if blames_its_cell(finding) {
                by_column.entry(column).or_default().push(finding);
            }
        }
        for (column, mut findings) in by_column {
            let cause: Option<Arc<str>> = self.cause(&column, &findings).map(Arc::from);
            let rows = findings
                .chunk_by(|a, b| (&a.input, &a.member, a.row) == (&b.input, &b.member, b.row))
                .count();
            let is_about_commit =
                columns.checked.get(&*column).is_some_and(|fact| fact == "commit");
            if rows >= FEWEST_TO_SUM_UP && 5 * rows >= 4 * compared && !is_about_commit {
                let first =
                    format!("in row {}, {}", findings[0].row.unwrap_or(1), findings[0].message);
                let (name, rows, all) = (quoted(&column), grouped(rows), grouped(compared));
                let why = cause.as_deref().unwrap_or(&first);
                let line = format!(
                    "the column {name} fails in {rows} of {all} rows: {why}; --verbose shows each"
                );
                columns.wrong.insert(column, line);
            }
            for finding in findings.iter_mut().filter(|it| it.hint.is_none()) {
                finding.hint = cause.clone();
            }
        }
    }

    fn cause(&self, column: &str, findings: &[&mut Finding]) -> Option<String> {
        let most = |is_so: &dyn Fn(&Finding) -> bool| {
            2 * findings.iter().filter(|it| is_so(it)).count() > findings.len()
        };
        let is_cut_off = |finding: &Finding| match (&finding.claimed, &finding.actual) {
            (Some(Value::String(said)), Some(Value::String(is))) => {
                is.trim_start().starts_with(said.trim().trim_end_matches(['.', '…']))
            }
            _ => false,
        };
        Some(if let Some(fact) = self.fact_of(column) {
            format!("the column seems to hold the {fact}; try {}", flag(fact.name(), column))
        } else if most(&|it| it.code == Code::UnknownTimeZone) {
            "its times seem to be in another time zone; name that with --time-zone".into()
        } else if most(&|it| it.code == Code::WrongMessage && is_cut_off(it)) {
            "the messages are cut off".into()
        } else if findings
            .iter()
            .any(|it| it.code == Code::InventedChange && it.message.contains(" => "))
        {
            "`old => new` is how --numstat shows a rename, and no path; list files with --name-only"
                .into()
        } else if findings.iter().any(|it| {
            it.code == Code::InventedChange
                && it.path.as_ref().is_some_and(|path| path.contains(','))
        }) {
            "a comma may be part of a path; separate paths by `;`, `|` or line breaks".into()
        } else if findings.len() >= FEWEST_TO_SUM_UP
            && most(&|it| matches!(it.code, Code::WrongName | Code::WrongEmail))
        {
            "people seem to be redacted, or to have gone through a mailmap that the clone's HEAD lacks".into()
        } else {
            return None;
        })
    }
}

/// Whether the fault is in a cell, and not in what the clone lacks.
fn blames_its_cell(finding: &Finding) -> bool {
    let is_unproven = matches!(finding.code, Code::UnknownTimeZone | Code::UnprovenCount);
    finding.row.is_some()
        && finding.fails()
        && (finding.class != Class::Unverifiable || is_unproven)
}

fn flag(fact: &str, column: &str) -> String {
    format!("--column {}", shell_word(&format!("{fact}={column}")))
}
