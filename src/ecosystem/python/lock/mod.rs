//! The lock files of Python's installers, and what those in TOML share.

mod git;
mod line;
mod members;
mod options;
mod poetry;
mod pylock;
mod requirements;
mod uv;
mod uv_requests;
mod wishes;

use percent_encoding::percent_decode_str;
use toml::{Table, Value};

use crate::ecosystem::python::REGISTRY;
use crate::lock::toml::{canonical, items, text};
use crate::lock::{Checksum, Entry, Format, LockedFile, Source};

pub const FORMATS: &[Format] = &[uv::FORMAT, poetry::FORMAT, pylock::FORMAT, requirements::FORMAT];

const CHOOSES: &str = "it only chooses among the entries, each of which is checked";
const DESCRIBES: &str = "it changes nothing that is installed";

fn entry(table: &Table, version: &str, mut source: Source, files: Vec<LockedFile>) -> Entry {
    let odd_url = files.iter().find(|file| !has_plain_url(file));
    if odd_url.is_some() && matches!(source, Source::Registry(_)) {
        source = Source::Unreadable("the URL of a file has more than a file's address".into());
    }
    let entry = Entry::new(REGISTRY, text(table, "name"), version, source, files);
    git::pinned_by_table(entry.on_terms(&canonical(table)), table)
}

/// From a fragment, pip takes a further hash that will do, or a directory to build. Another scheme
/// names a repository, whose files no hash binds.
fn has_plain_url(file: &LockedFile) -> bool {
    let Some(url) = &file.url else { return true };
    let (address, fragment) = url.split_once('#').unwrap_or((url, ""));
    let own_hash = file.checksum.as_ref().map(|checksum| checksum.to_string().replace(':', "="));
    ["https://", "http://", "file://"].iter().any(|scheme| address.starts_with(scheme))
        && !["&subdirectory=", "&egg=", "&sha", "&md5="].iter().any(|key| address.contains(key))
        && (fragment.is_empty() || own_hash.is_some_and(|hash| hash == fragment))
}

/// All the strings of a table that describes a source, so that a fingerprint covers each of them.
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
    let files = keys.iter().flat_map(|key| items(table, key));
    files.flat_map(|file| read(file.as_table().unwrap_or(&Table::new()))).collect()
}

/// Its name is at the end of the first of `keys` that it has.
fn file(table: &Table, keys: &[&str], checksum: Option<Checksum>) -> LockedFile {
    let first_of =
        |keys: &[&str]| keys.iter().map(|key| text(table, key)).find(|text| !text.is_empty());
    let name = first_of(keys).and_then(|location| {
        let last = location.split(['#', '?']).next()?.rsplit(['/', '\\']).next()?;
        Some(percent_decode_str(last).decode_utf8_lossy().into_owned())
    });
    LockedFile { name, url: first_of(&["url"]).map(String::from), checksum }
}

/// Of `NAME-VERSION-TAGS.whl` or `NAME-VERSION.tar.gz`.
fn version_in(name: &str) -> Option<&str> {
    match name.strip_suffix(".whl") {
        Some(stem) => stem.split('-').nth(1),
        None => name.strip_suffix(".tar.gz").or(name.strip_suffix(".zip"))?.rsplit('-').next(),
    }
}
