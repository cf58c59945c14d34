//! An object in memory. Cloning one copies no content.

use std::sync::Arc;

use bytes::Bytes;

use crate::repo::ObjectKind;

#[derive(Clone)]
pub(crate) struct Object {
    pub kind: ObjectKind,
    pub data: Bytes,
    /// The start of some entry of a tree: if it was built from its neighbour, of the first that
    /// differs. The walk that follows needs that one, and the next commit is often near it.
    pub(in crate::repo) bookmark: usize,
    /// Only a wide tree that was built from its neighbour has these.
    pub(in crate::repo) landmarks: Option<Arc<Vec<Landmark>>>,
}

/// The start of a tree's entry, from which a scan or a hash can go on without reading all before it.
#[derive(Clone)]
pub(in crate::repo) struct Landmark {
    pub offset: usize,
    pub hashed: gix::hash::Hasher,
}

impl Object {
    pub fn new(kind: ObjectKind, data: impl Into<Bytes>) -> Self {
        Self { kind, data: data.into(), bookmark: 0, landmarks: None }
    }
}

impl std::fmt::Debug for Object {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} bytes", self.kind, self.data.len())
    }
}
