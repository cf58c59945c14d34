//! An object in memory, and why one cannot be unpacked.

use std::sync::Arc;

use bytes::Bytes;

use crate::repo::{ObjectId, ObjectKind};

/// Objects are held in memory whole.
pub(crate) const MAX_OBJECT_SIZE: usize = 1 << 30;
pub(crate) const OBJECT_SIZE_LIMIT: &str = "1 GiB for one object";

/// Cloning one copies no content.
#[derive(Clone)]
pub(crate) struct Object {
    pub kind: ObjectKind,
    pub data: Bytes,
    /// Of a tree that replay built: where each entry starts, and then where the last one ends.
    pub(in crate::repo) entry_starts: Option<Arc<Vec<u32>>>,
}

impl Object {
    pub fn new(kind: ObjectKind, data: impl Into<Bytes>) -> Self {
        Self { kind, data: data.into(), entry_starts: None }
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
