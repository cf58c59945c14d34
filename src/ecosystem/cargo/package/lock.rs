//! A crate's `Cargo.lock`, which only `cargo install --locked` obeys.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::dependencies::{self, DEFAULT_REGISTRY};
use super::selection::Selection;
use super::table::{self, Table, text_at};
use super::workspace::Needs;
use crate::ecosystem::cargo::locked::Locked;
use crate::finding::Code;
use crate::lock::toml::tables;
use crate::source::{
    Answer, ArchiveFile, CommitFiles, KeyDifference, TreeListing, Unread, is_placeholder,
};

pub const LOCK: &str = "Cargo.lock";

/// The packages of a lock file by name.
struct Lock(BTreeMap<String, Vec<Locked>>);

/// For each shipped crate by its name, how often its manifest names each package as a dependency.
type Declared<'a> = BTreeMap<&'a str, BTreeMap<String, usize>>;

/// `file` is the crate's lock file, if it has one.
pub fn check(
    commit: &mut CommitFiles,
    Selection { project, published, .. }: &Selection,
    file: Option<&ArchiveFile>,
    listing: &TreeListing,
) -> Result<Answer, Unread> {
    if !published.has_binary() {
        return Ok(Answer::NoClaim("only installing a binary obeys it"));
    }
    let ours = commit.node(&[&project.root_directory, LOCK.as_bytes()].concat())?;
    let ours = ours.filter(|node| node.mode.is_regular_file());
    let whole = |code, what: &str| {
        let message = |name: &str| format!("{name} {what}");
        Ok(listing.finding_on(LOCK.as_bytes(), (ours, file), code, message).into())
    };
    let (node, file) = match (ours, file) {
        (Some(node), Some(file)) if !file.is(node.id) => (node, file),
        (None, Some(_)) => {
            let what = "chooses what a binary is built from, and the commit has no lock file";
            return whole(Code::UnprovenLock, what);
        }
        (Some(node), None) => {
            // Cargo ships one since 1.37, and any crate can claim to be older.
            let may_be_old = !published.lists_targets && !project.needs_newer_cargo();
            if may_be_old && has_first_format(&commit.blob(node.id)?) {
                return Ok(Answer::LeftOut);
            }
            let what = "is not in the crate, so its binary is not built from what the commit locks";
            return whole(Code::ChangedLock, what);
        }
        _ => return Ok(Answer::Proven),
    };
    let locks = (Lock::parse(&commit.blob(node.id)?), file.content().and_then(Lock::parse));
    let (Some(mut ours), Some(theirs)) = locks else {
        return whole(Code::ChangedLock, "is not the commit's, and one of the two cannot be read");
    };
    let version = text_at(&published.manifest, "package", "version");
    ours.fill_placeholders(&theirs, |other| Some(other) == version);
    // A blobless clone is spared the members' manifests unless they matter.
    let members = ours.has_pruned_member(&theirs).then(|| project.needs_of_members(commit));
    let members = members.transpose()?.unwrap_or_default();
    let keys = ours.differences(&theirs, std::slice::from_ref(&published.manifest), &members);
    let path = listing.shown(LOCK.as_bytes());
    let findings = keys.into_iter().map(|key| key.into_finding(Code::ChangedLock, &path));
    Ok(Answer::proven_unless(findings))
}

/// Whether Cargo before 1.38 could have written it.
fn has_first_format(text: &[u8]) -> bool {
    toml::from_slice(text).is_ok_and(|top: toml::Table| {
        Locked::read_all(&top).is_some()
            && !top.contains_key("version")
            && !tables(&top, "package").any(|entry| entry.contains_key("checksum"))
    })
}

/// How the lock file `theirs` goes beyond `ours`, or leaves open what the crates with these
/// `manifests` need, if both can be parsed.
pub fn lock_differences(
    ours: &[u8],
    theirs: &[u8],
    manifests: &[Vec<u8>],
    is_own_version: impl Fn(&str) -> bool,
) -> Option<Vec<KeyDifference>> {
    let (mut ours, theirs) = (Lock::parse(ours)?, Lock::parse(theirs)?);
    ours.fill_placeholders(&theirs, is_own_version);
    let manifests = Vec::from_iter(manifests.iter().filter_map(|text| table::parse(text)));
    Some(ours.differences(&theirs, &manifests, &Needs::new()))
}

impl Lock {
    fn parse(text: &[u8]) -> Option<Self> {
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for locked in Locked::read_all(&toml::from_slice(text).ok()?)? {
            by_name.entry(locked.name.clone()).or_default().push(locked);
        }
        Some(Self(by_name))
    }

    /// Gives the package's version to each member with a placeholder that has it in `theirs`.
    fn fill_placeholders(&mut self, theirs: &Self, is_own_version: impl Fn(&str) -> bool) {
        for member in self.0.values_mut().flatten().filter(|locked| locked.source.is_none()) {
            let filled = theirs.member(&member.name).filter(|other| is_own_version(&other.version));
            if let Some(filled) = filled.filter(|_| is_placeholder(&member.version)) {
                member.version.clone_from(&filled.version);
            }
        }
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
        counts(distinct.iter().filter_map(|dependency| dependency.split(' ').next()))
    }

    fn all(&self) -> impl Iterator<Item = &Locked> {
        self.0.values().flatten()
    }

    fn member(&self, name: &str) -> Option<&Locked> {
        self.named(name).iter().find(|locked| locked.source.is_none())
    }

    /// The packages that `dependency`, which is `NAME` or `NAME VERSION`, can mean.
    fn meant_by(&self, dependency: &str) -> impl Iterator<Item = &Locked> {
        let (name, version) = dependency.split_once(' ').unwrap_or((dependency, ""));
        self.named(name).iter().filter(move |one| version.is_empty() || one.version == version)
    }

    /// The name and version of each package that something unshipped leads to: another member of
    /// the workspace, or a dependency that a shipped crate has dropped. Only in those can it have
    /// turned on an optional dependency. A shipped crate has all its features on in any case.
    fn shared_with_unshipped(&self, theirs: &Self, shipped: &Declared) -> BTreeSet<(&str, &str)> {
        let mut pending = Vec::new();
        for member in self.all().filter(|locked| locked.source.is_none()) {
            if !shipped.contains_key(&*member.name) {
                pending.push(member);
            } else if let Some(counterpart) = theirs.member(&member.name) {
                let kept = BTreeSet::from_iter(theirs.dependencies(counterpart));
                for dropped in self.dependencies(member).iter().filter(|one| !kept.contains(*one)) {
                    pending.extend(self.meant_by(dropped));
                }
            }
        }
        let mut shared = BTreeSet::new();
        while let Some(locked) = pending.pop() {
            let is_shipped = locked.source.is_none() && shipped.contains_key(&*locked.name);
            if !is_shipped && shared.insert((&*locked.name, &*locked.version)) {
                for dependency in self.dependencies(locked) {
                    pending.extend(self.meant_by(&dependency));
                }
            }
        }
        shared
    }

    /// What `theirs` adds, then what the crates with these `manifests` need and it leaves unlocked.
    /// Cargo would take the newest version of that, also under `--locked`.
    fn differences(
        &self,
        theirs: &Self,
        manifests: &[Table],
        members: &Needs,
    ) -> Vec<KeyDifference> {
        let shipped = Declared::from_iter(manifests.iter().filter_map(|manifest| {
            let name = text_at(manifest, "package", "name")?;
            Some((name, counts(dependencies::all(manifest.clone()).iter().map(|(one, _)| &**one))))
        }));
        let mut lost = BTreeMap::new();
        let mut lose = |key: String, claimed: Value, actual: Value| {
            lost.insert(key.clone(), KeyDifference { key, claimed, actual });
        };
        for name in shipped.keys() {
            if let (Some(root), None) = (self.member(name), theirs.member(name)) {
                lose(format!("package.{name}"), Value::Null, root.origin());
            }
        }
        let shared = self.shared_with_unshipped(theirs, &shipped);
        for locked in theirs.all() {
            let claimed = theirs.dependencies(locked);
            for dependency in &claimed {
                if theirs.meant_by(dependency).next().is_some() {
                    continue;
                }
                let name = dependency.split(' ').next().unwrap_or_default();
                match self.meant_by(dependency).next() {
                    Some(ours) => lose(format!("package.{name}"), Value::Null, ours.origin()),
                    None => {
                        let key = format!("package.{}.dependencies.{name}", locked.name);
                        lose(key, dependency.as_str().into(), Value::Null);
                    }
                }
            }
            let Some(ours) = self.counterpart(locked) else { continue };
            let kept = theirs.dependency_counts(locked);
            let declared = shipped.get(&*locked.name).filter(|_| locked.source.is_none());
            let is_shared = shared.contains(&(&*ours.name, &*ours.version));
            let needs = members.get(&ours.name).filter(|_| ours.source.is_none());
            let lacks = |(name, count): (String, usize)| {
                let count_in = |all: &BTreeMap<_, usize>| all.get(&name).copied().unwrap_or(0);
                match (declared, needs) {
                    (Some(declared), _) => count_in(&kept) < count.min(count_in(declared)),
                    (_, Some((_, needs))) if needs.contains(&name) => count_in(&kept) == 0,
                    _ => !is_shared && count_in(&kept) < count,
                }
            };
            if self.dependency_counts(ours).into_iter().any(lacks) {
                let key = format!("package.{}.dependencies", locked.name);
                lose(key, claimed.into(), self.dependencies(ours).into());
            }
        }
        let additions = theirs.all().filter_map(|locked| self.addition(theirs, locked));
        additions.chain(lost.into_values()).collect()
    }

    /// Whether a member, as `theirs` has it from the registry, lacks one of its dependencies.
    fn has_pruned_member(&self, theirs: &Self) -> bool {
        theirs.all().filter(|locked| locked.source.is_some()).any(|published| {
            let kept = theirs.dependency_counts(published);
            self.member(&published.name).is_some_and(|member| {
                self.dependency_counts(member).keys().any(|name| !kept.contains_key(name))
            })
        })
    }

    fn counterpart(&self, theirs: &Locked) -> Option<&Locked> {
        self.named(&theirs.name).iter().find(|ours| ours.stands_for(theirs))
    }

    /// How `locked`, a package of `theirs`, goes beyond this lock file.
    fn addition(&self, theirs: &Self, locked: &Locked) -> Option<KeyDifference> {
        let name = &locked.name;
        let Some(ours) = self.counterpart(locked) else {
            let all = self.named(name);
            let same_version = all.iter().find(|ours| ours.version == locked.version);
            let versions = || all.first().map(|_| all.iter().map(|ours| &*ours.version).collect());
            let actual: Option<Value> = same_version.map(Locked::origin).or_else(versions);
            return Some(KeyDifference::new(&format!("package.{name}"), locked.origin(), actual));
        };
        let (claimed, actual) = (theirs.dependencies(locked), self.dependencies(ours));
        let is_rewired = |dependency: &String| {
            let (name, version) = dependency.split_once(' ').unwrap_or((dependency, ""));
            let locked = self.named(name);
            // Cargo chooses anew where the commit has a member of the workspace.
            let was_member = |ours: &Locked| {
                ours.source.is_none() && actual.contains(&format!("{name} {}", ours.version))
            };
            // A version that this file lacks has a finding of its own.
            let is_locked = locked.iter().any(|ours| ours.version == version);
            is_locked && !actual.contains(dependency) && !locked.iter().any(was_member)
        };
        let key = || format!("package.{name}.dependencies");
        claimed.iter().any(is_rewired).then(|| KeyDifference::new(&key(), &*claimed, &*actual))
    }
}

fn counts<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name.to_owned()).or_default() += 1);
    counts
}

impl Locked {
    fn stands_for(&self, theirs: &Self) -> bool {
        let registry = theirs.source.as_deref().and_then(|source| source.strip_prefix("registry+"));
        // A member of the workspace has no source, and is published beside the crate.
        let is_published_member = self.source.is_none() && registry == Some(DEFAULT_REGISTRY);
        let is_same = (&self.source, &self.checksum) == (&theirs.source, &theirs.checksum);
        (&self.version, &self.replace) == (&theirs.version, &theirs.replace)
            && (is_same || is_published_member)
    }

    fn origin(&self) -> Value {
        let Self { version, source, checksum, replace, .. } = self;
        let parts = [("source", source), ("checksum", checksum), ("replace", replace)];
        let parts = parts.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?)));
        [("version", version.as_str())].into_iter().chain(parts).collect()
    }
}
