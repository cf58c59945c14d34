//! Makes a thin clone, and adds to it what a check has missed.
//!
//! Whatever fails here is answered with a whole clone, which asks less of a server.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use gix::hash::Kind;

use super::{FetchError, Target, Update, place};
use crate::clones::{Layout, RepoUrl, Request, Wants};
use crate::repo::{REF_LIST, Repository, hash_of_list};

impl Update<'_> {
    /// Makes a clone that has the list of refs and no object. Returns false if no list will do.
    pub(super) fn begin_thin(&self, scratch: &Path) -> Result<bool, FetchError> {
        let place = Layout::new(self.root).place_for(self.url).ok_or(FetchError::InsideAnother)?;
        self.observer.note(&format!("cloning {}", self.url));
        let new = scratch.join(std::process::id().to_string());
        let cannot_write = FetchError::writing(&place);
        lay_out(&new, self.url, Kind::Sha1).map_err(&cannot_write)?;
        let Some(hash) = self.list_refs(&new, &new.join(REF_LIST))? else { return Ok(false) };
        lay_out(&new, self.url, hash).map_err(&cannot_write)?;
        place::move_in(&new, &place, scratch).map_err(cannot_write)?;
        Ok(true)
    }

    /// Gives `target` today's list of refs. Returns false if that takes a new clone.
    pub(super) fn list_again(&self, target: &Target, scratch: &Path) -> Result<bool, FetchError> {
        if target.repo.looks_damaged() {
            return Ok(false);
        }
        self.observer.note(&format!("updating {}", self.url));
        fs::create_dir_all(scratch).map_err(FetchError::writing(scratch))?;
        let (new, list) = (scratch.join(REF_LIST), target.git_dir.join(REF_LIST));
        if self.list_refs(&target.git_dir, &new)? != Some(target.repo.hash_kind()) {
            return Ok(false);
        }
        fs::rename(new, &list).map_err(FetchError::writing(&list))?;
        Ok(true)
    }

    pub(super) fn add_to_thin(&self, target: &Target, wants: &Wants) -> Result<(), FetchError> {
        let unfetched = &wants.unfetched;
        // By its id, a tag is the one that was listed, and the server need not list its refs again.
        if !unfetched.tags.is_empty() || !wants.commits.is_empty() {
            self.fetch(target, Request::LoneCommits, unfetched.tags.union(&wants.commits))?;
        }
        if unfetched.history {
            // Git refuses `--unshallow` in a clone that is not shallow.
            let unshallow = target.git_dir.join("shallow").exists();
            self.fetch(target, Request::History { unshallow }, [""; 0])?;
        }
        if !wants.blobs.is_empty() || !unfetched.trees.is_empty() {
            self.fetch(target, Request::Objects, wants.blobs.union(&unfetched.trees))?;
        }
        Ok(())
    }

    /// Gives the whole clone at `new` what checks have had from the `thin` one, and may need again.
    pub(super) fn hand_over(&self, thin: &Target, new: &Path) -> Result<(), FetchError> {
        let Ok(repo) = Repository::open_exactly(new) else { return Ok(()) };
        let surplus = thin.repo.surplus_over(&repo);
        let whole = Target { path: new.into(), git_dir: new.into(), repo };
        self.add_objects(&whole, &Wants { commits: surplus.commits, ..Wants::default() })?;
        let link = |pack: &PathBuf| link_pack(pack, &new.join("objects/pack"));
        surplus.packs.iter().try_for_each(link).map_err(FetchError::writing(new))
    }

    /// Writes the server's branches and tags to `list`, and returns the hash that it uses.
    fn list_refs(&self, git_dir: &Path, list: &Path) -> Result<Option<Kind>, FetchError> {
        let mut git = self.git.command();
        // With no clone named, Git would obey the configuration of the project that is checked.
        git.arg("--git-dir").arg(git_dir).args(["ls-remote", "--heads", "--tags", "origin"]);
        git.stdout(File::create(list).map_err(FetchError::writing(list))?);
        self.run_git(&mut git, String::new())?;
        Ok(hash_of_list(list))
    }
}

/// What `git init` and `git config` would write for an empty blobless clone, without five processes.
fn lay_out(git_dir: &Path, url: &RepoUrl, hash: Kind) -> io::Result<()> {
    fs::create_dir_all(git_dir.join("objects/pack"))?;
    fs::create_dir_all(git_dir.join("refs"))?;
    fs::write(git_dir.join("HEAD"), "ref: refs/heads/main\n")?;
    let mut config = format!(
        "[core]\n\trepositoryformatversion = 1\n\tbare = true\n\
         [remote \"origin\"]\n\turl = {url}\n\tpromisor = true\n\tpartialclonefilter = blob:none\n"
    );
    if hash != Kind::Sha1 {
        config += &format!("[extensions]\n\tobjectformat = {hash}\n");
    }
    fs::write(git_dir.join("config"), config)
}

/// Puts `pack` into `directory` too, with the files that belong to it.
fn link_pack(pack: &Path, directory: &Path) -> io::Result<()> {
    for from in ["pack", "promisor", "idx"].map(|ending| pack.with_extension(ending)) {
        let to = directory.join(from.file_name().unwrap_or_default());
        if from.exists() && !to.exists() {
            fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
        }
    }
    Ok(())
}
