//! Reads every dialect of tar.
//!
//! The `tar` crate cannot serve here: it hides where an archive ends, skips the data of
//! directories, splits pax values at newlines and does not know pax sparse files.

mod body;
mod extensions;
mod header;

use std::io::BufRead;

pub(super) use header::{BLOCK, is_header};

use self::body::{Body, Layout, padding};
use self::extensions::{Extensions, records, renames_or_resizes};
use self::header::{Header, NOUN};
use super::budget::Budget;
use super::error::Fault;
use super::member::{Hazard, Item, Kind, Member, Visit};
use super::stream::{drain, read_fully, read_vec};

/// The most that a long name or a pax header may take.
const MAX_EXTENSION: u64 = 1 << 20;
/// A device can yield zeros without end.
const MAX_PADDING: u64 = 1 << 30;
/// The largest size that fits a header in octal.
const MAX_OCTAL_SIZE: u64 = 0o77_777_777_777;

/// Visits every member up to the end of `stream`, also those after an end-of-archive marker.
pub(super) fn read(stream: &mut dyn BufRead, budget: &Budget, visit: Visit) -> Result<(), Fault> {
    let mut extensions = Extensions::default();
    let mut ended = false;
    let mut zeros = 0;
    loop {
        let mut header = Header([0; BLOCK]);
        let (len, outcome) = read_fully(stream, &mut header.0);
        outcome?;
        if header.0 == [0; BLOCK] {
            zeros += BLOCK as u64;
            match len {
                _ if zeros > MAX_PADDING => {
                    return Err(Fault::limit(
                        "the tar archive is padded with more than 1 GiB of zeros, which is the limit",
                    ));
                }
                _ if extensions.are_pending() => return Err(Fault::cut_off(NOUN)),
                BLOCK => ended = true,
                _ if ended => return Ok(()),
                _ => return Err(Fault::cut_off(NOUN)),
            }
            continue;
        }
        zeros = 0;
        if len < BLOCK || !is_header(&header.0) {
            return Err(match len {
                _ if ended => Fault::Trailing(NOUN),
                BLOCK => Fault::damaged(NOUN, "a header has a wrong checksum"),
                _ => Fault::cut_off(NOUN),
            });
        }
        if std::mem::take(&mut ended) {
            visit(Item::Hazard(None, Hazard::AfterEnd(NOUN)))?;
        }
        if b"LKxX".contains(&header.type_flag()) && !header.is_gnu() && !header.is_ustar() {
            extensions.ambiguity = Some("an extension header of it is not marked as ustar or GNU");
        }
        match header.type_flag() {
            b'L' => extensions.add_long_name(&read_extension(&header, stream)?),
            b'K' => extensions.add_long_link(&read_extension(&header, stream)?),
            b'x' | b'X' => extensions.add_pax(&read_extension(&header, stream)?)?,
            b'g' => {
                if extensions.are_pending() {
                    extensions.ambiguity = Some("a global pax header interrupts its headers");
                }
                visit_global(&read_extension(&header, stream)?, visit)?;
            }
            _ => read_member(&header, std::mem::take(&mut extensions), stream, budget, visit)?,
        }
    }
}

fn read_extension(header: &Header, stream: &mut dyn BufRead) -> Result<Vec<u8>, Fault> {
    let size = header.size()?;
    if size > MAX_EXTENSION {
        return Err(Fault::limit(
            "a long name or pax header takes more than 1 MiB, which is the limit",
        ));
    }
    let data = read_vec(stream, size, NOUN)?;
    skip_padding(stream, size)?;
    Ok(data)
}

fn skip_padding(stream: &mut dyn BufRead, size: u64) -> Result<(), Fault> {
    // If the padding is cut off, so is the header that must follow it.
    read_fully(stream, &mut [0; BLOCK][..padding(size) as usize]).1
}

fn visit_global(data: &[u8], visit: Visit) -> Result<(), Fault> {
    for (key, value) in records(data)? {
        if key == b"comment" {
            visit(Item::Comment(value))?;
        } else if renames_or_resizes(key) {
            let key = String::from_utf8_lossy(key).into_owned();
            visit(Item::Hazard(None, Hazard::GlobalOverride(key)))?;
        }
    }
    Ok(())
}

fn read_member(
    header: &Header,
    extensions: Extensions,
    stream: &mut dyn BufRead,
    budget: &Budget,
    visit: Visit,
) -> Result<(), Fault> {
    let Extensions { name, link, size, sparse, mut ambiguity, .. } = extensions;
    let flag = header.type_flag();
    let is_sparse = sparse.real_size.is_some();
    let stored = size.map_or_else(|| header.size(), Ok)?;
    if stored <= MAX_OCTAL_SIZE && stored != header.size()? {
        ambiguity = Some("its pax header and its tar header state different sizes");
    }
    if !is_sparse && (sparse.name.is_some() || sparse.map_in_data || !sparse.map.is_empty()) {
        ambiguity = Some("its pax header describes a sparse file without a size");
    }
    let long_name = sparse.name.or(name);
    if long_name.is_none() && header.has_doubtful_prefix() {
        let doubt = Hazard::SecondName("its header has a name prefix but is not marked as ustar");
        visit(Item::Hazard(Some(&header.name()), doubt))?;
    }
    let name = long_name.unwrap_or_else(|| header.name());
    let link = link.as_deref().unwrap_or(header.link());
    let kind = match flag {
        // V7 has no type for directories.
        0 | b'0' | b'7' if name.ends_with(b"/") => Kind::Directory,
        0 | b'0' | b'7' => Kind::File,
        b'S' if header.is_gnu() && !is_sparse => Kind::File,
        b'1' => Kind::HardLink(link),
        b'2' => Kind::Symlink(link),
        b'5' => Kind::Directory,
        // Also GNU's volume labels and directory dumps, which other extractors write as files.
        _ => Kind::Special,
    };
    if let Some(ambiguity) = ambiguity {
        visit(Item::Hazard(Some(&name), Hazard::Ambiguous(ambiguity)))?;
    }
    if (stored > 0 || is_sparse) && !matches!(kind, Kind::File | Kind::Special) {
        visit(Item::Hazard(Some(&name), Hazard::UnexpectedData))?;
    }
    let layout = match sparse.real_size {
        // Like GNU tar, look for members in what these claim as their data.
        _ if matches!(flag, b'1' | b'5') => Layout::dense(0),
        Some(size) if sparse.map_in_data => Layout::read_pax(stream, size, stored)?,
        Some(size) => Layout::sparse(&sparse.map, size, stored)?,
        None if flag == b'S' && kind == Kind::File => Layout::read_gnu(header, stream, stored)?,
        None => Layout::dense(stored),
    };
    let (size, stored) = (layout.size, layout.stored);
    budget.announce(size)?;
    budget.spend(size - stored)?;
    let mut body = Body::new(stream, layout);
    let mode = Some(header.mode()?);
    visit(Item::Member(Member { name: &name, kind, mode, size: Some(size), content: &mut body }))?;
    drain(&mut body)?;
    skip_padding(stream, stored)
}
