//! From a pin and a clone to findings.

use std::collections::HashSet;

use super::pinned::{Pinned, SubmoduleClones, commit_of_tag, unread};
use super::tags::no_such_tag;
use super::{Pin, Target};
use crate::clones::{RepoUrl, is_own};
use crate::finding::{Code, Finding};
use crate::repo::{Commit, ObjectError, ObjectId, Reader, Repository};
use crate::report::SourceInfo;
use crate::source::CandidateCommit;

pub struct Proof {
    pub findings: Vec<Finding>,
    /// The commit, if the repository vouches for it. If not, a finding says why.
    pub source: Option<SourceInfo>,
}

impl Pin {
    /// `repo` must have no refs but the branches and tags of `url`.
    pub fn prove(
        &self,
        repo: &Repository,
        url: &RepoUrl,
        submodules: &dyn SubmoduleClones,
    ) -> Proof {
        let mut reader = repo.reader(1);
        let (commit, tag) = match self.target.find(&mut reader, url) {
            Ok(found) => found,
            Err(finding) => return Proof { findings: vec![*finding], source: None },
        };
        let id = commit.id;
        let candidate = CandidateCommit::new(std::slice::from_ref(repo), reader, commit);
        let (tags, mut findings) = candidate.vet(&[], false);
        findings.retain(|finding| finding.code != Code::UntaggedCommit);
        findings.iter_mut().for_each(|finding| finding.remedy = None);
        let is_vouched = findings.is_empty();
        let mut pinned = Pinned {
            reader: candidate.reader,
            commit: candidate.commit,
            tags: tags.clone(),
            tag,
            submodules,
        };

        // A commit that the server has dropped lingers in a clone of ours, but a new one lacks it.
        if is_vouched || !is_own(repo.path()) {
            let false_tags = self.tags.iter().filter_map(|tag| tag.prove(&mut pinned, &tags).err());
            findings.extend(false_tags.map(|finding| *finding));
        }
        for claim in self.claims.iter().filter(|_| is_vouched) {
            findings.extend(claim.prove(&mut pinned));
        }
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.message.clone(), finding.place.line)));
        findings.iter_mut().for_each(|finding| finding.commit = Some(id));
        let source = is_vouched.then(|| SourceInfo {
            commit: id.to_string(),
            clone: repo.path().to_string_lossy().into(),
            tags,
            form: "pin".into(),
            ..SourceInfo::default()
        });
        Proof { findings, source }
    }
}

impl Target {
    /// The commit, and the tag that named it.
    fn find(
        &self,
        reader: &mut Reader,
        url: &RepoUrl,
    ) -> Result<(Commit, Option<String>), Box<Finding>> {
        let absent = |id: &dyn std::fmt::Display| {
            let message = format!(
                "the clone of {url} has no commit {id}: it is newer, or a fork's, or a pull request's"
            );
            Box::new(Finding::new(Code::MissingCommit, message))
        };
        let (id, tag) = match self {
            Self::Id(id) if is_shadowed(reader.repo(), *id) => {
                let message = format!(
                    "a branch or a tag is named {id}, and some tools take that for the commit"
                );
                return Err(Finding::new(Code::AmbiguousId, message).into());
            }
            Self::Id(id) => (*id, None),
            Self::Abbreviation(digits) => {
                // A thin clone may have it as a tag's commit, and another that starts so elsewhere.
                reader.repo().require_history();
                match reader.commits_starting_with(digits)[..] {
                    [id] => (id, None),
                    [] => return Err(absent(digits)),
                    _ => {
                        let message = format!("{digits} abbreviates several commits");
                        return Err(Finding::new(Code::AmbiguousId, message).into());
                    }
                }
            }
            Self::Tag(names) => {
                let mut found = names.iter().filter_map(|name| {
                    Some(
                        commit_of_tag(reader, name).transpose()?.map(|id| (id, Some(name.clone()))),
                    )
                });
                let first = names.first().map_or("", String::as_str);
                found.next().ok_or_else(|| no_such_tag(first))??
            }
        };
        match reader.peel_to_commit(id).and_then(|id| reader.commit(id)) {
            Ok(commit) => Ok((commit, tag)),
            Err(ObjectError::Missing { id, .. }) => Err(absent(&id)),
            Err(error @ ObjectError::WrongKind { .. }) => {
                Err(Finding::new(Code::WrongObjectType, error.to_string()).into())
            }
            Err(error) => Err(unread(error)),
        }
    }
}

/// Whether a ref has the name `id`, and leads elsewhere. GitHub and GitLab refuse such a name.
fn is_shadowed(repo: &Repository, id: ObjectId) -> bool {
    repo.refs()
        .is_ok_and(|refs| refs.ending_in(&id.to_string(), None).iter().any(|(_, to)| *to != id))
}
