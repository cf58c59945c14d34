//! `uv.lock`, as `uv sync --locked` or `--frozen` obeys it.

use toml::{Table, Value};

use super::members::{Members, workspace_above};
use super::uv_requests::Requests;
use super::wishes::Wishes;
use super::{CHOOSES, DESCRIBES, elsewhere, files_in};
use crate::ecosystem::python::REGISTRY;
use crate::fields::{self, no_claim, proven};
use crate::finding::{Code, Finding};
use crate::lock::toml::{canonical, grouped_tables, tables, text, unknown_keys};
use crate::lock::{
    Checksum, Entry, Format, LockText, LockedFile, Placed, Project, Refusal, Source, fault,
};
use crate::text::quoted;

pub const FORMAT: Format = Format {
    name: "uv.lock",
    has_name: |name| name == "uv.lock",
    recognizes,
    read,
    tables: &[TOP, MANIFEST, PACKAGE, FILE, DEPENDENCY],
};

const IS_FRESH: &str =
    "uv only compares it with the project, to see whether the lock file is current";

const TOP: &fields::Table = &fields::Table {
    name: "the lock file",
    proven: [proven("version"), proven("package"), proven("distribution"), proven("manifest")],
    no_claim: &[
        no_claim(
            &[
                "requires-python",
                "resolution-markers",
                "supported-markers",
                "required-markers",
                "environment-markers",
                "conflicts",
            ],
            CHOOSES,
        ),
        no_claim(&["revision", "options"], IS_FRESH),
    ],
};

const MANIFEST: &fields::Table = &fields::Table {
    name: "[manifest]",
    proven: [proven("build-constraints").except("those that only limit a version")],
    no_claim: &[
        no_claim(
            &[
                "members",
                "requirements",
                "dependency-groups",
                "default-groups",
                "group-requires-python",
            ],
            CHOOSES,
        ),
        no_claim(&["constraints", "overrides", "excludes", "dependency-metadata"], IS_FRESH),
    ],
};

const PACKAGE: &fields::Table = &fields::Table {
    name: "an entry",
    proven: [
        proven("name"),
        proven("version"),
        proven("source"),
        proven("sdist"),
        proven("wheels"),
        proven("metadata").except("all but what it asks of Git"),
    ],
    no_claim: &[no_claim(
        &[
            "dependencies",
            "optional-dependencies",
            "dev-dependencies",
            "dependency-groups",
            "default-groups",
            "group-requires-python",
            "resolution-markers",
            "environment-markers",
        ],
        CHOOSES,
    )],
};

const FILE: &fields::Table = &fields::Table {
    name: "a file",
    proven: [proven("hash"), proven("url"), proven("path"), proven("filename")],
    no_claim: &[no_claim(&["size", "upload-time", "upload_time"], DESCRIBES)],
};

const DEPENDENCY: &fields::Table = &fields::Table {
    name: "a dependency",
    proven: [],
    no_claim: &[no_claim(
        &["name", "version", "source", "extra", "marker"],
        "uv refuses one that leads to no entry",
    )],
};

fn recognizes(lock: &LockText) -> bool {
    lock.toml().is_ok_and(|toml| {
        let has_source = |entry: &Table| entry.get("source").is_some_and(Value::is_table);
        toml.top.get("version").and_then(Value::as_integer) == Some(1)
            && (toml.top.contains_key("requires-python")
                || tables(&toml.top, "package").any(has_source))
    })
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let toml = lock.toml()?;
    if toml.top.get("version").and_then(Value::as_integer) != Some(1) {
        return Err("it is no uv.lock of version 1".into());
    }
    let mut members = Members::of(project)?;
    if let Some(stem) = lock.file_name().strip_suffix(".py.lock") {
        members.wishes = project.read(format!("{stem}.py"))?.as_deref().map(Wishes::of_script);
    }
    // uv still reads the list under its old name.
    let packages = toml.entries(&["package", "distribution"])?;
    let requests = Requests::of(&toml.top, packages.iter().map(|&(_, table)| table));
    let mut entries = Vec::new();
    for (offset, table) in packages {
        let mut entry = entry(table, &members);
        requests.apply(table, &mut entry);
        entries.push(lock.place(offset, members.hold(entry, table)));
    }

    let mut faults = unknown_keys([&toml.top], TOP);
    faults.extend(unknown_keys(tables(&toml.top, "manifest"), MANIFEST));
    let constraints =
        tables(&toml.top, "manifest").flat_map(|manifest| tables(manifest, "build-constraints"));
    faults.extend(constraints.filter_map(build_source));
    faults.extend(workspace_above(project));
    entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| lock.place(0, entry)));
    Ok(entries)
}

fn entry(table: &Table, members: &Members) -> Entry {
    let source = Vec::from_iter(
        tables(table, "source").flatten().map(|(key, value)| (&**key, value.as_str())),
    );
    let source = match source[..] {
        [("registry", Some(url))] => Source::Registry(url.into()),
        [("editable" | "virtual" | "directory", Some(path))] => members.source_of(path),
        _ => elsewhere(table.get("source")),
    };
    let mut entry = super::entry(
        table,
        text(table, "version"),
        source,
        files_in(table, &["sdist", "wheels"], file),
    );
    let groups = ["optional-dependencies", "dev-dependencies", "dependency-groups"];
    let dependencies = tables(table, "dependencies")
        .chain(groups.iter().flat_map(|key| grouped_tables(table, key)));
    entry.faults = [
        unknown_keys([table], PACKAGE),
        unknown_keys(tables(table, "sdist").chain(tables(table, "wheels")), FILE),
        unknown_keys(dependencies, DEPENDENCY),
    ]
    .concat();
    entry
}

fn file(table: &Table) -> Vec<LockedFile> {
    vec![super::file(
        table,
        &["url", "path", "filename"],
        Checksum::from_labelled(text(table, "hash")),
    )]
}

/// uv takes the constraints on build backends from the lock file, with any source that they name.
fn build_source(constraint: &Table) -> Option<Finding> {
    let only_limits = constraint
        .keys()
        .all(|key| ["name", "specifier", "marker", "extras", "hashes"].contains(&&**key));
    let (name, whole) = (text(constraint, "name"), canonical(constraint));
    let message = format!("a build would take {} from {}", quoted(name), quoted(&whole));
    (!only_limits)
        .then(|| fault(Code::UnpinnedSource, message, &format!("build-constraints.{name}"), &whole))
}
