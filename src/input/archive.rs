//! The raw members of one archive, for callers to whom names, kinds and modes matter.

use std::io::BufRead;
use std::ops::ControlFlow;

use super::{
    Allowance, Budget, Fault, Format, Hazard, Input, InputError, Item, Visit, decompress, detect,
    proceed, tar, zip,
};

/// Formats that we do not read: how each begins, its name, and a command that makes a tar of it.
const OTHER_FORMATS: [(&[u8], &str, &str); 8] = [
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive", "bsdtar -cf - @FILE"),
    (b"Rar!\x1a\x07", "a RAR archive", "bsdtar -cf - @FILE"),
    (b"\xed\xab\xee\xdb", "an rpm package", "bsdtar -cf - @FILE"),
    (b"!<arch>\ndebian-binary", "a deb package", "dpkg-deb --fsys-tarfile FILE"),
    (b"\x04\x22\x4d\x18", "compressed with lz4", "lz4 -dc FILE"),
    (b"\x02\x21\x4c\x18", "compressed with lz4", "lz4 -dc FILE"),
    (b"\x89LZO\0", "compressed with lzop", "lzop -dc FILE"),
    (b"\x1f\x9d", "made by compress (.Z)", "gzip -dc FILE"),
];

/// Visits everything in the tar or zip that `input` holds under any compression.
/// Members that are containers themselves stay closed.
pub fn read_archive(
    input: &Input,
    allowance: impl Into<Allowance>,
    visit: &mut dyn FnMut(Item<'_>) -> ControlFlow<()>,
) -> Result<(), InputError> {
    let visit = &mut |item: Item<'_>| proceed(visit(item));
    match input.open(allowance.into(), |stream, _, budget| read_members(stream, 0, budget, visit)) {
        Ok(()) | Err(Fault::Stopped) => {}
        Err(Fault::Input(error)) => return Err(error),
        Err(Fault::Trailing(noun)) => drop(visit(Item::Hazard(None, Hazard::AfterEnd(noun)))),
    }
    Ok(())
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
    if let Some((_, name, command)) =
        OTHER_FORMATS.iter().find(|(magic, ..)| head.starts_with(magic))
    {
        return Fault::Input(InputError::other_format(name, command));
    }
    Fault::corrupt(match head.trim_ascii_start() {
        [] => "the input is empty",
        [b'<', ..] => "this looks like a web page, not a tar or zip archive",
        _ => "this is not a tar or zip archive",
    })
}
