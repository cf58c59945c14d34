//! An object in memory, and why one cannot be unpacked.

use std::sync::Arc;

use bytes::Bytes;
use gix::hash::Hasher;

use crate::repo::{ObjectId, ObjectKind};

/// Objects are held in memory whole.
pub(super) const MAX_OBJECT_SIZE: usize = 1 << 30;
pub(crate) const OBJECT_SIZE_LIMIT: &str = "1 GiB for one object";

/// Cloning one copies no content.
#[derive(Clone)]
pub(crate) struct Object {
    pub kind: ObjectKind,
    pub data: Bytes,
    /// Only a tree that was built from its neighbour has one.
    pub(in crate::repo) outline: Option<Outline>,
}

/// What spares a tree's readers, and the next tree that is built from it, a pass over its bytes.
#[derive(Clone)]
pub(in crate::repo) struct Outline {
    /// Where each entry starts, and then where the last one ends.
    pub starts: Arc<Vec<u32>>,
    /// The state of its hash at even steps, if it is long.
    pub checkpoints: Option<Arc<Vec<Hasher>>>,
}

impl Object {
    pub fn new(kind: ObjectKind, data: impl Into<Bytes>) -> Self {
        Self { kind, data: data.into(), outline: None }
    }

    pub fn hash(&self, hash_kind: gix::hash::Kind) -> Result<ObjectId, UnpackError> {
        Ok(gix::objs::compute_hash(hash_kind, self.kind, &self.data)?)
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum UnpackError {
    #[error("{0}")]
    Damaged(String),
    #[error("an object is past the limit of {OBJECT_SIZE_LIMIT}")]
    TooLarge,
}

impl From<gix::Error> for UnpackError {
    fn from(error: gix::Error) -> Self {
        Self::Damaged(error.probable_cause().to_string())
    }
}
