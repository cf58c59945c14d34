//! The packaging tools whose rules we know, one file or folder for each.

mod cargo;
mod npm;
mod python;

use super::archive::{FileData, SourceArchive};
use super::package::{Ecosystem, Package};

/// The first that recognizes an archive explains it.
pub const ALL: &[Ecosystem] = &[python::ECOSYSTEM, cargo::ECOSYSTEM, npm::ECOSYSTEM];

/// The package that `archive` is. What Git made is none, whatever files the commit has.
pub fn recognize(archive: &SourceArchive) -> Option<Box<dyn Package + '_>> {
    let is_checkout = archive.files.iter().any(|file| matches!(file.data, FileData::GitData));
    if is_checkout || !archive.comments.is_empty() {
        return None;
    }
    ALL.iter().find_map(|ecosystem| (ecosystem.recognize)(archive))
}
