//! CSV and its relatives.
//!
//! They are parsed here because `git log --format` quotes nothing. A library would take the quote
//! that starts a subject for the start of a quoted cell, and swallow the rows after it.

use std::borrow::Cow;
use std::cmp::Reverse;

use gix::bstr::ByteSlice;

use super::{Failure, HEAD_BYTES, Rows, Text};
use crate::check::git_log::decode_raw;
use crate::finding::{Code, Finding};
use crate::table::TableOptions;
use crate::table::cell::{self, looks_like_id};
use crate::table::fact::{Fact, folded};
use crate::table::row::{Cell, Header, MAX_COLUMNS, Row, too_many_columns};
use crate::text::{byte_size, counted};

const SEPARATORS: &[u8] = b",\t;|\x1f\0";
const TERMINATORS: &[u8] = b"\n\0\x1e\r";
/// How many records decide the separator, and how far down the header may be.
const SAMPLE: usize = 64;

#[derive(Clone, Copy)]
struct Syntax {
    separator: u8,
    terminator: u8,
    has_quoting: bool,
}

#[derive(Default)]
struct Record<'a> {
    cells: Vec<Cow<'a, [u8]>>,
    len: usize,
    has_quoted_cell: bool,
    /// Whether a cell has a quote that a program which quotes would have doubled.
    has_bare_quote: bool,
}

impl Record<'_> {
    fn is_blank(&self) -> bool {
        self.cells.len() <= MAX_COLUMNS
            && self.cells.iter().all(|cell| cell.trim_ascii().is_empty())
    }

    fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.cells.iter().map(|cell| decode_raw(cell))
    }

    fn has_id(&self) -> bool {
        self.texts().any(|text| looks_like_id(&text))
    }

    /// Which of its cells is the header of a column of commits.
    fn commit_header(&self, options: &TableOptions) -> Option<usize> {
        self.texts().map(|text| folded(&text)).position(|header| {
            let mut mapped = options.columns.iter().filter(|it| it.fact == Fact::Commit);
            Fact::of_header(&header) == Some(Fact::Commit)
                || mapped.any(|it| folded(it.column.trim_start_matches('/')) == header)
        })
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
    fn record(self, text: &[u8], is_whole: bool) -> Option<Record<'_>> {
        let mut record = Record::default();
        loop {
            let rest = &text[record.len..];
            let end = match self.quoted(rest, is_whole) {
                Quoted::NeedsMore => return None,
                Quoted::Cell(inside, end) => {
                    record.has_quoted_cell = true;
                    record.cells.push(rest[inside].replace("\"\"", "\"").into());
                    end
                }
                Quoted::No => {
                    let end = memchr::memchr2(self.separator, self.terminator, rest);
                    let end = end.or(is_whole.then_some(rest.len()))?;
                    record.has_bare_quote |= memchr::memchr(b'"', &rest[..end]).is_some();
                    record
                        .cells
                        .push(rest[..end].strip_suffix(b"\r").unwrap_or(&rest[..end]).into());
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

    /// A cell is quoted only if its closing quote ends it.
    fn quoted(self, text: &[u8], is_whole: bool) -> Quoted {
        let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\r') && **byte != self.terminator;
        let after_padding = |at: usize| at + text[at..].iter().take_while(is_padding).count();
        let open = after_padding(0);
        if !self.has_quoting || text.get(open) != Some(&b'"') {
            return Quoted::No;
        }
        let mut at = open + 1;
        while let Some(found) = memchr::memchr(b'"', &text[at..]) {
            let close = at + found;
            if text.get(close + 1) == Some(&b'"') {
                at = close + 2;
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
    /// joined: each of its lines has all `width` cells, and an id in the same one.
    fn joins_rows(self, text: &[u8], width: usize) -> bool {
        let lines = || text.trim_ascii_end().split(|&byte| byte == self.terminator);
        let has_id_in = |line: &[u8], column| {
            let cell = line.split(|&byte| byte == self.separator).nth(column);
            cell.is_some_and(|it| looks_like_id(&decode_raw(it)))
        };
        let is_wide = |line: &[u8]| memchr::memchr_iter(self.separator, line).count() + 1 >= width;
        lines().nth(1).is_some()
            && lines().all(is_wide)
            && (0..width).any(|column| lines().all(|line| has_id_in(line, column)))
    }

    /// The records of `head` that are not blank, each with its start.
    fn records<'a>(self, head: &'a Text<'_>) -> impl Iterator<Item = (usize, Record<'a>)> {
        let (text, is_whole, mut at) = (head.rest(), head.is_whole(), 0);
        let all = std::iter::from_fn(move || {
            let record = self.record(text.get(at..).filter(|rest| !rest.is_empty())?, is_whole)?;
            let start = at;
            at += record.len;
            Some((start, record))
        });
        all.filter(|(_, record)| !record.is_blank())
    }
}

/// One way to read the head of a table.
struct Layout {
    syntax: Syntax,
    /// Where the header starts, or the first row if there is none.
    start: usize,
    width: usize,
    /// Whether the header names a commit, how many rows have an id, and how many have the width.
    fit: (bool, usize, usize),
}

impl Layout {
    fn of(syntax: Syntax, head: &Text<'_>, options: &TableOptions) -> Option<Self> {
        let sample = Vec::from_iter(syntax.records(head).take(SAMPLE));
        let with_width = |width| sample.iter().filter(|(_, it)| it.cells.len() == width).count();
        let widths = sample.iter().map(|(_, record)| record.cells.len());
        let usual = widths.max_by_key(|&width| (with_width(width), width))?;

        // Nothing with an id is passed over as a title.
        let first_id = sample.iter().position(|(_, record)| record.has_id());
        let above = &sample[..first_id.unwrap_or(sample.len())];
        let names_commit = |record: &Record<'_>| record.commit_header(options).is_some();
        let rank = |(start, record): &&(usize, Record<'_>)| {
            let filled = record.cells.iter().filter(|cell| !cell.is_empty()).count();
            (names_commit(record), record.cells.len() == usual, filled.min(2), Reverse(*start))
        };
        let header = above.iter().max_by_key(rank).filter(|_| options.has_header);
        let (start, _) = header.or(sample.first())?;
        let width = header.map_or(usual, |(_, record)| record.cells.len());
        let fit = (
            header.is_some_and(|(_, record)| names_commit(record)),
            sample.iter().filter(|(_, record)| record.has_id()).count(),
            if width > 1 { with_width(width) } else { 0 },
        );
        Some(Self { syntax, start: *start, width, fit })
    }
}

pub(super) struct Delimited<'a> {
    text: Text<'a>,
    syntax: Syntax,
    has_seen_quoting: bool,
}

impl<'a> Delimited<'a> {
    pub fn open(mut text: Text<'a>, options: &TableOptions) -> Result<(Header, Self), Failure> {
        let Layout { mut syntax, start, width, .. } = loop {
            let occurs =
                |mark: &&u8| b",\n".contains(mark) || memchr::memchr(**mark, text.rest()).is_some();
            let mut layouts = Vec::new();
            for &terminator in TERMINATORS.iter().filter(occurs) {
                for &separator in SEPARATORS.iter().filter(occurs).filter(|&&it| it != terminator) {
                    // Whoever uses control characters does so to need no quotes.
                    let has_quoting =
                        b",\t;|".contains(&separator) && b"\r\n".contains(&terminator);
                    layouts.extend(Layout::of(
                        Syntax { separator, terminator, has_quoting },
                        &text,
                        options,
                    ));
                }
            }
            match layouts.into_iter().min_by_key(|layout| Reverse(layout.fit)) {
                Some(layout) => break layout,
                None if text.is_whole() => {
                    return Err(Failure::new(Code::EmptyFile, "the file has only empty rows"));
                }
                None if text
                    .rest()
                    .iter()
                    .all(|it| SEPARATORS.contains(it) || TERMINATORS.contains(it)) =>
                {
                    let message = format!(
                        "the file starts with {} of empty rows, the limit",
                        byte_size(HEAD_BYTES as u64)
                    );
                    return Err(Failure::new(Code::LimitExceeded, message));
                }
                None => text.read_more()?,
            }
        };
        if width > MAX_COLUMNS {
            return Err(Failure::Table(too_many_columns()));
        }
        if let Some(finding) = row_above_header(syntax, &text, start, options) {
            return Err(Failure::Table(Box::new(finding)));
        }
        text.advance(start);
        let quotes = syntax.records(&text).map(|(_, it)| (it.has_quoted_cell, it.has_bare_quote));
        let (quoted, bare) =
            quotes.fold((0, 0), |sum, it| (sum.0 + usize::from(it.0), sum.1 + usize::from(it.1)));
        syntax.has_quoting &= bare <= quoted;

        let mut headers = vec![String::new(); width];
        if options.has_header
            && let Some(record) = syntax.record(text.rest(), text.is_whole())
        {
            let mapped = options.columns.iter().filter(|it| it.fact == Fact::Commit);
            let mut numbered = mapped.filter_map(|it| {
                record.texts().nth(it.column.parse::<usize>().ok()?.checked_sub(1)?)
            });
            if record.has_id() || numbered.any(|text| cell::id(&text).is_ok()) {
                let finding =
                    Finding::new(Code::BadColumn, "the first row holds an id, and no headers")
                        .hint(
                            "pass --no-header, and name columns by number, as in --column commit=1",
                        );
                return Err(Failure::Table(Box::new(finding)));
            }
            headers = record.texts().map(|header| header.trim().into()).collect();
            let len = record.len;
            text.advance(len);
        }
        Ok((Header::of(&headers), Self { text, syntax, has_seen_quoting: quoted > 0 }))
    }
}

/// What stands above the header at `start` is a title, unless it may be a row: it has several
/// cells, and the one above the commits could be an id.
fn row_above_header(
    syntax: Syntax,
    head: &Text<'_>,
    start: usize,
    options: &TableOptions,
) -> Option<Finding> {
    let header = syntax.record(&head.rest()[start..], head.is_whole())?;
    let column = header.commit_header(options)?;
    let (at, _) = syntax.records(head).take_while(|(at, _)| *at < start).find(|(_, record)| {
        let filled = record.cells.iter().filter(|cell| !cell.is_empty()).count();
        filled >= header.cells.len().min(2)
            && record.texts().nth(column).is_some_and(|text| cell::id(&text).is_ok())
    })?;
    let line = head.line + memchr::memchr_iter(b'\n', &head.rest()[..at]).count();
    let finding = Finding::new(Code::BadRow, "a row stands above the header");
    Some(Finding { line: Some(line), ..finding.hint("move the header to the top") })
}

/// Joining files leaves the header of each among the rows.
fn repeats_header(texts: &[String], header: &Header) -> bool {
    let texts = texts.iter().map(|text| Some(text.trim_start_matches('\u{feff}').trim()));
    texts.eq(header.columns.iter().map(|column| column.header.as_deref()))
}

impl Rows for Delimited<'_> {
    fn next(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        loop {
            if self.text.rest().is_empty() && self.text.is_whole() {
                return Ok(None);
            }
            let Some(record) = self.syntax.record(self.text.rest(), self.text.is_whole()) else {
                self.text.read_more()?;
                continue;
            };
            if record.cells.len() > MAX_COLUMNS {
                return Err(Failure::Table(too_many_columns()));
            }
            if record.has_quoted_cell
                && self.syntax.joins_rows(&self.text.rest()[..record.len], header.columns.len())
            {
                self.syntax.has_quoting = false;
                continue;
            }
            self.has_seen_quoting |= record.has_quoted_cell;
            self.syntax.has_quoting &= self.has_seen_quoting || !record.has_bare_quote;
            let (len, line, is_blank) = (record.len, Some(self.text.line), record.is_blank());
            let texts = Vec::from_iter(record.texts().map(Cow::into_owned));
            self.text.advance(len);
            if is_blank || repeats_header(&texts, header) {
                continue;
            } else if texts.len() == header.columns.len() {
                return Ok(Some(Row { line, ..header.row_of(texts) }));
            }
            let (cells, columns) =
                (counted(texts.len(), "cell"), counted(header.columns.len(), "column"));
            let fault =
                Finding::new(Code::BadRow, format!("the row has {cells}, the table {columns}"))
                    .claimed(texts.len())
                    .actual(header.columns.len());
            let cells = vec![(0, Cell::List(texts))];
            return Ok(Some(Row { line, cells, fault: Some(Box::new(fault)), ..Row::default() }));
        }
    }
}
