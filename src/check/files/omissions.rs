//! Says what it means that a list leaves changes out: a page, or a fault.

use super::{Comparison, Meant, Page};
use crate::check::Checker;
use crate::claim::{Extent, FilesClaim, PageSize, Place};
use crate::finding::{Code, Finding};
use crate::text::grouped;

impl Checker<'_, '_> {
    /// `listed` and `omitted` are all changes. Returns the page that the list is, if it is one.
    pub(super) fn omissions(
        &mut self,
        claim: &FilesClaim<'_>,
        list: Place<'_>,
        listed: &[Meant],
        omitted: &[Meant],
        comparison: &Comparison,
    ) -> Option<Page> {
        let is_excused = |change: &&Meant| {
            let kinds =
                change.old.zip(change.new).map(|(old, new)| [old, new].map(|it| it.mode.kind()));
            claim.convention.may_omit_kind_changes && kinds.is_some_and(|[old, new]| old != new)
        };
        let mut missing: Vec<_> = omitted.iter().filter(|change| !is_excused(change)).collect();
        if let Extent::EmptyAfter(earlier) = claim.extent {
            missing.drain(..earlier.min(missing.len()));
        } else if let Extent::Paged { size, cap } = claim.extent
            && let Some(first) = listed.iter().map(|change| change.at).min()
            && let Some(last) = listed.iter().map(|change| change.at).max()
            && !missing.is_empty()
        {
            let start = missing.partition_point(|change| change.at < first);
            let end = missing.partition_point(|change| change.at <= last);
            let page =
                Page { files: start..start + listed.len(), total: listed.len() + missing.len() };
            match page.explanation(size, cap) {
                Some(code) if start == end => {
                    self.report(page.finding(code).at(list));
                    return Some(page);
                }
                // Of a page with a hole, only the hole is a fault.
                _ if start < end
                    && (Page { files: start..end + listed.len(), ..page })
                        .explanation(size, cap)
                        .is_some() =>
                {
                    missing = missing[start..end].to_vec();
                }
                _ => {}
            }
        }
        for change in missing {
            let (what, unit) = (comparison.describe(change), self.rules.unit);
            let message = format!("the commit {what}, and the {unit} does not say so");
            let path = comparison.path(change.at);
            self.report(
                Finding::new(Code::MissingChange, message).at(list).actual(&*path).on_path(path),
            );
        }
        None
    }
}

impl Page {
    /// The code that says why a server would list just these files, if it could.
    pub fn explanation(&self, size: PageSize, cap: Option<usize>) -> Option<Code> {
        let (start, len) = (self.files.start, self.files.len());
        let is_last = self.files.end == self.total.min(cap.unwrap_or(usize::MAX));
        let is_page =
            |size: usize| start.is_multiple_of(size) && (len == size || is_last && len < size);
        match size {
            _ if start == 0 && Some(len) == cap => Some(Code::PartialList),
            PageSize::Usually(size) | PageSize::Exactly(size) if is_page(size) => {
                Some(Code::PartialList)
            }
            PageSize::Usually(_) if is_page(len) || is_page(start) => Some(Code::UnknownPageSize),
            _ => None,
        }
    }

    fn finding(&self, code: Code) -> Finding {
        let [first, last, total, rest] =
            [self.files.start + 1, self.files.end, self.total, self.total - self.files.len()]
                .map(grouped);
        let lists = format!("this lists files {first} to {last} of {total}");
        if code == Code::PartialList {
            return Finding::new(
                code,
                format!("{lists}, as the server's limits allow; {rest} are not shown"),
            );
        }
        Finding::new(code, format!("{lists}: it was cut short, or is a page of an unusual size"))
            .hint("store the response under its URL, whose per_page then says which")
    }
}
