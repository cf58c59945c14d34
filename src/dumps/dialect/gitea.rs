//! The branches and tags of Gitea and Forgejo. Their other documents have GitHub's shapes.

use std::borrow::Cow;

use super::document::Dialect::Gitea;
use super::document::{Document, Kind};
use super::forge::{self, has_any, has_id, has_object, has_text, is_exact_or_trimmed};
use super::github::commit::signature;
use crate::check::Rules;
use crate::claim::{Claim, CommitClaim, Renames, TagClaim};
use crate::dumps::json::{Field, Json, Parsed};
use crate::jgit::{CommitText, TextField};

pub(super) const RULES: Rules = Rules {
    server: "Gitea",
    unit: "response",
    read_commit: |commit| CommitText::decoded_by(decode, commit),
};

pub(super) const KINDS: &[Kind] = &[
    Kind {
        name: "a branch",
        dialects: &[Gitea],
        fits: |json| {
            has_text(json, "name")
                && json.has("commit", |commit| has_id(commit, "id") && has_object(commit, "author"))
        },
        read: read_branch,
    },
    Kind {
        name: "a tag",
        dialects: &[Gitea],
        fits: |json| {
            has_text(json, "name")
                && has_text(json, "id")
                && json.has("commit", |commit| has_text(commit, "sha"))
        },
        read: read_tag,
    },
];

/// Whether a document in one of GitHub's shapes has keys that only Gitea writes.
pub(super) fn is_marked(json: &Json<'_>) -> bool {
    let json = if let Json::Array(entries) = json { entries.first().unwrap_or(json) } else { json };
    has_text(json, "created")
        && json.has("commit", |it| it.has("tree", |it| has_text(it, "created")))
        || has_any(json, &["total_count"]) && has_any(json, &["page"])
        || has_any(json, &["last_commit_sha"])
        || json.has("verification", |it| has_any(it, &["signer"]))
}

/// Go ignores a commit's encoding, and writes U+FFFD for each byte that is not UTF-8.
fn decode<'a>(bytes: &'a [u8], _encoding: Option<&str>) -> TextField<'a> {
    Ok(str::from_utf8(bytes).map(Cow::from).unwrap_or_else(|_| {
        let chunks = bytes.utf8_chunks();
        chunks.map(|it| it.valid().to_owned() + &"\u{fffd}".repeat(it.invalid().len())).collect()
    }))
}

fn read_branch<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    const UNCLAIMED: &[&str] = &[
        "protected",
        "required_approvals",
        "enable_status_check",
        "status_check_contexts",
        "user_can_push",
        "user_can_merge",
        "effective_branch_protection_name",
    ];
    let [name, commit] = field.fields_beside(["name", "commit"], UNCLAIMED)?;
    let [id, message, author, committer, verification, timestamp, added, removed, modified] =
        commit.fields_beside(
            [
                "id",
                "message",
                "author",
                "committer",
                "verification",
                "timestamp",
                "added",
                "removed",
                "modified",
            ],
            &["url"],
        )?;
    let id = id.stated(Field::id)?;
    let files = forge::pushed_files(&commit, [added, removed, modified], Renames::NotDetected)?;
    document.claims.push(Claim::Ref(forge::named_ref("refs/heads/", &name, id)?));
    document.claims.push(Claim::Commit(Box::new(CommitClaim {
        author: Some(forge::account(&author)?),
        committer: Some(forge::account(&committer)?),
        messages: vec![forge::message(&message, str::eq)?],
        files: Vec::from_iter(files),
        ..CommitClaim::of_id(id)
    })));
    document.claims.push(forge::authored_at(id, &timestamp)?);
    signature(id, &verification, document)
}

fn read_tag<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [name, message, id, commit] = field.fields_beside(
        ["name", "message", "id", "commit"],
        &["zipball_url", "tarball_url", "archive_download_count"],
    )?;
    let [target, created] = commit.fields_beside(["sha", "created"], &["url"])?;
    let (id, target) = (id.stated(Field::id)?, target.stated(Field::id)?);
    let message = forge::message(&message, is_exact_or_trimmed)?;
    document.claims.push(Claim::Ref(forge::named_ref("refs/tags/", &name, id)?));
    // A lightweight tag has the message and the time of its commit.
    document.claims.push(if id.value == target.value {
        let committer = created.stated_if_present(|time| forge::person_at(time).map(Some))?;
        let messages = vec![message];
        Claim::Commit(Box::new(CommitClaim { committer, messages, ..CommitClaim::of_id(id) }))
    } else {
        Claim::Tag(Box::new(TagClaim {
            target: Some(target),
            may_be_peeled: true,
            tagger: created.stated_if_present(forge::person_at)?,
            message: Some(message),
            ..TagClaim::of_id(id)
        }))
    });
    Ok(())
}
