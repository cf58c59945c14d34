//! Holds the readers to their tables: each proven field of each table is changed, retyped, nulled
//! and dropped in genuine responses, and that must not pass unless the table says why it may.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::{Origin, TABLES, read, recognizes, write_fields_page};
use crate::check::Filing;
use crate::dumps::json::{self, Reading};
use crate::dumps::{DumpsOptions, check_dumps};
use crate::fields::{Absence, Proven, Table};
use crate::input::Input;
use crate::json::style::RESPONSE_PREFIX;
use crate::repo::{ObjectId, Repository};
use crate::{Code, Finding};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
/// Longer responses have nothing that shorter ones lack.
const LONGEST: usize = 40_000;

/// A genuine document under its URL.
struct Genuine {
    url: String,
    document: Value,
}

/// One object of a genuine document, and the table that reads it.
struct Object {
    genuine: Rc<Genuine>,
    pointer: String,
    table: &'static Table,
    /// The pointers to all objects of the document.
    objects: Rc<BTreeSet<String>>,
}

fn files_in(directory: &str) -> Vec<String> {
    let entries = std::fs::read_dir(format!("{FIXTURES}/{directory}")).unwrap();
    let paths = BTreeSet::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.into_iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

fn genuine_documents() -> Vec<Genuine> {
    let mut responses: Vec<(String, Value)> = Vec::new();
    for directory in ["commits", "log", "tree", "file", "refs"] {
        for text in files_in(&format!("edge/{directory}")) {
            let response = serde_json::from_str(text.trim_start_matches(RESPONSE_PREFIX)).unwrap();
            responses.push((format!("/{directory}"), response));
        }
    }
    for directory in ["github", "gitlab", "gitea", "rare"] {
        for text in files_in(&format!("forges/{directory}")) {
            responses.extend(serde_json::from_str::<Map<_, _>>(&text).unwrap());
        }
    }
    let mut documents = Vec::new();
    for (url, response) in responses {
        let is_one = recognizes(
            &json::parse(response.to_string().as_bytes(), usize::MAX).ok().unwrap(),
            None,
        );
        let members = match response {
            Value::Array(list) if !is_one => list,
            one => vec![one],
        };
        documents
            .extend(members.into_iter().map(|document| Genuine { url: url.clone(), document }));
    }
    documents.retain(|genuine| genuine.document.to_string().len() <= LONGEST);
    documents.sort_by_cached_key(|genuine| genuine.document.to_string().len());
    documents
}

/// The findings on `document` under `url`, and in a list if that is the URL of one. Gitiles'
/// responses have only their directory for a URL, and are checked without it.
fn findings(clone: &[Repository], url: &str, document: &Value) -> Vec<Finding> {
    let is_of_list = url.rsplit('/').next().is_some_and(|last| last.starts_with("commits"));
    let response =
        if is_of_list && url != "/commits" { json!([document]) } else { document.clone() };
    let text = if url.matches('/').count() == 1 { response } else { json!({ url: response }) };
    let input = Input::Bytes { name: "input".into(), content: text.to_string().as_bytes().into() };
    check_dumps(clone, &[input], &DumpsOptions::default()).findings
}

/// One object for each way in which a table is used: by a dialect, at a place in a kind of
/// document, and with certain fields set. Readers branch on little else.
fn distinct_objects(clone: &[Repository]) -> Vec<Object> {
    let mut distinct = BTreeMap::new();
    for genuine in genuine_documents().into_iter().map(Rc::new) {
        let (text, reading) = (genuine.document.to_string(), Reading::new(|_| false));
        let json = json::parse(text.as_bytes(), usize::MAX).ok().unwrap();
        let filing = Filing::Key(&genuine.url);
        let origin = Origin { filing, url: None, is_alone: false, find_commit: &mut |_| None };
        let Some(document) =
            read(reading.root(&json), origin, None).ok().filter(|read| !read.is_skipped)
        else {
            continue;
        };
        let found = reading.objects.take();
        let objects = Rc::new(BTreeSet::from_iter(found.iter().map(|(_, at)| at.clone())));
        let mut passes = None;
        for (table, pointer) in &found {
            let place = pointer.replace(|c: char| c.is_ascii_digit(), "");
            let form = form_of(table, genuine.document.pointer(pointer).unwrap());
            let key =
                format!("{} {} {place} {} {form}", document.dialect, found[0].0.name, table.name);
            if !distinct.contains_key(&key)
                && *passes.get_or_insert_with(|| {
                    !findings(clone, &genuine.url, &genuine.document).iter().any(Finding::fails)
                })
            {
                let (genuine, objects) = (genuine.clone(), objects.clone());
                distinct.insert(key, Object { genuine, pointer: pointer.clone(), table, objects });
            }
        }
    }
    distinct.into_values().collect()
}

/// Which of its fields an object has, which are empty or ids, and what its flags and its type are.
fn form_of(table: &Table, object: &Value) -> String {
    let form = |field: &Proven| match &object[field.name] {
        Value::String(word) if ["type", "status"].contains(&field.name) => word.clone(),
        Value::String(text) if ObjectId::from_hex(text.as_bytes()).is_ok() => "id".into(),
        value if is_empty(value) || value.is_boolean() => value.to_string(),
        _ => "set".into(),
    };
    Vec::from_iter(table.proven.iter().map(form)).join(" ")
}

fn is_empty(value: &Value) -> bool {
    [json!(null), json!(""), json!([]), json!({}), json!(0)].contains(value)
}

/// Another value of the same form.
fn changed(value: &Value) -> Value {
    let text = match value {
        Value::Bool(value) => return (!value).into(),
        Value::Number(number) => return (number.as_u64().unwrap() + 1).into(),
        other => other.as_str().unwrap(),
    };
    for words in [
        &["added", "removed", "modified"][..],
        &["add", "delete", "modify"],
        &["commit", "tree", "blob"],
        &["ahead", "behind", "diverged"],
        &["file", "dir", "symlink"],
        &["100644", "100755", "120000"],
        &["unsigned", "valid"],
    ] {
        if let Some(at) = words.iter().position(|word| *word == text) {
            return words[(at + 1) % words.len()].into();
        }
    }
    // What follows `@@` in a patch is a comment, and a time ends in a zone that may claim nothing.
    let end = match text.find(':') {
        _ if text.starts_with("@@") => text.rfind("\n\\").unwrap_or(text.len()),
        Some(colon @ 13) if text.len() > 19 => colon + 6,
        _ => text.len(),
    };
    let Some(at) = text[..end]
        .rfind(|c: char| c.is_ascii_alphanumeric())
        .filter(|_| !text.ends_with(['=', '\n']) || text.starts_with("@@"))
        .or_else(|| text.find(|c: char| c.is_ascii_alphanumeric()))
    else {
        return format!("{text}x").into();
    };
    let other = if &text[at..=at] == "1" { 2 } else { 1 };
    format!("{}{other}{}", &text[..at], &text[at + 1..]).into()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mutation {
    Changed,
    Emptied,
    Retyped,
    Nulled,
    Dropped,
}

impl Object {
    /// Each mutation of the field `name`, with its place and the document that it gives.
    fn mutants(&self, name: &str) -> Vec<(Mutation, String, Value)> {
        let (document, at) = (&self.genuine.document, format!("{}/{name}", self.pointer));
        let Some(value) = document.pointer(&at).filter(|value| !value.is_null()) else {
            return Vec::new();
        };
        let with = |mutation, at: &str, value| {
            let mut document = document.clone();
            *document.pointer_mut(at).unwrap() = value;
            (mutation, at.to_owned(), document)
        };
        let retyped = if value.is_string() { json!(7) } else { json!("7") };
        let mut mutants = vec![with(Mutation::Retyped, &at, retyped)];
        for leaf in self.leaves(value, at.clone()) {
            mutants.push(with(Mutation::Changed, &leaf, changed(document.pointer(&leaf).unwrap())));
        }
        if !is_empty(value) {
            mutants.extend(value.is_array().then(|| with(Mutation::Emptied, &at, json!([]))));
            mutants.push(with(Mutation::Nulled, &at, Value::Null));
            let mut document = document.clone();
            document.pointer_mut(&self.pointer).unwrap().as_object_mut().unwrap().remove(name);
            mutants.push((Mutation::Dropped, at, document));
        }
        mutants
    }

    /// The first few plain values in `value` that no other table answers for.
    fn leaves(&self, value: &Value, at: String) -> Vec<String> {
        let below =
            |step: &dyn std::fmt::Display, value| self.leaves(value, format!("{at}/{step}"));
        match value {
            _ if value.is_null() || self.objects.contains(&at) => Vec::new(),
            Value::Array(list) => {
                (0..4).zip(list).flat_map(|(index, value)| below(&index, value)).collect()
            }
            Value::Object(map) => map.iter().flat_map(|(key, value)| below(key, value)).collect(),
            _ => vec![at],
        }
    }
}

/// Whether `finding` leads a reader to the value at `changed`: it is there, or at an object or a
/// list that holds it, or at a value beside it that now disagrees.
fn points_at(finding: &Finding, changed: &str) -> bool {
    let found = finding.pointer.as_deref().unwrap_or_default();
    let holder = |pointer| str::rsplit_once(pointer, '/').map_or("", |(holder, _)| holder);
    changed.starts_with(found) || holder(found) == holder(changed)
}

#[test]
fn no_proven_field_can_be_falsified() {
    let clone = [Repository::open(format!("{FIXTURES}/edge/repo.git")).unwrap()];
    let id = |table: &Table, field: &Proven| {
        format!("`{}` of {} {:?}", field.name, table.name, Vec::from_iter(table.names()))
    };
    let tables = TABLES.iter().flat_map(|(_, tables)| *tables);
    let listed = BTreeSet::from_iter(
        tables.flat_map(|table| table.proven.iter().map(|field| id(table, field))),
    );
    let (mut unproven, mut faults) = (listed.clone(), Vec::new());
    for object in distinct_objects(&clone) {
        let Genuine { url, document } = &*object.genuine;
        let usual = findings(&clone, url, document);
        let is_usual = |new: &Finding| {
            usual.iter().any(|old| old.pointer == new.pointer && old.code == new.code)
        };
        for field in &object.table.proven {
            let id = id(object.table, field);
            assert!(listed.contains(&id), "{id} is in no list of TABLES");
            let mutants = object.mutants(field.name);
            let has_own_value = mutants.iter().any(|(mutation, ..)| *mutation == Mutation::Changed);
            for (mutation, at, mutant) in mutants {
                let is_noticed = findings(&clone, url, &mutant).iter().any(|finding| {
                    (finding.fails() || finding.code == Code::KnownFalseValue && !is_usual(finding))
                        && (mutation != Mutation::Changed || points_at(finding, &at))
                });
                let is_excused = match mutation {
                    Mutation::Retyped => false,
                    Mutation::Changed | Mutation::Emptied => field.exception.is_some(),
                    Mutation::Nulled | Mutation::Dropped => {
                        matches!(field.absence, Absence::Excused(_))
                    }
                };
                if is_noticed && (mutation == Mutation::Changed || !has_own_value) {
                    unproven.remove(&id);
                } else if !is_noticed && !is_excused {
                    faults.push(format!(
                        "{mutation:?}, this passes: {at} in {url}, {}",
                        object.table.name
                    ));
                }
            }
        }
    }
    faults.extend(unproven.iter().map(|id| format!("no fixture shows that this is checked: {id}")));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_field_is_listed_once() {
    for table in TABLES.iter().flat_map(|(_, tables)| *tables) {
        assert_eq!(
            BTreeSet::from_iter(table.names()).len(),
            table.names().count(),
            "{}",
            table.name
        );
    }
}

#[test]
fn the_manual_has_the_tables() {
    let mut page = Vec::new();
    write_fields_page(&mut page).unwrap();
    let manual = include_str!("../../../docs/reference/fields.md").replace("\r\n", "\n");
    assert!(
        manual.as_bytes().starts_with(&page),
        "run: git-crosscheck generate fields > docs/reference/fields.md"
    );
}
