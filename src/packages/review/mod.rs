//! Makes the work of reviewing a package as small as its change.
//!
//! A *built file* is a regular file of a package that its commit does not have. No clone can prove
//! one, so someone has to vouch for it: an accept line, a package that the user trusts, or the
//! release that the project used before. None of those three passes any other finding.

mod built;
mod changes;
mod nearest;
mod no_code;
mod outlined;
mod references;
mod text;
mod twins;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

pub use self::built::{Release, built_files};
pub use self::nearest::list_difference;
pub use self::no_code::{note_no_code, waived_without_code};
pub use self::outlined::Outlined;
pub use self::references::References;
use self::references::{Reference, read_sound};
use self::twins::Twins;
use super::files::FileIndex;
use super::since::numbers_in;
use crate::ecosystem::Ecosystem;
use crate::finding::{Class, Code, Finding, Rank};
use crate::input::Input;
use crate::lock::{Entry, LockedFile};
use crate::policy::{Judged, Policy, accept_line, release_line};
use crate::repo::ObjectId;
use crate::report::{Baseline, Change, ChangeKind, Review};
use crate::source::{Scanned, SourceOptions};

/// Gives the built files of another release, or `None` if no commit is known to have that release.
type BuiltIn<'a> = dyn FnMut(&Scanned, &Outlined) -> Option<HashSet<Vec<u8>>> + 'a;

/// A change's name, and its value or its content.
type ChangeKey = (String, Option<String>, Option<ObjectId>);

pub struct Reviewer<'a> {
    pub files: &'a FileIndex,
    pub references: &'a References,
    pub options: &'a SourceOptions,
}

/// The review of one release, which grows with each of its files.
#[derive(Default)]
pub struct Reviewing {
    review: Option<Review>,
    /// The files of the release that it replaces, if it replaces one.
    earlier: Option<Vec<Reference>>,
    /// Wheels share most of their files.
    listed: HashSet<ChangeKey>,
    /// The keys that any file of the baseline has. An old sdist may not state its dependencies.
    old_keys: HashSet<String>,
}

/// One file of the release, which has been compared with its commit as far as it can be.
pub struct Subject<'a> {
    pub package: &'a Outlined<'a>,
    /// Its name, if the release has other files.
    pub name: Option<&'a str>,
    /// Whether each of its files that has no finding is the commit's.
    pub is_compared: bool,
}

impl<'a> Subject<'a> {
    pub fn new(
        package: &'a Outlined<'a>,
        input: &'a Input,
        locked: Option<(&'a Entry, &'a LockedFile)>,
        is_compared: bool,
        findings: &[Finding],
    ) -> Self {
        let path = if let Input::Path(path) = input { Some(&**path) } else { None };
        let name = locked
            .filter(|(entry, _)| entry.files.len() > 1)
            .and_then(|(_, file)| file_name(file, path?));
        // Such a finding leaves the commit in doubt, or stands for files that could not be compared.
        let is_about_all = |finding: &Finding| {
            let is_about_choice =
                matches!(finding.code, Code::UnpinnedRepository | Code::WrongRepository);
            finding.fails() && finding.path.is_none() && !is_about_choice
        };
        Self { package, name, is_compared: is_compared && !findings.iter().any(is_about_all) }
    }
}

/// The name that the lock file has for the file at `path`, or else its own.
fn file_name<'a>(file: &'a LockedFile, path: &'a Path) -> Option<&'a str> {
    file.name.as_deref().or_else(|| path.file_name()?.to_str())
}

/// Another range of a registry's versions shows in the lock file. A URL or an alias may not.
fn is_range(change: &Change) -> bool {
    change.kind == ChangeKind::Dependency
        && change.value.as_ref().is_some_and(|value| !value.contains([':', '/', '@']))
}

/// Equal for a change that several files of a release have. An sdist often has it under `src/`.
fn key_of(change: &Change, content: Option<ObjectId>) -> ChangeKey {
    let in_wheel = change.name.strip_prefix("src/").filter(|_| change.file.is_some());
    (in_wheel.unwrap_or(&change.name).into(), change.value.clone(), content)
}

impl Reviewing {
    fn list(&mut self, change: Change, content: Option<ObjectId>) {
        if self.listed.insert(key_of(&change, content)) {
            self.review.get_or_insert_default().changes.push(change);
        }
    }

    pub fn begin(&mut self, baseline: Baseline, since: &str) {
        let review = self.review.get_or_insert_default();
        (review.baseline, review.since) = (baseline, since.into());
    }

    pub fn baseline(&self) -> Option<Baseline> {
        Some(self.review.as_ref()?.baseline)
    }
}

impl Reviewer<'_> {
    /// Finds the files of the release that `entry` replaces.
    pub fn begin(&self, entry: &Entry, reviewing: &mut Reviewing) {
        if !self.references.is_of_change {
            return;
        }
        let Some(earlier) = self.references.earlier.get(&entry.identity()) else {
            return reviewing.begin(Baseline::None, "");
        };
        let ecosystem = Ecosystem::of_entry(earlier);
        let files = self.files.locate(earlier, "").found.into_iter().filter_map(|(path, file)| {
            let platform =
                match file_name(file, &path).and_then(ecosystem.outlining.platform_in_name) {
                    Some(platform) => platform,
                    None if !ecosystem.has_files_by_platform => Default::default(),
                    None => Reference::at(path.clone(), self.options)?.1.platform,
                };
            Some(Reference { path, version: earlier.version.clone(), platform })
        });
        reviewing.earlier = Some(files.collect());
        reviewing.begin(Baseline::NotFound, &earlier.version);
    }

    /// Ranks those of `findings` as waived that a trusted or an earlier package vouches for, and
    /// lists what else is new in `subject`.
    pub fn review(
        &self,
        subject: &Subject,
        findings: &mut [Finding],
        built_in: &mut BuiltIn,
        reviewing: &mut Reviewing,
    ) {
        let new = subject.package;
        let mut trusted = Vec::from_iter(self.references.trusted(&new.name));
        trusted.retain(|other| other.platform.is_like(&new.outline.platform));
        trusted.sort_by_cached_key(|other| {
            let is_other_release = other.version != new.contents.label.version;
            (is_other_release, std::cmp::Reverse(numbers_in(&other.version)))
        });
        let mut nearest_trusted = None;
        for reference in trusted {
            if built_files(new, findings).all(|(finding, _)| finding.is_vouched_for()) {
                break;
            } else if self.references.is_checked(reference) {
                for (finding, _) in built_files(new, findings) {
                    finding.remedy = Some(
                        "a file under check vouches for none: give --trust a copy of your own"
                            .into(),
                    );
                }
                continue;
            }
            self.with_twins(new, reference, |twins| twins.vouch(findings, Rank::Trusted, built_in));
            nearest_trusted.get_or_insert(reference);
        }

        let earlier = reviewing.earlier.iter().flatten().min_by_key(|other| {
            let (theirs, ours) = (&other.platform, &new.outline.platform);
            let is_other_form = theirs.tags.is_empty() != ours.tags.is_empty();
            (!theirs.is_like(ours), is_other_form, theirs.tags.is_disjoint(&ours.tags))
        });
        if let Some(earlier) = earlier.cloned() {
            self.with_twins(new, &earlier, |twins| {
                twins.vouch(findings, Rank::Unchanged, built_in);
                reviewing.begin(Baseline::Locked, &earlier.version);
                changes::list(subject, twins, findings, self.options.diff, reviewing);
            });
        } else if let Some(trusted) = nearest_trusted {
            self.with_twins(new, trusted, |twins| {
                reviewing.begin(Baseline::Trusted, &trusted.path.to_string_lossy());
                changes::list(subject, twins, findings, self.options.diff, reviewing);
            });
        } else if matches!(reviewing.baseline(), Some(Baseline::None | Baseline::NotFound)) {
            changes::list_what_runs(subject, findings, reviewing);
        }
    }

    /// Does nothing if the file of `reference` is not that release of the same package.
    fn with_twins(&self, new: &Outlined, reference: &Reference, work: impl FnOnce(&Twins)) {
        let Some((scanned, label, ecosystem)) = read_sound(&reference.path, self.options) else {
            return;
        };
        let mut old = Outlined::of(&scanned, &label, ecosystem);
        old.outline.platform = reference.platform.clone();
        let is_that_release = reference.version == label.version
            || (ecosystem.registry.is_locked_version)(&reference.version, &label.version);
        if old.name == new.name && is_that_release {
            work(&Twins::of((&scanned, &old), new));
        }
    }
}

impl Reviewing {
    /// Accepts the built files of `judged` that another package vouches for. Returns the review of
    /// all files of the release, with the worst change first.
    pub fn finish(&mut self, judged: &mut Judged, policy: &Policy) -> Option<Review> {
        // The accept file has passed these already.
        judged.accepted.iter_mut().for_each(|finding| finding.rank = None);
        let is_waived = |finding: &mut Finding| {
            finding.is_vouched_for() && finding.fails() && !policy.deny.contains(&finding.code)
        };
        let mut waived = Vec::from_iter(judged.standing.extract_if(.., is_waived));
        // A run with the same `--trust` needs no line for these.
        for finding in waived.iter_mut().filter(|finding| finding.rank == Some(Rank::Trusted)) {
            finding.class = Class::Warning;
        }
        let lines = judged.standing.iter().chain(&waived);
        let lines = lines.filter(|finding| finding.fails() && finding.code == Code::ExtraFile);
        let lines = lines.filter_map(|finding| {
            release_line(finding)
                .or_else(|| accept_line(finding).filter(|_| finding.is_vouched_for()))
        });
        let (lines, same_built_files) = (BTreeSet::from_iter(lines), waived.len());
        judged.accepted.extend(waived);

        let mut review = self.review.take()?;
        review.same_built_files = same_built_files;
        review.changes.retain(|change| !(is_range(change) && self.old_keys.contains(&change.name)));
        if review.baseline == Baseline::Locked {
            review.accept = lines.into_iter().collect();
        }
        review
            .changes
            .sort_by_key(|change| (change.kind, change.value.is_none(), change.urgency()));
        Some(review)
    }
}
