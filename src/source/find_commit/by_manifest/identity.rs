//! Whether a manifest, with the tags of its commit, proves a package's name and version.

use std::cell::OnceCell;

use crate::finding::remedy::Doubt;
use crate::finding::{Code, Finding};
use crate::repo::{ObjectId, Repository};
use crate::source::compare::TreeListing;
use crate::source::find_commit::version_tags::{Closeness, Naming, VersionTag, tags_of_version};
use crate::source::package::{Identity, Package, pass_with_whole_file};
use crate::source::scan::{SourceArchive, display};
use crate::text::quoted;

/// How well a directory of a commit fits a package's name and version, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Right,
    OtherVersion,
    OtherPackage,
}

/// The tags that spell a package's version, sought when they are first needed.
pub struct Tags<'a> {
    repos: &'a [Repository],
    package: &'a dyn Package,
    found: OnceCell<Vec<VersionTag>>,
}

impl<'a> Tags<'a> {
    pub fn new(repos: &'a [Repository], package: &'a dyn Package) -> Self {
        Self { repos, package, found: OnceCell::new() }
    }

    pub fn all(&self) -> &[VersionTag] {
        self.found.get_or_init(|| {
            let mut tags = tags_of_version(self.repos, self.package);
            if let Some(local) = &self.package.label().local_version {
                let plain = |text: &str| text.to_lowercase().replace(['-', '_'], ".");
                tags.retain(|tag| {
                    tag.name.split_once('+').is_some_and(|(_, other)| plain(other) == plain(local))
                });
            }
            tags
        })
    }

    pub fn commits(&self) -> Vec<ObjectId> {
        self.all().iter().map(|tag| tag.commit).collect()
    }

    pub fn name_on(&self, commit: ObjectId) -> Option<&str> {
        self.all().iter().find(|tag| tag.commit == commit).map(|tag| &*tag.name)
    }

    /// Whether a tag on `commit` has another name than the package.
    pub fn has_one_of_another(&self, commit: ObjectId) -> bool {
        self.all().iter().any(|tag| tag.commit == commit && tag.naming == Naming::Other)
    }

    pub fn fit(&self, commit: ObjectId, identity: &Identity) -> Fit {
        let proves =
            |tag: &&VersionTag| tag.commit == commit && tag.closeness != Closeness::OtherVersion;
        let tag = || self.all().iter().find(proves);
        let is_plainly_own =
            |tag: &VersionTag| tag.naming != Naming::Other && tag.closeness == Closeness::Plain;
        match identity {
            Identity::Same => Fit::Right,
            Identity::SameName if tag().is_some() => Fit::Right,
            Identity::Unversioned if tag().is_some_and(is_plainly_own) => Fit::Right,
            Identity::Unnamed => match tag() {
                Some(tag) if tag.naming == Naming::Other => Fit::OtherPackage,
                Some(_) => Fit::Right,
                None => Fit::OtherVersion,
            },
            Identity::SameName | Identity::Unversioned | Identity::OtherVersion(_) => {
                Fit::OtherVersion
            }
            Identity::Nothing | Identity::OtherName(_) => Fit::OtherPackage,
        }
    }

    /// Says how the listed directory fails to be the package's, if it does.
    pub fn finding(
        &self,
        identity: &Identity,
        listing: &TreeListing,
        archive: &SourceArchive,
    ) -> Option<Finding> {
        let label = self.package.label();
        let (code, what, claimed) = match self.fit(listing.commit.id, identity) {
            Fit::Right => return None,
            Fit::OtherVersion => (Code::WrongVersion, "version", &label.version),
            Fit::OtherPackage => (Code::WrongPackage, "name", &label.name),
        };
        let place = match listing.project_directory().strip_suffix(b"/") {
            Some(directory) => format!("{} of the commit", quoted(&display(directory))),
            None => "the commit".into(),
        };
        let (actual, but) = match identity {
            Identity::OtherName(actual) | Identity::OtherVersion(actual) => {
                (Some(&**actual), format!("the manifest in {place} has {}", quoted(actual)))
            }
            Identity::Nothing => (None, format!("{place} has no manifest that names a package")),
            _ => (None, "only a tag could prove that, and none on the commit does".into()),
        };
        let message = format!("the package has the {what} {}, but {but}", quoted(claimed));
        let mut finding = Finding::new(code, message)
            .claimed(&**claimed)
            .actual(actual)
            .in_commit(listing.commit.id)
            .on_path(listing.shown(&label.named_in))
            .hint(Doubt::OtherPackage)
            .fingerprinted(
                what,
                format!("{}..{claimed}", actual.unwrap_or("none")).to_ascii_lowercase(),
            );
        let name = [&label.top[..], &label.named_in].concat();
        if let Some(file) = archive.files.iter().find(|file| file.name == name) {
            pass_with_whole_file(&mut finding, listing, &label.named_in, file);
        }
        Some(finding)
    }
}
