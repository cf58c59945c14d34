//! Findings for what an input cannot give.

use super::InputError;
use crate::finding::{Code, Finding};

impl From<&InputError> for Finding {
    fn from(error: &InputError) -> Self {
        match error {
            InputError::Unreadable(message) => Self::new(Code::Unreadable, message),
            InputError::CutOff(message) | InputError::Corrupt(message) => {
                Self::new(Code::CorruptArchive, message)
            }
            InputError::Limit(message) => Self::new(Code::LimitExceeded, message),
        }
    }
}
