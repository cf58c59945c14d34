//! A commit's author or committer.

use std::sync::OnceLock;

use super::Checker;
use super::git_log::Mailmap;
use crate::claim::{PersonClaim, Quirks, Stated};
use crate::finding::{Code, Finding};
use crate::jgit::Person;
use crate::repo::ObjectError;
use crate::text::quoted;

impl Checker<'_, '_> {
    pub(super) fn person(
        &mut self,
        role: &str,
        claim: &Stated<'_, Option<PersonClaim<'_>>>,
        actual: &Option<Person<'_>>,
        quirks: Quirks,
    ) {
        let unit = self.rules.unit;
        let wrong = |message| Finding::new(Code::WrongPerson, message).at(claim.at);
        match (&claim.value, actual) {
            (None, None) => {}
            (Some(claim), Some(actual)) => {
                self.name_and_email(claim, actual, quirks);
                claim.time.inspect(|time| self.time(&time.value, actual.time, time.at));
            }
            (None, Some(actual)) => {
                let name = actual.name.as_deref().unwrap_or_default();
                let message = format!("the {unit} has no {role}, the commit has {}", quoted(name));
                self.report(wrong(message).actual(name));
            }
            (Some(claim), None) => {
                let name = claim.name.or(claim.email).map_or("", |name| name.value);
                let (said, server) = (quoted(name), self.rules.server);
                let message = format!(
                    "the {unit} says the {role} is {said}, the commit has none that {server} can read"
                );
                self.report(wrong(message).claimed(name));
            }
        }
    }

    fn name_and_email(&mut self, claim: &PersonClaim<'_>, actual: &Person<'_>, quirks: Quirks) {
        let is_hash = |email: &Stated<'_, &str>| {
            quirks.hashes_emails
                && actual.email.as_ref().is_ok_and(|own| is_hashed(email.value, own))
        };
        let email = claim.email.filter(|email| !is_hash(email));
        let says = |name: &str, address: &str| {
            claim.name.is_none_or(|said| said.value == name)
                && email.is_none_or(|said| said.value == address)
        };
        if let (true, Ok(name), Ok(address)) = (quirks.applies_mailmap, &actual.name, &actual.email)
            && !says(name, address)
            && let Some(said) = claim.name.or(email)
        {
            match self.mapped(actual) {
                Ok(Some([name, address])) if says(&name, &address) => return,
                Ok(_) => {}
                Err(error) => return self.report_error(&error, said.at),
            }
        }
        claim.name.inspect(|name| self.text(Code::WrongName, name, &actual.name));
        email.inspect(|email| self.text(Code::WrongEmail, email, &actual.email));
    }

    /// The name and the email that the `.mailmap` at `HEAD` gives `person`, if there is that file.
    fn mapped(&mut self, person: &Person<'_>) -> Result<Option<[String; 2]>, ObjectError> {
        let mailmap = self.reader.repo().memo::<OnceLock<Option<Mailmap>>>();
        if let Some(mailmap) = mailmap.get_or_init(|| Mailmap::of(self.reader)) {
            return Ok(Some(mailmap.apply(person)));
        }
        // A file that the clone lacks may be the one that explains the claim.
        let Ok(head) = self.reader.resolve("HEAD") else { return Ok(None) };
        let tree = self.reader.peel_to_tree(head)?;
        let file = self.reader.node_at(tree, b".mailmap")?.filter(|node| node.mode.is_blob());
        file.map(|file| self.reader.blob_size(file.id)).transpose()?;
        Ok(None)
    }
}

/// Whether `claimed` is `email` as GH Archive stores it.
fn is_hashed(claimed: &str, email: &str) -> bool {
    let mut parts = email.trim_end_matches('@').split('@');
    let (local, host) = (parts.next().unwrap_or_default(), parts.next());
    let (hash, claimed_host) = match claimed.split_once('@') {
        Some((hash, host)) => (hash, Some(host)),
        None => (claimed, None),
    };
    let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha1);
    hasher.update(local.as_bytes());
    claimed_host == host && hasher.try_finalize().is_ok_and(|id| id == hash)
}
