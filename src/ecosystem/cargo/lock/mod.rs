//! `Cargo.lock`, as `cargo build --locked` obeys it.

mod config;
mod git;
mod members;
mod vendor;

use std::collections::HashSet;

use toml::{Table, Value};

use self::config::Config;
use self::members::{Members, workspace_elsewhere};
use self::vendor::Vendored;
use super::locked::{Locked, checksum_key};
use crate::ecosystem::cargo::REGISTRY;
use crate::fields::{self, no_claim, proven};
use crate::lock::toml::{canonical, tables, unknown_keys};
use crate::lock::{
    Checksum, Entry, Format, LockText, LockedFile, Placed, Project, Refusal, Source,
};

pub const FORMAT: Format = Format {
    name: "Cargo.lock",
    has_name: |name| name == "Cargo.lock",
    recognizes,
    read,
    tables: &[TOP, PACKAGE],
};

const TOP: &fields::Table = &fields::Table {
    name: "the lock file",
    proven: [
        proven("package"),
        proven("root"),
        proven("metadata").except("its keys that hold no checksum, which Cargo only copies"),
    ],
    no_claim: &[
        no_claim(&["version"], "it only chooses the spelling"),
        no_claim(&["patch"], "it lists the patches that are not used"),
    ],
};

const PACKAGE: &fields::Table = &fields::Table {
    name: "an entry",
    proven: [proven("name"), proven("version"), proven("source"), proven("checksum")],
    no_claim: &[no_claim(
        &["dependencies", "replace"],
        "under `--locked`, Cargo refuses any that the manifests do not give",
    )],
};

fn recognizes(lock: &LockText) -> bool {
    let is_own = |entry: &Table| {
        entry.keys().all(|key| PACKAGE.names().any(|name| name == key))
            && entry.get("source").is_none_or(Value::is_str)
    };
    let has_entries = |top: &Table| {
        top.get("package").is_some_and(Value::is_array) && tables(top, "package").any(is_own)
    };
    lock.toml().is_ok_and(|toml| has_entries(&toml.top))
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let toml = lock.toml()?;
    let packages = toml.entries(&["root", "package"])?;
    let no_metadata = Table::new();
    let metadata = tables(&toml.top, "metadata").next().unwrap_or(&no_metadata);
    if has_stray_checksum(&packages, metadata) {
        return Err("its [metadata] has a checksum of no entry".into());
    }
    let mut config = Config::around(project)?;
    let members = Members::of(project, &mut config, &packages)?;

    let mut entries = Vec::new();
    for &(offset, table) in &packages {
        let mut entry = entry(table, &toml.top, &members).on_terms(&canonical(table));
        entry.faults = unknown_keys([table], PACKAGE);
        if table.contains_key("source") {
            for directory in config.vendored(&entry.name, &entry.version) {
                entry.add_claim(Vendored(directory));
            }
        }
        entries.push(lock.place(offset, entry));
    }
    let mut faults = [unknown_keys([&toml.top], TOP), config.faults].concat();
    faults.extend(workspace_elsewhere(project)?);
    entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| lock.place(0, entry)));
    Ok(entries)
}

fn entry(table: &Table, top: &Table, members: &Members) -> Entry {
    let Locked { name, version, source, checksum, .. } = &Locked::read(table, top);
    let [source, checksum] = [source, checksum].map(|text| text.as_deref().unwrap_or_default());
    let pin = git::pin(source, name, version).map(Box::new);
    let source = match source.split_once('+') {
        Some(("registry" | "sparse", _)) => Source::Registry(source.into()),
        _ if !source.is_empty() => Source::Elsewhere(source.into()),
        _ if table.contains_key("source") || table.contains_key("checksum") => {
            Source::Unreadable("it does not say where it is from".into())
        }
        _ => members.source_of(name),
    };
    let file = LockedFile {
        name: Some(format!("{name}-{version}.crate")),
        url: None,
        checksum: Checksum::from_hex("sha256", checksum),
    };
    Entry { pin, ..Entry::new(REGISTRY, name, version, source, vec![file]) }
}

/// Cargo prefers one in `[metadata]` to the entry's own, and takes other spellings of its key.
fn has_stray_checksum(packages: &[(usize, &Table)], metadata: &Table) -> bool {
    let mut keys =
        HashSet::<&String>::from_iter(metadata.keys().filter(|key| key.starts_with("checksum ")));
    for (_, table) in packages.iter().filter(|(_, table)| !table.contains_key("checksum")) {
        keys.remove(&checksum_key(table));
    }
    !keys.is_empty()
}
