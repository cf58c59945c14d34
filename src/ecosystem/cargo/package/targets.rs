//! Finds a package's targets as Cargo does, so that listed and discovered ones compare alike.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::table::{Table, respell, section, text_at, value_at};
use crate::source::{display, join};

/// Each kind with its key in `[package]` that turns discovery off, and its directory.
pub const KINDS: [(&str, &str, &str); 4] = [
    ("bin", "autobins", "src/bin/"),
    ("example", "autoexamples", "examples/"),
    ("test", "autotests", "tests/"),
    ("bench", "autobenches", "benches/"),
];

/// Paths from the package's directory.
pub type FilePaths<'a> = BTreeSet<&'a [u8]>;

/// Writes out `lib` and `package.build`, and makes each list of targets a table by name.
pub fn resolve(manifest: &mut Table, files: &FilePaths) {
    let has = |path: &str| files.contains(path.as_bytes());
    let name = text_at(manifest, "package", "name").unwrap_or_default().to_owned();
    let is_2015 = matches!(text_at(manifest, "package", "edition"), None | Some("2015"));
    let may_discover = |manifest: &Table, key| value_at(manifest, "package", key)?.as_bool();

    if has("src/lib.rs") && may_discover(manifest, "autolib") != Some(false) {
        manifest.entry("lib").or_insert(json!({}));
    }
    if let Some(lib) = section(manifest, "lib") {
        let name = lib.entry("name").or_insert(name.replace('-', "_").into());
        let legacy = format!("src/{}.rs", name.as_str().unwrap_or_default());
        let path = if !has("src/lib.rs") && has(&legacy) { legacy } else { "src/lib.rs".into() };
        complete(lib, Some(path));
    }
    for (kind, switch, directory) in KINDS {
        let mut found = discover(files, directory);
        if kind == "bin" && has("src/main.rs") {
            found.insert(0, (name.clone(), "src/main.rs".into()));
        }
        let listed = manifest.remove(kind);
        let discovers = may_discover(manifest, switch).unwrap_or(listed.is_none() || !is_2015);
        let mut targets = match listed {
            Some(Value::Array(listed)) => listed,
            other => Vec::from_iter(other),
        };
        for target in targets.iter_mut().filter_map(Value::as_object_mut) {
            let name = target.get("name").and_then(Value::as_str).unwrap_or_default();
            let path = found.iter().find(|(other, _)| other == name).map(|(_, path)| path.clone());
            let legacy = legacy_paths(kind, name, manifest.contains_key("lib"));
            complete(target, path.or(legacy.into_iter().find(|path| is_2015 && has(path))));
        }
        let taken =
            |key| BTreeSet::from_iter(targets.iter().filter_map(|target| target[key].as_str()));
        let (names, paths) = (taken("name"), taken("path"));
        found.retain(|(name, path)| {
            discovers && !names.contains(&**name) && !paths.contains(&**path)
        });
        targets.extend(found.into_iter().map(|(name, path)| json!({ "name": name, "path": path })));
        manifest.insert(kind.into(), by_name(targets).into());
    }
    let Some(package) = section(manifest, "package") else { return };
    package.retain(|key, _| key != "autolib" && KINDS.iter().all(|(_, switch, _)| key != switch));
    let build = package.entry("build").or_insert(has("build.rs").into());
    if *build == true {
        *build = "build.rs".into();
    }
    normalize_path(build);
}

/// The name and the path of each `NAME.rs` and `NAME/main.rs` in `directory`.
fn discover(files: &FilePaths, directory: &str) -> Vec<(String, String)> {
    let inside = files
        .range(directory.as_bytes()..)
        .take_while(|path| path.starts_with(directory.as_bytes()));
    let targets = inside.filter_map(|path| {
        let path = str::from_utf8(path).ok()?;
        let below = &path[directory.len()..];
        let name = below.strip_suffix("/main.rs").or(below.strip_suffix(".rs"))?;
        (!name.contains('/') && !below.starts_with('.')).then(|| (name.into(), path.into()))
    });
    targets.collect()
}

/// Where edition 2015 also looks for a listed target.
fn legacy_paths(kind: &str, name: &str, has_lib: bool) -> Vec<String> {
    match kind {
        "bin" => {
            let own = (!has_lib).then(|| format!("src/{name}.rs"));
            own.into_iter().chain(["src/main.rs".into(), "src/bin/main.rs".into()]).collect()
        }
        "bench" if name == "bench" => vec!["src/bench.rs".into()],
        _ => Vec::new(),
    }
}

fn complete(target: &mut Table, default_path: Option<String>) {
    respell(target, "crate_type", "crate-type");
    respell(target, "proc_macro", "proc-macro");
    match target.get_mut("path") {
        Some(path) => normalize_path(path),
        None => target.extend(default_path.map(|path| ("path".into(), path.into()))),
    }
}

fn normalize_path(path: &mut Value) {
    if let Some(normal) = path.as_str().and_then(|path| join(b"", path.as_bytes())) {
        *path = display(&normal).into();
    }
}

/// A target whose name is taken is told by its number, so that none hides another.
fn by_name(targets: Vec<Value>) -> Table {
    let mut named = Table::new();
    for (number, target) in targets.into_iter().enumerate() {
        let mut name = target["name"].as_str().unwrap_or_default().to_owned();
        while named.contains_key(&name) {
            name += &format!("[{number}]");
        }
        named.insert(name, target);
    }
    named
}
