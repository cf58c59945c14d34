//! The central directory at the end of a zip.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use super::record::{Fields, IN_ZIP64, NOUN, Record};
use crate::input::{Fault, read_vec};

const END_LEN: usize = 22;
const LOCATOR_LEN: u64 = 20;
const ZIP64_END_LEN: u64 = 56;
/// bsdtar looks for the end records in the last 16 KiB alone.
const MAX_TAIL: usize = 16_000;
/// The directory is held in memory.
const MAX_ENTRIES: u64 = 4_000_000;
const MAX_LEN: u64 = 512 << 20;

pub struct CentralDirectory {
    /// In the order of their local headers.
    pub records: Vec<Record>,
    /// Where the entries end and the directory begins.
    pub start: u64,
    pub comment: Vec<u8>,
    /// Whether anything but padding follows the archive.
    pub has_trailing_data: bool,
    /// If not, bsdtar goes by the local headers alone, which have no modes.
    pub has_plain_end: bool,
}

/// What an end record says of the directory.
struct Extent {
    count: u64,
    len: u64,
    start: u64,
    is_on_one_disk: bool,
}

impl Extent {
    /// Reads the fields that both end records have, where a disk's number takes `width` bytes.
    fn parse(fields: &mut Fields, width: usize, count_width: usize) -> Self {
        let disks = [width; 2].map(|width| fields.number(width));
        let [count_here, count] = [count_width; 2].map(|width| fields.number(width));
        let [len, start] = [2 * width; 2].map(|width| fields.number(width));
        Self { count, len, start, is_on_one_disk: disks == [0, 0] && count_here == count }
    }
}

impl CentralDirectory {
    pub fn read(mut file: &File) -> Result<Self, Fault> {
        let file_len = file.seek(SeekFrom::End(0))?;
        let tail_start = file_len.saturating_sub(END_LEN as u64 + u64::from(u16::MAX));
        let tail = read_at(file, tail_start, file_len - tail_start)?;
        let found = memchr::memmem::rfind(&tail, b"PK\x05\x06")
            .filter(|found| found + END_LEN <= tail.len())
            .ok_or_else(|| {
                Fault::corrupt("the zip archive is cut off: it has no central directory")
            })?;
        let mut fields = Fields(&tail[found + 4..]);
        let mut extent = Extent::parse(&mut fields, 2, 2);
        let mut has_plain_end = extent.is_on_one_disk && tail.len() - found < MAX_TAIL;
        let comment_len = fields.number(2) as usize;
        let comment = fields.bytes(comment_len).to_vec();
        if comment.len() < comment_len {
            return Err(Fault::cut_off(NOUN));
        }
        let mut end = tail_start + found as u64;
        if let Some((offset, wide)) = read_zip64_end(file, end)? {
            let agree = |narrow: u64, wide: u64| narrow == wide || narrow == IN_ZIP64;
            if !agree(extent.len, wide.len) || !agree(extent.start, wide.start) {
                return Err(misplaced());
            }
            has_plain_end &= wide.is_on_one_disk && [wide.count, 0xffff].contains(&extent.count);
            (end, extent) = (offset, wide);
        }
        // With any slack here, extractors would find the directory in different places.
        if extent.start.checked_add(extent.len) != Some(end) {
            return Err(misplaced());
        }
        Ok(Self {
            records: read_records(file, &extent)?,
            start: extent.start,
            comment,
            has_plain_end,
            has_trailing_data: fields.0.iter().any(|&byte| byte != 0),
        })
    }
}

/// Finds the zip64 end record, if a locator precedes the ordinary one at `end`.
fn read_zip64_end(file: &File, end: u64) -> Result<Option<(u64, Extent)>, Fault> {
    let Some(offset) = end.checked_sub(ZIP64_END_LEN + LOCATOR_LEN) else { return Ok(None) };
    let bytes = read_at(file, offset, ZIP64_END_LEN + LOCATOR_LEN)?;
    let (record, locator) = bytes.split_at(ZIP64_END_LEN as usize);
    if !locator.starts_with(b"PK\x06\x07") {
        return Ok(None);
    }
    if !record.starts_with(b"PK\x06\x06")
        || Fields(&record[4..]).number(8) != ZIP64_END_LEN - 12
        || Fields(&locator[8..]).number(8) != offset
    {
        return Err(misplaced());
    }
    let mut extent = Extent::parse(&mut Fields(&record[16..]), 4, 8);
    extent.is_on_one_disk &= locator[4..8] == [0; 4] && locator[16..] == [1, 0, 0, 0];
    Ok(Some((offset, extent)))
}

fn read_records(mut file: &File, extent: &Extent) -> Result<Vec<Record>, Fault> {
    if extent.count > MAX_ENTRIES || extent.len > MAX_LEN {
        return Err(Fault::limit(
            "the zip archive lists more than 4,000,000 entries or 512 MiB of them",
        ));
    }
    file.seek(SeekFrom::Start(extent.start))?;
    let mut stream = BufReader::with_capacity(64 << 10, file).take(extent.len);
    let mut records = Vec::new();
    while stream.limit() > 0 && records.len() as u64 <= extent.count {
        records.push(Record::read_central(&mut stream)?);
    }
    if records.len() as u64 != extent.count {
        return Err(Fault::damaged(NOUN, "its central directory miscounts the entries"));
    }
    records.sort_by_key(|record| record.offset);
    Ok(records)
}

fn read_at(mut file: &File, offset: u64, len: u64) -> Result<Vec<u8>, Fault> {
    file.seek(SeekFrom::Start(offset))?;
    read_vec(&mut file, len, NOUN)
}

fn misplaced() -> Fault {
    Fault::damaged(NOUN, "its central directory is not where its end record says")
}
