//! Sorts the rows of a window by the clones that they are checked against.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::window::{Outcome, commit_cell, without_commit};
use crate::clones::{CloneFinder, RepoUrl};
use crate::finding::{Code, Finding};
use crate::table::cells;
use crate::table::columns::fact::Fact;
use crate::table::columns::{Binding, Plan};
use crate::table::row::{Cell, Row, may_exceed_values, too_many_values};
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
pub(super) fn routes(
    plan: &Plan,
    finder: &CloneFinder<'_>,
    rows: &[Row],
    reads_commit_urls: bool,
    outcomes: &mut [Outcome],
) -> BTreeMap<Option<RepoUrl>, Route> {
    let mut resolved: FxHashMap<&str, Option<RepoUrl>> = FxHashMap::default();
    let mut routes = BTreeMap::new();
    'rows: for (at, row) in rows.iter().enumerate() {
        if let Some(fault) = &row.fault {
            outcomes[at] = Outcome::failed(None, (**fault).clone());
            continue;
        }
        let is_too_long = |it: &Binding| {
            let is_list = matches!(
                it.fact,
                Fact::Parents
                    | Fact::FirstParent
                    | Fact::Files
                    | Fact::Contains
                    | Fact::Lacks
                    | Fact::Tag
            );
            let texts = row.cell(it.column).filter(|_| is_list).map_or(&[][..], Cell::texts);
            texts.iter().any(|text| may_exceed_values(text.as_bytes(), b",;| \t\r\n"))
        };
        if let Some(binding) = plan.bindings.iter().position(is_too_long) {
            outcomes[at] = Outcome::failed(Some(binding), *too_many_values());
            continue;
        }
        let Some(commit) = commit_cell(plan, row) else {
            outcomes[at] = without_commit(plan);
            continue;
        };
        let (mut binding, mut url) = (None, None);
        for (column, it) in plan.with(Fact::Repository) {
            let why = match it.text(row) {
                Ok(text) if cells::is_missing(text) => continue,
                Ok(text) => match resolved.entry(text).or_insert_with(|| finder.resolve(text)) {
                    Some(named) if url.as_ref().is_none_or(|url| url == named) => {
                        (binding, url) = (Some(column), Some(named.clone()));
                        continue;
                    }
                    Some(_) => {
                        format!("{} is not the repository that another column names", quoted(text))
                    }
                    None => {
                        format!("{} is no URL of a repository, and no OWNER/NAME", quoted(text))
                    }
                },
                Err(why) => format!("{} {why}", quoted(&it.name)),
            };
            outcomes[at] = Outcome::failed(Some(column), Finding::new(Code::BadValue, why));
            continue 'rows;
        }
        if url.is_none() && reads_commit_urls && commit.1.contains("://") {
            (binding, url) = (Some(commit.0), RepoUrl::parse(commit.1));
        }
        routes.entry(url).or_insert_with(|| Route { binding, rows: Vec::new() }).rows.push(at);
    }
    routes
}
