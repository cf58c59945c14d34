//! Checks, fetches what the check lacked, and checks again.

use std::io::{self, Read};

use crate::clones::Wanted;
use crate::fetch::Fetcher;
use crate::input::Input;

/// Calls `check`, which returns its result and what it lacked, until `fetcher` has nothing left to
/// try. Returns the last result.
pub(crate) fn in_rounds<T>(
    fetcher: &mut Fetcher<'_>,
    mut check: impl FnMut(&Fetcher<'_>) -> (T, Wanted),
) -> T {
    loop {
        let (result, wanted) = check(fetcher);
        if !fetcher.fetch(&wanted) {
            return result;
        }
    }
}

/// `input`, for a check that reads it in every round. A pipe is held in memory.
pub(crate) fn readable_again(input: &Input) -> io::Result<Input> {
    let is_pipe = match input {
        Input::Path(path) => path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()),
        Input::Stdin | Input::Reader { .. } => true,
        Input::Bytes { .. } => false,
    };
    if !is_pipe {
        return Ok(input.clone());
    }
    let (name, mut content) = (input.name().into_owned(), Vec::new());
    let read = input.raw_content().and_then(|mut pipe| pipe.read_to_end(&mut content));
    read.map_err(|error| io::Error::new(error.kind(), format!("cannot read {name}: {error}")))?;
    Ok(Input::Bytes { name, content: content.into() })
}
