//! `--covers`: whether the input has a verified dump of every commit in a range.

mod filter;

use rustc_hash::FxHashMap;

use self::filter::Filter;
use crate::check::{Page, SeenCommit};
use crate::finding::remedy::Repair;
use crate::finding::{Class, Code, Finding, Fingerprint};
use crate::parallel::Progress;
use crate::policy::Judge;
use crate::repo::{IdMap, IdSet, ObjectError, ObjectId, Range, Reader, RevisionError};
use crate::report::Summary;
use crate::text::quoted;

/// The best that any document has done for a commit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cover {
    WithoutDiff,
    /// Some pages of its files are verified, and others are missing.
    Partial,
    /// It has a whole dump with a fault.
    Failed,
    /// It has a whole dump, which the clone can neither prove nor refute.
    Undecided,
    Full,
}

/// One `--covers` argument.
struct Wanted {
    text: String,
    filter: Filter,
    /// What it means in each clone that can resolve it, with that clone's index.
    ranges: Vec<(usize, Range)>,
    /// Why some clone cannot resolve it.
    unresolved: Option<Finding>,
}

#[derive(Default)]
pub(crate) struct Coverage {
    wanted: Vec<Wanted>,
    /// With the parents, so that walking a range does not read these commits again.
    seen: IdMap<ObjectId, (Cover, Vec<ObjectId>)>,
    /// The pages of files so far, each with how far it is proven.
    pages: IdMap<ObjectId, Vec<(Page, Cover)>>,
}

impl Coverage {
    /// Resolves each range in each clone. It is an error if one means nothing in all of them.
    pub fn new(readers: &mut [Reader<'_>], texts: &[String]) -> Result<Self, Box<Finding>> {
        let mut coverage = Self::default();
        for text in texts {
            let (filter, revisions) = Filter::parse(text)?;
            let (mut ranges, mut errors) = (Vec::new(), Vec::new());
            for (clone, reader) in readers.iter_mut().enumerate() {
                match Range::parse(reader, &revisions) {
                    Ok(range) => ranges.push((clone, range)),
                    Err(error) => errors.push(error),
                }
            }
            let is_unknown = |error: &RevisionError| Finding::from(error).code == Code::BadRevision;
            if revisions.is_empty() {
                return Err(Finding::new(Code::BadRevision, "the range to cover is empty").into());
            } else if errors.len() < readers.len() {
                // Another project's commit is no fault of this clone, but a lack of its own is.
                let text = text.to_ascii_lowercase();
                errors.retain(|error| match error {
                    RevisionError::Object(ObjectError::Missing { id, .. }) => {
                        !text.contains(&id.to_string())
                    }
                    _ => !is_unknown(error),
                });
            } else if let Some(error) = errors.first().filter(|_| errors.iter().all(is_unknown)) {
                return Err(Box::new(error.into()));
            }
            let cause = errors.iter().find(|error| !is_unknown(error));
            let unresolved = cause.map(|error| Finding::from(error).cutting_range_short());
            coverage.wanted.push(Wanted { text: text.clone(), filter, ranges, unresolved });
        }
        Ok(coverage)
    }

    /// Notes the commits that one document shows. A finding without a commit fails all of them.
    pub fn record(&mut self, commits: Vec<SeenCommit>, findings: &[Finding]) {
        let mut failures: FxHashMap<Option<ObjectId>, Class> = FxHashMap::default();
        for finding in findings.iter().filter(|finding| finding.fails()) {
            let worst = failures.entry(finding.commit).or_insert(finding.class);
            *worst = finding.class.min(*worst);
        }
        for commit in commits {
            let failure =
                [None, Some(commit.id)].iter().filter_map(|id| failures.get(id).copied()).min();
            let mut cover = match (failure, commit.with_diff || commit.page.is_some()) {
                (None, true) => Cover::Full,
                (_, false) => Cover::WithoutDiff,
                (Some(Class::Unverifiable), true) => Cover::Undecided,
                (Some(_), true) => Cover::Failed,
            };
            if let Some(page) = commit.page {
                let pages = self.pages.entry(commit.id).or_default();
                pages.push((page, cover));
                cover = cover_by_pages(pages);
            }
            let (best, _) = self.seen.entry(commit.id).or_insert((cover, commit.parents));
            *best = cover.max(*best);
        }
    }

    /// A finding for each commit that is not covered. Also fills in the summary's counts.
    /// The caller must fail a cancelled run, whose ranges are cut short.
    pub fn gaps(
        self,
        units: Units,
        readers: &mut [Reader<'_>],
        judge: &Judge<'_>,
        summary: &mut Summary,
        progress: &Progress,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut in_range = IdSet::default();
        for Wanted { text, filter, ranges, unresolved } in &self.wanted {
            let first = findings.len();
            findings.extend(unresolved.clone());
            let mut is_empty = true;
            for (clone, range) in ranges {
                let mut history = range.history(|id| match self.seen.get(&id) {
                    _ if progress.is_cancelled() => Ok(Vec::new()),
                    Some((_, parents)) => Ok(parents.clone()),
                    None => readers[*clone].commit(id).map(|commit| commit.parents),
                });
                filter.narrow(&mut readers[*clone], range, &mut history);
                // Whether a covered commit is in the range makes no difference.
                history.doubtful.retain(|id| self.cover_of(id) != Some(Cover::Full));
                findings.extend(Finding::of_history(&history));
                is_empty &= history.commits.is_empty();
                for (id, parents) in history.commits {
                    // A doubtful commit may not be in the range at all.
                    if in_range.insert(id) && !history.doubtful.contains(&id) {
                        findings.extend(self.gap(units, id, &parents));
                    }
                }
            }
            if is_empty && findings[first..].iter().all(|it| judge.class_of(it) == Class::Warning) {
                let message =
                    format!("nothing was checked: the range {} holds no commits", quoted(text));
                let hint =
                    "A..B holds what B has and A lacks; in a CI checkout, branches are origin/NAME";
                findings.push(Finding::new(Code::NothingChecked, message).hint(hint));
            }
        }
        if !progress.is_cancelled() && self.wanted.iter().any(|wanted| !wanted.ranges.is_empty()) {
            let covered = in_range.iter().filter(|id| self.cover_of(id) == Some(Cover::Full));
            summary.commits_covered = Some(covered.count());
            summary.commits_in_range = Some(in_range.len());
        }
        findings
    }

    fn cover_of(&self, id: &ObjectId) -> Option<Cover> {
        self.seen.get(id).map(|&(cover, _)| cover)
    }

    fn gap(&self, units: Units, id: ObjectId, parents: &[ObjectId]) -> Option<Finding> {
        let cover = self.cover_of(&id);
        let refetch = "fetch the response of each missing commit, with all of its files";
        let (unit, remedy) = match units {
            Units::Repairable => ("dump", Some(Repair::Gap.into())),
            Units::Responses => ("dump", Some(refetch.into())),
            Units::Rows => ("row", None),
        };
        let (code, why) = match cover {
            // An undecided dump fails the run already, and is not to blame.
            Some(Cover::Full | Cover::Undecided) => return None,
            Some(Cover::WithoutDiff) => {
                (Code::OnlyInLog, "was seen only without its changed files")
            }
            Some(Cover::Partial) => (Code::NotCovered, "has only some pages of its files"),
            Some(Cover::Failed) => (Code::NotCovered, &*format!("has no {unit} that verified")),
            None => (Code::NotCovered, &*format!("has no {unit}")),
        };
        let is_consequence = cover == Some(Cover::Failed);
        let fingerprint =
            Fingerprint { is_consequence, ..Fingerprint::new("commit", id.to_string()) };
        let finding = Finding::new(code, format!("commit {id} {why}")).in_commit(id);
        Some(Finding {
            fingerprint: Some(fingerprint.into()),
            remedy,
            ..finding.uncovered(parents)
        })
    }
}

/// What should have covered the commits.
#[derive(Clone, Copy)]
pub(crate) enum Units {
    /// Dumps that a repair can add.
    Repairable,
    Responses,
    Rows,
}

/// Pages cover a commit as well as the worst of those that it takes to list all of its files.
fn cover_by_pages(pages: &mut [(Page, Cover)]) -> Cover {
    pages.sort_by_key(|(page, _)| page.files.start);
    let are_whole = |least: &Cover| {
        let mut end = 0;
        pages.iter().filter(|(_, cover)| cover >= least).any(|(page, _)| {
            end = if page.files.start <= end { end.max(page.files.end) } else { end };
            end == page.total
        })
    };
    [Cover::Full, Cover::Undecided, Cover::Failed]
        .into_iter()
        .find(are_whole)
        .unwrap_or(Cover::Partial)
}
