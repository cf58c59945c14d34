//! What to tell the user of a table in which no column is known to hold the commit.

use crate::check::find_commits;
use crate::finding::{Code, Finding, Remedy, remedy};
use crate::table::columns::{Binding, Fact, folded};
use crate::table::read::foreign;
use crate::table::row::{Column, Header, Row};
use crate::table::{Run, cells};
use crate::text::{quoted, shell_word};

/// How many rows are searched for ids.
const SAMPLE: usize = 16;

/// The finding for a file that no flag can help, if it is one.
pub(crate) fn beyond_flags(header: &Header, rows: &[Row]) -> Option<Finding> {
    foreign::unknown_binary(header).or_else(|| other_shape(header, rows).map(finding))
}

fn finding(hint: impl Into<Remedy>) -> Finding {
    Finding::new(Code::BadColumn, "no header says which column holds the commit").hint(hint)
}

/// What to do with a table whose rows or cells have not been told apart.
fn other_shape(header: &Header, rows: &[Row]) -> Option<String> {
    let columns = || header.columns.iter();
    if let [_] = rows {
        let is_indexed =
            |column: &Column| column.name.ends_with("/0") || column.name.starts_with("/0/");
        let is_split = header.has_key("columns") && header.has_key("data");
        if is_split || columns().any(is_indexed) {
            let hint = "the whole table is one row; with pandas, write it with orient='records'";
            return Some(hint.into());
        }
        let arrays = columns().filter_map(|column| Some(&header.columns[column.array?].name));
        if let Some(name) = arrays.min_by_key(|name| &***name != "data") {
            let at = shell_word(&format!("/{}/*", name.trim_start_matches('/'))).into_owned();
            let remedy = format!("if its rows are in {}, pass --at {at}", quoted(name));
            return Some(format!("the file is one row; {remedy}"));
        }
    }
    let first = columns().next()?.header.as_deref()?;
    let is_commit = |word| Fact::of_header(&folded(word)) == Some(Fact::Commit);
    let is_spaced = first.split_once(' ').is_some_and(|(word, _)| cells::looks_like_id(word))
        || header.columns.len() == 1 && first.split(' ').any(is_commit);
    let hint = "the cells seem to be separated by spaces; write the table with commas or tabs";
    is_spaced.then(|| hint.into())
}

/// Suggests the column that has the most commits of the clones.
pub(crate) fn ask_for_flag(run: &Run<'_>, header: &Header, rows: &[Row]) -> Finding {
    let ids_in = |column: usize| {
        let binding = Binding::new(Fact::Commit, header, column);
        let texts = rows.iter().take(SAMPLE).filter_map(|row| binding.text(row).ok());
        let ids =
            Vec::from_iter(texts.filter(|text| cells::looks_like_id(text)).flat_map(cells::id));
        let found = run.driver.workers.with_readers(|readers| {
            ids.iter().filter(|&&id| find_commits(readers, &run.driver.quota, id).is_ok()).count()
        });
        (found, ids.len())
    };
    let columns = (0..header.columns.len()).rev().map(|column| (column, ids_in(column)));
    let best = columns.max_by_key(|&(_, ids)| ids).filter(|(_, (_, ids))| *ids > 0);
    let name = best.map_or("COLUMN", |(column, _)| &header.columns[column].name);
    finding(remedy::Column::Map { fact: "commit", column: name.into() })
}
