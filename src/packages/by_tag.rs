//! The comparisons that a review needs: with a recorded directory, with the nearest release, and of
//! an earlier package.

use std::collections::HashSet;

use super::check::{Checked, Checker};
use super::release_tags::{TAGS, exact_tag, nearest_tag};
use super::review::{Outlined, Subject, built_files, list_difference};
use crate::clones::{RepoUrl, Wanted};
use crate::finding::Code;
use crate::report::Baseline;
use crate::source::{Examination, Scanned, SourceOptions};
use crate::text::quoted;

impl Checker<'_> {
    /// The built files of another release, or `None` if no commit is known to have that release.
    pub fn built_in(
        &self,
        scanned: &Scanned,
        package: &Outlined,
        url: &RepoUrl,
        wanted: &mut Wanted,
    ) -> Option<HashSet<Vec<u8>>> {
        let options = SourceOptions { diff: false, ..self.options.clone() };
        let Some(mut examination) = self.compare_aside(&options, scanned, package, url, wanted)
        else {
            // Until the clone has its commit, any of its files may be that commit's.
            return Some(HashSet::new());
        };
        examination.commit?;
        Some(built_files(package, &mut examination.findings).map(|(_, path)| path.into()).collect())
    }

    /// A comparison that is no part of any verdict.
    fn compare_aside(
        &self,
        options: &SourceOptions,
        scanned: &Scanned,
        package: &Outlined,
        url: &RepoUrl,
        wanted: &mut Wanted,
    ) -> Option<Examination> {
        let mut scratch = Checked::default();
        let examination =
            Checker { options, ..*self }.compare_recorded(scanned, package, url, &mut scratch);
        for (url, wants) in &scratch.wanted {
            wanted.entry(url.clone()).or_default().add(wants);
        }
        examination
    }

    /// Compares with the directory that the package's repository line names, if it names one.
    pub fn compare_recorded(
        &self,
        scanned: &Scanned,
        package: &Outlined,
        url: &RepoUrl,
        checked: &mut Checked,
    ) -> Option<Examination> {
        let Some(directory) = self.accept.and_then(|list| list.directory_of(&package.name, url))
        else {
            return self.compare(scanned, url, checked);
        };
        // The directory may have no manifest by which to find the commit.
        let label = package.contents.label;
        let clone =
            self.finder.open_to_vouch(url).ok().flatten().filter(|_| label.commit.is_none());
        let tag =
            clone.and_then(|clone| exact_tag(&clone, label)).map(|tag| format!("{TAGS}{tag}"));
        let (path, revision) = (Some(directory.into()), self.options.revision.clone().or(tag));
        let options = SourceOptions { path, revision, ..self.options.clone() };
        Checker { options: &options, ..*self }.compare(scanned, url, checked)
    }

    /// Shows what a version that no commit has adds to the nearest release. A stolen token leaves
    /// such a version. This passes nothing and fails nothing. `start` is where the findings on `subject` begin.
    pub fn compare_with_nearest(
        &self,
        (scanned, subject): (&Scanned, &Subject),
        url: &RepoUrl,
        start: usize,
        checked: &mut Checked,
    ) {
        let mut findings = checked.findings[start..].iter_mut();
        let Some(missing) = findings.find(|finding| finding.code == Code::MissingCommit) else {
            return;
        };
        let Ok(Some(clone)) = self.finder.open_to_vouch(url) else { return };
        let label = subject.package.contents.label;
        let exact = exact_tag(&clone, label);
        let Some(tag) = exact.clone().or_else(|| nearest_tag(&clone, label)) else { return };
        missing.message += &match exact {
            Some(_) => {
                format!("; {} has that version, so its manifest may be generated", quoted(&tag))
            }
            None => format!("; the nearest release is {}", quoted(&tag)),
        };
        // An earlier package has the built files too, and so shows less.
        if matches!(checked.reviewing.baseline(), Some(Baseline::Locked | Baseline::Trusted)) {
            return;
        }
        let revision = Some(format!("{TAGS}{tag}"));
        let options = SourceOptions { revision, diff: true, ..self.options.clone() };
        let examination =
            self.compare_aside(&options, scanned, subject.package, url, &mut checked.wanted);
        let Some(examination) = examination.filter(|examination| examination.source.is_some())
        else {
            return;
        };
        checked.reviewing.begin(Baseline::Tag, &tag);
        for finding in examination.findings {
            list_difference(subject, finding, self.options.diff, &mut checked.reviewing);
        }
    }
}
