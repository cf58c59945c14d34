//! Whether a page of a list is the one that was asked for.

use gix::bstr::ByteSlice;

use super::answer::{Answer, Fault};
use crate::check::{Checked, Filing};
use crate::claim::{Claim, Extent, ListingClaim, PageSize};
use crate::dumps::dialect::url::page_asked;
use crate::finding::{Code, Finding};
use crate::repo::Reader;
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
            // Only the first page of a comparison has files.
            let files = answer.range()?.files.as_ref()?.list.as_ref()?;
            let is_paged = matches!(answer.range()?.extent, Extent::Paged { .. });
            (is_paged && !files.value.is_empty()).then_some((0, Extent::All, files.at))?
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
