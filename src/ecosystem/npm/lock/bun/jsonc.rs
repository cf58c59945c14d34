//! The JSON that Bun writes, with a comma after the last item.

use std::collections::HashMap;

use serde_json::Value;

use super::super::declared::Object;
use crate::json::{self, Json, Member};
use crate::lock::Refusal;

pub struct Document {
    pub top: Object,
    /// Where each member of `packages` stands in the text, by its key.
    pub offsets: HashMap<String, usize>,
}

pub fn parse(text: &str) -> Result<Document, Refusal> {
    let text = without_last_commas(text);
    let Json::Object(top) = serde_json::from_str(&text).map_err(refuse)? else {
        return Err("it is not the JSON that Bun writes: it is no object".into());
    };
    let mut offsets = HashMap::new();
    // The tree has its members in the order of the text, but not their places.
    let mut spelled = top.iter().zip(json::members(text.trim_start().as_bytes()));
    if let Some(((_, packages), (_, rest))) = spelled.find(|((key, _), _)| key == "packages") {
        for ((key, _), (_, rest)) in packages.members().iter().zip(json::members(rest)) {
            offsets.insert(key.to_string(), text.len() - rest.len());
        }
    }
    drop(spelled);
    Ok(Document { top: to_object(top)?, offsets })
}

pub fn refuse(error: serde_json::Error) -> String {
    format!("it is not the JSON that Bun writes: {error}")
}

/// Plain JSON, with everything in the same place.
fn without_last_commas(text: &str) -> String {
    let mut json = String::with_capacity(text.len());
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, letter) in text.char_indices() {
        let is_last_comma =
            !in_string && letter == ',' && text[at + 1..].trim_start().starts_with(['}', ']']);
        json.push(if is_last_comma { ' ' } else { letter });
        in_string ^= letter == '"' && !is_escaped;
        is_escaped = in_string && letter == '\\' && !is_escaped;
    }
    json
}

/// Bun takes the first of two equal keys, or both.
fn to_object(members: Vec<Member>) -> Result<Object, Refusal> {
    let mut object = Object::new();
    for (key, value) in members {
        if object.insert(key.into_owned(), to_value(value)?).is_some() {
            return Err("it repeats a key, which Bun does not write".into());
        }
    }
    Ok(object)
}

fn to_value(json: Json) -> Result<Value, Refusal> {
    Ok(match json {
        Json::Null => Value::Null,
        Json::Bool(value) => value.into(),
        Json::Number(number) => number.into(),
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(to_value).collect::<Result<_, _>>()?,
        Json::Object(members) => to_object(members)?.into(),
    })
}
