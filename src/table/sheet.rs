//! Checks one table, window by window, and adds its rows to the run.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::convention::Vote;
use super::examine::{Examiner, Known};
use super::fact::Fact;
use super::plan::{Binding, Plan};
use super::read::{self, Failure};
use super::route::{Route, routes};
use super::row::{Header, Row};
use super::time::Order;
use super::window::{self, Outcome};
use super::{Run, no_commit, pin};
use crate::clones::{FoundClone, RepoUrl};
use crate::finding::{Code, Examined, Finding};
use crate::repo::ObjectId;
use crate::workers::Workers;

/// The most rows, and the most of their text, that wait to be checked.
const WINDOW_ROWS: usize = 50_000;
const WINDOW_BYTES: usize = 64 << 20;
/// Where the order of history gains nothing, a small window is quicker, since its memory is reused.
const SMALL_WINDOW_ROWS: usize = 4096;
/// Each fact is tried on this many of the unchecked columns.
const GUESSED_COLUMNS: usize = 256;

pub(super) struct Sheet<'a, 'run> {
    run: &'a mut Run<'run>,
    input: Arc<str>,
    member: Option<Arc<str>>,
    header: Header,
    plan: Plan,
    /// What earlier windows have settled, by the names of the columns.
    votes: BTreeMap<Vec<(Arc<str>, Fact)>, Vote>,
    orders: FxHashMap<Arc<str>, Option<Order>>,
}

/// Whether some finding would have failed but for a waiver.
#[derive(PartialEq, Eq)]
pub(super) enum Waived {
    Yes,
    No,
}

impl<'a, 'run> Sheet<'a, 'run> {
    pub fn new(run: &'a mut Run<'run>, input: Arc<str>, member: Option<Arc<str>>) -> Self {
        let (header, plan, votes, orders) = Default::default();
        Self { run, input, member, header, plan, votes, orders }
    }

    /// `path` is the file that `content` comes from. The table is a part of `data_set`.
    pub fn check(mut self, content: &mut dyn Read, path: Option<&Path>, data_set: &Arc<str>) {
        self.run.advice.start_table();
        let verified_before = self.run.tally.summary.verified;
        let failure = self.check_windows(content, path, data_set).err();
        let faults = std::mem::take(&mut self.plan.faults);
        // Each row has a cell in the column that was waived.
        if self.report(faults) == Waived::Yes {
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

    /// Adds findings about the table as a whole.
    pub fn report(&mut self, mut findings: Vec<Finding>) -> Waived {
        for finding in &mut findings {
            (finding.input, finding.member) = (Some(self.input.clone()), self.member.clone());
        }
        let judged = self.run.judge.judge(findings);
        let waived = if judged.has_waived() { Waived::Yes } else { Waived::No };
        self.run.tally.add_findings(judged);
        waived
    }

    /// Adds the reason why no more of the table is read. No waiver passes what follows.
    pub fn give_up(&mut self, reason: Finding) {
        let remainder = unread_remainder(&reason);
        if self.report(vec![reason]) == Waived::Yes {
            self.report(vec![remainder]);
        }
    }

    fn check_windows(
        &mut self,
        content: &mut dyn Read,
        path: Option<&Path>,
        data_set: &Arc<str>,
    ) -> Result<(), Failure> {
        let (header, mut source) = read::open(content, path, self.run.options)?;
        self.header = header;
        while self.run.reason_to_stop().is_none() {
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
                self.plan = Plan::new(&self.header, self.run.options);
                if !self.plan.has(Fact::Commit) {
                    // What the other columns hold can be told only once commits are found.
                    self.plan.faults.retain(|fault| fault.code != Code::UnmappedColumn);
                    return Err(no_commit::finding(self.run, &self.header, &rows).into());
                }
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
        let mut plan = Plan::new(&self.header, self.run.options);
        !plan.reads_only_commits()
            || times(&mut plan).any(|binding| {
                binding.order = self.orders.get(&binding.name).copied().flatten();
                binding.learn_order(rows.iter());
                let mut texts = rows.iter().filter_map(|row| binding.text(row).ok());
                binding.order.is_none() && texts.any(starts_with_day_or_month)
            })
    }

    fn check_window(&mut self, rows: &[Row]) {
        for binding in times(&mut self.plan) {
            let order = self.orders.entry(binding.name.clone()).or_default();
            binding.order = *order;
            binding.learn_order(rows.iter());
            *order = binding.order;
        }
        let (plan, options) = (&self.plan, self.run.options);
        let names = Vec::from_iter(plan.groups.iter().map(|group| {
            Vec::from_iter(
                group.members().map(|at| (plan.bindings[at].name.clone(), plan.bindings[at].fact)),
            )
        }));
        let vote = |(group, names)| {
            self.votes
                .remove(names)
                .unwrap_or_else(|| Vote::new(plan, group, options.time_zone.is_some()))
        };
        let mut votes = Vec::from_iter(plan.groups.iter().zip(&names).map(vote));

        let mut outcomes = Vec::from_iter(rows.iter().map(|_| Outcome::default()));
        for (url, route) in
            routes(plan, self.run.finder, rows, options.clones.is_some(), &mut outcomes)
        {
            let members = Vec::from_iter(route.rows.iter().map(|&at| &rows[at]));
            let checked = self.check_route(url.as_ref(), &route, &members, &mut votes);
            route.rows.iter().zip(checked).for_each(|(&at, outcome)| outcomes[at] = outcome);
        }
        self.run.advice.demand_flags(&mut self.plan, &self.header);
        let is_cut_short = self.run.reason_to_stop().is_some();
        let chosen = Vec::from_iter(votes.iter_mut().map(Vote::choose));
        for (row, mut outcome) in rows.iter().zip(outcomes) {
            for (group, vote) in votes.iter_mut().enumerate() {
                vote.keep_agreeing(chosen[group], outcome.notes.failing(group));
            }
            outcome.notes.keep_under(&chosen);
            // Findings may have been dropped, so such a window verifies no row.
            if !is_cut_short || outcome.notes.0.iter().any(|note| note.finding.fails()) {
                self.add_row(row, outcome);
            }
        }
        self.votes.extend(names.into_iter().zip(votes));
    }

    fn check_route(
        &mut self,
        url: Option<&RepoUrl>,
        route: &Route,
        rows: &[&Row],
        votes: &mut [Vote],
    ) -> Vec<Outcome> {
        let Run { workers, known, finder, repos, options, .. } = *self.run;
        let no_clone = |finding: Finding| {
            options.progress.add_done(rows.len());
            Vec::from_iter(rows.iter().map(|_| Outcome::failed(route.binding, finding.clone())))
        };
        let Some(url) = url else {
            if repos.is_empty() {
                let finding = Finding::new(
                    Code::NoClone,
                    "the row names no repository, and no clone was given",
                );
                return no_clone(finding.hint("pass --repo, or add --column repository=COLUMN"));
            }
            return self.check_rows(workers, known, rows, votes);
        };
        let clone = match finder.open(url) {
            Ok(Some(clone)) => clone,
            Ok(None) => {
                let wants = self.run.wanted.entry(url.clone()).or_default();
                wants.refs = true;
                let hint = match finder.command(url, wants) {
                    Some(command) => format!("pass --fetch, or run: {command}"),
                    None => "pass --clones, or a --repo that has it as a remote".into(),
                };
                let finding = Finding::new(Code::NoClone, format!("there is no clone of {url}"));
                return no_clone(finding.claimed(url.to_string()).hint(hint));
            }
            Err(error) => return no_clone(Finding::new(Code::NoClone, error.to_string())),
        };
        let workers = Workers::new(std::slice::from_ref(&*clone), options.jobs);
        let outcomes = self.check_rows(&workers, &Known::default(), rows, votes);
        if let FoundClone::InDirectory(_) = clone {
            for note in
                outcomes.iter().flat_map(|it| &it.notes.0).filter(|it| !it.finding.lacks.is_empty())
            {
                let wants = self.run.wanted.entry(url.clone()).or_default();
                wants.add_blobs(&note.finding);
                for lack in note.finding.lacks.iter().filter(|lack| !lack.is_blob) {
                    wants.refs = true;
                    wants.commits.extend(ObjectId::from_hex(lack.want.as_bytes()).ok());
                }
            }
        }
        outcomes
    }

    fn check_rows(
        &mut self,
        workers: &Workers<'_>,
        known: &Known,
        rows: &[&Row],
        votes: &mut [Vote],
    ) -> Vec<Outcome> {
        let (plan, options) = (&self.plan, self.run.options);
        let time_zone = options.time_zone.as_ref();
        let examiner = Examiner { plan, votes: &[], known, quota: &self.run.quota, time_zone };
        let outcomes = window::check(
            workers,
            examiner,
            votes,
            rows,
            !options.covers.is_empty(),
            &options.progress,
        );

        let compared = || {
            rows.iter()
                .zip(&outcomes)
                .filter_map(|(&row, it)| Some((row, it.commit.as_ref()?, &it.notes)))
        };
        let advice = &mut self.run.advice;
        for &(column, _) in
            plan.unchecked.iter().filter(|(_, is_free)| *is_free).take(GUESSED_COLUMNS)
        {
            if advice.wants_rows_of(&self.header.columns[column].name) {
                let rows = Vec::from_iter(compared().map(|(row, commit, _)| (row, commit)));
                advice.try_facts(
                    workers,
                    examiner,
                    &Binding::new(Fact::None, &self.header, column),
                    &rows,
                );
            }
        }
        for (at, binding) in plan.bindings.iter().enumerate() {
            let failing =
                compared().filter(|(.., notes)| notes.fails_in(at, |group| votes[group].running));
            let failing = Vec::from_iter(failing.map(|(row, commit, _)| (row, commit)));
            // A few wrong cells are faults of their rows, whatever else they happen to equal.
            if failing.len() >= (rows.len() / 10).max(2) && advice.wants_rows_of(&binding.name) {
                advice.try_facts(workers, examiner, binding, &failing);
            }
        }
        outcomes
    }

    fn add_row(&mut self, row: &Row, outcome: Outcome) {
        let mut notes = outcome.notes.0;
        notes.sort_by_key(|note| note.binding.map(|at| self.plan.bindings[at].column));
        let mut findings = Vec::from_iter(notes.into_iter().map(|note| Finding {
            input: Some(self.input.clone()),
            member: self.member.clone(),
            line: row.line,
            row: Some(row.number),
            field: note.binding.map(|at| self.plan.bindings[at].name.clone()),
            commit:
                outcome.commit.as_ref().map(|it| it.id.to_string()).or(note.finding.commit.clone()),
            ..note.finding
        }));
        if !findings.is_empty() {
            pin::pin_findings(&mut findings, &self.plan, row);
            self.run.quota.hold(findings.iter());
        }
        let remainder = findings.first().filter(|_| row.may_hide_rows).map(unread_remainder);
        let mut judged = self.run.judge.judge(findings);
        if judged.has_waived() {
            judged.standing.extend(remainder);
        }
        if let Some(seen) = outcome.seen {
            self.run.coverage.record(vec![*seen], &judged.standing);
        }
        self.run.compared += usize::from(outcome.is_compared);
        self.run
            .tally
            .add_document(judged, if outcome.is_compared { Examined::Yes } else { Examined::No });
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
        for &(column, _) in &self.plan.unchecked {
            let name = self.header.columns[column].name.to_string();
            if !listed.contains(&name) {
                columns.unchecked.push(name);
            }
        }
        for (names, vote) in &self.votes {
            if let Some(words) = vote.in_words() {
                names.iter().for_each(|(name, _)| add(&mut columns.conventions, name, &words));
            }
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
    Finding {
        input: fault.input.clone(),
        member: fault.member.clone(),
        line: fault.line,
        row: fault.row,
        ..Finding::new(Code::UnreadRemainder, message)
            .hint("fix that fault, or leave the file out with --exclude")
    }
}
