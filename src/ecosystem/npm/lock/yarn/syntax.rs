//! The syntax that Yarn 1 writes.
//!
//! Yarn stops reading at an odd indent without a word, and tries YAML after an error. So whatever it
//! would not have written is refused.

use serde_json::Value;

use super::super::declared::Object;
use crate::lock::{Refusal, limit_entries};

/// One entry.
pub struct Block {
    pub line: usize,
    /// The dependencies that get it, as `NAME@SPEC`.
    pub patterns: Vec<String>,
    pub fields: Object,
}

pub fn blocks(text: &str) -> Result<Vec<Block>, Refusal> {
    let mut blocks: Vec<Block> = Vec::new();
    let (mut is_open, mut group) = (false, None);
    for (line, text) in (1..).zip(text.lines()) {
        if text.is_empty() || (text.starts_with('#') && !text.contains('\r')) {
            is_open = false;
            continue;
        }
        let content = text.trim_start_matches(' ');
        let indent = text.len() - content.len();
        let content = content.trim_end_matches(' ');
        if content.is_empty() {
            return Err(
                format!("line {line} has only spaces, at which Yarn may stop reading").into()
            );
        }
        let read = match (indent, blocks.last_mut().filter(|_| is_open)) {
            (0, _) => patterns(content).map(|patterns| {
                (is_open, group) = (true, None);
                blocks.push(Block { line, patterns, fields: Object::new() });
            }),
            (2, Some(block)) => word(content).and_then(|(key, rest)| {
                group = (rest == ":").then_some(key);
                let value = if rest == ":" { Object::new().into() } else { value(rest)? };
                add(&mut block.fields, key, value)
            }),
            (4, Some(block)) => word(content).and_then(|(key, rest)| {
                add(block.fields.get_mut(group?)?.as_object_mut()?, key, value(rest)?)
            }),
            _ => None,
        };
        read.ok_or_else(|| format!("line {line} repeats a key, or is not as Yarn 1 writes it"))?;
        limit_entries(blocks.len())?;
    }
    Ok(blocks)
}

fn add(object: &mut Object, key: &str, value: Value) -> Option<()> {
    object.insert(key.into(), value).is_none().then_some(())
}

fn patterns(mut line: &str) -> Option<Vec<String>> {
    let mut patterns = Vec::new();
    loop {
        let (pattern, rest) = word(line)?;
        patterns.push(pattern.into());
        if rest == ":" {
            return Some(patterns);
        }
        line = rest.strip_prefix(", ")?;
    }
}

/// What follows a key.
fn value(rest: &str) -> Option<Value> {
    let (value, rest) = word(rest.strip_prefix(' ')?)?;
    rest.is_empty().then(|| value.into())
}

/// The string that `text` starts with, and the rest.
fn word(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None if text.starts_with("true") || text.starts_with("false") => return None,
        None if text
            .starts_with(|first: char| first.is_ascii_alphabetic() || "/.-".contains(first)) =>
        {
            text.split_at(text.find([':', ' ', ',']).unwrap_or(text.len()))
        }
        None => return None,
    };
    (!word.contains(|letter: char| letter == '\\' || letter.is_control())).then_some((word, rest))
}
