//! Finds the directory of an archive that stands for the tree.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::entry::{Body, Entry};
use super::hazards::{MAX_HAZARDS, hazard};
use crate::finding::{Code, Finding};
use crate::source::listing::{Listing, display};
use crate::text::quoted;

/// A prefix such as `rpmbuild/SOURCES/name-1.0/` may have this many components.
const MAX_DEPTH: usize = 16;

/// The directory, with a final slash unless it is empty, under which most names and most content
/// are those of the tree. Members vote, so that a stray one cannot move it.
pub fn find<'a>(entries: &'a [Entry], listing: &Listing) -> &'a [u8] {
    let blobs = listing.files.iter().filter(|file| file.node.mode.is_blob());
    let tree: FxHashMap<_, _> = blobs.map(|file| (file.path.as_slice(), file.node.id)).collect();
    let mut votes: FxHashMap<&[u8], usize> = FxHashMap::default();
    for entry in entries.iter().filter(|entry| !matches!(entry.body, Body::Directory)) {
        for top in prefixes(&entry.name) {
            if let Some(&id) = tree.get(&entry.name[top.len()..]) {
                let is_same = matches!(&entry.body, Body::File { digest, .. } if digest.is(id));
                *votes.entry(top).or_default() += 1 + usize::from(is_same);
            }
        }
    }
    let winner = votes.into_iter().max_by_key(|&(top, votes)| (votes, Reverse((top.len(), top))));
    winner.map_or_else(|| only_directory(entries), |(top, _)| top)
}

/// The directories above `name`, as long as none is a `.git`, where files could be hooks.
fn prefixes(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let parts = name.split_inclusive(|&byte| byte == b'/');
    let parts =
        parts.take_while(|part| part.ends_with(b"/") && !part.eq_ignore_ascii_case(b".git/"));
    let ends = parts.scan(0, |end, part| {
        *end += part.len();
        Some(*end)
    });
    std::iter::once(0).chain(ends).take(MAX_DEPTH + 1).map(|end| &name[..end])
}

/// For an archive that shares no file with the tree.
fn only_directory(entries: &[Entry]) -> &[u8] {
    let first = entries.last().and_then(|last| prefixes(&last.name).nth(1));
    first.filter(|top| entries.iter().all(|entry| !is_stray(entry, top))).unwrap_or_default()
}

fn is_stray(entry: &Entry, top: &[u8]) -> bool {
    let leads_there =
        top.strip_prefix(entry.name.as_slice()).is_some_and(|rest| rest.starts_with(b"/"));
    !entry.name.starts_with(top) && !leads_there
}

pub fn strays(entries: &[Entry], top: &[u8]) -> Vec<Finding> {
    let what = format!("is outside the top directory, {}", quoted(&display(top)));
    let strays = entries.iter().filter(|entry| is_stray(entry, top)).take(MAX_HAZARDS);
    strays.map(|entry| hazard(Code::OutsideTopDirectory, &entry.name, &what)).collect()
}
