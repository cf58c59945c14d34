//! The files and directories of `contents`.

use std::collections::BTreeMap;

use super::objects::{self, ENTRIES_ON_A_PAGE, LARGEST_IN_GITEA, LFS};
use crate::check::known_false;
use crate::claim::{
    BlobClaim, Claim, CommitClaim, EntryClaim, EntryKind, Extent, LastChange, ListingClaim,
    PageSize, Stated,
};
use crate::dumps::dialect::document::{Dialect, Document};
use crate::dumps::dialect::forge::{self, LINK, is_exact_or_trimmed};
use crate::dumps::json::{Field, Fields, Json, Parsed, Table, no_claim, proven};
use crate::dumps::request::Request;
use crate::finding::{Code, Finding};
use crate::repo::{Mode, ObjectId};

/// GitHub's `contents` has no larger file.
const LARGEST_IN_GITHUB: u64 = 1_000_000;

const CONTENT_TYPES: &[EntryKind] = &[
    EntryKind { name: "file", modes: &[Mode::FILE, Mode::EXECUTABLE] },
    EntryKind { name: "dir", modes: &[Mode::TREE] },
    EntryKind { name: "symlink", modes: &[Mode::SYMLINK] },
    EntryKind { name: "submodule", modes: &[Mode::GITLINK] },
];

pub(super) fn read_entry<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let listing = listing(field, &[*field], document)?;
    let content = field.peek("content");
    if content.value.is_none()
        && field.peek("type").text()?.eq_ignore_ascii_case("file")
        && matches!(document.origin.request(), Some(Request::Path { .. }))
    {
        require_large(&content, field.peek("size").number()?, document);
    }
    document.claims.splice(..0, listing.map(Claim::Listing));
    Ok(())
}

/// A crawl may have joined several directories. Each must be complete.
pub(super) fn read_directory<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let mut directories: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in field.list(|entry| Ok(*entry))? {
        let directory = directory_of(entry.peek("path").text()?);
        directories.entry((directory, own_ref(&entry))).or_default().push(entry);
    }
    let mut listings = Vec::new();
    for ((directory, _), entries) in directories {
        let extent = Extent::Paged { size: PageSize::None, cap: Some(ENTRIES_ON_A_PAGE) };
        let listing = listing(field, &entries, document)?;
        listings.extend(listing.map(|listing| ListingClaim { directory, extent, ..listing }));
    }
    document.claims.splice(..0, listings.into_iter().map(Claim::Listing));
    Ok(())
}

fn directory_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

/// Says that the revision of `response` has `entries`. It must precede their other claims.
fn listing<'a>(
    response: &Field<'a>,
    entries: &[Field<'a>],
    document: &mut Document<'a, '_>,
) -> Parsed<Option<ListingClaim<'a>>> {
    let (mut claims, mut last_changes) = (Vec::new(), Vec::new());
    for field in entries {
        let (claim, last_commit) = entry(field, document)?;
        last_changes
            .extend(last_commit.map(|commit| LastChange { path: claim.path.value, commit }));
        claims.push(claim);
    }
    let revision = revision(response, entries.first().and_then(own_ref), document);
    Ok(revision.map(|revision| ListingClaim {
        last_changes,
        follows_symlinks: document.dialect == Dialect::GitHub,
        ..ListingClaim::of_some(revision, Stated { value: claims, at: response.at })
    }))
}

const NOT_IN_A_DIRECTORY: &str = "a directory's entries and large files have none";
const ONLY_IN_GITEA: &str = "only some versions of Gitea and Forgejo have it";

pub(super) const ENTRY: Fields<13> = Table {
    name: "an entry of `contents`",
    proven: [
        proven("name"),
        proven("path"),
        proven("sha"),
        proven("size"),
        proven("type"),
        proven("content").optional(NOT_IN_A_DIRECTORY),
        proven("encoding").optional(NOT_IN_A_DIRECTORY),
        proven("target").optional("GitHub's directories have none"),
        proven("last_commit_sha").optional(ONLY_IN_GITEA),
        proven("last_author_date").optional(ONLY_IN_GITEA),
        proven("last_committer_date").optional(ONLY_IN_GITEA),
        proven("last_commit_when").optional(ONLY_IN_GITEA),
        proven("last_commit_message").optional(ONLY_IN_GITEA),
    ],
    no_claim: &[
        no_claim(
            &["url", "html_url", "git_url", "download_url", "submodule_git_url", "_links"],
            LINK,
        ),
        LFS,
    ],
};

/// Also adds what it says of its blob, which holds in whichever commit, and returns the commit
/// that is said to have changed it last.
fn entry<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<(EntryClaim<'a>, Option<Stated<'a, ObjectId>>)> {
    let [name, path, sha, size, entry_type, text, encoding, target, last @ ..] =
        field.read(&ENTRY)?;
    let (path, id) = (path.stated(Field::text)?, sha.stated(Field::id)?);
    let (mut kind, size) =
        (objects::kind(&entry_type, CONTENT_TYPES)?, size.stated(Field::number)?);
    document.require_last_name(&name, path.value)?;
    let is_file_of_github = kind.value.name == "file" && document.dialect == Dialect::GitHub;
    let is_bare = size.value == 0 && field.peek("download_url").value.is_none();
    if is_file_of_github && is_bare && !id.value.is_empty_blob() {
        kind.value.modes = &[Mode::GITLINK];
        let habit = "calls a submodule a file in a directory";
        document.faults.push(known_false(document.rules.server, habit).at(kind.at));
    }

    let content = objects::content(&text, &encoding, size.value, document)?;
    if content.is_none() && text.value.is_some() {
        require_large(&text, size.value, document);
    }
    let target = target.stated_if_present(|target| Ok(target.text()?.into()))?;
    if let Some(target) = target.as_ref().filter(|_| kind.value.name != "symlink") {
        let finding = Finding::new(Code::WrongObjectType, "only a symlink has a target");
        document.faults.push(finding.at(target.at));
    }
    let mut contents = Vec::from_iter([content, target].into_iter().flatten().map(Some));
    let mut size = Some(size);
    if contents.is_empty() && kind.value.modes.iter().all(|mode| mode.is_blob()) {
        contents.push(None);
    }
    for content in contents {
        let (size, followed_at) = (size.take(), is_file_of_github.then_some(path.value));
        let blob =
            BlobClaim { size, content, is_placed: true, followed_at, ..BlobClaim::of_id(id) };
        document.claims.push(Claim::Blob(blob));
    }
    Ok((EntryClaim { path, id, mode: None, kind, size }, last_commit(last, document)?))
}

fn require_large(content: &Field<'_>, size: u64, document: &mut Document<'_, '_>) {
    let largest =
        if document.dialect == Dialect::Gitea { LARGEST_IN_GITEA } else { LARGEST_IN_GITHUB };
    document.require_large(content, size, largest);
}

/// Adds what Gitea says of the commit that last changed an entry, and returns its id.
fn last_commit<'a>(
    [sha, details @ ..]: [Field<'a>; 5],
    document: &mut Document<'a, '_>,
) -> Parsed<Option<Stated<'a, ObjectId>>> {
    if sha.optional(Field::text)?.is_none_or(str::is_empty) {
        if let Some(detail) = details.iter().find(|detail| detail.value.is_some()) {
            let message = "this describes the last commit, and no last_commit_sha names it";
            document.faults.push(Finding::new(Code::UnprovenValue, message).at(detail.at));
        }
        return Ok(None);
    }
    let (id, [authored, committed, when, message]) = (sha.stated(Field::id)?, details);
    let person = |time: Field<'a>| time.stated_if_present(|time| forge::person_at(time).map(Some));
    let message = message.optional(|message| forge::message(message, is_exact_or_trimmed))?;
    document.claims.push(Claim::Commit(Box::new(CommitClaim {
        author: person(authored)?,
        committer: person(committed)?,
        messages: Vec::from_iter(message),
        ..CommitClaim::of_id(id)
    })));
    document.claims.extend(when.optional(|time| forge::committed_at(id, time))?);
    Ok(Some(id))
}

/// The `ref` in an entry's own URL.
fn own_ref(entry: &Field<'_>) -> Option<String> {
    forge::parameter(entry.peek("url").value.and_then(Json::as_str)?, "ref")
}

/// The revision that `field` is of. An id is better than the name of a branch, which may move.
fn revision<'a>(
    field: &Field<'a>,
    own: Option<String>,
    document: &mut Document<'a, '_>,
) -> Option<Stated<'a, &'a str>> {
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
