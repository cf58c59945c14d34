//! Tells which format a lock file has, and reads it.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;

use super::ci::{ACTIONS, is_workflow};
use super::{ALL, PINS};
use crate::fields;
use crate::lock::{self, Format, LockText, Placed, Project, Refusal, Source};

/// The lock files that we do not read: whose each is, and its names. A `*` starts any name.
const UNREAD: &[(&str, &[&str])] = &[
    ("Bazel", &["MODULE.bazel.lock", "maven_install.json"]),
    ("Bun", &["bun.lockb"]),
    ("Bundler", &["Gemfile.lock", "gems.locked", "*.gemfile.lock"]),
    ("Cabal", &["cabal.project.freeze"]),
    ("Carthage", &["Cartfile.resolved"]),
    ("Carton", &["cpanfile.snapshot"]),
    ("CocoaPods", &["Podfile.lock"]),
    ("Conan", &["conan.lock"]),
    (
        "conda",
        &[
            "*conda-lock.yml",
            "*conda-lock.yaml",
            "*conda.lock",
            "*-64.lock",
            "*-arm64.lock",
            "*-aarch64.lock",
        ],
    ),
    ("Deno", &["deno.lock"]),
    ("Go", &["Gopkg.lock", "glide.lock"]),
    ("Gradle", &["*.lockfile"]),
    ("Helm", &["Chart.lock"]),
    ("Julia", &["Manifest.toml", "JuliaManifest.toml"]),
    ("Mix", &["mix.lock"]),
    ("Nix", &["devbox.lock", "devenv.lock"]),
    ("NuGet", &["packages.lock.json", "paket.lock"]),
    ("opam", &["*.opam.locked"]),
    ("PDM", &["pdm.lock"]),
    ("Pipenv", &["Pipfile.lock"]),
    ("Pixi", &["pixi.lock"]),
    ("pnpm", &["shrinkwrap.yaml"]),
    ("pub", &["pubspec.lock"]),
    ("Rebar", &["rebar.lock"]),
    ("renv", &["renv.lock"]),
    ("Shards", &["shard.lock"]),
    ("Stack", &["stack.yaml.lock"]),
    ("Terraform", &[".terraform.lock.hcl"]),
    ("vlt", &["vlt-lock.json"]),
];

/// Those that share their name with one that we read, and how one of their first lines starts.
const UNREAD_DIALECTS: &[(&str, &[&str])] =
    &[("Yarn Berry", &["__metadata:"]), ("pnpm 7 or earlier", &["lockfileVersion: 5"])];

/// What a file's path says of whether it is a lock file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockKind {
    Read,
    /// It is this tool's, and we do not read it.
    Unread(&'static str),
    /// A list of requirements may have any name, and locks nothing without hashes.
    IfHashed {
        is_likely: bool,
    },
}

fn formats() -> impl Iterator<Item = &'static Format> {
    ALL.iter().flat_map(|ecosystem| ecosystem.formats).chain(pin_formats())
}

fn pin_formats() -> impl Iterator<Item = &'static Format> {
    PINS.iter().flat_map(|kind| kind.formats)
}

/// On macOS and Windows, an installer finds its lock file in any letter case.
fn format_named(file_name: &str) -> Option<&'static Format> {
    let lower = file_name.to_lowercase();
    let capitalized = lower.split_at_checked(1).map(|(first, rest)| first.to_uppercase() + rest);
    let names = [lower, capitalized.unwrap_or_default()];
    formats().find(|format| names.iter().any(|name| (format.has_name)(name)))
}

/// Whether some installer reads a file of this name as its lock file.
pub fn is_named_as_lock(file_name: &str) -> bool {
    format_named(file_name).is_some() || unread_tool(file_name).is_some()
}

/// Whether the file at `path` is of a kind that has other jobs, or that tools leave behind empty.
pub fn may_lock_nothing(path: &str) -> bool {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    is_workflow(&std::path::absolute(path).unwrap_or_default())
        || pin_formats().any(|format| (format.has_name)(&name))
}

/// Whether the file must list what stands elsewhere, in the index or in `go.mod`.
pub fn speaks_when_empty(file_name: &str) -> bool {
    [".gitmodules", "go.sum"].contains(&file_name)
}

/// `None` if nothing at `path` is taken for a lock file unless the user names it.
pub fn lock_kind(path: &Path) -> Option<LockKind> {
    let spelled = path.file_name()?.to_string_lossy();
    let name = spelled.to_lowercase();
    let says_requirements = |name: &OsStr| {
        let name = name.to_string_lossy().to_lowercase();
        name.contains("requirements") || name.contains("constraints")
    };
    let is_likely = path.iter().rev().take(2).any(says_requirements);
    if name.ends_with(".txt") || name.ends_with(".in") {
        Some(LockKind::IfHashed { is_likely: is_likely && name.ends_with(".txt") })
    } else if name == ".gitmodules" || is_workflow(path) {
        // Below the root, nothing obeys these.
        (path.iter().count() == if is_workflow(path) { 3 } else { 1 }).then_some(LockKind::Read)
    } else if format_named(&name).is_some() || name.ends_with(".py.lock") {
        // uv locks `script.py` in `script.py.lock`.
        Some(LockKind::Read)
    } else if let Some(tool) = unread_tool(&spelled) {
        Some(LockKind::Unread(tool))
    } else {
        let is_list = is_likely && (name.ends_with(".lock") || name.ends_with(".pip"));
        is_list.then_some(LockKind::IfHashed { is_likely })
    }
}

/// Whether the text at `path` is a list of requirements with hashes. Under a likely name, one hash
/// is enough, in an included file too. Under any other it could be prose that shows an example.
pub fn has_hashes(path: &Path, bytes: &[u8], kind: LockKind, project: &Project) -> bool {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let is_hashed = |line: &str| line.split('#').next().is_some_and(|code| code.contains("--hash"));
    let has_own = text.contains("--hash") && text.split(['\n', '\r']).any(is_hashed);
    let counts = || {
        let entries = read_lock(&path.to_string_lossy(), bytes, project).unwrap_or_default();
        let hashed = entries.iter().filter(|placed| !placed.entry.files.is_empty()).count();
        (hashed, entries.len() - hashed)
    };
    if kind == (LockKind::IfHashed { is_likely: true }) {
        return has_own || counts().0 > 0;
    }
    has_own && matches!(counts(), (hashed @ 1.., others) if hashed >= others)
}

/// Whether a file of any name reads as a list of requirements, with hashes or without: it has a
/// `NAME==VERSION`, and no more than half of its lines are something else than a requirement.
pub fn pins_versions(bytes: &[u8]) -> bool {
    let entries = read_lock("requirements.txt", bytes, &Project::UNKNOWN).unwrap_or_default();
    let sources = || entries.iter().map(|placed| &placed.entry.source);
    let unreadable = sources().filter(|source| matches!(source, Source::Unreadable(_))).count();
    sources().any(|source| matches!(source, Source::Registry(_))) && unreadable * 2 <= entries.len()
}

/// The tool that wrote `bytes`, if we read other files of the same name, but not this one.
pub fn unread_dialect(bytes: &[u8]) -> Option<&'static str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let has_line = |start: &&str| text.lines().take(10).any(|line| line.starts_with(start));
    UNREAD_DIALECTS.iter().find(|(_, starts)| starts.iter().any(has_line)).map(|(tool, _)| *tool)
}

fn unread_tool(file_name: &str) -> Option<&'static str> {
    let fits = |name: &&str| match name.strip_prefix('*') {
        Some(suffix) => file_name.ends_with(suffix),
        None => file_name == *name,
    };
    UNREAD.iter().find(|(_, names)| names.iter().any(fits)).map(|(tool, _)| *tool)
}

/// Each different package of the lock file at `path`, where it first stands.
pub fn read_lock(path: &str, bytes: &[u8], project: &Project) -> Result<Vec<Placed>, Refusal> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let lock = LockText::new(path, &text);
    (format_of(&lock)?.read)(&lock, project).map(lock::merged)
}

fn format_of(lock: &LockText) -> Result<&'static Format, Refusal> {
    let file_name = lock.file_name();
    let real = std::path::absolute(&*lock.path).unwrap_or_default();
    let named = if is_workflow(&real) { ACTIONS.formats.first() } else { format_named(file_name) };
    let by_name = || unread_tool(file_name).filter(|_| named.is_none());
    if let Some(tool) = unread_dialect(lock.text.as_bytes()).or_else(by_name) {
        return Err(format!("it is a lock file of {tool}, which this version does not read").into());
    }
    if let Some(format) = named {
        return Ok(format);
    }
    let fits = |format: &&Format| (format.recognizes)(lock);
    let mut fitting = Vec::from_iter(formats().filter(fits));
    // These two take any JSON and almost any other text, so another format's marks outweigh them.
    if fitting.len() > 1 && pin_formats().any(|format| fits(&format)) {
        fitting.retain(|format| {
            !["package-lock.json", "requirements.txt"].into_iter().any(format.has_name)
        });
    }
    match fitting[..] {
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
    let formats = ecosystems.iter().flat_map(|ecosystem| ecosystem.formats).chain(pin_formats());
    let mut formats = formats.filter(|format| !format.tables.is_empty());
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
