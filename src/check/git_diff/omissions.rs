//! Says what it means that a list leaves changes out: a page, a server's limit, or a fault.

use super::{Comparison, Meant, Page, Read};
use crate::claim::{DiffSize, Extent, FilesClaim, Place};
use crate::finding::{Code, Finding};

impl Comparison<'_, '_, '_> {
    /// `listed` and `omitted` are all changes. Returns the page that the list is, if it is one.
    pub(super) fn omissions(
        &mut self,
        claim: &FilesClaim<'_>,
        list: Place<'_>,
        listed: &[Meant],
        omitted: &[Meant],
    ) -> Read<Option<Page>> {
        let is_excused =
            |change: &Meant| self.convention.may_omit_kind_changes && change.changes_kind();
        let missing = Vec::from_iter(omitted.iter().copied().filter(|change| !is_excused(change)));
        let total = listed.len() + missing.len();
        let is_empty = claim.list.as_ref().is_some_and(|list| list.value.is_empty());
        let faults = match claim.extent {
            _ if self.convention.may_omit_list && is_empty && total > 0 => {
                let page = Page { files: 0..0, total };
                let finding = if self.is_large()? {
                    page.finding(Code::PartialList)
                } else {
                    let (lists, server) = (page.in_words(), self.rules.server);
                    let why = format!("{lists}, which {server} does only for a far larger change");
                    Finding::new(Code::UnprovenValue, why)
                };
                self.report(finding.at(list));
                return Ok(Some(page));
            }
            Extent::All | Extent::Some => &missing[..],
            Extent::EmptyAfter(earlier) => missing.get(earlier..).unwrap_or_default(),
            Extent::Paged { size, cap } => {
                let before = |bound| missing.partition_point(|change| change.order() < bound);
                let orders = listed.iter().map(Meant::order);
                let (start, end) =
                    (orders.clone().min().map_or(0, before), orders.max().map_or(0, before));
                let holes = &missing[start..end];
                let page = Page { files: start..end + listed.len(), total };
                if page.files.len() == total {
                    holes
                } else {
                    let mut code = page.explanation(size, cap).filter(|_| !listed.is_empty());
                    if let Some(limit) = self.convention.limits.list
                        && code != Some(Code::PartialList)
                        && page.could_be_last(size)
                        && let Some(next) = missing.get(end)
                    {
                        let changes = [&missing[..end], listed, &[*next]].concat();
                        code = match self.cut_at_limit(&changes, limit)? {
                            Some(Code::PartialList) => Some(Code::PartialList),
                            doubt => code.or(doubt),
                        };
                    }
                    match code {
                        Some(code) if holes.is_empty() => {
                            self.report(page.finding(code).at(list));
                            return Ok(Some(page));
                        }
                        // Of a page with a hole, only the hole is a fault.
                        Some(_) => holes,
                        None => &missing[..],
                    }
                }
            }
        };
        for change in faults {
            let (what, unit) = (self.describe(change), self.rules.unit);
            let message = format!("the commit {what}, and the {unit} does not say so");
            let path = self.path(change.at);
            let finding = Finding::new(Code::MissingChange, message).at(list);
            self.report(finding.actual(&*path).on_path(path));
        }
        Ok(None)
    }

    /// The code that says why a server would stop before the last of `changes`, if it could.
    fn cut_at_limit(&mut self, changes: &[Meant], limit: DiffSize) -> Read<Option<Code>> {
        /// Old servers stop this many times sooner, and the size of a patch is an estimate.
        const MARGIN: usize = 10;
        let listed = changes.len().saturating_sub(1);
        let near = DiffSize { lines: limit.lines / MARGIN, bytes: limit.bytes / MARGIN, ..limit };
        if listed == limit.files || self.patches_reach(changes, limit)? {
            return Ok(Some(Code::PartialList));
        }
        let may_be_cut = listed > limit.files || listed == limit.files / MARGIN;
        Ok((may_be_cut || self.patches_reach(changes, near)?).then_some(Code::UnprovenValue))
    }
}
