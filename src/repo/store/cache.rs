//! Bounded maps of objects that keep what was used lately.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Object;

/// How many bytes a cache takes.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub usual: usize,
    /// If its objects are so large that the usual size would hold too few.
    pub most: usize,
}

impl Budget {
    pub fn fixed(bytes: usize) -> Self {
        Self { usual: bytes, most: bytes }
    }

    fn half(self) -> Self {
        Self { usual: self.usual / 2, most: self.most / 2 }
    }
}

/// Keeps blobs apart, since a few of them would push out all trees.
pub(crate) struct Cache<K> {
    blobs: Generations<K>,
    others: Generations<K>,
}

impl<K: Copy + Eq + Hash> Cache<K> {
    pub fn new(budget: Budget) -> Self {
        Self { blobs: Generations::new(budget.half()), others: Generations::new(budget.half()) }
    }

    pub fn get(&mut self, key: K) -> Option<Object> {
        self.others.get(key).or_else(|| self.blobs.get(key))
    }

    pub fn insert(&mut self, key: K, object: Object) {
        let part = if object.kind.is_blob() { &mut self.blobs } else { &mut self.others };
        part.insert(key, object);
    }
}

/// Two generations approximate least-recently-used order at the cost of a plain map.
pub(crate) struct Generations<K> {
    young: FxHashMap<K, Object>,
    old: FxHashMap<K, Object>,
    young_bytes: usize,
    for_each: Budget,
}

impl<K: Copy + Eq + Hash> Generations<K> {
    pub fn new(budget: Budget) -> Self {
        let (young, old) = Default::default();
        Self { young, old, young_bytes: 0, for_each: budget.half() }
    }

    fn get(&mut self, key: K) -> Option<Object> {
        if let Some(object) = self.young.get(&key) {
            return Some(object.clone());
        }
        let object = self.old.remove(&key)?;
        self.insert(key, object.clone());
        Some(object)
    }

    pub fn remove(&mut self, key: K) -> Option<Object> {
        let young = self.young.remove(&key).inspect(|object| self.young_bytes -= cost(object));
        young.or_else(|| self.old.remove(&key))
    }

    pub fn insert(&mut self, key: K, object: Object) {
        const ENOUGH_OBJECTS: usize = 64;
        let bytes = cost(&object);
        if bytes > self.for_each.most {
            return;
        }
        let has_enough = self.young.len() >= ENOUGH_OBJECTS;
        let needed = self.young_bytes + bytes;
        if needed > self.for_each.most || has_enough && needed > self.for_each.usual {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.young_bytes = 0;
        }
        self.young_bytes += bytes;
        self.young.insert(key, object);
    }
}

fn cost(object: &Object) -> usize {
    const BOOKKEEPING_BYTES: usize = 256;
    object.data.len() + BOOKKEEPING_BYTES
}
