//! The forms of line that earlier releases wrote. Stored files have them, so they pass what they
//! passed, but nothing writes them.

use rustc_hash::FxHashMap;

use super::{LineKey, scope_of};
use crate::finding::{Finding, OldLine};

/// What stood in place of the first line of today's guide. It is no comment of the user's.
pub const GUIDE: &str =
    "# CODE SUBJECT PIN passes one finding for as long as its content stays the same.";

/// The place among a list's entries of an [`OldLine`].
pub enum OldEntry {
    OtherSubject(usize),
    WholeFile(usize),
}

impl OldEntry {
    /// The entry, if today's line says the same, and so inherits its comments.
    pub fn of_one_finding(self) -> Option<usize> {
        if let Self::OtherSubject(at) = self { Some(at) } else { None }
    }

    /// The one of `entries` that passes `finding` in an old form.
    pub fn find(entries: &FxHashMap<LineKey<'_>, usize>, finding: &Finding) -> Option<Self> {
        let fingerprint = finding.fingerprint.as_deref()?;
        let find = |code, subject, content| {
            entries.get(&(scope_of(fingerprint), code, subject, content)).copied()
        };
        match fingerprint.old_line.as_ref()? {
            OldLine::OtherSubject(subject) => {
                find(finding.code.name(), subject, &fingerprint.content).map(Self::OtherSubject)
            }
            OldLine::WholeFile { code, subject, content } => {
                find(code.name(), subject, content).map(Self::WholeFile)
            }
        }
    }
}
