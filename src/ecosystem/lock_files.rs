//! Tells which format a lock file has, and reads it.

use std::io::{self, Write};

use super::ALL;
use crate::fields;
use crate::lock::{self, Format, LockText, Placed, Project, Refusal};

/// The lock files that we do not read: whose each is, its names, and a line that gives it away.
const UNREAD: [(&str, &[&str], Option<&str>); 12] = [
    ("Yarn", &["yarn.lock"], Some("# yarn lockfile")),
    ("Yarn", &[], Some("__metadata:")),
    ("pnpm", &["pnpm-lock.yaml"], Some("lockfileVersion:")),
    ("Bun", &["bun.lock", "bun.lockb"], None),
    ("Deno", &["deno.lock"], None),
    ("Pipenv", &["Pipfile.lock"], None),
    ("PDM", &["pdm.lock"], None),
    ("Go", &["go.sum"], None),
    ("Composer", &["composer.lock"], None),
    ("Bundler", &["Gemfile.lock"], None),
    ("Nix", &["flake.lock"], None),
    ("Swift", &["Package.resolved"], None),
];

fn formats() -> impl Iterator<Item = &'static Format> {
    ALL.iter().flat_map(|ecosystem| ecosystem.formats)
}

/// Whether some installer reads a file of this name as its lock file.
pub fn is_named_as_lock(file_name: &str) -> bool {
    formats().any(|format| (format.has_name)(file_name))
        || UNREAD.iter().any(|(_, names, _)| names.contains(&file_name))
}

/// Each different package of the lock file at `path`, where it first stands.
pub fn read_lock(path: &str, bytes: &[u8], project: &Project) -> Result<Vec<Placed>, Refusal> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let lock = LockText::new(path, &text);
    (format_of(&lock)?.read)(&lock, project).map(lock::merged)
}

fn format_of(lock: &LockText) -> Result<&'static Format, Refusal> {
    let file_name = lock.file_name();
    if let Some(format) = formats().find(|format| (format.has_name)(file_name)) {
        return Ok(format);
    }
    let has_line = |start| lock.text.lines().take(10).any(|line| line.starts_with(start));
    let unread = UNREAD
        .iter()
        .find(|(_, names, line)| names.contains(&file_name) || line.is_some_and(has_line));
    if let Some((tool, ..)) = unread {
        return Err(format!("it is a lock file of {tool}, which this version does not read").into());
    }
    match Vec::from_iter(formats().filter(|format| (format.recognizes)(lock)))[..] {
        [format] => Ok(format),
        [] => {
            lock.toml().and(Err("it is TOML, but no lock file of Cargo, uv, Poetry or pip".into()))
        }
        // An installer would read the list, the sources or the checksums that we do not.
        _ => Err("it mixes the formats of several lock files".into()),
    }
}

/// Writes the manual's list of each format's fields.
pub fn write_fields(out: &mut dyn Write) -> io::Result<()> {
    let mut ecosystems = ALL.to_vec();
    ecosystems.sort_by_key(|ecosystem| ecosystem.registry.prefix);
    let mut formats = ecosystems.iter().flat_map(|ecosystem| ecosystem.formats);
    formats.try_for_each(|format| fields::write_section(out, format.name, format.tables))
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
                    let entries = super::read_lock("x", &damaged, &super::Project::UNKNOWN);
                    let entries = entries.unwrap_or_default();
                    assert!(entries.iter().all(|one| lines.contains(&one.line)), "{name}: {at}");
                }
            }
        }
    }
}
