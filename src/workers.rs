//! The threads of a run, each with its own readers, and how far they have got.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use rayon::ThreadPool;
use rayon::prelude::*;

use crate::repo::{Reader, Repository};
use crate::sync::lock;

/// How far a run has got. Another thread may read it at any time.
#[derive(Debug, Default)]
pub struct Progress {
    found: AtomicUsize,
    done: AtomicUsize,
}

impl Progress {
    /// The pieces of work found so far. It grows while an archive is being read.
    pub fn found(&self) -> usize {
        self.found.load(Relaxed)
    }

    /// Those of them that are done.
    pub fn done(&self) -> usize {
        self.done.load(Relaxed)
    }

    pub(crate) fn add_found(&self, count: usize) {
        self.found.fetch_add(count, Relaxed);
    }

    pub(crate) fn add_done(&self, count: usize) {
        self.done.fetch_add(count, Relaxed);
    }
}

/// How many threads `--jobs` stands for. The default is one for each core.
pub(crate) fn thread_count(jobs: Option<NonZeroUsize>) -> usize {
    const MAX_THREADS: usize = 256;
    let jobs = jobs.or_else(|| std::thread::available_parallelism().ok());
    jobs.map_or(1, usize::from).min(MAX_THREADS)
}

/// The calling thread does the work alone until there is some to share, or if no other can start.
pub(crate) struct Workers<'repo> {
    pool: OnceLock<Option<ThreadPool>>,
    /// For each thread, a reader of each clone. No two threads ever want the same lock.
    readers: Vec<Mutex<Vec<Reader<'repo>>>>,
}

impl<'repo> Workers<'repo> {
    pub fn new(repos: &'repo [Repository], jobs: Option<NonZeroUsize>) -> Self {
        let threads = thread_count(jobs);
        let reader = |repo: &'repo Repository| repo.reader(threads * repos.len()).backed_by(repos);
        let readers = || Mutex::new(repos.iter().map(reader).collect());
        let readers = std::iter::repeat_with(readers).take(threads).collect();
        Self { pool: OnceLock::new(), readers }
    }

    pub fn threads(&self) -> usize {
        self.readers.len()
    }

    /// Maps `items` in parallel. Each thread takes long runs of neighbours, which keeps its caches warm.
    pub fn map<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(&mut [Reader<'repo>], I) -> T + Sync,
    ) -> Vec<T> {
        let items = Vec::from_iter(items);
        let work = |item| self.with_readers(|readers| work(readers, item));
        match self.pool_for(items.len()) {
            Some(pool) => {
                pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect())
            }
            None => items.into_iter().map(work).collect(),
        }
    }

    /// A stable sort.
    pub fn sort_by_key<T: Send, K: Ord>(
        &self,
        items: &mut [T],
        key: impl Fn(&T) -> K + Sync + Send,
    ) {
        const ITEMS_PER_TASK: usize = 2048;
        match self.pool_for(items.len() / ITEMS_PER_TASK) {
            Some(pool) => pool.install(|| items.par_sort_by_key(key)),
            None => items.sort_by_key(key),
        }
    }

    pub fn for_each_thread(&self, work: impl Fn(&mut [Reader<'repo>])) {
        self.readers.iter().for_each(|readers| work(&mut lock(readers)));
    }

    pub fn with_readers<T>(&self, work: impl FnOnce(&mut [Reader<'repo>]) -> T) -> T {
        let thread = self.started_pool().and_then(ThreadPool::current_thread_index);
        work(&mut lock(&self.readers[thread.unwrap_or(0)]))
    }

    fn pool_for(&self, tasks: usize) -> Option<&ThreadPool> {
        let start = || rayon::ThreadPoolBuilder::new().num_threads(self.threads()).build().ok();
        (tasks.min(self.threads()) > 1).then(|| self.pool.get_or_init(start))?.as_ref()
    }

    fn started_pool(&self) -> Option<&ThreadPool> {
        self.pool.get()?.as_ref()
    }
}

/// Each thread frees its own caches, which would otherwise be serial work that grows with them.
impl Drop for Workers<'_> {
    fn drop(&mut self) {
        if let Some(pool) = self.started_pool() {
            pool.broadcast(|thread| lock(&self.readers[thread.index()]).clear());
        }
    }
}
