//! Nix's `flake.lock`, in versions 5 to 7. Each node but the root is an entry.

mod claims;
mod fields;
mod input;
mod nar;

use std::sync::Arc;

use serde_json::value::RawValue;

use self::claims::{LastModified, NarHash, RevCount};
use self::fields::{NODE, ROOT, TOP};
use self::input::{Input, Origin};
use super::PinKind;
use super::json_lock::{Object, offset_in};
use super::local::{if_remote, place_in_work_tree};
use crate::finding::{Code, Finding};
use crate::lock::{Entry, Format, LockText, Placed, Project, Refusal, Source, fault};
use crate::pins::{Pin, TagClaim, Target};
use crate::policy::Registry;
use crate::text::quoted;

pub const FLAKES: PinKind = PinKind { registry: REGISTRY, formats: &[FORMAT] };

const REGISTRY: &Registry = &Registry::of_pins("flake:");

const FORMAT: Format = Format {
    name: "flake.lock",
    has_name: |name| name == "flake.lock",
    recognizes: |lock| Object::is_file_with(lock, &["nodes", "root"]),
    read,
    tables: fields::ALL,
};

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let top = Object::of_file(lock)?;
    if !matches!(top.get::<u8>("version"), Ok(Some(5..=7))) {
        return Err("it has no `version` from 5 to 7".into());
    }
    let nodes: Object = top.require("nodes")?;
    let root_key: String = top.require("root")?;
    let root: Object = nodes.require(&root_key)?;

    let mut entries = Vec::new();
    for (name, raw) in nodes.members().filter(|(name, _)| *name != root_key) {
        let entry = entry(name, raw, project);
        let entry = entry.unwrap_or_else(|why| Entry::unreadable(REGISTRY, name, why));
        entries.push((lock.line_at(offset_in(lock, raw)), entry));
    }
    let faults = [top.unknown_keys(TOP), root.unknown_keys(ROOT)].concat();
    entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| (1, entry)));
    Ok(lock.place_by_line(entries))
}

fn entry(name: &str, raw: &RawValue, project: &Project) -> Result<Entry, String> {
    let node = Object::parse(raw)?;
    let locked = Input::read(node.require("locked")?)?;
    let original = Input::read(node.require("original")?)?;
    let mut faults =
        [node.unknown_keys(NODE), locked.unknown_keys(), original.unknown_keys()].concat();
    // Nix itself rewrites a path or the URL of a file.
    if [&original, &locked].iter().any(|input| matches!(input.origin, Origin::Repository { .. })) {
        faults.extend(differences(&locked, &original));
    }

    let version = original.version_tag().or(locked.rev.as_deref()).unwrap_or_default();
    let entry = |source| {
        let entry = Entry::new(REGISTRY, name, version, source, Vec::new());
        Entry { faults: faults.clone(), ..entry.on_terms(&node.terms(NODE)) }
    };
    match (&locked.origin, &locked.rev) {
        (Origin::Repository { url, is_archive }, Some(rev)) => {
            let target = Target::id(rev).ok_or("its `rev` is no whole id of a commit")?;
            let mut pin = Pin::new(if_remote(url), target);
            add_claims(&mut pin, &locked, &original, *is_archive)?;
            Ok(entry(Source::Elsewhere(format!("{url}#{rev}"))).pinned(pin))
        }
        // With a hash, Nix takes whatever its store or a cache has under that, and not the directory.
        (Origin::Path(path), _) if locked.nar_hash.is_none() => {
            let is_in_an_input =
                node.get::<Vec<String>>("parent")?.is_some_and(|up| !up.is_empty());
            let project = if is_in_an_input { &Project::UNKNOWN } else { project };
            Ok(entry(place_in_work_tree(project, path)))
        }
        _ => Ok(entry(Source::Elsewhere(locked.with_hash()))),
    }
}

fn add_claims(
    pin: &mut Pin,
    locked: &Input,
    original: &Input,
    is_archive: bool,
) -> Result<(), String> {
    let mut refs =
        Vec::from_iter([original, locked].iter().filter_map(|one| one.reference.clone()));
    refs.dedup();
    pin.tags.extend(refs.into_iter().map(TagClaim::TagOrBranch));
    if let Some(hash) = &locked.nar_hash {
        pin.claims.push(Arc::new(NarHash::new(hash, is_archive, locked.switches)?));
    }
    if let Some(seconds) = locked.object.get("lastModified")? {
        pin.claims.push(Arc::new(LastModified(seconds)));
    }
    if let Some(count) = locked.object.get("revCount")? {
        pin.claims.push(Arc::new(RevCount(count)));
    }
    Ok(())
}

/// Nix holds `flake.nix` only against `original`, and then fetches whatever `locked` says.
fn differences(locked: &Input, original: &Input) -> Vec<Finding> {
    let mut different = Vec::new();
    if !original.origin.may_lead_to(&locked.origin) {
        different.push(("the source", original.origin.to_string(), locked.origin.to_string()));
    }
    if let (Some(asked), Some(rev)) = (&original.rev, &locked.rev)
        && !asked.eq_ignore_ascii_case(rev)
    {
        different.push(("`rev`", asked.clone(), rev.clone()));
    }
    // A registry may add these to what it resolves.
    if !matches!(original.origin, Origin::Registry(_)) {
        if original.directory != locked.directory {
            different.push(("`dir`", original.directory.clone(), locked.directory.clone()));
        }
        // A flake may ask for its own submodules, which only `locked` then shows.
        if original.switches.submodules && !locked.switches.submodules {
            different.push(("`submodules`", "true".into(), "false".into()));
        }
    }
    let finding = |(what, asked, got): (&str, String, String)| {
        let message = format!(
            "{what} is {} in `original`, but {} in `locked`, which Nix fetches",
            quoted(&asked),
            quoted(&got)
        );
        fault(Code::WrongEntry, message, &got, &asked).claimed(got).actual(asked)
    };
    different.into_iter().map(finding).collect()
}
