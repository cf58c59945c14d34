//! Reads typed values out of a JSON object, with a finding for whatever is amiss.

use std::cell::{OnceCell, RefCell};

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::{Absence, Fields, Json, Table, fold_case};
use crate::claim::{Place, Prefix, Stated};
use crate::finding::{Code, Finding, Topic};
use crate::repo::ObjectId;
use crate::text::quoted;

/// A document is warned of this many unknown keys at most.
const MAX_UNKNOWN_KEYS: usize = 100;

pub(crate) type Parsed<T> = Result<T, Box<Finding>>;

/// What the claims of one document borrow, beside its JSON.
pub(crate) struct Reading {
    places: Bump,
    /// The keys that the server does not write, each with its first JSON Pointer.
    unknown_keys: RefCell<Vec<(String, String)>>,
    /// The JSON Pointer to the first such key whose value `holds_document`.
    hidden_document: OnceCell<String>,
    holds_document: fn(&Json<'_>) -> bool,
    /// Each object that was read, by its table and its JSON Pointer.
    #[cfg(test)]
    pub objects: RefCell<Vec<(&'static Table, String)>>,
}

impl Reading {
    pub fn new(holds_document: fn(&Json<'_>) -> bool) -> Self {
        Self {
            places: Bump::new(),
            unknown_keys: RefCell::default(),
            hidden_document: OnceCell::new(),
            holds_document,
            #[cfg(test)]
            objects: RefCell::default(),
        }
    }

    pub fn root<'a>(&'a self, json: &'a Json<'a>) -> Field<'a> {
        Field { value: Some(json), at: Place::Root, reading: self }
    }

    /// Findings on what was not read.
    pub fn unread_keys(&self, server: &'static str) -> impl Iterator<Item = Finding> {
        let hidden = self.hidden_document.get().map(|at| {
            let message = format!(
                "{server} writes no such key, and it holds a document, which is not checked"
            );
            Finding::new(Code::UnreadRemainder, message)
                .at(at.as_str())
                .hint("store that document by itself")
        });
        let warnings = self.unknown_keys.take().into_iter().map(move |(key, at)| {
            let message =
                format!("{server} writes no key {}; its value is not checked", quoted(&key));
            Finding::new(Code::UnknownKey, message).at(at).about(Topic::UnknownKey { server, key })
        });
        hidden.into_iter().chain(warnings)
    }
}

/// A place in a document, and the value there. `null` counts as none.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub value: Option<&'a Json<'a>>,
    pub at: Place<'a>,
    reading: &'a Reading,
}

impl<'a> Field<'a> {
    /// Each member of an object, with its key.
    pub fn members(&self) -> impl Iterator<Item = (&'a str, Self)> {
        let (object, members) = (self.lasting_place(), self.value.map_or(&[][..], Json::members));
        members.iter().map(move |(key, value)| {
            (&**key, Self { value: Some(value), at: object.key(key), ..*self })
        })
    }

    pub fn warn_of_unknown_key(&self, key: &str, value: &Json<'_>) {
        if (self.reading.holds_document)(value) {
            self.reading.hidden_document.get_or_init(|| self.at.key(key).to_string());
        }
        let mut keys = self.reading.unknown_keys.borrow_mut();
        if keys.len() < MAX_UNKNOWN_KEYS && keys.iter().all(|(seen, _)| seen != key) {
            keys.push((key.into(), self.at.key(key).to_string()));
        }
    }

    /// A copy of `text` that lasts as long as the document's claims.
    pub fn keep(&self, text: &str) -> &'a str {
        self.reading.places.alloc_str(text)
    }

    fn lasting_place(&self) -> &'a Place<'a> {
        self.reading.places.alloc(self.at)
    }

    /// The proven fields of an object, in the order of its table. Any key that the table lacks
    /// gets a warning.
    pub fn read<const N: usize>(&self, table: &'static Fields<N>) -> Parsed<[Self; N]> {
        #[cfg(test)]
        self.reading.objects.borrow_mut().push((table, self.at.to_string()));
        let is_unclaimed =
            |key: &str| Table::unclaimed_names(table).any(|name| key.eq_ignore_ascii_case(name));
        let Json::Object(members) = self.required()? else {
            return Err(self.wrong_type("an object"));
        };
        let mut values = [None; N];
        let mut other_keys = FxHashSet::default();
        for (position, (key, value)) in members.iter().enumerate() {
            let known = if table.proven.get(position).is_some_and(|field| field.name == key) {
                Some(position)
            } else {
                let find = |key: &str| table.proven.iter().position(|field| field.name == key);
                find(key).or_else(|| find(&fold_case(key)))
            };
            let is_first = match known {
                None if is_unclaimed(key) => continue,
                Some(at) => values[at].replace(value).is_none(),
                None => other_keys.insert(fold_case(key)),
            };
            if !is_first {
                return Err(repeated_key(key, self.at));
            }
            if known.is_none() {
                self.warn_of_unknown_key(key, value);
            }
        }
        let object = self.lasting_place();
        for (value, field) in values.iter_mut().zip(&table.proven) {
            value.take_if(|value| matches!(value, Json::Null));
            if value.is_none() && field.absence == Absence::Invalid {
                return Err(missing_key(object.key(field.name)));
            }
        }
        let field =
            |at: usize| Self { value: values[at], at: object.key(table.proven[at].name), ..*self };
        Ok(std::array::from_fn(field))
    }

    /// A field that is no claim, but tells how to read the others.
    pub fn peek(&self, key: &'static str) -> Self {
        let value = self.value.and_then(|object| object.get(key));
        let value = value.filter(|value| !matches!(value, Json::Null));
        Self { value, at: self.lasting_place().key(key), ..*self }
    }

    /// What `read` makes of this field, with its place.
    pub fn stated<T>(&self, read: impl FnOnce(&Self) -> Parsed<T>) -> Parsed<Stated<'a, T>> {
        Ok(Stated { value: read(self)?, at: self.at })
    }

    pub fn stated_if_present<T>(
        &self,
        read: impl FnOnce(&Self) -> Parsed<T>,
    ) -> Parsed<Option<Stated<'a, T>>> {
        self.optional(|field| field.stated(read))
    }

    pub fn optional<T>(&self, read: impl FnOnce(&Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.value.map(|_| read(self)).transpose()
    }

    pub fn list<T>(&self, mut read: impl FnMut(&Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let Json::Array(elements) = self.required()? else {
            return Err(self.wrong_type("an array"));
        };
        let array = self.lasting_place();
        let mut list = Vec::with_capacity(elements.len().min(1 << 12));
        for (index, element) in elements.iter().enumerate() {
            list.push(read(&Self { value: Some(element), at: array.index(index), ..*self })?);
        }
        Ok(list)
    }

    pub fn text(&self) -> Parsed<&'a str> {
        self.required()?.as_str().ok_or_else(|| self.wrong_type("a string"))
    }

    /// A string that `parse` can read, and that is otherwise reported as not being `what`.
    pub fn text_as<T>(&self, what: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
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

    /// An id, for a claim that another input may abbreviate.
    pub fn full_id(&self) -> Parsed<Prefix> {
        self.id().map(Prefix::from)
    }

    pub fn number<T: TryFrom<u64>>(&self) -> Parsed<T> {
        let number = self.required()?.as_f64().ok_or_else(|| self.wrong_type("a number"))?;
        let whole = Some(number as u64).filter(|&whole| whole as f64 == number);
        let value = whole.and_then(|whole| whole.try_into().ok());
        value.ok_or_else(|| self.bad_value(format!("{number} is not a possible value here")))
    }

    pub fn boolean(&self) -> Parsed<bool> {
        let &Json::Bool(value) = self.required()? else {
            return Err(self.wrong_type("true or false"));
        };
        Ok(value)
    }

    fn required(&self) -> Parsed<&'a Json<'a>> {
        self.value.ok_or_else(|| missing_key(self.at))
    }

    pub fn wrong_type(&self, expected: &str) -> Box<Finding> {
        let found = self.value.map_or("nothing", Json::type_name);
        self.bad_value(format!("expected {expected}, found {found}"))
    }

    pub fn bad_value(&self, message: impl Into<String>) -> Box<Finding> {
        Box::new(Finding::new(Code::BadValue, message).at(self.at))
    }
}

pub(crate) fn missing_key(at: Place<'_>) -> Box<Finding> {
    let key = if let Place::Key(_, key) = at { key } else { "" };
    Box::new(Finding::new(Code::MissingKey, format!("the key {} is missing", quoted(key))).at(at))
}

pub(crate) fn repeated_key(key: &str, object: Place<'_>) -> Box<Finding> {
    let said = quoted(key);
    let message =
        format!("the key {said} repeats an earlier one, and programs disagree on which counts");
    Box::new(Finding::new(Code::RepeatedKey, message).at(object.key(key)))
}
