//! For `--deep`, hashes a window's blobs ahead of its checks, one file name after another.
//!
//! The versions of a file are deltas of each other. In the order of history, the base of each has
//! long left the cache.

use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;

use super::dialect::gitiles::NEW_FILE_KEYS;
use super::order::by_time::Item;
use super::split::strings_after;
use crate::parallel::Progress;
use crate::repo::{IdMap, ObjectId, Reader};
use crate::run::Workers;

const ITEMS_PER_TASK: usize = 256;
const BLOBS_PER_TASK: usize = 256;

/// A blob that this misses, or cannot read, is simply read by the check that needs it.
pub(super) fn hash_blobs_ahead<'a>(workers: &Workers<'_>, items: &'a [Item], progress: &Progress) {
    let list = |_: &mut [Reader<'_>], items: &'a [Item]| -> Vec<_> {
        items.iter().flat_map(|item| new_files(item.content.text())).collect()
    };
    let mut files = workers.map(items.chunks(ITEMS_PER_TASK), list).concat();
    files.sort_by_key(|&(name, _)| name);
    let sizes = workers.map(files.chunks(BLOBS_PER_TASK), |readers, files| -> Vec<_> {
        let size = |&(_, id): &(_, ObjectId)| Some((id, readers.first_mut()?.blob_size(id).ok()?));
        files.iter().take_while(|_| !progress.is_cancelled()).filter_map(size).collect()
    });
    let sizes: Arc<IdMap<_, _>> = Arc::new(sizes.into_iter().flatten().collect());
    workers.for_each_reader(|reader| reader.know_hashed_blobs(sizes.clone()));
}

/// The last name and the id of each file that `text` seems to add or change.
fn new_files(text: &[u8]) -> impl Iterator<Item = (&[u8], ObjectId)> {
    static KEYS: LazyLock<[Finder<'_>; 2]> = LazyLock::new(|| NEW_FILE_KEYS.map(Finder::new));
    let files = strings_after(text, &KEYS[0]).zip(strings_after(text, &KEYS[1]));
    files.filter_map(|(path, id)| {
        let name = path.rsplit(|&byte| byte == b'/').next()?;
        Some((name, ObjectId::from_hex(id).ok().filter(|id| !id.is_null())?))
    })
}
