//! A look at the footer of a Parquet file before the library's.
//!
//! The library follows a schema by recursion, so a deep one would overflow the stack, which
//! cannot be caught. The footer is a struct in Thrift's compact protocol.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

/// As for JSON.
pub(super) const MAX_DEPTH: usize = 128;

/// The ids of fields: of the footer, and of an element of its schema.
const SCHEMA: u64 = 2;
const CHILD_COUNT: u64 = 5;

/// The footer, which its length and the magic number follow.
pub(super) fn read(mut file: &File) -> io::Result<Vec<u8>> {
    let mut tail = [0; 8];
    let end = file.seek(SeekFrom::End(-8))?;
    file.read_exact(&mut tail)?;
    let [a, b, c, d, ..] = tail;
    let len = u32::from_le_bytes([a, b, c, d]);
    let start = end.checked_sub(len.into()).filter(|_| tail.ends_with(super::PARQUET_MAGIC));
    file.seek(SeekFrom::Start(start.ok_or(io::ErrorKind::UnexpectedEof)?))?;
    let mut footer = Vec::new();
    file.take(len.into()).read_to_end(&mut footer)?;
    Ok(footer)
}

/// Whether the schema nests deeper than [`MAX_DEPTH`]. `None` if the footer is damaged.
pub(super) fn is_too_deep(footer: &[u8]) -> Option<bool> {
    let (mut thrift, mut id) = (Thrift(footer), 0);
    loop {
        let kind = thrift.field(&mut id)??;
        if id == SCHEMA {
            break;
        }
        thrift.skip(kind, 0)?;
    }
    let len = match thrift.byte()? >> 4 {
        15 => thrift.varint()?,
        short => short.into(),
    };
    // How many children each open group has yet to get. The elements come depth first.
    let mut open: Vec<u64> = Vec::new();
    for _ in 0..len {
        while open.pop_if(|left| *left == 0).is_some() {}
        if let Some(left) = open.last_mut() {
            *left -= 1;
        }
        let (mut id, mut children) = (0, 0);
        while let Some(kind) = thrift.field(&mut id)? {
            if id == CHILD_COUNT {
                children = thrift.varint()? / 2;
            } else {
                thrift.skip(kind, 0)?;
            }
        }
        open.push(children);
        if open.len() > MAX_DEPTH {
            return Some(true);
        }
    }
    // The library reserves room for as many children as a group says it has.
    open.iter().all(|&left| left == 0).then_some(false)
}

struct Thrift<'a>(&'a [u8]);

impl Thrift<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    /// The type of the field after `id`, which becomes its id. `Some(None)` ends the struct.
    fn field(&mut self, id: &mut u64) -> Option<Option<u8>> {
        let header = self.byte()?;
        *id = match header >> 4 {
            _ if header == 0 => return Some(None),
            0 => self.varint()? / 2,
            step => *id + u64::from(step),
        };
        Some(Some(header & 0xf))
    }

    /// Knows only the types that occur up to the end of the schema.
    fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            // A boolean, whose value is its type.
            1 | 2 => {}
            3 => _ = self.byte()?,
            4..=6 => _ = self.varint()?,
            // A string.
            8 => {
                let len = self.varint()?.try_into().ok()?;
                self.0 = self.0.get(len..)?;
            }
            // A struct.
            12 if depth < MAX_DEPTH => {
                let mut id = 0;
                while let Some(kind) = self.field(&mut id)? {
                    self.skip(kind, depth + 1)?;
                }
            }
            _ => return None,
        }
        Some(())
    }
}
