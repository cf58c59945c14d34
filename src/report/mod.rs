//! The result of a run, and its output formats.

mod closing;
mod columns;
mod diff;
mod fetch_command;
mod finding;
mod github;
mod human;
mod junit;
mod order;
mod packages;
mod remedy;
mod sarif;
mod tally;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;

pub(crate) use self::closing::LockFiles;
pub(crate) use self::columns::WrongColumn;
pub use self::columns::*;
pub(crate) use self::fetch_command::suggest as suggest_fetch;
pub use self::finding::Reported;
use self::order::worst_first;
pub(crate) use self::packages::PackagesRun;
pub use self::packages::{Baseline, Change, ChangeKind, PackageInfo, Review};
pub(crate) use self::tally::Tally;
use crate::finding::remedy::Fetch;
use crate::finding::{Class, Finding};
use crate::json::style;
use crate::policy::{AcceptFile, AcceptList};
use crate::text::is_escaped_in_json;

const PROGRAM: &str = env!("CARGO_PKG_NAME");

/// The result of a check. It serializes as the JSON report.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format. Later releases may add fields and codes without raising it.
    pub version: u32,
    /// The verdict of the whole run.
    pub verdict: Verdict,
    /// How many documents had each verdict.
    pub summary: Summary,
    /// What a source archive was compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceInfo>,
    /// Each package that was not skipped, in the order of the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packages: Option<Vec<PackageInfo>>,
    /// What a repair changed. The rest of the report is then about the mended copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<RepairInfo>,
    /// Which columns of the tables were checked, and how.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<Columns>,
    /// The copies of a table that were written. After a repair, the rest of the report is about the
    /// mended one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<TableCopy>,
    /// One shell command that fetches all that the run lacked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fetch: Option<Arc<str>>,
    /// Every finding that was not accepted, in the order of the input.
    pub findings: Vec<Reported>,
    #[serde(skip)]
    missing: std::sync::OnceLock<Vec<String>>,
    #[serde(skip)]
    accepted: Vec<Finding>,
    #[serde(skip)]
    packages_run: Option<PackagesRun>,
}

/// The first class that occurs among the findings of a document or a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Something was checked, and every claim is proven or was waived.
    Verified,
    /// The clone proves a claim false.
    Mismatch,
    /// Some input cannot be read, or nothing was checked.
    Invalid,
    /// This clone can neither prove nor refute some claim.
    Unverifiable,
}

/// Counts of documents. `documents` is the sum of `verified`, `mismatch`, `invalid`,
/// `unverifiable`, `waived` and `empty`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// All documents, readable or not.
    pub documents: usize,
    /// Those whose every claim is proven.
    pub verified: usize,
    /// Those with a false claim.
    pub mismatch: usize,
    /// Those that cannot be read.
    pub invalid: usize,
    /// Those with a claim that cannot be decided.
    pub unverifiable: usize,
    /// Those that pass only through a waiver.
    // Optional in the schema, since reports of earlier releases lack it.
    #[schemars(skip_serializing_if = "added_later")]
    pub waived: usize,
    /// Those of the waived that were not read or not found.
    pub allowed: usize,
    /// Empty answers, which prove nothing.
    pub empty: usize,
    /// Files that were left out, by a filter or as metadata; or packages that are unchanged, or
    /// members of the project.
    pub skipped: usize,
    /// The events among them, which are no pushes.
    #[serde(skip)]
    pub(crate) skipped_events: usize,
    /// References to a tag or a branch alone, in files that were found and not named. They pass.
    #[serde(skip_serializing_if = "is_zero")]
    pub unpinned: usize,
    /// Findings that the accept file passed.
    pub accepted: usize,
    /// The commits in the range that had to be covered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commits_in_range: Option<usize>,
    /// Those of them that a verified document covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commits_covered: Option<usize>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// What a source archive was compared with.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceInfo {
    /// The commit's id.
    pub commit: String,
    /// The clone that was used.
    #[schemars(skip_serializing_if = "added_later")]
    pub clone: String,
    /// Whether there was a choice, so that a report for people should name the clone.
    #[serde(skip)]
    pub(crate) has_other_clones: bool,
    /// Why that commit was chosen, if neither the user nor the archive named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found_by: Option<String>,
    /// The clone's tags on that commit.
    pub tags: Vec<String>,
    /// The directory of the commit that the archive holds; empty for the root.
    pub path: String,
    /// The form of the tree that matched, or came nearest.
    pub form: String,
    /// The paths that differ from the commit's for a good reason, such as `export-ignore`, by reason.
    pub explained: BTreeMap<String, Vec<String>>,
}

/// What a repair changed.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RepairInfo {
    /// Where the mended copy is.
    pub directory: String,
    /// The files in which a dump was written anew.
    pub mended: Vec<String>,
    /// The dumps that were added to close gaps.
    pub added: Vec<String>,
}

/// A way to write a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For people, with ANSI colours. Findings with one cause are grouped unless `verbose`.
    Human {
        /// Show every finding in full.
        verbose: bool,
    },
    /// The report as JSON.
    Json,
    /// JUnit XML.
    Junit,
    /// SARIF 2.1.0.
    Sarif,
    /// Workflow commands that annotate files on GitHub.
    Github,
    /// A job summary, with the first findings of each code.
    Markdown,
}

impl Verdict {
    pub(crate) fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        match findings.into_iter().map(|finding| finding.class).min() {
            Some(Class::Mismatch) => Self::Mismatch,
            Some(Class::Invalid) => Self::Invalid,
            Some(Class::Unverifiable) => Self::Unverifiable,
            Some(Class::Warning) | None => Self::Verified,
        }
    }

    /// The program's exit status for this verdict.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Verified => 0,
            Self::Mismatch => 1,
            Self::Invalid => 2,
            Self::Unverifiable => 3,
        }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Verified => f.pad("verified"),
            Self::Mismatch => Class::Mismatch.fmt(f),
            Self::Invalid => Class::Invalid.fmt(f),
            Self::Unverifiable => Class::Unverifiable.fmt(f),
        }
    }
}

impl Report {
    /// Writes the report in `format`.
    pub fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()> {
        match format {
            Format::Human { verbose } if self.packages.is_some() => {
                packages::write(self, verbose, out)
            }
            Format::Human { verbose } => human::write(self, verbose, out),
            Format::Json => style::write(out, self, PrettyFormatter::new(), is_escaped_in_json),
            Format::Junit => junit::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Github => github::write_annotations(self, out),
            Format::Markdown => github::write_summary(self, out),
        }
    }

    /// Writes the report for people without its summary.
    pub(crate) fn write_findings(&self, verbose: bool, out: &mut impl Write) -> io::Result<()> {
        human::write_findings(self, verbose, out)
    }

    /// The ids and refspecs that the run lacked, as `git fetch --stdin` reads them.
    pub fn missing(&self) -> Vec<&str> {
        self.missing
            .get_or_init(|| fetch_command::wants(self.lacks()))
            .iter()
            .map(String::as_str)
            .collect()
    }

    fn lacks(&self) -> impl Iterator<Item = &crate::finding::Lack> {
        self.findings.iter().flat_map(|finding| &finding.lacks)
    }

    /// Suggests to fetch by piping `lister`, a command that prints [`Self::missing`], where that
    /// list is too long for a command line.
    pub(crate) fn suggest_fetch_through(&mut self, lister: &str) {
        // Each finding repeats the command, so one that names every input would square the report.
        const LONGEST_LISTER: usize = 500;
        if lister.len() > LONGEST_LISTER || self.packages.is_some() {
            return;
        }
        self.fetch = fetch_command::command_for(self.lacks(), Some(lister));
        let words = |command| Arc::from(remedy::words(&Fetch::Missing(command).into()));
        let hint = self.fetch.clone().map(words);
        for finding in
            self.findings.iter_mut().filter(|one| fetch_command::can_be_fetched(&one.lacks))
        {
            finding.hint.clone_from(&hint);
        }
    }

    /// `previous`, brought up to date with this run's failures.
    pub fn accept_file(&self, previous: &AcceptList) -> AcceptFile {
        let seen = self.packages_run.as_ref().map(|run| &run.seen);
        let standing = Vec::from_iter(self.findings.iter().map(Reported::to_accept));
        previous.updated(standing.iter().chain(&self.accepted), seen)
    }
}
