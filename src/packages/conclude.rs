//! Applies the waivers to each package, and adds them all up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::PackagesOptions;
use super::check::Checked;
use super::jobs::Jobs;
use super::pin::about_floating;
use super::review::note_no_code;
use crate::clones::{CloneFinder, RepoUrl, Wanted};
use crate::finding::Remedy;
use crate::finding::remedy::Accept;
use crate::finding::remedy::Fetch;
use crate::finding::{Code, Examined, Finding};
use crate::lock::Source;
use crate::policy::{Judge, Judged, PackagesSeen, WHOLE_PACKAGE, accept_line};
use crate::report::{PackageInfo, PackagesRun, Report, Tally, Verdict, suggest_fetch};
use crate::run::Driver;

/// Why each repository could not be fetched. `None` stands for a run that did not try.
pub type Failures<'a> = Option<&'a BTreeMap<RepoUrl, String>>;

pub fn report(
    jobs: &Jobs,
    all: Vec<Checked>,
    finder: &CloneFinder,
    failures: Failures,
    options: &PackagesOptions,
) -> Report {
    let driver = Driver::new(&[], options);
    let (mut seen, mut without_code) = (seen(jobs, &all), Vec::new());
    let (mut tally, mut packages) = (Tally::default(), Vec::new());
    let (mut wanted, mut commands) = (Wanted::new(), BTreeSet::new());
    let (mut findings_so_far, mut are_all_excused) = (0, true);
    for mut checked in all {
        let mut info = PackageInfo {
            name: std::mem::take(&mut checked.name),
            version: std::mem::take(&mut checked.version),
            verdict: Verdict::Invalid,
            waived: false,
            repository: checked.repository.as_ref().map(RepoUrl::to_string),
            source: checked.source.take(),
            review: None,
            findings: 0..0,
        };
        let has_other_source =
            checked.findings.iter().any(|finding| finding.code == Code::UnpinnedSource);
        let mut judged = driver.judge.judge(std::mem::take(&mut checked.findings));
        info.review = checked.reviewing.finish(&mut judged, &options.policy);
        if let Some(package) = checked.package.as_ref().filter(|_| checked.has_no_code) {
            note_no_code(package, &mut judged.standing);
            // Its one line passes such a package, whichever repository it names.
            if judged.standing.iter().any(|finding| finding.code == Code::NoCode) {
                without_code.push(package.clone());
            }
        }
        // A change may add nothing but what was reviewed, or cannot run. `--allow` reviews nothing.
        let allowed = Vec::from_iter(judged.standing.iter().filter(|one| one.is_allowed()));
        let is_reviewed = (judged.accepted.iter().any(Finding::fails) || !allowed.is_empty())
            && allowed.iter().all(|finding| finding.code == Code::NoCode);
        are_all_excused &= has_other_source || is_reviewed && options.since.is_some();
        judged.standing.extend(shortfall(&checked, &judged));
        info.verdict = Verdict::of(&judged.standing);
        info.waived = info.verdict == Verdict::Verified && judged.has_waived();
        if info.verdict != Verdict::Verified {
            advise(&mut judged.standing, &checked, failures);
            commands.extend(suggest_fetch(&mut judged.standing));
            for (url, wants) in checked.wanted.iter().filter(|_| failures.is_none()) {
                wanted.entry(url.clone()).or_default().add(wants);
            }
        }
        let title: Arc<str> = info.title().into();
        judged.standing.iter_mut().for_each(|finding| finding.place.package = Some(title.clone()));
        info.findings = findings_so_far..findings_so_far + judged.standing.len();
        findings_so_far = info.findings.end;
        let is_compared = checked.compared > 0 && checked.compared == checked.files;
        tally.add_document(judged, if is_compared { Examined::Yes } else { Examined::No });
        packages.push(info);
    }
    without_code.iter().for_each(|package| drop(seen.repositories.remove(package)));
    tally.add_findings(about_lock_files(jobs, &driver.judge));
    tally.summary.unpinned = jobs.floating.iter().map(|one| 1 + one.entry.also_at.len()).sum();
    tally.add_findings(about_floating(&jobs.floating, tally.summary.unpinned));
    driver.conclude(&mut tally, Vec::new());
    tally.summary.skipped = jobs.skipped.len();
    tally.packages = Some(PackagesRun {
        seen,
        lock_files: jobs.lock_files.clone().unwrap_or_default(),
        has_repository_lines: options
            .policy
            .accept
            .as_ref()
            .is_some_and(|list| list.has_repository_lines()),
        needs_no_comparison: are_all_excused && (options.since.is_some() || !packages.is_empty()),
    });
    let mut report = driver.report(tally);
    commands
        .extend(wanted.iter().filter_map(|(url, wants)| finder.command(url, wants)).map(Arc::from));
    // A repository that is gone must not keep the others from being fetched.
    report.fetch = (!commands.is_empty()).then(|| Vec::from_iter(commands).join("; ").into());
    report.packages = Some(packages);
    report
}

/// What the search of a work tree has to say. To find nothing fails, under `--since` too.
fn about_lock_files(jobs: &Jobs, judge: &Judge) -> Judged {
    let mut judged = judge.judge(jobs.about_run.clone());
    let has_none = jobs.lock_files.as_ref().is_some_and(|found| found.checked.is_empty());
    if has_none && jobs.jobs.is_empty() && !judged.standing.iter().any(Finding::fails) {
        let message =
            "nothing was checked: the work tree tracks no lock file that is read and not excluded";
        let hint = match jobs.floating.is_empty() {
            true => "`git add` the lock files, or name them; a requirements file needs hashes",
            false => "pin the references to commits, or `git add` the lock files",
        };
        judged.standing.push(Finding::new(Code::NothingChecked, message).hint(hint));
    }
    judged
}

fn seen(jobs: &Jobs, all: &[Checked]) -> PackagesSeen {
    let mut seen =
        PackagesSeen { has_all_lock_files: jobs.lock_files.is_some(), ..PackagesSeen::default() };
    let unchanged = jobs.skipped.iter().filter(|entry| entry.source != Source::Member);
    let unchanged = unchanged.chain(jobs.floating.iter().map(|placed| &placed.entry));
    seen.unsettled.extend(unchanged.map(|entry| entry.package.clone()));
    for checked in all {
        let Some(package) = &checked.package else { continue };
        seen.checked.insert(package.clone());
        let hides_others = |finding: &Finding| {
            let is_own = finding
                .fingerprint
                .as_ref()
                .is_some_and(|fingerprint| fingerprint.subject != WHOLE_PACKAGE);
            finding.code == Code::FilesNotFound || finding.fails() && !is_own
        };
        if checked.compared < checked.files || checked.findings.iter().any(hides_others) {
            seen.unsettled.insert(package.clone());
        }
        if let Some(url) = &checked.repository {
            seen.repositories.entry(package.clone()).or_default().insert(url.clone());
        }
    }
    // An input that cannot be read may lock another version of any of them.
    if all.iter().any(|checked| checked.package.is_none()) {
        seen.checked.clear();
        seen.has_all_lock_files = false;
    }
    seen
}

/// A file that was not compared to its end passes only through a fingerprint on all of its bytes.
fn shortfall(checked: &Checked, judged: &Judged) -> Option<Finding> {
    let accepted = || judged.accepted.iter().filter_map(|finding| finding.fingerprint.as_deref());
    let is_accepted = |checksum| {
        accepted().any(|fingerprint| fingerprint.is_manual && fingerprint.content == checksum)
    };
    let (why, _) = checked.shortfalls.iter().find(|(_, checksum)| !is_accepted(&**checksum))?;
    if judged.standing.iter().any(Finding::fails) {
        return None;
    }
    let waived = judged.standing.iter().chain(&judged.accepted).next();
    let finding = Finding::new(Code::NothingChecked, format!("nothing is proven: {why}"));
    let (input, line) =
        waived.map_or((None, None), |waived| (waived.place.input.clone(), waived.place.line));
    Some(finding.in_file(input, line))
}

/// Gives the hints of `source` the flags and the accept lines of `packages`.
fn advise(findings: &mut [Finding], checked: &Checked, failures: Failures) {
    let urls = || checked.wanted.keys().chain(&checked.repository);
    let failure = failures.and_then(|failures| urls().find_map(|url| failures.get(url)));
    let may_fetch = failures.is_none() && !checked.wanted.is_empty();
    for finding in findings.iter_mut().filter(|finding| finding.fails()) {
        finding.remedy.take_if(|remedy| matches!(remedy, Remedy::NameCommit(_)));
        let is_about_clone = finding
            .fingerprint
            .as_ref()
            .is_some_and(|fingerprint| fingerprint.subject == WHOLE_PACKAGE)
            || matches!(finding.code, Code::MissingBlob | Code::SubmoduleNotChecked);
        if (is_about_clone || finding.code == Code::DamagedObject) && may_fetch {
            finding.remedy = Some(Fetch::WithFlag.into());
            continue;
        } else if is_about_clone && let Some(failure) = failure {
            finding.message += &format!("; {failure}");
            finding.remedy = Some(Fetch::Again.into());
        }
        if finding.fingerprint.as_ref().is_some_and(|fingerprint| fingerprint.is_manual)
            && let Some(line) = accept_line(finding)
        {
            let (line, instead_of) = (line.into(), finding.remedy.take().map(Box::new));
            let hint = match finding.code {
                // No other line lets someone else choose the content.
                Code::NoChecksum => Accept::WithoutChecksum { line },
                _ => Accept::ByHand { line, instead_of },
            };
            finding.remedy = Some(hint.into());
        }
    }
}
