//! What the lock files in TOML share.

use std::collections::HashMap;

use serde::Deserialize;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::entry::unknown_field;
use super::limits::{Refusal, limit_entries, limit_toml};
use crate::fields;
use crate::finding::Finding;

pub struct Toml {
    pub top: Table,
    /// Where the tables start that stand under each key of `top`.
    offsets: HashMap<String, Vec<usize>>,
}

impl Toml {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        limit_toml(text)?;
        let refuse = |error: toml::de::Error| {
            let end = error.span().map_or(0, |span| span.start).min(text.len());
            let line = 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..end]).count();
            format!("it is not the TOML of a lock file: on line {line}, {}", error.message())
        };
        let parsed = DeTable::parse(text).map_err(refuse)?;
        let offsets = parsed.get_ref().iter().map(|(key, value)| {
            let items = match value.get_ref() {
                DeValue::Array(items) => &items[..],
                _ => std::slice::from_ref(value),
            };
            let starts = items.iter().map(|item| offset_of_name(text, item.span().start));
            (key.get_ref().to_string(), starts.collect())
        });
        let offsets = offsets.collect();
        let top = Table::deserialize(toml::Deserializer::from(parsed)).map_err(refuse)?;
        Ok(Self { top, offsets })
    }

    /// The tables under these keys, each with its offset.
    pub fn entries(&self, keys: &[&str]) -> Result<Vec<(usize, &Table)>, Refusal> {
        let mut entries = Vec::new();
        for key in keys {
            for (offset, value) in
                self.offsets.get(*key).into_iter().flatten().zip(items(&self.top, key))
            {
                let table = value.as_table().ok_or_else(|| format!("its {key} is no table"))?;
                entries.push((*offset, table));
            }
        }
        limit_entries(entries.len())?;
        Ok(entries)
    }
}

/// The line after `[[package]]` says more than that header does.
fn offset_of_name(text: &str, header: usize) -> usize {
    let rest = text.get(header..).unwrap_or_default();
    let first = rest.get(..rest.floor_char_boundary(100)).and_then(|start| start.find('\n'));
    match first.filter(|&end| rest[end..].trim_start().starts_with("name")) {
        Some(end) => header + end + 1,
        None => header,
    }
}

/// Empty if it is absent, or no string.
pub fn text<'a>(table: &'a Table, key: &str) -> &'a str {
    table.get(key).and_then(Value::as_str).unwrap_or_default()
}

/// The one value under `key`, or each of a list.
pub fn items<'a>(table: &'a Table, key: &str) -> &'a [Value] {
    table.get(key).map_or(&[], one_or_many)
}

pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), |list| list)
}

/// Those of [`items`] that are tables.
pub fn tables<'a>(table: &'a Table, key: &str) -> impl Iterator<Item = &'a Table> + use<'a> {
    items(table, key).iter().filter_map(Value::as_table)
}

/// The tables in a table of lists, such as the dependencies of each extra.
pub fn grouped_tables<'a>(
    table: &'a Table,
    key: &str,
) -> impl Iterator<Item = &'a Table> + use<'a> {
    tables(table, key).flat_map(Table::values).flat_map(one_or_many).filter_map(Value::as_table)
}

/// A finding for each key of `tables` that `fields` does not list.
pub fn unknown_keys<'a>(
    tables: impl IntoIterator<Item = &'a Table>,
    fields: &fields::Table,
) -> Vec<Finding> {
    let pairs = tables.into_iter().flatten();
    let unknown = pairs.filter(|(key, _)| !fields.names().any(|name| name == *key));
    unknown.map(|(key, value)| unknown_field(fields, key, &canonical(value))).collect()
}

/// The same text for the same value, however it is laid out.
pub fn canonical(value: &impl serde::Serialize) -> String {
    let mut json = serde_json::to_value(value).unwrap_or_default();
    json.sort_all_objects();
    json.to_string()
}
