//! The release that an archive's name and its top directory say it is.

use std::path::Path;

use super::by_content::best_fitting;
use super::candidate::CandidateCommit;
use super::version_tags::{Naming, VersionTag, names_disagree, tags_in_name};
use crate::finding::remedy::Doubt;
use crate::finding::{Code, Finding};
use crate::git::date_of;
use crate::input::Input;
use crate::repo::{Commit, Repository};
use crate::source::compare::only_directory;
use crate::source::explain::{Context, Examination};
use crate::source::package::{Identity, Label, Package};
use crate::source::scan::{SourceArchive, display};
use crate::text::quoted;

/// So many tags of one version are tried.
const MAX_TAGS: usize = 64;
const ENDINGS: [&str; 7] = [".crate", ".tar", ".tar.bz2", ".tar.gz", ".tar.xz", ".tgz", ".zip"];
const RENAMED: &str = "find out who renamed it; if you did, give it its own name back";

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
            let Some((chosen, mut examination)) = best_fitting(context, candidates, path) else {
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
        let hint = Doubt::NoTag;
        Err(vec![Finding::new(Code::NoRevision, message).hint(hint)])
    }

    /// An old release under a new name is true to its own commit, and still not what it seems.
    pub fn disagreement(&self, repos: &[Repository]) -> Option<Finding> {
        other_version(repos, (&self.file, "name"), (&self.top, "top directory"))
    }

    /// The same for a package, which is found by the version in its manifest. Installers and people
    /// go by the name of its file, so that needs no tag to be a claim.
    pub fn unlike_package(&self, repos: &[Repository], package: &dyn Package) -> Option<Finding> {
        let label = package.label();
        let held = format!("{}-{}", label.name, label.version);
        self.both().into_iter().rev().find_map(|(name, what)| {
            let stem = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
            let identity = match package.identify_file(stem) {
                Some(identity) => identity,
                None if name == self.file => identify_by_semver(stem, label),
                // Cargo and npm have their own rules for the top directory.
                None => Identity::Nothing,
            };
            let (code, part, claimed, actual) = match identity {
                Identity::Same => return None,
                Identity::OtherName(other) => (Code::WrongPackage, "name", other, &label.name),
                Identity::OtherVersion(other) => {
                    (Code::WrongVersion, "version", other, &label.version)
                }
                _ => {
                    let finding = other_version(repos, (name, what), (&held, "manifest"));
                    return finding.map(|finding| finding.hint(RENAMED));
                }
            };
            let message = format!(
                "the package's {what}, {}, has the {part} {}, but its manifest has {}",
                quoted(name),
                quoted(&claimed),
                quoted(actual)
            );
            let finding = Finding::new(code, message).claimed(&*claimed).actual(&**actual);
            Some(finding.fingerprinted(name, actual.to_ascii_lowercase()).hint(RENAMED))
        })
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
            let named = &tags.iter().find(|tag| tag.naming != Naming::Other)?.name;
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

/// Reads `stem` as `NAME-1.2.3`, as Cargo and npm write it. npm may put the scope first, Yarn has a
/// `v`, and people add words at the end.
fn identify_by_semver(stem: &str, label: &Label) -> Identity {
    let is_version = |text: &str| {
        let numbers = text.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        numbers.split('.').take_while(|number| number.parse::<u64>().is_ok()).count() >= 3
    };
    let mut splits = stem.match_indices('-').map(|(at, _)| (&stem[..at], &stem[at + 1..]));
    let own = label.name.trim_start_matches('@').replace('/', "-");
    let unscoped = label.name.rsplit('/').next().unwrap_or_default();
    let is_own =
        |name: &str| name.eq_ignore_ascii_case(&own) || name.eq_ignore_ascii_case(unscoped);
    let of_own = splits.clone().find(|(name, version)| is_own(name) && is_version(version));
    match of_own.or_else(|| splits.find(|(_, version)| is_version(version))) {
        None => Identity::Nothing,
        Some((name, _)) if !is_own(name) => Identity::OtherName(name.into()),
        Some((_, version)) if names_disagree(version, &label.version) => {
            Identity::OtherVersion(version.into())
        }
        Some(_) => Identity::Same,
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
        .fingerprinted(named, held.to_ascii_lowercase())
        .hint(Doubt::OtherRelease)
}
