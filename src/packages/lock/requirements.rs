//! A `requirements.txt`, as pip reads it.

use super::entry::{Entry, LockedFile, Source};
use super::limits::{Refusal, limit_entries};
use crate::packages::checksum::{Checksum, fingerprint};
use crate::policy::Registry;

/// Python's `splitlines` ends a line at each of these, and so ends a comment there.
const LINE_ENDS: [char; 10] =
    ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
/// Options that say where packages come from.
const INDEXES: [&str; 5] = ["-i", "--index-url", "--extra-index-url", "-f", "--find-links"];
/// Other options with a value, and those without one, that add no package.
const SETTINGS: [&str; 4] = ["--trusted-host", "--no-binary", "--only-binary", "--use-feature"];
const SWITCHES: [&str; 4] = ["--no-index", "--require-hashes", "--pre", "--prefer-binary"];
/// A path that ends in one of these is a file, not a directory of the project.
const ARCHIVES: [&str; 12] =
    [".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".tlz", ".lz", ".lzma"];

/// Each entry with its offset.
pub fn parse(text: &str) -> Result<Vec<(usize, Entry)>, Refusal> {
    let lines = logical_lines(text)?;
    let mut indexes = Vec::new();
    let lines = Vec::from_iter(lines.iter().filter(|(_, line)| !read_options(line, &mut indexes)));
    // However many there are, each entry has to change with them.
    let index = fingerprint(&indexes.join(" "));
    let mut entries =
        Vec::from_iter(lines.iter().map(|(offset, line)| (*offset, entry(line, &index))));
    let is_unreadable = |(_, entry): &(_, Entry)| matches!(entry.source, Source::Unreadable(_));
    let is_requirement = |(_, line): &&(_, String)| line.starts_with("-r") || line.contains(">=");
    if !entries.is_empty() && entries.iter().all(is_unreadable) && !lines.iter().any(is_requirement)
    {
        return Err("it is no lock file of Cargo, uv, Poetry, pip or npm".into());
    }
    if let Some(line) = text.lines().take(2).find(|line| names_other_encoding(line)) {
        entries.push((0, Entry::unreadable(Registry::Pypi, line, "it is not in UTF-8")));
    }
    Ok(entries)
}

/// pip obeys `# coding: NAME`, under which a comment may hold a line break.
fn names_other_encoding(line: &str) -> bool {
    let mut names = line.split("coding").skip(1).filter_map(|rest| rest.strip_prefix([':', '=']));
    let is_utf8 = |name: &str| ["utf-8", "utf8"].iter().any(|utf8| name.starts_with(utf8));
    line.starts_with('#') && names.any(|name| !is_utf8(&name.trim().to_lowercase()))
}

/// Joined at backslashes, without comments, and not empty.
fn logical_lines(text: &str) -> Result<Vec<(usize, String)>, Refusal> {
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

/// Whether `line` has only options that add no package.
fn read_options<'a>(line: &'a str, indexes: &mut Vec<&'a str>) -> bool {
    let mut words = line.split(' ');
    while let Some(word) = words.next() {
        let (option, value) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
        if INDEXES.contains(&option) || SETTINGS.contains(&option) {
            let value = value.or_else(|| words.next());
            // After quotes or a backslash, pip may take it for an option.
            if value
                .is_some_and(|value| value.trim_start_matches(['"', '\'', '\\']).starts_with('-'))
            {
                return false;
            }
            indexes.extend(value.filter(|_| INDEXES.contains(&option)));
        } else if !SWITCHES.contains(&word) {
            return false;
        }
    }
    true
}

fn entry(line: &str, index: &str) -> Entry {
    let unreadable = |why| Entry::unreadable(Registry::Pypi, line, why);
    let plain =
        ["-e ", "--editable ", "--editable="].iter().find_map(|flag| line.strip_prefix(flag));
    let plain = plain.unwrap_or(line);
    if ["-r", "--requirement", "-c", "--constraint"].iter().any(|flag| plain.starts_with(flag)) {
        return unreadable("it includes another file");
    }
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
        Entry::new(Registry::Pypi, name, "", Source::Elsewhere(without_markers(url).into()), files)
    } else if let Some(version) = specifier.strip_prefix("==") {
        let version = version.trim_start_matches('=').trim();
        Entry::new(Registry::Pypi, name, version, Source::Registry(index.into()), files)
    } else if name.starts_with('.') || (is_location && rest.starts_with(['/', '\\', ':', '+'])) {
        at_location(location, files)
    } else {
        unreadable("it is not NAME==VERSION")
    }
}

/// For a path or a URL that stands without a name.
fn at_location(location: &str, files: Vec<LockedFile>) -> Entry {
    let path = location.split(['[', ';', '#', '?']).next().unwrap_or_default().to_lowercase();
    // Extras, markers, or a `/.` that pip drops, may follow the name of the file.
    let is_archive = |part: &str| ARCHIVES.iter().any(|suffix| part.trim_end().ends_with(suffix));
    let source = if location.to_lowercase().split(['[', ';', '#', '?', '/', '\\']).any(is_archive) {
        Source::Elsewhere(location.into())
    } else {
        Source::of_directory(location)
    };
    let egg = location.split_once("#egg=").and_then(|(_, egg)| egg.split('&').next());
    let last = path.rsplit('/').next().and_then(|last| last.split('@').next());
    Entry::new(Registry::Pypi, egg.or(last).unwrap_or_default(), "", source, files)
}

fn without_extras(text: &str) -> &str {
    text.strip_prefix('[').and_then(|extras| extras.split_once(']')).map_or(text, |(_, rest)| rest)
}

/// After a URL, only a semicolon beside a space starts the markers.
fn without_markers(text: &str) -> &str {
    let end = ["; ", " ;"].iter().filter_map(|mark| text.find(mark)).min();
    text[..end.unwrap_or(text.len())].trim()
}
