//! Which directories the `workspaces` of a `package.json` name.

use std::collections::BTreeMap;

use globset::GlobSet;
use serde_json::Value;

use super::declared::{Object, read_manifest};
use super::node::name_at;
use crate::ecosystem::npm::manifest::member_patterns;
use crate::finding::Finding;
use crate::lock::{Project, Refusal, Source, globs, is_obeyed_instead, may_hold, normalized};
use crate::text::quoted;

pub struct Patterns {
    texts: Vec<String>,
    included: GlobSet,
    /// Wherever in the list they stand.
    excluded: GlobSet,
}

impl Patterns {
    /// `list` is the `workspaces` of a manifest, or pnpm's `packages`.
    pub fn of(list: Option<&Value>) -> Result<Self, Refusal> {
        let directory = |text: &str| normalized(text.trim_start_matches('/'));
        let (texts, negated) = listed(list);
        if let Some(text) = texts.iter().chain(&negated).find(|text| text.contains('(')) {
            return Err(Self::refuse(text));
        }
        if texts.len() + negated.len() > 1000 {
            return Err(Refusal::Limit("1,000 patterns of workspaces"));
        }
        let texts = Vec::from_iter(texts.into_iter().map(directory));
        let negated = negated.into_iter().map(directory);
        let excluded = globs(negated.filter(|text| !texts.contains(text)))?;
        Ok(Self { included: globs(texts.iter().cloned())?, excluded, texts })
    }

    pub fn refuse(pattern: &str) -> Refusal {
        format!("its project has the workspace {}, a pattern that is not read", quoted(pattern))
            .into()
    }

    pub fn name(&self, directory: &str) -> bool {
        // A wildcard matches no hidden directory.
        let is_hidden = |part: &str| {
            part.starts_with('.') && !self.texts.iter().any(|text| text.contains(part))
        };
        !directory.is_empty()
            && self.included.is_match(directory)
            && !self.excluded.is_match(directory)
            && !directory.split('/').any(|part| part == "node_modules" || is_hidden(part))
    }

    pub fn directories(&self, project: &Project, manifest: &str) -> Vec<String> {
        let found = self.texts.iter().flat_map(|text| project.directories(text, manifest));
        found.filter(|directory| self.name(directory)).collect()
    }
}

/// The patterns that include, and those that exclude, without their `!`.
fn listed(list: Option<&Value>) -> (Vec<&str>, Vec<&str>) {
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    for text in member_patterns(list) {
        let bare = text.trim_start_matches('!');
        if (text.len() - bare.len()) % 2 == 1 { &mut excluded } else { &mut included }.push(bare);
    }
    (included, excluded)
}

/// Whether some installer may take `directory` for a member of the workspace with this `list`.
pub fn may_name(list: Option<&Value>, directory: &str) -> bool {
    let (members, excluded) = listed(list);
    may_hold(&members, &excluded, directory)
}

/// In a workspace, an installer obeys the `lock` of its root.
pub fn workspace_above(project: &Project, lock: &str) -> Option<Finding> {
    for (up, down) in project.above() {
        let manifest = read_manifest(project, &up).unwrap_or_default().unwrap_or_default();
        if may_name(manifest.get("workspaces"), &down) {
            return Some(is_obeyed_instead(&up, lock));
        }
    }
    None
}

/// The manifests of the root and of its workspaces, by directory.
pub fn members(
    project: &Project,
    root: Option<&Object>,
) -> Result<BTreeMap<String, Object>, Refusal> {
    let Some(root) = root else { return Ok(BTreeMap::new()) };
    let mut members = BTreeMap::from([(String::new(), root.clone())]);
    for directory in Patterns::of(root.get("workspaces"))?.directories(project, "package.json") {
        members.extend(read_manifest(project, &directory)?.map(|manifest| (directory, manifest)));
    }
    Ok(members)
}

/// What lies in `node_modules` is no part of the project.
pub fn place(project: &Project, path: &str) -> Source {
    match name_at(path) {
        Some(_) => Source::Elsewhere(path.into()),
        None => project.place(path),
    }
}
