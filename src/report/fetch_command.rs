//! The one command that fetches all that a run lacked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::finding::remedy::Fetch;
use crate::finding::{Finding, Lack, Origin, Want};
use crate::text::shell_word;

/// More than this would no longer read as one command.
const MAX_WANTS_ON_A_LINE: usize = 8;

/// Each as `git fetch` takes it. A branch goes to where `git clone` would have put it, and any other
/// ref under its own name.
pub(super) fn wants<'a>(lacks: impl IntoIterator<Item = &'a Lack>) -> Vec<String> {
    let word = |lack: &Lack| match &lack.want {
        Want::Blob(id) | Want::Object(id) => id.to_string(),
        Want::Ref(name) => {
            match name.strip_prefix("refs/heads/").zip(lack.origin.remote.as_ref()) {
                Some((branch, remote)) => format!("+{name}:refs/remotes/{remote}/{branch}"),
                None => format!("{name}:{name}"),
            }
        }
    };
    BTreeSet::from_iter(lacks.into_iter().map(word)).into_iter().collect()
}

/// Builds the command, and makes it the remedy of each finding that it would settle.
pub(crate) fn suggest(findings: &mut [Finding]) -> Option<Arc<str>> {
    let command = command_for(findings.iter().flat_map(|finding| &finding.lacks), None)?;
    for finding in findings.iter_mut().filter(|finding| can_be_fetched(&finding.lacks)) {
        finding.remedy = Some(Fetch::Missing(command.clone()).into());
    }
    Some(command)
}

pub(super) fn can_be_fetched(lacks: &[Lack]) -> bool {
    lacks.iter().any(|lack| lack.origin.remote.is_some())
}

/// `lister` prints the wants, for a list that is too long for a command line.
pub(super) fn command_for<'a>(
    lacks: impl Iterator<Item = &'a Lack>,
    lister: Option<&str>,
) -> Option<Arc<str>> {
    let mut by_clone: BTreeMap<&Arc<Origin>, Vec<&Lack>> = BTreeMap::new();
    for lack in lacks {
        by_clone.entry(&lack.origin).or_default().push(lack);
    }
    // One clone's remote would refuse another's ids, and the lister prints those of all.
    let lister = lister.filter(|_| by_clone.len() == 1);
    let wanted_by_each = by_clone.values().map(|lacks| wants(lacks.iter().copied()).len());
    let can_name_ids =
        wanted_by_each.sum::<usize>() == wants(by_clone.values().flatten().copied()).len();
    let for_one = |(origin, lacks): (_, Vec<_>)| command(origin, &lacks, lister, can_name_ids);
    let commands = Vec::from_iter(by_clone.into_iter().filter_map(for_one));
    (!commands.is_empty()).then(|| commands.join(" && ").into())
}

fn command(
    origin: &Arc<Origin>,
    lacks: &[&Lack],
    lister: Option<&str>,
    can_name_ids: bool,
) -> Option<String> {
    let remote = shell_word(origin.remote.as_deref()?);
    let place = if origin.is_from_environment { "--git-dir" } else { "-C" };
    let git = format!("git {place} {}", shell_word(&origin.path.to_string_lossy()));
    let only_blobs = lacks.iter().all(|lack| lack.blob().is_some());
    let needs_history = origin.is_shallow && !only_blobs;

    let wants = wants(lacks.iter().copied());
    let fits_a_line = can_name_ids && wants.len() <= MAX_WANTS_ON_A_LINE;
    let lister = lister.filter(|_| !fits_a_line);
    let names_wants = fits_a_line || lister.is_some();
    // Plain negotiation leaves out whatever the commits that a partial clone has lead to.
    let fetch = match origin.is_partial {
        true if only_blobs && names_wants => "-c fetch.negotiationAlgorithm=noop fetch",
        true => "fetch --refetch --no-filter",
        false if needs_history => "fetch --unshallow",
        false => "fetch",
    };
    let naming = |wants: &[String]| {
        let words: Vec<_> = wants.iter().map(|want| shell_word(want)).collect();
        format!("{git} {fetch} {remote} {}", words.join(" "))
    };
    let fetch = match lister {
        Some(lister) => format!("{lister} | {git} {fetch} --stdin {remote}"),
        None if fits_a_line => naming(&wants),
        None => naming(&self::wants(&whole_namespaces(origin, lacks))),
    };
    // As part of the other fetch, this would make the server leave out the oldest commits' files.
    Some(match origin.is_partial && needs_history {
        true => format!("{git} fetch --unshallow {remote} && {fetch}"),
        false => fetch,
    })
}

/// What stands in for too many wants. A bare or single-branch clone would not fetch it by itself.
fn whole_namespaces(origin: &Arc<Origin>, lacks: &[&Lack]) -> Vec<Lack> {
    let namespace = |lack: &&Lack| {
        let Want::Ref(want) = &lack.want else { return None };
        let (name, _) = want.strip_prefix("refs/")?.split_once('/')?;
        Lack::of_ref(origin, &format!("refs/{name}/*"))
    };
    Lack::of_branches_and_tags(origin).chain(lacks.iter().filter_map(namespace)).collect()
}
