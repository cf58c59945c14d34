//! The only code that writes files. Each appears whole or not at all.

mod guard;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub(crate) use self::guard::{is_git_directory, is_object_storage, refusal};
pub use self::guard::{is_same_file, real_path, refuse_git_directory};
use crate::parallel::lock;

const DRAFT_PREFIX: &str = ".unfinished-";

/// Temporary files and directories that an interrupt must remove.
static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// What to do about a file that exists with other content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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
    log::debug!("writing {path:?}");
    write_whole(path, existing, fill).map_err(at(path))
}

/// A directory that files are written to, from any number of threads.
pub(crate) struct OutputDirectory<'a> {
    path: &'a Path,
    existing: Existing,
    /// A new directory is filled under a temporary name, which spares each file one of its own.
    draft: Option<Draft>,
    /// The temporary files that were there at the start, perhaps from a run that was killed.
    leftovers: Vec<PathBuf>,
}

impl<'a> OutputDirectory<'a> {
    pub fn open(path: &'a Path, existing: Existing) -> io::Result<Self> {
        let is_new = path.file_name().is_some() && path.symlink_metadata().is_err();
        let Some(parent) = path.parent().filter(|_| is_new) else {
            create_directory(path)?;
            let paths = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let leftovers = paths.filter(|path| is_draft(path)).collect();
            return Ok(Self { path, existing, draft: None, leftovers });
        };
        let ((), draft) = fs::create_dir_all(parent)
            .and_then(|()| Draft::beside(path, |path| fs::create_dir(path)))
            .map_err(at(path))?;
        Ok(Self { path, existing, draft: Some(draft), leftovers: Vec::new() })
    }

    pub fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let path = self.path.join(name);
        match &self.draft {
            Some(draft) => fs::write(draft.path.join(name), content).map_err(at(&path)),
            None => write_file(&path, self.existing, |out| out.write_all(content)),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        self.leftovers.iter().for_each(|path| remove_if_abandoned(path));
        let Some(draft) = self.draft else { return Ok(()) };
        match draft.publish(self.path) {
            // Another run has made the directory meanwhile, as parallel jobs of one pipeline do.
            Err(_) if self.path.is_dir() => draft.path.read_dir()?.try_for_each(|entry| {
                let entry = entry?;
                let copy = |out: &mut dyn Write| io::copy(&mut File::open(entry.path())?, out);
                write_file(&self.path.join(entry.file_name()), self.existing, copy).map(drop)
            }),
            published => published.map_err(at(self.path)),
        }
    }
}

/// Removes a file, or empties the one that a symlink points at.
pub fn clear(path: &Path) -> io::Result<()> {
    if path.is_symlink() {
        write_file(path, Existing::Replace, |_| Ok(()))
    } else {
        fs::remove_file(path).map_err(at(path))
    }
}

/// Whether `path` is named as our temporary files are.
pub(crate) fn is_draft(path: &Path) -> bool {
    let random_part = path.file_name().and_then(|name| name.to_str()?.strip_prefix(DRAFT_PREFIX));
    random_part.is_some_and(|part| part.len() == 6 && part.chars().all(char::is_alphanumeric))
}

/// Removes a temporary file, unless its writer is alive and so still holds its lock.
pub(crate) fn remove_if_abandoned(draft: &Path) {
    if draft.is_file() && File::open(draft).is_ok_and(|file| file.try_lock().is_ok()) {
        let _ = fs::remove_file(draft);
    }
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
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(64 << 10, file);
        let result = fill(&mut out)?;
        out.flush().map(|()| result)
    };
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return fill(&File::options().write(true).open(path)?);
    }
    let mut path = path.to_owned();
    if path.is_symlink() {
        // It keeps pointing at the file.
        path = real_path(&path)?;
        refuse_git_directory(&path)?;
    }
    let (file, draft) = Draft::beside(&path, |path| File::create_new(path))?;
    // Where files cannot be locked, none is ever taken for abandoned.
    let _ = file.try_lock_shared();
    if let Ok(old) = path.metadata() {
        // What was private stays so. Some file systems have no permissions.
        let _ = file.set_permissions(old.permissions());
    }
    let result = fill(&file)?;
    if existing == Existing::Replace {
        draft.publish(&path)?;
    } else if !draft.publish_if_new(&path)? && !same_content(&draft.path, &path)? {
        let reason = "it exists with other content; --force replaces it";
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, reason));
    }
    Ok(result)
}

/// Removes every unfinished file and blocks all further writing. Call it just before exiting
/// on a signal.
pub fn abandon_unfinished() {
    let unfinished = lock(&UNFINISHED);
    unfinished.iter().for_each(|path| discard(path));
    std::mem::forget(unfinished);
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

/// A temporary file or directory that is removed when it is dropped, unless it was published.
struct Draft {
    path: PathBuf,
}

impl Draft {
    /// Unlike a usual temporary file, what `create` makes has the permissions of any new one.
    fn beside<T>(path: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, Self)> {
        let directory =
            path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut unfinished = lock(&UNFINISHED);
        let (created, path) =
            tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(directory, create)?.keep()?;
        unfinished.insert(path.clone());
        Ok((created, Self { path }))
    }

    fn publish(&self, path: &Path) -> io::Result<()> {
        let mut unfinished = lock(&UNFINISHED);
        fs::rename(&self.path, path)?;
        unfinished.remove(&self.path);
        Ok(())
    }

    /// Publishes a file unless `path` exists, in one step, so that only one of two runs can.
    fn publish_if_new(&self, path: &Path) -> io::Result<bool> {
        // The temporary name goes when the draft is dropped.
        match fs::hard_link(&self.path, path) {
            Ok(()) => Ok(true),
            Err(_) if path.exists() => Ok(false),
            // The file system has no hard links.
            Err(_) => self.publish(path).map(|()| true),
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let mut unfinished = lock(&UNFINISHED);
        if unfinished.remove(&self.path) {
            discard(&self.path);
        }
    }
}

fn discard(draft: &Path) {
    if fs::remove_file(draft).is_err() {
        // Under another name, it gets no more files from threads that are still writing.
        let doomed = draft.with_added_extension("discarded");
        let _ = fs::rename(draft, &doomed);
        // One that was being created can still arrive.
        let has_more = |error: io::Error| error.kind() == io::ErrorKind::DirectoryNotEmpty;
        const ATTEMPTS: usize = 1000;
        (0..ATTEMPTS).find(|_| !fs::remove_dir_all(&doomed).is_err_and(has_more));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_appears_while_ours_is_written_is_kept() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("file");
        let slower = write_file(&path, Existing::Keep, |out| {
            write_file(&path, Existing::Keep, |out| out.write_all(b"faster"))?;
            out.write_all(b"slower")
        });
        assert_eq!(slower.unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read_to_string(path).unwrap(), "faster");
        assert_eq!(scratch.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn only_the_draft_of_a_dead_run_is_removed() {
        let scratch = tempfile::tempdir().unwrap();
        fs::write(scratch.path().join(".unfinished-abc123"), "").unwrap();
        write_file(&scratch.path().join("file"), Existing::Keep, |_| {
            OutputDirectory::open(scratch.path(), Existing::Keep)?.finish()
        })
        .unwrap();
        assert_eq!(scratch.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn runs_that_all_found_no_directory_share_it_and_replace_nothing() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("new");
        let [first, second, third] = [("a", "1"), ("b", "2"), ("a", "3")].map(|(name, content)| {
            let directory = OutputDirectory::open(&path, Existing::Keep).unwrap();
            directory.write(name, content.as_bytes()).unwrap();
            directory
        });
        assert!(!path.exists());
        first.finish().unwrap();
        second.finish().unwrap();
        assert_eq!(third.finish().unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(["a", "b"].map(|name| fs::read_to_string(path.join(name)).unwrap()), ["1", "2"]);
        assert_eq!(scratch.path().read_dir().unwrap().count(), 1);
    }
}
