//! The libraries for Parquet and Excel panic on some damaged files.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Failure;

thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });

/// Whether a panic of this thread would now become a finding, so that a hook need not print it.
#[cfg(feature = "cli")]
pub(crate) fn is_panic_expected() -> bool {
    IS_GUARDED.get()
}

/// A panic of `read` is the failure that `damaged` gives.
pub(super) fn guarded<T>(
    damaged: fn() -> Failure,
    read: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    IS_GUARDED.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(false);
    outcome.unwrap_or_else(|_| Err(damaged()))
}
