//! What `--list-missing` and `--list-failing` print in place of a report.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use anyhow::Result;

use crate::cli::Terminal;
use crate::cli::terminal::print_plain;
use crate::text::{counted, printable};
use crate::{Finding, Report};

/// The repositories of a table that have no clone, if there are any.
pub fn without_clone(report: &Report) -> Option<&BTreeSet<String>> {
    Some(&report.columns.as_ref()?.without_clone).filter(|urls| !urls.is_empty())
}

/// The list is for one program to read, so it has either URLs or what `git fetch` takes.
pub fn missing(report: &Report, terminal: &Terminal) -> Result<()> {
    let wants = report.missing();
    let Some(urls) = without_clone(report) else { return print_lines(wants) };
    print_lines(urls.iter().map(|url| printable(url)))?;
    if !wants.is_empty() {
        let count = counted(wants.len(), "object");
        terminal.note(&format!(
            "the other clones lack {count}; run without --list-missing to see how to fetch those"
        ));
    }
    Ok(())
}

/// Each failing file once, or each failing row of a table. Among several tables, a row's file
/// follows its number after a tab.
pub fn failing(report: &Report, terminal: &Terminal) -> Result<()> {
    let line = |finding: &Finding| match &report.columns {
        None => finding.file(),
        Some(columns) if columns.tables > 1 => {
            Some(format!("{}\t{}", finding.row?, finding.file()?))
        }
        Some(_) => Some(finding.row?.to_string()),
    };
    let (mut seen, mut lines, mut elsewhere) = (HashSet::new(), Vec::new(), 0);
    for finding in report.findings.iter().filter(|finding| finding.fails()) {
        match line(finding) {
            Some(line) => lines.extend(seen.insert(line.clone()).then_some(line)),
            None => elsewhere += 1,
        }
    }
    print_lines(lines)?;
    if elsewhere > 0 {
        let count = counted(elsewhere, "failure");
        let unit = if report.columns.is_some() { "row" } else { "file" };
        terminal.note(&format!("{count} in no {unit}; run without --list-failing to see why"));
    }
    Ok(())
}

fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> Result<()> {
    Ok(print_plain(|out| lines.into_iter().try_for_each(|line| writeln!(out, "{line}")))?)
}
