//! The zip records that unzip, bsdtar and Python's `zipfile` all read alike.
//!
//! Each function says what a record must be like. Anything else is a hazard, whether or not an
//! extractor is known to trip over it.

use super::record::{Fields, Record, UNIX, ZIP64};
use crate::input::Hazard::{self, Ambiguous, SecondName, Unportable};

const UTF8_FLAG: u64 = 0x0800;
/// A system whose symlinks only some extractors restore.
const MACOS: u64 = 19;

/// Holds a local header against its central record. What may hide content comes first.
pub fn check(local: &Record, central: &Record) -> Result<(), Hazard> {
    check_agreement(local, central)?;
    check_type(central)?;
    for record in [local, central] {
        check_second_descriptions(record, central)?;
    }
    for record in [local, central] {
        check_extra(record)?;
        check_features(record)?;
    }
    check_host(central)?;
    check_encoding(central)
}

/// Without the flag Python reads a name as code page 437. Other bytes have no better form.
fn check_encoding(central: &Record) -> Result<(), Hazard> {
    /// MS-DOS, OS/2 and NTFS.
    const CODE_PAGE_HOSTS: [u64; 3] = [0, 6, 11];
    match (str::from_utf8(&central.name), central.flags & UTF8_FLAG != 0) {
        (Ok(name), false) if !name.is_ascii() => {
            Err(SecondName("its name is in UTF-8 but is not marked so"))
        }
        // unzip heeds the flag only if there is some extra field.
        (Ok(name), true) if !name.is_ascii() && CODE_PAGE_HOSTS.contains(&central.host) => {
            SecondName("its name is marked as UTF-8 in a way that unzip overlooks")
                .unless(central.extra_fields().next().is_some())
        }
        (Err(_), true) => Err(SecondName("its name is marked as UTF-8 but is not")),
        _ => Ok(()),
    }
}

fn check_agreement(local: &Record, central: &Record) -> Result<(), Hazard> {
    const MEANINGFUL_FLAGS: u64 = UTF8_FLAG | 1;
    let agree = |own: u64, listed: u64| own == listed || local.has_descriptor() && own == 0;
    Ambiguous("its local header and the central directory give it different names")
        .unless(local.name == central.name)?;
    Ambiguous("its local header and the central directory describe different content").unless(
        local.method == central.method
            && (local.flags ^ central.flags) & MEANINGFUL_FLAGS == 0
            && agree(local.totals.crc, central.totals.crc)
            && agree(local.totals.compressed, central.totals.compressed)
            && agree(local.totals.size, central.totals.size),
    )
}

fn check_type(central: &Record) -> Result<(), Hazard> {
    const DOS_DIRECTORY: u64 = 0x10;
    let is_marked_directory =
        central.file_type() == 0o04 || central.attributes & DOS_DIRECTORY != 0;
    Ambiguous("it is marked as a directory but named as a file")
        .unless(central.is_directory() || !is_marked_directory)?;
    Ambiguous("it is marked as a symlink but not as made on Unix")
        .unless(!central.is_symlink() || matches!(central.host, UNIX | MACOS))
}

fn check_host(central: &Record) -> Result<(), Hazard> {
    /// MS-DOS, OS/2, the Macintosh, NTFS by both of its numbers, VFAT and macOS.
    const HOSTS_WITHOUT_MODES: [u64; 7] = [0, 6, 7, 10, 11, 14, MACOS];
    const DOS_VOLUME_LABEL: u64 = 0x08;
    if central.host != UNIX {
        Unportable("it is marked as made on a system that only some programs know")
            .unless(HOSTS_WITHOUT_MODES.contains(&central.host))?;
        Unportable("it is marked as a volume label")
            .unless(central.attributes & DOS_VOLUME_LABEL == 0)?;
    }
    Unportable("it is a symlink of an unusual system or compression")
        .unless(!central.is_symlink() || central.host == UNIX && matches!(central.method, 0 | 8))?;
    Unportable("it is named as a directory but marked as another type")
        .unless(!central.is_directory() || matches!(central.file_type(), 0 | 0o04 | 0o10))?;
    // Two bits describe text. With the next, unzip drops the mode.
    Unportable("it has reserved internal attributes").unless(central.internal_attributes < 4)?;
    Unportable("it is marked as lying on another disk").unless(central.disk == 0)
}

/// unzip leaves out a member that asks for more than it has, and goes on.
fn check_features(record: &Record) -> Result<(), Hazard> {
    /// Encryption has an error of its own. Then come the level of compression and the descriptor.
    const KNOWN_FLAGS: u64 = UTF8_FLAG | 0b1111;
    const VMS: u64 = 2;
    let newest = if matches!(record.method, 0 | 8 | 12) { 46 } else { 63 };
    Unportable("it asks for a version or a feature that only some programs have").unless(
        record.flags & !KNOWN_FLAGS == 0
            && record.version & 0xff <= newest
            && record.version >> 8 != VMS,
    )
}

/// Extra fields may not state the sizes twice, or another type or mode.
fn check_second_descriptions(record: &Record, central: &Record) -> Result<(), Hazard> {
    const LIBARCHIVE_ATTRIBUTES: u64 = 0x6c78;
    const ASI_UNIX: u64 = 0x756e;
    let zip64_fields = record.extra_fields().filter(|&(id, _)| id == ZIP64);
    Ambiguous("it has two zip64 fields").unless(zip64_fields.count() <= 1)?;
    let is_silent = |(id, data)| match id {
        ASI_UNIX => asi_agrees(data, central),
        _ => id != LIBARCHIVE_ATTRIBUTES,
    };
    Ambiguous("an extra field gives it a second type and mode")
        .unless(record.extra_fields().all(is_silent))
}

/// Extractors skip the fields that they do not know. Those that they do must be whole.
fn check_extra(record: &Record) -> Result<(), Hazard> {
    const PKWARE_VMS: u64 = 0x000c;
    const TIMES: u64 = 0x5455;
    const UNICODE_PATH: u64 = 0x7075;
    const AES: u64 = 0x9901;
    let malformed = || Unportable("its extra fields are malformed");
    let mut fields = record.extra_fields();
    for (id, data) in &mut fields {
        match id {
            ZIP64 => malformed().unless(data.len() >= record.zip64_len)?,
            // A version and a checksum precede the name.
            UNICODE_PATH => SecondName("its Unicode name differs from its name")
                .unless(data.get(5..) == Some(&record.name))?,
            TIMES => malformed().unless(!data.is_empty())?,
            PKWARE_VMS | AES => return Err(Unportable("it has an extra field for VMS or AES")),
            _ => {}
        }
    }
    // Programs that align entries pad with zeros.
    malformed().unless(fields.rest.iter().all(|&byte| byte == 0))
}

/// Whether the mode in an ASi Unix field, which unzip falls back on, is that of the record.
fn asi_agrees(data: &[u8], central: &Record) -> bool {
    let Some(mode) = data.get(4..6).map(|mode| Fields(mode).number(2) as u32) else {
        return false;
    };
    let significant = if central.host == UNIX { 0o6100 } else { 0o6000 };
    match mode >> 12 {
        kind if central.is_directory() => matches!(kind, 0 | 0o04),
        kind if central.is_symlink() => matches!(kind, 0 | 0o12),
        kind => matches!(kind, 0 | 0o10) && (mode ^ central.mode().unwrap_or(0)) & significant == 0,
    }
}
