//! Why a repository could not be fetched.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("git says: {0}")]
    Git(String),
    #[error("cannot run git: {0}")]
    CannotRun(io::Error),
    #[error("git was stopped after {seconds} s; --fetch-timeout gives it longer")]
    TimedOut { seconds: u64 },
    #[error(
        "another run still holds {} after {seconds} s; resume or end that run, or raise --fetch-timeout",
        lock.display()
    )]
    Busy { lock: PathBuf, seconds: u64 },
    #[error("the run was cancelled")]
    Cancelled,
    #[error("cannot write {}: {error}", path.display())]
    CannotWrite { path: PathBuf, error: io::Error },
    #[error("its clone would lie inside another")]
    InsideAnother,
    #[error("{} is a link that leads out of --clones; remove it, or name another directory", .0.display())]
    LeadsOutside(PathBuf),
}

impl FetchError {
    /// For `map_err`.
    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::CannotWrite { path: path.into(), error }
    }
}
