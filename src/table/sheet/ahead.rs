//! Counts a window's changed lines ahead of its checks, one file name after another.
//!
//! The versions of a file are deltas of each other. In the order of history, the base of each has
//! long left the cache. What is not counted here is simply counted by the check that needs it.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gix::bstr::ByteSlice;
use rustc_hash::FxBuildHasher;

use crate::git::diff::{self, Algorithm, FileDifference};
use crate::parallel::Progress;
use crate::repo::{BlobPair, Commit, CountedLines, Reader};
use crate::run::Workers;
use crate::table::cells::stat::Form;
use crate::table::columns::{Binding, Fact, Plan};
use crate::table::row::Row;

/// Fewer commits share too few files.
const FEWEST_COMMITS: usize = 64;
/// Each takes about 300 bytes.
const MAX_CHANGES: usize = 1 << 18;
const COMMITS_PER_TASK: usize = 64;
const CHANGES_PER_TASK: usize = 64;

/// A change whose lines a check is likely to count.
struct Change {
    /// A hash of the file's last name, which a move to another directory keeps.
    name: u64,
    blobs: BlobPair,
}

/// `commits` are oldest first, each with its rows.
pub(super) fn count_lines<'a>(
    workers: &Workers<'_>,
    plan: &Plan,
    commits: impl Iterator<Item = (&'a Commit, impl Iterator<Item = &'a Row>)>,
    progress: &Progress,
) {
    // A patch proves its counts more cheaply.
    if plan.has(Fact::Diff) || !plan.bindings.iter().any(has_counts) {
        return;
    }
    let commits = commits.map(|(commit, rows)| (commit, most_files(plan, rows)));
    let commits = Vec::from_iter(commits.filter(|&(_, most_files)| most_files > 0));
    if commits.len() < FEWEST_COMMITS {
        return;
    }
    let listed = AtomicUsize::new(0);
    let lists = workers.map(commits.chunks(COMMITS_PER_TASK), |readers, commits| {
        let goes_on = |_: &_| !progress.is_cancelled() && listed.load(Relaxed) < MAX_CHANGES;
        let list = |&(commit, most_files): &(&Commit, usize)| {
            let changes = changes_of(readers.first_mut()?, commit, most_files)?;
            listed.fetch_add(changes.len(), Relaxed);
            Some(changes)
        };
        Vec::from_iter(commits.iter().take_while(goes_on).filter_map(list).flatten())
    });
    let mut changes = Vec::from_iter(lists.into_iter().flatten());
    changes.sort_by_key(|change| change.name);
    let counts = workers.map(changes.chunks(CHANGES_PER_TASK), |readers, changes| {
        let count = |change: &Change| count(readers.first_mut()?, change.blobs);
        Vec::from_iter(changes.iter().take_while(|_| !progress.is_cancelled()).filter_map(count))
    });
    drop(changes);
    let counts = Arc::new(CountedLines::from_iter(counts.into_iter().flatten()));
    workers.for_each_reader(|reader| reader.know_counted_lines(counts.clone()));
}

fn has_counts(binding: &Binding) -> bool {
    let forms = [Form::Counts, Form::Bar, Form::Totals];
    matches!(binding.fact, Fact::Additions | Fact::Deletions)
        || binding.fact == Fact::Stat && forms.into_iter().any(|form| binding.forms.has(form))
}

/// The most files that a commit may change, if counting them all is to pay for its `rows`. Those
/// may be about just a few of its files.
fn most_files<'a>(plan: &Plan, rows: impl Iterator<Item = &'a Row>) -> usize {
    let is_counted =
        |row: &&Row| plan.bindings.iter().any(|column| has_counts(column) && column.has_value(row));
    let paths = plan.with(Fact::Path).next();
    let files =
        |row: &Row| paths.map_or(MAX_CHANGES, |(_, paths)| 2 * row.texts(paths.column).len());
    rows.filter(is_counted).map(files).sum::<usize>().min(MAX_CHANGES)
}

/// Leaves out merges, which many tools list without files, and files that may be renamed.
fn changes_of(reader: &mut Reader<'_>, commit: &Commit, most_files: usize) -> Option<Vec<Change>> {
    let &[parent] = &commit.parents[..] else { return None };
    let base = reader.commit(parent).ok()?.tree;
    let files = diff::file_differences(reader, base, commit.tree).ok()?;
    let may_rename =
        files.iter().any(|file| file.old.is_none()) && files.iter().any(|file| file.new.is_none());
    let change = |file: &FileDifference| {
        let blobs = diff::blob_pair([file.old, file.new])?;
        let name = FxBuildHasher.hash_one(file.path.rsplit_str("/").next());
        let stays = file.old.is_some() && file.new.is_some();
        (blobs[0] != blobs[1] && (stays || !may_rename)).then_some(Change { name, blobs })
    };
    (files.len() <= most_files).then(|| files.iter().filter_map(change).collect())
}

fn count(reader: &mut Reader<'_>, blobs: BlobPair) -> Option<(BlobPair, Option<[u64; 2]>)> {
    let new = reader.blob(blobs[1]).ok()?.data;
    let old = reader.blob(blobs[0]).ok()?.data;
    if diff::is_binary(&old) || diff::is_binary(&new) {
        return Some((blobs, None));
    }
    let counts = diff::count_lines(&old, &new, Algorithm::Minimal)?;
    Some((blobs, Some([counts.additions, counts.deletions])))
}
