//! `Cargo.lock` does not say where a path dependency lies, but the manifests beside it do.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use toml::{Table, Value};
use walkdir::{DirEntry, WalkDir};

use super::entry::Source;

/// What the manifests of a project say of the packages that have no source.
#[derive(Default)]
pub struct Manifests {
    /// The packages that have a manifest in the project.
    inside: HashSet<String>,
    /// By name, the path dependencies that lead out of it.
    outside: HashMap<String, Source>,
}

impl Manifests {
    /// `None` if `root` has no manifest of its own.
    pub fn under(root: &Path) -> Option<Self> {
        if !root.join("Cargo.toml").is_file() {
            return None;
        }
        let may_hold_members = |entry: &DirEntry| {
            let is_cache =
                || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
            let name = entry.file_name();
            entry.depth() == 0 || !(name == ".git" || name == "node_modules" || is_cache())
        };
        let files =
            WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(may_hold_members);
        let mut all = Self::default();
        for file in
            files.flatten().filter(|file| file.file_name() == "Cargo.toml" && file.path().is_file())
        {
            let manifest: Option<Table> =
                std::fs::read_to_string(file.path()).ok().and_then(|text| text.parse().ok());
            let directory = file.path().parent().and_then(|parent| parent.strip_prefix(root).ok());
            if let (Some(manifest), Some(directory)) = (manifest, directory) {
                let name =
                    manifest.get("package").and_then(|package| package.get("name")?.as_str());
                all.inside.extend(name.map(String::from));
                add_paths(&manifest, directory, &mut all.outside);
            }
        }
        Some(all)
    }

    /// A package can also come in through a symlink, Cargo's configuration, or another from outside.
    pub fn source_of(&self, name: &str) -> Source {
        match self.outside.get(name) {
            Some(source) => source.clone(),
            None if self.inside.contains(name) => Source::Member,
            None => Source::Elsewhere("a directory outside the project".into()),
        }
    }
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
