//! What the files around `pnpm-lock.yaml` ask for.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::super::declared::{Object, members_of, read_manifest, text};
use super::super::node::patch;
use super::super::spec::split_name;
use super::super::wishes::Wishes;
use super::super::workspaces::{Patterns, may_name};
use super::fields::TOOLS;
use super::links::Rules;
use crate::ecosystem::npm::package::yaml;
use crate::finding::{Code, Finding};
use crate::lock::toml::canonical;
use crate::lock::{Project, Refusal, fault, is_obeyed_instead, joined, normalized, unreadable};

const WORKSPACE: &str = "pnpm-workspace.yaml";

/// The rules for the lock file `top`, and what needs a review before it is installed.
pub fn rules(
    project: &Project,
    top: &Object,
    importers: &Object,
) -> Result<(Rules, Vec<Finding>), Refusal> {
    let root = read_manifest(project, "")?;
    let workspace = read_workspace(project, "")?;
    let mut faults = Vec::new();
    if workspace.is_none() {
        faults.extend(workspace_above(project));
    }
    let is_on_disk = root.is_some() || workspace.is_some();
    let workspace = workspace.unwrap_or_default();

    let patterns = Patterns::of(workspace.get("packages"))?;
    let mut members = BTreeMap::new();
    for (key, importer) in importers {
        let directory = normalized(key);
        if !is_on_disk {
            members.insert(directory, own_word(importer));
        } else if directory.is_empty() || patterns.name(&directory) {
            members
                .extend(read_manifest(project, &directory)?.map(|manifest| (directory, manifest)));
        }
    }
    if !is_on_disk {
        name_by_links(&mut members, importers);
    }
    let mut wishes = Wishes::new(members, &[if is_on_disk { &workspace } else { top }]);
    if !importers.values().any(super::has_tools) {
        wishes.add_overrides(top.get("overrides"), &[])?;
    }

    let in_manifest = root.as_ref().and_then(|root| root.get("pnpm")?.as_object());
    let mut extensions = BTreeMap::<_, Vec<_>>::new();
    for settings in in_manifest.into_iter().chain([&workspace]) {
        // Without its checksum, pnpm applied none.
        let applied = settings
            .get("packageExtensions")
            .filter(|_| top.contains_key("packageExtensionsChecksum"));
        for (key, extension) in members_of(applied) {
            extensions
                .entry(split_name(key).0.into())
                .or_default()
                .extend(extension.as_object().cloned());
        }
        for (name, value) in members_of(settings.get("configDependencies")) {
            let message = "a plugin in `configDependencies` can change what pnpm installs".into();
            faults.push(fault(Code::UnpinnedSource, message, name, &canonical(value)));
        }
    }
    if let Some(checksum) = top.get("pnpmfileChecksum") {
        let message = "the project's pnpmfile can change what pnpm installs".into();
        faults.push(fault(Code::UnpinnedSource, message, "pnpmfileChecksum", &canonical(checksum)));
    }
    for (package, locked) in members_of(top.get("patchedDependencies")) {
        faults.push(patch(project, package, locked, locked["path"].as_str())?);
    }
    Ok((Rules { wishes, extensions }, faults))
}

/// The manifest that an importer says it has.
fn own_word(importer: &Value) -> Object {
    let groups = members_of(Some(importer)).filter(|(key, _)| key.ends_with("ependencies"));
    let specs = groups.flat_map(|(key, group)| {
        // Nothing may stand in for one of pnpm's own tools.
        let is_tool = TOOLS.names().any(|name| name == key);
        members_of(Some(group)).map(move |(name, one)| {
            (name.clone(), if is_tool { json!("*") } else { one["specifier"].clone() })
        })
    });
    Object::from_iter([("dependencies".into(), Object::from_iter(specs).into())])
}

/// With no manifest to say so, a member has the name under which another links it.
fn name_by_links(members: &mut BTreeMap<String, Object>, importers: &Object) {
    for (from, importer) in importers {
        for (name, one) in members_of(Some(importer)).flat_map(|(_, group)| members_of(Some(group)))
        {
            let path = one["version"].as_str().and_then(|version| version.strip_prefix("link:"));
            let member = path.and_then(|path| members.get_mut(&normalized(&joined(from, path))));
            if let Some(member) = member.filter(|member| text(member, "name").is_empty()) {
                member.insert("name".into(), json!(name));
            }
        }
    }
}

fn read_workspace(project: &Project, directory: &str) -> Result<Option<Object>, Refusal> {
    let path = joined(directory, WORKSPACE);
    let Some(text) = project.read(&path)? else { return Ok(None) };
    let is_blank = text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'));
    match yaml::parse(text.as_bytes()) {
        Some(Value::Object(settings)) => Ok(Some(settings)),
        _ if is_blank => Ok(Some(Object::new())),
        _ => Err(unreadable(path)),
    }
}

/// pnpm goes by the nearest workspace file, and obeys the lock file beside that.
fn workspace_above(project: &Project) -> Option<Finding> {
    for (up, down) in project.above() {
        let may_be_obeyed = match read_workspace(project, &up) {
            Ok(None) => continue,
            // To pnpm 8, a blank file names every directory.
            Ok(Some(workspace)) => {
                text(&workspace, "sharedWorkspaceLockfile") != "false"
                    && (workspace.is_empty() || may_name(workspace.get("packages"), &down))
            }
            Err(_) => true,
        };
        return may_be_obeyed.then(|| is_obeyed_instead(&up, super::NAME));
    }
    None
}
