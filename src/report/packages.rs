//! The packages of a report, and their lines for a terminal or a log.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use anstyle::AnsiColor;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Report, Reported, SourceInfo, Verdict, closing, human};
use crate::finding::Code;
use crate::policy::PackagesSeen;
use crate::text::{counted, grouped, printable};

/// How many different hints are shown for one code.
const HINTS: usize = 3;
/// How many of the commands that fetch are shown.
const COMMANDS: usize = 10;
/// A longer name or URL pushes the rest of its own line aside, and no other.
const WIDEST_COLUMN: usize = 48;

/// One package of a lock file, or one package file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PackageInfo {
    /// Its name, or whatever stands for an entry or a file that cannot be read.
    pub name: String,
    /// Its version; empty if it has none.
    pub version: String,
    /// Its own verdict.
    pub verdict: Verdict,
    /// Whether it passes only through a waiver.
    pub waived: bool,
    /// The repository that the accept file records, or else the one that the package names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// What it was compared with. Of several files, this is about the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceInfo>,
    /// Where its findings are among the report's.
    #[serde(skip)]
    pub(crate) findings: Range<usize>,
}

impl PackageInfo {
    /// `NAME@VERSION`.
    pub(crate) fn title(&self) -> String {
        match &*self.version {
            "" => self.name.clone(),
            version => format!("{}@{version}", self.name),
        }
    }
}

/// What a report keeps of a run of `packages`, beyond its JSON.
#[derive(Clone, Debug, Default)]
pub(crate) struct PackagesRun {
    pub seen: PackagesSeen,
    pub has_repository_lines: bool,
    /// Whether it may pass with nothing compared: all is unchanged, or has its line in the accept file.
    pub needs_no_comparison: bool,
    pub lock_files: closing::LockFiles,
}

pub(super) fn write(report: &Report, verbose: bool, out: &mut impl Write) -> io::Result<()> {
    let packages = report.packages.as_deref().unwrap_or_default();
    let mut rest = report.clone();
    rest.fetch = None;
    if !verbose {
        // These are about the run, not about a package.
        rest.findings.retain(|finding| finding.package.is_none());
    }
    human::write_findings(&rest, verbose, out)?;

    let is_shown = |package: &&PackageInfo| verbose || package.verdict != Verdict::Verified;
    let mut shown: Vec<_> = packages.iter().filter(is_shown).collect();
    shown.sort_by_key(|package| {
        (package.verdict == Verdict::Verified, package.verdict.exit_status(), !package.waived)
    });
    write_lines(report, &shown, out)?;
    if !verbose {
        write_tags_elsewhere(&report.findings, out)?;
        write_hints(&report.findings, out)?;
    }
    if let Some(fetch) = &report.fetch {
        writeln!(out, "To fetch what is missing, pass --fetch, or run:")?;
        let fetch = printable(fetch).replace("; git ", "\ngit ");
        let shown = if verbose { usize::MAX } else { COMMANDS };
        fetch.lines().take(shown).try_for_each(|command| writeln!(out, "    {command}"))?;
        if let hidden @ 1.. = fetch.lines().skip(shown).count() {
            writeln!(out, "    ... and {} more; --verbose shows all", grouped(hidden))?;
        }
        writeln!(out)?;
    }
    closing::write(report, out)
}

fn write_lines(report: &Report, shown: &[&PackageInfo], out: &mut impl Write) -> io::Result<()> {
    let cells = |package: &PackageInfo| {
        let repository = package.repository.clone().unwrap_or_else(|| "-".into());
        [printable(&package.title()).into_owned(), repository]
    };
    let [names, urls] = [0, 1].map(|column| {
        let widths = shown.iter().map(|package| cells(package)[column].chars().count());
        widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or_default()
    });
    for package in shown {
        let [name, url] = cells(package);
        let word = if package.waived { "waived".into() } else { package.verdict.to_string() };
        let findings = report.findings.get(package.findings.clone()).unwrap_or_default();
        let reason = reason(package, findings);
        let style = closing::style_of(package.verdict);
        let line = format!("{name:names$}  {url:urls$}  {}", printable(&reason));
        writeln!(out, "{style}{word:12}{style:#}  {}", line.trim_end())?;
    }
    if shown.is_empty() { Ok(()) } else { writeln!(out) }
}

/// The worst finding, or else what the package was compared with.
fn reason(package: &PackageInfo, findings: &[Reported]) -> String {
    let failing = || findings.iter().filter(|finding| finding.fails());
    match (failing().min_by_key(|finding| finding.class), &package.source) {
        (Some(worst), _) => match failing().count() - 1 {
            0 => format!("{}: {}", worst.code, worst.message),
            more => format!("{}: {} (and {} more)", worst.code, worst.message, grouped(more)),
        },
        (None, Some(SourceInfo { commit, tags, .. })) => match tags.as_slice() {
            [tag] => format!("commit {commit:.12} ({tag})"),
            _ => format!("commit {commit:.12}"),
        },
        (None, None) => String::new(),
    }
}

/// Whoever reviews a package at its tag should know if that is not where it came from.
fn write_tags_elsewhere(findings: &[Reported], out: &mut impl Write) -> io::Result<()> {
    let style = AnsiColor::Yellow.on_default().bold();
    let is_noted = |finding: &&Reported| finding.code == Code::TagElsewhere && !finding.fails();
    let noted = Vec::from_iter(findings.iter().filter(is_noted));
    for Reported { package, code, message, .. } in &noted {
        let line = format!("{}  {code}: {message}", package.as_deref().unwrap_or_default());
        writeln!(out, "{style}{:12}{style:#}  {}", "warning", printable(&line))?;
    }
    if noted.is_empty() { Ok(()) } else { writeln!(out) }
}

/// What to do, once for all the packages that it helps.
fn write_hints(findings: &[Reported], out: &mut impl Write) -> io::Result<()> {
    let mut by_code: BTreeMap<(_, Code), Vec<&str>> = BTreeMap::new();
    for finding in findings.iter().filter(|finding| finding.fails() && finding.package.is_some()) {
        let hints = by_code.entry((finding.class, finding.code)).or_default();
        // The command that fetches stands once, further down.
        let hint = finding.hint.as_deref().filter(|_| finding.lacks.is_empty());
        hints.extend(hint.filter(|hint| hints.len() <= HINTS && !hints.contains(hint)));
    }
    for ((_, code), hints) in &by_code {
        let remedy = hints.is_empty().then(|| remedy(*code));
        for hint in hints.iter().take(HINTS).chain(&remedy) {
            writeln!(out, "help: {code}: {}", printable(hint))?;
        }
        if hints.len() > HINTS {
            writeln!(out, "help: {code}: ... and the like for the other packages")?;
        }
    }
    if !by_code.is_empty() {
        let count = counted(findings.len(), "finding");
        writeln!(out, "help: --verbose shows every package, and the {count} in full\n")?;
    }
    Ok(())
}

/// The general remedy for some codes is `--allow`, which here would pass every later package too.
fn remedy(code: Code) -> &'static str {
    match code {
        Code::FilesNotFound => "pass --fetch, or name a directory with the other files with --from",
        Code::MissingBlob => "pass --fetch, or run the suggested `git fetch`",
        Code::UnprovenLock | Code::WrongExecutableBit => {
            "review it, and record it with --write-accept FILE"
        }
        _ => code.remedy(),
    }
}
