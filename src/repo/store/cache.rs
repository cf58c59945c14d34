//! A cache of objects that forgets what was not used lately.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Object;

/// Two generations approximate least-recently-used order at the cost of a plain map.
pub(crate) struct Cache<K> {
    young: FxHashMap<K, Arc<Object>>,
    old: FxHashMap<K, Arc<Object>>,
    young_bytes: usize,
    generation_bytes: usize,
}

impl<K: Copy + Eq + Hash> Cache<K> {
    pub fn new(budget: usize) -> Self {
        Self {
            young: FxHashMap::default(),
            old: FxHashMap::default(),
            young_bytes: 0,
            generation_bytes: budget / 2,
        }
    }

    pub fn get(&mut self, key: K) -> Option<Arc<Object>> {
        if let Some(object) = self.young.get(&key) {
            return Some(object.clone());
        }
        let object = self.old.remove(&key)?;
        self.insert(key, &object);
        Some(object)
    }

    pub fn insert(&mut self, key: K, object: &Arc<Object>) {
        const BOOKKEEPING_BYTES: usize = 128;
        let bytes = object.data.len() + BOOKKEEPING_BYTES;
        if bytes > self.generation_bytes {
            return;
        }
        if self.young_bytes + bytes > self.generation_bytes {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.young_bytes = 0;
        }
        self.young_bytes += bytes;
        self.young.insert(key, object.clone());
    }
}
