//! `git-crosscheck table`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jiff::tz::TimeZone;

use super::fetch::FetchFlags;
use super::reporting::Reporting;
use super::{Clones, Globs, Terminal, input_at, parse_zone};
use crate::{Fact, Mapping, TableOptions, Verdict, check_tables, fetch_and_check_tables};

const EXAMPLES: &str = "\
Examples:
  git-crosscheck table --repo ../clone commits.csv
  git log --stat | git-crosscheck table -
  git-crosscheck table --column author-time=date --column subject=message commits.csv
  git-crosscheck table --clones ~/src --column commit=base_commit --column patch=patch tasks.parquet

Facts:
  commit, repository, tree, parents, first-parent, message, subject, tag, contains, lacks, patch,
  author, author-name, author-email, author-time, and the same for committer,
  files, file-count, additions, deletions, path, old-path, blob, old-blob, mode, old-mode, change,
  diff, stat, refs, note, extra-headers, none";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Table {
    /// CSV, TSV, JSON, Parquet, Excel or the text of `git log`, also compressed, or - for standard
    /// input
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    /// Say what a column holds. COLUMN is a header, a number from 1, or a JSON Pointer
    #[arg(long = "column", value_name = "FACT=COLUMN")]
    columns: Vec<Mapping>,
    /// Make a row of each value at this JSON Pointer, in which * is each element, as in '/commits/*'
    #[arg(long, value_name = "POINTER")]
    at: Option<String>,
    /// The first row is data; name columns by their numbers
    #[arg(long)]
    no_header: bool,
    /// Fail unless every commit in RANGE, such as main, v1..v2 or --all, has a verified row
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    covers: Vec<String>,
    /// The zone of times that have none, such as America/Los_Angeles
    /// [default: UTC or each person's own, whichever a column is in]
    #[arg(long, value_name = "NAME", value_parser = parse_zone)]
    time_zone: Option<TimeZone>,
    #[command(flatten)]
    globs: Globs,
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
        let names_repositories = self.fetch.is_given()
            || self.columns.iter().any(|column| column.fact == Fact::Repository);
        let options = TableOptions {
            run: self.clones.run_options(self.reporting.begin(&self.inputs, &self.clones.repos)?),
            columns: self.columns,
            has_header: !self.no_header,
            at: self.at,
            clones: self.fetch.directory().filter(|_| names_repositories),
            time_zone: self.time_zone,
            covers: self.covers,
            filter: self.globs.filter()?,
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
        let inputs = Vec::from_iter(self.inputs.iter().map(|path| input_at(path)));
        let fetch = self.fetch.options()?;
        let report = terminal.with_progress(&options.progress, |notes| match &fetch {
            Some(fetch) => fetch_and_check_tables(&repos, &inputs, &options, fetch, notes),
            None => Ok(check_tables(&repos, &inputs, &options)),
        })?;
        self.reporting.finish(report, &self.inputs, terminal)
    }
}

/// A damaged Parquet file can make its library panic. The report says so in plainer words.
fn hide_expected_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::table::is_panic_expected() {
            print(panic);
        }
    }));
}
