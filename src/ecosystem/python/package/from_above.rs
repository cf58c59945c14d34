//! Files that a project in a subdirectory takes from the directories above it.

use gix::bstr::ByteSlice;

use super::check::{Check, is_copy};
use super::config::Backend;
use crate::source::{Answer, ArchiveFile, DifferenceKind, Unread, is_licence_text, parents};

/// hatchling ships the nearest `.gitignore`, and a release job copies the repository's licence in.
/// `is_placed` says whether a file is where its path in the commit would put it.
pub fn prove(check: &mut Check, is_placed: impl Fn(&ArchiveFile) -> bool) -> Result<(), Unread> {
    let Check { commit, config, differences, listing, .. } = check;
    let home = listing.project_directory();
    differences.answer_each(|difference| {
        let name = difference.path.strip_prefix(&listing.project[..]).unwrap_or_default();
        let is_taken = is_licence_text(&name.to_str_lossy()) && !name.contains(&b'/')
            || name == b".gitignore" && config.backend == Backend::Hatchling;
        let is_extra = matches!(difference.kind, DifferenceKind::Extra);
        let Some(file) =
            difference.in_archive.filter(|file| is_taken && is_extra && is_placed(file))
        else {
            return Ok(Answer::Stands);
        };
        for directory in parents(&home).rev() {
            if let Some(nearest) = commit.node(&[directory, name].concat())? {
                return Ok(Answer::proven_if(is_copy(file, nearest.id)));
            }
        }
        Ok(Answer::Stands)
    })
}
