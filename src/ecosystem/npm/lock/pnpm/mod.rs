//! `pnpm-lock.yaml`, in versions 6 and 9.
//!
//! A package says where its file is from. A snapshot says what is linked beside it, and an importer
//! what is linked into a directory of the project. Version 6 has a package and its snapshot in one.

mod fields;
mod links;
mod project;
mod reader;
mod yaml;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

pub(super) use self::fields::RARE_MACHINES;
use self::fields::{
    DEPENDENCY, IMPORTER, NOT_FROM_REGISTRY, PACKAGE, PACKAGE_6, SNAPSHOT, TOOLS, TOP, TOP_6, TOP_9,
};
use self::reader::Reader;
use self::yaml::Document;
use super::aliases::Aliases;
use super::declared::{Object, members_of, text};
use super::node::unknown_fields;
use super::origin::archived_commit;
use super::spec::{is_of_registry, split_name};
use super::wishes::Target;
use super::workspaces::place;
use crate::ecosystem::npm::REGISTRY;
use crate::fields::Table;
use crate::lock::{
    Entry, Format, LockText, Placed, Project, Refusal, Source, fingerprint, limit_entries,
    normalized,
};

const NAME: &str = "pnpm-lock.yaml";

pub const FORMAT: Format = Format {
    name: NAME,
    // Under `gitBranchLockfile`, pnpm prefers `pnpm-lock.BRANCH.yaml`.
    has_name: |name| name.starts_with("pnpm-lock.") && name.ends_with(".yaml"),
    recognizes: |lock| lock.starts_a_line("lockfileVersion:"),
    read,
    tables: &[
        TOP,
        TOP_9,
        TOP_6,
        IMPORTER,
        TOOLS,
        DEPENDENCY,
        PACKAGE,
        PACKAGE_6,
        NOT_FROM_REGISTRY,
        SNAPSHOT,
    ],
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    Six,
    Nine,
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let entries = match &yaml::documents(lock.text)?[..] {
        [only] if is_of_tools(only) => entries_of(only, &Project::UNKNOWN, TOOLS)?,
        [only] => entries_of(only, project, IMPORTER)?,
        [tools, main] => {
            [entries_of(tools, &Project::UNKNOWN, TOOLS)?, entries_of(main, project, IMPORTER)?]
                .concat()
        }
        _ => return Err("it has neither one document of YAML nor two, as pnpm writes".into()),
    };
    Ok(lock.place_by_line(entries))
}

fn is_of_tools(document: &Document) -> bool {
    document.top.get("importers").is_some_and(|importers| has_tools(&importers["."]))
}

fn has_tools(importer: &Value) -> bool {
    TOOLS.names().any(|key| importer.get(key).is_some())
}

/// Each entry with its line. `importer` is the table for this document's importers.
fn entries_of(
    document: &Document,
    project: &Project,
    importer: &Table,
) -> Result<Vec<(usize, Entry)>, Refusal> {
    let top = &document.top;
    let version = match text(top, "lockfileVersion") {
        "6.0" | "6.1" => Version::Six,
        "9.0" => Version::Nine,
        _ => return Err("it is a lock file of pnpm, but not of version 6 or 9; a pnpm from 8 converts an older one".into()),
    };
    let section = |key| match top.get(key) {
        Some(Value::Object(section)) => Ok(Some(section)),
        Some(_) => Err(format!("its `{key}` is no mapping")),
        None => Ok(None),
    };
    let none = Object::new();
    let packages = section("packages")?.unwrap_or(&none);
    let (snapshots, tables) = match version {
        Version::Nine => (section("snapshots")?.unwrap_or(&none), vec![TOP, TOP_9]),
        Version::Six if top.contains_key("importers") => (packages, vec![TOP, TOP_6]),
        Version::Six => (packages, vec![TOP, TOP_6, IMPORTER]),
    };
    // Without workspaces, version 6 has its one importer at the top.
    let importers = section("importers")?.cloned().unwrap_or_else(|| {
        let own = IMPORTER.names().filter_map(|key| Some((key.into(), top.get(key)?.clone())));
        Object::from_iter([(".".into(), Object::from_iter(own).into())])
    });
    limit_entries(packages.len().max(snapshots.len()).max(importers.len()))?;

    let (rules, mut faults) = project::rules(project, top, &importers)?;
    faults.extend(unknown_fields(&tables, top));
    let targets = packages.iter().map(|(key, package)| (&**key, target(version, key, package)));
    let targets = BTreeMap::from_iter(targets);
    let in_snapshots = places(version, snapshots, SNAPSHOT, packages);
    let aliases = in_snapshots.iter().map(|&(name, key)| (name, &targets[key]));
    let aliases = Aliases::beyond(&rules.wishes, aliases);
    let mut names = HashMap::<_, BTreeSet<_>>::new();
    for (name, key) in
        in_snapshots.into_iter().chain(places(version, &importers, importer, packages))
    {
        names.entry(key).or_default().insert(name);
    }
    let rewrites = (text(top, "packageExtensionsChecksum"), rules.wishes.removals());
    let rewrites = fingerprint(&format!("{rewrites:?}"));
    let rules = Arc::new(rules);
    let mut reader = Reader {
        version,
        project,
        rules,
        aliases,
        names,
        snapshots,
        rewrites,
        targets,
        linked: HashSet::new(),
    };
    for (key, fields) in &importers {
        faults.extend(reader.importer_faults(&normalized(key), fields, importer));
    }

    // A package without a snapshot is not installed, but is checked like any that nothing needs.
    let used = HashSet::<&str>::from_iter(snapshots.keys().map(|key| version.package_key(key)));
    let unused = packages.keys().filter(|key| !used.contains(key.as_str())).map(|key| (key, None));
    let mut entries = Vec::new();
    for (key, snapshot) in snapshots.iter().map(|(key, one)| (key, Some(one))).chain(unused) {
        let key = if snapshot.is_some() { version.package_key(key) } else { key };
        let entry = match (packages.get(key), snapshot) {
            (Some(Value::Object(package)), None) => reader.entry(key, package, None)?,
            (Some(Value::Object(package)), Some(Value::Object(snapshot))) => {
                reader.entry(key, package, Some(snapshot))?
            }
            _ => Entry::unreadable(
                REGISTRY,
                key,
                "it has no mapping in `packages`, or none in `snapshots`",
            ),
        };
        entries.push((document.lines.get(key).copied().unwrap_or(1), entry));
    }
    let directories =
        reader.linked.iter().cloned().chain(importers.keys().map(|key| normalized(key)));
    for path in BTreeSet::from_iter(directories) {
        let source = place(project, &path);
        if !path.is_empty() {
            let name = reader.rules.wishes.members.get(&path).map(|member| text(member, "name"));
            let name = name.filter(|name| !name.is_empty()).unwrap_or(&path);
            entries.push((1, Entry::new(REGISTRY, name, "", source, Vec::new())));
        }
    }
    entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| (1, entry)));
    Ok(entries)
}

/// Each name that one of `holders` links in the groups of `table`, with its key in `packages`.
fn places<'a>(
    version: Version,
    holders: &'a Object,
    table: &Table,
    packages: &'a Object,
) -> Vec<(&'a str, &'a str)> {
    let keys = HashSet::<&str>::from_iter(packages.keys().map(String::as_str));
    let groups = holders.values().flat_map(|holder| {
        table.proven.iter().flat_map(|group| members_of(holder.get(group.name)))
    });
    let places = groups.filter_map(|(name, link)| {
        // An importer has the specifier beside it.
        let key = version.snapshot_key(name, link.get("version").unwrap_or(link).as_str()?);
        Some((name.as_str(), *keys.get(version.package_key(&key))?))
    });
    places.collect()
}

impl Version {
    /// The key in `packages` for that of a snapshot, which also names its peers and its patch.
    fn package_key(self, snapshot: &str) -> &str {
        match self {
            Self::Six => snapshot,
            Self::Nine => without_peers(snapshot),
        }
    }

    /// The key of the snapshot that `reference` gives for the dependency `name`.
    fn snapshot_key(self, name: &str, reference: &str) -> String {
        let first = reference.find(['@', ':', '(']).map(|at| &reference[at..=at]);
        match self {
            Self::Six
                if reference.starts_with("file:") || without_peers(reference).contains('/') =>
            {
                reference.into()
            }
            Self::Six => format!("/{name}@{reference}"),
            Self::Nine if first == Some("@") => reference.into(),
            Self::Nine => format!("{name}@{reference}"),
        }
    }
}

fn without_peers(key: &str) -> &str {
    key.split_once('(').filter(|_| key.ends_with(')')).map_or(key, |(package, _)| package)
}

/// Whether pnpm takes all of the commit that `resolution` names, and stores it under that commit.
fn is_whole_commit(key: &str, package: &Object) -> bool {
    let resolution = package.get("resolution").unwrap_or(&Value::Null);
    let (commit, known) = match resolution["tarball"].as_str() {
        Some(url) => {
            (archived_commit(url).map(|(_, id)| id), ["tarball", "gitHosted", "integrity"])
        }
        None if resolution["type"] == "git" => {
            (resolution["commit"].as_str(), ["type", "repo", "commit"])
        }
        None => return false,
    };
    let id = package.get("id").map_or(Some(key), Value::as_str).unwrap_or_default();
    members_of(Some(resolution)).all(|(field, _)| known.contains(&field.as_str()))
        && commit
            .is_some_and(|commit| [key, id].iter().all(|id| without_peers(id).ends_with(commit)))
}

/// What the entry under `key` in `packages` is.
fn target(version: Version, key: &str, package: &Value) -> Target {
    let release = match version {
        Version::Six => key.strip_prefix('/').map(without_peers),
        Version::Nine => Some(key),
    };
    let (name, in_key) = release.map_or(("", None), split_name);
    let resolution = &package["resolution"];
    let has_only = |keys: [&str; 2]| {
        members_of(Some(resolution)).all(|(key, value)| keys.contains(&&**key) && value.is_string())
    };
    let is_exact = in_key.is_some_and(REGISTRY.is_version);
    if let Some(path) = resolution["directory"].as_str()
        && resolution["type"] == "directory"
        && has_only(["directory", "type"])
        && !is_exact
    {
        return Target::Directory(normalized(path));
    }
    let own_name = package["name"].as_str().unwrap_or(if name.is_empty() { key } else { name });
    let own_version = package["version"].as_str().or(in_key).unwrap_or_default();
    let url = resolution["tarball"].as_str();
    // pnpm builds a `tar.gz` from a forge, as it does a Git repository.
    let is_plain = |url| is_of_registry(url, name, own_version) && !url.contains("tar.gz");
    let is_text = |key| package.get(key).is_none_or(Value::is_string);
    let source = if !resolution.is_object() || !is_text("name") || !is_text("version") {
        Source::Unreadable("a field has the wrong type".into())
    } else if is_exact && (own_name != name || Some(own_version) != in_key) {
        Source::Unreadable("its name or its version is not that of its key".into())
    } else if is_exact && has_only(["integrity", "tarball"]) && url.is_none_or(is_plain) {
        Source::Registry(url.unwrap_or_default().into())
    } else {
        let commit =
            || Some(format!("{}#{}", resolution["repo"].as_str()?, resolution["commit"].as_str()?));
        Source::Elsewhere(url.map(String::from).or_else(commit).unwrap_or(key.into()))
    };
    Target::Package { name: own_name.into(), version: own_version.into(), source }
}
