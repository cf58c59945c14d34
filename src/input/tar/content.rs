//! The content of a tar member, with the holes of a sparse file filled in.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use super::header::{BLOCK, Header, NOUN, decimal, is_plain_number, number};
use crate::input::{Fault, read_buffered, read_vec};

/// A sparse file may have this many stored regions.
const MAX_REGIONS: u64 = 1 << 20;

static ZEROS: [u8; 64 << 10] = [0; 64 << 10];

/// Where the stored bytes of a member lie in its content.
pub struct DataMap {
    /// The last region comes first.
    regions: Vec<Range<u64>>,
    pub size: u64,
    /// The bytes of the archive that the regions take.
    pub stored: u64,
}

impl DataMap {
    pub fn dense(size: u64) -> Self {
        Self { regions: std::iter::once(0..size).collect(), size, stored: size }
    }

    /// From a `map` of offsets and lengths in turn.
    pub fn sparse(map: &[u64], size: u64, stored: u64) -> Result<Self, Fault> {
        let (pairs, []) = map.as_chunks() else { return Err(bad_map()) };
        let mut regions = Vec::new();
        let (mut end, mut total) = (0, 0);
        for &[offset, len] in pairs {
            // GNU tar starts each region at a block, and others do not.
            if offset < end || (len > 0 && total % BLOCK as u64 != 0) {
                return Err(bad_map());
            }
            end = offset.checked_add(len).ok_or_else(bad_map)?;
            total += len;
            regions.push(offset..end);
        }
        // GNU tar takes the size from the map, and others from the header.
        if end != size || total != stored {
            return Err(bad_map());
        }
        regions.reverse();
        Ok(Self { regions, size, stored })
    }

    /// GNU's old format: the map is in the header and in further blocks after it.
    pub fn read_gnu(header: &Header, stream: &mut dyn BufRead, stored: u64) -> Result<Self, Fault> {
        let mut map = Vec::new();
        let size = |field: &[u8]| {
            if is_plain_number(field, i64::MAX as u64) { number(field) } else { Err(bad_map()) }
        };
        let mut add = |mut entries: &[u8], continues: u8| {
            while let Some((entry, rest)) = entries.split_first_chunk::<24>()
                && entry[0] != 0
                && entry[12] != 0
            {
                map.extend([size(&entry[..12])?, size(&entry[12..])?]);
                entries = rest;
            }
            // Extractors differ in whether they read on after an empty entry.
            if entries.iter().any(|&byte| byte != 0) || continues != 0 && !entries.is_empty() {
                return Err(bad_map());
            }
            check_regions(map.len() as u64 / 2).map(|()| continues != 0)
        };
        let mut continues = add(&header.0[386..482], header.0[482])?;
        while continues {
            let block = read_vec(stream, BLOCK as u64, NOUN)?;
            continues = add(&block[..504], block[504])?;
        }
        Self::sparse(&map, size(&header.0[483..495])?, stored)
    }

    /// pax format 1.0: the data begins with the map as lines, padded to whole blocks.
    pub fn read_pax(stream: &mut dyn BufRead, size: u64, stored: u64) -> Result<Self, Fault> {
        let mut data = stream.take(stored);
        let mut next = || {
            let mut line = Vec::new();
            data.by_ref().take(21).read_until(b'\n', &mut line)?;
            decimal(line.strip_suffix(b"\n").ok_or_else(bad_map)?)
        };
        let count = next()?;
        check_regions(count)?;
        let map = (0..count * 2).map(|_| next()).collect::<Result<Vec<_>, _>>()?;
        let padding = padding(stored - data.limit());
        read_vec(&mut data, padding, NOUN)?;
        Self::sparse(&map, size, data.limit())
    }

    pub fn reader(self, stream: &mut dyn BufRead) -> MemberReader<'_> {
        MemberReader { stream, regions: self.regions, position: 0 }
    }
}

/// The bytes between `len` bytes of data and the next block.
pub fn padding(len: u64) -> u64 {
    len.wrapping_neg() % BLOCK as u64
}

fn check_regions(count: u64) -> Result<(), Fault> {
    if count > MAX_REGIONS {
        return Err(Fault::limit(format!("a sparse file has more than {MAX_REGIONS} regions")));
    }
    Ok(())
}

fn bad_map() -> Fault {
    Fault::damaged(NOUN, "the map of a sparse file does not fit its data")
}

pub struct MemberReader<'a> {
    stream: &'a mut dyn BufRead,
    regions: Vec<Range<u64>>,
    position: u64,
}

impl BufRead for MemberReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.regions.pop_if(|region| region.end <= self.position).is_some() {}
        let (bytes, end) = match self.regions.last() {
            None => return Ok(&[]),
            Some(region) if self.position < region.start => (&ZEROS[..], region.start),
            Some(region) => (self.stream.fill_buf()?, region.end),
        };
        if bytes.is_empty() {
            return Err(Fault::cut_off(NOUN).into());
        }
        Ok(&bytes[..(end - self.position).min(bytes.len() as u64) as usize])
    }

    fn consume(&mut self, amount: usize) {
        if self.regions.last().is_some_and(|region| region.contains(&self.position)) {
            self.stream.consume(amount);
        }
        self.position += amount as u64;
    }
}

impl Read for MemberReader<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, out)
    }
}
