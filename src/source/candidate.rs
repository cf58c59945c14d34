//! Settles which commit an archive is compared with, and whether that choice can be trusted.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use gix::bstr::ByteSlice;

use super::archive::ScanPlan;
use super::listing::{TreeListing, directory_of};
use super::version::{nearest_tag, tags_on};
use crate::finding::remedy::Doubt;
use crate::finding::{Code, Finding, Lack};
use crate::repo::{Commit, IdSet, ObjectError, ObjectId, Reader, Repository, RevisionError};
use crate::text::quoted;

/// A commit that the archive may be compared with.
pub struct CandidateCommit<'repo> {
    /// Reads from the clone that has most of the commit, and from the others what that one lacks.
    pub reader: Reader<'repo>,
    pub commit: Commit,
    repos: &'repo [Repository],
    /// Read for the scan's plan, and kept for the comparison.
    listing: Option<TreeListing>,
}

/// The first of the clones that have commit `id`, preferring one with its tree and its blobs.
pub fn best_clone<'repo>(clones: &[&'repo Repository], id: ObjectId) -> Option<&'repo Repository> {
    let holders = clones.iter().filter_map(|&clone| {
        let mut reader = clone.reader(1);
        let has_tree = reader.commit(id).is_ok_and(|commit| reader.has(commit.tree));
        reader.has(id).then_some((clone, (!has_tree, clone.origin().is_partial)))
    });
    holders.min_by_key(|&(_, lacks)| lacks).map(|(clone, _)| clone)
}

impl<'repo> CandidateCommit<'repo> {
    /// Each commit that `revision` means in some clone. There is at least one.
    pub fn named(repos: &'repo [Repository], revision: &str) -> Result<Vec<Self>, Vec<Finding>> {
        let mut meanings = BTreeMap::new();
        let mut failure = RevisionError::Unknown(revision.into());
        for repo in repos {
            let mut reader = repo.reader(1).backed_by(repos);
            match reader.resolve_commit(revision).and_then(|id| Ok(reader.commit(id)?)) {
                Ok(commit) => drop(meanings.entry(commit.id).or_insert((commit, repo))),
                Err(error @ RevisionError::Ambiguous(_)) => {
                    return Err(vec![Finding::from(&error)]);
                }
                // A clone that knows the name has more to say than one that does not.
                Err(error) if matches!(failure, RevisionError::Unknown(_)) => failure = error,
                Err(_) => {}
            }
        }
        if meanings.is_empty() {
            let mut finding = Finding::from(&failure);
            if let RevisionError::Unknown(_) = failure
                && let Some(tag) = nearest_tag(repos, revision)
            {
                finding = finding.hint(format!("did you mean the tag {}?", quoted(&tag)));
            }
            return Err(vec![finding]);
        }
        let candidate = |(commit, naming): (Commit, &'repo Repository)| {
            let clones: Vec<_> = std::iter::once(naming).chain(repos).collect();
            let reader =
                best_clone(&clones, commit.id).unwrap_or(naming).reader(1).backed_by(repos);
            Self { reader, commit, repos, listing: None }
        };
        Ok(meanings.into_values().map(candidate).collect())
    }

    pub fn stated(repos: &'repo [Repository], id: ObjectId) -> Result<Vec<Self>, Vec<Finding>> {
        Self::named(repos, &id.to_string()).map_err(|mut findings| {
            // The commit alone would not do: a branch or a tag has to lead to it.
            for finding in findings.iter_mut().filter(|finding| !finding.lacks.is_empty()) {
                let refs = repos.iter().flat_map(|repo| Lack::of_branches_and_tags(repo.origin()));
                finding.lacks.extend(refs);
            }
            findings
        })
    }

    /// The files under `path` in the commit.
    pub fn take_listing(&mut self, path: Option<&str>) -> Result<TreeListing, Vec<Finding>> {
        let directory = directory_of(path);
        match self.listing.take().filter(|listing| listing.directory == directory) {
            Some(listing) => Ok(listing),
            None => TreeListing::read(&mut self.reader, self.commit.clone(), directory),
        }
    }

    /// Tells the scan what it can spare itself if the archive is of this commit.
    pub fn add_to_plan(&mut self, path: Option<&str>, plan: &mut ScanPlan) {
        self.listing = self.take_listing(path).ok();
        let may_name_lfs =
            |&id| self.reader.blob(id).map_or(true, |blob| blob.data.contains_str("lfs"));
        plan.may_use_lfs |= self.listing.as_ref().is_none_or(|listing| {
            plan.known.extend(listing.files.iter().map(|file| file.node.id));
            listing.attribute_files.values().any(may_name_lfs)
                || listing.files.iter().any(|file| file.is_gitlink())
        });
    }

    /// The commit's tags, and findings on it and on the `stated` commits that are others.
    pub fn vet(&self, stated: &[(ObjectId, &str)], is_users: bool) -> (Vec<String>, Vec<Finding>) {
        let (id, mut findings) = (self.commit.id, Vec::new());
        for (stated, file) in stated.iter().filter(|(stated, _)| *stated != id) {
            let message = format!("the archive's {file} names commit {stated}, not {id}");
            let finding = Finding::new(Code::WrongEmbeddedCommit, message).in_commit(id);
            let finding = finding.claimed(stated.to_string()).actual(id.to_string());
            findings.push(finding.pinned(id.to_string(), stated.to_string()));
        }
        let holders: Vec<_> = self.repos.iter().filter(|repo| repo.reader(1).has(id)).collect();
        let (mut tags, mut unreadable) = (BTreeSet::new(), None);
        for repo in &holders {
            match tags_on(repo, id) {
                Ok(found) => tags.extend(found),
                Err(error) => unreadable = unreadable.or(Some(error)),
            }
        }
        if tags.is_empty() {
            let mut errors = Vec::new();
            // The user's own choice of commit needs no ref.
            let is_trusted =
                is_users || holders.iter().any(|repo| self.is_reachable(repo, &mut errors));
            let untagged = format!("no tag of the clone is on commit {id}");
            let finding = match unreadable {
                _ if is_trusted => Finding::new(Code::UntaggedCommit, untagged),
                // To allow this is not to trust a commit that no ref leads to.
                Some(error) => Finding::from(&error).needing_pin(),
                None => unreachable(id).lacking(errors.iter().filter_map(Lack::of)),
            };
            findings.push(finding.in_commit(id));
        }
        (tags.into_iter().collect(), findings)
    }

    /// Searches the history of the branches and tags of `repo` for the commit, nearest first.
    fn is_reachable(&self, repo: &Repository, errors: &mut Vec<ObjectError>) -> bool {
        let Ok(refs) = repo.refs() else { return false };
        let mut reader = repo.reader(1).backed_by(self.repos);
        let tips = ["refs/heads/", "refs/remotes/", "refs/tags/"]
            .into_iter()
            .flat_map(|prefix| refs.under(prefix));
        let mut pending: VecDeque<_> =
            tips.filter_map(|(_, id)| reader.peel_to_commit(id).ok()).collect();
        let mut seen = IdSet::default();
        while let Some(id) = pending.pop_front() {
            if id == self.commit.id {
                return true;
            }
            if seen.insert(id) {
                match reader.commit(id) {
                    Ok(commit) => pending.extend(commit.parents),
                    Err(error) => errors.push(error),
                }
            }
        }
        false
    }
}

fn unreachable(id: ObjectId) -> Finding {
    let why =
        format!("the archive names commit {id}, which no branch or tag of the clone leads to");
    Finding::new(Code::UnreachableCommit, why).hint(Doubt::Unreachable)
}
