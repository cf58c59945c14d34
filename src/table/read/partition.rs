//! The columns that stand in a file's path, as in `author=Ann/part-0.parquet`.
//!
//! Hive, Spark, pandas and DuckDB write them there, and read them back as cells of each row.

use std::path::is_separator;

use percent_encoding::percent_decode_str;

use super::{Failure, Rows, Table};
use crate::table::row::{Cell, Header, Row};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

struct Partitioned<'a> {
    rows: Box<dyn Rows + 'a>,
    /// Each key with its value, until the first row has given the file's own columns their places.
    pending: Vec<[String; 2]>,
    cells: Vec<(usize, Cell)>,
}

/// `paths` are that of the file below the directory that is the input, and those of its members.
/// What lies above the input is no part of it.
pub(in crate::table) fn add_columns<'a, 'p>(
    (header, rows): Table<'a>,
    paths: impl Iterator<Item = &'p str>,
) -> Table<'a> {
    (header, Box::new(Partitioned::new(rows, paths)))
}

impl<'a> Partitioned<'a> {
    fn new<'p>(rows: Box<dyn Rows + 'a>, paths: impl Iterator<Item = &'p str>) -> Self {
        let directories = paths.filter_map(|path| Some(path.rsplit_once(is_separator)?.0));
        let names = directories.flat_map(|path| path.split(is_separator));
        let pairs = names.filter_map(|name| name.split_once('='));
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into();
        let pending =
            pairs.map(|(key, value)| [key, if value == NULL { "" } else { value }].map(decode));
        Self { rows, pending: pending.collect(), cells: Vec::new() }
    }
}

impl Rows for Partitioned<'_> {
    fn next(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        let Some(mut row) = self.rows.next(header)? else { return Ok(None) };
        for [key, value] in self.pending.drain(..) {
            self.cells.push((header.add_partition(key, !value.is_empty()), Cell::Text(value)));
        }
        if row.fault.is_none() && !self.cells.is_empty() {
            row.cells.extend_from_slice(&self.cells);
            row.cells.sort_by_key(|&(column, _)| column);
        }
        Ok(Some(row))
    }
}
