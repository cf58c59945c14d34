//! Claims and facts to findings, one file for each kind of claim.

mod clones;
mod commit;
mod diff;
mod file;
mod filing;
mod matching;
mod quota;
mod refs;
mod time;
mod tree;

use jiff::tz::TimeZone;

pub(crate) use self::clones::check;
pub(crate) use self::filing::{Filing, commit_named_by};
pub(crate) use self::quota::{MAX_FINDINGS, Quota};
use crate::document::{CommitClaim, Document, Pointer};
use crate::finding::{Code, Finding};
use crate::repo::{ObjectError, ObjectId, Reader};
use crate::report::Examined;

/// How hard to look.
#[derive(Debug)]
pub(crate) struct Rigor {
    pub deep: bool,
    /// The rename limit to hold the pairing to, if order and pairing count.
    pub strict: Option<usize>,
    pub time_zone: Option<TimeZone>,
}

/// What the clones say of one document.
#[derive(Debug)]
pub(crate) struct Checked {
    pub findings: Vec<Finding>,
    pub examined: Examined,
    /// The commit that the document is a dump of.
    pub subject: Option<ObjectId>,
    pub commits: Vec<SeenCommit>,
}

/// A commit that a document describes and the clone has.
#[derive(Debug)]
pub(crate) struct SeenCommit {
    pub id: ObjectId,
    pub parents: Vec<ObjectId>,
    pub with_diff: bool,
}

/// Checks `document` against the refs and notes of one clone, and the objects of all.
fn check_in(
    reader: &mut Reader<'_>,
    rigor: &Rigor,
    quota: &Quota,
    document: &Document<'_>,
) -> Checked {
    let mut checker = Checker {
        reader,
        rigor,
        quota,
        reported: 0,
        findings: Vec::new(),
        examined: Examined::No,
        commits: Vec::new(),
    };
    match document {
        Document::Commit(claim) => checker.commit_dump(claim),
        Document::Log(commits) if commits.is_empty() => checker.empty("this log has no entries"),
        Document::Log(commits) => checker.log(commits),
        Document::Tree(claim) => checker.tree(claim),
        Document::File(claim) => checker.file(claim),
        Document::Refs(refs) if refs.is_empty() => checker.empty("this is an empty list of refs"),
        Document::Refs(refs) => checker.refs(refs),
        Document::Unsupported(kind) => checker.report(
            Finding::new(
                Code::UnsupportedDocument,
                format!("this is {kind} document, which is not checked"),
            )
            .hint("pass --allow unsupported-document, or leave it out with --exclude"),
        ),
    }
    let Checker { findings, examined, commits, reported, .. } = checker;
    // The caller may yet prefer what another clone says.
    quota.give_back(reported);
    let subject = if let Document::Commit(claim) = document { Some(claim.id) } else { None };
    Checked { findings, examined, subject, commits }
}

struct Checker<'a, 'repo> {
    reader: &'a mut Reader<'repo>,
    rigor: &'a Rigor,
    quota: &'a Quota,
    reported: usize,
    findings: Vec<Finding>,
    examined: Examined,
    commits: Vec<SeenCommit>,
}

impl Checker<'_, '_> {
    fn report(&mut self, finding: Finding) {
        self.reported += 1;
        self.findings.extend(self.quota.take(1).then_some(finding));
    }

    fn report_all(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.report(finding));
    }

    /// Reports that the object which a document is about could not be read.
    fn report_subject(&mut self, error: &ObjectError, at: Pointer<'_>) {
        let finding = match error {
            ObjectError::WrongKind { expected, actual, .. } => {
                Finding::new(Code::WrongObjectType, error.to_string())
                    .claimed(expected.to_string())
                    .actual(actual.to_string())
            }
            _ => error.into(),
        };
        self.report(finding.at(at));
    }

    fn empty(&mut self, what: &str) {
        self.examined = Examined::Empty;
        self.report(Finding::new(Code::EmptyAnswer, format!("{what}, so it proves nothing")));
    }

    fn commit_dump(&mut self, claim: &CommitClaim<'_>) {
        self.commit(claim, Pointer::Root);
        if claim.tree_diff.is_none() {
            let finding = Finding::new(
                Code::NoTreeDiff,
                "the dump has no tree_diff, so the commit's changes are not shown",
            );
            self.report(
                finding
                    .in_commit(claim.id)
                    .hint("--repair-to adds it; --allow no-tree-diff does without"),
            );
        }
    }

    fn log(&mut self, commits: &[CommitClaim<'_>]) {
        for (index, claim) in commits.iter().enumerate() {
            self.commit(claim, Pointer::Root.key("log").index(index));
        }
    }
}
