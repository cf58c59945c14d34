//! Buffered streams that reuse their memory and remember their first failure.

use std::cell::{Cell, RefCell};
use std::io::{self, BufRead, Read, Write};
use std::ops::Range;

use super::error::{Fault, InputError};

const BUFFER_LEN: usize = 256 << 10;

thread_local! {
    /// Zeroing a fresh buffer would cost more than reading a small file.
    static SPARE_BUFFERS: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// What one call of [`Fill::fill`] produced.
pub(super) struct Filled {
    /// Where in the buffer the new bytes are. They count even if the stream fails after them.
    pub bytes: Range<usize>,
    /// How the stream ends after those bytes, if it does.
    pub end: Option<Result<(), Fault>>,
}

/// A producer of bytes. It gets the same buffer every time, as it left it.
pub(super) trait Fill {
    fn fill(&mut self, buffer: &mut [u8]) -> Result<Filled, Fault>;
}

/// A [`Fill`] as a `BufRead` that, once it has failed, fails again in the same way.
pub(super) struct Stream<F> {
    source: F,
    buffer: Vec<u8>,
    pending: Range<usize>,
    end: Option<Result<(), Fault>>,
}

impl<F: Fill> Stream<F> {
    pub fn new(source: F) -> Self {
        let spare = SPARE_BUFFERS.with_borrow_mut(Vec::pop);
        let buffer = spare.unwrap_or_else(|| vec![0; BUFFER_LEN]);
        Self { source, buffer, pending: 0..0, end: None }
    }

    /// The number of bytes left, if the rest of the stream fits in the buffer.
    pub fn short_len(&mut self) -> Option<u64> {
        let len = self.fill_buf().ok()?.len();
        matches!(self.end, Some(Ok(()))).then_some(len as u64)
    }

    /// The failure that the stream has met so far, if any.
    pub fn check(&self) -> Result<(), Fault> {
        self.end.clone().unwrap_or(Ok(()))
    }
}

impl<F> Drop for Stream<F> {
    fn drop(&mut self) {
        SPARE_BUFFERS.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.buffer)));
    }
}

impl<F: Fill> BufRead for Stream<F> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.pending.is_empty() && self.end.is_none() {
            match self.source.fill(&mut self.buffer) {
                Ok(filled) => (self.pending, self.end) = (filled.bytes, filled.end),
                Err(fault) => self.end = Some(Err(fault)),
            }
        }
        if self.pending.is_empty() {
            self.check()?;
        }
        Ok(self.buffer.get(self.pending.clone()).unwrap_or_default())
    }

    fn consume(&mut self, amount: usize) {
        self.pending.start += amount.min(self.pending.len());
    }
}

impl<F: Fill> Read for Stream<F> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, out)
    }
}

/// Bytes straight from a file or a pipe.
pub(super) struct Raw<'a, R> {
    pub reader: R,
    /// Counts the bytes read.
    pub taken: &'a Cell<u64>,
}

impl<R: Read> Fill for Raw<'_, R> {
    fn fill(&mut self, buffer: &mut [u8]) -> Result<Filled, Fault> {
        let (len, outcome) = read_fully(&mut self.reader, buffer);
        self.taken.set(self.taken.get() + len as u64);
        Ok(Filled { bytes: 0..len, end: (len < buffer.len()).then_some(outcome) })
    }
}

/// `Read::read` in terms of `BufRead`.
pub(super) fn read_buffered(reader: &mut impl BufRead, out: &mut [u8]) -> io::Result<usize> {
    let len = reader.fill_buf()?.read(out)?;
    reader.consume(len);
    Ok(len)
}

/// Reads until `buffer` is full, the input ends or it fails, and says how many bytes arrived.
pub(super) fn read_fully(reader: &mut dyn Read, buffer: &mut [u8]) -> (usize, Result<(), Fault>) {
    let mut len = 0;
    while len < buffer.len() {
        match reader.read(&mut buffer[len..]) {
            Ok(0) => break,
            Ok(more) => len += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return (len, Err(error.into())),
        }
    }
    (len, Ok(()))
}

/// Reads the next `len` bytes of the named container, which must have them.
pub(super) fn read_vec(reader: &mut dyn Read, len: u64, container: &str) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    if reader.take(len).read_to_end(&mut bytes)? as u64 != len {
        return Err(Fault::cut_off(container));
    }
    Ok(bytes)
}

/// Discards the rest of a stream, which brings any damage in it to light.
pub(super) fn drain(reader: &mut dyn BufRead) -> Result<(), Fault> {
    put_aside(reader, &mut io::sink())?
}

/// Copies a stream to a temporary file. The outer error is the file's, the inner the stream's.
pub(super) fn put_aside(
    reader: &mut dyn BufRead,
    file: &mut impl Write,
) -> Result<Result<(), Fault>, InputError> {
    loop {
        let bytes = match reader.fill_buf() {
            Ok([]) => return Ok(Ok(())),
            Ok(bytes) => bytes,
            Err(error) => return Ok(Err(error.into())),
        };
        file.write_all(bytes).map_err(|e| InputError::from_os("write a temporary file", &e))?;
        let len = bytes.len();
        reader.consume(len);
    }
}

/// Discards the zero padding after the named container, which must be all that is left.
pub(super) fn expect_end(reader: &mut dyn BufRead, container: &'static str) -> Result<(), Fault> {
    loop {
        let bytes = reader.fill_buf()?;
        if bytes.iter().any(|&byte| byte != 0) {
            return Err(Fault::Trailing(container));
        }
        match bytes.len() {
            0 => return Ok(()),
            len => reader.consume(len),
        }
    }
}
