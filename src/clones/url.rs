//! The many spellings of a repository's address, reduced to one that is safe to use.

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroU16;

use sha2::{Digest, Sha256};

use crate::text::hex;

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
/// These ignore letter case, and `www.` is the same server. Any other host may tell both apart.
const LENIENT_HOSTS: [&str; 5] =
    ["github.com", "gist.github.com", "gitlab.com", "bitbucket.org", "codeberg.org"];
/// On other hosts, groups may nest, and one of these starts a page if something follows it.
const PAGES: [&str; 4] = ["tree", "blob", "src", "commit"];
/// These are pages by themselves.
const LISTS: [&str; 2] = ["commits", "issues"];
const MAX_LENGTH: usize = 200;

/// `https://HOST[:PORT]/PATH`, for a host with a name. No part of it can be read as an option, or
/// lead out of a directory or into a Git directory. Two are equal only if they are surely one repository.
#[derive(Clone, Debug)]
pub struct RepoUrl {
    /// `HOST[:PORT]/PATH`.
    shown: String,
    /// The same, in lower case if the host ignores that.
    key: String,
}

impl RepoUrl {
    /// Reads a URL of a repository or of one of its pages. A user name or a password is dropped.
    /// It must be on the usual port, so that a stranger's text cannot aim `git` at another service.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_with_port(text).filter(|url| !url.has_port())
    }

    /// The same on any port, for a URL that the user wrote.
    pub fn parse_with_port(text: &str) -> Option<Self> {
        let text = text.trim().split(['#', '?']).next()?;
        let (authority, path) = split_host(text)?;
        let authority = authority.to_ascii_lowercase();
        let without_www = authority.strip_prefix("www.");
        let is_known = |host: &&str| LENIENT_HOSTS.contains(host) || FLAT_HOSTS.contains(host);
        let host = without_www.filter(is_known).unwrap_or(&authority);
        let mut parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        if parts.contains(&"..") {
            return None;
        }
        let is_flat = FLAT_HOSTS.contains(&host);
        let ends_name = |at: usize| without_dot_git(parts[at]) != parts[at];
        let is_for_cloning = ends_name(parts.len().checked_sub(1)?);
        let starts_page = |at: usize| match parts[at] {
            "-" | "+" => true,
            _ if at < 2 => false,
            _ if is_flat => true,
            _ if is_for_cloning => false,
            part => LISTS.contains(&part) || PAGES.contains(&part) && at + 1 < parts.len(),
        };
        let end = (1..parts.len()).find(|&at| starts_page(at) || ends_name(at - 1));
        parts.truncate(end.unwrap_or(parts.len()));
        let name = parts.last_mut()?;
        *name = without_dot_git(name);

        let shown = format!("{host}/{}", parts.join("/"));
        let is_sound = is_host_name(host.split_once(':').map_or(host, |(name, _)| name))
            && parts.iter().all(|part| is_plain_name(part))
            && (parts.len() == 2 || !is_flat)
            && shown.len() <= MAX_LENGTH;
        let key =
            if LENIENT_HOSTS.contains(&host) { shown.to_ascii_lowercase() } else { shown.clone() };
        is_sound.then_some(Self { key, shown })
    }

    /// Whether `text` is a repository's URL with no page after it, which might name a revision.
    pub fn is_bare(text: &str) -> bool {
        let both = split_host(text).zip(Self::parse_with_port(text));
        both.is_some_and(|((_, path), url)| without_dot_git(path.trim_matches('/')) == url.path())
    }

    /// Reads what [`Self::directory`] writes, in any letter case and with or without `.git`.
    pub(super) fn of_directory(path: &str) -> Option<Self> {
        let (host, path) = path.split_once('/')?;
        Self::parse_with_port(&format!(
            "https://{}/{}.git",
            host.replace('+', ":"),
            without_dot_git(path)
        ))
    }

    /// Reads the `url` of one of this repository's submodules, which may be relative to it.
    pub fn of_submodule(&self, mut url: &str) -> Option<Self> {
        if !url.starts_with("./") && !url.starts_with("../") {
            let is_allowed = |own: &Self| !own.has_port() || own.host() == self.host();
            return Self::parse_with_port(url).filter(|own| url.contains(':') && is_allowed(own));
        }
        let mut base = &*self.shown;
        loop {
            if let Some(rest) = url.strip_prefix("../") {
                (base, url) = (base.rsplit_once('/')?.0, rest);
            } else if let Some(rest) = url.strip_prefix("./") {
                url = rest;
            } else {
                let url = without_dot_git(url.trim_end_matches('/'));
                return Self::parse_with_port(&format!("https://{base}/{url}.git"));
            }
        }
    }

    /// `HOST[:PORT]`.
    pub fn host(&self) -> &str {
        self.shown.split('/').next().unwrap_or_default()
    }

    /// What follows the host, such as `OWNER/NAME`.
    pub fn path(&self) -> &str {
        self.shown.split_once('/').map_or("", |(_, path)| path)
    }

    pub fn has_port(&self) -> bool {
        self.host().contains(':')
    }

    /// The same path on the domain itself, if this is under `www.`.
    pub fn without_www(&self) -> Option<Self> {
        Self::parse_with_port(&format!("https://{}.git", self.shown.strip_prefix("www.")?))
    }

    /// Whether a clone of this serves as one of `other`. A domain speaks for its `www.`, but
    /// whoever has that name need not own the domain.
    pub fn answers_for(&self, other: &Self) -> bool {
        self == other || other.without_www().is_some_and(|bare| *self == bare)
    }

    /// Whether they differ in no more than letter case and `www.`.
    pub fn is_spelled_like(&self, other: &Self) -> bool {
        self.directory() == other.directory()
    }

    /// Its path in a directory of clones, which all that are spelled like it share.
    pub(super) fn directory(&self) -> String {
        let bare = self.without_www();
        // Not every file system takes a colon.
        bare.as_ref().unwrap_or(self).shown.to_ascii_lowercase().replace(':', "+")
    }

    /// Tells it from those that are spelled like it, also in a name that ignores letter case.
    pub(super) fn fingerprint(&self) -> String {
        hex(&Sha256::digest(&self.key)[..16])
    }
}

/// The host, with its port if that is an unusual one for https, and the path.
fn split_host(text: &str) -> Option<(&str, &str)> {
    if let Some((scheme, rest)) = text.split_once("://") {
        let (authority, path) = rest.split_once('/')?;
        let authority = authority.rsplit('@').next()?;
        let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
        return match scheme.to_ascii_lowercase().trim_start_matches("git+") {
            "https" | "http" if ["", "443", "80"].contains(&port) => Some((host, path)),
            "https"
                if port.parse::<NonZeroU16>().is_ok_and(|number| number.to_string() == port) =>
            {
                Some((authority, path))
            }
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
        // Without `.git`, a subgroup with the name of a page would be read back as that page.
        let is_ambiguous =
            Self::parse_with_port(&format!("https://{}", self.shown)).as_ref() != Some(self);
        write!(f, "https://{}{}", self.shown, if is_ambiguous { ".git" } else { "" })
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
    fn what_is_shown_is_read_back_as_the_same_repository() {
        for text in [
            "https://example.org/glow/tools/src",
            "https://example.org/glow/tools/src/lamp.git",
            "https://example.org/glow/tools/issues.git",
            "https://www.example.org/Glow/lamp",
            "https://example.org:8443/glow/lamp",
        ] {
            assert_eq!(RepoUrl::parse_with_port(text).unwrap().to_string(), text);
        }
        for port in ["0", "08443", "+1", "65536", "x"] {
            assert_eq!(RepoUrl::parse_with_port(&format!("https://example.org:{port}/a/b")), None);
        }
    }

    #[test]
    fn letter_case_counts_unless_the_host_is_known_to_ignore_it() {
        assert_eq!(RepoUrl::parse("github.com/Own/Name"), RepoUrl::parse("github.com/own/name"));
        assert_ne!(RepoUrl::parse("example.org/Own/name"), RepoUrl::parse("example.org/own/name"));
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
