//! The submodules of a work tree. `.gitmodules` has their URLs, and the index their commits.

use std::collections::BTreeMap;

use gix::bstr::ByteSlice;

use super::PinKind;
use crate::clones::url_of;
use crate::fields::{Table, no_claim, proven};
use crate::lock::{
    Entry, Format, LockText, Placed, Project, Refusal, Source, limit_entries, unknown_field,
};
use crate::pins::{Pin, Target};
use crate::policy::Registry;
use crate::repo::{ObjectId, Remote};

pub const SUBMODULES: PinKind = PinKind { registry: REGISTRY, formats: &[FORMAT] };

const REGISTRY: &Registry = &Registry::of_pins("submodule:");

const FORMAT: Format = Format {
    name: ".gitmodules",
    has_name: |name| name == ".gitmodules",
    recognizes: |lock| lock.starts_a_line("[submodule "),
    read,
    tables: &[SUBMODULE],
};

const SUBMODULE: &Table = &Table {
    name: "a submodule",
    proven: [proven("path"), proven("url")],
    no_claim: &[
        no_claim(&["branch"], "a branch's name is no claim"),
        no_claim(
            &["update", "ignore", "shallow", "fetchrecursesubmodules", "active"],
            "it does not change the commit",
        ),
    ],
};

/// The values of each key, from all the sections of one name.
type Settings = BTreeMap<String, Vec<String>>;

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let config: gix::config::File =
        lock.text.parse().map_err(|error| format!("Git cannot read it: {error}"))?;
    let mut by_name = BTreeMap::<String, Settings>::new();
    for section in config.sections_by_name("submodule").into_iter().flatten() {
        let name = section.header().subsection_name().unwrap_or_default().to_string();
        let settings = by_name.entry(name).or_default();
        for (key, value) in section.body() {
            settings.entry(key.to_ascii_lowercase()).or_default().push(value.to_str_lossy().into());
        }
    }
    limit_entries(by_name.len())?;
    let (commits, remote) = project.submodules()?;
    let lines = header_lines(lock.text);
    let mut unlisted = commits.clone();
    let mut entries = Vec::new();
    for (name, settings) in &by_name {
        let paths = settings.get("path").into_iter().flatten();
        // Git does nothing for a section whose submodule is gone.
        for (path, &commit) in
            paths.filter_map(|path| commits.get_key_value(path.trim_end_matches('/')))
        {
            unlisted.remove(path);
            let line = lines.get(name.as_str()).copied().unwrap_or(1);
            entries.push((line, entry(path, commit, settings, remote.as_ref())));
        }
    }
    let no_section =
        |(path, commit): (String, _)| (1, entry(&path, commit, &Settings::new(), None));
    entries.extend(unlisted.into_iter().map(no_section));
    Ok(lock.place_by_line(entries))
}

fn entry(path: &str, commit: ObjectId, settings: &Settings, remote: Option<&Remote>) -> Entry {
    let urls = settings.get("url").map_or(&[][..], Vec::as_slice);
    let url = urls.first().map_or("", String::as_str);
    if urls.iter().any(|other| other != url) {
        return Entry::unreadable(REGISTRY, path, "it has several URLs");
    }
    let repository = if url.starts_with("./") || url.starts_with("../") {
        remote.and_then(url_of).and_then(|own| own.of_submodule(url)).map(|url| url.to_string())
    } else {
        // To Git, `OWNER/NAME` is a directory.
        url.contains(':').then(|| url.into())
    };
    let source = Source::Elsewhere(format!("{url}#{commit}"));
    let entry = Entry::new(REGISTRY, path, "", source, Vec::new());
    let unknown = settings.iter().filter(|(key, _)| !SUBMODULE.names().any(|name| name == *key));
    Entry {
        faults: unknown
            .map(|(key, values)| unknown_field(SUBMODULE, key, &values.join("\n")))
            .collect(),
        ..entry.pinned(Pin::new(repository.as_deref(), Target::Id(commit)))
    }
}

/// The line of each `[submodule "NAME"]`.
fn header_lines(text: &str) -> BTreeMap<&str, usize> {
    let headers = text.lines().zip(1..).filter(|(line, _)| line.trim_start().starts_with('['));
    headers.filter_map(|(line, number)| Some((line.split('"').nth(1)?, number))).collect()
}
