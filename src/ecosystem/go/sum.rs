//! `go.sum` and `go.work.sum`. The lines of one version of a module are one entry.

use super::claims::Sums;
use super::hashes::{Lines, versions_in};
use super::module::Module;
use super::version::Version;
use super::{REGISTRY, project};
use crate::fields::{Table, proven};
use crate::lock::{Entry, Format, LockText, Placed, Project, Refusal, Source};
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

fn recognizes(lock: &LockText) -> bool {
    let mut words = lock.text.split_whitespace();
    words.nth(1).is_some_and(|version| version.starts_with('v'))
        && words.next().is_some_and(|hash| hash.starts_with("h1:"))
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
