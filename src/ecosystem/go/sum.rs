//! `go.sum` and `go.work.sum`. The lines of one version of a module are one entry.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::claims::{Sum, Sums};
use super::module::Module;
use super::project::Release;
use super::version::Version;
use super::{REGISTRY, project};
use crate::fields::{Table, proven};
use crate::lock::{Entry, Format, LockText, Placed, Project, Refusal, Source, limit_entries};
use crate::pins::{Pin, Target};

pub const FORMAT: Format = Format {
    name: "go.sum",
    has_name: |name| ["go.sum", "go.work.sum"].contains(&name),
    recognizes,
    read,
    tables: &[LINE, project::GO_MOD],
};

const LINE: &Table = &Table {
    name: "a line",
    proven: [proven("MODULE"), proven("VERSION"), proven("h1:HASH")],
    no_claim: &[],
};

pub type Versions<'a> = BTreeMap<Release<'a>, Lines>;

/// The lines of one version.
#[derive(Default)]
pub struct Lines {
    pub of_files: Vec<Sum>,
    of_go_mod: Vec<Sum>,
}

fn recognizes(lock: &LockText) -> bool {
    let mut words = lock.text.split_whitespace();
    words.nth(1).is_some_and(|version| version.starts_with('v'))
        && words.next().is_some_and(|hash| hash.starts_with("h1:"))
}

/// With an entry for each line that cannot be read.
pub fn versions_in(text: &str) -> Result<(Versions<'_>, Vec<(usize, Entry)>), Refusal> {
    let mut versions = Versions::new();
    let (mut entries, mut count) = (Vec::new(), 0);
    for (text, line) in text.split('\n').zip(1..) {
        let mut words = text.split_whitespace();
        match [words.next(), words.next(), words.next(), words.next()] {
            [None, ..] => continue,
            [Some(module), Some(version), Some(hash), None] if is_hash(hash) => {
                let of_go_mod = version.strip_suffix("/go.mod");
                let lines = versions.entry((module, of_go_mod.unwrap_or(version))).or_default();
                let sums =
                    if of_go_mod.is_some() { &mut lines.of_go_mod } else { &mut lines.of_files };
                sums.push((hash.into(), line));
            }
            [Some(module), ..] => {
                let why = "it is not a module, a version and an `h1:` hash";
                entries.push((line, Entry::unreadable(REGISTRY, module, why).on_terms(text)));
            }
        }
        count += 1;
        limit_entries(count)?;
    }
    Ok((versions, entries))
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let (versions, mut entries) = versions_in(lock.text)?;
    let around = project::entries(lock, project, &versions)?;
    for ((module, version), lines) in versions {
        let first = lines.of_files.iter().chain(&lines.of_go_mod).map(|(_, line)| *line).min();
        let entry = entry(module, version, lines).unwrap_or_else(|why| {
            Entry::new(REGISTRY, module, version, Source::Unreadable(why.into()), Vec::new())
        });
        entries.push((first.unwrap_or(1), entry));
    }
    Ok(lock.place_by_line(entries).into_iter().chain(around).collect())
}

fn is_hash(text: &str) -> bool {
    let digest = text.strip_prefix("h1:").and_then(|digest| BASE64_STANDARD.decode(digest).ok());
    digest.is_some_and(|digest| digest.len() == 32)
}

fn entry(path: &str, version: &str, lines: Lines) -> Result<Entry, &'static str> {
    let module = Module::parse(path).ok_or("its name is no module's path")?;
    let (target, pseudo) = match Version::parse(version, module.major)? {
        Version::Tagged(name) => {
            let tags = module.prefixes.iter().map(|prefix| format!("{prefix}{name}"));
            (Target::Tag(tags.collect()), None)
        }
        Version::Pseudo(pseudo) => (Target::Abbreviation(pseudo.digits.clone()), Some(pseudo)),
    };
    let source = Source::Elsewhere(format!("{path}@{version}"));
    let mut entry = Entry::new(REGISTRY, path, version, source, Vec::new());
    let Lines { of_files, of_go_mod } = lines;
    for (sums, of) in [(&of_files, "files"), (&of_go_mod, "go.mod")] {
        entry = sums.iter().fold(entry, |entry, (hash, _)| entry.on_terms(&format!("{of} {hash}")));
    }
    let mut pin = Pin::new(module.repository.as_deref(), target);
    if module.repository.is_none() {
        pin.why_no_repository =
            Some("only its host knows its repository, and --fetch asks for that".into());
    }
    Ok(entry.pinned(pin.claiming(Sums {
        module,
        version: version.into(),
        pseudo,
        of_files,
        of_go_mod,
    })))
}
