//! Under `--fetch`, finds the repositories of the Go modules that no rule and no line gives one.

use super::PackagesOptions;
use super::jobs::{Job, Jobs};
use crate::ecosystem;
use crate::fetch::FetchOptions;
use crate::fetch::download::Patience;
use crate::lock::Entry;

pub fn ask_for_repositories(jobs: &mut Jobs, options: &PackagesOptions, fetch: &FetchOptions) {
    let accept = options.policy.accept.as_ref();
    let has_line =
        |entry: &Entry| accept.is_some_and(|list| !list.repositories_of(&entry.package).is_empty());
    let entries = jobs.jobs.iter_mut().filter_map(|job| match job {
        Job::Locked { entry, .. } if !has_line(entry) => Some(entry),
        _ => None,
    });
    let patience = Patience { silence: fetch.timeout, progress: &options.progress };
    ecosystem::ask_for_repositories(&mut Vec::from_iter(entries), patience);
}
