//! The tags that `git describe` may choose, and the count that it puts after one.
//!
//! Git visits commits newest first, and counts those that it has not yet found to be in the tag's
//! history. Where dates are out of order or equal, that is more than the true distance.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gix::bstr::{BString, ByteSlice};
use gix::glob::wildmatch;

use crate::repo::{Commit, IdSet, ObjectError, ObjectId, Reader};

/// Git looks for this many tags.
const MAX_CANDIDATES: usize = 10;
/// Each costs a walk. Few histories have even one.
const MAX_PAUSES: usize = 32;

/// The options of `%(describe:…)`.
#[derive(Default)]
pub struct DescribeOptions {
    /// The fewest digits of the abbreviation. With 0 there is only the tag.
    pub digits: Option<usize>,
    matches: Vec<BString>,
    excludes: Vec<BString>,
}

impl DescribeOptions {
    /// `None` if one of them is not known.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut options = Self::default();
        for option in text.split_str(",").filter(|option| !option.is_empty()) {
            match option.split_once_str("=").unwrap_or((option, b"")) {
                // A checkout in CI often makes an annotated tag a lightweight one, so either may serve.
                (b"tags", _) => {}
                (b"abbrev", digits) => options.digits = Some(digits.to_str().ok()?.parse().ok()?),
                (b"match", glob) => options.matches.push(glob.into()),
                (b"exclude", glob) => options.excludes.push(glob.into()),
                _ => return None,
            }
        }
        Some(options)
    }

    /// Whether Git may describe a commit by the tag of this name.
    pub fn admits(&self, tag: &str) -> bool {
        let fits = |glob: &BString| wildmatch(glob.as_ref(), tag.into(), wildmatch::Mode::empty());
        (self.matches.is_empty() || self.matches.iter().any(fits))
            && !self.excludes.iter().any(fits)
    }
}

/// Each count that Git can give for `commit` after a tag on `base`. There is none if `base` is no
/// ancestor. `tagged` has every commit with a tag.
///
/// Git pauses when it has seen enough tags, and puts the commit at hand behind those of the same
/// date. Where that happens depends on its version, and on which of the tags its clone had.
pub fn counts(reader: &mut Reader, commit: ObjectId, base: ObjectId, tagged: &IdSet) -> Vec<usize> {
    if base == commit {
        return vec![0];
    }
    let mut walk = |pause| DescribeWalk::default().run(reader, commit, base, tagged, pause);
    let Some((count, pauses)) = walk(None) else { return Vec::new() };
    let others = pauses.into_iter().take(MAX_PAUSES).filter_map(|pause| Some(walk(Some(pause))?.0));
    others.chain([count]).collect()
}

#[derive(Default)]
struct DescribeWalk {
    /// The newest comes first, and then the one that was queued first.
    queue: BinaryHeap<(u64, Reverse<usize>, ObjectId, Vec<ObjectId>)>,
    queued: usize,
    seen: IdSet,
    /// The queued commits that are not known to be in the history of the base.
    outside: IdSet,
}

impl DescribeWalk {
    /// The count with a pause at the given commit, and the commits where one could change it.
    fn run(
        mut self,
        reader: &mut Reader,
        start: ObjectId,
        base: ObjectId,
        tagged: &IdSet,
        mut pause: Option<ObjectId>,
    ) -> Option<(usize, Vec<ObjectId>)> {
        let (mut count, mut pauses) = (0, Vec::new());
        let (mut tags_seen, mut follows_tag, mut has_found_base) = (0, false, false);
        self.reach(reader, start, true)?;
        while !self.outside.is_empty() {
            let (date, _, id, parents) = self.queue.pop()?;
            if pause.take_if(|pause| *pause == id).is_some() {
                self.enqueue(date, id, parents);
                continue;
            }
            // Since version 2.48 Git pauses after its last tag, and before that at one too many.
            let has_tag = tagged.contains(&id);
            let may_pause = follows_tag || has_tag && tags_seen >= MAX_CANDIDATES;
            if has_found_base && may_pause && self.queue.peek().is_some_and(|next| next.0 == date) {
                pauses.push(id);
            }
            follows_tag = has_tag;
            tags_seen += usize::from(has_tag);
            has_found_base |= id == base;

            let is_outside = self.outside.remove(&id) && id != base;
            count += usize::from(is_outside);
            for parent in parents {
                self.reach(reader, parent, is_outside)?;
            }
        }
        has_found_base.then_some((count, pauses))
    }

    /// `None` if the clone cannot say how the walk goes on.
    fn reach(&mut self, reader: &mut Reader, id: ObjectId, is_outside: bool) -> Option<()> {
        if !self.seen.insert(id) {
            if !is_outside {
                self.outside.remove(&id);
            }
            return Some(());
        }
        match reader.commit(id) {
            Ok(commit) => {
                self.enqueue(date_of(&commit).unwrap_or(0), id, commit.parents);
                self.outside.extend(is_outside.then_some(id));
            }
            // Git's walk of a shallow clone ends there too.
            Err(ObjectError::Missing { origin, .. }) if origin.is_shallow => {}
            Err(_) => return None,
        }
        Some(())
    }

    fn enqueue(&mut self, date: u64, id: ObjectId, parents: Vec<ObjectId>) {
        self.queue.push((date, Reverse(self.queued), id, parents));
        self.queued += 1;
    }
}

/// The date by which Git orders commits. It looks only at the line after the author's.
pub fn date_of(commit: &Commit) -> Option<u64> {
    let committer = commit.rest().strip_prefix(b"author")?.lines().nth(1)?;
    let (_, date) = committer.strip_prefix(b"committer")?.rsplit_once_str(">")?;
    let seconds: i128 = str::from_utf8(date).ok()?.split_whitespace().next()?.parse().ok()?;
    // As in Git, a negative date wraps around.
    Some(seconds as u64)
}
