//! The files around a clone: who may write there, and what a failure leaves behind.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use walkdir::WalkDir;

use super::error::FetchError;
use super::git::{Git, TICK};
use crate::clones::{OWN_MARK, is_own};

/// The right to write to the clones of one repository. The system takes it back however the run ends.
pub struct Turn(File);

impl Turn {
    /// Waits for another run as it would for `git`: while that shows signs of life, up to the limit.
    pub fn take(usual_place: &Path, git: &Git) -> Result<Self, FetchError> {
        let path = beside(usual_place, "lock");
        let cannot_write = FetchError::writing(&path);
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            fs::remove_file(&path).map_err(&cannot_write)?;
        }
        let file = File::options().create(true).write(true).truncate(false).open(&path);
        let file = file.map_err(&cannot_write)?;
        let (mut last_sign, mut last_heard) = (None, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::WouldBlock) => std::thread::sleep(TICK / 4),
                Err(TryLockError::Error(error)) => return Err(cannot_write(error)),
            }
            let sign = file.metadata().and_then(|file| file.modified()).ok();
            if sign != last_sign {
                (last_sign, last_heard) = (sign, Instant::now());
            }
            git.may_go_on(last_heard).map_err(|error| match error {
                FetchError::TimedOut { seconds } => {
                    FetchError::Busy { lock: path.clone(), seconds }
                }
                other => other,
            })?;
        }
    }

    /// Tells the runs that wait that this one is not suspended.
    pub fn show_life(&self) {
        let _ = self.0.set_modified(SystemTime::now());
    }
}

/// No URL leads to such a name.
pub fn beside(clone: &Path, suffix: &str) -> PathBuf {
    clone.with_extension(format!("git@{suffix}"))
}

/// Makes the directories from `root` down to that of `place`, through no link that leaves `root`.
pub fn make_parents(root: &Path, place: &Path) -> Result<(), FetchError> {
    fs::create_dir_all(root).map_err(FetchError::writing(root))?;
    let parents = Vec::from_iter(place.ancestors().skip(1).take_while(|dir| *dir != root));
    for directory in parents.into_iter().rev() {
        match fs::create_dir(directory) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                return Err(FetchError::writing(directory)(error));
            }
            _ if !is_within(root, directory) => {
                return Err(FetchError::LeadsOutside(directory.into()));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether all that `git fetch` could write through `git_dir` lies under `root`.
pub fn is_contained(root: &Path, git_dir: &Path) -> bool {
    let files = WalkDir::new(git_dir).min_depth(1).into_iter();
    let mut files = files.filter_entry(|entry| entry.depth() != 1 || entry.file_name() != "hooks");
    git_dir.is_dir()
        && is_within(root, git_dir)
        && !git_dir.join("commondir").exists()
        && !files.any(|file| file.is_ok_and(|file| file.path_is_symlink()))
}

fn is_within(root: &Path, path: &Path) -> bool {
    matches!((root.canonicalize(), path.canonicalize()), (Ok(root), Ok(path)) if path.starts_with(&root))
}

/// Puts the clone `new` at `place`. A clone of ours that was there is moved into `scratch`, and
/// anything else is kept under another name.
pub fn move_in(new: &Path, place: &Path, scratch: &Path) -> std::io::Result<()> {
    fs::write(new.join(OWN_MARK), "")?;
    if is_own(place) {
        fs::rename(place, scratch.join("old"))?;
    } else if place.symlink_metadata().is_ok() {
        fs::rename(place, beside(place, &format!("broken-{}", std::process::id())))?;
    }
    fs::rename(new, place)
}

/// What Git is downloading, or was when it failed. It never removes the latter by itself.
pub fn unfinished_packs(git_dir: &Path) -> BTreeSet<PathBuf> {
    let files = git_dir.join("objects/pack").read_dir().into_iter().flatten().flatten();
    let unfinished = files.filter(|file| file.file_name().as_encoded_bytes().starts_with(b"tmp_"));
    unfinished.map(|file| file.path()).collect()
}

/// For a clone of ours. A `git` that was killed leaves downloads, and locks that stop the next one.
pub fn remove_leftovers(git_dir: &Path) {
    let files = WalkDir::new(git_dir)
        .into_iter()
        .filter_entry(|entry| entry.depth() != 1 || entry.file_name() != "objects");
    let paths = files.flatten().map(|file| file.into_path());
    let locks = paths.filter(|path| path.extension() == Some("lock".as_ref()));
    for path in locks.chain(unfinished_packs(git_dir)) {
        let _ = fs::remove_file(path);
    }
}
