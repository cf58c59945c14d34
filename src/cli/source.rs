//! `git-crosscheck source`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::reporting::Reporting;
use super::{Clones, Terminal, input_at};
use crate::{SourceOptions, Verdict, check_source};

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
        let options = SourceOptions {
            policy: self.reporting.begin(inputs, &self.clones.repos)?,
            revision: self.rev,
            path: self.path,
            diff: self.diff,
            limits: self.clones.limits(),
            jobs: self.clones.jobs,
            ..SourceOptions::default()
        };
        let report = check_source(&self.clones.open()?, &input_at(&self.archive), &options);
        self.reporting.finish(report, inputs, terminal)
    }
}
