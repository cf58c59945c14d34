//! Bytes to rows, one file for each format. Formats are told apart by content.

mod delimited;
pub(super) mod foreign;
mod git_log;
#[cfg(any(feature = "excel", feature = "parquet"))]
mod guard;
mod json;
mod nested;
#[cfg(feature = "parquet")]
mod parquet;
pub(super) mod partition;
#[cfg(feature = "excel")]
mod workbook;

use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

#[cfg(feature = "cli")]
pub(crate) use self::guard::is_panic_expected;
use super::TableOptions;
use super::row::{Header, Row};
use crate::finding::{Code, Finding, remedy};
use crate::input::Filter;
use crate::text::byte_size;

const PARQUET_MAGIC: &[u8; 4] = b"PAR1";
/// The only zips that come here are Office documents.
const ZIP_MAGIC: &[u8; 4] = b"PK\x03\x04";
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
    options.filter.clone().keeping_documents_closed()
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
    let mut head = Vec::new();
    // An input repeats its failure, so the rows before that are still read.
    let _ = content.take(foreign::HEAD_BYTES as u64).read_to_end(&mut head);
    if let Some(finding) = foreign::binary(&head, content, path) {
        return visit(None, Err(finding.into()));
    }
    let magic = head.first_chunk::<4>().copied();
    let content = io::Cursor::new(head).chain(content);
    match magic.as_ref() {
        Some(ZIP_MAGIC | PARQUET_MAGIC) if options.at.is_some() => visit(None, Err(no_json())),
        #[cfg(feature = "excel")]
        Some(ZIP_MAGIC) => workbook::each_sheet(content, options, visit),
        #[cfg(feature = "parquet")]
        Some(PARQUET_MAGIC) => {
            let rows = parquet::Parquet::open(content, path, options.limits);
            visit(None, rows.map(|rows| (Header::default(), Box::new(rows) as Box<dyn Rows>)));
        }
        _ => visit(None, open_text(content, options)),
    }
}

fn open_text<'a>(content: impl Read + 'a, options: &'a TableOptions) -> Opened<'a> {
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
        let rows = json::JsonRows::new(text, options.at.as_deref());
        return Ok((Header::default(), Box::new(rows)));
    } else if options.at.is_some() {
        return Err(no_json());
    } else if options.has_header && git_log::has_only_carriage_returns(text.rest()) {
        let finding = Finding::new(Code::Unreadable, "the lines of the log end in CR alone");
        return Err(finding.hint("save it with LF or CRLF").into());
    } else if let Some(layout) = git_log::Layout::of(text.rest())
        // What `--format` writes for `--no-header` may also start with an id and a space.
        && (options.has_header || !layout.is_oneline)
    {
        return Ok((Header::default(), Box::new(git_log::Log::new(text, layout))));
    }
    let (header, rows) = delimited::Delimited::open(text, options)?;
    Ok((header, Box::new(rows)))
}

fn no_json() -> Failure {
    Failure::new(Code::BadColumn, "the file is no JSON, so --at finds no rows in it")
}

fn no_header() -> Finding {
    let message = "the first row holds an id, and no headers";
    Finding::new(Code::BadColumn, message).hint(remedy::Column::NoHeader)
}

fn row_above_header() -> Finding {
    Finding::new(Code::BadRow, "a row stands above the header")
        .hint("move the header to the top, or remove this line if it is a title")
}

fn too_long_a_row(line: usize) -> Failure {
    let limit = byte_size(MAX_ROW_BYTES as u64);
    let message = format!("the row at line {line} is longer than {limit}, the limit");
    Failure::new(Code::LimitExceeded, message)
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
            return Err(too_long_a_row(self.line));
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
