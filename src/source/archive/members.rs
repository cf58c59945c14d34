//! The entries under one directory of an archive.

use std::ops::Range;

use super::entry::Entry;
use crate::finding::Finding;
use crate::source::listing::{Listing, display};

#[derive(Clone, Copy)]
pub struct Members<'a> {
    /// Sorted by name.
    entries: &'a [Entry],
    /// The directory, with a final slash unless it is empty.
    top: &'a [u8],
}

impl<'a> Members<'a> {
    pub(super) fn under_top(entries: &'a [Entry], top: &'a [u8]) -> Self {
        let range = top
            .strip_suffix(b"/")
            .map_or(0..entries.len(), |top| Self::range_under(entries, 0, top));
        Self { entries: &entries[range], top }
    }

    /// Where the entries are whose names, after `skip` bytes, lie under `directory`.
    pub(super) fn range_under(entries: &[Entry], skip: usize, directory: &[u8]) -> Range<usize> {
        let prefix = [directory, b"/"].concat();
        let start = entries.partition_point(|entry| entry.name[skip..] < *prefix);
        start
            ..start
                + entries[start..].partition_point(|entry| entry.name[skip..].starts_with(&prefix))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Each entry with its path from this directory.
    pub fn iter(&self) -> impl Iterator<Item = (&'a [u8], &'a Entry)> {
        self.entries.iter().map(|entry| (&entry.name[self.top.len()..], entry))
    }

    /// The entry at `path`, and its place in [`Self::iter`].
    pub fn find(&self, path: &[u8]) -> Option<(usize, &'a Entry)> {
        let at =
            self.entries.binary_search_by(|entry| entry.name[self.top.len()..].cmp(path)).ok()?;
        Some((at, &self.entries[at]))
    }

    /// The entries under `directory`, and their places in [`Self::iter`].
    pub fn under(&self, directory: &[u8]) -> (Range<usize>, Self) {
        let range = Self::range_under(self.entries, self.top.len(), directory);
        let entries = &self.entries[range.clone()];
        let top = entries
            .first()
            .map_or(&[][..], |first| &first.name[..=self.top.len() + directory.len()]);
        (range, Self { entries, top })
    }

    /// Gives each finding on a member of this directory its path in the commit.
    pub fn add_paths(&self, findings: &mut [Finding], listing: &Listing) {
        let (top, directory) = (display(self.top), display(&listing.directory));
        for finding in findings {
            let below = finding
                .member
                .as_deref()
                .and_then(|name| name.trim_start_matches("./").strip_prefix(&top));
            finding.path = below.map(|below| format!("{directory}{}", below.trim_end_matches('/')));
        }
    }
}
