//! Settles which commit an archive is compared with, and whether that choice can be trusted.

use std::collections::VecDeque;
use std::rc::Rc;

use super::archive::{Archive, Plan};
use super::export::tags_at;
use super::listing::{Listing, directory_of};
use crate::finding::{Code, Finding, Lack};
use crate::repo::{Commit, IdSet, ObjectError, ObjectId, Reader, Repository, RevisionError};

pub struct Target<'repo> {
    pub reader: Reader<'repo>,
    /// Filled in by [`Self::vet`].
    pub tags: Vec<String>,
    commit: Commit,
    /// Whether the archive's author chose the commit, and not the user.
    is_stated: bool,
    listing: Option<Rc<Listing>>,
}

impl<'repo> Target<'repo> {
    pub fn named(repos: &'repo [Repository], revision: &str) -> Result<Self, Vec<Finding>> {
        let mut first_error = None;
        for repo in repos {
            let mut reader = repo.reader(1);
            match reader.resolve_commit(revision).and_then(|id| Ok(reader.commit(id)?)) {
                Ok(commit) => {
                    return Ok(Self {
                        reader,
                        tags: Vec::new(),
                        commit,
                        is_stated: false,
                        listing: None,
                    });
                }
                Err(error) => drop(first_error.get_or_insert(error)),
            }
        }
        let error = first_error.unwrap_or_else(|| RevisionError::Unknown(revision.into()));
        Err(vec![Finding::from(&error)])
    }

    pub fn stated(repos: &'repo [Repository], id: ObjectId) -> Result<Self, Vec<Finding>> {
        let target = Self::named(repos, &id.to_string()).map_err(|mut findings| {
            // The commit alone would not do: a branch or a tag has to lead to it.
            for finding in findings.iter_mut().filter(|finding| !finding.lacks.is_empty()) {
                let refs = repos.iter().flat_map(|repo| Lack::of_branches_and_tags(repo.origin()));
                finding.lacks.extend(refs);
            }
            findings
        })?;
        Ok(Self { is_stated: true, ..target })
    }

    pub fn stated_by(repos: &'repo [Repository], archive: &Archive) -> Result<Self, Vec<Finding>> {
        let Some((id, _)) = archive.stated_commits().next() else {
            let finding =
                Finding::new(Code::NoRevision, "the archive does not say which commit it is from");
            let finding = finding.hint("name the tag or the commit with --rev");
            // The part that could not be read may have said it.
            return Err(Vec::from_iter(archive.is_whole.then_some(finding)));
        };
        Self::stated(repos, id)
    }

    /// The files under `path` in the commit.
    pub fn listing(&mut self, path: Option<&str>) -> Result<Rc<Listing>, Vec<Finding>> {
        let directory = directory_of(path);
        let listing = match self.listing.take().filter(|listing| listing.directory == directory) {
            Some(listing) => listing,
            None => Rc::new(Listing::read(&mut self.reader, self.commit.clone(), directory)?),
        };
        Ok(self.listing.insert(listing).clone())
    }

    /// What the reading of the archive can spare itself, knowing this commit.
    pub fn plan(&mut self, path: Option<&str>) -> Plan {
        let hash_kind = self.commit.id.kind();
        let Ok(listing) = self.listing(path) else { return Plan::blind([hash_kind]) };
        let may_name_lfs = |&id| {
            self.reader
                .blob(id)
                .map_or(true, |blob| memchr::memmem::find(&blob.data, b"lfs").is_some())
        };
        Plan {
            hash_kind,
            other_hash_kind: None,
            known: listing.files.iter().map(|file| file.node.id).collect(),
            may_use_lfs: listing.attribute_files.values().any(may_name_lfs)
                || listing.files.iter().any(|file| file.is_gitlink()),
        }
    }

    /// Findings on the commit itself, and on what the archive says of it.
    pub fn vet(&mut self, archive: &Archive) -> Vec<Finding> {
        let id = self.commit.id;
        let mut findings = Vec::new();
        for (stated, place) in archive.stated_commits().filter(|(stated, _)| *stated != id) {
            let message = format!("the archive's {place} names commit {stated}, not {id}");
            let finding = Finding::new(Code::WrongEmbeddedCommit, message);
            findings.push(
                finding
                    .claimed(stated.to_string())
                    .actual(id.to_string())
                    .pinned(id.to_string(), stated.to_string()),
            );
        }
        match tags_at(&mut self.reader, id) {
            Ok(tags) => self.tags = tags,
            // The user's own choice of commit needs no ref.
            Err(error) if self.is_stated => findings.push(Finding::from(&error)),
            Err(_) => {}
        }
        if self.tags.is_empty() {
            findings.push(match self.is_stated.then(|| self.find_from_refs()) {
                Some(Err(finding)) => *finding,
                _ => Finding::new(
                    Code::UntaggedCommit,
                    format!("no tag of the clone is on commit {id}"),
                ),
            });
        }
        findings.into_iter().map(|finding| finding.in_commit(id)).collect()
    }

    /// Searches the history of all branches and tags for the commit, nearest first.
    fn find_from_refs(&mut self) -> Result<(), Box<Finding>> {
        let Ok(refs) = self.reader.repo().refs() else { return Ok(()) };
        let tips = ["refs/heads/", "refs/remotes/", "refs/tags/"]
            .into_iter()
            .flat_map(|prefix| refs.under(prefix));
        let mut pending: VecDeque<_> =
            tips.filter_map(|(_, id)| self.reader.peel_to_commit(id).ok()).collect();
        let mut seen = IdSet::default();
        let mut errors: Vec<ObjectError> = Vec::new();
        while let Some(id) = pending.pop_front() {
            if id == self.commit.id {
                return Ok(());
            }
            if seen.insert(id) {
                match self.reader.commit(id) {
                    Ok(commit) => pending.extend(commit.parents),
                    Err(error) => errors.push(error),
                }
            }
        }
        let message = format!(
            "the archive names commit {}, which no branch or tag of the clone leads to",
            self.commit.id
        );
        let finding = Finding::new(Code::UnreachableCommit, message).hint(
            "anyone can make such a commit in a fork; name the commit that you trust with --rev",
        );
        Err(finding.lacking(errors.iter().filter_map(Lack::of)).into())
    }
}
