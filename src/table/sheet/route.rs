//! Sorts the rows of a window by the clones that they are checked against.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::window::{Outcome, commit_cell, without_commit};
use crate::clones::{CloneFinder, RepoUrl};
use crate::finding::{Code, Finding};
use crate::table::cells;
use crate::table::columns::{Binding, Fact, Plan};
use crate::table::row::{Row, may_exceed_values, too_many_values};
use crate::text::quoted;

/// The rows of one repository.
pub(super) struct Route {
    /// The column that names it.
    pub binding: Option<usize>,
    /// Their places in the window.
    pub rows: Vec<usize>,
}

/// The rows under `None` name no repository. One that cannot be routed gets its outcome at once.
///
/// With `reads_commit_urls`, the URL of a commit names its repository if no column does.
pub(super) fn routes<'a>(
    plan: &Plan,
    finder: &CloneFinder<'_>,
    rows: &'a [Row],
    reads_commit_urls: bool,
) -> (Vec<Outcome>, BTreeMap<Option<RepoUrl>, Route>) {
    let (mut resolved, mut routes) = (FxHashMap::default(), BTreeMap::new());
    let mut route = |at: usize, row: &'a Row| {
        let failed = |binding, finding| Some(Outcome::failed(binding, finding));
        if let Some(fault) = &row.fault {
            return failed(None, (**fault).clone());
        } else if let Some(long) = plan.bindings.iter().position(|own| is_too_long(own, row)) {
            return failed(Some(long), *too_many_values());
        }
        let Some(commit) = commit_cell(plan, row) else { return Some(without_commit(plan)) };
        let (mut binding, mut url) = (None, None);
        for (column, repository) in plan.with(Fact::Repository) {
            let (what, why) = match repository.text(row) {
                Ok(text) if cells::is_missing(text) => continue,
                Ok(text) => match resolved.entry(text).or_insert_with(|| finder.resolve(text)) {
                    Some(named) if url.as_ref().is_none_or(|url| url == named) => {
                        (binding, url) = (Some(column), Some(named.clone()));
                        continue;
                    }
                    Some(_) => (text, "is not the repository that another column names"),
                    None => (text, "is no URL of a repository, and no OWNER/NAME"),
                },
                Err(why) => (&*repository.name, why),
            };
            let message = format!("{} {why}", quoted(what));
            return failed(Some(column), Finding::new(Code::BadValue, message));
        }
        if url.is_none() && reads_commit_urls && commit.1.contains("://") {
            (binding, url) = (Some(commit.0), RepoUrl::parse(commit.1));
        }
        routes.entry(url).or_insert_with(|| Route { binding, rows: Vec::new() }).rows.push(at);
        None
    };
    let outcomes = rows.iter().enumerate().map(|(at, row)| route(at, row).unwrap_or_default());
    (outcomes.collect(), routes)
}

fn is_too_long(binding: &Binding, row: &Row) -> bool {
    use Fact::{Contains, Files, FirstParent, Lacks, Parents, Tag};
    let is_long = |text: &String| may_exceed_values(text.as_bytes(), b",;| \t\r\n");
    matches!(binding.fact, Parents | FirstParent | Files | Contains | Lacks | Tag)
        && row.texts(binding.column).iter().any(is_long)
}
