//! A cache of objects that forgets what was not used lately.

use std::hash::Hash;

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
        let (young, old) = Default::default();
        Self { young, old, young_bytes: 0, generation_bytes: budget / 2 }
    }

    pub fn get(&mut self, key: K) -> Option<Object> {
        if let Some(object) = self.young.get(&key) {
            return Some(object.clone());
        }
        let object = self.old.remove(&key)?;
        self.insert(key, object.clone());
        Some(object)
    }

    pub fn insert(&mut self, key: K, object: Object) {
        // Far more than a slot takes, so that the maps stay in the processor's cache.
        const BOOKKEEPING_BYTES: usize = 1024;
        let bytes = object.data.len();
        if bytes > self.generation_bytes {
            return;
        }
        if self.young_bytes + bytes > self.generation_bytes {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.young_bytes = 0;
        }
        self.young_bytes += bytes + BOOKKEEPING_BYTES;
        self.young.insert(key, object);
    }
}
