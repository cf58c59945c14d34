//! Locks.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic on any thread ends the run, so a poisoned lock needs no handling of its own.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
