//! Writers for each format, which share no code with the program's.

use std::sync::Arc;

use csv::{QuoteStyle, Terminator, WriterBuilder};
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::{Value, json};

use crate::support::Scratch;
use crate::table::formats::workbooks;

pub struct Grid {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Csv,
    CompressedCsv,
    /// With a byte order mark, CRLF and semicolons.
    ExcelCsv,
    Windows1252,
    /// In UTF-16, with each cell quoted.
    PowerShell,
    Tsv,
    UnitSeparators,
    JsonLines,
    /// With only ASCII and escaped slashes, on one line.
    PandasJson,
    /// With CRLF, and with an array for the parents.
    IndentedJson,
    Parquet,
    Workbook,
    /// As GraphQL answers, with the rows deep in a document.
    Nested,
}

pub const FORMATS: [Format; 13] = [
    Format::Csv,
    Format::CompressedCsv,
    Format::ExcelCsv,
    Format::Windows1252,
    Format::PowerShell,
    Format::Tsv,
    Format::UnitSeparators,
    Format::JsonLines,
    Format::PandasJson,
    Format::IndentedJson,
    Format::Parquet,
    Format::Workbook,
    Format::Nested,
];

impl Format {
    pub fn flags(self) -> &'static str {
        if matches!(self, Self::Nested) { "--at '/data/nodes/*'" } else { "" }
    }

    /// Writes the file `t`.
    pub fn save(self, grid: &Grid, scratch: &Scratch) {
        match self {
            Self::Parquet => _ = scratch.write("t", grid.parquet()),
            Self::Workbook => _ = workbooks::save(scratch, 1, &grid.sheet()),
            Self::CompressedCsv => {
                _ = scratch.write("plain", self.copy_of(grid)).sh("gzip <plain >t")
            }
            _ => _ = scratch.write("t", self.copy_of(grid)),
        }
    }

    /// What a copy with the rows of `grid` must be.
    pub fn copy_of(self, grid: &Grid) -> Vec<u8> {
        let (lf, crlf) = (Terminator::Any(b'\n'), Terminator::CRLF);
        let minimal = |separator, end| grid.delimited(separator, end, QuoteStyle::Necessary);
        match self {
            Self::Csv | Self::CompressedCsv => minimal(b',', lf).into(),
            Self::ExcelCsv => format!("\u{feff}{}", minimal(b';', crlf)).into(),
            Self::Windows1252 => encoding_rs::WINDOWS_1252.encode(&minimal(b',', crlf)).0.into(),
            Self::PowerShell => {
                let text = format!("\u{feff}{}", grid.delimited(b',', crlf, QuoteStyle::Always));
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Self::Tsv => minimal(b'\t', lf).into(),
            Self::UnitSeparators => {
                grid.delimited(0x1f, Terminator::Any(0), QuoteStyle::Never).into()
            }
            Self::JsonLines | Self::Parquet => (grid.objects().join("\n") + "\n").into(),
            Self::Workbook => {
                (grid.objects().join("\n") + "\n").replace("\":\"\"", "\":null").into()
            }
            Self::Nested => {
                let rows = grid.objects().join(",\n  ");
                format!("{{\"data\": {{\"nodes\": [\n  {rows}\n], \"total\": 1.0}}}}").into()
            }
            Self::PandasJson => {
                let escaped = |c: char| match c {
                    '/' => "\\/".into(),
                    _ if c.is_ascii() => c.to_string(),
                    _ => format!("\\u{:04x}", u32::from(c)),
                };
                let text = format!("[{}]", grid.objects().join(","));
                String::from_iter(text.chars().map(escaped)).into()
            }
            Self::IndentedJson => {
                let with_array = |object: &String| {
                    let mut row: Value = serde_json::from_str(object).unwrap();
                    if let Some(cell) = row.get_mut("parents") {
                        let ids = cell.as_str().unwrap().split(|c: char| !c.is_ascii_hexdigit());
                        *cell = Vec::from_iter(ids.filter(|id| !id.is_empty())).into();
                    }
                    row
                };
                let rows = Value::from_iter(grid.objects().iter().map(with_array));
                format!("{rows:#}\n").replace('\n', "\r\n").into()
            }
        }
    }
}

impl Grid {
    fn delimited(&self, separator: u8, end: Terminator, quotes: QuoteStyle) -> String {
        let mut builder = WriterBuilder::new();
        let mut out = builder
            .delimiter(separator)
            .terminator(end)
            .quote_style(quotes)
            .from_writer(Vec::new());
        [&self.header].into_iter().chain(&self.rows).for_each(|row| out.write_record(row).unwrap());
        String::from_utf8(out.into_inner().unwrap()).unwrap()
    }

    fn objects(&self) -> Vec<String> {
        let member = |(key, cell): (&String, &String)| format!("{}:{}", json!(key), json!(cell));
        let members = |row: &Vec<String>| Vec::from_iter(self.header.iter().zip(row).map(member));
        self.rows.iter().map(|row| format!("{{{}}}", members(row).join(","))).collect()
    }

    fn sheet(&self) -> String {
        let row = |cells: &Vec<String>| {
            let texts = Vec::from_iter(cells.iter().map(|text| text.replace('<', "&lt;")));
            workbooks::row(&Vec::from_iter(texts.iter().map(String::as_str)))
        };
        let rows = [&self.header].into_iter().chain(&self.rows).map(row);
        format!("<sheetData>{}</sheetData>", String::from_iter(rows))
    }

    fn parquet(&self) -> Vec<u8> {
        let fields = self.header.iter().map(|name| format!("required binary {name} (UTF8);"));
        let schema =
            parse_message_type(&format!("message rows {{ {} }}", String::from_iter(fields)));
        let mut bytes = Vec::new();
        let mut file =
            SerializedFileWriter::new(&mut bytes, Arc::new(schema.unwrap()), Arc::default())
                .unwrap();
        let mut group = file.next_row_group().unwrap();
        for at in 0..self.header.len() {
            let cells = Vec::from_iter(self.rows.iter().map(|row| ByteArray::from(&*row[at])));
            let mut column = group.next_column().unwrap().unwrap();
            column.typed::<ByteArrayType>().write_batch(&cells, None, None).unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
        file.close().unwrap();
        bytes
    }
}
