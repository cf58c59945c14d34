//! A crate's `Cargo.lock`, which only `cargo install --locked` obeys.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::dependencies::DEFAULT_REGISTRY;
use super::published::Published;
use super::workspace::Project;
use crate::finding::{Code, Finding};
use crate::source::archive::ArchiveFile;
use crate::source::comparison::Comparison;
use crate::source::difference::{DifferenceKind, pin};
use crate::source::listing::TreeListing;
use crate::source::package::{CommitFiles, EXCLUSION, KeyDifference, PACKAGING, Unread};
use crate::text::quoted;

pub const LOCK: &str = "Cargo.lock";

#[derive(Default, Deserialize)]
#[serde(default)]
struct LockFile {
    package: Vec<Locked>,
    /// The first version of the format has one package apart, and the checksums here.
    root: Option<Locked>,
    metadata: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Locked {
    name: String,
    version: String,
    source: Option<String>,
    checksum: Option<String>,
    replace: Option<String>,
    /// Each is `NAME`, `NAME VERSION` or `NAME VERSION (SOURCE)`, whichever is enough.
    #[serde(default)]
    dependencies: Vec<String>,
}

/// The packages of a lock file by name.
struct Lock(BTreeMap<String, Vec<Locked>>);

/// `file` is the crate's lock file, if it has one.
pub fn explain(
    commit: &mut CommitFiles,
    project: &Project,
    published: &Published,
    file: Option<&ArchiveFile>,
    listing: &TreeListing,
    comparison: &mut Comparison,
) {
    let path = LOCK.as_bytes();
    // Older Cargos ship none.
    let matters = published.has_binary() && (file.is_some() || published.lists_targets);
    let findings = if matters { check(commit, project, file, listing) } else { Ok(Vec::new()) };
    let findings = match findings {
        Ok(findings) => findings,
        Err(unread) => return comparison.postpone(unread, |it| it.path == path),
    };
    match file {
        Some(file) => comparison.settle(path, file, PACKAGING, findings),
        None => {
            comparison.prove(EXCLUSION, |it| it.path == path && it.in_archive.is_none());
            for finding in findings {
                comparison.add(path, None, None, DifferenceKind::Described(finding.into()));
            }
        }
    }
}

fn check(
    commit: &mut CommitFiles,
    project: &Project,
    file: Option<&ArchiveFile>,
    listing: &TreeListing,
) -> Result<Vec<Finding>, Unread> {
    let ours = commit.node(&[&project.root_directory, LOCK.as_bytes()].concat())?;
    let ours = ours.filter(|node| node.mode.is_regular_file());
    let path = listing.shown(LOCK.as_bytes());
    let whole = |code, what: &str| {
        let theirs = file.and_then(|file| file.node(listing.commit.id.kind()));
        let finding = Finding::new(code, format!("{} {what}", quoted(&path))).on_path(&path);
        let finding = finding.hint("if this is meant, record it with --write-accept FILE");
        Ok(vec![finding.pinned(&path, format!("{}..{}", pin(ours), pin(theirs)))])
    };
    let (node, file) = match (ours, file) {
        (Some(node), Some(file)) if !file.is(node.id) => (node, file),
        (None, Some(_)) => {
            return whole(
                Code::UnprovenLock,
                "chooses what a binary is built from, and the commit has no lock file",
            );
        }
        (Some(_), None) => {
            return whole(
                Code::ChangedLock,
                "is not in the crate, so its binary is not built from what the commit locks",
            );
        }
        _ => return Ok(Vec::new()),
    };
    let ours = commit.blob(node.id)?;
    match file.content().and_then(|theirs| lock_differences(&ours, theirs)) {
        Some(keys) => {
            Ok(keys.into_iter().map(|it| it.into_finding(Code::ChangedLock, &path)).collect())
        }
        None => whole(Code::ChangedLock, "is not the commit's, and one of the two cannot be read"),
    }
}

/// How the lock file `theirs` goes beyond `ours`, if both can be parsed.
pub fn lock_differences(ours: &[u8], theirs: &[u8]) -> Option<Vec<KeyDifference>> {
    let (ours, theirs) = (Lock::parse(ours)?, Lock::parse(theirs)?);
    Some(
        theirs.0.values().flatten().filter_map(|locked| ours.difference(&theirs, locked)).collect(),
    )
}

impl Lock {
    fn parse(text: &[u8]) -> Option<Self> {
        let LockFile { package, root, metadata } = toml::from_slice(text).ok()?;
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for mut locked in package.into_iter().chain(root) {
            if let Some(source) = locked.source.as_ref().filter(|_| !metadata.is_empty()) {
                let key = format!("checksum {} {} ({source})", locked.name, locked.version);
                let checksum = metadata.get(&key).filter(|it| *it != "<none>");
                locked.checksum = checksum.cloned().or(locked.checksum);
            }
            by_name.entry(locked.name.clone()).or_default().push(locked);
        }
        Some(Self(by_name))
    }

    fn named(&self, name: &str) -> &[Locked] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Each dependency of `locked` as `NAME VERSION`.
    fn dependencies(&self, locked: &Locked) -> Vec<String> {
        let in_full = |dependency: &String| match self.named(dependency) {
            [only] => format!("{dependency} {}", only.version),
            _ => dependency.split(" (").next().unwrap_or_default().to_owned(),
        };
        locked.dependencies.iter().map(in_full).collect()
    }

    /// How `locked`, a package of `theirs`, goes beyond this lock file. A crate needs less than
    /// its workspace, so it may lack packages and dependencies.
    fn difference(&self, theirs: &Self, locked: &Locked) -> Option<KeyDifference> {
        let name = &locked.name;
        let Some(ours) = self.named(name).iter().find(|ours| ours.stands_for(locked)) else {
            let actual = match self.named(name) {
                [] => Value::Null,
                all => {
                    let same_version = all.iter().find(|ours| ours.version == locked.version);
                    same_version
                        .map_or_else(|| all.iter().map(|it| &*it.version).collect(), Locked::origin)
                }
            };
            return Some(KeyDifference {
                key: format!("package.{name}"),
                claimed: locked.origin(),
                actual,
            });
        };
        let (claimed, actual) = (theirs.dependencies(locked), self.dependencies(ours));
        let is_rewired = |dependency: &String| {
            let (name, version) = dependency.split_once(' ').unwrap_or((dependency, ""));
            let locked = self.named(name);
            // Cargo chooses anew where the commit has a member of the workspace.
            let was_member = |it: &Locked| {
                it.source.is_none() && actual.contains(&format!("{name} {}", it.version))
            };
            // A version that this file lacks has a finding of its own.
            let is_locked = locked.iter().any(|it| it.version == version);
            is_locked && !actual.contains(dependency) && !locked.iter().any(was_member)
        };
        claimed.iter().any(is_rewired).then(|| KeyDifference {
            key: format!("package.{name}.dependencies"),
            claimed: claimed.clone().into(),
            actual: actual.clone().into(),
        })
    }
}

impl Locked {
    fn stands_for(&self, theirs: &Self) -> bool {
        let registry = theirs.source.as_deref().and_then(|it| it.strip_prefix("registry+"));
        // A member of the workspace has no source, and is published beside the crate.
        let is_published_member = self.source.is_none() && registry == Some(DEFAULT_REGISTRY);
        let is_same = (&self.source, &self.checksum) == (&theirs.source, &theirs.checksum);
        (&self.version, &self.replace) == (&theirs.version, &theirs.replace)
            && (is_same || is_published_member)
    }

    fn origin(&self) -> Value {
        let Self { version, source, checksum, replace, .. } = self;
        let mut origin = json!({ "version": version });
        for (key, value) in [("source", source), ("checksum", checksum), ("replace", replace)] {
            if let Some(value) = value {
                origin[key] = value.as_str().into();
            }
        }
        origin
    }
}
