//! Whether the chosen commit can be trusted: a tag is on it, or a branch or a tag leads to it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Mutex;

use super::candidate::CandidateCommit;
use super::version_tags::tags_on;
use crate::finding::remedy::Doubt;
use crate::finding::{Code, Finding, Lack};
use crate::parallel::lock;
use crate::repo::{IdSet, ObjectError, ObjectId, Repository};

impl CandidateCommit<'_> {
    /// The commit's tags, and findings on it and on the `stated` commits that are others.
    pub fn vet(&self, stated: &[(ObjectId, &str)], is_users: bool) -> (Vec<String>, Vec<Finding>) {
        let (id, mut findings) = (self.commit.id, Vec::new());
        for (stated, file) in stated.iter().filter(|(stated, _)| *stated != id) {
            let message = format!("the archive's {file} names commit {stated}, not {id}");
            let finding = Finding::new(Code::WrongEmbeddedCommit, message).in_commit(id);
            let finding = finding.claimed(stated.to_string()).actual(id.to_string());
            findings.push(finding.fingerprinted(id.to_string(), stated.to_string()));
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
                Some(error) => Finding::from(&error).needing_fingerprint(),
                None => {
                    findings.extend(Finding::of_damage(&errors));
                    unreachable(id).lacking(errors.iter().filter_map(Lack::of))
                }
            };
            findings.push(finding.in_commit(id));
        }
        let is_refused = findings.iter().any(|finding| finding.code == Code::UnreachableCommit);
        if !is_users && !is_refused && !holders.iter().any(|repo| repo.may_vouch_for(id)) {
            let message = format!(
                "only a tag leads to commit {id}, and in a working clone that may be a fork's; \
                 the tags of a new bare clone count"
            );
            let finding = Finding::new(Code::UnreachableCommit, message).hint(Doubt::Unreachable);
            findings.push(finding.in_commit(id));
        }
        (tags.into_iter().collect(), findings)
    }

    /// Searches the history of the branches and tags of `repo` for the commit, nearest first.
    fn is_reachable(&self, repo: &Repository, errors: &mut Vec<ObjectError>) -> bool {
        let Some(refs) = repo.refs().ok().filter(|_| repo.require_history()) else { return false };
        let mut reader = repo.reader(1).backed_by(self.repos);
        let search = repo.memo::<Mutex<Option<Search>>>();
        let mut search = lock(&search);
        let Search { reached, pending } = search.get_or_insert_with(|| Search {
            reached: IdSet::default(),
            pending: refs.tips().filter_map(|id| reader.peel_to_commit(id).ok()).collect(),
        });
        let mut unread = IdSet::default();
        while !reached.contains(&self.commit.id)
            && let Some(id) = pending.pop_front()
        {
            if reached.contains(&id) || unread.contains(&id) {
                continue;
            }
            match reader.commit(id) {
                Ok(commit) => {
                    reached.insert(id);
                    pending.extend(commit.parents);
                }
                Err(error) => {
                    unread.insert(id);
                    errors.push(error);
                }
            }
        }
        // The next search may have other clones behind it, and must report these too.
        pending.extend(unread);
        reached.contains(&self.commit.id)
    }
}

/// How far the walk from a clone's refs has come. Each commit that is sought goes on from there.
struct Search {
    reached: IdSet,
    pending: VecDeque<ObjectId>,
}

fn unreachable(id: ObjectId) -> Finding {
    let why = format!("no branch or tag of the clone leads to commit {id}");
    Finding::new(Code::UnreachableCommit, why).hint(Doubt::Unreachable)
}
