//! A commit with or without its files, and a commit of the Git database.

use super::IS_NEW;
use super::files::{self, FILES_ON_A_PAGE};
use crate::claim::{Claim, CommitClaim, Extent, FilesClaim, PersonClaim, SignatureClaim, StatedId};
use crate::dumps::dialect::document::{Dialect, Document};
use crate::dumps::dialect::forge::{self, ACCOUNT, LINK, SETTING, is_exact_or_trimmed, is_trimmed};
use crate::dumps::json::{Field, Fields, Parsed, Table, no_claim, proven};
use crate::finding::Code;
use crate::text::quoted;

const MOST_FILES: usize = 3000;

pub(in crate::dumps::dialect) fn read<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let id = commit(field, document)?;
    if field.peek("stats").value.is_none() {
        document.require_unless_listed(&field.peek("files"));
    }
    document.is_about(id);
    Ok(())
}

pub(super) const COMMIT: Fields<5> = Table {
    name: "a commit",
    proven: [
        proven("sha"),
        proven("commit"),
        proven("parents"),
        proven("stats").optional("a list of commits has none"),
        proven("files").optional("a list of commits has none, nor `stats`"),
    ],
    no_claim: &[
        no_claim(&["node_id", "url", "html_url", "comments_url"], LINK),
        no_claim(&["author", "committer"], ACCOUNT),
        no_claim(&["repository", "score"], "a search adds them"),
    ],
};

pub(in crate::dumps::dialect) const DETAILS: Fields<5> = Table {
    name: "a commit's `commit`",
    proven: [
        proven("author"),
        proven("committer"),
        proven("message"),
        proven("tree"),
        proven("verification").optional(IS_NEW),
    ],
    no_claim: &[no_claim(&["url"], LINK), no_claim(&["comment_count"], SETTING)],
};

/// Adds the claims of a commit, and returns its id.
pub(super) fn commit<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<StatedId<'a>> {
    let [sha, details, parents, stats, files] = field.read(&COMMIT)?;
    let [author, committer, message, tree, verification] = details.read(&DETAILS)?;
    let id = sha.stated(Field::id)?;
    let mut claim = header(id, link(&tree)?, [parents, author, committer])?;
    claim.messages.push(forge::message(&message, is_trimmed)?);
    if files.value.or(stats.value).is_some() {
        let lines = stats.optional(forge::stats)?.unwrap_or_default();
        let size = forge::page_size(&document.origin, FILES_ON_A_PAGE, FILES_ON_A_PAGE);
        let page = forge::number_asked(&document.origin, "page");
        let extent = match forge::empty_page(&files, page, size) {
            Some(Extent::EmptyAfter(MOST_FILES..)) => Extent::Some,
            empty => empty.unwrap_or(Extent::Paged { size, cap: Some(MOST_FILES) }),
        };
        let is_old = field.peek("node_id").value.is_none();
        let files = files::changed_files(&files, is_old.then_some(id.value), extent)?;
        claim.files.push(FilesClaim { lines, ..files });
    }
    document.claims.push(Claim::Commit(claim));
    signature(id, &verification, document)?;
    Ok(id)
}

pub(super) const GIT_COMMIT: Fields<7> = Table {
    name: "a commit of `git/commits`",
    proven: [
        proven("sha"),
        proven("tree"),
        proven("parents"),
        proven("author"),
        proven("committer"),
        proven("message"),
        proven("verification").optional(IS_NEW),
    ],
    no_claim: &[no_claim(&["node_id", "url", "html_url", "comments_url"], LINK)],
};

pub(super) fn read_git_commit<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let [sha, tree, parents, author, committer, message, verification] = field.read(&GIT_COMMIT)?;
    let id = sha.stated(Field::id)?;
    let mut claim = header(id, link(&tree)?, [parents, author, committer])?;
    claim.messages.push(forge::message(&message, is_exact_or_trimmed)?);
    document.claims.push(Claim::Commit(claim));
    signature(id, &verification, document)?;
    document.is_about(id);
    Ok(())
}

pub(in crate::dumps::dialect) fn header<'a>(
    id: StatedId<'a>,
    tree_id: Field<'a>,
    [parents, author, committer]: [Field<'a>; 3],
) -> Parsed<Box<CommitClaim<'a>>> {
    Ok(Box::new(CommitClaim {
        tree: Some(tree_id.stated(Field::full_id)?),
        parents: Some(parents.stated(|list| list.list(|parent| link(parent)?.full_id()))?),
        author: Some(author.stated(|author| person(author).map(Some))?),
        committer: Some(committer.stated(|committer| person(committer).map(Some))?),
        ..CommitClaim::of_id(id)
    }))
}

pub(super) const OBJECT_LINK: Fields<1> = Table {
    name: "a link to a commit or a tree",
    proven: [proven("sha")],
    no_claim: &[
        no_claim(&["url", "html_url"], LINK),
        no_claim(&["created"], "Gitea leaves it at the year 1"),
    ],
};

/// The `sha` of a link to an object.
pub(super) fn link<'a>(field: &Field<'a>) -> Parsed<Field<'a>> {
    let [sha] = field.read(&OBJECT_LINK)?;
    Ok(sha)
}

pub(super) const PERSON: Fields<3> = Table {
    name: "a person",
    proven: [proven("name"), proven("email"), proven("date")],
    no_claim: &[],
};

pub(super) fn person<'a>(field: &Field<'a>) -> Parsed<PersonClaim<'a>> {
    let [name, email, date] = field.read(&PERSON)?;
    forge::person(&name, &email, Some(&date))
}

pub(super) const VERIFICATION: Fields<4> = Table {
    name: "a `verification`",
    proven: [
        proven("signature").or_none(),
        proven("payload").or_none(),
        proven("verified").except("whether a key was trusted").optional(SAID_BY_SIGNATURE),
        proven("reason").except("why a key was trusted or not").optional(SAID_BY_SIGNATURE),
    ],
    no_claim: &[no_claim(&["verified_at", "signer"], SETTING)],
};
const SAID_BY_SIGNATURE: &str = "`signature` says all that Git knows";

/// What GitHub and Gitea say of an object that has no signature.
const REASONS_IF_UNSIGNED: [&str; 2] = ["unsigned", "gpg.error.not_signed_commit"];
/// These say nothing of the object.
const REASONS_IF_UNKNOWN: [&str; 3] = ["", "gpgverify_error", "gpgverify_unavailable"];

/// Adds what a `verification` says of the object `id`, which the last claim is about.
pub(in crate::dumps::dialect) fn signature<'a>(
    id: StatedId<'a>,
    verification: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    if verification.value.is_none() {
        return Ok(());
    }
    let [signature, payload, verified, reason] = verification.read(&VERIFICATION)?;
    let text = |field: &Field<'a>| Ok(field.optional(Field::text)?.unwrap_or_default());
    let (signature, payload) = (signature.stated(text)?, payload.stated(text)?);
    let is_signed = !signature.value.is_empty();
    if verified.optional(Field::boolean)? == Some(true) && !is_signed {
        let why = "this says that a signature was verified, and has none";
        document.contradicts(Code::WrongSignature, &verified, why);
    }
    let said = text(&reason)?.to_ascii_lowercase();
    if !REASONS_IF_UNKNOWN.contains(&&*said) && REASONS_IF_UNSIGNED.contains(&&*said) == is_signed {
        let has = if is_signed { "a signature" } else { "no signature" };
        let why = format!("this gives the reason {}, and has {has}", quoted(&said));
        document.contradicts(Code::WrongSignature, &reason, why);
    }
    let is_of_tag = matches!(document.claims.last(), Some(Claim::Tag(_)));
    let may_be_of_target = is_of_tag && document.dialect == Dialect::Gitea;
    document.claims.push(Claim::Signature(SignatureClaim {
        id,
        signature,
        payload,
        may_be_of_target,
    }));
    Ok(())
}
