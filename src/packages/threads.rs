//! Shares out work on packages and their files.

use std::sync::Mutex;

use crate::sync::lock;
use crate::workers::on_threads;

/// Maps `items` in parallel, keeping their order. Neighbours, which often share a clone, are taken
/// at about the same time.
pub fn map_on_threads<I: Sync, T: Send>(
    threads: usize,
    items: &[I],
    work: impl Fn(&I) -> T + Sync,
) -> Vec<T> {
    let mut results = Vec::from_iter(items.iter().map(|_| None));
    let queue = Mutex::new(items.iter().zip(&mut results));
    on_threads(threads.min(items.len()), |_| {
        let next = || lock(&queue).next();
        while let Some((item, result)) = next() {
            *result = Some(work(item));
        }
    });
    results.into_iter().flatten().collect()
}
