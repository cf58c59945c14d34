//! Cargo's configuration can put other code in a locked crate's place, and leave the lock file as it is.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::finding::{Code, Finding};
use crate::lock::toml::{canonical, tables, text};
use crate::lock::{Project, Refusal, fault, joined, unreadable};
use crate::text::quoted;

#[derive(Default)]
pub struct Config {
    /// The directories of vendored crates, by name and version.
    vendored: HashMap<(String, String), Vec<PathBuf>>,
    /// The directory and the name of each patch by path.
    pub patches: Vec<(String, String)>,
    pub faults: Vec<Finding>,
    read: HashSet<String>,
}

impl Config {
    /// Cargo reads one in the project's directory, and in each above it.
    pub fn around(project: &Project) -> Result<Self, Refusal> {
        let mut config = Self::default();
        for directory in [String::new()].into_iter().chain(project.above().map(|(up, _)| up)) {
            config.add_directory(project, directory)?;
        }
        Ok(config)
    }

    /// Run in a member, Cargo reads those on the way there too.
    pub fn add_down_to(&mut self, project: &Project, member: &str) -> Result<(), Refusal> {
        let member = format!("{member}/");
        let mut ends = member.match_indices('/').filter(|&(at, _)| at > 0);
        ends.try_for_each(|(at, _)| self.add_directory(project, member[..=at].into()))
    }

    /// `directory` is empty, or ends in a slash.
    fn add_directory(&mut self, project: &Project, directory: String) -> Result<(), Refusal> {
        for name in [".cargo/config", ".cargo/config.toml"] {
            let path = format!("{directory}{name}");
            if self.read.insert(path.clone())
                && let Some(table) = project.read_toml(&path)?
            {
                self.add(project, &table, &directory, &path)?;
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        project: &Project,
        table: &Table,
        directory: &str,
        path: &str,
    ) -> Result<(), Refusal> {
        let mut replaces = |key: &str, value: &Value| {
            let message = format!("{} in {} can replace any crate", quoted(key), quoted(path));
            self.faults.push(fault(
                Code::UnpinnedSource,
                message,
                &format!("{path}#{key}"),
                &canonical(value),
            ));
        };
        for (key, value) in
            table.iter().filter(|(key, _)| ["paths", "include"].contains(&key.as_str()))
        {
            replaces(key, value);
        }
        let sources = Vec::from_iter(tables(table, "source").flatten());
        for (name, source) in &sources {
            // One with `replace-with` only names a Git dependency that is vendored.
            if source.get("git").is_some() && source.get("replace-with").is_none() {
                replaces(&format!("source.{name}"), source);
            }
        }
        for vendor in sources.iter().filter_map(|(_, source)| source.get("directory")?.as_str()) {
            self.add_vendored(project, &Path::new(directory).join(vendor))?;
        }
        self.patches.extend(path_dependencies(table, directory));
        Ok(())
    }

    /// Cargo knows a vendored crate by its manifest, whatever its directory is called.
    fn add_vendored(&mut self, project: &Project, vendor: &Path) -> Result<(), Refusal> {
        let Some(real) = project.find(vendor) else { return Ok(()) };
        for entry in real.read_dir().map_err(|_| unreadable(vendor))? {
            let entry = entry.map_err(|_| unreadable(vendor))?;
            let path = vendor.join(entry.file_name()).join("Cargo.toml");
            let Some(manifest) = project.read_toml(&path)? else { continue };
            let package = tables(&manifest, "package").chain(tables(&manifest, "project")).next();
            let stated = package.map(|package| (text(package, "name"), text(package, "version")));
            let (name, version) = stated
                .filter(|(_, version)| !version.is_empty())
                .ok_or_else(|| unreadable(&path))?;
            self.vendored.entry(key(name, version)).or_default().push(entry.path());
        }
        Ok(())
    }

    pub fn vendored(&self, name: &str, version: &str) -> impl Iterator<Item = PathBuf> + use<'_> {
        self.vendored.get(&key(name, version)).into_iter().flatten().cloned()
    }
}

/// Cargo trims a version, and may ignore what follows a `+`.
fn key(name: &str, version: &str) -> (String, String) {
    (name.into(), version.split('+').next().unwrap_or_default().trim().into())
}

/// Each one's directory and name, for a manifest or a configuration in `directory`.
pub fn path_dependencies(table: &Table, directory: &str) -> Vec<(String, String)> {
    let inner = |key| tables(table, key).flat_map(Table::values).filter_map(Value::as_table);
    let holders = [table].into_iter().chain(tables(table, "workspace")).chain(inner("target"));
    let lists =
        holders.flatten().filter(|(key, _)| key.ends_with("dependencies") || *key == "replace");
    let dependencies =
        lists.filter_map(|(_, list)| list.as_table()).chain(inner("patch")).flatten();
    let of_path = |(key, dependency): (&String, &Value)| {
        let name = dependency.get("package").and_then(Value::as_str).unwrap_or(key);
        Some((joined(directory, dependency.get("path")?.as_str()?), name.into()))
    };
    dependencies.filter_map(of_path).collect()
}
