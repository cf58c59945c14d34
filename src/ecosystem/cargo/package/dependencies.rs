//! What becomes of dependencies when a crate is published.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::table::{self, Table, drop_default, drop_unknown, respell, section, text_at};
use crate::source::{CommitFiles, Unread, parents};

pub const DEFAULT_REGISTRY: &str = "https://github.com/rust-lang/crates.io-index";
const KINDS: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];
/// Where a dependency is taken from until it is published.
const SOURCE_KEYS: [&str; 6] = ["path", "base", "git", "branch", "tag", "rev"];
const KEYS: &str = "version registry registry-index features optional default-features package \
    artifact lib target workspace";

/// Calls `visit` on the top of a manifest and on each `[target.PLATFORM]`, with its JSON Pointer.
fn each_platform(manifest: &mut Table, mut visit: impl FnMut(&str, &mut Table)) {
    visit("", manifest);
    for (name, platform) in section(manifest, "target").into_iter().flatten() {
        if let Some(platform) = platform.as_object_mut() {
            visit(&format!("/target/{}", name.replace('~', "~0").replace('/', "~1")), platform);
        }
    }
}

/// Calls `visit` on each dependency, once it is a table with today's spellings.
fn each_dependency(manifest: &mut Table, mut visit: impl FnMut(&str, &mut Table)) {
    each_platform(manifest, |_, platform| {
        for kind in KINDS {
            respell(platform, &kind.replace('-', "_"), kind);
            for (name, dependency) in section(platform, kind).into_iter().flatten() {
                detailed(dependency).into_iter().for_each(|detailed| visit(name, detailed));
            }
        }
    });
}

fn detailed(dependency: &mut Value) -> Option<&mut Table> {
    if dependency.is_string() {
        *dependency = json!({ "version": dependency });
    }
    let dependency = dependency.as_object_mut()?;
    respell(dependency, "default_features", "default-features");
    Some(dependency)
}

/// Fills in each dependency with `workspace = true` from `inheritable`.
pub fn inherit(manifest: &mut Table, inheritable: &Value) {
    let may_turn_off_defaults = text_at(manifest, "package", "edition") >= Some("2024");
    each_dependency(manifest, |name, own| {
        let is_inherited = own.get("workspace") == Some(&Value::Bool(true));
        let Some(mut merged) = inheritable.get(name).filter(|_| is_inherited).cloned() else {
            return;
        };
        let Some(merged) = detailed(&mut merged) else { return };
        merged.remove("public");
        for (key, value) in std::mem::take(own) {
            match (key.as_str(), merged.get_mut(&key), value) {
                ("features", Some(Value::Array(features)), Value::Array(more)) => {
                    features.extend(more)
                }
                ("default-features", _, Value::Bool(false)) if !may_turn_off_defaults => {}
                ("features" | "default-features" | "optional" | "public", _, value) => {
                    merged.insert(key, value);
                }
                _ => {}
            }
        }
        *own = std::mem::take(merged);
    });
}

/// Each dependency, with the package that it names.
pub fn all(mut manifest: Table) -> Vec<(String, Table)> {
    let mut found = Vec::new();
    each_dependency(&mut manifest, |name, dependency| {
        let name = dependency.get("package").and_then(Value::as_str).unwrap_or(name);
        found.push((name.into(), dependency.clone()));
    });
    found
}

/// Those that building the package takes, or may take.
pub fn of_build(mut manifest: Table) -> Vec<(String, Table)> {
    each_platform(&mut manifest, |_, platform| platform.retain(|kind, _| !kind.starts_with("dev")));
    all(manifest)
}

/// Gives the dependencies of either manifest one spelling.
pub fn normalize(manifest: &mut Table) {
    each_dependency(manifest, |_, dependency| {
        if let Some(Value::Array(features)) = dependency.get_mut("features") {
            features.sort_by_cached_key(Value::to_string);
            features.dedup();
        }
        drop_default(dependency, "features", json!([]));
        drop_default(dependency, "optional", json!(false));
        drop_default(dependency, "default-features", json!(true));
    });
}

/// Does to the commit's dependencies, `ours`, what Cargo does. Both manifests are normalized.
pub fn publish(
    commit: &mut CommitFiles,
    directory: &[u8],
    ours: &mut Table,
    theirs: &mut Table,
) -> Result<(), Unread> {
    let published = Value::Object(theirs.clone());
    let (mut dropped, mut kept) = (BTreeSet::new(), BTreeSet::new());
    each_platform(ours, |pointer, platform| {
        let published = published.pointer(pointer).unwrap_or(&Value::Null);
        if !pointer.is_empty() {
            drop_unknown(platform, Some(published), &KINDS.join(" "));
        }
        for kind in KINDS {
            let Some(dependencies) = section(platform, kind) else { continue };
            dependencies.retain(|name, dependency| {
                let Some(dependency) = dependency.as_object_mut() else { return true };
                let published = published[kind].get(name);
                // Cargo has left these out since 1.40. Before, they kept their Git source.
                if kind == "dev-dependencies" && !dependency.contains_key("version") {
                    dropped.insert(name.clone());
                    dependency.remove("path");
                    drop_unknown(dependency, published, KEYS);
                    return published.is_some();
                }
                // Without a version Cargo refuses, for any crate of that name would then do.
                if dependency.contains_key("version") {
                    dependency.retain(|key, _| !SOURCE_KEYS.contains(&key.as_str()));
                    drop_unknown(dependency, published, KEYS);
                }
                kept.insert(name.clone());
                true
            });
        }
    });
    for manifest in [&mut *ours, theirs] {
        drop_features_of(manifest, &(&dropped - &kept));
        each_platform(manifest, |_, platform| {
            KINDS.iter().for_each(|kind| drop_default(platform, kind, json!({})));
        });
        if let Some(platforms) = section(manifest, "target") {
            platforms.retain(|_, platform| *platform != json!({}));
        }
    }
    let mut outcome = Ok(());
    each_dependency(ours, |_, dependency| {
        let Some(name) = dependency.get("registry").and_then(Value::as_str) else { return };
        match registry_index(commit, directory, name) {
            Ok(Some(index)) => {
                dependency.remove("registry");
                dependency.insert("registry-index".into(), index);
            }
            Ok(None) => {}
            Err(unread) => outcome = Err(unread),
        }
    });
    outcome
}

/// Newer Cargos take out of features what names a dependency that they left out.
fn drop_features_of(manifest: &mut Table, dropped: &BTreeSet<String>) {
    let features = section(manifest, "features").into_iter().flat_map(Table::values_mut);
    for values in features.filter_map(Value::as_array_mut) {
        values.retain(|value| {
            let name = value.as_str().and_then(|value| value.split_once('/'));
            !name.is_some_and(|(name, _)| dropped.contains(name.trim_end_matches('?')))
        });
    }
}

/// The index of the registry of this name, if the commit's own configuration says it.
fn registry_index(
    commit: &mut CommitFiles,
    directory: &[u8],
    name: &str,
) -> Result<Option<Value>, Unread> {
    if name == "crates-io" {
        return Ok(Some(DEFAULT_REGISTRY.into()));
    }
    for parent in parents(directory).rev() {
        for file in [".cargo/config", ".cargo/config.toml"] {
            let text = commit.read(&[parent, file.as_bytes()].concat())?.unwrap_or_default();
            let config = Value::Object(table::parse(&text).unwrap_or_default());
            if let Some(index) = config["registries"][name].get("index") {
                return Ok(Some(index.clone()));
            }
        }
    }
    Ok(None)
}
