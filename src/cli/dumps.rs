//! `git-crosscheck dumps`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use jiff::tz::TimeZone;

use super::reporting::Reporting;
use super::{Clones, Globs, Terminal, input_at, parse_size, parse_zone};
use crate::output::Existing;
use crate::{DEFAULT_RENAME_LIMIT, Dialect, DumpsOptions, Verdict, check_dumps, repair_dumps};

const EXAMPLES: &str = "\
Examples:
  git-crosscheck dumps --repo ../clone dumps/
  git-crosscheck dumps --covers main dumps.tar.zst
  git-crosscheck dumps --dialect github --at /body --list-failing scraped/
  git-crosscheck dumps --covers main --repair-to mended/ dumps/
  git-crosscheck dumps --format junit --output report.xml --exclude README.md dumps/";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Dumps {
    /// Files, directories or archives of responses, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Fail unless every commit in RANGE, such as main, v1..v2 or 'main --no-merges -- src', has a verified dump
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    covers: Vec<String>,
    /// Require the documents of this server [default: each document's content decides]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    dialect: Option<DialectName>,
    /// Find each response at this JSON Pointer inside its wrapper, such as /body
    #[arg(long, value_name = "POINTER", value_parser = parse_pointer, conflicts_with = "repair_to")]
    at: Option<String>,
    /// Print each failing file once, in place of the report
    #[arg(long, conflicts_with = "list_missing")]
    list_failing: bool,
    /// Also read and hash every blob that a document names
    #[arg(long)]
    deep: bool,
    /// Also require the entry order and the rename pairing of a current Gitiles
    #[arg(long)]
    strict: bool,
    /// The server's rename limit, for --strict and --repair-to; 0 is none
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RENAME_LIMIT)]
    rename_limit: usize,
    /// The zone of times that have none, such as America/Los_Angeles [default: UTC]
    #[arg(long, value_name = "NAME", value_parser = parse_zone)]
    time_zone: Option<TimeZone>,
    #[command(flatten)]
    globs: Globs,
    /// Write a mended copy of the inputs to DIR, and check that
    #[arg(long, value_name = "DIR")]
    repair_to: Option<PathBuf>,
    /// Let --repair-to replace files in DIR that have other content
    #[arg(long, requires = "repair_to")]
    force: bool,
    /// The most that one document may hold, after decompression
    #[arg(long, value_name = "SIZE", default_value = "512MiB", value_parser = parse_size)]
    max_document_size: u64,
    #[command(flatten)]
    clones: Clones,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(Clone, Copy, ValueEnum)]
enum DialectName {
    Gitiles,
    Github,
    Gitlab,
    #[value(alias = "forgejo")]
    Gitea,
}

impl Dumps {
    pub fn run(mut self, terminal: &Terminal) -> Result<Verdict> {
        self.reporting.list_failing = self.list_failing;
        let protect_copy =
            || self.reporting.protect(self.repair_to.as_slice(), "a file of the copy");
        protect_copy()?;
        let options = DumpsOptions {
            run: self.clones.run_options(self.reporting.begin(&self.inputs, &self.clones.repos)?),
            dialect: self.dialect.map(|name| match name {
                DialectName::Gitiles => Dialect::Gitiles,
                DialectName::Github => Dialect::GitHub,
                DialectName::Gitlab => Dialect::GitLab,
                DialectName::Gitea => Dialect::Gitea,
            }),
            at: self.at,
            deep: self.deep,
            strict: self.strict,
            rename_limit: self.rename_limit,
            time_zone: self.time_zone,
            covers: self.covers,
            filter: self.globs.filter()?,
            max_document_size: self.max_document_size.try_into().unwrap_or(usize::MAX),
        };

        let repos = self.clones.open()?;
        let inputs: Vec<_> = self.inputs.iter().map(|path| input_at(path)).collect();
        let existing = if self.force { Existing::Replace } else { Existing::Keep };
        let report = terminal.with_progress(&options.progress, |_| match &self.repair_to {
            Some(directory) if !self.reporting.list_missing => {
                super::clean_up_on_interrupt();
                repair_dumps(&repos, &inputs, directory, existing, &options)
                    .context("cannot write the copy")
            }
            _ => Ok(check_dumps(&repos, &inputs, &options)),
        })?;
        // Only now are the names of all its files known.
        protect_copy()?;
        self.reporting.finish(report, &self.inputs, terminal)
    }
}

fn parse_pointer(text: &str) -> Result<String, &'static str> {
    let is_pointer = text.is_empty() || text.starts_with('/');
    is_pointer
        .then(|| text.into())
        .ok_or("expected a JSON Pointer, which starts with /, such as /body")
}
