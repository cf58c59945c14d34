//! The parts in which a server sends a long list.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::check::SeenCommit;
use crate::claim::PageSize;
use crate::finding::{Code, Finding};
use crate::repo::ObjectId;
use crate::text::{counted, grouped};

/// The part of a long list of files that one response holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Page {
    pub files: Range<usize>,
    pub total: usize,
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

    /// Whether this would be the last page, if no file came after it.
    pub(super) fn could_be_last(&self, size: PageSize) -> bool {
        let shortened = Self { files: self.files.clone(), total: self.files.end };
        self.files.start == 0 || shortened.explanation(size, None) == Some(Code::PartialList)
    }

    /// `this lists files 1 to 20 of 33`
    pub(super) fn in_words(&self) -> String {
        let [first, last, total] = [self.files.start + 1, self.files.end, self.total].map(grouped);
        if self.files.is_empty() {
            return format!("this lists none of {}", counted(self.total, "file"));
        }
        format!("this lists files {first} to {last} of {total}")
    }

    pub(super) fn finding(&self, code: Code) -> Finding {
        let (lists, rest) = (self.in_words(), grouped(self.total - self.files.len()));
        let say = |why: &str| Finding::new(code, format!("{lists}{why}"));
        match code {
            Code::PartialList => {
                say(&format!(", as the server's limits allow; {rest} are not shown"))
            }
            Code::UnknownPageSize => say(": it was cut short, or is a page of an unusual size")
                .hint("store the response under its URL, whose per_page then says which"),
            _ => say(": it was cut short, or the server has unusual limits"),
        }
    }
}

/// The pages of commits' files in one run. Pages of one size that together list every file show
/// that this was the size of a page, where no URL says so.
#[derive(Default)]
pub(crate) struct Pages(FxHashSet<(ObjectId, Page)>);

impl Pages {
    pub fn add(&mut self, commits: &[SeenCommit]) {
        self.0.extend(commits.iter().filter_map(|commit| Some((commit.id, commit.page.clone()?))));
    }

    /// Only the pages that belong to a complete set.
    pub fn complete(&self) -> Self {
        let mut complete = Self::default();
        let is_first = |page: &Page| page.files.start == 0 && !page.files.is_empty();
        for &(id, Page { ref files, total }) in self.0.iter().filter(|(_, page)| is_first(page)) {
            let page_at =
                |start| (id, Page { files: start..total.min(start + files.len()), total });
            let set = (0..total).step_by(files.len()).map(page_at);
            if set.clone().all(|page| self.0.contains(&page)) {
                complete.0.extend(set);
            }
        }
        complete
    }

    /// Whether `commits`, which are those of one document, are one commit with one of these pages.
    pub fn has(&self, commits: &[SeenCommit]) -> bool {
        let mut pages = commits.iter().filter_map(|commit| Some((commit.id, commit.page.clone()?)));
        pages.next().is_some_and(|page| self.0.contains(&page)) && pages.next().is_none()
    }
}
