//! The limits on the values of one document, each of which takes far more memory than the two
//! bytes that can spell it.

use std::cell::Cell;

use serde::de::Error;

use crate::finding::{Code, Finding, Remedy};
use crate::json::{Budget, MAX_DEPTH};
use crate::text::{byte_size, grouped};

/// Any document may have this many values.
const ALWAYS: usize = 1 << 18;
/// Ids make every document of Gitiles longer than this, even without white space.
const TEXT_PER_VALUE: usize = 10;
/// The parts of the limit on a document's size that allow one value, and one member of an array or
/// an object.
const LIMIT_PER_VALUE: usize = 32;
const LIMIT_PER_MEMBER: usize = 256;
/// Keys are copied to be compared in any letter case.
const MAX_KEY: usize = 64 << 10;

const RAISE: Remedy = Remedy::RaiseLimit { is_named: true };

#[derive(Clone, Copy)]
enum Limit {
    Values,
    Members,
    Key,
}

pub(super) struct ValueLimits {
    values: usize,
    /// Whether `values` follows from the length of the text, so that no flag raises it.
    is_for_text: bool,
    members: usize,
    values_left: Cell<usize>,
    passed: Cell<Option<Limit>>,
}

impl ValueLimits {
    pub fn new(text_len: usize, max_size: usize) -> Self {
        let (for_text, for_limit) = (text_len / TEXT_PER_VALUE, max_size / LIMIT_PER_VALUE);
        let values = for_text.min(for_limit).max(ALWAYS);
        let members = (max_size / LIMIT_PER_MEMBER).max(ALWAYS);
        let (values_left, passed) = (Cell::new(values), Cell::new(None));
        Self { values, is_for_text: for_text <= for_limit, members, values_left, passed }
    }

    /// Refuses a string that would be held three times over while its escapes are read.
    pub fn admit_strings(text: &str, max_size: usize) -> Result<(), Box<Finding>> {
        let limit = max_size.max(512 << 20) / 4;
        if text.len() <= limit || longest_string(text.as_bytes()) <= limit {
            return Ok(());
        }
        Err(Box::new(past(format!("{} for a string", byte_size(limit as u64))).hint(RAISE)))
    }

    fn require<E: Error>(&self, holds: bool, limit: Limit) -> Result<(), E> {
        if holds {
            return Ok(());
        }
        self.passed.set(Some(limit));
        Err(E::custom("past a limit"))
    }

    /// Names the limit that stopped the parser.
    pub fn refusal(&self) -> Finding {
        let raisable = |limit| past(limit).hint(RAISE);
        let (values, members) = (grouped(self.values), grouped(self.members));
        match self.passed.get() {
            Some(Limit::Values) if self.is_for_text => {
                past(format!("{values} values for one of its size"))
            }
            Some(Limit::Values) => raisable(format!("{values} values")),
            Some(Limit::Members) => raisable(format!("{members} members in one array or object")),
            Some(Limit::Key) => past("64 KiB for a key".into()),
            None => past(format!("{MAX_DEPTH} levels of JSON")),
        }
    }
}

impl Budget for &ValueLimits {
    fn take<E: Error>(self, values: usize) -> Result<(), E> {
        self.require(values <= self.values_left.get(), Limit::Values)?;
        self.values_left.set(self.values_left.get() - values);
        Ok(())
    }

    fn admit_member<E: Error>(self, len: usize, key: &str) -> Result<(), E> {
        self.require(len < self.members, Limit::Members)?;
        self.require(key.len() <= MAX_KEY, Limit::Key)
    }
}

fn past(limit: String) -> Finding {
    Finding::new(Code::LimitExceeded, format!("the document is past the limit of {limit}"))
}

/// The length of the longest string in `text` as it is spelled, also of one that never ends.
fn longest_string(text: &[u8]) -> usize {
    let (mut longest, mut start, mut escaped) = (0, None, None);
    for at in memchr::memchr2_iter(b'"', b'\\', text) {
        match start {
            _ if escaped == Some(at) => {}
            _ if text[at] == b'\\' => escaped = Some(at + 1),
            None => start = Some(at),
            Some(opened) => (longest, start) = (longest.max(at - opened), None),
        }
    }
    longest.max(start.map_or(0, |opened| text.len() - opened))
}
