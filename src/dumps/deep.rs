//! For `--deep`, hashes a window's blobs ahead of its checks, one file name after another.
//!
//! The versions of a file are deltas of each other. In the order of history, the base of each has
//! long left the cache.

use std::sync::Arc;

use rayon::prelude::*;

use super::feed::Piece;
use crate::document::first_string_after;
use crate::repo::{IdMap, ObjectId, Reader};
use crate::workers::Workers;

const BLOBS_PER_TASK: usize = 256;

/// A blob that this misses, or cannot read, is simply read by the check that needs it.
pub(super) fn hash_blobs_ahead(workers: &Workers<'_>, pieces: &[&Piece]) {
    let files = workers.run(|| {
        let mut files: Vec<_> =
            pieces.par_iter().flat_map_iter(|piece| new_files(piece.body.text())).collect();
        files.par_sort_by_key(|&(name, _)| name);
        files
    });
    for clone in 0..workers.with_readers(|readers| readers.len()) {
        let hash = |readers: &mut [Reader<'_>], files: &[(&[u8], ObjectId)]| -> Vec<_> {
            files
                .iter()
                .filter_map(|&(_, id)| Some((id, readers[clone].blob_size(id).ok()?)))
                .collect()
        };
        let sizes = workers.map(files.par_chunks(BLOBS_PER_TASK), hash);
        let sizes: Arc<IdMap<_, _>> = Arc::new(sizes.into_iter().flatten().collect());
        workers.for_each_thread(|readers| readers[clone].know_hashed_blobs(sizes.clone()));
    }
}

/// The last name and the id of each file that `text` seems to add or change.
fn new_files(text: &[u8]) -> impl Iterator<Item = (&[u8], ObjectId)> {
    const ID: &str = "\"new_id\"";
    const ENTRY_BYTES: usize = 1 << 10;
    memchr::memmem::find_iter(text, ID).filter_map(|at| {
        let entry = &text[at..text.len().min(at + ENTRY_BYTES)];
        let name =
            first_string_after(entry, "\"new_path\"")?.rsplit(|&byte| byte == b'/').next()?;
        Some((
            name,
            ObjectId::from_hex(first_string_after(entry, ID)?).ok().filter(|id| !id.is_null())?,
        ))
    })
}
