//! Checks the rows of one window that share their clones: on all threads, in the order of history.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::ahead;
use crate::check::{MAX_FINDINGS, SeenCommit, find_commits, git_log};
use crate::finding::{Code, Finding};
use crate::repo::{Commit, Reader};
use crate::run::Workers;
use crate::table::claims::Examiner;
use crate::table::columns::{Fact, Plan};
use crate::table::conventions::{Note, Notes, Vote};
use crate::table::mend::Evidence;
use crate::table::row::Row;
use crate::table::{TableOptions, cells};

const ROWS_PER_TASK: usize = 256;
const COMMITS_PER_TASK: usize = 8;
/// While conventions are open, this many commits are checked between two counts of the votes.
const FIRST_BATCH: usize = 32;
const LARGEST_BATCH: usize = 256;
/// Without files, a convention is cheaper to try than threads are to start.
const LARGEST_BATCH_WITHOUT_FILES: usize = 4096;
/// The rows of one commit are checked together, up to this many.
const ROWS_AT_ONCE: usize = 4096;

/// What is known of a row.
#[derive(Default)]
pub(super) struct Outcome {
    pub notes: Notes,
    /// Its commit, if a clone has that.
    pub commit: Option<Commit>,
    /// Set once the row is compared with its commit.
    pub is_compared: bool,
    pub seen: Option<Box<SeenCommit>>,
    /// Set only for a repair.
    pub evidence: Option<Box<Evidence>>,
}

impl Outcome {
    pub fn failed(binding: Option<usize>, finding: Finding) -> Self {
        Self { notes: Notes(vec![Note { finding, binding, under: None }]), ..Self::default() }
    }
}

/// The first of the row's cells for a commit that is not empty, with its binding.
pub(super) fn commit_cell<'a>(plan: &Plan, row: &'a Row) -> Option<(usize, &'a str)> {
    let mut cells = plan.with(Fact::Commit).filter_map(|(at, it)| Some((at, it.text(row).ok()?)));
    cells.find(|(_, text)| !cells::is_missing(text))
}

pub(super) fn without_commit(plan: &Plan) -> Outcome {
    let binding = plan.with(Fact::Commit).next().map(|(at, _)| at);
    Outcome::failed(binding, Finding::new(Code::BadRow, "the row does not name one commit"))
}

/// The outcome of each of `rows`. It also counts their `votes`, which replace those of `examiner`.
pub(super) fn check(
    workers: &Workers<'_>,
    examiner: Examiner<'_>,
    votes: &mut [Vote],
    rows: &[&Row],
    options: &TableOptions,
) -> Vec<Outcome> {
    let progress = &options.progress;
    let locate = |readers: &mut [Reader<'_>], rows: &[&Row]| {
        Vec::from_iter(rows.iter().map(|row| locate(readers, &Examiner { votes, ..examiner }, row)))
    };
    let located = workers.map(rows.chunks(ROWS_PER_TASK), locate).into_iter().flatten();
    let (mut outcomes, times): (Vec<_>, Vec<_>) = located.unzip();

    // Oldest first, so that each commit's trees follow from its parent's.
    let key = |at: usize| Some((times[at], outcomes[at].commit.as_ref()?.id, at));
    let mut order = Vec::from_iter((0..outcomes.len()).filter_map(key));
    order.sort_unstable();
    progress.add_done(rows.len() - order.len());
    let commits = order.chunk_by(|a, b| a.1 == b.1);
    let commits = Vec::from_iter(commits.flat_map(|members| members.chunks(ROWS_AT_ONCE)));
    let with_rows = commits.iter().filter_map(|members| {
        let commit = outcomes[members[0].2].commit.as_ref()?;
        Some((commit, members.iter().map(|member| rows[member.2])))
    });
    ahead::count_lines(workers, examiner.plan, with_rows, progress);
    let held = AtomicUsize::new(0);

    let largest_batch = match examiner.plan.reads_only_commits() {
        true => LARGEST_BATCH_WITHOUT_FILES,
        false => LARGEST_BATCH,
    };
    let (mut rest, mut batch_len) = (&commits[..], FIRST_BATCH);
    while !rest.is_empty() {
        let len =
            if votes.iter().any(Vote::is_open) { batch_len.min(rest.len()) } else { rest.len() };
        let examiner = Examiner { votes, ..examiner };
        let examine = |readers: &mut [Reader<'_>], commits: &[&[(_, _, usize)]]| {
            let mut results = Vec::new();
            let goes_on = || !progress.is_cancelled() && !examiner.quota.is_spent();
            for members in commits.iter().take_while(|_| goes_on()) {
                let Some(commit) = &outcomes[members[0].2].commit else { continue };
                let rows = Vec::from_iter(members.iter().map(|member| rows[member.2]));
                let (notes, seen) = examiner.examine(readers, commit, &rows);
                let count = notes.iter().map(|notes| notes.0.len()).sum();
                // The run's quota takes these only once the window is judged.
                if count > 0 && held.fetch_add(count, Relaxed) > MAX_FINDINGS {
                    examiner.quota.take(MAX_FINDINGS + 1);
                }
                let seen = seen.filter(|_| !options.covers.is_empty());
                for (member, notes) in members.iter().zip(notes) {
                    results.push((member.2, notes, seen.as_ref().map(covering)));
                }
                progress.add_done(members.len());
            }
            results
        };
        let results = workers.map(rest[..len].chunks(COMMITS_PER_TASK), examine);
        for (at, notes, seen) in results.into_iter().flatten() {
            for (group, vote) in votes.iter_mut().enumerate().filter(|_| !notes.0.is_empty()) {
                vote.count(|way| notes.cost(group, way));
            }
            let outcome = &mut outcomes[at];
            (outcome.notes, outcome.seen, outcome.is_compared) = (notes, seen, true);
        }
        votes.iter_mut().for_each(Vote::drop_the_hopeless);
        (rest, batch_len) = (&rest[len..], (2 * batch_len).min(largest_batch));
    }
    outcomes
}

/// A row covers its commit, whichever facts it has.
fn covering(seen: &SeenCommit) -> Box<SeenCommit> {
    Box::new(SeenCommit { id: seen.id, parents: seen.parents.clone(), with_diff: true, page: None })
}

/// Finds the row's commit, and the times that give it its place in history.
fn locate(readers: &mut [Reader<'_>], examiner: &Examiner<'_>, row: &Row) -> (Outcome, [i64; 2]) {
    let Some((binding, text)) = commit_cell(examiner.plan, row) else {
        return (without_commit(examiner.plan), [0; 2]);
    };
    let mut outcome = Outcome::default();
    if let Some(prefix) = outcome.notes.parsed(binding, text, cells::id(text)) {
        let commits = find_commits(readers, examiner.quota, prefix);
        let commit = commits.and_then(|commits| examiner.settle(readers, commits, row, prefix));
        outcome.commit = commit.map_err(|findings| outcome.notes.add(binding, None, findings)).ok();
    }
    let times = outcome.commit.as_ref().map(|commit| {
        let text = git_log::read_commit(commit);
        [text.committer, text.author].map(|person| person.map_or(0, |person| person.time.seconds))
    });
    (outcome, times.unwrap_or_default())
}
