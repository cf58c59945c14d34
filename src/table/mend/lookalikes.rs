//! The commits of a clone that share a subject, a tree, their parents or a time.

use std::hash::BuildHasher;
use std::path::PathBuf;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::check::git_log;
use crate::jgit::CommitText;
use crate::repo::{Commit, IdSet, ObjectId, Reader};
use crate::table::columns::Fact;
use crate::table::conventions::first_line;

const INDEXED: [Fact; 5] =
    [Fact::Subject, Fact::Tree, Fact::Parents, Fact::AuthorTime, Fact::CommitterTime];

/// An index for each clone, which takes a walk of all its history once it is first needed.
#[derive(Default)]
pub(in crate::table) struct Lookalikes(FxHashMap<PathBuf, Index>);

#[derive(Default)]
struct Index {
    ids: Vec<ObjectId>,
    /// Sorted, each with the place of its commit.
    keys: Vec<(u64, usize)>,
}

impl Lookalikes {
    /// Those that share with `commit` whichever of `facts` the fewest do. It is among them.
    pub(super) fn of(
        &mut self,
        reader: &mut Reader<'_>,
        commit: &Commit,
        facts: impl Iterator<Item = Fact>,
    ) -> Vec<ObjectId> {
        let text = git_log::read_commit(commit);
        let wanted = Vec::from_iter(facts.filter_map(|fact| key(fact, commit, &text)));
        if wanted.is_empty() {
            return Vec::new();
        }
        let Index { ids, keys } =
            self.0.entry(reader.repo().path().into()).or_insert_with(|| Index::of(reader));
        let with_key = |key: u64| {
            let rest = &keys[keys.partition_point(|&(own, _)| own < key)..];
            &rest[..rest.partition_point(|&(own, _)| own == key)]
        };
        let fewest = wanted.into_iter().map(with_key).min_by_key(|found| found.len());
        fewest.into_iter().flatten().map(|&(_, at)| ids[at]).collect()
    }
}

impl Index {
    fn of(reader: &mut Reader<'_>) -> Self {
        let tips = Vec::from_iter(reader.repo().refs().into_iter().flat_map(|refs| refs.tips()));
        let tips = tips.into_iter().filter_map(|tip| reader.peel_to_commit(tip).ok()).collect();
        let Self { mut ids, mut keys } = Self::default();
        for commit in reader.ancestors(tips, &mut IdSet::default()).flatten() {
            let text = git_log::read_commit(&commit);
            let own = INDEXED.into_iter().filter_map(|fact| key(fact, &commit, &text));
            keys.extend(own.map(|key| (key, ids.len())));
            ids.push(commit.id);
        }
        keys.sort_unstable();
        Self { ids, keys }
    }
}

/// The same for two commits that agree in `fact`, if that can tie a row to its commit.
fn key(fact: Fact, commit: &Commit, text: &CommitText<'_>) -> Option<u64> {
    let hasher = FxBuildHasher;
    Some(match fact {
        Fact::Subject | Fact::Message => hasher.hash_one(first_line(text.message.as_deref().ok()?)),
        Fact::Tree => hasher.hash_one(commit.tree),
        Fact::Parents => hasher.hash_one(&commit.parents),
        Fact::AuthorTime => hasher.hash_one((fact, text.author.as_ref()?.time.seconds)),
        Fact::CommitterTime => hasher.hash_one((fact, text.committer.as_ref()?.time.seconds)),
        _ => return None,
    })
}
