//! What npm makes of a URL, and of the text that asks for a dependency.

use semver::{Version, VersionReq};

use crate::clones::RepoUrl;
use crate::lock::{joined, normalized};

/// npm reads a URL on one of these as a Git repository, and then ignores the checksum.
const GIT_HOSTS: [&str; 5] =
    ["github.com", "gist.github.com", "gitlab.com", "bitbucket.org", "git.sr.ht"];

/// What a manifest asks for under a dependency's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spec<'a> {
    /// A range of versions, or a tag, of the package of that name.
    Range(&'a str),
    /// Another package under that name.
    Alias {
        name: &'a str,
        range: &'a str,
    },
    Directory(&'a str),
    /// Git, a URL or an archive on disk.
    Elsewhere(&'a str),
}

impl<'a> Spec<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let lower = text.to_ascii_lowercase();
        // npm takes any character for the dot in `tar.gz`.
        let is_archive = [".tar", ".tgz"].iter().any(|suffix| lower.ends_with(suffix))
            || lower
                .strip_suffix("gz")
                .and_then(|stem| stem.get(..stem.len().checked_sub(1)?))
                .is_some_and(|stem| stem.ends_with(".tar"));
        if lower.starts_with("npm:") {
            let alias = &text[4..];
            let split = alias.rsplit_once('@').filter(|(name, _)| !name.is_empty());
            let (name, range) = split.unwrap_or((alias, "*"));
            Self::Alias { name, range }
        } else if is_archive {
            Self::Elsewhere(text)
        } else if lower.starts_with("file:") {
            Self::Directory(&text[5..])
        } else if text.starts_with(['.', '/'])
            || (!text.contains([':', '#']) && text.matches('/').count() > 1)
        {
            Self::Directory(text)
        } else if text.contains([':', '/']) {
            Self::Elsewhere(text)
        } else {
            Self::Range(if text.is_empty() { "*" } else { text })
        }
    }

    /// Whether a version decides if it is met. Then another entry would have another version, which
    /// `npm ci` refuses; for any other spec, npm replaces an entry without a word.
    pub fn is_range(self) -> bool {
        match self {
            Self::Range(range) | Self::Alias { range, .. } => satisfies("", range).is_some(),
            Self::Directory(_) | Self::Elsewhere(_) => false,
        }
    }
}

/// The name in `NAME@REST`, and the rest if there is one.
pub fn split_name(text: &str) -> (&str, Option<&str>) {
    match text.match_indices('@').find(|&(at, _)| at > 0) {
        Some((at, _)) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

/// Whether npm is content with `version`. `None` for a tag, which any version may have had.
pub fn satisfies(version: &str, range: &str) -> Option<bool> {
    let ranges = Vec::from_iter(range.split("||").filter_map(requirement));
    let version = Version::parse(version.trim_start_matches(['v', '=']));
    let matches = version.is_ok_and(|version| ranges.iter().any(|range| range.matches(&version)));
    (!ranges.is_empty()).then_some(matches || range == "*")
}

/// Whether `source`, of an entry, is what `spec` asks for from the directory `from`. Otherwise npm
/// downloads that anew, and says nothing if it has the same version.
pub fn is_source_of(spec: &str, from: &str, source: &str) -> bool {
    /// Only on the hosts that npm knows does it take one spelling for another.
    fn repository(url: &str) -> (Result<String, &str>, &str) {
        let (url, revision) = url.split_once('#').unwrap_or((url, ""));
        let reduced = RepoUrl::parse(url).map(|url| url.to_string());
        let is_known =
            |url: &String| url.split('/').nth(2).is_some_and(|host| GIT_HOSTS.contains(&host));
        (reduced.filter(is_known).ok_or(url.trim_start_matches("git+")), revision)
    }
    if let Some(path) = source.strip_prefix("file:") {
        let wanted = spec.strip_prefix("file:").unwrap_or(spec);
        return [from, ""].iter().any(|base| normalized(&joined(base, wanted)) == normalized(path));
    }
    let is_of_git =
        |url: &str| !url.starts_with("http") || repository(url).0.is_ok() && !url.ends_with("gz");
    let ((wanted, revision), (locked, commit)) = (repository(spec), repository(source));
    let names_commit =
        revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    spec == source
        || (!source.starts_with("http")
            && is_of_git(spec)
            && wanted == locked
            && (!names_commit || revision.eq_ignore_ascii_case(commit)))
}

/// One of npm's ranges, as Cargo would write it.
fn requirement(range: &str) -> Option<VersionReq> {
    let range = match range.split_once(" - ") {
        Some((from, to)) => format!(">={} <={}", from.trim(), to.trim()),
        None => range.replace("~>", "~"),
    };
    let (mut comparators, mut operator) = (Vec::new(), String::new());
    for word in range.split_whitespace() {
        let version = word.trim_start_matches(['<', '>', '=', '~', '^']);
        operator += &word[..word.len() - version.len()];
        if version.is_empty() {
            continue;
        }
        let parts = Vec::from_iter(version.trim_start_matches('v').split('.'));
        let is_wildcard = |part: &&str| ["x", "X", "*"].contains(part);
        let (exact, rest) =
            parts.split_at(parts.iter().position(is_wildcard).unwrap_or(parts.len()));
        let is_part = |part: &&str| {
            is_wildcard(part)
                || part.parse::<u64>().is_ok() && !part.starts_with(['0', '+'])
                || *part == "0"
        };
        if !rest.is_empty() && (parts.len() > 3 || !rest.iter().all(is_part)) {
            return None;
        }
        let operator = std::mem::take(&mut operator);
        if !["", "<", "<=", ">", ">=", "=", "~", "^"].contains(&&*operator) {
            return None;
        } else if !exact.is_empty() {
            let operator = if operator.is_empty() { "=" } else { &operator };
            comparators.push(format!("{operator}{}", exact.join(".")).parse().ok()?);
        } else if operator == "<" || operator == ">" {
            // No version is before or after all of them.
            comparators.push("<0.0.0-0".parse().ok()?);
        }
    }
    operator.is_empty().then_some(VersionReq { comparators })
}

/// Whether npm downloads `url` as a registry's file, and so holds it to its checksum. Which file it
/// names does not matter: a URL that was pointed at another package must not get a fingerprint.
pub fn is_of_registry(url: &str, name: &str, version: &str) -> bool {
    let url = url.split(['#', '?']).next().unwrap_or_default();
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let Some((authority, path)) = rest.and_then(|rest| rest.split_once('/')) else { return false };
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next());
    let host = host.unwrap_or_default().to_ascii_lowercase();
    let path = format!("/{path}");
    // Anything else, a parser of URLs may turn into another host or path.
    let is_plain = url.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
        && !host.is_empty()
        && !host.contains('%')
        && !path.to_ascii_lowercase().replace("%2e", ".").contains("/../");
    let is_of_gitlab = host == "gitlab.com" && path.starts_with("/api/v4/") && path.contains("/-/");
    // JSR serves `/~/REVISION/@jsr/SCOPE__NAME/VERSION.tgz`.
    let is_of_jsr = path.starts_with("/~/") && path.contains("/@jsr/") && path.ends_with(".tgz");
    is_plain
        && (is_of_gitlab || !GIT_HOSTS.contains(&host.trim_start_matches("www.")))
        && ((path.contains("/-/") && path.ends_with(".tgz") && !path.contains("/-/archive/"))
            || path.contains(&format!("/download/{name}/{version}/"))
            || is_of_jsr)
}

#[cfg(test)]
mod tests {
    /// The answers are those of `semver.satisfies` in npm.
    #[test]
    fn ranges_are_read_as_npm_reads_them() {
        for (range, inside, outside) in [
            ("1.2.3", "1.2.3", "1.2.4"),
            ("1.2", "1.2.9", "1.3.0"),
            ("1.x.x", "1.9.0", "2.0.0"),
            ("^0.2.3", "0.2.9", "0.3.0"),
            ("~> v1.2", "1.2.1", "1.3.0"),
            (">= 1.0.0 < 2", "1.5.0", "2.0.0"),
            ("1 - 2.3", "2.3.9", "2.4.0"),
            ("^1 || ^3.0.0-0", "3.0.0-rc.1", "2.0.0"),
            (">=1.0.0", "9.0.0", "9.0.0-rc.1"),
            ("<x || >* || 2.0.0", "2.0.0", "1.0.0"),
        ] {
            let answers = [inside, outside].map(|version| super::satisfies(version, range));
            assert_eq!(answers, [Some(true), Some(false)], "{range}");
        }
        for tag in ["latest", "~", "~~x", "x.next", "1.x.x.x"] {
            assert_eq!(super::satisfies("1.0.0", tag), None, "{tag}");
        }
    }
}
