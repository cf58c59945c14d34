//! Has an archive compared with one commit, and turns the differences that nothing proves into findings.

mod look_alikes;
mod rank;
mod trust;

use std::collections::BTreeMap;

use self::look_alikes::point_out_look_alikes;
use self::rank::rank;
pub use self::rank::rank_of_file;
pub use self::trust::Trusted;
use self::trust::Twin;
use super::compare::{
    Clones, Comparison, Difference, DifferenceKind, Form, Settings, TreeListing, compare, find_top,
    place_under, unified_diff,
};
use super::package::{Package, Packaging, apply_rules, single_out_manifests};
use super::scan::{ArchiveFile, MAX_KEPT_FILE, SourceArchive, display};
use crate::finding::{Class, Code, Finding, Rank};
use crate::repo::{ObjectId, Reader, Repository};
use crate::report::SourceInfo;
use crate::text::{counted, printable, quoted};

/// A report lists at most this many differences.
const MAX_DIFFERENCES: usize = 500_000;

/// What the examinations of one archive against any commits share.
pub struct Context<'a> {
    pub repos: &'a [Repository],
    pub clones: Clones<'a>,
    pub archive: &'a SourceArchive,
    pub packaging: Packaging,
    pub package: Option<&'a dyn Package>,
    /// The only form to try.
    pub form: Option<Form>,
    pub trusted: &'a Trusted,
    pub diff: bool,
}

/// The facts about one archive, before any waiver.
#[derive(Default)]
pub struct Examination {
    /// Those of the scan come first.
    pub findings: Vec<Finding>,
    /// Unless it was compared with no commit.
    pub source: Option<SourceInfo>,
    pub commit: Option<ObjectId>,
    pub proven: usize,
    pub skipped: usize,
    /// The commits of all its submodules, if those are known.
    pub submodule_commits: Option<Vec<ObjectId>>,
    /// Why the archive cannot pass, even if all its findings are waived.
    pub shortfall: Option<&'static str>,
}

impl Examination {
    /// Of an archive that `causes` kept from being compared.
    pub fn stopped(archive: &SourceArchive, causes: &[Finding]) -> Self {
        let findings = [&archive.findings, causes].concat();
        let shortfall = Some("the archive was compared with no commit");
        Self { findings, shortfall, ..Self::default() }
    }
}

pub fn examine_against(
    context: &Context,
    reader: &mut Reader,
    listing: &TreeListing,
) -> Examination {
    let (files, package) = (&context.archive.files, context.package);
    let stated_top = package.map(|package| &package.label().top[..]);
    let top = stated_top.unwrap_or_else(|| find_top(files, listing));
    let mut findings = context.archive.findings.clone();
    let top_name = display(top);
    log::debug!("the top directory for commit {} is {top_name:?}", listing.commit.id);
    for finding in &mut findings {
        let name = finding.place.member.as_deref().map(|name| name.trim_start_matches("./"));
        let below = name.and_then(|name| name.strip_prefix(&top_name));
        finding.path = below.map(|below| listing.shown(below.trim_end_matches('/').as_bytes()));
        // Its line in an accept file should outlast the version in the top directory.
        if let (Some(fingerprint), Some(path)) = (&mut finding.fingerprint, &finding.path) {
            fingerprint.subject.clone_from(path);
        }
    }
    let placed = place_under(files, top, &mut findings);
    let Context { archive, ref clones, form, diff, .. } = *context;
    let settings = Settings { archive, clones, is_package: package.is_some(), form, diff };
    let compare = |reader: &mut Reader, placed| compare(&settings, reader, listing, placed);
    let comparison = match package {
        Some(package) => apply_rules(package, archive, reader, listing, placed, compare),
        None => single_out_manifests(context.packaging, listing, compare(reader, placed)),
    };

    findings.extend(unread_attributes(&comparison, listing));
    let Comparison { form, differences, explained, proven, skipped, unread, .. } = comparison;
    let submodule_commits = (!comparison.has_unchecked_submodule)
        .then(|| comparison.submodules.iter().map(|(_, node)| node.id).collect());
    if differences.len() > MAX_DIFFERENCES {
        let message = "only the first 500,000 differences are listed";
        findings.push(Finding::new(Code::TooManyFindings, message));
    }
    let shown = |paths: Vec<Vec<u8>>| paths.iter().map(|path| listing.shown(path)).collect();
    let mut explained: BTreeMap<String, Vec<String>> =
        explained.into_iter().map(|(reason, paths)| (reason.into(), shown(paths))).collect();
    let mut twin_of = context.trusted.twins(listing);
    let mut ranked = Vec::new();
    for difference in differences.into_iter().take(MAX_DIFFERENCES) {
        let extra =
            difference.in_archive.filter(|_| matches!(difference.kind, DifferenceKind::Extra));
        let twin = extra.and_then(|file| twin_of(file.name.strip_prefix(top)?, file));
        if twin.as_ref().is_some_and(|twin| twin.is_same) {
            explained.entry("--trust".into()).or_default().push(listing.shown(&difference.path));
        }
        ranked.extend(describe(context, reader, listing, difference, twin));
    }
    // Files that differ from their trusted twins share a rank, and keep this order within it.
    ranked.sort_by_key(|&(rank, _)| rank);
    findings.extend(ranked.into_iter().map(|(_, finding)| finding));
    point_out_look_alikes(&mut findings);
    let source = SourceInfo {
        commit: listing.commit.id.to_string(),
        clone: reader.repo().path().display().to_string(),
        has_other_clones: context.repos.len() > 1,
        found_by: None,
        tags: Vec::new(),
        path: display(listing.directory.strip_suffix(b"/").unwrap_or_default()),
        form: package.map_or_else(|| form.to_string(), |package| package.label().form.into()),
        explained,
    };
    let shortfall = match proven {
        _ if context.archive.is_partial || unread > 0 => {
            Some("part of the archive could not be read")
        }
        0 if files.is_empty() => Some("the archive is empty"),
        0 => Some("the archive shares no file with the commit"),
        _ => None,
    };
    let (source, commit) = (Some(source), Some(listing.commit.id));
    Examination { findings, source, commit, proven, skipped, submodule_commits, shortfall }
}

/// The finding on `difference`, and the rank that it has without regard to its `twin`.
fn describe(
    context: &Context,
    reader: &mut Reader,
    listing: &TreeListing,
    mut difference: Difference,
    twin: Option<Twin>,
) -> Option<(Rank, Finding)> {
    let digest = difference.in_archive.and_then(ArchiveFile::digest);
    let known = digest.filter(|digest| digest.is_known && digest.size <= MAX_KEPT_FILE);
    let blob = known.and_then(|digest| reader.blob(digest.id(listing.commit.id.kind())).ok());
    let content = digest
        .and_then(|digest| digest.content.as_deref())
        .or(blob.as_ref().map(|blob| &blob.data[..]));
    let own_rank = rank(&difference, content);
    if context.diff && matches!(difference.kind, DifferenceKind::Extra) {
        let old = match &twin {
            None => Some(("/dev/null", &b""[..])),
            Some(twin) if twin.is_same => None,
            Some(twin) => twin.content.as_deref().map(|content| (&*twin.origin, content)),
        };
        let name = format!("b/{}", listing.shown(&difference.path));
        let diff = old.zip(content).and_then(|(old, new)| unified_diff(old, (&name, new)));
        difference.diff = diff.filter(|diff| !diff.is_empty());
    }
    let mut finding = difference.into_finding(listing)?;
    finding.rank = (finding.class == Class::Mismatch).then_some(own_rank);
    if let Some(Twin { origin, is_same, .. }) = twin {
        let rank = if is_same { Rank::Trusted } else { Rank::UnlikeTrusted };
        let verb = if is_same { "has the bytes of" } else { "differs from" };
        finding.message += &format!(", and {verb} the trusted {}", printable(&origin));
        (finding.rank, finding.actual) = (Some(rank), Some(origin.into()));
        finding.remedy.take_if(|_| is_same);
    }
    Some((own_rank, finding))
}

/// One finding for all that hangs on attributes which cannot be read.
fn unread_attributes(comparison: &Comparison, listing: &TreeListing) -> Option<Finding> {
    if !comparison.lacks_attributes() {
        return None;
    }
    // Unexplained differences have no other finding, so this one must not depend on a known cause.
    let cause = Finding::of_errors(&comparison.attribute_errors);
    let mut finding = cause.unwrap_or_else(|| Finding::new(Code::MissingBlob, "it cannot be read"));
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
    Some(finding.needing_fingerprint())
}
