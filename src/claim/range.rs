//! What a comparison or a push says of the history between two commits.

use super::{Extent, FilesClaim, Stated};
use crate::repo::ObjectId;

/// Either end may be a tag, which stands for its commit.
#[derive(Clone, Debug)]
pub(crate) struct RangeClaim<'a> {
    /// Without one, only `commits` is checked: they must be the newest in the history of the head.
    pub base: Option<Stated<'a, ObjectId>>,
    pub head: Stated<'a, ObjectId>,
    /// The commit that the head stands for.
    pub head_commit: Option<Stated<'a, ObjectId>>,
    pub merge_base: Option<Stated<'a, ObjectId>>,
    /// The number of commits that only the head has, as often as it is stated.
    pub ahead: Vec<Stated<'a, u64>>,
    pub behind: Option<Stated<'a, u64>>,
    pub is_ahead: Option<Stated<'a, bool>>,
    pub is_behind: Option<Stated<'a, bool>>,
    /// Those that only the head has, in any order.
    pub commits: Option<Stated<'a, Vec<Stated<'a, ObjectId>>>>,
    pub extent: Extent,
    /// The ref, if a tag is pushed. Such a push need list no commits, and may call itself forced.
    pub tag: Option<Stated<'a, &'a str>>,
    /// The change from the merge base to the head.
    pub files: Option<FilesClaim<'a>>,
    /// Whether that change may instead start at the base.
    pub may_be_direct: bool,
}

impl<'a> RangeClaim<'a> {
    /// Says only that both ends exist.
    pub fn between(base: Option<Stated<'a, ObjectId>>, head: Stated<'a, ObjectId>) -> Self {
        Self {
            base,
            head,
            head_commit: None,
            merge_base: None,
            ahead: Vec::new(),
            behind: None,
            is_ahead: None,
            is_behind: None,
            commits: None,
            extent: Extent::All,
            tag: None,
            files: None,
            may_be_direct: false,
        }
    }
}
