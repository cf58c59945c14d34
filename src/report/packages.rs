//! The packages of a report, and their lines for a terminal or a log.

mod changes;
mod review;

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::ops::Range;

use anstyle::AnsiColor;
use schemars::JsonSchema;
use serde::Serialize;

use self::changes::Diff;
pub use self::review::{Baseline, Change, ChangeKind, Review};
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
/// The packages share about this many rows of changes, and this many lines of diffs.
const ROWS: usize = 24;
const DIFF_LINES: usize = 300;
/// How many packages get a line though they pass and have only their commits' code to show.
const QUIET: usize = 10;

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
    /// What is new in it, under `--since` or `--trust`, or if no commit has its version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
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

    fn word(&self) -> String {
        if self.waived { "waived".into() } else { self.verdict.to_string() }
    }

    fn findings_in<'a>(&self, report: &'a Report) -> &'a [Reported] {
        report.findings.get(self.findings.clone()).unwrap_or_default()
    }

    /// The worst change that gets a row.
    fn worst_change(&self) -> Option<&Change> {
        changes::named(self.review.as_ref()?).next()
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
    // The lines that a bump makes stale must not push its changes off the first screen.
    let has_reviews = !verbose && packages.iter().any(|package| package.review.is_some());
    if !has_reviews {
        human::write_findings(&rest, verbose, out)?;
    }
    let (shown, hidden) = shown(report, verbose);
    write_lines(report, &shown, hidden, verbose, out)?;
    let with_diffs = Vec::from_iter(
        shown
            .iter()
            .map(|package| diffs(report, package, verbose))
            .zip(&shown)
            .filter(|(diffs, _)| !diffs.is_empty()),
    );
    let room = if verbose { usize::MAX } else { DIFF_LINES / with_diffs.len().max(1) };
    for (diffs, package) in &with_diffs {
        writeln!(out, "diff of {}:", printable(&package.title()))?;
        human::write_diff(&changes::diff_lines(diffs, room.max(1)), out)?;
    }
    if has_reviews {
        human::write_findings(&rest, verbose, out)?;
    }
    if let lines @ [_, ..] = &accept_lines(report)[..] {
        writeln!(out, "{FULL_RUN_NEEDS}")?;
        lines.iter().try_for_each(|line| writeln!(out, "    {line}"))?;
        writeln!(out)?;
    }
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

pub(super) const FULL_RUN_NEEDS: &str = "Once the built files are reviewed, a run without --since needs this in the accept file (--write-accept adds it):";

/// Safe to display.
pub(super) fn accept_lines(report: &Report) -> Vec<String> {
    let reviews = report.packages.iter().flatten().flat_map(|package| &package.review);
    reviews.flat_map(|review| &review.accept).map(|line| printable(line).into()).collect()
}

/// The packages that get a line, the worst first, and how many more only changed as their commits did.
fn shown(report: &Report, verbose: bool) -> (Vec<&PackageInfo>, usize) {
    let is_notable = |package: &PackageInfo| {
        let has_lost_files = package.review.as_ref().is_some_and(|review| !review.gone.is_empty());
        package.verdict != Verdict::Verified || package.worst_change().is_some() || has_lost_files
    };
    let is_bump = |package: &PackageInfo| {
        package.review.as_ref().is_some_and(|review| review.baseline == Baseline::Locked)
    };
    let mut shown = Vec::from_iter(report.packages.iter().flatten());
    shown.retain(|package| verbose || is_notable(package) || is_bump(package));
    shown.sort_by_cached_key(|package| {
        let changes = package.review.iter().flat_map(changes::named);
        let worst = changes.map(|one| (one.kind != ChangeKind::InstallScript, one.urgency())).min();
        // What is refuted and has no rows is quickly read.
        let is_refuted = package.verdict == Verdict::Mismatch && worst.is_none();
        let first = (package.verdict == Verdict::Verified, !is_refuted, worst.is_none());
        (first, worst, package.verdict.exit_status(), !package.waived)
    });
    let quiet = shown.iter().filter(|package| !verbose && !is_notable(package)).count();
    let hidden = quiet.saturating_sub(QUIET);
    shown.truncate(shown.len() - hidden);
    (shown, hidden)
}

/// The rest of a package's line, and the rows below it.
fn describe(report: &Report, package: &PackageInfo, rows: usize) -> (String, Vec<String>) {
    let findings = package.findings_in(report);
    let Some(review) = &package.review else {
        return (reason(package, findings.iter()), Vec::new());
    };
    let (headline, mut rows) = (changes::headline(review), changes::rows(review, rows));
    let is_compared = matches!(review.baseline, Baseline::Locked | Baseline::Trusted);
    let is_listed =
        |finding: &&Reported| is_compared && finding.code == Code::ExtraFile && !rows.is_empty();
    let others =
        Vec::from_iter(findings.iter().filter(|finding| finding.fails() && !is_listed(finding)));
    let line = match (&others[..], package.verdict) {
        ([], Verdict::Verified) => headline,
        ([], _) => format!("{}: {headline}", Code::ExtraFile),
        _ => {
            let says_more = review.baseline != Baseline::None || !rows.is_empty();
            rows.splice(..0, says_more.then_some(headline));
            reason(package, others.into_iter())
        }
    };
    (line, rows)
}

/// Those of its changes, the worst first, then those of its other findings. If `verbose`, the
/// findings have shown their own.
fn diffs<'a>(report: &'a Report, package: &'a PackageInfo, verbose: bool) -> Vec<Diff<'a>> {
    let failing = package.findings_in(report).iter().filter(|finding| verbose || finding.fails());
    let of_findings = failing.filter_map(|finding| finding.diff.as_deref());
    let changes = package.review.iter().flat_map(|review| &review.changes);
    let mut seen = HashSet::<&str>::from_iter(of_findings.clone().filter(|_| verbose));
    let of_changes = changes
        .filter_map(|change| Some(Diff { text: change.diff.as_deref()?, gains: &change.gains }));
    let all = of_changes.chain(of_findings.map(|text| Diff { text, gains: &[] }));
    all.filter(|diff| !diff.text.is_empty() && seen.insert(diff.text)).collect()
}

/// For a job summary: a block of lines on each package that has a review, with its diffs.
pub(super) fn reviews(report: &Report) -> impl Iterator<Item = Vec<String>> {
    let (shown, _) = shown(report, false);
    shown.into_iter().filter(|package| package.review.is_some()).map(|package| {
        let (line, rows) = describe(report, package, ROWS);
        let mut lines = vec![format!("{}  {}  {line}", package.word(), package.title())];
        lines.extend(rows.iter().map(|row| format!("  {row}")));
        let diffs = changes::diff_lines(&diffs(report, package, false), DIFF_LINES);
        lines.extend(diffs.iter().map(|line| format!("| {}", line.replace('\t', "    "))));
        lines.iter().map(|line| printable(line).into()).collect()
    })
}

fn write_lines(
    report: &Report,
    shown: &[&PackageInfo],
    hidden: usize,
    verbose: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let with_rows = shown.iter().filter(|package| package.worst_change().is_some()).count();
    let rows = if verbose { usize::MAX } else { (ROWS / with_rows.max(1)).max(4) };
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
        let (word, (reason, rows)) = (package.word(), describe(report, package, rows));
        let style = closing::style_of(package.verdict);
        let line = format!("{name:names$}  {url:urls$}  {}", printable(&reason));
        writeln!(out, "{style}{word:12}{style:#}  {}", line.trim_end())?;
        rows.iter().try_for_each(|row| writeln!(out, "    {}", printable(row)))?;
    }
    if hidden > 0 {
        writeln!(
            out,
            "... and {} more with only proven changes; --verbose shows all",
            grouped(hidden)
        )?;
    }
    if shown.is_empty() { Ok(()) } else { writeln!(out) }
}

/// The worst finding, or else what the package was compared with.
fn reason<'a>(
    package: &PackageInfo,
    findings: impl Iterator<Item = &'a Reported> + Clone,
) -> String {
    let failing = || findings.clone().filter(|finding| finding.fails());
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
