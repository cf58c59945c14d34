//! One step for one repository: bring its clone up to date, replace it, or add objects to it.
//!
//! A clone that cannot be updated is never mended. If it is ours, a new one takes its place. If it
//! is the user's, it stays as it is, and ours goes beside it.

mod thin;

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::FetchObserver;
use super::error::FetchError;
use super::git::Git;
use super::place::{self, Turn};
use crate::clones::{CLONE, Layout, RepoUrl, Request, Wants, git_dir, is_own, is_thin, remote_for};
use crate::repo::Repository;

pub struct Update<'a> {
    root: &'a Path,
    url: &'a RepoUrl,
    git: Git<'a>,
    turn: Turn,
    observer: &'a dyn FetchObserver,
}

/// How a step that succeeded left the clone.
pub enum Outcome {
    /// It has all that it had, so any damage too. It may be new and thin.
    Kept,
    /// It is whole and has the server's refs, and none of the objects that were fetched before.
    MadeAnew,
}

/// A clone that `git` may write to.
struct Target {
    path: PathBuf,
    git_dir: PathBuf,
    repo: Repository,
}

impl<'a> Update<'a> {
    /// If the clone `is_new`, another one would fare no better.
    pub fn run(
        root: &'a Path,
        url: &'a RepoUrl,
        wants: &Wants,
        is_new: bool,
        git: Git<'a>,
        observer: &'a dyn FetchObserver,
    ) -> Result<Outcome, FetchError> {
        let usual = Layout::new(root).usual_place(url).ok_or(FetchError::InsideAnother)?;
        place::make_parents(root, &usual)?;
        let update = Self { root, url, turn: Turn::take(&usual, &git)?, git, observer };
        let scratch = place::beside(&usual, "new");
        let _ = fs::remove_dir_all(&scratch);

        // Only now, since another run may have made it while this one waited.
        let target = update.target().filter(|_| !wants.anew);
        let thin = target.as_ref().filter(|target| is_thin(&target.path));
        // A submodule's commit that the server refuses is no reason to lose the others.
        let keeps_objects = wants.unfetched.everything || !wants.commits.is_empty();
        let outgrown = thin.filter(|thin| keeps_objects && !thin.repo.looks_damaged());
        let may_be_thin = !wants.anew && !wants.unfetched.everything;
        let updated = match &target {
            Some(_) if thin.is_some() && !may_be_thin => Ok(false),
            Some(target) if thin.is_some() && wants.refs => update.list_again(target, &scratch),
            Some(target) if thin.is_some() => update.add_to_thin(target, wants).map(|()| true),
            Some(target) if wants.refs => update.refresh(target),
            Some(target) => update.add_objects(target, wants).map(|()| true),
            // Never in the place of a whole clone, which another run may be reading as such.
            None if may_be_thin && wants.refs && Layout::new(root).find(url).is_none() => {
                update.begin_thin(&scratch)
            }
            None => Ok(false),
        };
        let _ = fs::remove_dir_all(&scratch);
        match updated {
            Ok(true) => return Ok(Outcome::Kept),
            Ok(false) => {}
            // The fault may be the clone's, as when it has a commit whose blobs the server has dropped.
            Err(FetchError::Git(cause)) if !is_new => log::debug!("cannot update {url}: {cause}"),
            Err(error) => return Err(error),
        }
        let result = update.clone_through(&scratch, outgrown);
        let _ = fs::remove_dir_all(&scratch);
        result.map(|()| if outgrown.is_some() { Outcome::Kept } else { Outcome::MadeAnew })
    }

    fn target(&self) -> Option<Target> {
        let path = Layout::new(self.root).find(self.url)?;
        let git_dir = git_dir(&path).filter(|git_dir| place::is_contained(self.root, git_dir))?;
        if is_own(&path) {
            place::remove_leftovers(&git_dir);
        }
        Some(Target { repo: Repository::open_exactly(&path).ok()?, path, git_dir })
    }

    /// Gives `target` the server's branches and tags. Returns false if that takes a new clone.
    fn refresh(&self, target: &Target) -> Result<bool, FetchError> {
        if target.repo.origin().is_shallow || target.repo.looks_damaged() {
            return Ok(false);
        }
        self.observer.note(&format!("updating {}", self.url));
        self.fetch(target, Request::refs_for(&target.path), [""; 0])?;
        // If the server has no ref left, the user's own would be taken for the server's.
        let has_fetched_refs =
            || Repository::open_exactly(&target.path).is_ok_and(|repo| repo.has_fetched_refs());
        Ok(is_own(&target.path) || has_fetched_refs())
    }

    fn add_objects(&self, target: &Target, wants: &Wants) -> Result<(), FetchError> {
        if !wants.blobs.is_empty() {
            self.fetch(target, Request::Objects, &wants.blobs)?;
        }
        for id in &wants.commits {
            match self.fetch(target, Request::Commits, [id]) {
                // A commit that the server lacks says nothing of the others.
                Err(error @ FetchError::Git(_)) => {
                    self.observer
                        .note(&format!("cannot fetch commit {id} of {}: {error}", self.url));
                }
                other => other?,
            }
        }
        Ok(())
    }

    fn fetch(
        &self,
        Target { path, git_dir, repo }: &Target,
        request: Request,
        names: impl IntoIterator<Item = impl Display>,
    ) -> Result<(), FetchError> {
        let of_others = place::unfinished_packs(git_dir);
        let remote = remote_for(repo, self.url);
        let mut git = self.git.command();
        // The first URL counts, so this is only for a clone that has none.
        git.args(["-c", &format!("remote.origin.url={}", self.url)]);
        if is_thin(path) {
            // It takes many small fetches, and is replaced if a crash damages it.
            git.args(["-c", "core.fsync=none"]);
        }
        git.arg("--git-dir").arg(git_dir).args(request.arguments(remote));
        git.args(["--progress", "--no-write-fetch-head", "--stdin"]);
        let result =
            self.run_git(&mut git, names.into_iter().map(|name| format!("{name}\n")).collect());
        if result.is_err() {
            for path in place::unfinished_packs(git_dir).difference(&of_others) {
                let _ = fs::remove_file(path);
            }
        }
        result
    }

    /// The clone appears whole or not at all, and until then the old one stays. It gets the
    /// objects of a thin one that is sound, but `outgrown`.
    fn clone_through(&self, scratch: &Path, outgrown: Option<&Target>) -> Result<(), FetchError> {
        let layout = Layout::new(self.root);
        let old = layout.find(self.url).filter(|old| is_own(old));
        let old = old.filter(|old| old.parent() == scratch.parent());
        let place = old.or_else(|| layout.place_for(self.url)).ok_or(FetchError::InsideAnother)?;
        self.observer.note(&format!("cloning {}", self.url));
        // The `git` of a run that was killed may still be writing to its own directory.
        let new = scratch.join(std::process::id().to_string());
        match (self.clone(self.url, &new), self.url.without_www()) {
            (Err(error @ FetchError::Git(_)), Some(bare)) => {
                self.clone(&bare, &new).map_err(|_| error)?;
            }
            (result, _) => result?,
        }
        if let Some(old) = outgrown {
            self.hand_over(old, &new)?;
        }
        place::move_in(&new, &place, scratch).map_err(FetchError::writing(&place))
    }

    fn clone(&self, url: &RepoUrl, directory: &Path) -> Result<(), FetchError> {
        // `git clone` obeys a `remote.origin.fetch` of the user's, which often takes pull requests.
        const NAME: &str = "git-crosscheck";
        let mut git = self.git.command();
        git.args(["-c", &format!("clone.defaultRemoteName={NAME}")]).args(CLONE);
        git.args(["--progress", "--template=", "--", &url.to_string()]).arg(directory);
        self.run_git(&mut git, String::new())?;

        let mut git = self.git.command();
        git.args(["config", "--file"]).arg(directory.join("config"));
        git.args(["--rename-section", &format!("remote.{NAME}"), "remote.origin"]);
        self.run_git(&mut git, String::new())
    }

    fn run_git(&self, git: &mut Command, input: String) -> Result<(), FetchError> {
        self.git.run(git, input, || self.turn.show_life())
    }
}
