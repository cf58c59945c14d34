//! One entry of `package-lock.json`, in either of its two layouts.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::declared::{Declared, Edge, Need, Object, Role, members_of, text, texts_by_name};
use super::installed::{Detail, Installed};
use super::spec::{Spec, is_of_registry};
use crate::fields::{Table, no_claim, proven};
use crate::finding::{Code, Finding};
use crate::lock::toml::canonical;
use crate::lock::{
    Checksum, LockedFile, Project, Refusal, Source, fault, normalized, unknown_field,
};
use crate::text::quoted;

pub const LEAVES_OUT: &str = "it can only leave out a package that was checked";

pub const PACKAGE: &Table = &Table {
    name: "an entry",
    proven: [
        proven("name"),
        proven("version"),
        proven("resolved"),
        proven("integrity"),
        proven("link"),
        proven("inBundle"),
        proven("dependencies"),
        proven("optionalDependencies"),
        proven("peerDependencies"),
        proven("peerDependenciesMeta"),
        proven("bundleDependencies"),
        proven("acceptDependencies"),
        proven("bin"),
        proven("scripts"),
        proven("hasInstallScript").except("where no script stands behind it"),
        proven("hasShrinkwrap").except("where no such file stands behind it"),
        proven("os"),
        proven("cpu"),
        proven("libc").optional("npm before 11 does not write it"),
        proven("patched"),
        proven("packageExtensionsApplied"),
        proven("npmExtensionApplied"),
    ],
    no_claim: &[
        no_claim(&["dev", "optional", "devOptional", "peer", "extraneous", "engines"], LEAVES_OUT),
        no_claim(
            &["devDependencies", "workspaces"],
            "npm reads them only for the project's own directories, where the manifest wins",
        ),
        no_claim(
            &["packageExtensionsHash", "npmExtensionHash"],
            "`npm ci` compares it with the project",
        ),
        no_claim(&["license", "funding", "deprecated"], "it is only shown"),
    ],
};

pub const DEPENDENCY: &Table = &Table {
    name: "an entry of version 1",
    proven: [
        proven("version"),
        proven("resolved"),
        proven("integrity"),
        proven("bundled"),
        proven("requires").except("its ranges, which npm 5 replaced with versions"),
        proven("dependencies"),
    ],
    no_claim: &[
        no_claim(&["dev", "optional", "devOptional", "peer", "extraneous"], LEAVES_OUT),
        no_claim(&["from"], "it says what was asked for, and `version` what is installed"),
    ],
};

/// The entries of a list, not yet read.
pub type RawNodes<'a> = BTreeMap<String, &'a RawValue>;

pub struct Node {
    /// In the lock file.
    pub offset: usize,
    pub kind: Kind,
    /// Its real name, which differs from its directory's if it is an alias.
    pub installed: Installed,
    pub says_bundled: bool,
    /// The names in `peerDependenciesMeta`, which need not be among its dependencies.
    pub optional_peers: Vec<String>,
    /// Whether the project's `packageExtensions` or the like changed its dependencies.
    pub is_extended: bool,
    /// Whether its dependencies were taken from a manifest of the project.
    pub has_manifest: bool,
    pub terms: String,
    pub faults: Vec<Finding>,
}

pub enum Kind {
    /// To this location.
    Link(String),
    Directory,
    Download(Source, Vec<LockedFile>),
    Unreadable(&'static str),
}

impl Node {
    pub fn unreadable(location: &str, offset: usize, why: &'static str) -> Self {
        Self::new(location, offset, Kind::Unreadable(why))
    }

    pub fn new(location: &str, offset: usize, kind: Kind) -> Self {
        let name = name_at(location).unwrap_or(location).into();
        let installed = Installed { name, ..Installed::default() };
        let (says_bundled, optional_peers, is_extended, has_manifest, terms, faults) =
            Default::default();
        Self {
            offset,
            kind,
            installed,
            says_bundled,
            optional_peers,
            is_extended,
            has_manifest,
            terms,
            faults,
        }
    }

    /// From `packages`, where its key is its location.
    pub fn of_package(location: &str, offset: usize, object: &Object) -> Self {
        if let Some(why) = why_unreadable(location, object) {
            return Self::unreadable(location, offset, why);
        }
        let mut node = Self::with_keys(location, offset, object, PACKAGE);
        let is_set = |key| object.get(key) == Some(&Value::Bool(true));
        let [name, version, resolved] =
            ["name", "version", "resolved"].map(|key| text(object, key));
        if !name.is_empty() {
            node.installed.name = name.into();
        }
        node.installed.version = version.into();
        node.kind = if is_set("link") {
            Kind::Link(normalized(resolved))
        } else if name_at(location).is_none() && resolved.is_empty() {
            Kind::Directory
        } else {
            node.download(resolved, object)
        };
        let role = if matches!(node.kind, Kind::Directory) { Role::Own } else { Role::Dependency };
        node.installed.declared = Declared::read(object, &node.installed.name, role);
        node.installed.has_install_script = is_set("hasInstallScript");
        node.installed.defers_to_shrinkwrap = is_set("hasShrinkwrap");
        node.says_bundled = is_set("inBundle");
        node.optional_peers =
            members_of(object.get("peerDependenciesMeta")).map(|(name, _)| name.clone()).collect();

        // These change the package by files of the project, so someone has to review them.
        if let Some(patch) = object.get("patched") {
            let message = "npm changes its files with a patch".into();
            node.faults.push(fault(Code::UnpinnedSource, message, "patched", &canonical(patch)));
        }
        node.is_extended = ["packageExtensionsApplied", "npmExtensionApplied"]
            .iter()
            .any(|key| object.contains_key(*key));
        if node.is_extended {
            let edges = node.installed.declared.edges.iter();
            let edges =
                canonical(&BTreeMap::from_iter(edges.map(|(name, edge)| (name, &edge.spec))));
            let message = "an extension of the project's changes its dependencies".into();
            node.faults.push(fault(Code::UnpinnedSource, message, "dependencies", &edges));
        }
        node
    }

    /// From `dependencies`, which puts an alias or a source in the place of the version. `object`
    /// is without the entries below it.
    pub fn of_dependency(location: &str, offset: usize, object: &Object) -> Self {
        if let Some(why) = why_unreadable(location, object) {
            return Self::unreadable(location, offset, why);
        }
        let mut node = Self::with_keys(location, offset, object, DEPENDENCY);
        let [version, resolved] = ["version", "resolved"].map(|key| text(object, key));
        node.kind = match Spec::parse(version) {
            Spec::Alias { name, range } => {
                (node.installed.name, node.installed.version) = (name.into(), range.into());
                node.download(resolved, object)
            }
            Spec::Directory(path) if resolved.is_empty() => Kind::Link(normalized(path)),
            Spec::Elsewhere(source) if resolved.is_empty() => {
                Kind::Download(Source::Elsewhere(source.into()), node.files(object))
            }
            _ => {
                node.installed.version = version.into();
                node.download(resolved, object)
            }
        };
        let requires = texts_by_name(object.get("requires")).into_iter();
        node.installed.declared.edges =
            requires.map(|(name, spec)| (name, Edge { need: Need::Always, spec })).collect();
        node.installed.detail = Detail::Requires;
        node.says_bundled = object.get("bundled") == Some(&Value::Bool(true));
        node
    }

    fn with_keys(location: &str, offset: usize, object: &Object, table: &Table) -> Self {
        let faults = unknown_fields(&[table], object);
        // npm rewrites these on packages that did not change.
        let is_flag = |key: &str| ["dev", "devOptional", "peer"].contains(&key);
        let terms = BTreeMap::from_iter(object.iter().filter(|(key, _)| !is_flag(key)));
        Self { faults, terms: canonical(&terms), ..Self::new(location, offset, Kind::Directory) }
    }

    fn download(&self, resolved: &str, object: &Object) -> Kind {
        let Installed { name, version, .. } = &self.installed;
        let source = if resolved.is_empty() || is_of_registry(resolved, name, version) {
            Source::Registry(resolved.into())
        } else if version.contains([':', '/']) && version != resolved {
            // Version 1 has a source in both, and npm may take either.
            Source::Elsewhere(format!("{resolved},version={version}"))
        } else {
            Source::Elsewhere(resolved.into())
        };
        Kind::Download(source, self.files(object))
    }

    fn files(&self, object: &Object) -> Vec<LockedFile> {
        files_of(&self.installed.name, &self.installed.version, text(object, "integrity"))
    }
}

/// npm and Yarn take a file with any checksum of the strongest algorithm.
pub fn files_of(name: &str, version: &str, integrity: &str) -> Vec<LockedFile> {
    let mut checksums = Vec::from_iter(integrity.split_whitespace().map(Checksum::from_integrity));
    let strongest = checksums.iter().flatten().map(|checksum| checksum.algorithm).max();
    checksums
        .retain(|checksum| checksum.as_ref().is_none_or(|one| Some(one.algorithm) == strongest));
    let file =
        |checksum| LockedFile { name: Some(packed_name(name, version)), url: None, checksum };
    checksums.into_iter().map(file).collect()
}

/// pnpm and Bun write one checksum, and Bun checks nothing if it cannot read that.
pub fn sole_file(name: &str, version: &str, integrity: &str) -> LockedFile {
    let checksum = Checksum::from_integrity(integrity).filter(|_| !integrity.contains('?'));
    LockedFile { name: Some(packed_name(name, version)), url: None, checksum }
}

pub fn packed_name(name: &str, version: &str) -> String {
    format!("{}-{version}.tgz", name.trim_start_matches('@').replace('/', "-"))
}

/// The keys of `object` that none of `tables` has. The first of those names it.
pub fn unknown_fields(tables: &[&Table], object: &Object) -> Vec<Finding> {
    let is_known = |key: &str| tables.iter().any(|table| table.names().any(|name| name == key));
    let unknown = object.iter().filter(|(key, _)| !is_known(key));
    unknown.map(|(key, value)| unknown_field(tables[0], key, &canonical(value))).collect()
}

/// For a patch of pnpm or Bun. Its accept line covers what is `locked`, and the file at `path`.
pub fn patch(
    project: &Project,
    package: &str,
    locked: &Value,
    path: Option<&str>,
) -> Result<Finding, Refusal> {
    let message = format!("the installer changes the files of {} with a patch", quoted(package));
    let content = match path {
        Some(path) if project.is_in_work_tree(path) => {
            project.read(path)?.map(|text| text.replace("\r\n", "\n"))
        }
        // Only pnpm holds the file to a hash of its own.
        Some(path) if locked.get("hash").is_none() => {
            let message = format!("{message}, and {} lies outside the project", quoted(path));
            let hint = "move the patch into the project, so that an accept line can cover it";
            return Ok(Finding::new(Code::UnpinnedSource, message).hint(hint));
        }
        _ => None,
    };
    Ok(fault(Code::UnpinnedSource, message, package, &canonical(&(locked, content))))
}

/// JavaScript would make something of a value of any type.
pub fn has_right_types(object: &Object) -> bool {
    let has_type = |(key, value): (&String, &Value)| {
        let is_text_by_name =
            value.as_object().is_some_and(|all| all.values().all(Value::is_string));
        let is_texts = value.as_array().is_some_and(|all| all.iter().all(Value::is_string));
        match &**key {
            "name" | "version" => value.is_string(),
            // npm 5 and 6 write `false` for what they do not know.
            "resolved" | "integrity" => value.is_string() || value.is_null() || value == false,
            "link" | "inBundle" | "bundled" | "hasInstallScript" | "hasShrinkwrap" => {
                value.is_boolean()
            }
            "dependencies"
            | "optionalDependencies"
            | "peerDependencies"
            | "devDependencies"
            | "acceptDependencies"
            | "requires"
            | "scripts" => is_text_by_name,
            "bundleDependencies" => is_texts || value.is_boolean(),
            "bin" => is_text_by_name || is_texts || value.is_string(),
            "os" | "cpu" | "libc" => is_texts || value.is_string(),
            _ => true,
        }
    };
    object.iter().all(has_type)
}

/// JavaScript would make a path of any key.
fn why_unreadable(location: &str, object: &Object) -> Option<&'static str> {
    if !has_right_types(object) {
        Some("a field has the wrong type")
    } else if normalized(location) != location {
        Some("its location is no plain path")
    } else if location.is_empty()
        && ["link", "resolved"].iter().any(|key| object.contains_key(*key))
    {
        Some("it is the root, yet has a source")
    } else {
        None
    }
}

/// The name under which the package at `location` is installed, if that is in `node_modules`.
pub fn name_at(location: &str) -> Option<&str> {
    split(location).map(|(_, name)| name)
}

/// The location whose `node_modules` holds this one, and the name there.
pub fn split(location: &str) -> Option<(&str, &str)> {
    let top = || location.strip_prefix("node_modules/").map(|name| ("", name));
    location.rsplit_once("/node_modules/").or_else(top)
}

pub fn location_in(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        format!("node_modules/{name}")
    } else {
        format!("{parent}/node_modules/{name}")
    }
}
