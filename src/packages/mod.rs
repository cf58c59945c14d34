//! Checks every package of a lock file against the clone of its repository.
//!
//! The inputs become `jobs`, one for each package. For each, `files` finds its files by their
//! checksums, and `check` settles its repository and hands it to `source`. Last, `conclude`
//! applies the waivers.

mod check;
mod checksum;
mod conclude;
mod files;
mod jobs;
mod lock;
mod repository;
mod submodules;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use self::check::{Checked, Checker};
use self::conclude::Failures;
use self::files::Files;
use self::jobs::{Job, Jobs};
use crate::clones::{CloneFinder, Wanted};
use crate::finding::Finding;
use crate::input::{Input, Limits};
use crate::policy::{Judge, Policy};
use crate::repo::Repository;
use crate::report::Report;
use crate::source::SourceOptions;
use crate::threads::map_on_threads;
use crate::workers::{Progress, thread_count};

/// Where [`check_packages`] looks for packages and clones. By default that is nowhere.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PackagesOptions {
    /// A directory with a clone at `HOST/OWNER/NAME` for each repository.
    pub clones: Option<PathBuf>,
    /// Directories with the files of locked packages, under any names.
    pub from: Vec<PathBuf>,
    /// Cargo's home, whose cache has crates.
    pub cargo_home: Option<PathBuf>,
    /// npm's cache.
    pub npm_cache: Option<PathBuf>,
    /// An earlier lock file. The entries that it has too are skipped.
    pub since: Option<Input>,
    /// Whether a finding on changed text carries a unified diff.
    pub diff: bool,
    /// How far each package may expand.
    pub limits: Limits,
    /// What is waived or made stricter.
    pub policy: Policy,
    /// The number of threads; by default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Lets another thread watch or cancel the run.
    pub progress: Arc<Progress>,
}

/// Checks lock files, package files and directories of them. Each package is compared with the one
/// of `repos` that has its repository as a remote, or else with its clone under `options.clones`.
pub fn check_packages(repos: &[Repository], inputs: &[Input], options: &PackagesOptions) -> Report {
    let mut run = Run::new(repos, inputs, options);
    run.check();
    run.finish(None)
}

/// A check that can go on after a fetch.
pub(crate) struct Run<'a> {
    repos: &'a [Repository],
    options: &'a PackagesOptions,
    jobs: Jobs,
    files: Files,
    /// For each job, once [`Self::check`] has run.
    checked: Vec<Checked>,
    /// The jobs whose outcome a fetch could change.
    pending: Vec<usize>,
}

impl<'a> Run<'a> {
    pub fn new(repos: &'a [Repository], inputs: &[Input], options: &'a PackagesOptions) -> Self {
        let jobs = Jobs::list(inputs, options.since.as_ref());
        let entries = Vec::from_iter(jobs.jobs.iter().filter_map(|job| match job {
            Job::Locked { entry, .. } => Some(entry),
            Job::File(_) | Job::Unreadable(_) => None,
        }));
        let files = Files::index(&entries, options, thread_count(options.jobs));
        let checked = jobs.jobs.iter().map(|_| Checked::default()).collect();
        Self { repos, options, pending: (0..jobs.jobs.len()).collect(), jobs, files, checked }
    }

    /// Checks the packages that are pending, and returns what they could use.
    pub fn check(&mut self) -> Wanted {
        let PackagesOptions { policy, progress, diff, limits, jobs, .. } = self.options;
        let threads = thread_count(*jobs);
        let options = SourceOptions {
            diff: *diff,
            limits: *limits,
            jobs: NonZeroUsize::new((threads / self.pending.len().max(1)).max(1)),
            progress: progress.clone(),
            ..SourceOptions::default()
        };
        let finder = self.finder();
        let accept = policy.accept.as_ref();
        let checker = Checker { files: &self.files, finder: &finder, accept, options: &options };
        progress.add_found(self.pending.len());
        let results = map_on_threads(threads, &self.pending, |&at| {
            let checked = checker.check(&self.jobs.jobs[at]);
            progress.add_done(1);
            checked
        });

        let (judge, mut wanted) = (Judge::new(policy), Wanted::new());
        for (at, checked) in std::mem::take(&mut self.pending).into_iter().zip(results) {
            let mut own = checked.wanted.clone();
            // A stale clone may lack the very tag that would pass it.
            if let Some(url) = &checked.repository
                && own.is_empty()
                && finder.given(url).is_none()
                && judge.judge(checked.findings.clone()).standing.iter().any(is_from_comparison)
            {
                own.entry(url.clone()).or_default().refs = true;
            }
            self.pending.extend((!own.is_empty()).then_some(at));
            own.into_iter().for_each(|(url, wants)| wanted.entry(url).or_default().add(&wants));
            self.checked[at] = checked;
        }
        wanted
    }

    pub fn finish(self, failures: Failures) -> Report {
        let finder = self.finder();
        conclude::report(&self.jobs, self.checked, &finder, failures, self.options)
    }

    fn finder(&self) -> CloneFinder<'a> {
        CloneFinder::new(self.repos, self.options.clones.as_deref())
    }
}

/// Whether it fails for a reason that lies in the clone.
fn is_from_comparison(finding: &Finding) -> bool {
    use crate::finding::Code::*;
    finding.fails()
        && !matches!(
            finding.code,
            FilesNotFound | NoChecksum | WrongChecksum | UnpinnedRepository | WrongRepository
        )
}
