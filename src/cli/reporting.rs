//! What every check shares: waivers before a run, and reports after it.

mod lists;
mod overwrite;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use self::overwrite::{is_accept_file, is_report, refuse_to_replace};
use super::terminal::print_plain;
use super::{CodeParser, Terminal};
use crate::output::{self, Existing};
use crate::text::{counted, shell_word};
use crate::{AcceptFile, AcceptList, Code, Format, Policy, Report, Verdict};

const ONLY_AN_ACCEPT_FILE: &str = "--write-accept replaces only an accept file";
/// How many of the lines that `--write-accept` removed are shown without `--verbose`.
const REMOVED_SHOWN: usize = 20;

#[derive(Args)]
#[command(next_help_heading = "Reporting")]
pub struct Reporting {
    /// The report's format
    #[arg(long, value_name = "FORMAT", default_value = "human", ignore_case = true)]
    format: FormatName,
    /// Write the report to FILE; the terminal still gets the one for people
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Lower findings with this code to warnings
    #[arg(long, value_name = "CODE", value_parser = CodeParser, value_delimiter = ',', hide_possible_values = true)]
    allow: Vec<Code>,
    /// Make warnings with this code fail
    #[arg(long, value_name = "CODE", value_parser = CodeParser, value_delimiter = ',', hide_possible_values = true)]
    deny: Vec<Code>,
    /// Pass the findings that FILE records
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Record this run's failures in FILE, for --accept
    #[arg(long, value_name = "FILE")]
    write_accept: Option<PathBuf>,
    /// Print only what the clone lacks, for `git fetch --stdin`, and write no file. If the rows of a
    /// table name repositories that have no clone, print their URLs instead
    #[arg(long)]
    pub list_missing: bool,
    /// Whether standard output gets the failing files or rows, and no report.
    #[arg(skip)]
    pub list_failing: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FormatName {
    Human,
    Json,
    Junit,
    Sarif,
    Github,
}

impl Reporting {
    /// Validates the flags, and removes any earlier report, so that it cannot pass for this run's.
    pub fn begin(&self, inputs: &[PathBuf], repos: &[PathBuf]) -> Result<Policy> {
        if self.output.is_some() || self.write_accept.is_some() {
            super::clean_up_on_interrupt();
        }
        self.protect(inputs, "an input")?;
        let bundles: Vec<_> = repos.iter().filter(|repo| repo.is_file()).cloned().collect();
        self.protect(&bundles, "a bundle")?;
        if let Some(output) = self.output_file().filter(|_| !self.list_missing) {
            let mut accept_files = self.accept.iter().chain(&self.write_accept);
            if accept_files.any(|path| output::is_same_file(output, path)) {
                bail!("--output {} would overwrite the accept file", output.display());
            }
            if output.is_file() {
                output::clear(output)?;
            }
        }
        if let Some(code) = self.allow.iter().find(|code| !code.can_be_allowed()) {
            bail!("{code} cannot be allowed: a pass would then prove nothing");
        }
        if let Some(code) = self.allow.iter().find(|code| self.deny.contains(code)) {
            bail!("{code} is both allowed and denied");
        }
        let accept = self.accept.as_ref().map(AcceptList::read).transpose()?;
        Ok(Policy { allow: self.allow.clone(), deny: self.deny.clone(), accept })
    }

    /// Adds the repository lines of the file that `--write-accept` updates. Without them, it would record how
    /// a package compares with whichever repository that names.
    pub fn honour_recorded_lines(&self, policy: &mut Policy) -> Result<()> {
        if let Some(path) = self.write_accept.as_ref().filter(|path| path.is_file()) {
            let recorded = AcceptList::read(path).context(ONLY_AN_ACCEPT_FILE)?;
            policy.accept = Some(recorded.honoured_beside(policy.accept.take()));
        }
        Ok(())
    }

    /// Fails if a file that we are to write is in a Git directory, or is one of `paths` or a file
    /// under them. `what` names those in the message.
    pub fn protect(&self, paths: &[PathBuf], what: &str) -> Result<()> {
        if self.list_missing {
            return Ok(());
        }
        if let Some(path) = self.output_file() {
            refuse_to_replace("--output", path, is_report, paths, what)?;
        }
        if let Some(path) = &self.write_accept {
            refuse_to_replace("--write-accept", path, is_accept_file, paths, what)?;
        }
        Ok(())
    }

    /// Writes the report wherever it was asked for.
    pub fn finish(
        &self,
        mut report: Report,
        inputs: &[PathBuf],
        terminal: &Terminal,
    ) -> Result<Verdict> {
        if self.list_missing {
            lists::missing(&report, terminal)?;
            return Ok(report.verdict);
        }
        // A pipe could not be read a second time.
        let can_be_listed = inputs.iter().all(|input| input.is_file() || input.is_dir());
        if report.fetch.is_some() && can_be_listed && lists::without_clone(&report).is_none() {
            report.suggest_fetch_through(&this_command_listing_missing());
        }
        if let Some(path) = &self.write_accept {
            self.record(&report, path, terminal)?;
        }
        if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY")
            .filter(|path| self.format == FormatName::Github && !path.is_empty())
        {
            append_job_summary(&report, path.as_ref()).context("cannot write the job summary")?;
        }

        let format = match self.format {
            FormatName::Human => Format::Human { verbose: terminal.verbose },
            FormatName::Json => Format::Json,
            FormatName::Junit => Format::Junit,
            FormatName::Sarif => Format::Sarif,
            FormatName::Github => Format::Github,
        };
        if let Some(path) = self.output_file() {
            output::write_file(path, Existing::Replace, |out| write_plain(&report, format, out))
                .context("cannot write the report")?;
        }
        if self.list_failing {
            lists::failing(&report, terminal)?;
        } else if self.output_file().is_some() || self.format == FormatName::Human {
            terminal.print_human(&report)?;
        } else {
            print_plain(|out| write_plain(&report, format, out))?;
        }
        let verdict = report.verdict;
        // The process is about to end, and freeing a million findings takes long.
        std::mem::forget(report);
        Ok(verdict)
    }

    fn output_file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != "-" && path != "/dev/stdout")
    }

    fn record(&self, report: &Report, path: &Path, terminal: &Terminal) -> Result<()> {
        let previous = Some(path).filter(|path| path.is_file()).or(self.accept.as_deref());
        let previous = previous.map_or(Ok(AcceptList::default()), AcceptList::read);
        let previous = previous.context(ONLY_AN_ACCEPT_FILE)?;
        let AcceptFile { text, pinned, refused, repositories, removed } =
            report.accept_file(&previous);
        output::write_file(path, Existing::Replace, |out| out.write_all(text.as_bytes()))
            .context("cannot write the accept file")?;
        let path = path.to_string_lossy();
        let (mut count, word) = (counted(pinned, "finding"), shell_word(&path));
        if repositories > 0 {
            count += &format!(" and {}", counted(repositories, "repository line"));
        }
        terminal.note(&format!("recorded {count} in {path}; review it, then pass --accept {word}"));
        let shown = if terminal.verbose { removed.len() } else { removed.len().min(REMOVED_SHOWN) };
        for line in &removed[..shown] {
            terminal.note(&format!("removed a line that the run had no use for: {line}"));
        }
        if shown < removed.len() {
            terminal.note(&format!("removed {} more", counted(removed.len() - shown, "line")));
        }
        if refused > 0 {
            terminal.note(&format!("{} cannot be accepted", counted(refused, "finding")));
        }
        Ok(())
    }
}

fn write_plain(report: &Report, format: Format, mut out: &mut dyn Write) -> io::Result<()> {
    let Format::Human { .. } = format else { return report.write(format, &mut out) };
    let mut coloured = Vec::new();
    report.write(format, &mut coloured)?;
    anstream::adapter::strip_bytes(&coloured).try_for_each(|text| out.write_all(text))
}

fn append_job_summary(report: &Report, path: &Path) -> io::Result<()> {
    let mut out = BufWriter::new(File::options().append(true).create(true).open(path)?);
    report.write(Format::Markdown, &mut out)?;
    out.flush()
}

fn this_command_listing_missing() -> String {
    let mut words: Vec<_> =
        std::env::args_os().map(|word| shell_word(&word.to_string_lossy()).into_owned()).collect();
    let subcommand =
        words.iter().position(|word| word == "dumps" || word == "table" || word == "source");
    words.insert(subcommand.map_or(words.len(), |at| at + 1), "--list-missing".into());
    words.join(" ")
}
