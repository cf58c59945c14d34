//! `git-crosscheck export`.

use std::io::{self, BufWriter, Read, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use git_crosscheck::output::Existing;
use git_crosscheck::text::counted;
use git_crosscheck::{
    DEFAULT_RENAME_LIMIT, Destination, ExportOptions, Repository, Verdict, export,
};

use super::Terminal;

const EXAMPLES: &str = "\
Examples:
  git-crosscheck export --output dumps/ HEAD
  git-crosscheck export --output dumps.tar.zst --history main
  git-crosscheck export --output - v1..v2
  git rev-list --merges main | git-crosscheck export --output dumps/ --stdin";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    /// One commit each, or a range such as A..B
    #[arg(value_name = "REVISION", required_unless_present = "stdin")]
    revisions: Vec<String>,
    /// A directory, a .tar, .tar.gz or .tar.zst file, or - for JSON Lines on standard output
    #[arg(short, long, value_name = "DIR|FILE|-")]
    output: PathBuf,
    /// The clone to read [default: the repository around the current directory]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Also export every ancestor
    #[arg(long)]
    history: bool,
    /// Also read revisions from standard input, one on each line
    #[arg(long)]
    stdin: bool,
    /// Compare files by content only up to N adds or deletes; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RENAME_LIMIT)]
    rename_limit: usize,
    /// Replace files that have other content
    #[arg(long)]
    force: bool,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Export {
    pub fn run(mut self, terminal: &Terminal) -> Result<Verdict> {
        let repo = self.repo.map_or_else(Repository::discover, Repository::open)?;
        if self.stdin {
            self.revisions.extend(read_revisions()?);
            ensure!(!self.revisions.is_empty(), "standard input holds no revisions");
        }
        let mut options = ExportOptions::default();
        options.history = self.history;
        options.rename_limit = self.rename_limit;
        options.existing = if self.force { Existing::Replace } else { Existing::Keep };
        options.jobs = self.jobs;

        let (exported, place) = if self.output.as_os_str() == "-" {
            let mut out = BufWriter::new(io::stdout().lock());
            let exported =
                export(&repo, &self.revisions, Destination::JsonLines(&mut out), &options)?;
            out.flush()?;
            (exported, "standard output".into())
        } else {
            super::clean_up_on_interrupt();
            let run = || export(&repo, &self.revisions, Destination::Path(&self.output), &options);
            (
                terminal.with_progress(&options.progress, run).context("cannot export")?,
                self.output.to_string_lossy(),
            )
        };
        if !terminal.is_quiet() {
            exported.write_findings(terminal.is_verbose(), &mut terminal.stderr())?;
        }
        if exported.verdict() == Verdict::Invalid && exported.written() == 0 {
            return Ok(Verdict::Invalid);
        }
        let left_out = Some(exported.left_out())
            .filter(|&count| count > 0)
            .map(|count| format!(", and left out {}", counted(count, "commit")));
        terminal.note(&format!(
            "wrote {} to {place}{}",
            counted(exported.written(), "dump"),
            left_out.unwrap_or_default()
        ));
        Ok(exported.verdict())
    }
}

fn read_revisions() -> Result<Vec<String>> {
    const MAX_BYTES: u64 = 256 << 20;
    const MAX_REVISIONS: usize = 4_000_000;
    let mut bytes = Vec::new();
    let len = io::stdin()
        .take(MAX_BYTES)
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        (len as u64) < MAX_BYTES && text.split_whitespace().nth(MAX_REVISIONS).is_none(),
        "standard input is past the limit of 4,000,000 revisions or 256 MiB"
    );
    Ok(text.split_whitespace().map(String::from).collect())
}
