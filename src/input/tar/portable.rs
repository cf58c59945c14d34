//! The tar headers that GNU tar, bsdtar and Python's `tarfile` all read alike.
//!
//! Each function says what a header must be like. Anything else is a hazard, whether or not an
//! extractor is known to trip over it.

use super::extensions::Extensions;
use super::header::{CHECKSUM, Header, MAX_OWNER, MAX_TIME, is_plain_number};
use super::pax::acl_agrees;
use crate::input::Hazard::{self, Ambiguous, SecondName, Unportable};
use crate::input::decompress::Compression;

/// The largest size that fits a header in octal.
const MAX_OCTAL_SIZE: u64 = 0o77_777_777_777;

/// bsdtar looks for compression before it looks for a tar header.
pub fn check_first(header: &Header) -> Result<(), Hazard> {
    const OTHER_FILTERS: [&[u8]; 9] = [
        b"\x1f\x9d",
        b"\x5d\0\0",
        b"LZIP\x01",
        b"LZIP\0",
        b"LRZI\0",
        b"\x89LZO",
        b"\x04\x22\x4d\x18",
        b"\x02\x21\x4c\x18",
        b"\xed\xab\xee\xdb",
    ];
    Unportable("the tar archive begins like compressed data").unless(
        Compression::of(&header.0).is_none()
            && !OTHER_FILTERS.iter().any(|magic| header.0.starts_with(magic)),
    )
}

/// Python parses every number of every header, and takes a bad one for the end of the archive.
pub fn check_numbers(header: &Header) -> Result<(), Hazard> {
    let field = |at: usize, len: usize| &header.0[at..at + len];
    let is_time = match field(136, 12) {
        [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, ..] => true,
        time => is_plain_number(time, MAX_TIME),
    };
    // The mode, the owner and the group.
    let are_ids = [100, 108, 116].iter().all(|&at| is_plain_number(field(at, 8), MAX_OWNER));
    let is_device = |number: &[u8]| number == [b' '; 8] || is_plain_number(number, MAX_OWNER);
    let checksum = &header.0[CHECKSUM];
    Unportable("a numeric field of its header is malformed or out of range").unless(
        is_time
            && are_ids
            && is_plain_number(field(124, 12), i64::MAX as u64)
            && checksum.is_ascii()
            && is_plain_number(checksum, u64::MAX)
            && is_device(field(329, 8))
            && is_device(field(337, 8)),
    )
}

/// Holds a member's own header against the extension headers before it.
pub fn check_member(header: &Header, extensions: &Extensions) -> Result<(), Hazard> {
    let flag = header.type_flag();
    if let Some(size) = extensions.size {
        Ambiguous("its pax header and its tar header state different sizes")
            .unless(size > MAX_OCTAL_SIZE || header.size().is_ok_and(|own| own == size))?;
    }
    if extensions.sparse.is_some() {
        Ambiguous("its pax header describes a sparse file, and its tar header does not fit")
            .unless(matches!(flag, 0 | b'0') && header.is_ustar() && !header.has_star_times())?;
    }
    if extensions.sparse.is_some() || flag == b'S' {
        Ambiguous("it is a sparse file with a pax size").unless(extensions.size.is_none())?;
    }
    // bsdtar applies GNU's sparse map and size to a member of any type.
    Ambiguous("its header has the map or size of a sparse file, but another type")
        .unless(flag == b'S' || !header.is_gnu() || header.0[386..495] == [0; 109])?;
    if extensions.link.is_some() {
        // Otherwise bsdtar makes a hard link of it.
        Ambiguous("it has a long link target, and its own header is not that of a link")
            .unless(matches!(flag, b'1' | b'2') && !header.link().is_empty())?;
    }
    check_name(header, extensions)?;
    let mode = header.mode().unwrap_or_default();
    Unportable("it is a hard link with the mode of another type")
        .unless(flag != b'1' || matches!(mode >> 12, 0 | 0o10))?;
    Unportable("its access control list and its mode differ")
        .unless(extensions.acl.as_ref().is_none_or(|acl| acl_agrees(acl, mode)))
}

fn check_name(header: &Header, extensions: &Extensions) -> Result<(), Hazard> {
    let flag = header.type_flag();
    let own = header.name();
    let has_slash = extensions.name.as_ref().unwrap_or(&own).ends_with(b"/");
    // For Python only V7's type and a slash in the name field make a directory of a file.
    let is_old_directory = flag == 0 && header.short_name().ends_with(b"/");
    Ambiguous("its header names a directory, and its long name a file")
        .unless(has_slash || !is_old_directory)?;
    Unportable("it has the type of a file and the name of a directory")
        .unless(!has_slash || is_old_directory || !matches!(flag, 0 | b'0' | b'7' | b'S'))?;
    SecondName("its header has a name prefix but is not marked as ustar")
        .unless(extensions.name.is_some() || !header.has_doubtful_prefix())?;
    SecondName("it is a pax sparse file with a GNU long name")
        .unless(extensions.sparse.is_none() || !extensions.has_long_name_header())
}
