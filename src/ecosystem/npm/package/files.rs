//! Small readings of a `package.json` and of the files that it names.

use gix::bstr::ByteSlice;
use serde_json::Value;

use super::json::PackageJson;
use crate::ecosystem::npm::manifest::named_commands;
use crate::source::{CommitFiles, Unread, join};

pub const MANIFEST: &str = "package.json";
/// Every tool packs into this directory.
pub const TOP: &[u8] = b"package/";

/// A small commit can repeat a tree until it has any number of paths.
const MAX_COMMANDS: usize = 10_000;

pub fn read_manifest(
    commit: &mut CommitFiles,
    directory: &[u8],
) -> Result<Option<PackageJson>, Unread> {
    let text = commit.read(&[directory, MANIFEST.as_bytes()].concat())?;
    Ok(text.and_then(|text| PackageJson::parse(&text)))
}

/// A path that a manifest names, from the package's directory. npm lets none leave it.
pub fn clean(path: &str) -> Option<String> {
    let path = join(b"", path.replace('\\', "/").trim_start_matches('/').as_bytes())?;
    String::from_utf8(path).ok()
}

/// The files that become commands: those of `bin`, or else all under `directories.bin`.
pub fn bin_paths(
    commit: &mut CommitFiles,
    directory: &[u8],
    manifest: &Value,
) -> Result<Vec<String>, Unread> {
    let named = named_commands(manifest.get("bin"), "");
    let mut paths = Vec::from_iter(named.into_iter().filter_map(|(_, file)| clean(file)));
    let listed = manifest["directories"]["bin"].as_str().filter(|_| paths.is_empty());
    let mut pending = Vec::from_iter(listed.and_then(clean));
    while let Some(parent) = pending.pop().filter(|_| paths.len() < MAX_COMMANDS) {
        for (name, node) in commit.entries(&[directory, parent.as_bytes()].concat())? {
            if !name.starts_with(b".") {
                let path = format!("{parent}/{}", name.as_bstr());
                pending.extend(node.is_tree().then(|| path.clone()));
                paths.push(path);
            }
        }
    }
    Ok(paths)
}
