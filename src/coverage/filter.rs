//! The options of `git rev-list` that narrow a range: times, merges and paths.

use gix::glob::wildmatch;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;

use crate::finding::{Code, Finding};
use crate::jgit::CommitText;
use crate::repo::{History, IdMap, IdSet, ObjectError, ObjectId, Range, Reader};
use crate::text::quoted;

#[derive(Default)]
pub(super) struct Filter {
    /// Limits on the committer's time, in seconds. Both are included.
    since: Option<i64>,
    until: Option<i64>,
    no_merges: bool,
    /// Files, directories or globs, from the root.
    paths: Vec<String>,
}

impl Filter {
    /// Takes its own words out of `text`, and also returns the others.
    pub fn parse(text: &str) -> Result<(Self, String), Box<Finding>> {
        let (mut filter, mut others) = (Self::default(), Vec::new());
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
            let mut time =
                |on_a_day| seconds(value.or_else(|| words.next()).unwrap_or_default(), on_a_day);
            match name {
                "--since" | "--after" => filter.since = Some(time(Time::MIN)?),
                "--until" | "--before" => filter.until = Some(time(Time::MAX)?),
                "--no-merges" if value.is_none() => filter.no_merges = true,
                "--" if value.is_none() => {
                    filter.paths = words.by_ref().map(path).collect::<Result<_, _>>()?
                }
                _ => others.push(word),
            }
        }
        Ok((filter, others.join(" ")))
    }

    /// Leaves in `history`, which is that of `range`, the commits that pass. One that cannot be
    /// judged cuts the range short.
    pub fn narrow(&self, reader: &mut Reader<'_>, range: &Range, history: &mut History) {
        if !self.paths.is_empty() {
            let changing = self.commits_changing_paths(reader, range, history);
            history.commits.retain(|(id, _)| changing.contains(id));
        }
        history.commits.retain(|(_, parents)| !(self.no_merges && parents.len() > 1));
        if self.since.or(self.until).is_some() {
            let times = self.since.unwrap_or(i64::MIN)..=self.until.unwrap_or(i64::MAX);
            history.commits.retain(|&(id, _)| match reader.commit(id) {
                Ok(commit) => times
                    .contains(&CommitText::of(&commit).committer.map_or(0, |it| it.time.seconds)),
                Err(error) => {
                    history.cut_short.push(error);
                    false
                }
            });
        }
    }

    /// As in Git, a merge that takes the paths from one parent hides the history of the others.
    fn commits_changing_paths(
        &self,
        reader: &mut Reader<'_>,
        range: &Range,
        history: &mut History,
    ) -> IdSet {
        let in_range: IdMap<_, _> =
            history.commits.iter().map(|(id, parents)| (*id, parents)).collect();
        let is_relevant = |id: &ObjectId| in_range.contains_key(id) || range.excluded.contains(id);
        let most_parents = if range.first_parent_only { 1 } else { usize::MAX };
        let (mut changing, mut seen, mut pending) =
            (IdSet::default(), IdSet::default(), range.included.clone());
        while let Some(id) = pending.pop() {
            let Some(parents) = in_range.get(&id).filter(|_| seen.insert(id)) else { continue };
            let parents = &parents[..parents.len().min(most_parents)];
            let mut differs = |parent| {
                self.differ(reader, parent, id).unwrap_or_else(|errors| {
                    history.cut_short.extend(errors);
                    false
                })
            };
            if let Some(&same) = parents.iter().find(|&it| is_relevant(it) && !differs(Some(*it))) {
                pending.push(same);
                continue;
            }
            let is_change = match parents {
                [] => differs(None),
                _ => parents.iter().any(|it| is_relevant(it) || differs(Some(*it))),
            };
            changing.extend(is_change.then_some(id));
            pending.extend(parents);
        }
        changing
    }

    /// Whether `commit` has another file than `parent` at any of the paths.
    fn differ(
        &self,
        reader: &mut Reader<'_>,
        parent: Option<ObjectId>,
        commit: ObjectId,
    ) -> Result<bool, Vec<ObjectError>> {
        let mut tree =
            |id| reader.commit(id).map(|commit| commit.tree).map_err(|error| vec![error]);
        let old = parent.map_or(Ok(ObjectId::empty_tree(commit.kind())), &mut tree)?;
        let (new, mut differs) = (tree(commit)?, false);
        reader.walk_differences(old, new, |found| {
            let mut paths = self.paths.iter().map(String::as_bytes);
            if found.is_tree() {
                return !differs && paths.any(|wanted| may_select_under(wanted, found.path));
            }
            differs = differs || paths.any(|wanted| selects(wanted, found.path));
            false
        })?;
        Ok(differs)
    }
}

fn selects(wanted: &[u8], file: &[u8]) -> bool {
    wanted.is_empty()
        || file.strip_prefix(wanted).is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
        || wildmatch(wanted.into(), file.into(), wildmatch::Mode::empty())
}

fn may_select_under(wanted: &[u8], directory: &[u8]) -> bool {
    let literal = wanted.split(|byte| b"*?[\\".contains(byte)).next().unwrap_or_default();
    literal.starts_with(directory) || directory.starts_with(literal)
}

fn path(word: &str) -> Result<String, Box<Finding>> {
    if word.starts_with([':', '/', '-', '"', '\'']) || word.split('/').any(|name| name == "..") {
        let message =
            format!("{} is not a path or a glob from the repository's root", quoted(word));
        let hint = "options go before --; write ? for a space in a path";
        return Err(Finding::new(Code::BadRevision, message).hint(hint).into());
    }
    Ok(Vec::from_iter(word.split('/').filter(|name| !matches!(*name, "" | "."))).join("/"))
}

/// Without a zone a time is in UTC, so that each machine wants the same commits.
fn seconds(text: &str, on_a_day: Time) -> Result<i64, Box<Finding>> {
    let in_utc = |time: DateTime| TimeZone::UTC.to_timestamp(time);
    let time = match text.strip_prefix('@').map(str::parse) {
        Some(Ok(seconds)) => return Ok(seconds),
        _ if text.contains(['T', 't']) => text.parse().or_else(|_| in_utc(text.parse()?)),
        _ => text.parse().and_then(|day: Date| in_utc(day.to_datetime(on_a_day))),
    };
    time.map(|time| time.as_second()).map_err(|_| {
        let message = format!(
            "{} is not a time such as 2024-01-31, 2024-01-31T12:00:00+01:00 or @1706698800",
            quoted(text)
        );
        Finding::new(Code::BadRevision, message).into()
    })
}
