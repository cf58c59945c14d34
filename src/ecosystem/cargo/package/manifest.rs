//! Derives what a crate's `Cargo.toml` must mean from the commit's, and compares the two.

use serde_json::{Value, json};

use super::published::Published;
use super::selection::Selection;
use super::table::{
    Table, drop_default, drop_unknown, respell, section, subsections, text_at, value_at,
};
use super::workspace::{Project, default_resolver};
use super::{dependencies, targets};
use crate::source::{CommitFiles, KeyDifference, Unread, differing_keys, display, join};

// The keys that every Cargo writes if the commit has them. It may leave out any other.
const TOP_KEYS: &str = "cargo-features package badges features lib bin example test bench \
    dependencies dev-dependencies build-dependencies target lints profile";
const PACKAGE_KEYS: &str = "edition rust-version authors build metabuild default-target \
    forced-target links exclude include publish default-run description homepage documentation \
    readme keywords categories license license-file repository resolver metadata";
const TARGET_KEYS: &str = "name crate-type path filename test doctest bench doc proc-macro \
    harness required-features edition";
const PROFILE_KEYS: &str = "opt-level lto codegen-units debug debug-assertions rpath panic \
    overflow-checks incremental inherits strip split-debuginfo package build-override";

/// The keys whose meaning in the crate is not the one that Cargo gives the commit's manifest.
pub fn compare(
    commit: &mut CommitFiles,
    selection: &mut Selection,
) -> Result<Vec<KeyDifference>, Unread> {
    let Selection { project, published, .. } = *selection;
    let (mut ours, mut theirs) = (project.manifest.clone(), published.manifest.clone());
    targets::resolve(&mut ours, &selection.files());
    for key in ["workspace", "patch", "replace"] {
        ours.remove(key);
    }
    publish_package(project, &mut ours, &theirs, selection);
    normalize(&mut ours);
    normalize(&mut theirs);
    let dependencies = dependencies::publish(commit, &project.directory, &mut ours, &mut theirs);
    publish_targets(&mut ours, published, |path| selection.ships(commit, path.as_bytes()))?;
    dependencies?;
    for manifest in [&mut ours, &mut theirs] {
        TOP_KEYS.split(' ').for_each(|key| drop_default(manifest, key, json!({})));
    }
    let theirs = Value::Object(theirs);
    drop_unknown_keys(&mut ours, &theirs, published.lists_targets);
    Ok(differing_keys(&theirs, &Value::Object(ours)))
}

/// Where Cargos differ in what they write of `[package]`, `ours` takes the way of `theirs`.
fn publish_package(project: &Project, ours: &mut Table, theirs: &Table, selection: &Selection) {
    let claimed = |key| value_at(theirs, "package", key);
    let resolver =
        text_at(theirs, "package", "resolver").unwrap_or(default_resolver(claimed("edition")));
    let Some(package) = section(ours, "package") else { return };
    package.remove("workspace");
    let own_resolver = package.get("resolver").and_then(Value::as_str);
    if resolver == project.resolver() || claimed("resolver").is_none() && own_resolver.is_none() {
        package.remove("resolver");
        package.extend(claimed("resolver").map(|claim| ("resolver".into(), claim.clone())));
    } else {
        package.insert("resolver".into(), project.resolver().into());
    }
    if claimed("readme").is_some() && !package.contains_key("readme") {
        let usual = ["README.md", "README.txt", "README"];
        let found = usual.into_iter().find(|name| selection.has(name.as_bytes()));
        package.insert("readme".into(), found.map_or(json!(false), Value::from));
    }
    for key in ["readme", "license-file"] {
        let Some(value) = package.get_mut(key) else { continue };
        let path = value.as_str().and_then(|path| join(&project.directory, path.as_bytes()));
        let is_kept = Some(&*value) == claimed(key);
        if *value == true && !is_kept {
            *value = "README.md".into();
        } else if let Some(path) = path.filter(|_| !is_kept) {
            let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
            *value = display(path.strip_prefix(&project.directory[..]).unwrap_or(name)).into();
        }
    }
}

/// Gives one spelling to values that mean the same.
fn normalize(manifest: &mut Table) {
    dependencies::normalize(manifest);
    if let Some(package) = section(manifest, "package") {
        // These two have findings of their own.
        package.retain(|key, _| key != "name" && key != "version");
        for key in ["authors", "keywords", "categories", "include", "exclude"] {
            drop_default(package, key, json!([]));
        }
    }
    for lint in subsections(manifest, "lints").flat_map(Table::values_mut) {
        if lint.is_string() {
            *lint = json!({ "level": lint });
        }
        if let Some(lint) = lint.as_object_mut() {
            drop_default(lint, "priority", json!(0));
        }
    }
    subsections(manifest, "profile").for_each(normalize_profile);
}

fn normalize_profile(profile: &mut Table) {
    if let Some(debug) = profile.get_mut("debug") {
        if *debug == false || *debug == "none" {
            *debug = 0.into();
        } else if *debug == "limited" {
            *debug = 1.into();
        } else if *debug == true || *debug == "full" {
            *debug = 2.into();
        }
    }
    if let Some(packages) = section(profile, "package") {
        for old in Vec::from_iter(packages.keys().filter(|name| name.contains(':')).cloned()) {
            respell(packages, &old, &old.replace(':', "@"));
        }
    }
    subsections(profile, "package").for_each(normalize_profile);
    section(profile, "build-override").map(normalize_profile);
}

/// Takes out the targets whose files the commit's rules do not ship.
fn publish_targets(
    ours: &mut Table,
    published: &Published,
    mut ships: impl FnMut(&str) -> Result<bool, Unread>,
) -> Result<(), Unread> {
    let mut outcome = Ok(());
    let mut stays = |path: &Value, claimed: Option<&Value>, is_for_development: bool| {
        let path = path.as_str().unwrap_or_default();
        // Older Cargos go on listing such a target. It is harmless while its file is not there.
        let is_harmless = is_for_development || !published.files.contains(path.as_bytes());
        ships(path).map_err(|unread| outcome = Err(unread)).unwrap_or(true)
            || !published.lists_targets && claimed.is_some() && is_harmless
    };
    let theirs = &published.manifest;
    if let Some(build) = section(ours, "package").and_then(|package| package.get_mut("build")) {
        let claimed = value_at(theirs, "package", "build").filter(|script| script.is_string());
        if build.is_string() && !stays(build, claimed, false) {
            *build = false.into();
        }
    }
    if ours.get("lib").is_some_and(|lib| !stays(&lib["path"], theirs.get("lib"), false)) {
        ours.remove("lib");
    }
    for (kind, ..) in targets::KINDS {
        let Some(targets) = section(ours, kind) else { continue };
        targets.retain(|name, target| {
            let claimed = value_at(theirs, kind, name);
            let stays = stays(&target["path"], claimed, kind != "bin");
            let path = target["path"].as_str().unwrap_or_default();
            // Without the file, there is nothing to infer its path from.
            if claimed.is_some_and(|target| target.get("path").is_none())
                && !published.files.contains(path.as_bytes())
                && let Some(target) = target.as_object_mut()
            {
                target.remove("path");
            }
            stays
        });
    }
    outcome
}

fn drop_unknown_keys(ours: &mut Table, theirs: &Value, is_recent: bool) {
    drop_unknown(ours, Some(theirs), TOP_KEYS);
    if !is_recent && theirs.get("lints").is_none() {
        ours.remove("lints");
    }
    if let Some(package) = section(ours, "package") {
        drop_unknown(package, theirs.get("package"), PACKAGE_KEYS);
        if !is_recent && theirs["package"].get("rust-version").is_none() {
            package.remove("rust-version");
        }
    }
    if let Some(lib) = section(ours, "lib") {
        drop_unknown(lib, theirs.get("lib"), TARGET_KEYS);
    }
    let targets = targets::KINDS.map(|(kind, ..)| (kind, TARGET_KEYS));
    for (kind, known) in targets.into_iter().chain([("profile", PROFILE_KEYS)]) {
        for (name, table) in section(ours, kind).into_iter().flatten() {
            if let Some(table) = table.as_object_mut() {
                drop_unknown(table, theirs[kind].get(name), known);
            }
        }
    }
}
