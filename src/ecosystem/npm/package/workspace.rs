//! The workspace around a package, and the ranges that it stands in for when publishing.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::files::read_manifest;
use super::glob::{Glob, Names};
use super::json::PackageJson;
use super::yaml;
use crate::ecosystem::npm::manifest::member_patterns;
use crate::source::{CommitFiles, Unread, parents};

/// The search for members ends here, and ranges that it did not resolve stay as they are.
const MAX_DIRECTORIES: usize = 200_000;

/// The version of each member by its name. A name that two members give different ones has none.
type Versions = FxHashMap<String, Option<String>>;

pub struct Workspace {
    /// From the root of the commit, with a final slash unless it is empty.
    pub root: Vec<u8>,
    /// Whether `pnpm-workspace.yaml` declares it, of which npm knows nothing.
    pub is_pnpm: bool,
    members: Vec<Glob>,
    /// Once a range has needed one.
    versions: Option<Versions>,
    /// `pnpm-workspace.yaml`, or `.yarnrc.yml` once a catalog has needed it.
    settings: Option<Value>,
    /// The root's, in which Bun keeps its catalogs.
    manifest: Value,
}

impl Workspace {
    /// The nearest one that has `directory` as its root or as a member.
    pub fn around(commit: &mut CommitFiles, directory: &[u8]) -> Result<Option<Self>, Unread> {
        let mut declared = Vec::new();
        for root in parents(directory).rev() {
            let settings = commit.read(&[root, b"pnpm-workspace.yaml"].concat());
            declared.push((root, settings, read_manifest(commit, root)));
        }
        for (root, settings, manifest) in declared {
            let settings = settings?.and_then(|text| yaml::parse(&text));
            let manifest = manifest?.map(|json| json.value).unwrap_or_default();
            let listed = settings.as_ref().unwrap_or(&manifest["workspaces"]);
            if listed.is_null() {
                continue;
            }
            let patterns = member_patterns(Some(listed));
            let glob = |pattern: &str| Glob::new(pattern.replace("./", "").trim_end_matches('/'));
            let (members, is_pnpm) = (patterns.into_iter().map(glob).collect(), settings.is_some());
            let workspace =
                Self { root: root.into(), is_pnpm, members, versions: None, settings, manifest };
            if root == directory || workspace.has_member(directory) {
                return Ok(Some(workspace));
            }
        }
        Ok(None)
    }

    fn has_member(&self, directory: &[u8]) -> bool {
        let path = Names::of(&String::from_utf8_lossy(&directory[self.root.len()..]));
        let mut matching = self.members.iter().filter(|glob| glob.matches(&path, false)).peekable();
        matching.peek().is_some() && matching.all(|glob| !glob.is_negated)
    }

    fn may_have_member_under(&self, directory: &[u8]) -> bool {
        let path = &directory[self.root.len()..directory.len() - 1];
        let path = Names::of(&String::from_utf8_lossy(path));
        self.members.iter().any(|glob| !glob.is_negated && glob.matches(&path, true))
    }

    fn read_versions(&self, commit: &mut CommitFiles) -> Result<Versions, Unread> {
        let (mut pending, mut manifests) = (vec![self.root.clone()], Vec::new());
        for _ in 0..MAX_DIRECTORIES {
            let Some(directory) = pending.pop() else { break };
            if directory == self.root || self.has_member(&directory) {
                manifests.push(read_manifest(commit, &directory));
            }
            for (name, node) in commit.entries(&directory)? {
                let inner = [&directory[..], &name, b"/"].concat();
                if node.is_tree() && name != b"node_modules" && self.may_have_member_under(&inner) {
                    pending.push(inner);
                }
            }
        }
        let mut versions = FxHashMap::default();
        for manifest in manifests {
            let Some((name, version)) = manifest?.and_then(name_and_version) else { continue };
            let known = versions.entry(name).or_insert_with(|| Some(version.clone()));
            known.take_if(|known| *known != version);
        }
        Ok(versions)
    }

    /// What `catalog:NAME` stands for, as the range of `dependency`.
    pub fn catalog_range(
        &mut self,
        commit: &mut CommitFiles,
        dependency: &str,
        name: &str,
    ) -> Result<Option<String>, Unread> {
        if self.settings.is_none() {
            let text = commit.read(&[&self.root[..], b".yarnrc.yml"].concat())?;
            self.settings = Some(text.and_then(|text| yaml::parse(&text)).unwrap_or_default());
        }
        let settings = self.settings.as_ref().unwrap_or(&Value::Null);
        let range = |holder: &Value| {
            let catalog = match name.trim() {
                "" | "default" => holder.get("catalog").unwrap_or(&holder["catalogs"]["default"]),
                name => &holder["catalogs"][name],
            };
            catalog[dependency].as_str().map(String::from)
        };
        let of_bun = [&self.manifest["workspaces"], &self.manifest];
        let of_bun = of_bun.into_iter().filter(|_| !self.is_pnpm);
        Ok([settings].into_iter().chain(of_bun).find_map(range))
    }

    /// What `workspace:RANGE` becomes, as the range of `dependency` of the package in `directory`.
    pub fn member_range(
        &mut self,
        commit: &mut CommitFiles,
        directory: &[u8],
        dependency: &str,
        range: &str,
    ) -> Result<Option<String>, Unread> {
        let spell = |name: &str, range: String| match name == dependency {
            true => range,
            false => format!("npm:{name}@{range}"),
        };
        if range.starts_with("./") || range.starts_with("../") {
            let manifest = read_manifest(commit, &[directory, range.as_bytes(), b"/"].concat())?;
            let member = manifest.and_then(name_and_version);
            return Ok(member.map(|(name, version)| spell(&name, version)));
        }
        let (name, operator) = range.rsplit_once('@').unwrap_or((dependency, range));
        let operator = match operator {
            "" | "*" => "",
            "^" | "~" | ">=" | ">" | "<=" | "<" => operator,
            _ if range.contains('@') => return Ok(Some(format!("npm:{range}"))),
            // Yarn's path from the root of the workspace.
            _ if range.contains('/') => "",
            _ => return Ok(Some(range.replace("workspace:", ""))),
        };
        if self.versions.is_none() {
            self.versions = Some(self.read_versions(commit)?);
        }
        let version = self.versions.as_ref().and_then(|versions| versions.get(name)?.as_ref());
        Ok(version.map(|version| spell(name, format!("{operator}{version}"))))
    }
}

fn name_and_version(PackageJson { value: manifest, .. }: PackageJson) -> Option<(String, String)> {
    Some((manifest["name"].as_str()?.into(), manifest["version"].as_str()?.into()))
}
