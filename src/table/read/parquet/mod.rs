//! Parquet. Its index is at its end, so a stream first goes to a temporary file.
//!
//! A few bytes of Parquet can stand for gigabytes, and the library allocates whatever a file asks
//! for. So the `footer` and the `pages` are measured before it sees them, and it only decodes each
//! `column`. Rows are put together here, by their `shape`, under the limits of the other formats.

mod column;
mod delta;
mod footer;
mod pages;
mod shape;
mod thrift;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::serialized_reader::ReadOptionsBuilder;

use self::column::{Column, RowSize};
use self::shape::Node;
use super::guard::guarded;
use super::{Failure, PARQUET_MAGIC as MAGIC, Rows};
use crate::finding::{Code, Finding};
use crate::input::Limits;
use crate::table::row::{Header, Row};

pub(super) struct Parquet {
    file: File,
    reader: SerializedFileReader<File>,
    root: Node,
    /// Those of the group of rows that is being read.
    columns: Vec<Column>,
    rows_left_in_group: u64,
    next_group: usize,
    rows_read: usize,
    limits: Limits,
    stored_bytes: u64,
    /// The bytes of the pages and of the cells so far. Either can be far more than the other.
    page_bytes: u64,
    cell_bytes: u64,
}

impl Parquet {
    pub fn open(
        mut content: impl Read,
        path: Option<&Path>,
        limits: Limits,
    ) -> Result<Self, Failure> {
        let itself = path.filter(|path| path.is_file()).and_then(|path| File::open(path).ok());
        let is_plain = |mut file: &File| {
            let mut magic = [0; MAGIC.len()];
            file.read_exact(&mut magic).is_ok() && magic == *MAGIC
        };
        let unreadable =
            |error| Failure::new(Code::Unreadable, format!("cannot copy the table: {error}"));
        let file = match itself.filter(|file| is_plain(file)) {
            Some(file) => file,
            None => tempfile::tempfile()
                .and_then(|mut file| io::copy(&mut content, &mut file).map(|_| file))
                .map_err(unreadable)?,
        };
        let footer = footer::read(&file).map_err(|_| corrupt("it is cut off"))?;
        let fits = footer::measure_schema(&footer);
        fits.ok_or_else(|| corrupt("its schema is damaged"))?.map_err(Failure::Table)?;
        guarded(damaged, || {
            // Given the schema, the library passes over any later one.
            let schema = ParquetMetaDataReader::decode_schema(&footer)?;
            let root = Node::root(schema.root_schema());
            let options = ReadOptionsBuilder::new().with_parquet_schema(schema).build();
            let shared = file.try_clone().map_err(unreadable)?;
            Ok(Self {
                reader: SerializedFileReader::new_with_options(shared, options)?,
                stored_bytes: file.metadata().map_err(unreadable)?.len(),
                file,
                root,
                columns: Vec::new(),
                rows_left_in_group: 0,
                next_group: 0,
                rows_read: 0,
                limits,
                page_bytes: 0,
                cell_bytes: 0,
            })
        })
    }

    /// Goes on to the next group of rows. Returns whether there is one.
    fn open_group(&mut self) -> Result<bool, Failure> {
        for mut column in std::mem::take(&mut self.columns) {
            if !column.next_row(&mut RowSize::default())?.is_empty() {
                return Err(corrupt("a column has more rows than the footer says"));
            }
        }
        if self.next_group == self.reader.num_row_groups() {
            return Ok(false);
        }
        let group = self.reader.get_row_group(self.next_group)?;
        let pages = pages::measure(&self.file, group.metadata())?;
        self.page_bytes += pages.bytes;
        self.admit(self.page_bytes)?;
        pages.limit_lists(&*group)?;
        pages.limit_deltas(&*group)?;
        let columns = (0..group.num_columns()).map(|at| Column::open(&*group, at));
        self.columns = columns.collect::<Result<_, _>>()?;
        self.rows_left_in_group = group.metadata().num_rows().try_into().map_err(|_| damaged())?;
        self.next_group += 1;
        Ok(true)
    }

    fn admit(&self, expanded_bytes: u64) -> Result<(), Failure> {
        let admitted = self.limits.admit(expanded_bytes, self.stored_bytes);
        admitted.map_err(|error| Finding::from(&error).into())
    }

    fn next_row(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        while self.rows_left_in_group == 0 {
            if !self.open_group()? {
                return Ok(None);
            }
        }
        self.rows_left_in_group -= 1;
        self.rows_read += 1;
        let mut size = RowSize::default();
        let entries = self.columns.iter_mut().map(|column| column.next_row(&mut size));
        let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
        self.cell_bytes += size.as_csv();
        self.admit(self.cell_bytes)?;
        let value = self.root.take(&mut entries, &mut size)?;
        if entries.iter().any(|left| !left.is_empty()) {
            return Err(corrupt("the lists of a row are out of step"));
        }
        Ok(Some(Row { number: self.rows_read, ..header.flatten(value) }))
    }
}

impl Rows for Parquet {
    fn next(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        guarded(damaged, || self.next_row(header))
    }
}

impl From<ParquetError> for Failure {
    fn from(error: ParquetError) -> Self {
        corrupt(&error.to_string())
    }
}

fn damaged() -> Failure {
    corrupt("it is damaged")
}

fn corrupt(why: &str) -> Failure {
    Failure::new(Code::CorruptArchive, format!("the Parquet file cannot be read: {why}"))
}
