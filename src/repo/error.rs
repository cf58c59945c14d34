//! Why a clone cannot be opened, or cannot give an object.

use std::path::PathBuf;
use std::sync::Arc;

use super::{ObjectId, ObjectKind};
use crate::finding::Origin;

/// A clone could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// There is no repository at the path or above it.
    #[error("{} is not in a Git repository", path.display())]
    NotARepository {
        /// Where the search began.
        path: PathBuf,
    },
    /// The path is a URL. It is not repeated here, since it may hold a password.
    #[error(
        "the repository is a URL: clone it first with `git clone`, and name the clone's directory"
    )]
    Url,
    /// The clone has only what `packages --fetch` needed of its repository.
    #[error(
        "{} is a thin clone, which has only what `packages --fetch` needed: name a clone from `git clone`, or give its directory of clones to `--clones`",
        path.display()
    )]
    Thin {
        /// The path that led to it.
        path: PathBuf,
    },
    /// There is a repository, but something in it cannot be read.
    #[error("cannot read {}: {reason}", path.display())]
    Unreadable {
        /// The file or directory at fault.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
}

impl OpenError {
    pub(super) fn unreadable(path: impl Into<PathBuf>, reason: impl ToString) -> Self {
        Self::Unreadable { path: path.into(), reason: reason.to_string() }
    }
}

/// The likeliest reason that an object is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Absence {
    Shallow,
    Partial,
    NotFetched,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ObjectError {
    #[error("the clone lacks {} {id}", kind.map_or("object".into(), |kind| kind.to_string()))]
    Missing { id: ObjectId, kind: Option<ObjectKind>, origin: Arc<Origin> },
    #[error("the clone's copy of object {id} is damaged: {reason}")]
    Damaged { id: ObjectId, reason: String },
    #[error("{id} is a {actual}, not a {expected}")]
    WrongKind { id: ObjectId, expected: ObjectKind, actual: ObjectKind },
    /// The object is intact, but Git could not parse it either.
    #[error("{kind} {id} is malformed")]
    Malformed { id: ObjectId, kind: ObjectKind },
    #[error("object {id} is past the limit of {limit}")]
    TooLarge { id: ObjectId, limit: &'static str },
}

impl ObjectError {
    /// The object at fault.
    pub fn id(&self) -> ObjectId {
        let (Self::Missing { id, .. }
        | Self::Damaged { id, .. }
        | Self::WrongKind { id, .. }
        | Self::Malformed { id, .. }
        | Self::TooLarge { id, .. }) = self;
        *id
    }
}

impl Origin {
    pub fn absence_of(&self, kind: Option<ObjectKind>) -> Absence {
        match kind {
            Some(ObjectKind::Tree | ObjectKind::Blob) if self.is_partial => Absence::Partial,
            _ if self.is_shallow => Absence::Shallow,
            _ => Absence::NotFetched,
        }
    }
}
