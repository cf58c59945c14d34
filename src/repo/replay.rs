//! Builds a tree from its neighbour and a guess at what differs, which is cheaper than unpacking it.
//!
//! The results enter the cache under their own hashes, and only if the clone lists those. So a
//! wrong guess costs time and can change nothing else.

use std::io::Write;
use std::sync::Arc;

use super::tree::Key;
use super::{Mode, Node, Object, ObjectId, ObjectKind, Reader};

/// Deeper paths are left to the ordinary walk, which does not recurse.
const MAX_DEPTH: usize = 64;
const WALKS_BEFORE_REPLAY: usize = 32;

/// A file that one of two trees has and the other may not.
pub(crate) struct Edit<'a> {
    pub path: &'a [u8],
    pub node: Node,
    pub is_in_new: bool,
}

type Built = Vec<(ObjectId, Arc<Object>)>;

impl Reader<'_> {
    /// Prepares for a walk of `old` and `new`, which are thought to differ by `edits`.
    pub fn replay<'a>(
        &mut self,
        old: ObjectId,
        new: ObjectId,
        edits: impl Iterator<Item = Edit<'a>>,
    ) {
        // A short run has no time to save, and reading everything shows any damage in the clone.
        if self.walks < WALKS_BEFORE_REPLAY {
            self.walks += 1;
            return;
        }
        let (from, to, is_forward) = match (self.is_cached(old), self.is_cached(new)) {
            _ if old == new => return,
            (true, true) => return,
            (false, true) => (new, old, false),
            (_, false) => (old, new, true),
        };
        let mut steps: Vec<_> = edits
            .map(|edit| Step {
                path: edit.path,
                node: (edit.is_in_new == is_forward).then_some(edit.node),
            })
            .collect();
        // Byte order of whole paths is the order of trees. At one path, what is put there comes last.
        steps.sort_by(|a, b| a.path.cmp(b.path).then(a.node.is_some().cmp(&b.node.is_some())));
        let mut built = Built::new();
        if self.rebuild(from, &mut steps, 0, &mut built) == Some(to) {
            self.adopt(&built);
        }
    }

    fn rebuild(
        &mut self,
        id: ObjectId,
        steps: &mut [Step<'_>],
        depth: usize,
        built: &mut Built,
    ) -> Option<ObjectId> {
        let tree = self.tree(id).ok().filter(|_| depth < MAX_DEPTH)?;
        let mut data = Vec::with_capacity(tree.bytes().len() + 64);
        let mut copied = 0;
        let mut rest = steps;
        while let Some(first) = rest.first() {
            let key = first.key();
            let shared = rest.iter().take_while(|step| step.key() == key).count();
            let group = rest.split_off_mut(..shared)?;
            let (name, is_tree) = key.strip_suffix(b"/").map_or((key, false), |name| (name, true));

            let (start, existing) = tree.seek(copied, Key { name, is_tree })?;
            data.extend_from_slice(&tree.bytes()[copied..start]);
            copied = existing.as_ref().map_or(start, |entry| entry.end);
            let node = if is_tree {
                group.iter_mut().for_each(|step| step.path = &step.path[key.len()..]);
                let before =
                    existing.map_or(ObjectId::empty_tree(id.kind()), |entry| entry.node.id);
                Some(Node { mode: Mode::TREE, id: self.rebuild(before, group, depth + 1, built)? })
                    .filter(|node| !node.id.is_empty_tree())
            } else {
                group.last()?.node
            };
            if let Some(Node { mode, id }) = node {
                write_mode(mode, &mut data)?;
                for part in [name, b"\0", id.as_slice()] {
                    data.extend_from_slice(part);
                }
            }
        }
        data.extend_from_slice(&tree.bytes()[copied..]);
        let id = gix::objs::compute_hash(id.kind(), ObjectKind::Tree, &data).ok()?;
        built.push((id, Arc::new(Object { kind: ObjectKind::Tree, data })));
        Some(id)
    }
}

/// What to put at a path, or nothing to remove it.
struct Step<'a> {
    path: &'a [u8],
    node: Option<Node>,
}

impl<'a> Step<'a> {
    /// The path's first name, with its slash if it has one.
    fn key(&self) -> &'a [u8] {
        &self.path[..self
            .path
            .iter()
            .position(|&byte| byte == b'/')
            .map_or(self.path.len(), |slash| slash + 1)]
    }
}

fn write_mode(mode: Mode, data: &mut Vec<u8>) -> Option<()> {
    match mode {
        Mode::TREE => data.write_all(b"40000 "),
        Mode::FILE => data.write_all(b"100644 "),
        _ => write!(data, "{:o} ", mode.bits()),
    }
    .ok()
}
