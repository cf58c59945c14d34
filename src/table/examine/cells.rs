//! What each cell of a row says of its commit, but for the files that it changes.

use jiff::tz::TimeZone;

use super::find::{ambiguous, find_commits, tags_by_commit};
use super::{Claims, Examiner};
use crate::check;
use crate::check::git_log::{self, Mailmap};
use crate::claim::{MessageClaim, PersonClaim, Prefix, Stated};
use crate::finding::{Code, Finding};
use crate::jgit::{CommitText, Person};
use crate::parallel::lock;
use crate::repo::{Commit, ObjectId, Reader};
use crate::table::cell::{self, Parsed};
use crate::table::convention::{Way, Ways};
use crate::table::fact::Fact;
use crate::table::notes::Notes;
use crate::table::plan::Group;
use crate::table::row::Row;
use crate::table::time::SpelledTime;
use crate::text::quoted;

/// The cells of one row.
pub(super) struct Cells<'a, 'row, 'repo> {
    pub examiner: &'a Examiner<'a>,
    pub readers: &'a mut [Reader<'repo>],
    /// The reader of the clone that has the commit.
    pub home: usize,
    pub commit: &'a Commit,
    pub text: &'a CommitText<'a>,
    pub row: &'row Row,
    /// Among the rows of its commit.
    pub at: usize,
    pub notes: &'a mut Notes,
}

impl<'row> Cells<'_, 'row, '_> {
    /// Adds the claim of one cell, or checks it if `claims` has no part for it.
    pub fn read(&mut self, at: usize, claims: &mut Claims<'row>) {
        let binding = &self.examiner.plan.bindings[at];
        match binding.fact {
            Fact::Parents | Fact::FirstParent => self.parents(at, claims),
            Fact::Contains | Fact::Lacks => self.ancestors(at),
            Fact::Tag => self.tags(at),
            // `files` reads these, and the repository has led to the clone.
            Fact::Files
            | Fact::FileCount
            | Fact::Additions
            | Fact::Deletions
            | Fact::Path
            | Fact::OldPath
            | Fact::Blob
            | Fact::OldBlob
            | Fact::Mode
            | Fact::OldMode
            | Fact::Change
            | Fact::Repository
            | Fact::None => {}
            Fact::Commit => self.other_id(at),
            Fact::Tree => {
                if let Some(id) = self.value(at, cell::id) {
                    let stated = claims.stated(id, self.at, at);
                    claims.with_room(|claim| claim.tree.is_none()).tree = Some(stated);
                }
            }
            Fact::Author | Fact::Committer => {
                let parts = self.value(at, cell::person);
                parts
                    .into_iter()
                    .flatten()
                    .enumerate()
                    .for_each(|(part, text)| self.person(at, part, text, claims));
            }
            Fact::AuthorName | Fact::CommitterName | Fact::AuthorEmail | Fact::CommitterEmail => {
                let part =
                    usize::from(matches!(binding.fact, Fact::AuthorEmail | Fact::CommitterEmail));
                self.words(at)
                    .into_iter()
                    .for_each(|text| self.person(at, part, text.trim(), claims));
            }
            Fact::AuthorTime | Fact::CommitterTime => self.time(at),
            Fact::Message | Fact::Subject => self.message(at, claims),
            Fact::Patch => {
                if let Some(text) = self.words(at) {
                    self.notes.add(
                        at,
                        None,
                        check::check_applies(&mut self.readers[self.home], self.commit.tree, text),
                    );
                }
            }
        }
    }

    /// The text of a cell, unless it is empty.
    fn words(&mut self, at: usize) -> Option<&'row str> {
        let binding = &self.examiner.plan.bindings[at];
        self.notes
            .parsed(at, &binding.name, binding.text(self.row))
            .filter(|text| !text.trim().is_empty())
    }

    fn value<T>(&mut self, at: usize, parse: impl FnOnce(&'row str) -> Parsed<T>) -> Option<T> {
        let text = self.words(at).filter(|text| !cell::is_missing(text))?;
        self.notes.parsed(at, text, parse(text))
    }

    /// `None` if the row lacks the key. A word that is no id is noted, and is `None` in the list.
    fn ids(&mut self, at: usize) -> Option<Vec<Option<Prefix>>> {
        let cell = self.examiner.plan.bindings[at].cell(self.row)?;
        Some(
            cell::ids(&cell)
                .iter()
                .map(|word| self.notes.parsed(at, word, cell::id(word)))
                .collect(),
        )
    }

    /// Each column with the commit must agree with the one that led to it.
    fn other_id(&mut self, at: usize) {
        let id = self.commit.id;
        if let Some(said) = self.value(at, cell::id).filter(|&said| !check::abbreviates(said, id)) {
            let finding =
                Finding::new(Code::WrongId, format!("the row says {said}, and is of commit {id}"));
            self.notes.add(at, None, [finding.claimed(said.to_string()).actual(id.to_string())]);
        }
    }

    fn parents(&mut self, at: usize, claims: &mut Claims<'row>) {
        let Some(mut ids) = self.ids(at).and_then(Option::<Vec<_>>::from_iter) else { return };
        if self.examiner.plan.bindings[at].fact == Fact::FirstParent {
            let first = self.commit.parents.first();
            let is_true = match (&ids[..], first) {
                ([said], Some(&first)) => check::abbreviates(*said, first),
                (said, first) => said.is_empty() && first.is_none(),
            };
            if !is_true {
                let said = Vec::from_iter(ids.drain(..).map(|id| id.to_string())).join(" ");
                let is = first.map(ObjectId::to_string).unwrap_or_default();
                let message = format!(
                    "the row says {}, the commit's first parent is {}",
                    quoted(&said),
                    quoted(&is)
                );
                self.notes.add(
                    at,
                    None,
                    [Finding::new(Code::WrongParents, message).claimed(said).actual(is)],
                );
            }
            return;
        }
        let stated = claims.stated(ids, self.at, at);
        claims.with_room(|claim| claim.parents.is_none()).parents = Some(stated);
    }

    fn ancestors(&mut self, at: usize) {
        let is_said_to_contain = self.examiner.plan.bindings[at].fact == Fact::Contains;
        for prefix in self.ids(at).into_iter().flatten().flatten() {
            let findings = match find_commits(self.readers, self.examiner.quota, prefix).as_deref()
            {
                Ok([other]) => {
                    let mut ancestry = lock(&self.examiner.known.ancestry);
                    Vec::from_iter(ancestry.check(
                        &mut self.readers[self.home],
                        self.commit.id,
                        other.id,
                        is_said_to_contain,
                    ))
                }
                Ok(several) => vec![ambiguous(prefix, several)],
                Err(findings) => findings.clone(),
            };
            self.notes.add(at, None, findings);
        }
    }

    fn tags(&mut self, at: usize) {
        let Some(cell) = self.examiner.plan.bindings[at].cell(self.row) else { return };
        for name in cell::tags(&cell) {
            let Some(mut finding) = check::check_tag(self.readers, self.commit.id, &name) else {
                continue;
            };
            let tags = self.examiner.known.tags.get_or_init(|| tags_by_commit(self.readers));
            let own = tags.get(&self.commit.id);
            if let Some(own) = own {
                finding.message += &format!("; the commit has {}", quoted(own));
            }
            if finding.code == Code::WrongTag {
                finding = finding.actual(own.cloned().unwrap_or_default());
            }
            self.notes.add(at, None, [finding]);
        }
    }

    fn message(&mut self, at: usize, claims: &mut Claims<'row>) {
        let Some(text) = self.words(at) else { return };
        let actual = self.text.message.as_deref().unwrap_or_default();
        if actual.trim().is_empty() && cell::is_missing(text) {
            return;
        }
        let is_subject = self.examiner.plan.bindings[at].fact == Fact::Subject;
        if is_subject && text.trim().contains('\n') {
            let finding = Finding::new(Code::WrongMessage, "the row's subject has several lines");
            return self.notes.add(at, None, [finding.claimed(text)]);
        }
        let is_made_of = if is_subject { git_log::is_subject } else { git_log::is_message };
        let stated = claims.stated(MessageClaim { text, is_made_of }, self.at, at);
        claims.with_room(|_| true).messages.push(stated);
    }

    /// The person whom a binding is about, and whether that is the author.
    fn role(&self, at: usize) -> (Option<&Person<'_>>, bool) {
        use Fact::{Author, AuthorEmail, AuthorName, AuthorTime};
        let is_author = matches!(
            self.examiner.plan.bindings[at].fact,
            Author | AuthorName | AuthorEmail | AuthorTime
        );
        (if is_author { &self.text.author } else { &self.text.committer }.as_ref(), is_author)
    }

    /// `part` is 0 for the name and 1 for the email.
    fn person(&mut self, at: usize, part: usize, said: &'row str, claims: &mut Claims<'row>) {
        let is_stored = |person: &Person<'_>| {
            let is = [&person.name, &person.email][part].as_deref().map(str::trim);
            is.is_ok_and(|is| is == said || is.is_empty() && cell::is_missing(said))
        };
        if self.role(at).0.is_some_and(is_stored) {
            return;
        }
        let mailmaps = self
            .examiner
            .known
            .mailmaps
            .get_or_init(|| self.readers.iter_mut().map(Mailmap::of).collect());
        let (person, is_author) = self.role(at);
        // Another project's mailmap says nothing of this commit.
        let own = mailmaps.iter().zip(self.readers.iter());
        let mut own =
            own.filter_map(|(map, reader)| map.as_ref().filter(|_| reader.holds(self.commit.id)));
        if person.is_some_and(|person| own.any(|map| map.apply(person)[part] == said)) {
            return;
        }
        let stated = claims.stated(said, self.at, at);
        let [name, email] = [0, 1].map(|other| (other == part).then_some(stated));
        let person =
            Some(Stated { value: Some(PersonClaim { name, email, time: None }), at: stated.at });
        match is_author {
            true => claims.with_room(|claim| claim.author.is_none()).author = person,
            false => claims.with_room(|claim| claim.committer.is_none()).committer = person,
        }
    }

    fn time(&mut self, at: usize) {
        let Examiner { plan, votes, time_zone, .. } = *self.examiner;
        let parse =
            |text| SpelledTime::parse(text, plan.bindings[at].order).map(|time| (text, time));
        let Some((text, time)) = self.value(at, parse) else { return };
        let actual = self.role(at).0.map(|person| person.time).unwrap_or_default();
        let group =
            plan.groups.iter().position(|group| matches!(group, Group::Time(own) if *own == at));
        let Some(group) = group.filter(|_| !time.has_zone()) else {
            return self.notes.add(at, None, time.check(text, actual, None, true));
        };
        let utc = TimeZone::UTC;
        for way in votes[group].running.iter() {
            let zone = (way == Way::FixedZone).then(|| time_zone.unwrap_or(&utc));
            self.notes.add(
                at,
                Some((group, Ways::from_iter([way]))),
                time.check(text, actual, zone, time_zone.is_some()),
            );
        }
    }
}
