//! Which commits to export, and in which order.

use std::cmp::Reverse;

use crate::finding::{Code, Finding};
use crate::jgit::CommitText;
use crate::parallel::Progress;
use crate::repo::{Commit, CommitGraph, IdMap, IdSet, ObjectId, Range, Reader, RevisionError};

/// Up to this many ranges are each walked to the end, which takes less memory than a graph.
const FEW_RANGES: usize = 4;
const MAX_KEPT_COMMITS: usize = 100_000;
const MAX_KEPT_COMMIT_BYTES: usize = 4 << 10;

#[derive(Default)]
pub(super) struct Selection {
    /// Single commits as they were given, then those of ranges, newest first.
    pub commits: Vec<ObjectId>,
    /// The first of those that had to be read to list a range.
    pub read: IdMap<ObjectId, Commit>,
    /// Why there may be more.
    pub findings: Vec<Finding>,
}

/// A revision that means nothing in this clone selects nothing at all.
pub(super) fn select(
    reader: &mut Reader<'_>,
    revisions: &[String],
    with_history: bool,
    progress: &Progress,
) -> Selection {
    let mut selection = Selection::default();
    // As in `git rev-list`, `^A` makes a range of all that stands beside it. Each `A..B` is its own.
    let walks_all = with_history || revisions.iter().any(|revision| revision.starts_with('^'));
    let mut ranges = vec![Range::default()];
    let refs = reader.repo().refs().ok();
    let tags: IdSet =
        refs.iter().flat_map(|refs| refs.under("refs/tags/")).map(|(_, id)| id).collect();
    for revision in revisions {
        let added = match ObjectId::from_hex(revision.as_bytes()) {
            _ if walks_all && !revision.contains("..") => ranges[0].add(reader, revision),
            _ if Range::is_range(revision) => {
                ranges.push_mut(Range::default()).add(reader, revision)
            }
            // A long list of ids is read later, in parallel. A tag may repeat a commit in it.
            Ok(id) if !tags.contains(&id) => {
                selection.commits.push(id);
                continue;
            }
            _ => reader.resolve_commit(revision).map(|id| selection.commits.push(id)),
        };
        match added.as_ref().map_err(|error: &RevisionError| Finding::from(error)) {
            Err(finding) if finding.code == Code::BadRevision => {
                return Selection { findings: vec![finding], ..Selection::default() };
            }
            added => selection.findings.extend(added.err()),
        }
    }

    let mut times = IdMap::default();
    let mut in_ranges = Vec::new();
    let mut graph = CommitGraph::default();
    for range in &ranges {
        let parents_of = |id| {
            if progress.is_cancelled() {
                return Ok(Vec::new());
            }
            let commit = reader.commit(id)?;
            times.insert(id, CommitText::of(&commit).committer.map(|person| person.time.seconds));
            let parents = commit.parents.clone();
            if selection.read.len() < MAX_KEPT_COMMITS
                && commit.rest().len() < MAX_KEPT_COMMIT_BYTES
            {
                selection.read.insert(id, commit);
            }
            Ok(parents)
        };
        let history = if ranges.len() > FEW_RANGES {
            range.history_in(&mut graph, parents_of)
        } else {
            range.history(parents_of)
        };
        selection.findings.extend(Finding::of_history(&history));
        in_ranges.extend(history.commits.into_iter().map(|(id, _)| id));
    }
    in_ranges.sort_by_cached_key(|id| Reverse(times.get(id).copied()));
    selection.commits.extend(in_ranges);
    let mut seen = IdSet::default();
    selection.commits.retain(|&id| seen.insert(id));
    if selection.commits.is_empty() && selection.findings.is_empty() {
        let message = "nothing was exported: the range holds no commits";
        selection.findings.push(Finding::new(Code::NothingChecked, message));
    }
    selection
}
