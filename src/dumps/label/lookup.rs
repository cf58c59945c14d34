//! What the words of a request mean in a clone.

use crate::check::follow_symlink;
use crate::dumps::request::is_hex;
use crate::repo::{ObjectId, Reader, Revision};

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

/// Whether the symlink at `link` leads to `path`, or the clone cannot rule that out.
pub(super) fn may_lead_to(reader: &mut Reader<'_>, root: ObjectId, link: &str, path: &str) -> bool {
    let found = follow_symlink(reader, root, link);
    found.map_or(true, |found| found.is_some_and(|(target, _)| target == path.as_bytes()))
}

/// The object that `revision` names, if it starts from an id or a tag, as in `v1~2` or `v1:src`.
pub(super) fn resolve(reader: &mut Reader<'_>, revision: &str) -> Option<ObjectId> {
    if let Some((revision, path)) = revision.split_once(':') {
        let id = resolve(reader, revision)?;
        let root = reader.peel_to_tree(id).ok()?;
        return Some(reader.node_at(root, path.as_bytes()).ok()??.id);
    }
    let revision = Revision::new(revision);
    let start = resolve_name(reader, revision.name)?;
    reader.follow_steps(start, &revision).ok()
}

/// Whether `revision` starts from an id or a tag, and yet names nothing in the clone.
pub(super) fn is_lacking(reader: &mut Reader<'_>, revision: &str) -> bool {
    let name = Revision::new(revision.split(':').next().unwrap_or(revision)).name;
    let is_ref = reader.repo().refs().is_ok_and(|refs| !refs.expand(name).is_empty());
    (is_hex(name) && !is_ref || resolve_name(reader, name).is_some())
        && resolve(reader, revision).is_none()
}

/// `path` cut into the longest start that [`resolve`]s, and the rest. `None` if that is a branch.
pub(super) fn split_at_tag<'a>(
    reader: &mut Reader<'_>,
    path: &'a str,
) -> Option<(&'a str, &'a str)> {
    const MAX_SLASHES_IN_TAG: usize = 16;
    let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    let mut ends = Vec::from_iter(ends.take(MAX_SLASHES_IN_TAG)).into_iter().rev();
    let refs = reader.repo().refs().ok()?;
    let is_known = |&end: &usize| {
        !refs.expand(&path[..end]).is_empty() || resolve(reader, &path[..end]).is_some()
    };
    let (name, rest) = path.split_at(ends.find(is_known)?);
    resolve(reader, name).map(|_| (name, rest.trim_matches('/')))
}

/// The object of the clone that an id or a tag names, unless a branch has that name too.
fn resolve_name(reader: &mut Reader<'_>, revision: &str) -> Option<ObjectId> {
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
