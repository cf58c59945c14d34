//! Measures the pages of a group of rows before the library decodes them.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use parquet::basic::{Compression, Encoding};
use parquet::column::page::Page;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::RowGroupReader;

use super::delta::sum_lengths;
use super::thrift::{STRUCT, Thrift};
use super::{corrupt, damaged};
use crate::finding::{Code, Finding};
use crate::table::read::Failure;
use crate::table::row::{MAX_VALUES, too_many_values};
use crate::text::byte_size;

/// The dictionary and one page of each column are held at once.
const MAX_HELD_BYTES: u64 = 512 << 20;
/// What the library takes for an entry of a dictionary, besides its text.
const BYTES_PER_ENTRY: u64 = 32;
/// How much is read in each try at a header. It is long only if it quotes long values.
const HEADER_LENS: [u64; 3] = [1 << 8, 1 << 14, 1 << 24];

/// The ids of the fields of a page's header, and of the count in the struct for each kind of page.
const EXPANDED_LEN: u64 = 2;
const STORED_LEN: u64 = 3;
const DICTIONARY: u64 = 7;
const VALUE_COUNT: u64 = 1;
/// The ids of the struct for each version of a page of data, and of the encoding in it.
const ENCODING_FIELDS: [(u64, u64); 2] = [(5, 2), (8, 4)];
/// `DELTA_LENGTH_BYTE_ARRAY` and `DELTA_BYTE_ARRAY`.
const DELTAS_OF_TEXT: [u64; 2] = [6, 7];

#[derive(Default)]
pub(super) struct Pages {
    /// Once they are decompressed.
    pub bytes: u64,
    /// The columns that lie in lists and have more values than one row may.
    long_columns: Vec<usize>,
    /// The columns with text in a delta encoding.
    delta_columns: Vec<usize>,
}

#[derive(Default)]
struct PageHeader {
    len: u64,
    stored_len: u64,
    expanded_len: u64,
    values: u64,
    is_dictionary: bool,
    has_deltas: bool,
}

/// Reads only headers. The footer has such figures too, but the library does not go by those.
pub(super) fn measure(file: &File, group: &RowGroupMetaData) -> Result<Pages, Failure> {
    let (mut pages, mut held) = (Pages::default(), 0);
    for (at, column) in group.columns().iter().enumerate() {
        if matches!(column.compression(), Compression::BROTLI(_) | Compression::LZO) {
            let message = "the Parquet file is compressed with Brotli or LZO, which are not read";
            let finding = Finding::new(Code::Unreadable, message);
            return Err(finding.hint("write it with Snappy or Zstandard").into());
        }
        let (start, len) = column.byte_range();
        let (mut offset, mut largest, mut values) = (start, 0, 0);
        while offset < start + len {
            let page = PageHeader::at(file, offset).ok_or_else(damaged)?;
            let bytes = page.expanded_len.max(page.stored_len);
            offset += page.len + page.stored_len;
            pages.bytes += page.len + bytes;
            if page.has_deltas {
                // The library holds all its lengths, and those of the prefixes.
                largest = largest.max(bytes + page.values * 2 * size_of::<i32>() as u64);
                pages.delta_columns.extend((pages.delta_columns.last() != Some(&at)).then_some(at));
            }
            if page.is_dictionary {
                held += bytes + page.values * BYTES_PER_ENTRY;
            } else {
                (largest, values) = (largest.max(bytes), values + page.values);
            }
        }
        held += largest;
        if held > MAX_HELD_BYTES {
            return Err(too_much_held("one page of each column takes", ""));
        } else if column.column_descr().max_rep_level() > 0 && values > MAX_VALUES as u64 {
            pages.long_columns.push(at);
        }
    }
    Ok(pages)
}

impl Pages {
    /// Refuses deltas that claim more values than their page, or whose shared prefixes could make one
    /// row's list too long to hold.
    pub fn limit_deltas(&self, group: &dyn RowGroupReader) -> Result<(), Failure> {
        for &at in &self.delta_columns {
            let column = group.metadata().column(at).column_descr();
            let levels = [column.max_rep_level(), column.max_def_level()];
            let mut in_lists = 0;
            for page in group.get_column_page_reader(at)? {
                let page = page?;
                let has_prefixes = match page.encoding() {
                    Encoding::DELTA_LENGTH_BYTE_ARRAY => false,
                    Encoding::DELTA_BYTE_ARRAY => true,
                    _ => continue,
                };
                let mut bytes = Thrift(values(&page, levels).ok_or_else(damaged)?);
                let mut next_sum =
                    || sum_lengths(&mut bytes, page.num_values().into()).ok_or_else(damaged);
                let shared = if has_prefixes { next_sum()? } else { 0 };
                // The rest of each value is in the page, which is measured already.
                next_sum()?;
                in_lists += if column.max_rep_level() > 0 { shared } else { 0 };
                if in_lists > MAX_HELD_BYTES {
                    return Err(too_much_held(
                        "a column of lists has",
                        " of repeated text in one group",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Refuses a group in which one row has too many values in one column, since the library
    /// decodes no less than that at a time.
    pub fn limit_lists(&self, group: &dyn RowGroupReader) -> Result<(), Failure> {
        for &at in &self.long_columns {
            let deepest = group.metadata().column(at).column_descr().max_rep_level();
            let (width, mut in_row) = (i16::BITS - deepest.leading_zeros(), 0);
            for page in group.get_column_page_reader(at)? {
                let page = page?;
                let levels = match &page {
                    Page::DictionaryPage { .. } => continue,
                    Page::DataPageV2 { buf, .. } => &buf[..],
                    // Their length comes first.
                    Page::DataPage { buf, rep_level_encoding: Encoding::RLE, .. } => {
                        buf.get(size_of::<u32>()..).ok_or_else(damaged)?
                    }
                    _ => return Err(corrupt("its lists are in an obsolete encoding")),
                };
                let mut is_too_long = false;
                for_each_run(levels, width, page.num_values().into(), |level, len| {
                    in_row = if level == 0 { 1 } else { in_row + len };
                    is_too_long |= in_row > MAX_VALUES as u64;
                })
                .ok_or_else(damaged)?;
                if is_too_long {
                    return Err(Failure::Table(too_many_values()));
                }
            }
        }
        Ok(())
    }
}

fn too_much_held(subject: &str, of_what: &str) -> Failure {
    let (limit, remedy) = (byte_size(MAX_HELD_BYTES), "write the file with smaller row groups");
    let message = format!("{subject} more than {limit}{of_what}, the limit; {remedy}");
    Failure::new(Code::LimitExceeded, message)
}

impl PageHeader {
    fn at(mut file: &File, offset: u64) -> Option<Self> {
        HEADER_LENS.into_iter().find_map(|len| {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(offset)).ok()?;
            file.take(len).read_to_end(&mut bytes).ok()?;
            Self::parse(&bytes)
        })
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let count = |thrift: &mut Thrift<'_>| thrift.count().filter(|&n| n <= i32::MAX as u64);
        let (mut header, mut thrift, mut id) = (Self::default(), Thrift(bytes), 0);
        while let Some(kind) = thrift.field(&mut id)? {
            match id {
                EXPANDED_LEN => header.expanded_len = count(&mut thrift)?,
                STORED_LEN => header.stored_len = count(&mut thrift)?,
                _ if kind == STRUCT => {
                    header.is_dictionary |= id == DICTIONARY;
                    let (page, mut id) = (id, 0);
                    while let Some(kind) = thrift.field(&mut id)? {
                        match id {
                            VALUE_COUNT => header.values = header.values.max(count(&mut thrift)?),
                            _ if ENCODING_FIELDS.contains(&(page, id)) => {
                                header.has_deltas |= DELTAS_OF_TEXT.contains(&count(&mut thrift)?)
                            }
                            _ => thrift.skip(kind, 0)?,
                        }
                    }
                }
                _ => thrift.skip(kind, 0)?,
            }
        }
        Some(Self { len: (bytes.len() - thrift.0.len()) as u64, ..header })
    }
}

/// What follows the levels of `page`. It has those of a kind only if their `deepest` is above 0.
fn values(page: &Page, deepest: [i16; 2]) -> Option<&[u8]> {
    match page {
        Page::DataPageV2 { buf, rep_levels_byte_len, def_levels_byte_len, .. } => {
            buf.get(rep_levels_byte_len.checked_add(*def_levels_byte_len)? as usize..)
        }
        Page::DataPage { buf, rep_level_encoding, def_level_encoding, .. } => {
            let levels = [rep_level_encoding, def_level_encoding].into_iter().zip(deepest);
            levels.filter(|&(_, deepest)| deepest > 0).try_fold(&buf[..], |rest, (&encoding, _)| {
                let (len, rest) = rest.split_first_chunk().filter(|_| encoding == Encoding::RLE)?;
                rest.get(u32::from_le_bytes(*len) as usize..)
            })
        }
        Page::DictionaryPage { .. } => None,
    }
}

/// Visits the first `count` of `levels`, which have `width` bits each, as runs of one level.
fn for_each_run(
    levels: &[u8],
    width: u32,
    mut count: u64,
    mut visit: impl FnMut(u8, u64),
) -> Option<()> {
    // A run starts with a varint, whose lowest bit says whether its levels are spelled out.
    let mut levels = Thrift(levels);
    while count > 0 {
        let start = levels.varint()?;
        let (len, is_packed) = (start / 2, start % 2 == 1);
        if !is_packed {
            let (level, len) = (levels.byte()?, len.min(count));
            if len > 0 {
                visit(level, len);
            }
            count -= len;
            continue;
        }
        let (mut bits, mut bit_count) = (0_u32, 0);
        for _ in 0..len.saturating_mul(8).min(count) {
            if bit_count < width {
                bits |= u32::from(levels.byte()?) << bit_count;
                bit_count += 8;
            }
            visit((bits % (1 << width)) as u8, 1);
            (bits, bit_count, count) = (bits >> width, bit_count - width, count - 1);
        }
    }
    Some(())
}
