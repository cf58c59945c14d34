//! Inflates the next small entries of a zip on several threads.
//!
//! This only saves time. Each entry is still read and checked in order, and one with any fault is
//! inflated again there.

use std::collections::VecDeque;
use std::io::Read;

use super::record::{LOCAL_SIGNATURE, Record};
use crate::input::{Budget, Compression, Fault, decompress};
use crate::parallel::map_on_threads;

/// The most that is held at a time, stored and inflated.
const BATCH_BYTES: u64 = 4 << 20;
/// Less than this is not worth starting a thread.
const BYTES_PER_THREAD: u64 = 256 << 10;

pub struct Entry {
    /// Its bytes in the archive, up to the next entry.
    pub span: Vec<u8>,
    /// What all of its data inflates to, if that has the stated size.
    pub inflated: Option<Vec<u8>>,
}

/// Takes entries off `stream`, which has the `upcoming` ones with spans of these lengths. It takes
/// none if the next is large.
pub fn read_ahead<'a>(
    stream: &mut dyn Read,
    upcoming: impl Iterator<Item = (&'a Record, u64)>,
    threads: usize,
) -> Result<VecDeque<Entry>, Fault> {
    let (mut spans, mut bytes) = (Vec::new(), 0);
    for (central, len) in upcoming {
        let weight = len.saturating_add(central.totals.size);
        if weight > BATCH_BYTES - bytes {
            break;
        }
        bytes += weight;
        let mut span = Vec::with_capacity(len as usize);
        stream.take(len).read_to_end(&mut span)?;
        spans.push((central, span));
    }
    let threads = threads.min(1 + (bytes / BYTES_PER_THREAD) as usize);
    let inflated = map_on_threads(threads, &spans, |(central, span)| inflate(central, span));
    let entry = |((_, span), inflated)| Entry { span, inflated };
    Ok(spans.into_iter().zip(inflated).map(entry).collect())
}

fn inflate(central: &Record, span: &[u8]) -> Option<Vec<u8>> {
    if !matches!(central.compression(), Ok(Some(Compression::Deflate))) {
        return None;
    }
    let mut rest = span.strip_prefix(&LOCAL_SIGNATURE)?;
    Record::read_local(&mut rest).ok()?;
    let mut data = rest.get(..usize::try_from(central.totals.compressed).ok()?)?;
    let (size, budget) = (central.totals.size, Budget::default());
    let mut plain = Vec::with_capacity(size as usize + 1);
    let inflating = decompress(Compression::Deflate, &mut data, &budget);
    inflating.take(size + 1).read_to_end(&mut plain).ok()?;
    (plain.len() as u64 == size && data.is_empty()).then_some(plain)
}
