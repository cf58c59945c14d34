//! The rows of one sheet.

use std::collections::{BTreeMap, VecDeque};

use calamine::XlsxCellReader;
use rustc_hash::FxHashMap;

use super::blanks::Blanks;
use super::measure::Metered;
use super::value::{Kind, Value};
use super::{corrupt, damaged};
use crate::finding::{Code, Finding, Remedy};
use crate::input::Limits;
use crate::json::Json;
use crate::table::columns::names_commit;
use crate::table::read::guard::guarded;
use crate::table::read::{self, Failure, MAX_ROW_BYTES, Rows, Table};
use crate::table::row::{Cell, Header, MAX_COLUMNS, Row, too_many_columns};
use crate::table::written::Written;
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
    /// Counts `value` towards the workbook, and towards the row `index` that has `row_bytes` so far.
    fn admit(
        &mut self,
        value: &Value,
        index: u32,
        row_bytes: &mut usize,
        limits: Limits,
    ) -> Result<(), Failure> {
        self.cell_bytes += value.text.len() as u64 + 1;
        limits.admit(self.cell_bytes, self.stored_bytes).map_err(|error| Finding::from(&error))?;
        *row_bytes += value.text.len();
        if *row_bytes > MAX_ROW_BYTES {
            Err(read::too_long_a_row(index as usize + 1))
        } else {
            Ok(())
        }
    }

    pub fn of(stored_bytes: u64) -> Self {
        Self { stored_bytes, cell_bytes: 0, empty_cells: 0 }
    }
}

/// A row of a sheet that is not empty.
struct Line {
    /// From 0.
    index: u32,
    /// In the order of their columns.
    values: Vec<Value>,
}

pub struct Sheet<'a> {
    cells: XlsxCellReader<'a, Metered>,
    blanks: Blanks,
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
        blanks: Blanks,
        options: &'a TableOptions,
        expansion: &'a mut Expansion,
        has_siblings: bool,
    ) -> Result<Option<Table<'a>>, Failure> {
        let (ahead, waiting, is_at_end, width, further, header_row) = Default::default();
        let mut this = Self {
            cells,
            blanks,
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
        let has_id =
            |line: &Line| line.values.iter().any(|value| cells::looks_like_id(&value.text));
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
            |line: &Line| line.values.iter().any(|value| names_commit(&value.text, self.options));
        let named = self.waiting.iter().position(|line| is_header(line) && !has_id(line));
        if self.options.has_header {
            if named.is_none() && has_siblings && !self.waiting.iter().any(has_id) {
                let finding = Finding::new(Code::BadColumn, "the sheet names no commit");
                let advice = "if it has commits, give their column the header `commit`";
                return Err(finding.hint(Remedy::OrExclude(advice.into())).into());
            }
            let at = named.or(self.waiting.iter().position(|line| line.values.len() > 1));
            let (at, lines) = (at.unwrap_or(0), self.waiting.make_contiguous());
            // Two cells are as often a label and its value.
            let is_row = |line: &&Line| line.values.len() >= lines[at].values.len().clamp(2, 3);
            if lines[..=at].iter().any(has_id) {
                return Err(read::no_header().into());
            } else if let Some(row) = lines[..at].iter().find(is_row) {
                return Err(read::row_above_header().in_file(None, Some(row.number())).into());
            }
            self.header_row = self.waiting.drain(..=at).next_back();
        }
        let lines = self.header_row.iter().chain(&self.waiting);
        self.width =
            lines.filter_map(|line| Some(line.values.last()?.column + 1)).max().unwrap_or(0);
        let mut headers = vec![String::new(); self.width];
        for Value { column, text, .. } in self.header_row.iter().flat_map(|line| &line.values) {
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
            let (index, column) = (cell.get_position().0, cell.get_position().1 as usize);
            let format = format.map_or("", |format| &format.format_code);
            let formula = self.blanks.formula_at(cell.get_position());
            let value = formula.unwrap_or_else(|| Value::of(column, cell.get_value(), format));
            self.expansion.admit(&value, index, &mut row_bytes, self.options.limits)?;
            if value.text.is_empty() {
                continue;
            } else if column >= MAX_COLUMNS {
                return Err(Failure::Table(too_many_columns()));
            }
            let line = line.get_or_insert(Line { index, values: Vec::new() });
            if index > line.index {
                self.ahead = Some(Line { index, values: vec![value] });
                break;
            } else if index < line.index
                || line.values.last().is_some_and(|last| last.column >= column)
            {
                return Err(corrupt("its cells are out of order"));
            }
            line.values.push(value);
        }
        if let Some(Line { index, values }) = &mut line {
            let mut merged = Vec::new();
            for value in self.blanks.merged_into(*index, values) {
                self.expansion.admit(value, *index, &mut row_bytes, self.options.limits)?;
                merged.push(value.clone());
            }
            values.extend(merged);
            values.sort_by_key(|value| value.column);
        }
        Ok(line)
    }

    /// The place in `header` of a `column` of the sheet that has a value.
    fn place_of(&mut self, column: usize, header: &mut Header) -> usize {
        let further = || {
            let mut unnamed = Header::of(&[String::new()]).columns.remove(0);
            (unnamed.name, unnamed.is_typed) = ((column + 1).to_string().into(), true);
            header.columns.push(unnamed);
            header.columns.len() - 1
        };
        let place = if column < self.width {
            column
        } else {
            *self.further.entry(column).or_insert_with(further)
        };
        header.columns[place].has_value = true;
        place
    }

    fn next_row(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        let Line { index, values } = loop {
            let waiting = self.waiting.pop_front();
            let Some(line) = waiting.map_or_else(|| self.next_line(), |line| Ok(Some(line)))?
            else {
                return Ok(None);
            };
            if self.header_row.as_ref().is_none_or(|header| header.values != line.values) {
                break line;
            }
        };
        self.expansion.empty_cells += self.width.saturating_sub(values.len());
        if self.expansion.empty_cells > MAX_EMPTY_CELLS {
            let limit = grouped(MAX_EMPTY_CELLS);
            let message = format!("the rows have more than {limit} empty cells, the limit");
            return Err(Failure::new(Code::LimitExceeded, message));
        }
        let empty = (0..self.width).map(|column| (column, Cell::Text(String::new())));
        let mut row = Row { cells: empty.collect(), ..Row::default() };
        let places = Vec::from_iter(values.iter().map(|value| self.place_of(value.column, header)));
        if header.keeps_text {
            let mut members = BTreeMap::from_iter((0..self.width).map(|place| (place, Json::Null)));
            members.extend(places.iter().copied().zip(values.iter().map(Value::to_json)));
            let member = |(place, value): (usize, _)| ((*header.columns[place].name).into(), value);
            row.written =
                Written::converted(&Json::Object(members.into_iter().map(member).collect()));
        }
        for (place, Value { text, kind, .. }) in places.into_iter().zip(values) {
            match kind {
                Kind::Formula => row.formulas.push(place),
                Kind::Text | Kind::Literal => row.set(place, Cell::Text(text)),
            }
        }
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
