//! `Cargo.lock` does not say where a path dependency lies, but the manifests beside it do.

use std::collections::HashMap;
use std::path::Path;

use toml::{Table, Value};
use walkdir::{DirEntry, WalkDir};

use super::entry::Source;

/// By name, the path dependencies of the project in `root` that lie outside it.
pub fn outside_paths(root: &Path) -> HashMap<String, Source> {
    let mut found = HashMap::new();
    if !root.join("Cargo.toml").is_file() {
        return found;
    }
    let may_hold_members = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "node_modules")
    };
    let files = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(may_hold_members);
    for file in
        files.flatten().filter(|file| file.file_name() == "Cargo.toml" && file.path().is_file())
    {
        let manifest = std::fs::read_to_string(file.path()).ok().and_then(|text| text.parse().ok());
        let directory = file.path().parent().and_then(|parent| parent.strip_prefix(root).ok());
        if let (Some(manifest), Some(directory)) = (manifest, directory) {
            add_paths(&manifest, directory, &mut found);
        }
    }
    found
}

/// Dependencies stand under many keys: for targets, for the workspace, and as patches.
fn add_paths(table: &Table, directory: &Path, found: &mut HashMap<String, Source>) {
    for (key, inner) in table.iter().filter_map(|(key, value)| Some((key, value.as_table()?))) {
        if let Some(Value::String(path)) = inner.get("path")
            && let outside @ Source::Elsewhere(_) =
                Source::of_directory(&directory.join(path).to_string_lossy())
        {
            let name = inner.get("package").and_then(Value::as_str).unwrap_or(key);
            found.entry(name.into()).or_insert(outside);
        }
        add_paths(inner, directory, found);
    }
}
