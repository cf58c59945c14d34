//! Rows and columns, whichever format they came in.
//!
//! Nested values are flattened: each path of keys is one column, and holds a list if an array lies
//! on that path.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::written::Written;
use crate::claim::Place;
use crate::finding::{Code, Finding};
use crate::json::{Json, Member};
use crate::text::{grouped, quoted};

pub(super) const MAX_COLUMNS: usize = 16_384;
/// The most elements that the lists of one row may have.
pub(super) const MAX_VALUES: usize = 2_000_000;
/// Each nested column repeats the keys above it.
pub(super) const MAX_POINTER_BYTES: usize = 4096;

pub(super) fn too_long_a_pointer() -> Box<Finding> {
    let limit = grouped(MAX_POINTER_BYTES);
    let message = format!("the keys of a nested column have more than {limit} bytes, the limit");
    Box::new(Finding::new(Code::LimitExceeded, message))
}

pub(super) fn too_many_columns() -> Box<Finding> {
    let message = format!("the table has more than {} columns", grouped(MAX_COLUMNS));
    Box::new(Finding::new(Code::LimitExceeded, message))
}

pub(super) fn too_many_values() -> Box<Finding> {
    let message = format!("the row has more than {} values, the limit", grouped(MAX_VALUES));
    Box::new(Finding::new(Code::LimitExceeded, message))
}

/// Whether `marks` could part `text` into more than [`MAX_VALUES`].
pub(super) fn may_exceed_values(text: &[u8], marks: &[u8]) -> bool {
    text.len() > MAX_VALUES && text.iter().filter(|byte| marks.contains(byte)).count() > MAX_VALUES
}

#[derive(Clone, Debug)]
pub(super) enum Cell {
    /// A null is empty text.
    Text(String),
    List(Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    /// The index that pandas gives it, plus one.
    pub number: usize,
    pub line: Option<usize>,
    /// In the order of their columns. A key that a row lacks has no cell.
    pub cells: Vec<(usize, Cell)>,
    /// Why it cannot be read.
    pub fault: Option<Box<Finding>>,
    /// Whether the text that could not be read may hold further rows.
    pub may_hide_rows: bool,
    /// The columns whose quoted cell has a line that looks like a row.
    pub cells_with_rows: Vec<usize>,
    /// The columns whose cell in a workbook is a formula that was saved without its value.
    pub formulas: Vec<usize>,
    /// Set only if the header [`keeps_text`](Header::keeps_text). A row that has none is copied by
    /// its cells.
    pub written: Option<Box<Written>>,
}

impl Row {
    /// `text` is all that it has.
    pub fn unreadable(text: Cell, fault: Finding, may_hide_rows: bool) -> Self {
        Self { cells: vec![(0, text)], fault: Some(fault.into()), may_hide_rows, ..Self::default() }
    }

    pub fn cell(&self, column: usize) -> Option<&Cell> {
        let at = self.cells.binary_search_by_key(&column, |&(column, _)| column).ok()?;
        Some(&self.cells[at].1)
    }

    pub fn set(&mut self, column: usize, cell: Cell) {
        match self.cells.binary_search_by_key(&column, |&(column, _)| column) {
            Ok(at) => self.cells[at].1 = cell,
            Err(at) => self.cells.insert(at, (column, cell)),
        }
    }

    pub fn texts(&self, column: usize) -> &[String] {
        self.cell(column).map_or(&[], Cell::texts)
    }

    /// Roughly what it takes to hold it.
    pub fn bytes(&self) -> usize {
        let texts = self.cells.iter().flat_map(|(_, cell)| cell.texts());
        let cells: usize = texts.map(|text| text.len() + size_of::<(usize, Cell)>()).sum();
        cells + self.written.as_ref().map_or(0, |written| written.text.len())
    }
}

impl Cell {
    pub fn texts(&self) -> &[String] {
        match self {
            Self::Text(text) => std::slice::from_ref(text),
            Self::List(texts) => texts,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Column {
    /// The header, or the pointer if the column is nested.
    pub name: Arc<str>,
    /// The header as the table has it, which may be empty or repeated. A nested column has none.
    pub header: Option<String>,
    pub pointer: String,
    /// The column of the outermost array around this one.
    pub array: Option<usize>,
    /// Whether some row has text in the column itself, and not only in those nested in it.
    pub has_value: bool,
    /// Whether it comes from JSON or Parquet, where a point in a number always starts a fraction.
    pub is_typed: bool,
    /// Whether it is a part of what `git log` prints. Its header is then the name of its fact.
    pub is_printed: bool,
    children: FxHashMap<String, usize>,
    /// The last record that had this key.
    seen_in: usize,
    /// Where its cell is in the row being flattened, if that has one.
    slot: usize,
}

/// The column of the outermost array around a value, and the value's place in that array.
type Element = Option<(usize, usize)>;
type Read<T> = Result<T, Box<Finding>>;

/// The columns so far. In JSON any row may add one.
#[derive(Debug, Default)]
pub(super) struct Header {
    pub columns: Vec<Column>,
    /// Whether each row is to say how it is written, since the table is being copied.
    pub keeps_text: bool,
    top_level: FxHashMap<String, usize>,
    records: usize,
    /// The elements of the lists of the row being flattened, with their padding.
    values: usize,
}

impl Column {
    fn of(header: &str) -> Self {
        let (name, pointer) = (header.into(), Place::Root.key(header).to_string());
        Self { name, header: Some(header.into()), pointer, ..Self::default() }
    }

    /// Whether it is more than what holds other columns, or than a stray separator makes.
    pub fn is_real(&self) -> bool {
        self.has_value || self.children.is_empty() && self.header.as_deref() != Some("")
    }

    /// Its header, or the one that flattening gives it: `author.name` for `/author/name`.
    pub fn flat_header(&self) -> Option<String> {
        // A number is the index of a row or an element, so `/sha/1` is no `sha1`.
        let is_named =
            self.array.is_none() && !self.pointer.split('/').any(|key| key.parse::<u64>().is_ok());
        self.header.clone().or_else(|| is_named.then(|| self.pointer.replace('/', ".")))
    }

    pub fn holds_records(&self) -> bool {
        !self.children.is_empty()
    }

    /// Whether this is `other`, or is nested in it.
    pub fn is_in(&self, other: &Self) -> bool {
        let rest = self.pointer.strip_prefix(&other.pointer);
        std::ptr::eq(self, other) || rest.is_some_and(|rest| rest.starts_with('/'))
    }
}

impl Header {
    pub fn of(headers: &[String]) -> Self {
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        headers.iter().for_each(|header| *counts.entry(header).or_default() += 1);
        let column = |(at, header): (usize, &String)| {
            let name = match counts[header.as_str()] {
                _ if header.is_empty() => (at + 1).to_string(),
                1 => header.clone(),
                _ => format!("{header} ({})", at + 1),
            };
            Column { name: name.into(), ..Column::of(header) }
        };
        Self { columns: headers.iter().enumerate().map(column).collect(), ..Self::default() }
    }

    /// Adds a column that stands in the file's path. If the file has it too, its name ends in `=`.
    pub fn add_partition(&mut self, mut key: String, has_value: bool) -> usize {
        if self.columns.iter().any(|column| column.header.as_ref() == Some(&key)) {
            key.push('=');
        }
        self.columns.push(Column { has_value, ..Column::of(&key) });
        self.columns.len() - 1
    }

    /// The column for a part of what `git log` prints, which is added if it is new.
    pub fn printed(&mut self, fact: &str) -> usize {
        self.top_level.get(fact).copied().unwrap_or_else(|| {
            self.top_level.insert(fact.into(), self.columns.len());
            self.columns.push(Column { has_value: true, is_printed: true, ..Column::of(fact) });
            self.columns.len() - 1
        })
    }

    /// Whether some row of JSON has had `key` at its top level.
    pub fn has_key(&self, key: &str) -> bool {
        self.top_level.contains_key(key)
    }

    /// The row of `texts`, which has one for each column.
    pub fn row_of(&mut self, texts: Vec<String>) -> Row {
        for (column, text) in self.columns.iter_mut().zip(&texts) {
            column.has_value |= !text.is_empty();
        }
        Row { cells: texts.into_iter().map(Cell::Text).enumerate().collect(), ..Row::default() }
    }

    pub fn flatten(&mut self, value: Json<'_>) -> Row {
        let mut row = Row::default();
        self.values = 0;
        if self.keeps_text {
            row.written = Written::converted(&value);
        }
        let members = match value {
            Json::Object(members) => members,
            Json::Array(values) => {
                (1_usize..).map(|at| at.to_string().into()).zip(values).collect()
            }
            scalar => vec![("1".into(), scalar)],
        };
        row.fault = self.record(None, members, None, &mut row).err();
        row.cells.sort_by_key(|&(column, _)| column);
        row
    }

    fn record(
        &mut self,
        parent: Option<usize>,
        members: Vec<Member<'_>>,
        element: Element,
        row: &mut Row,
    ) -> Read<()> {
        self.records += 1;
        let record = self.records;
        for (key, value) in members {
            let column = self.child(parent, &key, element)?;
            if std::mem::replace(&mut self.columns[column].seen_in, record) == record {
                let message = format!("the row has the key {} twice", quoted(&key));
                return Err(Box::new(Finding::new(Code::RepeatedKey, message)));
            }
            self.put(column, value, element, row)?;
        }
        Ok(())
    }

    fn put(&mut self, column: usize, value: Json<'_>, element: Element, row: &mut Row) -> Read<()> {
        if self.values > MAX_VALUES {
            return Err(too_many_values());
        }
        let text = match value {
            Json::Object(members) if !members.is_empty() => {
                return self.record(Some(column), members, element, row);
            }
            Json::Array(values) => {
                self.extend_list(column, 0, None, row);
                return values.into_iter().enumerate().try_for_each(|(index, value)| {
                    let element = element.or(Some((column, index)));
                    let is_nested = matches!(value, Json::Array(_) | Json::Object(_));
                    let holder =
                        if is_nested { self.child(Some(column), "*", element)? } else { column };
                    self.put(holder, value, element, row)
                });
            }
            Json::Null | Json::Object(_) => String::new(),
            Json::Bool(value) => value.to_string(),
            Json::Number(number) => match number.as_f64().filter(|_| number.is_f64()) {
                // With its point or its exponent, it cannot pass for the digits of an id.
                Some(float) => format!("{float:?}"),
                None => number.to_string(),
            },
            Json::String(text) => text.into_owned(),
        };
        self.columns[column].has_value |= !text.is_empty();
        match element {
            None => row.cells.push((column, Cell::Text(text))),
            Some((_, index)) => self.extend_list(column, index, Some(text), row),
        }
        Ok(())
    }

    /// Pads the list to `index`, so that the lists of one array stay in step.
    fn extend_list(&mut self, column: usize, index: usize, text: Option<String>, row: &mut Row) {
        let slot = &mut self.columns[column].slot;
        if !matches!(row.cells.get(*slot), Some((owner, Cell::List(_))) if *owner == column) {
            *slot = row.cells.len();
            row.cells.push((column, Cell::List(Vec::new())));
        }
        if let (_, Cell::List(texts)) = &mut row.cells[*slot] {
            self.values += index.saturating_sub(texts.len()) + 1;
            texts.resize(index.max(texts.len()), String::new());
            texts.extend(text);
        }
    }

    fn child(&mut self, parent: Option<usize>, key: &str, element: Element) -> Read<usize> {
        let next = self.columns.len();
        let pointer_len = parent.map_or(0, |at| self.columns[at].pointer.len() + key.len());
        let siblings = parent.map_or(&mut self.top_level, |at| &mut self.columns[at].children);
        if let Some(&column) = siblings.get(key) {
            return Ok(column);
        } else if next == MAX_COLUMNS {
            return Err(too_many_columns());
        } else if pointer_len > MAX_POINTER_BYTES {
            return Err(too_long_a_pointer());
        }
        siblings.insert(key.into(), next);
        let array = element.map(|(array, _)| array);
        let mut column = Column { array, is_typed: true, ..Column::of(key) };
        if let Some(parent) = parent {
            column.pointer.insert_str(0, &self.columns[parent].pointer);
            (column.name, column.header) = (column.pointer.as_str().into(), None);
        }
        self.columns.push(column);
        Ok(next)
    }
}
