//! Compares the files of an archive with a listing, and finds the form that comes nearest.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::archive::{ArchiveFile, SourceArchive};
use super::attempt::Comparer;
use super::comparison::Comparison;
use super::content::Pair;
use super::difference::Difference;
use super::form::Form;
use super::listing::TreeListing;
use super::placement::Placement;
use crate::git::{AttributeFiles, Attributes, LineEnds, Substitution, attributes_of};
use crate::repo::{ObjectError, Reader, Repository};

/// What all the comparisons of one archive share.
pub struct Context<'a> {
    pub repos: &'a [Repository],
    pub archive: &'a SourceArchive,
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
    let mut best = nearest(names_commit, |form| comparer.attempt(form, attributes(form)));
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

/// A mismatch needs a certain difference from every form, so those count before undecided ones.
fn nearest<'a>(
    names_commit: bool,
    mut attempt: impl FnMut(Form) -> Comparison<'a>,
) -> Comparison<'a> {
    let mut best = attempt(Form::Plain);
    // Without a CR in a file that differs from its blob, no Windows form can come nearer.
    let may_have_cr =
        |file: &ArchiveFile| file.content().is_none_or(|bytes| bytes.contains(&b'\r'));
    let has_cr = best.differences.iter().filter_map(Difference::changed_file).any(may_have_cr);
    for form in Form::exported(names_commit) {
        if best.distance() == (0, 0) || !has_cr && form.line_ends() != Some(LineEnds::Lf) {
            break;
        }
        let other = attempt(form);
        log::debug!("form {form} has {} differences", other.differences.len());
        // Only `git archive` names the commit.
        let wins_ties = names_commit && best.form == Form::Plain;
        if other.distance() < best.distance() || wins_ties && other.distance() == best.distance() {
            best = other;
        }
    }
    best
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
        let digest = difference.changed_file().and_then(ArchiveFile::digest);
        if let (Some(file), Some(node)) = (digest, difference.in_commit) {
            let attributes = by_path[&difference.path].as_ref();
            let pair = Pair { blob: node.id, attributes, file, form: comparison.form };
            difference.diff = pair.diff(reader, &listing.shown(&difference.path));
        }
    }
}
