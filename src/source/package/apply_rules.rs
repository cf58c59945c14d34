//! Takes a package through its ecosystem's rules, and those that hold for all packages.

use super::answer::Differences;
use super::commit_files::CommitFiles;
use super::file_system::{has_no_modes, pass_executable_bits, prove_links_as_text};
use super::{Package, Packaging};
use crate::finding::{Code, Finding, OldLine};
use crate::repo::{Mode, Reader};
use crate::source::compare::{Comparison, Difference, DifferenceKind, PlacedFile, TreeListing};
use crate::source::scan::{ArchiveFile, SourceArchive, display};

/// `compare_files` compares the files with `listing`, once they are traced to their paths.
pub fn apply_rules<'a>(
    package: &dyn Package,
    archive: &SourceArchive,
    reader: &mut Reader,
    listing: &'a TreeListing,
    mut placed: Vec<PlacedFile<'a>>,
    compare_files: impl FnOnce(&mut Reader, Vec<PlacedFile<'a>>) -> Comparison<'a>,
) -> Comparison<'a> {
    let mut commit = CommitFiles::new(reader, listing.commit.tree, archive);
    package.trace(&mut commit, listing, &mut placed);
    let has_no_modes = has_no_modes(listing, &placed, package.generated());
    let mut comparison = compare_files(commit.reader, placed);
    comparison.differences.retain(|difference| !is_lost_executable_bit(difference));
    let mut differences = Differences { listing, comparison };
    if has_no_modes {
        pass_executable_bits(&mut differences);
    }
    prove_links_as_text(&mut differences);
    package.explain(&mut commit, &mut differences);
    let mut comparison = differences.comparison;
    if let Some(finding) = commit.finish() {
        comparison.add(b"", None, None, DifferenceKind::Described(finding.into()));
    }
    for difference in &mut comparison.differences {
        keep_line_on_whole_file(difference, &package.label().top, listing);
    }
    comparison
}

/// For an archive that is taken for no package. Its author can bring that about, as with a comment
/// or an odd escape, while it still installs. So its manifest and metadata get a package's codes.
pub fn single_out_manifests<'a>(
    packaging: Packaging,
    listing: &TreeListing,
    mut comparison: Comparison<'a>,
) -> Comparison<'a> {
    for difference in &mut comparison.differences {
        let path = &difference.path[..];
        let code = match difference.kind {
            DifferenceKind::Content if (packaging.is_manifest)(path) => Code::ChangedManifest,
            DifferenceKind::Extra if (packaging.is_metadata)(path) => Code::ChangedMetadata,
            _ => continue,
        };
        let Some(file) = difference.in_archive else { continue };
        describe(difference, listing);
        if let DifferenceKind::Described(finding) = &mut difference.kind {
            finding.code = code;
            pass_with_whole_file(finding, listing, &difference.path, file);
        }
    }
    comparison
}

/// Turns a changed or an extra file into its finding, so that this can be edited.
fn describe(difference: &mut Difference, listing: &TreeListing) {
    let kind = std::mem::replace(&mut difference.kind, DifferenceKind::Extra);
    let (path, diff) = (difference.path.clone(), difference.diff.take());
    let copy = Difference { path, kind, diff, ..*difference };
    if let Some(finding) = copy.into_finding(listing) {
        difference.kind = DifferenceKind::Described(finding.into());
    }
}

fn is_lost_executable_bit(difference: &Difference) -> bool {
    matches!(difference.kind, DifferenceKind::ExecutableBit)
        && difference.in_commit.is_some_and(|node| node.mode == Mode::EXECUTABLE)
}

/// For a file that was traced to another path, or that has findings of an ecosystem's own.
fn keep_line_on_whole_file(difference: &mut Difference, top: &[u8], listing: &TreeListing) {
    let Some(file) = difference.in_archive else { return };
    let Some(path) = file.name.strip_prefix(top) else { return };
    let is_traced = path != difference.path;
    if is_traced && matches!(difference.kind, DifferenceKind::Content | DifferenceKind::Extra) {
        describe(difference, listing);
    }
    if let DifferenceKind::Described(finding) = &mut difference.kind {
        pass_with_whole_file(finding, listing, path, file);
    }
}

/// Lets `finding` pass with the line on all of `file`, at `path` in the package, as a file of any
/// other archive. Whoever wrote that line has accepted all of its bytes.
pub fn pass_with_whole_file(
    finding: &mut Finding,
    listing: &TreeListing,
    path: &[u8],
    file: &ArchiveFile,
) {
    let ours = listing.blob_at(path);
    let code = match ours {
        None => Code::ExtraFile,
        Some(node) if node.mode == Mode::SYMLINK => Code::WrongKind,
        Some(_) => Code::ChangedContent,
    };
    let content = listing.both_sides(ours, Some(file));
    if let Some(fingerprint) = &mut finding.fingerprint {
        fingerprint.old_line =
            Some(OldLine::WholeFile { code, subject: listing.shown(path), content });
    }
    finding.place.member = Some(display(&file.name).into());
}
