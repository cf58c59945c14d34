//! From a module's path to its repository, and to its directory in a commit.

use super::directives::value_of;
use crate::finding::{Code, Finding};
use crate::pins::Pinned;
use crate::repo::Object;
use crate::text::quoted;

/// Each part may be where the repository ends, and costs a look at a tag.
const MAX_PARTS: usize = 32;

#[derive(Clone, Debug)]
pub struct Module {
    pub path: String,
    /// The `N` of a final `/vN`, or of `gopkg.in`'s `.vN`.
    pub major: Option<u64>,
    /// If a rule gives it.
    pub repository: Option<String>,
    /// The module's directory less any `vN`, which its tags start with. Each ends in a slash unless
    /// it is empty. Without a rule, any end of the path may be that: the longest comes first.
    pub prefixes: Vec<String>,
    /// The name of a directory below that, which holds the module if it has a `go.mod`.
    major_directory: Option<String>,
}

/// Where a commit has a module.
pub struct Found {
    pub prefix: String,
    /// With a final slash, unless it is empty.
    pub directory: String,
    /// A repository from before modules has none.
    pub go_mod: Option<Object>,
}

impl Module {
    /// `None` unless it has the form of a module's path, which is safe in a URL.
    pub fn parse(path: &str) -> Option<Self> {
        let parts = Vec::from_iter(path.split('/'));
        let is_part = |part: &&str| {
            !part.is_empty()
                && !part.ends_with('.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-._~".contains(c))
        };
        if !parts.iter().all(is_part) || parts.len() > MAX_PARTS {
            return None;
        }
        let (repository, root_len, dotted_major) = match parts[..] {
            ["github.com" | "bitbucket.org", _, _, ..] => (Some(parts[..3].join("/")), 3, None),
            ["golang.org", "x", name, ..] => (Some(format!("go.googlesource.com/{name}")), 3, None),
            ["gopkg.in", ref rest @ ..] if matches!(rest.len(), 1 | 2) => {
                let (name, major) = rest.last()?.trim_end_matches("-unstable").rsplit_once(".v")?;
                let owner = if rest.len() == 2 { rest[0].into() } else { format!("go-{name}") };
                (Some(format!("github.com/{owner}/{name}")), parts.len(), Some(major.parse().ok()?))
            }
            _ => match parts.iter().skip(1).position(|part| part.ends_with(".git")) {
                Some(at) => (Some(parts[..at + 2].join("/")), at + 2, None),
                None => (None, 1, None),
            },
        };
        let major = parts[1..].last().and_then(|last| last.strip_prefix('v')?.parse().ok());
        let major = major.filter(|&major: &u64| major > 1);
        let (below, major_directory) = match &parts[root_len..] {
            [below @ .., last] if major.is_some() => (below, Some(format!("{last}/"))),
            below => (below, None),
        };
        let starts = 0..=if repository.is_some() { 0 } else { below.len() };
        let prefix = |start: usize| below[start..].iter().map(|part| format!("{part}/")).collect();
        Some(Self {
            path: path.into(),
            major: dotted_major.or(major),
            repository: repository.map(|repository| format!("https://{repository}")),
            prefixes: starts.map(prefix).collect(),
            major_directory,
        })
    }

    /// Its place in the pinned commit. It reads no blob but a `go.mod`.
    pub fn find(&self, pinned: &mut Pinned) -> Result<Found, Box<Finding>> {
        let of_tag = pinned
            .tag
            .as_ref()
            .map(|tag| tag[..tag.rfind('/').map_or(0, |slash| slash + 1)].to_owned());
        let prefixes = of_tag.as_ref().map_or(&self.prefixes[..], std::slice::from_ref);
        let mut other_module = None;
        for prefix in prefixes {
            let below = self.major_directory.iter().map(|major| format!("{prefix}{major}"));
            for directory in below.chain([prefix.clone()]) {
                let Some(go_mod) = pinned.file(&format!("{directory}go.mod"))? else { continue };
                let text = String::from_utf8_lossy(&go_mod.data);
                // A fork keeps its origin's path, so that counts only where the directory is a guess.
                match value_of(&text, "module") {
                    Some(path) if self.repository.is_none() && path != self.path => {
                        other_module.get_or_insert((directory, path.to_owned()));
                    }
                    _ => {
                        return Ok(Found {
                            prefix: prefix.clone(),
                            directory,
                            go_mod: Some(go_mod),
                        });
                    }
                }
            }
        }
        let may_be_at_top = prefixes.contains(&String::new()) && self.major_directory.is_none();
        let finding = match other_module {
            None if may_be_at_top => {
                return Ok(Found { prefix: String::new(), directory: String::new(), go_mod: None });
            }
            None => {
                let path = format!("{}go.mod", prefixes.first().map_or("", String::as_str));
                let message = format!("the commit has no {}, as this module needs", quoted(&path));
                Finding::new(Code::WrongEntry, message).on_path(path)
            }
            Some((directory, path)) => {
                let file = format!("{directory}go.mod");
                let message =
                    format!("the commit's {} is that of {}", quoted(&file), quoted(&path));
                let finding = Finding::new(Code::PackageNotFound, message).on_path(file);
                finding.hint("see that its version and its repository are the right ones")
            }
        };
        Err(finding.into())
    }
}
