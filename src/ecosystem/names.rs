//! The forms of names and versions that several registries share.

/// Whether it is safe as one part of a path.
pub fn is_word(word: &str) -> bool {
    !word.trim_matches('.').is_empty()
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Whether it is also safe as the argument of a command.
pub fn is_plain_name(name: &str) -> bool {
    is_word(name) && !name.starts_with(['-', '.'])
}

pub fn is_semver(version: &str) -> bool {
    semver::Version::parse(version).is_ok()
}
