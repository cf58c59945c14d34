//! What is remembered of a member.

use std::sync::Arc;

use super::digest::{Digest, blob_id};
use crate::repo::{Mode, Node, ObjectId};

/// A member of any kind, a directory too.
pub struct ArchiveFile {
    /// Without `.` and empty components.
    pub name: Vec<u8>,
    pub data: FileData,
}

#[derive(Clone)]
pub enum FileData {
    Regular {
        executable: bool,
        digest: Arc<Digest>,
    },
    Symlink(Arc<[u8]>),
    Directory,
    /// A `.git` in an input directory, which was not entered.
    GitData,
    /// There is no telling what would be extracted, and a finding says why.
    Unknown,
}

impl ArchiveFile {
    pub fn is_directory(&self) -> bool {
        matches!(self.data, FileData::Directory)
    }

    pub fn digest(&self) -> Option<&Digest> {
        if let FileData::Regular { digest, .. } = &self.data { Some(digest) } else { None }
    }

    /// Whether it is a regular file with the bytes of `blob`.
    pub fn is(&self, blob: ObjectId) -> bool {
        self.digest().is_some_and(|digest| digest.is(blob))
    }

    /// The same, perhaps from a checkout on Windows.
    pub fn is_but_for_crlf(&self, blob: ObjectId) -> bool {
        self.digest().is_some_and(|digest| digest.is(blob) || digest.blob_by_lf(blob).is_some())
    }

    /// The bytes of a regular file, if the scan kept them.
    pub fn content(&self) -> Option<&[u8]> {
        self.digest()?.content.as_deref()
    }

    /// What a tree would hold for it.
    pub fn node(&self, hash_kind: gix::hash::Kind) -> Option<Node> {
        let (mode, id) = match &self.data {
            FileData::Regular { executable: false, digest } => (Mode::FILE, digest.id(hash_kind)),
            FileData::Regular { digest, .. } => (Mode::EXECUTABLE, digest.id(hash_kind)),
            FileData::Symlink(target) => (Mode::SYMLINK, blob_id(hash_kind, target)?),
            FileData::Directory => (Mode::TREE, ObjectId::empty_tree(hash_kind)),
            FileData::GitData | FileData::Unknown => return None,
        };
        Some(Node { mode, id })
    }
}

/// Where the items are that lie under `directory`, in a list that is sorted by `path`.
pub fn range_under<T>(
    items: &[T],
    directory: &[u8],
    path: impl Fn(&T) -> &[u8],
) -> std::ops::Range<usize> {
    let prefix = [directory, b"/"].concat();
    let start = items.partition_point(|item| *path(item) < *prefix);
    start..start + items[start..].partition_point(|item| path(item).starts_with(&prefix))
}

/// A name as text. Bytes that are not UTF-8 are spelled out, so that names stay apart.
pub fn display(name: &[u8]) -> String {
    name.utf8_chunks().fold(String::new(), |text, chunk| {
        text + chunk.valid() + &chunk.invalid().escape_ascii().to_string()
    })
}
