//! Dependencies that are from no registry. A pin is proven in the clone of its repository.

use std::sync::Arc;

use super::check::{Checked, Checker, PIN_IT, manual_fingerprint, unpinned_source};
use super::packed::OfPacked;
use super::pin_submodules::PinSubmodules;
use super::repository::{shows_damage, want_lacks, want_unfetched};
use crate::clones::RepoUrl;
use crate::ecosystem::Ecosystem;
use crate::finding::{Class, Code, Finding, Place};
use crate::lock::{Entry, Placed, Source, fault, fingerprint};
use crate::pins::{Pin, Proof, Target};
use crate::policy::{Judged, WHOLE_PACKAGE};
use crate::text::{counted, quoted, without_password};

/// Nothing shows that the commit is the repository's.
const NOT_VOUCHED: [Code; 4] =
    [Code::NoRepository, Code::NoClone, Code::MissingCommit, Code::UnreachableCommit];
/// What today's branches and tags could change.
const FOR_LACK_OF_REFS: [Code; 3] =
    [Code::MissingCommit, Code::UnreachableCommit, Code::RefNotFetched];

impl Checker<'_> {
    /// `unpinned` is the finding on an entry whose source nothing proves.
    pub fn check_elsewhere(&self, entry: &Entry, mut unpinned: Finding, checked: &mut Checked) {
        let Some(pin) = &entry.pin else { return self.leave_unproven(entry, unpinned, checked) };
        if let (true, Target::Id(id)) = (checked.version.is_empty(), &pin.target) {
            checked.version = id.to_string();
        }
        let Some(ecosystem) = Ecosystem::with_packages(entry) else {
            return self.check_pin(entry, pin, checked);
        };
        // A project may well depend on a pull request, so its line stands for any lack of proof.
        let is_accepted =
            self.accept.is_some_and(|list| list.has_line_for(&entry.package, &unpinned));
        if let Some(pin) = with_claims(pin, entry, ecosystem).filter(|_| !is_accepted) {
            self.check_pin(entry, &pin, checked);
            let causes =
                checked.findings.extract_if(.., |finding| NOT_VOUCHED.contains(&finding.code));
            let Some(cause) = causes.last() else { return };
            unpinned.message += &format!(", and {}", cause.message);
            checked.files = 0;
        }
        self.leave_unproven(entry, unpinned, checked);
    }

    /// The line for `unpinned` does not cover which repositories `entry` asks for. So each of those
    /// needs a line too, here or as a source of its own.
    fn leave_unproven(&self, entry: &Entry, unpinned: Finding, checked: &mut Checked) {
        checked.findings.push(unpinned);
        for other in &entry.asks_for {
            let Source::Elsewhere(source) = &other.source else { continue };
            let own = unpinned_source(other, source, self.unproven(other));
            if !self.accept.is_some_and(|list| list.has_line_for(&other.package, &own)) {
                let message = format!("only the lock file says that it needs {}", quoted(source));
                checked.findings.push(fault(Code::UnpinnedSource, message, &other.name, source));
            }
        }
    }

    fn check_pin(&self, entry: &Entry, pin: &Pin, checked: &mut Checked) {
        let start = checked.findings.len();
        let url = self.choose_repository(&entry.package, pin.repository.as_deref(), checked);
        if let (None, Some(why), Some(finding)) =
            (&url, &pin.why_no_repository, checked.findings.last_mut())
        {
            finding.message.clone_from(why);
        }
        checked.files += 1;
        if let Some(Proof { findings, source }) = url.and_then(|url| self.prove(pin, &url, checked))
        {
            checked.compared += usize::from(source.is_some());
            checked.source = source;
            checked.findings.extend(findings);
        }

        // An accept line holds for as long as all that the file says of the pin stays the same.
        let source = if let Source::Elsewhere(source) = &entry.source { source } else { "" };
        let said =
            [source, &entry.version].into_iter().chain(entry.terms.iter().map(String::as_str));
        let content = fingerprint(&Vec::from_iter(said).join("\n"));
        let mut repeated = Vec::new();
        for finding in checked.findings[start..].iter_mut().filter(|one| one.fingerprint.is_none())
        {
            let is_false = finding.class == Class::Mismatch
                || finding.code == Code::RefNotFetched && checked.source.is_some();
            let is_for_review =
                [Code::UnprovenValue, Code::UnprovenMetadata].contains(&finding.code);
            if (is_false || is_for_review) && finding.code.can_be_allowed() {
                *finding = finding.clone().fingerprinted(&checked.version, &content);
            } else {
                finding.fingerprint = Some(manual_fingerprint(WHOLE_PACKAGE, &content));
            }
            let elsewhere = entry.also_at.iter().filter(|_| is_false);
            repeated.extend(elsewhere.map(|place| again_at(place, entry, finding)));
        }
        checked.findings.extend(repeated);
    }

    fn prove(&self, pin: &Pin, url: &RepoUrl, checked: &mut Checked) -> Option<Proof> {
        let clone = self.open_clone(url, checked)?;
        let submodules = PinSubmodules::new(self.finder, url);
        let mut proof = pin.prove(&clone, url, &submodules);
        submodules.want(&mut proof.findings, checked);
        if want_unfetched([(url, &clone)].into_iter(), checked) {
            return None;
        }
        if self.finder.given(url).is_none() {
            want_lacks(&mut proof.findings, url, &clone, &mut checked.wanted);
            let has = |test: fn(&Finding) -> bool| proof.findings.iter().any(test);
            if has(shows_damage) {
                checked.wanted.entry(url.clone()).or_default().anew = true;
            } else if has(|finding| FOR_LACK_OF_REFS.contains(&finding.code)) {
                checked.wanted.entry(url.clone()).or_default().refs = true;
            }
        }
        Some(proof)
    }
}

/// `None` if the commit cannot prove all that `entry` claims, as of a vendored copy.
fn with_claims(pin: &Pin, entry: &Entry, ecosystem: &Ecosystem) -> Option<Pin> {
    if entry.claims.is_empty() {
        return Some(pin.clone());
    }
    let is_in_lock = !entry.claims.iter().any(|claim| claim.is_outside_the_lock());
    let top = ecosystem.usual_top.filter(|_| is_in_lock)?;
    Some(pin.clone().claiming(OfPacked { claims: entry.claims.clone(), top }))
}

/// Each line that has a false pin needs mending.
fn again_at((lock, line): &(Arc<str>, usize), entry: &Entry, finding: &Finding) -> Finding {
    let (input, package) = (Some(lock.clone()), Some(entry.name.as_str().into()));
    let place = Place { input, package, line: Some(*line), ..Place::default() };
    Finding { place, ..finding.clone() }
}

/// One warning for the `count` places that have any of `all`.
pub fn about_floating(all: &[Placed], count: usize) -> Judged {
    let warning = all.first().map(|Placed { lock, line, entry }| {
        let first = if let Source::Floating(source) = &entry.source { source } else { &entry.name };
        let message = format!(
            "{} to a tag or a branch alone, such as {}, cannot be checked",
            counted(count, "reference"),
            quoted(&without_password(first))
        );
        let hint = format!("{PIN_IT}; `--deny unpinned-source` lists and fails each");
        let finding = Finding::new(Code::UnpinnedSource, message).hint(hint);
        Finding { class: Class::Warning, ..finding.in_file(Some(lock.clone()), Some(*line)) }
    });
    Judged { standing: Vec::from_iter(warning), accepted: Vec::new() }
}
