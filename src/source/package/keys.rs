//! Reports a key of a manifest, or a field of metadata, by its name and its value.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::source::scan::sha256;
use crate::text::{printable, quoted, shortened};

/// A key whose value in a package is not the one that the commit gives.
pub struct KeyDifference {
    /// Such as `scripts.postinstall` or `Requires-Dist`.
    pub key: String,
    /// `Null` if the package lacks the key.
    pub claimed: Value,
    /// `Null` if the commit gives none.
    pub actual: Value,
}

/// Compares objects key by key, at any depth, and all other values as wholes.
pub fn differing_keys(claimed: &Value, actual: &Value) -> Vec<KeyDifference> {
    let mut found = Vec::new();
    compare("", [Some(claimed), Some(actual)], &mut found);
    found
}

fn compare(key: &str, [claimed, actual]: [Option<&Value>; 2], found: &mut Vec<KeyDifference>) {
    if claimed == actual {
        return;
    }
    let sides = [claimed, actual].into_iter().flatten();
    let names: BTreeSet<_> =
        sides.clone().filter_map(Value::as_object).flatten().map(|entry| entry.0).collect();
    let is_nested = sides.clone().all(Value::is_object) && !names.is_empty();
    // An added `dependencies` is told by its entries, and an added dependency as a whole.
    let is_section = !key.contains('.');
    if !is_nested || !is_section && sides.count() == 1 {
        // A lost `null`, which hides a path in `exports`, must not read as an added one.
        let actual = match (claimed, actual) {
            (None, Some(Value::Null)) => "null".into(),
            _ => actual.cloned().unwrap_or_default(),
        };
        return found.push(KeyDifference::new(key, claimed.cloned(), actual));
    }
    for name in names {
        let inner = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
        compare(&inner, [claimed, actual].map(|side| side?.get(name)), found);
    }
}

impl KeyDifference {
    pub fn new(key: &str, claimed: impl Into<Value>, actual: impl Into<Value>) -> Self {
        Self { key: key.into(), claimed: claimed.into(), actual: actual.into() }
    }
    /// A finding on the file that a report calls `path`. Its fingerprint holds only the key and the
    /// values, so it outlasts a release. With `unproven-metadata`, leave `actual` null.
    pub fn into_finding(self, code: Code, path: &str) -> Finding {
        let Self { key, claimed, actual } = self;
        let (file, name, theirs, ours) =
            (quoted(path), printable(&key), shown(&claimed), shown(&actual));
        let message = match (&claimed, &actual) {
            _ if code == Code::UnprovenMetadata => {
                format!("{file} has {name} = {theirs}, which only running the build could prove")
            }
            (_, Value::Null) => format!("{file} has {name} = {theirs}, which the commit does not"),
            (Value::Null, _) => format!("{file} lacks {name}, which is {ours} in the commit"),
            _ => format!("{file} has {name} = {theirs}, where the commit has {ours}"),
        };
        let hash = sha256(json!([claimed, actual]).to_string().as_bytes());
        let finding = Finding::new(code, message).claimed(claimed).actual(actual).on_path(path);
        match hash {
            Some(hash) => finding.hint(Accept::IfMeant).fingerprinted(key, hash.to_string()),
            None => finding,
        }
    }
}

/// As JSON, shortened if it would not fit a few lines.
fn shown(value: &Value) -> String {
    const LONGEST: usize = 400;
    printable(&shortened(&value.to_string(), LONGEST)).into()
}
