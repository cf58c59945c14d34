//! Why a column is wrong, by what most of its findings have in common.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Advice;
use crate::finding::{Class, Code, Finding, Remedy, remedy};
use crate::report::{Columns, WrongColumn};
use crate::table::columns::unmapped;

/// In a shorter table, each finding is shown.
const FEWEST_TO_SUM_UP: usize = 5;

/// What joins two paths in a text that is read as one, and what to do about it.
const SEPARATORS: [(&str, &str); 2] = [
    (
        " => ",
        "`old => new` is how --numstat shows a rename, and no path; list files with --name-only",
    ),
    (",", "a comma may be part of a path; separate paths by `;`, `|` or line breaks"),
];

impl Advice {
    /// Adds hints to `findings` and suggestions to `columns`. `compared` is the number of rows
    /// whose commit was found.
    pub fn give(&self, columns: &mut Columns, findings: &mut [Finding], compared: usize) {
        for column in &columns.unchecked {
            let fact = self.fact_of(column);
            columns.suggested.extend(fact.map(|fact| (column.clone(), fact.to_string())));
        }
        let mut by_column: BTreeMap<Arc<str>, Vec<&mut Finding>> = BTreeMap::new();
        for finding in findings.iter_mut() {
            let Some(column) = finding.place.field().cloned() else { continue };
            if let Some(fact) =
                self.fact_of(&column).filter(|_| finding.code == Code::UnmappedColumn)
            {
                finding.remedy = Some(unmapped::hint(fact, &column, &column));
            } else if blames_its_cell(finding) {
                by_column.entry(column).or_default().push(finding);
            }
        }
        for (column, mut findings) in by_column {
            let cause = self.cause(&column, &findings);
            let rows = findings.chunk_by(|a, b| is_of_one_row(a, b)).count();
            let is_about_commit =
                columns.checked.get(&*column).is_some_and(|fact| fact == "commit");
            if rows >= FEWEST_TO_SUM_UP && 5 * rows >= 4 * compared && !is_about_commit {
                let first = (findings[0].place.row().unwrap_or(1), findings[0].message.clone());
                let wrong = WrongColumn { rows, compared, cause: cause.clone(), first };
                columns.wrong.insert(column, wrong);
            }
            for finding in findings.iter_mut().filter(|finding| finding.remedy.is_none()) {
                let own = SEPARATORS.iter().find(|(mark, _)| invents_path_with(finding, mark));
                finding.remedy = own.map(|&(_, hint)| hint.into()).or(cause.clone());
            }
        }
    }

    fn cause(&self, column: &str, findings: &[&mut Finding]) -> Option<Remedy> {
        let most = |is_so: &dyn Fn(&Finding) -> bool| {
            2 * findings.iter().filter(|finding| is_so(finding)).count() > findings.len()
        };
        let most_rows_list = |mark: &str| {
            let rows = findings.chunk_by(|a, b| is_of_one_row(a, b));
            let has_mark =
                |row: &&[&mut Finding]| row.iter().any(|finding| invents_path_with(finding, mark));
            2 * rows.clone().filter(has_mark).count() > rows.count()
        };
        let is_of_message = |finding: &Finding| finding.code == Code::WrongMessage;
        let is_cut_off = |(said, is): (&str, &str)| {
            is.trim_start().starts_with(said.trim().trim_end_matches(['.', '…']))
        };
        let is_escaped = |(said, is): (&str, &str)| {
            said.contains('\\')
                && said.replace("\\\"", "\"").replace("\\\\", "\\").trim() == is.trim()
        };
        Some(if let Some(fact) = self.fact_of(column) {
            remedy::Column::SeemsToHold { fact: fact.name(), column: column.into() }.into()
        } else if most(&|finding| finding.code == Code::UnknownTimeZone) {
            remedy::Column::OtherZone.into()
        } else if most(&|finding| is_of_message(finding) && texts(finding).is_some_and(is_cut_off))
        {
            "the messages are cut off".into()
        } else if most(&|finding| texts(finding).is_some_and(is_escaped)) {
            "the table escapes quotes or backslashes with a backslash; write it with doubled quotes"
                .into()
        } else if let Some(&(_, hint)) = SEPARATORS.iter().find(|(mark, _)| most_rows_list(mark)) {
            hint.into()
        } else if findings.len() >= FEWEST_TO_SUM_UP
            && most(&|finding| matches!(finding.code, Code::WrongName | Code::WrongEmail))
        {
            "people seem to be redacted, or to have gone through a mailmap that the clone's HEAD lacks".into()
        } else {
            let hint = findings.get(findings.len() / 2)?.remedy.as_ref()?;
            most(&|finding| finding.remedy.as_ref() == Some(hint)).then(|| hint.clone())?
        })
    }
}

/// Whether the fault is in a cell, and not in what the clone lacks.
fn blames_its_cell(finding: &Finding) -> bool {
    let is_unproven = matches!(finding.code, Code::UnknownTimeZone | Code::UnprovenCount);
    finding.place.row().is_some()
        && finding.fails()
        && (finding.class != Class::Unverifiable || is_unproven)
}

/// What is claimed and what is so, if both are text.
fn texts(finding: &Finding) -> Option<(&str, &str)> {
    finding.claimed.as_ref()?.as_str().zip(finding.actual.as_ref()?.as_str())
}

fn is_of_one_row(a: &Finding, b: &Finding) -> bool {
    let (a, b) = (&a.place, &b.place);
    (&a.input, &a.member, a.row()) == (&b.input, &b.member, b.row())
}

fn invents_path_with(finding: &Finding, mark: &str) -> bool {
    finding.code == Code::InventedChange
        && finding.path.as_ref().is_some_and(|path| path.contains(mark))
}
