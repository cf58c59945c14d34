//! `git-crosscheck packages`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;

use super::fetch::FetchFlags;
use super::reporting::Reporting;
use super::{Clones, Terminal, input_at};
use crate::ecosystem::{cargo, npm};
use crate::packages::tracked_lock_files;
use crate::{Filter, PackagesOptions, Since, Verdict, check_packages, fetch_and_check_packages};

const EXAMPLES: &str = "\
Examples:
  git-crosscheck packages --fetch
  git-crosscheck packages --fetch --exclude tests/fixtures --write-accept packages.accept
  git-crosscheck packages --fetch --accept packages.accept --since main
  git-crosscheck packages --fetch web/package-lock.json
  git-crosscheck packages --repo . dist/";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("repos", |repo| repo.help("A clone for the packages that name one of its remotes. Repeat it for several")))]
pub struct Packages {
    /// A lock file, a package, or a directory of packages [default: every lock file that the work
    /// tree tracks]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Skip the tracked lock files, and the files of a directory, that match GLOB
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Look for locked packages in DIR too, beside the caches of Cargo and npm
    #[arg(long, value_name = "DIR")]
    from: Vec<PathBuf>,
    /// Check only what was added or changed since this revision, or this earlier lock file
    #[arg(long, value_name = "REV|LOCKFILE")]
    since: Option<PathBuf>,
    /// Waive the built files that this package has too. PATH is one that you have rebuilt or
    /// reviewed, or a directory of those
    #[arg(long, value_name = "PATH")]
    trust: Vec<PathBuf>,
    /// Show how changed text differs
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    clones: Clones,
    #[command(flatten)]
    reporting: Reporting,
}

impl Packages {
    pub fn run(self, terminal: &Terminal) -> Result<Verdict> {
        let filter = Filter::new(&[], &self.exclude)?;
        let work_tree = self.inputs.is_empty().then(|| PathBuf::from("."));
        let tracked = work_tree.as_ref().map(|directory| tracked_lock_files(directory, &filter));
        let read = self.inputs.iter().chain(tracked.iter().flatten());
        let read = read.chain(&self.since).chain(&self.from).chain(&self.trust);
        let mut policy =
            self.reporting.begin(&Vec::from_iter(read.cloned()), &self.clones.repos)?;
        self.reporting.honour_recorded_lines(&mut policy)?;
        if let Some(path) = self.from.iter().find(|path| !path.exists()) {
            bail!("--from {} does not exist", path.display());
        }
        let options = PackagesOptions {
            clones: self.fetch.directory(),
            from: self.from,
            cargo_home: cargo::home(),
            npm_cache: npm::cache(),
            work_tree,
            filter,
            since: self.since.as_deref().map(since),
            trust: self.trust,
            diff: self.diff,
            run: self.clones.run_options(policy),
        };
        let repos = if self.clones.repos.is_empty() { Vec::new() } else { self.clones.open()? };
        let inputs: Vec<_> = self.inputs.iter().map(|path| input_at(path)).collect();
        let fetch = self.fetch.options()?;
        let report = terminal.with_progress(&options.progress, |notes| match &fetch {
            Some(fetch) => fetch_and_check_packages(&repos, &inputs, &options, fetch, notes),
            None => Ok(check_packages(&repos, &inputs, &options)),
        })?;
        self.reporting.finish(report, &self.inputs, terminal)
    }
}

/// A name that is both a file and a revision is the file.
fn since(name: &Path) -> Since {
    if name == "-" || (name.exists() && !name.is_dir()) {
        Since::LockFile(input_at(name))
    } else {
        Since::Revision(name.to_string_lossy().into())
    }
}
