//! `package-lock.json` and `npm-shrinkwrap.json`, in versions 1 to 4.
//!
//! Each entry is a `node` of a tree. Its `edges` are followed from the project's manifests, and
//! what it says of its package is `installed`, which the package's file must prove.
//!
//! `pnpm`, `yarn` and `bun` read the other installers' files. They hold each dependency to the
//! project's `wishes`, and what is `repeated` of a manifest to the package.

mod aliases;
pub mod bun;
mod bundles;
mod declared;
mod edges;
mod git;
mod installed;
mod node;
mod origin;
pub mod pnpm;
mod repeated;
mod settings;
mod spec;
mod wishes;
mod workspaces;
pub mod yarn;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::value::RawValue;

use self::aliases::Aliases;
use self::declared::{Declared, Edge, Need, Object, Role, read_manifest, text};
use self::edges::Tree;
use self::git::{Installer, Naming};
use self::installed::{Detail, Installed};
use self::node::{Kind, Node, RawNodes, location_in, name_at, split};
use self::settings::{Settings, name_of_directory, workspace_name};
use self::workspaces::{place, workspace_above};
use crate::ecosystem::npm::REGISTRY;
use crate::fields::{Table, no_claim, proven};
use crate::finding::Code;
use crate::lock::{
    Entry, Format, LockText, PROJECT, Placed, Project, Refusal, Source, fault, limit_entries,
    unknown_field,
};

const NAMES: [&str; 2] = ["package-lock.json", "npm-shrinkwrap.json"];
/// How deep a location may lie, in parts of its path.
const MAX_DEPTH: usize = 128;

pub const FORMAT: Format = Format {
    name: "package-lock.json",
    has_name: |name| NAMES.contains(&name),
    recognizes: |lock| lock.is_json() && !bun::looks_like_it(lock),
    read,
    tables: &[TOP, node::PACKAGE, node::DEPENDENCY],
};

const TOP: &Table = &Table {
    name: "the lock file",
    proven: [proven("lockfileVersion"), proven("packages"), proven("dependencies")],
    no_claim: &[no_claim(&["name", "version", "requires"], "npm installs the same with any value")],
};

/// Versions of npm differ on which of the two they obey.
pub fn other_lock_beside(lock: &Path) -> Option<PathBuf> {
    let other =
        NAMES.iter().find(|name| !lock.ends_with(name)).map(|name| lock.with_file_name(name))?;
    (NAMES.iter().any(|name| lock.ends_with(name)) && other.exists()).then_some(other)
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let refuse = |error| format!("it is not the JSON of a lock file: {error}");
    let top: RawNodes = serde_json::from_str(lock.text).map_err(refuse)?;
    if !top
        .get("lockfileVersion")
        .is_some_and(|version| ["1", "2", "3", "4"].contains(&version.get()))
    {
        return Err("it is JSON, but has no lockfileVersion from 1 to 4".into());
    }
    let list =
        |key| top.get(key).map(|raw| serde_json::from_str::<RawNodes>(raw.get())).transpose();
    let (packages, dependencies) =
        (list("packages").map_err(refuse)?, list("dependencies").map_err(refuse)?);
    let is_version_1 = top["lockfileVersion"].get() == "1";
    // npm would install them, but link no command and run no script.
    if packages.is_none() && !is_version_1 {
        return Err("it has no `packages`, as each from version 2 does".into());
    }
    let offset = |raw: &RawValue| raw.get().as_ptr().addr() - lock.text.as_ptr().addr();

    let manifest = read_manifest(project, "")?;
    let own_root = packages
        .as_ref()
        .and_then(|packages| serde_json::from_str::<Object>(packages.get("")?.get()).ok());
    let root = manifest.as_ref().or(own_root.as_ref());
    let no_root = Object::new();
    let locations = packages.iter().flat_map(|packages| packages.keys());
    let settings =
        Settings::read(project, root.unwrap_or(&no_root), manifest.is_some(), locations)?;
    let reader = Reader { project, settings, root, is_root_on_disk: manifest.is_some() };

    let mut entries = Vec::new();
    if packages.is_some() || dependencies.is_none() {
        entries =
            reader.entries(tree_of_packages(packages.unwrap_or_default(), offset)?, Detail::All)?;
    }
    // npm 6 installs from this list alone, so it counts wherever it says more than the other.
    if let Some(dependencies) = dependencies {
        let known =
            HashSet::<_>::from_iter(entries.iter().filter_map(|(_, entry)| place_of(entry)));
        let mut more =
            reader.entries(tree_of_dependencies(dependencies, offset)?, Detail::Requires)?;
        let is_new = |entry: &Entry| place_of(entry).is_none_or(|place| !known.contains(&place));
        more.retain(|(_, entry)| {
            !entry.faults.is_empty()
                || is_new(entry)
                || entry.asks_for.iter().any(|pin| is_new(pin))
        });
        entries.extend(more);
    }
    let unknown = top.iter().filter(|(key, _)| !TOP.names().any(|name| name == *key));
    let mut faults = Vec::from_iter(unknown.map(|(key, raw)| unknown_field(TOP, key, raw.get())));
    if is_version_1 {
        let message = "for a lock file of version 1, npm runs the scripts that the registry names, not those of the checked files";
        let finding = fault(Code::UnpinnedSource, message.into(), "lockfileVersion", "1");
        faults.push(
            finding.hint("convert it with: npm install --package-lock-only --lockfile-version 3"),
        );
    }
    faults.extend(workspace_above(project, NAMES[0]));
    entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| (0, entry)));
    entries.sort_by_key(|&(offset, _)| offset);
    Ok(entries.into_iter().map(|(offset, entry)| lock.place(offset, entry)).collect())
}

/// Where an entry is from, unless that is a registry. The two lists name such a one differently.
fn place_of(entry: &Entry) -> Option<String> {
    match &entry.source {
        Source::Elsewhere(source) => Some(source.trim_start_matches("file:").into()),
        Source::Member => Some(String::new()),
        Source::Registry(_) | Source::Floating(_) | Source::Unreadable(_) => None,
    }
}

fn tree_of_packages(
    packages: RawNodes,
    offset: impl Fn(&RawValue) -> usize,
) -> Result<Tree, Refusal> {
    limit_entries(packages.len())?;
    let read = |(location, raw): (String, &RawValue)| {
        limit_depth(&location)?;
        let node = match serde_json::from_str(raw.get()) {
            Ok(object) => Node::of_package(&location, offset(raw), &object),
            Err(_) => Node::unreadable(&location, offset(raw), "it is no object"),
        };
        Ok((location, node))
    };
    packages.into_iter().map(read).collect()
}

fn tree_of_dependencies(
    dependencies: RawNodes,
    offset: impl Fn(&RawValue) -> usize,
) -> Result<Tree, Refusal> {
    let split_off_nested = |raw| -> serde_json::Result<(Object, RawNodes)> {
        let mut fields: RawNodes = serde_json::from_str(RawValue::get(raw))?;
        let nested =
            fields.remove("dependencies").map(|raw| serde_json::from_str(raw.get())).transpose()?;
        let fields =
            fields.into_iter().map(|(key, raw)| Ok((key, serde_json::from_str(raw.get())?)));
        Ok((fields.collect::<serde_json::Result<_>>()?, nested.unwrap_or_default()))
    };
    let (mut tree, mut pending) = (Tree::new(), vec![(String::new(), dependencies)]);
    while let Some((parent, nodes)) = pending.pop() {
        for (name, raw) in nodes {
            let (location, offset) = (location_in(&parent, &name), offset(raw));
            limit_entries(tree.len())?;
            limit_depth(&location)?;
            let (mut node, nested) = match split_off_nested(raw) {
                Ok(parts) if name_at(&location) == Some(&name) => {
                    (Node::of_dependency(&location, offset, &parts.0), parts.1)
                }
                _ => (
                    Node::unreadable(&location, offset, "it is no entry of a package"),
                    RawNodes::new(),
                ),
            };
            let mut holder = location.clone();
            // A link's entry describes its target.
            if let Kind::Link(target) = &node.kind {
                let mut directory = Node::new(&location, offset, Kind::Directory);
                directory.installed.declared = std::mem::take(&mut node.installed.declared);
                holder.clone_from(target);
                tree.entry(target.clone()).or_insert(directory);
            }
            pending.push((holder, nested));
            if tree.insert(location, node).is_some() {
                return Err("it has two entries for one place".into());
            }
        }
    }
    Ok(tree)
}

fn limit_depth(location: &str) -> Result<(), Refusal> {
    if location.split('/').nth(MAX_DEPTH).is_some() {
        Err(Refusal::Limit("128 parts in one location"))
    } else {
        Ok(())
    }
}

struct Reader<'a> {
    project: &'a Project,
    settings: Settings,
    /// The project's manifest, or else the lock file's own root.
    root: Option<&'a Object>,
    is_root_on_disk: bool,
}

impl Reader<'_> {
    /// Each entry with its offset.
    fn entries(&self, mut tree: Tree, detail: Detail) -> Result<Vec<(usize, Entry)>, Refusal> {
        let has_root = tree.contains_key("");
        // No manifest proves what the lock file says of these, so their accept lines cover it.
        let outside = tree.iter().filter(|(location, node)| {
            matches!(node.kind, Kind::Directory) && self.project.place(location) != Source::Member
        });
        let mut outside = BTreeMap::from_iter(
            outside.map(|(location, node)| (location.clone(), node.installed.clone())),
        );
        self.take_manifests(&mut tree, detail)?;
        let edges::Followed { mut requests, faults, foreign_aliases } =
            edges::follow(&tree, &self.settings);
        for (location, fault) in faults {
            tree.entry(location).and_modify(|node| node.faults.push(fault));
        }
        requests.retain(|location, requests| {
            // npm fills a bundle from the registry before it packs a commit.
            (requests.is_of_project || !requests.is_stand_in)
                && !requests.specs.is_empty()
                && tree[location].installed.declared.bundled.is_empty()
        });
        // Another package's dependency on Git is hoisted as an alias is.
        let foreign_sources = requests.iter().filter(|(_, requests)| !requests.is_of_project);
        let foreign = foreign_aliases.iter().chain(foreign_sources.map(|(location, _)| location));
        let aliases = Aliases::new(foreign.filter_map(|location| {
            let real = match &tree[location].kind {
                Kind::Download(Source::Elsewhere(source), _) if requests.contains_key(location) => {
                    source
                }
                _ => &tree[location].installed.name,
            };
            Some((name_at(location)?, real.as_str()))
        }));
        let bundlers = bundles::bundlers(&tree);
        let mut entries = BTreeMap::new();
        for (location, node) in &tree {
            let Some(mut entry) = self.entry(&tree, location, node) else { continue };
            if let Kind::Download(source, files) = &node.kind {
                let mut installed = node.installed.clone();
                if !installed.declared.bundled.is_empty() {
                    let downloads = bundles::below(&tree, location)
                        .filter(|inner| !bundlers.contains_key(*inner));
                    installed.downloads_inside =
                        downloads.map(|inner| inner[location.len() + 1..].into()).collect();
                    entry = entry.on_terms(&installed.downloads_inside.join(" "));
                }
                let rewritten = installed.declared.edges.keys().filter(|name| {
                    node.is_extended
                        || (detail == Detail::Requires && self.settings.overrides(name))
                });
                installed.rewritten = rewritten.cloned().collect();
                let bundler = bundlers
                    .get(location)
                    .filter(|_| files.is_empty() && matches!(source, Source::Registry(_)));
                if let Some((outer, (_, bundler))) =
                    bundler.and_then(|outer| Some((outer, entries.get_mut(&**outer)?)))
                {
                    installed.directory = format!("{}/", &location[outer.len() + 1..]);
                    entry.add_claim(installed);
                    Entry::merge(bundler, entry);
                    continue;
                }
                entry.add_claim(installed);
                let specs = requests.get(location).into_iter().flat_map(|requests| &requests.specs);
                let is_renamed = name_at(location) != Some(&node.installed.name);
                let naming = if is_renamed { Naming::Manifest } else { Naming::Dependency };
                entry = git::pinned(entry, Installer::Npm, naming, specs.map(String::as_str));
                let names = node.installed.declared.edges.keys();
                let given = names.clone().filter(|name| {
                    edges::resolve(&tree, location, name)
                        .is_some_and(|(found, _)| !foreign_aliases.contains(found))
                });
                let listed = names.chain(&node.optional_peers).map(String::as_str);
                entry = aliases.watch(entry, listed, given);
            } else if let Some(outside) = outside.remove(location) {
                entry.add_claim(outside);
            }
            if has_root || !location.is_empty() || !entry.faults.is_empty() {
                entries.insert(&**location, (node.offset, entry));
            }
        }
        for (location, requests) in BTreeMap::from_iter(&requests) {
            let pinned = entries.get(&**location).filter(|(_, entry)| entry.pin.is_some());
            let Some((_, entry)) = pinned else { continue };
            let pin = Arc::new(Entry { asks_for: Vec::new(), ..entry.clone() });
            for asker in &requests.askers_from_elsewhere {
                entries.entry(asker).and_modify(|(_, entry)| entry.asks_for.push(pin.clone()));
            }
        }
        Ok(entries.into_values().collect())
    }

    /// For the project's own directories, npm takes the dependencies from the manifests.
    fn take_manifests(&self, tree: &mut Tree, detail: Detail) -> Result<(), Refusal> {
        // npm keeps the entry of a directory that the project no longer has, with no link to it.
        let linked =
            HashSet::<String>::from_iter(tree.values().filter_map(|node| match &node.kind {
                Kind::Link(target) => Some(target.clone()),
                _ => None,
            }));
        tree.entry(String::new()).or_insert_with(|| Node::new(PROJECT, 0, Kind::Directory));
        for (location, node) in
            tree.iter_mut().filter(|(_, node)| matches!(node.kind, Kind::Directory))
        {
            let manifest = match &**location {
                "" => self.root.cloned(),
                _ if self.project.place(location) == Source::Member => {
                    read_manifest(self.project, location)?
                }
                _ => continue,
            };
            // With no manifest at all, the lock file's own word stands in.
            let is_shown =
                detail == Detail::All && !location.is_empty() && linked.contains(location);
            let shown =
                manifest.clone().or(self.is_root_on_disk.then(Object::new)).filter(|_| is_shown);
            node.faults.extend(node.installed.prove_own(shown.as_ref()));
            node.installed.detail = detail;
            if let Some(manifest) = manifest {
                node.installed.declared = Declared::read(&manifest, "", Role::Own);
                node.installed.version = text(&manifest, "version").into();
                node.has_manifest = true;
            }
        }

        let edge = |spec| Edge { need: Need::Always, spec };
        let mut edges = Vec::new();
        for (directory, manifest) in &self.settings.workspaces {
            let locked = tree
                .get(directory)
                .map(|node| &*node.installed.name)
                .filter(|name| name != directory);
            let name = match manifest {
                Some(manifest) => workspace_name(directory, manifest),
                None => locked.unwrap_or(name_of_directory(directory)),
            };
            edges.push((name.into(), edge(format!("file:{directory}"))));
        }
        // Version 1 has no root, so with no manifest it asks for just what it has at the top.
        for (location, node) in
            tree.iter().filter(|_| self.root.is_none() && detail == Detail::Requires)
        {
            let spec = match &node.kind {
                Kind::Link(target) => format!("file:{target}"),
                Kind::Download(Source::Elsewhere(source), _) => source.clone(),
                _ => format!("npm:{}@*", node.installed.name),
            };
            edges.extend(
                split(location)
                    .filter(|(parent, _)| parent.is_empty())
                    .map(|(_, name)| (name.into(), edge(spec))),
            );
        }
        tree.entry(String::new()).and_modify(|root| root.installed.declared.edges.extend(edges));
        Ok(())
    }

    /// `None` for a link whose target is accounted for under its own location.
    fn entry(&self, tree: &Tree, location: &str, node: &Node) -> Option<Entry> {
        let mut faults = node.faults.clone();
        let (source, files) = match &node.kind {
            Kind::Link(target)
                if tree.get(target).is_some_and(|node| !matches!(node.kind, Kind::Link(_))) =>
            {
                if faults.is_empty() {
                    return None;
                }
                (Source::Member, Vec::new())
            }
            Kind::Link(target) => (Source::Elsewhere(target.clone()), Vec::new()),
            Kind::Directory => (place(self.project, location), Vec::new()),
            Kind::Download(source, files) => (source.clone(), files.clone()),
            Kind::Unreadable(why) => (Source::Unreadable((*why).into()), Vec::new()),
        };
        if let Some(yarn) = &self.settings.yarn_lock
            && !files.is_empty()
            && source == Source::Registry(String::new())
        {
            let message =
                "it has no `resolved`, so npm takes its source from the yarn.lock beside it".into();
            faults.push(fault(Code::UnpinnedSource, message, "yarn.lock", yarn));
        }
        let Installed { name, version, .. } = &node.installed;
        let name = if name.is_empty() { PROJECT } else { name };
        Some(Entry {
            faults,
            ..Entry::new(REGISTRY, name, version, source, files).on_terms(&node.terms)
        })
    }
}
