//! A JSON tree that borrows its text and keeps repeated keys, which `serde_json::Value` would drop.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use super::MAX_DEPTH;

#[derive(Debug)]
pub(crate) enum Json<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    /// In the order of the text.
    Object(Vec<Member<'a>>),
}

pub(crate) type Member<'a> = (Cow<'a, str>, Json<'a>);

/// Bounds the memory that a tree takes. An error stops the parser.
pub(crate) trait Budget: Copy {
    /// Pays for this many values.
    fn take<E: de::Error>(self, _values: usize) -> Result<(), E> {
        Ok(())
    }

    /// Fails unless an array or an object of `len` members may get another, with this key.
    fn admit_member<E: de::Error>(self, _len: usize, _key: &str) -> Result<(), E> {
        Ok(())
    }

    /// Pays for the unused part of a finished array or object, unless that is worth giving back.
    fn settle<T, E: de::Error>(self, members: &mut Vec<T>) -> Result<(), E> {
        let is_half_empty = members.capacity() > 4 && members.len() <= members.capacity() / 2;
        if is_half_empty || members.len() > 64 {
            members.shrink_to_fit();
        }
        self.take(members.capacity() - members.len())
    }
}

/// No limit, for a text that its reader has bounded.
impl Budget for () {}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: de::Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        Seed { depth: 0, budget: () }.deserialize(parser)
    }
}

impl<'a> Json<'a> {
    /// Parses one value. To pass `budget` or [`MAX_DEPTH`] is an error of data, not of syntax.
    pub fn parse_within(text: &'a str, budget: impl Budget) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.disable_recursion_limit();
        let json = Seed { depth: 0, budget }.deserialize(&mut parser)?;
        parser.end().map(|()| json)
    }

    /// The value of `key`, in any ASCII letter case.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let (_, value) = self.members().iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?;
        Some(value)
    }

    /// Whether any value of `key`, which may be repeated, `fits`.
    pub fn has(&self, key: &str, fits: impl Fn(&Self) -> bool) -> bool {
        self.members().iter().any(|(name, value)| name.eq_ignore_ascii_case(key) && fits(value))
    }

    pub fn members(&self) -> &[Member<'a>] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Number(number) = self { number.as_f64() } else { None }
    }

    /// Whether it is a full object id.
    pub fn is_id(&self) -> bool {
        self.as_str().is_some_and(|hex| gix::ObjectId::from_hex(hex.as_bytes()).is_ok())
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "an array",
            Self::Object(_) => "an object",
        }
    }
}

#[derive(Clone, Copy)]
struct Seed<B> {
    depth: usize,
    budget: B,
}

impl<B: Budget> Seed<B> {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        let depth = self.depth + 1;
        if depth > MAX_DEPTH { Err(E::custom("too deep")) } else { Ok(Self { depth, ..self }) }
    }
}

impl<'de, B: Budget> DeserializeSeed<'de> for Seed<B> {
    type Value = Json<'de>;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Json<'de>, D::Error> {
        self.budget.take(1)?;
        parser.deserialize_any(self)
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de, B: Budget> Visitor<'de> for Seed<B> {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json<'de>, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'de>, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json<'de>, E> {
        Ok(Number::from_f64(value).map_or(Json::Null, Json::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::String(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(Json::String(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Json<'de>, A::Error> {
        let seed = self.deeper()?;
        let mut elements = Vec::new();
        while let Some(element) = source.next_element_seed(seed)? {
            self.budget.admit_member(elements.len(), "")?;
            elements.push(element);
        }
        self.budget.settle(&mut elements)?;
        Ok(Json::Array(elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Json<'de>, A::Error> {
        const KEYS_OF_AN_ENTRY: usize = 8;
        let seed = self.deeper()?;
        let mut members = Vec::new();
        while let Some(Key(key)) = source.next_key()? {
            if members.is_empty() {
                members.reserve_exact(KEYS_OF_AN_ENTRY);
            }
            self.budget.admit_member(members.len(), &key)?;
            members.push((key, source.next_value_seed(seed)?));
        }
        self.budget.settle(&mut members)?;
        Ok(Json::Object(members))
    }
}
