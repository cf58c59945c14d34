//! Tells containers apart by their first bytes.

use std::io::{BufRead, Read};

use super::tar::{self, BLOCK};
use super::{Compression, Fault, read_fully};

/// Containers may nest this deep; a tar.gz is two levels.
const MAX_DEPTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Compressed(Compression),
    Tar,
    Zip,
    /// The resource fork that macOS keeps beside a file on foreign file systems.
    AppleDouble,
    /// A block of zeros: an empty tar archive, or a file that a crash left unwritten.
    Zeros,
    Plain,
}

impl Format {
    fn of(head: &[u8]) -> Self {
        match head.first_chunk::<BLOCK>() {
            // A tar starts with a file name, which may look like any magic number.
            Some(block) if tar::is_header(block) => return Self::Tar,
            Some(block) if *block == [0; BLOCK] => return Self::Zeros,
            _ => {}
        }
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5 | 6, 6, ..] => Self::Zip,
            [0, 5, 0x16, 7, ..] => Self::AppleDouble,
            _ => Compression::of(head).map_or(Self::Plain, Self::Compressed),
        }
    }
}

/// Calls `then` with the format of `stream`, which lies inside `depth` containers, and all of its
/// content.
pub(super) fn detect(
    stream: &mut dyn BufRead,
    depth: usize,
    then: impl FnOnce(Format, &mut dyn BufRead) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut head = [0; BLOCK];
    let buffered = stream.fill_buf()?;
    let (format, stream): (_, &mut dyn BufRead) = if buffered.len() >= BLOCK {
        (Format::of(buffered), stream)
    } else {
        // Our streams repeat a failure, so `then` meets it after the bytes that did arrive.
        let (len, _) = read_fully(stream, &mut head);
        (Format::of(&head[..len]), &mut head[..len].chain(stream))
    };
    if depth >= MAX_DEPTH && matches!(format, Format::Compressed(_) | Format::Tar | Format::Zip) {
        return Err(Fault::limit(format!(
            "containers are nested more than {MAX_DEPTH} levels deep"
        )));
    }
    then(format, stream)
}
