//! The raw members of one archive, for callers to whom names, kinds and modes matter.

use std::io::BufRead;
use std::ops::ControlFlow;

use super::budget::{Budget, Limits};
use super::decompress::decompress;
use super::error::{Fault, InputError, proceed};
use super::format::{Format, detect};
use super::member::{Hazard, Item, Visit};
use super::opened::Input;
use super::{tar, zip};

/// Visits everything in the tar or zip that `input` holds under any compression.
/// Members that are containers themselves stay closed.
pub fn read_archive(
    input: &Input,
    limits: Limits,
    visit: &mut dyn FnMut(Item<'_>) -> ControlFlow<()>,
) -> Result<(), InputError> {
    let outcome = input.open(limits, |stream, _, budget| {
        read_members(stream, 0, budget, &mut |item| proceed(visit(item)))
    });
    match outcome {
        Ok(()) | Err(Fault::Stopped) => Ok(()),
        Err(Fault::Input(error)) => Err(error),
        Err(Fault::Trailing(noun)) => {
            let _ = visit(Item::Hazard(None, Hazard::AfterEnd(noun)));
            Ok(())
        }
    }
}

/// Visits the members of the archive in `stream`, which lies inside `depth` containers.
pub(super) fn read_members(
    stream: &mut dyn BufRead,
    depth: usize,
    budget: &Budget,
    visit: Visit,
) -> Result<(), Fault> {
    detect(stream, depth, |format, stream| {
        log::debug!("format at depth {depth}: {format:?}");
        match format {
            Format::Compressed(compression) => {
                read_members(&mut decompress(compression, stream, budget), depth + 1, budget, visit)
            }
            Format::Tar | Format::Zeros => tar::read(stream, budget, visit),
            Format::Zip => zip::read(stream, depth, budget, visit),
            Format::AppleDouble | Format::Plain => Err(not_an_archive(stream)),
        }
    })
}

fn not_an_archive(stream: &mut dyn BufRead) -> Fault {
    let head = stream.fill_buf().unwrap_or_default();
    Fault::corrupt(match head.trim_ascii_start() {
        [] => "the input is empty",
        [b'<', ..] => "this looks like a web page, not a tar or zip archive",
        _ => "this is not a tar or zip archive",
    })
}
