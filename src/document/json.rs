//! A JSON tree that borrows its text and keeps repeated keys, which `serde_json::Value` would drop.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{MAX_DEPTH, Position, junk};
use crate::finding::{Code, Finding};
use crate::text::grouped;

#[derive(Debug)]
pub(crate) enum Json<'a> {
    Null,
    Bool(bool),
    Number(f64),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<Member<'a>>),
}

pub(crate) type Member<'a> = (Cow<'a, str>, Json<'a>);

/// Keys match in any letter case, also in the wide sense of Go's decoder, where `ſ` is an `s`.
pub(super) fn fold_case(key: &str) -> String {
    key.to_uppercase().to_lowercase()
}

/// A finding about text that is no JSON, at an offset into it.
pub(crate) struct SyntaxError {
    pub finding: Finding,
    pub offset: usize,
}

impl<'a> Json<'a> {
    /// Parses one value. `max_size` is the limit on a document, which also bounds its values:
    /// each takes far more memory than the two bytes that can spell it.
    pub fn parse(text: &'a [u8], max_size: usize) -> Result<Self, Box<SyntaxError>> {
        const BYTES_PER_VALUE: usize = 32;
        let max_values = (max_size / BYTES_PER_VALUE).max(1 << 20);
        let error = |finding, offset| Box::new(SyntaxError { finding, offset });
        if let Some(finding) = junk::recognize_text(text) {
            return Err(error(finding, 0));
        }
        let text = str::from_utf8(text).map_err(|bad| {
            let finding = match bad.error_len() {
                None => junk::cut_off(),
                Some(_) => Finding::new(Code::BrokenJson, "the text is not UTF-8")
                    .hint("it was probably saved in a legacy code page; save it as UTF-8"),
            };
            error(finding, bad.valid_up_to())
        })?;

        let values_left = Cell::new(max_values);
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.disable_recursion_limit();
        let parsed = Seed { depth: 0, values_left: &values_left }.deserialize(&mut parser);
        parsed.and_then(|json| parser.end().map(|()| json)).map_err(|broken| {
            let finding = if broken.is_eof() {
                junk::cut_off()
            } else if broken.is_syntax() {
                let reason = broken.to_string();
                Finding::new(
                    Code::BrokenJson,
                    format!(
                        "broken JSON: {}",
                        reason.split(" at line ").next().unwrap_or_default()
                    ),
                )
            } else if values_left.get() == 0 {
                let message =
                    format!("the document is past the limit of {} values", grouped(max_values));
                Finding::new(Code::LimitExceeded, message).hint("--max-document-size raises it")
            } else {
                Finding::new(
                    Code::LimitExceeded,
                    format!("the document is past the limit of {MAX_DEPTH} levels of JSON"),
                )
            };
            error(finding, Position::offset_of(text.as_bytes(), broken.line(), broken.column()))
        })
    }

    /// The value of `key`, in any ASCII letter case.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members()
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
            .map(|(_, value)| value)
    }

    pub fn members(&self) -> &[Member<'a>] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub(super) fn type_name(&self) -> &'static str {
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
struct Seed<'budget> {
    depth: usize,
    values_left: &'budget Cell<usize>,
}

impl Seed<'_> {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            Err(E::custom("too deep"))
        } else {
            Ok(Self { depth: self.depth + 1, ..self })
        }
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Json<'de>;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Json<'de>, D::Error> {
        self.values_left.set(
            self.values_left
                .get()
                .checked_sub(1)
                .ok_or_else(|| de::Error::custom("too many values"))?,
        );
        parser.deserialize_any(self)
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Seed<'_> {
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
        Ok(Json::Number(value as f64))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'de>, E> {
        Ok(Json::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json<'de>, E> {
        Ok(Json::Number(value))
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
            elements.push(element);
        }
        Ok(Json::Array(elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Json<'de>, A::Error> {
        const KEYS_OF_AN_ENTRY: usize = 8;
        let seed = self.deeper()?;
        let mut members = Vec::new();
        while let Some(Key(key)) = source.next_key()? {
            if members.is_empty() {
                // The room is paid for whether or not it is used.
                members.reserve_exact(KEYS_OF_AN_ENTRY);
            }
            members.push((key, source.next_value_seed(seed)?));
        }
        let unused_room = members.capacity() - members.len();
        self.values_left.set(self.values_left.get().saturating_sub(unused_room));
        Ok(Json::Object(members))
    }
}
