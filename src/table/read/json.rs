//! JSON Lines, a JSON array, or any other sequence of JSON values.

use std::collections::VecDeque;

use gix::bstr::ByteSlice;

use super::nested::{Found, Pointer};
use super::{Failure, Rows, Text};
use crate::finding::{Code, Finding};
use crate::json::{self, Json};
use crate::table::row::{Cell, Header, Row, may_exceed_values, too_many_values};
use crate::table::written::Written;

/// One of these comes before each value.
const VALUE_MARKS: &[u8] = b",[{";

/// What joining files on Windows leaves between and after them: a byte order mark, and Ctrl-Z.
const SEAMS: [&[u8]; 2] = ["\u{feff}".as_bytes(), b"\x1a"];

/// The length of the comment, the fence of a Markdown block or the seam with which `text` starts.
fn remark_len(text: &[u8]) -> Option<usize> {
    if let Some(seam) = SEAMS.iter().find(|seam| text.starts_with(seam)) {
        return Some(seam.len());
    }
    let is_remark = ["#", "//", "```"].iter().any(|mark| text.starts_with(mark.as_bytes()));
    is_remark.then(|| memchr::memchr(b'\n', text).unwrap_or(text.len()))
}

/// Whether a remark has a key, or the start of an array of texts.
fn has_row(remark: &[u8]) -> bool {
    let marks = Vec::from_iter(remark.iter().copied().filter(|byte| !byte.is_ascii_whitespace()));
    marks.contains_str("\":") || marks.contains_str("[\"")
}

fn after_remarks(mut text: &[u8]) -> &[u8] {
    while let Some(len) = remark_len(text.trim_ascii_start()) {
        text = &text.trim_ascii_start()[len..];
    }
    text.trim_ascii()
}

/// Whether `text` is JSON, and no title in brackets.
pub(super) fn starts(text: &[u8]) -> bool {
    let mut marks = after_remarks(text).iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), _) | (Some(b'['), None | Some(b'{' | b'[' | b'"' | b']'))
    )
}

pub(super) struct JsonRows<'a> {
    text: Text<'a>,
    /// Whether each row has a line of its own, so that a broken one ends with its line.
    has_lines: bool,
    /// Whether the table is one array, whose `]` is yet to come.
    is_in_array: bool,
    rows_read: usize,
    /// Where the rows are in each value, if that is no row itself.
    pointer: Option<Pointer<'a>>,
    /// The offset and the length of the value whose rows are being read, and those that are left.
    document: Option<(u64, usize, VecDeque<Found>)>,
}

impl<'a> JsonRows<'a> {
    pub fn new(text: Text<'a>, at: Option<&'a str>) -> Self {
        let is_row = |line: &&[u8]| match serde_json::from_slice(&without_nan(line)) {
            Ok(Json::Array(values)) => {
                !matches!(values[..], [] | [Json::Array(_) | Json::Object(_), ..])
            }
            other => matches!(other, Ok(Json::Object(_))),
        };
        // The first row may be the broken one.
        let head = after_remarks(text.rest());
        let lines = head.split(|&byte| byte == b'\n').take(2);
        let rows = Vec::from_iter(lines.map(|line| is_row(&line) && !line.starts_with(b" ")));
        let has_lines = match head.first() {
            Some(b'[') => rows == [true, true],
            _ => rows.contains(&true),
        };
        let pointer = at.map(|at| Pointer::new(at, head.starts_with(b"[") && !has_lines));
        Self { text, has_lines, is_in_array: false, rows_read: 0, pointer, document: None }
    }

    /// The next row inside the document that is being read. After its last, this goes past it.
    fn nested_row(&mut self, header: &mut Header) -> Option<Row> {
        let (start, len, rows) = self.document.as_mut()?;
        let (passed, found) = ((self.text.offset - *start) as usize, rows.pop_front());
        self.text.advance(found.as_ref().map_or(*len, |found| found.bytes.start) - passed);
        let Some(Found { bytes, fault }) = found else {
            self.document = None;
            return None;
        };
        let written = self.written(bytes.len(), header);
        let key = self.pointer.as_ref()?.last_key().to_owned();
        let row = self.finish_row(bytes.len(), |text| match fault {
            Some(fault) => Row::unreadable(Cell::Text(text.to_str_lossy().into()), *fault, true),
            None => parse(text, Some(&key), header),
        });
        Some(Row { written, ..row })
    }

    /// How the next `len` bytes are written, if `header` asks for that.
    fn written(&self, len: usize, header: &Header) -> Option<Box<Written>> {
        header.keeps_text.then(|| Written::json(self.text.offset, &self.text.rest()[..len]))
    }

    /// Makes a row of the next `len` bytes.
    fn finish_row(&mut self, len: usize, read: impl FnOnce(&[u8]) -> Row) -> Row {
        let (row, line) = (read(&self.text.rest()[..len]), Some(self.text.line));
        self.rows_read += 1;
        self.text.advance(len);
        Row { number: self.rows_read, line, ..row }
    }

    /// Reads the next `len` bytes as a row, or starts on the rows inside them.
    fn read_value(&mut self, len: usize, header: &mut Header) -> Result<Option<Row>, Failure> {
        let text = &self.text.rest()[..len];
        if may_exceed_values(text, VALUE_MARKS) {
            return Err(Failure::Table(too_many_values()));
        }
        let written = self.written(len, header);
        let find_rows = |pointer: &Pointer<'_>| {
            pointer.rows(text).or_else(|_| pointer.rows(&replace_floats(text, SAME_LENGTH)))
        };
        let row = match self.pointer.as_ref().map(find_rows) {
            None => self.finish_row(len, |text| parse(text, None, header)),
            Some(Err(error)) => Row {
                may_hide_rows: true,
                ..self.finish_row(len, |text| broken(text, &error, header))
            },
            Some(Ok(rows)) => {
                self.document = Some((self.text.offset, len, rows.into()));
                return Ok(None);
            }
        };
        Ok(Some(Row { written, ..row }))
    }

    /// The length of the row with which the text goes on, if its end is in sight.
    fn row_len(&self) -> Option<usize> {
        let rest = self.text.rest();
        let len = if self.has_lines { memchr::memchr(b'\n', rest) } else { json::rough_len(rest) };
        len.or(self.text.is_whole().then_some(rest.len()))
    }
}

impl Rows for JsonRows<'_> {
    fn next(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        let is_gap = |mark: u8| mark == b',' || mark.is_ascii_whitespace();
        loop {
            if let Some(row) = self.nested_row(header) {
                return Ok(Some(row));
            }
            let (rest, is_whole) = (self.text.rest(), self.text.is_whole());
            let bracket = if self.is_in_array { b']' } else { b'[' };
            let is_bracket = rest.first() == Some(&bracket) && !self.has_lines;
            self.is_in_array ^= is_bracket;
            match (rest.first(), remark_len(rest)) {
                (None, _) if is_whole && self.is_in_array => {
                    return Err(Failure::at_end(Code::CutOff, "the array of rows has no end"));
                }
                (None, _) if is_whole => return Ok(None),
                (None, _) => self.text.read_more()?,
                (Some(&mark), _) if is_bracket || is_gap(mark) => self.text.advance(1),
                (_, Some(len)) if len == rest.len() && !is_whole => self.text.read_more()?,
                (_, Some(len)) if has_row(&rest[..len]) => {
                    let written = self.written(len, header);
                    return Ok(Some(Row { written, ..self.finish_row(len, commented_out) }));
                }
                (_, Some(len)) => self.text.advance(len),
                (_, None) => match self.row_len() {
                    Some(len) => {
                        if let Some(row) = self.read_value(len, header)? {
                            return Ok(Some(row));
                        }
                    }
                    None => self.text.read_more()?,
                },
            }
        }
    }
}

/// A single value is a row only if there is a `key` for its column.
fn parse(text: &[u8], key: Option<&str>, header: &mut Header) -> Row {
    let mut read = |text: &[u8]| {
        serde_json::from_slice(text).map(|value| match (value, key) {
            (row @ (Json::Object(_) | Json::Array(_)), _) | (row, None) => header.flatten(row),
            (value, Some(key)) => header.flatten(Json::Object(vec![(key.into(), value)])),
        })
    };
    let row = read(text).or_else(|_| read(&without_nan(text)));
    row.unwrap_or_else(|error| broken(text, &error, header))
}

fn commented_out(text: &[u8]) -> Row {
    let fault = Finding::new(Code::BadRow, "a comment holds a row, or part of one");
    let fault = fault.hint("remove the line, or the mark that makes it a comment");
    Row::unreadable(Cell::Text(text.to_str_lossy().into()), fault, false)
}

/// The words that Python and DuckDB write for some floats, and the JSON that stands for each.
type Floats = [(&'static str, &'static str); 3];

/// With these, each value stays in its place.
const SAME_LENGTH: Floats = [("NaN", "100"), ("Infinity", "10000000"), ("-Infinity", "-10000000")];

fn without_nan(text: &[u8]) -> Vec<u8> {
    replace_floats(
        text,
        [("NaN", "null"), ("Infinity", "\"Infinity\""), ("-Infinity", "\"-Infinity\"")],
    )
}

fn replace_floats(text: &[u8], words: Floats) -> Vec<u8> {
    let (mut json, mut rest, mut is_in_string) = (Vec::new(), text, false);
    while let Some(&byte) = rest.first() {
        let word =
            words.iter().find(|(word, _)| !is_in_string && rest.starts_with(word.as_bytes()));
        let len = match word {
            Some((word, _)) => word.len(),
            None if byte == b'\\' => rest.len().min(2),
            None => 1,
        };
        json.extend(word.map_or(&rest[..len], |(_, value)| value.as_bytes()));
        is_in_string ^= byte == b'"';
        rest = &rest[len..];
    }
    json
}

/// Whether another row may start inside the broken `text`: an object whose first key is one that
/// rows have, or any array or object if there is no telling which keys those are.
fn may_hide_rows(text: &[u8], header: &Header) -> bool {
    let first_key = |at: usize| {
        let rest = text[at..].strip_prefix(b"{")?.trim_ascii_start().strip_prefix(b"\"")?;
        str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
    };
    let mut inner = memchr::memchr2_iter(b'{', b'[', text).filter(|&at| at > 0);
    match first_key(0).filter(|key| header.has_key(key)) {
        Some(_) => inner.filter_map(first_key).any(|key| header.has_key(key)),
        None => inner.next().is_some(),
    }
}

fn broken(text: &[u8], error: &serde_json::Error, header: &Header) -> Row {
    let code = if error.is_eof() { Code::CutOff } else { Code::BrokenJson };
    let why = json::reason(error);
    let mut fault = Finding::new(code, format!("the row is not valid JSON: {why}"));
    if str::from_utf8(text).is_err_and(|error| error.error_len().is_some()) {
        fault = fault.hint("its text is in another encoding; save the file as UTF-8");
    }
    Row::unreadable(Cell::Text(text.to_str_lossy().into()), fault, may_hide_rows(text, header))
}
