//! A clone's tags by version and by commit. Thousands of packages may come from one repository,
//! each with its own tag, and none of them should have to read all tags.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::{TAGS, meaning, project_in, tokens, versions_of_tag};
use crate::git::tags_at;
use crate::parallel::lock;
use crate::repo::{IdMap, ObjectId, RefsError, Repository};
use crate::source::package::Versioning;

/// A report names at most this many tags of a commit.
pub const MAX_TAGS_SHOWN: usize = 100;

#[derive(Default)]
struct TagIndex {
    /// One for each [`Versioning`] by its name, and one for archives that have none.
    by_version: Mutex<FxHashMap<Option<&'static str>, Arc<ByVersion>>>,
    by_commit: OnceLock<IdMap<ObjectId, Vec<String>>>,
    was_asked_for_commit: AtomicBool,
}

type ByVersion = FxHashMap<Vec<String>, Spellings>;

/// The tags of one version.
#[derive(Default)]
struct Spellings {
    plain: ByProject,
    /// Those with a further word, as `1.2-npm`.
    with_suffix: ByProject,
}

/// Tags by the words before their version, the last word first.
type ByProject = BTreeMap<Vec<String>, Vec<Tag>>;

#[derive(Clone)]
struct Tag {
    name: String,
    object: ObjectId,
    /// The version that the ecosystem reads in all from its first number on, if that is one.
    normal: Option<String>,
}

/// How a tag has a version, the closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    Plain,
    /// With a further word, as `1.2-src`.
    WithSuffix,
    /// The ecosystem takes it for another version, as npm does `1.2.0-0` and `1.2.0-canary`. Such a
    /// tag may lead to a manifest of the version, but cannot stand in for one.
    OtherVersion,
}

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
    pub closeness: Closeness,
    pub naming: Naming,
    pub name: String,
    pub object: ObjectId,
}

/// The tags of `repo` that spell `version`, of which `own` is the ecosystem's normal spelling.
/// Beside a tag with the very name of `project`, those of other projects are left out.
pub fn spellings(
    repo: &Repository,
    project: &[&str],
    version: &[&str],
    own: Option<(Versioning, &str)>,
) -> Vec<Spelling> {
    let (versioning, normal) = own.unzip();
    let by_version = lock(&repo.memo::<TagIndex>().by_version)
        .entry(versioning.map(|versioning| versioning.name))
        .or_insert_with(|| Arc::new(index_versions(repo, versioning)))
        .clone();
    let Some(all) = by_version.get(&owned(version.iter())) else { return Vec::new() };
    let project = owned(project.iter().rev());
    let mut found = Vec::new();
    for (closeness, tags) in
        [(Closeness::Plain, &all.plain), (Closeness::WithSuffix, &all.with_suffix)]
    {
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
            for Tag { name, object, normal: read } in tags[key].iter().cloned() {
                let is_other = read
                    .zip(normal)
                    .is_some_and(|(read, normal)| without_build(&read) != without_build(normal));
                let closeness = if is_other { Closeness::OtherVersion } else { closeness };
                found.push(Spelling { closeness, naming, name, object });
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

fn index_versions(repo: &Repository, versioning: Option<Versioning>) -> ByVersion {
    let mut by_version = ByVersion::default();
    for (name, object) in repo.refs().into_iter().flat_map(|refs| refs.under(TAGS)) {
        let name = &name[TAGS.len()..];
        let words = tokens(name);
        for version in versions_of_tag(&words) {
            let project = owned(project_in(&words[..version.start]).iter().rev());
            let text = &name[words[version.start].offset..];
            let normal = versioning.and_then(|versioning| (versioning.normal)(text));
            let has_suffix = version.end < words.len();
            let mut keys = BTreeSet::from([owned(meaning(&words[version]).iter())]);
            // `3.0-preview7` is 3.0rc7 to Python.
            let respelled = normal.as_deref().filter(|_| !has_suffix).map(tokens);
            keys.extend(respelled.map(|words| owned(meaning(&words).iter())));
            for key in keys {
                let all = by_version.entry(key).or_default();
                let tags = if has_suffix { &mut all.with_suffix } else { &mut all.plain };
                let tag = Tag { name: name.into(), object, normal: normal.clone() };
                tags.entry(project.clone()).or_default().push(tag);
            }
        }
    }
    by_version
}

fn without_build(version: &str) -> &str {
    version.split('+').next().unwrap_or_default()
}

fn owned<'a>(words: impl Iterator<Item = &'a &'a str>) -> Vec<String> {
    words.map(|&word| word.into()).collect()
}
