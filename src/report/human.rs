//! The report for a terminal or a log.

mod ranked;

use std::collections::BTreeMap;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::{Report, Reported, closing};
use crate::finding::{Class, Code, Rank};
use crate::text::{counted, grouped, printable, quoted};

/// A group of up to this many findings is shown in full.
const SMALL_GROUP: usize = 3;
/// In a larger group, this many after the first get one line each.
const LISTED: usize = 9;

pub fn write_findings(report: &Report, verbose: bool, out: &mut impl Write) -> io::Result<()> {
    let is_difference = |finding: &&Reported| finding.rank.is_some() && finding.fails();
    let differences: Vec<_> = report.findings.iter().filter(is_difference).collect();
    // The closing lines name the trusted files.
    let is_trusted = |finding: &Reported| finding.rank == Some(Rank::Trusted) && !verbose;
    let others = report.findings.iter().filter(|one| !is_difference(one) && !is_trusted(one));
    write_differences(&differences, verbose, out)?;
    let wrong_columns = report.columns.as_ref().map(|columns| &columns.wrong).filter(|_| !verbose);
    let mut summed_up = BTreeMap::new();
    for mut group in groups(others) {
        group.retain(|&finding| {
            let column = finding.field.as_ref().filter(|_| finding.row.is_some());
            let wrong = column.and_then(|column| wrong_columns?.get_key_value(column));
            summed_up.extend(wrong.map(|(column, wrong)| (column, (wrong, finding))));
            wrong.is_none()
        });
        if group.is_empty() {
            continue;
        } else if group[0].uncovered.is_some() {
            let unit = if report.columns.is_some() { "row" } else { "dump" };
            write_gaps(&group, unit, verbose, out)?;
        } else if group[0].code.is_omission_from_list() && !verbose {
            let lists: Vec<_> = group.chunk_by(|a, b| a.is_omitted_with(b)).map(as_one).collect();
            write_group(&Vec::from_iter(&lists), verbose, out)?;
        } else {
            write_group(&group, verbose, out)?;
        }
    }
    for (column, (wrong, worst)) in summed_up {
        let (name, rows, all) = (quoted(column), grouped(wrong.rows), grouped(wrong.compared));
        let first = || format!("in row {}, {}", wrong.first.0, wrong.first.1);
        let why = wrong.cause.as_ref().map_or_else(first, super::remedy::words);
        let line =
            format!("the column {name} fails in {rows} of {all} rows: {why}; --verbose shows each");
        render(titled(worst, &line), out)?;
    }
    if let Some(fetch) = &report.fetch {
        writeln!(out, "To fetch what is missing, run:\n    {}\n", printable(fetch))?;
    }
    Ok(())
}

pub fn write(report: &Report, verbose: bool, out: &mut impl Write) -> io::Result<()> {
    write_findings(report, verbose, out)?;
    if let Some(found_by) = report.source.as_ref().and_then(|source| source.found_by.as_ref()) {
        writeln!(out, "{}", printable(found_by))?;
    }
    closing::write(report, out)
}

/// The findings of each code. The worst class comes last, next to the summary.
pub fn groups<'a>(findings: impl IntoIterator<Item = &'a Reported>) -> Vec<Vec<&'a Reported>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for finding in findings {
        groups.entry((std::cmp::Reverse(finding.class), finding.code)).or_default().push(finding);
    }
    groups.into_values().collect()
}

/// Shows a few differences of a source archive in full, and many as a table.
fn write_differences(all: &[&Reported], verbose: bool, out: &mut impl Write) -> io::Result<()> {
    let in_full = |one: &&Reported| verbose || all.len() <= SMALL_GROUP || one.diff.is_some();
    all.iter().copied().filter(in_full).try_for_each(|finding| write_finding(finding, out))?;
    if all.iter().all(in_full) { Ok(()) } else { ranked::write(all, out) }
}

/// One finding for all that one list lacks.
fn as_one(omissions: &[&Reported]) -> Reported {
    let mut first = omissions[0].clone();
    if omissions.len() > 1 {
        let count = grouped(omissions.len());
        first.message = format!("the list lacks {count} entries; the first: {}", first.message);
        first.hint = Some("it was cut short or filtered; --verbose shows each entry".into());
    }
    first
}

fn write_group(group: &[&Reported], verbose: bool, out: &mut impl Write) -> io::Result<()> {
    let first = group[0];
    // One fetch, or one flag, settles all of these.
    let has_one_cause =
        first.code.class() == Class::Unverifiable || first.class != first.code.class();
    let (in_full, listed) = match group.len() {
        all if verbose || group.iter().any(|finding| finding.diff.is_some()) => (all, 0),
        _ if has_one_cause => (1, 0),
        all @ ..=SMALL_GROUP => (all, 0),
        all => (1, LISTED.min(all - 1)),
    };
    for finding in &group[..in_full] {
        write_finding(finding, out)?;
    }
    for finding in &group[in_full..][..listed] {
        writeln!(out, "  also {}", finding.one_line())?;
    }
    match group.len() - in_full - listed {
        0 if listed > 0 => writeln!(out),
        hidden => write_hidden(first.code, hidden, out),
    }
}

fn write_hidden(code: Code, count: usize, out: &mut impl Write) -> io::Result<()> {
    if count == 0 {
        return Ok(());
    }
    writeln!(out, "  ... and {} more {code}; --verbose shows all\n", grouped(count))
}

/// Shows uncovered commits as ranges. Their findings come in runs of first parents, newest first.
fn write_gaps(
    group: &[&Reported],
    unit: &str,
    verbose: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let first_parent = |commit: &Reported| Some(commit.uncovered.as_ref()?.first()?.to_string());
    let is_merge = |commit: &&Reported| matches!(commit.uncovered.as_deref(), Some([_, _, ..]));
    let gaps: Vec<_> =
        group.chunk_by(|child, parent| first_parent(child) == parent.commit).collect();
    let first = group[0];
    let lack = match first.code {
        Code::OnlyInLog => "seen only without files",
        _ => &format!("without a verified {unit}"),
    };
    let title =
        format!("{} {lack}, in {}", counted(group.len(), "commit"), counted(gaps.len(), "range"));
    let shown = if verbose { gaps.len() } else { gaps.len().min(2 * LISTED + 2) };
    let ranges = gaps[..shown].iter().map(|gap| {
        let (newest, oldest) = (gap[0], gap[gap.len() - 1]);
        let newest = newest.commit.as_deref().unwrap_or_default();
        // Otherwise the range would also hold what its merges bring in.
        let only = if gap.iter().any(is_merge) { "--first-parent " } else { "" };
        let size = counted(gap.len(), "commit");
        let range = match first_parent(oldest) {
            _ if gap.len() == 1 => newest.to_owned(),
            Some(parent) => format!("{only}{parent:.12}..{newest:.12} ({size})"),
            None => format!("{only}{newest:.12} and its ancestors ({size})"),
        };
        Level::NOTE.no_name().message(range)
    });
    render(titled(first, &title).elements(ranges).elements(help(first)), out)?;
    let hidden = gaps[shown..].iter().map(|gap| gap.len()).sum();
    write_hidden(first.code, hidden, out)
}

fn write_finding(finding: &Reported, out: &mut impl Write) -> io::Result<()> {
    let mut group = titled(finding, &finding.message);
    if let (Some(excerpt), Some(line)) = (&finding.excerpt, finding.line) {
        // The line is escaped as a whole, or a CI command could form across the marked part.
        let text = excerpt.text.replace('\t', " ");
        let shown_at = |offset| printable(&text[..text.floor_char_boundary(offset)]).len();
        let span = shown_at(excerpt.span.start)..shown_at(excerpt.span.end);
        let snippet =
            Snippet::source(printable(&text).into_owned()).line_start(line).path(finding.file());
        group = group.element(snippet.annotation(AnnotationKind::Primary.span(span)));
    } else if let Some(place) = finding.place() {
        group = group.element(Origin::path(place));
    }
    let notes = finding.notes().map(|(name, value)| Level::NOTE.with_name(name).message(value));
    render(group.elements(notes).elements(help(finding)), out)?;
    finding.diff.as_deref().map_or(Ok(()), |diff| write_diff(&super::diff::lines(diff, true), out))
}

fn titled<'a>(finding: &Reported, title: &'a str) -> Group<'a> {
    let level = if finding.fails() { Level::ERROR } else { Level::WARNING };
    let level = level.with_name(finding.class.to_string());
    Group::with_title(level.primary_title(printable(title)).id(finding.code.name()))
}

/// The hint, unless it is the fetch command, which stands once at the end.
fn help(finding: &Reported) -> Option<annotate_snippets::Message<'_>> {
    let hint = finding.hint.as_deref().filter(|_| finding.lacks.is_empty())?;
    Some(Level::HELP.message(printable(hint)))
}

fn render(group: Group<'_>, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}\n", Renderer::styled().render(&[group]))
}

pub fn write_diff(lines: &[String], out: &mut impl Write) -> io::Result<()> {
    for line in lines {
        let style = match line.as_bytes().first() {
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        let cells: Vec<_> = line.split('\t').map(printable).collect();
        // The bar keeps a context line such as ` ::error::` from starting a CI command.
        writeln!(out, "  | {style}{}{style:#}", cells.join("\t"))?;
    }
    writeln!(out)
}
