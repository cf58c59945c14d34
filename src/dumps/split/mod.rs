//! Cuts a stream of any length into documents, and finds its feet again after a broken one.

mod buried;
mod resume;
mod scan;

use std::io::Read;
use std::ops::ControlFlow;

use encoding_rs_io::DecodeReaderBytesBuilder;

use self::buried::Search;
pub(crate) use self::buried::{
    holds_document, is_or_holds_document, left_unread, opens_collection,
};
use self::resume::Among;
use self::scan::{BYTE_ORDER_MARK, LOOKAHEAD, is_too_short_to_tell};
pub(crate) use self::scan::{strings_after, strip_envelope};
use super::json::Position;
use super::{DumpsOptions, junk};
use crate::finding::{Code, Finding, Remedy};
use crate::json::style::RESPONSE_PREFIX;
use crate::json::{Extent, extent};
use crate::text::byte_size;

const CHUNK: usize = 256 << 10;

/// One document of a file, or a stretch that should have been one.
#[derive(Debug)]
pub(crate) struct Fragment {
    pub start: Position,
    /// Its key, if it stands in a map.
    pub key: Option<String>,
    /// Whether the file holds nothing else.
    pub is_alone: bool,
    pub is_in_list: bool,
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
    options: &DumpsOptions,
    emit: impl FnMut(Fragment) -> ControlFlow<()>,
) {
    let max_size = options.max_document_size;
    let mut splitter = Splitter {
        text,
        buffer: Vec::new(),
        at: 0,
        is_at_end: false,
        position: Position::START,
        max_size,
        wrapper_pointer: options.at.as_deref(),
        search: Search::default(),
        held: None,
        count: 0,
        emit,
    };
    let past = |limit: &str| {
        let message =
            format!("a document is past the limit {limit}; the rest of its file was not read");
        Finding::new(Code::LimitExceeded, message)
    };
    let fault = match splitter.responses() {
        Ok(()) => (splitter.count == 0).then(junk::empty),
        Err(Stop::TooLarge) => {
            let finding = past(&format!("of {}", byte_size(max_size as u64)));
            Some(finding.hint(Remedy::RaiseLimit { is_named: false }))
        }
        Err(Stop::OutOfMemory) => Some(past("on memory")),
        Err(Stop::Tangled) => {
            let message = "too many brackets never close; the rest of the file was not read";
            Some(Finding::new(Code::UnreadRemainder, message))
        }
        Err(Stop::Abandoned) => None,
    };
    let _ = fault.map(|finding| splitter.fault(finding));
    if let Some(first) = splitter.held.take() {
        let _ = (splitter.emit)(Fragment { is_alone: true, ..first });
    }
}

enum Stop {
    TooLarge,
    OutOfMemory,
    /// To find the next document would take more than linear time.
    Tangled,
    /// The reader failed, or the caller has had enough.
    Abandoned,
}

struct Splitter<'a, R, F> {
    text: R,
    buffer: Vec<u8>,
    /// Where the unread part of the buffer starts.
    at: usize,
    is_at_end: bool,
    position: Position,
    max_size: usize,
    wrapper_pointer: Option<&'a str>,
    search: Search,
    /// The first fragment waits until we know whether it is the only one.
    held: Option<Fragment>,
    count: usize,
    emit: F,
}

impl<R: Read, F: FnMut(Fragment) -> ControlFlow<()>> Splitter<'_, R, F> {
    fn responses(&mut self) -> Result<(), Stop> {
        let mut awaits_body = false;
        loop {
            self.skip_blanks()?;
            let has_prefix = self.unread().starts_with(RESPONSE_PREFIX.as_bytes());
            if awaits_body && (has_prefix || self.unread().is_empty()) {
                self.fault(junk::cut_off())?;
            }
            awaits_body = has_prefix;
            let max_size = self.max_size;
            self.find(|text, _| {
                (text.len() > max_size || !is_too_short_to_tell(text)).then_some(())
            })?;
            match self.unread() {
                [] => return Ok(()),
                _ if has_prefix => self.advance(RESPONSE_PREFIX.len()),
                text if opens_collection(text, self.wrapper_pointer) => self.collection()?,
                _ => drop(self.value(None, self.position.column - 1, Among::Responses)?),
            }
        }
    }

    /// An array of responses, or a map from URL to response.
    fn collection(&mut self) -> Result<(), Stop> {
        let is_map = self.unread().starts_with(b"{");
        let closer = if is_map { b'}' } else { b']' };
        let among = if is_map { Among::Map } else { Among::Array };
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
                _ => self.value(key, indent, among)?,
            };
            if self.eat(closer)? {
                return Ok(());
            }
            // A broken member may have lost its comma, and has been reported.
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

    /// Emits the next value, which stands at a depth of `indent`, and returns whether it was whole.
    fn value(&mut self, key: Option<String>, indent: usize, among: Among) -> Result<bool, Stop> {
        self.release_first()?;
        let closed = self.find(|text, _| match extent(text) {
            _ if text.starts_with(b"null") => Some(Ok(4)),
            Extent::Closed(len) if !text.starts_with(b"{\0") => Some(Ok(len)),
            Extent::Closed(scanned) | Extent::Broken(scanned) => Some(Err(scanned)),
            Extent::Open => None,
        })?;
        let (len, is_whole) = match closed.unwrap_or(Err(self.unread().len())) {
            Ok(len) => {
                self.fill(len + LOOKAHEAD)?;
                if among.is_in_place(self.unread(), len) {
                    (len, true)
                } else {
                    // A cut-off value can close on a quote or a bracket of what follows it.
                    let junk_len = self.junk_len(among, None, len)?;
                    (junk_len, junk_len == len)
                }
            }
            Err(scanned) => {
                let len = self.junk_len(among, Some(indent), usize::MAX)?;
                self.search.add_scanned(scanned.saturating_sub(len));
                (len, false)
            }
        };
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
        let is_in_list = among == Among::Array;
        self.push(Fragment { start, key, is_alone: false, is_in_list, text: Ok(text) })?;
        Ok(is_whole)
    }

    /// How far the unread text reaches before reading can resume, or else `limit`.
    fn junk_len(
        &mut self,
        among: Among,
        indent: Option<usize>,
        limit: usize,
    ) -> Result<usize, Stop> {
        let offset = self.position.offset;
        let next = self.find(|text, search| {
            among.next_start(text, indent, limit, search, offset).transpose()
        })?;
        match next {
            Some(next) => next.map_err(|_| Stop::Tangled),
            None => Ok(limit.min(among.last_len(self.unread()))),
        }
    }

    /// Reads on until `find` succeeds or the text ends. Doubling keeps the repeated scans linear.
    fn find<T>(
        &mut self,
        find: impl Fn(&[u8], &mut Search) -> Option<T>,
    ) -> Result<Option<T>, Stop> {
        loop {
            let unread = self.unread().len();
            let found = find(&self.buffer[self.at..], &mut self.search);
            let is_early = std::mem::take(&mut self.search.wants_more) && !self.is_at_end;
            match found.filter(|_| !is_early) {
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
            self.fill(LOOKAHEAD)?;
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

    /// Has `len` bytes unread, if the text is that long. That is at most a chunk more than now.
    fn fill(&mut self, len: usize) -> Result<(), Stop> {
        if self.unread().len() < len && !self.is_at_end { self.read_more(CHUNK) } else { Ok(()) }
    }

    fn read_more(&mut self, wanted: usize) -> Result<(), Stop> {
        let wanted = wanted.max(CHUNK);
        self.buffer.drain(..std::mem::take(&mut self.at));
        self.buffer.try_reserve_exact(wanted).map_err(|_| Stop::OutOfMemory)?;
        let read = (&mut self.text).take(wanted as u64).read_to_end(&mut self.buffer);
        self.is_at_end = read.map_err(|_| Stop::Abandoned)? < wanted;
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
        let (start, text) = (self.position, Err(Box::new(finding)));
        self.push(Fragment { start, key: None, is_alone: false, is_in_list: false, text })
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
