//! Reads every dialect of tar.
//!
//! The `tar` crate cannot serve here: it hides where an archive ends, skips the data of
//! directories, splits pax values at newlines and does not know pax sparse files.

mod content;
mod extensions;
mod header;
mod pax;
mod portable;
mod sparse;

use std::io::BufRead;

pub(super) use header::{BLOCK, is_header};

use self::content::{DataMap, padding};
use self::extensions::Extensions;
use self::header::{Header, NOUN};
use self::pax::{check_attribute, records, renames_or_resizes};
use self::sparse::PaxSparse;
use super::{Budget, Fault, Hazard, Item, Kind, Member, Visit, drain, read_fully, read_vec};

/// The most that a long name or a pax header may take.
const MAX_EXTENSION: u64 = 1 << 20;
/// A device can yield zeros without end.
const MAX_PADDING: u64 = 1 << 30;

/// Visits every member up to the end of `stream`, also those after an end-of-archive marker.
pub(super) fn read(stream: &mut dyn BufRead, budget: &Budget, visit: Visit) -> Result<(), Fault> {
    let mut extensions = Extensions::default();
    let mut ended = false;
    let mut zeros = 0;
    let mut previous_flag = None;
    loop {
        let mut header = Header([0; BLOCK]);
        let (len, outcome) = read_fully(stream, &mut header.0);
        outcome?;
        if header.0 == [0; BLOCK] {
            zeros += BLOCK as u64;
            if zeros > MAX_PADDING {
                return Err(Fault::limit(
                    "the tar archive is padded with more than 1 GiB of zeros",
                ));
            }
            ended |= len == BLOCK;
            if !ended || extensions.are_pending() {
                return Err(Fault::cut_off(NOUN));
            } else if len < BLOCK {
                return Ok(());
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
        let flag = header.type_flag();
        match previous_flag.replace(flag) {
            None => extensions.note(portable::check_first(&header)),
            Some(b'g') if flag == b'g' => {
                extensions.note(Err(Hazard::Unportable("two global pax headers precede it")));
            }
            Some(_) => {}
        }
        extensions.note(portable::check_numbers(&header));
        match flag {
            b'L' | b'K' | b'x' | b'X' => {
                let data = read_extension(&header, stream, &mut extensions)?;
                extensions.add(if flag == b'X' { b'x' } else { flag }, &data)?;
            }
            b'g' => {
                let doubt = Hazard::Ambiguous("a global pax header interrupts its headers");
                extensions.note(doubt.unless(!extensions.are_pending()));
                visit_global(&read_extension(&header, stream, &mut extensions)?, visit)?;
                if let Some(doubt) = extensions.doubt.take() {
                    visit(Item::Hazard(None, doubt))?;
                }
            }
            _ => read_member(&header, std::mem::take(&mut extensions), stream, budget, visit)?,
        }
    }
}

fn read_extension(
    header: &Header,
    stream: &mut dyn BufRead,
    extensions: &mut Extensions,
) -> Result<Vec<u8>, Fault> {
    let size = header.size()?;
    if size > MAX_EXTENSION {
        return Err(Fault::limit("a long name or pax header takes more than 1 MiB"));
    }
    let doubt = Hazard::Ambiguous("an extension header is not marked as ustar or GNU");
    extensions.note(doubt.unless(header.is_gnu() || header.is_ustar()));
    let mut data = read_vec(stream, size + padding(size), NOUN)?;
    let padding = data.split_off(size as usize);
    // Python reads on into the padding, up to a NUL.
    let is_ended = b"LK".contains(&header.type_flag()) && data.contains(&0);
    let doubt = Hazard::Ambiguous("an extension header goes on beyond its size");
    extensions.note(doubt.unless(is_ended || padding.iter().all(|&byte| byte == 0)));
    Ok(data)
}

fn visit_global(data: &[u8], visit: Visit) -> Result<(), Fault> {
    if data.ends_with(b"\0") {
        visit(Item::Hazard(None, Hazard::Unportable("a global pax header ends in NULs")))?;
    }
    for (key, value) in records(data)? {
        if key == b"comment" {
            visit(Item::Comment(value))?;
        } else if renames_or_resizes(key) {
            let key = String::from_utf8_lossy(key).into_owned();
            visit(Item::Hazard(None, Hazard::GlobalOverride(key)))?;
        } else if let Err(doubt) = check_attribute(key, value) {
            visit(Item::Hazard(None, doubt))?;
        }
    }
    Ok(())
}

fn read_member(
    header: &Header,
    mut extensions: Extensions,
    stream: &mut dyn BufRead,
    budget: &Budget,
    visit: Visit,
) -> Result<(), Fault> {
    extensions.note(portable::check_member(header, &extensions));
    let Extensions { name, link, size, sparse, doubt, .. } = extensions;
    let flag = header.type_flag();
    let is_sparse = sparse.is_some();
    let stored = size.map_or_else(|| header.size(), Ok)?;
    let name = name.unwrap_or_else(|| header.name());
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
    if let Some(doubt) = doubt {
        visit(Item::Hazard(Some(&name), doubt))?;
    }
    if (stored > 0 || is_sparse) && !matches!(kind, Kind::File | Kind::Special) {
        visit(Item::Hazard(Some(&name), Hazard::UnexpectedData))?;
    }
    let layout = match sparse {
        // Like GNU tar, look for members in what these claim as their data.
        _ if matches!(flag, b'1' | b'5') => DataMap::dense(0),
        Some(PaxSparse { real_size, map, .. }) => match map {
            Some(map) => DataMap::sparse(&map, real_size, stored)?,
            None => DataMap::read_pax(stream, real_size, stored)?,
        },
        None if flag == b'S' && kind == Kind::File => DataMap::read_gnu(header, stream, stored)?,
        None => DataMap::dense(stored),
    };
    let (size, stored) = (layout.size, layout.stored);
    budget.announce(size)?;
    budget.spend(size - stored)?;
    let is_sparse = is_sparse || flag == b'S';
    let content = &mut layout.reader(stream);
    let mode = header.mode().ok().map(|mode| mode & 0o7777);
    visit(Item::Member(Member { name: &name, kind, mode, size: Some(size), is_sparse, content }))?;
    drain(content)?;
    // If the padding is cut off, so is the header that must follow it.
    read_fully(stream, &mut [0; BLOCK][..padding(stored) as usize]).1
}
