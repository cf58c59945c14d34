//! One document's JSON: parsed within limits, read field by field, and located for findings.

mod digest;
mod fields;
mod limits;
mod locate;

use std::borrow::Cow;

pub(crate) use self::digest::digest;
pub(crate) use self::fields::{Field, Parsed, Reading, missing_key, repeated_key};
use self::limits::ValueLimits;
pub(crate) use self::locate::{Position, locate};
use super::junk;
pub(crate) use crate::fields::{Absence, Fields, NoClaim, Table, no_claim, proven, write_section};
use crate::finding::{Code, Finding};
pub(crate) use crate::json::Json;
use crate::json::reason;

/// Keys match in any letter case, also in the wide sense of Go's decoder, where `ſ` is an `s`.
pub(super) fn fold_case(key: &str) -> Cow<'_, str> {
    let is_folded = key.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_folded { key.into() } else { key.to_uppercase().to_lowercase().into() }
}

/// The keys and indices of a JSON Pointer.
pub(super) fn pointer_steps(pointer: &str) -> impl Iterator<Item = String> {
    let steps = pointer.strip_prefix('/').unwrap_or(pointer).split('/');
    steps.map(|step| step.replace("~1", "/").replace("~0", "~"))
}

/// A finding about text that is no JSON, at an offset into it.
pub(crate) struct SyntaxError {
    pub finding: Finding,
    pub offset: usize,
}

/// Parses one value. `max_size` is the limit on a document, which also bounds its [`ValueLimits`].
pub(crate) fn parse(text: &[u8], max_size: usize) -> Result<Json<'_>, Box<SyntaxError>> {
    let error = |finding, offset| Box::new(SyntaxError { finding, offset });
    if let Some(finding) = junk::recognize_text(text) {
        return Err(error(finding, 0));
    }
    let text = str::from_utf8(text).map_err(|bad| {
        let finding = match bad.error_len() {
            None => junk::cut_off(),
            Some(_) => Finding::new(Code::BrokenJson, "the text is not UTF-8")
                .hint("it was probably saved in a legacy code page; save it as UTF-8"),
        };
        error(finding, bad.valid_up_to())
    })?;

    ValueLimits::admit_strings(text, max_size).map_err(|finding| error(*finding, 0))?;
    let limits = ValueLimits::new(text.len(), max_size);
    Json::parse_within(text, &limits).map_err(|broken| {
        let finding = if broken.is_eof() {
            junk::cut_off()
        } else if broken.is_syntax() {
            Finding::new(Code::BrokenJson, format!("broken JSON: {}", reason(&broken)))
        } else {
            limits.refusal()
        };
        error(finding, Position::offset_of(text.as_bytes(), broken.line(), broken.column()))
    })
}
