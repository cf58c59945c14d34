//! What an ecosystem can say of each difference between a package and its commit.

use super::commit_files::Unread;
use crate::finding::Finding;
use crate::repo::Node;
use crate::source::compare::{Comparison, Difference, DifferenceKind};
use crate::source::scan::ArchiveFile;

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
        let mut findings = findings.into_iter();
        findings
            .next()
            .map_or(Self::Proven, |first| Self::Findings(first.into(), findings.collect()))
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

/// The differences of a package. One goes away only by an [`Answer`], or for an [`Unread`].
pub struct Differences<'a>(pub(super) Comparison<'a>);

impl<'a> Differences<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &Difference<'a>> {
        self.0.differences.iter()
    }

    /// All submodules of the commit, as far as their parents could be listed.
    pub fn submodules(&self) -> &[(Vec<u8>, Node)] {
        &self.0.submodules
    }

    /// Asks for an answer to each. One that hangs on something unread is postponed.
    pub fn answer_each(
        &mut self,
        mut answer: impl FnMut(&Difference) -> Result<Answer, Unread>,
    ) -> Result<(), Unread> {
        let mut outcome = Ok(());
        for difference in std::mem::take(&mut self.0.differences) {
            match answer(&difference) {
                Ok(answer) => self.apply(difference, answer),
                Err(unread) => outcome = Err(unread),
            }
        }
        outcome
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
        match (self.0.differences.extract_if(.., is_about_content).last(), answer) {
            (Some(old), answer) => self.apply(Difference { path: path.into(), ..old }, answer),
            (None, Answer::Findings(first, others)) => {
                [*first]
                    .into_iter()
                    .chain(others)
                    .for_each(|finding| self.add(path, None, finding));
            }
            (None, _) => {}
        }
    }

    /// Adds a finding where the comparison by path saw no difference.
    pub fn add(&mut self, path: &[u8], in_commit: Option<Node>, finding: Finding) {
        self.0.add(path, in_commit, None, DifferenceKind::Described(finding.into()));
    }

    /// Adds what only a package counts as missing, such as an empty submodule.
    pub fn add_omission(&mut self, path: &[u8], in_commit: Node) {
        self.0.add(path, Some(in_commit), None, DifferenceKind::Missing);
    }

    /// Counts a proven manifest as a file that the package shares with the commit.
    pub fn count_as_shared(&mut self) {
        self.0.proven += 1;
    }

    /// Drops the differences that hang on what could not be read. One finding stands for them.
    pub fn postpone(&mut self, _: Unread, mut hangs_on_it: impl FnMut(&Difference) -> bool) {
        self.0.differences.retain(|difference| !hangs_on_it(difference));
    }

    fn apply(&mut self, mut difference: Difference<'a>, answer: Answer) {
        match answer {
            Answer::Proven => self.0.note(PACKAGING, &difference.path),
            Answer::LeftOut => self.0.note(EXCLUSION, &difference.path),
            Answer::NoClaim(why) => {
                log::debug!("{} is no claim: {why}", difference.path.escape_ascii());
                self.0.note(PACKAGING, &difference.path);
            }
            Answer::Findings(first, others) => {
                for mut finding in [*first].into_iter().chain(others) {
                    finding.diff = finding.diff.or(difference.diff.take());
                    let kind = DifferenceKind::Described(finding.into());
                    self.0.add(&difference.path, difference.in_commit, difference.in_archive, kind);
                }
            }
            Answer::ChangedCopyOf(node) => {
                let (in_commit, kind) =
                    (difference.in_commit.or(Some(node)), DifferenceKind::Content);
                self.0.differences.push(Difference { in_commit, kind, ..difference });
            }
            Answer::Stands => self.0.differences.push(difference),
        }
    }
}
