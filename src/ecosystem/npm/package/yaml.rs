//! Reads the settings of pnpm and Yarn, in memory that grows only with their size.

use granit_parser::{Event, Parser};
use rustc_hash::FxHashMap;
use serde_json::Value;

const MAX_DEPTH: usize = 32;
/// An alias may stand for a scalar of up to this many bytes. Any other is null.
const MAX_ALIASED: usize = 256;

/// The first document, in which every scalar is a string.
pub fn parse(text: &[u8]) -> Option<Value> {
    let text = str::from_utf8(text).ok()?;
    let mut parser = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
    let mut anchors = FxHashMap::default();
    // The items of each open collection. In a mapping, keys and values alternate.
    let mut open: Vec<Vec<Value>> = Vec::new();
    loop {
        let value = match parser.next()?.ok()?.0 {
            Event::SequenceStart { .. } | Event::MappingStart { .. } if open.len() < MAX_DEPTH => {
                open.push(Vec::new());
                continue;
            }
            Event::StreamStart { .. } | Event::DocumentStart { .. } => continue,
            Event::SequenceEnd { .. } => Value::Array(open.pop()?),
            Event::MappingEnd { .. } => {
                let mut items = open.pop()?.into_iter();
                let entry = || Some((items.next()?.as_str()?.to_owned(), items.next()?));
                Value::Object(std::iter::from_fn(entry).collect())
            }
            Event::Scalar { value, anchor_id: anchor, .. } => {
                let text = value.into_owned();
                if anchor != 0 && text.len() <= MAX_ALIASED {
                    anchors.insert(anchor, text.clone());
                }
                Value::String(text)
            }
            Event::Alias { anchor_id: anchor, .. } => anchors.get(&anchor).cloned().into(),
            _ => return None,
        };
        match open.last_mut() {
            Some(items) => items.push(value),
            None => return Some(value),
        }
    }
}
