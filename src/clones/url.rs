//! The many spellings of a repository's address, reduced to one that is safe to use.

use std::cmp::Ordering;
use std::fmt;

/// Where `OWNER/NAME` is, as npm reads it.
const DEFAULT_HOST: &str = "github.com";
const SHORTHANDS: [(&str, &str); 4] = [
    ("github:", "github.com"),
    ("gitlab:", "gitlab.com"),
    ("bitbucket:", "bitbucket.org"),
    ("gist:", "gist.github.com"),
];
/// On these, whatever follows `OWNER/NAME` is a page of that repository.
const FLAT_HOSTS: [&str; 4] = ["github.com", "bitbucket.org", "codeberg.org", "git.sr.ht"];
/// On other hosts, groups may nest, and one of these starts a page.
const PAGES: [&str; 6] = ["tree", "blob", "src", "commit", "commits", "issues"];
const MAX_LENGTH: usize = 200;

/// `https://HOST/PATH`, for a host with a name. No part of it can be read as an option, or lead out
/// of a directory or into a Git directory. Letter case is kept for display, and otherwise ignored.
#[derive(Clone, Debug)]
pub struct RepoUrl {
    /// `HOST/PATH`.
    shown: String,
    /// The same in lower case.
    key: String,
}

impl RepoUrl {
    /// Reads a URL of a repository or of one of its pages. A user name or a password is dropped.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().split(['#', '?']).next()?;
        let (host, path) = split_host(text)?;
        let host = host.to_ascii_lowercase();
        let host = host.strip_prefix("www.").unwrap_or(&host);
        let mut parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        if parts.contains(&"..") {
            return None;
        }
        let is_flat = FLAT_HOSTS.contains(&host);
        let starts_page = |at: usize| match parts[at] {
            "-" | "+" => true,
            part => at >= 2 && (is_flat || PAGES.contains(&part)),
        };
        let ends_name = |at: usize| without_dot_git(parts[at]) != parts[at];
        let end = (1..parts.len()).find(|&at| starts_page(at) || ends_name(at - 1));
        parts.truncate(end.unwrap_or(parts.len()));
        let name = parts.last_mut()?;
        *name = without_dot_git(name);

        let shown = format!("{host}/{}", parts.join("/"));
        let is_sound = is_host_name(host)
            && parts.iter().all(|part| is_plain_name(part))
            && (parts.len() == 2 || !is_flat)
            && shown.len() <= MAX_LENGTH;
        is_sound.then(|| Self { key: shown.to_ascii_lowercase(), shown })
    }

    /// Reads the `url` of one of this repository's submodules, which may be relative to it.
    pub fn of_submodule(&self, mut url: &str) -> Option<Self> {
        if !url.starts_with("./") && !url.starts_with("../") {
            return Self::parse(url).filter(|_| url.contains(':'));
        }
        let mut base = &*self.shown;
        loop {
            if let Some(rest) = url.strip_prefix("../") {
                (base, url) = (base.rsplit_once('/')?.0, rest);
            } else if let Some(rest) = url.strip_prefix("./") {
                url = rest;
            } else {
                return Self::parse(&format!("https://{base}/{url}"));
            }
        }
    }

    /// `HOST/PATH` in lower case.
    pub fn key(&self) -> &str {
        &self.key
    }
}

fn split_host(text: &str) -> Option<(&str, &str)> {
    if let Some((scheme, rest)) = text.split_once("://") {
        let (authority, path) = rest.split_once('/')?;
        let authority = authority.rsplit('@').next()?;
        let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
        return match scheme.to_ascii_lowercase().trim_start_matches("git+") {
            "https" | "http" if ["", "443", "80"].contains(&port) => Some((host, path)),
            "ssh" | "git" if port.bytes().all(|byte| byte.is_ascii_digit()) => Some((host, path)),
            // npm takes `git+ssh://git@HOST:OWNER/NAME`.
            "ssh" | "git" => Some((host, &rest[rest.len() - path.len() - 1 - port.len()..])),
            _ => None,
        };
    }
    if let Some(found) =
        SHORTHANDS.iter().find_map(|(prefix, host)| Some((*host, text.strip_prefix(prefix)?)))
    {
        return Some(found);
    }
    if let Some((authority, path)) = text.split_once(':') {
        return Some((authority.rsplit('@').next()?, path)).filter(|_| !text.starts_with('-'));
    }
    match text.split_once('/')? {
        (host, path) if host.contains('.') => Some((host, path)),
        (owner, name) if !owner.is_empty() && !name.contains('/') => Some((DEFAULT_HOST, text)),
        _ => None,
    }
}

fn without_dot_git(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, suffix)) if suffix.eq_ignore_ascii_case("git") => stem,
        _ => name,
    }
}

/// Neither an address in any notation, nor a name for this machine.
fn is_host_name(host: &str) -> bool {
    let is_label = |label: &str| {
        label.starts_with(|c: char| c.is_ascii_alphanumeric())
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let is_domain = |top: &str| top.starts_with(char::is_alphabetic) && top != "localhost";
    host.split('.').all(is_label) && host.rsplit_once('.').is_some_and(|(_, top)| is_domain(top))
}

fn is_plain_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "._-~+".contains(c))
        && !name.trim_matches('.').is_empty()
        && !name.starts_with('-')
        && without_dot_git(name) == name
}

impl fmt::Display for RepoUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "https://{}", self.shown)
    }
}

impl PartialEq for RepoUrl {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for RepoUrl {}

impl PartialOrd for RepoUrl {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for RepoUrl {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl std::hash::Hash for RepoUrl {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::RepoUrl;

    fn normal(text: &str) -> Option<String> {
        RepoUrl::parse(text).map(|url| url.to_string())
    }

    #[test]
    fn each_spelling_means_one_repository() {
        for text in [
            "https://github.com/Own/name",
            " HTTP://www.GitHub.com/Own/name/ ",
            "git+https://user:secret@github.com/Own/name.git#main",
            "git://github.com/Own/name.git",
            "ssh://git@github.com:22/Own/name",
            "git+ssh://git@github.com:Own/name.git",
            "git@github.com:Own/name.git",
            "https://github.com/Own/name/tree/main/x?tab=readme",
            "github:Own/name",
            "github.com/Own/name",
            "Own/name",
        ] {
            assert_eq!(normal(text).as_deref(), Some("https://github.com/Own/name"), "{text}");
        }
        for page in ["", ".git", "/-/tree/main", "/tree/main", ".git/objects/pack"] {
            let url = "https://git.example.org/group/sub/name";
            assert_eq!(normal(&format!("{url}{page}")).as_deref(), Some(url));
        }
    }

    #[test]
    fn only_a_plain_path_on_a_named_host_is_taken() {
        for text in [
            "",
            "name",
            "/srv/name",
            "../name",
            "./a/b",
            "file:///srv/name",
            "file:a/b",
            "ext::sh -c x",
            "--upload-pack=x",
            "-oProxyCommand=x@example.org:a/b",
            "ssh://-x.example.org/a/b",
            "https://example.org/../../a",
            "https://example.org/a/%2e%2e/b",
            "https://example.org/a\\..\\b",
            "https://example.org/a/.git/b",
            "https://example.org/a/b.git.git",
            "https://example.org/a/b\nc",
            "https://example.org:8080/a/b",
            "https://example.org/",
            "https://github.com/owner",
            "https://../a/b",
            "https://localhost/a/b",
            "https://192.0.2.1/a/b",
            "https://192.0.2.0x1/a/b",
            "https://[2001:db8::1]/a/b",
        ] {
            assert_eq!(normal(text), None, "{text}");
        }
    }

    #[test]
    fn a_submodule_may_be_relative() {
        let parent = RepoUrl::parse("https://example.org/a/b").unwrap();
        let of = |url| parent.of_submodule(url).map(|url| url.to_string());
        assert_eq!(of("../c.git").as_deref(), Some("https://example.org/a/c"));
        assert_eq!(of("./../../d/e").as_deref(), Some("https://example.org/d/e"));
        assert_eq!([of("../../../other.org/d/e"), of("d/e")], [None, None]);
    }
}
