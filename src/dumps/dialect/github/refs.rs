//! Branches, tags, refs and annotated tags.

use super::commit;
use crate::claim::{Claim, SingleRefClaim, Stated, TagClaim};
use crate::dumps::dialect::document::{Dialect, Document};
use crate::dumps::dialect::forge::{self, LINK, SETTING, is_exact_or_trimmed};
use crate::dumps::dialect::url::lists_tags;
use crate::dumps::json::{Field, Fields, Parsed, Table, no_claim, proven};
use crate::repo::{ObjectId, ObjectKind};

pub(super) const BRANCH_OR_TAG: Fields<2> = Table {
    name: "a branch or a tag",
    proven: [proven("name"), proven("commit")],
    no_claim: &[
        no_claim(&["node_id", "_links", "protection_url", "zipball_url", "tarball_url"], LINK),
        no_claim(
            &["protected", "protection", "pattern", "required_approving_review_count"],
            SETTING,
        ),
    ],
};

pub(super) fn read_branch_or_tag<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let [name, tip] = field.read(&BRANCH_OR_TAG)?;
    let is_described = |json| forge::has_any(json, &["commit", "parents", "stats", "files"]);
    let id = if tip.value.is_some_and(is_described) {
        commit::commit(&tip, document)?
    } else {
        commit::link(&tip)?.stated(Field::id)?
    };
    let is_tag = field.peek("zipball_url").value.or(field.peek("tarball_url").value).is_some()
        || lists_tags(document.origin.filing);
    let claim = forge::named_ref(if is_tag { "refs/tags/" } else { "refs/heads/" }, &name, id)?;
    document.claims.insert(0, Claim::Ref(SingleRefClaim { is_peeled: is_tag, ..claim }));
    Ok(())
}

pub(super) const REF: Fields<2> = Table {
    name: "a ref",
    proven: [proven("ref"), proven("object")],
    no_claim: &[no_claim(&["node_id", "url"], LINK)],
};

pub(super) fn read_ref<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [name, target] = field.read(&REF)?;
    let (id, kind) = object(&target)?;
    let claim = forge::named_ref("", &name, id)?;
    document.claims.push(Claim::Ref(SingleRefClaim { kind: Some(kind), ..claim }));
    Ok(())
}

pub(super) const ANNOTATED_TAG: Fields<6> = Table {
    name: "a tag of `git/tags`",
    proven: [
        proven("sha"),
        proven("tag"),
        proven("object"),
        proven("tagger").optional("the oldest tags have none"),
        proven("message"),
        proven("verification").optional(super::IS_NEW),
    ],
    no_claim: &[no_claim(&["node_id", "url"], LINK)],
};

pub(super) fn read_annotated_tag<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let [sha, name, target, tagger, message, verification] = field.read(&ANNOTATED_TAG)?;
    let is_gitea = document.dialect == Dialect::Gitea;
    let (id, (target, kind)) = (sha.stated(Field::id)?, object(&target)?);
    document.claims.push(Claim::Tag(Box::new(TagClaim {
        id,
        name: Some(name.stated(Field::text)?),
        target: Some(target),
        target_kind: Some(kind),
        may_be_peeled: is_gitea,
        tagger: tagger.stated_if_present(commit::person)?,
        message: Some(forge::message(&message, is_exact_or_trimmed)?),
    })));
    commit::signature(id, &verification, document)
}

pub(super) const OBJECT: Fields<2> = Table {
    name: "the `object` of a ref or a tag",
    proven: [proven("sha"), proven("type")],
    no_claim: &[no_claim(&["url"], LINK)],
};

fn object<'a>(field: &Field<'a>) -> Parsed<(Stated<'a, ObjectId>, Stated<'a, ObjectKind>)> {
    let [sha, kind] = field.read(&OBJECT)?;
    let named = |name: &str| ObjectKind::from_bytes(name.to_ascii_lowercase().as_bytes()).ok();
    let kind = kind.stated(|kind| kind.text_as("commit, tag, tree or blob", named))?;
    Ok((sha.stated(Field::id)?, kind))
}
