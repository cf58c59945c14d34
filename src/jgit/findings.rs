//! Findings for a note or a text that cannot be had as JGit would give it.

use super::{NoteError, UnsupportedEncoding};
use crate::finding::{Code, Finding};

impl From<&NoteError> for Finding {
    fn from(error: &NoteError) -> Self {
        match error {
            NoteError::Refs(error) => error.into(),
            NoteError::Object(error) => error.into(),
        }
    }
}

impl From<&UnsupportedEncoding> for Finding {
    fn from(error: &UnsupportedEncoding) -> Self {
        Self::new(Code::UnsupportedEncoding, error.to_string())
    }
}
