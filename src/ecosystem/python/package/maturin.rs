//! The Cargo files of an sdist from maturin, which edits the manifests only a little.

use std::collections::BTreeSet;

use serde_json::Value;

use super::check::Check;
use super::config::{Config, below, clean, joined, matches_glob, split_path, strings};
use crate::ecosystem::cargo;
use crate::ecosystem::toml_json::parse_toml;
use crate::finding::Code;
use crate::source::{DifferenceKind, Unread, differing_keys, display};

pub const MANIFEST: &str = "Cargo.toml";
pub const LOCK: &str = "Cargo.lock";

/// The directory of the crate that maturin builds, from the project's.
pub fn crate_directory(config: &Config) -> String {
    let manifest = clean(config.tool("maturin")["manifest-path"].as_str().unwrap_or(MANIFEST));
    split_path(&manifest).0.into()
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
            (MANIFEST, Some(original)) => explain_manifest(check, path, content, &original),
            (LOCK, Some(original)) => {
                let manifests = shipped_manifests(check, split_path(path).0)?;
                if let Some(keys) = cargo::lock_differences(&original, content, &manifests) {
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
    let paths = check.files.keys().filter(is_manifest);
    let texts = Vec::from_iter(paths.map(|path| check.original(path)));
    texts.into_iter().filter_map(Result::transpose).collect()
}

fn explain_manifest(check: &mut Check, path: &str, content: &[u8], original: &[u8]) {
    let (mut claimed, mut actual) = (parse_toml(content), parse_toml(original));
    if actual.is_null() {
        return;
    }
    let directory = split_path(path).0;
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
    for key in ["readme", "license-file"] {
        let name = claimed["package"][key].as_str().unwrap_or("/");
        let own = actual["package"][key].as_str().map(|path| split_path(path).1);
        if own.map_or(matches!(name, "README" | "README.md" | "README.txt"), |own| own == name) {
            remove([&mut claimed, &mut actual], "package", key);
        }
    }
    check.settle_keys(path, Code::ChangedManifest, differing_keys(&claimed, &actual));
}

fn remove(manifests: [&mut Value; 2], section: &str, key: &str) {
    for table in manifests.into_iter().filter_map(|one| one.get_mut(section)?.as_object_mut()) {
        table.remove(key);
    }
}
