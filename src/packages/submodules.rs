//! From the path of a submodule to its URL and its commit.

use gix::bstr::ByteSlice;

use crate::clones::{CloneFinder, RepoUrl, Wanted};
use crate::finding::Finding;
use crate::repo::{IdSet, ObjectError, ObjectId, Reader, Repository};

/// As deep as `source` follows them.
const MAX_DEPTH: usize = 16;

/// The repository and the commit of the submodule at `path`, which may lie in other submodules, if there is a
/// clone with its commit. Otherwise `wanted` gains what to fetch next.
pub fn find(
    finder: &CloneFinder,
    (mut url, mut commit): (RepoUrl, ObjectId),
    mut path: &str,
    wanted: &mut Wanted,
) -> Option<(RepoUrl, ObjectId)> {
    for _ in 0..MAX_DEPTH {
        let Ok(Some(clone)) = finder.open_to_vouch(&url) else {
            wanted.entry(url).or_default().refs = true;
            return None;
        };
        let mut reader = clone.reader(1);
        if !reader.has(commit) {
            // Its parent pins it, so it needs no ref. Not every server gives a commit by its id.
            let wants = wanted.entry(url).or_default();
            wants.refs = true;
            wants.commits.insert(commit);
            return None;
        } else if clone.is_thin()
            && let Ok(found) = reader.commit(commit)
            && !reader.has(found.tree)
        {
            // It came with the history that another package needed.
            wanted.entry(url).or_default().unfetched.trees.insert(found.tree);
            return None;
        } else if path.is_empty() {
            return Some((url, commit));
        }
        match first_submodule(&mut reader, commit, path) {
            Ok(found) => {
                let (address, id, rest) = found?;
                (url, commit, path) = (url.of_submodule(&address)?, id, rest);
            }
            Err(error) => {
                match error {
                    ObjectError::Missing { id, kind: Some(gix::objs::Kind::Blob), .. } => {
                        wanted.entry(url).or_default().blobs.insert(id);
                    }
                    ObjectError::Damaged { .. } => wanted.entry(url).or_default().anew = true,
                    _ => {}
                }
                return None;
            }
        }
    }
    None
}

/// A blob that no clone has is reported as lacking in the package's own, whose server may never
/// have had it. This lays those in `commit` of a submodule to `clone` instead.
pub fn claim_blobs(findings: &mut [Finding], clone: &Repository, commit: ObjectId) {
    let lacks = findings.iter_mut().flat_map(|finding| &mut finding.lacks);
    let lacks = Vec::from_iter(lacks.filter(|lack| lack.blob().is_some()));
    let (mut reader, mut ids) = (clone.reader(1), IdSet::default());
    if !lacks.is_empty()
        && let Ok(commit) = reader.commit(commit)
    {
        // A tree that cannot be read has its own finding.
        let _ = reader.walk(commit.tree, |_, node| ids.insert(node.id));
    }
    for lack in lacks {
        if lack.blob().is_some_and(|id| ids.contains(&id)) {
            lack.origin = clone.origin().clone();
        }
    }
}

/// The `url` and the commit of the submodule that `path` starts with, and the rest of `path`.
fn first_submodule<'a>(
    reader: &mut Reader,
    commit: ObjectId,
    path: &'a str,
) -> Result<Option<(String, ObjectId, &'a str)>, ObjectError> {
    let tree = reader.commit(commit)?.tree;
    let Some(file) = reader.node_at(tree, b".gitmodules")? else { return Ok(None) };
    let blob = reader.blob(file.id)?;
    let Ok(config) = blob.data.to_str_lossy().parse::<gix::config::File>() else { return Ok(None) };
    for section in config.sections_by_name("submodule").into_iter().flatten() {
        let [own, url] =
            ["path", "url"].map(|key| section.value(key).map(|value| value.to_string()));
        if let (Some(own), Some(url)) = (own, url)
            && let Some(rest) = path.strip_prefix(&own)
            && (rest.is_empty() || rest.starts_with('/'))
            && let Some(node) = reader.node_at(tree, own.as_bytes())?
        {
            return Ok(Some((url, node.id, rest.trim_start_matches('/'))));
        }
    }
    Ok(None)
}
