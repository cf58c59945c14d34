//! Trees and blobs of the Git database, and the files and directories of `contents`.

use crate::claim::{
    BlobClaim, Claim, EntryClaim, EntryKind, Extent, ListingClaim, PageSize, Stated,
};
use crate::dumps::dialect::document::{Dialect, Document};
use crate::dumps::dialect::forge;
use crate::dumps::json::{Field, Json, Parsed};
use crate::repo::{Mode, ObjectId};

const ENTRIES_ON_A_PAGE: usize = 1000;
/// GitHub truncates a tree at 7 MB, which takes more entries than this.
const FEWEST_TRUNCATED_ENTRIES: usize = 10_000;

const OBJECT_TYPES: &[EntryKind] = &[
    EntryKind { name: "blob", modes: &[Mode::FILE, Mode::EXECUTABLE, Mode::SYMLINK] },
    EntryKind { name: "tree", modes: &[Mode::TREE] },
    EntryKind { name: "commit", modes: &[Mode::GITLINK] },
];
const CONTENT_TYPES: &[EntryKind] = &[
    EntryKind { name: "file", modes: &[Mode::FILE, Mode::EXECUTABLE] },
    EntryKind { name: "dir", modes: &[Mode::TREE] },
    EntryKind { name: "symlink", modes: &[Mode::SYMLINK] },
    EntryKind { name: "submodule", modes: &[Mode::GITLINK] },
];

fn kind<'a>(field: &Field<'a>, kinds: &[EntryKind]) -> Parsed<Stated<'a, EntryKind>> {
    let named = |name: &str| kinds.iter().find(|it| it.name.eq_ignore_ascii_case(name)).copied();
    field.stated(|field| field.text_as("a type of entry", named))
}

pub(super) fn read_tree<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [sha, tree, truncated, total, page] =
        field.fields_beside(["sha", "tree", "truncated", "total_count", "page"], &["url"])?;
    let entry = |entry: &Field<'a>| {
        let [path, mode, object_type, id, size] =
            entry.fields_beside(["path", "mode", "type", "sha", "size"], &["url"])?;
        Ok(EntryClaim {
            path: path.stated(Field::text)?,
            id: id.stated(Field::id)?,
            mode: Some(mode.stated(forge::octal_mode)?),
            kind: kind(&object_type, OBJECT_TYPES)?,
            size: size.stated_if_present(Field::number)?,
        })
    };
    // Gitea has `null` for the entries of an empty page.
    let entries =
        tree.stated(|tree| Ok(tree.optional(|it| it.list(entry))?.unwrap_or_default()))?;
    let is_truncated = truncated.optional(Field::boolean)? == Some(true);
    let len = entries.value.len();
    let extent = if document.dialect == Dialect::Gitea {
        let size = forge::page_size(&document.origin, ENTRIES_ON_A_PAGE, ENTRIES_ON_A_PAGE);
        forge::empty_page(&tree, page.optional(Field::number)?, size)
            .unwrap_or(Extent::Paged { size, cap: None })
    } else if is_truncated {
        let cap = (len >= FEWEST_TRUNCATED_ENTRIES).then_some(len);
        Extent::Paged { size: PageSize::Usually(usize::MAX), cap }
    } else {
        Extent::All
    };
    let is_recursive = entries.value.iter().any(|entry| entry.path.value.contains('/'))
        || forge::parameter(document.origin.label(), "recursive")
            .is_some_and(|value| matches!(&*value, "1" | "true"));
    sha.id()?;
    document.claims.push(Claim::Listing(ListingClaim {
        is_recursive,
        extent,
        total: total.stated_if_present(Field::number)?,
        truncated: is_truncated.then_some(truncated.at),
        ..ListingClaim::of_some(sha.stated(Field::text)?, entries)
    }));
    Ok(())
}

pub(super) fn read_blob<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [sha, size, content, encoding] = field.fields_beside(
        ["sha", "size", "content", "encoding"],
        &["url", "node_id", "highlighted_content", "lfs_oid", "lfs_size"],
    )?;
    // Only Gitea leaves out the content of a large blob, and its encoding with it.
    if encoding.value.is_some() {
        content.text()?;
    }
    document.claims.push(Claim::Blob(BlobClaim {
        id: sha.stated(Field::id)?,
        size: Some(size.stated(Field::number)?),
        content: forge::content(&content, &encoding)?,
        sha256: None,
        is_placed: false,
        may_be_converted: document.dialect == Dialect::GitLab,
    }));
    Ok(())
}

pub(super) fn read_entry<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let entries = field.stated(|field| Ok(vec![entry(field, document)?]))?;
    if let Some(revision) = revision(field, field.value, document) {
        document.claims.insert(0, Claim::Listing(ListingClaim::of_some(revision, entries)));
    }
    Ok(())
}

pub(super) fn read_directory<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let entries = field.stated(|list| list.list(|it| entry(it, document)))?;
    let first = field.list(|entry| Ok(entry.value))?.into_iter().flatten().next();
    if let Some(revision) = revision(field, first, document) {
        let listing = ListingClaim {
            directory: entries.value.first().map_or("", |entry| directory_of(entry.path.value)),
            extent: Extent::Paged { size: PageSize::None, cap: Some(ENTRIES_ON_A_PAGE) },
            ..ListingClaim::of_some(revision, entries)
        };
        document.claims.insert(0, Claim::Listing(listing));
    }
    Ok(())
}

pub(super) fn directory_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

/// Also adds what it says of its blob, which holds in whichever commit.
fn entry<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<EntryClaim<'a>> {
    const UNCLAIMED: &[&str] = &[
        "url",
        "html_url",
        "git_url",
        "_links",
        "submodule_git_url",
        "last_commit_sha",
        "last_commit_when",
        "last_commit_message",
        "last_committer_date",
        "last_author_date",
        "lfs_oid",
        "lfs_size",
    ];
    let [name, path, sha, size, entry_type, content, encoding, target, download] = field
        .fields_beside(
            [
                "name",
                "path",
                "sha",
                "size",
                "type",
                "content",
                "encoding",
                "target",
                "download_url",
            ],
            UNCLAIMED,
        )?;
    let (path, id) = (path.stated(Field::text)?, sha.stated(Field::id)?);
    let (mut kind, size) = (kind(&entry_type, CONTENT_TYPES)?, size.stated(Field::number)?);
    forge::require_last_name(&name, path.value, document)?;
    // In a directory, GitHub calls a submodule a file.
    let is_bare = size.value == 0 && download.value.is_none() && !id.value.is_empty_blob();
    if kind.value.name == "file" && is_bare && document.dialect == Dialect::GitHub {
        kind.value.modes = &[Mode::GITLINK];
    }

    let target = target.stated_if_present(|target| Ok(target.text()?.into()))?;
    let mut contents = Vec::from_iter(
        [forge::content(&content, &encoding)?, target].into_iter().flatten().map(Some),
    );
    let mut size = Some(size);
    if contents.is_empty() && kind.value.modes.iter().all(|mode| mode.is_blob()) {
        contents.push(None);
    }
    for content in contents {
        let blob = BlobClaim {
            id,
            size: size.take(),
            content,
            sha256: None,
            is_placed: true,
            may_be_converted: false,
        };
        document.claims.push(Claim::Blob(blob));
    }
    Ok(EntryClaim { path, id, mode: None, kind, size })
}

/// The revision that `field` is of. An id is better than the name of a branch, which may move.
fn revision<'a>(
    field: &Field<'a>,
    entry: Option<&Json<'_>>,
    document: &mut Document<'a, '_>,
) -> Option<Stated<'a, &'a str>> {
    let own = entry.and_then(|entry| forge::parameter(entry.get("url")?.as_str()?, "ref"));
    let asked = forge::parameter(document.origin.label(), "ref");
    let is_id = |name: &&String| ObjectId::from_hex(name.as_bytes()).is_ok();
    let revision = match asked.iter().chain(&own).find(is_id) {
        Some(id) => Some(id.clone()),
        None => document.origin.commit().map(|id| id.to_string()).or(own).or(asked),
    };
    if revision.is_none() {
        document.names_no_commit("has this path", field);
    }
    Some(Stated { value: field.keep(&revision?), at: field.at })
}
