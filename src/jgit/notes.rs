//! The note that Gitiles shows with a commit.

use std::cmp::Ordering;

use super::decode_lossy;
use crate::finding::Finding;
use crate::repo::{ObjectError, ObjectId, ObjectKind, Reader, RefsError};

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

impl From<&NoteError> for Finding {
    fn from(error: &NoteError) -> Self {
        match error {
            NoteError::Refs(error) => error.into(),
            NoteError::Object(error) => error.into(),
        }
    }
}

pub(crate) fn note(reader: &mut Reader<'_>, commit: ObjectId) -> Result<Note, NoteError> {
    // JGit streams an object of this size, and Gitiles then gives up on the note.
    const TOO_LARGE: usize = 50 << 20;

    let Some(notes) = reader.repo().refs()?.try_id(NOTES_REF)? else { return Ok(Note::NotFetched) };
    let (notes, ObjectKind::Commit) = reader.peel(notes)? else {
        return Ok(Note::Text(String::new()));
    };
    let tree = reader.commit(notes)?.tree;
    let note = find(reader, tree, commit.to_string().as_bytes())?;
    let note = note.map(|id| reader.object(id)).transpose()?;
    let note = note.filter(|note| note.data.len() < TOO_LARGE);
    Ok(Note::Text(note.map(|note| decode_lossy(&note.data)).unwrap_or_default()))
}

/// Notes fan out into directories of two digits, to any depth. Git finds them in a tree that has
/// both notes and such directories. JGit sees only the kind that comes first.
fn find(
    reader: &mut Reader<'_>,
    mut tree: ObjectId,
    mut hex: &[u8],
) -> Result<Option<ObjectId>, ObjectError> {
    while let Some((digits, deeper)) = hex.split_at_checked(2) {
        let level = reader.tree(tree)?;
        let (mut notes, mut has_fanned_out, mut directory) = (Vec::new(), false, None);
        for entry in level.entries() {
            let entry = entry?;
            let is_hex_of =
                |len| entry.name.len() == len && entry.name.iter().all(u8::is_ascii_hexdigit);
            if !has_fanned_out && is_hex_of(hex.len()) {
                notes.push((entry.name, entry.node.id));
            } else if !notes.is_empty() && entry.name.len() == hex.len() {
                // JGit fails to read this name as an id, and Gitiles then shows no note.
                return Ok(None);
            } else if notes.is_empty() && is_hex_of(2) && entry.node.is_tree() {
                has_fanned_out = true;
                if entry.name.eq_ignore_ascii_case(digits) {
                    directory = Some(entry.node.id);
                }
            }
        }
        let Some(directory) = directory else { return Ok(search(&notes, hex)) };
        (tree, hex) = (directory, deeper);
    }
    Ok(None)
}

/// A binary search with JGit's very steps, which decide what an unsorted tree shows.
fn search(mut notes: &[(&[u8], ObjectId)], hex: &[u8]) -> Option<ObjectId> {
    loop {
        let (before, rest) = notes.split_at(notes.len() / 2);
        let (&(name, id), after) = rest.split_first()?;
        notes = match hex.iter().copied().cmp(name.iter().map(u8::to_ascii_lowercase)) {
            Ordering::Less => before,
            Ordering::Equal => return Some(id),
            Ordering::Greater => after,
        };
    }
}
