//! The tags of a package's releases, for a package whose own manifest no commit has.

use super::since::numbers_in;
use crate::repo::Repository;
use crate::source::Label;

pub const TAGS: &str = "refs/tags/";

/// The tag that ends in the very version of the package.
pub fn exact_tag(clone: &Repository, label: &Label) -> Option<String> {
    let mut releases = releases(clone, label).into_iter();
    Some(releases.find(|(_, version)| *version == label.version)?.0.into())
}

/// The tag of the latest release that is not later than the package, or else of the first.
pub fn nearest_tag(clone: &Repository, label: &Label) -> Option<String> {
    let is_final = |version: &str| version.chars().all(|c| c.is_ascii_digit() || c == '.');
    let releases = releases(clone, label).into_iter();
    let mut releases = Vec::from_iter(
        releases.map(|(tag, version)| (numbers_in(version), is_final(version), tag)),
    );
    releases.sort();
    let version = numbers_in(&label.version);
    let later = releases.partition_point(|(other, ..)| *other <= version);
    Some(releases.get(later.saturating_sub(1))?.2.into())
}

/// Each tag with its version. Where some have the package's name, the others are not its own.
fn releases<'a>(clone: &'a Repository, label: &Label) -> Vec<(&'a str, &'a str)> {
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let names = [plain(&label.name), plain(label.name.rsplit('/').next().unwrap_or_default())];
    let (mut named, mut unnamed) = (Vec::new(), Vec::new());
    for (name, _) in clone.refs().into_iter().flat_map(|refs| refs.under(TAGS)) {
        let tag = &name[TAGS.len()..];
        let Some((prefix, version)) = split_version(tag) else { continue };
        match &*plain(prefix.strip_suffix(['v', 'V']).unwrap_or(prefix)) {
            "" | "release" | "rel" => unnamed.push((tag, version)),
            prefix if names.iter().any(|name| name == prefix) => named.push((tag, version)),
            _ => {}
        }
    }
    if named.is_empty() { unnamed } else { named }
}

/// A version starts at the first number that a dot follows.
fn split_version(tag: &str) -> Option<(&str, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (dot, _) = tag.match_indices('.').find(|(at, _)| tag[..*at].ends_with(is_digit))?;
    Some(tag.split_at(tag[..dot].trim_end_matches(is_digit).len()))
}
