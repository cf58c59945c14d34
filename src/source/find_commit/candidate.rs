//! The commits that a revision or an id means in the clones.

use std::collections::BTreeMap;

use gix::bstr::ByteSlice;

use super::version_tags::nearest_tag;
use crate::finding::{Finding, Lack};
use crate::repo::{Commit, ObjectId, Reader, Repository, RevisionError};
use crate::source::compare::{TreeListing, best_clone, directory_of};
use crate::source::scan::ScanPlan;
use crate::text::quoted;

/// A commit that the archive may be compared with.
pub struct CandidateCommit<'repo> {
    /// Reads from the clone that has most of the commit, and from the others what that one lacks.
    pub reader: Reader<'repo>,
    pub commit: Commit,
    pub repos: &'repo [Repository],
    /// Read for the scan's plan, and kept for the comparison.
    listing: Option<TreeListing>,
}

impl<'repo> CandidateCommit<'repo> {
    pub fn new(repos: &'repo [Repository], reader: Reader<'repo>, commit: Commit) -> Self {
        Self { reader, commit, repos, listing: None }
    }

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
            Self::new(repos, reader, commit)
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
                || listing.files.iter().any(|file| file.node.is_gitlink())
        });
    }
}
