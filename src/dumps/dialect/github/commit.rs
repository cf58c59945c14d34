//! A commit with or without its files, a commit of the Git database, and a comparison.

use crate::check::Filing;
use crate::claim::{
    ChangeKind, Claim, CommitClaim, Convention, Extent, FileChangeClaim, FilesClaim, LinesClaim,
    PageSize, PersonClaim, Prefix, RangeClaim, Renames, SignatureClaim, Stated,
};
use crate::dumps::dialect::document::{Dialect, Document};
use crate::dumps::dialect::forge::{self, is_exact_or_trimmed, is_trimmed};
use crate::dumps::json::{Field, Parsed, missing_key};
use crate::finding::Code;
use crate::repo::ObjectId;

const LINKS: [&str; 4] = ["url", "html_url", "node_id", "comments_url"];
const FILES_ON_A_PAGE: usize = 300;
const MOST_FILES: usize = 3000;
const MOST_COMPARED_COMMITS: usize = 250;

pub(super) fn read<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let id = commit(field, document)?;
    document.is_about(id);
    Ok(())
}

/// Adds the claims of a commit, and returns its id.
pub(super) fn commit<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<Stated<'a, ObjectId>> {
    // Here the author and the committer are accounts.
    const UNCLAIMED: &[&str] = &[
        "node_id",
        "url",
        "html_url",
        "comments_url",
        "author",
        "committer",
        "repository",
        "score",
    ];
    let [sha, inner, parents, stats, files, created] = field
        .fields_beside(["sha", "commit", "parents", "stats", "files", "created"], UNCLAIMED)?;
    let [author, committer, message, tree, verification] = inner.fields_beside(
        ["author", "committer", "message", "tree", "verification"],
        &["url", "comment_count"],
    )?;
    let (id, is_gitea) = (sha.stated(Field::id)?, document.dialect == Dialect::Gitea);
    let mut claim = header(id, [tree, parents, author, committer])?;
    claim.messages.push(forge::message(&message, if is_gitea { str::eq } else { is_trimmed })?);

    let lines = stats.optional(forge::stats)?.unwrap_or_default();
    if is_gitea {
        // It gives the commit's id for the tree's, and detects renames only when it counts lines.
        claim.tree = claim.tree.filter(|tree| tree.value != Prefix::from(id.value));
        let convention = Convention {
            renames: Renames::NotDetected,
            may_omit_kind_changes: true,
            ..Convention::default()
        };
        let list = files.stated_if_present(|files| files.list(|it| file(it, None, true)))?;
        claim.files.extend(list.map(|list| FilesClaim {
            list: Some(list),
            convention,
            ..FilesClaim::default()
        }));
        claim.files.extend(stats.value.map(|_| FilesClaim { lines, ..FilesClaim::default() }));
    } else if files.value.or(stats.value).is_some() {
        let size = forge::page_size(&document.origin, FILES_ON_A_PAGE, FILES_ON_A_PAGE);
        let page = forge::number_asked(&document.origin, "page");
        let extent = match forge::empty_page(&files, page, size) {
            Some(Extent::EmptyAfter(MOST_FILES..)) => Extent::Some,
            empty => empty.unwrap_or(Extent::Paged { size, cap: Some(MOST_FILES) }),
        };
        let is_old = !field.value.is_some_and(|json| forge::has_any(json, &["node_id"]));
        let files = changed_files(&files, is_old.then_some(id.value), extent)?;
        claim.files.push(FilesClaim { lines, ..files });
    }
    document.claims.push(Claim::Commit(claim));
    signature(id, &verification, document)?;
    if is_gitea {
        document.claims.push(forge::committed_at(id, &created)?);
    } else if let Some(value) = created.value {
        field.warn_of_unknown_key("created", value);
    }
    Ok(id)
}

pub(super) fn read_git_commit<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let [sha, tree, parents, author, committer, message, verification] = field.fields_beside(
        ["sha", "tree", "parents", "author", "committer", "message", "verification"],
        &LINKS,
    )?;
    let id = sha.stated(Field::id)?;
    let mut claim = header(id, [tree, parents, author, committer])?;
    claim.messages.push(forge::message(&message, is_exact_or_trimmed)?);
    document.claims.push(Claim::Commit(claim));
    signature(id, &verification, document)?;
    document.is_about(id);
    Ok(())
}

fn header<'a>(
    id: Stated<'a, ObjectId>,
    [tree, parents, author, committer]: [Field<'a>; 4],
) -> Parsed<Box<CommitClaim<'a>>> {
    let full_id = |field: &Field<'a>| link(field)?.stated(Field::full_id);
    Ok(Box::new(CommitClaim {
        tree: Some(full_id(&tree)?),
        parents: Some(parents.stated(|list| list.list(|parent| Ok(full_id(parent)?.value)))?),
        author: Some(author.stated(|it| person(it).map(Some))?),
        committer: Some(committer.stated(|it| person(it).map(Some))?),
        ..CommitClaim::of_id(id)
    }))
}

/// The `sha` of a link to an object.
pub(super) fn link<'a>(field: &Field<'a>) -> Parsed<Field<'a>> {
    let [sha] = field.fields_beside(["sha"], &["url", "html_url", "created"])?;
    Ok(sha)
}

pub(super) fn person<'a>(field: &Field<'a>) -> Parsed<PersonClaim<'a>> {
    let [name, email, date] = field.fields(["name", "email", "date"])?;
    forge::person(&name, &email, Some(&date))
}

/// Adds what a `verification` says of the object `id`. Old responses have none.
pub(in crate::dumps::dialect) fn signature<'a>(
    id: Stated<'a, ObjectId>,
    verification: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    if verification.value.is_none() {
        return Ok(());
    }
    let [signature, payload, verified] = verification.fields_beside(
        ["signature", "payload", "verified"],
        &["reason", "verified_at", "signer"],
    )?;
    let text = |field: &Field<'a>| Ok(field.optional(Field::text)?.unwrap_or_default());
    let (signature, payload) = (signature.stated(text)?, payload.stated(text)?);
    if verified.optional(Field::boolean)? == Some(true) && signature.value.is_empty() {
        let why = "this says that a signature was verified, and has none";
        document.contradicts(Code::WrongSignature, &verified, why);
    }
    document.claims.push(Claim::Signature(SignatureClaim { id, signature, payload }));
    Ok(())
}

fn changed_files<'a>(
    files: &Field<'a>,
    commit: Option<ObjectId>,
    extent: Extent,
) -> Parsed<FilesClaim<'a>> {
    Ok(FilesClaim {
        list: Some(files.stated(|files| files.list(|it| file(it, commit, false)))?),
        extent,
        convention: Convention { may_omit_counts: true, ..Convention::default() },
        ..FilesClaim::default()
    })
}

/// One changed file. `commit` is given if the response is old. Gitea's has only a name and a status.
fn file<'a>(
    field: &Field<'a>,
    commit: Option<ObjectId>,
    is_gitea: bool,
) -> Parsed<FileChangeClaim<'a>> {
    let [sha, filename, status, additions, deletions, changes, patch, previous] = field
        .fields_beside(
            [
                "sha",
                "filename",
                "status",
                "additions",
                "deletions",
                "changes",
                "patch",
                "previous_filename",
            ],
            &["blob_url", "raw_url", "contents_url"],
        )?;
    let count = |field: Field<'a>| match field.value {
        None if is_gitea => Ok(None),
        _ => field.stated(Field::number).map(Some),
    };
    let lines = LinesClaim {
        additions: count(additions)?,
        deletions: count(deletions)?,
        total: count(changes)?,
    };
    let has_no_lines = lines.parts().all(|part| part.value == 0);
    let kind_named = |name: &str| match &*name.to_ascii_lowercase() {
        "added" => Some(ChangeKind::Add),
        "removed" => Some(ChangeKind::Delete),
        "modified" | "changed" => Some(ChangeKind::Modify),
        "unchanged" if has_no_lines && !is_gitea => Some(ChangeKind::Modify),
        "renamed" => Some(ChangeKind::Rename),
        "copied" => Some(ChangeKind::Copy),
        _ => None,
    };
    let kind = status.stated(|it| it.text_as("a status that this file can have", kind_named))?;
    let mut claim = FileChangeClaim {
        kind: Some(kind),
        old_path: previous.stated_if_present(Field::text)?,
        lines,
        patch: patch.stated_if_present(Field::text)?,
        ..FileChangeClaim::of_path(filename.stated(Field::text)?)
    };
    // A change of mode alone has no id, and in very old responses each file has the commit's.
    if status.text()?.eq_ignore_ascii_case("unchanged") {
        claim.new.id = Some(sha.stated(Field::full_id)?);
        claim.old.id = Some(Stated { value: sha.full_id()?, at: status.at });
    } else if sha.value.is_some() || !has_no_lines {
        let id = Some(sha.stated(Field::full_id)?)
            .filter(|id| Some(id.value) != commit.map(Prefix::from));
        let side = if kind.value == ChangeKind::Delete { &mut claim.old } else { &mut claim.new };
        side.id = id;
    }
    Ok(claim)
}

pub(super) fn read_comparison<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let [base, merge_base, status, ahead, behind, total, listed, files, permalink] = field
        .fields_beside(
            [
                "base_commit",
                "merge_base_commit",
                "status",
                "ahead_by",
                "behind_by",
                "total_commits",
                "commits",
                "files",
                "permalink_url",
            ],
            &["url", "html_url", "diff_url", "patch_url"],
        )?;
    let (base, merge_base) = (commit(&base, document)?, commit(&merge_base, document)?);
    let commits = listed.stated(|list| list.list(|it| commit(it, document)))?;
    let total: Stated<'_, u64> = total.stated(Field::number)?;
    let is_whole = commits.value.len() as u64 >= total.value;

    // No key holds the head.
    let linked = permalink.optional(Field::text)?.and_then(forge::ends_in);
    let linked = linked.and_then(|[_, head]| document.origin.commit_with_id(head));
    let last = is_whole.then(|| commits.value.last().copied().unwrap_or(merge_base));
    let head = linked.map(|value| Stated { value, at: permalink.at }).or(last).or_else(|| {
        let head = forge::ends_in(document.origin.label())?[1].to_owned();
        Some(Stated { value: document.origin.commit_with_id(&head)?, at: field.at })
    });
    let Some(head) = head else {
        document.names_no_commit("is the head of this comparison", &permalink);
        return Ok(());
    };

    forge::require_ends([Some(base), Some(head)], document);

    let sides = |name: &str| match &*name.to_ascii_lowercase() {
        "identical" => Some([false, false]),
        "ahead" => Some([true, false]),
        "behind" => Some([false, true]),
        "diverged" => Some([true, true]),
        _ => None,
    };
    let [is_ahead, is_behind] = status
        .text_as("identical, ahead, behind or diverged", sides)?
        .map(|value| Some(Stated { value, at: status.at }));
    let extent = Extent::Paged { size: PageSize::None, cap: Some(FILES_ON_A_PAGE) };
    // Only the first page has files.
    let list = files.optional(|files| changed_files(files, None, extent))?;
    let has_files = |it: &FilesClaim<'_>| it.list.as_ref().is_some_and(|it| !it.value.is_empty());
    let page = forge::number_asked(&document.origin, "page");
    let is_first_page = match (page, document.origin.filing) {
        (Some(page), _) => page <= 1,
        (None, Filing::Key(url)) => is_whole || url.contains("/compare/"),
        (None, Filing::Name(_)) => is_whole,
    };
    if is_first_page && list.is_none() {
        return Err(missing_key(files.at));
    }
    let size = forge::page_size(&document.origin, MOST_COMPARED_COMMITS, MOST_COMPARED_COMMITS);
    document.claims.push(Claim::Range(Box::new(RangeClaim {
        merge_base: Some(merge_base),
        ahead: vec![ahead.stated(Field::number)?, total],
        behind: Some(behind.stated(Field::number)?),
        is_ahead,
        is_behind,
        commits: Some(commits),
        extent: forge::empty_page(&listed, page, size)
            .unwrap_or(Extent::Paged { size, cap: Some(MOST_COMPARED_COMMITS) }),
        files: list.filter(|list| is_first_page || has_files(list)),
        ..RangeClaim::between(Some(base), head)
    })));
    Ok(())
}
