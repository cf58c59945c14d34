//! Writes JSON with more characters escaped than JSON itself requires.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::text::has_any;

/// The line before each response of Gitiles, which keeps a browser from running it as a script.
pub(crate) const RESPONSE_PREFIX: &str = ")]}'";

/// Writes `value` and a newline, with `\uXXXX` for each character that `must_escape` picks.
pub(crate) fn write(
    out: &mut impl Write,
    value: &impl Serialize,
    layout: impl Formatter,
    must_escape: impl Fn(char) -> bool,
) -> io::Result<()> {
    let formatter = Escaping { layout, must_escape };
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, formatter))?;
    out.write_all(b"\n")
}

struct Escaping<L, P> {
    layout: L,
    must_escape: P,
}

macro_rules! forward_to_layout {
    ($($method:ident($($first:ident)?)),*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.layout.$method(out $(, $first)?)
        }
    )*};
}

impl<L: Formatter, P: Fn(char) -> bool> Formatter for Escaping<L, P> {
    forward_to_layout!(
        begin_array(),
        end_array(),
        begin_array_value(first),
        end_array_value(),
        begin_object(),
        end_object(),
        begin_object_key(first),
        begin_object_value(),
        end_object_value()
    );

    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if !has_any(text, &self.must_escape) {
            return out.write_all(text.as_bytes());
        }
        let mut written = 0;
        for (at, escaped) in text.match_indices(&self.must_escape) {
            out.write_all(&text.as_bytes()[written..at])?;
            for unit in escaped.encode_utf16() {
                write!(out, "\\u{unit:04x}")?;
            }
            written = at + escaped.len();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}
