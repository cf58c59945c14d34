//! An object in memory. Cloning one copies no content.

use std::sync::Arc;

use bytes::Bytes;
use gix::hash::Hasher;

use crate::repo::ObjectKind;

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
}

impl std::fmt::Debug for Object {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} bytes", self.kind, self.data.len())
    }
}
