//! Puts the entries of a row's columns together into records and lists.

use std::collections::VecDeque;
use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;

use super::column::{Entry, RowSize};
use super::damaged;
use crate::json::Json;
use crate::table::columns::{Fact, folded};
use crate::table::read::Failure;

/// A field of the schema.
pub(super) struct Node {
    shape: Shape,
    /// The columns at or below it.
    columns: Range<usize>,
    /// An entry of a lower definition says that this field is null.
    definition: i16,
}

enum Shape {
    Text,
    Record(Vec<(String, Node)>),
    /// `levels` are the least that an entry needs to be an element, and to be a further one.
    List {
        element: Box<Node>,
        levels: Levels,
    },
}

#[derive(Clone, Copy, Default)]
struct Levels {
    definition: i16,
    repetition: i16,
}

impl Node {
    pub fn root(schema: &Type) -> Self {
        Self::content(schema, Levels::default(), 0)
    }

    /// `levels` are those of the parent, and `first` is the first column of `field`.
    fn field(field: &Type, levels: Levels, first: usize) -> Self {
        match field.get_basic_info().repetition() {
            Repetition::REQUIRED => Self::content(field, levels, first),
            Repetition::OPTIONAL => {
                Self::content(field, Levels { definition: levels.definition + 1, ..levels }, first)
            }
            Repetition::REPEATED => Self::list(levels, |inner| Self::content(field, inner, first)),
        }
    }

    /// What `field` holds where it is present.
    fn content(field: &Type, levels: Levels, first: usize) -> Self {
        let definition = levels.definition;
        if field.is_primitive() {
            return Self { shape: Shape::Text, columns: first..first + 1, definition };
        }
        match (field.get_basic_info().converted_type(), field.get_fields()) {
            (ConvertedType::LIST, [child]) if is_wrapper(child) => {
                Self::list(levels, |inner| Self::field(&child.get_fields()[0], inner, first))
            }
            (ConvertedType::LIST | ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [child])
                if is_repeated(child) =>
            {
                Self::field(child, levels, first)
            }
            (_, children) => {
                let mut end = first;
                let members = Vec::from_iter(children.iter().map(|child| {
                    let node = Self::field(child, levels, end);
                    end = node.columns.end;
                    (child.name().to_owned(), node)
                }));
                Self { shape: Shape::Record(members), columns: first..end, definition }
            }
        }
    }

    fn list(outer: Levels, element: impl FnOnce(Levels) -> Self) -> Self {
        let levels = Levels { definition: outer.definition + 1, repetition: outer.repetition + 1 };
        let element = Box::new(element(levels));
        let columns = element.columns.clone();
        Self { shape: Shape::List { element, levels }, columns, definition: outer.definition }
    }

    /// Takes this field's value off the front of `entries`, which has those of each column.
    pub fn take(
        &self,
        entries: &mut [VecDeque<Entry>],
        size: &mut RowSize,
    ) -> Result<Json<'_>, Failure> {
        let first = self.columns.start;
        let definition = match entries.get(self.columns.clone()).ok_or_else(damaged)? {
            [] => return Ok(Json::Object(Vec::new())),
            [column, ..] => column.front().ok_or_else(damaged)?.definition,
        };
        // Where there is nothing, each column has one entry to say so.
        let mut nothing = |value| {
            for column in &mut entries[self.columns.clone()] {
                let entry = column.pop_front();
                entry.filter(|entry| entry.definition == definition).ok_or_else(damaged)?;
            }
            Ok(value)
        };
        match &self.shape {
            _ if definition < self.definition => nothing(Json::Null),
            Shape::List { levels, .. } if definition < levels.definition => {
                nothing(Json::Array(Vec::new()))
            }
            Shape::Text => Ok(entries[first].pop_front().ok_or_else(damaged)?.into_json()),
            Shape::Record(members) => {
                size.add_value(0)?;
                let mut record = Vec::with_capacity(members.len());
                for (name, node) in members {
                    size.add_bytes(name.len())?;
                    let value = node.take(entries, size)?;
                    let known = known_keys(name, &value);
                    record.push((name.into(), value));
                    record.extend(known.map(|keys| (format!("{name}=").into(), keys)));
                }
                Ok(Json::Object(record))
            }
            Shape::List { element, levels } => {
                size.add_value(0)?;
                let mut elements = vec![element.take(entries, size)?];
                let goes_on = |next: &Entry| next.repetition >= levels.repetition;
                while entries[first].front().is_some_and(goes_on) {
                    elements.push(element.take(entries, size)?);
                }
                Ok(Json::Array(elements))
            }
        }
    }
}

/// The entries of the map `name` whose keys are known headers, as a record. A map itself is a list
/// of entries, since its keys may be data, and too many to be columns.
fn known_keys(name: &str, map: &Json<'_>) -> Option<Json<'static>> {
    let Json::Array(entries) = map else { return None };
    if entries.iter().any(|entry| matches!(entry, Json::Array(_))) {
        let maps = Vec::from_iter(entries.iter().map(|map| known_keys(name, map)));
        let has_keys = maps.iter().any(Option::is_some);
        let maps = maps.into_iter().map(|keys| keys.unwrap_or(Json::Null));
        return has_keys.then(|| Json::Array(maps.collect()));
    }
    // Copying records would double a row for each map in a map.
    let copy = |value: &Json<'_>| match value {
        Json::Null => Json::Null,
        Json::Bool(value) => Json::Bool(*value),
        Json::Number(number) => Json::Number(number.clone()),
        _ => Json::String(value.as_str().unwrap_or("a nested value").to_owned().into()),
    };
    let known = Vec::from_iter(entries.iter().filter_map(|entry| {
        let (key, value) = (entry.get("key")?.as_str()?, entry.get("value")?);
        Fact::hinted_by(&folded(key))
            .or_else(|| Fact::hinted_by(&folded(&[name, key].concat())))?;
        let value = match value {
            Json::Array(values) => Json::Array(values.iter().map(copy).collect()),
            _ => copy(value),
        };
        Some((key.to_owned().into(), value))
    }));
    (!known.is_empty()).then_some(Json::Object(known))
}

fn is_repeated(field: &Type) -> bool {
    field.get_basic_info().repetition() == Repetition::REPEATED
}

/// Whether the child of a list only wraps each element. In the files of early writers it is the
/// element itself, which the format's rules for compatibility tell by these marks.
fn is_wrapper(child: &Type) -> bool {
    is_repeated(child)
        && child.is_group()
        && matches!(child.get_fields(), [element] if !is_repeated(element))
        && child.name() != "array"
        && !child.name().ends_with("_tuple")
}
