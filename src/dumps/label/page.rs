//! Whether a page of a list is the one that was asked for.

use gix::bstr::ByteSlice;

use super::answer::{Answer, Fault};
use crate::check::{Checked, Filing};
use crate::claim::{Claim, Extent, ListingClaim, PageSize, RangeClaim};
use crate::dumps::dialect::url::page_asked;
use crate::finding::{Code, Finding};
use crate::repo::{IdSet, Reader};
use crate::text::grouped;

pub(super) fn compare<'text>(
    readers: &mut [Reader<'_>],
    label: Filing<'_>,
    answer: &Answer<'_, 'text>,
    checked: &Checked,
) -> Option<Fault<'text>> {
    // Only a true list has a place in the whole.
    let asked = page_asked(label).filter(|_| !checked.findings.iter().any(Finding::fails))?;
    let (start, extent, at) = match answer.claims.first()? {
        _ if answer.is_range() => {
            let range = answer.range()?;
            let Extent::Paged { size, .. } = range.extent else { return None };
            let files = range.files.as_ref().and_then(|files| files.list.as_ref());
            match files.filter(|files| !files.value.is_empty()) {
                // Only the first page of a comparison has files.
                Some(files) => (0, Extent::All, files.at),
                None if asked == 1 => return None,
                None => {
                    let extent =
                        if let PageSize::Exactly(_) = size { range.extent } else { Extent::All };
                    let start = start_of_commits(readers.first_mut()?, range, asked)?;
                    (start, extent, range.commits.as_ref()?.at)
                }
            }
        }
        Claim::Commit(commit) => {
            let files = commit.files.iter().find(|files| files.list.is_some())?;
            let list = files.list.as_ref().filter(|list| !list.value.is_empty())?;
            let start = checked.commits.first()?.page.as_ref().map_or(0, |page| page.files.start);
            page_size(files.extent).map(|_| (start, files.extent, list.at))?
        }
        Claim::Listing(listing) => {
            page_size(listing.extent)?;
            (start_of(readers.first_mut()?, listing)?, listing.extent, listing.entries.at)
        }
        _ => return None,
    };
    let is_asked = match page_size(extent) {
        Some(size) if start.is_multiple_of(size) => start / size == asked - 1,
        // The server has another size than we know of.
        _ => (start == 0) == (asked == 1),
    };
    (!is_asked).then(|| Fault {
        part: "the page",
        asked: asked.to_string(),
        own: format!("the page that starts at entry {}", grouped(start + 1)),
        at,
        code: Code::Misfiled,
    })
}

fn page_size(extent: Extent) -> Option<usize> {
    match extent {
        Extent::Paged { size: PageSize::Exactly(size) | PageSize::Usually(size), .. } => {
            Some(size).filter(|&size| size > 0)
        }
        _ => None,
    }
}

/// How many commits of a comparison, oldest first, come before those that it lists. Below a merge
/// their order is the server's choice, so there it is only told of a page `asked` that is past the end.
fn start_of_commits(
    reader: &mut Reader<'_>,
    range: &RangeClaim<'_>,
    asked: usize,
) -> Option<usize> {
    let listed = &range.commits.as_ref()?.value;
    let ids = IdSet::from_iter(listed.iter().map(|id| id.value));
    let latest_start = (range.ahead.first()?.value as usize).checked_sub(listed.len())?;
    let mut id = reader.peel_to_commit(range.head.value).ok()?;
    for start in (0..=latest_start).rev() {
        if ids.contains(&id) {
            return Some(start);
        }
        let [parent] = reader.commit(id).ok()?.parents[..] else { break };
        id = parent;
    }
    let Extent::Paged { size: PageSize::Exactly(size), .. } = range.extent else { return None };
    ((asked - 1).saturating_mul(size) > latest_start).then_some(latest_start)
}

/// How many entries of its tree come before the first of `listing`.
fn start_of(reader: &mut Reader<'_>, listing: &ListingClaim<'_>) -> Option<usize> {
    let first = listing.entries.value.first()?.path.value;
    let revision = reader.resolve(listing.revision.value).ok()?;
    let root = reader.peel_to_tree(revision).ok()?;
    let (mut count, mut start) = (0, None);
    let walk = reader.walk(root, |path, _| {
        start = start.or((path.to_str_lossy() == first).then_some(count));
        count += 1;
        listing.is_recursive && start.is_none()
    });
    walk.ok().and(start)
}
