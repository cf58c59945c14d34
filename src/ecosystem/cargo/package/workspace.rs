//! A package of the commit, with what it inherits from its workspace.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::dependencies::{self, of_build};
use super::table::{self, Table, section, text_at, texts, value_at};
use crate::source::{CommitFiles, Unread, display, join, parents};

/// The directory of each package of the commit, and those that it needs whatever features are on.
pub type Needs = BTreeMap<String, (Vec<u8>, BTreeSet<String>)>;

/// Directories are from the root of the commit, with a final slash unless they are empty.
pub struct Project {
    pub directory: Vec<u8>,
    /// After inheritance.
    pub manifest: Table,
    /// Without a workspace, a package is its own root.
    pub root_directory: Vec<u8>,
    pub root: Table,
}

impl Project {
    pub fn new(
        commit: &mut CommitFiles,
        directory: &[u8],
        manifest: Table,
    ) -> Result<Self, Unread> {
        let (root_directory, root) = find_root(commit, directory, &manifest)?
            .unwrap_or_else(|| (directory.to_vec(), manifest.clone()));
        let mut project = Self { directory: directory.to_vec(), manifest, root_directory, root };
        project.inherit();
        Ok(project)
    }

    /// Those of each package that its build reaches by a path.
    pub fn needs_of_members(&self, commit: &mut CommitFiles) -> Result<Needs, Unread> {
        let (mut needs, mut outcome) = (BTreeMap::new(), Ok(()));
        let mut pending = vec![(self.directory.clone(), of_build(self.manifest.clone()))];
        let inheritable = &self.root.get("workspace").unwrap_or(&Value::Null)["dependencies"];
        while let Some((from, dependencies)) = pending.pop() {
            for (name, dependency) in dependencies {
                let Some(path) = dependency.get("path").and_then(Value::as_str) else { continue };
                // An inherited path is from the root.
                let places = [&from, &self.root_directory].map(|base| join(base, path.as_bytes()));
                for directory in places.into_iter().flatten().map(with_slash) {
                    if needs.contains_key(&name) {
                        break;
                    }
                    let read =
                        table::read(commit, &directory).map_err(|unread| outcome = Err(unread));
                    let mut manifest = read.unwrap_or_default().unwrap_or_default();
                    if text_at(&manifest, "package", "name") != Some(&name) {
                        continue;
                    }
                    dependencies::inherit(&mut manifest, inheritable);
                    let own = of_build(manifest);
                    let always =
                        own.iter().filter(|one| one.1.get("optional") != Some(&json!(true)));
                    let always = always.map(|(name, _)| name.clone()).collect();
                    needs.insert(name.clone(), (directory.clone(), always));
                    pending.push((directory, own));
                }
            }
        }
        outcome.map(|()| needs)
    }

    /// The resolver that the workspace builds with.
    pub fn resolver(&self) -> &str {
        let edition = match value_at(&self.root, "package", "edition") {
            Some(Value::Object(_)) => {
                self.root.get("workspace").map(|workspace| &workspace["package"]["edition"])
            }
            edition => edition,
        };
        text_at(&self.root, "workspace", "resolver")
            .or(text_at(&self.root, "package", "resolver"))
            .unwrap_or(default_resolver(edition))
    }

    /// Whether Cargo before 1.51 would refuse it, whatever a crate says of its own age.
    pub fn needs_newer_cargo(&self) -> bool {
        self.resolver() != "1" || text_at(&self.manifest, "package", "edition") >= Some("2021")
    }

    fn inherit(&mut self) {
        let workspace = self.root.get("workspace").unwrap_or(&Value::Null);
        let to_root =
            "../".repeat(parents(&self.directory).count() - 1) + &display(&self.root_directory);
        for (key, value) in section(&mut self.manifest, "package").into_iter().flatten() {
            if key != "metadata"
                && value["workspace"] == true
                && let Some(inherited) = workspace["package"].get(key)
            {
                *value = match (key.as_str(), inherited) {
                    ("readme", Value::Bool(true)) => format!("{to_root}README.md").into(),
                    ("readme" | "license-file", Value::String(path)) => {
                        format!("{to_root}{path}").into()
                    }
                    _ => inherited.clone(),
                };
            }
        }
        if value_at(&self.manifest, "lints", "workspace") == Some(&json!(true)) {
            self.manifest["lints"] = workspace.get("lints").cloned().unwrap_or(json!({}));
        }
        if let Some(lints) = section(&mut self.manifest, "lints") {
            lints.remove("workspace");
        }
        dependencies::inherit(&mut self.manifest, &workspace["dependencies"]);
    }
}

/// The directories of the packages that building the one in `directory` reaches by a path.
pub fn path_dependencies(
    commit: &mut CommitFiles,
    directory: &[u8],
) -> Result<BTreeSet<Vec<u8>>, Unread> {
    let manifest = table::read(commit, directory)?.unwrap_or_default();
    let members = Project::new(commit, directory, manifest)?.needs_of_members(commit)?;
    Ok(members.into_values().map(|(directory, _)| directory).collect())
}

/// The directory of the workspace of the package in `directory`, or else its own.
pub fn workspace_root(commit: &mut CommitFiles, directory: &[u8]) -> Result<Vec<u8>, Unread> {
    let manifest = table::read(commit, directory)?.unwrap_or_default();
    Ok(Project::new(commit, directory, manifest)?.root_directory)
}

/// The keys of the readme and the licence that the package in `directory` names or inherits, each
/// with its path from the root of the commit.
pub fn copied_texts(
    commit: &mut CommitFiles,
    directory: &[u8],
) -> Result<Vec<(&'static str, Vec<u8>)>, Unread> {
    let manifest = table::read(commit, directory)?.unwrap_or_default();
    let manifest = Project::new(commit, directory, manifest)?.manifest;
    let path = |key| Some((key, join(directory, text_at(&manifest, "package", key)?.as_bytes())?));
    Ok(["readme", "license-file"].into_iter().filter_map(path).collect())
}

pub fn default_resolver(edition: Option<&Value>) -> &'static str {
    match edition.and_then(Value::as_str) {
        None | Some("2015" | "2018") => "1",
        Some("2021") => "2",
        Some(_) => "3",
    }
}

/// The directory and the manifest of a workspace.
type Root = (Vec<u8>, Table);

/// `None` unless it is another manifest than the package's `own`.
fn find_root(
    commit: &mut CommitFiles,
    directory: &[u8],
    own: &Table,
) -> Result<Option<Root>, Unread> {
    if own.contains_key("workspace") {
        return Ok(None);
    } else if let Some(path) = text_at(own, "package", "workspace") {
        return named_root(commit, directory, path);
    }
    // All at once, so that a blobless clone learns of them in one round.
    let above = parents(directory).rev().skip(1);
    let above: Vec<_> = above.map(|parent| Ok((parent, table::read(commit, parent)?))).collect();
    for found in above {
        let (parent, Some(outer)) = found? else { continue };
        if let Some(workspace) = outer.get("workspace") {
            let lists = |key| {
                let mut paths =
                    texts(workspace.get(key)).filter_map(|path| join(parent, path.as_bytes()));
                paths.any(|path| directory.starts_with(&with_slash(path)))
            };
            if !lists("exclude") || lists("members") {
                return Ok(Some((parent.to_vec(), outer)));
            }
        } else if let Some(path) = text_at(&outer, "package", "workspace") {
            return named_root(commit, parent, path);
        }
    }
    Ok(None)
}

fn named_root(commit: &mut CommitFiles, from: &[u8], path: &str) -> Result<Option<Root>, Unread> {
    let Some(root) = join(from, path.as_bytes()).map(with_slash) else { return Ok(None) };
    Ok(table::read(commit, &root)?.map(|manifest| (root, manifest)))
}

fn with_slash(mut directory: Vec<u8>) -> Vec<u8> {
    directory.extend((!directory.is_empty()).then_some(b'/'));
    directory
}
