//! `git-crosscheck export`.

use std::io::{self, BufWriter, Read, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Terminal;
use crate::output::Existing;
use crate::text::counted;
use crate::{
    DEFAULT_RENAME_LIMIT, Destination, ExportOptions, Repository, RunOptions, Verdict, export,
};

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
        let options = ExportOptions {
            history: self.history,
            rename_limit: self.rename_limit,
            existing: if self.force { Existing::Replace } else { Existing::Keep },
            run: RunOptions { jobs: self.jobs, ..RunOptions::default() },
        };

        let (exported, place) = if self.output.as_os_str() == "-" {
            let mut out = BufWriter::new(io::stdout().lock());
            let exported =
                export(&repo, &self.revisions, Destination::JsonLines(&mut out), &options)?;
            out.flush()?;
            (exported, "standard output".into())
        } else {
            super::clean_up_on_interrupt();
            let exported = terminal.with_progress(&options.progress, |_| {
                export(&repo, &self.revisions, Destination::Path(&self.output), &options)
            });
            (exported.context("cannot export")?, self.output.to_string_lossy())
        };
        if !terminal.quiet {
            exported.write_findings(terminal.verbose, &mut terminal.stderr())?;
        }
        if exported.verdict() == Verdict::Invalid && exported.written() == 0 {
            return Ok(Verdict::Invalid);
        }
        let mut note = format!("wrote {} to {place}", counted(exported.written(), "dump"));
        if exported.left_out() > 0 {
            note += &format!(", and left out {}", counted(exported.left_out(), "commit"));
        }
        terminal.note(&note);
        Ok(exported.verdict())
    }
}

fn read_revisions() -> Result<Vec<String>> {
    const MAX_BYTES: u64 = 256 << 20;
    const MAX_REVISIONS: usize = 4_000_000;
    let mut bytes = Vec::new();
    io::stdin().take(MAX_BYTES).read_to_end(&mut bytes).context("cannot read standard input")?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        (bytes.len() as u64) < MAX_BYTES && text.split_whitespace().nth(MAX_REVISIONS).is_none(),
        "standard input is past the limit of 4,000,000 revisions or 256 MiB"
    );
    Ok(text.split_whitespace().map(String::from).collect())
}
