//! A name for a document's content that survives re-indenting, CRLF and a new key order.

use gix::hash::Hasher;

use super::{Json, fold_case};

/// The digest of `json`, or of `text` without its white space if it could not be parsed.
///
/// Accept files store this, so it must never change.
pub(crate) fn digest(json: Option<&Json<'_>>, text: &[u8]) -> String {
    const HEX_DIGITS: usize = 32;
    let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha256);
    match json {
        Some(json) => feed(&mut hasher, json),
        None => text.split(u8::is_ascii_whitespace).for_each(|word| hasher.update(word)),
    }
    // Only SHA-1 can fail, on a collision.
    hasher.try_finalize().map(|id| id.to_hex_with_len(HEX_DIGITS).to_string()).unwrap_or_default()
}

fn feed(hasher: &mut Hasher, json: &Json<'_>) {
    let mut tagged = |tag: u8, value: u64| {
        let mut head = [tag; 9];
        head[1..].copy_from_slice(&value.to_be_bytes());
        hasher.update(&head);
    };
    match json {
        Json::Null => tagged(b'0', 0),
        Json::Bool(value) => tagged(b'b', (*value).into()),
        Json::Number(_) => tagged(b'n', json.as_f64().map_or(0, f64::to_bits)),
        Json::String(text) => {
            tagged(b's', text.len() as u64);
            // An early exit would cost a mispredicted branch for every few digits.
            let is_hex = || text.bytes().fold(true, |all, byte| all & byte.is_ascii_hexdigit());
            let is_id = matches!(text.len(), 40 | 64) && is_hex();
            let lower = is_id.then(|| text.to_ascii_lowercase());
            hasher.update(lower.as_deref().unwrap_or(text).as_bytes());
        }
        Json::Array(elements) => {
            tagged(b'a', elements.len() as u64);
            elements.iter().for_each(|element| feed(hasher, element));
        }
        Json::Object(members) => {
            tagged(b'o', members.len() as u64);
            let mut sorted: Vec<_> =
                members.iter().map(|(key, value)| (fold_case(key), value)).collect();
            sorted.sort_by(|a, b| a.0.cmp(&b.0));
            for (key, value) in sorted {
                feed(hasher, &Json::String(key));
                feed(hasher, value);
            }
        }
    }
}
