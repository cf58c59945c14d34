//! A cache of objects that forgets what was not used lately.

use std::hash::Hash;

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::Object;

/// Two generations approximate least-recently-used order at the cost of a plain map.
pub(crate) struct Cache<K> {
    young: FxHashMap<K, Object>,
    old: FxHashMap<K, Object>,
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

    pub fn get(&mut self, key: K) -> Option<Object> {
        if let Some(object) = self.young.get(&key) {
            return Some(object.clone());
        }
        let mut object = self.old.remove(&key)?;
        // A slice of a larger buffer would keep all of that alive.
        if !object.data.is_unique() {
            object.data = Bytes::copy_from_slice(&object.data);
        }
        self.insert(key, object.clone());
        Some(object)
    }

    pub fn insert(&mut self, key: K, object: Object) {
        if object.data.len() <= self.generation_bytes {
            self.spend(object.data.len());
            self.young.insert(key, object);
        }
    }

    /// Counts memory that the cached objects keep alive.
    pub fn spend(&mut self, bytes: usize) {
        // Far more than a slot takes, so that the maps stay in the processor's cache.
        const BOOKKEEPING_BYTES: usize = 1024;
        if self.young_bytes + bytes > self.generation_bytes {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.young_bytes = 0;
        }
        self.young_bytes += bytes + BOOKKEEPING_BYTES;
    }
}
