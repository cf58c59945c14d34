//! Reads a `package.json` as JavaScript does, and remembers the keys as they are written.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::json::Json as Tree;

pub struct PackageJson {
    /// Of a repeated key, it has the last value.
    pub value: Value,
    pub keys: Keys,
}

/// The keys of an object, or the indices of an array, in order and with their own keys.
#[derive(Default)]
pub struct Keys(Vec<(String, Keys)>);

impl PackageJson {
    /// Only an object will do.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let tree @ Tree::Object(_) = serde_json::from_slice(text).ok()? else { return None };
        Some(Self { keys: Keys::of(&tree), value: value_of(tree) })
    }
}

fn value_of(tree: Tree) -> Value {
    match tree {
        Tree::Null => Value::Null,
        Tree::Bool(value) => value.into(),
        Tree::Number(number) => match number.as_f64() {
            // JavaScript writes `1.0` as `1`.
            Some(float) if number.is_f64() && float as i64 as f64 == float => (float as i64).into(),
            _ => number.into(),
        },
        Tree::String(text) => text.into(),
        Tree::Array(items) => items.into_iter().map(value_of).collect(),
        Tree::Object(members) => {
            members.into_iter().map(|(key, inner)| (key, value_of(inner))).collect()
        }
    }
}

impl Keys {
    fn of(tree: &Tree) -> Self {
        let items = if let Tree::Array(items) = tree { &items[..] } else { &[] };
        let items = items.iter().enumerate().map(|(at, item)| (at.to_string(), Self::of(item)));
        let members = tree.members().iter().map(|(key, inner)| (key.to_string(), Self::of(inner)));
        Self(items.chain(members).collect())
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.0.iter().rfind(|(key, _)| key == name).map(|(_, inner)| inner)
    }

    pub fn by_name(&self) -> BTreeMap<&str, &Self> {
        self.0.iter().map(|(name, inner)| (name.as_str(), inner)).collect()
    }

    /// A repeated key keeps its first place.
    pub fn names(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        self.0.iter().map(|(name, _)| name.as_str()).filter(|name| seen.insert(*name)).collect()
    }

    /// The first key that an object has twice, such as `scripts.install`.
    pub fn repeated(&self) -> Option<String> {
        let mut seen = BTreeSet::new();
        self.0.iter().find_map(|(name, inner)| match seen.insert(name) {
            true => inner.repeated().map(|rest| format!("{name}.{rest}")),
            false => Some(name.clone()),
        })
    }
}

/// The strings of an array, or the values of an object that are strings, or the string itself.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        Value::Object(entries) => entries.values().filter_map(Value::as_str).collect(),
        other => other.as_str().into_iter().collect(),
    }
}
