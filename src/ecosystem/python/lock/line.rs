//! The lines of a `requirements.txt` as pip reads them, and the requirement on one.

use super::git::pinned_by_url;
use crate::ecosystem::python::REGISTRY;
use crate::lock::{Checksum, Entry, LockedFile, Project, Refusal, Source, limit_entries};

/// Python's `splitlines` ends a line at each of these, and so ends a comment there.
const LINE_ENDS: [char; 10] =
    ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
/// A path that ends in one of these is a file, not a directory of the project.
const ARCHIVES: [&str; 12] =
    [".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".tlz", ".lz", ".lzma"];

/// pip obeys `# coding: NAME`, under which a comment may hold a line break.
pub fn names_other_encoding(line: &str) -> bool {
    let mut names = line.split("coding").skip(1).filter_map(|rest| rest.strip_prefix([':', '=']));
    let is_utf8 = |name: &str| ["utf-8", "utf8"].iter().any(|utf8| name.starts_with(utf8));
    line.starts_with('#') && names.any(|name| !is_utf8(&name.trim().to_lowercase()))
}

/// Whether installers differ on where a comment or a word of `text` ends.
pub fn is_ambiguous(text: &str) -> bool {
    text.contains(|c: char| (c.is_control() || c.is_whitespace()) && !" \t\r\n".contains(c))
        || text.split(['\r', '\n']).any(|line| line.contains('#') && line.ends_with('\\'))
}

/// Joined at backslashes, without comments, and not empty.
pub fn logical_lines(text: &str) -> Result<Vec<(usize, String)>, Refusal> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    let (mut offset, mut continues) = (0, false);
    for whole in text.split_inclusive(LINE_ENDS) {
        let start = offset;
        offset += whole.len();
        if whole == "\n" && text[..start].ends_with('\r') {
            continue;
        }
        let line = whole.trim_end_matches(LINE_ENDS);
        let line = if line.trim_start().starts_with('#') { "" } else { line };
        let part = if line.ends_with('\\') { line.trim_matches('\\') } else { line };
        match lines.last_mut().filter(|_| continues) {
            Some((_, joined)) => *joined += part,
            None if line.trim().is_empty() => {}
            None => lines.push((start, part.into())),
        }
        limit_entries(lines.len())?;
        // pip lets a comment go on after a backslash, but uv installs what stands on the next line.
        continues =
            line.ends_with('\\') && !line.split_whitespace().any(|word| word.starts_with('#'));
    }
    for (_, line) in &mut lines {
        let words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        *line = Vec::from_iter(words).join(" ");
    }
    lines.retain(|(_, line)| !line.is_empty());
    Ok(lines)
}

pub fn entry(line: &str, project: &Project) -> Entry {
    let unreadable = |why| Entry::unreadable(REGISTRY, line, why);
    let plain = editable(line).unwrap_or(line);
    let (requirement, options) = plain.split_at(plain.find(" -").unwrap_or(plain.len()));
    let mut files = Vec::new();
    let mut options = options.split([' ', '=']).filter(|word| !word.is_empty());
    while let Some(option) = options.next() {
        let Some(hash) = options.next().filter(|_| option == "--hash") else {
            return unreadable("it has an option other than --hash");
        };
        files.push(LockedFile { checksum: Checksum::from_labelled(hash), ..LockedFile::default() });
    }

    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let rest = requirement.trim_start_matches(is_in_name);
    let name = &requirement[..requirement.len() - rest.len()];
    let rest = without_extras(rest.trim_start()).trim_start();
    let specifier = rest.split(';').next().unwrap_or_default().trim_matches([' ', '(', ')']);
    let location = without_markers(requirement);
    let is_location = location.contains(['/', '\\']) && !location.contains([' ', '<', '>']);
    if name.starts_with('-') {
        unreadable("it is an option that is not known")
    } else if let Some(url) = rest.strip_prefix('@') {
        let url = without_markers(url);
        let entry = Entry::new(REGISTRY, name, "", Source::Elsewhere(url.into()), files);
        pinned_by_url(entry, Some(name), url)
    } else if let Some(version) = specifier.strip_prefix("==") {
        let version = version.trim_start_matches('=').trim();
        Entry::new(REGISTRY, name, version, Source::Registry(String::new()), files)
    } else if name.starts_with('.') || (is_location && rest.starts_with(['/', '\\', ':', '+'])) {
        pinned_by_url(at_location(location, files, project), None, location)
    } else {
        unreadable("it is not NAME==VERSION")
    }
}

/// For a path or a URL that stands without a name.
fn at_location(location: &str, files: Vec<LockedFile>, project: &Project) -> Entry {
    let path = location.split(['[', ';', '#', '?']).next().unwrap_or_default().to_lowercase();
    let source = if is_archive(location) {
        Source::Elsewhere(location.into())
    } else {
        directory(location, project)
    };
    let egg = location.split_once("#egg=").and_then(|(_, egg)| egg.split('&').next());
    let last = path.rsplit('/').next().and_then(|last| last.split('@').next());
    Entry::new(REGISTRY, egg.or(last).unwrap_or_default(), "", source, files)
}

/// Extras, markers, or a `/.` that pip drops, may follow the name of the file.
pub fn is_archive(location: &str) -> bool {
    let has_suffix = |part: &str| ARCHIVES.iter().any(|suffix| part.trim_end().ends_with(suffix));
    location.to_lowercase().split(['[', ';', '#', '?', '/', '\\']).any(has_suffix)
}

/// pip drops the extras after a path, and builds the `subdirectory` that a fragment names.
fn directory(location: &str, project: &Project) -> Source {
    let path = location.split(['[', ';']).next().unwrap_or_default();
    let is_inside = [location, path].iter().all(|path| project.place(path) == Source::Member);
    if is_inside && !location.contains("subdirectory=") && !location.contains(['"', '\'']) {
        Source::Member
    } else {
        Source::Elsewhere(location.into())
    }
}

/// What follows `-e`.
pub fn editable(line: &str) -> Option<&str> {
    ["-e ", "--editable ", "--editable="].iter().find_map(|flag| line.strip_prefix(flag))
}

fn without_extras(text: &str) -> &str {
    text.strip_prefix('[').and_then(|extras| extras.split_once(']')).map_or(text, |(_, rest)| rest)
}

/// After a URL, only a semicolon beside a space starts the markers.
fn without_markers(text: &str) -> &str {
    let end = ["; ", " ;"].iter().filter_map(|mark| text.find(mark)).min();
    text[..end.unwrap_or(text.len())].trim()
}
