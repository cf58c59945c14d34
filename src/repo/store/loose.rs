//! Objects in files of their own.

use std::fs::File;
use std::io::{ErrorKind, Read};

use bytes::Bytes;
use gix::odb::loose;

use super::{MAX_OBJECT_SIZE, Object, UnpackError};
use crate::repo::ObjectId;

/// The copy of an object that `directory` has, if any.
pub(super) fn read(directory: &loose::Store, id: ObjectId) -> Option<Result<Object, UnpackError>> {
    let path = directory.object_path(&id);
    match File::open(&path).map(read_small) {
        Ok(Some(object)) => return Some(Ok(object)),
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        _ => {}
    }
    let mut data = Vec::new();
    match directory.try_find(&id, &mut data).map(|found| found.map(|object| object.kind)) {
        Ok(kind) => Some(Ok(Object::new(kind?, data))),
        Err(error) => Some(Err(match directory.try_header(&id) {
            Ok(Some((size, _))) if size > MAX_OBJECT_SIZE as u64 => UnpackError::TooLarge,
            _ => UnpackError::Damaged(format!("{}: {}", path.display(), error.probable_cause())),
        })),
    }
}

/// gitoxide maps each file, which for a commit or a tree costs more than all else, and stalls the
/// other threads. `None` for a large or a damaged object.
fn read_small(mut file: File) -> Option<Object> {
    // As in gitoxide, so that both ways of reading refuse a padded size.
    const MAX_HEADER_LEN: usize = 64;
    let mut stored = [0; 16 << 10];
    let len = file.read(&mut stored).ok().filter(|&len| len < stored.len())?;
    let plain = sirocco::decompress(sirocco::Format::Zlib, &stored[..len], MAX_OBJECT_SIZE).ok()?;
    let head = &plain[..plain.len().min(MAX_HEADER_LEN)];
    let (kind, size, header_len) = gix::objs::decode::loose_header(head).ok()?;
    let data = plain.get(header_len..).filter(|data| data.len() as u64 == size)?;
    Some(Object::new(kind, Bytes::copy_from_slice(data)))
}
