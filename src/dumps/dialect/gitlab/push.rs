//! A push hook. Its ref has long moved on, and is no claim.

use super::commit::is_title;
use crate::claim::{Claim, CommitClaim, Extent, PageSize, RangeClaim, Renames, Stated};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge::{self, is_exact_or_trimmed};
use crate::dumps::json::{Field, Parsed};
use crate::repo::ObjectId;

const MOST_COMMITS: usize = 20;

pub(super) fn read<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    const UNCLAIMED: &[&str] = &[
        "event_name",
        "ref",
        "ref_protected",
        "message",
        "user_id",
        "user_name",
        "user_username",
        "user_email",
        "user_avatar",
        "project_id",
        "project",
        "repository",
        "push_options",
    ];
    let [kind, before, after, checkout, commits, total] = field.fields_beside(
        ["object_kind", "before", "after", "checkout_sha", "commits", "total_commits_count"],
        UNCLAIMED,
    )?;
    let (before, after) = (forge::end_of_push(&before)?, forge::end_of_push(&after)?);
    let commits = commits.stated(|list| list.list(|it| commit(it, document)))?;
    let count: Stated<'_, u64> = total.stated(Field::number)?;
    let Some(after) = after else {
        forge::require_count(&total, count.value, 0, MOST_COMMITS, document);
        let commits = commits.value.len() + checkout.value.iter().len();
        return forge::deletion(field, before, commits, document);
    };

    // The push of a tag lists at most the tag's own commit.
    let base = before.filter(|_| kind.text().ok() != Some("tag_push"));
    if base.is_none() {
        document.claims.extend(before.map(forge::exists));
        forge::require_count(&total, count.value, commits.value.len(), MOST_COMMITS, document);
    }
    document.claims.push(Claim::Range(Box::new(RangeClaim {
        head_commit: checkout.stated_if_present(Field::id)?,
        ahead: vec![count],
        commits: Some(commits),
        extent: Extent::Paged { size: PageSize::None, cap: Some(MOST_COMMITS) },
        ..RangeClaim::between(base, after)
    })));
    Ok(())
}

fn commit<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<Stated<'a, ObjectId>> {
    let [id, message, title, timestamp, author, added, removed, modified] = field.fields_beside(
        ["id", "message", "title", "timestamp", "author", "added", "removed", "modified"],
        &["url"],
    )?;
    let (id, mut author) = (id.stated(Field::id)?, forge::account(&author)?);
    // GitLab hides the address of an account that has no public one.
    if let Some(author) = &mut author.value {
        author.email = author.email.filter(|email| email.value != "[REDACTED]");
    }
    let mut messages = vec![forge::message(&message, is_exact_or_trimmed)?];
    messages.extend(title.optional(|title| forge::message(title, is_title))?);
    let files = forge::pushed_files(field, [added, removed, modified], Renames::AsStatedOrAdded)?;
    document.claims.push(Claim::Commit(Box::new(CommitClaim {
        author: Some(author),
        committer: Some(timestamp.stated(|time| forge::person_at(time).map(Some))?),
        messages,
        files: Vec::from_iter(files),
        ..CommitClaim::of_id(id)
    })));
    Ok(id)
}
