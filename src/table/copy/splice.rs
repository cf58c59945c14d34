//! Streams the text of a table, with some rows removed or replaced.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use crate::table::row::Cell;

/// A cell that is to be mended.
pub(super) struct Change {
    pub column: usize,
    /// Where it is in a row of JSON.
    pub pointer: String,
    pub old: Cell,
    pub new: Cell,
}

/// A part of a row, and the bytes that take its place.
pub(super) type Splice = (Range<usize>, Vec<u8>);

/// Where a row is in its text. The checksum keeps a wrong place from costing other bytes.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: u64,
    len: usize,
    checksum: u32,
}

impl Span {
    pub fn of(start: u64, row: &[u8]) -> Self {
        Self { start, len: row.len(), checksum: crc32fast::hash(row) }
    }
}

pub(super) enum Action<'a> {
    Remove,
    Replace(&'a [u8]),
}

/// The text that the readers saw, and what it takes to make the file's bytes of it again.
pub(super) struct Text {
    file: File,
    /// Where the text starts in `file`.
    start: u64,
    /// The encoding that the byte order mark names, if there is one.
    marked: Option<&'static Encoding>,
}

impl Text {
    pub fn of(mut file: File) -> io::Result<Self> {
        let mut head = Vec::new();
        file.rewind()?;
        (&file).take(3).read_to_end(&mut head)?;
        let Some((encoding, len)) = Encoding::for_bom(&head) else {
            return Ok(Self { file, start: 0, marked: None });
        };
        if encoding == UTF_8 {
            return Ok(Self { file, start: len as u64, marked: Some(encoding) });
        }
        file.seek(SeekFrom::Start(len as u64))?;
        Ok(Self { file: from_utf16(file, encoding)?, start: 0, marked: Some(encoding) })
    }

    pub fn first_bytes(&self, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&self.file).seek(SeekFrom::Start(self.start))?;
        (&self.file).take(len).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// `actions` are in the order of the text.
    pub fn write<'a>(
        &self,
        out: &mut dyn Write,
        is_json: bool,
        actions: impl Iterator<Item = (Span, Action<'a>)>,
    ) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(self.start))?;
        let out = Encoder { out, encoding: self.marked.unwrap_or(UTF_8), unfinished: Vec::new() };
        let text = BufReader::with_capacity(64 << 10, &self.file);
        let mut splicer = Splicer { text, out, at: 0, gap: Vec::new(), follows_key: false };
        if self.marked.is_some() {
            splicer.out.put("\u{feff}".as_bytes())?;
        }
        for (span, action) in actions {
            splicer.copy_up_to(span.start)?;
            splicer.pass_over(span)?;
            match action {
                Action::Replace(row) => splicer.put(row)?,
                Action::Remove if is_json => splicer.close_gap()?,
                Action::Remove => {}
            }
        }
        splicer.copy_up_to(u64::MAX)?;
        splicer.out.put(&splicer.gap)
    }
}

struct Splicer<'a> {
    text: BufReader<&'a File>,
    out: Encoder<'a>,
    /// How much of the text is read.
    at: u64,
    /// The commas and the white space that end the copy so far. They wait, since they may go with
    /// the next row.
    gap: Vec<u8>,
    /// Whether `":` comes before the gap.
    follows_key: bool,
}

fn is_gap(byte: &u8) -> bool {
    *byte == b',' || byte.is_ascii_whitespace()
}

impl Splicer<'_> {
    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        let len = bytes.iter().rposition(|byte| !is_gap(byte)).map_or(0, |last| last + 1);
        if let [before @ .., last] = &bytes[..len] {
            self.follows_key =
                *last == b':' && before.trim_ascii_end().last().is_none_or(|&byte| byte == b'"');
            self.out.put(&std::mem::take(&mut self.gap))?;
            self.out.put(&bytes[..len])?;
        }
        self.gap.extend(&bytes[len..]);
        Ok(())
    }

    fn copy_up_to(&mut self, end: u64) -> io::Result<()> {
        let mut chunk = Vec::new();
        loop {
            let len = end.saturating_sub(self.at).min(64 << 10);
            chunk.clear();
            if self.text.by_ref().take(len).read_to_end(&mut chunk)? == 0 {
                return Ok(());
            }
            self.at += chunk.len() as u64;
            self.put(&chunk)?;
        }
    }

    fn pass_over(&mut self, span: Span) -> io::Result<()> {
        let mut row = vec![0; span.len];
        self.text.read_exact(&mut row)?;
        if self.at != span.start || crc32fast::hash(&row) != span.checksum {
            return Err(io::Error::other("a row is not where it was read"));
        }
        self.at += span.len as u64;
        Ok(())
    }

    /// Leaves one gap of the two around a value of JSON that is gone.
    fn close_gap(&mut self) -> io::Result<()> {
        if self.follows_key && !self.gap.contains(&b',') {
            return self.put(b"null");
        }
        let mut after = Vec::new();
        let next = loop {
            match self.text.fill_buf()?.first().copied() {
                Some(byte) if is_gap(&byte) => after.push(byte),
                next => break next,
            }
            self.text.consume(1);
            self.at += 1;
        };
        if next == Some(b']') {
            self.gap = after;
        } else if !after.contains(&b',') {
            // As in JSON Lines, where the line break goes with its row.
            let line_end = after.iter().position(|&byte| byte == b'\n');
            self.gap.extend(line_end.map_or(&[][..], |end| &after[end + 1..]));
        }
        Ok(())
    }
}

/// Takes UTF-8 in pieces of any length.
struct Encoder<'a> {
    out: &'a mut dyn Write,
    encoding: &'static Encoding,
    /// The start of a character.
    unfinished: Vec<u8>,
}

impl Encoder<'_> {
    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.encoding == UTF_8 {
            return self.out.write_all(bytes);
        }
        self.unfinished.extend(bytes);
        let text = self.unfinished.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let bytes_of = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        self.out.write_all(&Vec::from_iter(text.encode_utf16().flat_map(bytes_of)))?;
        let len = text.len();
        self.unfinished.drain(..len);
        Ok(())
    }
}

/// The rest of `file` as UTF-8. What is no UTF-16 could not be written back, and is an error.
fn from_utf16(mut file: File, encoding: &'static Encoding) -> io::Result<File> {
    const CHUNK: usize = 64 << 10;
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut out = BufWriter::new(tempfile::tempfile()?);
    let (mut chunk, mut text) = (vec![0; CHUNK], String::with_capacity(4 * CHUNK));
    loop {
        let len = file.read(&mut chunk)?;
        text.clear();
        let (result, _) =
            decoder.decode_to_string_without_replacement(&chunk[..len], &mut text, len == 0);
        if result != encoding_rs::DecoderResult::InputEmpty {
            let message = "the table is not valid UTF-16, so a copy would lose some of its bytes";
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        out.write_all(text.as_bytes())?;
        if len == 0 {
            return Ok(out.into_inner()?);
        }
    }
}
