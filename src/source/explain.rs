//! Takes an archive through comparison and explanation with one commit, to findings.

use super::archive::SourceArchive;
use super::compare::Context;
use super::comparison::Comparison;
use super::difference::point_out_look_alikes;
use super::listing::{TreeListing, display};
use super::placement::{self, Placement};
use super::submodule::compare_all;
use crate::finding::{Code, Finding};
use crate::repo::Reader;
use crate::report::SourceInfo;
use crate::text::{counted, quoted};

/// A report lists at most this many differences.
const MAX_DIFFERENCES: usize = 500_000;

/// The facts about one archive, before any waiver.
pub struct Examination {
    /// Those of the scan come first.
    pub findings: Vec<Finding>,
    /// Unless it was compared with no commit.
    pub source: Option<SourceInfo>,
    pub proven: usize,
    pub skipped: usize,
    /// Why the archive cannot pass, even if all its findings are waived.
    pub shortfall: Option<&'static str>,
}

impl Examination {
    /// Of an archive that `causes` kept from being compared.
    pub fn stopped(archive: &SourceArchive, causes: &[Finding]) -> Self {
        let findings = [&archive.findings, causes].concat();
        let shortfall = Some("the archive was compared with no commit");
        Self { findings, source: None, proven: 0, skipped: 0, shortfall }
    }
}

pub fn conclude(context: &Context, reader: &mut Reader, listing: &TreeListing) -> Examination {
    let (files, package) = (&context.archive.files, context.package);
    let stated_top = package.and_then(|package| package.label().top.as_deref());
    let top = stated_top.unwrap_or_else(|| placement::find_top(files, listing));
    let mut findings = context.archive.findings.clone();
    let top_name = display(top);
    log::debug!("the top directory for commit {} is {top_name:?}", listing.commit.id);
    for finding in &mut findings {
        let name = finding.member.as_deref().map(|name| name.trim_start_matches("./"));
        let below = name.and_then(|name| name.strip_prefix(&top_name));
        finding.path = below.map(|below| listing.shown(below.trim_end_matches('/').as_bytes()));
    }
    let mut placed = placement::split(files, top, &mut findings);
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
    let shortfall = match proven {
        _ if context.archive.is_partial || unread > 0 => {
            Some("part of the archive could not be read")
        }
        0 if files.is_empty() => Some("the archive is empty"),
        0 => Some("the archive shares no file with the commit"),
        _ => None,
    };
    Examination { findings, source: Some(source), proven, skipped, shortfall }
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
