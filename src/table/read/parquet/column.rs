//! The values of one column as text, a row at a time.

use std::collections::VecDeque;

use jiff::Timestamp;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType, FixedLenByteArray};
use parquet::file::reader::RowGroupReader;
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use crate::check::git_log::decode_raw;
use crate::finding::Code;
use crate::json::Json;
use crate::table::read::{Failure, MAX_ROW_BYTES};
use crate::table::row::{MAX_VALUES, too_many_values};
use crate::text::byte_size;

/// The widest decimal of any writer has 256 bits. The library prints wider ones in quadratic time.
const MAX_DECIMAL_BYTES: usize = 32;
const MAX_DECIMAL_DIGITS: i32 = 77;

/// A value, or the lack of one, with the levels that give its place in a row.
pub(super) struct Entry {
    /// How many of the optional or repeated fields on its path are there.
    pub definition: i16,
    /// Which of the lists on its path it goes on with. 0 starts a row.
    pub repetition: i16,
    text: String,
    /// Whether its column holds text or bytes, and so no numbers.
    is_text: bool,
}

impl Entry {
    /// A number or a boolean keeps its type, which a copy of the table shows.
    pub fn into_json(self) -> Json<'static> {
        let same_text = |number: &serde_json::Number| match number.as_f64() {
            Some(float) if number.is_f64() => format!("{float:?}") == self.text,
            _ => true,
        };
        match &*self.text {
            _ if self.is_text => Json::String(self.text.into()),
            "true" | "false" => Json::Bool(self.text == "true"),
            text => match text.parse().ok().filter(same_text) {
                Some(number) => Json::Number(number),
                None => Json::String(self.text.into()),
            },
        }
    }
}

/// What one row has taken so far.
#[derive(Default)]
pub(super) struct RowSize {
    values: usize,
    bytes: usize,
}

impl RowSize {
    pub fn add_value(&mut self, bytes: usize) -> Result<(), Failure> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(Failure::Table(too_many_values()));
        }
        self.add_bytes(bytes)
    }

    pub fn add_bytes(&mut self, bytes: usize) -> Result<(), Failure> {
        self.bytes += bytes;
        if self.bytes > MAX_ROW_BYTES {
            let limit = byte_size(MAX_ROW_BYTES as u64);
            let message = format!("a row is longer than {limit}, the limit");
            return Err(Failure::new(Code::LimitExceeded, message));
        }
        Ok(())
    }

    /// Its length with a separator after each value, and a line break.
    pub fn as_csv(&self) -> u64 {
        (self.bytes + self.values + 1) as u64
    }
}

pub(super) struct Column {
    schema: ColumnDescPtr,
    reader: ColumnReader,
}

impl Column {
    pub fn open(group: &dyn RowGroupReader, at: usize) -> Result<Self, Failure> {
        let schema = group.metadata().column(at).column_descr_ptr();
        Ok(Self { schema, reader: group.get_column_reader(at)? })
    }

    /// Empty only after the last row. Reading more rows at once would keep a page alive for each.
    pub fn next_row(&mut self, size: &mut RowSize) -> Result<VecDeque<Entry>, Failure> {
        use ColumnReader as Typed;
        let schema = &self.schema;
        let int32 = |value| field_text(schema, Field::convert_int32(schema, value));
        let int64 = |value| field_text(schema, Field::convert_int64(schema, value));
        let int96 = |value| field_text(schema, Field::convert_int96(schema, value));
        let bytes = |value| bytes_text(schema, value);
        let fixed = |value: FixedLenByteArray| bytes_text(schema, value.into());
        match &mut self.reader {
            Typed::BoolColumnReader(reader) => entries(reader, schema, size, |is| is.to_string()),
            Typed::Int32ColumnReader(reader) => entries(reader, schema, size, int32),
            Typed::Int64ColumnReader(reader) => entries(reader, schema, size, int64),
            Typed::Int96ColumnReader(reader) => entries(reader, schema, size, int96),
            // With its point or its exponent, a number cannot pass for the digits of an id.
            Typed::FloatColumnReader(reader) => entries(reader, schema, size, |n| format!("{n:?}")),
            Typed::DoubleColumnReader(reader) => {
                entries(reader, schema, size, |n| format!("{n:?}"))
            }
            Typed::ByteArrayColumnReader(reader) => entries(reader, schema, size, bytes),
            Typed::FixedLenByteArrayColumnReader(reader) => entries(reader, schema, size, fixed),
        }
    }
}

fn entries<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    schema: &ColumnDescPtr,
    size: &mut RowSize,
    text_of: impl Fn(T::T) -> String,
) -> Result<VecDeque<Entry>, Failure> {
    let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let (.., len) =
        reader.read_records(1, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
    let mut values = values.into_iter();
    let is_text = matches!(schema.physical_type(), Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY);
    let entry = |at: usize| {
        // A column has no levels of a kind if they would all be 0.
        let [definition, repetition] =
            [&definitions, &repetitions].map(|levels| levels.get(at).copied().unwrap_or(0));
        let value = if definition == schema.max_def_level() { values.next() } else { None };
        let text = value.map(&text_of).unwrap_or_default();
        size.add_value(text.len()).map(|()| Entry { definition, repetition, text, is_text })
    };
    (0..len).map(entry).collect()
}

fn bytes_text(schema: &ColumnDescPtr, value: ByteArray) -> String {
    let is_number = match schema.converted_type() {
        ConvertedType::DECIMAL => {
            value.len() <= MAX_DECIMAL_BYTES && schema.type_precision() <= MAX_DECIMAL_DIGITS
        }
        ConvertedType::INTERVAL if let ([months, days, millis], []) = value.data().as_chunks() => {
            let [months, days, millis] =
                [months, days, millis].map(|part| u32::from_le_bytes(*part));
            return format!("P{months}M{days}DT{}.{:03}S", millis / 1000, millis % 1000);
        }
        _ => schema.logical_type_ref() == Some(&LogicalType::Float16),
    };
    if is_number && let Ok(number) = Field::convert_byte_array(schema, value.clone()) {
        return number.to_string();
    }
    let is_binary =
        || schema.converted_type() == ConvertedType::NONE && str::from_utf8(value.data()).is_err();
    match gix::oid::try_from_bytes(value.data()) {
        Ok(id) if is_binary() => id.to_string(),
        _ => decode_raw(value.data()).into(),
    }
}

fn field_text(schema: &ColumnDescPtr, field: Field) -> String {
    // The library's value says neither whether a time has a zone, nor that it counts nanoseconds.
    let clock = match schema.logical_type_ref() {
        Some(LogicalType::Timestamp(clock)) => Some(clock),
        _ => None,
    };
    let time = |nanoseconds: i128| match Timestamp::from_nanosecond(nanoseconds) {
        Ok(time) if clock.is_none_or(|clock| clock.is_adjusted_to_u_t_c) => time.to_string(),
        Ok(time) => time.to_string().replace('Z', ""),
        Err(_) => nanoseconds.to_string(),
    };
    match field {
        Field::Date(days) => {
            let midnight = time(i128::from(days) * 86_400_000_000_000);
            midnight.split('T').next().unwrap_or_default().into()
        }
        Field::TimestampMillis(count) => time(i128::from(count) * 1_000_000),
        Field::TimestampMicros(count) => time(i128::from(count) * 1000),
        Field::Long(count) if clock.is_some_and(|clock| clock.unit == TimeUnit::NANOS) => {
            time(count.into())
        }
        other => other.to_string(),
    }
}
