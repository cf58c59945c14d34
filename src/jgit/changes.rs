//! What differs between two trees, before any renames are paired.

use super::decode_path;
use crate::claim::{Change, ChangeKind, Side};
use crate::repo::{Commit, Node, ObjectError, ObjectId, Reader, TreeDifference};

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
        if !difference.is_tree() {
            changes.extend(changes_at(&difference));
        }
        true
    });
    (changes, walked.err().unwrap_or_default())
}

/// What JGit makes of a file that differs: two changes if it has become another kind of file.
pub(crate) fn changes_at(difference: &TreeDifference<'_>) -> impl Iterator<Item = OwnedChange> {
    let nodes = match (difference.old, difference.new) {
        (Some(old), Some(new)) if old.mode.kind() == new.mode.kind() => {
            [Some(Nodes::Modified { old, new }), None]
        }
        (old, new) => [old.map(Nodes::Deleted), new.map(Nodes::Added)],
    };
    let change = |nodes| OwnedChange { path: decode_path(difference.path).into(), nodes };
    nodes.into_iter().flatten().map(change)
}
