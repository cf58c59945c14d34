//! The clones of a pin's submodules, for a hash that covers their files too.

use std::cell::RefCell;

use super::check::Checked;
use super::repository::want_lacks;
use super::submodules;
use crate::clones::{CloneFinder, RepoUrl, Wanted};
use crate::finding::Finding;
use crate::pins::SubmoduleClones;
use crate::repo::{ObjectId, Repository};

pub struct PinSubmodules<'a> {
    finder: &'a CloneFinder<'a>,
    /// The pin's own repository.
    url: &'a RepoUrl,
    wanted: RefCell<Wanted>,
    opened: RefCell<Vec<RepoUrl>>,
}

impl<'a> PinSubmodules<'a> {
    pub fn new(finder: &'a CloneFinder<'a>, url: &'a RepoUrl) -> Self {
        Self { finder, url, wanted: RefCell::default(), opened: RefCell::default() }
    }

    /// Adds to `checked` all that is to be fetched for the submodules, and takes that out of `findings`.
    pub fn want(self, findings: &mut [Finding], checked: &mut Checked) {
        let mut wanted = self.wanted.into_inner();
        for url in self.opened.into_inner() {
            if let (None, Ok(Some(clone))) =
                (self.finder.given(&url), self.finder.open_to_vouch(&url))
            {
                want_lacks(findings, &url, &clone, &mut wanted);
            }
        }
        for (url, wants) in wanted.into_iter().filter(|(url, _)| self.finder.given(url).is_none()) {
            checked.wanted.entry(url).or_default().add(&wants);
        }
    }
}

impl SubmoduleClones for PinSubmodules<'_> {
    fn at(&self, commit: ObjectId, path: &str) -> Option<Repository> {
        let start = (self.url.clone(), commit);
        let (url, _) = submodules::find(self.finder, start, path, &mut self.wanted.borrow_mut())?;
        let clone = self.finder.open_to_vouch(&url).ok()??.for_one_check();
        self.opened.borrow_mut().push(url);
        Some(clone)
    }
}
