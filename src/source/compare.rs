//! Compares the files of an archive with a listing, and finds the form that comes nearest.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::archive::SourceArchive;
use super::attempt::Comparer;
use super::clones::OwnClones;
use super::comparison::Comparison;
use super::content::Pair;
use super::difference::Difference;
use super::expected::{ExpectedFile, OuterRules, expected_files};
use super::form::Form;
use super::links::LinkFollower;
use super::listing::TreeListing;
use super::package::Package;
use super::placement::Placement;
use super::trust::Trusted;
use crate::git::{AttributeFiles, LineEnds, Substitution};
use crate::repo::{Reader, Repository};

/// What all the comparisons of one archive share.
pub struct Context<'a> {
    pub repos: &'a [Repository],
    pub archive: &'a SourceArchive,
    pub package: Option<&'a dyn Package>,
    /// The only form to try.
    pub form: Option<Form>,
    pub trusted: &'a Trusted,
    pub diff: bool,
    /// Clones that serve only for submodules.
    pub submodule_clones: &'a [Repository],
    /// Those that `git submodule update` made, opened when the first is needed.
    pub own_submodule_clones: OnceCell<OwnClones>,
}

impl Context<'_> {
    /// The given clones, and those of their submodules.
    pub fn all_clones(&self) -> impl Iterator<Item = &Repository> {
        self.repos.iter().chain(self.submodule_clones).chain(self.own_clones().all())
    }

    /// The same without those that Git made for a submodule of another name.
    pub fn likely_clones(&self, name: &[u8]) -> impl Iterator<Item = &Repository> {
        self.repos.iter().chain(self.submodule_clones).chain(self.own_clones().named(name))
    }

    fn own_clones(&self) -> &OwnClones {
        self.own_submodule_clones.get_or_init(|| OwnClones::of(self.repos))
    }

    /// Whether `export-ignore` can explain an omission. A package is made from a work tree.
    pub fn may_be_exported(&self) -> bool {
        self.form.map_or(self.package.is_none(), Form::is_exported)
    }
}

/// Leaves out what lies in submodules.
pub fn compare<'a>(
    context: &Context,
    reader: &mut Reader,
    listing: &TreeListing,
    placement: &Placement<'a>,
    sources: &AttributeFiles,
    outer: &[OuterRules],
) -> Comparison<'a> {
    let repo = reader.repo();
    let follower =
        || LinkFollower::new(repo.reader(1).backed_by(context.all_clones()), listing.commit.tree);
    let (files, attribute_errors) = expected_files(listing, placement, sources, outer, follower);
    let mut comparer = Comparer {
        reader,
        listing,
        files: &files,
        placement,
        substitution: Substitution::new(&listing.commit),
        is_partial: context.archive.is_partial,
        is_package: context.package.is_some(),
        odd_executables: FxHashMap::default(),
    };
    let mut best = comparer.attempt(context.form.unwrap_or_default(), usize::MAX);
    if context.form.is_none() {
        best = nearest(context, &mut comparer, best);
    }
    if context.diff {
        add_diffs(reader, listing, &files, &mut best);
    }
    Comparison { attribute_errors, ..best }
}

/// Tries each other form that could come nearer than `plain`.
fn nearest<'a>(
    context: &Context,
    comparer: &mut Comparer<'_, 'a, '_>,
    plain: Comparison<'a>,
) -> Comparison<'a> {
    // Only `git archive COMMIT` names the commit.
    let comments = &context.archive.comments;
    let is_submodule = !comparer.listing.mount.is_empty();
    let names_commit = comments.contains(&comparer.listing.commit.id)
        || !is_submodule && context.archive.own_comment.is_some();
    // Without a CR in a file that differs from its blob, no Windows form can come nearer.
    let mut changed = plain.differences.iter().filter_map(Difference::changed_file).peekable();
    let has_changed = changed.peek().is_some();
    let has_cr = changed.any(|file| file.content.as_ref().is_none_or(|text| text.contains(&b'\r')));
    let mut best = plain;
    for form in Form::all() {
        let could_be_nearer = match form {
            Form::Plain => false,
            Form::Commit(_) => context.may_be_exported(),
            Form::Tree(_) => context.may_be_exported() && !names_commit,
            Form::Checkout(_) => has_changed,
        };
        if best.is_exact() || !could_be_nearer || !has_cr && form.line_ends() != Some(LineEnds::Lf)
        {
            continue;
        }
        log::debug!("trying the form {form}, since {} has {} differences", best.form, best.certain);
        let other = comparer.attempt(form, best.causes());
        let wins_ties = names_commit && best.form == Form::Plain && form.is_exported();
        if other.distance() < best.distance() || wins_ties && other.distance() == best.distance() {
            best = other;
        }
    }
    best
}

fn add_diffs(
    reader: &mut Reader,
    listing: &TreeListing,
    files: &[ExpectedFile],
    comparison: &mut Comparison,
) {
    let by_path: FxHashMap<_, _> = files.iter().map(|file| (&*file.path, file)).collect();
    let form = comparison.form;
    for difference in &mut comparison.differences {
        if let (Some(file), Some(expected)) =
            (difference.changed_file(), by_path.get(&difference.path[..]))
        {
            let pair = Pair {
                blob: expected.node.id,
                attributes: expected.attributes_in(form),
                file,
                form,
            };
            difference.diff = pair.diff(reader, &listing.shown(&difference.path));
        }
    }
}
