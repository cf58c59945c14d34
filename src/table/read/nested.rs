//! The rows that `--at` finds inside a JSON document.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::finding::{Code, Finding};
use crate::json::pointer_steps;
use crate::text::quoted;

/// A JSON Pointer, in which `*` is each element of an array or each value of an object.
pub(super) struct Pointer<'a> {
    text: &'a str,
    steps: Vec<String>,
}

/// The bytes of a row in its document, or of what should have held rows.
pub(super) struct Found {
    pub bytes: Range<usize>,
    pub fault: Option<Box<Finding>>,
}

impl<'a> Pointer<'a> {
    /// In a file that `is_array`, each element is read as a document, which a first `*` stands for.
    pub fn new(text: &'a str, is_array: bool) -> Self {
        let mut steps = pointer_steps(text).filter(|step| !step.is_empty()).peekable();
        steps.next_if(|step| is_array && step == "*");
        Self { text, steps: steps.collect() }
    }

    /// The header for rows that are single values.
    pub fn last_key(&self) -> &str {
        self.steps.iter().rfind(|&step| step != "*").map_or("1", String::as_str)
    }

    pub fn rows(&self, document: &[u8]) -> serde_json::Result<Vec<Found>> {
        let mut search = Search { pointer: self, document, found: Vec::new() };
        search.follow(serde_json::from_slice(document)?, 0)?;
        Ok(search.found)
    }
}

struct Search<'a> {
    pointer: &'a Pointer<'a>,
    document: &'a [u8],
    found: Vec<Found>,
}

impl Search<'_> {
    /// Finds the rows in `value`, to which the first `depth` steps lead.
    fn follow(&mut self, value: &RawValue, depth: usize) -> serde_json::Result<()> {
        let (steps, text) = (&self.pointer.steps, value.get());
        // Records may differ in their keys, but a document without rows is more likely an error.
        let may_be_absent = steps[..depth].iter().any(|step| step == "*");
        let (step, is_array) = (steps.get(depth), text.starts_with('['));
        let children = if text == "null" {
            None
        } else if is_array && step.is_none() && steps.last().is_some_and(|last| last != "*") {
            // A pointer to an array means its elements.
            let elements: Vec<&RawValue> = serde_json::from_str(text)?;
            elements.into_iter().for_each(|element| self.add(element, None));
            return Ok(());
        } else if let Some(step) = step {
            if !is_array && !text.starts_with('{') {
                self.refuse(value, Code::BadRow, "a single value on the way to");
                return Ok(());
            }
            let children = children(text, step)?;
            if step != "*" && children.len() > 1 {
                self.refuse(value, Code::RepeatedKey, "a key twice on the way to");
                return Ok(());
            }
            Some(children).filter(|children| step == "*" || !children.is_empty())
        } else {
            self.add(value, None);
            return Ok(());
        };
        if children.is_none() && !may_be_absent {
            self.refuse(value, Code::BadRow, "nothing at");
        }
        children.into_iter().flatten().try_for_each(|child| self.follow(child, depth + 1))
    }

    fn add(&mut self, value: &RawValue, fault: Option<Box<Finding>>) {
        let start = value.get().as_ptr().addr() - self.document.as_ptr().addr();
        self.found.push(Found { bytes: start..start + value.get().len(), fault });
    }

    fn refuse(&mut self, value: &RawValue, code: Code, what: &str) {
        let message = format!("the document has {what} {}", quoted(self.pointer.text));
        self.add(value, Some(Box::new(Finding::new(code, message))));
    }
}

/// The values of the array or the object `text` that `step` means.
fn children<'a>(text: &'a str, step: &str) -> serde_json::Result<Vec<&'a RawValue>> {
    if text.starts_with('{') {
        return serde_json::Deserializer::from_str(text).deserialize_map(ValuesAt(step));
    }
    let elements: Vec<&RawValue> = serde_json::from_str(text)?;
    let one = || step.parse().ok().and_then(|index: usize| elements.get(index).copied());
    Ok(if step == "*" { elements } else { Vec::from_iter(one()) })
}

/// Keeps each value of a key that is repeated.
struct ValuesAt<'a>(&'a str);

impl<'de> Visitor<'de> for ValuesAt<'_> {
    type Value = Vec<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut values = Vec::new();
        while let Some((key, value)) = map.next_entry::<Cow<'_, str>, _>()? {
            if self.0 == "*" || key == self.0 {
                values.push(value);
            }
        }
        Ok(values)
    }
}
