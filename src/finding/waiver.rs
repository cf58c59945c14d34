//! What a waiver needs to know of a finding, beyond its fingerprint.

use serde_json::Value;

use super::{Code, Finding, Rank};

impl Code {
    pub(crate) fn may_be_on_key(self) -> bool {
        matches!(self, Self::ChangedManifest | Self::ChangedMetadata | Self::UnprovenMetadata)
    }
}

impl Finding {
    /// Whether it is about a built file that a trusted or an earlier package has too.
    pub fn is_vouched_for(&self) -> bool {
        matches!(self.rank, Some(Rank::Trusted | Rank::Unchanged))
    }

    /// Whether it is about one key of a manifest or of metadata, and not about the whole file.
    pub fn is_on_key(&self) -> bool {
        let is_on_part = self.fingerprint.as_ref().zip(self.path.as_ref());
        self.code.may_be_on_key()
            && is_on_part.is_some_and(|(fingerprint, path)| fingerprint.subject != *path)
    }

    /// What the package gives that key, for people.
    pub fn value_of_key(&self) -> Option<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        Some(match self.claimed.as_ref().filter(|_| self.is_on_key())? {
            Value::Array(items) => Vec::from_iter(items.iter().map(text)).join(", "),
            value => text(value),
        })
    }
}
