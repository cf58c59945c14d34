//! Makes one job of a package that several lock files have, and keeps what each says of it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::finding::{Finding, Place};
use crate::lock::{Checksum, Claim, Entry, Identity, Placed, Source};
use crate::policy::PackageName;
use crate::source::{Scanned, SourceOptions};

/// Equal for entries that one check settles.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// Checksums bind the files, whoever serves them. A format may leave out their names.
    Files(PackageName, String, Vec<(Checksum, Option<String>)>),
    /// Its accept line covers all that a lock file says of it, so that must be the same.
    Terms(Identity, BTreeSet<String>),
}

impl Key {
    /// `None` for an entry that is about its own lock file or project.
    fn of(entry: &Entry) -> Option<Self> {
        let files =
            entry.files.iter().map(|file| Some((file.checksum.clone()?, file.name.clone())));
        match (&entry.source, files.collect::<Option<Vec<_>>>()) {
            (Source::Member | Source::Unreadable(_), _) => None,
            (Source::Registry(_), Some(mut files)) if !files.is_empty() => {
                files.sort();
                Some(Self::Files(entry.package.clone(), entry.version.clone(), files))
            }
            _ if entry.claims.iter().any(|claim| claim.is_outside_the_lock()) => None,
            _ => Some(Self::Terms(entry.identity(), entry.terms.clone())),
        }
    }

    fn without_names(mut self) -> Self {
        if let Self::Files(_, _, files) = &mut self {
            files.iter_mut().for_each(|(_, name)| *name = None);
        }
        self
    }
}

/// Each different package of `entries`, with its number, in any order. It stands where it first
/// does, or where its files are first named, since their names are checked too.
pub fn once_each(mut entries: Vec<(usize, Placed)>) -> Vec<(usize, Placed)> {
    entries.sort_by_key(|(_, placed)| placed.entry.files.iter().all(|file| file.name.is_none()));
    let mut merged: Vec<(usize, Placed)> = Vec::new();
    let mut firsts: HashMap<Key, usize> = HashMap::new();
    for (number, placed) in entries {
        if let Some(key) = Key::of(&placed.entry) {
            if let Some(&first) = firsts.get(&key) {
                absorb(&mut merged[first].1.entry, placed);
                continue;
            }
            firsts.entry(key.clone().without_names()).or_insert(merged.len());
            firsts.insert(key, merged.len());
        }
        merged.push((number, placed));
    }
    merged
}

/// Adds to `first` what `other` says. The findings on that keep the place of `other`.
fn absorb(first: &mut Entry, other: Placed) {
    let Placed { lock, line, entry } = other;
    first.also_at.push((lock.clone(), line));
    first.also_at.extend(entry.also_at);
    let package = Some(entry.name.into());
    let place = Place { input: Some(lock), package, line: Some(line), ..Place::default() };
    first
        .faults
        .extend(entry.faults.into_iter().map(|fault| Finding { place: place.clone(), ..fault }));
    for claim in entry.claims {
        first.add_claim(InOtherLock { place: place.clone(), claim });
    }
}

#[derive(Debug)]
struct InOtherLock {
    place: Place,
    claim: Arc<dyn Claim>,
}

impl Claim for InOtherLock {
    fn prove(&self, package: &Scanned, options: &SourceOptions) -> Vec<Finding> {
        let findings = self.claim.prove(package, options).into_iter();
        findings.map(|finding| Finding { place: self.place.clone(), ..finding }).collect()
    }

    fn unproven(&self, options: &SourceOptions) -> Option<String> {
        self.claim.unproven(options)
    }

    fn is_outside_the_lock(&self) -> bool {
        self.claim.is_outside_the_lock()
    }
}
