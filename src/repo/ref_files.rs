//! Reads the refs that are kept in files: loose, packed, and those beside `HEAD`.
//!
//! gitoxide's own listing does not say which ref it failed to read, and passes over a symbolic
//! link, so that an older packed value would stand in for it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::Path;

use gix::bstr::ByteSlice;

use super::{ObjectId, RefTarget, Refs, RefsError};

/// The packed refs, and over them the loose ones.
pub(super) fn read_shared(
    common_dir: &Path,
    hash_kind: gix::hash::Kind,
) -> Result<Refs, RefsError> {
    // `git gc` packs a ref before it removes the file, so this order misses none.
    let mut loose = Refs::default();
    read_loose(common_dir, hash_kind, &mut loose);
    let mut refs = read_packed(common_dir, hash_kind).map_err(|error| {
        RefsError(format!("{}: {error}", common_dir.join("packed-refs").display()))
    })?;
    refs.overlay(loose);
    Ok(refs)
}

fn read_packed(
    common_dir: &Path,
    hash_kind: gix::hash::Kind,
) -> Result<Refs, Box<dyn std::error::Error>> {
    let mut refs = Refs::default();
    let store = gix::refs::file::Store::at(common_dir.into(), hash_kind);
    if let Some(packed) = store.open_packed_buffer()? {
        // Only under this header does a tag without a peeled value lead to no tag object.
        let mut header = Vec::new();
        BufReader::new(File::open(store.packed_refs_path())?).read_until(b'\n', &mut header)?;
        let has_all_peeled = header.contains_str(" peeled ");
        for reference in packed.iter()? {
            let reference = reference?;
            refs.insert(reference.name.as_bstr(), RefTarget::Object(reference.target()));
            if has_all_peeled && reference.name.as_bstr().starts_with(b"refs/tags/") {
                refs.insert_peeled(reference.target(), reference.object());
            }
        }
    }
    Ok(refs)
}

/// Reads the files under `refs/` in `git_dir`.
pub(super) fn read_loose(git_dir: &Path, hash_kind: gix::hash::Kind, refs: &mut Refs) {
    for entry in walkdir::WalkDir::new(git_dir.join("refs")).follow_links(true) {
        let path = match &entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.path(),
            Err(error) => error.path().unwrap_or(git_dir),
        };
        let relative = path.strip_prefix(git_dir).unwrap_or(path);
        let name = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if name.is_empty() {
            // An error without a path may hide any ref.
            refs.insert_unreadable("refs/", git_dir, "its refs cannot be listed");
        } else if gix::validate::reference::name_partial(name.as_bytes().as_bstr()).is_err() {
            // A lock, or another stray file.
        } else if path.is_dir() {
            refs.insert_unreadable(&format!("{name}/"), path, "it cannot be listed");
        } else {
            read_into(refs, &name, path, hash_kind);
        }
    }
}

/// Reads the refs beside `refs/`, such as `HEAD` and `ORIG_HEAD`, whose names are `wanted`.
pub(super) fn read_root(
    git_dir: &Path,
    hash_kind: gix::hash::Kind,
    wanted: impl Fn(&str) -> bool,
    refs: &mut Refs,
) {
    let entries = git_dir.read_dir().into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    for name in names.filter(|name| name != "HEAD" && is_root_name(name) && wanted(name)) {
        // Many such files are no refs, and a fetch of nothing leaves an empty `FETCH_HEAD`.
        if let Ok(target) = read_one(&git_dir.join(&name), hash_kind) {
            refs.insert(name.as_bytes(), target);
        }
    }
    if wanted("HEAD") {
        read_into(refs, "HEAD", &git_dir.join("HEAD"), hash_kind);
    }
}

fn is_root_name(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_uppercase() || matches!(byte, b'_' | b'-'))
}

fn read_into(refs: &mut Refs, name: &str, path: &Path, hash_kind: gix::hash::Kind) {
    match read_one(path, hash_kind) {
        Ok(target) => refs.insert(name.as_bytes(), target),
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {}
        Err(error) => refs.insert_unreadable(name, path, error),
    }
}

fn read_one(path: &Path, hash_kind: gix::hash::Kind) -> io::Result<RefTarget> {
    let no_ref = || io::Error::other("it holds neither an id nor the name of a ref");
    let mut metadata = path.symlink_metadata()?;
    if metadata.is_symlink() {
        // This is how `core.preferSymlinkRefs` writes a symbolic ref.
        if let Some(target) = path.read_link()?.to_str().filter(|to| to.starts_with("refs/")) {
            return Ok(RefTarget::Symbolic(target.into()));
        }
        metadata = path.metadata()?;
    }
    if !metadata.is_file() {
        return Err(no_ref());
    }
    let content = std::fs::read(path)?;
    if let Some(target) = content.strip_prefix(b"ref:").map(<[u8]>::trim_ascii) {
        gix::validate::reference::name(target.as_bstr()).map_err(|_| no_ref())?;
        return Ok(RefTarget::Symbolic(target.to_str_lossy().into_owned()));
    }
    // `FETCH_HEAD` and `MERGE_HEAD` go on after the first id.
    let word = content.split(|byte| byte.is_ascii_whitespace() || *byte == 0).next();
    let id = word.and_then(|word| ObjectId::from_hex(word).ok());
    id.filter(|id| id.kind() == hash_kind).map(RefTarget::Object).ok_or_else(no_ref)
}
