//! A comparison of two commits.

use super::commit::commit;
use super::files::{FILES_ON_A_PAGE, changed_files};
use crate::check::Filing;
use crate::claim::{Claim, Extent, FilesClaim, PageSize, RangeClaim, Stated};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge::{self, LINK};
use crate::dumps::json::{Field, Fields, Parsed, Table, missing_key, no_claim, proven};

const MOST_COMPARED_COMMITS: usize = 250;

pub(super) const COMPARISON: Fields<8> = Table {
    name: "a comparison",
    proven: [
        proven("base_commit"),
        proven("merge_base_commit"),
        proven("status"),
        proven("ahead_by"),
        proven("behind_by"),
        proven("total_commits"),
        proven("commits"),
        proven("files").optional("only the first page has them"),
    ],
    no_claim: &[
        no_claim(&["url", "html_url", "diff_url", "patch_url"], LINK),
        no_claim(&["permalink_url"], "a link, from which the head of a page is taken"),
    ],
};

pub(super) fn read<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [base, merge_base, status, ahead, behind, total, listed, files] =
        field.read(&COMPARISON)?;
    let (base, merge_base) = (commit(&base, document)?, commit(&merge_base, document)?);
    let commits = listed.stated(|list| list.list(|entry| commit(entry, document)))?;
    let total: Stated<'_, u64> = total.stated(Field::number)?;
    let is_whole = commits.value.len() as u64 >= total.value;

    // No key holds the head.
    let permalink = field.peek("permalink_url");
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
    let has_files =
        |files: &FilesClaim<'_>| files.list.as_ref().is_some_and(|list| !list.value.is_empty());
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
