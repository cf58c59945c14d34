//! `bun.lock`, from version 1.
//!
//! An entry's key is its place, as `parent/name`. Bun gives each dependency the nearest entry of its
//! name, whatever that holds, and takes commands from the lock file.

mod jsonc;
mod package;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use self::package::{DIRECTORY, PACKAGE, Package, installed, is_readable};
use super::aliases::Aliases;
use super::declared::{Declared, Need, Object, Role, members_of, read_manifest, text};
use super::git::{self, Installer, Naming};
use super::node::{patch, unknown_fields};
use super::repeated::{Repeated, wrong_bin_directory};
use super::spec::Spec;
use super::wishes::{Asker, Target, Wishes, names_in, unmet};
use super::workspaces::{members, place, workspace_above};
use crate::ecosystem::npm::REGISTRY;
use crate::ecosystem::npm::manifest::texts_in;
use crate::fields::{Table, no_claim, proven};
use crate::finding::{Code, Finding};
use crate::lock::toml::canonical;
use crate::lock::{
    Entry, Format, LockText, Placed, Project, Refusal, Source, fault, limit_entries,
};
use crate::text::quoted;

const NAME: &str = "bun.lock";
const MANIFEST_DECIDES: &str = "the manifest decides, where there is one";

pub const FORMAT: Format = Format {
    name: NAME,
    has_name: |name| name == NAME,
    recognizes: looks_like_it,
    read,
    tables: &[TOP, WORKSPACE, PACKAGE, DIRECTORY],
};

const TOP: &Table = &Table {
    name: "the lock file",
    proven: [
        proven("lockfileVersion"),
        proven("workspaces"),
        proven("packages"),
        proven("trustedDependencies"),
        proven("patchedDependencies"),
    ],
    no_claim: &[
        no_claim(&["overrides", "catalog", "catalogs"], MANIFEST_DECIDES),
        no_claim(&["configVersion"], "it only chooses the layout of `node_modules`"),
    ],
};

const WORKSPACE: &Table = &Table {
    name: "a workspace",
    proven: [proven("name"), proven("bin"), proven("binDir")],
    no_claim: &[no_claim(
        &[
            "version",
            "dependencies",
            "devDependencies",
            "optionalDependencies",
            "peerDependencies",
            "optionalPeers",
        ],
        MANIFEST_DECIDES,
    )],
};

/// npm's lock file has no `workspaces` at its top.
pub fn looks_like_it(lock: &LockText) -> bool {
    lock.is_json() && lock.starts_a_line("  \"workspaces\": {")
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let jsonc::Document { top, offsets } = jsonc::parse(lock.text)?;
    if !top
        .get("lockfileVersion")
        .and_then(Value::as_u64)
        .is_some_and(|version| (1..=3).contains(&version))
    {
        return Err("it is a lock file of Bun, but has no lockfileVersion from 1 to 3".into());
    }
    let workspaces = top.get("workspaces").cloned().unwrap_or_default();
    let workspaces: BTreeMap<String, Object> =
        serde_json::from_value(workspaces).map_err(jsonc::refuse)?;
    if top.get("packages").is_some_and(|packages| !packages.is_object()) {
        return Err("its `packages` is no object".into());
    }
    let keys = Vec::from_iter(members_of(top.get("packages")).map(|(key, _)| key));
    limit_entries(keys.len().max(workspaces.len()))?;
    if keys.iter().any(|key| key.split('/').nth(super::MAX_DEPTH).is_some()) {
        return Err(Refusal::Limit("128 parts in one location"));
    }

    let root = read_manifest(project, "")?;
    let members =
        if root.is_some() { members(project, root.as_ref())? } else { workspaces.clone() };
    let settings = root.as_ref().unwrap_or(&top);
    let in_workspaces = root.as_ref().and_then(|root| root.get("workspaces")?.as_object());
    let mut wishes =
        Wishes::new(members, &Vec::from_iter([settings].into_iter().chain(in_workspaces)));
    wishes.add_overrides(settings.get("overrides").or(settings.get("resolutions")), &[])?;

    let packages = members_of(top.get("packages"))
        .map(|(key, value)| (&**key, Package::read(project, key, value)));
    let packages = BTreeMap::from_iter(packages);
    let mut targets =
        HashMap::from_iter(packages.iter().map(|(&key, package)| (key, package.target.clone())));
    // A workspace has the place of its name, whatever `packages` says.
    let named = workspaces.iter().filter(|(directory, _)| !directory.is_empty());
    targets.extend(
        named.map(|(path, fields)| (text(fields, "name"), Target::Directory(path.clone()))),
    );
    let places = targets.iter().filter_map(|(key, target)| Some((names_in(key).pop()?, target)));
    let aliases = Aliases::beyond(&wishes, places);
    let tree = Tree { project, wishes: &wishes, aliases, targets };

    let mut faults = unknown_fields(&[TOP], &top);
    faults.extend(workspace_above(project, NAME));
    faults.extend(tree.workspace_faults(&workspaces));
    faults.extend(root.iter().flat_map(|_| untrusted(&top, &wishes)));
    let patches = [&top, settings].map(|one| members_of(one.get("patchedDependencies")));
    for (package, path) in patches.into_iter().flatten() {
        faults.push(patch(project, package, path, path.as_str())?);
    }
    let mut entries = Vec::from_iter(Entry::of_project(REGISTRY, faults).map(|entry| (1, entry)));
    for (key, package) in &packages {
        let offset = offsets.get(*key).copied().unwrap_or_default();
        entries.push((lock.line_at(offset), tree.entry(key, package, &packages)?));
    }
    Ok(lock.place_by_line(entries))
}

/// Bun runs the scripts of the packages in this list.
fn untrusted(top: &Object, wishes: &Wishes) -> Vec<Finding> {
    const KEY: &str = "trustedDependencies";
    let trusted = wishes.members.values().flat_map(|manifest| texts_in(manifest.get(KEY)));
    let trusted = HashSet::<_>::from_iter(trusted);
    let more = texts_in(top.get(KEY)).into_iter().filter(|name| !trusted.contains(name));
    let wrong = |name| {
        let message =
            format!("the lock file trusts {} to run scripts, and no manifest does", quoted(name));
        fault(Code::WrongEntry, message, KEY, name)
    };
    more.map(wrong).collect()
}

struct Tree<'a> {
    project: &'a Project,
    wishes: &'a Wishes,
    aliases: Aliases,
    /// By place.
    targets: HashMap<&'a str, Target>,
}

impl Tree<'_> {
    fn workspace_faults(&self, workspaces: &BTreeMap<String, Object>) -> Vec<Finding> {
        let mut faults = Vec::new();
        for (directory, fields) in workspaces {
            faults.extend(unknown_fields(&[WORKSPACE], fields));
            let name = text(fields, "name");
            // Nothing is linked under the root's name.
            let is_it = |manifest: &&Object| directory.is_empty() || text(manifest, "name") == name;
            match self.wishes.members.get(directory).filter(is_it) {
                Some(manifest)
                    if is_readable(fields) && place(self.project, directory) == Source::Member =>
                {
                    faults.extend(
                        wrong_commands(name, fields, manifest)
                            .into_iter()
                            .filter(|_| !directory.is_empty()),
                    );
                }
                _ => {
                    let message =
                        format!("the workspace {} is not as the project has it", quoted(directory));
                    faults.push(fault(Code::WrongEntry, message, directory, &canonical(fields)));
                }
            }
        }
        for (directory, manifest) in &self.wishes.members {
            let asker = Asker { name: text(manifest, "name"), directory: Some(directory) };
            let key = if directory.is_empty() { "" } else { asker.name };
            faults.extend(self.unmet(key, asker, &installed("", manifest).declared));
        }
        faults
    }

    fn entry(
        &self,
        key: &str,
        package: &Package,
        all: &BTreeMap<&str, Package>,
    ) -> Result<Entry, Refusal> {
        let Package { target, entry, fields } = package;
        let mut installed = installed(&entry.name, fields);
        let directory = if let Target::Directory(path) = target { Some(&**path) } else { None };
        let is_bundled = |name: &&String| {
            all.get(&*format!("{key}/{name}"))
                .is_some_and(|inner| inner.fields.contains_key("bundled"))
        };
        installed.declared.bundled =
            installed.declared.edges.keys().filter(is_bundled).cloned().collect();
        let mut entry = entry.clone().on_terms(&canonical(&installed.declared.bundled));
        let asker = Asker { name: &package.entry.name, directory };
        entry.faults.extend(self.unmet(key, asker, &installed.declared));
        // A workspace's entry says nothing, and that of another directory all that Bun obeys.
        if let Some(path) =
            directory.filter(|_| entry.source == Source::Member && !fields.is_empty())
            && let Some(manifest) = read_manifest(self.project, path)?
        {
            entry.faults.extend(installed.wrong_edges(&Declared::read(&manifest, "", Role::Own)));
            entry.faults.extend(wrong_commands(asker.name, fields, &manifest));
        }
        if matches!(entry.source, Source::Elsewhere(_)) && installed.declared.bundled.is_empty() {
            let requests = self.wishes.requests(names_in(key).pop(), target);
            entry = git::pinned(entry, Installer::Bun, Naming::Dependency, requests);
        }
        // A name that leads to the wrong entry is a fault already.
        let names = installed.declared.edges.keys();
        let given = names.clone().filter(|name| self.find(key, name).is_some());
        entry = self.aliases.watch(entry, names.map(String::as_str), given);
        let bin_directory = fields.get("binDir").and_then(Value::as_str).map(String::from);
        // Bun writes none for a package from Git.
        let lists_platforms =
            entry.pin.is_none() || installed.declared.platforms.iter().any(|list| !list.is_empty());
        entry.add_claim(Repeated::Bun { installed, bin_directory, lists_platforms });
        Ok(entry)
    }

    /// What `name` leads to from the place `key`.
    fn find(&self, key: &str, name: &str) -> Option<&Target> {
        let parents = if key.is_empty() { Vec::new() } else { names_in(key) };
        let mut places =
            (0..=parents.len()).rev().map(|depth| [&parents[..depth], &[name]].concat().join("/"));
        places.find_map(|place| self.targets.get(&*place))
    }

    /// The dependencies, of what stands at `key`, that do not get what they ask for.
    fn unmet(&self, key: &str, asker: Asker, declared: &Declared) -> Vec<Finding> {
        let mut faults = Vec::new();
        for (name, edge) in &declared.edges {
            let found = self.find(key, name);
            let is_peer = matches!(edge.need, Need::Peer | Need::OptionalPeer);
            let fits = found.map_or(is_peer, |target| {
                // Bun gives the project's alias to each range of that name.
                let is_range = matches!(Spec::parse(&edge.spec), Spec::Range(_));
                self.wishes.allows(asker, name, &edge.spec, target)
                    || (is_range && self.wishes.stands_in(name, target))
                    || (is_peer && self.wishes.allows_peer(name, target))
            });
            faults.extend((!fits).then(|| unmet(asker, name, &edge.spec, found)));
        }
        faults
    }
}

/// For a directory of the project.
fn wrong_commands(name: &str, fields: &Object, manifest: &Object) -> Vec<Finding> {
    let installed = installed(name, fields);
    match fields.get("binDir").and_then(Value::as_str) {
        Some(claimed) => Vec::from_iter(wrong_bin_directory(&installed, claimed, manifest)),
        None => installed.prove_own(Some(manifest)),
    }
}
