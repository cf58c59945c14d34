//! What a file system without modes or symlinks does to the packages of every tool.

use super::answer::{Answer, Differences};
use super::documents::is_document;
use crate::repo::Mode;
use crate::source::compare::{DifferenceKind, PlacedFile, TreeListing};
use crate::source::scan::{FileData, display};

/// Whether every file from the checkout is executable, as on a drive of Windows under WSL. A single
/// file would be no sign of that. The tool writes the `generated` ones with a mode of its own.
pub fn has_no_modes(listing: &TreeListing, placed: &[PlacedFile], generated: &[&str]) -> bool {
    let is_generated = |path: &[u8]| generated.iter().any(|name| name.as_bytes() == path);
    let mut count = 0;
    for PlacedFile { path, file } in placed {
        if let FileData::Regular { executable, .. } = file.data
            && listing.blob_at(path).is_some_and(|node| node.mode == Mode::FILE)
            && !is_generated(path)
        {
            if !executable {
                return false;
            }
            count += 1;
        }
    }
    count > 1
}

pub fn pass_executable_bits(differences: &mut Differences) {
    differences.answer_all(|difference| match difference.kind {
        DifferenceKind::ExecutableBit => Answer::NoClaim("every file is executable"),
        _ => Answer::Stands,
    });
}

/// Git on Windows checks a symlink out as a file with its text. Only a document may lose its
/// content in that way.
pub fn prove_links_as_text(differences: &mut Differences) {
    let listing = differences.listing;
    differences.answer_all(|difference| {
        let link = listing.blob_at(&difference.path).filter(|node| node.mode == Mode::SYMLINK);
        Answer::proven_if(
            matches!(difference.kind, DifferenceKind::Content | DifferenceKind::Kind)
                && link.zip(difference.in_archive).is_some_and(|(link, file)| file.is(link.id))
                && is_document(&display(&difference.path)),
        )
    });
}
