//! Reads a `package.json` as JavaScript does, and remembers the keys as they are written.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

pub struct Json {
    /// Of a repeated key, it has the last value.
    pub value: Value,
    pub keys: Keys,
}

/// The keys of an object, or the indices of an array, in order and with their own keys.
#[derive(Default)]
pub struct Keys(Vec<(String, Keys)>);

impl Json {
    /// Only an object will do.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        serde_json::from_slice(text).ok().filter(|json: &Self| json.value.is_object())
    }

    fn scalar<E>(value: impl Into<Value>) -> Result<Self, E> {
        Ok(Self { value: value.into(), keys: Keys::default() })
    }
}

impl Keys {
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.0.iter().rfind(|key| key.0 == name).map(|key| &key.1)
    }

    pub fn by_name(&self) -> BTreeMap<&str, &Self> {
        self.0.iter().map(|(name, inner)| (name.as_str(), inner)).collect()
    }

    /// A repeated key keeps its first place.
    pub fn names(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        self.0.iter().map(|key| key.0.as_str()).filter(|name| seen.insert(*name)).collect()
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

// `Value`'s own reader would also give a meaning to keys that serde_json reserves.
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Json::scalar(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Json::scalar(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json, E> {
        Json::scalar(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json, E> {
        Json::scalar(value)
    }

    /// JavaScript writes `1.0` as `1`.
    fn visit_f64<E>(self, value: f64) -> Result<Json, E> {
        let whole = value as i64;
        if whole as f64 == value { Json::scalar(whole) } else { Json::scalar(value) }
    }

    fn visit_str<E>(self, value: &str) -> Result<Json, E> {
        Json::scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        let (mut values, mut keys) = (Vec::new(), Vec::new());
        while let Some(item) = items.next_element::<Json>()? {
            keys.push((values.len().to_string(), item.keys));
            values.push(item.value);
        }
        Ok(Json { value: values.into(), keys: Keys(keys) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Json, A::Error> {
        let (mut values, mut keys) = (Map::new(), Vec::new());
        while let Some((name, entry)) = entries.next_entry::<String, Json>()? {
            keys.push((name.clone(), entry.keys));
            values.insert(name, entry.value);
        }
        Ok(Json { value: values.into(), keys: Keys(keys) })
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
