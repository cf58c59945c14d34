//! The object directories that Git names in the environment. In a `pre-receive` hook, they hold
//! what is being pushed.

use std::env::var_os;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use gix::discover::path::from_gitdir_file;

/// None, unless the environment is about the clone with this Git directory and these objects.
pub(super) fn object_directories(git_dir: &Path, objects_dir: &Path) -> Vec<PathBuf> {
    let own = var_os("GIT_OBJECT_DIRECTORY").filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let alternates = var_os("GIT_ALTERNATE_OBJECT_DIRECTORIES").unwrap_or_default();
    let mut directories = Vec::from_iter(own.clone());
    directories.extend(split_list(alternates.as_encoded_bytes()));
    if directories.is_empty() {
        return directories;
    }
    // A hook's `$GIT_DIR` is `.`, which says nothing once the hook has changed its directory.
    let holds_quarantine =
        own.as_deref().and_then(Path::parent).is_some_and(|dir| is_same(dir, objects_dir));
    if !holds_quarantine && !current_git_dir().is_some_and(|dir| is_same(&dir, git_dir)) {
        directories.clear();
    }
    directories
}

fn current_git_dir() -> Option<PathBuf> {
    if let Some(dir) = var_os("GIT_DIR").map(PathBuf::from) {
        return Some(from_gitdir_file(&dir).unwrap_or(dir));
    }
    let (found, _trust) = gix::discover::upwards(&std::env::current_dir().ok()?).ok()?;
    Some(found.into_repository_and_work_tree_directories().0)
}

pub(super) fn is_same(left: &Path, right: &Path) -> bool {
    matches!((left.canonicalize(), right.canonicalize()), (Ok(left), Ok(right)) if left == right)
}

/// Splits a list like `$PATH`, in which Git quotes a path that holds the separator.
fn split_list(mut list: &[u8]) -> Vec<PathBuf> {
    const SEPARATOR: u8 = if cfg!(windows) { b';' } else { b':' };
    let mut paths = Vec::new();
    while !list.is_empty() {
        let quoted = list.starts_with(b"\"").then(|| gix::quote::ansi_c::undo(list.as_bstr()).ok());
        let (path, len) = quoted.flatten().unwrap_or_else(|| {
            let len = list.find_byte(SEPARATOR).unwrap_or(list.len());
            (list[..len].as_bstr().into(), len)
        });
        if !path.is_empty() {
            paths.push(path.to_path_lossy().into_owned());
        }
        list = list.get(len + 1..).unwrap_or_default();
    }
    paths
}
