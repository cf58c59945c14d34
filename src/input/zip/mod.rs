//! Reads a zip from front to back, and holds each entry against the central directory.
//!
//! Zip libraries trust one of the two descriptions of an entry. A check must see both, and
//! account for every byte between them.

mod ahead;
mod content;
mod directory;
mod portable;
mod record;

use std::cell::Cell;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, Read, Seek, Take};

use self::ahead::read_ahead;
use self::content::CheckedContent;
use self::directory::CentralDirectory;
use self::record::{Fields, IN_ZIP64, LOCAL_SIGNATURE, NOUN, Record, Totals, read_array};
use super::{
    Budget, Compression, Fault, Hazard, InputError, Item, Kind, Member, Raw, Stream, Visit,
    decompress, drain, put_aside,
};

const DESCRIPTOR_SIGNATURE: &[u8] = b"PK\x07\x08";
/// No file system takes a longer link target.
const MAX_LINK: u64 = 64 << 10;

/// Visits the entries of the zip in `stream`, which lies inside `depth` containers.
pub(super) fn read(
    stream: &mut dyn BufRead,
    depth: usize,
    budget: &Budget,
    visit: Visit,
) -> Result<(), Fault> {
    if depth == 0
        && let Some((file, _)) = budget.regular_file()
    {
        return read_file(file, budget, visit);
    }
    // The modes of the entries come last, so a zip that cannot seek is copied first.
    let mut spool = tempfile::tempfile()
        .map_err(|error| InputError::from_os("copy the zip archive to a temporary file", &error))?;
    let arrival = put_aside(stream, &mut spool)?;
    if arrival.is_err() && budget.is_exhausted() {
        return arrival;
    }
    match read_file(&spool, budget, visit) {
        Err(Fault::Stopped) => Err(Fault::Stopped),
        outcome => arrival.and(outcome),
    }
}

fn read_file(mut file: &File, budget: &Budget, visit: Visit) -> Result<(), Fault> {
    let directory = CentralDirectory::read(file);
    file.rewind()?;
    let taken = &Cell::new(0);
    let mut stream = Stream::new(Raw { reader: file, taken });
    match directory {
        Ok(directory) => read_listed(&mut stream, &directory, budget, visit),
        Err(fault @ Fault::Input(InputError::Limit(_))) => Err(fault),
        Err(fault) => {
            while starts_entry(&mut stream) {
                let stream: &mut dyn BufRead = &mut stream;
                match read_entry(&mut stream.take(u64::MAX), None, None, budget, visit) {
                    Ok(()) => {}
                    Err(fault) if fault.is_damage() => break,
                    Err(other) => return Err(other),
                }
            }
            Err(fault)
        }
    }
}

fn read_listed(
    stream: &mut dyn BufRead,
    directory: &CentralDirectory,
    budget: &Budget,
    visit: Visit,
) -> Result<(), Fault> {
    let sizes = directory.records.iter().map(|record| record.totals.size);
    budget.admit(sizes.fold(0, u64::saturating_add))?;
    if !directory.comment.is_empty() {
        visit(Item::Comment(&directory.comment))?;
    }
    if !directory.has_plain_end {
        let doubt = "the zip archive ends in a record for several disks, or in 16 kB or more of comment or padding";
        visit(Item::Hazard(None, Hazard::Unportable(doubt)))?;
    }
    // Each entry gets the bytes up to the next one, so entries cannot overlap.
    let CentralDirectory { records, start: end, .. } = directory;
    let start_of = |index: usize| records.get(index).map_or(*end, |record| record.offset.min(*end));
    skip_unlisted(&mut stream.take(start_of(0)), visit)?;
    let len_of = |index| start_of(index + 1) - start_of(index);
    let mut ahead = VecDeque::new();
    for (index, central) in records.iter().enumerate() {
        if ahead.is_empty() && budget.threads > 1 {
            let upcoming = records[index..].iter().zip((index..).map(len_of));
            ahead = read_ahead(stream, upcoming, budget.threads)?;
        }
        let entry = ahead.pop_front();
        let (stream, inflated): (&mut dyn BufRead, _) = match &entry {
            Some(entry) => (&mut &entry.span[..], entry.inflated.as_deref()),
            None => (stream, None),
        };
        let mut span = stream.take(len_of(index));
        let outcome = if starts_entry(&mut span) {
            read_entry(&mut span, Some(central), inflated, budget, visit)
        } else {
            let overlap = Hazard::Ambiguous("it has no local header of its own");
            visit(Item::Hazard(Some(&central.name), overlap))?;
            drain(&mut span)
        };
        match outcome {
            Ok(()) => skip_unlisted(&mut span, visit)?,
            Err(Fault::Trailing(noun)) => {
                visit(Item::Hazard(Some(&central.name), Hazard::AfterEnd(noun)))?;
            }
            Err(Fault::Input(error)) if !budget.is_exhausted() => {
                visit(Item::Damaged(&central.name, error))?;
            }
            Err(fault) => return Err(fault),
        }
        drain(&mut span)?;
    }
    if directory.has_trailing_data { Err(Fault::Trailing(NOUN)) } else { Ok(()) }
}

/// Takes what should be the signature of a local header.
fn starts_entry(stream: &mut dyn Read) -> bool {
    read_array(stream).is_ok_and(|signature| signature == LOCAL_SIGNATURE)
}

/// Reports what is left of `span`, by name if it is an entry.
fn skip_unlisted(span: &mut dyn BufRead, visit: Visit) -> Result<(), Fault> {
    if span.fill_buf()?.is_empty() {
        return Ok(());
    }
    let local = starts_entry(span).then(|| Record::read_local(span).ok()).flatten();
    let name = local.as_ref().map(|local| local.name.as_slice());
    visit(Item::Hazard(name, Hazard::Unlisted))?;
    drain(span)
}

/// Reads a local header after its signature, the data, and any descriptor.
fn read_entry(
    span: &mut Take<&mut dyn BufRead>,
    central: Option<&Record>,
    inflated: Option<&[u8]>,
    budget: &Budget,
    visit: Visit,
) -> Result<(), Fault> {
    let local = Record::read_local(span)?;
    let record = central.unwrap_or(&local);
    if let Some(Err(doubt)) = central.map(|central| portable::check(&local, central)) {
        visit(Item::Hazard(Some(&record.name), doubt))?;
    }
    let compression = record.compression()?;
    // Only deflate marks its own end; for the others, a streaming writer may know the size.
    let is_open_ended = central.is_none() && local.has_descriptor();
    let expected = (!is_open_ended).then_some(record.totals);
    let stored = match compression {
        Some(Compression::Deflate) if is_open_ended => u64::MAX,
        _ => record.totals.compressed,
    };
    if is_open_ended && stored == 0 && !span.fill_buf()?.starts_with(DESCRIPTOR_SIGNATURE) {
        return Err(Fault::cut_off(NOUN));
    }
    let mut data = span.take(stored);
    let (crc, size) = match (compression, inflated) {
        (None, _) => visit_content(&mut data, record, expected, visit)?,
        (Some(_), Some(mut plain)) => {
            budget.spend(plain.len() as u64)?;
            drain(&mut data)?;
            visit_content(&mut plain, record, expected, visit)?
        }
        (Some(compression), None) => {
            let mut plain = decompress(compression, &mut data, budget);
            visit_content(&mut plain, record, expected, visit)?
        }
    };
    let compressed = stored - data.limit();
    if !is_open_ended && compressed != stored {
        return Err(Fault::Trailing("compressed content"));
    }
    if local.has_descriptor() {
        let is_wide = match central {
            Some(_) => matches!(span.limit(), 20 | 24),
            None => local.is_zip64 || size.max(compressed) >= IN_ZIP64,
        };
        let measured = Totals { crc, compressed, size };
        if read_descriptor(span, if is_wide { 8 } else { 4 })? != measured {
            let ambiguity = Hazard::Ambiguous("its data descriptor describes different content");
            visit(Item::Hazard(Some(&record.name), ambiguity))?;
        }
    }
    Ok(())
}

/// Hands one entry to the visitor, and returns the checksum and size of its content.
fn visit_content(
    plain: &mut dyn BufRead,
    record: &Record,
    expected: Option<Totals>,
    visit: Visit,
) -> Result<(u64, u64), Fault> {
    let mut content = CheckedContent::new(plain, expected);
    let mut target = Vec::new();
    let kind = if record.is_directory() {
        if !content.fill_buf()?.is_empty() {
            visit(Item::Hazard(Some(&record.name), Hazard::UnexpectedData))?;
        }
        Kind::Directory
    } else if record.is_symlink() && record.totals.size <= MAX_LINK {
        content.read_to_end(&mut target)?;
        Kind::Symlink(&target)
    } else if record.is_symlink() || record.is_special() {
        Kind::Special
    } else {
        Kind::File
    };
    let (mode, size) = (record.mode(), expected.map(|totals| totals.size));
    visit(Item::Member(Member { mode, size, ..Member::new(&record.name, kind, &mut content) }))?;
    drain(&mut content)?;
    Ok(content.measured())
}

/// Reads the totals that follow an entry's data. Their signature is optional.
fn read_descriptor(span: &mut dyn BufRead, width: usize) -> Result<Totals, Fault> {
    let mut bytes = read_array::<4>(span)?.to_vec();
    if bytes == DESCRIPTOR_SIGNATURE {
        bytes.clear();
    }
    let rest = 4 + 2 * width - bytes.len();
    span.take(rest as u64).read_to_end(&mut bytes)?;
    Ok(Totals::parse(&mut Fields(&bytes), width))
}
