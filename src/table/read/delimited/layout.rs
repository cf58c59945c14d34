//! Finds the separators, the quoting and the header of a table from its first rows.

use std::cmp::Reverse;

use super::syntax::{Quoting, Record, Syntax, is_or_was_id};
use crate::finding::{Code, Finding};
use crate::table::columns::Fact;
use crate::table::read::{Failure, HEAD_BYTES, Text, row_above_header};
use crate::table::{TableOptions, cells};
use crate::text::byte_size;

const SEPARATORS: &[u8] = b",\t;|\x1f\0";
const TERMINATORS: &[u8] = b"\n\0\x1e\r";
/// How many records decide the separator, and how far down the header may be.
const SAMPLE: usize = 64;

/// One way to read the head of a table.
pub(super) struct Grid {
    pub syntax: Syntax,
    /// Where the header starts, or the first row if there is none.
    pub start: usize,
    pub width: usize,
    /// Whether the header names a commit, how many rows have an id, and how many have the width.
    fit: (bool, usize, usize),
}

impl Grid {
    /// The one that fits `text` best.
    pub fn find(text: &mut Text<'_>, options: &TableOptions) -> Result<Self, Failure> {
        loop {
            let occurs =
                |mark: &&u8| b",\n".contains(mark) || memchr::memchr(**mark, text.rest()).is_some();
            let mut layouts = Vec::new();
            for &terminator in TERMINATORS.iter().filter(occurs) {
                for &separator in SEPARATORS.iter().filter(occurs) {
                    // Whoever uses control characters does so to need no quotes.
                    let may_quote = b",\t;|".contains(&separator) && b"\r\n".contains(&terminator);
                    let quoting = if may_quote { Quoting::Doubled } else { Quoting::None };
                    let syntax = Syntax { separator, terminator, quoting };
                    if separator != terminator {
                        layouts.extend(Self::of(syntax, text, options));
                    }
                }
            }
            let is_mark = |byte| SEPARATORS.contains(byte) || TERMINATORS.contains(byte);
            match layouts.into_iter().min_by_key(|layout| Reverse(layout.fit)) {
                Some(layout) => return Ok(layout),
                None if text.is_whole() => {
                    return Err(Failure::at_end(Code::EmptyFile, "the file has only empty rows"));
                }
                None if text.rest().iter().all(is_mark) => {
                    let limit = byte_size(HEAD_BYTES as u64);
                    let message = format!("the file starts with {limit} of empty rows, the limit");
                    return Err(Failure::new(Code::LimitExceeded, message));
                }
                None => text.read_more()?,
            }
        }
    }

    fn of(syntax: Syntax, head: &Text<'_>, options: &TableOptions) -> Option<Self> {
        let sample = Vec::from_iter(syntax.records(head).take(SAMPLE));
        let with_width =
            |width| sample.iter().filter(|(_, record)| record.cells.len() == width).count();
        let widths = sample.iter().map(|(_, record)| record.cells.len());
        let usual = widths.max_by_key(|&width| (with_width(width), width))?;

        // Below an id, only an unmistakable header counts: it could be a line of a message.
        let first_id = sample.iter().position(|(_, record)| record.has_id());
        let (above, below) = sample.split_at(first_id.unwrap_or(sample.len()));
        let names_commit = |record: &Record<'_>| record.commit_header(options).is_some();
        let unmistakable = below.iter().filter(|(_, record)| {
            record.cells.len() == usual && names_commit(record) && !record.has_id()
        });
        let rank = |(start, record): &&(usize, Record<'_>)| {
            let has_width = record.cells.len() == usual;
            (names_commit(record), has_width, filled(record).min(2), Reverse(*start))
        };
        let header = above.iter().chain(unmistakable).max_by_key(rank);
        let header = header.filter(|_| options.has_header);
        let first = header.or(sample.first()).filter(|_| options.has_header);
        let start = first.map_or(0, |(start, _)| *start);
        let width = header.map_or(usual, |(_, record)| record.cells.len());
        let fit = (
            header.is_some_and(|(_, record)| names_commit(record)),
            sample.iter().filter(|(_, record)| record.has_id()).count(),
            if width > 1 { with_width(width) } else { 0 },
        );
        Some(Self { syntax, start, width, fit })
    }

    /// What stands above the `header` is passed over as a title, unless it may be a row.
    pub fn refuse_rows_above(
        &self,
        header: &Record<'_>,
        head: &Text<'_>,
        options: &TableOptions,
    ) -> Result<(), Failure> {
        let Some(column) = numbered_commit(options).or(header.commit_header(options)) else {
            return Ok(());
        };
        for (at, record) in self.syntax.records(head).take_while(|(at, _)| *at < self.start) {
            let commit = record.texts().nth(column).unwrap_or_default();
            // Two cells are as often a label and its value.
            let is_row = filled(&record) >= self.width.min(2) && is_or_was_id(&commit)
                || filled(&record) + usize::from(commit.is_empty()) >= self.width.max(3);
            let finding = if is_row {
                row_above_header()
            } else if record.cells.iter().any(|cell| has_id_in_any_syntax(cell)) {
                Finding::new(Code::BadRow, "a line with an id stands above the header")
                    .hint("remove it if it is a title, or move the header to the top")
            } else {
                continue;
            };
            let line = head.line + memchr::memchr_iter(b'\n', &head.rest()[..at]).count();
            return Err(finding.in_file(None, Some(line)).into());
        }
        Ok(())
    }
}

/// Whether `cell` is an id, a damaged one, or a row of a table with other separators.
fn has_id_in_any_syntax(cell: &[u8]) -> bool {
    const DIGITS_OF_NO_WORD: usize = 20;
    let mut parts = cell.split(|byte| SEPARATORS.contains(byte)).map(<[u8]>::trim_ascii);
    parts.any(|part| {
        cells::looks_like_id(&String::from_utf8_lossy(part))
            || part.iter().take_while(|byte| byte.is_ascii_hexdigit()).count() >= DIGITS_OF_NO_WORD
    })
}

fn filled(record: &Record<'_>) -> usize {
    record.cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The column of commits, if the user has named it by its number.
pub(super) fn numbered_commit(options: &TableOptions) -> Option<usize> {
    let mut mapped = options.columns.iter().filter(|mapping| mapping.fact == Fact::Commit);
    mapped.find_map(|mapping| mapping.column.parse::<usize>().ok()?.checked_sub(1))
}

/// The quoting that the rows of `head` show, and whether any has a quoted cell.
pub(super) fn quoting(syntax: Syntax, head: &Text<'_>) -> (Quoting, bool) {
    let count = |quoting| {
        let (syntax, mut quoted, mut bare) = (Syntax { quoting, ..syntax }, 0, 0);
        for (_, record) in syntax.records(head) {
            quoted += usize::from(record.has_quoted_cell);
            bare += usize::from(record.has_bare_quote);
        }
        (quoted, bare)
    };
    match count(syntax.quoting) {
        (_, 1..) if syntax.quoting != Quoting::None && count(Quoting::Backslash).1 == 0 => {
            (Quoting::Backslash, true)
        }
        (quoted, bare) if bare > quoted => (Quoting::None, quoted > 0),
        (quoted, _) => (syntax.quoting, quoted > 0),
    }
}

/// Where the header lacks a cell that each of the first `rows` has: at its start for the row
/// names of R, or at its end for a separator that ends each row.
pub(super) fn missing_header(
    syntax: Syntax,
    rows: &Text<'_>,
    width: usize,
    commit: Option<usize>,
) -> Option<usize> {
    let sample = Vec::from_iter(syntax.records(rows).take(SAMPLE).map(|(_, record)| record));
    if sample.is_empty() || sample.iter().any(|record| record.cells.len() != width + 1) {
        return None;
    }
    let all_have_id = |column: usize| {
        let mut texts = sample.iter().map(|record| record.texts().nth(column));
        texts.all(|text| text.is_some_and(|text| cells::id(&text).is_ok()))
    };
    if commit.is_some_and(|column| all_have_id(column + 1) && !all_have_id(column)) {
        return Some(0);
    }
    sample.iter().all(|record| record.cells[width].is_empty()).then_some(width)
}
