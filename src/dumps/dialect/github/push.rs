//! A push, as a webhook and as an event. Its ref has long moved on, and is no claim.

use crate::claim::{
    Claim, CommitClaim, Extent, PageSize, PersonClaim, Quirks, RangeClaim, Renames, Stated,
    StatedId,
};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge::{self, ACCOUNT, LINK, SETTING, is_exact_or_trimmed};
use crate::dumps::json::{Field, Fields, Parsed, Table, missing_key, no_claim, proven};
use crate::finding::{Code, Finding, Remedy};
use crate::text::quoted;

/// An event lists this many commits at most, and so did old webhooks.
const MOST_IN_AN_EVENT: usize = 20;
const MOST_IN_A_WEBHOOK: usize = 2048;

const HAS_MOVED_ON: &str = "the ref has long moved on";
const DEPENDS_ON_REFS: &str = "it depends on the server's other refs at that time";
const FOLLOWS_FROM_ENDS: &str = "it follows from `before` and `after`";

pub(super) const WEBHOOK: Fields<7> = Table {
    name: "a push webhook",
    proven: [
        proven("before"),
        proven("after"),
        proven("commits").except("where the list of a new ref starts"),
        proven("head_commit").optional("a deletion has none, and it repeats `after`"),
        proven("created").optional(FOLLOWS_FROM_ENDS),
        proven("deleted").optional(FOLLOWS_FROM_ENDS),
        proven("forced").except("for a tag, a new ref or a deletion").optional(FOLLOWS_FROM_ENDS),
    ],
    no_claim: &[
        no_claim(&["ref", "base_ref"], HAS_MOVED_ON),
        no_claim(&["compare"], LINK),
        no_claim(&["pusher", "sender", "organization", "enterprise"], ACCOUNT),
        no_claim(&["repository", "installation"], SETTING),
    ],
};

pub(super) fn read_webhook<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [before, after, commits, head, created, deleted, forced] = field.read(&WEBHOOK)?;
    let (before, after) = (forge::end_of_push(&before)?, forge::end_of_push(&after)?);
    for (flag, end, key) in [(created, before, "before"), (deleted, after, "after")] {
        if flag.optional(Field::boolean)?.is_some_and(|is_set| is_set != end.is_none()) {
            let why = format!("this must be true exactly if {} is all zeros", quoted(key));
            document.contradicts(Code::WrongRange, &flag, why);
        }
    }
    let commits = commits.stated(|list| list.list(|entry| webhook_commit(entry, document)))?;
    let head_commit = head.optional(|head| webhook_commit(head, document))?;
    let Some(after) = after else {
        let listed = commits.value.len() + head_commit.iter().len();
        document.deletion(field, before, listed);
        return Ok(());
    };

    let name = field.peek("ref").stated_if_present(Field::text)?;
    let cap =
        if commits.value.len() == MOST_IN_AN_EVENT { MOST_IN_AN_EVENT } else { MOST_IN_A_WEBHOOK };
    document.claims.push(Claim::Range(Box::new(RangeClaim {
        head_commit,
        is_behind: forced.stated_if_present(Field::boolean)?,
        commits: Some(commits),
        tag: name.filter(|name| name.value.starts_with("refs/tags/")),
        extent: Extent::Paged { size: PageSize::None, cap: Some(cap) },
        ..RangeClaim::between(before, after)
    })));
    Ok(())
}

pub(super) const WEBHOOK_COMMIT: Fields<9> = Table {
    name: "a commit in a webhook",
    proven: [
        proven("id"),
        proven("tree_id").optional(super::IS_NEW),
        proven("message"),
        proven("timestamp"),
        proven("author"),
        proven("committer"),
        proven("added").optional(NOT_IN_ACTIONS),
        proven("removed").optional(NOT_IN_ACTIONS),
        proven("modified").optional(NOT_IN_ACTIONS),
    ],
    no_claim: &[no_claim(&["url"], LINK), no_claim(&["distinct"], DEPENDS_ON_REFS)],
};
const NOT_IN_ACTIONS: &str = "Actions leaves out all three";

fn webhook_commit<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<StatedId<'a>> {
    let [id, tree, message, timestamp, author, committer, added, removed, modified] =
        field.read(&WEBHOOK_COMMIT)?;
    let id = id.stated(Field::id)?;
    let files = forge::pushed_files(field, [added, removed, modified], Renames::NotDetected)?;
    document.claims.push(Claim::Commit(Box::new(CommitClaim {
        tree: tree.stated_if_present(Field::full_id)?,
        author: Some(forge::account(&author)?),
        committer: Some(forge::account(&committer)?),
        messages: vec![forge::message(&message, is_exact_or_trimmed)?],
        files: Vec::from_iter(files),
        ..CommitClaim::of_id(id)
    })));
    document.claims.push(forge::committed_at(id, &timestamp)?);
    Ok(id)
}

pub(super) const EVENT: Fields<1> = Table {
    name: "an event",
    proven: [proven("payload")],
    no_claim: &[
        no_claim(&["type"], "an event with the keys of a push is checked as one"),
        no_claim(&["id", "url"], LINK),
        no_claim(&["actor", "actor_attributes", "org"], ACCOUNT),
        no_claim(&["repo", "repository", "public", "created_at"], SETTING),
    ],
};

pub(super) const PUSH: Fields<5> = Table {
    name: "a push event's `payload`",
    proven: [
        proven("before").optional("old events have none"),
        proven("head"),
        proven("size").except("above the cap, without a `before`").optional("new events have none"),
        proven("commits").optional("new events have none"),
        proven("shas").optional("it stood for `commits` until 2015"),
    ],
    no_claim: &[
        no_claim(&["ref"], HAS_MOVED_ON),
        no_claim(&["push_id", "repository_id"], LINK),
        no_claim(&["distinct_size"], DEPENDS_ON_REFS),
    ],
};

pub(super) fn read_event<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [payload] = field.read(&EVENT)?;
    let name = field.peek("type").text()?;
    let has_push_keys = payload.value.is_some_and(|json| {
        forge::has_any(json, &["push_id", "commits", "shas"]) || forge::has_id(json, "head")
    });
    if name != "PushEvent" && !has_push_keys {
        if document.origin.is_alone {
            let message =
                format!("this is GitHub's event {}, and only pushes are checked", quoted(name));
            return Err(Finding::new(Code::GithubResponse, message).hint(Remedy::Exclude).into());
        }
        document.is_skipped = true;
        return Ok(());
    }

    let [before, head, size, listed, shas] = payload.read(&PUSH)?;
    let before = before.optional(forge::end_of_push)?.flatten();
    if listed.value.and(shas.value).is_some() {
        return Err(shas.bad_value("an event has this or `commits`, not both"));
    }
    let commits = listed
        .stated_if_present(|list| list.list(|entry| event_commit(entry, document)))?
        .or(shas.stated_if_present(|list| list.list(|row| archived_commit(row, document)))?);
    let count: Option<Stated<'_, u64>> = size.stated_if_present(Field::number)?;
    if let (None, Some(count)) = (before, count) {
        // Only the list can bear out this count.
        let listed = commits.as_ref().ok_or_else(|| missing_key(listed.at))?.value.len();
        document.require_count(count, listed, MOST_IN_AN_EVENT);
    }
    document.claims.push(Claim::Range(Box::new(RangeClaim {
        ahead: Vec::from_iter(count),
        commits,
        extent: Extent::Paged { size: PageSize::None, cap: Some(MOST_IN_AN_EVENT) },
        ..RangeClaim::between(before, head.stated(Field::id)?)
    })));
    Ok(())
}

pub(super) const EVENT_COMMIT: Fields<3> = Table {
    name: "a commit in an event",
    proven: [proven("sha"), proven("author"), proven("message")],
    no_claim: &[no_claim(&["url"], LINK), no_claim(&["distinct"], DEPENDS_ON_REFS)],
};

fn event_commit<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<StatedId<'a>> {
    let [sha, author, message] = field.read(&EVENT_COMMIT)?;
    pushed_commit(&sha, forge::account(&author)?, &message, document)
}

/// A commit as GH Archive has it until 2015. A fifth value, `distinct`, is no claim.
fn archived_commit<'a>(row: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<StatedId<'a>> {
    let values = row.list(|value| Ok(*value))?;
    let ([sha, email, message, name] | [sha, email, message, name, _]) = &values[..] else {
        return Err(row.bad_value("expected an id, an email, a message and a name"));
    };
    let author = row.stated(|_| forge::person(name, email, None).map(Some))?;
    pushed_commit(sha, author, message, document)
}

fn pushed_commit<'a>(
    sha: &Field<'a>,
    author: Stated<'a, Option<PersonClaim<'a>>>,
    message: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<StatedId<'a>> {
    let id = sha.stated(Field::id)?;
    Ok(document.claim_commit(CommitClaim {
        author: Some(author),
        messages: vec![forge::message(message, is_exact_or_trimmed)?],
        quirks: Quirks { hashes_emails: true, ..Quirks::default() },
        ..CommitClaim::of_id(id)
    }))
}
