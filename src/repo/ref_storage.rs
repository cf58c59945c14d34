//! Where a clone keeps its refs, and which of them a work tree sees.

use std::path::PathBuf;

use super::{Refs, RefsError, ref_files, reftable};

#[derive(Clone)]
pub(super) enum RefStorage {
    /// In a linked work tree, `git_dir` holds its private refs. Elsewhere it is `common_dir`.
    Clone {
        git_dir: PathBuf,
        common_dir: PathBuf,
        uses_reftable: bool,
    },
    Bundle(Refs),
}

impl RefStorage {
    /// Reads again after a failure, since `git gc` removes files as we read.
    pub fn read(&self, hash_kind: gix::hash::Kind) -> Result<Refs, RefsError> {
        let mut refs = self.read_once(hash_kind);
        for _ in 0..4 {
            if refs.as_ref().is_ok_and(Refs::are_all_readable) {
                break;
            }
            refs = self.read_once(hash_kind);
        }
        refs
    }

    fn read_once(&self, hash_kind: gix::hash::Kind) -> Result<Refs, RefsError> {
        match self {
            Self::Clone { git_dir, common_dir, uses_reftable: false } => {
                let mut refs = ref_files::read_shared(common_dir, hash_kind)?;
                if git_dir != common_dir {
                    refs.retain(is_shared);
                    ref_files::read_loose(git_dir, hash_kind, &mut refs);
                }
                ref_files::read_root(git_dir, hash_kind, |_| true, &mut refs);
                Ok(refs)
            }
            Self::Clone { git_dir, common_dir, uses_reftable: true } => {
                let mut refs = Refs::default();
                reftable::read_stack(common_dir, hash_kind, &mut refs)?;
                if git_dir != common_dir {
                    refs.retain(is_shared);
                    reftable::read_stack(git_dir, hash_kind, &mut refs)?;
                }
                let is_always_a_file = |name: &str| matches!(name, "FETCH_HEAD" | "MERGE_HEAD");
                ref_files::read_root(git_dir, hash_kind, is_always_a_file, &mut refs);
                Ok(refs)
            }
            Self::Bundle(refs) => Ok(refs.clone()),
        }
    }
}

/// Whether linked work trees see this ref of the main one.
fn is_shared(name: &str) -> bool {
    const PRIVATE: [&str; 3] = ["refs/bisect/", "refs/rewritten/", "refs/worktree/"];
    name.starts_with("refs/") && !PRIVATE.iter().any(|prefix| name.starts_with(prefix))
}
