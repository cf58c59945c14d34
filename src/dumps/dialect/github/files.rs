//! The files that a commit or a comparison changes.

use crate::claim::{
    ChangeKind, Convention, Extent, FileChangeClaim, FilesClaim, LinesClaim, NoId, NoPatch, Stated,
};
use crate::dumps::dialect::forge::LINK;
use crate::dumps::json::{Field, Fields, Parsed, Table, no_claim, proven};
use crate::repo::ObjectId;

pub(super) const FILES_ON_A_PAGE: usize = 300;
/// The lowest limit on a file's patch that GitHub documents.
const LINES_ALWAYS_SHOWN: u64 = 400;

/// `commit` is given if the response is old, and so may have that id for each file's.
pub(super) fn changed_files<'a>(
    files: &Field<'a>,
    commit: Option<ObjectId>,
    extent: Extent,
) -> Parsed<FilesClaim<'a>> {
    Ok(FilesClaim {
        list: Some(files.stated(|files| files.list(|entry| file(entry, commit)))?),
        extent,
        convention: Convention {
            may_omit_counts: true,
            only_pairs_have_old_path: true,
            ..Convention::default()
        },
        ..FilesClaim::default()
    })
}

pub(super) const FILE: Fields<8> = Table {
    name: "a changed file",
    proven: [
        proven("sha").optional("if the content stays as it is"),
        proven("filename"),
        proven("status"),
        proven("additions"),
        proven("deletions"),
        proven("changes"),
        proven("patch").optional("a large or a binary file has none. Its id and counts remain"),
        proven("previous_filename").optional(super::IS_NEW),
    ],
    no_claim: &[no_claim(&["blob_url", "raw_url", "contents_url"], LINK)],
};

fn file<'a>(field: &Field<'a>, commit: Option<ObjectId>) -> Parsed<FileChangeClaim<'a>> {
    let [sha, filename, status, additions, deletions, changes, patch, previous] =
        field.read(&FILE)?;
    let lines = LinesClaim {
        additions: Some(additions.stated(Field::number)?),
        deletions: Some(deletions.stated(Field::number)?),
        total: Some(changes.stated(Field::number)?),
    };
    let has_no_lines = lines.parts().all(|part| part.value == 0);
    let is_unchanged = has_no_lines && status.text()?.eq_ignore_ascii_case("unchanged");
    let kind = match is_unchanged {
        true => Stated { value: ChangeKind::Modify, at: status.at },
        false => change_kind(&status)?,
    };
    let mut claim = FileChangeClaim {
        kind: Some(kind),
        old_path: previous.stated_if_present(Field::text)?,
        lines,
        patch: patch.stated_if_present(Field::text)?,
        ..FileChangeClaim::of_path(filename.stated(Field::text)?)
    };
    // Counts of 0 have an excuse of their own.
    if patch.value.is_none() && (1..LINES_ALWAYS_SHOWN).contains(&changes.number()?) {
        claim.no_patch = Some(Stated { value: NoPatch::Absent, at: patch.at });
    }
    claim.changes_mode = status.text()?.eq_ignore_ascii_case("changed").then_some(status.at);
    if is_unchanged {
        claim.new.id = Some(sha.stated(Field::full_id)?);
        claim.old.id = Some(Stated { value: sha.full_id()?, at: status.at });
    } else if sha.value.is_none() && has_no_lines {
        claim.no_id = Some(Stated { value: NoId::Null, at: sha.at });
    } else if Some(sha.id()?) == commit {
        claim.no_id = Some(Stated { value: NoId::OfCommit, at: sha.at });
    } else {
        let side = if kind.value == ChangeKind::Delete { &mut claim.old } else { &mut claim.new };
        side.id = Some(sha.stated(Field::full_id)?);
    }
    Ok(claim)
}

pub(in crate::dumps::dialect) fn change_kind<'a>(
    status: &Field<'a>,
) -> Parsed<Stated<'a, ChangeKind>> {
    let named = |name: &str| match &*name.to_ascii_lowercase() {
        "added" => Some(ChangeKind::Add),
        "removed" => Some(ChangeKind::Delete),
        "modified" | "changed" => Some(ChangeKind::Modify),
        "renamed" => Some(ChangeKind::Rename),
        "copied" => Some(ChangeKind::Copy),
        _ => None,
    };
    status.stated(|status| status.text_as("a status that this file can have", named))
}
