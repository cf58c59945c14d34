//! A crate's `Cargo.lock`, which only `cargo install --locked` obeys.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::dependencies::{self, DEFAULT_REGISTRY};
use super::published::Published;
use super::table::text_at;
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
    version: Option<u32>,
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
    let findings = if published.has_binary() {
        check(commit, project, published, file, listing)
    } else {
        Ok(Vec::new())
    };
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
    published: &Published,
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
        (Some(node), None) => {
            // Cargo ships one since 1.37, and any crate can claim to be older.
            let may_be_old = !published.lists_targets && !project.needs_newer_cargo();
            if may_be_old && has_first_format(&commit.blob(node.id)?) {
                return Ok(Vec::new());
            }
            return whole(
                Code::ChangedLock,
                "is not in the crate, so its binary is not built from what the commit locks",
            );
        }
        _ => return Ok(Vec::new()),
    };
    let locks = (Lock::parse(&commit.blob(node.id)?), file.content().and_then(Lock::parse));
    let (Some(ours), Some(theirs)) = locks else {
        return whole(Code::ChangedLock, "is not the commit's, and one of the two cannot be read");
    };
    let keys = ours.additions(&theirs).into_iter().chain(ours.losses(&theirs, published));
    Ok(keys.map(|it| it.into_finding(Code::ChangedLock, &path)).collect())
}

/// Whether Cargo before 1.38 could have written it.
fn has_first_format(text: &[u8]) -> bool {
    toml::from_slice(text).is_ok_and(|lock: LockFile| {
        lock.version.is_none() && lock.package.iter().all(|it| it.checksum.is_none())
    })
}

/// How the lock file `theirs` goes beyond `ours`, if both can be parsed.
pub fn lock_differences(ours: &[u8], theirs: &[u8]) -> Option<Vec<KeyDifference>> {
    Some(Lock::parse(ours)?.additions(&Lock::parse(theirs)?))
}

impl Lock {
    fn parse(text: &[u8]) -> Option<Self> {
        let LockFile { package, root, metadata, .. } = toml::from_slice(text).ok()?;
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

    /// How many versions of each name `locked` depends on.
    fn dependency_counts(&self, locked: &Locked) -> BTreeMap<String, usize> {
        let distinct = BTreeSet::from_iter(self.dependencies(locked));
        counts(distinct.iter().filter_map(|it| it.split(' ').next()))
    }

    fn all(&self) -> impl Iterator<Item = &Locked> {
        self.0.values().flatten()
    }

    fn additions(&self, theirs: &Self) -> Vec<KeyDifference> {
        theirs.all().filter_map(|locked| self.difference(theirs, locked)).collect()
    }

    /// What the crate needs and `theirs` leaves unlocked. Cargo would take its newest version,
    /// also under `--locked`.
    fn losses(&self, theirs: &Self, published: &Published) -> Vec<KeyDifference> {
        let name = text_at(&published.manifest, "package", "name").unwrap_or_default();
        let is_member = |it: &&Locked| it.source.is_none();
        let our_root = self.named(name).iter().find(is_member);
        let their_root = theirs.named(name).iter().find(is_member);
        let mut lost = BTreeMap::new();
        let mut lose = |key: String, claimed: Value, actual: Value| {
            lost.insert(key.clone(), KeyDifference { key, claimed, actual });
        };
        if let (Some(root), None) = (our_root, their_root) {
            lose(format!("package.{name}"), Value::Null, root.origin());
        }
        // Other members, and dependencies that were dropped, can turn on optional dependencies.
        let needs_all = self.all().filter(is_member).count() == 1
            && our_root.map(|it| self.dependency_counts(it))
                == their_root.map(|it| theirs.dependency_counts(it));
        let declared = dependencies::packages(&published.manifest);
        let declared = counts(declared.iter().map(String::as_str));
        for locked in theirs.all() {
            let claimed = theirs.dependencies(locked);
            for dependency in &claimed {
                let (name, version) = dependency.split_once(' ').unwrap_or((dependency, ""));
                let is_meant = |it: &&Locked| version.is_empty() || it.version == version;
                if theirs.named(name).iter().any(|it| is_meant(&it)) {
                    continue;
                }
                match self.named(name).iter().find(is_meant) {
                    Some(ours) => lose(format!("package.{name}"), Value::Null, ours.origin()),
                    None => {
                        let key = format!("package.{}.dependencies.{name}", locked.name);
                        lose(key, dependency.as_str().into(), Value::Null);
                    }
                }
            }
            let Some(ours) = self.counterpart(locked) else { continue };
            let kept = theirs.dependency_counts(locked);
            let is_root = locked.name == name && is_member(&locked);
            let lacks = |(name, count): (String, usize)| {
                let needed =
                    if is_root { declared.get(&name) } else { needs_all.then_some(&count) };
                kept.get(&name) < needed.min(Some(&count))
            };
            if self.dependency_counts(ours).into_iter().any(lacks) {
                let key = format!("package.{}.dependencies", locked.name);
                lose(key, claimed.into(), self.dependencies(ours).into());
            }
        }
        lost.into_values().collect()
    }

    fn counterpart(&self, theirs: &Locked) -> Option<&Locked> {
        self.named(&theirs.name).iter().find(|ours| ours.stands_for(theirs))
    }

    /// How `locked`, a package of `theirs`, goes beyond this lock file.
    fn difference(&self, theirs: &Self, locked: &Locked) -> Option<KeyDifference> {
        let name = &locked.name;
        let Some(ours) = self.counterpart(locked) else {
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

fn counts<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name.to_owned()).or_default() += 1);
    counts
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
