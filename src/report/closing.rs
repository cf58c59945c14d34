//! The lines that end a report: what the run was compared with, and its summary.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{RepairInfo, Report, SourceInfo, Verdict, columns};
use crate::text::{counted, grouped, printable};

/// How many of a commit's tags, or of the paths that one attribute explains, are named.
const FEW: usize = 3;
/// How many lock files, or files that a repair mended or added, are named.
const NAMED_FILES: usize = 10;

/// What the search of a work tree found.
#[derive(Clone, Debug, Default)]
pub(crate) struct LockFiles {
    pub checked: Vec<String>,
    /// Lists of requirements that lock nothing.
    pub without_hashes: Vec<String>,
    /// The lock files of submodules, and the submodules that are not checked out.
    pub in_submodules: Vec<String>,
    pub absent_submodules: Vec<String>,
    /// The commit that they were compared with, and the lock files that only it has.
    pub since: Option<gix::ObjectId>,
    pub removed: Vec<String>,
}

/// All of them, safe to display and without colour.
pub(super) fn lines(report: &Report) -> Vec<String> {
    let fetch =
        report.fetch.as_ref().map(|fetch| format!("to fetch what is missing, run: {fetch}"));
    let summary = format!("{}: {}", report.verdict, summary_line(report));
    let lines = fetch.into_iter().chain(context_lines(report)).chain([summary]);
    lines.map(|line| printable(&line).into_owned()).collect()
}

/// For a terminal, which has had the command that fetches.
pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    context_lines(report).iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    let style = style_of(report.verdict);
    writeln!(out, "{style}{}{style:#}: {}", report.verdict, summary_line(report))
}

/// What the run was compared with, and what it wrote.
fn context_lines(report: &Report) -> Vec<String> {
    let mut lines = Vec::from_iter(unrecorded_note(report));
    if let Some(run) = &report.packages_run {
        let LockFiles { checked, without_hashes, in_submodules, absent_submodules, since, removed } =
            &run.lock_files;
        let since = since.map(|id| format!(" since commit {}", id.to_hex_with_len(12)));
        let since = since.unwrap_or_default();
        for (what, files) in [
            (format!("checked{since}"), checked),
            ("not checked, for lack of hashes".into(), without_hashes),
            ("in a submodule, and checked only if you name it".into(), in_submodules),
            ("not searched for lock files, as it is not checked out".into(), absent_submodules),
            (format!("removed{since}"), removed),
        ] {
            if !files.is_empty() {
                lines.push(format!("{what}: {}", first(NAMED_FILES, files)));
            }
        }
    }
    if let Some(source) = &report.source {
        let SourceInfo { commit, clone, has_other_clones, tags, path, form, explained, .. } =
            source;
        let clone = if *has_other_clones { format!(" in {clone}") } else { String::new() };
        let tags = if tags.is_empty() { String::new() } else { format!(" ({})", first(FEW, tags)) };
        let path = if path.is_empty() { String::new() } else { format!("{path}/ of ") };
        lines.push(format!("compared with {path}commit {commit}{tags}{clone}, form {form}"));
        for (reason, paths) in explained {
            lines.push(format!("{reason} explains {}", first(FEW, paths)));
        }
    }
    lines.extend(columns::lines(report));
    if let Some(RepairInfo { directory, mended, added }) = &report.repair {
        for (verb, files) in [("mended", mended), ("added", added)] {
            lines.extend(files.iter().take(NAMED_FILES).map(|file| format!("{verb} {file}")));
            if files.len() > NAMED_FILES {
                lines.push(format!("{verb} {} more", grouped(files.len() - NAMED_FILES)));
            }
        }
        lines.push(format!("checked the copy in {directory}"));
    }
    lines
}

fn first(count: usize, names: &[String]) -> String {
    match names.split_at(names.len().min(count)) {
        (all, []) => all.join(", "),
        (first, rest) => format!("{} and {} more", first.join(", "), grouped(rest.len())),
    }
}

fn unrecorded_note(report: &Report) -> Option<String> {
    let is_compared = report.packages.as_ref()?.iter().any(|package| package.source.is_some());
    (is_compared && !report.packages_run.as_ref()?.has_repository_lines).then(|| {
        "each package was compared with the repository that it names; --write-accept FILE records those"
            .into()
    })
}

/// What the summary counts.
pub(super) fn unit(report: &Report) -> &'static str {
    match report {
        Report { columns: Some(_), .. } => "row",
        Report { packages: Some(_), .. } => "package",
        _ => "document",
    }
}

fn summary_line(report: &Report) -> String {
    let summary = &report.summary;
    let passing = || report.findings.iter().filter(|finding| !finding.fails());
    let warnings = passing().count();
    let lowered = passing().filter(|finding| finding.class != finding.code.class()).count();
    // One warning stands for all of those.
    let allowed = lowered.saturating_sub(summary.unpinned.min(1));
    let mut parts = Vec::new();
    let is_of_packages = report.packages.is_some();
    if is_of_packages && summary.documents == 0 && report.verdict == Verdict::Verified {
        parts.push("no package was added or changed".into());
    } else if report.source.is_some() {
        parts.push(counted(report.findings.len() - warnings, "finding") + " in the archive");
        if summary.waived > 0 {
            parts.push("which passes only as waived".into());
        }
    } else {
        let documents = counted(summary.documents, unit(report));
        parts.push(format!("{} of {documents} verified", grouped(summary.verified)));
        for (count, outcome) in [
            (summary.mismatch, "mismatch"),
            (summary.invalid, "invalid"),
            (summary.unverifiable, "unverifiable"),
            (summary.waived, "waived"),
            (summary.empty, "empty"),
        ] {
            if count > 0 {
                parts.push(format!("{} {outcome}", grouped(count)));
            }
        }
    }
    if let (Some(covered), Some(all)) = (summary.commits_covered, summary.commits_in_range) {
        parts.push(format!("{} of {} covered", grouped(covered), counted(all, "commit")));
        if report.verdict == Verdict::Verified && covered < all {
            parts.push("the rest waived".into());
        }
    }
    let whole = if is_of_packages { "package" } else { "file" };
    for (count, noun, verb) in [
        (summary.skipped - summary.skipped_events, whole, " skipped"),
        (summary.skipped_events, "other event", " skipped"),
        (summary.accepted, "finding", " accepted"),
        (allowed, "finding", " allowed"),
        (warnings - lowered, "warning", ""),
        (summary.unpinned, "unpinned reference", ""),
    ] {
        if count > 0 {
            parts.push(counted(count, noun) + verb);
        }
    }
    parts.join(", ")
}

pub(super) fn style_of(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Verified => AnsiColor::Green,
        Verdict::Mismatch | Verdict::Invalid => AnsiColor::Red,
        Verdict::Unverifiable => AnsiColor::Magenta,
    };
    colour.on_default().bold()
}
