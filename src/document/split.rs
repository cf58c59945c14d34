//! Cuts a stream of any length into documents, and finds its feet again after a broken one.

use std::io::{self, Read};
use std::ops::ControlFlow;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::scan::{
    BYTE_ORDER_MARK, Extent, extent, next_start, opens_collection, starts_response,
    starts_responses,
};
use super::{Position, junk};
use crate::finding::{Code, Finding};
use crate::gitiles::RESPONSE_PREFIX;
use crate::text::byte_size;

/// Enough to tell what starts at a position.
const LOOKAHEAD: usize = 4 << 10;
const CHUNK: usize = 256 << 10;
const FREE_RESCANS: u64 = 64 << 20;

/// One document of a file, or a stretch that should have been one.
#[derive(Debug)]
pub(crate) struct Fragment {
    pub start: Position,
    /// Its key, if it stands in a map.
    pub key: Option<String>,
    /// Whether the file holds nothing else.
    pub is_alone: bool,
    pub text: Result<Vec<u8>, Box<Finding>>,
}

/// `bytes` as UTF-8, without a byte order mark.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Calls `emit` on each document in `text`, and at least once. If reading fails, the unfinished
/// document is dropped.
pub(crate) fn split(
    text: impl Read,
    max_size: usize,
    emit: impl FnMut(Fragment) -> ControlFlow<()>,
) {
    let mut splitter = Splitter {
        text,
        buffer: Vec::new(),
        at: 0,
        is_at_end: false,
        position: Position::START,
        max_size,
        rescanned: 0,
        held: None,
        count: 0,
        emit,
    };
    let stop = splitter.responses().err();
    if let Some(Stop::TooLarge) = stop {
        let message = format!(
            "a document is past the limit of {}; the rest of its file was not read",
            byte_size(max_size as u64)
        );
        let _ = splitter.fault(
            Finding::new(Code::LimitExceeded, message).hint("--max-document-size raises the limit"),
        );
    } else if let Some(Stop::OutOfMemory) = stop {
        let message = "a document is past the limit on memory; the rest of its file was not read";
        let _ = splitter.fault(Finding::new(Code::LimitExceeded, message));
    } else if stop.is_none() && splitter.count == 0 {
        let _ = splitter.fault(junk::empty());
    }
    if let Some(first) = splitter.held.take() {
        let _ = (splitter.emit)(Fragment { is_alone: true, ..first });
    }
}

enum Stop {
    TooLarge,
    OutOfMemory,
    /// The reader failed, or the caller has had enough.
    Abandoned,
}

impl From<io::Error> for Stop {
    fn from(_: io::Error) -> Self {
        Self::Abandoned
    }
}

struct Splitter<R, F> {
    text: R,
    buffer: Vec<u8>,
    /// Where the unread part of the buffer starts.
    at: usize,
    is_at_end: bool,
    position: Position,
    max_size: usize,
    /// How much was scanned beyond the ends of broken values.
    rescanned: u64,
    /// The first fragment waits until we know whether it is the only one.
    held: Option<Fragment>,
    count: usize,
    emit: F,
}

impl<R: Read, F: FnMut(Fragment) -> ControlFlow<()>> Splitter<R, F> {
    fn responses(&mut self) -> Result<(), Stop> {
        let mut awaits_body = false;
        loop {
            self.skip_blanks()?;
            let has_prefix = self.unread().starts_with(RESPONSE_PREFIX.as_bytes());
            if awaits_body && (has_prefix || self.unread().is_empty()) {
                self.fault(junk::cut_off())?;
            }
            awaits_body = has_prefix;
            match self.unread() {
                [] => return Ok(()),
                _ if has_prefix => self.advance(RESPONSE_PREFIX.len()),
                text if opens_collection(text) => self.collection()?,
                _ => drop(self.value(None, starts_responses)?),
            }
        }
    }

    /// An array of responses, or a map from URL to response.
    fn collection(&mut self) -> Result<(), Stop> {
        let is_map = self.unread().starts_with(b"{");
        let closer = if is_map { b'}' } else { b']' };
        let starts_member =
            |text: &[u8]| if is_map { text.starts_with(b"\"") } else { starts_response(text) };
        let broken =
            |what: &str| Finding::new(Code::BrokenJson, format!("broken JSON: expected {what}"));
        self.advance(1);
        if self.eat(closer)? {
            return Ok(());
        }
        loop {
            self.skip_blanks()?;
            let indent = self.position.column - 1;
            let key = if is_map { self.key()? } else { None };
            let is_whole = match self.unread() {
                [] => return self.fault(junk::cut_off()),
                [next, ..] if *next == closer => {
                    self.fault(broken("another member after the comma"))?;
                    true
                }
                _ => self.value_indented(key, indent, starts_member)?,
            };
            if self.eat(closer)? {
                return Ok(());
            }
            // A broken member has swallowed its comma, and has been reported.
            if !self.eat(b',')? {
                match (self.unread().is_empty(), is_whole) {
                    (true, false) => return Ok(()),
                    (false, true) => self.fault(broken("a comma between members"))?,
                    _ => {}
                }
            }
        }
    }

    /// Reads `"key":`, if that is what comes next.
    fn key(&mut self) -> Result<Option<String>, Stop> {
        let mut strings = serde_json::Deserializer::from_slice(self.unread()).into_iter::<String>();
        let Some(Ok(key)) = strings.next() else { return Ok(None) };
        let end = strings.byte_offset();
        if !self.unread()[end..].trim_ascii_start().starts_with(b":") {
            return Ok(None);
        }
        self.advance(end);
        self.eat(b':')?;
        self.skip_blanks()?;
        Ok(Some(key))
    }

    fn value(
        &mut self,
        key: Option<String>,
        is_start: impl Fn(&[u8]) -> bool,
    ) -> Result<bool, Stop> {
        self.value_indented(key, self.position.column - 1, is_start)
    }

    /// Emits the next value, and returns whether it was whole. One that is not reaches to the
    /// next line that `is_start` and is no deeper than `indent`.
    fn value_indented(
        &mut self,
        key: Option<String>,
        indent: usize,
        is_start: impl Fn(&[u8]) -> bool,
    ) -> Result<bool, Stop> {
        self.release_first()?;
        let closed = self.search(|text| match extent(text) {
            _ if text.starts_with(b"null") => Some(Ok(4)),
            Extent::Closed(len) if !text.starts_with(b"{\0") => Some(Ok(len)),
            Extent::Closed(scanned) | Extent::Broken(scanned) => Some(Err(scanned)),
            Extent::Open => None,
        })?;
        let closed = closed.unwrap_or(Err(self.unread().len()));
        let len = closed.or_else(|scanned| self.broken_len(scanned, indent, is_start))?;
        if len > self.max_size {
            return Err(Stop::TooLarge);
        }
        let start = self.position;
        self.advance(len);
        let mut text = if len > CHUNK {
            // A huge document takes the buffer with it, so that it is not held twice.
            let unread = self.buffer.split_off(self.at);
            let mut text = std::mem::replace(&mut self.buffer, unread);
            text.drain(..std::mem::take(&mut self.at) - len);
            text.shrink_to_fit();
            text
        } else {
            self.buffer[self.at - len..self.at].to_vec()
        };
        text.truncate(text.trim_ascii_end().len());
        self.push(Fragment { start, key, is_alone: false, text: Ok(text) })?;
        Ok(closed.is_ok())
    }

    /// How far a value reaches that proved broken after `scanned` bytes.
    fn broken_len(
        &mut self,
        scanned: usize,
        indent: usize,
        is_start: impl Fn(&[u8]) -> bool,
    ) -> Result<usize, Stop> {
        // Lines that each open a bracket would have the text after them scanned again and again.
        let may_go_back = self.rescanned <= self.position.offset.saturating_add(FREE_RESCANS);
        let from = if may_go_back { 0 } else { scanned.saturating_sub(indent.saturating_add(2)) };
        let next = self.search(|text| next_start(&text[from..], indent, &is_start))?;
        let len = next.map_or(self.unread().len(), |next| from + next);
        self.rescanned += scanned.saturating_sub(len) as u64;
        Ok(len)
    }

    /// Reads on until `find` succeeds or the text ends. Doubling keeps the repeated scans linear.
    fn search<T>(&mut self, find: impl Fn(&[u8]) -> Option<T>) -> Result<Option<T>, Stop> {
        loop {
            let unread = self.unread().len();
            match find(self.unread()) {
                None if self.is_at_end => return Ok(None),
                None if unread > self.max_size => return Err(Stop::TooLarge),
                None => self.read_more(unread.min(self.max_size - unread + LOOKAHEAD))?,
                found => return Ok(found),
            }
        }
    }

    fn eat(&mut self, expected: u8) -> Result<bool, Stop> {
        self.skip_blanks()?;
        let is_there = self.unread().first() == Some(&expected);
        self.advance(is_there.into());
        Ok(is_there)
    }

    /// Skips white space, and the byte order marks that `cat` leaves between files.
    fn skip_blanks(&mut self) -> Result<(), Stop> {
        let start = self.position.offset;
        loop {
            if self.unread().len() < LOOKAHEAD && !self.is_at_end {
                self.read_more(CHUNK)?;
            }
            let rest = self.unread().trim_ascii_start();
            let blanks =
                self.unread().len() - rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or(rest).len();
            if blanks == 0 {
                return Ok(());
            }
            self.advance(blanks);
            if self.position.offset - start > self.max_size as u64 {
                return Err(Stop::TooLarge);
            }
        }
    }

    fn read_more(&mut self, wanted: usize) -> Result<(), Stop> {
        let wanted = wanted.max(CHUNK);
        self.buffer.drain(..std::mem::take(&mut self.at));
        self.buffer.try_reserve_exact(wanted).map_err(|_| Stop::OutOfMemory)?;
        self.is_at_end =
            (&mut self.text).take(wanted as u64).read_to_end(&mut self.buffer)? < wanted;
        Ok(())
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.at..]
    }

    fn advance(&mut self, len: usize) {
        self.position = self.position.after(&self.unread()[..len]);
        self.at += len;
    }

    fn fault(&mut self, finding: Finding) -> Result<(), Stop> {
        self.push(Fragment {
            start: self.position,
            key: None,
            is_alone: false,
            text: Err(Box::new(finding)),
        })
    }

    fn push(&mut self, fragment: Fragment) -> Result<(), Stop> {
        self.count += 1;
        if self.count == 1 {
            self.held = Some(fragment);
            return Ok(());
        }
        self.release_first()?;
        self.send(fragment)
    }

    /// Hands on the first fragment, now that another is sure to follow.
    fn release_first(&mut self) -> Result<(), Stop> {
        self.held.take().map_or(Ok(()), |first| self.send(first))
    }

    fn send(&mut self, fragment: Fragment) -> Result<(), Stop> {
        (self.emit)(fragment).continue_value().ok_or(Stop::Abandoned)
    }
}
