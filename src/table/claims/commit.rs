//! What each cell of a row says of its commit, but for the files that it changes.

use super::{Claims, Examiner};
use crate::check::{Subject, git_log};
use crate::claim::{
    AssumedZone, FactClaim, MessageClaim, PersonClaim, Prefix, Role, Stated, TimeClaim,
};
use crate::finding::{Code, Finding};
use crate::jgit::Person;
use crate::table::cells::{self, Parsed};
use crate::table::columns::{Fact, Group};
use crate::table::conventions::{Notes, Way, Ways, cut_headline};
use crate::table::row::Row;
use crate::text::quoted;
use crate::time::SpelledTime;

/// The parts of a person, by their places in a pair.
const NAME: usize = 0;
const EMAIL: usize = 1;

/// The cells of one row.
pub(super) struct Cells<'a, 'row, 'commit, 'repo> {
    pub examiner: &'a Examiner<'row>,
    pub subject: &'a mut Subject<'commit, 'repo>,
    pub row: &'row Row,
    /// Among the rows of its commit.
    pub at: usize,
    pub notes: &'a mut Notes,
}

impl<'row> Cells<'_, 'row, '_, '_> {
    /// Adds the claim of one cell. What cannot be read as one is noted.
    pub fn read(&mut self, at: usize, claims: &mut Claims<'row>) {
        let binding = &self.examiner.plan.bindings[at];
        let row = self.at;
        let add = |claim| claims.add_fact(claim, row, at, None);
        match binding.fact {
            Fact::Parents | Fact::FirstParent => self.parents(at, claims),
            Fact::Contains | Fact::Lacks => {
                let claim = if binding.fact == Fact::Lacks {
                    FactClaim::Lacks
                } else {
                    FactClaim::Contains
                };
                self.ids(at).unwrap_or_default().into_iter().flatten().map(claim).for_each(add);
            }
            Fact::Tag => {
                let names = binding.cell(self.row).map(|cell| cells::tags(&cell));
                names.into_iter().flatten().map(FactClaim::Tag).for_each(add);
            }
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
            | Fact::Diff
            | Fact::Stat
            | Fact::Repository
            | Fact::None => {}
            // Each such column must agree with the one that led to the commit.
            Fact::Commit => self.value(at, cells::id).map(FactClaim::Id).into_iter().for_each(add),
            Fact::Tree => {
                if let Some(id) = self.value(at, cells::id) {
                    let stated = claims.stated(id, self.at, at);
                    claims.with_room(|claim| claim.tree.is_none()).tree = Some(stated);
                }
            }
            Fact::Author | Fact::Committer => {
                if let Some([name, email]) = self.value(at, cells::person) {
                    self.person(at, NAME, name, claims);
                    self.person(at, EMAIL, email, claims);
                }
            }
            Fact::AuthorName | Fact::CommitterName => self.part_of_person(at, NAME, claims),
            Fact::AuthorEmail | Fact::CommitterEmail => self.part_of_person(at, EMAIL, claims),
            Fact::AuthorTime | Fact::CommitterTime => self.time(at, claims),
            Fact::Message | Fact::Subject => self.message(at, claims),
            Fact::Refs => self.refs(at, claims),
            Fact::Note => self.note(at, claims),
            Fact::ExtraHeaders => self.extra_headers(at),
            Fact::Patch => self.words(at).map(FactClaim::Patch).into_iter().for_each(add),
        }
    }

    /// The text of a cell, unless it claims nothing. In a log, even an empty one is a claim.
    pub(super) fn words(&mut self, at: usize) -> Option<&'row str> {
        let binding = &self.examiner.plan.bindings[at];
        let text = self.notes.parsed(at, &binding.name, binding.text(self.row));
        let is_claim = binding.is_printed && self.row.cell(binding.column).is_some();
        text.filter(|text| is_claim || !text.trim().is_empty())
    }

    fn value<T>(&mut self, at: usize, parse: impl FnOnce(&'row str) -> Parsed<T>) -> Option<T> {
        let text = self.words(at).filter(|text| !self.is_missing(at, text))?;
        self.notes.parsed(at, text, parse(text))
    }

    fn is_missing(&self, at: usize, text: &str) -> bool {
        !self.examiner.plan.bindings[at].is_printed && cells::is_missing(text)
    }

    /// `None` if the row lacks the key. A word that is no id is noted, and is `None` in the list.
    fn ids(&mut self, at: usize) -> Option<Vec<Option<Prefix>>> {
        let cell = self.examiner.plan.bindings[at].cell(self.row)?;
        let words = cells::ids(&cell);
        Some(words.iter().map(|word| self.notes.parsed(at, word, cells::id(word))).collect())
    }

    fn parents(&mut self, at: usize, claims: &mut Claims<'row>) {
        // A log names the parents of each merge.
        let is_due =
            self.examiner.plan.bindings[at].is_printed && self.subject.commit.parents.len() > 1;
        let ids = self.ids(at).or(is_due.then(Vec::new));
        let Some(ids) = ids.and_then(Option::<Vec<_>>::from_iter) else { return };
        if self.examiner.plan.bindings[at].fact == Fact::FirstParent {
            return claims.add_fact(FactClaim::FirstParent(ids), self.at, at, None);
        }
        let stated = claims.stated(ids, self.at, at);
        claims.with_room(|claim| claim.parents.is_none()).parents = Some(stated);
    }

    fn message(&mut self, at: usize, claims: &mut Claims<'row>) {
        let Some(text) = self.words(at) else { return };
        let actual = self.subject.text.message.as_deref().unwrap_or_default();
        if actual.trim().is_empty() && self.is_missing(at, text) {
            return;
        }
        let Examiner { plan, .. } = *self.examiner;
        let is_subject = plan.bindings[at].fact == Fact::Subject;
        if is_subject && text.trim().contains('\n') {
            let finding = Finding::new(Code::WrongMessage, "the row's subject has several lines");
            return self.notes.add(at, None, [finding.claimed(text)]);
        }
        let mut under = None;
        let is_made_of: fn(&str, &str) -> bool = if !is_subject {
            git_log::is_message
        } else if plan.bindings[at].is_printed {
            if self.settles_printed_subject(at, text) {
                return;
            }
            |text, message| git_log::subject(message) == text
        } else {
            if let Some(cut) = cut_headline(actual)
                && let Some(group) = plan.place_of(&Group::Subject(at))
            {
                under = Some((group, Ways::from_iter([Way::WholeSubject])));
                if text.trim() != cut {
                    let message = format!(
                        "the row says {}, GitHub cuts it to {}",
                        quoted(text),
                        quoted(&cut)
                    );
                    let finding = Finding::new(Code::WrongMessage, message).claimed(text);
                    let ways = Ways::from_iter([Way::CutSubject]);
                    self.notes.add(at, Some((group, ways)), [finding.actual(cut)]);
                }
            }
            git_log::is_subject
        };
        let at = claims.place(Some(self.at), at, under);
        let stated = Stated { value: MessageClaim { text, is_made_of }, at };
        claims.with_room(|_| true).messages.push(stated);
    }

    /// Whom a binding is about.
    fn role(&self, at: usize) -> Role {
        self.examiner.plan.bindings[at].fact.role().unwrap_or(Role::Committer)
    }

    fn part_of_person(&mut self, at: usize, part: usize, claims: &mut Claims<'row>) {
        let Some(text) = self.words(at) else { return };
        self.person(at, part, text.trim(), claims);
    }

    fn person(&mut self, at: usize, part: usize, said: &'row str, claims: &mut Claims<'row>) {
        let is_stored = |person: &Person<'_>| {
            let is = [&person.name, &person.email][part].as_deref().map(str::trim);
            is.is_ok_and(|is| is == said || is.is_empty() && cells::is_missing(said))
        };
        let role = self.role(at);
        if self.subject.person(role).is_some_and(is_stored)
            || self.subject.aliases(role).iter().any(|alias| alias[part] == said)
        {
            return;
        }
        let stated = claims.stated(said, self.at, at);
        let [name, email] = [NAME, EMAIL].map(|other| (other == part).then_some(stated));
        let person =
            Some(Stated { value: Some(PersonClaim { name, email, time: None }), at: stated.at });
        match role {
            Role::Author => claims.with_room(|claim| claim.author.is_none()).author = person,
            Role::Committer => {
                claims.with_room(|claim| claim.committer.is_none()).committer = person
            }
        }
    }

    fn time(&mut self, at: usize, claims: &mut Claims<'row>) {
        let Examiner { plan, votes, time_zone, .. } = *self.examiner;
        let role = self.role(at);
        if plan.bindings[at].is_printed && self.settles_printed_time(at, role) {
            return;
        }
        let parse =
            |text| SpelledTime::parse(text, plan.bindings[at].order).map(|time| (text, time));
        let Some((text, time)) = self.value(at, parse) else { return };
        let mut add = |time, zone, under| {
            let claim = FactClaim::Time(role, TimeClaim { text, time, zone });
            claims.add_fact(claim, self.at, at, under);
        };
        let Some(group) = plan.place_of(&Group::Time(at)).filter(|_| !time.has_zone()) else {
            return add(time, AssumedZone::Own, None);
        };
        for way in votes[group].running.iter() {
            let zone = match way {
                Way::FixedZone => time_zone.map_or(AssumedZone::Utc, AssumedZone::Named),
                _ => AssumedZone::Own,
            };
            add(time.clone(), zone, Some((group, Ways::from_iter([way]))));
        }
    }
}
