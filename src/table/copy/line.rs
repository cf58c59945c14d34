//! A row of any format as one line of JSON.

use gix::bstr::ByteSlice;
use serde_json::{Value, json};

use crate::claim::Place;
use crate::table::row::{Cell, Column, Header, Row};

/// It has every column, also those that stand in the path of the row's file.
pub(super) fn of(row: &Row, header: &Header) -> Vec<u8> {
    let written = row.written.as_ref().map(|written| &written.text[..]);
    if row.fault.is_some() {
        // Under a key that holds no fact, no part of the text can pass for a row.
        let text = written.map_or_else(|| row.texts(0).concat().into(), <[u8]>::to_str_lossy);
        return json!({ "unread": text }).to_string().into();
    }
    // No string of JSON has a line break in it.
    let lines = written.into_iter().flat_map(<[u8]>::lines);
    let own = Vec::from_iter(lines.flat_map(<[u8]>::trim_ascii).copied());
    let members = match &own[..] {
        [b'[', ..] => return own,
        [b'{', members @ .., b'}'] => Some(members),
        _ => None,
    };
    let cells = row.cells.iter().map(|(at, cell)| (&header.columns[*at], cell));
    let others = cells.filter(|(column, _)| members.is_none() || !column.is_typed);
    let own = members.filter(|members| !members.is_empty()).map(Vec::from);
    let members = Vec::from_iter(own.into_iter().chain(others.map(member)));
    [b"{", &members.join(&b',')[..], b"}"].concat()
}

/// Where the cell of `column` is in the JSON of a row.
pub(super) fn pointer(column: &Column) -> String {
    match column.header {
        Some(_) => Place::Root.key(&column.name).to_string(),
        None => column.pointer.clone(),
    }
}

fn member((column, cell): (&Column, &Cell)) -> Vec<u8> {
    let value = match cell {
        Cell::List(texts) => Value::from(&texts[..]),
        Cell::Text(text) if text.is_empty() && !column.is_printed => Value::Null,
        Cell::Text(text) => Value::from(&**text),
    };
    format!("{}:{value}", Value::from(&*column.name)).into()
}
