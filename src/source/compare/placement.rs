//! Places each file of an archive at the path of the commit that it stands for.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::listing::TreeListing;
use crate::finding::{Code, Finding, Rank};
use crate::source::scan::{
    ArchiveFile, MAX_HAZARDS, display, hazard, leftover, range_under, sha256,
};
use crate::text::quoted;

/// A top directory such as `rpmbuild/SOURCES/name-1.0/` may have this many components.
const MAX_DEPTH: usize = 16;

pub struct PlacedFile<'a> {
    /// From the listed directory of the commit.
    pub path: Cow<'a, [u8]>,
    pub file: &'a ArchiveFile,
}

/// Sorted by path. Of several files at one path, only the first can stand for the commit's.
pub struct Placement<'a>(Vec<PlacedFile<'a>>);

impl<'a> Placement<'a> {
    pub fn new(mut files: Vec<PlacedFile<'a>>) -> Self {
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Self(files)
    }

    pub fn files(&self) -> &[PlacedFile<'a>] {
        &self.0
    }

    /// The file at `path`, and its index in [`Self::files`].
    pub fn find(&self, path: &[u8]) -> Option<(usize, &'a ArchiveFile)> {
        let at = self.0.partition_point(|placed| *placed.path < *path);
        self.0.get(at).filter(|placed| placed.path == path).map(|placed| (at, placed.file))
    }

    /// The indices of the files under `directory`.
    pub fn range_under(&self, directory: &[u8]) -> Range<usize> {
        range_under(&self.0, directory, |placed| &placed.path)
    }

    /// The files under `directory`, with their paths from there.
    pub fn inside(&self, directory: &[u8]) -> Self {
        let inner = self.0[self.range_under(directory)].iter().map(|placed| PlacedFile {
            path: placed.path[directory.len() + 1..].to_vec().into(),
            file: placed.file,
        });
        Self(inner.collect())
    }
}

/// The files under `top` with their paths from there. Adds a finding for each file beside it.
pub fn place_under<'a>(
    files: &'a [ArchiveFile],
    top: &[u8],
    findings: &mut Vec<Finding>,
) -> Vec<PlacedFile<'a>> {
    let place = |file: &'a ArchiveFile| {
        Some(PlacedFile { path: file.name.strip_prefix(top)?.into(), file })
    };
    let what = format!("is outside the top directory, {}", quoted(&display(top)));
    for file in files.iter().filter(|file| is_outside(file, top)).take(MAX_HAZARDS) {
        if !is_from_macos(file) {
            findings.push(hazard(Code::OutsideTopDirectory, &file.name, &what));
        } else if let Some(hash) = file.content().and_then(sha256) {
            let what = "is metadata that macOS put beside the top directory";
            findings
                .push(leftover(&file.name, what, &hash.to_string()).on_path(display(&file.name)));
        }
    }
    if top.contains(&b'\\') {
        let top = display(top);
        let message = format!(
            "the top directory, {}, has a backslash, which only some extractors take for a separator",
            quoted(&top)
        );
        let finding = Finding::new(Code::RespelledName, message)
            .fingerprinted(&top, "backslashes")
            .on_path(top);
        findings.push(Finding { rank: Some(Rank::Data), ..finding });
    }
    files.iter().filter_map(place).collect()
}

/// The directory, with a final slash unless it is empty, under which most names and most content
/// are those of the tree. Members vote, so that a stray one cannot move it.
pub fn find_top<'a>(files: &'a [ArchiveFile], listing: &TreeListing) -> &'a [u8] {
    let blobs = listing.files.iter().filter(|file| file.node.mode.is_blob());
    let tree: FxHashMap<_, _> = blobs.map(|file| (file.path.as_slice(), file.node.id)).collect();
    let mut votes: FxHashMap<&[u8], usize> = FxHashMap::default();
    for file in files.iter().filter(|file| !file.is_directory()) {
        for top in prefixes(&file.name) {
            let path = &file.name[top.len()..];
            let slashed = || {
                path.contains(&b'\\').then(|| tree.get(&path.replace("\\", "/")[..]).copied())?
            };
            if let Some(id) = tree.get(path).copied().or_else(slashed) {
                *votes.entry(top).or_default() += 1 + usize::from(file.is(id));
            }
        }
    }
    let winner = votes.into_iter().max_by_key(|&(top, votes)| (votes, Reverse((top.len(), top))));
    winner.map_or_else(|| only_directory(files), |(top, _)| top)
}

/// The directories above `name`, as long as none is a `.git`, where files could be hooks.
fn prefixes(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr2_iter(b'/', b'\\', name).map(|separator| separator + 1);
    let is_git_data = |path: &[u8]| {
        let last = path.rsplit(|byte| b"/\\".contains(byte)).nth(1);
        last.is_some_and(|last| last.eq_ignore_ascii_case(b".git"))
    };
    let prefixes = [0].into_iter().chain(ends).take(MAX_DEPTH + 1).map(|end| &name[..end]);
    prefixes.take_while(move |prefix| !is_git_data(prefix))
}

/// The one directory that holds all of `files`, or else the root.
pub fn only_directory(files: &[ArchiveFile]) -> &[u8] {
    let mut own = files.iter().filter(|file| !is_from_macos(file));
    let top = own.clone().next_back().and_then(|last| prefixes(&last.name).nth(1));
    top.filter(|top| own.all(|file| !is_outside(file, top))).unwrap_or_default()
}

fn is_outside(file: &ArchiveFile, top: &[u8]) -> bool {
    let leads_there =
        top.strip_prefix(file.name.as_slice()).is_some_and(|rest| rest.starts_with(b"/"));
    !file.name.starts_with(top) && !leads_there
}

/// Whether it is an AppleDouble file, or a directory that the Finder makes for those.
fn is_from_macos(file: &ArchiveFile) -> bool {
    const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07";
    let mut parts = file.name.split(|&byte| byte == b'/');
    if file.is_directory() {
        return parts.next() == Some(b"__MACOSX");
    }
    let is_at_home = !file.name.contains(&b'/') || file.name.starts_with(b"__MACOSX/");
    is_at_home
        && parts.next_back().is_some_and(|name| name.starts_with(b"._"))
        && file.content().is_some_and(|content| content.starts_with(APPLE_DOUBLE))
}
