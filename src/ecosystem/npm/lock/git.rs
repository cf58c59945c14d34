//! A package from Git is a pin where its installer surely takes that commit, and a manifest asks
//! for that repository. Any other stays a source that needs an accept line.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use super::declared::{Object, members_of, parse_manifest, text};
use super::origin::{archived_commit, is_commit, requested};
use super::spec::satisfies;
use crate::clones::RepoUrl;
use crate::ecosystem::git_source::{Directory, Release, Stated};
use crate::ecosystem::npm::REGISTRY;
use crate::finding::{Code, Finding};
use crate::lock::{Entry, Source, fault};
use crate::pins::{CommitClaim, Pin, Pinned, TagClaim, Target};
use crate::source::{CommitFiles, Unread};
use crate::text::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Installer {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

/// Where an entry has its name from.
#[derive(PartialEq)]
pub enum Naming {
    Manifest,
    /// Which may be any.
    Dependency,
}

/// `entry`, with a pin if it is one. `specs` are those with which manifests ask for its source.
pub fn pinned<'a>(
    entry: Entry,
    installer: Installer,
    naming: Naming,
    specs: impl IntoIterator<Item = &'a str>,
) -> Entry {
    let Source::Elsewhere(source) = &entry.source else { return entry };
    let Some(mut pin) = installer.pin_of(source) else { return entry };
    // Of several, we cannot tell which one the installer went by.
    let revisions = BTreeSet::from_iter(specs.into_iter().map(|spec| requested(spec).1));
    let [revision] = Vec::from_iter(revisions)[..] else { return entry };
    if revision.contains("path:") {
        return entry;
    } else if let Some(range) = revision.strip_prefix("semver:") {
        pin = pin.claiming(TaggedIn(percent_decode_str(range).decode_utf8_lossy().into()));
    } else if !revision.is_empty() {
        pin = pin.tagged(TagClaim::TagOrBranch(revision.into()));
    }
    let release = Release {
        registry: REGISTRY,
        name: (naming == Naming::Manifest).then(|| entry.name.clone()),
        version: mended(&entry.version).unwrap_or_default(),
        directory: Directory::At(String::new()),
        stated,
    };
    entry.on_terms(revision).pinned(pin.claiming(release).claiming(NeedsNoBuild(installer)))
}

impl Installer {
    fn pin_of(self, source: &str) -> Option<Pin> {
        // npm would take such a file from its cache, by a checksum that we cannot prove.
        if matches!(self, Self::Pnpm | Self::Yarn)
            && source.starts_with("https://codeload.github.com/")
        {
            let (repository, commit) = archived_commit(source).filter(|_| is_plain(source))?;
            return Some(Pin::new(Some(&repository), Target::id(commit)?));
        }
        let (url, fragment) = source.split_once('#')?;
        let commit = match self {
            Self::Bun => fragment.split_once(',').filter(|(first, last)| first == last)?.0,
            Self::Npm | Self::Pnpm | Self::Yarn => fragment,
        };
        let starts = |starts: &[&str]| starts.iter().any(|start| url.starts_with(start));
        // Any other URL may be downloaded as an archive. pnpm says which it is in another field.
        let is_cloned = starts(&["git+https://", "git+ssh://", "git://", "git+git://"])
            || (self == Self::Npm && starts(&["github:", "gitlab:", "bitbucket:"]))
            || (self == Self::Pnpm && starts(&["https://", "ssh://", "git@"]));
        // npm would take the revision in `/tree/REV`, and ignore the fragment.
        let is_sure = is_cloned && is_plain(url) && RepoUrl::is_bare(url);
        let target = Target::id(commit).filter(|_| is_sure && is_commit(commit))?;
        Some(Pin::new(Some(url), target))
    }

    /// With one of these, it installs the dependencies of a commit before it packs that.
    fn build_scripts(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &["prepare", "prepack", "build", "preinstall", "install", "postinstall"],
            Self::Pnpm => &["prepare", "prepack", "prepublish", "prepublishOnly", "publish"],
            Self::Yarn => &["prepare"],
            Self::Bun => &[],
        }
    }
}

/// Whether every parser finds the same host and path in `url`.
fn is_plain(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest.strip_prefix("git@").unwrap_or(rest);
    rest.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._~:/".contains(letter))
}

fn stated(commit: &mut CommitFiles, directory: &[u8]) -> Result<Stated, Unread> {
    let manifest = commit.read(&[directory, b"package.json"].concat())?;
    let manifest = manifest.as_deref().and_then(parse_manifest).unwrap_or_default();
    let name = Some(text(&manifest, "name")).filter(|name| !name.is_empty());
    // Yarn and pnpm write this where there is none.
    let version = mended(text(&manifest, "version")).unwrap_or("0.0.0".into());
    Ok((name.map(String::from), Some(version)))
}

/// `v1.4` as `1.4.0`. Some installers mend a version, and others copy it.
fn mended(version: &str) -> Option<String> {
    let bare = version.trim().trim_start_matches(['=', 'v']);
    let mut spellings = ["", ".0", ".0.0"].into_iter().map(|zeros| format!("{bare}{zeros}"));
    spellings.find(|version| (REGISTRY.is_version)(version))
}

/// That a tag on the commit has a version in this range. An installer chooses only among tags.
#[derive(Debug)]
struct TaggedIn(String);

impl CommitClaim for TaggedIn {
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding> {
        let is_in_range = |tag: &String| {
            satisfies(tag.trim_start_matches(|c: char| !c.is_ascii_digit()), &self.0) == Some(true)
        };
        if pinned.tags.iter().any(is_in_range) {
            return Vec::new();
        }
        let code = if pinned.tags.is_empty() { Code::RefNotFetched } else { Code::WrongTag };
        let message = format!("no tag on its commit is in the range {}", quoted(&self.0));
        let finding = Finding::new(code, message).claimed(&*self.0).actual(&pinned.tags[..]);
        vec![finding.hint("make the lock file anew with its installer, and review what changes")]
    }
}

/// That the installer packs the commit as it is. For a build, it would choose packages by itself.
#[derive(Debug)]
struct NeedsNoBuild(Installer);

impl CommitClaim for NeedsNoBuild {
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding> {
        let cause = match pinned.file("package.json") {
            Ok(None) => None,
            Ok(Some(file)) => match parse_manifest(&file.data) {
                Some(manifest) => self.cause_of_build(&manifest),
                None => Some("a package.json that we cannot read".into()),
            },
            Err(finding) => return vec![*finding],
        };
        Vec::from_iter(cause.map(|cause| {
            let message = format!(
                "its commit has {cause}, so the installer may build it with packages that the lock file does not bind"
            );
            fault(Code::UnpinnedSource, message, "build", &pinned.commit.id.to_string())
        }))
    }
}

impl NeedsNoBuild {
    fn cause_of_build(&self, manifest: &Object) -> Option<String> {
        if self.0 == Installer::Npm && manifest.contains_key("workspaces") {
            return Some("workspaces".into());
        }
        let mut scripts = members_of(manifest.get("scripts")).map(|(name, _)| name);
        let script = scripts.find(|name| self.0.build_scripts().contains(&name.as_str()))?;
        Some(format!("the script {}", quoted(script)))
    }
}
