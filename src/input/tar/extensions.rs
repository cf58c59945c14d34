//! pax records and GNU long names, which amend the header after them.

use super::header::{NOUN, decimal, until_nul};
use crate::input::error::Fault;

/// What the extension headers before a member say of it.
#[derive(Default)]
pub struct Extensions {
    pub name: Option<Vec<u8>>,
    pub link: Option<Vec<u8>>,
    pub size: Option<u64>,
    pub sparse: PaxSparse,
    /// Why extractors would not all read these extensions alike.
    pub ambiguity: Option<&'static str>,
    has_pax: bool,
}

/// GNU's three pax formats for sparse files.
#[derive(Default)]
pub struct PaxSparse {
    pub name: Option<Vec<u8>>,
    pub real_size: Option<u64>,
    /// Offsets and lengths in turn (formats 0.0 and 0.1).
    pub map: Vec<u64>,
    /// The map precedes the data instead (format 1.0).
    pub map_in_data: bool,
}

impl Extensions {
    /// Whether a member must follow.
    pub fn are_pending(&self) -> bool {
        self.has_pax || self.name.is_some() || self.link.is_some()
    }

    pub fn add_long_name(&mut self, data: &[u8]) {
        set_once(&mut self.name, until_nul(data), &mut self.ambiguity);
    }

    pub fn add_long_link(&mut self, data: &[u8]) {
        set_once(&mut self.link, until_nul(data), &mut self.ambiguity);
    }

    pub fn add_pax(&mut self, data: &[u8]) -> Result<(), Fault> {
        if std::mem::replace(&mut self.has_pax, true) {
            self.ambiguity = Some("it has two pax headers");
            self.sparse = PaxSparse::default();
        }
        for (key, value) in records(data)? {
            match key {
                b"path" => set_once(&mut self.name, value, &mut self.ambiguity),
                b"linkpath" => set_once(&mut self.link, value, &mut self.ambiguity),
                b"size" if self.size.is_none() => self.size = Some(decimal(value)?),
                b"size" => self.ambiguity = Some("its pax header states two sizes"),
                b"GNU.sparse.name" => set_once(&mut self.sparse.name, value, &mut self.ambiguity),
                b"GNU.sparse.size" | b"GNU.sparse.realsize" => {
                    self.sparse.real_size = Some(decimal(value)?);
                }
                b"GNU.sparse.major" => self.sparse.map_in_data = decimal(value)? > 0,
                b"GNU.sparse.offset" | b"GNU.sparse.numbytes" | b"GNU.sparse.map" => {
                    for number in value.split(|&byte| byte == b',') {
                        self.sparse.map.push(decimal(number)?);
                    }
                }
                b"GNU.sparse.minor" | b"GNU.sparse.numblocks" => {}
                _ if renames_or_resizes(key) => {
                    self.ambiguity = Some("its pax header has a size that only some programs know");
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn set_once(slot: &mut Option<Vec<u8>>, value: &[u8], ambiguity: &mut Option<&'static str>) {
    if slot.replace(value.to_vec()).is_some_and(|old| old != value) {
        *ambiguity = Some("its headers give it two names or link targets");
    } else if value.is_empty() || value.contains(&0) {
        *ambiguity = Some("its long name or link target is empty or holds a NUL");
    }
}

/// Whether a pax key changes what some extractor writes, or where.
pub fn renames_or_resizes(key: &[u8]) -> bool {
    key.starts_with(b"GNU.sparse.")
        || matches!(key, b"path" | b"linkpath" | b"size" | b"SCHILY.realsize" | b"SUN.holesdata")
}

type Record<'a> = (&'a [u8], &'a [u8]);

/// Splits a pax header into its `LENGTH KEY=VALUE\n` records. A value may hold any byte.
pub fn records(mut data: &[u8]) -> Result<Vec<Record<'_>>, Fault> {
    fn split_first(data: &[u8]) -> Option<(Record<'_>, &[u8])> {
        let space = memchr::memchr(b' ', data)?;
        let len = decimal(&data[..space]).ok()?.try_into().ok()?;
        let (record, rest) = data.split_at_checked(len)?;
        let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
        let equals = memchr::memchr(b'=', pair)?;
        Some(((&pair[..equals], &pair[equals + 1..]), rest))
    }
    let mut records = Vec::new();
    while data.iter().any(|&byte| byte != 0) {
        let (record, rest) = split_first(data)
            .filter(|((key, _), _)| !key.contains(&0) && !key.trim_ascii_start().is_empty())
            .ok_or_else(|| Fault::damaged(NOUN, "a pax header is malformed"))?;
        // GNU tar skips blanks before a key.
        records.push((record.0.trim_ascii_start(), record.1));
        data = rest;
    }
    Ok(records)
}
