//! Makes and updates the clones in a directory: the only code that starts a program, uses the
//! network or writes to a clone.
//!
//! A check says what it wants, the [`Fetcher`] gets that, and the check runs again. The first
//! request to each repository is for its branches and tags, so that no later one rests on old refs.
//! A new clone is thin, and gains only what checks miss in it, until one needs it whole.

pub(crate) mod download;
mod error;
mod git;
mod place;
mod update;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use self::update::{Outcome, Update};
use crate::clones::{RepoUrl, Wanted, Wants};
use crate::parallel::{Progress, map_on_threads};
use crate::repo::Unfetched;

/// Fetching waits on servers more than on cores.
const AT_A_TIME: usize = 8;
/// Each round can reveal more to fetch: submodules, then manifests, then what those name.
const MAX_ROUNDS: usize = 32;

/// How [`fetch_and_check_packages`](crate::fetch_and_check_packages) and
/// [`fetch_and_check_tables`](crate::fetch_and_check_tables) run `git`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FetchOptions {
    /// How long `git`, or another run that works on the same clone, may be silent. One that keeps
    /// working gets 30 times this. The default is a minute.
    pub timeout: Duration,
}

impl Default for FetchOptions {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(60) }
    }
}

/// Hears what is being fetched, from any thread. A closure that takes a `&str` is one.
pub trait FetchObserver: Sync {
    /// One line for people. It may quote a server, so escape it before you display it.
    fn note(&self, line: &str);
}

impl<F: Fn(&str) + Sync> FetchObserver for F {
    fn note(&self, line: &str) {
        self(line);
    }
}

/// Fetches for one run.
pub(crate) struct Fetcher<'a> {
    root: PathBuf,
    options: &'a FetchOptions,
    progress: &'a Progress,
    observer: &'a dyn FetchObserver,
    tried: Wanted,
    rounds: usize,
    /// The repositories that this run has cloned whole.
    new_clones: BTreeSet<RepoUrl>,
    /// The repositories whose clones have had the server's branches and tags since the run began.
    pub current: BTreeSet<RepoUrl>,
    /// Why a repository could not be fetched. That costs only what is checked against it.
    pub failures: BTreeMap<RepoUrl, String>,
}

impl<'a> Fetcher<'a> {
    /// Writes nowhere but under `clones`, and stops once `progress` is cancelled.
    pub fn new(
        clones: Option<&Path>,
        options: &'a FetchOptions,
        progress: &'a Progress,
        observer: &'a dyn FetchObserver,
    ) -> io::Result<Self> {
        let unset = || io::Error::new(io::ErrorKind::InvalidInput, "`options.clones` is not set");
        Ok(Self {
            root: std::path::absolute(clones.ok_or_else(unset)?)?,
            options,
            progress,
            observer,
            tried: Wanted::new(),
            rounds: 0,
            new_clones: BTreeSet::new(),
            current: BTreeSet::new(),
            failures: BTreeMap::new(),
        })
    }

    /// Fetches what it has not tried before. If that is nothing, it returns false, and another
    /// check would find the same.
    pub fn fetch(&mut self, wanted: &Wanted) -> bool {
        let mut jobs = Vec::from_iter(
            wanted.iter().filter_map(|(url, wants)| Some((url, self.next_step(url, wants)?))),
        );
        if jobs.is_empty() {
            let unfetched = Unfetched { history: true, ..Unfetched::default() };
            let history = Wants { unfetched, ..Wants::default() };
            let waiting = wanted.iter().filter(|(_, wants)| wants.history_at_last);
            jobs.extend(waiting.filter_map(|(url, _)| Some((url, self.next_step(url, &history)?))));
        }
        self.rounds += 1;
        if jobs.is_empty() || self.rounds > MAX_ROUNDS || self.progress.is_cancelled() {
            return false;
        }
        let results = map_on_threads(AT_A_TIME, &jobs, |(url, wants)| {
            let git = git::Git::new(self.options.timeout, self.progress);
            let is_new = self.new_clones.contains(*url);
            let result = Update::run(&self.root, url, wants, is_new, git, self.observer);
            result.inspect_err(|error| self.observer.note(&format!("cannot fetch {url}: {error}")))
        });
        for ((url, _), result) in jobs.into_iter().zip(results) {
            match result {
                Ok(Outcome::Kept) => drop(self.current.insert(url.clone())),
                Ok(Outcome::MadeAnew) => {
                    self.current.insert(url.clone());
                    // Only once, so that a clone which keeps vanishing cannot keep the run going.
                    if self.new_clones.insert(url.clone()) {
                        self.tried.insert(
                            url.clone(),
                            Wants { refs: true, anew: true, ..Wants::default() },
                        );
                    }
                }
                Err(error) => drop(self.failures.insert(url.clone(), error.to_string())),
            }
        }
        true
    }

    /// The part of `wants` to get now. Objects wait for the refs, which may make them needless.
    fn next_step(&mut self, url: &RepoUrl, wants: &Wants) -> Option<Wants> {
        if self.failures.contains_key(url) {
            return None;
        }
        let tried = self.tried.entry(url.clone()).or_default();
        let whole = || Wants {
            refs: true,
            unfetched: Unfetched { everything: true, ..Unfetched::default() },
            ..Wants::default()
        };
        let step = if wants.anew && !tried.anew {
            Wants { refs: true, anew: true, ..Wants::default() }
        } else if wants.unfetched.everything && !tried.unfetched.everything {
            whole()
        } else if !tried.refs {
            Wants { refs: true, ..Wants::default() }
        } else {
            let (blobs, commits) = (&wants.blobs - &tried.blobs, &wants.commits - &tried.commits);
            let unfetched = Unfetched {
                tags: &wants.unfetched.tags - &tried.unfetched.tags,
                history: wants.unfetched.history && !tried.unfetched.history,
                trees: &wants.unfetched.trees - &tried.unfetched.trees,
                everything: false,
            };
            // What was fetched is still missed, as when a ref has moved since it was listed.
            let is_stuck = unfetched.is_empty() && !wants.unfetched.is_empty();
            if is_stuck && !tried.unfetched.everything {
                whole()
            } else {
                Wants { blobs, commits, unfetched, ..Wants::default() }
            }
        };
        tried.add(&step);
        (!step.is_empty()).then_some(step)
    }
}
