//! Takes an archive through comparison and explanation with one commit, to findings.

use super::compare::Context;
use super::comparison::Comparison;
use super::difference::point_out_look_alikes;
use super::listing::{TreeListing, display};
use super::package::Package;
use super::placement::{self, Placement};
use super::submodule::compare_all;
use crate::finding::{Code, Finding};
use crate::repo::Reader;
use crate::report::SourceInfo;
use crate::text::{counted, quoted};

/// A report lists at most this many differences.
const MAX_DIFFERENCES: usize = 500_000;

/// How an archive stands to one directory of one commit.
pub struct Conclusion {
    pub source: SourceInfo,
    /// Without those of the scan, which are the same for every commit.
    pub findings: Vec<Finding>,
    /// The archive's top directory, with a final slash unless it has none.
    pub top: String,
    pub proven: usize,
    pub skipped: usize,
    pub unread: usize,
}

pub fn conclude(
    context: &Context,
    package: Option<&dyn Package>,
    reader: &mut Reader,
    listing: &TreeListing,
) -> Conclusion {
    let files = &context.archive.files;
    let stated_top = package.and_then(|package| package.label().top.as_deref());
    let top = stated_top.unwrap_or_else(|| placement::find_top(files, listing));
    log::debug!("the top directory for commit {} is {}", listing.commit.id, quoted(&display(top)));
    let (mut placed, mut findings) = placement::split(files, top);
    if let Some(package) = package {
        package.trace(reader, listing, &mut placed);
    }
    let mut comparison = compare_all(context, reader, listing, &Placement::new(placed), 0);
    if let Some(package) = package {
        package.explain(reader, listing, &mut comparison);
    }

    findings.extend(unread_attributes(&comparison, listing));
    let Comparison { form, differences, explained, proven, skipped, unread, .. } = comparison;
    let mut listed = differences.into_iter().filter_map(|one| one.into_finding(listing));
    findings.extend(listed.by_ref().take(MAX_DIFFERENCES));
    if listed.next().is_some() {
        let message = "only the first 500,000 differences are listed";
        findings.push(Finding::new(Code::TooManyFindings, message));
    }
    point_out_look_alikes(&mut findings);
    let shown = |paths: Vec<Vec<u8>>| paths.iter().map(|path| listing.shown(path)).collect();
    let source = SourceInfo {
        commit: listing.commit.id.to_string(),
        clone: reader.repo().path().display().to_string(),
        has_other_clones: context.repos.len() > 1,
        tags: Vec::new(),
        path: display(listing.directory.strip_suffix(b"/").unwrap_or_default()),
        form: form.to_string(),
        explained: explained.into_iter().map(|(why, paths)| (why.into(), shown(paths))).collect(),
    };
    Conclusion { source, findings, top: display(top), proven, skipped, unread }
}

/// One finding for all that hangs on attributes which cannot be read.
fn unread_attributes(comparison: &Comparison, listing: &TreeListing) -> Option<Finding> {
    let errors = &comparison.attribute_errors;
    let mut finding = Finding::of_errors(errors).filter(|_| comparison.lacks_attributes())?;
    let mut unexplained = comparison.unexplained();
    let Some(first) = unexplained.next() else { return Some(finding) };
    let mut paths = quoted(&listing.shown(&first.path));
    if let others @ 1.. = unexplained.count() {
        paths += &format!(" and {}", counted(others, "other file"));
    }
    finding.message = format!(
        "only a .gitattributes could explain why the archive lacks or changes {paths}, and {}",
        finding.message
    );
    Some(finding.needing_pin())
}
