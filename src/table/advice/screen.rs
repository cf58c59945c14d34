//! A quick look at the columns that are past the budget for trials, to see which are worth one.

use gix::bstr::ByteSlice;
use jiff::tz::TimeZone;

use super::{MISSES, SAMPLE, is_named_as_count, may_hold};
use crate::check::{Quota, abbreviates, git_log};
use crate::jgit::{CommitText, Person};
use crate::repo::{Commit, IdMap, ObjectId, Reader};
use crate::table::cells;
use crate::table::claims::Examiner;
use crate::table::columns::{Binding, Fact, Plan, folded};
use crate::table::conventions::Vote;
use crate::table::row::{Cell, Header, MAX_VALUES, Row};
use crate::time::SpelledTime;

/// Each commit's counts of files and lines, so that all columns share one diff.
#[derive(Default)]
pub(crate) struct Screen(IdMap<ObjectId, Vec<u64>>);

impl Screen {
    /// Whether most of a sample of `rows` have something of their commit in the column of `binding`.
    pub fn passes<'a>(
        &mut self,
        readers: &mut [Reader<'_>],
        examiner: Examiner<'_>,
        binding: &Binding,
        rows: impl Iterator<Item = (&'a Row, &'a Commit)>,
    ) -> bool {
        let (mut met, mut missed) = (0, 0);
        for (row, commit) in rows.take(SAMPLE) {
            let Some(cell) = binding.cell(row) else { continue };
            let count = binding.text(row).and_then(|text| binding.count(text)).ok();
            // A flag agrees with the count of many a small commit by chance.
            let is_flag =
                matches!(count, Some(0 | 1)) && !is_named_as_count(&folded(&binding.name));
            if missed >= met + MISSES {
                break;
            } else if is_flag || cell.texts().iter().all(|text| cells::is_missing(text)) {
                continue;
            }
            let is_met = echoes(&cell, readers, commit)
                || count.is_some_and(|count| {
                    let counts = self.0.entry(commit.id);
                    counts.or_insert_with(|| counts_of(readers, examiner, commit)).contains(&count)
                });
            *if is_met { &mut met } else { &mut missed } += 1;
        }
        met > missed
    }
}

/// Whether `cell` is a patch, or has an id, a person, a time, text, a path or a tag of `commit`.
fn echoes(cell: &Cell, readers: &mut [Reader<'_>], commit: &Commit) -> bool {
    let text = cell.texts().first().map_or("", |text| text.trim());
    let is_own = |said| {
        [commit.id, commit.tree].iter().chain(&commit.parents).any(|&id| abbreviates(said, id))
    };
    let shows = |time: SpelledTime| {
        let CommitText { author, committer, .. } = git_log::read_commit(commit);
        let (utc, mut people) = (TimeZone::UTC, [author, committer].into_iter().flatten());
        people.any(|Person { time: actual, .. }| {
            let offsets = [None, Some(&utc)].map(|zone| time.offset_for(actual, zone));
            offsets.into_iter().any(|offset| time.shows(actual.seconds, offset))
        })
    };
    let is_tag = |name: &String| {
        let name = format!("refs/tags/{}", name.trim_start_matches("refs/tags/"));
        let mut refs = readers.iter().flat_map(|reader| reader.repo().refs());
        refs.any(|refs| matches!(refs.try_id(&name), Ok(Some(_))))
    };
    // Any commit has a digit or two by chance.
    text.len() > 2 && commit.rest().contains_str(text)
        || SpelledTime::parse(text, None).is_ok_and(shows)
        || ["diff --git ", "\n@@ -"].iter().any(|mark| text.contains(mark))
        // A guess is not worth splitting a cell this long.
        || text.len() <= MAX_VALUES
            && (cells::ids(cell).iter().any(|word| cells::id(word).is_ok_and(is_own))
                || cells::tags(cell).first().is_some_and(is_tag)
                || may_hold(Fact::Files, cell, readers, commit))
}

/// The counts under each convention: what the checks put in place of one that no commit has.
fn counts_of(readers: &mut [Reader<'_>], examiner: Examiner<'_>, commit: &Commit) -> Vec<u64> {
    let mut header = Header::of(&["count".into()]);
    let row = header.row_of(vec![u32::MAX.to_string()]);
    let facts = [Fact::FileCount, Fact::Additions, Fact::Deletions];
    let plan = Plan::of(facts.map(|fact| Binding::new(fact, &header, 0)).into());
    let votes = Vote::all(&plan, false);
    let examiner = Examiner { plan: &plan, votes: &votes, quota: &Quota::default(), ..examiner };
    let (notes, _) = examiner.examine(readers, commit, &[&row]);
    notes[0].0.iter().filter_map(|note| note.finding.actual.as_ref()?.as_u64()).collect()
}
