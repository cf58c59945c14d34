//! Checks every package of a lock file against the clone of its repository.
//!
//! The inputs become `jobs`, one for each package. For each, `files` finds its files by their
//! checksums, and `check` settles its repository and hands it to `source`. `review` sets
//! what differs against an earlier or a trusted package. Last, `conclude` applies the waivers.

mod by_tag;
mod check;
mod conclude;
mod downloads;
mod files;
mod go_imports;
mod jobs;
mod merge;
mod packed;
mod pin;
mod pin_submodules;
mod release_tags;
mod repository;
mod review;
mod scans;
mod since;
mod submodules;
mod tracked;

use std::collections::BTreeSet;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use self::check::{Checked, Checker, Files};
use self::files::FileIndex;
use self::jobs::{Job, Jobs};
use self::scans::Scans;
pub use self::since::Since;
pub(crate) use self::tracked::tracked_lock_files;
use crate::clones::{CloneFinder, RepoUrl, Wanted};
use crate::ecosystem::Ecosystem;
pub(crate) use crate::ecosystem::write_fields;
use crate::fetch::{FetchObserver, FetchOptions, Fetcher};
use crate::finding::Code;
use crate::input::{Filter, Input};
use crate::lock::Entry;
use crate::parallel::{map_on_threads, thread_count};
use crate::repo::Repository;
use crate::report::Report;
use crate::run::{RunOptions, deref_to_run_options, in_rounds};
use crate::source::SourceOptions;

/// Where [`check_packages`] looks for packages and clones. By default that is nowhere.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PackagesOptions {
    /// A directory with a clone at `HOST/OWNER/NAME` for each repository. It keeps downloads too.
    pub clones: Option<PathBuf>,
    /// Directories with the files of locked packages, under any names.
    pub from: Vec<PathBuf>,
    /// Cargo's home, whose cache has crates, and whose settings say where to download the others.
    pub cargo_home: Option<PathBuf>,
    /// npm's cache.
    pub npm_cache: Option<PathBuf>,
    /// A directory of a work tree. Every lock file that the work tree tracks is checked, beside the
    /// inputs.
    pub work_tree: Option<PathBuf>,
    /// Chooses among those, by their paths from its root, and among the files of a directory.
    pub filter: Filter,
    /// An earlier lock file or revision. The entries that it has too are skipped, and its releases
    /// of the others are trusted.
    pub since: Option<Since>,
    /// Packages that the user has rebuilt or reviewed, or directories of them. A built file is
    /// waived if one of these has the same bytes in the same place.
    pub trust: Vec<PathBuf>,
    /// Whether a finding on changed text carries a unified diff.
    pub diff: bool,
    /// The options that every command has.
    pub run: RunOptions,
}

deref_to_run_options!(PackagesOptions);

/// Checks lock files, package files and directories of them. Each package is compared with the one
/// of `repos` that has its repository as a remote, or else with its clone under `options.clones`.
pub fn check_packages(repos: &[Repository], inputs: &[Input], options: &PackagesOptions) -> Report {
    let mut run = Run::new(repos, inputs, options);
    run.check(None, Files::All);
    run.finish(None)
}

/// Like [`check_packages`], but runs `git` to make and update the clones under `options.clones`,
/// and downloads the locked files that are not on this machine. For those it reads the user's
/// settings of Cargo, and runs `npm` and `pip` to ask for theirs.
///
/// Each repository is asked for its branches and tags, so the verdict does not depend on what the
/// directory held before. One that cannot be fetched is a finding in the report. The only error is
/// that `options.clones` names no directory.
pub fn fetch_and_check_packages(
    repos: &[Repository],
    inputs: &[Input],
    options: &PackagesOptions,
    fetch: &FetchOptions,
    observer: &dyn FetchObserver,
) -> io::Result<Report> {
    let mut fetcher = Fetcher::new(options.clones.as_deref(), fetch, &options.progress, observer)?;
    let mut run = Run { scans: Scans::for_several_rounds(), ..Run::new(repos, inputs, options) };
    downloads::download(&entries(&run.jobs), &mut run.files, options, fetch, observer);
    go_imports::ask_for_repositories(&mut run.jobs, options, fetch);
    in_rounds(&mut fetcher, |fetcher| ((), run.check(Some(fetcher), Files::Sample)));
    run.pending = Vec::from_iter((0..run.checked.len()).filter(|&at| run.checked[at].is_sample));
    in_rounds(&mut fetcher, |fetcher| ((), run.check(Some(fetcher), Files::All)));
    Ok(run.finish(Some(&fetcher)))
}

/// A check that can go on after a fetch.
struct Run<'a> {
    repos: &'a [Repository],
    options: &'a PackagesOptions,
    jobs: Jobs,
    files: FileIndex,
    scans: Scans,
    /// For each job, once [`Self::check`] has run.
    checked: Vec<Checked>,
    /// The jobs whose outcome a fetch could change.
    pending: Vec<usize>,
}

impl<'a> Run<'a> {
    fn new(repos: &'a [Repository], inputs: &[Input], options: &'a PackagesOptions) -> Self {
        let mut jobs = Jobs::list(inputs, options);
        jobs.about_run.extend(jobs.references.trust(&options.trust, &options.run));
        let files = FileIndex::index(&entries(&jobs), options, thread_count(options.jobs));
        for job in &jobs.jobs {
            match job {
                Job::Locked { entry, .. } => jobs.references.distrust_entry(entry, &files),
                Job::File(Input::Path(path)) => jobs.references.distrust(path),
                Job::File(_) | Job::Unreadable(_) => {}
            }
        }
        let checked = jobs.jobs.iter().map(|_| Checked::default()).collect();
        let pending = (0..jobs.jobs.len()).collect();
        Self { repos, options, pending, jobs, files, scans: Scans::default(), checked }
    }

    /// Checks the packages that are pending, and returns what they could use. With a `fetcher`, a
    /// clone counts only once that has updated it, so an old one cannot pass what a new one fails.
    fn check(&mut self, fetcher: Option<&Fetcher>, which: Files) -> Wanted {
        let RunOptions { policy, progress, limits, jobs } = &self.options.run;
        let threads = thread_count(*jobs);
        let jobs = NonZeroUsize::new((threads / self.pending.len().max(1)).max(1));
        let run = RunOptions {
            limits: *limits,
            jobs,
            progress: progress.clone(),
            ..RunOptions::default()
        };
        let options = SourceOptions { diff: self.options.diff, run, ..SourceOptions::default() };
        let finder = self.finder(fetcher.map(|fetcher| &fetcher.current));
        let accept = policy.accept.as_ref();
        let checker = Checker {
            which,
            files: &self.files,
            references: &self.jobs.references,
            scans: &self.scans,
            finder: &finder,
            policy,
            accept,
            options: &options,
        };
        progress.add_found(self.pending.len());
        let results = map_on_threads(threads, &self.pending, |&at| {
            let checked = check_job(&checker, &self.jobs.jobs[at]);
            progress.add_done(1);
            checked
        });

        let mut wanted = Wanted::new();
        for (at, checked) in std::mem::take(&mut self.pending).into_iter().zip(results) {
            self.pending.extend((!checked.wanted.is_empty()).then_some(at));
            for (url, wants) in &checked.wanted {
                wanted.entry(url.clone()).or_default().add(wants);
            }
            self.checked[at] = checked;
        }
        wanted
    }

    fn finish(self, fetcher: Option<&Fetcher>) -> Report {
        let (finder, failures) = (self.finder(None), fetcher.map(|fetcher| &fetcher.failures));
        conclude::report(&self.jobs, self.checked, &finder, failures, self.options)
    }

    fn finder<'f>(&self, only: Option<&'f BTreeSet<RepoUrl>>) -> CloneFinder<'f>
    where
        'a: 'f,
    {
        CloneFinder::new(self.repos, self.options.clones.as_deref()).only(only)
    }
}

/// Those whose files are needed: the ones that are checked, and the ones that those replace.
fn entries(jobs: &Jobs) -> Vec<&Entry> {
    let checked = jobs.jobs.iter().filter_map(|job| match job {
        Job::Locked { entry, .. } => Ecosystem::with_packages(entry).map(|_| entry),
        Job::File(_) | Job::Unreadable(_) => None,
    });
    checked.chain(jobs.references.earlier.values()).collect()
}

fn check_job(checker: &Checker, job: &Job) -> Checked {
    let checked = checker.check(job);
    let package = checked.package.as_ref();
    // A package that is accepted unproven stays so, whether or not there is a clone by now.
    if let Some((package, accept)) = package.zip(checker.accept)
        && accept.has_unproven(package)
    {
        let unproven = Checker { finder: &CloneFinder::new(&[], None), ..*checker }.check(job);
        let mut lacks = unproven.findings.iter().filter(|finding| finding.code == Code::NoClone);
        if unproven.files > 0 && lacks.all(|finding| accept.passes_unproven(finding)) {
            return Checked { wanted: Wanted::new(), ..unproven };
        }
    }
    // A file is hashed as it is read, and only its content tells which clone it is for.
    let clone =
        checked.repository.as_ref().and_then(|url| checker.finder.open_to_vouch(url).ok()?);
    match clone.map(|clone| clone.hash_kind()) {
        Some(hash_kind) if hash_kind != checker.options.hash_kind => {
            let options = SourceOptions { hash_kind, ..checker.options.clone() };
            Checker { options: &options, ..*checker }.check(job)
        }
        _ => checked,
    }
}
