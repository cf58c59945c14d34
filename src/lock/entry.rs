//! What a lock file of any format says of one package.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::checksum::{Checksum, fingerprint};
use super::claim::Claim;
use crate::fields;
use crate::finding::Remedy;
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::pins::Pin;
use crate::policy::{PackageName, Registry};
use crate::text::quoted;

/// The name of what is no package, but the project itself.
pub const PROJECT: &str = "(project)";
/// The name of what is no package, but a place that packages come from.
pub const INDEX: &str = "(index)";

#[derive(Clone, Debug)]
pub struct Entry {
    pub registry: &'static Registry,
    pub package: PackageName,
    /// As it is written.
    pub name: String,
    /// Empty if it has none.
    pub version: String,
    pub source: Source,
    /// Any one of them may get installed.
    pub files: Vec<LockedFile>,
    /// A fingerprint of all that the lock file says of it, for each place where it stands.
    pub terms: BTreeSet<String>,
    pub claims: Vec<Arc<dyn Claim>>,
    /// What the lock file and its project show to be wrong, with no look at the package.
    pub faults: Vec<Finding>,
    /// The commit that it is, if it is from elsewhere and Git binds all that gets installed.
    pub pin: Option<Box<Pin>>,
    /// The pins that count because it asks for them, if it is from elsewhere itself.
    pub asks_for: Vec<Arc<Entry>>,
    /// Each further file and line that has it.
    pub also_at: Vec<(Arc<str>, usize)>,
}

/// Equal for entries that install the same files.
pub type Identity = (PackageName, String, Source, Vec<LockedFile>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// With whatever the lock file says of where that is.
    Registry(String),
    /// Git, a URL, an archive on disk, or a directory outside the project.
    Elsewhere(String),
    /// A tag or a branch alone, which can come to mean any commit.
    Floating(String),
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
        registry: &'static Registry,
        name: &str,
        version: &str,
        mut source: Source,
        mut files: Vec<LockedFile>,
    ) -> Self {
        if matches!(source, Source::Registry(_)) {
            if !(registry.is_name)(name) {
                source = Source::Unreadable("it has no valid name".into());
            } else if !(registry.is_version)(version) {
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
        let (terms, claims, faults, pin, asks_for, also_at) = Default::default();
        Self {
            registry,
            package,
            name: name.into(),
            version: version.into(),
            source,
            files,
            terms,
            claims,
            faults,
            pin,
            asks_for,
            also_at,
        }
    }

    /// Stands for the lock file as a whole, if that has `faults`.
    pub fn of_project(registry: &'static Registry, faults: Vec<Finding>) -> Option<Self> {
        let entry = Self::new(registry, PROJECT, "", Source::Member, Vec::new());
        (!faults.is_empty()).then_some(Self { faults, ..entry })
    }

    pub fn on_terms(mut self, terms: &str) -> Self {
        self.terms.insert(fingerprint(terms));
        self
    }

    pub fn pinned(self, pin: Pin) -> Self {
        Self { pin: Some(pin.into()), ..self }
    }

    pub fn add_claim(&mut self, claim: impl Claim + 'static) {
        self.claims.push(Arc::new(claim));
    }

    pub fn identity(&self) -> Identity {
        (self.package.clone(), self.version.clone(), self.source.clone(), self.files.clone())
    }

    /// Adds what another place says of the same package.
    pub fn merge(&mut self, other: Self) {
        self.pin = self.pin.take().zip(other.pin).map(|(mut pin, other)| {
            pin.merge(*other);
            pin
        });
        self.terms.extend(other.terms);
        self.claims.extend(other.claims);
        self.asks_for.extend(other.asks_for);
        self.faults.extend(other.faults);
    }

    /// Whether an installer does nothing with it that it did not do with `old`.
    pub fn adds_nothing_to(&self, old: &Self) -> bool {
        self.terms.is_subset(&old.terms)
            && self.pin.is_some() == old.pin.is_some()
            && !self.claims.iter().any(|claim| claim.is_outside_the_lock())
    }

    pub fn unreadable(registry: &'static Registry, name: &str, why: impl Into<String>) -> Self {
        Self::new(registry, name, "", Source::Unreadable(why.into()), Vec::new())
    }

    /// Whether a package's own `version` is this entry's.
    pub fn has_version(&self, version: &str) -> bool {
        (self.registry.is_locked_version)(&self.version, version)
    }
}

/// A fault that an accept line passes for as long as `value` stays the same.
pub fn fault(code: Code, message: String, subject: &str, value: &str) -> Finding {
    let hint = match code {
        Code::UnknownField => Remedy::from(Accept::UnknownField),
        Code::UnpinnedSource => Accept::Setting.into(),
        _ => {
            "make the lock file anew with its installer, and check it beside the project's manifest"
                .into()
        }
    };
    Finding::new(code, message).hint(hint).fingerprinted(subject, fingerprint(value))
}

pub fn unknown_field(table: &fields::Table, key: &str, value: &str) -> Finding {
    let message = format!("{} has {}, which this program does not know", table.name, quoted(key));
    fault(Code::UnknownField, message, key, value)
}
