//! The part of a commit on which Git and JGit agree: its tree and its parents.

use super::{Object, ObjectId};

#[derive(Clone)]
pub(crate) struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub(super) object: Object,
    rest_start: usize,
}

impl Commit {
    pub fn parse(id: ObjectId, object: Object) -> Option<Self> {
        let mut rest = &object.data[..];
        let tree = read_id_line(&mut rest, "tree ", id.kind())?;
        let mut parents = Vec::new();
        // JGit takes any line that starts with `p` for a parent, and fails if it is none.
        while rest.starts_with(b"p") {
            parents.push(read_id_line(&mut rest, "parent ", id.kind())?);
        }
        let rest_start = object.data.len() - rest.len();
        Some(Self { id, tree, parents, object, rest_start })
    }

    /// The headers after the parents, and the message.
    pub fn rest(&self) -> &[u8] {
        &self.object.data[self.rest_start..]
    }
}

/// Takes a line such as `tree 4b825dc…` off the front of `text`.
pub(super) fn read_id_line(
    text: &mut &[u8],
    label: &str,
    hash_kind: gix::hash::Kind,
) -> Option<ObjectId> {
    let (hex, rest) =
        text.strip_prefix(label.as_bytes())?.split_at_checked(hash_kind.len_in_hex())?;
    *text = rest.strip_prefix(b"\n")?;
    ObjectId::from_hex(hex).ok()
}
