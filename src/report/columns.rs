//! What a report says of the columns of tables, and of the copies that were written.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::finding::Remedy;
use crate::text::shell_word;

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

/// A copy of a table.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TableCopy {
    /// Where it is.
    pub file: String,
}

/// The lines about columns that end a report.
pub(super) fn lines(report: &super::Report) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(Columns { checked, unchecked, conventions, suggested, .. }) = &report.columns {
        let checked =
            Vec::from_iter(checked.iter().map(|(column, fact)| format!("{column} as {fact}")));
        for (what, columns) in [("checked", &checked), ("not checked", unchecked)] {
            if !columns.is_empty() {
                lines.push(format!("{what}: {}", columns.join(", ")));
            }
        }
        lines.extend(conventions.iter().map(|(column, words)| format!("in {column}, {words}")));
        let flags = suggested.iter().map(|(column, fact)| format!("{fact}={column}"));
        let flags = Vec::from_iter(flags.map(|flag| format!("--column {}", shell_word(&flag))));
        if !flags.is_empty() {
            lines.push(format!("to check more, add: {}", flags.join(" ")));
        }
    }
    lines
}
