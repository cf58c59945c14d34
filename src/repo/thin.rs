//! A *thin* clone has a list of all its server's branches and tags, and only some of what they
//! lead to.
//!
//! A check sees every listed ref, and each commit or tree that it then misses is noted. If nothing
//! was noted, it has read just what it would have read in a whole clone, and its result holds. If
//! anything was, its result means nothing, and the note says what to fetch.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gix::odb::pack::data::entry::Header;

use super::store::Pack;
use super::{
    IdMap, ObjectError, ObjectId, ObjectKind, Origin, Reader, RefTarget, Refs, RefsError,
    Repository,
};
use crate::parallel::lock;

/// The file that makes a clone thin. It holds what `git ls-remote` printed.
pub(crate) const REF_LIST: &str = "git-crosscheck-refs";
/// Where a thin clone keeps the `heads/` and `tags/` behind which it has every commit.
pub(crate) const HISTORY_REFS: &str = "refs/history/";

/// What a check missed in a thin clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Unfetched {
    /// The listed objects of tags, for the commit of each.
    pub tags: BTreeSet<ObjectId>,
    /// The commits of all branches and tags, without their trees.
    pub history: bool,
    pub trees: BTreeSet<ObjectId>,
    /// All commits and all trees.
    pub everything: bool,
}

impl Unfetched {
    pub fn add(&mut self, other: &Self) {
        self.tags.extend(&other.tags);
        self.history |= other.history;
        self.trees.extend(&other.trees);
        self.everything |= other.everything;
    }

    pub fn is_at_most_history(&self) -> bool {
        self.tags.is_empty() && self.trees.is_empty() && !self.everything
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What the list says of the objects that a thin clone lacks.
#[derive(Default)]
pub(super) struct Thin {
    /// For each object that a tag names or leads to, the listed one that brings it.
    tag_of: IdMap<ObjectId, ObjectId>,
    /// If so, no listed ref leads to a commit that the clone lacks.
    has_history: bool,
}

/// What a thin clone has beyond the whole one that takes its place.
pub(crate) struct Surplus {
    /// Those that hold blobs or trees which the whole one lacks, and no commit.
    pub packs: Vec<PathBuf>,
    /// Those that came with their trees, and that no ref of the whole one leads to.
    pub commits: BTreeSet<ObjectId>,
}

struct ListedRef {
    name: String,
    object: ObjectId,
    /// What `object` leads to, if it is an annotated tag, or else the same.
    target: ObjectId,
}

impl Repository {
    /// This thin clone, with the listed refs in place of its own. Each tag is on its target.
    /// `None` if it has just been replaced by a whole one.
    pub(crate) fn as_listed(&self) -> Option<Self> {
        let path = self.path().join(REF_LIST);
        let (mut thin, mut refs) = (Thin::default(), Refs::default());
        let listed = read_list(&path).map(|listed| {
            let fetched =
                self.refs().map(|own| own.moved(HISTORY_REFS, "refs/")).unwrap_or_default();
            thin.has_history = listed.iter().all(|one| fetched.id(&one.name) == Some(one.object));
            for ListedRef { name, object, target } in listed {
                refs.insert(name.as_bytes(), RefTarget::Object(target));
                refs.insert_peeled(target, target);
                if name.starts_with("refs/tags/") {
                    thin.tag_of.insert(object, object);
                    thin.tag_of.entry(target).or_insert(object);
                }
            }
            refs
        });
        if listed.is_err() && !path.exists() {
            return None;
        }
        // No result that holds has met the end of its history.
        let origin = Origin {
            path: self.origin.path.clone(),
            remote: self.origin.remote.clone(),
            is_shallow: false,
            ..*self.origin
        };
        Some(Self {
            origin: Arc::new(origin),
            refs: Arc::new(OnceLock::from(listed)),
            memo: Arc::default(),
            thin: Some(Arc::new(thin)),
            ..self.for_one_check()
        })
    }

    /// The same clone, with a note of its own of what is missed. It shares all else.
    pub(crate) fn for_one_check(&self) -> Self {
        Self {
            origin: self.origin.clone(),
            store: self.store.clone(),
            ref_storage: self.ref_storage.clone(),
            refs: self.refs.clone(),
            memo: self.memo.clone(),
            remotes: self.remotes.clone(),
            is_bare: self.is_bare,
            thin: self.thin.clone(),
            unfetched: Default::default(),
        }
    }

    pub(crate) fn is_thin(&self) -> bool {
        self.thin.is_some()
    }

    /// What was missed so far. Unless it is empty, nothing follows from what was read.
    pub(crate) fn unfetched(&self) -> Unfetched {
        lock(&self.unfetched).clone()
    }

    /// For a walk through all commits. False if the clone is too thin, so that it need not begin.
    pub(crate) fn require_history(&self) -> bool {
        let lacks_history = self.thin.as_ref().is_some_and(|thin| !thin.has_history);
        lock(&self.unfetched).history |= lacks_history;
        !lacks_history
    }

    /// For a search through all trees. False if the clone is thin, so that it need not begin.
    pub(crate) fn require_everything(&self) -> bool {
        lock(&self.unfetched).everything |= self.is_thin();
        !self.is_thin()
    }

    /// Git takes a commit in a partial clone to have all its ancestors, and never asks for them.
    /// So the commits of this thin clone must be fetched again, not copied.
    pub(crate) fn surplus_over(&self, whole: &Self) -> Surplus {
        let (mut own, whole) = (self.reader(1), whole.reader(1));
        let mut surplus = Surplus { packs: Vec::new(), commits: BTreeSet::new() };
        for pack in self.store.packs(0) {
            let mut lacking = pack.ids();
            lacking.retain(|&id| !whole.holds(id));
            if may_have_commits(&pack) {
                let is_with_tree = |&id: &ObjectId| {
                    own.commit(id).is_ok_and(|commit| own.has_at_hand(commit.tree))
                };
                surplus.commits.extend(lacking.into_iter().filter(is_with_tree));
            } else if !lacking.is_empty() {
                surplus.packs.push(pack.data.path().into());
            }
        }
        surplus
    }

    pub(super) fn note_missing(&self, id: ObjectId, kind: Option<ObjectKind>) {
        let Some(thin) = &self.thin else { return };
        let mut unfetched = lock(&self.unfetched);
        match (kind, thin.tag_of.get(&id)) {
            // A whole clone lacks it too, and a finding says so.
            (Some(ObjectKind::Blob), _) => {}
            (_, Some(&tag)) => drop(unfetched.tags.insert(tag)),
            (Some(ObjectKind::Tree), None) => drop(unfetched.trees.insert(id)),
            (_, None) => unfetched.history |= !thin.has_history,
        }
    }
}

#[allow(dead_code, reason = "for the checks of pins")]
impl Reader<'_> {
    /// What the ref with the object `id` leads to. A thin clone knows that from its list.
    pub fn target_of_ref(&mut self, id: ObjectId) -> Result<ObjectId, ObjectError> {
        if self.repo().is_thin() { Ok(id) } else { Ok(self.peel(id)?.0) }
    }

    /// Fails with each of the blobs that no clone has, so that one fetch can bring them all.
    pub fn require_blobs(
        &mut self,
        ids: impl IntoIterator<Item = ObjectId>,
    ) -> Result<(), Vec<ObjectError>> {
        let lack = |id| if self.holds(id) { None } else { self.blob(id).err() };
        let errors = Vec::from_iter(ids.into_iter().filter_map(lack));
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}

/// A delta has its base in the same pack, so the headers tell.
fn may_have_commits(pack: &Pack) -> bool {
    let header = |id| Some(pack.data.entry(pack.offset_of(id)?).ok()?.header);
    pack.ids().into_iter().any(|id| matches!(header(id), Some(Header::Commit | Header::Tag) | None))
}

/// The hash of the repository whose list is at `path`, unless that is empty or cannot be read.
pub(crate) fn hash_of_list(path: &Path) -> Option<gix::hash::Kind> {
    Some(read_list(path).ok()?.first()?.object.kind())
}

fn read_list(path: &Path) -> Result<Vec<ListedRef>, RefsError> {
    let error = |why: &dyn std::fmt::Display| RefsError(format!("{}: {why}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|why| error(&why))?;
    parse_list(&text).ok_or_else(|| error(&"it is no list of branches and tags"))
}

fn parse_list(text: &str) -> Option<Vec<ListedRef>> {
    let mut refs = Vec::<ListedRef>::new();
    for line in text.split_inclusive('\n') {
        let (id, name) = line.strip_suffix('\n')?.split_once('\t')?;
        let id = ObjectId::from_hex(id.as_bytes()).ok()?;
        if let Some(name) = name.strip_suffix("^{}") {
            refs.last_mut().filter(|tag| tag.name == name)?.target = id;
        } else if super::upstream::is_branch_or_tag(name) {
            // A whole clone could have no ref of another name.
            gix::validate::reference::name(name.into()).ok()?;
            refs.push(ListedRef { name: name.into(), object: id, target: id });
        } else {
            return None;
        }
    }
    Some(refs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_whole_or_not_at_all() {
        let [a, b] = ["a", "b"].map(|digit| digit.repeat(40));
        let tag = parse_list(&format!("{a}\trefs/tags/v1\n{b}\trefs/tags/v1^{{}}\n")).unwrap();
        assert_eq!([tag[0].object.to_string(), tag[0].target.to_string()], [a.clone(), b]);
        for rest in [
            "refs/tags/cut",
            "refs/pull/1/head\n",
            "refs/tags/a:b\n",
            "refs/tags/*\n",
            "refs/tags/v1^{}\n",
        ] {
            assert!(parse_list(&format!("{a}\t{rest}")).is_none(), "{rest}");
        }
    }
}
