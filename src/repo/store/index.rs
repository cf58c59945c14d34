//! Finds an id in a pack index with few cache misses. Bisection takes a dozen.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use gix::odb::pack::index;

use crate::repo::ObjectId;

pub(super) struct IndexFile {
    file: index::File,
    /// Ids are spread evenly, but drift from their ideal places. This is how far, in each stretch
    /// of the index, one was found to be. It only ever moves the first guess.
    drift: Box<[AtomicI32]>,
}

impl IndexFile {
    const IDS_PER_STRETCH: usize = 128;

    pub fn new(file: index::File) -> Self {
        let stretches = file.num_objects() as usize / Self::IDS_PER_STRETCH + 1;
        Self { file, drift: std::iter::repeat_with(AtomicI32::default).take(stretches).collect() }
    }

    pub fn position(&self, id: ObjectId) -> Option<u32> {
        const GUESSES: usize = 8;
        let count = i64::from(self.file.num_objects());
        let ideal_place = |id: &gix::oid| {
            let leading = id.as_bytes().first_chunk().map_or(0, |&bytes| u32::from_be_bytes(bytes));
            (i64::from(leading >> 1) * count) >> 31
        };
        let ideal = ideal_place(&id);
        let drift = &self.drift[ideal as usize / Self::IDS_PER_STRETCH];
        let known_drift = drift.load(Relaxed);
        let (mut low, mut high, mut guess) = (0, count, ideal + i64::from(known_drift));
        for _ in 0..GUESSES {
            if low >= high {
                return None;
            }
            let at = guess.clamp(low, high - 1);
            let found = self.file.oid_at_index(at as u32);
            let gap = ideal - ideal_place(found);
            match gap.cmp(&0).then_with(|| id.as_slice().cmp(found.as_bytes())) {
                Ordering::Less => high = at,
                Ordering::Greater => low = at + 1,
                Ordering::Equal => {
                    if known_drift == 0 {
                        drift.store((at - ideal) as i32, Relaxed);
                    }
                    return Some(at as u32);
                }
            }
            guess = at + gap;
        }
        self.file.lookup(id)
    }
}

impl std::ops::Deref for IndexFile {
    type Target = index::File;

    fn deref(&self) -> &index::File {
        &self.file
    }
}
