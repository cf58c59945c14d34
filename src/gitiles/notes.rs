//! The note that Gitiles shows with a commit.

use super::decode_lossy;
use crate::repo::{ObjectError, ObjectId, Reader, RefsError};

pub(crate) const NOTES_REF: &str = "refs/notes/commits";

pub(crate) enum Note {
    /// The clone has no notes ref, which says nothing about the server's.
    NotFetched,
    /// Empty if the commit has none.
    Text(String),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum NoteError {
    #[error(transparent)]
    Refs(#[from] RefsError),
    #[error(transparent)]
    Object(#[from] ObjectError),
}

pub(crate) fn note(reader: &mut Reader<'_>, commit: ObjectId) -> Result<Note, NoteError> {
    let Some(notes) = reader.repo().refs()?.id(NOTES_REF) else { return Ok(Note::NotFetched) };
    let mut tree = reader.peel_to_tree(notes)?;
    let hex = commit.to_string();
    let mut rest = hex.as_bytes();
    // Notes fan out into directories of two digits, to any depth.
    while let Some((directory, deeper)) = rest.split_at_checked(2) {
        let level = reader.tree(tree)?;
        if let Some(file) = level.find(rest)?.filter(|node| node.mode.is_blob()) {
            return Ok(Note::Text(decode_lossy(&reader.blob(file.id)?.data)));
        }
        let Some(subtree) = level.find(directory)?.filter(|node| node.is_tree()) else { break };
        (tree, rest) = (subtree.id, deeper);
    }
    Ok(Note::Text(String::new()))
}
