//! What a dialect's reader is told of a document, and what it makes of it.

use std::fmt;

use super::url::request_of;
use crate::check::{Filing, Rules};
use crate::claim::{Claim, CommitClaim, Stated, StatedId};
use crate::dumps::json::{Field, Json, Parsed};
use crate::dumps::request::Request;
use crate::finding::{Code, Finding, Remedy};
use crate::repo::ObjectId;

/// The JSON of one server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// The `?format=JSON` responses of Gitiles.
    Gitiles,
    /// GitHub's REST API, webhooks and events.
    GitHub,
    /// GitLab's REST API and webhooks.
    GitLab,
    /// The API of Gitea and Forgejo.
    Gitea,
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// One kind of document. No genuine document fits two kinds.
pub(super) struct Kind {
    /// As in "this is a commit".
    pub name: &'static str,
    /// The servers that write it.
    pub dialects: &'static [Dialect],
    /// Whether JSON has the claims of this kind, whatever other keys it has.
    pub fits: fn(&Json<'_>) -> bool,
    pub read: for<'a> fn(&Field<'a>, &mut Document<'a, '_>) -> Parsed<()>,
}

/// Where a document was found, which is all that is known of the request for it.
pub(crate) struct Origin<'o> {
    /// Its URL key, or else its file's name.
    pub filing: Filing<'o>,
    /// The URL whose whole response it is.
    pub url: Option<&'o str>,
    /// Whether nothing else is filed there, and it is in no list.
    pub is_alone: bool,
    /// The commit of any clone that a name or a key holds the id of, in full or abbreviated.
    pub find_commit: &'o mut dyn FnMut(Filing<'_>) -> Option<ObjectId>,
}

/// What one document claims.
pub(crate) struct Document<'a, 'o> {
    pub dialect: Dialect,
    pub rules: &'static Rules,
    pub origin: Origin<'o>,
    pub claims: Vec<Claim<'a>>,
    /// The commit that it is the dump of, and so may be filed under.
    pub dump_of: Option<StatedId<'a>>,
    /// What it fails to say, and where it contradicts itself.
    pub faults: Vec<Finding>,
    /// Whether it is an event that says nothing of Git's objects.
    pub is_skipped: bool,
}

impl<'a> Document<'a, '_> {
    /// Notes that the whole document describes this commit.
    pub(super) fn is_about(&mut self, commit: StatedId<'a>) {
        // A list is filed under the commit where it starts.
        self.dump_of = self.origin.is_alone.then_some(commit);
    }

    /// Adds `commit` to the claims, and returns its id.
    pub(super) fn claim_commit(&mut self, commit: CommitClaim<'a>) -> StatedId<'a> {
        let id = commit.id;
        self.claims.push(Claim::Commit(Box::new(commit)));
        id
    }

    /// Notes that a value, which follows from other parts of the document, is not what they give.
    pub(super) fn contradicts(&mut self, code: Code, field: &Field<'_>, why: impl Into<String>) {
        self.faults.push(Finding::new(code, why).at(field.at));
    }

    /// Notes a fault if `field`, which only a list may lack, is absent from the answer for one commit.
    pub(super) fn require_unless_listed(&mut self, field: &Field<'_>) {
        if field.value.is_none() && matches!(self.origin.request(), Some(Request::Object { .. })) {
            let message = "the URL asks for one commit, and only an entry of a list lacks this key";
            let finding = Finding::new(Code::UnprovenValue, message);
            self.faults.push(finding.at(field.at).hint(Remedy::AskAgain));
        }
    }

    /// Notes a fault if the request `asked` for one commit by its id, and the answer is of another.
    pub(super) fn require_asked(&mut self, asked: Option<&str>, own: Option<Stated<'_, ObjectId>>) {
        if let Some(hex) = asked
            && let Some(Stated { value: own, at }) = own
            && let Some(asked) = self.origin.commit_with_id(hex)
            && asked != own
        {
            let message = format!("the request was for commit {asked}, the response is of {own}");
            let finding = Finding::new(Code::Misfiled, message).at(at).hint(Remedy::AskAgain);
            self.faults.push(finding.claimed(asked.to_string()).actual(own.to_string()));
        }
    }

    /// Notes that claims cannot be checked for want of the commit that `what`, such as "has this path".
    pub(super) fn names_no_commit(&mut self, what: &str, field: &Field<'_>) {
        let message = format!("nothing says which commit of the clone {what}");
        let hint = "store the response under a URL or a file name that has the commit's id";
        self.faults.push(Finding::new(Code::NoCommitNamed, message).at(field.at).hint(hint));
    }
}

impl Origin<'_> {
    pub(super) fn label(&self) -> &str {
        self.filing.text()
    }

    pub(super) fn request(&self) -> Option<Request> {
        request_of(Filing::Key(self.url?))
    }

    /// The commit that the file's name or the URL key names.
    pub(super) fn commit(&mut self) -> Option<ObjectId> {
        (self.find_commit)(self.filing)
    }

    /// The commit that `hex` is the id of, or abbreviates.
    pub(super) fn commit_with_id(&mut self, hex: &str) -> Option<ObjectId> {
        let is_hex = hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        let in_full = ObjectId::from_hex(hex.as_bytes()).ok();
        in_full.or_else(|| (self.find_commit)(Filing::Key(is_hex.then_some(hex)?)))
    }
}
