//! `git-crosscheck source`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::reporting::Reporting;
use super::{Clones, Terminal, input_at};
use crate::{SourceForm, SourceOptions, Verdict, check_source};

const EXAMPLES: &str = "\
Examples:
  git-crosscheck source app-1.2.tar.gz
  git-crosscheck source --trust app-1.1.tar.gz --diff app-1.2.tar.gz
  git-crosscheck source --repo ../clone --diff app-1.2.0.crate
  git-crosscheck source --rev v1.2 --write-accept release.accept app-1.2.tar.xz
  git-crosscheck source --rev v1.2 --path docs - < docs.zip";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Source {
    /// A tar or zip archive under any compression, a directory, or - for standard input
    #[arg(value_name = "ARCHIVE")]
    archive: PathBuf,
    /// The commit to compare with [default: the one that the archive names, or the tag of its version]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// The directory of the commit that the archive holds [default: a crate's own, or the root]
    #[arg(long, value_name = "SUBDIR")]
    path: Option<String>,
    /// Require one form, such as plain, git-archive or checkout [default: any]
    #[arg(long, value_name = "FORM")]
    form: Option<SourceForm>,
    /// Waive the extra files that this archive or directory has too; may be repeated
    #[arg(long, value_name = "PATH")]
    trust: Vec<PathBuf>,
    /// Show changed and extra text as a unified diff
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
        let policy = self.reporting.begin(&[inputs, &self.trust].concat(), &self.clones.repos)?;
        let run = self.clones.run_options(policy);
        let options = SourceOptions {
            run,
            revision: self.rev,
            path: self.path,
            form: self.form,
            trust: self.trust,
            diff: self.diff,
            ..SourceOptions::default()
        };
        let (repos, input) = (self.clones.open()?, input_at(&self.archive));
        let report =
            terminal.with_progress(&options.progress, |_| check_source(&repos, &input, &options));
        self.reporting.finish(report, inputs, terminal)
    }
}
