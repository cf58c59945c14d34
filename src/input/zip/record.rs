//! The two records that describe a zip entry: its local header and its central one.

use std::io::Read;

use crate::input::{Compression, Fault, read_fully, read_vec};

pub const NOUN: &str = "zip archive";
pub const LOCAL_SIGNATURE: [u8; 4] = *b"PK\x03\x04";
const CENTRAL_SIGNATURE: [u8; 4] = *b"PK\x01\x02";
/// In a 32-bit field, says that the value is in the zip64 extra field.
pub const IN_ZIP64: u64 = 0xffff_ffff;
/// The id of that field.
pub const ZIP64: u64 = 0x0001;
/// The one system whose modes both unzip and bsdtar restore.
pub const UNIX: u64 = 3;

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

/// The id and the data of each extra field.
pub struct ExtraFields<'a> {
    /// In the end, whatever is no whole field.
    pub rest: &'a [u8],
}

impl<'a> Iterator for ExtraFields<'a> {
    type Item = (u64, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let (head, rest) = self.rest.split_at_checked(4)?;
        let mut head = Fields(head);
        let (id, len) = (head.number(2), head.number(2));
        let (data, rest) = rest.split_at_checked(len as usize)?;
        self.rest = rest;
        Some((id, data))
    }
}

#[derive(Default)]
pub struct Record {
    pub name: Vec<u8>,
    /// The version of the format that is needed to extract it.
    pub version: u64,
    pub flags: u64,
    pub method: u64,
    pub totals: Totals,
    extra: Vec<u8>,
    pub is_zip64: bool,
    /// The bytes that its zip64 field must have.
    pub zip64_len: usize,
    /// Where the local header is. Only a central record has this field and those after it.
    pub offset: u64,
    pub disk: u64,
    /// The system that it was made on.
    pub host: u64,
    pub internal_attributes: u64,
    /// Those of MS-DOS in the lowest byte, and a Unix mode in the upper half.
    pub attributes: u64,
}

impl Record {
    /// Reads a local header, after its signature.
    pub fn read_local(stream: &mut dyn Read) -> Result<Self, Fault> {
        let fixed = read_array::<26>(stream)?;
        let mut fields = Fields(&fixed);
        let mut record = Self::parse_shared(&mut fields);
        record.name = read_vec(stream, fields.number(2), NOUN)?;
        record.add_extra(read_vec(stream, fields.number(2), NOUN)?);
        Ok(record)
    }

    pub fn read_central(stream: &mut dyn Read) -> Result<Self, Fault> {
        let fixed = read_array::<46>(stream)?;
        let mut fields = Fields(&fixed);
        if fields.bytes(4) != CENTRAL_SIGNATURE {
            return Err(Fault::damaged(NOUN, "its central directory is malformed"));
        }
        let host = fields.number(2) >> 8;
        let mut record = Self::parse_shared(&mut fields);
        let [name_len, extra_len, comment_len, disk, internal] = [2; 5].map(|n| fields.number(n));
        (record.host, record.disk, record.internal_attributes) = (host, disk, internal);
        record.attributes = fields.number(4);
        record.offset = fields.number(4);
        record.name = read_vec(stream, name_len, NOUN)?;
        record.add_extra(read_vec(stream, extra_len, NOUN)?);
        read_vec(stream, comment_len, NOUN)?;
        Ok(record)
    }

    fn parse_shared(fields: &mut Fields) -> Self {
        let [version, flags, method, _time, _date] = [2; 5].map(|n| fields.number(n));
        Self { version, flags, method, totals: Totals::parse(fields, 4), ..Self::default() }
    }

    fn add_extra(&mut self, extra: Vec<u8>) {
        if let Some((_, data)) = (ExtraFields { rest: &extra }).find(|&(id, _)| id == ZIP64) {
            self.is_zip64 = true;
            let mut data = Fields(data);
            let Totals { size, compressed, .. } = &mut self.totals;
            for field in [size, compressed, &mut self.offset] {
                if *field == IN_ZIP64 {
                    *field = data.number(8);
                    self.zip64_len += 8;
                }
            }
        }
        self.extra = extra;
    }

    pub fn extra_fields(&self) -> ExtraFields<'_> {
        ExtraFields { rest: &self.extra }
    }

    /// The permission bits, if it has any. No extractor makes a file of another system executable.
    pub fn mode(&self) -> Option<u32> {
        let restored = if self.host == UNIX { 0o7777 } else { 0o7666 };
        let mode = (self.attributes >> 16) as u32;
        (mode != 0).then_some(mode & restored)
    }

    pub fn compression(&self) -> Result<Option<Compression>, Fault> {
        let is_encrypted = self.flags & 1 != 0;
        match self.method {
            _ if is_encrypted => Err(Fault::unreadable("the zip entry is encrypted")),
            0 => Ok(None),
            8 => Ok(Some(Compression::Deflate)),
            12 => Ok(Some(Compression::Bzip2)),
            93 => Ok(Some(Compression::Zstd)),
            95 => Ok(Some(Compression::Xz)),
            other => Err(Fault::unreadable(format!(
                "the zip entry uses compression method {other}, not deflate, bzip2, zstd or xz"
            ))),
        }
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

    pub fn file_type(&self) -> u64 {
        self.attributes >> 28
    }
}
