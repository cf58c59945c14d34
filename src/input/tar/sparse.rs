//! GNU's three pax formats for sparse files.

use super::header::decimal;
use super::pax::Record;
use crate::input::member::Hazard;

const PREFIX: &[u8] = b"GNU.sparse.";

pub struct PaxSparse {
    pub name: Option<Vec<u8>>,
    pub real_size: u64,
    /// Offsets and lengths in turn. In format 1.0 the map precedes the data instead.
    pub map: Option<Vec<u64>>,
}

impl PaxSparse {
    /// Each extractor tells the formats apart by other keys, so only the exact keys of one pass.
    pub fn parse(records: &[Record]) -> Result<Option<Self>, Hazard> {
        let own =
            records.iter().filter_map(|&(key, value)| Some((key.strip_prefix(PREFIX)?, value)));
        let own: Vec<Record> = own.collect();
        if own.is_empty() {
            return Ok(None);
        }
        // Python searches the whole header for the keys of format 0.0.
        let is_quoted = records.iter().any(|&(key, value)| {
            let mut texts = [key.get(1..).unwrap_or_default(), value].into_iter();
            texts.any(|text| {
                let mut found = memchr::memmem::find_iter(text, b" GNU");
                found.any(|at| text.get(at + 5..).is_some_and(|rest| rest.starts_with(b"sparse")))
            })
        });
        match Self::of_one_format(&own) {
            Some(sparse) if !is_quoted => Ok(Some(sparse)),
            _ => Err(Hazard::Ambiguous("its pax header fits none of the formats for sparse files")),
        }
    }

    fn of_one_format(records: &[Record]) -> Option<Self> {
        let number = |text: &[u8]| decimal(text).ok();
        let (name, size, count, map) = match *records {
            [(b"major", b"1"), (b"minor", b"0"), (b"name", name), (b"realsize", size)] => {
                return Some(Self { name: Some(name.into()), real_size: number(size)?, map: None });
            }
            [(b"size", size), (b"numblocks", count), (b"name", name), (b"map", map)] => {
                let map = map.split(|&byte| byte == b',').map(number);
                (Some(name.into()), size, count, map.collect::<Option<Vec<_>>>()?)
            }
            [(b"size", size), (b"numblocks", count), ref regions @ ..] => {
                let keys = [&b"offset"[..], b"numbytes"].into_iter().cycle();
                let map = regions.iter().zip(keys).map(|(&(key, value), expected)| {
                    if key == expected { number(value) } else { None }
                });
                (None, size, count, map.collect::<Option<Vec<_>>>()?)
            }
            _ => return None,
        };
        let is_counted = !map.is_empty() && number(count)?.checked_mul(2)? == map.len() as u64;
        is_counted.then_some(Self { name, real_size: number(size)?, map: Some(map) })
    }
}
