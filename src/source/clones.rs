//! Finds the clones of submodules that lie in or beside the given clones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::repo::Repository;

/// Submodules, and the directories that hold their clones, are followed this deep.
pub const MAX_DEPTH: usize = 16;

/// The Git directories of the work trees that `git worktree add` linked to `repo`.
fn linked_git_dirs(repo: &Repository) -> BTreeSet<PathBuf> {
    repo.common_dir().map(|dir| subdirectories(&dir.join("worktrees"))).unwrap_or_default()
}

/// A submodule that was cloned by hand keeps its Git directory in a work tree.
pub fn clones_in_work_trees(repo: &Repository, path: &[u8]) -> Vec<Repository> {
    let (Some(common_dir), Ok(path)) = (repo.common_dir(), str::from_utf8(path)) else {
        return Vec::new();
    };
    let linked = linked_git_dirs(repo).into_iter().filter_map(|dir| {
        let dot_git = gix::discover::path::from_plain_file(&dir.join("gitdir"))?.ok()?;
        Some(dir.join(dot_git))
    });
    let dot_gits = common_dir.canonicalize().into_iter().chain(linked);
    dot_gits
        .filter_map(|dot_git| Some(dot_git.parent()?.join(path).join(".git")))
        .filter(|git_dir| git_dir.exists())
        .filter_map(|git_dir| Repository::open(git_dir).ok())
        .collect()
}

/// The clones that `git submodule update` made, by the names of their directories.
pub struct OwnClones(BTreeMap<Vec<u8>, Vec<Repository>>);

impl OwnClones {
    pub fn of(repos: &[Repository]) -> Self {
        // Each work tree has submodules of its own.
        let common = |repo: &Repository| repo.common_dir().map(Path::to_owned).into_iter();
        let git_dirs = repos.iter().flat_map(|repo| common(repo).chain(linked_git_dirs(repo)));
        let mut clones: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for clone in git_dirs.flat_map(|git_dir| find_clones(&git_dir.join("modules"), MAX_DEPTH)) {
            let name = clone.common_dir().and_then(Path::file_name).unwrap_or_default();
            clones.entry(name.as_encoded_bytes().to_vec()).or_default().push(clone);
        }
        Self(clones)
    }

    pub fn all(&self) -> impl Iterator<Item = &Repository> {
        self.0.values().flatten()
    }

    /// Those that are likely to be of the submodule with this name.
    pub fn named(&self, name: &[u8]) -> &[Repository] {
        let last = name.rsplit(|&byte| byte == b'/').next().unwrap_or(name);
        self.0.get(last).map_or(&[], Vec::as_slice)
    }
}

/// Any clone that has a commit proves it, so the names in `.gitmodules` do not matter.
fn find_clones(directory: &Path, depth: usize) -> Vec<Repository> {
    let mut clones = Vec::new();
    for mut path in subdirectories(directory).into_iter().filter(|_| depth > 0) {
        if path.join("HEAD").is_file() {
            clones.extend(Repository::open(&path));
            path.push("modules");
        }
        clones.extend(find_clones(&path, depth - 1));
    }
    clones
}

fn subdirectories(directory: &Path) -> BTreeSet<PathBuf> {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|one| one.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|one| one.path())
        .collect()
}
