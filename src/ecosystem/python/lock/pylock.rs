//! `pylock.toml`, of PEP 751.

use toml::{Table, Value};

use super::{CHOOSES, DESCRIBES, elsewhere, files_in, version_in};
use crate::ecosystem::python::REGISTRY;
use crate::fields::{self, no_claim, proven};
use crate::lock::toml::{tables, text, unknown_keys};
use crate::lock::{
    Checksum, Entry, Format, LockText, LockedFile, Placed, Project, Refusal, Source, joined,
};

pub const FORMAT: Format = Format {
    name: "pylock.toml",
    has_name: |name| name.starts_with("pylock.") && name.ends_with(".toml"),
    recognizes: |lock| {
        lock.toml().is_ok_and(|toml| {
            ["lock-version", "packages"].iter().any(|key| toml.top.contains_key(*key))
        })
    },
    read,
    tables: &[TOP, PACKAGE, FILE, DIRECTORY, DIRECT],
};

const OF_A_TOOL: &str = "the format forbids it to change what is installed";

const TOP: &fields::Table = &fields::Table {
    name: "the lock file",
    proven: [proven("lock-version"), proven("packages")],
    no_claim: &[
        no_claim(
            &["environments", "requires-python", "extras", "dependency-groups", "default-groups"],
            CHOOSES,
        ),
        no_claim(&["created-by"], DESCRIBES),
        no_claim(&["tool"], OF_A_TOOL),
    ],
};

const PACKAGE: &fields::Table = &fields::Table {
    name: "an entry",
    proven: [
        proven("name"),
        proven("version").optional("the name of a file has it"),
        proven("sdist"),
        proven("wheels"),
        proven("directory"),
        proven("archive"),
        proven("vcs"),
    ],
    no_claim: &[
        no_claim(&["marker", "requires-python"], CHOOSES),
        no_claim(&["dependencies", "index", "attestation-identities"], DESCRIBES),
        no_claim(&["tool"], OF_A_TOOL),
    ],
};

const FILE: &fields::Table = &fields::Table {
    name: "a file",
    proven: [proven("hashes"), proven("name"), proven("url"), proven("path")],
    no_claim: &[no_claim(&["size", "upload-time", "upload_time"], DESCRIBES)],
};

const DIRECTORY: &fields::Table = &fields::Table {
    name: "a directory",
    proven: [proven("path"), proven("subdirectory")],
    no_claim: &[no_claim(&["editable"], "it only links the directory in place of copying it")],
};

const DIRECT: &fields::Table = &fields::Table {
    name: "an archive or a repository",
    proven: [
        proven("type"),
        proven("url"),
        proven("path"),
        proven("subdirectory"),
        proven("hashes"),
        proven("requested-revision"),
        proven("commit-id"),
    ],
    no_claim: &[no_claim(&["size", "upload-time", "upload_time"], DESCRIBES)],
};

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let toml = lock.toml()?;
    if text(&toml.top, "lock-version").split('.').next() != Some("1") {
        return Err("it has no lock-version 1".into());
    }
    let packages = toml.entries(&["packages"])?.into_iter();
    let placed = packages.map(|(offset, table)| lock.place(offset, entry(table, project)));
    let whole = Entry::of_project(REGISTRY, unknown_keys([&toml.top], TOP));
    Ok(placed.chain(whole.map(|entry| lock.place(0, entry))).collect())
}

fn entry(table: &Table, project: &Project) -> Entry {
    let files = files_in(table, &["sdist", "wheels", "archive"], file);
    let downloads = || tables(table, "sdist").chain(tables(table, "wheels"));
    let direct = Vec::from_iter(
        ["vcs", "archive", "directory"].iter().filter_map(|key| Some((*key, table.get(*key)?))),
    );
    let source = match direct[..] {
        // No hash binds a directory, which pip would build.
        [] if downloads().any(|file| is_directory(file, project)) => {
            Source::Unreadable("a file of it is a directory".into())
        }
        [] => Source::Registry(text(table, "index").into()),
        [("directory", Value::Table(directory))] if files.is_empty() => {
            match text(directory, "subdirectory") {
                "" => project.place(text(directory, "path")),
                below => project.place(&joined(text(directory, "path"), below)),
            }
        }
        [(_, source)] => elsewhere(Some(source)),
        _ => Source::Unreadable("it has several sources".into()),
    };
    let named = files.iter().find_map(|file| version_in(file.name.as_deref()?));
    let is_of_registry = matches!(source, Source::Registry(_));
    let version = table
        .get("version")
        .and_then(Value::as_str)
        .or(named.filter(|_| is_of_registry))
        .unwrap_or_default()
        .to_owned();
    let mut entry = super::entry(table, &version, source, files);
    entry.faults = [
        unknown_keys([table], PACKAGE),
        unknown_keys(downloads(), FILE),
        unknown_keys(tables(table, "directory"), DIRECTORY),
        unknown_keys(tables(table, "archive").chain(tables(table, "vcs")), DIRECT),
    ]
    .concat();
    entry
}

/// Once for each of its hashes, since an installer may be content with any one.
fn file(table: &Table) -> Vec<LockedFile> {
    let hashes = tables(table, "hashes").flatten();
    let mut checksums =
        Vec::from_iter(hashes.map(|(algorithm, hex)| Checksum::from_hex(algorithm, hex.as_str()?)));
    // uv ignores a hash under any other key, and then checks none.
    let binds = |key: &String| ["sha256", "sha384", "sha512"].contains(&&**key);
    if !tables(table, "hashes").flat_map(Table::keys).any(binds) {
        checksums.push(None);
    }
    checksums.into_iter().map(|one| super::file(table, &["name", "url", "path"], one)).collect()
}

fn is_directory(file: &Table, project: &Project) -> bool {
    let path = file.get("path").and_then(Value::as_str);
    let paths = path.into_iter().chain(text(file, "url").strip_prefix("file://"));
    paths.filter_map(|path| project.find(path)).any(|path| path.is_dir())
}
