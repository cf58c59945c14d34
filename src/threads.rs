//! Every thread of a run starts and ends in [`with_helpers`].

use std::sync::Mutex;

use crate::sync::lock;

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
