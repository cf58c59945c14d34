//! The threads that read the clones, and how far a run has got.

use std::collections::VecDeque;
use std::io;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::repo::{Reader, Repository};
use crate::sync::lock;
use crate::threads::on_threads;

/// How far a run has got. Another thread may read it, or cancel the run, at any time.
#[derive(Debug, Default)]
pub struct Progress {
    found: AtomicUsize,
    done: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl Progress {
    /// The documents or commits found so far. It grows while an archive is being read.
    pub fn found(&self) -> usize {
        self.found.load(Relaxed)
    }

    /// Those of them that are done.
    pub fn done(&self) -> usize {
        self.done.load(Relaxed)
    }

    /// Stops every run that has this in its options, now or later.
    ///
    /// A check then ends with a `cancelled` finding, and so never passes. An export or a repair
    /// ends with an error, and leaves no unfinished file.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// Whether [`Self::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    /// The error is not of the kind `Interrupted`, which readers and writers take as "try again".
    pub(crate) fn unless_cancelled(&self) -> io::Result<()> {
        if self.is_cancelled() { Err(io::Error::other("the run was cancelled")) } else { Ok(()) }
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

/// Shares out work that reads the clones. Each thread keeps its readers from one call to the next.
pub(crate) struct Workers<'repo> {
    /// For each thread, a reader of each clone. They give the same objects, but their own refs.
    readers: Vec<Mutex<Vec<Reader<'repo>>>>,
}

impl<'repo> Workers<'repo> {
    pub fn new(repos: &'repo [Repository], jobs: Option<NonZeroUsize>) -> Self {
        let threads = thread_count(jobs);
        log::debug!("using up to {threads} threads");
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
