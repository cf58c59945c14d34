//! The commits, branches and tags of Gitea and Forgejo. Their other documents have GitHub's shapes.

use std::borrow::Cow;

use super::document::Dialect::Gitea;
use super::document::{Document, Kind};
use super::forge::{
    self, ACCOUNT, LINK, SETTING, has_any, has_id, has_object, has_text, is_exact_or_trimmed,
};
use super::github::commit::{DETAILS, header, signature};
use super::github::files::change_kind;
use super::github::objects::LARGEST_IN_GITEA;
use crate::check::Rules;
use crate::claim::{
    Claim, CommitClaim, Convention, FileChangeClaim, FilesClaim, Renames, TagClaim,
};
use crate::dumps::json::{Field, Fields, Json, Parsed, Table, no_claim, proven};
use crate::jgit::{CommitText, TextField};

pub(super) const RULES: Rules = Rules {
    server: "Gitea",
    unit: "response",
    read_commit: |commit| CommitText::decoded_by(decode, commit),
};

pub(super) const TABLES: &[&Table] = &[&COMMIT, &TREE_LINK, &FILE, &BRANCH, &TIP, &TAG, &TAGGED];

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
                && json.has("commit", |commit| {
                    has_text(commit, "sha") && (has_text(json, "id") || has_text(commit, "created"))
                })
        },
        read: read_tag,
    },
];

/// Whether a document in one of GitHub's shapes is as only Gitea writes it. One added key is
/// not enough.
pub(super) fn is_marked(json: &Json<'_>) -> bool {
    let json = if let Json::Array(entries) = json { entries.first().unwrap_or(json) } else { json };
    has_text(json, "created")
        && json.has("commit", |it| it.has("tree", |it| has_text(it, "created")))
        || has_any(json, &["total_count"]) && has_any(json, &["page"])
        || has_any(json, &["last_commit_sha"])
        || json.has("verification", |verification| {
            has_any(verification, &["signer"])
                && ["reason", "signature", "payload"].iter().all(|key| has_text(verification, key))
        })
        || json.has("size", |size| size.as_f64().is_some_and(|size| size > LARGEST_IN_GITEA as f64))
            && json.has("content", |content| content.as_str() == Some(""))
            && json.has("encoding", |encoding| encoding.as_str() == Some("base64"))
}

/// Go ignores a commit's encoding, and writes U+FFFD for each byte that is not UTF-8.
fn decode<'a>(bytes: &'a [u8], _encoding: Option<&str>) -> TextField<'a> {
    Ok(str::from_utf8(bytes).map(Cow::from).unwrap_or_else(|_| {
        let chunks = bytes.utf8_chunks();
        chunks.map(|it| it.valid().to_owned() + &"\u{fffd}".repeat(it.invalid().len())).collect()
    }))
}

const ON_REQUEST: &str = "a request can turn it off";

const COMMIT: Fields<6> = Table {
    name: "a commit",
    proven: [
        proven("sha"),
        proven("created"),
        proven("commit"),
        proven("parents"),
        proven("stats").optional(ON_REQUEST),
        proven("files").optional(ON_REQUEST),
    ],
    no_claim: &[no_claim(&["url", "html_url"], LINK), no_claim(&["author", "committer"], ACCOUNT)],
};

const TREE_LINK: Fields<2> = Table {
    name: "a commit's `tree`",
    proven: [proven("sha"), proven("created").optional("it repeats the committer's time")],
    no_claim: &[no_claim(&["url"], LINK)],
};

pub(super) fn read_commit<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [sha, created, details, parents, stats, files] = field.read(&COMMIT)?;
    let [author, committer, message, tree, verification] = details.read(&DETAILS)?;
    let [tree_id, tree_created] = tree.read(&TREE_LINK)?;
    let id = sha.stated(Field::id)?;
    let mut claim = header(id, tree_id, [parents, author, committer])?;
    claim.quirks.gives_own_id_as_tree = true;
    claim.messages.push(forge::message(&message, str::eq)?);
    // It detects renames only when it counts lines.
    if let Some(list) = files.stated_if_present(|files| files.list(file))? {
        let convention = Convention {
            renames: Renames::NotDetected,
            may_omit_kind_changes: true,
            ..Convention::default()
        };
        claim.files.push(FilesClaim { list: Some(list), convention, ..FilesClaim::default() });
    }
    if let Some(lines) = stats.optional(forge::stats)? {
        claim.files.push(FilesClaim { lines, ..FilesClaim::default() });
    }
    document.claims.push(Claim::Commit(claim));
    signature(id, &verification, document)?;
    document.claims.push(forge::committed_at(id, &created)?);
    document.claims.extend(tree_created.optional(|time| forge::committed_at(id, time))?);
    document.is_about(id);
    Ok(())
}

const FILE: Fields<2> =
    Table { name: "a changed file", proven: [proven("filename"), proven("status")], no_claim: &[] };

fn file<'a>(field: &Field<'a>) -> Parsed<FileChangeClaim<'a>> {
    let [filename, status] = field.read(&FILE)?;
    let path = filename.stated(Field::text)?;
    Ok(FileChangeClaim { kind: Some(change_kind(&status)?), ..FileChangeClaim::of_path(path) })
}

const BRANCH: Fields<2> = Table {
    name: "a branch",
    proven: [proven("name"), proven("commit")],
    no_claim: &[no_claim(
        &[
            "protected",
            "required_approvals",
            "enable_status_check",
            "status_check_contexts",
            "user_can_push",
            "user_can_merge",
            "effective_branch_protection_name",
        ],
        SETTING,
    )],
};

const TIP: Fields<9> = Table {
    name: "a branch's `commit`",
    proven: [
        proven("id"),
        proven("message"),
        proven("author"),
        proven("committer"),
        proven("verification").optional(ON_REQUEST),
        proven("timestamp"),
        proven("added").optional(ONLY_IN_HOOKS),
        proven("removed").optional(ONLY_IN_HOOKS),
        proven("modified").optional(ONLY_IN_HOOKS),
    ],
    no_claim: &[no_claim(&["url"], LINK)],
};
const ONLY_IN_HOOKS: &str = "Gitea leaves all three `null` here";

fn read_branch<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [name, commit] = field.read(&BRANCH)?;
    let [id, message, author, committer, verification, timestamp, added, removed, modified] =
        commit.read(&TIP)?;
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

const TAG: Fields<4> = Table {
    name: "a tag",
    proven: [proven("name"), proven("message"), proven("id"), proven("commit")],
    no_claim: &[
        no_claim(&["zipball_url", "tarball_url"], LINK),
        no_claim(&["archive_download_count"], SETTING),
    ],
};

const TAGGED: Fields<2> = Table {
    name: "a tag's `commit`",
    proven: [proven("sha"), proven("created").optional("old servers have none")],
    no_claim: &[no_claim(&["url"], LINK)],
};

fn read_tag<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [name, message, id, commit] = field.read(&TAG)?;
    let [target, created] = commit.read(&TAGGED)?;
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
