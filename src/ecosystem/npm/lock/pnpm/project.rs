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
use crate::text::quoted;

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
    let mut members = BTreeMap::new();
    if workspace.is_none() {
        faults.extend(workspace_above(project));
        members.extend(linked_neighbours(project, importers));
    }
    let is_on_disk = root.is_some() || workspace.is_some();
    let workspace = workspace.unwrap_or_default();

    let patterns = Patterns::of(workspace.get("packages"))?;
    let mut has_unread_manifest = false;
    for (key, importer) in importers {
        let directory = normalized(key);
        if !is_on_disk {
            members.insert(directory, own_word(importer));
        } else if directory.is_empty() || patterns.name(&directory) {
            if let Some(manifest) = read_manifest(project, &directory)? {
                members.insert(directory, manifest);
            } else if let Some(finding) = unread_manifest(project, &directory, importer) {
                has_unread_manifest = true;
                faults.push(finding);
                members.insert(directory, own_word(importer));
            }
        }
    }
    if !is_on_disk || has_unread_manifest {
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
    // pnpm 8 writes no checksum, and a later one only if the file has hooks.
    let pnpmfiles = [project.read(".pnpmfile.cjs")?, project.read(".pnpmfile.mjs")?];
    let content = pnpmfiles.into_iter().flatten().reduce(|first, second| first + &second);
    let content = content.map(|text| text.replace("\r\n", "\n").into());
    if let Some(checksum) = top.get("pnpmfileChecksum").or(content.as_ref()) {
        let message = "the project's pnpmfile can change what pnpm installs".into();
        faults.push(fault(Code::UnpinnedSource, message, "pnpmfileChecksum", &canonical(checksum)));
    }
    for (package, locked) in members_of(top.get("patchedDependencies")) {
        faults.push(patch(project, package, locked, locked["path"].as_str())?);
    }
    Ok((Rules { wishes, extensions }, faults))
}

/// pnpm also reads a manifest in YAML or JSON5. The accept line covers all of `importer`.
fn unread_manifest(project: &Project, directory: &str, importer: &Value) -> Option<Finding> {
    let paths = ["package.yaml", "package.json5"].map(|name| joined(directory, name));
    let path = paths.into_iter().find(|path| project.find(path).is_some())?;
    let message =
        format!("{} is not read, so only the lock file says what it needs", quoted(&path));
    Some(fault(Code::UnpinnedSource, message, &path, &canonical(importer)))
}

/// Where each member of a workspace has its own lock file, that links the others from outside. Each
/// is a source to accept, and gives only its name and its version here.
fn linked_neighbours(project: &Project, importers: &Object) -> Vec<(String, Object)> {
    let links = importers.get(".").into_iter().flat_map(links).map(|(_, path)| normalized(path));
    let neighbours = links.filter(|path| path.starts_with("..") && project.is_in_work_tree(path));
    let named = neighbours.filter_map(|path| {
        let mut manifest = read_manifest(project, &path).ok()??;
        manifest.retain(|key, _| key == "name" || key == "version");
        Some((path, manifest))
    });
    named.collect()
}

/// Each name that `importer` links, with the path from its directory.
fn links(importer: &Value) -> impl Iterator<Item = (&String, &str)> {
    let all = members_of(Some(importer)).flat_map(|(_, group)| members_of(Some(group)));
    all.filter_map(|(name, one)| Some((name, one["version"].as_str()?.strip_prefix("link:")?)))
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
        for (name, path) in links(importer) {
            let member = members.get_mut(&normalized(&joined(from, path)));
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
        let mut finding = is_obeyed_instead(&up, super::NAME);
        let npmrc = project.read(joined(&up, ".npmrc")).unwrap_or_default().unwrap_or_default();
        if npmrc.contains("shared-workspace-lockfile") {
            finding.message += ", unless it takes `shared-workspace-lockfile` from `.npmrc`";
            finding = finding.hint(format!(
                "put `sharedWorkspaceLockfile: false` into {WORKSPACE}, or record this with --write-accept FILE"
            ));
        }
        return may_be_obeyed.then_some(finding);
    }
    None
}
