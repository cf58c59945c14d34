//! Writes a cell of CSV or a relative, in the quoting and the encoding of its table.

use std::ops::Range;

use encoding_rs::WINDOWS_1252;

use super::splice::{Change, Splice};
use crate::table::row::Cell;
use crate::table::written::Marks;

/// What the rows show of a table's encoding. The output of `git log` may mix both.
#[derive(Clone, Copy, Default)]
pub(super) struct Encoding {
    has_utf8: bool,
    has_windows_1252: bool,
}

impl Encoding {
    pub fn learn(&mut self, row: &[u8]) {
        match str::from_utf8(row) {
            Ok(text) => self.has_utf8 |= !text.is_ascii(),
            Err(_) => self.has_windows_1252 = true,
        }
    }

    fn encode(self, text: String) -> Option<Vec<u8>> {
        if self.has_utf8 || !self.has_windows_1252 {
            return Some(text.into());
        }
        let (bytes, _, has_unmappable) = WINDOWS_1252.encode(&text);
        (!has_unmappable).then(|| bytes.into())
    }
}

/// `None` if the table has no way to write one of the new cells.
pub(super) fn splices(
    row: &[u8],
    cells: &[Range<usize>],
    marks: Marks,
    changes: &[Change],
    encoding: Encoding,
) -> Option<Vec<Splice>> {
    let is_special = |byte: &u8| [marks.separator, marks.terminator].contains(byte);
    let needs_quotes =
        |text: &[u8]| text.iter().any(|byte| is_special(byte) || b"\"\r\n".contains(byte));
    let inside = |cell: &Range<usize>| row[cell.clone()].strip_prefix(b"\"")?.strip_suffix(b"\"");
    // As a writer does that quotes all cells, or all that are text.
    let quotes_freely =
        cells.iter().filter_map(inside).any(|text| !text.is_empty() && !needs_quotes(text));
    let splice = |change: &Change| {
        let (place, Cell::Text(new)) = (cells.get(change.column)?, &change.new) else {
            return None;
        };
        let was_quoted = inside(place).is_some() || place.is_empty();
        let text = match marks.escape {
            None if new.bytes().any(|byte| is_special(&byte)) => return None,
            Some(escape) if needs_quotes(new.as_bytes()) || was_quoted && quotes_freely => {
                quoted(new, escape)
            }
            _ => new.clone(),
        };
        // Some writers put a space after each separator.
        let old = &row[place.clone()];
        let padding = old.iter().take_while(|&&byte| byte == b' ').count();
        let has_padding = cells[1..].iter().all(|cell| row[cell.clone()].starts_with(b" "));
        let start = place.start + if has_padding { padding } else { 0 };
        Some((start..place.end, encoding.encode(text)?))
    };
    changes.iter().map(splice).collect()
}

fn quoted(text: &str, escape: u8) -> String {
    match escape {
        b'\\' => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        _ => format!("\"{}\"", text.replace('"', "\"\"")),
    }
}
