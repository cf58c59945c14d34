//! The value of a cell as text.

use calamine::{DataRef, ExcelDateTime};

use crate::json::Json;

/// A cell that is not empty.
#[derive(Clone, PartialEq, Eq)]
pub struct Value {
    pub column: usize,
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// A number or a truth value, whose text is JSON.
    Literal,
    /// One that was saved without its value.
    Formula,
}

impl Value {
    /// `format` is the cell's number format, such as `yyyy-mm-dd`.
    pub fn of(column: usize, value: &DataRef<'_>, format: &str) -> Self {
        let kind = match value {
            DataRef::Int(_) | DataRef::Float(_) | DataRef::Bool(_) => Kind::Literal,
            _ => Kind::Text,
        };
        Self { column, text: text_of(value, format), kind }
    }

    pub fn to_json(&self) -> Json<'_> {
        let literal = (self.kind == Kind::Literal).then(|| serde_json::from_str(&self.text).ok());
        literal.flatten().unwrap_or(Json::String(self.text.as_str().into()))
    }
}

fn text_of(value: &DataRef<'_>, format: &str) -> String {
    /// A workbook keeps 15 digits, so a longer number cannot pass for an id or an epoch.
    const EXACT_BELOW: f64 = 1e15;
    match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if number.fract() == 0.0 && number.abs() < EXACT_BELOW => {
            number.to_string()
        }
        DataRef::Float(number) => format!("{number:?}"),
        DataRef::Bool(value) => value.to_string(),
        DataRef::DateTime(time) => time_text(time, format),
        DataRef::Error(error) => error.to_string(),
    }
}

/// A date claims all that its cell holds, and the zeros after that which its format shows.
fn time_text(time: &ExcelDateTime, format: &str) -> String {
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    // Text in quotes or brackets, such as a colour or a locale, shows no part of the time.
    let codes = String::from_iter(format.split(['"', '[', ']']).step_by(2)).to_ascii_lowercase();
    let clock = match (hour, minute, second, milli) {
        (0, 0, 0, 0) if !codes.contains('h') => String::new(),
        (.., 0, 0) if codes.contains('h') && !codes.contains('s') => {
            format!("{hour:02}:{minute:02}")
        }
        (.., 0) => format!("{hour:02}:{minute:02}:{second:02}"),
        _ => format!("{hour:02}:{minute:02}:{second:02}.{milli:03}"),
    };
    if time.is_duration() || time.as_f64() < 0.0 {
        format!("{:?}", time.as_f64())
    } else if time.as_f64() < 1.0 {
        clock
    } else {
        format!("{year:04}-{month:02}-{day:02} {clock}").trim_end().into()
    }
}
