//! The Cargo files of an sdist from maturin, which edits the manifests only a little.

mod moved;

use std::collections::BTreeSet;

use serde_json::Value;

pub use self::moved::{move_pyproject, moved_files, packed_directory, shipped};
use super::check::{Check, is_copy};
use super::config::{Config, below, clean, items, joined, matches_glob, split_path, strings};
use crate::ecosystem::cargo;
use crate::ecosystem::python::names::is_same_version;
use crate::ecosystem::toml_json::parse_toml;
use crate::finding::Code;
use crate::source::{
    Answer, CommitFiles, DifferenceKind, Unread, differing_keys, directory_of, display, join,
};

pub const MANIFEST: &str = "Cargo.toml";
pub const LOCK: &str = "Cargo.lock";

/// The directory of the crate that maturin builds, from the project's.
pub fn crate_directory(config: &Config) -> String {
    let manifest = config.tool("maturin")["manifest-path"].as_str().unwrap_or(MANIFEST);
    split_path(&config.resolve(manifest)).0.into()
}

/// The directory of the commit at `path`, as Cargo's rules take it.
fn full_directory(config: &Config, path: &str) -> Vec<u8> {
    let full = join(&config.full_path(""), path.as_bytes()).unwrap_or_default();
    directory_of(Some(&display(&full)))
}

/// The directories of the import packages that maturin ships, if the commit has them.
pub fn packages(commit: &mut CommitFiles, config: &Config) -> Result<Vec<String>, Unread> {
    let settings = config.tool("maturin");
    let manifest = commit.read(&config.full_path(&joined(&crate_directory(config), MANIFEST)))?;
    let manifest = parse_toml(&manifest.unwrap_or_default());
    let names = [&settings["module-name"], &manifest["lib"]["name"], &config.project()["name"]];
    let module = names.into_iter().find_map(Value::as_str).unwrap_or_default().replace('-', "_");
    let source = settings["python-source"].as_str().unwrap_or_default();
    let names = module.split('.').take(1).chain(strings(&settings["python-packages"]));
    let names = names.filter(|name| !name.is_empty());
    Ok(names.map(|name| config.resolve(&joined(source, name))).collect())
}

/// Whether the `Cargo.toml` at the top of the sdist is that of a package.
pub fn ships_top_package(check: &Check) -> bool {
    check.text(MANIFEST).is_none_or(|text| !parse_toml(text.as_bytes())["package"].is_null())
}

pub fn explain(check: &mut Check) -> Result<(), Unread> {
    let mut outcome = Ok(());
    let locks = [LOCK.into(), joined(&crate_directory(check.config), LOCK)];
    let changed =
        check.differences.iter().filter(|one| matches!(one.kind, DifferenceKind::Content));
    let changed = changed.map(|difference| display(&difference.path));
    let manifests = changed.filter(|path| split_path(path).1 == MANIFEST);
    for path in &BTreeSet::from_iter(manifests.chain(locks)) {
        let Some(content) = check.changed_content(path) else { continue };
        let Ok(original) = check.original(path).map_err(|unread| outcome = Err(unread)) else {
            continue;
        };
        match (split_path(path).1, original) {
            (MANIFEST, Some(original)) => {
                outcome = explain_manifest(check, path, content, &original).and(outcome);
            }
            (LOCK, Some(original)) => {
                let manifests = shipped_manifests(check, split_path(path).0)?;
                let is_own = |version: &str| is_same_version(version, &check.label.version);
                if let Some(keys) = cargo::lock_differences(&original, content, &manifests, is_own)
                {
                    check.settle_keys(path, Code::ChangedLock, keys);
                }
            }
            (LOCK, None) => {
                let what = "chooses the crates that are built, and the commit has no lock file";
                check.fail_whole_file(Code::UnprovenLock, path, what);
            }
            _ => {}
        }
    }
    outcome
}

/// The commit's text of each manifest that the sdist has in or under `directory`.
fn shipped_manifests(check: &mut Check, directory: &str) -> Result<Vec<Vec<u8>>, Unread> {
    let is_manifest =
        |path: &&&str| split_path(path).1 == MANIFEST && below(path, directory).is_some();
    let has_top = ships_top_package(check);
    let paths = check.files.keys().filter(is_manifest).filter(|path| has_top || **path != MANIFEST);
    let texts = Vec::from_iter(paths.map(|path| check.original(path)));
    texts.into_iter().filter_map(Result::transpose).collect()
}

fn explain_manifest(
    check: &mut Check,
    path: &str,
    content: &[u8],
    original: &[u8],
) -> Result<(), Unread> {
    let (mut claimed, mut actual) = (parse_toml(content), parse_toml(original));
    if actual.is_null() {
        return Ok(());
    }
    let directory = split_path(path).0;
    cargo::fill_versions(&mut actual, &claimed, |version| {
        is_same_version(version, &check.label.version)
    });
    drop_unshipped_targets(check, directory, &mut actual, &claimed);
    if claimed["package"].is_null()
        && !actual["workspace"].is_null()
        && !is_built(check, directory)?
    {
        let is_of_workspace =
            |key: &str| matches!(key, "workspace" | "profile" | "patch" | "replace");
        actual
            .as_object_mut()
            .into_iter()
            .for_each(|tables| tables.retain(|key, _| is_of_workspace(key)));
    }
    // Members are cut down to those that are shipped, and a pattern is written out.
    let shipped = |list: &Value| {
        let is_shipped = |member: &&str| {
            check.files.contains_key(&*joined(directory, &format!("{member}/{MANIFEST}")))
        };
        Vec::from_iter(strings(list).filter(is_shipped).map(clean))
    };
    for key in ["members", "default-members"] {
        let (theirs, ours) = (&claimed["workspace"][key], &actual["workspace"][key]);
        let is_listed = |member: &str| {
            strings(ours).any(|glob| clean(glob) == clean(member) || matches_glob(glob, member))
        };
        let keeps_shipped =
            shipped(ours).iter().all(|member| strings(theirs).any(|other| clean(other) == *member));
        if strings(theirs).all(is_listed) && (keeps_shipped || key == "default-members") {
            remove([&mut claimed, &mut actual], "workspace", key);
        }
    }
    // A readme or a licence may be found, or copied beside the manifest.
    let texts = cargo::copied_texts(check.commit, &full_directory(check.config, directory))?;
    for key in ["readme", "license-file"] {
        let name = String::from(claimed["package"][key].as_str().unwrap_or("/"));
        let is_shipped = match texts.iter().find(|(own, _)| *own == key) {
            Some((_, source)) if split_path(&display(source)).1 == name => {
                prove_copy(check, &joined(directory, &name), source)?;
                true
            }
            Some(_) => false,
            None => matches!(&*name, "README" | "README.md" | "README.txt"),
        };
        if is_shipped {
            remove([&mut claimed, &mut actual], "package", key);
        }
    }
    check.settle_keys(path, Code::ChangedManifest, differing_keys(&claimed, &actual));
    Ok(())
}

/// `source` is from the root of the commit.
fn prove_copy(check: &mut Check, path: &str, source: &[u8]) -> Result<(), Unread> {
    let original = check.commit.node(source)?;
    if check.files.get(path).zip(original).is_some_and(|(file, node)| is_copy(file, node.id)) {
        check.answer(path, Answer::Proven);
    }
    Ok(())
}

/// Whether the crate in `directory` is the one that maturin builds, or one that this needs.
fn is_built(check: &mut Check, directory: &str) -> Result<bool, Unread> {
    let [own, other] =
        [&crate_directory(check.config), directory].map(|path| full_directory(check.config, path));
    Ok(own == other || cargo::path_dependencies(check.commit, &own)?.contains(&other))
}

/// maturin drops the table of a benchmark, an example or a test whose source is not shipped. Whether
/// that may be missing is for the rules on omissions to say.
fn drop_unshipped_targets(check: &Check, directory: &str, actual: &mut Value, claimed: &Value) {
    for (kind, usual) in [("bench", "benches"), ("example", "examples"), ("test", "tests")] {
        let Some(Value::Array(targets)) = actual.get_mut(kind) else { continue };
        let is_shipped = |target: &Value| {
            let name = target["name"].as_str().unwrap_or_default();
            let paths = match target["path"].as_str() {
                Some(path) => vec![path.to_owned()],
                None => vec![format!("{usual}/{name}.rs"), format!("{usual}/{name}/main.rs")],
            };
            paths.iter().any(|path| check.files.contains_key(&*joined(directory, path)))
        };
        targets.retain(|target| is_shipped(target) || items(&claimed[kind]).contains(target));
        if targets.is_empty() && claimed[kind].is_null() {
            actual.as_object_mut().map(|tables| tables.remove(kind));
        }
    }
}

fn remove(manifests: [&mut Value; 2], section: &str, key: &str) {
    for table in manifests.into_iter().filter_map(|one| one.get_mut(section)?.as_object_mut()) {
        table.remove(key);
    }
}
