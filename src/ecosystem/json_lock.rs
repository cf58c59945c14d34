//! The objects of a lock file in JSON. Each is parsed when it is asked for, and knows its place.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::fields::Table;
use crate::finding::Finding;
use crate::lock::{LockText, Refusal, limit_entries, unknown_field};
use crate::text::quoted;

/// A parsed value takes many times the memory of its text.
const MAX_VALUE_SIZE: usize = 1 << 20;

/// An object with no key twice, so that no installer can read another value than we do.
/// A key whose value is `null` counts as absent.
#[derive(Default)]
pub struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn of_file(lock: &LockText<'a>) -> Result<Self, Refusal> {
        serde_json::from_str(lock.text)
            .map_err(|error| format!("it is not the JSON of a lock file: {error}").into())
    }

    /// Whether a file under any name is an object with all of `keys`, and is not npm's.
    pub fn is_file_with(lock: &LockText<'a>, keys: &[&str]) -> bool {
        let has_keys = |top: Self| keys.iter().all(|key| top.has(key));
        lock.is_json()
            && !lock.text.contains("\"lockfileVersion\"")
            && Self::of_file(lock).is_ok_and(has_keys)
    }

    pub fn parse(raw: &'a RawValue) -> Result<Self, String> {
        serde_json::from_str(raw.get()).map_err(|error| crate::json::reason(&error))
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.0.iter().map(|(key, raw)| (key.as_str(), *raw))
    }

    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Result<Option<T>, String> {
        let value = self.raw(key).map(|raw| serde_json::from_str(raw.get())).transpose();
        value.map_err(|error| format!("in its {}: {}", quoted(key), crate::json::reason(&error)))
    }

    pub fn require<T: Deserialize<'a>>(&self, key: &str) -> Result<T, String> {
        self.get(key)?.ok_or_else(|| format!("it has no {}", quoted(key)))
    }

    /// The value of `key`, of any type.
    pub fn value(&self, key: &str) -> Result<Value, String> {
        if self.raw(key).is_some_and(|raw| raw.get().len() > MAX_VALUE_SIZE) {
            return Err(format!("its {} is larger than 1 MiB, which is the limit", quoted(key)));
        }
        Ok(self.get(key)?.unwrap_or_default())
    }

    /// The entries in the array at `key`.
    pub fn list(&self, key: &str) -> Result<Vec<&'a RawValue>, Refusal> {
        // A list of these takes no memory.
        limit_entries(self.get::<Vec<de::IgnoredAny>>(key)?.map_or(0, |list| list.len()))?;
        Ok(self.get(key)?.unwrap_or_default())
    }

    /// A fault for each key that `table` does not list.
    pub fn unknown_keys(&self, table: &Table) -> Vec<Finding> {
        let unknown = self.members().filter(|(key, _)| !table.names().any(|name| name == *key));
        unknown.map(|(key, raw)| unknown_field(table, key, &compact(raw))).collect()
    }

    /// What it says in the proven fields of `table`, however that is indented.
    pub fn terms(&self, table: &Table) -> String {
        let values = table.proven.iter().map(|field| self.raw(field.name).map(compact));
        Vec::from_iter(values.map(Option::unwrap_or_default)).join("\n")
    }

    fn raw(&self, key: &str) -> Option<&'a RawValue> {
        self.0.get(key).copied().filter(|raw| raw.get() != "null")
    }
}

/// Where `raw`, which was read from `lock`, starts in it.
pub fn offset_in(lock: &LockText, raw: &RawValue) -> usize {
    raw.get().as_ptr().addr() - lock.text.as_ptr().addr()
}

fn compact(raw: &RawValue) -> String {
    let parsed = (raw.get().len() <= MAX_VALUE_SIZE).then(|| raw.get().parse::<Value>().ok());
    parsed.flatten().map_or_else(|| raw.get().into(), |value| value.to_string())
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        parser.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut source: A) -> Result<Self, A::Error> {
        while let Some((key, raw)) = source.next_entry::<String, &RawValue>()? {
            if self.0.contains_key(&key) {
                return Err(de::Error::custom(format!("{} stands twice", quoted(&key))));
            } else if limit_entries(self.0.len() + 1).is_err() {
                return Err(de::Error::custom("an object is past the limit of 100,000 keys"));
            }
            self.0.insert(key, raw);
        }
        Ok(self)
    }
}
