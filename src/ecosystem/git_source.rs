//! What the Git dependencies of all lock files share.

use crate::finding::{Code, Finding};
use crate::pins::{CommitClaim, Pinned};
use crate::policy::Registry;
use crate::source::{CommitFiles, SourceArchive, Unread};
use crate::text::quoted;

/// The name and the version that a manifest states. A build may work out either.
pub type Stated = (Option<String>, Option<String>);

/// That the commit holds this package, as far as its manifest tells.
#[derive(Debug)]
pub struct Release {
    pub registry: &'static Registry,
    /// `None` if the lock file may know it by another.
    pub name: Option<String>,
    /// Empty if the lock file has none.
    pub version: String,
    pub directory: Directory,
    /// Reads the manifest in a directory, which has a final slash unless it is the root.
    pub stated: fn(&mut CommitFiles, &[u8]) -> Result<Stated, Unread>,
}

/// Where the installer looks for the package.
#[derive(Debug)]
pub enum Directory {
    At(String),
    /// Wherever a file of this name gives it the package's name.
    WithManifest(&'static str),
}

impl CommitClaim for Release {
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding> {
        let (directories, has_submodule) = match self.directories(pinned) {
            Ok(found) => found,
            Err(findings) => return findings,
        };
        let no_archive = SourceArchive::default();
        let mut commit = CommitFiles::new(&mut pinned.reader, pinned.commit.tree, &no_archive);
        let (mut other_name, mut other_version) = (None, None);
        for directory in &directories {
            let Ok((name, version)) = (self.stated)(&mut commit, directory) else { continue };
            if !self.is_named(name.as_deref()) {
                other_name = name.filter(|_| directories.len() == 1);
            } else if let Some(version) = version.filter(|version| !self.has_version(version)) {
                other_version = Some(version);
            } else {
                return Vec::new();
            }
        }
        let message = "no manifest in its commit names the package, but one in a submodule may";
        vec![commit.finish().unwrap_or_else(|| {
            match has_submodule && other_version.is_none() {
                true => Finding::new(Code::UnprovenValue, message)
                    .hint("look there, and record it with --write-accept"),
                false => self.refuted(other_name, other_version),
            }
        })]
    }
}

impl Release {
    /// The likeliest first, and whether the installer would search a submodule too.
    fn directories(&self, pinned: &mut Pinned) -> Result<(Vec<Vec<u8>>, bool), Vec<Finding>> {
        let manifest = match &self.directory {
            Directory::At(path) if path.is_empty() => return Ok((vec![Vec::new()], false)),
            Directory::At(path) => return Ok((vec![format!("{path}/").into()], false)),
            Directory::WithManifest(name) => name.as_bytes(),
        };
        let (mut found, mut has_submodule) = (Vec::new(), false);
        let walked = pinned.reader.walk(pinned.commit.tree, |path, node| {
            let directory = path.strip_suffix(manifest).filter(|_| node.mode.is_blob());
            found.extend(directory.filter(|path| matches!(path, [] | [.., b'/'])).map(Vec::from));
            has_submodule |= node.is_gitlink();
            node.is_tree()
        });
        walked.map_err(|errors| Vec::from_iter(Finding::of_errors(&errors)))?;
        let own = format!("{}/", self.name.as_deref().unwrap_or_default());
        found.sort_by_key(|directory| (!directory.ends_with(own.as_bytes()), directory.len()));
        Ok((found, has_submodule))
    }

    fn is_named(&self, stated: Option<&str>) -> bool {
        match (self.name.as_deref(), stated) {
            (Some(own), Some(stated)) => {
                (self.registry.normal_name)(own) == (self.registry.normal_name)(stated)
            }
            _ => matches!(self.directory, Directory::At(_)),
        }
    }

    fn has_version(&self, stated: &str) -> bool {
        self.version.is_empty() || (self.registry.is_locked_version)(&self.version, stated)
    }

    fn refuted(&self, other_name: Option<String>, other_version: Option<String>) -> Finding {
        let name = self.name.as_deref().unwrap_or_default();
        let finding = match other_version {
            Some(version) => {
                let message =
                    format!("the manifest in its commit has the version {}", quoted(&version));
                Finding::new(Code::WrongVersion, message).claimed(&*self.version).actual(version)
            }
            None => {
                let message =
                    format!("no manifest in its commit names the package {}", quoted(name));
                Finding::new(Code::WrongPackage, message).claimed(name).actual(other_name)
            }
        };
        finding.hint("make the lock file anew with its installer, and review what changes")
    }
}
