//! What the words of a request mean in a clone.

use crate::dumps::request::is_hex;
use crate::repo::{Node, ObjectId, Reader};

/// Whether `object` is anywhere in the tree of `revision`, or the clone cannot rule that out.
pub(super) fn may_hold(reader: &mut Reader<'_>, revision: ObjectId, object: ObjectId) -> bool {
    let Ok(commit) = reader.peel_to_commit(revision) else { return false };
    let Ok(root) = reader.peel_to_tree(commit) else { return true };
    let mut is_found = false;
    let walk = reader.walk(root, |_, node| {
        is_found |= node.id == object;
        !is_found
    });
    is_found || walk.is_err()
}

/// What is at `path`. The outer `None` says that the clone cannot tell.
pub(super) fn node_at(reader: &mut Reader<'_>, root: ObjectId, path: &str) -> Option<Option<Node>> {
    reader.node_at(root, path.as_bytes()).ok()
}

/// The object of the clone that an id or a tag names, unless a branch has that name too.
pub(super) fn resolve(reader: &mut Reader<'_>, revision: &str) -> Option<ObjectId> {
    if let Ok(id) = ObjectId::from_hex(revision.as_bytes()) {
        return reader.has(id).then_some(id);
    }
    let refs = reader.repo().refs().ok()?;
    match &refs.expand(revision)[..] {
        [] if is_hex(revision) => reader.resolve(revision).ok(),
        [name] if name.starts_with("refs/tags/") => refs.id(name),
        _ => None,
    }
}

pub(super) fn resolve_commit(reader: &mut Reader<'_>, revision: &str) -> Option<ObjectId> {
    let id = resolve(reader, revision)?;
    reader.peel_to_commit(id).ok()
}
