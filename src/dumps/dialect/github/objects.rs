//! Trees and blobs of the Git database.

use crate::check::known_false;
use crate::claim::{
    BlobClaim, Claim, EntryClaim, EntryKind, Extent, ListingClaim, PageSize, Stated,
};
use crate::dumps::dialect::document::{Dialect, Document};
use crate::dumps::dialect::forge::{self, LINK, REQUEST};
use crate::dumps::json::{Field, Fields, NoClaim, Parsed, Table, no_claim, proven};
use crate::repo::Mode;

/// Gitea sends no larger file, unless its owner has set another limit.
pub(in crate::dumps::dialect) const LARGEST_IN_GITEA: u64 = 10 << 20;
pub(super) const ENTRIES_ON_A_PAGE: usize = 1000;
/// GitHub truncates a tree at 7 MB, which takes more entries than this.
const FEWEST_TRUNCATED_ENTRIES: usize = 10_000;

const OBJECT_TYPES: &[EntryKind] = &[
    EntryKind { name: "blob", modes: &[Mode::FILE, Mode::EXECUTABLE, Mode::SYMLINK] },
    EntryKind { name: "tree", modes: &[Mode::TREE] },
    EntryKind { name: "commit", modes: &[Mode::GITLINK] },
];

pub(super) fn kind<'a>(field: &Field<'a>, kinds: &[EntryKind]) -> Parsed<Stated<'a, EntryKind>> {
    let named =
        |name: &str| kinds.iter().find(|kind| kind.name.eq_ignore_ascii_case(name)).copied();
    field.stated(|field| field.text_as("a type of entry", named))
}

pub(super) const TREE: Fields<4> = Table {
    name: "a tree",
    proven: [
        proven("sha").except("that it may be the id of the commit that was asked for"),
        proven("tree").or_none(),
        proven("truncated").except("on a page of Gitea").optional(super::IS_NEW),
        proven("total_count").optional("only Gitea has it"),
    ],
    no_claim: &[no_claim(&["url"], LINK), no_claim(&["page"], REQUEST)],
};

pub(super) const TREE_ENTRY: Fields<5> = Table {
    name: "an entry of a tree",
    proven: [
        proven("path"),
        proven("mode"),
        proven("type"),
        proven("sha"),
        proven("size").optional("a directory and a submodule have none, and the id fixes it"),
    ],
    no_claim: &[no_claim(&["url"], LINK)],
};

pub(super) fn read_tree<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [sha, tree, truncated, total] = field.read(&TREE)?;
    let entry = |entry: &Field<'a>| {
        let [path, mode, object_type, id, size] = entry.read(&TREE_ENTRY)?;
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
        tree.stated(|tree| Ok(tree.optional(|tree| tree.list(entry))?.unwrap_or_default()))?;
    let is_truncated = truncated.optional(Field::boolean)? == Some(true);
    let len = entries.value.len();
    let extent = if document.dialect == Dialect::Gitea {
        let size = forge::page_size(&document.origin, ENTRIES_ON_A_PAGE, ENTRIES_ON_A_PAGE);
        forge::empty_page(&tree, field.peek("page").optional(Field::number)?, size)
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

pub(super) const LFS: NoClaim =
    no_claim(&["lfs_oid", "lfs_size"], "they describe a file in LFS, of which Git has a pointer");
pub(super) const IS_LARGE: &str = "a large file has none";

pub(super) const BLOB: Fields<4> = Table {
    name: "a blob",
    proven: [
        proven("sha"),
        proven("size"),
        proven("content").optional(IS_LARGE),
        proven("encoding").optional(IS_LARGE),
    ],
    no_claim: &[
        no_claim(&["node_id", "url"], LINK),
        no_claim(&["highlighted_content"], "the server's own markup"),
        LFS,
    ],
};

pub(super) fn read_blob<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [sha, size, text, encoding] = field.read(&BLOB)?;
    let (id, size) = (sha.stated(Field::id)?, size.stated(Field::number)?);
    let content = content(&text, &encoding, size.value, document)?;
    if content.is_none() {
        document.require_large(&text, size.value, LARGEST_IN_GITEA);
    }
    let may_be_converted = document.dialect == Dialect::GitLab;
    let blob = BlobClaim { size: Some(size), content, may_be_converted, ..BlobClaim::of_id(id) };
    document.claims.push(Claim::Blob(blob));
    Ok(())
}

/// The bytes of a file that is said to have `size` of them, unless they are left out.
pub(super) fn content<'a>(
    text: &Field<'a>,
    encoding: &Field<'a>,
    size: u64,
    document: &mut Document<'a, '_>,
) -> Parsed<Option<Stated<'a, Vec<u8>>>> {
    if encoding.value.is_some() {
        text.text()?;
    }
    let content = forge::content(text, encoding)?;
    let is_empty = content.as_ref().is_some_and(|content| content.value.is_empty());
    if is_empty && size > LARGEST_IN_GITEA && document.dialect == Dialect::Gitea {
        let habit = "gives a large file an empty content";
        document.faults.push(known_false(document.rules.server, habit).at(text.at));
        return Ok(None);
    }
    Ok(content)
}
