//! Archives and directories that the user trusts, and their twins of an archive's extra files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use crate::finding::{Code, Finding, Remedy};
use crate::input::{Input, InputError};
use crate::output::is_same_file;
use crate::repo::ObjectId;
use crate::source::compare::{TreeListing, find_top};
use crate::source::scan::{ArchiveFile, Digest, MAX_KEPT_FILE, SourceArchive, blob_id, display};

#[derive(Default)]
pub struct Trusted {
    archives: Vec<(String, SourceArchive)>,
    /// The files of the trusted directories, by base name, in the order of their reversed paths.
    files: FxHashMap<Vec<u8>, Vec<PathBuf>>,
}

/// A trusted file at the same path of an archive, or of the same base name in a directory.
pub struct Twin {
    /// Where it is, for people.
    pub origin: String,
    pub is_same: bool,
    pub content: Option<Vec<u8>>,
}

impl Trusted {
    /// Nothing of `checked` vouches for it, whichever way a trusted path leads there.
    pub fn read(
        paths: &[PathBuf],
        checked: &Input,
        scan: impl Fn(&Input) -> SourceArchive,
    ) -> Result<Self, Vec<Finding>> {
        let mut trusted = Self::default();
        let file = match checked {
            Input::Path(path) => Some(&**path),
            Input::Stdin => Some(Path::new("/dev/stdin")),
            Input::Bytes { .. } | Input::Reader { .. } => None,
        };
        let checked = file.and_then(|file| file.canonicalize().ok());
        let is_checked = |path: &Path| {
            let real = path.canonicalize().ok();
            real.zip(checked.as_ref()).is_some_and(|(real, checked)| real.starts_with(checked))
        };
        for path in paths {
            let name = path.display().to_string();
            let fail = |cause: Finding| vec![cause.in_file(Some(name.as_str().into()), None)];
            if is_checked(path) || file.is_some_and(|file| is_same_file(file, path)) {
                let finding =
                    Finding::new(Code::Unreadable, "what is being checked cannot vouch for itself");
                return Err(fail(finding.hint(Remedy::TrustAnother)));
            } else if path.is_dir() {
                let added = trusted.add_directory(path, is_checked);
                added.map_err(|error| fail(Finding::from(&error)))?;
                continue;
            }
            let mut archive = scan(&Input::Path(path.clone()));
            if archive.is_partial
                && let Some(cause) = archive.findings.pop()
            {
                return Err(fail(cause));
            }
            log::debug!("trusting the {} members of {name}", archive.files.len());
            trusted.archives.push((name, archive));
        }
        for namesakes in trusted.files.values_mut() {
            namesakes.sort_by(|a, b| reversed(a).cmp(reversed(b)));
        }
        Ok(trusted)
    }

    fn add_directory(
        &mut self,
        root: &Path,
        is_checked: impl Fn(&Path) -> bool,
    ) -> Result<(), InputError> {
        let mut walk = WalkDir::new(root).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(|error| InputError::from_walk(root, error))?;
            if entry.path_is_symlink() && is_checked(entry.path()) {
                log::debug!("not trusting {:?}", entry.path());
            } else if !entry.file_type().is_dir() {
                let name = entry.file_name().as_encoded_bytes().to_vec();
                self.files.entry(name).or_default().push(entry.into_path());
            } else if entry.file_name() == ".git" || is_checked(entry.path()) {
                log::debug!("not trusting {:?}", entry.path());
                walk.skip_current_dir();
            }
        }
        Ok(())
    }

    /// Gives the twin of a file by its path from the top directory: one with its bytes, if any has.
    pub fn twins(&self, listing: &TreeListing) -> impl FnMut(&[u8], &ArchiveFile) -> Option<Twin> {
        let tops: Vec<_> =
            self.archives.iter().map(|(_, archive)| find_top(&archive.files, listing)).collect();
        let kind = listing.commit.id.kind();
        let mut indexes = FxHashMap::default();
        move |path, file| {
            let id = |file: &ArchiveFile| file.node(kind).map(|node| (node.mode.kind(), node.id));
            let in_archives =
                self.archives.iter().zip(&tops).filter_map(|((origin, archive), top)| {
                    let name = [top, path].concat();
                    let twin = &archive.files
                        [archive.files.binary_search_by(|one| one.name.cmp(&name)).ok()?];
                    let is_same = id(twin).filter(|_| !twin.is_directory())? == id(file)?;
                    let origin = format!("{origin}!/{}", display(&name));
                    Some(Twin { origin, is_same, content: twin.content().map(Vec::from) })
                });
            let name = path.rsplit_str("/").next().unwrap_or_default();
            let namesakes = self.files.get_key_value(name);
            let nearest = namesakes.and_then(|(_, all)| nearest(all, path));
            let alike = namesakes.into_iter().flat_map(|(name, all)| {
                let index = indexes.entry(name).or_insert_with(|| by_content(all, kind));
                let key = file.digest().map(|digest| {
                    (digest.size, (digest.size <= MAX_KEPT_FILE).then(|| digest.id(kind)))
                });
                key.and_then(|key| index.get(&key).cloned()).unwrap_or_default()
            });
            let on_disk = nearest.into_iter().chain(alike);
            let mut twins = in_archives
                .chain(on_disk.filter_map(|path| twin_on_disk(path, file.digest()?, kind)));
            let first = twins.next()?;
            let same = if first.is_same { None } else { twins.find(|twin| twin.is_same) };
            same.or(Some(first))
        }
    }
}

fn reversed(path: &Path) -> impl Iterator<Item = &[u8]> {
    path.iter().rev().map(OsStr::as_encoded_bytes)
}

/// The one of `namesakes` whose path ends most like `path`.
fn nearest<'a>(namesakes: &'a [PathBuf], path: &[u8]) -> Option<&'a PathBuf> {
    let at = namesakes.partition_point(|other| reversed(other).lt(path.rsplit_str("/")));
    let neighbours = namesakes[at.saturating_sub(1)..].iter().take(2);
    neighbours.min_by_key(|other| {
        let parts = reversed(other).zip(path.rsplit_str("/"));
        std::cmp::Reverse(parts.take_while(|(a, b)| a == b).count())
    })
}

/// Files by their size and, unless they are large, their id.
fn by_content(
    paths: &[PathBuf],
    kind: gix::hash::Kind,
) -> FxHashMap<(u64, Option<ObjectId>), Vec<&PathBuf>> {
    let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for path in paths {
        let Some(size) = file_size(path) else { continue };
        let content = (size <= MAX_KEPT_FILE).then(|| std::fs::read(path).ok()).flatten();
        let id = content.and_then(|content| blob_id(kind, &content));
        let alike = index.entry((size, id)).or_default();
        if id.is_none() || alike.is_empty() {
            alike.push(path);
        }
    }
    index
}

/// A symlink counts as its target, since Automake installs its scripts that way.
fn file_size(path: &Path) -> Option<u64> {
    Some(path.metadata().ok().filter(|metadata| metadata.is_file())?.len())
}

fn twin_on_disk(path: &Path, digest: &Digest, kind: gix::hash::Kind) -> Option<Twin> {
    let size = file_size(path)?;
    let is_needed = size == digest.size || size <= MAX_KEPT_FILE;
    let content = is_needed.then(|| std::fs::read(path)).transpose().ok()?;
    let is_same =
        content.as_ref().and_then(|content| blob_id(kind, content)).is_some_and(|id| digest.is(id));
    Some(Twin { origin: path.display().to_string(), is_same, content })
}
