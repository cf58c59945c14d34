//! Orders files that are named after commits, so that each is read only when its turn has come.
//!
//! A pack stores nearly all its commits newest first.

use std::cmp::Reverse;

use crate::input::InputFile;
use crate::repo::{ObjectId, Reader};
use crate::run::Workers;

/// With fewer, a file may well hold a whole history, which all threads should share.
const FEWEST_COMMITS: usize = 64;
const FILES_PER_TASK: usize = 1024;

/// The indices of the files whose names have the id of a packed object, oldest first.
pub(in crate::dumps) fn oldest_first(files: &[InputFile], workers: &Workers<'_>) -> Vec<usize> {
    if files.len() < FEWEST_COMMITS {
        return Vec::new();
    }
    let locate = |readers: &mut [Reader<'_>], start: usize| {
        let locate = |index: usize| {
            let id = id_in_name(&files[index])?;
            let mut clones = readers.iter().enumerate();
            let place = clones.find_map(|(at, reader)| Some((at, reader.place_in_packs(id)?)))?;
            Some((Reverse(place), index))
        };
        Vec::from_iter((start..files.len()).take(FILES_PER_TASK).filter_map(locate))
    };
    let mut located = workers.map((0..files.len()).step_by(FILES_PER_TASK), locate).concat();
    located.sort_unstable();
    if located.chunk_by(|(one, _), (other, _)| one == other).count() < FEWEST_COMMITS {
        return Vec::new();
    }
    located.into_iter().map(|(_, index)| index).collect()
}

fn id_in_name(file: &InputFile) -> Option<ObjectId> {
    let name = file.path()?.file_name()?.as_encoded_bytes();
    let mut runs = name.split(|byte| !byte.is_ascii_hexdigit());
    ObjectId::from_hex(runs.find(|run| matches!(run.len(), 40 | 64))?).ok()
}
