//! `git-crosscheck table`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use jiff::tz::TimeZone;

use super::fetch::FetchFlags;
use super::reporting::Reporting;
use super::{Clones, Globs, Terminal, input_at, parse_zone};
use crate::output::{Existing, is_same_file};
use crate::{
    CopyOptions, Fact, Mapping, TableOptions, Verdict, check_tables, copy_table,
    fetch_and_check_tables, fetch_and_copy_table,
};

const EXAMPLES: &str = "\
Examples:
  git-crosscheck table --repo ../clone commits.csv
  git log --stat | git-crosscheck table -
  git-crosscheck table --column author-time=date --column subject=message commits.csv
  git-crosscheck table --require author_name --repair-to mended.csv commits.csv
  git-crosscheck table --clones ~/src --column commit=base_commit --column patch=patch tasks.parquet

Facts:
  commit, repository, tree, parents, first-parent, message, subject, tag, contains, lacks, patch,
  author, author-name, author-email, author-time, and the same for committer,
  files, file-count, additions, deletions, path, old-path, blob, old-blob, mode, old-mode, change,
  diff, stat, refs, note, extra-headers, none";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("copy").multiple(true))]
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
    /// Fail each row whose cell in COLUMN is empty
    #[arg(long = "require", value_name = "COLUMN")]
    required: Vec<String>,
    /// Print the number of each failing row, in place of the report
    #[arg(long, conflicts_with = "list_missing")]
    list_failing: bool,
    /// Write the rows that pass to FILE; with --repair-to, those of the mended copy
    #[arg(long, value_name = "FILE", group = "copy")]
    passing_to: Option<PathBuf>,
    /// Write a copy with the false cells mended to FILE, and check that
    #[arg(long, value_name = "FILE", group = "copy")]
    repair_to: Option<PathBuf>,
    /// Let a copy replace a file that has other content
    #[arg(long, requires = "copy")]
    force: bool,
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
    pub fn run(mut self, terminal: &Terminal) -> Result<Verdict> {
        hide_expected_panics();
        self.reporting.list_failing = self.list_failing;
        let copies = self.copies()?;
        let names_repositories = self.fetch.is_given()
            || self.columns.iter().any(|column| column.fact == Fact::Repository);
        let options = TableOptions {
            run: self.clones.run_options(self.reporting.begin(&self.inputs, &self.clones.repos)?),
            columns: self.columns,
            required: self.required,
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
        let report = terminal.with_progress(&options.progress, |notes| {
            let Some(copies) = &copies else {
                return Ok(match &fetch {
                    Some(fetch) => fetch_and_check_tables(&repos, &inputs, &options, fetch, notes)?,
                    None => check_tables(&repos, &inputs, &options),
                });
            };
            let report = match &fetch {
                Some(fetch) => {
                    fetch_and_copy_table(&repos, &inputs, &options, copies, fetch, notes)
                }
                None => copy_table(&repos, &inputs, &options, copies),
            };
            report.context("cannot write the copy")
        })?;
        self.reporting.finish(report, &self.inputs, terminal)
    }

    /// `None` if no copy is to be written.
    fn copies(&self) -> Result<Option<CopyOptions>> {
        let files = Vec::from_iter(self.passing_to.iter().chain(&self.repair_to).cloned());
        if files.is_empty() || self.reporting.list_missing {
            return Ok(None);
        }
        let is_stdout = |file: &PathBuf| {
            file == "-" || file != "/dev/null" && is_same_file(file, "/dev/stdout".as_ref())
        };
        ensure!(
            !files.iter().any(is_stdout),
            "standard output is for the report; name a file for the copy"
        );
        self.reporting.protect(&files, "a copy of the table")?;
        super::clean_up_on_interrupt();
        Ok(Some(CopyOptions {
            passing_to: self.passing_to.clone(),
            repair_to: self.repair_to.clone(),
            existing: if self.force { Existing::Replace } else { Existing::Keep },
        }))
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
