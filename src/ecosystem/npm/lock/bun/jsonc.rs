//! The JSON that Bun writes, with a comma after the last item.

use std::collections::HashSet;

use crate::json::Json;
use crate::lock::Refusal;

/// Plain JSON, with everything in the same place. Bun takes the first of two equal keys, or both.
pub fn to_json(text: &str) -> Result<String, Refusal> {
    let mut json = String::with_capacity(text.len());
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, letter) in text.char_indices() {
        let is_last_comma =
            !in_string && letter == ',' && text[at + 1..].trim_start().starts_with(['}', ']']);
        json.push(if is_last_comma { ' ' } else { letter });
        in_string ^= letter == '"' && !is_escaped;
        is_escaped = in_string && letter == '\\' && !is_escaped;
    }
    if repeats_a_key(&serde_json::from_str(&json).map_err(refuse)?) {
        return Err("it repeats a key, which Bun does not write".into());
    }
    Ok(json)
}

pub fn refuse(error: serde_json::Error) -> String {
    format!("it is not the JSON that Bun writes: {error}")
}

fn repeats_a_key(json: &Json) -> bool {
    let mut keys = HashSet::new();
    match json {
        Json::Array(items) => items.iter().any(repeats_a_key),
        _ => json.members().iter().any(|(key, value)| !keys.insert(key) || repeats_a_key(value)),
    }
}
