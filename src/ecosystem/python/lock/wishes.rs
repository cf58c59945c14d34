//! What a project's manifests ask of Git. An installer takes an entry's source, whatever they say.

use std::collections::HashMap;

use toml::{Table, Value};

use super::git::is_same_repository;
use crate::ecosystem::python::REGISTRY;
use crate::finding::Code;
use crate::lock::toml::{one_or_many, text};
use crate::lock::{Entry, fault};
use crate::pins::TagClaim;
use crate::policy::PackageName;
use crate::text::{quoted, without_password};

#[derive(Default)]
pub struct Wishes(HashMap<PackageName, Vec<Wish>>);

struct Wish {
    repository: String,
    /// A tag or an id, or else empty.
    revision: String,
}

impl Wishes {
    /// Looks at any depth of `table`, since there are many lists of dependencies.
    pub fn add_all_in(&mut self, table: &Table) {
        for (key, values) in table {
            for value in one_or_many(values) {
                let (name, wish) = match value {
                    Value::String(line) if let Some(found) = Wish::of_requirement(line) => found,
                    Value::Table(source) if let Some(wish) = Wish::of_source(source) => {
                        (&**key, wish)
                    }
                    Value::Table(inner) => {
                        self.add_all_in(inner);
                        continue;
                    }
                    _ => continue,
                };
                self.0.entry(PackageName::new(REGISTRY, name)).or_default().push(wish);
            }
        }
    }

    /// An entry that only another dependency asks for is no pin, since the lock file alone says so.
    pub fn hold(&self, mut entry: Entry) -> Entry {
        let (Some(pin), Some(all)) = (entry.pin.take(), self.0.get(&entry.package)) else {
            return entry;
        };
        let locked = pin.repository.as_deref().unwrap_or_default();
        let mut wishes = all.iter().filter(|wish| is_same_repository(&wish.repository, locked));
        // Each platform may have its own.
        let is_claimed = |wish: &Wish| {
            pin.tags.iter().any(|claim| matches!(claim, TagClaim::Exact(name) | TagClaim::TagOrBranch(name) if *name == wish.revision))
        };
        if wishes.clone().any(|wish| is_claimed(wish) || wish.revision.is_empty()) {
            entry.pinned(*pin)
        } else if let Some(Wish { revision, .. }) = wishes.next() {
            entry.on_terms(revision).pinned(pin.tagged(TagClaim::TagOrBranch(revision.clone())))
        } else {
            let asked = without_password(all.first().map_or("", |wish| &wish.repository));
            let message =
                format!("pyproject.toml asks for {}, which is not its source", quoted(&asked));
            entry.faults.push(fault(Code::WrongEntry, message, "source", &asked));
            entry.pinned(*pin)
        }
    }
}

impl Wish {
    /// `{ git = URL, tag = TAG }`, of Poetry or uv.
    fn of_source(source: &Table) -> Option<Self> {
        let repository = source.get("git")?.as_str()?;
        let repository = repository.trim_start_matches("git+").into();
        Some(Self { repository, revision: [text(source, "tag"), text(source, "rev")].concat() })
    }

    /// `NAME[EXTRAS] @ git+URL@REVISION#FRAGMENT ; MARKER`
    fn of_requirement(line: &str) -> Option<(&str, Self)> {
        let (name, url) = line.split_once('@')?;
        let url = url.trim_start().strip_prefix("git+")?.split([' ', '#', ';']).next()?;
        // An `@` before the path ends a user's name.
        let host = url.find("://").map_or(0, |at| at + 3);
        let path = host + url[host..].find('/')?;
        let (repository, revision) = match url[path..].rfind('@') {
            Some(at) => (&url[..path + at], &url[path + at + 1..]),
            None => (url, ""),
        };
        let wish = Self { repository: repository.into(), revision: revision.into() };
        Some((name.split('[').next()?.trim(), wish))
    }
}
