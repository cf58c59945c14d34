//! Compares claims with the clones, one file for each kind of claim.

mod abbreviation;
mod clones;
mod commit;
mod fact;
mod file;
mod filing;
mod git_diff;
pub(crate) mod git_log;
mod jgit_diff;
mod listing;
mod matching;
mod object;
mod person;
mod quota;
mod range;
mod refs;
mod time;

use jiff::tz::TimeZone;
use rustc_hash::FxHashMap;
use serde_json::Value;

pub(crate) use self::abbreviation::{ambiguous, find_commits};
pub(crate) use self::clones::check;
pub(crate) use self::fact::{Known, Subject};
pub(crate) use self::filing::Filing;
pub(crate) use self::git_diff::{Page, Pages};
pub(crate) use self::listing::symlinks::follow as follow_symlink;
pub(crate) use self::quota::{MAX_FINDINGS, Quota};
use crate::claim::{BlobClaim, Claim, Place, Prefix, Stated};
use crate::finding::{Code, Examined, Finding, Part, Topic};
use crate::jgit::CommitText;
use crate::repo::{Commit, ObjectError, ObjectId, Reader, Refs};

/// How hard to look.
#[derive(Debug, Default)]
pub(crate) struct Rigor {
    pub deep: bool,
    /// The rename limit to hold the pairing to, if order and pairing count.
    pub strict: Option<usize>,
    pub time_zone: Option<TimeZone>,
}

/// How one server describes a commit, where servers differ.
#[derive(Debug)]
pub(crate) struct Rules {
    /// Its name in messages.
    pub server: &'static str,
    /// What messages call one of its documents or rows.
    pub unit: &'static str,
    /// How it reads a commit's people and message.
    pub read_commit: fn(&Commit) -> CommitText<'_>,
}

/// What the clones say of one document.
#[derive(Debug)]
pub(crate) struct Checked {
    pub findings: Vec<Finding>,
    pub examined: Examined,
    pub commits: Vec<SeenCommit>,
}

impl Checked {
    /// For an input that `finding` keeps from being compared.
    pub fn unread(finding: Finding) -> Self {
        let examined =
            if finding.code == Code::EmptyAnswer { Examined::Empty } else { Examined::No };
        Self { findings: vec![finding], examined, commits: Vec::new() }
    }
}

/// A commit that a document describes and the clone has.
#[derive(Debug)]
pub(crate) struct SeenCommit {
    pub id: ObjectId,
    pub parents: Vec<ObjectId>,
    pub with_diff: bool,
    /// Which of its files the document lists, if that is only a page of them.
    pub page: Option<Page>,
}

/// Checks `claims` against the refs and notes of one clone, and the objects of all.
fn check_in(
    reader: &mut Reader<'_>,
    rigor: &Rigor,
    quota: &Quota,
    rules: &Rules,
    claims: &[Claim<'_>],
) -> Checked {
    let (reported, findings, commits, link_targets) = Default::default();
    let examined = Examined::No;
    let mut checker = Checker {
        reader,
        rigor,
        rules,
        quota,
        reported,
        findings,
        examined,
        commits,
        link_targets,
    };
    // Several claims in a row may be about one commit, and one finding says that it is missing.
    let mut missing = None;
    for claim in claims {
        if missing.is_some() && claim.subject() == missing {
            continue;
        }
        let first = checker.findings.len();
        checker.claim(claim);
        if matches!(claim, Claim::Commit(_))
            && checker.findings.get(first).is_some_and(|it| it.code == Code::MissingCommit)
        {
            missing = claim.subject();
        }
    }
    let Checker { findings, examined, commits, reported, .. } = checker;
    // The caller may yet prefer what another clone says.
    quota.give_back(reported);
    Checked { findings, examined, commits }
}

struct Checker<'a, 'repo> {
    reader: &'a mut Reader<'repo>,
    rigor: &'a Rigor,
    rules: &'a Rules,
    quota: &'a Quota,
    reported: usize,
    findings: Vec<Finding>,
    examined: Examined,
    commits: Vec<SeenCommit>,
    /// For each path that a listing which follows symlinks has found, the blob that it links to.
    link_targets: FxHashMap<String, Option<ObjectId>>,
}

impl<'repo> Checker<'_, 'repo> {
    fn claim(&mut self, claim: &Claim<'_>) {
        match claim {
            Claim::Commit(claim) => self.commit(claim),
            Claim::Tree(claim) => self.tree(claim),
            Claim::File(claim) => self.file(claim),
            Claim::Refs(refs) => self.refs(refs),
            Claim::Ref(claim) => self.single_ref(claim),
            Claim::Listing(claim) => self.listing(claim),
            Claim::Blob(claim @ BlobClaim { followed_at: Some(path), .. }) => {
                self.followed_blob(path, claim)
            }
            Claim::Blob(claim) => self.blob(claim),
            Claim::Tag(claim) => self.tag(claim),
            Claim::Signature(claim) => self.signature(claim),
            Claim::Range(claim) => self.range(claim),
        }
    }

    /// Runs `check` on each reading of a claim until one passes. If none does, the findings of the
    /// first stand.
    fn first_that_holds<T>(
        &mut self,
        readings: impl IntoIterator<Item = T>,
        mut check: impl FnMut(&mut Self, T),
    ) {
        let (first, mut kept) = (self.findings.len(), None);
        for reading in readings {
            check(self, reading);
            if !self.findings[first..].iter().any(Finding::fails) {
                return;
            }
            kept.get_or_insert(self.findings.split_off(first));
        }
        self.findings.extend(kept.into_iter().flatten());
    }

    fn report(&mut self, finding: Finding) {
        self.reported += 1;
        self.findings.extend(self.quota.take(1).then_some(finding));
    }

    fn report_all(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.report(finding));
    }

    /// Reports a false value, with the one that the clone has.
    fn refute(
        &mut self,
        code: Code,
        said: Stated<'_, impl Into<Value>>,
        is: impl Into<Value>,
        why: String,
    ) {
        self.report(Finding::new(code, why).at(said.at).claimed(said.value).actual(is));
    }

    /// Reports what kept the claim `at` a place from being checked.
    fn report_error(&mut self, error: impl Into<Finding>, at: impl Into<Part>) {
        self.report(error.into().at(at));
    }

    /// Reports the trees under `root` that could not be read.
    fn report_unread_trees(&mut self, errors: &[ObjectError], root: ObjectId, at: Place<'_>) {
        let finding = Finding::of_errors(errors);
        self.report_all(finding.map(|finding| finding.at(at).lacking_all_under(&[root])));
    }

    /// The clone's refs, or else a finding `at` the claim that needs them.
    fn clone_refs(&mut self, at: impl Into<Part>) -> Option<&'repo Refs> {
        self.reader.repo().refs().map_err(|error| self.report_error(&error, at)).ok()
    }

    /// The warning for a false value that the server is known to write. A run gives it once for
    /// each `habit`, as in "gives a commit no parents".
    fn known_false(&self, habit: &str, at: Place<'_>) -> Finding {
        known_false(self.rules.server, habit).at(at)
    }

    /// Reports that the object which a document is about could not be read.
    fn report_subject(&mut self, error: &ObjectError, at: Place<'_>) {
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
}

pub(crate) fn known_false(server: &'static str, habit: &str) -> Finding {
    Finding::new(Code::KnownFalseValue, format!("{server} {habit}, which is false"))
        .about(Topic::Habit { server, habit: habit.into() })
        .hint("do not rely on this field in any of that server's responses")
}

pub(crate) fn abbreviates(prefix: Prefix, id: ObjectId) -> bool {
    prefix.hex_len() <= id.kind().len_in_hex() && prefix.cmp_oid(&id).is_eq()
}
