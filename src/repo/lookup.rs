//! Finds entries of trees by name. A wide tree that is asked often gets an index.

use rustc_hash::FxHashMap;

use super::reader::WideTree;
use super::{Mode, Node, ObjectError, ObjectId, Reader, Tree};

const WIDE_TREE_BYTES: usize = 16 << 10;
/// About as many scans as building an index costs.
const SCANS_BEFORE_INDEX: usize = 16;
const MAX_WIDE_TREES: usize = 16;

impl Reader<'_> {
    /// What `tree` holds at a slash-separated `path`.
    pub fn node_at(&mut self, tree: ObjectId, path: &[u8]) -> Result<Option<Node>, ObjectError> {
        let mut node = Node { mode: Mode::TREE, id: tree };
        for name in path.split(|&byte| byte == b'/') {
            let child = if node.is_tree() { self.child(node.id, name)? } else { None };
            let Some(child) = child else { return Ok(None) };
            node = child;
        }
        Ok(Some(node))
    }

    /// The first entry of the tree `id` that has this name.
    pub fn child(&mut self, id: ObjectId, name: &[u8]) -> Result<Option<Node>, ObjectError> {
        let times = match self.wide_trees.get(&id) {
            Some(WideTree::Indexed(index)) => return Ok(index.get(name).copied()),
            Some(WideTree::Scanned { times }) => times + 1,
            None => 1,
        };
        let tree = self.tree(id)?;
        if tree.bytes().len() >= WIDE_TREE_BYTES {
            if times == 1 && self.wide_trees.len() == MAX_WIDE_TREES {
                self.wide_trees.clear();
            }
            let index = (times == SCANS_BEFORE_INDEX).then(|| index_of(&tree).ok()).flatten();
            self.wide_trees
                .insert(id, index.map_or(WideTree::Scanned { times }, WideTree::Indexed));
        }
        let found =
            tree.entries().find(|entry| entry.as_ref().map_or(true, |entry| entry.name == name));
        Ok(found.transpose()?.map(|entry| entry.node))
    }
}

fn index_of(tree: &Tree) -> Result<FxHashMap<Box<[u8]>, Node>, ObjectError> {
    let mut index = FxHashMap::default();
    for entry in tree.entries() {
        let entry = entry?;
        index.entry(entry.name.into()).or_insert(entry.node);
    }
    Ok(index)
}
