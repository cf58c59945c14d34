//! Builds a tree from its neighbour and a guess at what differs, which is cheaper than unpacking it.
//!
//! The results enter the cache under their own hashes, and only if the clone lists those. So a
//! wrong guess costs time and can change nothing else.

mod splice;

use bytes::BytesMut;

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

/// What a reader keeps between replays.
#[derive(Default)]
pub(super) struct Replays {
    declined: usize,
    /// Trees are written one after another, which spares the allocator its cold free lists.
    spare_room: BytesMut,
    /// The trees of the current replay, the root last.
    built: Vec<Tree>,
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
        if self.replays.declined < WALKS_BEFORE_REPLAY {
            self.replays.declined += 1;
            return;
        }
        let (from, to, is_forward) = match self.is_cached(new) {
            _ if old == new => return,
            false => (old, new, true),
            true if self.is_cached(old) => return,
            true => (new, old, false),
        };
        let step = |edit: Edit<'a>| PathChange {
            path: edit.path,
            node: (edit.is_in_new == is_forward).then_some(edit.node),
        };
        let mut steps = Vec::with_capacity(16);
        steps.extend(edits.map(step));
        // Byte order of whole paths is the order of trees. At one path, what is put there comes last.
        steps.sort_by(|a, b| a.path.cmp(b.path).then(a.node.is_some().cmp(&b.node.is_some())));

        let is_right = self.rebuild(from, &mut steps, 0, &mut Vec::with_capacity(16)) == Some(to);
        let mut built = std::mem::take(&mut self.replays.built);
        self.adopt(built.drain(..), is_right.then_some(to));
        self.replays.built = built;
    }

    /// Applies `steps` to a tree. `splices` is a stack that all levels share.
    fn rebuild<'a>(
        &mut self,
        id: ObjectId,
        mut steps: &mut [PathChange<'a>],
        depth: usize,
        splices: &mut Vec<Splice<'a>>,
    ) -> Option<ObjectId> {
        let base = Base::new(self.tree(id).ok().filter(|_| depth < MAX_DEPTH)?)?;
        let first_splice = splices.len();
        let mut done = 0;
        while let Some(&PathChange { path, .. }) = steps.first() {
            let slash = path.iter().position(|&byte| byte == b'/');
            let prefix = slash.map_or(path, |slash| &path[..=slash]);
            let is_in_group = |step: &&PathChange<'_>| {
                if slash.is_some() { step.path.starts_with(prefix) } else { step.path == path }
            };
            let group_len = 1 + steps[1..].iter().take_while(is_in_group).count();
            let group = steps.split_off_mut(..group_len)?;

            let key =
                SortKey { name: &path[..slash.unwrap_or(path.len())], is_tree: slash.is_some() };
            let (replaced, existing) = base.seek(done, key);
            let node = if key.is_tree {
                group.iter_mut().for_each(|step| step.path = &step.path[prefix.len()..]);
                let before = existing.unwrap_or_else(|| ObjectId::empty_tree(id.kind()));
                let after = self.rebuild(before, group, depth + 1, splices)?;
                (!after.is_empty_tree()).then_some(Node { mode: Mode::TREE, id: after })
            } else {
                group.last()?.node
            };
            done = replaced.end;
            splices.push(Splice { replaced, name: key.name, node });
        }
        let rebuilt = base.spliced(&splices[first_splice..], &mut self.replays.spare_room)?;
        splices.truncate(first_splice);
        Some(self.replays.built.push_mut(rebuilt).id)
    }
}

/// What to put at a path, or nothing to remove it.
struct PathChange<'a> {
    path: &'a [u8],
    node: Option<Node>,
}
