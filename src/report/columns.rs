//! What a report says of the columns of tables, and of the copies that were written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Report, remedy};
use crate::finding::{Code, Remedy};
use crate::text::{counted, grouped, shell_word};

/// Which columns of the tables were checked, and how.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Columns {
    /// The fact that each checked column holds.
    pub checked: BTreeMap<String, String>,
    /// The other columns.
    pub unchecked: Vec<String>,
    /// In words, the convention that a column follows, where its rows tell.
    pub conventions: BTreeMap<String, String>,
    /// The fact that an unchecked column agrees with in most of a sample of rows.
    pub suggested: BTreeMap<String, String>,
    /// How the cells of each checked column have fared.
    // Optional in the schema, since reports of earlier releases lack it.
    #[schemars(skip_serializing_if = "added_later")]
    pub counts: BTreeMap<String, CellCounts>,
    /// The commonest cause of each column's failures that are not waived.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub causes: BTreeMap<String, Cause>,
    /// The URLs of the repositories that rows name, and that have no clone.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub without_clone: BTreeSet<String>,
    /// How many tables were read.
    #[serde(skip)]
    pub(crate) tables: usize,
    /// For each column that is wrong in nearly every row, what stands for its findings.
    #[serde(skip)]
    pub(crate) wrong: BTreeMap<Arc<str>, WrongColumn>,
}

#[derive(Clone, Debug)]
pub(crate) struct WrongColumn {
    /// How many rows fail, of how many that were compared.
    pub rows: usize,
    pub compared: usize,
    pub cause: Option<Remedy>,
    /// The number of the first of them, and what is wrong there.
    pub first: (usize, String),
}

/// How the cells of one column have fared. A cell is in none of these if it was not compared, as in
/// a row whose commit was not found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CellCounts {
    /// Those that the clone proves.
    pub proven: usize,
    /// Those with a finding that fails, even if it is waived.
    pub failed: usize,
    /// Those that claim nothing.
    pub empty: usize,
}

/// The commonest cause of the failures in one column.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cause {
    /// The code of the findings.
    pub code: Code,
    /// How many rows fail by it.
    pub rows: usize,
    /// What the values of each of those show, if that is more than the code says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Cause {
    pub(crate) fn new(code: Code, rows: usize, remedy: Option<&Remedy>) -> Self {
        Self { code, rows, hint: remedy.map(remedy::words) }
    }
}

/// Which rows a copy of a table has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CopyKind {
    /// All rows, with their false cells mended.
    Repaired,
    /// The rows that pass.
    Passing,
}

/// A copy of a table.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TableCopy {
    /// Which rows it has.
    pub kind: CopyKind,
    /// Where it is.
    pub file: String,
    /// A table that cannot be checked to its end gets no copy.
    #[serde(rename = "written")]
    pub is_written: bool,
    /// Whether it is JSON Lines, in place of the input's own format.
    #[serde(rename = "json_lines")]
    pub is_json_lines: bool,
    /// How many rows it has.
    pub rows: usize,
    /// The numbers that the mended rows have in the input.
    pub mended_rows: Vec<usize>,
    /// How many of their cells are new.
    pub mended_cells: usize,
}

impl TableCopy {
    /// One that is not written.
    pub(crate) fn new(kind: CopyKind, file: &Path) -> Self {
        let (is_written, is_json_lines, rows, mended_rows, mended_cells) = Default::default();
        let file = file.display().to_string();
        Self { kind, file, is_written, is_json_lines, rows, mended_rows, mended_cells }
    }

    fn line(&self) -> String {
        let Self { file, rows, mended_rows, mended_cells, .. } = self;
        let format = if self.is_json_lines { ", as JSON Lines" } else { "" };
        match self.kind {
            _ if !self.is_written => {
                format!("did not write {file}, since the table could not be checked to its end")
            }
            CopyKind::Passing => {
                format!("wrote {} to {file}{format}", counted(*rows, "passing row"))
            }
            CopyKind::Repaired => {
                let (cells, rows) =
                    (counted(*mended_cells, "cell"), counted(mended_rows.len(), "row"));
                format!("mended {cells} in {rows}, and checked the copy in {file}{format}")
            }
        }
    }
}

/// The lines about columns and copies that end a report.
pub(super) fn lines(report: &Report) -> Vec<String> {
    let mut lines = report.columns.as_ref().map(Columns::lines).unwrap_or_default();
    lines.extend(report.copies.iter().map(TableCopy::line));
    let is_repaired = |copy: &TableCopy| copy.kind == CopyKind::Repaired && copy.is_written;
    if report.copies.iter().any(is_repaired) && report.summary.mismatch > 0 {
        let rows = counted(report.summary.mismatch, "false row");
        let why = "the id may be the wrong cell, or the clone has no one value for a false one";
        lines.push(format!("left {rows} unmended: {why}"));
    }
    lines
}

impl Columns {
    fn lines(&self) -> Vec<String> {
        let Self { checked, unchecked, conventions, suggested, counts, without_clone, .. } = self;
        let mut lines = Vec::new();
        let checked =
            Vec::from_iter(checked.iter().map(|(column, fact)| format!("{column} as {fact}")));
        for (what, columns) in [("checked", &checked), ("not checked", unchecked)] {
            if !columns.is_empty() {
                lines.push(format!("{what}: {}", columns.join(", ")));
            }
        }
        lines.extend(conventions.iter().map(|(column, words)| format!("in {column}, {words}")));
        let imperfect = counts.iter().filter(|(_, counts)| counts.failed + counts.empty > 0);
        lines.extend(imperfect.map(|(column, counts)| self.line_of(column, counts)));
        let flags = suggested.iter().map(|(column, fact)| format!("{fact}={column}"));
        let flags = Vec::from_iter(flags.map(|flag| format!("--column {}", shell_word(&flag))));
        if !flags.is_empty() {
            lines.push(format!("to check more, add: {}", flags.join(" ")));
        }
        if let Some(url) = without_clone.first() {
            let (count, url) = (without_clone.len(), shell_word(url));
            let which = match count {
                1 => "1 repository has no clone".into(),
                _ => format!("{} repositories have no clone", grouped(count)),
            };
            lines.push(format!("{which}; --list-missing prints each URL, and --fetch clones them"));
            lines.push(format!(
                "for a fork or an old name of a clone that you have, pass --repo CLONE after: \
                 git -C CLONE remote add NAME {url}"
            ));
        }
        lines
    }

    fn line_of(&self, column: &str, counts: &CellCounts) -> String {
        let parts = [(counts.proven, "proven"), (counts.empty, "empty"), (counts.failed, "failed")];
        let parts = parts.into_iter().filter(|&(count, word)| count > 0 || word == "proven");
        let parts = Vec::from_iter(parts.map(|(count, word)| format!("{} {word}", grouped(count))));
        let mut line = format!("cells of {column}: {}", parts.join(", "));
        if let Some(Cause { code, rows, hint }) = self.causes.get(column) {
            let share = if *rows == counts.failed {
                String::new()
            } else {
                format!(", {}", grouped(*rows))
            };
            line += &format!("{share} as {code}");
            line.extend(hint.iter().map(|hint| format!(": {hint}")));
        }
        line
    }
}
