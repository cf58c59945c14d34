//! Checks the rows of one window against their clones, and gives each its outcome.

use super::counts::Counts;
use super::route::{Route, routes};
use super::window::{self, Outcome};
use super::{Sheet, doubts, fingerprint, times, unread_remainder};
use crate::check::Known;
use crate::clones::{FoundClone, RepoUrl};
use crate::finding::remedy::Fetch;
use crate::finding::{Code, Examined, Finding, Part, Want};
use crate::run::{Driver, Workers};
use crate::table::Run;
use crate::table::advice::screen::Screen;
use crate::table::claims::{Examiner, explicit};
use crate::table::columns::{Binding, Fact};
use crate::table::conventions::{Note, Vote, Way};
use crate::table::mend::{Compared, Evidence};
use crate::table::row::Row;
use crate::table::standing;

/// Each fact is tried on this many of the unchecked columns.
const GUESSED_COLUMNS: usize = 256;

impl Sheet<'_, '_> {
    pub(super) fn check_window(&mut self, rows: &[Row]) {
        for binding in times(&mut self.plan) {
            let order = self.orders.entry(binding.name.clone()).or_default();
            binding.order = *order;
            binding.learn_order(rows.iter());
            *order = binding.order;
        }
        for binding in self.plan.bindings.iter_mut().filter(|binding| binding.fact == Fact::Stat) {
            let forms = self.stat_forms.entry(binding.name.clone()).or_default();
            forms.learn(rows.iter().filter_map(|row| binding.text(row).ok()));
            binding.forms = forms.clone();
        }
        let (plan, options) = (&self.plan, self.run.options);
        let name = |at: usize| (plan.bindings[at].name.clone(), plan.bindings[at].fact);
        let names = plan.groups.iter().map(|group| Vec::from_iter(group.members().map(name)));
        let names = Vec::from_iter(names);
        let fresh = Vote::all(plan, options.time_zone.is_some()).into_iter().zip(&names);
        let votes = fresh.map(|(fresh, names)| self.votes.remove(names).unwrap_or(fresh));
        let mut votes = Vec::from_iter(votes);

        let (mut before, advice) = (votes.clone(), self.run.advice.clone());
        let mut outcomes = self.check_routes(rows, &mut votes);
        // The oldest commits may have voted out the convention of most others.
        let misled = before.iter_mut().zip(&votes).map(|(vote, trial)| vote.learn_from(trial));
        if misled.filter(|&is_misled| is_misled).count() > 0
            && self.run.driver.reason_to_stop().is_none()
        {
            (votes, self.run.advice) = (before, advice);
            options.progress.add_found(rows.len());
            outcomes = self.check_routes(rows, &mut votes);
        }
        self.run.advice.demand_flags(&mut self.plan, &self.header);
        let is_cut_short = self.run.driver.reason_to_stop().is_some();
        let chosen = Vec::from_iter(votes.iter_mut().map(Vote::choose));
        for (row, outcome) in rows.iter().zip(&mut outcomes) {
            for (group, vote) in votes.iter_mut().enumerate() {
                vote.keep_agreeing(chosen[group], outcome.notes.failing(group));
            }
            outcome.notes.keep_under(&chosen);
            if let Some((commit, evidence)) = outcome.commit.as_ref().zip(outcome.evidence.as_ref())
            {
                let (plan, ways, time_zone) = (&self.plan, &chosen, options.time_zone.as_ref());
                let standings =
                    &standing::of_cells(plan, row, &outcome.notes.0, outcome.is_compared);
                self.mender.learn(Compared {
                    plan,
                    ways,
                    time_zone,
                    row,
                    standings,
                    commit,
                    evidence,
                });
            }
        }
        let mut counts = Counts::new(&self.plan);
        for (row, outcome) in rows.iter().zip(outcomes) {
            // Findings may have been dropped, so such a window verifies no row.
            if !is_cut_short || outcome.notes.0.iter().any(|note| note.finding.fails()) {
                self.add_row(row, outcome, &chosen, &mut counts);
            }
        }
        counts.add_to(&mut self.run.columns.counts, &self.plan);
        self.votes.extend(names.into_iter().zip(votes));
    }

    fn check_routes(&mut self, rows: &[Row], votes: &mut [Vote]) -> Vec<Outcome> {
        let has_clones = self.run.options.clones.is_some();
        let (mut outcomes, routes) = routes(&self.plan, self.run.finder, rows, has_clones);
        for (url, route) in routes {
            let members = Vec::from_iter(route.rows.iter().map(|&at| &rows[at]));
            let checked = self.check_route(url.as_ref(), &route, &members, votes);
            route.rows.iter().zip(checked).for_each(|(&at, outcome)| outcomes[at] = outcome);
        }
        outcomes
    }

    fn check_route(
        &mut self,
        url: Option<&RepoUrl>,
        route: &Route,
        rows: &[&Row],
        votes: &mut [Vote],
    ) -> Vec<Outcome> {
        let Run { driver: Driver { workers, .. }, known, finder, repos, options, .. } = *self.run;
        let no_clone = |finding: Finding| {
            options.progress.add_done(rows.len());
            Vec::from_iter(rows.iter().map(|_| Outcome::failed(route.binding, finding.clone())))
        };
        let Some(url) = url else {
            if repos.is_empty() {
                let message = "the row names no repository, and no clone was given";
                return no_clone(Finding::new(Code::NoClone, message).hint(Fetch::NameRepository));
            }
            return self.check_rows(workers, known, rows, votes);
        };
        let clone = match finder.open(url) {
            Ok(Some(clone)) => clone,
            Ok(None) => {
                self.run.columns.without_clone.insert(url.to_string());
                let wants = self.run.wanted.entry(url.clone()).or_default();
                (wants.refs, wants.unfetched.everything) = (true, true);
                let failure = self.run.failures.and_then(|failures| failures.get(url));
                let hint = match (failure, finder.command(url, wants)) {
                    (Some(why), _) => Fetch::Failed(why.as_str().into()),
                    (None, Some(command)) => Fetch::WithFlagOr(command.into()),
                    (None, None) => Fetch::NameClones,
                };
                let what = if finder.has(url) { "whole clone" } else { "clone" };
                let finding = Finding::new(Code::NoClone, format!("there is no {what} of {url}"));
                return no_clone(finding.claimed(url.to_string()).hint(hint));
            }
            Err(error) => {
                self.run.wanted.entry(url.clone()).or_default().anew = true;
                return no_clone(Finding::new(Code::NoClone, error.to_string()));
            }
        };
        let workers = Workers::new(std::slice::from_ref(&*clone), options.jobs);
        let outcomes = self.check_rows(&workers, &Known::default(), rows, votes);
        if let FoundClone::InDirectory(_) = clone {
            for Note { finding, .. } in outcomes.iter().flat_map(|outcome| &outcome.notes.0) {
                let is_damage = matches!(finding.code, Code::DamagedObject | Code::UnreadableRefs);
                if !is_damage && finding.lacks.is_empty() {
                    continue;
                }
                let wants = self.run.wanted.entry(url.clone()).or_default();
                wants.anew |= is_damage;
                wants.add_blobs(finding);
                for lack in finding.lacks.iter().filter(|lack| lack.blob().is_none()) {
                    wants.refs = true;
                    if let Want::Object(id) = lack.want {
                        wants.commits.insert(id);
                    }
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
        let examiner =
            Examiner { plan, votes: &[], known, quota: &self.run.driver.quota, time_zone };
        let mut outcomes = window::check(workers, examiner, votes, rows, options);
        if self.run.draft.as_ref().is_some_and(|draft| draft.wants_edits) {
            let (examiner, lookalikes) = (Examiner { votes, ..examiner }, &mut self.run.lookalikes);
            workers.with_readers(|readers| {
                for (row, Outcome { commit, notes, evidence, .. }) in rows.iter().zip(&mut outcomes)
                {
                    let gather =
                        |commit| Evidence::of(readers, examiner, lookalikes, commit, row, notes);
                    *evidence = commit.as_ref().map(gather).map(Box::new);
                }
            });
        }

        let all = rows.iter().zip(&outcomes);
        let compared = all.filter_map(|(&row, own)| Some((row, own.commit.as_ref()?, &own.notes)));
        let (advice, mut screen) = (&mut self.run.advice, Screen::default());
        let free = plan.unchecked.iter().filter(|(_, is_free)| *is_free);
        for (index, &(column, _)) in free.enumerate() {
            let binding = Binding::new(Fact::None, &self.header, column);
            let rows = || compared.clone().map(|(row, commit, _)| (row, commit));
            let is_in_budget = index < GUESSED_COLUMNS && !advice.is_settled(&binding.name);
            if advice.wants_rows_of(&binding.name)
                && (is_in_budget
                    || workers
                        .with_readers(|readers| screen.passes(readers, examiner, &binding, rows())))
            {
                advice.try_facts(workers, examiner, &binding, &Vec::from_iter(rows()));
            }
        }
        for (at, binding) in plan.bindings.iter().enumerate() {
            let failing = compared.clone().filter(|(.., notes)| notes.fails_in(at, votes));
            let failing = Vec::from_iter(failing.map(|(row, commit, _)| (row, commit)));
            // A few wrong cells are faults of their rows, whatever else they happen to equal.
            if failing.len() >= (rows.len() / 10).max(2)
                && advice.wants_rows_of(&binding.name)
                && !advice.is_settled(&binding.name)
            {
                advice.try_facts(workers, examiner, binding, &failing);
            }
        }
        outcomes
    }

    fn add_row(&mut self, row: &Row, outcome: Outcome, ways: &[Way], counts: &mut Counts) {
        let explicit = outcome.commit.as_ref().and_then(|commit| explicit(&self.plan, row, commit));
        let (row, mut notes) = (explicit.as_ref().unwrap_or(row), outcome.notes.0);
        let mut standings = standing::of_cells(&self.plan, row, &notes, outcome.is_compared);
        // An empty cell is not false, so it has no bearing on a repair.
        let before_required = outcome.evidence.as_ref().map(|_| standings.clone());
        let empty = self.required.check(row, &mut standings);
        counts.add_row(&standings);
        let mut doubts = doubts::hidden_rows(&self.plan, &self.header, row);
        doubts.extend(doubts::other_names(&self.plan, &self.header, row));
        let formulas = doubts::formulas(&self.plan, row);
        notes.extend(formulas.map(|(at, finding)| Note {
            finding,
            binding: Some(at),
            under: None,
        }));
        notes.extend(doubts.into_iter().map(|finding| Note {
            finding,
            binding: None,
            under: None,
        }));
        notes.sort_by_key(|note| note.binding.map(|at| self.plan.bindings[at].column));
        let name = |at: usize| self.plan.bindings[at].name.clone();
        let notes = notes.into_iter().map(|note| (note.binding.map(name), note.finding));
        let empty = empty.into_iter().map(|(column, finding)| (Some(column), finding));
        let mut findings = Vec::from_iter(notes.chain(empty).map(|(column, finding)| {
            let commit = outcome.commit.as_ref().map(|commit| commit.id).or(finding.commit);
            Finding { commit, ..finding }
                .in_file(Some(self.input.clone()), row.line)
                .in_member(self.member.clone())
                .at(Part::Row(row.number, column))
        }));
        if !findings.is_empty() {
            fingerprint::fingerprint_findings(&mut findings, &self.plan, row);
            self.run.driver.quota.hold(findings.iter());
        }
        let remainder = findings.first().filter(|_| row.may_hide_rows).map(unread_remainder);
        let mut judged = self.run.driver.judge.judge(findings);
        if judged.has_waived() {
            judged.standing.extend(remainder);
        }
        if let Some(draft) = &mut self.run.draft {
            let (plan, time_zone) = (&self.plan, self.run.options.time_zone.as_ref());
            let mut edits = || {
                let (commit, evidence) = outcome.commit.as_ref().zip(outcome.evidence.as_ref())?;
                let standings = before_required.as_ref()?;
                let compared = Compared { plan, ways, time_zone, row, standings, commit, evidence };
                self.mender.mend(compared, &judged.standing)
            };
            draft.add_row(row, &self.header, &judged.standing, edits());
        }
        if let Some(seen) = outcome.seen {
            self.run.coverage.record(vec![*seen], &judged.standing);
        }
        self.run.compared += usize::from(outcome.is_compared);
        let examined = if outcome.is_compared { Examined::Yes } else { Examined::No };
        self.run.tally.add_document(judged, examined);
    }
}
