//! Holds a package to the tag of its version, where that is on another commit than its own.
//!
//! People review the tag. A package from before a last fix, or from after a later change, is true
//! to its own commit and is still not what they reviewed.

use std::collections::BTreeSet;

use super::Search;
use super::identity::Fit;
use crate::finding::remedy::Accept;
use crate::finding::{Class, Code, Finding, Rank};
use crate::repo::ObjectId;
use crate::source::find_commit::candidate::CandidateCommit;
use crate::source::find_commit::version_tags::Naming;
use crate::source::package::is_document;
use crate::source::scan::{SourceArchive, display};
use crate::text::{counted, quoted};

impl Search<'_> {
    /// The findings on the tags of the package's version, if none of them is on `commit`. `own`
    /// are those that the package has against `commit`.
    pub(super) fn tag_elsewhere(&self, commit: ObjectId, own: &[Finding]) -> Vec<Finding> {
        let mut tags =
            Vec::from_iter(self.tags.all().iter().filter(|tag| tag.naming != Naming::Other));
        // A further tag `1.2` does not silence `v1.2.0`.
        let version = &self.package.label().version;
        if tags.iter().any(|tag| tag.name.ends_with(version)) {
            tags.retain(|tag| tag.name.ends_with(version));
        }
        if tags.iter().any(|tag| tag.commit == commit) {
            return Vec::new();
        }
        let own = BTreeSet::from_iter(own.iter().map(substance));
        let modules = module_names(self.context.archive);
        let (mut obstacles, mut mismatch) = (Vec::new(), None);
        for tag in tags {
            let mut changes = match self.findings_against(tag.commit) {
                Ok(findings) => findings,
                Err(causes) => {
                    obstacles.extend(causes);
                    continue;
                }
            };
            changes.retain(|finding| {
                finding.fails()
                    && !is_on_document(finding, &modules)
                    && !own.contains(&substance(finding))
            });
            let unread = Vec::from_iter(changes.extract_if(.., |finding| {
                finding.class != Class::Mismatch && !finding.lacks.is_empty()
            }));
            if !changes.is_empty() {
                mismatch.get_or_insert_with(|| other_code(&tag.name, tag.commit, commit, &changes));
            } else if unread.is_empty() {
                let message = format!(
                    "the tag {} is on commit {}, not on {commit}, but has the same code for the package",
                    quoted(&tag.name),
                    tag.commit
                );
                return vec![Finding::new(Code::TagElsewhere, message).in_commit(commit)];
            } else {
                obstacles.extend(unread);
            }
        }
        // A tag that could not be read may be the one with the same code.
        if obstacles.is_empty() { Vec::from_iter(mismatch) } else { obstacles }
    }

    /// Whether the best place so far is refuted, and only by its documents.
    pub(super) fn differs_only_in_documents(&self) -> bool {
        let Some(best) = self.best.as_ref().filter(|best| best.mismatches > 0) else {
            return false;
        };
        let modules = module_names(self.context.archive);
        let mut failures = best.examination.findings.iter().filter(|finding| finding.fails());
        failures.all(|finding| is_on_document(finding, &modules))
    }

    /// An error is empty if the commit has no manifest of the package's name and version.
    fn findings_against(&self, id: ObjectId) -> Result<Vec<Finding>, Vec<Finding>> {
        let mut search = Search::new(self.context, self.package, None, self.tags);
        for candidate in CandidateCommit::stated(self.context.repos, id)? {
            search.try_candidate(&candidate, false);
        }
        match search.best {
            Some(best) if best.fit == Fit::Right => Ok(best.examination.findings),
            _ => Err(search.obstacles),
        }
    }
}

/// What a finding says, apart from the commit that it was found against.
fn substance(finding: &Finding) -> (&str, Option<&str>, Option<(&str, &str)>) {
    let fingerprint = finding
        .fingerprint
        .as_ref()
        .map(|fingerprint| (&*fingerprint.subject, &*fingerprint.content));
    (finding.code.name(), finding.path.as_deref(), fingerprint)
}

fn other_code(tag: &str, tagged: ObjectId, commit: ObjectId, changes: &[Finding]) -> Finding {
    let paths = BTreeSet::from_iter(changes.iter().filter_map(|change| change.path.as_deref()));
    let mut message = format!(
        "the package is of commit {commit}, but the tag of its version, {}, is on {tagged}, which has other code",
        quoted(tag)
    );
    if let Some(first) = paths.first() {
        message += &format!(" in {}", quoted(first));
    }
    if paths.len() > 1 {
        message += &format!(" and {}", counted(paths.len() - 1, "other file"));
    }
    Finding::new(Code::WrongVersion, message)
        .in_commit(commit)
        .claimed(tag)
        .actual(commit.to_string())
        .fingerprinted(tag, format!("{tagged}..{commit}"))
        .hint(Accept::OtherCode([tagged, commit].into()))
}

/// In lower case, the names by which code can load a file or a directory without its ending.
fn module_names(archive: &SourceArchive) -> BTreeSet<String> {
    let paths = archive.files.iter().map(|file| display(&file.name).to_ascii_lowercase());
    let names = |path: String| {
        let stem = [".js", ".json", ".node"].iter().find_map(|ending| path.strip_suffix(ending));
        let loaded = stem.unwrap_or(path.rsplit_once('/').unwrap_or_default().0);
        Vec::from_iter(loaded.split('/').map(String::from))
    };
    paths.flat_map(names).collect()
}

/// Whether `finding` is on a file that is only for people to read, or for the repository's upkeep.
fn is_on_document(finding: &Finding, modules: &BTreeSet<String>) -> bool {
    let path = finding.path.as_deref().unwrap_or_default().to_ascii_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    // A document's name does not keep a file from being run. Installers make commands executable.
    if matches!(finding.rank, Some(Rank::Binary | Rank::BuildCode | Rank::Code))
        || path.split('/').any(|name| name == "bin")
        || modules.contains(name)
    {
        return false;
    }
    is_document(name) || name == ".gitignore" || path.starts_with(".github/")
}
