//! Writes and hashes a tree that differs from another in a few entries.

use std::ops::Range;
use std::sync::Arc;

use bytes::BytesMut;
use gix::hash::Hasher;

use crate::repo::store::Landmark;
use crate::repo::{Mode, Node, Object, ObjectKind, Tree};

const LANDMARK_SPACING: usize = 2 << 10;
const ROOM_BYTES: usize = 256 << 10;

/// Whole entries of a tree, perhaps none, and the entry that replaces them, if any.
pub(super) struct Splice<'a> {
    pub replaced: Range<usize>,
    pub name: &'a [u8],
    pub node: Option<Node>,
}

impl Splice<'_> {
    /// The entry's bytes. `None` if they would not read back as one entry.
    fn parts(&self) -> Option<[&[u8]; 4]> {
        let Some(node) = &self.node else { return Some([&[]; 4]) };
        let mode: &[u8] = match node.mode {
            Mode::TREE => b"40000 ",
            Mode::FILE => b"100644 ",
            Mode::EXECUTABLE => b"100755 ",
            Mode::SYMLINK => b"120000 ",
            Mode::GITLINK => b"160000 ",
            _ => return None,
        };
        Some([mode, self.name, b"\0", node.id.as_slice()])
    }

    fn growth(&self) -> isize {
        let written: usize = self.parts().iter().flatten().map(|part| part.len()).sum();
        written as isize - self.replaced.len() as isize
    }
}

/// `old` with `splices` applied, which are in order. It is written into `room` if that has any.
pub(super) fn spliced(old: &Tree, splices: &[Splice<'_>], room: &mut BytesMut) -> Option<Tree> {
    let hash_kind = old.id().kind();
    let len = old.bytes().len().checked_add_signed(splices.iter().map(Splice::growth).sum())?;
    if room.capacity() < len {
        *room = BytesMut::with_capacity(len.max(ROOM_BYTES));
    }
    room.clear();
    let mut copied = 0;
    for splice in splices {
        // Landmarks are only right if each entry has one NUL before an id of the usual length.
        if splice.name.contains(&0) || splice.node.is_some_and(|node| node.id.kind() != hash_kind) {
            return None;
        }
        room.extend_from_slice(&old.bytes()[copied..splice.replaced.start]);
        splice.parts()?.iter().for_each(|part| room.extend_from_slice(part));
        copied = splice.replaced.end;
    }
    room.extend_from_slice(&old.bytes()[copied..]);

    let mut new = Object::new(ObjectKind::Tree, room.split().freeze());
    new.bookmark = splices.first().map_or(0, |first| first.replaced.start);
    let mut hasher = gix::hash::hasher(hash_kind);
    hasher.update(&gix::objs::encode::loose_header(ObjectKind::Tree, len as u64));
    let mut hashed = 0;
    if len > 2 * LANDMARK_SPACING {
        let landmarks = landmarks(old, splices, &Tree::new(old.id(), new.clone()), hasher.clone());
        if let Some(last) = landmarks.last() {
            (hasher, hashed) = (last.hashed.clone(), last.offset);
        }
        new.landmarks = Some(Arc::new(landmarks));
    }
    hasher.update(&new.data[hashed..]);
    Some(Tree::new(hasher.try_finalize().ok()?, new))
}

/// The landmarks of `new`, from those of `old` where it has any. `hasher` has read the header.
fn landmarks(old: &Tree, splices: &[Splice<'_>], new: &Tree, hasher: Hasher) -> Vec<Landmark> {
    let bytes = new.bytes();
    // The header holds the length. If that is the same, so is the hash up to the first splice.
    let unchanged = splices
        .first()
        .filter(|_| bytes.len() == old.bytes().len())
        .map_or(0, |first| first.replaced.start);
    let (kept, moved) = old
        .landmarks()
        .split_at(old.landmarks().partition_point(|landmark| landmark.offset <= unchanged));
    let mut landmarks = Vec::with_capacity(old.landmarks().len() + 1);
    landmarks.extend_from_slice(kept);

    let mut last = kept.last().cloned().unwrap_or(Landmark { offset: 0, hashed: hasher });
    let (mut splices, mut growth) = (splices.iter().peekable(), 0);
    let moved = moved.iter().map(|landmark| {
        while let Some(splice) = splices.next_if(|splice| splice.replaced.end <= landmark.offset) {
            growth += splice.growth();
        }
        landmark.offset.saturating_add_signed(growth)
    });
    for known in moved.chain([bytes.len()]) {
        while last.offset + LANDMARK_SPACING / 2 < known {
            let is_far = known - last.offset > 2 * LANDMARK_SPACING;
            let mut entries =
                std::iter::successors(Some(last.offset), |&start| new.end_of_entry(start));
            let next = if is_far {
                entries.find(|&start| start >= last.offset + LANDMARK_SPACING)
            } else {
                Some(known)
            };
            let Some(next) = next.filter(|&next| next < bytes.len()) else { return landmarks };
            last.hashed.update(&bytes[last.offset..next]);
            last.offset = next;
            landmarks.push(last.clone());
        }
    }
    landmarks
}
