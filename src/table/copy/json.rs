//! Writes a value into a row of JSON, with the type, the escapes and the layout of its table.

use std::fmt::Write;
use std::ops::Range;

use gix::bstr::ByteSlice;
use serde_json::{Number, Value};

use super::splice::{Change, Splice};
use crate::json::{members, pointer_steps, split_value};
use crate::table::row::Cell;

/// What a table escapes, though JSON does not require it.
#[derive(Clone, Copy, Default)]
pub(super) struct Escapes {
    /// Unless it shows otherwise, a file that is all ASCII stays so.
    has_utf8: bool,
    /// As pandas and PHP do.
    slashes: bool,
    /// `<`, `>` and `&`, as Go and Gson do.
    markup: bool,
    /// How an empty cell is written.
    has_null: bool,
    has_empty_text: bool,
}

impl Escapes {
    pub fn learn(&mut self, row: &[u8]) {
        self.has_utf8 |= !row.is_ascii();
        let has = |values: [&str; 2]| values.iter().any(|value| row.contains_str(value));
        self.has_null = self.has_null || has(["\":null", "\": null"]);
        self.has_empty_text = self.has_empty_text || has(["\":\"\"", "\": \"\""]);
        let mut rest = row;
        while let Some(at) = rest.find_byte(b'\\') {
            rest = &rest[at + 1..];
            self.slashes |= rest.starts_with(b"/");
            self.markup |=
                [b"u003c", b"u003e", b"u0026"].iter().any(|code| rest.starts_with(*code));
            rest = rest.get(1..).unwrap_or_default();
        }
    }

    fn string(self, text: &str) -> String {
        let mut json = String::new();
        for c in Value::from(text).to_string().chars() {
            if !c.is_ascii() && !self.has_utf8 || self.markup && "<>&".contains(c) {
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .for_each(|unit| _ = write!(json, "\\u{unit:04x}"));
            } else if c == '/' && self.slashes {
                json.push_str("\\/");
            } else {
                json.push(c);
            }
        }
        json
    }

    /// A number stays one, unless it is an id that now has letters.
    fn value_for(self, old: &[u8], new: &str) -> Vec<u8> {
        if new.is_empty() && self.has_null && !self.has_empty_text {
            return b"null".into();
        }
        let was_number = matches!(old.first(), Some(b'0'..=b'9' | b'-'));
        let is_number =
            new.parse::<Number>().is_ok() && !new.contains(['e', 'E']) && new.len() < 20;
        if was_number && is_number { new.into() } else { self.string(new).into() }
    }
}

/// `None` if one of the new cells does not fit the row's shape.
pub(super) fn splices(row: &[u8], changes: &[Change], escapes: Escapes) -> Option<Vec<Splice>> {
    let mut splices = Vec::new();
    for Change { pointer, old, new, .. } in changes {
        // Such a key repeats the entry of a Parquet map, which would stay false.
        if pointer.contains("=/") {
            return None;
        }
        let (outer, inner) =
            pointer.split_once("/*").map_or((&**pointer, None), |(a, b)| (a, Some(b)));
        let value = find(row, outer)?;
        let mut replace = |value: &[u8], new| splices.push((place_in(row, value), new));
        match (old, new) {
            (Cell::List(old), Cell::List(new)) if old.len() == new.len() => {
                let elements = elements(value);
                for (index, new) in new.iter().enumerate().filter(|&(at, new)| *new != old[at]) {
                    let value = find(elements.get(index)?, inner.unwrap_or_default())?;
                    replace(scalar(value)?, escapes.value_for(value, new));
                }
            }
            // What else its objects hold is not ours to drop or to invent.
            _ if inner.is_some() => return None,
            (_, Cell::List(new)) => replace(value, array(row, value, new, escapes)?),
            (_, Cell::Text(new)) => replace(scalar(value)?, escapes.value_for(value, new)),
        }
    }
    Some(splices)
}

fn scalar(value: &[u8]) -> Option<&[u8]> {
    (!matches!(value.first(), Some(b'[' | b'{'))).then_some(value)
}

fn place_in(row: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - row.as_ptr().addr();
    start..start + part.len()
}

/// The value at `pointer`. The columns of a row that is an array count from 1.
fn find<'a>(value: &'a [u8], pointer: &str) -> Option<&'a [u8]> {
    pointer_steps(pointer).filter(|_| !pointer.is_empty()).try_fold(value, |value, step| {
        if value.starts_with(b"[") {
            return elements(value).get(step.parse::<usize>().ok()?.checked_sub(1)?).copied();
        }
        let is_step = |key| serde_json::from_slice::<String>(key).is_ok_and(|key| key == step);
        let (_, rest) = members(value).find(|&(key, _)| is_step(key))?;
        Some(split_value(rest)?.0.trim_ascii_end())
    })
}

fn elements(array: &[u8]) -> Vec<&[u8]> {
    let (mut elements, mut rest) = (Vec::new(), array.strip_prefix(b"["));
    while let Some(next) = rest.map(<[u8]>::trim_ascii_start).filter(|next| !next.starts_with(b"]"))
        && let Some((element, after)) = split_value(next)
    {
        elements.push(element.trim_ascii_end());
        rest = after.trim_ascii_start().strip_prefix(b",");
    }
    elements
}

/// An array of `texts` for the place of `old`, which is an array of single values or a null.
fn array(row: &[u8], old: &[u8], texts: &[String], escapes: Escapes) -> Option<Vec<u8>> {
    let elements = elements(old);
    if old.starts_with(b"{") || elements.iter().any(|element| scalar(element).is_none()) {
        return None;
    } else if texts.is_empty() {
        return Some(b"[]".into());
    }
    let places = Vec::from_iter(elements.iter().map(|element| place_in(old, element)));
    let (open, close) = match places.first().zip(places.last()) {
        Some((first, last)) => (old[..first.start].to_vec(), old[last.end..].to_vec()),
        None => brackets(row, place_in(row, old).start),
    };
    let separator = match &places[..] {
        [first, second, ..] => old[first.end..second.start].to_vec(),
        _ if open.contains(&b'\n') => [b",", &open[1..]].concat(),
        _ if row.contains_str("\": ") || row.contains_str("\", \"") => b", ".into(),
        _ => b",".into(),
    };
    let values = Vec::from_iter(texts.iter().map(|text| escapes.string(text).into_bytes()));
    Some([open, values.join(&separator[..]), close].concat())
}

/// What opens and closes an array that starts `at` a place in `row`. In a row of several lines, each
/// element gets its own.
fn brackets(row: &[u8], at: usize) -> (Vec<u8>, Vec<u8>) {
    let indent_before = |at: usize| {
        let line = &row[row[..at].rfind_byte(b'\n')? + 1..];
        Some(&line[..line.len() - line.trim_ascii_start().len()])
    };
    let first_key = row.find_byte(b'"').and_then(indent_before);
    let (Some(own), Some(first_key), Some(end)) =
        (indent_before(at), first_key, indent_before(row.len()))
    else {
        return (b"[".into(), b"]".into());
    };
    let step = first_key.get(end.len()..).unwrap_or_default();
    let line_break: &[u8] = if row.contains_str("\r\n") { b"\r\n" } else { b"\n" };
    ([b"[", line_break, own, step].concat(), [line_break, own, b"]"].concat())
}
