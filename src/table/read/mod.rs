//! Bytes to rows, one file for each format. Formats are told apart by content.

mod delimited;
pub(super) mod foreign;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
pub(super) mod partition;

use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

#[cfg(feature = "cli")]
pub(crate) use self::parquet::is_panic_expected;
use super::TableOptions;
use super::row::{Header, Row};
use crate::finding::{Code, Finding};
use crate::input::Filter;
use crate::text::byte_size;

const MAX_ROW_BYTES: usize = 64 << 20;
/// This much of a table decides how it is laid out.
const HEAD_BYTES: usize = 1 << 20;

/// Why no more of a table can be read.
pub(super) enum Failure {
    /// The input reports this itself.
    Input,
    Table(Box<Finding>),
    /// The table is at fault, but all that it holds has been read.
    AtEnd(Box<Finding>),
}

pub(super) trait Rows {
    /// The next row that is not empty.
    fn next(&mut self, header: &mut Header) -> Result<Option<Row>, Failure>;
}

impl Failure {
    fn new(code: Code, message: impl Into<String>) -> Self {
        Finding::new(code, message).into()
    }

    fn at_end(code: Code, message: &str) -> Self {
        Self::AtEnd(Box::new(Finding::new(code, message)))
    }
}

impl From<Finding> for Failure {
    fn from(finding: Finding) -> Self {
        Self::Table(Box::new(finding))
    }
}

/// Which files and members come to [`each_table`].
pub(super) fn filter(options: &TableOptions) -> Filter {
    options.filter.clone()
}

pub(super) type Table<'a> = (Header, Box<dyn Rows + 'a>);
pub(super) type Opened<'a> = Result<Table<'a>, Failure>;

/// Takes a table, with its name if it is a sheet of a workbook.
pub(super) type Visit<'a> = &'a mut dyn FnMut(Option<String>, Opened<'_>);

/// `path` is the file that `content` comes from, which may be compressed.
pub(super) fn each_table(
    content: &mut dyn Read,
    path: Option<&Path>,
    options: &TableOptions,
    visit: Visit<'_>,
) {
    visit(None, open(content, path, options));
}

#[cfg_attr(not(feature = "parquet"), allow(unused_variables))]
fn open<'a>(content: &'a mut dyn Read, path: Option<&Path>, options: &TableOptions) -> Opened<'a> {
    let mut head = Vec::new();
    // An input repeats its failure, so the rows before that are still read.
    let _ = content.take(foreign::HEAD_BYTES as u64).read_to_end(&mut head);
    if let Some(finding) = foreign::binary(&head) {
        return Err(finding.into());
    }
    #[cfg(feature = "parquet")]
    let is_parquet = head.starts_with(parquet::MAGIC);
    let content = io::Cursor::new(head).chain(content);
    #[cfg(feature = "parquet")]
    if is_parquet {
        let rows = parquet::Parquet::open(content, path, options.limits)?;
        return Ok((Header::default(), Box::new(rows)));
    }
    let decoded =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(content);
    let source = Box::new(decoded);
    let mut text = Text { source, buffer: Vec::new(), at: 0, line: 1, offset: 0, end: None };
    text.read_more()?;
    if text.rest().trim_ascii().is_empty() && text.is_whole() {
        return Err(Failure::at_end(Code::EmptyFile, "the file is empty"));
    } else if let Some(finding) = foreign::textual(text.rest()) {
        return Err(finding.into());
    } else if json::starts(text.rest()) {
        return Ok((Header::default(), Box::new(json::JsonRows::new(text))));
    }
    let (header, rows) = delimited::Delimited::open(text, options)?;
    Ok((header, Box::new(rows)))
}

/// A stream of which the next row is always in one piece.
struct Text<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    at: usize,
    /// The line at `at`.
    line: usize,
    /// How many bytes come before `at` in the whole text.
    offset: u64,
    /// Once the stream has ended: whether it did so without an error.
    end: Option<bool>,
}

impl Text<'_> {
    fn rest(&self) -> &[u8] {
        &self.buffer[self.at..]
    }

    /// Whether nothing follows [`Self::rest`].
    fn is_whole(&self) -> bool {
        self.end == Some(true)
    }

    fn advance(&mut self, len: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.rest()[..len]).count();
        self.at += len;
        self.offset += len as u64;
    }

    /// At least doubles what is held, so that a long row is scanned only a few times.
    fn read_more(&mut self) -> Result<(), Failure> {
        if self.end.is_some() {
            return Err(Failure::Input);
        } else if self.rest().len() >= MAX_ROW_BYTES {
            let (line, limit) = (self.line, byte_size(MAX_ROW_BYTES as u64));
            let message = format!("the row at line {line} is longer than {limit}, the limit");
            return Err(Failure::new(Code::LimitExceeded, message));
        }
        self.buffer.drain(..std::mem::take(&mut self.at));
        let wanted = self.buffer.len().max(HEAD_BYTES);
        // The rows before a failure are still checked.
        self.end = match self.source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer) {
            Ok(len) => (len < wanted).then_some(true),
            Err(_) => Some(false),
        };
        Ok(())
    }
}
