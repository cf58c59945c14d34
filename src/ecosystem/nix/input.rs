//! The `locked` or the `original` of a node.

use std::fmt;

use percent_encoding::percent_decode_str;

use super::fields::{FORGE, GIT, OTHER};
use crate::clones::RepoUrl;
use crate::ecosystem::json_lock::Object;
use crate::fields::Table;
use crate::finding::Finding;
use crate::text::without_password;

/// Each `type` that is fetched as an archive of a commit, with its usual host.
const FORGES: [(&str, &str); 3] =
    [("github", "github.com"), ("gitlab", "gitlab.com"), ("sourcehut", "git.sr.ht")];

pub struct Input<'a> {
    pub object: Object<'a>,
    table: &'static Table,
    pub origin: Origin,
    pub rev: Option<String>,
    pub reference: Option<String>,
    /// Where the flake lies in what is fetched.
    pub directory: String,
    pub nar_hash: Option<String>,
    pub switches: Switches,
}

#[derive(PartialEq)]
pub enum Origin {
    Repository {
        url: String,
        is_archive: bool,
    },
    Path(String),
    /// A name such as `nixpkgs`.
    Registry(String),
    /// A tarball, a file, or another system's repository.
    Url(String),
}

/// What changes the content of a `git` input.
#[derive(Clone, Copy, Debug)]
pub struct Switches {
    pub submodules: bool,
    pub lfs: bool,
    pub export_ignore: bool,
}

impl<'a> Input<'a> {
    pub fn read(object: Object<'a>) -> Result<Self, String> {
        let kind: String = object.require("type")?;
        let (table, origin) = match &*kind {
            "git" => (GIT, Origin::Repository { url: object.require("url")?, is_archive: false }),
            "path" => (OTHER, Origin::Path(object.require("path")?)),
            "indirect" => (OTHER, Origin::Registry(object.require("id")?)),
            _ => match FORGES.iter().find(|(name, _)| *name == kind) {
                Some((_, host)) => (FORGE, on_forge(&object, host)?),
                None => (OTHER, Origin::Url(object.require("url")?)),
            },
        };
        let is_on = |key| object.get(key).map(Option::unwrap_or_default);
        Ok(Self {
            table,
            origin,
            rev: object.get("rev")?,
            reference: object.get("ref")?,
            directory: object.get("dir")?.unwrap_or_default(),
            nar_hash: object.get("narHash")?,
            switches: Switches {
                submodules: is_on("submodules")?,
                lfs: is_on("lfs")?,
                export_ignore: is_on("exportIgnore")?,
            },
            object,
        })
    }

    pub fn unknown_keys(&self) -> Vec<Finding> {
        self.object.unknown_keys(self.table)
    }

    /// Its `ref`, if that says it is a tag or reads as a version.
    pub fn version_tag(&self) -> Option<&str> {
        let name = self.reference.as_deref()?;
        let is_version = name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
        name.strip_prefix("refs/tags/").or(is_version.then_some(name))
    }

    /// Where it is from and all that binds its content, as Nix would spell that.
    pub fn with_hash(&self) -> String {
        let origin = self.origin.to_string();
        let separator = if origin.contains('?') { '&' } else { '?' };
        match (&self.nar_hash, &self.rev) {
            (Some(hash), _) => format!("{origin}{separator}narHash={hash}"),
            (None, Some(rev)) => format!("{origin}{separator}rev={rev}"),
            (None, None) => origin,
        }
    }
}

fn on_forge(object: &Object, usual_host: &str) -> Result<Origin, String> {
    let host = object.get::<String>("host")?.unwrap_or(usual_host.into());
    let (owner, name): (String, String) = (object.require("owner")?, object.require("repo")?);
    // GitLab's subgroups are written with `%2F`.
    let groups = percent_decode_str(&owner).decode_utf8_lossy();
    if [&host, &owner, &name].iter().any(|part| part.contains(['/', '?', '#', '@']))
        || groups.contains(['?', '#'])
    {
        return Err("its `host`, `owner` and `repo` are no plain names".into());
    }
    let url = format!("https://{host}/{groups}/{}.git", name.trim_end_matches(".git"));
    Ok(Origin::Repository { url, is_archive: true })
}

impl Origin {
    /// Whether Nix can have locked this as `locked`.
    pub fn may_lead_to(&self, locked: &Self) -> bool {
        match (self, locked) {
            (Self::Registry(_), _) => true,
            (Self::Repository { url: asked, .. }, Self::Repository { url, .. }) => {
                let [asked_repository, repository] =
                    [asked, url].map(|url| RepoUrl::parse_with_port(url));
                asked == url || repository.is_some() && asked_repository == repository
            }
            _ => self == locked,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repository { url, .. } => match RepoUrl::parse_with_port(url) {
                // This drops any password.
                Some(plain) => plain.fmt(f),
                None => without_password(url).fmt(f),
            },
            Self::Url(url) => without_password(url).fmt(f),
            Self::Path(text) | Self::Registry(text) => text.fmt(f),
        }
    }
}
