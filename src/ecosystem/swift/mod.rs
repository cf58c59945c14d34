//! Swift's `Package.resolved`, in versions 1 to 3.

use serde_json::value::RawValue;

use super::PinKind;
use super::json_lock::{Object, offset_in};
use super::local::if_remote;
use crate::fields::{Table, no_claim, proven};
use crate::finding::Code;
use crate::lock::{Entry, Format, LockText, PROJECT, Placed, Project, Refusal, Source, fault};
use crate::pins::{Pin, TagClaim, Target};
use crate::policy::Registry;
use crate::text::quoted;

pub const PACKAGES: PinKind = PinKind { registry: REGISTRY, formats: &[FORMAT] };

const REGISTRY: &Registry =
    &Registry { normal_name: str::to_lowercase, ..Registry::of_pins("swift:") };

const FORMAT: Format = Format {
    name: "Package.resolved",
    has_name: |name| name.eq_ignore_ascii_case("Package.resolved"),
    recognizes: |lock| {
        ["pins", "object"].iter().any(|key| Object::is_file_with(lock, &[key, "version"]))
    },
    read,
    tables: &[TOP, PIN, STATE, OLD_TOP, OLD_OBJECT, OLD_PIN],
};

const TOP: &Table = &Table {
    name: "the lock file",
    proven: [proven("version"), proven("pins")],
    no_claim: &[no_claim(&["originHash"], "it only tells Swift whether to resolve again")],
};

const PIN: &Table = &Table {
    name: "a pin",
    proven: [proven("identity"), proven("kind"), proven("location"), proven("state")],
    no_claim: &[],
};

const STATE: &Table = &Table {
    name: "a pin's `state`",
    proven: [proven("revision"), proven("version").optional("a branch or a commit was asked for")],
    no_claim: &[no_claim(&["branch"], "a branch's name is no claim")],
};

const OLD_TOP: &Table = &Table {
    name: "a file of version 1",
    proven: [proven("version"), proven("object")],
    no_claim: &[],
};

const OLD_OBJECT: &Table = &Table { name: "its `object`", proven: [proven("pins")], no_claim: &[] };

const OLD_PIN: &Table = &Table {
    name: "a pin of version 1",
    proven: [proven("repositoryURL"), proven("state")],
    no_claim: &[no_claim(&["package"], "Swift knows the package by its URL")],
};

/// What the versions of the format call the parts of a pin.
struct Layout {
    table: &'static Table,
    name: &'static str,
    url: &'static str,
}

fn read(lock: &LockText, _: &Project) -> Result<Vec<Placed>, Refusal> {
    let top = Object::of_file(lock)?;
    let (list, faults, layout) = match top.get::<u8>("version") {
        Ok(Some(1)) => {
            let object: Object = top.require("object")?;
            let faults = [top.unknown_keys(OLD_TOP), object.unknown_keys(OLD_OBJECT)].concat();
            (object, faults, Layout { table: OLD_PIN, name: "package", url: "repositoryURL" })
        }
        Ok(Some(2 | 3)) => {
            let faults = top.unknown_keys(TOP);
            (top, faults, Layout { table: PIN, name: "identity", url: "location" })
        }
        _ => return Err("it has no `version` from 1 to 3".into()),
    };
    if !list.has("pins") {
        return Err("it has no `pins`".into());
    }
    let place = |raw: &RawValue| {
        let entry = Object::parse(raw).map_or_else(
            |why| Entry::unreadable(REGISTRY, PROJECT, why),
            |pin| entry(&pin, &layout),
        );
        lock.place(offset_in(lock, raw), entry)
    };
    let mut entries = Vec::from_iter(list.list("pins")?.into_iter().map(place));
    entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| lock.place(0, entry)));
    Ok(entries)
}

fn entry(pin: &Object, layout: &Layout) -> Entry {
    let text = |key| pin.get::<String>(key).ok().flatten();
    let name = text(layout.name).or_else(|| text(layout.url).map(|url| identity_of(&url)));
    let name = name.as_deref().unwrap_or(PROJECT);
    try_entry(name, pin, layout).unwrap_or_else(|why| Entry::unreadable(REGISTRY, name, why))
}

fn try_entry(name: &str, pin: &Object, layout: &Layout) -> Result<Entry, String> {
    let url: String = pin.require(layout.url)?;
    let state: Object = pin.require("state")?;
    let version: Option<String> = state.get("version")?;
    let mut faults = [pin.unknown_keys(layout.table), state.unknown_keys(STATE)].concat();
    let entry = |source| {
        let version = version.as_deref().unwrap_or_default();
        let entry = Entry::new(REGISTRY, name, version, Source::Elsewhere(source), Vec::new());
        entry.on_terms(&pin.terms(layout.table))
    };
    match pin.get::<String>("kind")?.as_deref() {
        None | Some("remoteSourceControl" | "localSourceControl") => {}
        Some("registry") => {
            let source = format!("a Swift registry, as {}", version.as_deref().unwrap_or_default());
            return Ok(Entry { faults, ..entry(source) });
        }
        Some(kind) => return Err(format!("its `kind` is {}", quoted(kind))),
    }
    let revision: String = state.require("revision")?;
    let target = Target::id(&revision).ok_or("its `revision` is no whole id of a commit")?;
    // Swift matches a pin with a dependency by this name, and only a mirror gives it another.
    if pin.has("identity") && name.to_lowercase() != identity_of(&url) {
        let message =
            format!("its identity is not {}, as its URL says", quoted(&identity_of(&url)));
        faults.push(fault(Code::UnprovenValue, message, "identity", &url));
    }
    let mut pinned = Pin::new(if_remote(&url), target);
    pinned.tags.extend(version.clone().map(TagClaim::Version));
    Ok(Entry { faults, ..entry(format!("{url}#{revision}")).pinned(pinned) })
}

fn identity_of(url: &str) -> String {
    let name = url.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
    name.strip_suffix(".git").unwrap_or(name).to_lowercase()
}
