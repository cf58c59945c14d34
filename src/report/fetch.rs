//! The one command that fetches all that a run lacked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::finding::{Finding, Lack};
use crate::repo::{ObjectKind, Origin};
use crate::text::shell_word;

/// More than this would no longer read as one command.
const MAX_WANTS_ON_A_LINE: usize = 8;

pub(super) fn wants<'a>(lacks: impl IntoIterator<Item = &'a Lack>) -> Vec<&'a str> {
    let wants: BTreeSet<_> = lacks.into_iter().map(|lack| lack.want.as_str()).collect();
    wants.into_iter().collect()
}

/// Builds the command, and makes it the hint of each finding that it would settle.
pub(super) fn suggest(findings: &mut [Finding], lister: Option<&str>) -> Option<Arc<str>> {
    let mut by_clone: BTreeMap<&Origin, Vec<&Lack>> = BTreeMap::new();
    for lack in findings.iter().flat_map(|finding| &finding.lacks) {
        by_clone.entry(&lack.origin).or_default().push(lack);
    }
    // The lister prints what all clones lack, and one clone's remote would refuse another's ids.
    let lister = lister.filter(|_| by_clone.len() == 1);
    let commands: Vec<_> =
        by_clone.iter().filter_map(|(origin, lacks)| command(origin, lacks, lister)).collect();
    if commands.is_empty() {
        return None;
    }
    let command = commands.join(" && ");
    let hint: Arc<str> = format!("fetch what is missing: {command}").into();
    for finding in findings.iter_mut().filter(|finding| !finding.lacks.is_empty()) {
        finding.hint = Some(hint.clone());
    }
    Some(command.into())
}

fn command(origin: &Origin, lacks: &[&Lack], lister: Option<&str>) -> Option<String> {
    let remote = shell_word(origin.remote.as_deref()?);
    let only_blobs = lacks.iter().all(|lack| lack.kind == Some(ObjectKind::Blob));
    let mut git = format!("git -C {}", shell_word(&origin.path.to_string_lossy()));
    if origin.is_partial {
        // Otherwise the server leaves out whatever the commits that we have lead to.
        git += " -c fetch.negotiationAlgorithm=noop";
    }
    git += " fetch";
    if origin.is_shallow && !only_blobs {
        git += " --unshallow";
    }
    let wants = wants(lacks.iter().copied());
    let fits_a_line = wants.len() <= MAX_WANTS_ON_A_LINE;
    if !fits_a_line && lister.is_none() {
        let unfiltered = if origin.is_partial { " --refetch --no-filter" } else { "" };
        return Some(format!("{git}{unfiltered} --tags {remote}"));
    }
    if origin.is_partial && !only_blobs {
        git += " --no-filter";
    }
    Some(match lister {
        Some(lister) if !fits_a_line => format!("{lister} | {git} --stdin {remote}"),
        _ => wants
            .into_iter()
            .fold(format!("{git} {remote}"), |command, want| command + " " + &shell_word(want)),
    })
}
