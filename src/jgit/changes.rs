//! What differs between two trees, before any renames are paired.

use super::decode_path;
use crate::claim::{Change, ChangeKind, Side};
use crate::repo::{Commit, Node, ObjectError, ObjectId, Reader};

#[derive(Clone, Debug)]
pub(crate) struct OwnedChange {
    path: Box<str>,
    nodes: Nodes,
}

#[derive(Clone, Copy, Debug)]
enum Nodes {
    Added(Node),
    Deleted(Node),
    Modified { old: Node, new: Node },
}

impl OwnedChange {
    /// The change as an add, a delete or a modify.
    pub fn borrowed(&self) -> Change<'_> {
        let side = |node| Side { path: &self.path, node };
        match self.nodes {
            Nodes::Added(node) => Change::add(side(node)),
            Nodes::Deleted(node) => Change::delete(side(node)),
            Nodes::Modified { old, new } => {
                Change { kind: ChangeKind::Modify, old: side(old), new: side(new), score: None }
            }
        }
    }
}

/// The tree that Gitiles compares a commit with. For a merge that is its own, so nothing differs.
pub(crate) fn diff_base(reader: &mut Reader<'_>, commit: &Commit) -> Result<ObjectId, ObjectError> {
    match commit.parents[..] {
        [] => Ok(ObjectId::empty_tree(commit.id.kind())),
        [parent] => Ok(reader.commit(parent)?.tree),
        _ => Ok(commit.tree),
    }
}

/// The changes from `old` to `new`, in the order of the trees.
pub(crate) fn changes(
    reader: &mut Reader<'_>,
    old: ObjectId,
    new: ObjectId,
) -> Result<Vec<OwnedChange>, Vec<ObjectError>> {
    let (changes, errors) = readable_changes(reader, old, new);
    if errors.is_empty() { Ok(changes) } else { Err(errors) }
}

/// The changes outside the trees that cannot be read, and why those cannot.
pub(crate) fn readable_changes(
    reader: &mut Reader<'_>,
    old: ObjectId,
    new: ObjectId,
) -> (Vec<OwnedChange>, Vec<ObjectError>) {
    let mut changes = Vec::new();
    let walked = reader.walk_differences(old, new, |difference| {
        if difference.is_tree() {
            return true;
        }
        let mut record =
            |nodes| changes.push(OwnedChange { path: decode_path(difference.path).into(), nodes });
        match (difference.old, difference.new) {
            (Some(old), Some(new)) if old.mode.kind() == new.mode.kind() => {
                record(Nodes::Modified { old, new })
            }
            (old, new) => {
                old.map(Nodes::Deleted).into_iter().chain(new.map(Nodes::Added)).for_each(record)
            }
        }
        false
    });
    (changes, walked.err().unwrap_or_default())
}
