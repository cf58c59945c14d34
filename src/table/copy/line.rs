//! A row of any format as one line of JSON.

use gix::bstr::ByteSlice;
use serde_json::Value;

use crate::claim::Place;
use crate::table::columns::{Fact, Plan};
use crate::table::row::{Cell, Column, Header, Row};

/// It has every column, also those that stand in the path of the row's file.
pub(super) fn of(row: &Row, header: &Header, plan: &Plan) -> Vec<u8> {
    let member = |(at, column): (usize, &Column)| {
        // A log says nothing where it has no line, while a null may say that there is none.
        let cell = row.cell(at);
        let value = value(cell, column, may_hold_numbers(plan, at));
        (cell.is_some() || !column.is_printed)
            .then(|| format!("{}:{value}", Value::from(&*column.name)))
    };
    let untyped = header.columns.iter().enumerate().filter(|(_, column)| !column.is_typed);
    let Some(written) = &row.written else {
        let members = Vec::from_iter(header.columns.iter().enumerate().filter_map(member));
        return format!("{{{}}}", members.join(",")).into();
    };
    // No string of JSON has a line break in it.
    let mut line = Vec::from_iter(written.text.lines().flat_map(<[u8]>::trim_ascii).copied());
    if row.fault.is_none() && !row.cells.is_empty() && line.ends_with(b"}") {
        line.pop();
        untyped.filter_map(member).for_each(|member| line.extend(format!(",{member}").bytes()));
        line.push(b'}');
    }
    line
}

/// Where the cell of `column` is in the JSON of `row`.
pub(super) fn pointer(row: &Row, column: &Column) -> String {
    match row.written {
        Some(_) => column.pointer.clone(),
        None => Place::Root.key(&column.name).to_string(),
    }
}

/// Digits are text in an id, a name or a message.
fn may_hold_numbers(plan: &Plan, column: usize) -> bool {
    use Fact::{Additions, AuthorTime, CommitterTime, Deletions, FileCount};
    let mut own = plan.bindings.iter().filter(|binding| binding.column == column);
    own.all(|own| {
        matches!(own.fact, Additions | Deletions | FileCount | AuthorTime | CommitterTime)
    })
}

fn value(cell: Option<&Cell>, column: &Column, may_be_number: bool) -> String {
    /// As many as a workbook keeps.
    const DIGITS: usize = 15;
    let is_number = |text: &str| {
        let has_form = text.contains("e+")
            || text.contains("e-")
            || !text.contains(['.', 'e', 'E']) && text.len() <= DIGITS;
        has_form && text.trim() == text && text.parse::<serde_json::Number>().is_ok()
    };
    match cell {
        Some(Cell::List(texts)) => Value::from(&texts[..]).to_string(),
        Some(Cell::Text(text)) if may_be_number && !column.is_printed && is_number(text) => {
            text.clone()
        }
        Some(Cell::Text(text)) if !text.is_empty() || column.is_printed => {
            Value::from(&**text).to_string()
        }
        _ => "null".into(),
    }
}
