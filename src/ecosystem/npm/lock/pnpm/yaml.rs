//! The YAML that pnpm writes. What parsers could read in different ways is refused.

use std::collections::HashMap;

use granit_parser::{Event, Options, Parser, ScalarStyle};
use serde_json::Value;

use super::super::declared::Object;
use crate::lock::Refusal;

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 3_000_000;

#[derive(Default)]
pub struct Document {
    pub top: Object,
    /// The line of each key in `packages`.
    pub lines: HashMap<String, usize>,
}

enum Open {
    Sequence(Vec<Value>),
    /// With the key whose value comes next.
    Mapping(Object, Option<String>),
}

/// Each scalar is a string, but for `true` and `false`.
pub fn documents(text: &str) -> Result<Vec<Document>, Refusal> {
    let mut options = Options::default();
    options.strict_indentation = true;
    let (mut documents, mut lines, mut open) = (Vec::new(), HashMap::new(), Vec::new());
    for parsed in Parser::new_from_str_with_options(text, options).take(MAX_VALUES) {
        let (event, span) = parsed.map_err(|error| format!("it is not YAML: {error}"))?;
        let mark = span.start;
        let refuse = |what| format!("line {} has {what}, which pnpm does not write", mark.line());
        let value = match event {
            Event::StreamEnd { .. } => return Ok(documents),
            Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. } => {
                continue;
            }
            _ if open.len() > MAX_DEPTH => return Err(Refusal::Limit("32 levels of YAML")),
            Event::SequenceStart { anchor_id: 0, tag: None, .. } => {
                open.push(Open::Sequence(Vec::new()));
                continue;
            }
            Event::MappingStart { anchor_id: 0, tag: None, .. } => {
                open.push(Open::Mapping(Object::new(), None));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => match open.pop() {
                Some(Open::Sequence(items)) => Value::Array(items),
                Some(Open::Mapping(object, _)) => Value::Object(object),
                None => continue,
            },
            Event::Scalar { value: text, style, anchor_id: 0, tag: None, .. } => {
                match (style, text.parse()) {
                    (ScalarStyle::Plain { .. }, Ok(flag)) => Value::Bool(flag),
                    _ => Value::String(text.into()),
                }
            }
            _ => return Err(refuse("an anchor, an alias or a tag").into()),
        };
        let is_package = matches!(&open[..], [Open::Mapping(_, Some(key)), _] if key == "packages");
        match (open.last_mut(), value) {
            (Some(Open::Sequence(items)), value) => items.push(value),
            (Some(Open::Mapping(object, next)), value) => match (next.take(), value) {
                (Some(key), value) => _ = object.insert(key, value),
                (None, Value::String(key)) if key == "<<" => {
                    return Err(refuse("a merge key").into());
                }
                (None, Value::String(key)) if object.contains_key(&key) => {
                    return Err(refuse("a repeated key").into());
                }
                (None, Value::String(key)) => {
                    lines.extend(is_package.then(|| (key.clone(), mark.line())));
                    *next = Some(key);
                }
                (None, _) => return Err(refuse("a key that is no text").into()),
            },
            (None, Value::Object(top)) => {
                documents.push(Document { top, lines: std::mem::take(&mut lines) })
            }
            (None, Value::String(text)) if text.is_empty() => {}
            (None, _) => return Err(refuse("a document that is no mapping").into()),
        }
    }
    Err(Refusal::Limit("3,000,000 values of YAML"))
}
