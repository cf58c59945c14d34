//! Lock files, told apart by their content. Whatever an installer could act on becomes an entry.

mod cargo_paths;
mod entry;
mod limits;
mod npm;
mod requirements;
mod toml_formats;

use std::collections::HashSet;

pub use self::cargo_paths::Manifests;
pub use self::entry::{Entry, LockedFile, Source};
use self::limits::{Refusal, limit_toml};

/// Each different entry, with the line on which it first stands.
pub fn parse(bytes: &[u8]) -> Result<Vec<(usize, Entry)>, Refusal> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let starts_table = |line: &str| line.trim_start().starts_with('[');
    let mut entries = if text.trim_start().starts_with('{') {
        npm::parse(&text)?
    } else if text.split(['\n', '\r']).any(starts_table) {
        limit_toml(&text)?;
        toml_formats::parse(&text)?
    } else if limit_toml(&text).is_ok()
        && text.parse::<toml::Table>().is_ok_and(|top| !top.is_empty())
    {
        toml_formats::parse(&text)?
    } else {
        requirements::parse(&text)?
    };
    // So far each has its offset.
    entries.sort_by_key(|&(offset, _)| offset);
    let (mut line, mut counted) = (1, 0);
    for (place, _) in &mut entries {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..*place]).count();
        counted = std::mem::replace(place, line);
    }
    let mut seen = HashSet::new();
    let is_first: Vec<_> = entries.iter().map(|(_, entry)| seen.insert(entry)).collect();
    Ok(entries.into_iter().zip(is_first).filter(|(_, first)| *first).map(|(one, _)| one).collect())
}

#[cfg(test)]
mod tests {
    /// Each real lock file, cut off at each byte, and with that byte replaced.
    #[test]
    fn no_damage_causes_a_panic_or_a_line_past_the_end() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/locks");
        for name in [
            "cargo/git.lock",
            "npm/git-2.json",
            "python/git-uv.lock",
            "python/git-requirements.txt",
        ] {
            let bytes = std::fs::read(root.join(name)).unwrap();
            for (at, other) in (0..bytes.len()).zip(b"\xff\n\"[\\@ #".iter().cycle()) {
                for damaged in
                    [bytes[..at].to_vec(), [&bytes[..at], &[*other], &bytes[at + 1..]].concat()]
                {
                    let lines = 1..=damaged.split(|&byte| byte == b'\n').count();
                    let entries = super::parse(&damaged).unwrap_or_default();
                    assert!(entries.iter().all(|(line, _)| lines.contains(line)), "{name}: {at}");
                }
            }
        }
    }
}
