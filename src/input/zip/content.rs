//! The content of a zip entry, held to its stated size and checksum.

use std::io::{self, BufRead, Read};

use super::record::Totals;
use crate::input::{Fault, read_buffered};

pub struct CheckedContent<'a> {
    stream: &'a mut dyn BufRead,
    /// Unknown while a descriptor after the data is the only record of them.
    expected: Option<Totals>,
    crc: crc32fast::Hasher,
    consumed: u64,
    /// Runs ahead of `consumed` by what the last `fill_buf` offered.
    hashed: u64,
}

impl<'a> CheckedContent<'a> {
    pub fn new(stream: &'a mut dyn BufRead, expected: Option<Totals>) -> Self {
        Self { stream, expected, crc: crc32fast::Hasher::new(), consumed: 0, hashed: 0 }
    }

    /// The checksum and size of what has been read.
    pub fn measured(&self) -> (u64, u64) {
        (self.crc.clone().finalize().into(), self.hashed)
    }
}

impl BufRead for CheckedContent<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let bytes = self.stream.fill_buf()?;
        let seen = self.hashed.saturating_sub(self.consumed) as usize;
        let fresh = bytes.get(seen..).unwrap_or_default();
        self.crc.update(fresh);
        self.hashed += fresh.len() as u64;
        if let Some(Totals { crc, size, .. }) = self.expected {
            let is_whole = || self.hashed == size && u64::from(self.crc.clone().finalize()) == crc;
            if self.hashed > size || bytes.is_empty() && !is_whole() {
                let cause = "its content does not match its size and checksum";
                return Err(Fault::damaged("zip entry", cause).into());
            }
        }
        Ok(bytes)
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount as u64;
        self.stream.consume(amount);
    }
}

impl Read for CheckedContent<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, out)
    }
}
