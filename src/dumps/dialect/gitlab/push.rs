//! A push hook. Its ref has long moved on, and is no claim.

use super::OLD_SERVERS;
use super::commit::is_title;
use crate::claim::{
    Claim, CommitClaim, Extent, PageSize, Quirks, RangeClaim, Renames, Stated, StatedId,
};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge::{self, ACCOUNT, LINK, SETTING, is_exact_or_trimmed};
use crate::dumps::json::{Field, Fields, Parsed, Table, no_claim, proven};

const MOST_COMMITS: usize = 20;

pub(super) const HOOK: Fields<5> = Table {
    name: "a push hook",
    proven: [
        proven("before"),
        proven("after"),
        proven("checkout_sha").optional("a deletion has none"),
        proven("commits"),
        proven("total_commits_count"),
    ],
    no_claim: &[
        no_claim(&["object_kind", "event_name", "ref", "message"], "the ref has long moved on"),
        no_claim(&["user_id", "user_name", "user_username", "user_email", "user_avatar"], ACCOUNT),
        no_claim(
            &["ref_protected", "project_id", "project", "repository", "push_options"],
            SETTING,
        ),
    ],
};

pub(super) fn read<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [before, after, checkout, commits, total] = field.read(&HOOK)?;
    let (before, after) = (forge::end_of_push(&before)?, forge::end_of_push(&after)?);
    let commits = commits.stated(|list| list.list(|it| commit(it, document)))?;
    let count: Stated<'_, u64> = total.stated(Field::number)?;
    let Some(after) = after else {
        document.require_count(count, 0, MOST_COMMITS);
        document.deletion(field, before, commits.value.len() + checkout.value.iter().len());
        return Ok(());
    };

    // The push of a tag lists at most the tag's own commit.
    let is_of_tag = field.peek("object_kind").text().is_ok_and(|kind| kind == "tag_push")
        && !field.peek("ref").text().is_ok_and(|name| name.starts_with("refs/heads/"))
        && commits.value.len() <= 1;
    let base = before.filter(|_| !is_of_tag);
    if base.is_none() {
        document.claims.extend(before.map(forge::exists));
        document.require_count(count, commits.value.len(), MOST_COMMITS);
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

const WITHOUT_FILES: &str = "some hooks list no files";

pub(super) const COMMIT: Fields<8> = Table {
    name: "a commit in a push hook",
    proven: [
        proven("id"),
        proven("message"),
        proven("title").optional(OLD_SERVERS),
        proven("timestamp"),
        proven("author"),
        proven("added").optional(WITHOUT_FILES),
        proven("removed").optional(WITHOUT_FILES),
        proven("modified").optional(WITHOUT_FILES),
    ],
    no_claim: &[no_claim(&["url"], LINK)],
};

fn commit<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<StatedId<'a>> {
    let [id, message, title, timestamp, author, added, removed, modified] = field.read(&COMMIT)?;
    let (id, mut author) = (id.stated(Field::id)?, forge::account(&author)?);
    // GitLab hides the address of an account that has no public one.
    if let Some(author) = &mut author.value {
        author.email = author.email.filter(|email| email.value != "[REDACTED]");
    }
    let mut messages = vec![forge::message(&message, is_exact_or_trimmed)?];
    messages.extend(title.optional(|title| forge::message(title, is_title))?);
    let files = forge::pushed_files(field, [added, removed, modified], Renames::AsStatedOrAdded)?;
    Ok(document.claim_commit(CommitClaim {
        author: Some(author),
        committer: Some(timestamp.stated(|time| forge::person_at(time).map(Some))?),
        messages,
        files: Vec::from_iter(files),
        quirks: Quirks { applies_mailmap: true, ..Quirks::default() },
        ..CommitClaim::of_id(id)
    }))
}
