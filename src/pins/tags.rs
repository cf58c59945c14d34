//! Whether the version that stands beside a pin is a tag on its commit.

use super::pinned::{Pinned, leads_to};
use super::version::Version;
use crate::finding::{Code, Finding};
use crate::repo::{ObjectId, Refs};
use crate::text::quoted;

/// How many of a commit's true tags a message names.
const TAGS_NAMED: usize = 5;
/// Git takes no fewer hex digits for an id.
const SHORTEST_ID: usize = 4;
/// A word of fewer may well be the name of a branch that is gone.
const SURELY_AN_ID: usize = 7;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TagClaim {
    /// This tag is on the commit.
    Exact(String),
    /// A tag of this version is, in any spelling.
    Version(String),
    /// What was asked for. A tag is on the commit and an id is its own, but a branch is no claim.
    TagOrBranch(String),
    /// What a person wrote, of the action in `directory` of the repository. It may float.
    Comment { word: String, directory: String },
}

/// A tag that the repository has, and its commit.
type Found = (String, ObjectId);
type Verdict = Result<(), Box<Finding>>;

impl TagClaim {
    /// `own` are the tags on the commit.
    pub fn prove(&self, pinned: &mut Pinned, own: &[String]) -> Verdict {
        let mut check = Check { pinned, own };
        match self {
            Self::Exact(name) => check.first_of(name, [name.clone()]),
            Self::Version(word) => check.version(word),
            Self::TagOrBranch(name) => check.revision(name),
            Self::Comment { word, directory } => check.comment(word, directory),
        }
    }
}

struct Check<'a, 'repo> {
    pinned: &'a mut Pinned<'repo>,
    own: &'a [String],
}

impl<'repo> Check<'_, 'repo> {
    /// The first of `names` that is a tag must be on the commit.
    fn first_of(&mut self, claimed: &str, names: impl IntoIterator<Item = String>) -> Verdict {
        match self.find(names)? {
            Some((_, id)) if id == self.pinned.commit.id => Ok(()),
            found => Err(self.refuted(claimed, found)),
        }
    }

    /// A tag that is spelled so decides. Failing that, one of the commit's own will do.
    fn version(&mut self, word: &str) -> Verdict {
        let Some(version) = Version::parse(word) else { return self.first_of(word, [word.into()]) };
        let all = self.refs()?.under("refs/tags/").map(|(name, _)| &name["refs/tags/".len()..]);
        let others = self.own.iter().map(String::as_str).chain(all).filter(|name| {
            Version::parse(name).is_some_and(|other| other.normalized() == version.normalized())
        });
        let nearest = [word.into()].into_iter().chain(version.spellings());
        self.first_of(word, nearest.chain(others.map(String::from)))
    }

    fn revision(&mut self, revision: &str) -> Verdict {
        // No branch can have such a name, so it would be a claim.
        if revision.contains(['^', '~', ':']) || revision.contains("@{") {
            let message = format!("it asks for {}, which is not worked out", quoted(revision));
            let hint = "ask for the commit by its id, or record this with --write-accept";
            return Err(Finding::new(Code::UnprovenValue, message).hint(hint).into());
        }
        let name = revision.trim_start_matches("refs/").trim_start_matches("tags/");
        if let Some(id) = described_id(name)
            && self.pinned.commit_of_tag(name)?.is_none()
            && !self.is_branch(name)?
        {
            return self.revision(id);
        }
        let is_tag = name.len() < revision.len() && revision.ends_with(&format!("tags/{name}"));
        // Such a name is likelier a tag that the clone lacks than a branch that is gone.
        let is_release = Version::parse(name).is_some_and(|version| version.is_plain());
        if is_tag
            || self.pinned.commit_of_tag(name)?.is_some()
            || is_release && !self.is_branch(name)?
        {
            let mut verdict = self.first_of(name, [name.into()]);
            // Cargo takes the tag, but Nix and uv take the branch.
            if let (Err(finding), false, true) = (&mut verdict, is_tag, self.is_branch(name)?) {
                let message = format!("{} is a branch too, and {}", quoted(name), finding.message);
                **finding = Finding::new(Code::AmbiguousId, message)
                    .hint("ask for the commit, or say whether the tag or the branch is meant");
            }
            return verdict;
        }
        let is_id = name.len() >= SHORTEST_ID && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let commit = self.pinned.commit.id;
        if !is_id
            || commit.to_string().starts_with(&name.to_ascii_lowercase())
            || self.is_branch(name)?
            || self.pinned.reader.resolve_commit(name).is_ok_and(|id| id == commit)
        {
            return Ok(());
        }
        if name.len() < SURELY_AN_ID {
            self.pinned.reader.repo().require_history();
            if self.pinned.reader.commits_starting_with(&name.to_ascii_lowercase()).is_empty() {
                return Ok(());
            }
        }
        let message = format!("it asks for the revision {name}, but is locked to commit {commit}");
        let finding = Finding::new(Code::WrongEntry, message).claimed(name);
        Err(finding.actual(commit.to_string()).into())
    }

    fn comment(&mut self, word: &str, directory: &str) -> Verdict {
        let Some(version) = Version::parse(word) else { return Ok(()) };
        // A repository of many actions puts the name of each before its versions.
        let last = directory.rsplit('/').next().unwrap_or_default();
        let names = [directory, last].into_iter().filter(|name| !name.is_empty());
        let names = names.filter(|_| version.prefix.is_empty());
        let prefixes =
            Vec::from_iter(names.flat_map(|name| "/-@".chars().map(move |c| format!("{name}{c}"))));

        let mut elsewhere = None;
        for (at, prefix) in
            [version.prefix].into_iter().chain(prefixes.iter().map(String::as_str)).enumerate()
        {
            let version = version.of(prefix);
            let as_written = (at == 0).then(|| word.to_owned());
            let found = self.find(as_written.into_iter().chain(version.spellings()))?;
            if self.is_true(&version, found.as_ref())? {
                return Ok(());
            }
            elsewhere = elsewhere.or(found);
        }
        if elsewhere.is_none()
            && (version.is_bare_number() || self.is_branch_unlike_tags(word, &version)?)
        {
            return Ok(());
        }
        Err(self.refuted(word, elsewhere))
    }

    /// `tag` is that of `version`, if it has one.
    fn is_true(&mut self, version: &Version, tag: Option<&Found>) -> Result<bool, Box<Finding>> {
        let commit = self.pinned.commit.id;
        if tag.is_some_and(|(_, id)| *id == commit) {
            return Ok(true);
        } else if !version.may_float() {
            return Ok(false);
        } else if self.own_versions().any(|own| own.is_fuller_than(version)) {
            return Ok(true);
        }
        // Where nothing records a floating tag's past, all that it leads to may have had it.
        let all = self.refs()?.under("refs/tags/");
        let mut all = all.filter_map(|(name, _)| Version::parse(&name["refs/tags/".len()..]));
        let is_recorded = all.any(|other| other.has_more_numbers_than(version))
            || self.own_versions().any(|own| own.contradicts(version));
        match tag.filter(|_| !is_recorded) {
            Some((_, tip)) => leads_to(&mut self.pinned.reader, *tip, commit),
            None => Ok(false),
        }
    }

    /// A branch `v1` is no claim, but it does not make a comment true of the release `v2.0.0`.
    fn is_branch_unlike_tags(&self, word: &str, version: &Version) -> Result<bool, Box<Finding>> {
        Ok(self.is_branch(word)? && !self.own_versions().any(|own| own.contradicts(version)))
    }

    fn own_versions(&self) -> impl Iterator<Item = Version<'_>> {
        self.own.iter().filter_map(|name| Version::parse(name))
    }

    fn is_branch(&self, name: &str) -> Result<bool, Box<Finding>> {
        let refs = self.refs()?;
        Ok(refs.id(&format!("refs/heads/{name}")).is_some() || !refs.tracking(name).is_empty())
    }

    fn refs(&self) -> Result<&'repo Refs, Box<Finding>> {
        self.pinned.reader.repo().refs().map_err(|error| Finding::from(&error).into())
    }

    fn find(
        &mut self,
        names: impl IntoIterator<Item = String>,
    ) -> Result<Option<Found>, Box<Finding>> {
        for name in names {
            if let Some(id) = self.pinned.commit_of_tag(&name)? {
                return Ok(Some((name, id)));
            }
        }
        Ok(None)
    }

    /// For a `claimed` tag that was `found` on another commit, or not at all.
    fn refuted(&self, claimed: &str, found: Option<Found>) -> Box<Finding> {
        let mut finding = match found {
            Some((name, id)) => {
                let message = format!("the tag {} is on commit {id}", quoted(&name));
                Finding::new(Code::WrongTag, message).claimed(claimed).hint(
                    "pin the commit of that tag, or give the version that the pinned commit has",
                )
            }
            None => *no_such_tag(claimed),
        };
        let named = Vec::from_iter(self.own.iter().take(TAGS_NAMED).map(|name| quoted(name)));
        let tags = if named.is_empty() { "no tag".into() } else { named.join(", ") };
        finding.message +=
            &format!("; the pinned {:.12} has {tags}", self.pinned.commit.id.to_string());
        finding.actual(self.own).into()
    }
}

pub fn no_such_tag(name: &str) -> Box<Finding> {
    let finding =
        Finding::new(Code::RefNotFetched, format!("the clone has no tag {}", quoted(name)));
    finding.claimed(name).hint("correct the version, if the repository has no such tag").into()
}

/// The id in `v1.0-3-gID`, as `git describe` writes it.
fn described_id(name: &str) -> Option<&str> {
    let (_, id) = name.rsplit_once("-g")?;
    (id.len() >= SHORTEST_ID && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(id)
}
