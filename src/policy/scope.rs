//! The package that a line of an accept file is about, and which lines a run can speak for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::clones::RepoUrl;

/// Names are unique only within one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Registry {
    Cargo,
    Npm,
    Pypi,
}

impl Registry {
    fn prefix(self) -> &'static str {
        match self {
            Self::Cargo => "cargo:",
            Self::Npm => "npm:",
            Self::Pypi => "pypi:",
        }
    }
}

/// A package in all its versions, written as `cargo:serde`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PackageName {
    pub registry: Registry,
    /// With the prefix.
    text: String,
}

impl PackageName {
    pub fn new(registry: Registry, name: &str) -> Self {
        let name = match registry {
            Registry::Pypi => {
                let parts = name.split(['-', '_', '.']).filter(|part| !part.is_empty());
                Vec::from_iter(parts).join("-").to_ascii_lowercase()
            }
            Registry::Cargo | Registry::Npm => name.into(),
        };
        Self { registry, text: format!("{}{name}", registry.prefix()) }
    }

    pub fn parse(word: &str) -> Option<Self> {
        [Registry::Cargo, Registry::Npm, Registry::Pypi].into_iter().find_map(|registry| {
            let (prefix, name) = word.split_at_checked(registry.prefix().len())?;
            prefix.eq_ignore_ascii_case(registry.prefix()).then(|| Self::new(registry, name))
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for PackageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::words::word(&self.text))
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
}

impl PackagesSeen {
    /// Whether the run shows that a line about `package` which it had no use for is stale.
    pub fn settles(&self, package: &PackageName) -> bool {
        self.checked.contains(package) && !self.unsettled.contains(package)
    }
}
