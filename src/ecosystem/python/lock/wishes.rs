//! What a project's manifests ask of Git. An installer takes an entry's source, whatever they say.

use std::collections::{BTreeSet, HashMap};

use toml::{Table, Value};

use super::git::{is_same_repository, not_its_source, subdirectory_of};
use crate::ecosystem::python::REGISTRY;
use crate::lock::toml::{Toml, one_or_many, text};
use crate::lock::{Entry, normalized};
use crate::pins::TagClaim;
use crate::policy::PackageName;

#[derive(Default)]
pub struct Wishes(HashMap<PackageName, Vec<Wish>>);

#[derive(Default)]
struct Wish {
    repository: String,
    subdirectory: String,
    /// Poetry takes a tag or an id under any of its keys, even `branch`.
    revisions: BTreeSet<String>,
}

impl Wishes {
    /// Those in the comment from `# /// script` to `# ///`.
    pub fn of_script(script: &str) -> Self {
        let lines = script.lines().skip_while(|line| *line != "# /// script").skip(1);
        let lines =
            lines.take_while(|line| *line != "# ///").map_while(|line| line.strip_prefix('#'));
        let mut wishes = Self::default();
        if let Ok(toml) = Toml::parse(&Vec::from_iter(lines).join("\n")) {
            wishes.add_all_in(&toml.top);
        }
        wishes
    }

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

    /// `entry`, which was read from `table`. It stays a pin only if the manifests ask for it, and
    /// agree on the revision: of several, we cannot tell which one the installer went by.
    pub fn hold(&self, mut entry: Entry, table: &Table) -> Entry {
        let (Some(mut pin), Some(all)) = (entry.pin.take(), self.0.get(&entry.package)) else {
            return entry;
        };
        let (repository, directory) = (pin.repository.clone(), subdirectory_of(table));
        let wishes = Vec::from_iter(all.iter().filter(|wish| {
            is_same_repository(&wish.repository, repository.as_deref().unwrap_or_default())
                && normalized(&wish.subdirectory) == directory
        }));
        if let ([], [other, ..]) = (&wishes[..], &all[..]) {
            entry.faults.push(not_its_source(&other.place()));
        }
        let revisions = wishes.iter().map(|wish| &wish.revisions).filter(|all| !all.is_empty());
        let revisions = BTreeSet::from_iter(revisions);
        if revisions.len() > 1 {
            return entry;
        }
        for revision in revisions.into_iter().flatten() {
            let claims =
                [TagClaim::Exact, TagClaim::TagOrBranch].map(|claim| claim(revision.clone()));
            if !claims.iter().any(|claim| pin.tags.contains(claim)) {
                pin.tags.push(TagClaim::TagOrBranch(revision.clone()));
                entry = entry.on_terms(revision);
            }
        }
        entry.pinned(*pin)
    }
}

impl Wish {
    /// `{ git = URL, tag = TAG }`, of Poetry or uv.
    fn of_source(source: &Table) -> Option<Self> {
        let mut wish = Self::of_url(source.get("git")?.as_str()?);
        let named =
            ["branch", "tag", "rev"].into_iter().filter_map(|key| source.get(key)?.as_str());
        wish.revisions.extend(named.map(String::from));
        if source.contains_key("subdirectory") {
            wish.subdirectory = text(source, "subdirectory").into();
        }
        Some(wish)
    }

    /// `NAME[EXTRAS] @ git+URL ; MARKER`
    fn of_requirement(line: &str) -> Option<(&str, Self)> {
        let (name, url) = line.split_once('@')?;
        let url = url.trim_start().strip_prefix("git+")?.split([' ', ';']).next()?;
        Some((name.split('[').next()?.trim(), Self::of_url(url)))
    }

    /// `URL@REVISION#subdirectory=PATH`. For Poetry, a revision may also follow a `#`.
    fn of_url(url: &str) -> Self {
        let mut parts = url.trim_start_matches("git+").split(['#', '&', '?']);
        let (url, mut wish) = (parts.next().unwrap_or_default(), Self::default());
        // An `@` before the path ends a user's name.
        let host = url.find("://").map_or(0, |at| at + 3);
        let path = host + url[host..].find('/').unwrap_or(url.len() - host);
        let end = url[path..].rfind('@').map_or(url.len(), |at| path + at);
        wish.repository = url[..end].into();
        wish.revisions.extend(url[end..].strip_prefix('@').map(String::from));
        for part in parts.filter(|part| !part.is_empty()) {
            match part.split_once('=') {
                Some(("subdirectory", path)) => wish.subdirectory = path.into(),
                Some(_) => {}
                None => wish.revisions.extend([part.into()]),
            }
        }
        wish
    }

    fn place(&self) -> String {
        match &*self.subdirectory {
            "" => self.repository.clone(),
            path => format!("{}#subdirectory={path}", self.repository),
        }
    }
}
