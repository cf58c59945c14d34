//! What a lock file of any format says of one package.

use std::str::FromStr;

use crate::packages::checksum::Checksum;
use crate::policy::{PackageName, Registry};

/// Two are equal if they would install the same, wherever in a file they stand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub package: PackageName,
    /// As it is written.
    pub name: String,
    /// Empty if it has none.
    pub version: String,
    pub source: Source,
    /// Any one of them may get installed.
    pub files: Vec<LockedFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// With whatever the lock file says of where that is.
    Registry(String),
    /// Git, a URL, an archive on disk, or a directory outside the project.
    Elsewhere(String),
    /// A directory inside the project.
    Member,
    /// Why the entry cannot be read.
    Unreadable(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LockedFile {
    pub name: Option<String>,
    pub url: Option<String>,
    pub checksum: Option<Checksum>,
}

impl Entry {
    /// The name and the version of a registry's package go into paths and commands, so it is
    /// unreadable unless they have the usual form.
    pub fn new(
        registry: Registry,
        name: &str,
        version: &str,
        mut source: Source,
        mut files: Vec<LockedFile>,
    ) -> Self {
        if matches!(source, Source::Registry(_)) {
            if !is_name(registry, name) {
                source = Source::Unreadable("it has no valid name".into());
            } else if !is_version(registry, version) {
                source = Source::Unreadable("it has no exact version".into());
            }
        } else if source == Source::Member
            && files.iter().any(|file| file.checksum.is_some() || file.url.is_some())
        {
            source = Source::Unreadable("it is a directory, yet has a file to download".into());
        }
        files.sort();
        files.dedup();
        let package = PackageName::new(registry, name);
        Self { package, name: name.into(), version: version.into(), source, files }
    }

    pub fn unreadable(registry: Registry, name: &str, why: impl Into<String>) -> Self {
        Self::new(registry, name, "", Source::Unreadable(why.into()), Vec::new())
    }

    /// Whether a package's own `version` is this entry's.
    pub fn has_version(&self, version: &str) -> bool {
        match self.package.registry {
            Registry::Cargo => version == self.version,
            // npm cleans up the version when it publishes, but leaves the file as it is.
            Registry::Npm => {
                version.trim_start_matches(['v', '=']).split('+').next()
                    == self.version.split('+').next()
            }
            Registry::Pypi => {
                let [ours, theirs] = [&self.version, version].map(pep440_rs::Version::from_str);
                matches!((ours, theirs), (Ok(ours), Ok(theirs)) if ours == theirs)
            }
        }
    }
}

impl Source {
    /// For a directory that is given from the lock file's own.
    pub fn of_directory(path: &str) -> Self {
        let step = |depth: usize, part| match part {
            "" | "." => Some(depth),
            ".." => depth.checked_sub(1),
            _ => Some(depth + 1),
        };
        // A colon makes a URL or a drive, and the others are expanded by some installer.
        let is_relative = !path.starts_with(['/', '\\', '~']) && !path.contains([':', '$', '%']);
        if is_relative && path.split(['/', '\\']).try_fold(0, step).is_some() {
            Self::Member
        } else {
            Self::Elsewhere(path.into())
        }
    }
}

fn is_name(registry: Registry, name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    match name.strip_prefix('@').and_then(|name| name.split_once('/')) {
        Some((scope, name)) if registry == Registry::Npm => is_word(scope) && is_word(name),
        _ => is_word(name),
    }
}

fn is_version(registry: Registry, version: &str) -> bool {
    match registry {
        Registry::Cargo | Registry::Npm => semver::Version::parse(version).is_ok(),
        Registry::Pypi => pep440_rs::Version::from_str(version).is_ok(),
    }
}
