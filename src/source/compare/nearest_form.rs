//! Compares the files of an archive with a listing, and finds the form that comes nearest.

use rustc_hash::FxHashMap;

use super::each_path::Comparer;
use super::expected::{ExpectedFile, OuterRules, expected_files};
use super::symlinks::LinkFollower;
use super::{Comparison, Difference, Form, Pair, Placement, Settings, TreeListing};
use crate::git::{AttributeFiles, LineEnds, Substitution};
use crate::repo::Reader;

/// Leaves out what lies in submodules.
pub fn in_nearest_form<'a>(
    settings: &Settings,
    reader: &mut Reader,
    listing: &TreeListing,
    placement: &Placement<'a>,
    sources: &AttributeFiles,
    outer: &[OuterRules],
) -> Comparison<'a> {
    let repo = reader.repo();
    let follower =
        || LinkFollower::new(repo.reader(1).backed_by(settings.clones.all()), listing.commit.tree);
    let (files, attribute_errors) = expected_files(listing, placement, sources, outer, follower);
    let mut comparer = Comparer {
        reader,
        listing,
        files: &files,
        placement,
        substitution: Substitution::new(&listing.commit),
        is_partial: settings.archive.is_partial,
        is_package: settings.is_package,
        odd_executables: FxHashMap::default(),
    };
    let mut best = comparer.in_form(settings.form.unwrap_or_default(), usize::MAX);
    if settings.form.is_none() {
        best = nearest(settings, &mut comparer, best);
    }
    if settings.diff {
        add_diffs(reader, listing, &files, &mut best);
    }
    Comparison { attribute_errors, ..best }
}

/// Tries each other form that could come nearer than `plain`.
fn nearest<'a>(
    settings: &Settings,
    comparer: &mut Comparer<'_, 'a, '_>,
    plain: Comparison<'a>,
) -> Comparison<'a> {
    // Only `git archive COMMIT` names the commit.
    let comments = &settings.archive.comments;
    let is_submodule = !comparer.listing.mount.is_empty();
    let names_commit = comments.contains(&comparer.listing.commit.id)
        || !is_submodule && settings.archive.own_comment.is_some();
    // Without a CR in a file that differs from its blob, no Windows form can come nearer.
    let mut changed = plain.differences.iter().filter_map(Difference::changed_file).peekable();
    let has_changed = changed.peek().is_some();
    let has_cr = changed.any(|file| file.content.as_ref().is_none_or(|text| text.contains(&b'\r')));
    let mut best = plain;
    for form in Form::all() {
        let could_be_nearer = match form {
            Form::Plain => false,
            Form::Commit(_) => settings.may_be_exported(),
            Form::Tree(_) => settings.may_be_exported() && !names_commit,
            Form::Checkout(_) => has_changed,
        };
        if best.is_exact() || !could_be_nearer || !has_cr && form.line_ends() != Some(LineEnds::Lf)
        {
            continue;
        }
        log::debug!("trying the form {form}, since {} has {} differences", best.form, best.certain);
        let other = comparer.in_form(form, best.causes());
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
            let (blob, attributes) = (expected.node.id, expected.attributes_in(form));
            let pair = Pair { blob, attributes, file, form };
            difference.diff = pair.diff(reader, &listing.shown(&difference.path));
        }
    }
}
