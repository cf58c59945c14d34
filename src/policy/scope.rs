//! The package that a line of an accept file is about, and which lines a run can speak for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::clones::RepoUrl;

/// How one ecosystem spells names and versions. Names are unique only within one of these.
#[derive(Debug)]
pub(crate) struct Registry {
    /// What stands before a name in an accept file, with its colon.
    pub prefix: &'static str,
    /// The one spelling of all names that mean the same package.
    pub normal_name: fn(&str) -> String,
    pub is_name: fn(&str) -> bool,
    /// Whether it is one exact version.
    pub is_version: fn(&str) -> bool,
    /// Whether a lock file's version, which comes first, is the one that a package states.
    pub is_locked_version: fn(&str, &str) -> bool,
}

impl Registry {
    /// For names that only Git repositories stand behind, so that no file is sought by them.
    pub const fn of_pins(prefix: &'static str) -> Self {
        Self {
            prefix,
            normal_name: str::to_owned,
            is_name: |_| false,
            is_version: |_| false,
            is_locked_version: |locked, own| locked == own,
        }
    }
}

/// A package in all its versions, written as `cargo:serde`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PackageName(String);

impl PackageName {
    pub fn new(registry: &Registry, name: &str) -> Self {
        Self(format!("{}{}", registry.prefix, (registry.normal_name)(name)))
    }

    pub fn parse(word: &str, registries: &[&Registry]) -> Option<Self> {
        registries.iter().find_map(|registry| {
            let (prefix, name) = word.split_at_checked(registry.prefix.len())?;
            prefix.eq_ignore_ascii_case(registry.prefix).then(|| Self::new(registry, name))
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PackageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::words::word(&self.0))
    }
}

/// What a run of `packages` saw, as far as an accept file is concerned.
#[derive(Clone, Debug, Default)]
pub(crate) struct PackagesSeen {
    /// One accept file may serve other lock files too, so the run says nothing of any other.
    pub checked: BTreeSet<PackageName>,
    /// Packages of which some version was skipped, or not compared to the end.
    pub unsettled: BTreeSet<PackageName>,
    /// The repositories that packages name.
    pub repositories: BTreeMap<PackageName, BTreeSet<RepoUrl>>,
    /// Whether it met every lock file of a work tree.
    pub has_all_lock_files: bool,
}

impl PackagesSeen {
    /// Whether the run shows that a line about `package` which it had no use for is stale.
    pub fn settles(&self, package: &PackageName) -> bool {
        self.checked.contains(package) && !self.unsettled.contains(package)
    }
}
