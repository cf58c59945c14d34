//! `package-lock.json` and `npm-shrinkwrap.json`, in versions 1 to 3.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::entry::{Entry, LockedFile, Source};
use super::limits::{Refusal, limit_entries};
use crate::packages::checksum::Checksum;
use crate::policy::Registry;

/// How deep version 1 may nest its dependencies.
const MAX_DEPTH: usize = 64;

/// npm reads a URL on one of these as a Git repository, and then ignores the checksum.
const GIT_HOSTS: [&str; 5] =
    ["github.com", "gist.github.com", "gitlab.com", "bitbucket.org", "git.sr.ht"];

type Nodes<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lock<'a> {
    lockfile_version: Option<u64>,
    /// By path, from version 2.
    #[serde(borrow, default)]
    packages: Nodes<'a>,
    /// By name and nested, up to version 2.
    #[serde(borrow, default)]
    dependencies: Nodes<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node<'a> {
    name: Option<String>,
    version: String,
    #[serde(deserialize_with = "text_or_nothing")]
    resolved: String,
    #[serde(deserialize_with = "text_or_nothing")]
    integrity: String,
    link: bool,
    #[serde(borrow)]
    dependencies: Nodes<'a>,
}

/// npm 5 and 6 write `false` for what they do not know.
fn text_or_nothing<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match <&RawValue>::deserialize(deserializer)?.get() {
        "false" | "null" => Ok(String::new()),
        json => serde_json::from_str(json).map_err(serde::de::Error::custom),
    }
}

/// Each entry with its offset.
pub fn parse(text: &str) -> Result<Vec<(usize, Entry)>, Refusal> {
    let lock: Lock = serde_json::from_str(text)
        .map_err(|error| format!("it is not the JSON of a lock file: {error}"))?;
    if !matches!(lock.lockfile_version, Some(1..=3)) {
        return Err("it is JSON, but has no lockfileVersion from 1 to 3".into());
    }
    limit_entries(lock.packages.len())?;
    let offset = |raw: &RawValue| raw.get().as_ptr().addr() - text.as_ptr().addr();
    let targets = lock.packages.iter().filter(|(_, raw)| !is_link(raw));
    let targets: HashSet<_> = targets.map(|(path, _)| path).collect();
    let mut entries = Vec::new();
    for (path, raw) in &lock.packages {
        let installed_as = name_at(path);
        let name = installed_as.unwrap_or(path);
        let entry = match serde_json::from_str::<Node>(raw.get()) {
            Err(_) => Entry::unreadable(Registry::Npm, name, "a field has the wrong type"),
            // Its target is accounted for under its own path.
            Ok(node) if node.link && targets.contains(&node.resolved) => {
                continue;
            }
            Ok(node) if node.link => node.entry(name, directory(&node.resolved)),
            Ok(node) if installed_as.is_none() && node.resolved.is_empty() => {
                node.entry(name, directory(path))
            }
            Ok(node) => node.downloaded(name),
        };
        entries.push((offset(raw), entry));
    }

    // npm 6 installs from this list alone, so it counts wherever it says more than the other.
    let same = |entry: &Entry| match &entry.source {
        Source::Elsewhere(source) => (source.trim_start_matches("file:").into(), Vec::new()),
        Source::Member => (String::new(), Vec::new()),
        _ => (format!("{}@{}", entry.name, entry.version), entry.files.clone()),
    };
    let known: HashSet<(String, _)> = entries.iter().map(|(_, entry)| same(entry)).collect();
    let mut pending = Vec::from_iter(lock.dependencies.into_iter().map(|node| (node, 0)));
    while let Some(((name, raw), depth)) = pending.pop() {
        limit_entries(entries.len())?;
        let entry = match serde_json::from_str::<Node>(raw.get()) {
            Ok(_) if depth == MAX_DEPTH => {
                return Err(format!("it nests deeper than the limit of {MAX_DEPTH}").into());
            }
            Ok(mut node) => {
                let nested = std::mem::take(&mut node.dependencies);
                pending.extend(nested.into_iter().map(|node| (node, depth + 1)));
                node.of_version_1(&name)
            }
            Err(_) => Entry::unreadable(Registry::Npm, &name, "a field has the wrong type"),
        };
        if !known.contains(&same(&entry)) {
            entries.push((offset(raw), entry));
        }
    }
    Ok(entries)
}

/// The name under which the package at `path` is installed, if that is in `node_modules`.
fn name_at(path: &str) -> Option<&str> {
    let (parent, name) = path.rsplit_once("node_modules/")?;
    (parent.is_empty() || parent.ends_with('/')).then_some(name)
}

fn is_link(raw: &RawValue) -> bool {
    serde_json::from_str::<Node>(raw.get()).is_ok_and(|node| node.link)
}

/// What lies in `node_modules` is no part of the project.
fn directory(path: &str) -> Source {
    if name_at(path).is_some() {
        Source::Elsewhere(path.into())
    } else {
        Source::of_directory(path)
    }
}

/// Whether npm downloads `url` as a registry's file, and so holds it to its checksum. Which file it
/// names does not matter: a URL that was pointed at another package must not get a pin.
fn is_of_registry(url: &str, name: &str, version: &str) -> bool {
    let url = url.split(['#', '?']).next().unwrap_or_default();
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let Some((authority, path)) = rest.and_then(|rest| rest.split_once('/')) else { return false };
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next());
    let host = host.unwrap_or_default().to_ascii_lowercase();
    let path = format!("/{path}");
    // Anything else, a parser of URLs may turn into another host or path.
    let is_plain = url.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
        && !host.is_empty()
        && !host.contains('%')
        && !path.to_ascii_lowercase().replace("%2e", ".").contains("/../");
    let is_of_gitlab = host == "gitlab.com" && path.starts_with("/api/v4/") && path.contains("/-/");
    is_plain
        && (is_of_gitlab || !GIT_HOSTS.contains(&host.trim_start_matches("www.")))
        && ((path.contains("/-/") && path.ends_with(".tgz") && !path.contains("/-/archive/"))
            || path.contains(&format!("/download/{name}/{version}/")))
}

impl Node<'_> {
    /// Version 1 puts an alias or a source in the place of the version.
    fn of_version_1(mut self, name: &str) -> Entry {
        let version = std::mem::take(&mut self.version);
        // npm takes any letter case, and any character for the dot in `tar.gz`.
        let lower = version.to_ascii_lowercase();
        let is_archive = lower.ends_with(".tar") || (lower.ends_with("gz") && lower.contains(".t"));
        if let Some((real, version)) =
            version.strip_prefix("npm:").and_then(|alias| alias.rsplit_once('@'))
        {
            Self { version: version.into(), ..self }.downloaded(real)
        } else if let Some(path) =
            version.strip_prefix("file:").filter(|_| !is_archive && self.resolved.is_empty())
        {
            self.entry(name, directory(path))
        } else if version.contains(':') && self.resolved.is_empty() {
            self.entry(name, Source::Elsewhere(version))
        } else {
            Self { version, ..self }.downloaded(name)
        }
    }

    fn downloaded(&self, name: &str) -> Entry {
        let Self { resolved, version, .. } = self;
        let source = if resolved.is_empty() || is_of_registry(resolved, name, version) {
            Source::Registry(resolved.clone())
        } else if version.contains([':', '/']) && version != resolved {
            // Version 1 has a source in both, and npm may take either.
            Source::Elsewhere(format!("{resolved},version={version}"))
        } else {
            Source::Elsewhere(resolved.clone())
        };
        self.entry(name, source)
    }

    fn entry(&self, name: &str, source: Source) -> Entry {
        // An alias has its real name here.
        let name = self.name.as_deref().unwrap_or(name);
        let packed =
            format!("{}-{}.tgz", name.trim_start_matches('@').replace('/', "-"), self.version);
        // npm takes a file with any checksum of the strongest algorithm.
        let checksums: Vec<_> =
            self.integrity.split_whitespace().map(Checksum::from_integrity).collect();
        let strongest = checksums.iter().flatten().map(|checksum| checksum.algorithm).max();
        let checksums = checksums.into_iter().filter(|checksum| {
            checksum.as_ref().is_none_or(|one| Some(one.algorithm) == strongest)
        });
        let files = checksums.map(|checksum| LockedFile {
            name: Some(packed.clone()),
            url: None,
            checksum,
        });
        Entry::new(Registry::Npm, name, &self.version, source, files.collect())
    }
}
