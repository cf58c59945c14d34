//! Bounds what the library may hold and inflate.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use super::corrupt;
use crate::finding::{Code, Finding};
use crate::input::{self, Input, Item};
use crate::table::TableOptions;
use crate::table::read::{Failure, foreign};
use crate::text::{byte_size, grouped, quoted};

/// What one part of XML may have.
struct PartLimits {
    bytes: u64,
    tags: usize,
    /// From one tag to the next.
    run: usize,
}

const SHEET: PartLimits = PartLimits { bytes: 512 << 20, tags: usize::MAX, run: 4 << 20 };
const SHARED_TEXTS: PartLimits = PartLimits { bytes: 256 << 20, tags: 16_000_000, ..SHEET };
const INDEX: PartLimits = PartLimits { bytes: 16 << 20, tags: 250_000, ..SHEET };
/// Each style gets its own copy of its font and its number format.
const STYLES: PartLimits = PartLimits { run: 2048, ..INDEX };
const BY_ENDING: [(&str, PartLimits); 4] = [
    ("sharedstrings.xml", SHARED_TEXTS),
    ("styles.xml", STYLES),
    ("workbook.xml", INDEX),
    (".rels", INDEX),
];

/// Reads the zip as any other, which also refuses one that is damaged or whose headers lie.
pub fn measure(zip: &Input, options: &TableOptions) -> Result<(), Failure> {
    let (mut failure, mut is_workbook) = (None, false);
    let outcome = input::read_archive(zip, options.limits, &mut |item| {
        failure = match item {
            Item::Member(member) => {
                let name = String::from_utf8_lossy(member.name);
                let is = |ending: &str| name.to_ascii_lowercase().ends_with(ending);
                is_workbook |= is("workbook.xml");
                let limits = BY_ENDING.iter().find(|(ending, _)| is(ending));
                excess(member.content, limits.map_or(&SHEET, |(_, limits)| limits)).map(|limit| {
                    let message = format!("the part {} has more than {limit}", quoted(&name));
                    Failure::new(Code::LimitExceeded, message + ", the limit")
                })
            }
            Item::Damaged(_, error) => Some(Finding::from(&error).into()),
            Item::Hazard(_, hazard) if hazard.may_hide_content() => {
                Some(corrupt(&hazard.to_string()))
            }
            Item::Hazard(..) | Item::Comment(_) => None,
        };
        if failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    outcome.map_err(|error| Finding::from(&error))?;
    failure.or_else(|| (!is_workbook).then(|| foreign::other_document().into())).map_or(Ok(()), Err)
}

/// The limit that `part` is past, in words. The reader of the zip reports a failure to read it.
fn excess(part: &mut dyn BufRead, limits: &PartLimits) -> Option<String> {
    let (mut bytes, mut tags, mut run) = (0, 0, 0);
    loop {
        let chunk = part.fill_buf().ok().filter(|chunk| !chunk.is_empty())?;
        let (len, mut start) = (chunk.len(), 0);
        for at in memchr::memchr_iter(b'<', chunk) {
            if run + at - start > limits.run {
                break;
            }
            (tags, run, start) = (tags + 1, 0, at);
        }
        (bytes, run) = (bytes + len as u64, run + len - start);
        if bytes > limits.bytes {
            return Some(byte_size(limits.bytes));
        } else if tags > limits.tags {
            return Some(format!("{} tags", grouped(limits.tags)));
        } else if run > limits.run {
            return Some(format!("{} between two tags", byte_size(limits.run as u64)));
        }
        part.consume(len);
    }
}

/// A file that can be read only a few times over, since many sheets may name one large part. Each
/// sheet is read three times.
pub struct Metered {
    file: BufReader<File>,
    bytes_left: u64,
}

impl Metered {
    pub fn new(file: File, size: u64) -> Self {
        Self { file: BufReader::new(file), bytes_left: size.saturating_mul(6) + (64 << 10) }
    }
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.read(buffer)?;
        let left = self.bytes_left.checked_sub(len as u64);
        self.bytes_left = left.unwrap_or(0);
        left.map(|_| len).ok_or_else(|| io::Error::other("its sheets share their parts"))
    }
}

impl Seek for Metered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
