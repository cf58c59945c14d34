//! `Cargo.lock`, `uv.lock`, `poetry.lock` and `pylock.toml`.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use super::entry::{Entry, LockedFile, Source};
use super::limits::{Refusal, limit_entries};
use crate::packages::checksum::Checksum;
use crate::policy::Registry;

#[derive(Deserialize)]
struct Lock {
    /// uv still reads its old name.
    #[serde(default, alias = "distribution")]
    package: Vec<Spanned<Table>>,
    /// Cargo reads it as one more package.
    root: Option<Spanned<Table>>,
    #[serde(default)]
    packages: Vec<Spanned<Table>>,
    #[serde(default)]
    metadata: Table,
    version: Option<i64>,
    #[serde(rename = "lock-version")]
    lock_version: Option<String>,
    #[serde(rename = "requires-python")]
    requires_python: Option<String>,
}

/// Each entry with its offset.
pub fn parse(text: &str) -> Result<Vec<(usize, Entry)>, Refusal> {
    let mut lock: Lock = toml::from_str(text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start).min(text.len())];
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        format!("it is not the TOML of a lock file: on line {line}, {}", error.message())
    })?;
    lock.package.extend(lock.root.take());
    let Lock { package, packages, metadata, version, lock_version, requires_python, .. } = &lock;
    let is_of_uv =
        |entry: &Spanned<Table>| entry.get_ref().get("source").is_some_and(Value::is_table);
    let is_of_cargo = |entry: &Spanned<Table>| {
        const KEYS: [&str; 6] =
            ["name", "version", "source", "checksum", "dependencies", "replace"];
        entry.get_ref().keys().all(|key| KEYS.contains(&&**key))
    };
    // An installer would read the list, the sources or the checksums that we do not.
    if (!package.is_empty() && (!packages.is_empty() || lock_version.is_some()))
        || (metadata.contains_key("content-hash") && version.is_some())
        || has_stray_checksum(package, metadata)
    {
        return Err("it mixes the formats of several lock files".into());
    }
    let (tables, read): (_, fn(&Table, &Table) -> Entry) = match lock_version {
        Some(version) if version.split('.').next() == Some("1") => (packages, pylock),
        Some(_) => return Err("its lock-version is not 1".into()),
        None if !packages.is_empty() => return Err("it has no lock-version".into()),
        None if metadata.contains_key("content-hash") => (package, poetry),
        None if *version == Some(1)
            && (requires_python.is_some() || package.iter().any(is_of_uv)) =>
        {
            (package, uv)
        }
        None if package.iter().any(is_of_cargo) => (package, cargo),
        None => return Err("it is TOML, but no whole lock file of Cargo, uv, Poetry or pip".into()),
    };
    limit_entries(tables.len())?;
    let located = |table: &Spanned<Table>| {
        (offset_of_name(text, table.span().start), read(table.get_ref(), metadata))
    };
    Ok(tables.iter().map(located).collect())
}

/// Where Cargo kept a package's checksum until 1.40, in `[metadata]`.
fn checksum_key(table: &Table) -> String {
    let [name, version, source] = ["name", "version", "source"].map(|key| text(table, key));
    format!("checksum {name} {version} ({source})")
}

/// Cargo prefers one in `[metadata]` to the entry's own, and takes other spellings of its key.
fn has_stray_checksum(packages: &[Spanned<Table>], metadata: &Table) -> bool {
    let mut keys =
        HashSet::<&String>::from_iter(metadata.keys().filter(|key| key.starts_with("checksum ")));
    for table in packages.iter().map(Spanned::get_ref).filter(|it| !it.contains_key("checksum")) {
        keys.remove(&checksum_key(table));
    }
    !keys.is_empty()
}

/// The line after `[[package]]` says more than that header does.
fn offset_of_name(text: &str, header: usize) -> usize {
    let rest = text.get(header..).unwrap_or_default();
    let first = rest.get(..rest.floor_char_boundary(100)).and_then(|start| start.find('\n'));
    match first.filter(|&end| rest[end..].trim_start().starts_with("name")) {
        Some(end) => header + end + 1,
        None => header,
    }
}

/// Empty if it is absent, or no string.
fn text<'a>(table: &'a Table, key: &str) -> &'a str {
    table.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn cargo(table: &Table, metadata: &Table) -> Entry {
    let [name, version, source] = ["name", "version", "source"].map(|key| text(table, key));
    let checksum = match text(table, "checksum") {
        "" => text(metadata, &checksum_key(table)),
        checksum => checksum,
    };
    let source = match source.split_once('+') {
        Some(("registry" | "sparse", _)) => Source::Registry(source.into()),
        _ if !source.is_empty() => Source::Elsewhere(source.into()),
        _ if table.contains_key("source") || table.contains_key("checksum") => {
            Source::Unreadable("it does not say where it is from".into())
        }
        _ => Source::Member,
    };
    let name_of_file = Some(format!("{name}-{version}.crate"));
    let file = LockedFile {
        name: name_of_file,
        url: None,
        checksum: Checksum::from_hex("sha256", checksum),
    };
    Entry::new(Registry::Cargo, name, version, source, vec![file])
}

fn uv(table: &Table, _: &Table) -> Entry {
    let source = table.get("source").and_then(Value::as_table);
    let source = source
        .map(|source| Vec::from_iter(source.iter().map(|(key, value)| (&**key, value.as_str()))));
    let source = match source.as_deref() {
        Some([("registry", Some(url))]) => Source::Registry((*url).into()),
        Some([("editable" | "virtual" | "directory", Some(path))]) => Source::of_directory(path),
        _ => elsewhere(table.get("source")),
    };
    python(table, source, files_in(table, &["sdist", "wheels"], uv_file))
}

fn poetry(table: &Table, metadata: &Table) -> Entry {
    let source = match table.get("source").map(Value::as_table) {
        None => Source::Registry(String::new()),
        Some(Some(source)) if text(source, "type") == "legacy" => {
            Source::Registry(text(source, "url").into())
        }
        Some(Some(source)) if text(source, "type") == "directory" => {
            Source::of_directory(text(source, "url"))
        }
        Some(_) => elsewhere(table.get("source")),
    };
    let files = match metadata.get("files") {
        // Where Poetry kept them until 1.3. It looks there last.
        Some(Value::Table(by_name))
            if !table.contains_key("files") && !metadata.contains_key("hashes") =>
        {
            files_in(by_name, &[text(table, "name")], poetry_file)
        }
        _ => files_in(table, &["files"], poetry_file),
    };
    python(table, source, files)
}

fn pylock(table: &Table, _: &Table) -> Entry {
    let files = files_in(table, &["sdist", "wheels", "archive"], pylock_file);
    let direct = Vec::from_iter(
        ["vcs", "archive", "directory"].iter().filter_map(|key| Some((*key, table.get(*key)?))),
    );
    let source = match direct[..] {
        [] => Source::Registry(text(table, "index").into()),
        [("directory", Value::Table(directory))] if files.is_empty() => {
            Source::of_directory(text(directory, "path"))
        }
        [(_, source)] => elsewhere(Some(source)),
        _ => Source::Unreadable("it has several sources".into()),
    };
    python(table, source, files)
}

fn python(table: &Table, source: Source, files: Vec<LockedFile>) -> Entry {
    Entry::new(Registry::Pypi, text(table, "name"), text(table, "version"), source, files)
}

/// All the strings of a table that describes a source, so that a pin covers each of them.
fn elsewhere(source: Option<&Value>) -> Source {
    let strings = source.and_then(Value::as_table).into_iter().flatten();
    let strings = strings.filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?)));
    let mut strings = Vec::from_iter(strings);
    strings.sort();
    if strings.is_empty() {
        return Source::Unreadable("it does not say where it is from".into());
    }
    Source::Elsewhere(strings.join(","))
}

/// Under each key is one file or a list of them. One that cannot be read has no checksum.
fn files_in(table: &Table, keys: &[&str], read: fn(&Table) -> Vec<LockedFile>) -> Vec<LockedFile> {
    let values = keys.iter().filter_map(|&key| table.get(key));
    let files =
        values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), |list| list));
    files.flat_map(|file| read(file.as_table().unwrap_or(&Table::new()))).collect()
}

// Each format has only its own keys: a checksum under another's binds no installer.

fn uv_file(file: &Table) -> Vec<LockedFile> {
    let checksum = Checksum::from_labelled(text(file, "hash"));
    vec![python_file(file, &["url", "path", "filename"], checksum)]
}

fn poetry_file(file: &Table) -> Vec<LockedFile> {
    vec![python_file(file, &["file"], Checksum::from_labelled(text(file, "hash")))]
}

/// Once for each of its hashes, since an installer may be content with any one.
fn pylock_file(file: &Table) -> Vec<LockedFile> {
    let hashes = file.get("hashes").and_then(Value::as_table).into_iter().flatten();
    let mut checksums =
        Vec::from_iter(hashes.map(|(algorithm, hex)| Checksum::from_hex(algorithm, hex.as_str()?)));
    if checksums.is_empty() {
        checksums.push(None);
    }
    checksums.into_iter().map(|one| python_file(file, &["name", "url", "path"], one)).collect()
}

/// Its name is at the end of the first of `keys` that it has.
fn python_file(file: &Table, keys: &[&str], checksum: Option<Checksum>) -> LockedFile {
    let first_of =
        |keys: &[&str]| keys.iter().map(|key| text(file, key)).find(|text| !text.is_empty());
    let name = first_of(keys).and_then(|location| {
        let last = location.split(['#', '?']).next()?.rsplit(['/', '\\']).next()?;
        Some(percent_decode_str(last).decode_utf8_lossy().into_owned())
    });
    LockedFile { name, url: first_of(&["url"]).map(String::from), checksum }
}
