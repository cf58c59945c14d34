//! The limit on how far one input may expand.

use std::cell::Cell;
use std::fs::File;

use super::error::{Fault, InputError};

/// An input may always expand to this many times its own size.
const MAX_RATIO: u64 = 200;

/// Limits that stop a decompression bomb.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// One input may expand to this many bytes, or to 200 times its own size if that is more.
    pub expanded_size: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { expanded_size: 8 << 30 }
    }
}

impl Limits {
    /// Refuses if an input of `size` bytes may not expand to `total`.
    pub(crate) fn admit(self, total: u64, size: u64) -> Result<(), InputError> {
        if total <= self.expanded_size || total <= size.saturating_mul(MAX_RATIO) {
            return Ok(());
        }
        Err(InputError::Limit(format!(
            "the input expands to more than {} and to more than {MAX_RATIO} times its size; \
             --max-expanded-size raises the limit",
            crate::text::byte_size(self.expanded_size)
        )))
    }
}

/// What reading one input may take.
#[derive(Clone, Copy, Default)]
pub struct Allowance {
    pub limits: Limits,
    /// Below 2, only the caller's thread is used.
    pub threads: usize,
}

impl From<Limits> for Allowance {
    fn from(limits: Limits) -> Self {
        Self { limits, threads: 1 }
    }
}

/// Counts what the decompressors and sparse files of one input produce.
#[derive(Default)]
pub(super) struct Budget<'a> {
    limits: Limits,
    pub threads: usize,
    /// Asked for its size only near the limit, which spares ordinary files a `stat`.
    file: Option<&'a File>,
    /// Bytes read from the input, which is all that is known of the size of a pipe.
    pub taken: Cell<u64>,
    produced: Cell<u64>,
    exhausted: Cell<bool>,
}

impl<'a> Budget<'a> {
    pub fn new(Allowance { limits, threads }: Allowance, file: Option<&'a File>) -> Self {
        Self { limits, threads, file, ..Self::default() }
    }

    /// The input itself, if it is a regular file, and its size.
    pub fn regular_file(&self) -> Option<(&'a File, u64)> {
        let file = self.file?;
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((file, metadata.len()))
    }

    /// Whether the limit was passed, after which nothing more of this input is read.
    pub fn is_exhausted(&self) -> bool {
        self.exhausted.get()
    }

    /// Accounts for `bytes` that were produced.
    pub fn spend(&self, bytes: u64) -> Result<(), Fault> {
        self.produced.set(self.produced.get().saturating_add(bytes));
        self.admit(self.produced.get())
    }

    /// Refuses before any work if a header announces more than the input may expand to.
    pub fn announce(&self, bytes: u64) -> Result<(), Fault> {
        // A pipe may yet deliver enough to justify the size.
        if bytes > self.limits.expanded_size && self.regular_file().is_none() {
            return Ok(());
        }
        self.admit(bytes)
    }

    /// Refuses if `total` bytes are more than what is known of the input justifies.
    pub fn admit(&self, total: u64) -> Result<(), Fault> {
        let by_file = |error| match self.regular_file() {
            Some((_, size)) => self.limits.admit(total, size),
            None => Err(error),
        };
        let admitted = self.limits.admit(total, self.taken.get()).or_else(by_file);
        Ok(admitted.inspect_err(|_| self.exhausted.set(true))?)
    }
}
