//! `git-crosscheck packages`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::fetch::FetchFlags;
use super::reporting::Reporting;
use super::{Clones, Terminal, input_at};
use crate::ecosystem::{cargo, npm};
use crate::{PackagesOptions, Verdict, check_packages, fetch_and_check_packages};

const EXAMPLES: &str = "\
Examples:
  git-crosscheck packages --fetch Cargo.lock
  git-crosscheck packages --fetch --from downloads requirements.txt
  git-crosscheck packages --fetch --write-accept packages.accept package-lock.json
  git-crosscheck packages --fetch --since <(git show main:uv.lock) --from downloads uv.lock
  git-crosscheck packages --repo . dist/";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("repos", |repo| repo.help("A clone for the packages that name one of its remotes. Repeat it for several")))]
pub struct Packages {
    /// A Cargo.lock, uv.lock, pylock.toml, poetry.lock, requirements.txt or package-lock.json; or a
    /// package, or a directory of packages
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Look for locked packages in DIR too, beside the caches of Cargo and npm
    #[arg(long, value_name = "DIR")]
    from: Vec<PathBuf>,
    /// Check only what was added or changed since this earlier lock file
    #[arg(long, value_name = "LOCKFILE")]
    since: Option<PathBuf>,
    /// Show how changed text differs; in the report for people, with --verbose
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
        let read = self.inputs.iter().chain(&self.since).chain(&self.from);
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
            since: self.since.as_deref().map(input_at),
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
