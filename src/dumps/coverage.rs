//! Whether an archive has a verified dump of every commit in a range.

use crate::check::SeenCommit;
use crate::finding::{Class, Code, Finding};
use crate::repo::{IdMap, IdSet, ObjectError, ObjectId, Range, Reader, RevisionError};
use crate::report::Summary;

/// A commit as one document shows it.
pub(super) struct Sighting {
    pub commit: SeenCommit,
    /// The worst class among the findings that fail it.
    pub failure: Option<Class>,
}

/// The best that any document has done for a commit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cover {
    Failed,
    WithoutDiff,
    /// It has a whole dump, which the clone can neither prove nor refute.
    Undecided,
    Full,
}

#[derive(Default)]
pub(super) struct Coverage {
    /// Each range, with the index of a clone that can resolve it.
    ranges: Vec<(usize, Range)>,
    /// Ranges that a clone lacks the commits to resolve.
    unresolved: Vec<Finding>,
    /// With the parents, so that walking a range does not read these commits again.
    seen: IdMap<ObjectId, (Cover, Vec<ObjectId>)>,
}

impl Coverage {
    /// Resolves each range in each clone. It is an error if one means nothing in all of them.
    pub fn new(readers: &mut [Reader<'_>], ranges: &[String]) -> Result<Self, Box<Finding>> {
        let mut coverage = Self::default();
        for text in ranges {
            let mut errors = Vec::new();
            for (clone, reader) in readers.iter_mut().enumerate() {
                match Range::parse(reader, text) {
                    Ok(range) => coverage.ranges.push((clone, range)),
                    Err(error) => errors.push(error),
                }
            }
            let is_unknown = |error: &RevisionError| Finding::from(error).code == Code::BadRevision;
            if text.trim().is_empty() {
                return Err(Box::new(Finding::new(
                    Code::BadRevision,
                    "the range to cover is empty",
                )));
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
            coverage
                .unresolved
                .extend(cause.map(|error| Finding::from(error).cutting_range_short()));
        }
        Ok(coverage)
    }

    pub fn record(&mut self, sightings: Vec<Sighting>) {
        if self.ranges.is_empty() {
            return;
        }
        for Sighting { commit, failure } in sightings {
            let cover = match (failure, commit.with_diff) {
                (None, true) => Cover::Full,
                (None, false) => Cover::WithoutDiff,
                (Some(Class::Unverifiable), true) => Cover::Undecided,
                (Some(_), _) => Cover::Failed,
            };
            let (best, _) = self.seen.entry(commit.id).or_insert((cover, commit.parents));
            *best = cover.max(*best);
        }
    }

    /// A finding for each commit that is not covered. Also fills in the summary's counts.
    pub fn gaps(self, readers: &mut [Reader<'_>], summary: &mut Summary) -> Vec<Finding> {
        let mut findings = self.unresolved;
        let (mut in_range, mut covered) = (IdSet::default(), 0);
        for (clone, range) in &self.ranges {
            let mut history = range.history(|id| match self.seen.get(&id) {
                Some((_, parents)) => Ok(parents.clone()),
                // A hashed commit is the same in any clone.
                None => readers[*clone]
                    .commit(id)
                    .or_else(|error| {
                        readers.iter_mut().find_map(|other| other.commit(id).ok()).ok_or(error)
                    })
                    .map(|commit| commit.parents),
            });
            // Whether a covered commit is in the range makes no difference.
            history.doubtful.retain(|id| !matches!(self.seen.get(id), Some((Cover::Full, _))));
            findings.extend(Finding::of_history(&history));
            for (id, parents) in history.commits.into_iter().filter(|(id, _)| in_range.insert(*id))
            {
                let (code, why) = match self.seen.get(&id).map(|(cover, _)| cover) {
                    Some(Cover::Full) => {
                        covered += 1;
                        continue;
                    }
                    // That dump fails the run already, and is not to blame.
                    Some(Cover::Undecided) => continue,
                    // The commit may not be in the range at all.
                    _ if history.doubtful.contains(&id) => continue,
                    Some(Cover::WithoutDiff) => {
                        (Code::OnlyInLog, "was seen only without its tree_diff")
                    }
                    Some(Cover::Failed) => (Code::NotCovered, "has no dump that verified"),
                    None => (Code::NotCovered, "has no dump"),
                };
                let mut finding = Finding::new(code, format!("commit {id} {why}"))
                    .in_commit(id)
                    .hint("--repair-to DIR writes a copy with the missing dumps added");
                finding.first_parent = parents.first().copied();
                finding.is_merge = parents.len() > 1;
                finding.pin("commit", id.to_string());
                findings.push(finding);
            }
        }
        if !self.ranges.is_empty() {
            (summary.commits_in_range, summary.commits_covered) =
                (Some(in_range.len()), Some(covered));
        }
        findings
    }
}
