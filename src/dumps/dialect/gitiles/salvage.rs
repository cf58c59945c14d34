//! Reads what a repair must keep of a failed commit dump: its commit, its note and the user's keys.
//!
//! Each function takes the dump's text, and its JSON unless that is broken.

use std::collections::{BTreeMap, HashMap};

use gix::bstr::ByteSlice;
use serde::de::{Deserialize, IgnoredAny};
use serde_json::value::RawValue;

use super::{CHANGE, COMMIT, PERSON};
use crate::dumps::json::{Json, Table};
use crate::json::{self, split_value};
use crate::repo::ObjectId;

/// The commit that a dump says it is of. Broken text may name several.
pub(crate) fn commits(text: &[u8], json: Option<&Json<'_>>) -> Vec<ObjectId> {
    let claimed = strings_under("commit", text, json);
    claimed.iter().filter_map(|hex| ObjectId::from_hex(hex.as_bytes()).ok()).collect()
}

pub(crate) fn note(text: &[u8], json: Option<&Json<'_>>) -> Option<String> {
    strings_under("notes", text, json).into_iter().next().filter(|note| !note.is_empty())
}

fn strings_under(key: &str, text: &[u8], json: Option<&Json<'_>>) -> Vec<String> {
    if let Some(json) = json {
        return Vec::from_iter(json.get(key).and_then(Json::as_str).map(String::from));
    }
    let key = format!("\"{key}\"");
    let value_at = |at: usize| {
        let value = text[at + key.len()..].trim_ascii_start().strip_prefix(b":")?;
        String::deserialize(&mut serde_json::Deserializer::from_slice(value)).ok()
    };
    text.find_iter(&key).filter_map(value_at).collect()
}

/// The user's keys in a dump, whole or broken. `None` if `text` may be something else, such as the
/// user's own record of a commit, or if a key would be lost.
pub(crate) fn own_keys(
    text: &[u8],
    json: Option<&Json<'_>>,
    is_filed_as_dump: bool,
) -> Option<OwnKeys> {
    let has = |key: &str| match json {
        Some(json) => json.get(key).is_some(),
        None => text.contains_str(format!("\"{key}\"")),
    };
    let marks = ["commit", "tree", "parents", "committer", "tree_diff"];
    let own_keys = OwnKeys::of(text)?;
    let is_dump = if json.is_none() && ["log", "entries", "regions"].into_iter().any(has) {
        false
    } else if marks.into_iter().filter(|key| has(key)).count() >= 2 {
        true
    } else if json.is_some() {
        false
    } else if has("commit") {
        // It broke off early.
        is_filed_as_dump || own_keys.is_empty()
    } else {
        is_filed_as_dump && own_keys.is_empty()
    };
    is_dump.then_some(own_keys)
}

/// The members of a dump that Gitiles does not write.
#[derive(Debug, Default)]
pub(crate) struct OwnKeys(Vec<OwnKey>);

#[derive(Debug)]
struct OwnKey {
    /// The names of the object that holds it, the surest first.
    holder: Vec<String>,
    key: String,
    /// As the user spelled it, on one line.
    value: String,
}

impl OwnKeys {
    /// Those of a dump, which may be broken. `None` if it may have some that cannot be read.
    fn of(text: &[u8]) -> Option<Self> {
        if !text.starts_with(b"{") {
            return None;
        }
        match serde_json::from_slice::<IgnoredAny>(text) {
            Ok(_) => Self::of_json(text),
            Err(error) if error.is_eof() => Self::of_json(&closed(text)),
            Err(_) if has_foreign_text(text) => return None,
            Err(_) => None,
        }
        .or_else(|| has_only_known_keys(text).then(Self::default))
    }

    fn of_json(text: &[u8]) -> Option<Self> {
        let mut own = Vec::new();
        for Holder { names, object, table } in holders(text)? {
            for (key, value) in members(object)? {
                let is = |known: &str| key.eq_ignore_ascii_case(known);
                if !table.names().any(is) {
                    let value = value.lines().map(str::trim_ascii).collect();
                    own.push(OwnKey { holder: names.clone(), key, value });
                } else if !["author", "committer", "tree_diff"].into_iter().any(is)
                    && has_object(value)
                {
                    return None;
                }
            }
        }
        Some(Self(own))
    }

    /// One key that holds all of `text`, which is JSON and no dump.
    pub fn holding(text: &[u8]) -> Self {
        let value = text.to_str_lossy().lines().map(str::trim_ascii).collect();
        Self(vec![OwnKey { holder: vec!["dump".into()], key: "replaced".into(), value }])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `dump` with these keys. `None` if one has no place there, as on an entry that was made up.
    pub fn added_to(&self, dump: Vec<u8>) -> Option<Vec<u8>> {
        if self.is_empty() {
            return Some(dump);
        }
        let holders = holders(&dump[dump.find_byte(b'{')?..])?;
        // A name that two entries share leads to neither.
        let mut by_name = HashMap::new();
        for Holder { names, object, .. } in &holders {
            for name in names {
                by_name.entry(name).and_modify(|found| *found = None).or_insert(Some(*object));
            }
        }

        let mut insertions = BTreeMap::<usize, String>::new();
        let mut placed = HashMap::new();
        for OwnKey { holder, key, value } in &self.0 {
            let object = holder.iter().find_map(|name| *by_name.get(name)?)?;
            let start = object.as_ptr().addr() - dump.as_ptr().addr();
            let end = start + object.strip_suffix('}')?.trim_ascii_end().len();
            match placed.insert((end, key), value) {
                Some(earlier) if earlier == value => continue,
                Some(_) => return None,
                None => {}
            }
            let indent = &object[1..object.find('"')?];
            let colon = if indent.is_empty() { ":" } else { ": " };
            let key = serde_json::to_string(key).ok()?;
            *insertions.entry(end).or_default() += &format!(",{indent}{key}{colon}{value}");
        }

        let (mut merged, mut done) = (Vec::new(), 0);
        for (at, members) in insertions {
            merged.extend_from_slice(&dump[done..at]);
            merged.extend_from_slice(members.as_bytes());
            done = at;
        }
        merged.extend_from_slice(&dump[done..]);
        Some(merged)
    }
}

/// An object of a dump, in which a user may have put keys.
struct Holder<'a> {
    /// What finds it again in another dump of the commit, the surest first.
    names: Vec<String>,
    object: &'a str,
    table: &'static Table,
}

/// The dump itself, its people and its entries. `None` if it has objects in other places.
fn holders(dump: &[u8]) -> Option<Vec<Holder<'_>>> {
    let dump = serde_json::from_slice::<&RawValue>(dump).ok()?.get();
    let mut holders = vec![Holder { names: vec!["dump".into()], object: dump, table: &COMMIT }];
    for (key, object) in members(dump)?.into_iter().filter(|(_, value)| has_object(value)) {
        let key = key.to_ascii_lowercase();
        if key == "author" || key == "committer" {
            holders.push(Holder { names: vec![key], object, table: &PERSON });
        } else if key == "tree_diff" {
            for object in serde_json::from_str::<Vec<&RawValue>>(object).ok()? {
                let object = object.get();
                holders.push(Holder { names: entry_names(object)?, object, table: &CHANGE });
            }
        }
    }
    Some(holders)
}

/// An entry is known by its paths, and where those are false by its blobs.
fn entry_names(entry: &str) -> Option<Vec<String>> {
    let members = members(entry)?;
    let name = |wanted: &str| {
        let (_, value) = members.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted))?;
        let value: String = serde_json::from_str(value).ok()?;
        let is_placeholder =
            value == "/dev/null" || (value.len() >= 40 && value.bytes().all(|digit| digit == b'0'));
        (!is_placeholder).then(|| format!("{wanted} {value}"))
    };
    Some(["new_path", "old_path", "new_id", "old_id"].into_iter().filter_map(name).collect())
}

fn has_object(value: &str) -> bool {
    !value.starts_with('"') && value.contains('{')
}

/// The members of an object in their order, with each value as it is spelled.
fn members(object: &str) -> Option<Vec<(String, &str)>> {
    let member = |(key, rest)| {
        let value = str::from_utf8(split_value(rest)?.0).ok()?;
        Some((serde_json::from_slice(key).ok()?, value.trim_ascii_end()))
    };
    object.starts_with('{').then(|| json::members(object.as_bytes()).map(member).collect())?
}

/// Cut-off JSON up to its last whole value, with its brackets closed.
fn closed(text: &[u8]) -> Vec<u8> {
    let (mut closers, mut end) = (Vec::new(), 0);
    let (mut is_in_string, mut is_escaped, mut previous) = (false, false, b' ');
    for (at, &byte) in text.iter().enumerate() {
        if is_in_string {
            is_in_string = is_escaped || byte != b'"';
            is_escaped = !is_escaped && byte == b'\\';
            if !is_in_string && (previous == b':' || closers.last() == Some(&b']')) {
                end = at + 1;
            }
            continue;
        }
        match byte {
            b'"' => is_in_string = true,
            b',' => end = at,
            b'{' => closers.push(b'}'),
            b'[' => closers.push(b']'),
            b'}' | b']' => drop(closers.pop()),
            _ => {}
        }
        if b"{[]}".contains(&byte) {
            end = at + 1;
        }
        if !is_in_string && !byte.is_ascii_whitespace() {
            previous = byte;
        }
    }
    text[..end].iter().chain(closers.iter().rev()).copied().collect()
}

/// Whether broken JSON has a line that no dump has, or ends in something else than a dump does.
/// An error page or zeros after a cut do not count.
fn has_foreign_text(text: &[u8]) -> bool {
    let text = text.trim_end_with(|c| c == '\0' || c.is_ascii_whitespace());
    let lower = text.to_ascii_lowercase();
    let page = ["<!doctype html", "<html"].iter().filter_map(|tag| lower.find(tag)).min();
    let json = &text[..page.filter(|_| text.ends_with(b">")).unwrap_or(text.len())];
    let is_cut_off =
        serde_json::from_slice::<IgnoredAny>(json.trim_ascii_end()).is_err_and(|it| it.is_eof());
    let mut line_starts = json.lines().filter_map(|line| line.trim_ascii_start().first());
    let is_like_dump = json.ends_with(b"}") && line_starts.all(|start| b"\"{}[]".contains(start));
    !is_cut_off && !is_like_dump
}

/// Whether all that looks like a key in broken JSON is one of Gitiles'.
fn has_only_known_keys(text: &[u8]) -> bool {
    let before_colons = text.find_iter(":").map(|colon| text[..colon].trim_ascii_end());
    let keys = before_colons.filter_map(|before| before.strip_suffix(b"\""));
    keys.filter(|before| !before.ends_with(b"\\")).all(|before| {
        let key = before.rsplit_str("\"").next().unwrap_or_default();
        let mut known = [&COMMIT as &Table, &PERSON, &CHANGE].into_iter().flat_map(Table::names);
        known.any(|known| key.eq_ignore_ascii_case(known.as_bytes()))
    })
}
