//! Holds true entries to the order and the pairing of a current Gitiles.

use rustc_hash::FxHashSet;

use super::fault;
use crate::check::Checker;
use crate::claim::{Change, Place};
use crate::finding::{Code, Finding, Remedy};
use crate::repo::ObjectError;

impl Checker<'_, '_> {
    /// `meant` are the dump's entries with any wrong field already reported and put right.
    pub(super) fn compare_strictly(
        &mut self,
        meant: &[Change<'_>],
        as_gitiles: Result<Vec<Change<'_>>, Vec<ObjectError>>,
        list: Place<'_>,
    ) {
        let expected = match as_gitiles {
            Ok(expected) => expected,
            Err(errors) => {
                return self
                    .report_all(Finding::of_errors(&errors).map(|finding| finding.at(list)));
            }
        };
        let [in_dump, in_gitiles] =
            [meant, &expected].map(|entries| entries.iter().collect::<FxHashSet<_>>());
        let with_score = |entry: &Change<'_>| match entry.score {
            Some(score) => format!("{entry} (score {score})"),
            None => entry.to_string(),
        };

        let finding =
            if let Some(index) = meant.iter().position(|entry| !in_gitiles.contains(entry)) {
                let said = &meant[index];
                let instead = || expected.iter().filter(|entry| !in_dump.contains(entry));
                let instead = instead()
                    .find(|entry| entry.path() == said.path() || entry.old.path == said.path())
                    .or_else(|| instead().next());
                let message = format!(
                    "the dump says the commit {}, a current Gitiles says it {}",
                    with_score(said),
                    instead.map_or("does not".into(), with_score)
                );
                let finding = fault(Code::WrongPairing, said, list.index(index), message)
                    .claimed(said.to_json());
                finding.actual(instead.map(|entry| entry.to_json())).hint(Remedy::OtherRenameLimit)
            } else if let Some((index, (said, first))) =
                meant.iter().zip(&expected).enumerate().find(|(_, (said, first))| said != first)
            {
                let message = format!(
                    "the dump says here that the commit {said}, Gitiles first says that it {first}"
                );
                let finding = fault(Code::WrongOrder, said, list.index(index), message);
                finding.claimed(said.path()).actual(first.path())
            } else {
                return;
            };
        self.report(finding);
    }
}
