//! The text of `git log`, with a row for each commit.
//!
//! `layout` finds where each commit starts, and `entry` sorts its lines into cells. A line that
//! belongs in none makes its row fail.

mod entry;
mod layout;

use std::cmp::Reverse;

use gix::bstr::ByteSlice;

use self::entry::{Entry, Form};
pub(super) use self::layout::Layout;
use super::{Failure, Rows, Text};
use crate::table::columns::Fact;
use crate::table::row::{Cell, Header, Row};

/// How many commits show the form of a log.
const SAMPLE: usize = 64;

pub(super) struct Log<'a> {
    text: Text<'a>,
    layout: Layout,
    /// That of most commits. One that has another has lost or gained a line.
    form: Option<Form>,
    /// Whether a line of no known form is a path, as `--name-only` prints it.
    lists_paths: bool,
    rows_read: usize,
}

/// Whether `head` would start a log, if each CR were a line break. Inside a log, a CR is text.
pub(super) fn has_only_carriage_returns(head: &[u8]) -> bool {
    let head = head.trim_ascii_end();
    !head.contains(&b'\n')
        && head.contains(&b'\r')
        && Layout::of(&head.replace("\r", "\n")).is_some()
}

impl<'a> Log<'a> {
    pub fn new(text: Text<'a>, layout: Layout) -> Self {
        let (mut sample, mut rest) = (Vec::new(), text.rest());
        while sample.len() < SAMPLE
            && let Some(len) = layout.entry_len(rest, true).filter(|&len| len > 0)
        {
            sample.push(Entry::read(&rest[..len], layout, true));
            rest = &rest[len..];
        }
        let with_form = |form| sample.iter().filter(|entry| entry.form == Some(form)).count();
        // Lines are lost more easily than gained, so a tie goes to the fuller form.
        let form = sample.iter().filter_map(|entry| entry.form);
        let form = form.min_by_key(|&form| Reverse((with_form(form), form)));
        let with_paths = sample.iter().filter(|entry| entry.has_bare_paths).count();
        let lists_paths = with_paths >= 3 || 4 * with_paths > sample.len();
        Self { text, layout, form, lists_paths, rows_read: 0 }
    }

    fn row_of(&self, text: &[u8], header: &mut Header) -> Row {
        // Even a log in which no row can be read has this column.
        header.printed(Fact::Commit.name());
        let entry = Entry::read(text, self.layout, self.lists_paths);
        if let Some(fault) = entry.fault(self.form, self.text.line) {
            let text = Cell::Text(String::from_utf8_lossy(text).into());
            return Row::unreadable(text, fault, entry.may_hide_commits);
        }
        if self.form != Some(Form::Oneline) {
            // A commit without a `Merge:` line says that it is no merge.
            header.printed(Fact::Parents.name());
        }
        let cell = |(fact, text): (Fact, String)| (header.printed(fact.name()), Cell::Text(text));
        let mut cells = Vec::from_iter(entry.into_cells().map(cell));
        cells.sort_by_key(|&(column, _)| column);
        Row { cells, ..Row::default() }
    }
}

impl Rows for Log<'_> {
    fn next(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        loop {
            let Some(len) = self.layout.entry_len(self.text.rest(), self.text.is_whole()) else {
                self.text.read_more()?;
                continue;
            };
            let text = &self.text.rest()[..len];
            if text.is_empty() {
                return Ok(None);
            }
            let row = (!text.trim_ascii().is_empty()).then(|| self.row_of(text, header));
            let line = Some(self.text.line);
            self.text.advance(len);
            if let Some(row) = row {
                self.rows_read += 1;
                return Ok(Some(Row { number: self.rows_read, line, ..row }));
            }
        }
    }
}
