//! The forms of line that earlier releases wrote. Stored files have them, so they pass what they
//! passed, but nothing writes them.

use rustc_hash::FxHashMap;

use super::{LineKey, scope_of};
use crate::finding::{Finding, Fingerprint, OldLine};

/// What stood in place of the first line of today's guide. It is no comment of the user's.
pub const GUIDE: &str =
    "# CODE SUBJECT PIN passes one finding for as long as its content stays the same.";

/// The place of the one of `entries` that passes `finding` in an old form.
pub fn find(entries: &FxHashMap<LineKey<'_>, usize>, finding: &Finding) -> Option<usize> {
    let fingerprint = finding.fingerprint.as_deref()?;
    let (code, subject, content) = match fingerprint.old_line.as_ref()? {
        OldLine::OtherSubject(subject) => (&finding.code, subject, &fingerprint.content),
        OldLine::WholeFile { code, subject, content } => (code, subject, content),
    };
    entries.get(&(scope_of(fingerprint), code.name(), &**subject, &**content)).copied()
}

/// Whether today's line says the same as the old one, and so inherits its comments.
pub fn is_renamed(fingerprint: &Fingerprint) -> bool {
    matches!(fingerprint.old_line, Some(OldLine::OtherSubject(_)))
}
