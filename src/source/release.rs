//! The release that an archive's name and its top directory say it is.

use std::path::Path;

use super::archive::SourceArchive;
use super::candidate::CandidateCommit;
use super::choice::nearest;
use super::compare::Context;
use super::explain::Examination;
use super::listing::display;
use super::placement::only_directory;
use super::version::{VersionTag, names_disagree, tags_in_name};
use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::repo::Repository;
use crate::text::quoted;

/// So many tags of one version are tried.
const MAX_TAGS: usize = 64;

pub struct ReleaseNames {
    top: String,
    file: String,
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
        let file = path
            .file_name()
            .filter(|_| !is_pipe)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let top = only_directory(&archive.files);
        Self { top: display(&top[..top.len().saturating_sub(1)]), file }
    }

    /// Compares the archive with the tags of its version, and keeps the nearest.
    pub fn choose_tag<'repo>(
        &self,
        context: &Context,
        repos: &'repo [Repository],
        path: Option<&str>,
    ) -> Result<(CandidateCommit<'repo>, Examination), Vec<Finding>> {
        for (name, what) in [(&self.top, "top directory"), (&self.file, "name")] {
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
        if !names_disagree(&self.file, &self.top) {
            return None;
        }
        let [of_file, of_top] = [&self.file, &self.top].map(|name| tags_in_name(repos, name));
        let is_shared = |tag: &VersionTag| of_top.iter().any(|other| other.commit == tag.commit);
        let (named, held) = (&of_file.first()?.name, &of_top.first()?.name);
        if of_file.iter().any(is_shared) {
            return None;
        }
        let message = format!(
            "the archive's name spells the tag {}, but its top directory, {}, spells {}",
            quoted(named),
            quoted(&self.top),
            quoted(held)
        );
        let finding =
            Finding::new(Code::WrongVersion, message).claimed(named.as_str()).actual(held.as_str());
        Some(
            finding
                .pinned(named, held.to_ascii_lowercase())
                .hint("name the release that you expect with --rev"),
        )
    }
}
