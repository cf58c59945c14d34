//! A look at the footer of a Parquet file before the library's.
//!
//! The library follows a schema by recursion, so a deep one would overflow the stack, which
//! cannot be caught. It also keeps the whole path of each column.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::thrift::Thrift;
use crate::finding::{Code, Finding};
use crate::table::row::{MAX_COLUMNS, MAX_POINTER_BYTES, too_long_a_pointer, too_many_columns};

/// As for JSON.
const MAX_DEPTH: usize = 128;

/// The ids of fields: of the footer, and of an element of its schema.
const SCHEMA: u64 = 2;
const NAME: u64 = 4;
const CHILD_COUNT: u64 = 5;

/// The footer, which its length and the magic number follow.
pub(super) fn read(mut file: &File) -> io::Result<Vec<u8>> {
    let mut tail = [0; 8];
    let end = file.seek(SeekFrom::End(-8))?;
    file.read_exact(&mut tail)?;
    let [a, b, c, d, ..] = tail;
    let len = u32::from_le_bytes([a, b, c, d]);
    let start = end.checked_sub(len.into()).filter(|_| tail.ends_with(super::MAGIC));
    file.seek(SeekFrom::Start(start.ok_or(io::ErrorKind::UnexpectedEof)?))?;
    let mut footer = Vec::new();
    file.take(len.into()).read_to_end(&mut footer)?;
    Ok(footer)
}

/// A group of the schema, whose elements come depth first.
struct OpenGroup {
    children_left: u64,
    path_len: usize,
}

/// Fails unless the schema keeps to the limits. `None` if the footer is damaged.
pub(super) fn measure_schema(footer: &[u8]) -> Option<Result<(), Box<Finding>>> {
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
    let (mut open, mut columns) = (Vec::<OpenGroup>::new(), 0);
    for _ in 0..len {
        while open.pop_if(|group| group.children_left == 0).is_some() {}
        let mut element = OpenGroup { children_left: 0, path_len: 0 };
        if let Some(parent) = open.last_mut() {
            parent.children_left -= 1;
            element.path_len = parent.path_len;
        }
        let mut id = 0;
        while let Some(kind) = thrift.field(&mut id)? {
            let before = thrift.0.len();
            match id {
                CHILD_COUNT => element.children_left = thrift.count()?,
                _ => thrift.skip(kind, 0)?,
            }
            if id == NAME {
                element.path_len += before - thrift.0.len();
            }
        }
        columns += usize::from(element.children_left == 0);
        if open.len() == MAX_DEPTH {
            let message = format!("the columns nest more than {MAX_DEPTH} deep, the limit");
            return Some(Err(Box::new(Finding::new(Code::LimitExceeded, message))));
        } else if columns > MAX_COLUMNS {
            return Some(Err(too_many_columns()));
        } else if element.path_len > MAX_POINTER_BYTES {
            return Some(Err(too_long_a_pointer()));
        }
        open.push(element);
    }
    // The library reserves room for as many children as a group says it has.
    open.iter().all(|group| group.children_left == 0).then_some(Ok(()))
}
