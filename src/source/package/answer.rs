//! What an ecosystem can say of each difference between a package and its commit.

use super::commit_files::Unread;
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::repo::Node;
use crate::source::compare::{Comparison, Difference, DifferenceKind, TreeListing, fingerprint_of};
use crate::source::scan::ArchiveFile;
use crate::text::quoted;

/// What a report says explains a file that the tool wrote or copied.
const PACKAGING: &str = "packaging";
/// What a report says explains a file that the package may lack.
const EXCLUSION: &str = "exclusion";

pub enum Answer {
    /// The tool makes just this of the commit.
    Proven,
    /// The commit's rules leave the file out.
    LeftOut,
    /// Whatever the file holds claims nothing, for this reason.
    NoClaim(&'static str),
    /// A finding, and any others, in place of the plain one.
    Findings(Box<Finding>, Vec<Finding>),
    /// The file should be a copy of this one, and is not.
    ChangedCopyOf(Node),
    /// No rule speaks of it, so it gets the finding that it would in any archive.
    Stands,
}

impl Answer {
    /// For a file that was checked in full, which gave these `findings`.
    pub fn proven_unless(findings: impl IntoIterator<Item = Finding>) -> Self {
        let mut all = findings.into_iter();
        all.next().map_or(Self::Proven, |first| Self::Findings(first.into(), all.collect()))
    }

    pub fn proven_if(is_proven: bool) -> Self {
        if is_proven { Self::Proven } else { Self::Stands }
    }

    pub fn left_out_if(is_left_out: bool) -> Self {
        if is_left_out { Self::LeftOut } else { Self::Stands }
    }
}

impl From<Finding> for Answer {
    fn from(finding: Finding) -> Self {
        Self::Findings(finding.into(), Vec::new())
    }
}

impl TreeListing {
    /// What a fingerprint holds of a file: the commit's side, then the package's.
    pub fn both_sides(&self, ours: Option<Node>, theirs: Option<&ArchiveFile>) -> String {
        let theirs = theirs.and_then(|file| file.node(self.commit.id.kind()));
        format!("{}..{}", fingerprint_of(ours), fingerprint_of(theirs))
    }

    /// A finding on all of the file at `path`. `message` is given its quoted name.
    pub fn finding_on(
        &self,
        path: &[u8],
        (ours, theirs): (Option<Node>, Option<&ArchiveFile>),
        code: Code,
        message: impl FnOnce(&str) -> String,
    ) -> Finding {
        let path = self.shown(path);
        let finding = Finding::new(code, message(&quoted(&path))).hint(Accept::IfMeant);
        finding.fingerprinted(&path, self.both_sides(ours, theirs)).on_path(path)
    }
}

/// The differences of a package. One goes away only by an [`Answer`], or for an [`Unread`].
pub struct Differences<'a> {
    /// The directory of the commit that the package was compared with.
    pub listing: &'a TreeListing,
    pub(super) comparison: Comparison<'a>,
}

impl<'a> Differences<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &Difference<'a>> {
        self.comparison.differences.iter()
    }

    /// All submodules of the commit, as far as their parents could be listed.
    pub fn submodules(&self) -> &[(Vec<u8>, Node)] {
        &self.comparison.submodules
    }

    /// Asks for an answer to each. One that hangs on something unread is postponed.
    pub fn answer_each(
        &mut self,
        mut answer: impl FnMut(&Difference) -> Result<Answer, Unread>,
    ) -> Result<(), Unread> {
        let mut outcome = Ok(());
        for difference in std::mem::take(&mut self.comparison.differences) {
            match answer(&difference) {
                Ok(answer) => self.apply(difference, answer),
                Err(unread) => outcome = Err(unread),
            }
        }
        outcome
    }

    /// The same for each file of the commit that the package lacks, by its path.
    pub fn answer_omissions(
        &mut self,
        mut answer: impl FnMut(&[u8], Node) -> Result<Answer, Unread>,
    ) -> Result<(), Unread> {
        self.answer_each(|difference| match (&difference.kind, difference.in_commit) {
            (DifferenceKind::Missing, Some(node)) => answer(&difference.path, node),
            _ => Ok(Answer::Stands),
        })
    }

    /// The same for rules that read nothing more.
    pub fn answer_all(&mut self, mut answer: impl FnMut(&Difference) -> Answer) {
        _ = self.answer_each(|difference| Ok(answer(difference)));
    }

    /// Answers for the content of `file`, which is at `path`. Findings count even if that is the
    /// commit's, or if the package has no such file.
    pub fn answer_file(&mut self, path: &[u8], file: Option<&ArchiveFile>, answer: Answer) {
        let is_about_content = |difference: &mut Difference| {
            use DifferenceKind::{Described, ExecutableBit, Respelled};
            difference.in_archive.zip(file).is_some_and(|(one, other)| std::ptr::eq(one, other))
                && !matches!(difference.kind, ExecutableBit | Respelled(_) | Described(_))
        };
        match (self.comparison.differences.extract_if(.., is_about_content).last(), answer) {
            (Some(old), answer) => self.apply(Difference { path: path.into(), ..old }, answer),
            (None, Answer::Findings(first, others)) => {
                let findings = [*first].into_iter().chain(others);
                findings.for_each(|finding| self.add(path, None, finding));
            }
            (None, _) => {}
        }
    }

    /// Adds a finding where the comparison by path saw no difference.
    pub fn add(&mut self, path: &[u8], in_commit: Option<Node>, finding: Finding) {
        self.comparison.add(path, in_commit, None, DifferenceKind::Described(finding.into()));
    }

    /// Adds what only a package counts as missing, such as an empty submodule.
    pub fn add_omission(&mut self, path: &[u8], in_commit: Node) {
        self.comparison.add(path, Some(in_commit), None, DifferenceKind::Missing);
    }

    /// Counts a proven manifest as a file that the package shares with the commit.
    pub fn count_as_shared(&mut self) {
        self.comparison.proven += 1;
    }

    /// Drops the differences that hang on what could not be read. One finding stands for them.
    pub fn postpone(&mut self, _: Unread, mut hangs_on_it: impl FnMut(&Difference) -> bool) {
        self.comparison.differences.retain(|difference| !hangs_on_it(difference));
    }

    fn apply(&mut self, mut difference: Difference<'a>, answer: Answer) {
        let Difference { in_commit, in_archive, .. } = difference;
        match answer {
            Answer::Proven => self.comparison.note(PACKAGING, &difference.path),
            Answer::LeftOut => self.comparison.note(EXCLUSION, &difference.path),
            Answer::NoClaim(why) => {
                log::debug!("{} is no claim: {why}", difference.path.escape_ascii());
                self.comparison.note(PACKAGING, &difference.path);
            }
            Answer::Findings(first, others) => {
                for mut finding in [*first].into_iter().chain(others) {
                    finding.diff = finding.diff.or(difference.diff.take());
                    let kind = DifferenceKind::Described(finding.into());
                    self.comparison.add(&difference.path, in_commit, in_archive, kind);
                }
            }
            Answer::ChangedCopyOf(node) => {
                let (in_commit, kind) = (in_commit.or(Some(node)), DifferenceKind::Content);
                self.comparison.differences.push(Difference { in_commit, kind, ..difference });
            }
            Answer::Stands => self.comparison.differences.push(difference),
        }
    }
}
