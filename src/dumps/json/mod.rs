//! A JSON tree that borrows its text and keeps repeated keys, which `serde_json::Value` would drop.

mod digest;
mod fields;
mod limits;
mod locate;

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

pub(crate) use self::digest::digest;
pub(crate) use self::fields::{Field, Parsed, Reading, missing_key, repeated_key};
use self::limits::ValueLimits;
pub(crate) use self::locate::{Position, locate};
use super::junk;
pub(crate) use crate::fields::{Absence, Fields, NoClaim, Table, no_claim, proven, write_section};
use crate::finding::{Code, Finding};
use crate::repo::ObjectId;

/// The most levels of arrays and objects in one document.
pub(super) const MAX_DEPTH: usize = 128;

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
pub(super) fn fold_case(key: &str) -> Cow<'_, str> {
    let is_folded = key.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_folded { key.into() } else { key.to_uppercase().to_lowercase().into() }
}

/// The keys and indices of a JSON Pointer.
pub(super) fn pointer_steps(pointer: &str) -> impl Iterator<Item = String> {
    let steps = pointer.strip_prefix('/').unwrap_or(pointer).split('/');
    steps.map(|step| step.replace("~1", "/").replace("~0", "~"))
}

/// A finding about text that is no JSON, at an offset into it.
pub(crate) struct SyntaxError {
    pub finding: Finding,
    pub offset: usize,
}

impl<'a> Json<'a> {
    /// Parses one value. `max_size` is the limit on a document, which also bounds its [`ValueLimits`].
    pub fn parse(text: &'a [u8], max_size: usize) -> Result<Self, Box<SyntaxError>> {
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

        ValueLimits::admit_strings(text, max_size).map_err(|finding| error(*finding, 0))?;
        let limits = ValueLimits::new(text.len(), max_size);
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.disable_recursion_limit();
        let parsed = Seed { depth: 0, limits: &limits }.deserialize(&mut parser);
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
            } else {
                limits.refusal()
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

    /// Whether it is a full object id.
    pub fn is_id(&self) -> bool {
        self.as_str().is_some_and(|hex| ObjectId::from_hex(hex.as_bytes()).is_ok())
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
struct Seed<'budget> {
    depth: usize,
    limits: &'budget ValueLimits,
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
        self.limits.take(1)?;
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
            self.limits.admit_member(elements.len(), "")?;
            elements.push(element);
        }
        self.limits.settle(&mut elements)?;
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
            self.limits.admit_member(members.len(), &key)?;
            members.push((key, source.next_value_seed(seed)?));
        }
        self.limits.settle(&mut members)?;
        Ok(Json::Object(members))
    }
}
