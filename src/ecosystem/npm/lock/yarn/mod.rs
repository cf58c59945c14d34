//! The `yarn.lock` of Yarn 1.
//!
//! Yarn takes a package's file and its dependencies from the lock file, and all else from the package.

mod members;
mod syntax;
mod walk;

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use self::members::{members, read_manifest};
use self::syntax::Block;
use self::walk::{Walk, path_in};
use super::aliases::Aliases;
use super::declared::{Declared, Role, members_of, text, texts_by_name};
use super::git::{self, Installer, Naming};
use super::installed::Installed;
use super::node::{files_of, packed_name, unknown_fields};
use super::repeated::Repeated;
use super::spec::{Spec, is_of_registry, split_name};
use super::wishes::{Asker, Target, Wishes};
use super::workspaces::workspace_above;
use crate::ecosystem::npm::REGISTRY;
use crate::fields::{Table, no_claim, proven};
use crate::finding::Code;
use crate::lock::toml::canonical;
use crate::lock::{
    Checksum, Entry, Format, LockText, LockedFile, Placed, Project, Refusal, Source, fault,
    fingerprint,
};
use crate::text::quoted;

const NAME: &str = "yarn.lock";

pub const FORMAT: Format = Format {
    name: NAME,
    has_name: |name| name == NAME,
    recognizes: |lock| lock.starts_a_line("# yarn lockfile v1"),
    read,
    tables: &[ENTRY, DIRECTORY],
};

const ENTRY: &Table = &Table {
    name: "an entry",
    proven: [
        proven("name"),
        proven("version"),
        proven("resolved").except("the SHA-1 after `#`, where `integrity` binds the file"),
        proven("integrity"),
        proven("dependencies"),
        proven("optionalDependencies"),
    ],
    no_claim: &[],
};

const DIRECTORY: &Table = &Table {
    name: "the entry of a directory",
    proven: [],
    no_claim: &[no_claim(&["uid"], "Yarn reads the directory, and not its entry")],
};

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    if lock.text.lines().any(|line| line.starts_with("__metadata:")) {
        return Err(
            "it is a lock file of Yarn 2 or later, which hashes a zip of its own, and is not read"
                .into(),
        );
    }
    let blocks = syntax::blocks(lock.text)?;
    let root = read_manifest(project, "")?;
    let mut wishes = Wishes::new(members(project, root.as_ref())?, &[]);
    let resolutions = root.as_ref().and_then(|root| root.get("resolutions")?.as_object());
    let settings = [project.read(".yarnrc")?, project.read(".npmrc")?];
    let has_setting = |name| settings.iter().flatten().any(|text| text.contains(name));
    // A flat install fetches what a resolution replaces, and `**` passes no name with a leading dot.
    let is_flat =
        has_setting("flat") || root.as_ref().is_some_and(|root| root.contains_key("flat"));
    let names = blocks.iter().flat_map(|block| &block.patterns).map(|one| split_name(one).0);
    let mut names = names.chain(wishes.members.values().map(|member| text(member, "name")));
    let may_not_hold = is_flat || names.any(|name| name.starts_with('.') || name.contains("/."));
    let resolutions = resolutions.filter(|_| !may_not_hold).into_iter().flatten();
    let resolutions =
        resolutions.filter(|(key, spec)| spec.as_str().is_some_and(|spec| is_obeyed(key, spec)));
    wishes.add_overrides(
        Some(&resolutions.map(|(key, spec)| (key.clone(), spec.clone())).collect()),
        &[],
    )?;

    let targets = Vec::from_iter(blocks.iter().map(target));
    let mut walk = Walk::all(project, &wishes, &blocks, &targets)?;
    // Under this setting, Yarn asks the registry again for each entry without `integrity`.
    let obeys_fragments = !has_setting("integrity-migration");
    let places = places_of_aliases(&blocks, &targets);
    let alias_terms = alias_terms(&places);
    let aliases = Aliases::beyond(&wishes, places);
    let mut entries = Vec::new();
    for (index, (block, target)) in blocks.iter().zip(&targets).enumerate() {
        let mut entry = entry(block, target, obeys_fragments);
        // With a checksum, Yarn may take another file from its cache.
        if matches!(entry.source, Source::Elsewhere(_)) && entry.files.is_empty() {
            let names = block.patterns.iter().map(|pattern| split_name(pattern).0);
            entry = git::pinned(
                entry,
                Installer::Yarn,
                Naming::Dependency,
                wishes.requests(names, target),
            );
        }
        let given = members_of(block.fields.get("dependencies")).map(|(name, _)| name);
        entry = aliases.watch(entry, [], given);
        entry.terms.extend(alias_terms.clone());
        entry.faults.extend(walk.faults.remove(&Some(index)).unwrap_or_default());
        // Yarn puts the package in a directory of this name.
        if let Some(name) = block.fields.get("name").and_then(Value::as_str) {
            let asks = |pattern: &String| {
                split_name(pattern).0 == name && walk.asked_for.contains(pattern)
            };
            let is_used = block.patterns.iter().any(|pattern| walk.asked_for.contains(pattern));
            if is_used && !block.patterns.iter().any(asks) {
                let message = format!(
                    "it takes the place of {}, and no manifest asks for that",
                    quoted(name)
                );
                entry.faults.push(fault(Code::WrongEntry, message, "name", name));
            }
        }
        entries.push((block.line, entry));
    }
    let mut faults = walk.faults.remove(&None).unwrap_or_default();
    for (directory, manifest) in &wishes.members {
        let asker = Asker { name: text(manifest, "name"), directory: Some(directory) };
        let groups = ["dependencies", "devDependencies"].map(|group| manifest.get(group));
        let given = groups.into_iter().flat_map(members_of).map(|(name, _)| name.clone());
        faults.extend(aliases.faults(asker, manifest, Role::Own, &given.collect()));
    }
    faults.extend(workspace_above(project, NAME));
    entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| (1, entry)));
    Ok(lock.place_by_line(entries))
}

/// Yarn skips a resolution that it cannot read, so only one that it surely reads may excuse anything.
fn is_obeyed(key: &str, spec: &str) -> bool {
    const PREFIXES: [&str; 13] = [
        "npm:",
        "file:",
        "link:",
        "./",
        "../",
        "https://",
        "http://",
        "git:",
        "git+https:",
        "git+ssh:",
        "github:",
        "gitlab:",
        "bitbucket:",
    ];
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let shorthand = spec.split('#').next().and_then(|repository| repository.split_once('/'));
    let is_range =
        |part: &str| matches!(Spec::parse(part), range @ Spec::Range(_) if range.is_range());
    let is_source = PREFIXES.iter().any(|prefix| spec.starts_with(prefix))
        || shorthand.is_some_and(|(owner, name)| is_name(owner) && is_name(name));
    // It knows neither npm's nested overrides nor pnpm's arrows.
    let is_path = !key.contains('>') && !key.contains("//") && !key.ends_with(['/', '*']);
    is_path && (is_source || spec.split("||").all(is_range))
}

/// Each alias that an entry depends on, with what it gets.
fn places_of_aliases<'a>(blocks: &'a [Block], targets: &'a [Target]) -> Vec<(&'a str, &'a Target)> {
    let groups = blocks.iter().flat_map(|block| {
        ["dependencies", "optionalDependencies"].map(|group| block.fields.get(group))
    });
    let aliases = groups
        .flat_map(texts_by_name)
        .filter(|(_, spec)| matches!(Spec::parse(spec), Spec::Alias { .. }));
    let wanted = HashSet::<_>::from_iter(aliases.map(|(name, spec)| format!("{name}@{spec}")));
    let places = blocks.iter().zip(targets).flat_map(|(block, target)| {
        let patterns = block.patterns.iter().filter(|pattern| wanted.contains(*pattern));
        patterns.map(move |pattern| (split_name(pattern).0, target))
    });
    places.collect()
}

/// The lock file lists no peers, so `--since` skips nothing once the aliases change. That is too
/// much for the common ones that only tell two versions of a package apart.
fn alias_terms(places: &[(&str, &Target)]) -> Option<String> {
    let is_second_version = |name: &str, real: &str| {
        name.strip_prefix(real).is_some_and(|rest| {
            let number = rest.trim_start_matches(['-', 'v']);
            rest == "-cjs" || number.parse::<u32>().is_ok() || rest.is_empty()
        })
    };
    let others = BTreeSet::from_iter(places.iter().filter_map(|&(name, target)| match target {
        Target::Package { name: real, .. } if !is_second_version(name, real) => Some((name, real)),
        Target::Package { .. } | Target::Directory(_) => None,
    }));
    (!others.is_empty()).then(|| fingerprint(&canonical(&others)))
}

fn target(Block { patterns, fields, .. }: &Block) -> Target {
    let patterns = Vec::from_iter(patterns.iter().map(|pattern| split_name(pattern)));
    let specs = Vec::from_iter(patterns.iter().filter_map(|&(_, spec)| spec));
    let resolved = text(fields, "resolved");
    if let Some(path) = specs.iter().find_map(|spec| path_in(spec)).filter(|_| resolved.is_empty())
    {
        return Target::Directory(path.into());
    }
    let aliased = specs.iter().find_map(|spec| match Spec::parse(spec) {
        Spec::Alias { name, .. } => Some(name),
        _ => None,
    });
    let name = aliased.or(patterns.first().map(|&(name, _)| name)).unwrap_or_default();
    let version = text(fields, "version");
    let (url, fragment) = resolved.split_once('#').unwrap_or((resolved, ""));
    let has_type = |(key, value): (&String, &Value)| {
        !ENTRY.names().any(|name| name == key) || value.is_object() == key.ends_with("ependencies")
    };
    let also_needed = |name: &str| fields.get("dependencies").and_then(|all| all.get(name));
    let has_two_ranges = members_of(fields.get("optionalDependencies"))
        .any(|(name, spec)| also_needed(name).is_some_and(|other| other != spec));
    let is_asked_by_url = specs.iter().any(|spec| matches!(Spec::parse(spec), Spec::Elsewhere(_)));
    // The fragment becomes part of a path in Yarn's cache.
    let is_plain = fragment.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let source = if specs.len() < patterns.len() {
        Source::Unreadable(
            "it has a name without a range, which Yarn prefers to the manifest's".into(),
        )
    } else if !fields.iter().all(has_type) {
        Source::Unreadable("a field has the wrong type".into())
    } else if has_two_ranges {
        Source::Unreadable("it asks for one dependency in two ways".into())
    } else if resolved.is_empty() {
        Source::Unreadable("it has no `resolved`, so Yarn would resolve it anew".into())
    } else if is_of_registry(url, name, version) && is_plain && !is_asked_by_url {
        Source::Registry(url.into())
    } else {
        Source::Elsewhere(resolved.into())
    };
    Target::Package { name: name.into(), version: version.into(), source }
}

fn entry(Block { patterns, fields, .. }: &Block, target: &Target, obeys_fragments: bool) -> Entry {
    let Target::Package { name, version, source } = target else {
        let name = patterns.first().map_or("", |pattern| split_name(pattern).0);
        let entry = Entry::new(REGISTRY, name, text(fields, "version"), Source::Member, Vec::new());
        return Entry { faults: unknown_fields(&[ENTRY, DIRECTORY], fields), ..entry };
    };
    let mut files = files_of(name, version, text(fields, "integrity"));
    if obeys_fragments && !fields.contains_key("integrity") && matches!(source, Source::Registry(_))
    {
        let checksum = text(fields, "resolved")
            .split_once('#')
            .and_then(|(_, hex)| Checksum::from_hex("sha1", hex));
        files.push(LockedFile { name: Some(packed_name(name, version)), url: None, checksum });
    }
    let mut entry =
        Entry::new(REGISTRY, name, version, source.clone(), files).on_terms(&canonical(fields));
    let declared = Declared::read(fields, name, Role::Dependency);
    entry.add_claim(Repeated::Yarn(Installed {
        name: name.clone(),
        declared,
        ..Installed::default()
    }));
    Entry { faults: unknown_fields(&[ENTRY], fields), ..entry }
}
