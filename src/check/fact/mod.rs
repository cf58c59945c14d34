//! Single facts about a commit: its times, its tags, its history, and patches that apply at it.

mod ancestry;
mod git_apply;
mod tag;
mod time;

use std::sync::{Mutex, OnceLock};

use self::ancestry::Ancestry;
use self::tag::OwnTags;
use super::abbreviation::{ambiguous, find_commits};
use super::git_log::Mailmap;
use super::{Quota, abbreviates};
use crate::claim::{FactClaim, Prefix, Role, Stated};
use crate::finding::{Code, Finding};
use crate::jgit::{CommitText, Person};
use crate::parallel::lock;
use crate::repo::{Commit, ObjectId, Reader};
use crate::text::quoted;

/// What is worked out once for some clones.
#[derive(Default)]
pub(crate) struct Known {
    /// In the order of the readers.
    mailmaps: OnceLock<Vec<Option<Mailmap>>>,
    ancestry: Mutex<Ancestry>,
    tags: OwnTags,
}

/// A commit, with the clones that can tell what is true of it.
pub(crate) struct Subject<'a, 'repo> {
    pub readers: &'a mut [Reader<'repo>],
    /// The reader of the clone that has the commit.
    pub home: usize,
    pub known: &'a Known,
    pub quota: &'a Quota,
    pub commit: &'a Commit,
    pub text: &'a CommitText<'a>,
}

impl<'a> Subject<'a, '_> {
    pub fn check(&mut self, claims: &[Stated<'_, FactClaim<'_>>]) -> Vec<Finding> {
        let check = |claim: &Stated<'_, _>| {
            Vec::from_iter(self.fact(&claim.value).into_iter().map(|finding| finding.at(claim.at)))
        };
        claims.iter().flat_map(check).collect()
    }

    pub fn person(&self, role: Role) -> Option<&'a Person<'a>> {
        match role {
            Role::Author => self.text.author.as_ref(),
            Role::Committer => self.text.committer.as_ref(),
        }
    }

    /// The name and the email that each clone's `.mailmap` gives a person.
    pub fn aliases(&mut self, role: Role) -> Vec<[String; 2]> {
        let mailmaps =
            self.known.mailmaps.get_or_init(|| self.readers.iter_mut().map(Mailmap::of).collect());
        // Another project's mailmap says nothing of this commit.
        let all = mailmaps.iter().zip(&*self.readers);
        let own = all.filter_map(|(map, of)| map.as_ref().filter(|_| of.holds(self.commit.id)));
        own.filter_map(|map| Some(map.apply(self.person(role)?))).collect()
    }

    fn fact(&mut self, claim: &FactClaim<'_>) -> Vec<Finding> {
        let Commit { id, tree, .. } = *self.commit;
        Vec::from_iter(match claim {
            FactClaim::Id(said) => (!abbreviates(*said, id)).then(|| {
                let message = format!("the row says {said}, and is of commit {id}");
                let finding = Finding::new(Code::WrongId, message);
                finding.claimed(said.to_string()).actual(id.to_string())
            }),
            FactClaim::FirstParent(said) => first_parent(said, self.commit.parents.first()),
            FactClaim::Time(role, said) => time::check_time(
                said,
                self.person(*role).map(|person| person.time).unwrap_or_default(),
            ),
            FactClaim::Tag(name) => tag::check_tag(&self.known.tags, self.readers, id, name),
            FactClaim::Contains(other) => return self.history(*other, true),
            FactClaim::Lacks(other) => return self.history(*other, false),
            FactClaim::Patch(text) => {
                return git_apply::check_applies(&mut self.readers[self.home], tree, text);
            }
        })
    }

    fn history(&mut self, other: Prefix, is_said_to_contain: bool) -> Vec<Finding> {
        match find_commits(self.readers, self.quota, other).as_deref() {
            Ok([other]) => {
                let (reader, mut ancestry) =
                    (&mut self.readers[self.home], lock(&self.known.ancestry));
                Vec::from_iter(ancestry.check(reader, self.commit.id, other.id, is_said_to_contain))
            }
            Ok(several) => vec![ambiguous(other, several)],
            Err(findings) => findings.clone(),
        }
    }
}

fn first_parent(said: &[Prefix], first: Option<&ObjectId>) -> Option<Finding> {
    match (said, first) {
        (&[said], Some(&first)) if abbreviates(said, first) => return None,
        ([], None) => return None,
        _ => {}
    }
    let said = Vec::from_iter(said.iter().map(Prefix::to_string)).join(" ");
    let is = first.map(ObjectId::to_string).unwrap_or_default();
    let message =
        format!("the row says {}, the commit's first parent is {}", quoted(&said), quoted(&is));
    Some(Finding::new(Code::WrongParents, message).claimed(said).actual(is))
}
