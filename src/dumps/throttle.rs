//! Lets one thread at a time gather a large document, so that memory does not grow with `--jobs`.

use std::cell::{Cell, RefCell};
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard};

use crate::parallel::lock;

/// So much of a document may be read without the lock.
const FREE_BYTES: usize = 4 << 20;

/// A reader that takes a lock, which all threads share, once a document proves large.
pub(super) struct Throttled<'a, R> {
    content: RefCell<R>,
    shared: &'a Mutex<()>,
    held: RefCell<Option<MutexGuard<'a, ()>>>,
    bytes: Cell<usize>,
}

impl<'a, R> Throttled<'a, R> {
    pub fn new(content: R, shared: &'a Mutex<()>) -> Self {
        Self { content: content.into(), shared, held: RefCell::new(None), bytes: Cell::new(0) }
    }

    pub fn end_document(&self) {
        self.bytes.set(0);
        self.held.take();
    }
}

impl<R: Read> Read for &Throttled<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.get() > FREE_BYTES {
            self.held.borrow_mut().get_or_insert_with(|| lock(self.shared));
        }
        let len = self.content.borrow_mut().read(buffer)?;
        self.bytes.set(self.bytes.get().saturating_add(len));
        Ok(len)
    }
}
