//! To *replay* a diff is to build a tree from its neighbour and a guess at what differs, which is
//! cheaper than unpacking it.
//!
//! The results enter the cache under their own hashes, and only if the clone lists those. So a
//! wrong guess costs time and can change nothing else.

mod splice;

use self::splice::{Base, Splice};
use super::tree::SortKey;
use super::{Mode, Node, ObjectId, Reader, Tree};

/// Deeper paths are left to the ordinary walk, which does not recurse.
const MAX_DEPTH: usize = 64;
const WALKS_BEFORE_REPLAY: usize = 32;

/// A file that one of two trees has and the other may not.
pub(crate) struct Edit<'a> {
    pub path: &'a [u8],
    pub node: Node,
    pub is_in_new: bool,
}

impl Reader<'_> {
    /// Prepares for a walk of `old` and `new`, which are thought to differ by `edits`.
    pub fn replay<'a>(
        &mut self,
        old: ObjectId,
        new: ObjectId,
        edits: impl Iterator<Item = Edit<'a>>,
    ) {
        // A short run has no time to save, and reading everything shows any damage in the clone.
        if self.declined_replays < WALKS_BEFORE_REPLAY {
            self.declined_replays += 1;
            return;
        }
        let mut is_cached = |id: ObjectId| id.is_empty_tree() || self.hashed.get(id).is_some();
        let is_forward = !is_cached(new);
        if old == new || (!is_forward && is_cached(old)) {
            return;
        }
        let (from, to) = if is_forward { (old, new) } else { (new, old) };
        let change = |edit: Edit<'a>| PathChange {
            path: edit.path,
            node: (edit.is_in_new == is_forward).then_some(edit.node),
        };
        let mut changes = Vec::with_capacity(16);
        changes.extend(edits.map(change));
        // Byte order of whole paths is the order of trees. At one path, what is put there comes last.
        changes.sort_by(|a, b| a.path.cmp(b.path).then(a.node.is_some().cmp(&b.node.is_some())));

        let (mut splices, mut built) = (Vec::with_capacity(16), Vec::with_capacity(16));
        if self.rebuild(from, &mut changes, 0, &mut splices, &mut built) != Some(to) {
            return;
        }
        // Without this test, a partial clone's verdicts would depend on the order of work.
        let has_all = !self.repo().origin.may_lack_subtrees && self.holds(to);
        for tree in built {
            if has_all || self.holds(tree.id) {
                self.hashed.insert(tree.id, tree.object);
            }
        }
    }

    /// Applies `changes` to a tree, and adds each tree that results to `built`. `splices` is a stack
    /// that all levels share.
    fn rebuild<'a>(
        &mut self,
        id: ObjectId,
        mut changes: &mut [PathChange<'a>],
        depth: usize,
        splices: &mut Vec<Splice<'a>>,
        built: &mut Vec<Tree>,
    ) -> Option<ObjectId> {
        let base = Base::new(self.tree(id).ok().filter(|_| depth < MAX_DEPTH)?)?;
        let first_splice = splices.len();
        let mut done = 0;
        while let Some(&PathChange { path, .. }) = changes.first() {
            let slash = path.iter().position(|&byte| byte == b'/');
            let prefix = slash.map_or(path, |slash| &path[..=slash]);
            let is_in_group = |change: &&PathChange<'_>| {
                if slash.is_some() { change.path.starts_with(prefix) } else { change.path == path }
            };
            let group_len = 1 + changes[1..].iter().take_while(is_in_group).count();
            let group = changes.split_off_mut(..group_len)?;

            let key =
                SortKey { name: &path[..slash.unwrap_or(path.len())], is_tree: slash.is_some() };
            let (replaced, existing) = base.seek(done, key);
            let node = if key.is_tree {
                group.iter_mut().for_each(|change| change.path = &change.path[prefix.len()..]);
                let before = existing.unwrap_or_else(|| ObjectId::empty_tree(id.kind()));
                let after = self.rebuild(before, group, depth + 1, splices, built)?;
                (!after.is_empty_tree()).then_some(Node { mode: Mode::TREE, id: after })
            } else {
                group.last()?.node
            };
            done = replaced.end;
            splices.push(Splice { replaced, name: key.name, node });
        }
        let rebuilt = base.spliced(&splices[first_splice..])?;
        splices.truncate(first_splice);
        Some(built.push_mut(rebuilt).id)
    }
}

/// What to put at a path, or nothing to remove it.
struct PathChange<'a> {
    path: &'a [u8],
    node: Option<Node>,
}
