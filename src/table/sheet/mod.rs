//! Checks one table, window by window, and adds its rows to the run.

mod ahead;
mod counts;
mod doubts;
mod fingerprint;
mod required;
mod route;
mod rows;
mod window;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::required::Required;
use super::Run;
use super::advice::no_commit;
use super::cells::stat::Forms;
use super::columns::{Binding, Fact, Plan};
use super::conventions::Vote;
use super::copy::Draft;
use super::mend::Mender;
use super::read::{Failure, Opened};
use super::row::{Header, Row};
use crate::finding::{Code, Finding, Part, Remedy};
use crate::time::DateOrder;

/// The most rows, and the most of their text, that wait to be checked.
const WINDOW_ROWS: usize = 50_000;
const WINDOW_BYTES: usize = 64 << 20;
/// Where the order of history gains nothing, a small window is quicker, since its memory is reused.
const SMALL_WINDOW_ROWS: usize = 4096;

pub(super) struct Sheet<'a, 'run> {
    run: &'a mut Run<'run>,
    input: Arc<str>,
    member: Option<Arc<str>>,
    header: Header,
    plan: Plan,
    /// What earlier windows have settled, by the names of the columns.
    votes: BTreeMap<Vec<(Arc<str>, Fact)>, Vote>,
    orders: FxHashMap<Arc<str>, Option<DateOrder>>,
    stat_forms: FxHashMap<Arc<str>, Forms>,
    required: Required,
    mender: Mender,
}

impl<'a, 'run> Sheet<'a, 'run> {
    pub fn new(run: &'a mut Run<'run>, input: Arc<str>, member: Option<Arc<str>>) -> Self {
        let (header, plan, votes, orders, stat_forms, required, mender) = Default::default();
        Self { run, input, member, header, plan, votes, orders, stat_forms, required, mender }
    }

    /// The table is a part of `data_set`.
    pub fn check(mut self, opened: Opened<'_>, data_set: &Arc<str>) {
        self.run.advice.start_table();
        self.run.columns.tables += 1;
        self.run.draft.iter_mut().for_each(Draft::start_table);
        let verified_before = self.run.tally.summary.verified;
        let failure = self.check_windows(opened, data_set).err();
        if let Some(draft) = &mut self.run.draft {
            let is_misread = self.plan.faults.iter().any(|fault| fault.code == Code::BadColumn);
            let is_empty =
                matches!(&failure, Some(Failure::AtEnd(end)) if end.code == Code::EmptyFile);
            draft.is_incomplete |= is_misread || failure.is_some() && !is_empty;
            draft.end_table(&self.header, &self.plan, &self.run.options.columns);
        }
        let faults = std::mem::take(&mut self.plan.faults);
        // Each row has a cell in the column that was waived.
        let is_waived = self.report(faults);
        if is_waived {
            let summary = &mut self.run.tally.summary;
            summary.waived += summary.verified - verified_before;
            summary.verified = verified_before;
        }
        match failure {
            Some(Failure::Table(finding)) => self.give_up(*finding),
            Some(Failure::AtEnd(finding)) => _ = self.report(vec![*finding]),
            Some(Failure::Input) | None => {}
        }
        self.describe_columns();
    }

    /// Adds findings about the table as a whole. Returns whether a waiver kept one from failing.
    pub fn report(&mut self, mut findings: Vec<Finding>) -> bool {
        for finding in &mut findings {
            (finding.place.input, finding.place.member) =
                (Some(self.input.clone()), self.member.clone());
        }
        let judged = self.run.driver.judge.judge(findings);
        let is_waived = judged.has_waived();
        self.run.tally.add_findings(judged);
        is_waived
    }

    /// Adds the reason why no more of the table is read. No waiver passes what follows.
    pub fn give_up(&mut self, reason: Finding) {
        if let Some(draft) = &mut self.run.draft {
            draft.is_incomplete = true;
        }
        let remainder = unread_remainder(&reason);
        let is_waived = self.report(vec![reason]);
        if is_waived {
            self.report(vec![remainder]);
        }
    }

    fn check_windows(&mut self, opened: Opened<'_>, data_set: &Arc<str>) -> Result<(), Failure> {
        let (header, mut source) = opened?;
        self.header = header;
        self.header.keeps_text = self.run.draft.is_some();
        self.run.draft.iter().for_each(|draft| draft.restore_columns(&mut self.header));
        while self.run.driver.reason_to_stop().is_none() {
            let (mut rows, mut bytes, mut end) = (Vec::new(), 0, None);
            while end.is_none() && rows.len() < WINDOW_ROWS && bytes < WINDOW_BYTES {
                match source.next(&mut self.header) {
                    Ok(Some(row)) => {
                        bytes += row.bytes();
                        rows.push(row);
                    }
                    last => end = Some(last.map(drop)),
                }
                if rows.len() == SMALL_WINDOW_ROWS && !self.gains_by_more_than(&rows) {
                    break;
                }
            }
            self.run.options.progress.add_found(rows.len());
            if !self.header.columns.is_empty() {
                self.plan = Plan::new(&self.header, self.run.options).map_err(Failure::Table)?;
                if !self.plan.has(Fact::Commit) {
                    if let Some(finding) = no_commit::beyond_flags(&self.header, &rows) {
                        self.plan = Plan::default();
                        return Err(finding.into());
                    }
                    // What the other columns hold can be told only once commits are found.
                    self.plan.faults.retain(|fault| fault.code != Code::UnmappedColumn);
                    return Err(no_commit::ask_for_flag(self.run, &self.header, &rows).into());
                }
                let names = &self.run.options.required;
                self.required = Required::new(names, &self.header, &mut self.plan, end.is_none());
            }
            self.run.empty_columns.note(data_set, &self.plan, &self.run.options.columns, &rows);
            self.check_window(&rows);
            if let Some(end) = end {
                return end;
            }
        }
        Ok(())
    }

    /// Whether a larger window would be quicker, or might settle the order of day and month.
    fn gains_by_more_than(&self, rows: &[Row]) -> bool {
        let Ok(mut plan) = Plan::new(&self.header, self.run.options) else { return false };
        !plan.reads_only_commits()
            || times(&mut plan).any(|binding| {
                binding.order = self.orders.get(&binding.name).copied().flatten();
                binding.learn_order(rows.iter());
                let mut texts = rows.iter().filter_map(|row| binding.text(row).ok());
                binding.order.is_none() && texts.any(starts_with_day_or_month)
            })
    }

    fn describe_columns(&mut self) {
        /// Tables of one run may differ, and a column may hold two facts.
        fn add(map: &mut BTreeMap<String, String>, column: &str, words: &str) {
            let all = map.entry(column.into()).or_insert_with(|| words.into());
            if !all.split("; ").any(|known| known == words) {
                *all += &format!("; {words}");
            }
        }
        let columns = &mut self.run.columns;
        for binding in self.plan.bindings.iter().filter(|_| self.plan.has(Fact::Commit)) {
            add(&mut columns.checked, &binding.name, binding.fact.name());
        }
        let listed = FxHashSet::from_iter(columns.unchecked.clone());
        let names = self.plan.unchecked.iter().map(|&(at, _)| &*self.header.columns[at].name);
        columns.unchecked.extend(names.filter(|&name| !listed.contains(name)).map(String::from));
        for (names, vote) in &self.votes {
            let Some(words) = vote.in_words() else { continue };
            names.iter().for_each(|(name, _)| add(&mut columns.conventions, name, &words));
        }
    }
}

fn times(plan: &mut Plan) -> impl Iterator<Item = &mut Binding> {
    let is_time = |fact| matches!(fact, Fact::AuthorTime | Fact::CommitterTime);
    plan.bindings.iter_mut().filter(move |binding| is_time(binding.fact))
}

fn starts_with_day_or_month(time: &str) -> bool {
    time.trim_start_matches([' ', '\'']).bytes().take(3).any(|byte| b"/-".contains(&byte))
}

/// What is still wrong once `fault`, which kept rows from being read, is waived.
fn unread_remainder(fault: &Finding) -> Finding {
    let message = format!("{} is waived, but it leaves other rows unchecked", fault.code);
    let place = &fault.place;
    Finding::new(Code::UnreadRemainder, message)
        .hint(Remedy::MendOrExclude)
        .in_file(place.input.clone(), place.line)
        .in_member(place.member.clone())
        .at(place.row().map_or(Part::Whole, |row| Part::Row(row, None)))
}
