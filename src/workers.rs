//! The threads of a run, each with its own readers, and how far they have got.

use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::repo::{Reader, Repository};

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

pub(crate) struct Workers<'repo> {
    pool: rayon::ThreadPool,
    /// For each thread, a reader of each clone. No two threads ever want the same lock.
    readers: Vec<Mutex<Vec<Reader<'repo>>>>,
}

impl<'repo> Workers<'repo> {
    pub fn new(repos: &'repo [Repository], jobs: Option<NonZeroUsize>) -> io::Result<Self> {
        let threads = thread_count(jobs);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map_err(io::Error::other)?;
        let readers =
            || Mutex::new(repos.iter().map(|repo| repo.reader(threads * repos.len())).collect());
        Ok(Self { pool, readers: std::iter::repeat_with(readers).take(threads).collect() })
    }

    pub fn threads(&self) -> usize {
        self.readers.len()
    }

    /// Maps `items` in parallel. Each thread takes long runs of neighbours, which keeps its caches warm.
    pub fn map<I: IndexedParallelIterator, T: Send>(
        &self,
        items: I,
        work: impl Fn(&mut [Reader<'repo>], I::Item) -> T + Sync,
    ) -> Vec<T> {
        self.run(|| {
            items
                .with_max_len(1)
                .map(|item| self.with_readers(|readers| work(readers, item)))
                .collect()
        })
    }

    /// Runs `work` where its parallel iterators use these threads.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    pub fn for_each_thread(&self, work: impl Fn(&mut [Reader<'repo>]) + Sync) {
        self.pool.broadcast(|_| self.with_readers(&work));
    }

    pub fn with_readers<T>(&self, work: impl FnOnce(&mut [Reader<'repo>]) -> T) -> T {
        let thread = self.pool.current_thread_index().unwrap_or(0);
        work(&mut self.readers[thread].lock().unwrap_or_else(PoisonError::into_inner))
    }
}
