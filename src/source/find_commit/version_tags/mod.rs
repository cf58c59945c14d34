//! Finds the tags that spell a version, such as `v1.2`, `app@1.2` and `R_1_2` for 1.2.

mod index;

use std::collections::BTreeSet;
use std::ops::Range;

pub use self::index::{Closeness, MAX_TAGS_SHOWN, Naming, tags_on};
use self::index::{Spelling, spellings};
use crate::repo::{ObjectId, Repository};
use crate::source::package::{Label, Package, Versioning};

const TAGS: &str = "refs/tags/";
/// Words before a version that name no project.
const MARKERS: [&str; 8] = ["v", "r", "ver", "version", "rel", "release", "releases", "tag"];
/// Words after a number that make it another version, unlike `src` or `orig`.
const STAGES: [&str; 10] =
    ["a", "b", "rc", "pre", "preview", "dev", "post", "next", "snapshot", "p"];

pub struct VersionTag {
    pub name: String,
    pub commit: ObjectId,
    pub naming: Naming,
    pub closeness: Closeness,
}

/// The tags of the package's version, one for each commit: those of its name, then those without a
/// name, then the rest. Only the closest count, so `1.2-src` does not beside `1.2`.
pub fn tags_of_version(repos: &[Repository], package: &dyn Package) -> Vec<VersionTag> {
    let (Label { name, version, .. }, versioning) = (package.label(), package.versioning());
    let find = |version: &str| {
        let normal = (versioning.normal)(version);
        let own = normal.as_deref().map(|normal| (versioning, normal));
        tags_of(repos, &tokens(name), &tokens(normal.as_deref().unwrap_or(version)), own)
    };
    let found = find(version);
    match version.split_once('+') {
        Some((without_build, _)) if found.is_empty() => find(without_build),
        _ => found,
    }
}

/// The version in the name of a file or a directory, such as `app-1.2-src.zip`, and its tags.
/// Where `app-1.2` or `v1.2` is a tag, `lib-1.2` is another project's.
pub fn tags_in_name(repos: &[Repository], name: &str) -> Vec<VersionTag> {
    let tokens = tokens(name);
    let mut found =
        versions_in(&tokens).into_iter().map(|(name, version)| tags_of(repos, name, version, None));
    let mut tags = found.find(|tags| !tags.is_empty()).unwrap_or_default();
    if tags.iter().any(|tag| tag.naming != Naming::Other) {
        tags.retain(|tag| tag.naming != Naming::Other);
    }
    tags
}

/// Whether both names hold a version, and not the same one.
pub fn names_disagree(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(tokens);
    let [a, b] = [&a, &b].map(|name| {
        BTreeSet::from_iter(versions_in(name).iter().map(|(_, version)| meaning(version)))
    });
    !a.is_empty() && !b.is_empty() && a.is_disjoint(&b)
}

/// The tag that someone who typed `revision` most likely meant.
pub fn nearest_tag(repos: &[Repository], revision: &str) -> Option<String> {
    if let Some(tag) = tags_in_name(repos, revision).into_iter().next() {
        return Some(tag.name);
    }
    let refs = repos.iter().filter_map(|repo| repo.refs().ok());
    let names: Vec<_> =
        refs.flat_map(|refs| refs.under(TAGS)).map(|(name, _)| &name[TAGS.len()..]).collect();
    similar::get_close_matches(revision, &names, 1, 0.7).pop().map(String::from)
}

fn tags_of(
    repos: &[Repository],
    name: &[Token],
    version: &[Token],
    own: Option<(Versioning, &str)>,
) -> Vec<VersionTag> {
    let (name, version) = (project_in(name), meaning(version));
    let mut found =
        Vec::from_iter(repos.iter().flat_map(|repo| spellings(repo, &name, &version, own)));
    found.sort();
    let Some(first) = repos.first() else { return Vec::new() };
    let mut reader = first.reader(1).backed_by(repos);
    let (mut tags, mut seen, mut closest) = (Vec::new(), BTreeSet::new(), None);
    for Spelling { closeness, naming, name, object } in found {
        // If a tag that is yet to be fetched were left out, the search would ask for all history.
        let unfetched = (first.is_thin() && !reader.has(object)).then_some(object);
        if let Some(commit) = reader.peel_to_commit(object).ok().or(unfetched)
            && closeness == *closest.get_or_insert(closeness)
            && seen.insert(commit)
        {
            tags.push(VersionTag { name, commit, naming, closeness });
        }
    }
    tags
}

/// Each part of a tag that can be read as its version, with or without the words that follow it.
fn versions_of_tag(tag: &[Token]) -> Vec<Range<usize>> {
    let last = tag.iter().rposition(|token| token.is_number() || token.is_stage());
    let ends = BTreeSet::from_iter(last.into_iter().flat_map(|last| [last + 1, tag.len()]));
    starts(tag).into_iter().flat_map(|start| ends.iter().map(move |&end| start..end)).collect()
}

/// The ways to read a name as a project and its version, the likelier first.
fn versions_in(name: &[Token]) -> Vec<(&[Token], &[Token])> {
    let mut readings = Vec::new();
    for start in starts(name) {
        let first_separator = name.get(start + 1).and_then(|next| next.separator);
        let goes_on = |pair: &[Token]| match pair[1].separator {
            None => true,
            // The last number of `1.2-1` counts packagings of 1.2.
            separator if pair[0].is_number() && pair[1].is_number() => {
                separator == Some('.') || separator == first_separator
            }
            Some(separator) => {
                "._-~".contains(separator) && (pair[1].is_number() || pair[1].is_stage())
            }
        };
        let end = start + 1 + name[start..].windows(2).take_while(|pair| goes_on(pair)).count();
        // A word that we do not know may be a part of it, as in `1.2-canary.3`.
        let has_word =
            name.get(end).is_some_and(|next| next.separator == Some('-') && !next.is_number());
        let longest = if has_word { name.len().min(end + 3) } else { end };
        readings.extend((end..=longest).rev().map(|end| (&name[..start], &name[start..end])));
    }
    readings
}

/// The places at which a version can begin. That is not at the 2 of `bzip2` or of `v1.2.3`.
fn starts(tokens: &[Token]) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut is_inside_version = false;
    for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.is_number()) {
        let next =
            tokens.get(at + 1).filter(|next| next.is_number()).and_then(|next| next.separator);
        let is_start = match at.checked_sub(1).map(|before| &tokens[before]) {
            None => true,
            Some(before) if is_inside_version || before.is_number() => {
                token.separator != Some('.') && next == Some('.')
            }
            Some(before) => {
                token.separator.is_some()
                    || MARKERS.contains(&&*before.text)
                    || matches!(next, Some('.' | '_'))
            }
        };
        if is_start {
            starts.push(at);
            is_inside_version |= next.is_some();
        }
    }
    starts
}

/// The same for all spellings of a version. `1.2.0` is `1.2`.
fn meaning(version: &[Token]) -> Vec<&str> {
    let (mut numbers, rest) =
        version.split_at(version.iter().take_while(|token| token.is_number()).count());
    while let [before @ .., last] = numbers
        && last.text == "0"
        && !before.is_empty()
    {
        numbers = before;
    }
    numbers.iter().chain(rest).map(|token| token.text.as_str()).collect()
}

fn project_in(prefix: &[Token]) -> Vec<&str> {
    prefix.iter().map(|token| token.text.as_str()).filter(|word| !MARKERS.contains(word)).collect()
}

/// A number without leading zeros, or a word in lower case.
struct Token {
    text: String,
    /// Where it starts in the name.
    offset: usize,
    /// The character between it and the token before, if any.
    separator: Option<char>,
}

impl Token {
    fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Also the `w` of `1.1.1w`.
    fn is_stage(&self) -> bool {
        self.separator.is_none() || STAGES.contains(&&*self.text)
    }
}

fn tokens(name: &str) -> Vec<Token> {
    /// No version lies further into a name.
    const MAX_TOKENS: usize = 64;
    let (mut tokens, mut text) = (Vec::new(), name);
    while let Some(start) = text.find(char::is_alphanumeric).filter(|_| tokens.len() < MAX_TOKENS) {
        let (gap, rest) = text.split_at(start);
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let len = rest.find(|c: char| !c.is_alphanumeric() || c.is_ascii_digit() != is_number);
        let word;
        (word, text) = rest.split_at(len.unwrap_or(rest.len()));
        let word = match word.to_lowercase().trim_start_matches('0') {
            "" => "0",
            "alpha" => "a",
            "beta" => "b",
            word => word,
        }
        .to_owned();
        tokens.push(Token {
            text: word,
            offset: name.len() - rest.len(),
            separator: gap.chars().next_back(),
        });
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_tag_of(tag: &str, name: &str) -> bool {
        let (tag, name) = (tokens(tag), tokens(name));
        versions_in(&name).iter().any(|(_, version)| {
            versions_of_tag(&tag).into_iter().any(|own| meaning(&tag[own]) == meaning(version))
        })
    }

    #[test]
    fn a_version_is_found_in_each_usual_spelling() {
        for tag in [
            "v1.2", "1.2", "app-1.2", "app@1.2", "app/v1.2", "R_1_2", "V1.2.0", "rel1_2", "1.2-npm",
        ] {
            for name in [
                "app-1.2",
                "v1.2.zip",
                "app_1.2.orig.tar.gz",
                "libxml2-1.2-src.tar.bz2",
                "app-1.2-1.tar",
            ] {
                assert!(is_tag_of(tag, name), "{tag} {name}");
            }
        }
        assert!(is_tag_of("2024.08.30", "app-2024.8.30.tar.gz"));
        assert!(is_tag_of("v1.2.0-beta.1", "app-1.2b1.tar.gz"));
        assert!(is_tag_of("v1.2-canary.3", "app-1.2-canary.3.tgz"));
        assert!(is_tag_of("OpenSSL_1_1_1w", "openssl-1.1.1w.tar.gz"));
        assert!(is_tag_of("sha-1-v0.9.8", "sha-1-0.9.8.crate"));
    }

    #[test]
    fn a_near_version_is_another() {
        for tag in [
            "v1.20",
            "v0.1.2",
            "v1.2.1",
            "v11.2",
            "v1.2-rc1",
            "v1.2-beta",
            "v1.2a",
            "R_3_1_2",
            "v12",
            "x",
        ] {
            assert!(!is_tag_of(tag, "app-1.2.tar.gz"), "{tag}");
        }
        assert!(!is_tag_of("v1.2", "app-1.2-rc1.tar.gz"));
        assert!(!is_tag_of("v2", "bzip2.tar.bz2"));
        assert!(!is_tag_of("v2.0-rc1", "app-1.tar"));
    }
}
