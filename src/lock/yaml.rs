//! YAML that people write, with the line of each value and the comment on that line.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::{Event, Parser};

use super::limits::Refusal;

const MAX_DEPTH: usize = 64;
/// An alias counts as all that it stands for, so that a walk of the whole is bounded too.
const MAX_VALUES: usize = 1_000_000;

#[derive(Clone)]
pub struct Yaml {
    /// Where it is written, which for an alias is at its anchor.
    pub line: usize,
    value: Rc<Value>,
    size: usize,
}

enum Value {
    Text(String),
    List(Vec<Yaml>),
    Mapping(Vec<Field>),
}

pub struct Field {
    pub key: String,
    pub line: usize,
    pub value: Yaml,
}

/// A list or a mapping whose end is yet to come.
struct Open {
    is_mapping: bool,
    anchor: usize,
    line: usize,
    /// Each with the line on which it is used.
    items: Vec<(usize, Yaml)>,
}

impl Yaml {
    /// Each document of `text`. A repeated key is refused, since parsers differ on which counts.
    pub fn documents(text: &str) -> Result<Vec<Self>, Refusal> {
        if let Some(at) = text.find(['\u{85}', '\u{2028}', '\u{2029}']) {
            let line = 1 + text[..at].matches('\n').count();
            let why = "has U+0085, U+2028 or U+2029, which ends a line for some parsers of YAML";
            return Err(format!("line {line} {why}").into());
        }
        let (mut documents, mut open) = (Vec::new(), Vec::<Open>::new());
        let (mut anchors, mut values) = (HashMap::<usize, Self>::new(), 0);
        for parsed in Parser::new_from_str(text) {
            let (event, span) = parsed.map_err(|error| format!("it is not YAML: {error}"))?;
            let line = span.start.line();
            let is_mapping = matches!(event, Event::MappingStart { .. });
            values += 1;
            let (anchor, node) = match event {
                _ if open.len() > MAX_DEPTH => return Err(Refusal::Limit("64 levels of YAML")),
                _ if values > MAX_VALUES => return Err(Refusal::Limit("1,000,000 values of YAML")),
                Event::SequenceStart { anchor_id: anchor, .. }
                | Event::MappingStart { anchor_id: anchor, .. } => {
                    open.push(Open { is_mapping, anchor, line, items: Vec::new() });
                    continue;
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => match open.pop() {
                    Some(ended) => (ended.anchor, ended.close()?),
                    None => continue,
                },
                Event::Scalar { value: text, anchor_id: anchor, .. } => {
                    let size = 1 + text.len() / 100;
                    (anchor, Self { line, value: Value::Text(text.into()).into(), size })
                }
                Event::Alias { anchor_id: anchor, .. } => {
                    let node = anchors.get(&anchor).ok_or("it has an alias inside its anchor")?;
                    values += node.size;
                    (0, node.clone())
                }
                _ => continue,
            };
            if anchor != 0 {
                anchors.insert(anchor, node.clone());
            }
            match open.last_mut() {
                Some(parent) => parent.items.push((line, node)),
                None => documents.push(node),
            }
        }
        Ok(documents)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &*self.value { Some(text) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Value::List(items) = &*self.value { Some(items) } else { None }
    }

    pub fn fields(&self) -> Option<&[Field]> {
        if let Value::Mapping(fields) = &*self.value { Some(fields) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Field> {
        self.fields()?.iter().find(|field| field.key == key)
    }

    /// Whether nothing is written, or `null`.
    pub fn is_null(&self) -> bool {
        self.text().is_some_and(|text| ["", "~", "null"].contains(&text))
    }

    /// A text that changes with its content, and not with its layout.
    pub fn canonical(&self) -> String {
        let field = |field: &Field| format!("{:?}:{}", field.key, field.value.canonical());
        match &*self.value {
            Value::Text(text) => format!("{text:?}"),
            Value::List(items) => {
                format!("[{}]", String::from_iter(items.iter().map(Self::canonical)))
            }
            Value::Mapping(fields) => {
                format!("{{{}}}", String::from_iter(fields.iter().map(field)))
            }
        }
    }
}

impl Open {
    fn close(self) -> Result<Yaml, Refusal> {
        let size = 1 + self.items.iter().map(|(_, item)| item.size).sum::<usize>();
        let mut items = self.items.into_iter();
        if !self.is_mapping {
            let value = Value::List(items.map(|(_, item)| item).collect()).into();
            return Ok(Yaml { line: self.line, value, size });
        }
        let (mut fields, mut keys) = (Vec::new(), HashSet::new());
        while let (Some((line, key)), Some((_, value))) = (items.next(), items.next()) {
            let key = key.text().map_or_else(|| key.canonical(), String::from);
            if !keys.insert(key.clone()) {
                return Err(format!("line {line} repeats a key").into());
            }
            fields.push(Field { key, line, value });
        }
        Ok(Yaml { line: self.line, value: Value::Mapping(fields).into(), size })
    }
}

/// The comment on one line of YAML, from its `#`.
pub fn comment_on(line: &str) -> Option<&str> {
    let (mut quote, mut before) = (None, ' ');
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (Some('"'), _) if before == '\\' => {}
            (Some(open), _) if c == open => quote = None,
            (None, '"' | '\'') if " \t[{,:'".contains(before) => quote = Some(c),
            (None, '#') if before.is_whitespace() => return Some(&line[at..]),
            _ => {}
        }
        before = if before == '\\' && c == '\\' { '.' } else { c };
    }
    // The quote was an apostrophe.
    quote.and_then(|_| line.rfind(" #")).map(|at| &line[at + 1..])
}
