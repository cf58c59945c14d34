//! To *replay* a diff is to build a tree from its neighbour and a guess at what differs, which is
//! cheaper than unpacking it.
//!
//! If the result has the hash of the other tree, the entries that were replaced on the way are
//! exactly those in which the two differ. A wrong guess costs time and can change nothing else.

mod splice;

use self::splice::{Base, Splice};
use super::tree::SortKey;
use super::walk::TreeDifference;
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
    /// The files in which `old` and `new` differ, as a walk would find them, if `edits` lead from
    /// one to the other. `None` says nothing.
    pub fn replay<'a>(
        &mut self,
        old: ObjectId,
        new: ObjectId,
        edits: impl Iterator<Item = Edit<'a>>,
    ) -> Option<Vec<TreeDifference<'a>>> {
        // A short run has no time to save, and reading everything shows any damage in the clone.
        if self.declined_replays < WALKS_BEFORE_REPLAY {
            self.declined_replays += 1;
            return None;
        }
        let mut is_cached = |id: ObjectId| id.is_empty_tree() || self.hashed.get(id).is_some();
        let is_forward = !is_cached(new);
        if old == new || (!is_forward && is_cached(old)) {
            return None;
        }
        let (from, to) = if is_forward { (old, new) } else { (new, old) };
        let change = |edit: Edit<'a>| PathChange {
            full_path: edit.path,
            path: edit.path,
            node: (edit.is_in_new == is_forward).then_some(edit.node),
        };
        let mut changes = Vec::with_capacity(16);
        changes.extend(edits.map(change));
        // Byte order of whole paths is the order of trees. At one path, what is put there comes last.
        changes.sort_by(|a, b| a.path.cmp(b.path).then(a.node.is_some().cmp(&b.node.is_some())));

        let (splices, built) = (Vec::with_capacity(16), Vec::with_capacity(16));
        let mut work = Work { splices, built, differences: Vec::with_capacity(changes.len()) };
        if self.rebuild(from, &mut changes, 0, &mut work)? != to {
            return None;
        }
        // Without these tests, a partial clone's verdicts would depend on the order of work.
        let has_all = !self.repo().origin.may_lack_subtrees && self.holds(to);
        let mut lacks_none = true;
        for tree in work.built {
            if has_all || self.holds(tree.id) {
                self.hashed.insert(tree.id, tree.object);
            } else {
                lacks_none &= tree.id.is_empty_tree();
            }
        }
        if !is_forward {
            work.differences
                .iter_mut()
                .for_each(|change| std::mem::swap(&mut change.old, &mut change.new));
        }
        lacks_none.then_some(work.differences)
    }

    /// Applies `changes` to a tree, and returns the id of the result.
    fn rebuild<'a>(
        &mut self,
        id: ObjectId,
        mut changes: &mut [PathChange<'a>],
        depth: usize,
        work: &mut Work<'a>,
    ) -> Option<ObjectId> {
        let base = Base::new(self.tree(id).ok().filter(|_| depth < MAX_DEPTH)?)?;
        let first_splice = work.splices.len();
        let mut done = 0;
        while let Some(&PathChange { path, full_path, .. }) = changes.first() {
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
                let before = existing.map_or(ObjectId::empty_tree(id.kind()), |node| node.id);
                let after = self.rebuild(before, group, depth + 1, work)?;
                (!after.is_empty_tree()).then_some(Node { mode: Mode::TREE, id: after })
            } else {
                let (old, new) = (existing, group.last()?.node);
                // A directory here would have files of its own.
                if new.is_some_and(|node| node.is_tree()) {
                    return None;
                }
                let difference = TreeDifference { path: full_path, old, new };
                work.differences.extend((old != new).then_some(difference));
                new
            };
            done = replaced.end;
            work.splices.push(Splice { replaced, name: key.name, node });
        }
        let rebuilt = base.spliced(&work.splices[first_splice..])?;
        work.splices.truncate(first_splice);
        Some(work.built.push_mut(rebuilt).id)
    }
}

/// What all levels of one replay share.
struct Work<'a> {
    /// A stack, with the splices of each open directory.
    splices: Vec<Splice<'a>>,
    built: Vec<Tree>,
    differences: Vec<TreeDifference<'a>>,
}

/// What to put at a path, or nothing to remove it.
struct PathChange<'a> {
    full_path: &'a [u8],
    /// From the directory that is being rebuilt.
    path: &'a [u8],
    node: Option<Node>,
}
