//! Settles a package's repository, and compares the package with that repository's clone.

use std::collections::BTreeSet;

use super::check::{Checked, Checker, manual_fingerprint};
use super::submodules;
use crate::clones::{RepoUrl, Wanted, is_own};
use crate::finding::remedy::Accept;
use crate::finding::remedy::Fetch;
use crate::finding::{Code, Finding, Fingerprint, Lack};
use crate::policy::{AcceptList, PackageName};
use crate::repo::{ObjectId, Repository, Unfetched};
use crate::source::{Examination, Scanned};
use crate::text::{quoted, without_password};

impl Checker<'_> {
    /// A repository line always wins over what the package names. So does the choice for its first file, since
    /// a report shows one repository for each package.
    pub fn choose_repository(
        &self,
        package: &PackageName,
        stated: Option<&str>,
        checked: &mut Checked,
    ) -> Option<RepoUrl> {
        let named = stated.and_then(RepoUrl::parse_with_port);
        let lines = self.accept.map(|accept| accept.repositories_of(package)).unwrap_or_default();
        let nearest = named.as_ref().and_then(|named| {
            let alike = lines.iter().filter(|url| url.is_spelled_like(named));
            alike.min_by_key(|&&url| url != named)
        });
        let recorded = nearest.or(lines.first());
        // Only the user may send `git` to another port.
        let usable = named.clone().filter(|named| !named.has_port());
        let is_first = checked.repository.is_none();
        let chosen = checked.repository.take().or(recorded.copied().cloned()).or(usable);
        match (&chosen, &named) {
            (Some(chosen), Some(named)) if !chosen.is_spelled_like(named) => {
                let whose = if recorded == Some(&chosen) {
                    "the accept file records"
                } else {
                    "another of its files names"
                };
                let message = format!("it names the repository {named}, but {whose} {chosen}");
                let finding = Finding::new(Code::WrongRepository, message).hint(
                    "if the project has moved, change its `repository` line in the accept file",
                );
                let finding = finding.claimed(named.to_string()).actual(chosen.to_string());
                let fingerprint =
                    Some(manual_fingerprint("named", &named.to_string().to_ascii_lowercase()));
                checked.findings.push(Finding { fingerprint, ..finding });
            }
            (Some(chosen), _)
                if is_first
                    && recorded.is_none()
                    && self.accept.is_some_and(AcceptList::requires_repository_lines) =>
            {
                let message = format!("the accept file does not record {chosen} as its repository");
                let finding =
                    Finding::new(Code::UnpinnedRepository, message).hint(Accept::Repository);
                let fingerprint = Fingerprint {
                    is_consequence: true,
                    ..Fingerprint::new("named", chosen.to_string().to_ascii_lowercase())
                };
                checked.findings.push(Finding { fingerprint: Some(fingerprint.into()), ..finding });
            }
            (Some(_), _) => {}
            (None, _) => {
                let message = match stated {
                    Some(_) if let Some(named) = &named => {
                        format!(
                            "its repository, {named}, is on an unusual port, which takes a repository line"
                        )
                    }
                    Some(text) => format!(
                        "its repository, {}, is no https URL on a named host",
                        quoted(&without_password(text))
                    ),
                    None => "it names no repository".into(),
                };
                let hint = format!(
                    "supply it with this line in the accept file: {package} repository URL"
                );
                checked.findings.push(Finding::new(Code::NoRepository, message).hint(hint));
            }
        }
        checked.repository.clone_from(&chosen);
        chosen
    }

    /// The clone of `url`, for one check. If there is none, `checked` says so.
    pub fn open_clone(&self, url: &RepoUrl, checked: &mut Checked) -> Option<Repository> {
        match self.finder.open_to_vouch(url) {
            Ok(Some(clone)) => Some(clone.for_one_check()),
            Ok(None) => {
                checked.wanted.entry(url.clone()).or_default().refs = true;
                let what = if self.finder.passes_over(url) { "up-to-date clone" } else { "clone" };
                checked
                    .findings
                    .push(Finding::new(Code::NoClone, format!("there is no {what} of {url}")));
                None
            }
            Err(error) => {
                let finding =
                    Finding::new(Code::NoClone, format!("the clone of {url} is damaged: {error}"));
                checked.findings.push(finding.hint(Fetch::Anew));
                checked.wanted.entry(url.clone()).or_default().anew = true;
                None
            }
        }
    }

    pub fn compare(
        &self,
        scanned: &Scanned,
        url: &RepoUrl,
        checked: &mut Checked,
    ) -> Option<Examination> {
        let mut clone = self.open_clone(url, checked)?;
        if clone.hash_kind() != self.options.hash_kind {
            // The caller reads the package again.
            return None;
        }
        let (mut pinned, mut clones) = (Vec::<(RepoUrl, ObjectId)>::new(), Vec::new());
        let mut examination = loop {
            // What an earlier pass has missed may be in the clone of a submodule by now.
            for used in [&mut clone].into_iter().chain(&mut clones) {
                *used = used.for_one_check();
            }
            let examination = scanned.examine(std::slice::from_ref(&clone), &clones, self.options);
            let (known, mut of_submodules) = (clones.len(), Wanted::new());
            let is_unvouched = examination.findings.iter().any(is_unreachable);
            let misses =
                Vec::from_iter([&clone].into_iter().chain(&clones).map(Repository::unfetched));
            // A submodule's commit is sought in every clone, but is cheaper to get from its own.
            let may_go_on = misses.iter().all(Unfetched::is_at_most_history)
                && !(is_unvouched && is_own(clone.path()));
            let submodules =
                may_go_on.then(|| self.submodules(&examination, url, &mut of_submodules));
            for found in submodules.into_iter().flatten() {
                if !pinned.contains(&found)
                    && let Ok(Some(clone)) = self.finder.open_to_vouch(&found.0)
                    && let Some(own) = for_submodule(&clone)
                {
                    pinned.push(found);
                    clones.push(own);
                }
            }
            if clones.len() > known {
                continue;
            }
            let used = pinned.iter().map(|(url, _)| url).zip(&clones);
            let is_void = want_unfetched([(url, &clone)].into_iter().chain(used), checked);
            want_first(of_submodules, &mut checked.wanted);
            if is_void {
                return None;
            } else if is_unvouched && is_own(clone.path()) {
                break without_commit(examination, scanned);
            }
            break examination;
        };
        if self.options.diff && self.finder.given(url).is_none() {
            lack_old_texts(&mut examination.findings, &clone, &clones);
        }
        let mut used = vec![(url, &clone)];
        for ((url, commit), clone) in pinned.iter().zip(&clones) {
            submodules::claim_blobs(&mut examination.findings, clone, *commit);
            used.push((url, clone));
        }
        for (url, repo) in used.into_iter().filter(|(url, _)| self.finder.given(url).is_none()) {
            want_lacks(&mut examination.findings, url, repo, &mut checked.wanted);
            // The finding does not say which of the clones it is about.
            if examination.findings.iter().any(shows_damage) {
                checked.wanted.entry(url.clone()).or_default().anew = true;
            }
        }
        if examination.findings.iter().any(is_unreachable) {
            checked.wanted.entry(url.clone()).or_default().refs = true;
        }
        checked.wanted.retain(|url, _| self.finder.given(url).is_none());
        Some(examination)
    }

    /// The repositories and commits of the submodules that were not checked, as far as we have them.
    fn submodules(
        &self,
        examination: &Examination,
        url: &RepoUrl,
        wanted: &mut Wanted,
    ) -> BTreeSet<(RepoUrl, ObjectId)> {
        let Some(commit) = examination.commit else { return BTreeSet::new() };
        let unchecked =
            examination.findings.iter().filter(|finding| finding.code == Code::SubmoduleNotChecked);
        let paths = unchecked.filter_map(|finding| finding.path.as_deref());
        paths
            .filter_map(|path| submodules::find(self.finder, (url.clone(), commit), path, wanted))
            .collect()
    }
}

/// A submodule needs nothing to vouch for it, so all the refs of its clone may describe it.
fn for_submodule(clone: &Repository) -> Option<Repository> {
    if clone.is_thin() { Some(clone.for_one_check()) } else { Repository::open(clone.path()).ok() }
}

/// Whether a thin one of `clones` lacked what a check sought there, so that its result is void.
pub fn want_unfetched<'a>(
    clones: impl Iterator<Item = (&'a RepoUrl, &'a Repository)>,
    checked: &mut Checked,
) -> bool {
    let mut is_void = false;
    for (url, clone) in clones {
        let unfetched = clone.unfetched();
        if !unfetched.is_empty() {
            checked.wanted.entry(url.clone()).or_default().unfetched.add(&unfetched);
            let message =
                format!("the clone of {url} lacks commits or trees that the package needs");
            checked.findings.push(Finding::new(Code::NoClone, message));
            is_void = true;
        }
    }
    is_void
}

/// Adds `first` to `wanted`. If there is any, the history of other clones waits for it.
fn want_first(first: Wanted, wanted: &mut Wanted) {
    for wants in wanted.values_mut().filter(|_| !first.is_empty()) {
        wants.history_at_last |= std::mem::take(&mut wants.unfetched.history);
    }
    for (url, wants) in first {
        wanted.entry(url).or_default().add(&wants);
    }
}

/// Ids show that a file has changed, but its diff takes the commit's blob.
fn lack_old_texts(findings: &mut [Finding], clone: &Repository, submodules: &[Repository]) {
    let mut reader = clone.reader(1).backed_by(submodules);
    for finding in findings.iter_mut().filter(|finding| finding.code == Code::ChangedContent) {
        let id = finding.actual.as_ref().and_then(|id| id.as_str()?.parse().ok());
        let error = id.filter(|_| finding.diff.is_none()).and_then(|id| reader.blob(id).err());
        finding.lacks.extend(error.as_ref().and_then(Lack::of));
    }
}

fn is_unreachable(finding: &Finding) -> bool {
    finding.code == Code::UnreachableCommit
}

/// Whether a clone that was just made would not give this finding.
pub fn shows_damage(finding: &Finding) -> bool {
    matches!(finding.code, Code::DamagedObject | Code::UnreadableRefs | Code::MissingTree)
}

/// A commit that the server has dropped lingers in a clone of ours. A new clone would not have it,
/// so how it compares must not count, and its blobs must not be asked for.
fn without_commit(mut examination: Examination, scanned: &Scanned) -> Examination {
    examination.findings.retain(is_unreachable);
    examination.findings.splice(..0, scanned.findings().iter().cloned());
    let shortfall = Some("no branch or tag of its repository leads to its commit");
    Examination { source: None, commit: None, shortfall, ..examination }
}

/// Moves what `repo` lacks from `findings` to `wanted`. A commit that the package names is never
/// wanted by its id: only a branch or a tag may bring it.
pub fn want_lacks(findings: &mut [Finding], url: &RepoUrl, repo: &Repository, wanted: &mut Wanted) {
    for finding in findings {
        let own = finding.lacks.extract_if(.., |lack| lack.origin.path == repo.path());
        for lack in own {
            let wants = wanted.entry(url.clone()).or_default();
            match lack.blob() {
                Some(id) => drop(wants.blobs.insert(id)),
                None => wants.refs = true,
            }
        }
    }
}
