//! Tells where a path really leads, and which places must not be written to.

use std::io;
use std::path::{Path, PathBuf};

/// `path` without symlinks, whether or not it exists.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    gix::path::realpath(path).map_err(|error| refusal(path, &error.to_string()))
}

/// Whether two paths lead to one file, or would once it exists.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(one), Ok(other)) = (one.metadata(), other.metadata()) {
        use std::os::unix::fs::MetadataExt;
        return (one.dev(), one.ino()) == (other.dev(), other.ino());
    }
    let real = |path: &Path| path.canonicalize().or_else(|_| real_path(path));
    matches!((real(one), real(other)), (Ok(one), Ok(other)) if one == other)
}

/// Fails if `path` leads into the Git directory of any repository.
pub fn refuse_git_directory(path: &Path) -> io::Result<()> {
    let real = real_path(path)?;
    if is_object_storage(&real) {
        return Err(refusal(path, "it is in a directory of Git objects"));
    }
    let Some(found) = real.ancestors().find(|above| is_git_directory(above)) else { return Ok(()) };
    Err(refusal(path, &format!("it is in the Git directory {}", found.display())))
}

/// Also true of one too damaged to open, and of the `.git` file of a linked work tree.
pub(crate) fn is_git_directory(path: &Path) -> bool {
    let has = |name| path.join(name).symlink_metadata().is_ok();
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))
        || (has("HEAD") && has("objects") && has("refs"))
}

/// Whether Git keeps objects under this name. An alternate needs no Git directory around it.
pub(crate) fn is_object_storage(path: &Path) -> bool {
    let mut names = path.iter().rev().map(|name| name.to_str().unwrap_or_default());
    let (Some(file), Some(parent)) = (names.next(), names.next()) else { return false };
    let has_name_of_storage = match parent {
        "pack" => matches!(file.rsplit_once('.'), Some((_, "pack" | "idx" | "promisor"))),
        "info" => file == "alternates",
        _ => {
            parent.len() == 2 && gix::ObjectId::from_hex([parent, file].concat().as_bytes()).is_ok()
        }
    };
    let root = path.ancestors().nth(2).unwrap_or(path);
    has_name_of_storage && ["pack", "info"].iter().any(|name| root.join(name).is_dir())
}

pub(crate) fn refusal(path: &Path, reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("{}: {reason}", path.display()))
}
