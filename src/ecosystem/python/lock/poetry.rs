//! `poetry.lock`, from Poetry 1.0 on.

use std::collections::{HashMap, HashSet};

use toml::{Table, Value};

use super::members::Members;
use super::{CHOOSES, DESCRIBES, elsewhere, files_in, version_in};
use crate::ecosystem::python::REGISTRY;
use crate::fields::{self, no_claim, proven};
use crate::finding::{Code, Finding};
use crate::lock::toml::{canonical, grouped_tables, one_or_many, tables, text, unknown_keys};
use crate::lock::{
    Checksum, Entry, Format, LockText, LockedFile, Placed, Project, Refusal, Source, fault,
};
use crate::policy::PackageName;
use crate::text::quoted;

pub const FORMAT: Format = Format {
    name: "poetry.lock",
    has_name: |name| name == "poetry.lock",
    recognizes: |lock| lock.toml().is_ok_and(|toml| metadata(&toml.top).is_some()),
    read,
    tables: &[TOP, METADATA, PACKAGE, SOURCE, FILE, DEPENDENCY],
};

const TOP: &fields::Table = &fields::Table {
    name: "the lock file",
    proven: [proven("package"), proven("metadata")],
    no_claim: &[no_claim(&["extras"], CHOOSES)],
};

const METADATA: &fields::Table = &fields::Table {
    name: "[metadata]",
    proven: [proven("files")],
    no_claim: &[no_claim(
        &["lock-version", "python-versions", "content-hash"],
        "Poetry only refuses the lock file by it",
    )],
};

const PACKAGE: &fields::Table = &fields::Table {
    name: "an entry",
    proven: [
        proven("name"),
        proven("version"),
        proven("source"),
        proven("files"),
        proven("dependencies"),
    ],
    no_claim: &[
        no_claim(
            &["optional", "python-versions", "groups", "category", "markers", "marker", "extras"],
            CHOOSES,
        ),
        no_claim(&["description"], DESCRIBES),
        no_claim(&["develop"], "it only links a directory in place of copying it"),
    ],
};

const SOURCE: &fields::Table = &fields::Table {
    name: "a source",
    proven: [
        proven("type"),
        proven("url"),
        proven("reference"),
        proven("resolved_reference"),
        proven("subdirectory"),
    ],
    no_claim: &[],
};

const FILE: &fields::Table =
    &fields::Table { name: "a file", proven: [proven("file"), proven("hash")], no_claim: &[] };

const DEPENDENCY: &fields::Table = &fields::Table {
    name: "a dependency",
    proven: [
        proven("git"),
        proven("url"),
        proven("path"),
        proven("branch"),
        proven("tag"),
        proven("rev"),
        proven("subdirectory"),
    ],
    no_claim: &[no_claim(
        &["version", "markers", "python", "platform", "optional", "extras", "develop"],
        CHOOSES,
    )],
};

/// The entries of each package.
type ByName<'a> = HashMap<PackageName, Vec<&'a Table>>;

fn metadata(top: &Table) -> Option<&Table> {
    tables(top, "metadata").find(|metadata| metadata.contains_key("content-hash"))
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let toml = lock.toml()?;
    let metadata =
        metadata(&toml.top).ok_or("it has no content-hash, as a whole poetry.lock does")?;
    if metadata.contains_key("hashes") {
        return Err(
            "it is from a Poetry before 1.0, which is too old; `poetry lock` makes it anew".into(),
        );
    }
    let (members, packages) = (Members::of(project)?, toml.entries(&["package"])?);
    let mut by_name = ByName::new();
    for (_, table) in &packages {
        by_name.entry(PackageName::new(REGISTRY, text(table, "name"))).or_default().push(table);
    }
    let placed = packages
        .iter()
        .map(|&(offset, table)| lock.place(offset, entry(table, metadata, &members, &by_name)));
    let faults = [unknown_keys([&toml.top], TOP), unknown_keys([metadata], METADATA)].concat();
    Ok(placed
        .chain(Entry::of_project(REGISTRY, faults).map(|entry| lock.place(0, entry)))
        .collect())
}

fn entry(table: &Table, metadata: &Table, members: &Members, by_name: &ByName) -> Entry {
    let source = match table.get("source").map(Value::as_table) {
        None => Source::Registry(String::new()),
        Some(Some(source)) if text(source, "type") == "legacy" => {
            Source::Registry(text(source, "url").into())
        }
        Some(Some(source))
            if text(source, "type") == "directory" && !source.contains_key("subdirectory") =>
        {
            members.source_of(text(source, "url"))
        }
        Some(_) => elsewhere(table.get("source")),
    };
    // Poetry kept them in `[metadata]` until 1.3, and looks there last.
    let (holder, key) = match tables(metadata, "files").next() {
        Some(by_name) if !table.contains_key("files") => (by_name, text(table, "name")),
        _ => (table, "files"),
    };
    let (version, mut files) = (text(table, "version"), files_in(holder, &[key], file));
    // There, all the versions of a package share one list.
    let versions =
        HashSet::<_>::from_iter(entries_of(key, by_name).map(|entry| text(entry, "version")));
    files.retain(|file| {
        let named = file.name.as_deref().and_then(version_in);
        table.contains_key("files")
            || named.is_none_or(|named| named == version || !versions.contains(named))
    });
    let mut entry = super::entry(table, version, source, files);
    entry.faults = [
        unknown_keys([table], PACKAGE),
        unknown_keys(tables(table, "source"), SOURCE),
        unknown_keys(tables(holder, key), FILE),
        unknown_keys(grouped_tables(table, "dependencies"), DEPENDENCY),
    ]
    .concat();
    let is_of_registry = matches!(entry.source, Source::Registry(_));
    for (name, wanted) in tables(table, "dependencies").flatten() {
        let direct = one_or_many(wanted).iter().filter_map(Value::as_table);
        entry
            .faults
            .extend(direct.filter_map(|wanted| unlocked(name, wanted, is_of_registry, by_name)));
    }
    members.hold(entry, table)
}

fn entries_of<'a>(name: &str, by_name: &'a ByName) -> impl Iterator<Item = &'a Table> + use<'a> {
    by_name.get(&PackageName::new(REGISTRY, name)).into_iter().flatten().copied()
}

fn file(table: &Table) -> Vec<LockedFile> {
    vec![super::file(table, &["file"], Checksum::from_labelled(text(table, "hash")))]
}

/// When it resolves again, Poetry fetches and builds a dependency's own source, unless an entry has that.
fn unlocked(name: &str, wanted: &Table, is_of_registry: bool, by_name: &ByName) -> Option<Finding> {
    let kind = ["git", "url", "path"].into_iter().find(|key| wanted.contains_key(*key))?;
    let is_it = |source: &Table| match kind {
        // Its path is from the package that needs it.
        "path" => {
            let last = |path| std::path::Path::new(path).file_name();
            !is_of_registry
                && ["directory", "file"].contains(&text(source, "type"))
                && last(text(source, "url")) == last(text(wanted, "path"))
        }
        _ => {
            let mut references =
                ["branch", "tag", "rev"].into_iter().filter_map(|key| wanted.get(key)?.as_str());
            (text(source, "type"), text(source, "url")) == (kind, text(wanted, kind))
                && text(source, "subdirectory") == text(wanted, "subdirectory")
                && references.all(|reference| {
                    [text(source, "reference"), text(source, "resolved_reference")]
                        .contains(&reference)
                })
        }
    };
    let mut sources = entries_of(name, by_name).flat_map(|entry| tables(entry, "source"));
    let message = format!(
        "it needs {} from {}, and no entry has that source",
        quoted(name),
        quoted(text(wanted, kind))
    );
    (!sources.any(is_it))
        .then(|| fault(Code::UnlockedDependency, message, name, &canonical(wanted)))
}
