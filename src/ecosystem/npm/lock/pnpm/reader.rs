//! Follows the links of each importer and snapshot, and makes an entry of each package.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::super::aliases::Aliases;
use super::super::declared::{Declared, Object, Role, members_of, read_manifest, text};
use super::super::git::{self, Installer, Naming};
use super::super::installed::Installed;
use super::super::node::{sole_file, unknown_fields};
use super::super::spec::split_name;
use super::super::wishes::{Asker, Target, unmet};
use super::super::workspaces::place;
use super::fields::{DEPENDENCY, NOT_FROM_REGISTRY, PACKAGE, PACKAGE_6, SNAPSHOT};
use super::links::{Links, Rules, Snapshot};
use super::{Version, is_whole_commit};
use crate::ecosystem::npm::REGISTRY;
use crate::ecosystem::npm::manifest::keys;
use crate::fields::Table;
use crate::finding::Finding;
use crate::lock::toml::canonical;
use crate::lock::{Entry, Project, Refusal, Source, joined, normalized};

pub struct Reader<'a> {
    pub version: Version,
    pub project: &'a Project,
    pub rules: Arc<Rules>,
    pub aliases: Aliases,
    pub snapshots: &'a Object,
    /// What stands for the project's extensions, and for its overrides that remove a dependency.
    pub rewrites: String,
    /// By the key in `packages`.
    pub targets: BTreeMap<&'a str, Target>,
    /// Under which each package is linked, by the same key.
    pub names: HashMap<&'a str, BTreeSet<&'a str>>,
    /// The directories that some `link:` leads to.
    pub linked: HashSet<String>,
}

impl Reader<'_> {
    pub fn importer_faults(
        &mut self,
        directory: &str,
        importer: &Value,
        table: &Table,
    ) -> Vec<Finding> {
        let rules = self.rules.clone();
        let none = Object::new();
        let manifest = rules.wishes.members.get(directory).unwrap_or(&none);
        let asker = Asker { name: text(manifest, "name"), directory: Some(directory) };
        let mut faults = unknown_fields(&[table], importer.as_object().unwrap_or(&none));
        let mut references = Vec::new();
        for (name, one) in
            table.proven.iter().flat_map(|group| members_of(importer.get(group.name)))
        {
            faults.extend(unknown_fields(&[DEPENDENCY], one.as_object().unwrap_or(&none)));
            references.push((name, &one["version"]));
        }
        let links = self.links(asker, directory, references, &mut faults);
        faults.extend(rules.faults(asker, manifest, Role::Own, &links));
        // Under `excludeLinksFromLockfile`, only the manifest has a link.
        for (name, edge) in Declared::read(manifest, "", Role::Own).edges {
            let path = edge.spec.strip_prefix("link:").filter(|_| !links.contains_key(&name));
            self.linked.extend(path.map(|path| normalized(&joined(directory, path))));
        }
        let given = links.into_keys().collect();
        faults.extend(self.aliases.faults(asker, manifest, Role::Own, &given));
        faults
    }

    /// `base` is where a `link:` starts from.
    fn links(
        &mut self,
        asker: Asker,
        base: &str,
        references: Vec<(&String, &Value)>,
        faults: &mut Vec<Finding>,
    ) -> Links {
        let mut links = Links::new();
        for (name, value) in references {
            let reference = value.as_str().unwrap_or_default();
            let key = self.version.snapshot_key(name, reference);
            let target = if let Some(path) = reference.strip_prefix("link:") {
                let path = normalized(&joined(base, path));
                self.linked.insert(path.clone());
                Some(Target::Directory(path))
            } else {
                let found = self.targets.get(self.version.package_key(&key));
                found.filter(|_| self.snapshots.contains_key(&key)).cloned()
            };
            match (target, links.get(name)) {
                (Some(target), None) => _ = links.insert(name.clone(), target),
                (Some(target), Some(other)) if target == *other => {}
                // Two groups give different packages for one name, or there is none.
                (_, other) => faults.push(unmet(asker, name, reference, other)),
            }
        }
        links
    }

    pub fn entry(
        &mut self,
        key: &str,
        package: &Object,
        snapshot: Option<&Object>,
    ) -> Result<Entry, Refusal> {
        let target = self.targets[key].clone();
        let (name, version, source, directory) = match &target {
            Target::Package { name, version, source } => {
                (&**name, &**version, source.clone(), None)
            }
            Target::Directory(path) => {
                let name = package.get("name").and_then(Value::as_str).unwrap_or(split_name(key).0);
                (name, "", place(self.project, path), Some(&**path))
            }
        };
        let is_of_registry = matches!(source, Source::Registry(_));
        let mut tables = vec![PACKAGE];
        tables.extend((!is_of_registry).then_some(NOT_FROM_REGISTRY));
        let mut faults = Vec::new();
        match (self.version, snapshot) {
            (Version::Six, _) => tables.extend([PACKAGE_6, SNAPSHOT]),
            (Version::Nine, Some(snapshot)) => {
                let more =
                    if is_of_registry { &[SNAPSHOT][..] } else { &[SNAPSHOT, NOT_FROM_REGISTRY] };
                faults.extend(unknown_fields(more, snapshot));
            }
            (Version::Nine, None) => {}
        }
        faults.extend(unknown_fields(&tables, package));

        let integrity = package.get("resolution").and_then(|all| all["integrity"].as_str());
        let files = integrity.map(|integrity| sole_file(name, version, integrity));
        let mut entry = Entry::new(REGISTRY, name, version, source, Vec::from_iter(files));
        let Some(snapshot) = snapshot else {
            return Ok(Entry { faults, ..entry.on_terms("unused") });
        };

        let groups =
            Vec::from_iter(SNAPSHOT.proven.iter().filter_map(|group| snapshot.get(group.name)));
        if !groups.iter().all(|group| group.is_object()) {
            return Ok(Entry::unreadable(REGISTRY, name, "a field has the wrong type"));
        }
        let asker = Asker { name, directory };
        let references = groups.into_iter().flat_map(|group| members_of(Some(group))).collect();
        let links = self.links(asker, "", references, &mut faults);
        if let Some(directory) = directory.filter(|_| entry.source == Source::Member) {
            let manifest = read_manifest(self.project, directory)?;
            faults.extend(
                manifest
                    .iter()
                    .flat_map(|one| self.rules.faults(asker, one, Role::Dependency, &links)),
            );
        }

        // An override or an extension that is gone no longer excuses a link, or its absence.
        let overrides = links.keys().map(|name| self.rules.wishes.overrides(name));
        let terms = format!(
            "{} {links:?} {:?}",
            canonical(&(package, snapshot)),
            Vec::from_iter(overrides)
        );
        entry = entry.on_terms(&terms).on_terms(&self.rewrites);
        if is_whole_commit(key, package)
            && snapshot.get("id").is_none_or(|id| Some(id) == package.get("id"))
        {
            let names = self.names.get(key).into_iter().flatten().copied();
            entry = git::pinned(
                entry,
                Installer::Pnpm,
                Naming::Manifest,
                self.rules.wishes.requests(names, &target),
            );
        }
        let peers = ["peerDependencies", "peerDependenciesMeta"].map(|key| package.get(key));
        let listed = peers.into_iter().flat_map(keys).chain(links.keys().map(String::as_str));
        entry = self.aliases.watch(entry, listed, links.keys());
        let is_set = |key| package.get(key) == Some(&Value::Bool(true));
        let declared = Declared::read(package, name, Role::Dependency);
        let unchecked =
            ["resolution", "id", "prepare"].map(|key| [package.get(key), snapshot.get(key)]);
        entry.add_claim(Snapshot {
            rules: self.rules.clone(),
            installed: Installed { name: name.into(), declared, ..Installed::default() },
            links,
            has_bin: is_set("hasBin"),
            may_build: self.version == Version::Nine || is_set("requiresBuild"),
            unchecked: (!is_of_registry).then(|| canonical(&unchecked)),
        });
        Ok(Entry { faults, ..entry })
    }
}
