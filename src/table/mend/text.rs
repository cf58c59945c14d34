//! The spellings of messages, subjects and people.

use super::ballot::Ballot;
use crate::check::git_log;
use crate::jgit::Person;
use crate::table::columns::Fact;
use crate::table::conventions::{cut_headline, first_line};

#[derive(Default)]
pub(super) struct TextHabits {
    ending: Ballot<Ending>,
    has_crlf: Ballot<bool>,
    /// Whether a subject is the first line, and not the first paragraph.
    is_first_line: Ballot<bool>,
    follows_mailmap: Ballot<bool>,
}

/// What a column does with the white space around a message.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    Trimmed,
    AsStored,
    /// As `git log --format=%B` prints it.
    WithLineBreak,
}

impl Ending {
    const ALL: [Self; 3] = [Self::Trimmed, Self::AsStored, Self::WithLineBreak];

    fn apply(self, message: &str) -> String {
        match self {
            Self::Trimmed => message.trim().into(),
            Self::AsStored => message.into(),
            Self::WithLineBreak => format!("{message}\n"),
        }
    }
}

impl TextHabits {
    pub fn learn_message(&mut self, said: &str, message: &str) {
        if said.contains('\n') && !message.contains('\r') {
            self.has_crlf.vote([said.contains("\r\n")]);
        }
        let [said, message] = [said, message].map(|text| text.replace("\r\n", "\n"));
        self.ending.vote(Ending::ALL.into_iter().filter(|ending| ending.apply(&message) == said));
    }

    pub fn message(&self, said: &str, message: &str) -> String {
        let own = match said[said.trim_end().len()..].matches('\n').count() {
            0 => Ending::Trimmed,
            1 => Ending::AsStored,
            _ => Ending::WithLineBreak,
        };
        let message = self.ending.winner([own]).unwrap_or(own).apply(message);
        match self.has_crlf.says_yes(said.contains("\r\n")) {
            true => message.replace("\r\n", "\n").replace('\n', "\r\n"),
            false => message,
        }
    }

    pub fn learn_subject(&mut self, said: &str, message: &str) {
        let line = first_line(message);
        if line != git_log::subject(message)
            && cut_headline(message).as_deref() != Some(said.trim())
        {
            self.is_first_line.vote([said.trim() == line]);
        }
    }

    /// With `is_cut`, the column has GitHub's headlines.
    pub fn subject(&self, message: &str, is_cut: bool) -> String {
        match cut_headline(message).filter(|_| is_cut) {
            Some(headline) => headline,
            None if self.is_first_line.says_yes(is_cut) => first_line(message).into(),
            None => git_log::subject(message),
        }
    }

    pub fn learn_person(
        &mut self,
        said: &str,
        fact: Fact,
        person: &Person<'_>,
        alias: Option<&[String; 2]>,
    ) {
        let mapped = alias.and_then(|[name, email]| part(fact, name, email));
        if let Some(mapped) = mapped.filter(|mapped| Some(mapped) != stored(fact, person).as_ref())
        {
            self.follows_mailmap.vote([said.trim() == mapped]);
        }
    }

    pub fn person(
        &self,
        fact: Fact,
        person: &Person<'_>,
        alias: Option<&[String; 2]>,
    ) -> Option<String> {
        match alias.filter(|_| self.follows_mailmap.says_yes(false)) {
            Some([name, email]) => part(fact, name, email),
            None => stored(fact, person),
        }
    }
}

fn stored(fact: Fact, person: &Person<'_>) -> Option<String> {
    part(fact, person.name.as_deref().ok()?, person.email.as_deref().ok()?)
}

/// What a cell of `fact` has of a person.
fn part(fact: Fact, name: &str, email: &str) -> Option<String> {
    match fact {
        Fact::Author | Fact::Committer => Some(format!("{name} <{email}>")),
        Fact::AuthorName | Fact::CommitterName => Some(name.into()),
        Fact::AuthorEmail | Fact::CommitterEmail => Some(email.into()),
        _ => None,
    }
}
