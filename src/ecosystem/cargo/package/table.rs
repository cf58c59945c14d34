//! Manifests as plain tables, so that no key is lost for being unknown.

use serde_json::{Map, Value};

use crate::ecosystem::toml_json::parse_toml;
use crate::source::{CommitFiles, Unread, fill_placeholder};

pub const MANIFEST: &str = "Cargo.toml";

pub type Table = Map<String, Value>;

pub fn parse(text: &[u8]) -> Option<Table> {
    let Value::Object(mut table) = parse_toml(text) else { return None };
    respell(&mut table, "project", "package");
    Some(table)
}

/// The manifest in `directory` of the commit, if it has one that can be parsed.
pub fn read(commit: &mut CommitFiles, directory: &[u8]) -> Result<Option<Table>, Unread> {
    Ok(commit.read(&[directory, MANIFEST.as_bytes()].concat())?.and_then(|text| parse(&text)))
}

/// [`fill_placeholder`] for the version of a package, and that of a workspace.
pub fn fill_versions(
    committed: &mut Value,
    published: &Value,
    is_own: impl Fn(&str) -> bool,
) -> bool {
    let pointers = ["/package/version", "/workspace/package/version"];
    pointers.map(|pointer| fill_placeholder(committed, published, pointer, &is_own)).contains(&true)
}

pub fn value_at<'a>(table: &'a Table, section: &str, key: &str) -> Option<&'a Value> {
    table.get(section)?.get(key)
}

pub fn text_at<'a>(table: &'a Table, section: &str, key: &str) -> Option<&'a str> {
    value_at(table, section, key)?.as_str()
}

/// The strings of an array.
pub fn texts(array: Option<&Value>) -> impl Iterator<Item = &str> {
    array.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

pub fn section<'a>(table: &'a mut Table, key: &str) -> Option<&'a mut Table> {
    table.get_mut(key)?.as_object_mut()
}

/// The tables in the table at `key`.
pub fn subsections<'a>(
    table: &'a mut Table,
    key: &str,
) -> impl Iterator<Item = &'a mut Table> + use<'a> {
    section(table, key).into_iter().flat_map(Table::values_mut).filter_map(Value::as_object_mut)
}

/// Gives a key its newer name. Where both stand, both stay, and so are compared.
pub fn respell(table: &mut Table, old: &str, new: &str) {
    if !table.contains_key(new)
        && let Some(value) = table.remove(old)
    {
        table.insert(new.into(), value);
    }
}

/// Removes `key` if it says what its absence would.
pub fn drop_default(table: &mut Table, key: &str, default: Value) {
    if table.get(key) == Some(&default) {
        table.remove(key);
    }
}

/// Cargo does not write a key that it does not know. `known` has the others, between spaces.
pub fn drop_unknown(ours: &mut Table, theirs: Option<&Value>, known: &str) {
    ours.retain(|key, _| {
        theirs.is_some_and(|theirs| theirs.get(key).is_some())
            || known.split(' ').any(|name| name == key)
    });
}
