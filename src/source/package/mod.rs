//! What an ecosystem tells `source` of its packages, and the tools that all ecosystems share.

mod answer;
mod apply_rules;
mod commit_files;
mod documents;
mod file_system;
mod ignore;
mod keys;
mod version;

pub use self::answer::{Answer, Differences};
pub use self::apply_rules::{apply_rules, pass_with_whole_file, single_out_manifests};
pub use self::commit_files::{CommitFiles, Unread, join, parents};
pub use self::documents::{is_document, is_licence_text};
pub use self::ignore::{GitIgnore, Patterns, directories_of};
pub use self::keys::{KeyDifference, differing_keys};
pub use self::version::{Versioning, fill_placeholder, is_placeholder};
use super::compare::{PlacedFile, TreeListing};
use super::scan::{FileData, SourceArchive};
use crate::repo::ObjectId;

/// How to tell a package from other archives.
#[derive(Clone, Copy)]
pub struct Packaging {
    /// Whether the scan must keep the content of a member of this name, even if the commit has it.
    pub keeps: fn(&[u8]) -> bool,
    /// The same for all members of a file of this name, which a blobless clone could not supply.
    pub keeps_all: fn(&str) -> bool,
    /// Whether an installer obeys the file at this path of the commit.
    pub is_manifest: fn(&[u8]) -> bool,
    /// The same for a file that a packaging tool adds.
    pub is_metadata: fn(&[u8]) -> bool,
    pub recognize: for<'a> fn(&'a SourceArchive) -> Option<Box<dyn Package + 'a>>,
}

impl Packaging {
    /// The package that `archive` is. What Git made is none, whatever files the commit has.
    pub fn package<'a>(&self, archive: &'a SourceArchive) -> Option<Box<dyn Package + 'a>> {
        let is_checkout = archive.files.iter().any(|file| matches!(file.data, FileData::GitData));
        if is_checkout || !archive.comments.is_empty() { None } else { (self.recognize)(archive) }
    }
}

/// What a package says of itself. Its author chose all of it.
#[derive(Clone, Debug, Default)]
pub struct Label {
    /// What a report calls this kind of package.
    pub form: &'static str,
    pub name: String,
    pub version: String,
    /// What follows a `+` in its version, if a tag must spell that too.
    pub local_version: Option<String>,
    /// The file that states those two, from the top directory.
    pub named_in: Vec<u8>,
    /// The URL of its repository, as it is written.
    pub repository: Option<String>,
    /// The commit that it is from, and the file that says so.
    pub commit: Option<(ObjectId, &'static str)>,
    /// The directory of the commit to try first.
    pub directory: Option<String>,
    /// Its top directory, with a final slash unless it has none.
    pub top: Vec<u8>,
}

/// Which package a directory of a commit holds, as its manifest says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    /// It has no manifest, or one that names no package or cannot be parsed.
    Nothing,
    /// A package of this other name.
    OtherName(String),
    /// This package, in this other version.
    OtherVersion(String),
    /// This package, in this version.
    Same,
    /// This package, in a version that only a tag on the commit can prove.
    SameName,
    /// As `SameName`, but the manifest has no version or a placeholder. The tool reads no tags, so
    /// one that names something else proves nothing.
    Unversioned,
    /// Only running the manifest would tell, so a tag has to prove both name and version.
    Unnamed,
}

/// An archive that a packaging tool made by its rules.
///
/// Whatever `commit` could not read becomes a finding that nothing can waive. So ask for all that
/// may be needed before giving up, and a blobless clone can fetch it in one round.
pub trait Package {
    fn label(&self) -> &Label;

    /// The names of the files that can make a directory a package's.
    fn manifests(&self) -> &'static [&'static str];

    /// `directory` is from the root of the commit, with a final slash unless it is empty.
    fn identify(&self, commit: &mut CommitFiles, directory: &[u8]) -> Result<Identity, Unread>;

    fn versioning(&self) -> Versioning {
        Versioning::SEMVER
    }

    /// The directory that its tool packs for the manifest in `directory`: that, or one above it.
    fn packed_directory(&self, _: &mut CommitFiles, directory: &[u8]) -> Result<Vec<u8>, Unread> {
        Ok(directory.into())
    }

    /// Whether the manifest in `directory` itself names the commit of the label. That is then a
    /// leftover of an earlier release, and no claim of this one.
    fn inherits_commit(&self, _: &mut CommitFiles, _directory: &[u8]) -> Result<bool, Unread> {
        Ok(false)
    }

    /// The files that its tool writes anew, even where the commit has them.
    fn generated(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether its tool may pack one file twice.
    fn may_have_twins(&self) -> bool {
        false
    }

    /// Which release a file of this `stem` passes for, if its installer has a rule for that.
    fn identify_file(&self, _stem: &str) -> Option<Identity> {
        None
    }

    /// Changes the path of each file that the tool takes from elsewhere in the listed directory.
    fn trace(&self, _: &mut CommitFiles, _: &TreeListing, _: &mut [PlacedFile]) {}

    /// Answers the differences that its rules speak of.
    /// The name, the version and what a file system does are dealt with elsewhere.
    fn explain(&self, commit: &mut CommitFiles, differences: &mut Differences);
}
