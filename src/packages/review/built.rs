//! Which findings are about built files, and the accept line that passes all those of a release.

use std::collections::BTreeSet;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::outlined::Outlined;
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding, OldLine};
use crate::lock::Checksum;
use crate::report::ChangeKind;

/// The subject and the content of the line on a release.
#[derive(Clone)]
pub struct Release(Arc<(String, String)>);

impl Release {
    /// `checksums` are of all the files of the release, on this machine or not.
    pub fn new<'a>(version: &str, checksums: impl IntoIterator<Item = &'a Checksum>) -> Self {
        let checksums = BTreeSet::from_iter(checksums.into_iter().map(Checksum::to_string));
        let content = match &Vec::from_iter(checksums)[..] {
            [only] => only.clone(),
            all => {
                let digest = Sha256::digest(all.join("\n"));
                digest
                    .iter()
                    .fold("sha256:".into(), |text: String, byte| format!("{text}{byte:02x}"))
            }
        };
        Self(Arc::new((format!("built@{version}"), content)))
    }
}

impl Outlined<'_> {
    /// Lets the line on a release pass the built files, but for those that an installer runs or obeys.
    pub fn mark_built(&self, findings: &mut [Finding], release: impl FnOnce() -> Option<Release>) {
        let built = Vec::from_iter(built_files(self, findings));
        let release = if built.is_empty() { None } else { release() };
        for (finding, path) in built {
            finding.remedy = Some(Accept::BuiltFile.into());
            let role = self.outline.roles.get(path);
            if !matches!(role, Some(ChangeKind::InstallScript | ChangeKind::Manifest))
                && let Some(fingerprint) = &mut finding.fingerprint
            {
                fingerprint.release = release.as_ref().map(|release| release.0.clone());
            }
        }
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
            && package.contents.files[path].digest().is_some();
        is_built.then_some((finding, path))
    })
}
