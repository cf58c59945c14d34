//! `--clones` and `--fetch`: the only code that starts a program or writes to a clone.

mod git;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use walkdir::WalkDir;

use self::git::Git;
use super::terminal::Terminal;
use crate::clones::{
    CLONE, FETCH_BLOBS, FETCH_COMMITS, Layout, OWN_MARK, RepoUrl, Wanted, Wants, git_dir,
    update_arguments,
};
use crate::sync::lock;
use crate::threads::on_threads;

/// Fetching waits on servers more than on cores.
const AT_A_TIME: usize = 8;
/// Each round can reveal more to fetch: submodules, then manifests, then what those name.
const MAX_ROUNDS: usize = 32;

#[derive(Args)]
pub struct FetchFlags {
    /// A directory with a clone at HOST/OWNER/NAME for each repository
    /// [default: git-crosscheck/clones in your cache directory]
    #[arg(long, value_name = "DIR")]
    clones: Option<PathBuf>,
    /// Run git to make or update the clones under --clones, as far as the check needs
    #[arg(long)]
    fetch: bool,
    /// Give up on a repository once git has been silent for this long
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    fetch_timeout: NonZeroU32,
}

impl FetchFlags {
    /// Whether the user has asked for a directory of clones.
    pub fn is_given(&self) -> bool {
        self.clones.is_some() || self.fetch
    }

    pub fn directory(&self) -> Option<PathBuf> {
        let variable =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute());
        let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        let cache = variable("XDG_CACHE_HOME")
            .or_else(|| variable("LOCALAPPDATA"))
            .or_else(|| Some(std::env::home_dir()?.join(in_home)));
        self.clones.clone().or_else(|| Some(cache?.join("git-crosscheck").join("clones")))
    }

    /// `None` without `--fetch`.
    pub fn fetcher(&self) -> Result<Option<Fetcher>> {
        if !self.fetch {
            return Ok(None);
        }
        let root =
            self.directory().context("there is no cache directory; name one with --clones")?;
        let root = std::path::absolute(root).context("cannot use --clones")?;
        let git = Git { patience: Duration::from_secs(self.fetch_timeout.get().into()) };
        Ok(Some(Fetcher { root, git, tried: Wanted::new(), rounds: 0, failures: BTreeMap::new() }))
    }
}

pub struct Fetcher {
    root: PathBuf,
    git: Git,
    tried: Wanted,
    rounds: usize,
    /// Why a repository could not be fetched. That costs only what is checked against it.
    pub failures: BTreeMap<RepoUrl, String>,
}

impl Fetcher {
    /// Fetches what it has not tried before. If that is nothing, it returns false, and another
    /// check would find the same.
    pub fn fetch(&mut self, wanted: &Wanted, terminal: &Terminal) -> bool {
        let mut jobs = Vec::new();
        for (url, wants) in wanted.iter().filter(|(url, _)| !self.failures.contains_key(url)) {
            let tried = self.tried.entry(url.clone()).or_default();
            let new = Wants {
                refs: wants.refs && !tried.refs,
                blobs: &wants.blobs - &tried.blobs,
                commits: &wants.commits - &tried.commits,
            };
            tried.add(&new);
            if !new.is_empty() {
                jobs.push((url, new));
            }
        }
        self.rounds += 1;
        if jobs.is_empty() || self.rounds > MAX_ROUNDS {
            return false;
        }
        let layout = Layout::new(&self.root);
        let (queue, failures) = (Mutex::new(jobs.iter()), Mutex::new(Vec::new()));
        on_threads(AT_A_TIME.min(jobs.len()), |_| {
            let next = || lock(&queue).next();
            while let Some((url, wants)) = next() {
                if let Err(error) = self.fetch_one(&layout, url, wants, terminal) {
                    terminal.note(&format!("cannot fetch {url}: {error:#}"));
                    lock(&failures).push(((*url).clone(), format!("{error:#}")));
                }
            }
        });
        self.failures.extend(lock(&failures).drain(..));
        true
    }

    fn fetch_one(
        &self,
        layout: &Layout,
        url: &RepoUrl,
        wants: &Wants,
        terminal: &Terminal,
    ) -> Result<()> {
        let place = layout.place_for(url).context("its clone would lie inside another")?;
        let cannot_write = || format!("cannot write beside {}", place.display());
        fs::create_dir_all(place.parent().unwrap_or(&self.root)).with_context(cannot_write)?;
        // The system releases this however the run ends.
        let turn = File::create(beside(&place, "lock")).with_context(cannot_write)?;
        turn.lock().with_context(cannot_write)?;

        // Another run may have made it while this one waited.
        let found = layout.find(url).or_else(|| git_dir(&place).map(|_| place.clone()));
        let clone = found.as_deref().unwrap_or(&place);
        if found.is_none() {
            terminal.note(&format!("cloning {url}"));
            self.clone_to(url, &place)?;
        }
        let git_dir = git_dir(clone).context("git made no clone")?;
        if git_dir.join(OWN_MARK).is_file() {
            remove_stale_locks(&git_dir);
        }
        if found.is_some() && wants.refs {
            terminal.note(&format!("updating {url}"));
            self.git.fetch(url, &git_dir, update_arguments(clone), [])?;
        }
        if !wants.blobs.is_empty() {
            self.git.fetch(url, &git_dir, FETCH_BLOBS, &wants.blobs)?;
        }
        // A commit that the server lacks says nothing of the others.
        for id in &wants.commits {
            if let Err(error) = self.git.fetch(url, &git_dir, FETCH_COMMITS, [id]) {
                terminal.note(&format!("cannot fetch commit {id} of {url}: {error:#}"));
            }
        }
        Ok(())
    }

    /// The clone appears whole or not at all.
    fn clone_to(&self, url: &RepoUrl, place: &Path) -> Result<()> {
        let unfinished = beside(place, "new");
        let _ = fs::remove_dir_all(&unfinished);
        // The `git` of a run that was killed may still be writing to its own directory.
        let new = unfinished.join(std::process::id().to_string());
        let finish = || {
            fs::write(new.join(OWN_MARK), "")?;
            if place.exists() {
                fs::rename(place, beside(place, &format!("broken-{}", std::process::id())))?;
            }
            fs::rename(&new, place)
        };
        let result = self.git.clone(CLONE, url, &new);
        let result = result.and_then(|()| finish().context("cannot move the clone into place"));
        let _ = fs::remove_dir_all(&unfinished);
        result
    }
}

/// No URL leads to such a name.
fn beside(clone: &Path, suffix: &str) -> PathBuf {
    clone.with_extension(format!("git@{suffix}"))
}

/// A `git` that was killed leaves these behind, and the next one would refuse to work.
fn remove_stale_locks(git_dir: &Path) {
    let files = WalkDir::new(git_dir)
        .into_iter()
        .filter_entry(|entry| entry.depth() != 1 || entry.file_name() != "objects");
    for file in files.flatten().filter(|file| file.path().extension() == Some("lock".as_ref())) {
        let _ = fs::remove_file(file.path());
    }
}
