//! The manifests that Yarn reads, which are not quite those of npm.
//!
//! Yarn asks the registry for what a workspace needs and the lock file lacks, and takes a workspace
//! in place of an entry. So one too few is as bad as one too many.

use std::collections::BTreeMap;

use serde_json::Value;

use super::super::declared::{self, Object};
use super::super::workspaces::Patterns;
use crate::ecosystem::npm::manifest::member_patterns;
use crate::lock::{Project, Refusal, joined, normalized};
use crate::text::quoted;

/// Yarn reads this where there is no `package.json`.
const OWN_MANIFEST: &str = "yarn.json";

pub fn read_manifest(project: &Project, directory: &str) -> Result<Option<Object>, Refusal> {
    let own = normalized(&joined(directory, OWN_MANIFEST));
    match declared::read_manifest(project, directory)? {
        None if project.find(&own).is_some() => {
            Err(format!("its project has the manifest {}, which is not read", quoted(&own)).into())
        }
        manifest => Ok(manifest),
    }
}

/// The manifests of the root and of its workspaces, by directory.
pub fn members(
    project: &Project,
    root: Option<&Object>,
) -> Result<BTreeMap<String, Object>, Refusal> {
    let Some(root) = root else { return Ok(BTreeMap::new()) };
    let patterns = Patterns::of(Some(&plain_patterns(project, root)?.into()))?;
    let mut members = BTreeMap::from([(String::new(), root.clone())]);
    let is_release = |manifest: &Object| {
        let has = |key| manifest.get(key).is_some_and(|own| *own != "" && *own != Value::Null);
        has("name") && has("version")
    };
    for file in ["package.json", OWN_MANIFEST] {
        for directory in patterns.directories(project, file) {
            let manifest = read_manifest(project, &directory)?.filter(is_release);
            members.extend(manifest.map(|manifest| (directory, manifest)));
        }
    }
    Ok(members)
}

/// What [`Patterns`] must be given to find the workspaces of `root`.
fn plain_patterns<'a>(project: &Project, root: &'a Object) -> Result<Vec<&'a str>, Refusal> {
    let mut files = project.root().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let has_marked_name = files.any(|file| file.file_name().as_encoded_bytes().starts_with(b"!"));
    let mut plain = Vec::new();
    for pattern in member_patterns(root.get("workspaces")) {
        // Yarn knows no negation, and takes the mark for part of a name.
        let is_marked = pattern.starts_with('!');
        if is_marked && !has_marked_name {
            continue;
        } else if is_marked || !is_plain(pattern) {
            return Err(Patterns::refuse(pattern));
        }
        plain.push(pattern);
        plain.extend(pattern.trim_end_matches('/').strip_suffix("/**"));
    }
    Ok(plain)
}

/// Whether Yarn's matcher and ours agree on `pattern`.
fn is_plain(pattern: &str) -> bool {
    let is_list = |rest: &str| {
        let inside = rest.split_once('}').unwrap_or_default().0;
        inside.contains(',') && !inside.contains(['.', '/'])
    };
    let may_be_hidden = |part: &str| part.starts_with('.') && part.contains(['*', '?', '{']);
    !pattern.starts_with('/')
        && !pattern.contains(['[', '\\'])
        && !pattern.contains("node_modules")
        && pattern.split('{').skip(1).all(is_list)
        && !pattern.split('/').any(may_be_hidden)
}
