//! Why the cells of a column fail. A finding is given only a cause that its own values show.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Advice;
use crate::check::git_log;
use crate::finding::{Class, Code, Finding, Remedy, remedy};
use crate::report::{Cause, Columns, WrongColumn};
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

const OTHER_PEOPLE: &str =
    "people seem to be redacted, or to have gone through a mailmap that the clone's HEAD lacks";

/// The code of a finding, and its cause if that is known.
type Reason = (Code, Option<Remedy>);

impl Advice {
    /// Adds hints to `findings`, and causes and suggestions to `columns`. `compared` is the number
    /// of rows whose commit was found.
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
            } else if finding.place.row().is_some() && finding.fails() {
                by_column.entry(column).or_default().push(finding);
            }
        }
        for (column, findings) in by_column {
            self.explain(column, findings, columns, compared);
        }
    }

    fn explain(
        &self,
        column: Arc<str>,
        mut findings: Vec<&mut Finding>,
        columns: &mut Columns,
        compared: usize,
    ) {
        let causes = causes(&column, &findings);
        let Some(((code, cause), with_cause)) = commonest(&findings, &causes) else { return };
        let other_fact: Option<Remedy> = self.fact_of(&column).map(|fact| {
            remedy::Column::SeemsToHold { fact: fact.name(), column: column.clone() }.into()
        });
        let blamed = Vec::from_iter(findings.iter().filter(|finding| blames_its_cell(finding)));
        let rows = blamed.chunk_by(|a, b| is_of_one_row(a, b)).count();
        let is_about_commit = columns.checked.get(&*column).is_some_and(|fact| fact == "commit");
        if rows >= FEWEST_TO_SUM_UP && 5 * rows >= 4 * compared && !is_about_commit {
            let first = (blamed[0].place.row().unwrap_or(1), blamed[0].message.clone());
            let cause = other_fact.clone().or(cause.clone().filter(|_| 2 * with_cause > rows));
            // One wrong name is a slip, and says nothing of the kind.
            let is_of_people = matches!(code, Code::WrongName | Code::WrongEmail);
            let cause = cause.or_else(|| is_of_people.then(|| OTHER_PEOPLE.into()));
            columns.wrong.insert(column.clone(), WrongColumn { rows, compared, cause, first });
        }
        columns.causes.insert(column.to_string(), Cause::new(code, with_cause, cause.as_ref()));
        for (finding, cause) in findings.iter_mut().zip(causes) {
            if finding.remedy.is_none() && blames_its_cell(finding) {
                finding.remedy = other_fact.clone().or(cause);
            }
        }
    }
}

/// The reason that most rows fail by, and how many do. The first to come up wins a tie.
fn commonest(findings: &[&mut Finding], causes: &[Option<Remedy>]) -> Option<(Reason, usize)> {
    // For each reason: its rows, and its first and its last finding.
    let mut seen = FxHashMap::default();
    for (at, (finding, cause)) in findings.iter().zip(causes).enumerate() {
        let (rows, _, last) = seen.entry((finding.code, cause)).or_insert((1, at, at));
        *rows += usize::from(!is_of_one_row(findings[*last], finding));
        *last = at;
    }
    // A cause says more than the omissions that follow from it.
    let best = seen
        .into_iter()
        .max_by_key(|&((_, cause), (rows, first, _))| (rows, cause.is_some(), Reverse(first)));
    best.map(|((code, cause), (rows, ..))| ((code, cause.clone()), rows))
}

/// The cause of each of the `findings` of `column`, if it shows one.
fn causes(column: &Arc<str>, findings: &[&mut Finding]) -> Vec<Option<Remedy>> {
    // For each value that is claimed of people: the first true one, and whether there are others.
    let mut people = FxHashMap::default();
    for (said, is) in findings.iter().filter(|one| is_of_person(one)).filter_map(|one| texts(one)) {
        let (first, has_others) = people.entry(said).or_insert((is, false));
        *has_others |= *first != is;
    }
    let cause = |finding: &Finding| -> Option<Remedy> {
        let is_of_message = finding.code == Code::WrongMessage;
        let separator = SEPARATORS.iter().find(|(mark, _)| invents_path_with(finding, mark));
        Some(match texts(finding) {
            _ if !blames_its_cell(finding) => return None,
            _ if finding.code == Code::UnknownTimeZone => remedy::Column::OtherZone.into(),
            _ if let Some(&(_, hint)) = separator => hint.into(),
            Some((said, is)) if is_of_message && git_log::is_subject(said, is) => {
                remedy::Column::SeemsToHold { fact: "subject", column: column.clone() }.into()
            }
            Some((said, is)) if is_of_message && is_cut_off(said, is) => "the messages are cut off".into(),
            Some((said, is)) if is_escaped(said, is) => {
                "the table escapes quotes or backslashes with a backslash; write it with doubled quotes".into()
            }
            Some((said, is)) if is_of_person(finding) && said.to_lowercase() == is.to_lowercase() => {
                "they differ only in letter case".into()
            }
            _ if finding.remedy.is_some() => return finding.remedy.clone(),
            Some((said, _)) if is_of_person(finding) && people.get(said).is_some_and(|own| own.1) => {
                "one value stands for several people".into()
            }
            _ => return None,
        })
    };
    findings.iter().map(|finding| cause(finding)).collect()
}

fn is_cut_off(said: &str, is: &str) -> bool {
    let start = said.trim().trim_end_matches(['.', '…']);
    !start.is_empty() && is.trim().strip_prefix(start).is_some_and(|rest| !rest.is_empty())
}

fn is_escaped(said: &str, is: &str) -> bool {
    said.contains('\\') && said.replace("\\\"", "\"").replace("\\\\", "\\").trim() == is.trim()
}

fn is_of_person(finding: &Finding) -> bool {
    matches!(finding.code, Code::WrongName | Code::WrongEmail)
}

/// Whether the fault is in a cell, and not in what the clone lacks.
fn blames_its_cell(finding: &Finding) -> bool {
    finding.class != Class::Unverifiable
        || matches!(finding.code, Code::UnknownTimeZone | Code::UnprovenCount)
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
