//! Where tools differ, a column may follow any one of them, but the same in every row.
//!
//! Rows are checked under each convention that is still in the running. The one that fits best is
//! chosen before any of them is judged. One that fits every row is never dropped.

mod notes;
mod vote;

use std::sync::LazyLock;

pub(super) use self::notes::{Note, Notes, Under};
pub(super) use self::vote::Vote;
use crate::claim::{Merges, Renames};

const MERGES: [Merges; 2] = [Merges::AgainstFirstParent, Merges::HaveNoFiles];
const RENAMES: [Renames; 4] =
    [Renames::AsStated, Renames::UnderNewPath, Renames::NotDetected, Renames::UnderOldPath];
pub(super) const SEPARATORS: [Separator; 3] =
    [Separator::Slash, Separator::Backslash, Separator::None];
const WAY_COUNT: usize = 6 + SEPARATORS.len() * MERGES.len() * RENAMES.len();

/// Every way, the more usual ones first.
static ALL_WAYS: LazyLock<Vec<Way>> = LazyLock::new(|| {
    let mut ways = vec![Way::FixedZone, Way::OwnZone];
    for separator in SEPARATORS {
        for merges in MERGES {
            ways.extend(RENAMES.map(|renames| Way::Diff { merges, renames, separator }));
        }
    }
    ways.extend([Way::TypeApart, Way::TypeAsEdit, Way::WholeSubject, Way::CutSubject]);
    ways
});

/// One convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    /// Times without a zone are in UTC, or in the one that the user has named.
    FixedZone,
    OwnZone,
    /// A change of type has its own name, as Git's `T`.
    TypeApart,
    /// JGit, GitLab and others have no such name.
    TypeAsEdit,
    WholeSubject,
    /// GitHub's `messageHeadline` ends a long one with `…`.
    CutSubject,
    Diff {
        merges: Merges,
        renames: Renames,
        separator: Separator,
    },
}

/// What follows a directory in a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Slash,
    /// As PyDriller and other tools write paths on Windows.
    Backslash,
    /// A path has no directory, as PyDriller's `filename`.
    None,
}

/// The first line of `message` as GitHub gives it, if that is too long to be given whole.
pub(super) fn cut_headline(message: &str) -> Option<String> {
    const LONGEST: usize = 72;
    const KEPT: usize = 69;
    let line = first_line(message);
    line.chars().nth(LONGEST)?;
    Some(line.chars().take(KEPT).chain(['…']).collect())
}

pub(super) fn first_line(message: &str) -> &str {
    message.trim_ascii_start().lines().next().unwrap_or_default().trim()
}

/// A set of ways. Each finding may carry one, so it does not allocate.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ways([bool; WAY_COUNT]);

impl Ways {
    /// The more usual ones first.
    pub fn iter(self) -> impl Iterator<Item = Way> {
        ALL_WAYS.iter().zip(self.0).filter_map(|(&way, is_member)| is_member.then_some(way))
    }

    pub fn contains(self, way: Way) -> bool {
        self.iter().any(|member| member == way)
    }

    pub fn is_empty(self) -> bool {
        self.iter().next().is_none()
    }

    pub fn is_subset(self, other: Self) -> bool {
        self.iter().all(|way| other.contains(way))
    }

    pub fn filter(self, keeps: impl Fn(Way) -> bool) -> Self {
        self.iter().filter(|&way| keeps(way)).collect()
    }

    fn insert(&mut self, way: Way) {
        if let Some(at) = ALL_WAYS.iter().position(|&known| known == way) {
            self.0[at] = true;
        }
    }
}

impl FromIterator<Way> for Ways {
    fn from_iter<I: IntoIterator<Item = Way>>(ways: I) -> Self {
        let mut set = Self::default();
        ways.into_iter().for_each(|way| set.insert(way));
        set
    }
}

impl Way {
    pub fn has_separator(self, own: Separator) -> bool {
        matches!(self, Self::Diff { separator, .. } if separator == own)
    }

    /// Each of its choices, unless that goes without saying.
    fn words(self) -> [Option<&'static str>; 3] {
        let Self::Diff { merges, renames, separator } = self else {
            let only = match self {
                Self::FixedZone => Some("times without a zone are in UTC"),
                Self::OwnZone => Some("times without a zone are in each person's own"),
                Self::TypeAsEdit => Some("changes of type count as edits"),
                Self::CutSubject => Some("long subjects are cut, as by GitHub"),
                _ => None,
            };
            return [only, None, None];
        };
        let merges = match merges {
            Merges::AgainstFirstParent => "merges are compared with their first parent",
            Merges::HaveNoFiles => "merges have no files",
        };
        let renames = match renames {
            Renames::NotDetected => "renames are not detected",
            Renames::UnderNewPath => "renames are listed under the new path",
            Renames::UnderOldPath => "renames are listed under the old path",
            _ => "renames are detected",
        };
        let paths = match separator {
            Separator::Slash => None,
            Separator::Backslash => Some("paths have backslashes"),
            Separator::None => Some("paths are base names"),
        };
        [Some(merges), Some(renames), paths]
    }
}
