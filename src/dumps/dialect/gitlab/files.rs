//! A file at a commit.

use super::OLD_SERVERS;
use crate::claim::{
    BlobClaim, Claim, CommitClaim, EntryClaim, EntryKind, Extent, FileChangeClaim, FilesClaim,
    ListingClaim, RangeClaim, Stated,
};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge;
use crate::dumps::json::{Field, Fields, Parsed, Table, proven};
use crate::repo::{Mode, ObjectId};

pub(super) const FILE: Fields<11> = Table {
    name: "a file",
    proven: [
        proven("file_name"),
        proven("file_path"),
        proven("size"),
        proven("encoding"),
        proven("content"),
        proven("content_sha256").optional(OLD_SERVERS),
        proven("blob_id"),
        proven("commit_id"),
        proven("last_commit_id").optional(OLD_SERVERS),
        proven("execute_filemode").optional(OLD_SERVERS),
        proven("ref").optional("it repeats the request").except("if it is a name"),
    ],
    no_claim: &[],
};

pub(super) fn read_file<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [
        name,
        path,
        size,
        encoding,
        content,
        sha256,
        blob,
        commit,
        last_commit,
        executable,
        revision,
    ] = field.read(&FILE)?;
    let (path, id) = (path.stated(Field::text)?, blob.stated(Field::id)?);
    forge::require_last_name(&name, path.value, document)?;
    let (name, modes): (_, &[_]) = match executable.optional(Field::boolean)? {
        Some(true) => ("an executable", &[Mode::EXECUTABLE]),
        Some(false) => ("a file that is not executable", &[Mode::FILE, Mode::SYMLINK]),
        None => ("a file", &[Mode::FILE, Mode::EXECUTABLE, Mode::SYMLINK]),
    };
    let kind = Stated { value: EntryKind { name, modes }, at: executable.at };
    let entries =
        field.stated(|_| Ok(vec![EntryClaim { path, id, mode: None, kind, size: None }]))?;
    let head = commit.stated(Field::id)?;
    document.require_asked(revision.optional(Field::text)?, Some(head));
    document
        .claims
        .push(Claim::Listing(ListingClaim::of_some(commit.stated(Field::text)?, entries)));
    let Some(content) = forge::content(&content, &encoding)? else {
        return Err(encoding.bad_value("GitLab never leaves out a file's content".into()).into());
    };
    document.claims.push(Claim::Blob(BlobClaim {
        id,
        size: Some(size.stated(Field::number)?),
        content: Some(content),
        sha256: sha256.stated_if_present(Field::text)?,
        is_placed: true,
        may_be_converted: true,
    }));
    if let Some(last) = last_commit.stated_if_present(Field::id)? {
        document.claims.extend(last_change(last, head, path.value, id.value));
    }
    Ok(())
}

/// Says that `last`, which is in the history of `head`, gave the file at `path` this blob.
fn last_change<'a>(
    last: Stated<'a, ObjectId>,
    head: Stated<'a, ObjectId>,
    path: &'a str,
    blob: ObjectId,
) -> [Claim<'a>; 2] {
    let at = last.at;
    let mut change = FileChangeClaim::of_path(Stated { value: path, at });
    change.new.id = Some(Stated { value: blob.into(), at });
    let list = Some(Stated { value: vec![change], at });
    let files = vec![FilesClaim { list, extent: Extent::Some, ..FilesClaim::default() }];
    let commits = Some(Stated { value: vec![last], at });
    [
        Claim::Commit(Box::new(CommitClaim { files, ..CommitClaim::of_id(last) })),
        Claim::Range(Box::new(RangeClaim {
            commits,
            extent: Extent::Some,
            ..RangeClaim::between(None, head)
        })),
    ]
}
