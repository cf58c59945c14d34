//! What an input may say of a commit that is already found, one fact at a time.

use jiff::tz::TimeZone;

use super::Prefix;
use crate::time::SpelledTime;

/// Unlike the parts of a [`super::CommitClaim`], each holds if any clone bears it out.
#[derive(Debug)]
pub(crate) enum FactClaim<'a> {
    Id(Prefix),
    /// What is given as its first parent, which is none for a root.
    FirstParent(Vec<Prefix>),
    Time(Role, TimeClaim<'a>),
    /// A tag on it.
    Tag(String),
    /// A commit in its history.
    Contains(Prefix),
    Lacks(Prefix),
    /// A diff that applies at it.
    Patch(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Author,
    Committer,
}

#[derive(Debug)]
pub(crate) struct TimeClaim<'a> {
    pub text: &'a str,
    pub time: SpelledTime,
    pub zone: AssumedZone<'a>,
}

/// The zone of a time that has none of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum AssumedZone<'a> {
    Utc,
    /// That of the person whose time it is.
    Own,
    /// The user has named it, so no other is considered.
    Named(&'a TimeZone),
}
