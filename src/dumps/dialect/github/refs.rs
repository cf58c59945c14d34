//! Branches, tags, refs and annotated tags.

use super::commit;
use crate::claim::{Claim, SingleRefClaim, Stated, TagClaim};
use crate::dumps::dialect::document::{Dialect, Document};
use crate::dumps::dialect::forge::{self, is_exact_or_trimmed};
use crate::dumps::json::{Field, Parsed};
use crate::repo::{ObjectId, ObjectKind};

pub(super) fn read_branch_or_tag<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    const UNCLAIMED: &[&str] = &[
        "node_id",
        "_links",
        "protected",
        "protection",
        "protection_url",
        "pattern",
        "required_approving_review_count",
    ];
    let [name, tip, zipball, tarball] =
        field.fields_beside(["name", "commit", "zipball_url", "tarball_url"], UNCLAIMED)?;
    let is_described = |json| forge::has_any(json, &["commit", "parents", "stats", "files"]);
    let id = if tip.value.is_some_and(is_described) {
        commit::commit(&tip, document)?
    } else {
        commit::link(&tip)?.stated(Field::id)?
    };
    let is_tag = zipball.value.or(tarball.value).is_some();
    let claim = forge::named_ref(if is_tag { "refs/tags/" } else { "refs/heads/" }, &name, id)?;
    document.claims.insert(0, Claim::Ref(SingleRefClaim { is_peeled: is_tag, ..claim }));
    Ok(())
}

pub(super) fn read_ref<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [name, target] = field.fields_beside(["ref", "object"], &["url", "node_id"])?;
    let (id, kind) = object(&target)?;
    let claim = forge::named_ref("", &name, id)?;
    document.claims.push(Claim::Ref(SingleRefClaim { kind: Some(kind), ..claim }));
    Ok(())
}

pub(super) fn read_annotated_tag<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let [sha, name, target, tagger, message, verification] = field.fields_beside(
        ["sha", "tag", "object", "tagger", "message", "verification"],
        &["url", "node_id"],
    )?;
    let (id, (target, kind)) = (sha.stated(Field::id)?, object(&target)?);
    document.claims.push(Claim::Tag(Box::new(TagClaim {
        id,
        name: Some(name.stated(Field::text)?),
        target: Some(target),
        target_kind: Some(kind),
        may_be_peeled: document.dialect == Dialect::Gitea,
        tagger: tagger.stated_if_present(commit::person)?,
        message: Some(forge::message(&message, is_exact_or_trimmed)?),
    })));
    commit::signature(id, &verification, document)
}

fn object<'a>(field: &Field<'a>) -> Parsed<(Stated<'a, ObjectId>, Stated<'a, ObjectKind>)> {
    let [sha, kind] = field.fields_beside(["sha", "type"], &["url"])?;
    let named = |name: &str| ObjectKind::from_bytes(name.to_ascii_lowercase().as_bytes()).ok();
    let kind = kind.stated(|kind| kind.text_as("commit, tag, tree or blob", named))?;
    Ok((sha.stated(Field::id)?, kind))
}
