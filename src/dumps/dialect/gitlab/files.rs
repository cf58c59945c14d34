//! A commit's diff, a comparison and a file.

use super::commit::commit;
use crate::claim::{
    BlobClaim, ChangeKind, Claim, CommitClaim, EntryClaim, EntryKind, Extent, FileChangeClaim,
    FilesClaim, ListingClaim, PageSize, RangeClaim, Stated,
};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge;
use crate::dumps::json::{Field, Parsed};
use crate::finding::Code;
use crate::repo::{Mode, ObjectId};
use crate::text::quoted;

const FILES_ON_A_PAGE: usize = 20;
const MOST_ON_A_PAGE: usize = 100;
const MOST_FILES: usize = 1000;

pub(super) fn read_diff<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let size = forge::page_size(&document.origin, FILES_ON_A_PAGE, MOST_ON_A_PAGE);
    let files = vec![changed_files(field, size, document)?];
    // The files of a merge request have the same shape, and are those of no one commit.
    let is_of_request = document.origin.label().contains("merge_requests");
    match document.origin.commit().filter(|_| !is_of_request) {
        Some(value) => {
            let id = Stated { value, at: field.at };
            document
                .claims
                .push(Claim::Commit(Box::new(CommitClaim { files, ..CommitClaim::of_id(id) })));
        }
        None => document.names_no_commit("makes this diff", field),
    }
    Ok(())
}

fn changed_files<'a>(
    list: &Field<'a>,
    size: PageSize,
    document: &mut Document<'a, '_>,
) -> Parsed<FilesClaim<'a>> {
    Ok(FilesClaim {
        list: Some(list.stated(|list| list.list(|it| changed_file(it, document)))?),
        extent: Extent::Paged { size, cap: Some(MOST_FILES) },
        ..FilesClaim::default()
    })
}

fn changed_file<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<FileChangeClaim<'a>> {
    let [diff, new_path, old_path, old_mode, new_mode, added, renamed, deleted] = field
        .fields_beside(
            [
                "diff",
                "new_path",
                "old_path",
                "a_mode",
                "b_mode",
                "new_file",
                "renamed_file",
                "deleted_file",
            ],
            &["generated_file", "collapsed", "too_large"],
        )?;
    let mut kind = None;
    for (flag, value) in
        [(added, ChangeKind::Add), (renamed, ChangeKind::Rename), (deleted, ChangeKind::Delete)]
    {
        if flag.boolean()? && kind.replace(Stated { value, at: flag.at }).is_some() {
            return Err(field
                .bad_value("a file is only one of new, renamed and deleted".into())
                .into());
        }
    }
    let mut claim = FileChangeClaim {
        kind: kind.or(Some(Stated { value: ChangeKind::Modify, at: field.at })),
        old_path: Some(old_path.stated(Field::text)?),
        ..FileChangeClaim::of_path(new_path.stated(Field::text)?)
    };
    read_patch(&diff, [old_path.text()?, new_path.text()?], &mut claim, document)?;
    claim.old.mode = old_mode.stated_if_present(forge::octal_mode)?;
    claim.new.mode = new_mode.stated_if_present(forge::octal_mode)?;
    Ok(claim)
}

/// Old servers and `unidiff=true` give a diff a file header. That of a large or a binary file has
/// no hunks.
fn read_patch<'a>(
    diff: &Field<'a>,
    [old_path, new_path]: [&str; 2],
    claim: &mut FileChangeClaim<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let kind = claim.kind.map(|kind| kind.value);
    let name = |absent, prefix, path| {
        if kind == Some(absent) { "/dev/null".into() } else { format!("{prefix}/{path}") }
    };
    let (old, new) =
        (name(ChangeKind::Add, "a", old_path), name(ChangeKind::Delete, "b", new_path));
    let both = format!("{old} and {new} differ");
    let mut text = diff.text()?;
    for (start, names) in [("--- ", old), ("+++ ", new), ("Binary files ", both)] {
        let Some(rest) = text.strip_prefix(start) else { continue };
        let said;
        (said, text) = rest.split_once('\n').unwrap_or((rest, ""));
        // Git puts an unusual path in quotes, and a tab after one with a space.
        let is_quoted = said.contains('"')
            && names.contains(|c| !matches!(c, ' '..='~') || c == '"' || c == '\\');
        if said.trim_end_matches('\t') != names && !is_quoted {
            let why = format!("the diff's header has {}, not {}", quoted(said), quoted(&names));
            document.contradicts(Code::WrongPatch, diff, why);
        }
        // Git counts no lines in a binary file.
        if start == "Binary files " {
            claim.lines.total = Some(Stated { value: 0, at: diff.at });
        }
    }
    claim.patch = (!text.is_empty()).then_some(Stated { value: text, at: diff.at });
    Ok(())
}

pub(super) fn read_comparison<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let [head, commits, diffs, timeout, link] = field.fields_beside(
        ["commit", "commits", "diffs", "compare_timeout", "web_url"],
        &["compare_same_ref"],
    )?;
    let head = head.optional(|head| commit(head, document))?;
    let commits = commits.stated(|list| list.list(|it| commit(it, document)))?;
    // The server says so when it ends the list of files at one of its limits.
    let is_cut = timeout.optional(Field::boolean)? == Some(true);
    let size = if is_cut { PageSize::Usually(MOST_FILES) } else { PageSize::None };
    let files = changed_files(&diffs, size, document)?;

    // No key holds the base, nor the head if that adds no commit.
    let label = document.origin.label().to_owned();
    let urls = link.optional(Field::text)?.into_iter().chain([&*label]);
    let ends: Vec<_> = urls.filter_map(forge::ends_in).collect();
    let mut end = |side: usize, parameter| {
        let asked = forge::parameter(&label, parameter);
        let mut names = asked.as_deref().into_iter().chain(ends.iter().map(|ends| ends[side]));
        let value = names.find_map(|name| document.origin.commit_with_id(name))?;
        Some(Stated { value, at: link.at })
    };
    let (base, head) = (end(0, "from"), head.or_else(|| end(1, "to")));
    forge::require_ends([base, head], document);
    document.require_asked(forge::parameter(&label, "to").as_deref(), head);
    if base.is_none() || head.is_none() {
        document.names_no_commit("this comparison starts or ends at", &diffs);
    }
    document.claims.extend(head.map(|head| {
        Claim::Range(Box::new(RangeClaim {
            commits: Some(commits),
            files: Some(files),
            may_be_direct: true,
            ..RangeClaim::between(base, head)
        }))
    }));
    Ok(())
}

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
    ] = field.fields([
        "file_name",
        "file_path",
        "size",
        "encoding",
        "content",
        "content_sha256",
        "blob_id",
        "commit_id",
        "last_commit_id",
        "execute_filemode",
        "ref",
    ])?;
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
    let asked = forge::parameter(document.origin.label(), "ref");
    let repeated = revision.optional(Field::text)?;
    document.require_asked(asked.as_deref(), Some(head));
    document.require_asked(repeated.filter(|it| Some(*it) != asked.as_deref()), Some(head));
    document
        .claims
        .push(Claim::Listing(ListingClaim::of_some(commit.stated(Field::text)?, entries)));
    content.text()?;
    document.claims.push(Claim::Blob(BlobClaim {
        id,
        size: Some(size.stated(Field::number)?),
        content: forge::content(&content, &encoding)?,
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
