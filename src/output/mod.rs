//! The only code that writes files. Each appears whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Temporary files that an interrupt must remove.
static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// What to do about a file that exists with other content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    /// Leave it, and fail with [`io::ErrorKind::AlreadyExists`].
    #[default]
    Keep,
    /// Replace it.
    Replace,
}

/// Writes a file under a temporary name, and gives it its own only once `fill` has succeeded.
/// A device or a pipe is written to directly.
pub fn write_file<T>(
    path: &Path,
    existing: Existing,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    write_whole(path, existing, fill).map_err(at(path))
}

/// Removes a file, or empties the one that a symlink points at.
pub fn clear(path: &Path) -> io::Result<()> {
    if path.is_symlink() { File::create(path).map(drop) } else { fs::remove_file(path) }
        .map_err(at(path))
}

pub(crate) fn create_directory(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path).map_err(at(path))
}

/// Says in an error which file it is about.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn write_whole<T>(
    path: &Path,
    existing: Existing,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    let found = path.metadata().ok();
    if found.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fill_buffered(File::options().write(true).open(path)?, fill);
    }
    // A symlink keeps pointing at the file.
    let path = if found.is_some() { path.canonicalize()? } else { path.to_owned() };
    let (file, draft) = Draft::beside(&path)?;
    let result = fill_buffered(file, fill)?;
    if found.is_none() || existing == Existing::Replace {
        fs::rename(&draft.0, &path)?;
    } else if !same_content(&draft.0, &path)? {
        let reason = "it exists with other content; --force replaces it";
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, reason));
    }
    Ok(result)
}

/// Removes every unfinished file and blocks all further writing. Call it just before exiting
/// on a signal.
pub fn abandon_unfinished() {
    let unfinished = unfinished();
    for path in unfinished.iter() {
        let _ = fs::remove_file(path);
    }
    std::mem::forget(unfinished);
}

fn fill_buffered<T>(
    file: File,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    let mut out = BufWriter::with_capacity(64 << 10, file);
    let result = fill(&mut out)?;
    out.flush()?;
    Ok(result)
}

fn same_content(a: &Path, b: &Path) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 20;
    let files = [File::open(a)?, File::open(b)?];
    loop {
        let [mut a, mut b] = [Vec::new(), Vec::new()];
        (&files[0]).take(CHUNK).read_to_end(&mut a)?;
        (&files[1]).take(CHUNK).read_to_end(&mut b)?;
        if a != b || a.is_empty() {
            return Ok(a == b);
        }
    }
}

/// A temporary file that is removed when it is dropped, unless it has been renamed by then.
struct Draft(PathBuf);

impl Draft {
    fn beside(path: &Path) -> io::Result<(File, Self)> {
        let directory =
            path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut unfinished = unfinished();
        // Unlike a usual temporary file, this one gets the permissions of any new file.
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let (file, path) =
            tempfile::Builder::new().prefix(".unfinished-").make_in(directory, create)?.keep()?;
        unfinished.insert(path.clone());
        Ok((file, Self(path)))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
        unfinished().remove(&self.0);
    }
}

fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}
