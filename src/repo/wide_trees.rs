//! Indexes of the wide trees in which names are often looked up.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::{IdMap, Node, ObjectError, ObjectId, Tree};
use crate::parallel::lock;

pub(super) const WIDE_TREE_BYTES: usize = 16 << 10;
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

    pub fn count_scan(&self, tree: &Tree) -> Indexes {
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

fn index_of(tree: &Tree) -> Result<Index, ObjectError> {
    let mut index = FxHashMap::default();
    for entry in tree.entries() {
        let entry = entry?;
        index.entry(entry.name.into()).or_insert(entry.node);
    }
    Ok(index)
}
