//! The commit of a pin, and the questions that claims ask of it.

use crate::finding::Finding;
use crate::jgit::CommitText;
use crate::repo::{Commit, IdSet, Object, ObjectError, ObjectId, Reader, Repository};

pub struct Pinned<'repo> {
    pub reader: Reader<'repo>,
    pub commit: Commit,
    /// Those on the commit.
    pub tags: Vec<String>,
    /// The one of [`Target::Tag`](super::Target::Tag) that led to it.
    pub tag: Option<String>,
    pub submodules: &'repo dyn SubmoduleClones,
}

pub trait SubmoduleClones {
    /// A clone with the submodule at `path` of `commit`, which may lie in other submodules.
    fn at(&self, commit: ObjectId, path: &str) -> Option<Repository>;
}

impl Pinned<'_> {
    /// The author's and the committer's, in seconds.
    pub fn times(&self) -> (Option<i64>, Option<i64>) {
        let CommitText { author, committer, .. } = CommitText::of(&self.commit);
        [author, committer].map(|person| Some(person?.time.seconds)).into()
    }

    /// How many commits its history has, with itself.
    pub fn count_history(&mut self) -> Result<usize, Box<Finding>> {
        self.reader.repo().require_history();
        let mut seen = IdSet::default();
        let mut history = self.reader.ancestors(vec![self.commit.id], &mut seen);
        history.try_fold(0, |count, commit| commit.map(|_| count + 1).map_err(unread))
    }

    /// True of the commit itself too.
    pub fn descends_from(&mut self, ancestor: ObjectId) -> Result<bool, Box<Finding>> {
        leads_to(&mut self.reader, self.commit.id, ancestor)
    }

    pub fn commit_of_tag(&mut self, name: &str) -> Result<Option<ObjectId>, Box<Finding>> {
        commit_of_tag(&mut self.reader, name)
    }

    /// The blob at `path`, which may be a symlink's.
    pub fn file(&mut self, path: &str) -> Result<Option<Object>, Box<Finding>> {
        let node = self.reader.node_at(self.commit.tree, path.as_bytes()).map_err(unread)?;
        let blob = node.filter(|node| node.mode.is_blob()).map(|node| self.reader.blob(node.id));
        blob.transpose().map_err(unread)
    }
}

pub fn commit_of_tag(reader: &mut Reader, name: &str) -> Result<Option<ObjectId>, Box<Finding>> {
    let repo = reader.repo();
    let id = repo.refs().and_then(|refs| refs.try_id(&format!("refs/tags/{name}")));
    match id.map_err(|error| Finding::from(&error))? {
        // A thin clone's tags are on their targets, so a false claim costs no fetch.
        Some(id) if !repo.is_thin() => reader.peel_to_commit(id).map(Some).map_err(unread),
        id => Ok(id),
    }
}

/// Whether the history of `tip` has `sought`.
pub fn leads_to(
    reader: &mut Reader,
    tip: ObjectId,
    sought: ObjectId,
) -> Result<bool, Box<Finding>> {
    if tip != sought {
        reader.repo().require_history();
    }
    let mut gap = None;
    for commit in reader.ancestors(vec![tip], &mut IdSet::default()) {
        match commit {
            Ok(commit) if commit.id == sought => return Ok(true),
            Ok(_) => {}
            Err(error) => gap = Some(error),
        }
    }
    gap.map_or(Ok(false), |error| Err(unread(error)))
}

pub fn unread(error: ObjectError) -> Box<Finding> {
    Finding::from(&error).into()
}
