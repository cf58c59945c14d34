//! The downloads under `--clones`, each at `@files/ALGORITHM/CHECKSUM/NAME`.
//!
//! A file gets there by a rename, so runs need no lock to share it. Readers hash it all the same.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::error::DownloadError;
use crate::fetch::error::FetchError;
use crate::fetch::place::make_parents;

/// No host has an `@` in its name.
const DIRECTORY: &str = "@files";
/// Only a run that was killed leaves an unfinished file alone for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Store {
    clones: PathBuf,
}

impl Store {
    pub fn under(clones: &Path) -> Self {
        Self { clones: clones.into() }
    }

    /// The files that were kept under this checksum.
    pub fn kept(&self, algorithm: &str, hex: &str) -> Vec<PathBuf> {
        let files = self.directory(algorithm, hex).read_dir().into_iter().flatten().flatten();
        let mut paths = Vec::from_iter(files.map(|file| file.path()));
        paths.sort();
        paths
    }

    /// A file to download into. It is removed unless it is kept.
    pub fn begin(&self) -> Result<NamedTempFile, DownloadError> {
        let directory = self.unfinished();
        make_parents(&self.clones, &directory.join("file")).map_err(cannot_keep)?;
        // Not private as temporary files are, since other users may share the cache.
        let create = |path: &Path| std::fs::File::create_new(path);
        let file = tempfile::Builder::new().make_in(&directory, create);
        file.map_err(FetchError::writing(&directory)).map_err(cannot_keep)
    }

    /// `name` is only for people to read, and may be a stranger's text.
    pub fn keep(
        &self,
        file: NamedTempFile,
        (algorithm, hex): (&str, &str),
        name: &str,
    ) -> Result<(), DownloadError> {
        let is_plain = name.len() <= 200
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c));
        let path = self.directory(algorithm, hex).join(if is_plain { name } else { "file" });
        make_parents(&self.clones, &path).map_err(cannot_keep)?;
        let kept = file.persist(&path).map_err(|failure| FetchError::writing(&path)(failure.error));
        kept.map(drop).map_err(cannot_keep)
    }

    pub fn remove_abandoned(&self) {
        let directory = self.unfinished();
        if directory.ancestors().take(2).any(Path::is_symlink) {
            return;
        }
        for file in directory.read_dir().into_iter().flatten().flatten() {
            let age = file.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
            if matches!(age, Ok(Ok(age)) if age > ABANDONED_AFTER) {
                let _ = std::fs::remove_file(file.path());
            }
        }
    }

    fn directory(&self, algorithm: &str, hex: &str) -> PathBuf {
        self.clones.join(DIRECTORY).join(algorithm).join(hex)
    }

    fn unfinished(&self) -> PathBuf {
        self.clones.join(DIRECTORY).join("unfinished")
    }
}

fn cannot_keep(error: FetchError) -> DownloadError {
    DownloadError::CannotKeep(error.to_string())
}
