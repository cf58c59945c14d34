//! A push, as a webhook and as an event. Its ref has long moved on, and is no claim.

use crate::claim::{Claim, CommitClaim, Extent, PageSize, RangeClaim, Renames, Stated};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge::{self, is_exact_or_trimmed};
use crate::dumps::json::{Field, Parsed};
use crate::dumps::junk::EXCLUDE;
use crate::finding::{Code, Finding};
use crate::repo::ObjectId;
use crate::text::quoted;

/// An event lists this many commits at most, and so did old webhooks.
const MOST_IN_AN_EVENT: usize = 20;
const MOST_IN_A_WEBHOOK: usize = 2048;

pub(super) fn read_webhook<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    const UNCLAIMED: &[&str] = &[
        "base_ref",
        "compare",
        "repository",
        "pusher",
        "sender",
        "organization",
        "installation",
        "enterprise",
    ];
    let [name, before, after, commits, head, created, deleted, forced] = field.fields_beside(
        ["ref", "before", "after", "commits", "head_commit", "created", "deleted", "forced"],
        UNCLAIMED,
    )?;
    let (before, after) = (forge::end_of_push(&before)?, forge::end_of_push(&after)?);
    for (flag, end, key) in [(created, before, "before"), (deleted, after, "after")] {
        if flag.optional(Field::boolean)?.is_some_and(|is_set| is_set != end.is_none()) {
            let why = format!("this must be true exactly if {} is all zeros", quoted(key));
            document.contradicts(Code::WrongRange, &flag, why);
        }
    }
    let commits = commits.stated(|list| list.list(|it| webhook_commit(it, document)))?;
    let head_commit = head.optional(|it| webhook_commit(it, document))?;
    let Some(after) = after else {
        return forge::deletion(
            field,
            before,
            commits.value.len() + head_commit.iter().len(),
            document,
        );
    };

    let is_tag = name.optional(Field::text)?.is_some_and(|name| name.starts_with("refs/tags/"));
    let cap =
        if commits.value.len() == MOST_IN_AN_EVENT { MOST_IN_AN_EVENT } else { MOST_IN_A_WEBHOOK };
    document.claims.push(Claim::Range(Box::new(RangeClaim {
        head_commit,
        is_behind: forced.stated_if_present(Field::boolean)?.filter(|_| !is_tag),
        // The push of a tag need list no commits.
        commits: Some(commits).filter(|commits| !(is_tag && commits.value.is_empty())),
        extent: Extent::Paged { size: PageSize::None, cap: Some(cap) },
        ..RangeClaim::between(before, after)
    })));
    Ok(())
}

fn webhook_commit<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<Stated<'a, ObjectId>> {
    let [id, tree, message, timestamp, author, committer, added, removed, modified] = field
        .fields_beside(
            [
                "id",
                "tree_id",
                "message",
                "timestamp",
                "author",
                "committer",
                "added",
                "removed",
                "modified",
            ],
            &["distinct", "url"],
        )?;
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

pub(super) fn read_event<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [event_type, payload] = field.fields_beside(
        ["type", "payload"],
        &["id", "actor", "repo", "org", "public", "created_at"],
    )?;
    let name = event_type.text()?;
    let has_push_keys = payload
        .value
        .is_some_and(|it| forge::has_any(it, &["push_id", "commits"]) || forge::has_id(it, "head"));
    if name != "PushEvent" && !has_push_keys {
        if document.origin.is_alone {
            let message =
                format!("this is GitHub's event {}, and only pushes are checked", quoted(name));
            return Err(Finding::new(Code::GithubResponse, message).hint(EXCLUDE).into());
        }
        document.is_skipped = true;
        return Ok(());
    }

    let [before, head, size, commits] = payload.fields_beside(
        ["before", "head", "size", "commits"],
        &["ref", "push_id", "repository_id", "distinct_size"],
    )?;
    // Old events have no `before`, and the newest neither `size` nor `commits`.
    let before = before.optional(forge::end_of_push)?.flatten();
    let commits = commits.stated_if_present(|list| list.list(|it| event_commit(it, document)))?;
    let count: Option<Stated<'_, u64>> = size.stated_if_present(Field::number)?;
    if let (None, Some(count), Some(commits)) = (before, count, &commits) {
        forge::require_count(&size, count.value, commits.value.len(), MOST_IN_AN_EVENT, document);
    }
    document.claims.push(Claim::Range(Box::new(RangeClaim {
        ahead: Vec::from_iter(count),
        commits,
        extent: Extent::Paged { size: PageSize::None, cap: Some(MOST_IN_AN_EVENT) },
        ..RangeClaim::between(before, head.stated(Field::id)?)
    })));
    Ok(())
}

fn event_commit<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<Stated<'a, ObjectId>> {
    let [sha, author, message] =
        field.fields_beside(["sha", "author", "message"], &["distinct", "url"])?;
    let id = sha.stated(Field::id)?;
    document.claims.push(Claim::Commit(Box::new(CommitClaim {
        author: Some(forge::account(&author)?),
        messages: vec![forge::message(&message, is_exact_or_trimmed)?],
        ..CommitClaim::of_id(id)
    })));
    Ok(id)
}
