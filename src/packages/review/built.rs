//! Which findings are about built files, and the accept lines on a whole release.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::outlined::Outlined;
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding, OldLine};
use crate::lock::{Checksum, Entry, LockedFile};
use crate::policy::AcceptList;
use crate::report::ChangeKind;
use crate::text::hex;

/// What a line on a whole release goes by.
#[derive(Clone)]
pub struct Release {
    version: String,
    /// It covers all files of the release.
    pub checksum: String,
}

impl Release {
    pub fn of_file(version: &str, checksum: &Checksum) -> Self {
        Self { version: version.into(), checksum: checksum.to_string() }
    }

    /// Nobody can review the files that are `absent`. So a new line covers their absence too, and
    /// lapses once one of them turns up.
    pub fn of_entry(entry: &Entry, absent: &[&LockedFile], accept: Option<&AcceptList>) -> Self {
        let all = entry.files.iter().flat_map(|file| &file.checksum);
        let mut checksums = BTreeSet::from_iter(all.map(Checksum::to_string));
        let has_line = |list: &AcceptList| list.has_line_with(&entry.package, &joined(&checksums));
        if !absent.is_empty() && !accept.is_some_and(has_line) {
            let absent = absent.iter().flat_map(|file| &file.checksum);
            checksums.extend(absent.map(|checksum| format!("without {checksum}")));
        }
        Self { version: entry.version.clone(), checksum: joined(&checksums) }
    }

    /// The subject and the content of its line on `what`.
    fn line(&self, what: &str) -> Arc<(String, String)> {
        Arc::new((format!("{what}@{}", self.version), self.checksum.clone()))
    }
}

fn joined(checksums: &BTreeSet<String>) -> String {
    match &Vec::from_iter(checksums.iter().map(String::as_str))[..] {
        [only] => only.to_string(),
        all => format!("sha256:{}", hex(&Sha256::digest(all.join("\n")))),
    }
}

impl Outlined<'_> {
    /// Lets one line on the release pass the built files, but for those that an installer runs or
    /// obeys, and another what it lacks.
    pub fn mark_release(
        &self,
        findings: &mut [Finding],
        release: impl FnOnce() -> Option<Release>,
    ) {
        let lines = LazyCell::new(|| {
            release().map(|release| ["built", "omitted"].map(|what| release.line(what)))
        });
        for (finding, path) in built_files(self, findings) {
            finding.remedy = Some(Accept::BuiltFile.into());
            let role = self.outline.roles.get(path);
            if !matches!(role, Some(ChangeKind::InstallScript | ChangeKind::Manifest))
                && let Some(fingerprint) = &mut finding.fingerprint
            {
                fingerprint.release = lines.as_ref().map(|[built, _]| built.clone());
            }
        }
        for finding in findings {
            if is_omission(finding)
                && let Some(fingerprint) = &mut finding.fingerprint
            {
                fingerprint.release = lines.as_ref().map(|[_, omitted]| omitted.clone());
            }
        }
    }
}

/// Whether `finding` says only that the package lacks a file, or a key of its manifest.
fn is_omission(finding: &Finding) -> bool {
    let subject = finding.fingerprint.as_ref().map(|fingerprint| &fingerprint.subject);
    match finding.code {
        Code::MissingFile | Code::UnprovenOmission => finding.path.as_ref() == subject,
        Code::ChangedManifest => {
            finding.is_on_key() && finding.claimed.is_none() && finding.actual.is_some()
        }
        _ => false,
    }
}

/// Each finding that says only that the commit lacks a regular file, with that file's path.
pub fn built_files<'f, 'p>(
    package: &'p Outlined,
    findings: &'f mut [Finding],
) -> impl Iterator<Item = (&'f mut Finding, &'p [u8])> {
    findings.iter_mut().filter_map(|finding| {
        let (path, fingerprint) = (package.path_of(finding)?, finding.fingerprint.as_deref()?);
        let is_committed = finding.actual.is_some()
            || matches!(&fingerprint.old_line, Some(OldLine::WholeFile { code, .. }) if *code != Code::ExtraFile);
        let is_built = finding.code == Code::ExtraFile
            && !is_committed
            && !finding.needs_fingerprint
            && !package.outline.overwriting.contains(path)
            && package.contents.files[path].digest().is_some();
        is_built.then_some((finding, path))
    })
}
