//! Parquet. Its index is at its end, so a stream first goes to a temporary file.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use jiff::Timestamp;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::serialized_reader::ReadOptionsBuilder;
use parquet::record::Field;
use parquet::record::reader::RowIter;
use rustc_hash::FxHashMap;

use super::parquet_footer::{self, MAX_DEPTH};
use super::{Failure, PARQUET_MAGIC, Rows};
use crate::check::git_log::decode_raw;
use crate::finding::Code;
use crate::table::row::{Header, Row, Value};

pub(super) struct Parquet {
    rows: RowIter<'static>,
    /// By their names, what the library's values do not say of the columns of times.
    clocks: FxHashMap<String, Clock>,
}

#[derive(Clone, Copy)]
struct Clock {
    is_utc: bool,
    counts_nanoseconds: bool,
}

impl Parquet {
    pub fn open(mut content: impl Read, path: Option<&Path>) -> Result<Self, Failure> {
        let itself = path.filter(|path| path.is_file()).and_then(|path| File::open(path).ok());
        let is_plain = |mut file: &File| {
            let mut magic = [0; PARQUET_MAGIC.len()];
            file.read_exact(&mut magic).is_ok() && magic == PARQUET_MAGIC
        };
        let file = match itself.filter(|file| is_plain(file)) {
            Some(file) => file,
            None => tempfile::tempfile()
                .and_then(|mut file| io::copy(&mut content, &mut file).map(|_| file))
                .map_err(|error| {
                    Failure::new(Code::Unreadable, format!("cannot copy the table: {error}"))
                })?,
        };
        let footer = parquet_footer::read(&file).map_err(|_| corrupt("it is cut off"))?;
        if parquet_footer::is_too_deep(&footer).ok_or_else(|| corrupt("its schema is damaged"))? {
            let message = format!("the columns nest more than {MAX_DEPTH} deep, the limit");
            return Err(Failure::new(Code::LimitExceeded, message));
        }
        // Given the schema, the library passes over any later one.
        let schema = guarded(|| ParquetMetaDataReader::decode_schema(&footer))?;
        let options = ReadOptionsBuilder::new().with_parquet_schema(schema).build();
        let reader = guarded(|| SerializedFileReader::new_with_options(file, options))?;
        let columns = reader.metadata().file_metadata().schema_descr().columns().iter();
        let clocks = columns.filter_map(|column| {
            let LogicalType::Timestamp(time) = column.logical_type_ref()? else { return None };
            let counts_nanoseconds = time.unit == TimeUnit::NANOS;
            Some((
                column.name().into(),
                Clock { is_utc: time.is_adjusted_to_u_t_c, counts_nanoseconds },
            ))
        });
        let clocks = clocks.collect();
        // A batch of each column is held at once, and a cell may be a whole patch.
        let rows = RowIter::from_file_into(Box::new(reader)).with_batch_size(256);
        Ok(Self { rows, clocks })
    }

    fn record(&self, row: parquet::record::Row) -> Value<'static> {
        let member = |(name, field): (String, Field)| {
            let value = self.value(&name, field);
            (name.into(), value)
        };
        Value::Record(row.into_columns().into_iter().map(member).collect())
    }

    fn value(&self, name: &str, field: Field) -> Value<'static> {
        let clock = self.clocks.get(name);
        let time = |nanoseconds: i128| match Timestamp::from_nanosecond(nanoseconds) {
            Ok(time) if clock.is_none_or(|clock| clock.is_utc) => time.to_string(),
            Ok(time) => time.to_string().replace('Z', ""),
            Err(_) => nanoseconds.to_string(),
        };
        Value::Text(match field {
            Field::Group(row) => return self.record(row),
            Field::ListInternal(list) => {
                let elements = list.elements().iter().map(|it| self.value(name, it.clone()));
                return Value::List(elements.collect());
            }
            Field::MapInternal(map) => {
                let entry = |(key, value): &(Field, Field)| {
                    let members = [("key", key), ("value", value)];
                    Value::Record(
                        members
                            .map(|(name, it)| (name.into(), self.value(name, it.clone())))
                            .into(),
                    )
                };
                return Value::List(map.entries().iter().map(entry).collect());
            }
            Field::Null => String::new(),
            Field::Str(text) => text,
            Field::Bytes(bytes) => match gix::oid::try_from_bytes(bytes.data()) {
                Ok(id) if str::from_utf8(bytes.data()).is_err() => id.to_string(),
                _ => decode_raw(bytes.data()).into(),
            },
            Field::Double(number) => format!("{number:?}"),
            Field::Float(number) => format!("{number:?}"),
            Field::Date(days) => {
                let midnight = time(i128::from(days) * 86_400_000_000_000);
                midnight.split('T').next().unwrap_or_default().into()
            }
            Field::TimestampMillis(count) => time(i128::from(count) * 1_000_000),
            Field::TimestampMicros(count) => time(i128::from(count) * 1000),
            Field::Long(count) if clock.is_some_and(|it| it.counts_nanoseconds) => {
                time(count.into())
            }
            other => other.to_string(),
        })
    }
}

impl Rows for Parquet {
    fn next(&mut self, header: &mut Header) -> Result<Option<Row>, Failure> {
        let value = guarded(|| Ok(self.rows.next().transpose()?.map(|row| self.record(row))))?;
        Ok(value.map(|value| header.flatten(value)))
    }
}

thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });

/// Whether a panic of this thread would now become a finding, so that a hook need not print it.
#[cfg(feature = "cli")]
pub(crate) fn is_panic_expected() -> bool {
    IS_GUARDED.get()
}

/// The library panics on some damaged files, and on types that it does not know.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Failure> {
    IS_GUARDED.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(false);
    let why = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it is damaged, or has a column of an unsupported type".into(),
    };
    Err(corrupt(&why))
}

fn corrupt(why: &str) -> Failure {
    Failure::new(Code::CorruptArchive, format!("the Parquet file cannot be read: {why}"))
}
