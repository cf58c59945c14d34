//! Text to records of cells, once it is known what separates and quotes them.

use std::borrow::Cow;

use gix::bstr::ByteSlice;

use crate::check::git_log::decode_raw;
use crate::table::TableOptions;
use crate::table::cells::{self, looks_like_id};
use crate::table::columns::names_commit;
use crate::table::read::Text;
use crate::table::row::MAX_COLUMNS;
use crate::table::written::{Form, Marks, Written};

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    pub separator: u8,
    pub terminator: u8,
    pub quoting: Quoting,
}

/// How a quote is written inside a quoted cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    /// No cell is quoted.
    None,
    Doubled,
    /// As Spark and R's `write.table` do.
    Backslash,
}

#[derive(Default)]
pub(super) struct Record<'a> {
    pub cells: Vec<Cow<'a, [u8]>>,
    pub len: usize,
    pub has_quoted_cell: bool,
    /// Whether a cell has a quote that a program which quotes would have escaped.
    pub has_bare_quote: bool,
}

impl Record<'_> {
    pub fn is_blank(&self) -> bool {
        self.cells.len() <= MAX_COLUMNS
            && self.cells.iter().all(|cell| cell.trim_ascii().is_empty())
    }

    /// Whether it only closes the table: the fence of a Markdown block, or the Ctrl-Z that
    /// `copy` on Windows puts after the files that it joins.
    pub fn is_end_mark(&self) -> bool {
        matches!(&self.cells[..], [only] if matches!(&**only, b"```" | b"\x1a"))
    }

    /// Whether it is a blank line, which pandas does not count as a row.
    pub fn is_blank_line(&self) -> bool {
        self.cells.len() == 1 && !self.has_quoted_cell && self.is_blank()
    }

    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.cells.iter().map(|cell| decode_raw(cell))
    }

    pub fn has_id(&self) -> bool {
        self.texts().any(|text| looks_like_id(&text))
    }

    /// Which of its cells is the header of a column of commits.
    pub fn commit_header(&self, options: &TableOptions) -> Option<usize> {
        self.texts().position(|header| names_commit(&header, options))
    }
}

/// What stands where a quoted cell could start.
enum Quoted {
    /// The text between the quotes, and where the cell ends.
    Cell(std::ops::Range<usize>, usize),
    No,
    NeedsMore,
}

impl Syntax {
    /// The record that starts `text`, unless it may go on after it.
    pub fn record(self, text: &[u8], is_whole: bool) -> Option<Record<'_>> {
        let mut record = Record::default();
        loop {
            let rest = &text[record.len..];
            let end = match self.quoted(rest, is_whole) {
                Quoted::NeedsMore => return None,
                Quoted::Cell(inside, end) => {
                    record.has_quoted_cell = true;
                    record.cells.push(self.quoting.unescape(&rest[inside]).into());
                    end
                }
                Quoted::No => {
                    let end = memchr::memchr2(self.separator, self.terminator, rest);
                    let end = end.or(is_whole.then_some(rest.len()))?;
                    let cell = &rest[..end];
                    record.has_bare_quote |= memchr::memchr(b'"', cell).is_some();
                    record.cells.push(cell.strip_suffix(b"\r").unwrap_or(cell).into());
                    end
                }
            };
            // One more than the limit is enough to refuse the record.
            record.cells.truncate(MAX_COLUMNS + 1);
            record.len += rest.len().min(end + 1);
            if rest.get(end) != Some(&self.separator) {
                return Some(record);
            }
        }
    }

    /// How the record `text` is written, which comes after `start` bytes.
    pub fn written(self, start: u64, text: &[u8]) -> Box<Written> {
        let Self { separator, terminator, quoting } = self;
        let (mut cells, mut at) = (Vec::new(), 0);
        loop {
            let rest = &text[at..];
            let (cell, end) = match self.quoted(rest, true) {
                Quoted::Cell(inside, end) => (inside.start - 1..inside.end + 1, end),
                Quoted::No | Quoted::NeedsMore => {
                    let end = memchr::memchr2(separator, terminator, rest).unwrap_or(rest.len());
                    (0..end - usize::from(rest[..end].ends_with(b"\r")), end)
                }
            };
            cells.push(at + cell.start..at + cell.end);
            if rest.get(end) != Some(&separator) {
                break;
            }
            at += end + 1;
        }
        let escape = match quoting {
            Quoting::None => None,
            Quoting::Doubled => Some(b'"'),
            Quoting::Backslash => Some(b'\\'),
        };
        let form = Form::Delimited { start, cells, marks: Marks { separator, terminator, escape } };
        Box::new(Written { text: text.into(), form })
    }

    /// A cell is quoted only if its closing quote ends it.
    fn quoted(self, text: &[u8], is_whole: bool) -> Quoted {
        let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\r') && **byte != self.terminator;
        let after_padding = |at: usize| at + text[at..].iter().take_while(is_padding).count();
        let open = after_padding(0);
        if self.quoting == Quoting::None || text.get(open) != Some(&b'"') {
            return Quoted::No;
        }
        let mut at = open + 1;
        let escape = if self.quoting == Quoting::Backslash { b'\\' } else { b'"' };
        while let Some(found) = memchr::memchr2(b'"', escape, &text[at..]) {
            let close = at + found;
            if text[close] == b'\\' || text[close..].starts_with(&[escape, b'"']) {
                at = text.len().min(close + 2);
                continue;
            }
            let end = after_padding(close + 1);
            return match text.get(end) {
                None if !is_whole => Quoted::NeedsMore,
                Some(&next) if next != self.separator && next != self.terminator => Quoted::No,
                _ => Quoted::Cell(open + 1..close, end),
            };
        }
        if is_whole { Quoted::No } else { Quoted::NeedsMore }
    }

    /// Whether `text`, which reads as one record, is several rows that two stray quotes have
    /// joined: its last line is a row, as are half of those after the first. Such a line has all
    /// `width` cells, and an id in `column`. A blank line shows it to be a message, unless the
    /// table `is_spaced` by them.
    pub fn joins_rows(self, text: &[u8], width: usize, column: usize, is_spaced: bool) -> bool {
        let is_blank = |line: &&[u8]| line.trim_ascii().is_empty();
        let is_wide = |line: &[u8]| memchr::memchr_iter(self.separator, line).count() + 1 >= width;
        let own = text.split(|&byte| byte == self.separator).nth(column).unwrap_or_default();
        let is_full = |cell: &[u8]| cell.trim_ascii().len() >= 40;
        // In a table of full ids, a line that starts with an abbreviation is rather of a message.
        let is_alike =
            |cell: &[u8]| !is_full(own) || is_full(cell) || !looks_like_id(&decode_raw(cell));
        let is_row = |line: &&[u8]| {
            let cells = || line.split(|&byte| byte == self.separator);
            // Nothing is quoted, so a separator in a message shifts the cells after it.
            let mut places = cells().nth(column).into_iter().chain(
                width.checked_sub(column + 1).and_then(|from_end| cells().nth_back(from_end)),
            );
            is_wide(line) && places.any(|cell| is_or_was_id(&decode_raw(cell)) && is_alike(cell))
        };
        let mut lines = text.trim_ascii_end().split(|&byte| byte == self.terminator);
        let starts_as_row = lines.next().is_some_and(is_wide);
        if !starts_as_row || !is_spaced && lines.clone().any(|line| is_blank(&line)) {
            return false;
        }
        let later = lines.filter(|line| !is_blank(line));
        later.clone().next_back().is_some_and(|last| is_row(&last))
            && 2 * later.clone().filter(is_row).count() >= later.count()
    }

    /// The cells of `record` that go on with a line which has a row's width, and an id in `column`.
    pub fn cells_with_rows(self, record: &Record<'_>, column: usize) -> Vec<usize> {
        let has_row = |&at: &usize| {
            let Some(end) = record.cells[at].find_byte(self.terminator) else { return false };
            // From the last line up, which the cells after the quoted one complete.
            let later = record.cells[at][end + 1..].rsplit(|&byte| byte == self.terminator);
            later.enumerate().any(|(from_end, line)| {
                let mut cells = line.split(|&byte| byte == self.separator);
                let width = if from_end == 0 { at + 1 } else { record.cells.len() };
                cells.clone().count() >= width.max(2)
                    && cells.nth(column).is_some_and(|cell| looks_like_id(&decode_raw(cell)))
            })
        };
        (0..record.cells.len()).filter(|_| record.has_quoted_cell).filter(has_row).collect()
    }

    /// The records of `head` that are not blank, each with its start.
    pub fn records<'a>(self, head: &'a Text<'_>) -> impl Iterator<Item = (usize, Record<'a>)> {
        let (text, is_whole, mut at) = (head.rest(), head.is_whole(), 0);
        let all = std::iter::from_fn(move || {
            let record = self.record(text.get(at..).filter(|rest| !rest.is_empty())?, is_whole)?;
            let start = at;
            at += record.len;
            Some((start, record))
        });
        all.filter(|(_, record)| !record.is_blank() && !record.is_end_mark())
    }
}

impl Quoting {
    fn unescape(self, inside: &[u8]) -> Vec<u8> {
        if self != Self::Backslash {
            return inside.replace("\"\"", "\"");
        }
        let (mut text, mut bytes) = (Vec::new(), inside.iter().peekable());
        while let Some(byte) = bytes.next() {
            let escaped = bytes.next_if(|next| *byte == b'\\' && matches!(next, b'"' | b'\\'));
            text.push(*escaped.unwrap_or(byte));
        }
        text
    }
}

/// Whether `text` is an id, or the number that a spreadsheet makes of one.
pub(super) fn is_or_was_id(text: &str) -> bool {
    let is_number = || text.trim().replace(',', ".").parse::<f64>().is_ok();
    cells::id(text).is_ok() || text.contains(['e', 'E']) && is_number()
}
