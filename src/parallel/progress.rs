//! What the threads of a run share with its caller.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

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
