//! What an ecosystem tells `source` of its packages.

use super::archive::SourceArchive;
use super::comparison::Comparison;
use super::listing::TreeListing;
use super::placement::PlacedFile;
use crate::repo::{ObjectId, Reader};

/// One kind of package, such as Cargo's.
pub struct Ecosystem {
    /// Whether the scan must keep the content of a member of this name, even if the commit has it.
    pub keeps: fn(&[u8]) -> bool,
    pub recognize: for<'a> fn(&'a SourceArchive) -> Option<Box<dyn Package + 'a>>,
}

/// What a package says of itself. Its author chose all of it.
#[derive(Default)]
pub struct Label {
    /// The commit that it is from, and the file that says so.
    pub commit: Option<(ObjectId, &'static str)>,
    /// The directory of the commit that it holds.
    pub directory: Option<String>,
    /// Its top directory, with a final slash unless it has none. By default the files vote.
    pub top: Option<Vec<u8>>,
}

/// An archive that a packaging tool made by its rules.
pub trait Package {
    fn label(&self) -> &Label;

    /// Changes the path of each file that the tool takes from elsewhere in the listed directory.
    fn trace(&self, _: &mut Reader, _: &TreeListing, _: &mut [PlacedFile]) {}

    /// Proves the differences that the tool makes by rule, or gives them findings of its own.
    fn explain(&self, _: &mut Reader, _: &TreeListing, _: &mut Comparison) {}
}
