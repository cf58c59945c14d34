//! The threads that read the clones.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Mutex;

use crate::parallel::{lock, on_threads, thread_count};
use crate::repo::{Reader, Repository};

/// Shares out work that reads the clones. Each thread keeps its readers from one call to the next.
pub(crate) struct Workers<'repo> {
    /// For each thread, a reader of each clone. They give the same objects, but their own refs.
    readers: Vec<Mutex<Vec<Reader<'repo>>>>,
}

impl<'repo> Workers<'repo> {
    pub fn new(repos: &'repo [Repository], jobs: Option<NonZeroUsize>) -> Self {
        let threads = thread_count(jobs);
        if !repos.is_empty() {
            log::debug!("using up to {threads} threads");
        }
        let reader = |repo: &'repo Repository| repo.reader(threads * repos.len()).backed_by(repos);
        let readers = |_| Mutex::new(repos.iter().map(reader).collect());
        Self { readers: (0..threads).map(readers).collect() }
    }

    pub fn threads(&self) -> usize {
        self.readers.len()
    }

    /// Maps `items` in parallel, keeping their order. Each thread takes a long run of neighbours,
    /// which keeps its caches warm.
    pub fn map<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(&mut [Reader<'repo>], I) -> T + Sync,
    ) -> Vec<T> {
        let mut items: VecDeque<_> = items.into_iter().enumerate().collect();
        let mut queues = Vec::new();
        for threads_left in (1..=self.threads().min(items.len())).rev() {
            queues.push(Mutex::new(items.drain(..items.len() / threads_left).collect()));
        }
        let results = Mutex::new(Vec::new());
        on_threads(queues.len(), |thread| {
            while let Some((index, item)) = next_item(&queues, thread) {
                let result = work(&mut lock(&self.readers[thread]), item);
                lock(&results).push((index, result));
            }
        });
        let mut results = std::mem::take(&mut *lock(&results));
        results.sort_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    pub fn for_each_reader(&self, work: impl Fn(&mut Reader<'repo>)) {
        self.readers.iter().for_each(|readers| lock(readers).iter_mut().for_each(&work));
    }

    /// Does `work` on the calling thread. It must not be called from within [`Self::map`].
    pub fn with_readers<T>(&self, work: impl FnOnce(&mut [Reader<'repo>]) -> T) -> T {
        work(&mut lock(&self.readers[0]))
    }
}

/// Takes from the queue of `thread`, which is refilled with the back half of the longest one.
fn next_item<I>(queues: &[Mutex<VecDeque<I>>], thread: usize) -> Option<I> {
    let own = queues.get(thread)?;
    loop {
        if let Some(item) = lock(own).pop_front() {
            return Some(item);
        }
        let lengths = queues.iter().map(|queue| (lock(queue).len(), queue));
        let (_, longest) = lengths.filter(|&(len, _)| len > 0).max_by_key(|&(len, _)| len)?;
        let mut longest = lock(longest);
        let half = longest.len() / 2;
        let taken = longest.split_off(half);
        drop(longest);
        *lock(own) = taken;
    }
}
