//! Compares the files of an archive with those of one commit, and gives each path an outcome.

mod content;
mod difference;
mod each_path;
mod expected;
mod form;
mod listing;
mod nearest_form;
mod outcomes;
mod placement;
mod respelled_names;
mod submodule_clones;
mod submodules;
mod symlinks;

pub use self::content::unified_diff;
use self::content::{Pair, Proof, compare_link};
pub use self::difference::{Difference, DifferenceKind, fingerprint_of};
pub use self::form::{Form, Required, SourceForm};
pub use self::listing::{TreeListing, directory_of};
pub use self::outcomes::Comparison;
use self::placement::Placement;
pub use self::placement::{PlacedFile, find_top, only_directory, place_under};
pub use self::submodule_clones::{Clones, best_clone};
pub use self::submodules::compare;
use super::scan::SourceArchive;

/// What holds for an archive's comparison with a commit, and with each of its submodules.
pub struct Settings<'a> {
    pub archive: &'a SourceArchive,
    pub clones: &'a Clones<'a>,
    pub is_package: bool,
    /// The only form to try.
    pub form: Option<Form>,
    pub diff: bool,
}

impl Settings<'_> {
    /// Whether `export-ignore` can explain an omission. A package is made from a work tree.
    fn may_be_exported(&self) -> bool {
        self.form.map_or(!self.is_package, Form::is_exported)
    }
}
