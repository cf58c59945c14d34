//! CSV and its relatives.
//!
//! They are parsed here because `git log --format` quotes nothing. A library would take the quote
//! that starts a subject for the start of a quoted cell, and swallow the rows after it.

mod layout;
mod syntax;

use std::borrow::Cow;

use self::layout::Grid;
use self::syntax::{Quoting, Record, Syntax, is_or_was_id};
use super::{Failure, Rows, Text};
use crate::finding::{Code, Finding};
use crate::table::TableOptions;
use crate::table::cells::looks_like_id;
use crate::table::row::{Cell, Header, MAX_COLUMNS, Row, too_many_columns};
use crate::text::counted;

pub(super) struct Delimited<'a> {
    text: Text<'a>,
    syntax: Syntax,
    /// The header as the file has it.
    headers: Vec<String>,
    width: usize,
    commit_column: Option<usize>,
    has_seen_quoting: bool,
    follows_blank_line: bool,
    rows_read: usize,
}

impl<'a> Delimited<'a> {
    pub fn open(mut text: Text<'a>, options: &TableOptions) -> Result<(Header, Self), Failure> {
        let layout = Grid::find(&mut text, options)?;
        let Grid { mut syntax, start, width, .. } = layout;
        if width > MAX_COLUMNS {
            return Err(Failure::Table(too_many_columns()));
        }
        let numbered = layout::numbered_commit(options);
        let (mut headers, mut named, mut header_len) = (vec![String::new(); width], None, 0);
        if options.has_header
            && let Some(record) = syntax.record(&text.rest()[start..], text.is_whole())
        {
            layout.refuse_rows_above(&record, &text, options)?;
            let commit = numbered.and_then(|column| record.texts().nth(column));
            if record.has_id() || commit.is_some_and(|text| is_or_was_id(&text)) {
                return Err(super::no_header().into());
            }
            headers = record.texts().map(|header| header.trim().into()).collect();
            (named, header_len) = (record.commit_header(options), record.len);
        }
        text.advance(start);
        let has_seen_quoting;
        (syntax.quoting, has_seen_quoting) = layout::quoting(syntax, &text);
        text.advance(header_len);

        let mut columns = headers.clone();
        if let Some(at) = layout::missing_header(syntax, &text, width, named) {
            columns.insert(at, String::new());
            named = named.map(|column| column + usize::from(at <= column));
        }
        let rows = Self {
            text,
            syntax,
            headers,
            width: columns.len(),
            commit_column: numbered.or(named),
            has_seen_quoting,
            follows_blank_line: false,
            rows_read: 0,
        };
        Ok((Header::of(&columns), rows))
    }

    /// The quoting that the next `record` shows the table to have from here on, if that is another.
    fn other_quoting(&self, record: &Record<'_>, width: usize) -> Option<Quoting> {
        let (text, after) = self.text.rest().split_at(record.len);
        let is_spaced =
            self.follows_blank_line || after.starts_with(b"\n") || after.starts_with(b"\r\n");
        let joins_rows = |column| self.syntax.joins_rows(text, width, column, is_spaced);
        if record.has_quoted_cell && self.commit_column.is_some_and(joins_rows) {
            return Some(Quoting::None);
        } else if !record.has_bare_quote || self.syntax.quoting != Quoting::Doubled {
            return None;
        }
        // A cell that goes on past its line is cut short here, so it does not count.
        let escaped = Syntax { quoting: Quoting::Backslash, ..self.syntax }.record(text, true);
        if escaped.is_some_and(|record| !record.has_bare_quote && record.cells.len() == width) {
            return Some(Quoting::Backslash);
        }
        (!self.has_seen_quoting && !record.has_quoted_cell).then_some(Quoting::None)
    }

    /// Joining files leaves the header of each among the rows.
    fn repeats_header(&self, texts: &[String]) -> bool {
        texts.iter().map(|text| text.trim_start_matches('\u{feff}').trim()).eq(&self.headers)
    }

    /// A row whose `texts` are not `width` many.
    fn misfit(texts: Vec<String>, width: usize) -> Row {
        let (cells, columns) = (counted(texts.len(), "cell"), counted(width, "column"));
        let message = format!("the row has {cells}, the table {columns}");
        let mut fault = Finding::new(Code::BadRow, message).claimed(texts.len()).actual(width);
        let (own, surplus) = texts.split_at(width.min(texts.len()));
        if !surplus.is_empty() && surplus.iter().all(String::is_empty) {
            fault = fault.hint("it ends in a separator, which the header does not");
        } else if texts.iter().any(|text| text.contains("\\\"")) {
            fault = fault
                .hint("it escapes a quote with a backslash; write the table with doubled quotes");
        }
        let later_lines = own.iter().filter_map(|text| Some(text.split_once(['\n', '\r'])?.1));
        let has_id = |text: &str| text.split(|c: char| !c.is_ascii_hexdigit()).any(looks_like_id);
        // A lost line break merges the last cell of a row with the first of the next.
        let after_own = texts.iter().skip(width.saturating_sub(1).max(1)).map(String::as_str);
        let may_hide_rows =
            later_lines.chain(after_own.filter(|_| texts.len() + 1 >= 2 * width)).any(has_id);
        Row::unreadable(Cell::List(texts), fault, may_hide_rows)
    }
}

impl Rows for Delimited<'_> {
    fn next(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        let width = self.width;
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
            } else if let Some(quoting) = self.other_quoting(&record, width) {
                self.syntax.quoting = quoting;
                continue;
            }
            self.has_seen_quoting |= record.has_quoted_cell;
            self.follows_blank_line = record.is_blank_line();
            self.rows_read += usize::from(!self.follows_blank_line);
            let (len, line) = (record.len, Some(self.text.line));
            let is_blank = record.is_blank() || record.is_end_mark();
            let texts = Vec::from_iter(record.texts().map(Cow::into_owned));
            let with_rows = |column| self.syntax.cells_with_rows(&record, column);
            let cells_with_rows = self.commit_column.map(with_rows).unwrap_or_default();
            let written = || self.syntax.written(self.text.offset, &self.text.rest()[..len]);
            let written = header.keeps_text.then(written);
            self.text.advance(len);
            if is_blank || self.repeats_header(&texts) {
                continue;
            }
            let row = if texts.len() == width {
                Row { cells_with_rows, ..header.row_of(texts) }
            } else {
                Self::misfit(texts, width)
            };
            return Ok(Some(Row { number: self.rows_read, line, written, ..row }));
        }
    }
}
