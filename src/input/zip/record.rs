//! The two records that describe a zip entry: its local header and its central one.

use std::io::Read;

use crate::input::error::Fault;
use crate::input::stream::{read_fully, read_vec};

pub const NOUN: &str = "zip archive";
pub const LOCAL_SIGNATURE: [u8; 4] = *b"PK\x03\x04";
const CENTRAL_SIGNATURE: [u8; 4] = *b"PK\x01\x02";
/// In a 32-bit field, says that the value is in the zip64 extra field.
pub const IN_ZIP64: u64 = 0xffff_ffff;

/// Takes little-endian fields off the front of a record. Past its end, they are zero.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(&mut self, len: usize) -> &'a [u8] {
        let (bytes, rest) = self.0.split_at(len.min(self.0.len()));
        self.0 = rest;
        bytes
    }

    pub fn number(&mut self, width: usize) -> u64 {
        let bytes = self.bytes(width).iter().rev();
        bytes.fold(0, |value, &byte| value << 8 | u64::from(byte))
    }
}

pub fn read_array<const N: usize>(stream: &mut dyn Read) -> Result<[u8; N], Fault> {
    let mut bytes = [0; N];
    match read_fully(stream, &mut bytes) {
        (len, Ok(())) if len < N => Err(Fault::cut_off(NOUN)),
        (_, outcome) => outcome.map(|()| bytes),
    }
}

/// The checksum and sizes of an entry's content.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub crc: u64,
    pub compressed: u64,
    pub size: u64,
}

impl Totals {
    pub fn parse(fields: &mut Fields, width: usize) -> Self {
        Self { crc: fields.number(4), compressed: fields.number(width), size: fields.number(width) }
    }
}

#[derive(Default)]
pub struct Record {
    pub name: Vec<u8>,
    flags: u64,
    pub method: u64,
    pub totals: Totals,
    pub is_zip64: bool,
    /// Whether an extra field gives it a Unicode name that is not `name`.
    pub has_second_name: bool,
    /// Why extractors would not all read this record alike.
    ambiguity: Option<&'static str>,
    /// Where the local header is. Only a central record has this field and the next.
    pub offset: u64,
    /// The type and permission bits of Unix.
    pub mode: Option<u32>,
}

impl Record {
    /// Reads a local header, after its signature.
    pub fn read_local(stream: &mut dyn Read) -> Result<Self, Fault> {
        let fixed = read_array::<26>(stream)?;
        let mut fields = Fields(&fixed);
        let mut record = Self::parse_shared(&mut fields);
        record.name = read_vec(stream, fields.number(2), NOUN)?;
        record.add_extra(&read_vec(stream, fields.number(2), NOUN)?);
        Ok(record)
    }

    pub fn read_central(stream: &mut dyn Read) -> Result<Self, Fault> {
        const UNIX_HOSTS: [u64; 2] = [3, 19];
        const DOS_DIRECTORY: u64 = 0x10;
        let fixed = read_array::<46>(stream)?;
        let mut fields = Fields(&fixed);
        if fields.bytes(4) != CENTRAL_SIGNATURE {
            return Err(Fault::damaged(NOUN, "its central directory is malformed"));
        }
        let host = fields.number(2) >> 8;
        let mut record = Self::parse_shared(&mut fields);
        let [name_len, extra_len, comment_len, _disk, _internal] = [2; 5].map(|n| fields.number(n));
        let attributes = fields.number(4);
        record.offset = fields.number(4);
        record.mode = Some((attributes >> 16) as u32).filter(|&mode| mode != 0);
        record.name = read_vec(stream, name_len, NOUN)?;
        record.add_extra(&read_vec(stream, extra_len, NOUN)?);
        read_vec(stream, comment_len, NOUN)?;
        let marked_directory = record.file_type() == 0o04 || attributes & DOS_DIRECTORY != 0;
        if marked_directory && !record.is_directory() {
            record.ambiguity = Some("it is marked as a directory but named as a file");
        }
        if record.is_symlink() && !UNIX_HOSTS.contains(&host) {
            record.ambiguity = Some("it is marked as a symlink but not as made on Unix");
        }
        Ok(record)
    }

    fn parse_shared(fields: &mut Fields) -> Self {
        let [_version, flags, method, _time, _date] = [2; 5].map(|n| fields.number(n));
        Self { flags, method, totals: Totals::parse(fields, 4), ..Self::default() }
    }

    fn add_extra(&mut self, extra: &[u8]) {
        const ZIP64: u64 = 0x0001;
        const UNICODE_PATH: u64 = 0x7075;
        const LIBARCHIVE_ATTRIBUTES: u64 = 0x6c78;
        const ASI_UNIX: u64 = 0x756e;
        let mut extra = Fields(extra);
        while !extra.0.is_empty() {
            let (id, len) = (extra.number(2), extra.number(2));
            let mut data = Fields(extra.bytes(len as usize));
            match id {
                ZIP64 if self.is_zip64 => self.ambiguity = Some("it has two zip64 fields"),
                ZIP64 => {
                    self.is_zip64 = true;
                    let Totals { size, compressed, .. } = &mut self.totals;
                    for field in [size, compressed, &mut self.offset] {
                        if *field == IN_ZIP64 {
                            *field = data.number(8);
                        }
                    }
                }
                // A version and a checksum precede the name, which is empty if it is the same.
                UNICODE_PATH if data.0.len() > 5 && data.0[5..] != self.name => {
                    self.has_second_name = true;
                }
                LIBARCHIVE_ATTRIBUTES | ASI_UNIX => {
                    self.ambiguity = Some("an extra field gives it a second type and mode");
                }
                _ => {}
            }
        }
    }

    pub fn is_encrypted(&self) -> bool {
        self.flags & 1 != 0
    }

    /// Whether the totals follow the data, since the writer could not seek back.
    pub fn has_descriptor(&self) -> bool {
        self.flags & 8 != 0
    }

    pub fn is_directory(&self) -> bool {
        self.name.ends_with(b"/")
    }

    pub fn is_symlink(&self) -> bool {
        self.file_type() == 0o12
    }

    /// Whether the mode is that of a device or a socket. `zip` marks piped content as a FIFO.
    pub fn is_special(&self) -> bool {
        !matches!(self.file_type(), 0 | 0o01 | 0o04 | 0o10 | 0o12)
    }

    fn file_type(&self) -> u32 {
        self.mode.unwrap_or(0) >> 12
    }

    /// How this local header and its `central` record leave room for two readings, if they do.
    pub fn ambiguity(&self, central: &Self) -> Option<&'static str> {
        const MEANINGFUL_FLAGS: u64 = 0x0801;
        let agree =
            |local: u64, central: u64| local == central || self.has_descriptor() && local == 0;
        if self.name != central.name {
            Some("its local header and the central directory give it different names")
        } else if self.method != central.method
            || (self.flags ^ central.flags) & MEANINGFUL_FLAGS != 0
            || !agree(self.totals.crc, central.totals.crc)
            || !agree(self.totals.compressed, central.totals.compressed)
            || !agree(self.totals.size, central.totals.size)
        {
            Some("its local header and the central directory describe different content")
        } else {
            self.ambiguity.or(central.ambiguity)
        }
    }
}
