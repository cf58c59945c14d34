//! The rows of one sheet.

use std::collections::VecDeque;

use calamine::XlsxCellReader;
use rustc_hash::FxHashMap;

use super::measure::Metered;
use super::value::text_of;
use super::{corrupt, damaged};
use crate::finding::{Code, Finding, Remedy};
use crate::table::columns::names_commit;
use crate::table::read::guard::guarded;
use crate::table::read::{self, Failure, MAX_ROW_BYTES, Rows, Table};
use crate::table::row::{Cell, Header, MAX_COLUMNS, Row, too_many_columns};
use crate::table::{TableOptions, cells};
use crate::text::grouped;

const MAX_EMPTY_CELLS: usize = 50_000_000;
/// How far down the header may be.
const SAMPLE: usize = 64;

/// How far the sheets of a workbook have expanded so far.
pub struct Expansion {
    stored_bytes: u64,
    /// Many cells may share one long text.
    cell_bytes: u64,
    /// Those of rows that have others. They take no room in the file.
    empty_cells: usize,
}

impl Expansion {
    pub fn of(stored_bytes: u64) -> Self {
        Self { stored_bytes, cell_bytes: 0, empty_cells: 0 }
    }
}

/// A row of a sheet that is not empty.
struct Line {
    /// From 0.
    index: u32,
    /// Each with its column.
    texts: Vec<(usize, String)>,
}

pub struct Sheet<'a> {
    cells: XlsxCellReader<'a, Metered>,
    /// The first cell of the next line.
    ahead: Option<Line>,
    /// The lines that were read in search of the header, and are below it.
    waiting: VecDeque<Line>,
    is_at_end: bool,
    /// How many columns the first lines have. Each row has a cell in all of those.
    width: usize,
    /// The places in the header of the columns further right.
    further: FxHashMap<usize, usize>,
    header_row: Option<Line>,
    options: &'a TableOptions,
    expansion: &'a mut Expansion,
}

impl Line {
    fn number(&self) -> usize {
        self.index as usize + 1
    }
}

impl<'a> Sheet<'a> {
    /// `None` if the sheet is empty.
    pub fn open(
        cells: XlsxCellReader<'a, Metered>,
        options: &'a TableOptions,
        expansion: &'a mut Expansion,
        has_siblings: bool,
    ) -> Result<Option<Table<'a>>, Failure> {
        let (ahead, waiting, is_at_end, width, further, header_row) = Default::default();
        let mut this = Self {
            cells,
            ahead,
            waiting,
            is_at_end,
            width,
            further,
            header_row,
            options,
            expansion,
        };
        let Some(headers) = this.find_header(has_siblings)? else { return Ok(None) };
        let mut header = Header::of(&headers);
        header.columns.iter_mut().for_each(|column| column.is_typed = true);
        Ok(Some((header, Box::new(this))))
    }

    fn find_header(&mut self, has_siblings: bool) -> Result<Option<Vec<String>>, Failure> {
        let has_id = |line: &Line| line.texts.iter().any(|(_, text)| cells::looks_like_id(text));
        while self.waiting.len() < SAMPLE
            && self.waiting.back().is_none_or(|line| !has_id(line))
            && let Some(line) = self.next_line()?
        {
            self.waiting.push_back(line);
        }
        if self.waiting.is_empty() {
            return Ok(None);
        }
        let is_header =
            |line: &Line| line.texts.iter().any(|(_, text)| names_commit(text, self.options));
        let named = self.waiting.iter().position(|line| is_header(line) && !has_id(line));
        if self.options.has_header {
            if named.is_none() && has_siblings && !self.waiting.iter().any(has_id) {
                let finding = Finding::new(Code::BadColumn, "the sheet names no commit");
                let advice = "if it has commits, give their column the header `commit`";
                return Err(finding.hint(Remedy::OrExclude(advice.into())).into());
            }
            let at = named.or(self.waiting.iter().position(|line| line.texts.len() > 1));
            let (at, lines) = (at.unwrap_or(0), self.waiting.make_contiguous());
            // Two cells are as often a label and its value.
            let is_row = |line: &&Line| line.texts.len() >= lines[at].texts.len().clamp(2, 3);
            if lines[..=at].iter().any(has_id) {
                return Err(read::no_header().into());
            } else if let Some(row) = lines[..at].iter().find(is_row) {
                return Err(read::row_above_header().in_file(None, Some(row.number())).into());
            }
            self.header_row = self.waiting.drain(..=at).next_back();
        }
        let lines = self.header_row.iter().chain(&self.waiting);
        self.width = lines.filter_map(|line| Some(line.texts.last()?.0 + 1)).max().unwrap_or(0);
        let mut headers = vec![String::new(); self.width];
        for (column, text) in self.header_row.iter().flat_map(|line| &line.texts) {
            headers[*column] = text.trim().into();
        }
        Ok(Some(headers))
    }

    fn next_line(&mut self) -> Result<Option<Line>, Failure> {
        let mut line = self.ahead.take();
        let mut row_bytes = 0;
        while !self.is_at_end {
            let Some((cell, style)) = self.cells.next_cell_with_style_id()? else {
                self.is_at_end = true;
                break;
            };
            let format = self.cells.styles().get(style).and_then(|own| own.number_format.as_ref());
            let text = text_of(cell.get_value(), format.map_or("", |format| &format.format_code));
            let (index, column) = (cell.get_position().0, cell.get_position().1 as usize);
            self.expansion.cell_bytes += text.len() as u64 + 1;
            let admitted =
                self.options.limits.admit(self.expansion.cell_bytes, self.expansion.stored_bytes);
            admitted.map_err(|error| Finding::from(&error))?;
            row_bytes += text.len();
            if text.is_empty() {
                continue;
            } else if column >= MAX_COLUMNS {
                return Err(Failure::Table(too_many_columns()));
            } else if row_bytes > MAX_ROW_BYTES {
                return Err(read::too_long_a_row(index as usize + 1));
            }
            let Some(line) = &mut line else {
                line = Some(Line { index, texts: vec![(column, text)] });
                continue;
            };
            if index > line.index {
                self.ahead = Some(Line { index, texts: vec![(column, text)] });
                break;
            } else if index < line.index || line.texts.last().is_some_and(|last| last.0 >= column) {
                return Err(corrupt("its cells are out of order"));
            }
            line.texts.push((column, text));
        }
        Ok(line)
    }

    fn next_row(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        let Line { index, texts } = loop {
            let waiting = self.waiting.pop_front();
            let Some(line) = waiting.map_or_else(|| self.next_line(), |line| Ok(Some(line)))?
            else {
                return Ok(None);
            };
            if self.header_row.as_ref().is_none_or(|header| header.texts != line.texts) {
                break line;
            }
        };
        self.expansion.empty_cells += self.width.saturating_sub(texts.len());
        if self.expansion.empty_cells > MAX_EMPTY_CELLS {
            let limit = grouped(MAX_EMPTY_CELLS);
            let message = format!("the rows have more than {limit} empty cells, the limit");
            return Err(Failure::new(Code::LimitExceeded, message));
        }
        let empty = (0..self.width).map(|column| (column, Cell::Text(String::new())));
        let mut row = Row { cells: empty.collect(), ..Row::default() };
        for (column, text) in texts {
            if column < self.width {
                header.columns[column].has_value = true;
                row.cells[column].1 = Cell::Text(text);
                continue;
            }
            let place = *self.further.entry(column).or_insert_with(|| {
                let mut unnamed = Header::of(&[String::new()]).columns.remove(0);
                (unnamed.name, unnamed.has_value) = ((column + 1).to_string().into(), true);
                header.columns.push(unnamed);
                header.columns.len() - 1
            });
            row.cells.push((place, Cell::Text(text)));
        }
        row.cells.sort_by_key(|&(column, _)| column);
        let above = self.header_row.as_ref().map_or(0, Line::number);
        let line = index as usize + 1;
        Ok(Some(Row { number: line - above, line: Some(line), ..row }))
    }
}

impl Rows for Sheet<'_> {
    fn next(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        guarded(damaged, || self.next_row(header))
    }
}
