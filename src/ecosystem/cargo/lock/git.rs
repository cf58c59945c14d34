//! A crate from Git: `git+URL[?KIND=NAME]#COMMIT`. Cargo takes the commit, whatever was asked for.

use crate::ecosystem::cargo::REGISTRY;
use crate::ecosystem::cargo::package::stated_in;
use crate::ecosystem::git_source::{Directory, Release};
use crate::pins::{Pin, TagClaim, Target};

pub fn pin(source: &str, name: &str, version: &str) -> Option<Pin> {
    let (url, commit) = source.strip_prefix("git+")?.split_once('#')?;
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let mut pin = Pin::new(Some(url), Target::id(commit)?);
    for (kind, asked) in url::form_urlencoded::parse(query.as_bytes()) {
        // Before version 4 of the lock file, a `+` was written as it is.
        let asked = asked.replace(' ', "+");
        match &*kind {
            "tag" => pin.tags.push(TagClaim::Exact(asked)),
            "rev" => pin.tags.push(TagClaim::TagOrBranch(asked)),
            "branch" | "ref" => {}
            _ => return None,
        }
    }
    Some(pin.claiming(Release {
        registry: REGISTRY,
        name: Some(name.into()),
        version: version.into(),
        directory: Directory::WithManifest("Cargo.toml"),
        stated: stated_in,
    }))
}
