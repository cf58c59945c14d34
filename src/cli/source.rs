//! `git-crosscheck source`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use git_crosscheck::{SourceOptions, Verdict, check_source};

use super::reporting::Reporting;
use super::{Clones, Terminal, input_at};

const EXAMPLES: &str = "\
Examples:
  git-crosscheck source --rev v1.2 app-1.2.tar.gz
  git-crosscheck source --repo ../clone --diff app-1.2.0.crate
  git-crosscheck source --rev v1.2 --write-accept release.accept app-1.2.tar.xz
  git-crosscheck source --rev v1.2 --path docs - < docs.zip";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Source {
    /// A tar or zip archive under any compression, a directory, or - for standard input
    #[arg(value_name = "ARCHIVE")]
    archive: PathBuf,
    /// The commit to compare with [default: the one that the archive names]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// The directory of the commit that the archive holds [default: a crate's own, or the root]
    #[arg(long, value_name = "SUBDIR")]
    path: Option<String>,
    /// Show changed text as a unified diff
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    clones: Clones,
    #[command(flatten)]
    reporting: Reporting,
}

impl Source {
    pub fn run(self, terminal: &Terminal) -> Result<Verdict> {
        let inputs = std::slice::from_ref(&self.archive);
        let mut options = SourceOptions::default();
        options.policy = self.reporting.begin(inputs, &self.clones.repos)?;
        options.revision = self.rev;
        options.path = self.path;
        options.diff = self.diff;
        options.limits = self.clones.limits();
        options.jobs = self.clones.jobs;

        let report = check_source(&self.clones.open()?, &input_at(&self.archive), &options);
        self.reporting.finish(report, inputs, terminal)
    }
}
