//! What a project's checks run: GitHub's actions and pre-commit's hooks. Both pin a commit in YAML,
//! and give its version in a comment.

mod actions;
mod pre_commit;

use std::collections::HashMap;

pub use self::actions::{ACTIONS, is_workflow};
pub use self::pre_commit::HOOKS;
use crate::fields::Table;
use crate::lock::yaml::{Field, Yaml, comment_on};
use crate::lock::{
    Entry, LockText, PROJECT, Placed, Refusal, Source, limit_entries, unknown_field,
};
use crate::pins::{Pin, TagClaim, Target, version_in_comment};
use crate::policy::Registry;

/// Collects the entries of one file.
struct Reader<'a> {
    registry: &'static Registry,
    /// The version in the comment of each line that has one, as YAML counts lines.
    versions: HashMap<usize, &'a str>,
    entries: Vec<(usize, Entry)>,
}

/// Where a file says that some code is.
struct Reference<'a> {
    name: &'a str,
    /// All of it, as one text.
    source: String,
    repository: String,
    directory: &'a str,
    revision: &'a str,
}

impl<'a> Reader<'a> {
    fn read(
        lock: &'a LockText,
        registry: &'static Registry,
        read_document: fn(&mut Self, &Yaml),
    ) -> Result<Vec<Placed>, Refusal> {
        let lines = lock.text.lines().flat_map(|line| line.split('\r')).zip(1..);
        let versions = lines
            .filter_map(|(text, line)| Some((line, version_in_comment(comment_on(text)?)?)))
            .collect();
        let mut reader = Self { registry, versions, entries: Vec::new() };
        Yaml::documents(lock.text)?.iter().for_each(|top| read_document(&mut reader, top));
        limit_entries(reader.entries.len())?;
        Ok(lock.place_by_line(reader.entries))
    }

    /// `field` has the revision.
    fn add_reference(&mut self, field: &Field, reference: Reference) {
        let Reference { name, source, repository, directory, revision } = reference;
        let Some(target) = Target::id(revision) else {
            return self.add(field.line, name, revision, Source::Floating(source));
        };
        // Two lines, for a value that is folded or an alias.
        let lines = [field.line, field.value.line].map(|line| self.versions.get(&line).copied());
        let mut words = Vec::from_iter(lines.into_iter().flatten());
        words.dedup();
        let pin = words.iter().fold(Pin::new(Some(&repository), target), |pin, &word| {
            pin.tagged(TagClaim::Comment { word: word.into(), directory: directory.into() })
        });
        let version = words.first().copied().unwrap_or_default();
        let entry = Entry::new(self.registry, name, version, Source::Elsewhere(source), Vec::new());
        self.entries.push((field.line, entry.on_terms(&words.join(" ")).pinned(pin)));
    }

    fn add(&mut self, line: usize, name: &str, version: &str, source: Source) {
        self.entries.push((line, Entry::new(self.registry, name, version, source, Vec::new())));
    }

    fn add_unreadable(&mut self, line: usize, name: &str, why: &str) {
        self.entries.push((line, Entry::unreadable(self.registry, name, why)));
    }

    /// The fields of a mapping, of which `table` must list each.
    fn fields<'y>(&mut self, node: &'y Yaml, table: &Table) -> &'y [Field] {
        let fields = self.shaped(node, node.fields(), table.name);
        for Field { key, line, value } in fields {
            if !table.names().any(|name| name == key) {
                let mut fault = unknown_field(table, key, &value.canonical());
                fault.place.line = Some(*line);
                self.entries.extend(
                    Entry::of_project(self.registry, vec![fault]).map(|entry| (*line, entry)),
                );
            }
        }
        fields
    }

    /// `items`, if `node` has the shape that gives them. Any other shape could hide a reference.
    fn shaped<'y, T>(&mut self, node: &Yaml, items: Option<&'y [T]>, what: &str) -> &'y [T] {
        if items.is_none() && !node.is_null() {
            self.add_unreadable(node.line, PROJECT, &format!("{what} has an unknown shape"));
        }
        items.unwrap_or_default()
    }
}

/// Whether `lock` is YAML, and some document has `key` at its top.
fn has_top_key(lock: &LockText, key: &str) -> bool {
    let has_key = |documents: Vec<Yaml>| documents.iter().any(|top| top.get(key).is_some());
    lock.text.contains(key) && Yaml::documents(lock.text).is_ok_and(has_key)
}

/// An owner's and a repository's name are the same in any letter case.
const fn registry(prefix: &'static str) -> Registry {
    Registry { normal_name: str::to_lowercase, ..Registry::of_pins(prefix) }
}
