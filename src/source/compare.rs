//! Compares the members of an archive with a listing, and finds the form that comes nearest.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::archive::{Archive, Body, Members};
use super::attempt::Comparer;
use super::content::Pair;
use super::difference::{How, point_out_look_alikes};
use super::export::{self, Attributes, LineEnds, Substitution};
use super::form::Form;
use super::listing::Listing;
use super::outcome::Attempt;
use crate::finding::{Code, Finding};
use crate::repo::{ObjectError, Reader, Repository};
use crate::text::{counted, quoted};

/// A report lists at most this many differences.
const MAX_DIFFERENCES: usize = 500_000;

pub struct Context<'a> {
    pub repos: &'a [Repository],
    pub archive: &'a Archive,
    pub diff: bool,
}

pub struct Compared {
    pub form: Form,
    pub findings: Vec<Finding>,
    /// The paths that differ from the tree for a good reason, by that reason.
    pub explained: BTreeMap<String, Vec<String>>,
    /// The places in the listing of the submodules that have files in the archive.
    pub filled: Vec<usize>,
    pub skipped: usize,
    /// How many files and symlinks have proven content.
    pub proven: usize,
    /// How many paths could not be compared, for a fault of the archive.
    pub unread: usize,
}

/// The attributes of a listing's files, seen from the root of the commit and from the directory.
struct Views {
    from_root: Vec<Attributes>,
    from_directory: Option<Vec<Attributes>>,
    errors: Vec<ObjectError>,
}

impl Views {
    fn read(reader: &mut Reader, listing: &Listing, members: Members) -> Self {
        let mut errors = Vec::new();
        let mut files: Vec<_> = listing.attribute_files.iter().collect();
        files.sort();
        let mut sources = FxHashMap::default();
        for (directory, &id) in files {
            let in_archive = || {
                let path =
                    [directory.strip_prefix(listing.directory.as_slice())?, b".gitattributes"]
                        .concat();
                match &members.find(&path)?.1.body {
                    Body::File { digest, .. } if digest.is(id) => digest.content.clone(),
                    _ => None,
                }
            };
            let in_clone = || {
                reader
                    .blob(id)
                    .map(|blob| blob.data.to_vec())
                    .map_err(|error| errors.push(error))
                    .ok()
            };
            sources.insert(directory.as_slice(), in_archive().or_else(in_clone));
        }
        let directory = Some(&listing.directory).filter(|directory| !directory.is_empty());
        Self {
            from_root: export::resolve(listing, b"", &sources),
            from_directory: directory
                .map(|directory| export::resolve(listing, directory, &sources)),
            errors,
        }
    }

    fn of(&self, form: Form) -> &[Attributes] {
        match (form, &self.from_directory) {
            (Form::Tree(_), Some(attributes)) => attributes,
            _ => &self.from_root,
        }
    }
}

pub fn compare(
    context: &Context,
    reader: &mut Reader,
    listing: &Listing,
    members: Members,
) -> Compared {
    let views = Views::read(reader, listing, members);
    let substitution = Substitution::new(&listing.commit);
    let mut comparer = Comparer {
        reader,
        listing,
        members,
        substitution,
        is_whole: context.archive.is_whole,
        odd_executables: Default::default(),
    };
    let mut best = nearest(&mut comparer, &views, !context.archive.comments.is_empty());
    best.differences.sort_by_key(|difference| difference.sides.path);

    let mut findings = Vec::from_iter(unread_attributes(&views.errors, &best, listing));
    if best.differences.len() > MAX_DIFFERENCES {
        best.differences.truncate(MAX_DIFFERENCES);
        findings.push(Finding::new(
            Code::TooManyFindings,
            "only the first 500,000 differences are listed",
        ));
    }
    for difference in best.differences {
        let diff = match (
            &difference.how,
            difference.sides.listed,
            difference.sides.member.map(|entry| &entry.body),
        ) {
            (How::Content | How::Undecided(_), Some(at), Some(Body::File { digest, .. }))
                if context.diff =>
            {
                let attributes = &views.of(best.form)[at];
                let pair = Pair {
                    blob: listing.files[at].node.id,
                    attributes,
                    file: digest,
                    form: best.form,
                };
                pair.diff(reader, &listing.shown(difference.sides.path))
            }
            _ => None,
        };
        findings.push(difference.into_finding(listing, diff));
    }
    point_out_look_alikes(&mut findings);
    let mut explained: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (reason, path) in best.explained {
        explained.entry(reason.to_owned()).or_default().push(listing.shown(path));
    }
    let Attempt { form, filled, skipped, proven, unread, .. } = best;
    Compared { form, findings, explained, filled, skipped, proven, unread }
}

/// One finding for all that hangs on attributes which cannot be read.
fn unread_attributes(
    errors: &[ObjectError],
    attempt: &Attempt,
    listing: &Listing,
) -> Option<Finding> {
    let mut finding = Finding::of_errors(errors).filter(|_| attempt.lacks_attributes)?;
    let [first, rest @ ..] = &attempt.unexplained[..] else { return Some(finding) };
    let mut paths = quoted(&listing.shown(first));
    if !rest.is_empty() {
        paths += &format!(" and {}", counted(rest.len(), "other file"));
    }
    finding.message = format!(
        "only a .gitattributes could explain why the archive lacks or changes {paths}, and {}",
        finding.message
    );
    Some(finding.needing_pin())
}

/// A mismatch needs a certain difference from every form, so those count before undecided ones.
fn nearest<'a>(
    comparer: &mut Comparer<'a, '_, '_>,
    views: &Views,
    names_commit: bool,
) -> Attempt<'a> {
    let mut best = comparer.attempt(Form::Plain, views.of(Form::Plain), usize::MAX);
    // Without a CR in a file that differs from its blob, no Windows form can come nearer.
    let has_cr = best.differences.iter().any(|difference| {
        match difference.sides.member.map(|entry| &entry.body) {
            Some(Body::File { digest, .. })
                if matches!(difference.how, How::Content | How::Undecided(_)) =>
            {
                digest.content.as_ref().is_none_or(|content| content.contains(&b'\r'))
            }
            _ => false,
        }
    });
    for form in Form::exported(names_commit) {
        if best.distance() == (0, 0) || !has_cr && form.line_ends() != Some(LineEnds::Lf) {
            break;
        }
        let attempt = comparer.attempt(form, views.of(form), best.distance().0);
        // Only `git archive` names the commit.
        let wins_ties = names_commit && best.form == Form::Plain;
        if attempt.distance() < best.distance()
            || wins_ties && attempt.distance() == best.distance()
        {
            best = attempt;
        }
    }
    best
}
