//! What the project in a `uv.lock` asks of Git.
//!
//! uv holds these requests against `pyproject.toml`, and then installs whatever an entry's `source` says.

use std::collections::{HashMap, HashSet};

use toml::Table;

use super::git::{GitUrl, not_its_source};
use crate::lock::Entry;
use crate::lock::toml::{grouped_tables, tables, text};

/// Both by the package's name.
#[derive(Default)]
pub struct Requests<'a> {
    urls: HashMap<&'a str, Vec<&'a str>>,
    /// These may also be from a registry: on another platform, or by an override.
    may_be_elsewhere: HashSet<&'a str>,
}

impl<'a> Requests<'a> {
    /// `packages` are the entries of the lock file `top`.
    pub fn of(top: &'a Table, packages: impl Iterator<Item = &'a Table>) -> Self {
        let mut requests = Self::default();
        let mut requirements = Vec::new();
        for package in packages {
            if git_source(package).is_some() {
                requests.may_be_elsewhere.insert(text(package, "name"));
            }
            for metadata in tables(package, "metadata") {
                requirements.extend(tables(metadata, "requires-dist"));
                requirements.extend(grouped_tables(metadata, "requires-dev"));
            }
        }
        for manifest in tables(top, "manifest") {
            let overridden = tables(manifest, "overrides").filter(|one| !one.contains_key("git"));
            requests.may_be_elsewhere.extend(overridden.map(|one| text(one, "name")));
            let lists = ["requirements", "overrides", "constraints"];
            requirements.extend(lists.into_iter().flat_map(|list| tables(manifest, list)));
            requirements.extend(grouped_tables(manifest, "dependency-groups"));
        }
        for requirement in requirements.into_iter().filter(|one| one.contains_key("git")) {
            let urls = requests.urls.entry(text(requirement, "name")).or_default();
            urls.push(text(requirement, "git"));
        }
        requests
    }

    /// Holds `entry`, which was read from `package`, against what is asked of its name.
    pub fn apply(&self, package: &Table, entry: &mut Entry) {
        let name = text(package, "name");
        let Some(urls) = self.urls.get(name) else { return };
        let source = git_source(package);
        if let Some(locked) = source.map(GitUrl::parse) {
            let Some(locked) = locked else { return };
            let asked = urls.iter().filter_map(|url| GitUrl::parse(url));
            let asked = Vec::from_iter(asked.filter(|asked| asked.is_of_same_package(&locked)));
            if asked.iter().any(|asked| asked.tags == locked.tags) {
                return;
            }
            // uv writes only one of two names of the same commit.
            if let (Some(asked), Some(pin)) = (asked.into_iter().next(), &mut entry.pin) {
                return pin.tags.extend(asked.tags);
            }
        } else if self.may_be_elsewhere.contains(name) {
            return;
        }
        let finding = not_its_source(urls.first().copied().unwrap_or_default());
        entry.faults.push(finding.hint("remove the entry, and run `uv lock`"));
    }
}

fn git_source(package: &Table) -> Option<&str> {
    package.get("source")?.get("git")?.as_str()
}
