//! Threads, locks and progress. Every thread of a run starts and ends in [`with_helpers`].

mod progress;

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use progress::Progress;

/// A panic on any thread ends the run, so a poisoned lock needs no handling of its own.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn into_inner<T>(mutex: Mutex<T>) -> T {
    mutex.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// How many threads `--jobs` stands for. The default is one for each core.
pub(crate) fn thread_count(jobs: Option<NonZeroUsize>) -> usize {
    // With twice as many, a run can outgrow a cap of 2 GiB on its data, and then aborts.
    const MAX_THREADS: usize = 128;
    let jobs = jobs.or_else(|| std::thread::available_parallelism().ok());
    jobs.map_or(1, usize::from).min(MAX_THREADS)
}

/// Runs `own` on this thread, and meanwhile `help` on each of up to `count` others.
///
/// `help` gets its thread's number, from 1. `own` gets how many the system let start.
pub(crate) fn with_helpers<T>(
    count: usize,
    help: impl Fn(usize) + Sync,
    own: impl FnOnce(usize) -> T,
) -> T {
    let help = &help;
    std::thread::scope(|scope| {
        let start = |number| std::thread::Builder::new().spawn_scoped(scope, move || help(number));
        own((1..=count).map(start).take_while(Result::is_ok).count())
    })
}

/// Runs `work` on this thread, which is number 0, and on up to `count - 1` others.
pub(crate) fn on_threads(count: usize, work: impl Fn(usize) + Sync) {
    with_helpers(count.saturating_sub(1), &work, |_| work(0));
}

/// Maps `items` in parallel, keeping their order. Neighbours are taken at about the same time.
pub(crate) fn map_on_threads<I: Sync, T: Send>(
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
