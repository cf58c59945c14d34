//! A file at a commit.

use super::OLD_SERVERS;
use crate::claim::{
    BlobClaim, Claim, CommitClaim, EntryClaim, EntryKind, LastChange, ListingClaim, Stated,
};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge;
use crate::dumps::json::{Field, Fields, Parsed, Table, proven};
use crate::repo::Mode;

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
    let [name, path, size, encoding, content, sha256, blob, in_commit @ ..] = field.read(&FILE)?;
    let [commit, last_commit, executable, revision] = in_commit;
    let (path, id) = (path.stated(Field::text)?, blob.stated(Field::id)?);
    document.require_last_name(&name, path.value)?;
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
    let last = last_commit.stated_if_present(Field::id)?;
    document.claims.push(Claim::Listing(ListingClaim {
        last_changes: Vec::from_iter(last.map(|commit| LastChange { path: path.value, commit })),
        ..ListingClaim::of_some(commit.stated(Field::text)?, entries)
    }));
    let Some(content) = forge::content(&content, &encoding)? else {
        return Err(encoding.bad_value("GitLab never leaves out a file's content"));
    };
    document.claims.push(Claim::Blob(BlobClaim {
        id,
        size: Some(size.stated(Field::number)?),
        content: Some(content),
        sha256: sha256.stated_if_present(Field::text)?,
        is_placed: true,
        followed_at: None,
        may_be_converted: true,
    }));
    document.claims.extend(last.map(|id| Claim::Commit(Box::new(CommitClaim::of_id(id)))));
    Ok(())
}
