//! Compares the files of an archive with a listing, and finds the form that comes nearest.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::archive::SourceArchive;
use super::attempt::Comparer;
use super::comparison::Comparison;
use super::content::Pair;
use super::difference::Difference;
use super::form::Form;
use super::listing::TreeListing;
use super::package::Package;
use super::placement::Placement;
use crate::git::{AttributeFiles, Attributes, LineEnds, Substitution, attributes_of};
use crate::repo::{ObjectError, Reader, Repository};

/// What all the comparisons of one archive share.
pub struct Context<'a> {
    pub repos: &'a [Repository],
    pub archive: &'a SourceArchive,
    pub package: Option<&'a dyn Package>,
    pub diff: bool,
    /// The clones that `git submodule update` made, opened when the first is needed.
    pub submodule_clones: OnceCell<Vec<Repository>>,
}

/// Leaves out what lies in submodules.
pub fn compare<'a>(
    context: &Context,
    reader: &mut Reader,
    listing: &TreeListing,
    placement: &Placement<'a>,
) -> Comparison<'a> {
    let (sources, errors) = read_attribute_files(reader, listing, placement);
    let seen_from = |root| {
        let paths = listing.files.iter().map(|file| (&file.path[..], !file.node.mode.is_blob()));
        attributes_of(paths, &listing.directory, root, &sources)
    };
    let from_root = seen_from(b"");
    let from_directory = (!listing.directory.is_empty()).then(|| seen_from(&listing.directory));
    let attributes = |form| match (form, &from_directory) {
        (Form::Tree(_), Some(attributes)) => &attributes[..],
        _ => &from_root[..],
    };
    let mut comparer = Comparer {
        reader,
        listing,
        placement,
        substitution: Substitution::new(&listing.commit),
        is_partial: context.archive.is_partial,
        odd_executables: FxHashMap::default(),
    };
    let names_commit = !context.archive.comments.is_empty();
    let mut best = comparer.attempt(Form::Plain, &from_root, usize::MAX);
    // Without a CR in a file that differs from its blob, no Windows form can come nearer.
    let mut changed = best.differences.iter().filter_map(Difference::changed_file);
    let has_cr = changed.any(|file| file.content.as_ref().is_none_or(|text| text.contains(&b'\r')));
    for form in Form::exported(names_commit) {
        if best.distance() == (0, 0) || !has_cr && form.line_ends() != Some(LineEnds::Lf) {
            break;
        }
        log::debug!("trying the form {form}, since {} has {} differences", best.form, best.certain);
        let other = comparer.attempt(form, attributes(form), best.certain);
        // Only `git archive` names the commit.
        let wins_ties = names_commit && best.form == Form::Plain;
        if other.distance() < best.distance() || wins_ties && other.distance() == best.distance() {
            best = other;
        }
    }
    if context.diff {
        add_diffs(reader, listing, attributes(best.form), &mut best);
    }
    best.differences.sort_by(|a, b| a.path.cmp(&b.path));
    if best.lacks_attributes() {
        best.attribute_errors = errors;
    }
    best
}

/// The archive's copy stands in for a blob that a blobless clone lacks.
fn read_attribute_files<'l>(
    reader: &mut Reader,
    listing: &'l TreeListing,
    placement: &Placement,
) -> (AttributeFiles<'l>, Vec<ObjectError>) {
    let (mut sources, mut errors) = (AttributeFiles::default(), Vec::new());
    for (directory, &id) in &listing.attribute_files {
        let below = directory.strip_prefix(listing.directory.as_slice());
        let copy = below.and_then(|below| placement.find(&[below, b".gitattributes"].concat()));
        let content =
            match copy.filter(|(_, file)| file.is(id)).and_then(|(_, file)| file.content()) {
                Some(content) => Ok(content.to_vec()),
                None => reader.blob(id).map(|blob| blob.data.to_vec()),
            };
        sources.insert(directory, content.map_err(|error| errors.push(error)).ok());
    }
    (sources, errors)
}

fn add_diffs(
    reader: &mut Reader,
    listing: &TreeListing,
    attributes: &[Option<Attributes>],
    comparison: &mut Comparison,
) {
    let by_path: FxHashMap<_, _> =
        listing.files.iter().map(|file| &file.path).zip(attributes).collect();
    for difference in &mut comparison.differences {
        if let (Some(file), Some(node)) = (difference.changed_file(), difference.in_commit) {
            let attributes = by_path[&difference.path].as_ref();
            let pair = Pair { blob: node.id, attributes, file, form: comparison.form };
            difference.diff = pair.diff(reader, &listing.shown(&difference.path));
        }
    }
}
