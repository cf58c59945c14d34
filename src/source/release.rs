//! The release that an archive's name and its top directory say it is.

use std::path::Path;

use super::archive::SourceArchive;
use super::candidate::CandidateCommit;
use super::choice::nearest;
use super::compare::Context;
use super::explain::Examination;
use super::listing::display;
use super::package::Label;
use super::placement::only_directory;
use super::version::{VersionTag, names_disagree, tags_in_name};
use crate::finding::{Code, Finding};
use crate::git::date_of;
use crate::input::Input;
use crate::repo::{Commit, Repository};
use crate::text::quoted;

/// So many tags of one version are tried.
const MAX_TAGS: usize = 64;

pub struct ReleaseNames {
    top: String,
    pub file: String,
}

impl ReleaseNames {
    pub fn of(input: &Input, archive: &SourceArchive) -> Self {
        let name = input.name();
        let mut path = Path::new(&*name).to_owned();
        if path.file_name().is_none() {
            path = path.canonicalize().unwrap_or(path);
        }
        // The name of a pipe, such as `/dev/fd/63`, says nothing.
        let is_pipe = matches!(input, Input::Path(path) if !path.is_file() && !path.is_dir());
        let file = path.file_name().filter(|_| !is_pipe).unwrap_or_default().to_string_lossy();
        // A browser numbers a repeated download, as in `main (1).zip`.
        let file = file.split(" (").next().unwrap_or_default().to_owned();
        let top = only_directory(&archive.files);
        Self { top: display(&top[..top.len().saturating_sub(1)]), file }
    }

    /// Each name, and what it is.
    fn both(&self) -> [(&str, &'static str); 2] {
        [(&self.top, "top directory"), (&self.file, "name")]
    }

    pub fn spell_a_tag(&self, repos: &[Repository]) -> bool {
        self.both().iter().any(|(name, _)| !tags_in_name(repos, name).is_empty())
    }

    /// Compares the archive with the tags of its version, and keeps the nearest.
    pub fn choose_tag<'repo>(
        &self,
        context: &Context,
        repos: &'repo [Repository],
        path: Option<&str>,
    ) -> Result<(CandidateCommit<'repo>, Examination), Vec<Finding>> {
        for (name, what) in self.both() {
            let tags = tags_in_name(repos, name);
            log::debug!("{} tags spell a version in the {what}, {name:?}", tags.len());
            let mut candidates = Vec::new();
            for tag in tags.iter().take(MAX_TAGS) {
                candidates.extend(CandidateCommit::named(repos, &tag.commit.to_string())?);
            }
            let Some((chosen, mut examination)) = nearest(context, candidates, path) else {
                continue;
            };
            let tag = tags.iter().find(|tag| tag.commit == chosen.commit.id);
            if let (Some(source), Some(tag)) = (&mut examination.source, tag) {
                let mut why = format!(
                    "the tag {} spells the version in the archive's {what}, {}",
                    quoted(&tag.name),
                    quoted(name)
                );
                if tags.len() > 1 {
                    why += &format!(", and fits best of the {} that do", tags.len());
                }
                source.found_by = Some(why);
            }
            return Ok((chosen, examination));
        }
        // The part that could not be read may have said it.
        if context.archive.is_partial {
            return Err(Vec::new());
        }
        let message = "the archive does not say which commit it is from, and no tag spells a version in its name or its top directory";
        let hint = "fetch the tags, or name the tag or the commit with --rev";
        Err(vec![Finding::new(Code::NoRevision, message).hint(hint)])
    }

    /// An old release under a new name is true to its own commit, and still not what it seems.
    pub fn disagreement(&self, repos: &[Repository]) -> Option<Finding> {
        other_version(repos, (&self.file, "name"), (&self.top, "top directory"))
    }

    /// The same for a package, which is found by the version in its manifest.
    pub fn unlike_label(&self, repos: &[Repository], label: &Label) -> Option<Finding> {
        let held = format!("{}-{}", label.name, label.version);
        // Installers go by the name of a wheel, so that needs no tag to be a claim.
        if self.file.ends_with(".whl") && names_disagree(&self.file, &held) {
            let message = format!(
                "the wheel's name has another version than its manifest, {}",
                quoted(&label.version)
            );
            return Some(wrong_version(message, &self.file, &label.version));
        }
        self.both().into_iter().find_map(|name| other_version(repos, name, (&held, "manifest")))
    }

    /// The same for an archive that names its `commit`, which has `own_tags`. A snapshot may bear
    /// the version of the release before it, so only a commit from before that release is wrong.
    pub fn later_than(
        &self,
        repos: &[Repository],
        commit: &Commit,
        own_tags: &[String],
    ) -> Option<Finding> {
        let mut reader = repos.first()?.reader(1).backed_by(repos);
        let mut is_later = |tag: &VersionTag| {
            reader.commit(tag.commit).is_ok_and(|release| {
                let order = date_of(&release).cmp(&date_of(commit));
                release.tree != commit.tree
                    && (order.is_gt() || order.is_eq() && !own_tags.is_empty())
            })
        };
        self.both().into_iter().find_map(|(name, what)| {
            let tags = tags_in_name(repos, name);
            let named = &tags.iter().find(|tag| !tag.is_of_other_name)?.name;
            if !tags.iter().all(&mut is_later) {
                return None;
            }
            let held = own_tags.first().cloned().unwrap_or_else(|| commit.id.to_string());
            let message = format!(
                "the archive's {what} spells the tag {}, but it is of an earlier commit, {}",
                quoted(named),
                quoted(&held)
            );
            Some(wrong_version(message, named, &held))
        })
    }
}

/// A finding if two names, each with what it is, spell different tagged versions.
fn other_version(
    repos: &[Repository],
    (outer, outer_is): (&str, &str),
    (inner, inner_is): (&str, &str),
) -> Option<Finding> {
    if !names_disagree(outer, inner) {
        return None;
    }
    let [of_outer, of_inner] = [outer, inner].map(|name| tags_in_name(repos, name));
    let is_shared = |tag: &VersionTag| of_inner.iter().any(|other| other.commit == tag.commit);
    let (named, held) = (&of_outer.first()?.name, &of_inner.first()?.name);
    if of_outer.iter().any(is_shared) {
        return None;
    }
    let message = format!(
        "the archive's {outer_is} spells the tag {}, but its {inner_is}, {}, spells {}",
        quoted(named),
        quoted(inner),
        quoted(held)
    );
    Some(wrong_version(message, named, held))
}

fn wrong_version(message: String, named: &str, held: &str) -> Finding {
    Finding::new(Code::WrongVersion, message)
        .claimed(named)
        .actual(held)
        .pinned(named, held.to_ascii_lowercase())
        .hint("name the release that you expect with --rev")
}
