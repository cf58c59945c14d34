//! A clone's tags by version and by commit. Thousands of packages may come from one repository,
//! each with its own tag, and none of them should have to read all tags.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::{TAGS, meaning, project_in, tokens, versions_of_tag};
use crate::git::tags_at;
use crate::repo::{IdMap, ObjectId, RefsError, Repository};

/// A report names at most this many tags of a commit.
pub const MAX_TAGS_SHOWN: usize = 100;

#[derive(Default)]
struct TagIndex {
    by_version: OnceLock<FxHashMap<Vec<String>, Spellings>>,
    by_commit: OnceLock<IdMap<ObjectId, Vec<String>>>,
    was_asked_for_commit: AtomicBool,
}

/// The tags of one version.
#[derive(Default)]
struct Spellings {
    plain: ByProject,
    /// Those with a further word, as `1.2-npm`.
    with_suffix: ByProject,
}

/// Each tag's name and object, by the words before its version, the last word first.
type ByProject = BTreeMap<Vec<String>, Vec<(String, ObjectId)>>;

/// What the words before a tag's version name, the likeliest to be the project's own tag first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// The project, or something of which one name ends in the other.
    Own,
    Unnamed,
    /// Something else, as in a repository of many packages.
    Other,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Spelling {
    pub has_suffix: bool,
    pub naming: Naming,
    pub name: String,
    pub object: ObjectId,
}

/// The tags of `repo` that spell `version`. Beside a tag with the very name of `project`, those of
/// other projects are left out.
pub fn spellings(repo: &Repository, project: &[&str], version: &[&str]) -> Vec<Spelling> {
    let index = repo.memo::<TagIndex>();
    let by_version = index.by_version.get_or_init(|| index_versions(repo));
    let Some(all) = by_version.get(&owned(version.iter())) else { return Vec::new() };
    let project = owned(project.iter().rev());
    let mut found = Vec::new();
    for (has_suffix, tags) in [(false, &all.plain), (true, &all.with_suffix)] {
        let longer = tags.range(project.clone()..).take_while(|(key, _)| key.starts_with(&project));
        let shorter = (0..project.len()).filter_map(|len| tags.get_key_value(&project[..len]));
        let related = BTreeSet::from_iter(longer.chain(shorter).map(|(key, _)| key));
        let has_own_tag = !project.is_empty() && tags.contains_key(&project);
        let keys = if has_own_tag { related.clone() } else { tags.keys().collect() };
        for key in keys {
            let naming = match key[..] {
                [] => Naming::Unnamed,
                _ if related.contains(key) => Naming::Own,
                _ => Naming::Other,
            };
            for (name, object) in tags[key].iter().cloned() {
                found.push(Spelling { has_suffix, naming, name, object });
            }
        }
    }
    found
}

/// The names of the first [`MAX_TAGS_SHOWN`] tags that lead to `commit`.
pub fn tags_on(repo: &Repository, commit: ObjectId) -> Result<Vec<String>, RefsError> {
    let (index, mut reader) = (repo.memo::<TagIndex>(), repo.reader(1));
    // One answer takes less than the index, which reads the object of every tag.
    if !index.was_asked_for_commit.swap(true, Ordering::Relaxed) {
        return Ok(tags_at(&mut reader, commit)?.into_iter().take(MAX_TAGS_SHOWN).collect());
    }
    let refs = repo.refs()?;
    let by_commit = index.by_commit.get_or_init(|| {
        let mut by_commit = IdMap::<_, Vec<_>>::default();
        for (name, id) in refs.under(TAGS) {
            // The tags of a thin clone are on their targets, most of which it has no need of.
            let peeled = if repo.is_thin() { None } else { reader.peel(id).ok() };
            let target = peeled.map_or(id, |(target, _)| target);
            if target == id || refs.may_peel_to(id, target) {
                by_commit.entry(target).or_default().push(name[TAGS.len()..].to_owned());
            }
        }
        by_commit
    });
    Ok(by_commit.get(&commit).into_iter().flatten().take(MAX_TAGS_SHOWN).cloned().collect())
}

fn index_versions(repo: &Repository) -> FxHashMap<Vec<String>, Spellings> {
    let mut by_version = FxHashMap::<_, Spellings>::default();
    for (tag, id) in repo.refs().into_iter().flat_map(|refs| refs.under(TAGS)) {
        let tag = &tag[TAGS.len()..];
        let tokens = tokens(tag);
        for version in versions_of_tag(&tokens) {
            let project = owned(project_in(&tokens[..version.start]).iter().rev());
            let has_suffix = version.end < tokens.len();
            let all = by_version.entry(owned(meaning(&tokens[version]).iter())).or_default();
            let tags = if has_suffix { &mut all.with_suffix } else { &mut all.plain };
            tags.entry(project).or_default().push((tag.to_owned(), id));
        }
    }
    by_version
}

fn owned<'a>(words: impl Iterator<Item = &'a &'a str>) -> Vec<String> {
    words.map(|&word| word.into()).collect()
}
