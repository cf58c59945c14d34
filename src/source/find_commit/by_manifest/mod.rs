//! Finds the commit and the directory that a package was made from.
//!
//! The commit is the user's or the package's own, else one with a tag of its version, else one
//! whose manifest has its name and version. Of several places, the nearest in content wins.

mod history;
mod identity;
mod tag_elsewhere;

use std::collections::BTreeSet;

use self::history::{commits_just_after, commits_of, directories_with_manifest, places_in_history};
use self::identity::{Fit, Tags};
use super::candidate::CandidateCommit;
use crate::finding::remedy::Doubt;
use crate::finding::{Class, Code, Finding, Lack};
use crate::repo::{Commit, ObjectId, Reader, Repository};
use crate::source::compare::{TreeListing, directory_of};
use crate::source::explain::{Context, Examination, examine_against};
use crate::source::package::{CommitFiles, Identity, Package};
use crate::source::scan::display;
use crate::text::quoted;

/// A package is compared with at most this many places.
const MAX_TRIES: usize = 1000;

struct Search<'a> {
    context: &'a Context<'a>,
    package: &'a dyn Package,
    /// The directory that the user gave.
    path: Option<Vec<u8>>,
    tags: &'a Tags<'a>,
    tries: usize,
    best: Option<Tried>,
    /// Why some places could not be looked at.
    obstacles: Vec<Finding>,
}

struct Tried {
    commit: ObjectId,
    fit: Fit,
    mismatches: usize,
    examination: Examination,
}

/// The commits that have a tag of the package's version.
pub fn tagged_commits(repos: &[Repository], package: &dyn Package) -> Vec<ObjectId> {
    Tags::new(repos, package).commits()
}

/// Compares `package` with its commit, which is one of `candidates` if there are any. An error has
/// the findings that kept it from being compared.
pub fn find_package<'a>(
    context: &'a Context<'a>,
    package: &'a dyn Package,
    candidates: Option<Vec<CandidateCommit<'a>>>,
    path: Option<&str>,
) -> Result<(CandidateCommit<'a>, Examination), Vec<Finding>> {
    let repos = context.repos;
    let path = path.map(|path| directory_of(Some(path)));
    let tags = Tags::new(repos, package);
    let mut search = Search::new(context, package, path, &tags);
    let is_named = candidates.is_some();
    let mut candidates = candidates.unwrap_or_default();
    if !is_named {
        for id in search.tags.commits() {
            match CandidateCommit::stated(repos, id) {
                Ok(found) => candidates.extend(found),
                Err(causes) => search.obstacles.extend(causes),
            }
        }
    }
    for candidate in &candidates {
        search.try_candidate(candidate, is_named);
    }
    if !is_named && !search.has_found_manifest() && search.obstacles.is_empty() {
        search.try_history();
    } else if !is_named && search.differs_only_in_documents() {
        search.try_commits_after_tag();
    }
    let Tried { commit, fit, mut examination, .. } = search.finish()?;
    if fit == Fit::Right {
        let (findings, scanned) = (&mut examination.findings, context.archive.findings.len());
        let on_tags = search.tag_elsewhere(commit, findings);
        findings.splice(scanned..scanned, on_tags);
    }
    if let Some(source) = examination.source.as_mut().filter(|_| !is_named) {
        source.found_by = Some(match search.tags.name_on(commit) {
            Some(tag) => format!("the tag {} spells the package's version", quoted(tag)),
            None => "no tag has the package, so the commit is one whose manifest has its name and version".into(),
        });
    }
    if let Some(at) = candidates.iter().position(|candidate| candidate.commit.id == commit) {
        return Ok((candidates.swap_remove(at), examination));
    }
    Ok((CandidateCommit::stated(repos, commit)?.swap_remove(0), examination))
}

impl<'a> Search<'a> {
    fn new(
        context: &'a Context<'a>,
        package: &'a dyn Package,
        path: Option<Vec<u8>>,
        tags: &'a Tags<'a>,
    ) -> Self {
        Self { context, package, path, tags, tries: 0, best: None, obstacles: Vec::new() }
    }

    fn has_found_manifest(&self) -> bool {
        self.best.as_ref().is_some_and(|best| best.fit == Fit::Right)
    }

    fn is_over(&self) -> bool {
        let is_unrefuted = self.best.as_ref().is_some_and(|best| best.mismatches == 0);
        self.has_found_manifest() && is_unrefuted || self.tries >= MAX_TRIES
    }

    fn likeliest_directory(&self) -> Vec<u8> {
        self.path.clone().unwrap_or_else(|| directory_of(self.package.label().directory.as_deref()))
    }

    fn try_candidate(&mut self, candidate: &CandidateCommit, is_named: bool) {
        // A package's rules can lie in its submodules.
        let mut reader = candidate.reader.repo().reader(1).backed_by(self.context.clones.all());
        self.try_commit(&mut reader, &candidate.commit, is_named);
    }

    /// A commit that `is_named` is compared even if it has no manifest of the package.
    fn try_commit(&mut self, reader: &mut Reader, commit: &Commit, is_named: bool) {
        if self.is_over() {
            return;
        }
        let first = self.likeliest_directory();
        let mut files = CommitFiles::new(reader, commit.tree, self.context.archive);
        let Ok(identity) = self.package.identify(&mut files, &first) else {
            return self.obstacles.extend(files.finish());
        };
        let fit = self.tags.fit(commit.id, &identity);
        if fit == Fit::Right {
            self.try_place(files.reader, commit, first.clone(), &identity);
        }
        let is_stated = self.package.label().directory.is_some() && fit == Fit::Right;
        let mut places = Vec::new();
        if self.path.is_none() && !is_stated && !self.is_over() {
            let mut directories = directories_with_manifest(&mut files, self.package, commit.tree);
            directories.retain(|directory| *directory != first);
            for directory in directories {
                let Ok(identity) = self.package.identify(&mut files, &directory) else { continue };
                places.push((self.tags.fit(commit.id, &identity), directory, identity));
            }
            places.retain(|(fit, ..)| *fit != Fit::OtherPackage);
        }
        self.obstacles.extend(files.finish());
        if fit == Fit::OtherVersion || fit == Fit::OtherPackage && is_named {
            places.insert(0, (fit, first, identity));
        }
        // That a sibling was once released with this number refutes nothing.
        if !is_named && self.tags.has_one_of_another(commit.id) {
            places.retain(|(fit, ..)| *fit == Fit::Right);
        }
        places.sort_by_key(|(fit, ..)| *fit);
        for (fit, directory, identity) in places {
            if self.best.as_ref().is_none_or(|best| fit <= best.fit) {
                self.try_place(reader, commit, directory, &identity);
            }
        }
    }

    fn try_history(&mut self) {
        for repo in self.context.repos.iter().filter(|repo| repo.require_everything()) {
            let mut reader = repo.reader(1).backed_by(self.context.clones.all());
            let mut errors = Vec::new();
            let commits = commits_of(&mut reader, &mut errors);
            self.obstacles.extend(Finding::of_damage(&errors));
            let Some(newest) = commits.first() else { continue };
            let mut files = CommitFiles::new(&mut reader, newest.tree, self.context.archive);
            let given = self.path.clone().map(|path| BTreeSet::from([path]));
            let places = places_in_history(&mut files, self.package, &commits, given);
            self.obstacles.extend(files.finish());
            for (id, directory) in places {
                let Ok(commit) = reader.commit(id) else { continue };
                self.try_place(&mut reader, &commit, directory, &Identity::Same);
            }
            if self.has_found_manifest() {
                break;
            }
        }
    }

    /// A release is often made just after its tag, once the changelog is updated. Only a commit
    /// that is the package in every file takes the tag's place.
    fn try_commits_after_tag(&mut self) {
        let Some(tagged) = self.best.as_ref().map(|best| best.commit) else { return };
        let mut search = Search::new(self.context, self.package, self.path.clone(), self.tags);
        for repo in self.context.repos.iter().filter(|repo| repo.require_history()) {
            let mut reader = repo.reader(1).backed_by(self.context.clones.all());
            for id in commits_just_after(&mut reader, tagged) {
                let Ok(commit) = reader.commit(id) else { continue };
                search.try_commit(&mut reader, &commit, false);
            }
        }
        match search.best.filter(|best| best.fit == Fit::Right && best.mismatches == 0) {
            Some(exact) => self.best = Some(exact),
            None => self.obstacles.append(&mut search.obstacles),
        }
    }

    /// The files that the package's tool packs for the manifest in `directory`.
    fn list(
        &self,
        reader: &mut Reader,
        commit: &Commit,
        directory: &[u8],
    ) -> Result<TreeListing, Vec<Finding>> {
        let mut files = CommitFiles::new(reader, commit.tree, self.context.archive);
        let Ok(packed) = self.package.packed_directory(&mut files, directory) else {
            return Err(Vec::from_iter(files.finish()));
        };
        let project = directory.strip_prefix(&packed[..]).unwrap_or_default().to_vec();
        Ok(TreeListing { project, ..TreeListing::read(reader, commit.clone(), packed)? })
    }

    fn try_place(
        &mut self,
        reader: &mut Reader,
        commit: &Commit,
        directory: Vec<u8>,
        identity: &Identity,
    ) {
        if self.is_over() {
            return;
        }
        self.tries += 1;
        let listing = match self.list(reader, commit, &directory) {
            Ok(listing) => listing,
            Err(causes) => return self.obstacles.extend(causes),
        };
        let mut examination = examine_against(self.context, reader, &listing);
        let finding = self.tags.finding(identity, &listing, self.context.archive);
        let scanned = self.context.archive.findings.len();
        examination.findings.splice(scanned..scanned, finding);
        let mismatches = examination.findings[scanned..]
            .iter()
            .filter(|finding| finding.class == Class::Mismatch)
            .count();
        let fit = self.tags.fit(commit.id, identity);
        if self.best.as_ref().is_none_or(|best| (fit, mismatches) < (best.fit, best.mismatches)) {
            self.best = Some(Tried { commit: commit.id, fit, mismatches, examination });
        }
    }

    fn finish(&mut self) -> Result<Tried, Vec<Finding>> {
        match self.best.take() {
            Some(best) if best.fit == Fit::Right && best.mismatches == 0 => Ok(best),
            // A place that could not be looked at may be the right one.
            Some(mut best) if best.fit == Fit::Right || self.obstacles.is_empty() => {
                best.examination.findings.append(&mut self.obstacles);
                Ok(best)
            }
            _ if !self.obstacles.is_empty() => Err(std::mem::take(&mut self.obstacles)),
            _ => {
                let label = self.package.label();
                let (name, version) = (quoted(&label.name), quoted(&label.version));
                let mut message = format!(
                    "the package names no commit, and no tag or manifest of the clone has {name} in version {version}"
                );
                if let Some(path) = &self.path {
                    message += &format!(" at the --path {}", quoted(&display(path)));
                }
                let hint = Doubt::NoRelease;
                let refs = self
                    .context
                    .repos
                    .iter()
                    .flat_map(|repo| Lack::of_branches_and_tags(repo.origin()));
                Err(vec![Finding::new(Code::MissingCommit, message).hint(hint).lacking(refs)])
            }
        }
    }
}
