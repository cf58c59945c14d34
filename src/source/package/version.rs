//! What a version means to its ecosystem, and which versions of a manifest mean nothing.

use serde_json::Value;

use super::Identity;

/// An ecosystem's own reading of versions.
#[derive(Clone, Copy)]
pub struct Versioning {
    /// Tells it from the others.
    pub name: &'static str,
    /// The one spelling of all texts that mean this version. `None` if the text is no version.
    pub normal: fn(&str) -> Option<String>,
}

impl Versioning {
    pub const SEMVER: Self = Self {
        name: "semver",
        normal: |text| Some(semver::Version::parse(text).ok()?.to_string()),
    };
}

/// Whether `version` only holds the place of the one that publishing writes in, as `0.0.0` and
/// `0.0.0-development` do. All of its numbers are zero.
pub fn is_placeholder(version: &str) -> bool {
    let end = version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
    let numbers = &version[..end];
    numbers.starts_with('0') && numbers.chars().all(|c| matches!(c, '0' | '.'))
}

/// Writes the package's version over the placeholder at the JSON `pointer` of the commit's manifest,
/// as its own manifest spells that there. Says whether it did.
pub fn fill_placeholder(
    committed: &mut Value,
    published: &Value,
    pointer: &str,
    is_own_version: impl Fn(&str) -> bool,
) -> bool {
    let written = published.pointer(pointer).and_then(Value::as_str);
    let (Some(Value::String(old)), Some(new)) = (committed.pointer_mut(pointer), written) else {
        return false;
    };
    let is_filled = old != new && is_placeholder(old) && is_own_version(new);
    if is_filled {
        new.clone_into(old);
    }
    is_filled
}

impl Identity {
    /// Of a manifest with the package's name, whose `version` is not the package's.
    pub fn of_other_version(version: &str) -> Self {
        if is_placeholder(version) { Self::Unversioned } else { Self::OtherVersion(version.into()) }
    }
}

#[cfg(test)]
mod tests {
    use super::is_placeholder;

    #[test]
    fn only_zeros_hold_a_place() {
        for version in ["0", "0.0.0", "0.0.0-development", "0.0.0.dev0", "0.0.0+unknown"] {
            assert!(is_placeholder(version), "{version}");
        }
        for version in ["", "dev", ".", "0.0.1", "0.1.0", "0.0.10", "10.0.0", "1.0.0-development"] {
            assert!(!is_placeholder(version), "{version}");
        }
    }
}
