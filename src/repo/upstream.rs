//! Which refs of a clone are the branches and tags of one repository on a server, its *upstream*.
//!
//! A clone may also hold the refs of forks and of pull requests, and its user's own branches.
//! Anyone can put a commit on those, so they vouch for nothing.

use std::sync::{Arc, OnceLock};

use super::{IdSet, ObjectId, Origin, Refs, RefsError, Remote, Repository};

/// Where `--fetch` keeps the server's `heads/` and `tags/` in a clone that it did not make.
pub(crate) const FETCHED_REFS: &str = "refs/crosscheck/";
const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";
/// People fetch pull requests to `refs/remotes/REMOTE/WORD/NUMBER`, also with no refspec on record.
const WORDS_FOR_REQUESTS: [&str; 5] = ["pr", "pull", "mr", "merge-requests", "changes"];

/// What is known of where a clone's refs came from.
pub(crate) enum Upstream<'a> {
    /// `--fetch` made the clone, so its branches and tags are the server's.
    Mirrored,
    /// `--fetch` has put them under [`FETCHED_REFS`].
    Fetched,
    /// These remotes are the repository. Any other is a stranger's.
    Remotes(Vec<&'a str>),
}

impl Repository {
    /// This clone with no refs but the branches and tags of `upstream`.
    pub(crate) fn as_clone_of(&self, upstream: &Upstream) -> Self {
        let mut origin = Origin {
            path: self.origin.path.clone(),
            remote: self.origin.remote.clone(),
            ..*self.origin
        };
        if let Upstream::Remotes(names) = upstream
            && let Some(name) = names.iter().find(|name| !name.starts_with('-'))
        {
            origin.remote = Some((*name).into());
        }
        Self {
            origin: Arc::new(origin),
            refs: Arc::new(OnceLock::from(self.refs_of(upstream))),
            memo: Arc::default(),
            ..self.for_one_check()
        }
    }

    fn refs_of(&self, upstream: &Upstream) -> Result<Refs, RefsError> {
        let all = self.refs()?;
        let mut refs = match upstream {
            Upstream::Mirrored => all.filtered(is_branch_or_tag),
            Upstream::Fetched => all.moved(FETCHED_REFS, "refs/"),
            Upstream::Remotes(names) => self.refs_of_remotes(all, names),
        };
        // It vouches for nothing, but says which branch to search first.
        if let Some(head) = all.target("HEAD") {
            refs.insert(b"HEAD", head.clone());
        }
        Ok(refs)
    }

    /// Whether `--fetch` has put any ref under [`FETCHED_REFS`].
    pub(crate) fn has_fetched_refs(&self) -> bool {
        self.refs().is_ok_and(|refs| refs.under(FETCHED_REFS).next().is_some())
    }

    fn refs_of_remotes(&self, all: &Refs, names: &[&str]) -> Refs {
        let is_upstream = |remote: &Remote| names.contains(&&*remote.name);
        let mut of_user = Remote::all_of_user();
        of_user.retain(|added| self.remotes.iter().any(|remote| remote.name == added.name));
        let may_be_foreign = |name: &str| {
            self.remotes.iter().chain(&of_user).any(|remote| {
                let mut sources = remote.refspecs.iter().filter_map(|spec| spec.source_of(name));
                sources.any(|source| !is_upstream(remote) || !is_branch_or_tag(&source))
            })
        };
        let is_tracking = |name: &str| {
            let branch = |remote: &&str| {
                name.strip_prefix("refs/remotes/")?.strip_prefix(remote)?.strip_prefix('/')
            };
            names.iter().filter_map(branch).any(|branch| !is_request(branch))
                && !may_be_foreign(name)
        };
        let has_tracking = all.under("refs/remotes/").any(|(name, _)| is_tracking(name));
        let has_strangers = !self.remotes.iter().all(is_upstream);
        // `git clone --bare` puts the server's branches where other clones have their user's.
        let has_branches_in_place =
            !has_tracking && (!has_strangers || self.is_bare && names.contains(&"origin"));
        let mut refs = all.filtered(|name| {
            let is_in_place =
                name.starts_with(TAGS) || has_branches_in_place && name.starts_with(BRANCHES);
            is_tracking(name) || is_in_place && !may_be_foreign(name)
        });
        // A remote that was removed from a working clone leaves its tags behind, and no other trace.
        refs.may_have_foreign_tags = has_tracking;
        if has_strangers {
            self.remove_tags_off_the_branches(&mut refs);
        }
        refs
    }

    /// Whether a ref of this clone can vouch for `commit`, if one leads to it.
    pub(crate) fn may_vouch_for(&self, commit: ObjectId) -> bool {
        #[derive(Default)]
        struct OnBranches(OnceLock<IdSet>);
        let Some(refs) = self.refs().ok().filter(|refs| refs.may_have_foreign_tags) else {
            return true;
        };
        self.memo::<OnBranches>().0.get_or_init(|| self.commits_on_branches(refs)).contains(&commit)
    }

    fn commits_on_branches(&self, refs: &Refs) -> IdSet {
        let branches = refs.under("refs/").filter(|(name, _)| !name.starts_with(TAGS));
        let mut reached = IdSet::default();
        self.reader(1).ancestors(branches.map(|(_, id)| id).collect(), &mut reached).for_each(drop);
        reached
    }

    /// Git puts the tags of all remotes in one place, and does not record whose each is.
    fn remove_tags_off_the_branches(&self, refs: &mut Refs) {
        let (mut reader, reached) = (self.reader(1), self.commits_on_branches(refs));
        let mut is_off = |id| !reader.peel_to_commit(id).is_ok_and(|id| reached.contains(&id));
        let off = refs.under(TAGS).filter(|&(_, id)| is_off(id));
        for name in Vec::from_iter(off.map(|(name, _)| name.to_owned())) {
            refs.remove(name.as_bytes());
        }
    }

    /// Whether a quick look shows that the clone has lost something: a pack, a ref, or its object.
    pub(crate) fn looks_damaged(&self) -> bool {
        let (Ok(refs), mut reader) = (self.refs(), self.reader(1)) else { return true };
        !refs.are_all_readable()
            || refs.under("refs/").any(|(_, id)| reader.peel(id).is_err())
            || self.store.damage_that_hides_objects().is_some()
    }
}

pub(super) fn is_branch_or_tag(name: &str) -> bool {
    name.starts_with(BRANCHES) || name.starts_with(TAGS)
}

fn is_request(branch: &str) -> bool {
    let mut parts = branch.split('/');
    parts.next().is_some_and(|word| WORDS_FOR_REQUESTS.contains(&word))
        && parts.next().is_some_and(|number| number.parse::<u64>().is_ok())
}
