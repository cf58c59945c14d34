//! Finds the clones of submodules that lie in or beside the given clones.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::repo::{ObjectId, Reader, Repository};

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

/// The clones in which a submodule's commit may be.
pub struct Clones<'a> {
    pub given: &'a [Repository],
    /// Those that serve only for submodules.
    for_submodules: &'a [Repository],
    /// Those that `git submodule update` made, by the names of their directories.
    made_by_git: OnceCell<BTreeMap<Vec<u8>, Vec<Repository>>>,
}

impl<'a> Clones<'a> {
    pub fn new(given: &'a [Repository], for_submodules: &'a [Repository]) -> Self {
        Self { given, for_submodules, made_by_git: OnceCell::new() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Repository> {
        self.given.iter().chain(self.for_submodules).chain(self.made_by_git().values().flatten())
    }

    /// All but those that Git made for a submodule of another name.
    pub fn likely(&self, name: &[u8]) -> impl Iterator<Item = &Repository> {
        let last = name.rsplit(|&byte| byte == b'/').next().unwrap_or(name);
        let named = self.made_by_git().get(last).into_iter().flatten();
        self.given.iter().chain(self.for_submodules).chain(named)
    }

    fn made_by_git(&self) -> &BTreeMap<Vec<u8>, Vec<Repository>> {
        self.made_by_git.get_or_init(|| {
            // Each work tree has submodules of its own.
            let common = |repo: &Repository| repo.common_dir().map(Path::to_owned).into_iter();
            let dirs = self.given.iter().flat_map(|repo| common(repo).chain(linked_git_dirs(repo)));
            let mut clones: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for clone in dirs.flat_map(|dir| find_clones(&dir.join("modules"), MAX_DEPTH)) {
                let name = clone.common_dir().and_then(Path::file_name).unwrap_or_default();
                clones.entry(name.as_encoded_bytes().to_vec()).or_default().push(clone);
            }
            clones
        })
    }
}

/// The first of the clones that have commit `id`, preferring one with its tree and its blobs.
pub fn best_clone<'repo>(clones: &[&'repo Repository], id: ObjectId) -> Option<&'repo Repository> {
    let best = |serves: &dyn Fn(&mut Reader) -> bool| {
        let holders = clones.iter().copied().filter(|clone| serves(&mut clone.reader(1)));
        holders.min_by_key(|clone| clone.origin().is_partial)
    };
    // While one clone serves, the thin ones beside it need not fetch their history for a search.
    let has_tree = |reader: &mut Reader| {
        reader.has_at_hand(id)
            && reader.commit(id).is_ok_and(|found| reader.has_at_hand(found.tree))
    };
    best(&has_tree).or_else(|| best(&|reader| reader.has(id)))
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
    let directories = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    directories.map(|entry| entry.path()).collect()
}
