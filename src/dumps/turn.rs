//! Lets one thread at a time gather a large document, so that memory does not grow with `--jobs`.

use std::cell::{Cell, RefCell};
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard};

use crate::sync::lock;

/// So much of a document may be read without waiting.
const FREE_BYTES: usize = 4 << 20;

/// One thread's claim to the turn that all share.
pub(super) struct Turn<'a> {
    shared: &'a Mutex<()>,
    held: RefCell<Option<MutexGuard<'a, ()>>>,
    bytes: Cell<usize>,
}

impl<'a> Turn<'a> {
    pub fn new(shared: &'a Mutex<()>) -> Self {
        Self { shared, held: RefCell::new(None), bytes: Cell::new(0) }
    }

    /// `content`, which waits for the turn when a document proves large.
    pub fn pace(&self, content: impl Read) -> impl Read {
        Paced { turn: self, content }
    }

    /// Says that the document has been handed on.
    pub fn end(&self) {
        self.bytes.set(0);
        self.held.take();
    }
}

struct Paced<'t, 'a, R> {
    turn: &'t Turn<'a>,
    content: R,
}

impl<R: Read> Read for Paced<'_, '_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Turn { shared, held, bytes } = self.turn;
        if bytes.get() > FREE_BYTES {
            held.borrow_mut().get_or_insert_with(|| lock(shared));
        }
        self.content.read(buffer).inspect(|len| bytes.set(bytes.get().saturating_add(*len)))
    }
}
