//! The ways in which an ecosystem can settle a difference.

use super::commit_files::Unread;
use crate::finding::Finding;
use crate::source::compare::{Comparison, Difference, DifferenceKind};
use crate::source::scan::ArchiveFile;

impl<'a> Comparison<'a> {
    /// Passes the differences that `is_proven` picks. The report lists their paths under `reason`.
    pub fn prove(&mut self, reason: &'static str, mut is_proven: impl FnMut(&Difference) -> bool) {
        let proven = Vec::from_iter(self.differences.extract_if(.., |it| is_proven(it)));
        proven.iter().for_each(|difference| self.note(reason, &difference.path));
    }

    /// Replaces what was found on the content of `file`, which is at `path`, by `findings`.
    /// Without any it is proven, for `reason`.
    pub fn settle(
        &mut self,
        path: &[u8],
        file: &ArchiveFile,
        reason: &'static str,
        findings: Vec<Finding>,
    ) {
        let is_about_content = |it: &mut Difference| {
            it.in_archive.is_some_and(|other| std::ptr::eq(other, file))
                && !matches!(
                    it.kind,
                    DifferenceKind::ExecutableBit
                        | DifferenceKind::Respelled(_)
                        | DifferenceKind::Described(_)
                )
        };
        let old = Vec::from_iter(self.differences.extract_if(.., is_about_content)).pop();
        if findings.is_empty() && old.is_some() {
            self.note(reason, path);
        }
        let (in_commit, in_archive, mut diff) =
            old.map_or((None, None, None), |old| (old.in_commit, old.in_archive, old.diff));
        for mut finding in findings {
            finding.diff = finding.diff.or(diff.take());
            self.add(path, in_commit, in_archive, DifferenceKind::Described(finding.into()));
        }
    }

    /// Drops the differences that hang on what could not be read. One finding stands for them.
    pub fn postpone(&mut self, _: Unread, mut hangs_on_it: impl FnMut(&Difference) -> bool) {
        self.differences.retain(|difference| !hangs_on_it(difference));
    }
}
