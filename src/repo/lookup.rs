//! Finds entries of trees by name. A wide tree that is asked often gets an index.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::{IdMap, Mode, Node, ObjectError, ObjectId, Reader, Tree};
use crate::parallel::lock;

const WIDE_TREE_BYTES: usize = 16 << 10;
/// About as many scans as building an index costs.
const SCANS_BEFORE_INDEX: usize = 16;
const MAX_WIDE_TREES: usize = 16;
const MAX_COUNTED_TREES: usize = 1024;

type Index = FxHashMap<Box<[u8]>, Node>;
/// Never changed, so that a reader uses it without a lock.
pub(super) type Indexes = Arc<IdMap<ObjectId, Arc<Index>>>;

/// Shared by the readers of a clone, since each package of a repository gets new ones.
#[derive(Default)]
pub(super) struct WideTrees {
    scans: Mutex<IdMap<ObjectId, usize>>,
    indexes: Mutex<Indexes>,
}

impl WideTrees {
    pub fn indexes(&self) -> Indexes {
        lock(&self.indexes).clone()
    }

    fn count_scan(&self, tree: &Tree) -> Indexes {
        let mut scans = lock(&self.scans);
        if scans.len() == MAX_COUNTED_TREES && !scans.contains_key(&tree.id) {
            scans.clear();
        }
        let times = scans.entry(tree.id).or_default();
        *times += 1;
        let is_due = times.is_multiple_of(SCANS_BEFORE_INDEX);
        drop(scans);
        if is_due && let Ok(index) = index_of(tree) {
            let mut shared = lock(&self.indexes);
            let indexes = Arc::make_mut(&mut shared);
            if indexes.len() == MAX_WIDE_TREES {
                indexes.clear();
            }
            indexes.insert(tree.id, index.into());
        }
        self.indexes()
    }
}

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
        if let Some(index) = self.wide_trees.get(&id) {
            return Ok(index.get(name).copied());
        }
        let tree = self.tree(id)?;
        if tree.bytes().len() >= WIDE_TREE_BYTES {
            self.wide_trees = self.repo().memo::<WideTrees>().count_scan(&tree);
        }
        let found =
            tree.entries().find(|entry| entry.as_ref().map_or(true, |entry| entry.name == name));
        Ok(found.transpose()?.map(|entry| entry.node))
    }
}

fn index_of(tree: &Tree) -> Result<Index, ObjectError> {
    let mut index = FxHashMap::default();
    for entry in tree.entries() {
        let entry = entry?;
        index.entry(entry.name.into()).or_insert(entry.node);
    }
    Ok(index)
}
