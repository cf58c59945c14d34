//! A clone's refs, read once so that one run sees one state.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::OnceLock;

use gix::bstr::ByteSlice;
use gix::glob::wildmatch;

use super::ObjectId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RefTarget {
    Object(ObjectId),
    Symbolic(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the clone's refs cannot be read: {0}")]
pub(crate) struct RefsError(pub(super) String);

/// Refs by full name, with `HEAD`.
///
/// An unreadable ref is kept with its error, and an unreadable directory of them under its name
/// and a slash. Only the methods that return a `Result` tell those from refs that do not exist.
#[derive(Clone, Debug, Default)]
pub(crate) struct Refs {
    by_name: BTreeMap<String, Result<RefTarget, RefsError>>,
    /// Whether a tag may be a fork's, so that only the branches vouch for a commit.
    pub may_have_foreign_tags: bool,
    /// What `packed-refs` says that the objects of tags lead to. Only the tag object proves it.
    peeled: BTreeMap<ObjectId, ObjectId>,
    /// The readable refs under `refs/`, sorted by [`last_part`] and object when first needed.
    by_ending: OnceLock<Vec<(String, ObjectId)>>,
}

/// What follows the last slash of a ref's name.
pub(crate) fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

impl Refs {
    pub(super) fn insert(&mut self, name: &[u8], target: RefTarget) {
        self.by_name.insert(name.to_str_lossy().into_owned(), Ok(target));
    }

    pub(super) fn insert_peeled(&mut self, id: ObjectId, peeled: ObjectId) {
        self.peeled.insert(id, peeled);
    }

    /// Whether a tag's object `id` is worth reading to see if it leads to `commit`.
    pub fn may_peel_to(&self, id: ObjectId, commit: ObjectId) -> bool {
        self.peeled.get(&id).is_none_or(|&peeled| peeled == commit)
    }

    pub(super) fn insert_unreadable(&mut self, name: &str, path: &Path, reason: impl Display) {
        self.by_name.insert(name.into(), Err(RefsError(format!("{}: {reason}", path.display()))));
    }

    pub(super) fn remove(&mut self, name: &[u8]) {
        self.by_name.remove(&*name.to_str_lossy());
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.by_name.retain(|name, _| keep(name));
    }

    /// Those with a name to `keep`. An unreadable `refs/` stays so, since it may hold any of them.
    pub(super) fn filtered(&self, keep: impl Fn(&str) -> bool) -> Self {
        self.renamed(|name| (name == "refs/" || keep(name)).then(|| name.into()))
    }

    /// Those under the prefix `from`, as if they were under `to`.
    pub(super) fn moved(&self, from: &str, to: &str) -> Self {
        self.renamed(|name| Some(format!("{to}{}", name.strip_prefix(from)?)))
    }

    fn renamed(&self, rename: impl Fn(&str) -> Option<String>) -> Self {
        let refs = self.by_name.iter();
        let by_name =
            refs.filter_map(|(name, target)| Some((rename(name)?, target.clone()))).collect();
        Self { by_name, peeled: self.peeled.clone(), ..Self::default() }
    }

    /// Lets `newer` replace these refs. An unreadable directory may hold a newer value of any in it.
    pub(super) fn overlay(&mut self, mut newer: Self) {
        for directory in newer.by_name.keys().filter(|name| name.ends_with('/')) {
            self.retain(|name| !name.starts_with(directory));
        }
        self.by_name.append(&mut newer.by_name);
    }

    pub(super) fn are_all_readable(&self) -> bool {
        self.by_name.values().all(Result::is_ok)
    }

    pub fn target(&self, name: &str) -> Option<&RefTarget> {
        self.try_target(name).ok()?
    }

    fn try_target(&self, name: &str) -> Result<Option<&RefTarget>, RefsError> {
        let directories = name.match_indices('/').map(|(slash, _)| &name[..=slash]);
        let found = [name].into_iter().chain(directories).find_map(|name| self.by_name.get(name));
        found.map(|target| target.as_ref().map_err(Clone::clone)).transpose()
    }

    /// The object that the ref of this full name leads to, if it can be read.
    pub fn id(&self, name: &str) -> Option<ObjectId> {
        self.try_id(name).ok()?
    }

    /// The object that the ref of this full name leads to, or `None` if there is no such ref.
    pub fn try_id<'a>(&'a self, mut name: &'a str) -> Result<Option<ObjectId>, RefsError> {
        const MAX_SYMBOLIC_DEPTH: usize = 5;
        for _ in 0..=MAX_SYMBOLIC_DEPTH {
            match self.try_target(name)? {
                Some(RefTarget::Object(id)) => return Ok(Some(*id)),
                Some(RefTarget::Symbolic(target)) => name = target,
                None => break,
            }
        }
        Ok(None)
    }

    /// The full name of each ref that may match `glob`, in which `*` also matches a slash. With
    /// [`Self::try_id`], this passes over no unreadable ref.
    pub(super) fn matching<'a>(&'a self, glob: &'a str) -> impl Iterator<Item = &'a str> {
        let literal = glob.split(['*', '?', '[', '\\']).next().unwrap_or_default();
        self.by_name.keys().map(String::as_str).filter(move |name| {
            if name.ends_with('/') {
                name.starts_with(literal) || literal.starts_with(name)
            } else {
                wildmatch(glob.into(), (*name).into(), wildmatch::Mode::empty())
            }
        })
    }

    /// The full name and the object of each readable ref that starts with `prefix`.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, ObjectId)> {
        let names = self.by_name.range(prefix.to_owned()..).map(|(name, _)| name.as_str());
        names
            .take_while(move |name| name.starts_with(prefix))
            .filter_map(|name| Some((name, self.id(name)?)))
    }

    /// The object of each branch, remote-tracking branch and tag.
    pub fn tips(&self) -> impl Iterator<Item = ObjectId> {
        let prefixes = ["refs/heads/", "refs/remotes/", "refs/tags/"].into_iter();
        prefixes.flat_map(|prefix| self.under(prefix)).map(|(_, id)| id)
    }

    /// The refs whose [`last_part`] is `ending`. With an `id`, only those that lead to it.
    pub fn ending_in(&self, ending: &str, id: Option<ObjectId>) -> &[(String, ObjectId)] {
        let sorted = self.by_ending.get_or_init(|| {
            let mut refs: Vec<_> =
                self.under("refs/").map(|(name, id)| (name.to_owned(), id)).collect();
            refs.sort_unstable_by(|a, b| (last_part(&a.0), a.1).cmp(&(last_part(&b.0), b.1)));
            refs
        });
        let order = |(name, found): &(String, ObjectId)| {
            (last_part(name), *found).cmp(&(ending, id.unwrap_or(*found)))
        };
        let start = sorted.partition_point(|entry| order(entry).is_lt());
        &sorted[start..sorted.partition_point(|entry| order(entry).is_le())]
    }

    /// The remote-tracking refs of `branch`, which is where `git clone` puts a server's branches.
    pub fn tracking(&self, branch: &str) -> Vec<String> {
        const REMOTES: &str = "refs/remotes/";
        let mut found = Vec::new();
        let mut from = REMOTES.to_owned();
        while let Some((name, _)) = self.by_name.range(from..).next()
            && let Some(rest) = name.strip_prefix(REMOTES)
        {
            let remote = rest.split('/').next().unwrap_or(rest);
            found.push(format!("{REMOTES}{remote}/{branch}"));
            // `0` follows `/`, so this jumps over the remote's other branches.
            from = if remote == rest { format!("{name}\0") } else { format!("{REMOTES}{remote}0") };
        }
        found.retain(|name| self.try_target(name) != Ok(None));
        found
    }
}
