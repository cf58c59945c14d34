//! `git-crosscheck table`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use jiff::tz::TimeZone;

use super::fetch::FetchFlags;
use super::reporting::Reporting;
use super::{Clones, Terminal, input_at};
use crate::table::{check_and_list_wants, is_panic_expected};
use crate::{Fact, Filter, Input, Mapping, TableOptions, Verdict};

const EXAMPLES: &str = "\
Examples:
  git-crosscheck table --repo ../clone commits.csv
  git-crosscheck table --column author-time=date --column subject=message commits.csv
  git-crosscheck table --clones ~/src --column commit=base_commit --column patch=patch tasks.parquet

Facts:
  commit, repository, tree, parents, first-parent, message, subject, tag, contains, lacks, patch,
  author, author-name, author-email, author-time, and the same for committer,
  files, file-count, additions, deletions, path, old-path, blob, old-blob, mode, old-mode, change,
  none";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Table {
    /// CSV, TSV, JSON Lines, a JSON array or Parquet, also compressed, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    /// Say what a column holds. COLUMN is a header, a number from 1, or a JSON Pointer
    #[arg(long = "column", value_name = "FACT=COLUMN")]
    columns: Vec<Mapping>,
    /// The first row is data; name columns by their numbers
    #[arg(long)]
    no_header: bool,
    /// Fail unless every commit in RANGE, such as main, v1..v2 or --all, has a verified row
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    covers: Vec<String>,
    /// The zone of times that have none, such as America/Los_Angeles
    /// [default: UTC or each person's own, whichever a column is in]
    #[arg(long, value_name = "NAME", value_parser = super::dumps::parse_zone)]
    time_zone: Option<TimeZone>,
    /// Check only files and members that match GLOB
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Skip files and members that match GLOB
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    #[command(flatten)]
    clones: Clones,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    reporting: Reporting,
}

impl Table {
    pub fn run(self, terminal: &Terminal) -> Result<Verdict> {
        hide_expected_panics();
        let names_repositories =
            self.fetch.is_given() || self.columns.iter().any(|it| it.fact == Fact::Repository);
        let mut options = TableOptions {
            policy: self.reporting.begin(&self.inputs, &self.clones.repos)?,
            columns: self.columns,
            has_header: !self.no_header,
            clones: self.fetch.directory().filter(|_| names_repositories),
            time_zone: self.time_zone,
            covers: self.covers,
            filter: Filter::new(&self.include, &self.exclude)?,
            limits: self.clones.limits(),
            jobs: self.clones.jobs,
            ..TableOptions::default()
        };
        let repos = match self.clones.open() {
            Err(_)
                if names_repositories
                    && self.clones.repos.is_empty()
                    && options.covers.is_empty() =>
            {
                Vec::new()
            }
            repos => repos?,
        };
        let mut fetcher = self.fetch.fetcher()?;
        let input = |path: &PathBuf| {
            if fetcher.is_some() { readable_again(path) } else { Ok(input_at(path)) }
        };
        let inputs = self.inputs.iter().map(input).collect::<Result<Vec<_>>>()?;

        let report = loop {
            let failures = fetcher.as_ref().map(|fetcher| &fetcher.failures);
            let check = || check_and_list_wants(&repos, &inputs, &options, failures);
            let (report, wanted) = terminal.with_progress(&options.progress, check);
            if !fetcher.as_mut().is_some_and(|fetcher| fetcher.fetch(&wanted, terminal)) {
                break report;
            }
            options.progress = Default::default();
        };
        self.reporting.finish(report, &self.inputs, terminal)
    }
}

/// A damaged Parquet file can make its library panic. The report says so in plainer words.
fn hide_expected_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !is_panic_expected() {
            print(panic);
        }
    }));
}

/// Each fetch is followed by another check, so a pipe is held in memory.
fn readable_again(path: &Path) -> Result<Input> {
    let input = input_at(path);
    if matches!(input, Input::Path(_)) && (path.is_file() || path.is_dir() || !path.exists()) {
        return Ok(input);
    }
    let mut content = Vec::new();
    let read: io::Result<_> = input.raw_content().and_then(|mut it| it.read_to_end(&mut content));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Input::Bytes { name: input.name().into(), content: content.into() })
}
