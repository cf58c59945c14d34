//! What `git diff` says of two trees: renames, counts of lines, and patches.

mod anchored;
mod lines;
mod myers;
mod patch;
mod renames;
mod size;

pub use self::lines::{Algorithm, LineCounts, count_lines, is_binary, len_of_lines, line_count};
pub use self::patch::{Patch, PatchError};
pub use self::renames::{DEFAULT_SIMILARITY, find_renames, similarity};
pub use self::size::PatchSize;
use crate::repo::{BlobPair, Node, ObjectError, ObjectId, Reader};

/// A path at which two trees have different files. At least one side is present.
#[derive(Clone, Debug)]
pub struct FileDifference {
    pub path: Box<[u8]>,
    pub old: Option<Node>,
    pub new: Option<Node>,
}

/// The files that differ, in Git's order and with no rename detected.
pub fn file_differences(
    reader: &mut Reader<'_>,
    old: ObjectId,
    new: ObjectId,
) -> Result<Vec<FileDifference>, Vec<ObjectError>> {
    let mut files = Vec::new();
    reader.walk_differences(old, new, |found| {
        if !found.is_tree() {
            files.push(FileDifference { path: found.path.into(), old: found.old, new: found.new });
        }
        true
    })?;
    Ok(files)
}

/// The text that Git compares for one side of a change. An absent side is empty.
pub fn content(reader: &mut Reader<'_>, node: Option<Node>) -> Result<bytes::Bytes, ObjectError> {
    match node {
        None => Ok(bytes::Bytes::new()),
        Some(node) if node.mode.is_blob() => Ok(reader.blob(node.id)?.data),
        Some(submodule) => Ok(format!("Subproject commit {}\n", submodule.id).into()),
    }
}

/// The blobs on the two sides of a change, unless one is a submodule.
pub fn blob_pair(sides: [Option<Node>; 2]) -> Option<BlobPair> {
    let empty = ObjectId::empty_blob(sides[0].or(sides[1])?.id.kind());
    let are_blobs = sides.iter().flatten().all(|node| node.mode.is_blob());
    are_blobs.then(|| sides.map(|side| side.map_or(empty, |node| node.id)))
}

#[cfg(test)]
mod tests;
