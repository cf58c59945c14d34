//! The text of a lock file, and places in it.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use super::entry::Entry;
use super::limits::Refusal;
use super::toml::Toml;

pub struct LockText<'a> {
    /// As the user gave it.
    pub path: Arc<str>,
    pub text: &'a str,
    newlines: Vec<usize>,
    toml: OnceCell<Result<Toml, Refusal>>,
}

/// An entry, with the file and the line that have it.
pub struct Placed {
    pub lock: Arc<str>,
    pub line: usize,
    pub entry: Entry,
}

impl<'a> LockText<'a> {
    pub fn new(path: &str, text: &'a str) -> Self {
        let newlines = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        Self { path: path.into(), text, newlines, toml: OnceCell::new() }
    }

    pub fn file_name(&self) -> &str {
        Path::new(&*self.path).file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.newlines.partition_point(|&newline| newline < offset)
    }

    pub fn place(&self, offset: usize, entry: Entry) -> Placed {
        Placed { lock: self.path.clone(), line: self.line_at(offset), entry }
    }

    /// Each of `entries` has its line. They come back in that order.
    pub fn place_by_line(&self, mut entries: Vec<(usize, Entry)>) -> Vec<Placed> {
        entries.sort_by_key(|&(line, _)| line);
        entries
            .into_iter()
            .map(|(line, entry)| Placed { lock: self.path.clone(), line, entry })
            .collect()
    }

    /// Whether one of its first lines starts so.
    pub fn starts_a_line(&self, start: &str) -> bool {
        self.text.lines().take(10).any(|line| line.starts_with(start))
    }

    pub fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{')
    }

    /// It is parsed once, however many formats ask.
    pub fn toml(&self) -> Result<&Toml, Refusal> {
        self.toml.get_or_init(|| Toml::parse(self.text)).as_ref().map_err(Refusal::clone)
    }
}
