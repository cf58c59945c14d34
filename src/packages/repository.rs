//! Settles a package's repository, and compares the package with that repository's clone.

use std::collections::BTreeSet;

use super::check::{Checked, Checker, manual_pin, without_password};
use super::submodules;
use crate::clones::{RepoUrl, Wanted};
use crate::finding::{Code, Finding, Pin};
use crate::policy::{AcceptList, PackageName};
use crate::repo::{ObjectId, Repository};
use crate::source::{Examination, Label, Scanned};
use crate::text::quoted;

impl Checker<'_> {
    /// A pin always wins over what the package names. So does the choice for its first file, since
    /// a report shows one repository for each package.
    pub fn choose_repository(
        &self,
        package: &PackageName,
        label: &Label,
        checked: &mut Checked,
    ) -> Option<RepoUrl> {
        let named = label.repository.as_deref().and_then(RepoUrl::parse);
        let pinned = self.accept.map(|accept| accept.repositories_of(package)).unwrap_or_default();
        let pin = pinned.iter().find(|&&pin| Some(pin) == named.as_ref()).or(pinned.first());
        let is_first = checked.repository.is_none();
        let chosen = checked.repository.take().or(pin.copied().cloned()).or(named.clone());
        match (&chosen, &named) {
            (Some(chosen), Some(named)) if chosen != named => {
                let whose = if pin == Some(&chosen) {
                    "the accept file pins"
                } else {
                    "another of its files names"
                };
                let message = format!("it names the repository {named}, but {whose} {chosen}");
                let finding = Finding::new(Code::WrongRepository, message).hint(
                    "if the project has moved, change its `repository` line in the accept file",
                );
                let finding = finding.claimed(named.to_string()).actual(chosen.to_string());
                let pin = Some(manual_pin("named", &named.to_string().to_ascii_lowercase()));
                checked.findings.push(Finding { pin, ..finding });
            }
            (Some(chosen), _)
                if is_first
                    && pin.is_none()
                    && self.accept.is_some_and(AcceptList::pins_repositories) =>
            {
                let message = format!("the accept file does not pin {chosen} as its repository");
                let finding = Finding::new(Code::UnpinnedRepository, message).hint(
                    "if that is the project's own repository, pin it with --write-accept FILE",
                );
                let pin = Pin {
                    is_consequence: true,
                    ..Pin::new("named", chosen.to_string().to_ascii_lowercase())
                };
                checked.findings.push(Finding { pin: Some(pin.into()), ..finding });
            }
            (Some(_), _) => {}
            (None, _) => {
                let message = match &label.repository {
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

    pub fn compare(
        &self,
        scanned: &Scanned,
        url: &RepoUrl,
        checked: &mut Checked,
    ) -> Option<Examination> {
        let clone = match self.finder.open(url) {
            Ok(Some(clone)) => clone,
            Ok(None) => {
                checked.wanted.entry(url.clone()).or_default().refs = true;
                checked
                    .findings
                    .push(Finding::new(Code::NoClone, format!("there is no clone of {url}")));
                return None;
            }
            Err(error) => {
                let finding =
                    Finding::new(Code::NoClone, format!("the clone of {url} is damaged: {error}"));
                checked.findings.push(finding.hint("remove it, and run with --fetch"));
                return None;
            }
        };
        let repos = std::slice::from_ref::<Repository>(&clone);
        let (mut pinned, mut clones) = (Vec::new(), Vec::new());
        let mut examination = loop {
            let examination = scanned.examine(repos, &clones, self.options);
            let known = clones.len();
            for found in self.submodules(&examination, url, &mut checked.wanted) {
                if !pinned.contains(&found)
                    && let Ok(Some(clone)) = self.finder.open(&found.0)
                    && let Ok(own) = Repository::open(clone.path())
                {
                    pinned.push(found);
                    clones.push(own);
                }
            }
            if clones.len() == known {
                break examination;
            }
        };
        let mut used = vec![(url, &*clone)];
        for ((url, commit), clone) in pinned.iter().zip(&clones) {
            submodules::claim_blobs(&mut examination.findings, clone, *commit);
            used.push((url, clone));
        }
        for (url, repo) in used.into_iter().filter(|(url, _)| self.finder.given(url).is_none()) {
            want_lacks(&mut examination.findings, url, repo, &mut checked.wanted);
        }
        if examination.findings.iter().any(|finding| finding.code == Code::UnreachableCommit) {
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
        let commit =
            examination.source.as_ref().map(|source| ObjectId::from_hex(source.commit.as_bytes()));
        let Some(Ok(commit)) = commit else { return BTreeSet::new() };
        let unchecked =
            examination.findings.iter().filter(|finding| finding.code == Code::SubmoduleNotChecked);
        let paths = unchecked.filter_map(|finding| finding.path.as_deref());
        paths
            .filter_map(|path| submodules::find(self.finder, (url.clone(), commit), path, wanted))
            .collect()
    }
}

/// Moves what `repo` lacks from `findings` to `wanted`. A commit that the package names is never
/// wanted by its id: only a branch or a tag may bring it.
fn want_lacks(findings: &mut [Finding], url: &RepoUrl, repo: &Repository, wanted: &mut Wanted) {
    for finding in findings {
        let own = finding.lacks.extract_if(.., |lack| lack.origin.path == repo.path());
        for lack in own {
            let wants = wanted.entry(url.clone()).or_default();
            match ObjectId::from_hex(lack.want.as_bytes()) {
                Ok(id) if lack.is_blob => drop(wants.blobs.insert(id)),
                _ => wants.refs = true,
            }
        }
    }
}
