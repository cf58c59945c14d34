//! Resolves names such as `v1^{}` or `main~3` through hashed objects alone.

use gix::hash::Prefix;

use super::{ObjectError, ObjectId, ObjectKind, Reader, Refs, RefsError};
use crate::text::quoted;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum RevisionError {
    #[error("the clone has no revision {}", quoted(.0))]
    Unknown(String),
    #[error("{} abbreviates several objects; give more digits", quoted(.0))]
    Ambiguous(String),
    #[error("{} is not a revision; use an id or a ref, with ~N, ^N or ^{{}} after it", quoted(.0))]
    Unsupported(String),
    #[error(transparent)]
    Object(#[from] ObjectError),
    #[error(transparent)]
    Refs(#[from] RefsError),
}

/// A revision, cut where its name ends and the steps from there begin.
pub(crate) struct Revision<'a> {
    whole: &'a str,
    pub name: &'a str,
    steps: &'a str,
}

impl<'a> Revision<'a> {
    pub fn new(whole: &'a str) -> Self {
        let (name, steps) = whole.split_at(whole.find(['~', '^']).unwrap_or(whole.len()));
        Self { whole, name: if name == "@" { "HEAD" } else { name }, steps }
    }
}

impl Refs {
    /// The ref that Git means by `name`, then the remotes' copies of that branch. The list stops at
    /// an unreadable ref, for which no later one may stand in.
    pub fn expand(&self, name: &str) -> Vec<String> {
        let mut names = self.meanings(name);
        names.truncate(names.iter().take_while(|name| self.id(name).is_some()).count());
        names
    }

    fn meanings(&self, name: &str) -> Vec<String> {
        let may_exist = |name: &String| self.try_id(name) != Ok(None);
        let in_git = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"]
            .map(|prefix| format!("{prefix}{name}"))
            .into_iter()
            .chain([format!("refs/remotes/{name}/HEAD")])
            .find(may_exist);
        let branch = (in_git.as_deref().and_then(|full| full.strip_prefix("refs/heads/")))
            .or(name.strip_prefix("refs/heads/"))
            .or(name.strip_prefix("heads/"))
            .or((!name.starts_with("refs/")).then_some(name));
        let copies = branch.map(|branch| self.tracking(branch)).unwrap_or_default();
        in_git.into_iter().chain(copies.into_iter().filter(may_exist)).collect()
    }
}

impl Reader<'_> {
    /// The object that `revision` names. A full id is returned even if the clone lacks it.
    pub fn resolve(&mut self, revision: &str) -> Result<ObjectId, RevisionError> {
        let revision = Revision::new(revision);
        let start = self.resolve_name(revision.name)?;
        self.follow_steps(start, &revision)
    }

    pub fn resolve_commit(&mut self, revision: &str) -> Result<ObjectId, RevisionError> {
        let id = self.resolve(revision)?;
        Ok(self.peel_to_commit(id)?)
    }

    pub fn peel_to_commit(&mut self, id: ObjectId) -> Result<ObjectId, ObjectError> {
        match self.peel(id) {
            Ok((id, _)) | Err(ObjectError::Missing { id, .. }) => Ok(self.commit(id)?.id),
            Err(error) => Err(error),
        }
    }

    /// The commits whose ids start with the hex digits of `abbreviation`.
    pub fn commits_starting_with(&mut self, abbreviation: &str) -> Vec<ObjectId> {
        let mut ids = self.objects_starting_with(abbreviation);
        ids.retain(|&id| self.commit(id).is_ok());
        ids
    }

    fn objects_starting_with(&self, abbreviation: &str) -> Vec<ObjectId> {
        let fits = |prefix: &Prefix| prefix.hex_len() <= self.repo().hash_kind().len_in_hex();
        let Some(prefix) = Prefix::from_hex(abbreviation).ok().filter(fits) else {
            return Vec::new();
        };
        let store = &self.repo().store;
        let mut ids = store.ids_starting_with(prefix);
        if ids.is_empty() {
            // `git gc` may have packed it since the clone was opened.
            store.find_new_packs();
            ids = store.ids_starting_with(prefix);
        }
        Vec::from_iter(ids)
    }

    fn resolve_name(&mut self, name: &str) -> Result<ObjectId, RevisionError> {
        if let Ok(id) = ObjectId::from_hex(name.as_bytes())
            && name.len() >= self.repo().hash_kind().len_in_hex()
        {
            return Ok(id);
        }
        if name.contains(':') || name.contains("@{") {
            return Err(RevisionError::Unsupported(name.into()));
        }
        let refs = self.repo().refs()?;
        if let Some(full_name) = refs.meanings(name).first()
            && let Some(id) = refs.try_id(full_name)?
        {
            return Ok(id);
        }
        // `git describe` ends in `-g` and an abbreviation.
        let abbreviation = name.rsplit_once("-g").map_or(name, |(_, abbreviation)| abbreviation);
        let mut ids = self.objects_starting_with(abbreviation);
        if ids.len() > 1 {
            ids = self.commits_starting_with(abbreviation);
            if ids.len() != 1 {
                return Err(RevisionError::Ambiguous(name.into()));
            }
        }
        ids.pop().ok_or_else(|| RevisionError::Unknown(name.into()))
    }

    /// Takes the steps of `revision` from `id`, which stands in for its name.
    pub fn follow_steps(
        &mut self,
        mut id: ObjectId,
        revision: &Revision<'_>,
    ) -> Result<ObjectId, RevisionError> {
        let unsupported = || RevisionError::Unsupported(revision.whole.into());
        let mut steps = revision.steps;
        while let Some((operator, rest)) = steps.split_at_checked(1) {
            let (argument, rest) = rest.split_at(rest.find(['~', '^']).unwrap_or(rest.len()));
            steps = rest;
            let digits = if argument.is_empty() { "1" } else { argument };
            let number = digits.parse::<usize>().map_err(|_| unsupported());
            let (generations, parent) = match (operator, argument) {
                ("^", "{}") => {
                    id = self.peel(id)?.0;
                    continue;
                }
                ("^", "{tree}") => {
                    id = self.peel_to_tree(id)?;
                    continue;
                }
                ("^", "{object}") => {
                    self.object(id)?;
                    continue;
                }
                ("^", "{tag}") => match self.object(id)?.kind {
                    ObjectKind::Tag => continue,
                    actual => {
                        let expected = ObjectKind::Tag;
                        return Err(ObjectError::WrongKind { id, expected, actual }.into());
                    }
                },
                ("^", "{commit}") => (0, 0),
                ("^", _) => match number? {
                    0 => (0, 0),
                    nth => (1, nth - 1),
                },
                _ => (number?, 0),
            };
            id = self.peel_to_commit(id)?;
            for _ in 0..generations {
                let parents = self.commit(id)?.parents;
                id = *parents
                    .get(parent)
                    .ok_or_else(|| RevisionError::Unknown(revision.whole.into()))?;
            }
        }
        Ok(id)
    }
}
