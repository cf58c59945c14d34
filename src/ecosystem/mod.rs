//! All that is particular to Cargo, npm, Python or a kind of pin, in one folder for each.
//!
//! Where there are package files, `lock/` reads the lock files, and `package/` has the rules of the
//! packaging tools.

pub mod cargo;
mod ci;
mod composer;
mod content;
mod download;
mod git_source;
mod go;
mod json_lock;
mod local;
mod lock_files;
mod names;
mod nix;
pub mod npm;
mod outline;
mod python;
mod submodules;
mod swift;
mod toml_json;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use self::download::Configure;
pub use self::download::{Registries, download_command};
pub use self::go::{ask_for_repositories, obeyed_with};
pub use self::lock_files::{
    LockKind, has_hashes, is_named_as_lock, lock_kind, may_lock_nothing, pins_versions, read_lock,
    speaks_when_empty, unread_dialect, write_fields,
};
use self::outline::Outlining;
pub use self::outline::{Contents, Feature, Outline, Platform};
use crate::finding::remedy::Download;
use crate::input::Input;
use crate::lock::{Entry, Format, LockedFile};
use crate::policy::{AcceptError, AcceptList, Registry};
use crate::repo::Repository;
use crate::report::Report;
use crate::source::{self, Label, Packaging, SourceForm, SourceOptions};

/// The first that recognizes an archive explains it.
pub const ALL: &[&Ecosystem] = &[&python::ECOSYSTEM, &cargo::ECOSYSTEM, &npm::ECOSYSTEM];

/// What is only ever locked as a commit.
const PINS: &[&PinKind] = &[
    &ci::ACTIONS,
    &ci::HOOKS,
    &submodules::SUBMODULES,
    &go::MODULES,
    &nix::FLAKES,
    &composer::PACKAGES,
    &swift::PACKAGES,
];

/// Tells `source` the packages of all ecosystems.
pub const ANY_PACKAGING: Packaging = Packaging {
    keeps: |name| ALL.iter().any(|one| (one.packaging.keeps)(name)),
    keeps_all: |name| ALL.iter().any(|one| (one.packaging.keeps_all)(name)),
    is_manifest: |path| ALL.iter().any(|one| (one.packaging.is_manifest)(path)),
    is_metadata: |path| ALL.iter().any(|one| (one.packaging.is_metadata)(path)),
    recognize: |archive| ALL.iter().find_map(|one| (one.packaging.recognize)(archive)),
};

/// A registry, with the tools that publish to it and install from it.
pub struct Ecosystem {
    pub registry: &'static Registry,
    /// What reports call its kinds of package.
    pub forms: &'static [&'static str],
    pub packaging: Packaging,
    pub outlining: Outlining,
    pub formats: &'static [Format],
    /// A lock file that an installer may obey in place of the given one.
    pub other_lock_beside: fn(&Path) -> Option<PathBuf>,
    /// The usual name of a package's top directory, if the installer drops that under any name.
    pub usual_top: Option<&'static [u8]>,
    /// Whether a release has files for several platforms, of which a machine downloads only some.
    pub has_files_by_platform: bool,
    /// Where the installer would keep a file, in its cache at this path.
    pub cached: fn(&Path, &LockedFile) -> Vec<PathBuf>,
    pub configure: Configure,
    /// The advice for an entry of the lock file at this path. It must run nothing of a package.
    pub how_to_download: fn(&Entry, &Path) -> Download,
}

/// Dependencies that have no package file, so that their commits are all the evidence.
pub struct PinKind {
    pub registry: &'static Registry,
    pub formats: &'static [Format],
}

impl Ecosystem {
    pub fn of_label(label: &Label) -> Option<&'static Self> {
        ALL.iter().copied().find(|ecosystem| ecosystem.forms.contains(&label.form))
    }

    /// For an entry that is from a registry.
    pub fn of_entry(entry: &Entry) -> &'static Self {
        Self::with_packages(entry).expect("only a listed ecosystem has a registry's entries")
    }

    /// `None` for an entry of a [`PinKind`].
    pub fn with_packages(entry: &Entry) -> Option<&'static Self> {
        ALL.iter().copied().find(|ecosystem| ecosystem.registry.prefix == entry.registry.prefix)
    }
}

/// Compares a source archive, or a directory, with a commit that one of `repos` has. Objects that
/// one clone lacks come from the others, and so do submodules.
pub fn check_source(repos: &[Repository], input: &Input, options: &SourceOptions) -> Report {
    source::check(repos, input, options, ANY_PACKAGING)
}

impl AcceptList {
    /// Reads an accept file in UTF-8, or in UTF-16 with a byte order mark.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, AcceptError> {
        Self::read_for(path.as_ref(), &registries())
    }

    /// Parses the text of an accept file. `name` stands for it in messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, AcceptError> {
        Self::parse_for(name, text, &registries())
    }
}

fn registries() -> Vec<&'static Registry> {
    let of_pins = PINS.iter().map(|kind| kind.registry);
    ALL.iter().map(|ecosystem| ecosystem.registry).chain(of_pins).collect()
}

impl FromStr for SourceForm {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::parse(name, &Vec::from_iter(ALL.iter().flat_map(|one| one.forms).copied()))
    }
}
