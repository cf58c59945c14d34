//! A row as its file has it, which only a copy of the table needs.
//!
//! Offsets count the bytes of the text that a reader sees: without a byte order mark, and with
//! UTF-16 turned into UTF-8.

use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::json::Json;

#[derive(Clone, Debug)]
pub(super) struct Written {
    pub text: Vec<u8>,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// A record of CSV or a relative, with its terminator. `cells` are their places in its text,
    /// with their quotes.
    Delimited { start: u64, cells: Vec<Range<usize>>, marks: Marks },
    /// A JSON value, without the commas and the white space around it.
    Json { start: u64 },
    /// One line of JSON that stands for a row of any other format.
    Converted,
}

/// The bytes that have a meaning in delimited text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marks {
    pub separator: u8,
    pub terminator: u8,
    /// What stands before a quote in a quoted cell. `None` if no cell is quoted.
    pub escape: Option<u8>,
}

impl Written {
    pub fn json(start: u64, text: &[u8]) -> Box<Self> {
        Box::new(Self { text: text.trim_ascii_end().into(), form: Form::Json { start } })
    }

    pub fn converted(value: &Json<'_>) -> Option<Box<Self>> {
        let text = serde_json::to_vec(&InOrder(value)).ok()?;
        Some(Box::new(Self { text, form: Form::Converted }))
    }
}

/// Serializes with each key where it was, even a repeated one.
struct InOrder<'a>(&'a Json<'a>);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Json::Null => out.serialize_unit(),
            Json::Bool(value) => value.serialize(out),
            Json::Number(number) => number.serialize(out),
            Json::String(text) => text.serialize(out),
            Json::Array(values) => out.collect_seq(values.iter().map(InOrder)),
            Json::Object(members) => {
                out.collect_map(members.iter().map(|(key, value)| (key, InOrder(value))))
            }
        }
    }
}
