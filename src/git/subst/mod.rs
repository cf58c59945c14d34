//! Checks an `export-subst` expansion.
//!
//! Much of an expansion follows from the commit. The rest depends on the refs and the settings of
//! the clone that made the archive, and must be something harmless that such a clone could write.

mod describe;
mod placeholders;
mod refs;
mod style;
mod template;

use gix::bstr::ByteSlice;

pub use self::describe::date_of;
use self::placeholders::Placeholders;
use self::refs::RefFacts;
pub use self::refs::tags_at;
use self::template::{OpenValue, Segment};
use crate::repo::{Commit, Reader};

/// An expansion may be read in this many ways at any point. Genuine ones need a few dozen.
const MAX_READINGS: usize = 4096;

/// The best comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Expansion {
    Genuine,
    /// Only the named placeholder, or one after it, has a value that cannot be proven.
    Unproven(String),
    /// Text differs that follows from the commit alone.
    Changed,
}

/// Checks the expansions of one commit.
pub struct Substitution {
    text: Placeholders,
    refs: RefFacts,
}

impl Substitution {
    pub fn new(commit: &Commit) -> Self {
        Self { text: Placeholders::new(commit), refs: RefFacts::new(commit.id) }
    }

    pub fn has_placeholders(template: &[u8]) -> bool {
        template.split_once_str("$Format:").is_some_and(|(_, rest)| rest.contains(&b'$'))
    }

    /// The likeliest expansion, and whether it is the only genuine one. `None` if it takes refs.
    pub fn expand(&mut self, template: &[u8]) -> Option<(Vec<u8>, bool)> {
        const MAX_GROWTH: usize = 1 << 20;
        let mut is_certain = true;
        let [new, old] = [true, false].map(|writes_z| {
            self.text.writes_z = writes_z;
            let mut text = Vec::new();
            for segment in template::parse(template, &self.text, template.len() + MAX_GROWTH)? {
                is_certain &= segment.fixed().is_some();
                text.extend(match segment {
                    Segment::Fixed(value)
                    | Segment::Open { value: OpenValue::Probably(value), .. } => value,
                    Segment::Open { value: OpenValue::Abbreviation(id), .. } => {
                        id.to_hex_with_len(7).to_string().into()
                    }
                    Segment::Open { .. } => return None,
                });
            }
            Some(text)
        });
        let is_certain = is_certain && new == old;
        Some((new?, is_certain))
    }

    pub fn check(&mut self, reader: &mut Reader, template: &[u8], actual: &[u8]) -> Expansion {
        let [new, old] = [true, false].map(|writes_z| {
            self.text.writes_z = writes_z;
            self.check_one_version(reader, template, actual)
        });
        new.min(old)
    }

    fn check_one_version(
        &mut self,
        reader: &mut Reader,
        template: &[u8],
        actual: &[u8],
    ) -> Expansion {
        let Some(segments) = template::parse(template, &self.text, actual.len()) else {
            return Expansion::Changed;
        };
        // Where in `actual` the segments so far can end.
        let mut ends = vec![0];
        let mut placeholder = &b""[..];
        for segment in &segments {
            if let Segment::Open { source, .. } = segment {
                placeholder = source;
            }
            let mut next = Vec::new();
            for &start in &ends {
                let lengths = self.lengths(reader, segment, &actual[start..]);
                next.extend(lengths.into_iter().map(|len| start + len));
            }
            next.sort_unstable();
            next.dedup();
            next.truncate(MAX_READINGS);
            ends = next;
            if ends.is_empty() {
                break;
            }
        }
        if ends.contains(&actual.len()) {
            Expansion::Genuine
        } else if fixed_text_fits(&segments, actual) {
            Expansion::Unproven(placeholder.to_str_lossy().into_owned())
        } else {
            Expansion::Changed
        }
    }

    /// The length of each start of `text` that `segment` can have expanded to.
    fn lengths(&mut self, reader: &mut Reader, segment: &Segment, text: &[u8]) -> Vec<usize> {
        let exactly = |value: &[u8]| text.starts_with(value).then_some(value.len());
        match segment {
            Segment::Fixed(value) => Vec::from_iter(exactly(value)),
            Segment::Open { value, source } => match value {
                OpenValue::Probably(value) => Vec::from_iter(exactly(value)),
                OpenValue::Abbreviation(id) => refs::abbreviations(*id, text).collect(),
                OpenValue::Decorations(style) => self.refs.decorations(reader, style, text),
                OpenValue::Description(options) => {
                    // Git expands only the first in an archive, and none before version 2.32.
                    let mut lengths = self.refs.descriptions(reader, options, text);
                    lengths.extend(exactly(source));
                    lengths
                }
                OpenValue::Unknown => Vec::new(),
            },
        }
    }
}

/// Whether `actual` has all the fixed text in order, whatever stands in the open places.
fn fixed_text_fits(segments: &[Segment], actual: &[u8]) -> bool {
    let lines = |text: &[u8]| memchr::memchr_iter(b'\n', text).count();
    let runs = segments.split(|segment| segment.fixed().is_none());
    let fixed: Vec<_> =
        runs.map(|run| gix::bstr::concat(run.iter().filter_map(Segment::fixed))).collect();
    if !segments.iter().any(Segment::may_span_lines)
        && fixed.iter().map(|text| lines(text)).sum::<usize>() != lines(actual)
    {
        return false;
    }
    let [first, middle @ .., last] = &fixed[..] else { return false };
    let between = actual.strip_prefix(&first[..]).and_then(|rest| rest.strip_suffix(&last[..]));
    let Some(between) = between else { return false };
    middle.iter().try_fold(between, |rest, text| Some(rest.split_once_str(text)?.1)).is_some()
}
