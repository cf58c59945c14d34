//! Settles which commit an archive is of, and whether that choice can be trusted.
//!
//! It is the user's, else the one that the archive names, else one with a tag of its version.

mod by_content;
mod by_file_name;
mod by_manifest;
mod candidate;
mod in_place_of_named;
mod version_tags;
mod vouch;

use self::by_content::only_fitting;
pub use self::by_file_name::ReleaseNames;
use self::by_manifest::find_package;
pub use self::candidate::CandidateCommit;
use self::in_place_of_named::tag_in_place_of_named;
use self::version_tags::{MAX_TAGS_SHOWN, tags_of_version};
use super::compare::directory_of;
use super::explain::{Context, Examination};
use super::options::SourceOptions;
use super::package::{CommitFiles, Package};
use crate::finding::{Code, Finding};
use crate::repo::Repository;
use crate::report::SourceInfo;

/// The commits that an archive may be of, once something has named them.
pub type Candidates<'repo> = Option<Vec<CandidateCommit<'repo>>>;

pub fn named_by_user<'repo>(
    repos: &'repo [Repository],
    options: &SourceOptions,
) -> Result<Candidates<'repo>, Vec<Finding>> {
    options.revision.as_deref().map(|name| CandidateCommit::named(repos, name)).transpose()
}

/// The archive's examination against its commit, and the findings on the choice of that commit.
/// `package` is what the archive says it is, even where a form of Git's is required of it.
pub fn find_commit<'a>(
    context: &'a Context<'a>,
    names: &ReleaseNames,
    package: Option<&dyn Package>,
    options: &SourceOptions,
    candidates: Candidates<'a>,
) -> Result<(Examination, Vec<Finding>), Vec<Finding>> {
    let request = Request { context, names, package, options };
    let mut outcome = request.settle(candidates);
    if let Some(package) = context.package.filter(|_| options.revision.is_none()) {
        outcome = tag_in_place_of_named(&request, package, outcome);
    }
    let Settled { examination, mut on_choice } = outcome?;
    on_choice.extend(package.and_then(|package| names.unlike_package(context.repos, package)));
    Ok((examination, on_choice))
}

struct Request<'a, 'r> {
    context: &'a Context<'a>,
    names: &'r ReleaseNames,
    package: Option<&'r dyn Package>,
    options: &'r SourceOptions,
}

struct Settled {
    examination: Examination,
    /// The findings on the choice of its commit.
    on_choice: Vec<Finding>,
}

impl<'a> Request<'a, '_> {
    fn settle(&self, candidates: Candidates<'a>) -> Result<Settled, Vec<Finding>> {
        let Self { context, names, package, options } = *self;
        let Context { repos, archive, .. } = *context;
        let label = package.map(|package| package.label());
        let comments = archive.comments.iter().map(|&id| (id, "comment"));
        let mut stated: Vec<_> = comments.chain(label.and_then(|label| label.commit)).collect();
        log::debug!("scanned {} members, which name the commits {stated:?}", archive.files.len());
        let revision = options.revision.as_deref();
        let path = options.path.as_deref().or(label.and_then(|label| label.directory.as_deref()));
        let may_name_only_submodules =
            archive.own_comment.is_none() && !archive.comments.is_empty();
        let mut candidates = match (candidates, stated.first()) {
            (None, Some(&(id, _))) if !may_name_only_submodules || !names.spell_a_tag(repos) => {
                Some(CandidateCommit::stated(repos, id)?)
            }
            (candidates, _) => candidates,
        };
        let is_stated = |one: &CandidateCommit| stated.iter().any(|(id, _)| *id == one.commit.id);
        if let Some(candidates) = candidates.as_mut().filter(|all| all.iter().any(is_stated)) {
            candidates.retain(is_stated);
        }
        let (mut chosen, mut examination) = match (context.package, candidates) {
            (Some(package), candidates) => {
                find_package(context, package, candidates, options.path.as_deref())?
            }
            (None, Some(candidates)) => {
                only_fitting(context, candidates, revision.unwrap_or_default(), path)?
            }
            (None, None) => names.choose_tag(context, repos, path)?,
        };

        // An archive that was joined from those of its submodules names their commits too.
        stated.retain(|(id, _)| match &examination.submodule_commits {
            Some(submodules) => !submodules.contains(id),
            None => archive.own_comment == Some(*id) || !archive.comments.contains(id),
        });
        let names_other = stated.iter().any(|(id, _)| *id != chosen.commit.id);
        if names_other && self.inherits_commit(&mut chosen, &examination) {
            stated.clear();
        }
        let (mut tags, mut findings) = chosen.vet(&stated, revision.is_some());
        // That a tag has the same code is no comfort about a commit that nothing vouches for.
        if findings.iter().any(|finding| finding.code == Code::UnreachableCommit) {
            examination.findings.retain(|finding| finding.code != Code::TagElsewhere);
        }
        if package.is_none() && revision.is_none() {
            let is_earlier = || names.later_than(repos, &chosen.commit, &tags);
            findings.extend(names.disagreement(repos).or_else(is_earlier));
        }
        // Where a commit has a tag for each of many packages, only this one's is of interest.
        if let Some(package) = package.filter(|_| tags.len() >= MAX_TAGS_SHOWN) {
            let own = tags_of_version(repos, package);
            if let Some(tag) = own.into_iter().find(|tag| tag.commit == chosen.commit.id) {
                tags = vec![tag.name];
            }
        }
        examination.source = examination.source.map(|source| SourceInfo { tags, ..source });
        Ok(Settled { examination, on_choice: findings })
    }

    /// Whether the commit that the package names is one that the manifest of `chosen` names too.
    fn inherits_commit(&self, chosen: &mut CandidateCommit, examination: &Examination) -> bool {
        let (Some(package), Some(source)) = (self.package, &examination.source) else {
            return false;
        };
        let mut files =
            CommitFiles::new(&mut chosen.reader, chosen.commit.tree, self.context.archive);
        // The examination has reported a manifest that cannot be read.
        package.inherits_commit(&mut files, &directory_of(Some(&source.path))).unwrap_or(false)
    }
}
