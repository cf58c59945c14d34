//! Reads typed values out of a JSON object, with a finding for whatever is amiss.

use rustc_hash::FxHashSet;

use super::json::fold_case;
use super::{Json, Pointer};
use crate::finding::{Code, Finding};
use crate::repo::ObjectId;
use crate::text::quoted;

/// A document is warned of this many unknown keys at most.
const MAX_UNKNOWN_KEYS: usize = 100;

pub(super) type Parsed<T> = Result<T, Box<Finding>>;

/// A place in a document, and the value there. `null` counts as none, since Gitiles leaves those out.
#[derive(Clone, Copy)]
pub(super) struct Field<'json, 'at> {
    value: Option<&'json Json<'json>>,
    at: Pointer<'at>,
}

/// The keys that a document has beyond those of Gitiles, each once.
#[derive(Default)]
pub(super) struct UnknownKeys {
    seen: FxHashSet<String>,
    pub warnings: Vec<Finding>,
}

impl UnknownKeys {
    pub fn add(&mut self, key: &str, object: Pointer<'_>) {
        if self.seen.len() < MAX_UNKNOWN_KEYS && self.seen.insert(key.to_string()) {
            let message =
                format!("Gitiles writes no key {}; its value is not checked", quoted(key));
            self.warnings.push(Finding::new(Code::UnknownKey, message).at(object.key(key)));
        }
    }
}

impl<'json, 'at> Field<'json, 'at> {
    pub fn new(value: &'json Json<'json>, at: Pointer<'at>) -> Self {
        Self { value: Some(value), at }
    }

    /// The fields of an object, one for each of `names`.
    pub fn fields<'a, const N: usize>(
        &'a self,
        names: [&'static str; N],
        unknown: &mut UnknownKeys,
    ) -> Parsed<[Field<'json, 'a>; N]> {
        let Json::Object(members) = self.required()? else {
            return Err(self.wrong_type("an object"));
        };
        let mut values = [None; N];
        let mut other_keys = FxHashSet::default();
        for (position, (key, value)) in members.iter().enumerate() {
            let known = if names.get(position) == Some(&&**key) {
                Some(position)
            } else {
                let find = |key: &str| names.iter().position(|name| *name == key);
                find(key).or_else(|| find(&fold_case(key)))
            };
            let is_first = match known {
                Some(at) => values[at].replace(value).is_none(),
                None => other_keys.insert(fold_case(key)),
            };
            if !is_first {
                return Err(repeated_key(key, self.at));
            }
            if known.is_none() {
                unknown.add(key, self.at);
            }
        }
        let is_set = |value: &&Json<'_>| !matches!(value, Json::Null);
        Ok(std::array::from_fn(|at| Field {
            value: values[at].filter(is_set),
            at: self.at.key(names[at]),
        }))
    }

    pub fn optional<T>(&self, read: impl FnOnce(&Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.value.map(|_| read(self)).transpose()
    }

    pub fn list<T>(&self, mut read: impl FnMut(&Field<'json, '_>) -> Parsed<T>) -> Parsed<Vec<T>> {
        let Json::Array(elements) = self.required()? else {
            return Err(self.wrong_type("an array"));
        };
        let mut list = Vec::with_capacity(elements.len().min(1 << 12));
        for (index, element) in elements.iter().enumerate() {
            list.push(read(&Field::new(element, self.at.index(index)))?);
        }
        Ok(list)
    }

    pub fn text(&self) -> Parsed<&'json str> {
        self.required()?.as_str().ok_or_else(|| self.wrong_type("a string"))
    }

    /// A string that `parse` can read, and that is otherwise reported as not being `what`.
    pub fn text_as<T>(&self, what: &str, parse: impl FnOnce(&'json str) -> Option<T>) -> Parsed<T> {
        let text = self.text()?;
        parse(text).ok_or_else(|| {
            Box::new(self.bad_value(format!("{} is not {what}", quoted(text))).claimed(text))
        })
    }

    pub fn id(&self) -> Parsed<ObjectId> {
        self.text_as("an object id of 40 or 64 hex digits", |hex| {
            ObjectId::from_hex(hex.as_bytes()).ok()
        })
    }

    pub fn number<T: TryFrom<u64>>(&self) -> Parsed<T> {
        let &Json::Number(number) = self.required()? else {
            return Err(self.wrong_type("a number"));
        };
        let whole = Some(number as u64).filter(|&whole| whole as f64 == number);
        whole.and_then(|whole| whole.try_into().ok()).ok_or_else(|| {
            Box::new(self.bad_value(format!("{number} is not a possible value here")))
        })
    }

    fn required(&self) -> Parsed<&'json Json<'json>> {
        self.value.ok_or_else(|| missing_key(self.at))
    }

    fn wrong_type(&self, expected: &str) -> Box<Finding> {
        Box::new(self.bad_value(format!(
            "expected {expected}, found {}",
            self.value.map_or("nothing", Json::type_name)
        )))
    }

    fn bad_value(&self, message: String) -> Finding {
        Finding::new(Code::BadValue, message).at(self.at)
    }
}

pub(super) fn missing_key(at: Pointer<'_>) -> Box<Finding> {
    let key = if let Pointer::Key(_, key) = at { key } else { "" };
    Box::new(Finding::new(Code::MissingKey, format!("the key {} is missing", quoted(key))).at(at))
}

pub(super) fn repeated_key(key: &str, object: Pointer<'_>) -> Box<Finding> {
    let message = format!(
        "the key {} repeats an earlier one, and programs disagree on which counts",
        quoted(key)
    );
    Box::new(Finding::new(Code::RepeatedKey, message).at(object.key(key)))
}
