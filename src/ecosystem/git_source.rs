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
        let directories = match self.directories(pinned) {
            Ok(directories) => directories,
            Err(finding) => return Vec::from_iter(finding),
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
        vec![commit.finish().unwrap_or_else(|| self.refuted(other_name, other_version))]
    }
}

impl Release {
    /// The likeliest first.
    fn directories(&self, pinned: &mut Pinned) -> Result<Vec<Vec<u8>>, Option<Finding>> {
        let manifest = match &self.directory {
            Directory::At(path) if path.is_empty() => return Ok(vec![Vec::new()]),
            Directory::At(path) => return Ok(vec![format!("{path}/").into()]),
            Directory::WithManifest(name) => name.as_bytes(),
        };
        let mut found = Vec::new();
        let walked = pinned.reader.walk(pinned.commit.tree, |path, node| {
            let directory = path.strip_suffix(manifest).filter(|_| node.mode.is_blob());
            found.extend(directory.filter(|path| matches!(path, [] | [.., b'/'])).map(Vec::from));
            node.is_tree()
        });
        walked.map_err(|errors| Finding::of_errors(&errors))?;
        let own = format!("{}/", self.name.as_deref().unwrap_or_default());
        found.sort_by_key(|directory| (!directory.ends_with(own.as_bytes()), directory.len()));
        Ok(found)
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
