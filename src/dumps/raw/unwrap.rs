//! Finds the documents inside one value: in a string, in a scraper's wrapper, or in a list.

use std::collections::HashMap;
use std::ops::ControlFlow;

use serde_json::value::RawValue;

use super::{NotedRequest, RawDocument, holds_nothing, unread_at};
use crate::check::Filing;
use crate::claim::Place;
use crate::dumps::json::{Json, Parsed, Position, pointer_steps, repeated_key};
use crate::dumps::{DumpsOptions, dialect, junk, split};
use crate::finding::{Code, Finding};
use crate::text::quoted;

/// Calls `visit` on each document in `value` until it breaks, and at least once.
pub(super) fn for_each_document(
    value: RawDocument<'_>,
    options: &DumpsOptions,
    visit: &mut dyn FnMut(&RawDocument<'_>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let mut unwrapper = Unwrapper { options, visit };
    unwrapper.value(value, options.at.as_deref().filter(|pointer| !pointer.is_empty()))
}

struct Unwrapper<'a> {
    options: &'a DumpsOptions,
    visit: &'a mut dyn FnMut(&RawDocument<'_>) -> ControlFlow<()>,
}

impl Unwrapper<'_> {
    /// `pointer` leads to the response, if `value` is still in its wrapper.
    fn value(&mut self, value: RawDocument<'_>, pointer: Option<&str>) -> ControlFlow<()> {
        let Ok(Json::String(response)) = &value.json else { return self.parsed(value, pointer) };
        let (_, text) = split::strip_envelope(response.as_bytes());
        let json = RawDocument::parse(text, value.start, self.options.max_document_size);
        let wrapper_len = value.wrapper_len.or(Some(value.text.len()));
        self.parsed(RawDocument { wrapper_len, text, json, ..value }, pointer)
    }

    fn parsed(&mut self, mut value: RawDocument<'_>, pointer: Option<&str>) -> ControlFlow<()> {
        let is_list = value.json.as_ref().is_ok_and(|json| {
            matches!(json, Json::Array(_))
                // Added keys can make a document look like a map, and this is then its own list.
                && !value.key.is_some_and(|key| dialect::is_key_of_document(key.as_bytes()))
                && !dialect::recognizes(json, None)
                && !dialect::is_empty_diff(json, value.label(), self.options.dialect)
        });
        if pointer.is_none() && is_empty_in_place_of_one(&value, is_list) {
            let json = unread_at(value.start, junk::empty().into());
            return (self.visit)(&RawDocument { json, ..value });
        }
        match (std::mem::replace(&mut value.json, Ok(Json::Null)), pointer) {
            (Ok(Json::Array(elements)), _) if is_list && elements.is_empty() => {
                (self.visit)(&RawDocument { json: Err(holds_nothing()), is_part: true, ..value })
            }
            (Ok(Json::Array(elements)), _) if is_list => {
                let texts: Vec<&RawValue> = serde_json::from_slice(value.text).unwrap_or_default();
                let mut parts = Parts::of(&value);
                for (index, json) in elements.into_iter().enumerate() {
                    let text = texts.get(index).map_or(value.text, |text| text.get().as_bytes());
                    let starts_list = index == 0 && (value.starts_list || !value.is_in_list);
                    let noted = value.noted.map(|noted| NotedRequest {
                        starts_list: Some(index == 0 && noted.starts_list != Some(false)),
                        ..noted
                    });
                    let element = RawDocument {
                        is_in_list: true,
                        starts_list,
                        noted,
                        ..parts.next(text, json)
                    };
                    self.value(element, pointer)?;
                }
                ControlFlow::Continue(())
            }
            (Ok(wrapper), Some(pointer)) => match follow(&wrapper, value.text, pointer) {
                Ok(text) => {
                    let part = Parts::of(&value).next(text, Json::Null);
                    let json = RawDocument::parse(text, part.start, self.options.max_document_size);
                    // A response's own `url` is not that of its parts.
                    let url = dialect::url::noted_in(&wrapper)
                        .filter(|_| !dialect::recognizes(&wrapper, None));
                    let noted = url.map(|url| NotedRequest { url, starts_list: None });
                    self.value(RawDocument { json, noted, ..part }, None)
                }
                Err(finding) => {
                    let json = unread_at(value.start, finding);
                    (self.visit)(&RawDocument { json, is_part: true, ..value })
                }
            },
            (json, _) => (self.visit)(&RawDocument { json, ..value }),
        }
    }
}

/// Whether `value` is `{}` or an empty list, under a label that asks for one thing.
fn is_empty_in_place_of_one(value: &RawDocument<'_>, is_list: bool) -> bool {
    let is_empty = match &value.json {
        Ok(Json::Object(members)) => members.is_empty(),
        Ok(Json::Array(elements)) => is_list && elements.is_empty(),
        _ => false,
    };
    let labels = [value.filing().filter(|_| !value.is_in_list), value.url().map(Filing::Key)];
    is_empty && labels.into_iter().flatten().any(dialect::url::asks_for_one)
}

/// Gives the parts of a value their positions, from the first to the last.
struct Parts<'a, 'text> {
    whole: &'a RawDocument<'text>,
    position: Position,
    counted: usize,
}

impl<'a, 'text> Parts<'a, 'text> {
    fn of(whole: &'a RawDocument<'text>) -> Self {
        Self { whole, position: whole.start, counted: 0 }
    }

    fn next(&mut self, text: &'text [u8], json: Json<'text>) -> RawDocument<'text> {
        let offset = self.counted.max(text.as_ptr().addr() - self.whole.text.as_ptr().addr());
        // All that a string holds stands where the string does.
        if self.whole.wrapper_len.is_none() {
            self.position = self.position.after(&self.whole.text[self.counted..offset]);
        }
        self.counted = offset;
        RawDocument { start: self.position, text, json: Ok(json), is_part: true, ..*self.whole }
    }
}

/// The part of `text`, which is that of `json`, that `pointer` leads to.
fn follow<'a>(mut json: &Json<'_>, mut text: &'a [u8], pointer: &str) -> Parsed<&'a [u8]> {
    for step in pointer_steps(pointer) {
        let found = if let Json::Array(elements) = json {
            let texts: Vec<&RawValue> = serde_json::from_slice(text).unwrap_or_default();
            let index = step.parse::<usize>().ok();
            index.and_then(|index| elements.get(index).zip(texts.get(index).copied()))
        } else {
            let mut values = json.members().iter().filter(|(key, _)| *key == step);
            let texts: HashMap<String, &RawValue> =
                serde_json::from_slice(text).unwrap_or_default();
            let found = values.next().map(|(_, value)| value).zip(texts.get(&step).copied());
            if values.next().is_some() {
                return Err(repeated_key(&step, Place::Root));
            }
            found
        };
        let Some((inner, inner_text)) = found else {
            let pointer = quoted(pointer);
            let message =
                format!("this has nothing at {pointer}, where --at looks for the response");
            return Err(Finding::new(Code::MissingKey, message).into());
        };
        (json, text) = (inner, inner_text.get().as_bytes());
    }
    Ok(text)
}
