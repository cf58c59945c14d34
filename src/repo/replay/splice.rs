//! Writes and hashes a tree that differs from another in a few entries.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use crate::repo::tree::SortKey;
use crate::repo::{Mode, Node, Object, ObjectKind, Tree};

/// How Git writes each mode.
const SPELLINGS: [(Mode, &[u8]); 5] = [
    (Mode::FILE, b"100644 "),
    (Mode::TREE, b"40000 "),
    (Mode::EXECUTABLE, b"100755 "),
    (Mode::SYMLINK, b"120000 "),
    (Mode::GITLINK, b"160000 "),
];

/// The entry that replaces another, is inserted, or is removed.
pub(super) struct Splice<'a> {
    /// The numbers of the old entries, one or none.
    pub replaced: Range<usize>,
    pub name: &'a [u8],
    pub node: Option<Node>,
}

impl Splice<'_> {
    /// The entry's bytes. `None` if they would not read back as one entry.
    fn parts(&self, hash_kind: gix::hash::Kind) -> Option<[&[u8]; 4]> {
        let Some(node) = &self.node else { return Some([&[]; 4]) };
        let (_, mode) = SPELLINGS.into_iter().find(|&(mode, _)| mode == node.mode)?;
        let is_one_entry =
            !self.name.is_empty() && !self.name.contains(&0) && node.id.kind() == hash_kind;
        is_one_entry.then_some([mode, self.name, b"\0", node.id.as_slice()])
    }
}

/// A tree that another is built from.
pub(super) struct Base {
    tree: Tree,
    starts: Arc<Vec<u32>>,
}

impl Base {
    /// `None` unless the tree is as Git writes one: sorted, with no name twice, and with the usual
    /// spelling of modes. In any other, a walk could find more than the splices. Splices keep this true.
    pub fn new(tree: Tree) -> Option<Self> {
        let scan = || {
            let (mut starts, mut previous) = (vec![0], None);
            for entry in tree.entries() {
                let entry = entry.ok()?;
                let (_, spelling) =
                    SPELLINGS.into_iter().find(|&(mode, _)| mode == entry.node.mode)?;
                let is_usual = tree.bytes()[*starts.last()? as usize..].starts_with(spelling);
                if !is_usual
                    || entry.name.contains(&b'/')
                    || previous.replace(entry.key()) >= Some(entry.key())
                {
                    return None;
                }
                starts.push(u32::try_from(entry.end).ok()?);
            }
            Some(Arc::new(starts))
        };
        let starts = tree.object.entry_starts.clone().or_else(scan)?;
        Some(Self { tree, starts })
    }

    /// The entry of `key`, from number `first` on, and its node; or else where it belongs.
    pub fn seek(&self, first: usize, key: SortKey<'_>) -> (Range<usize>, Option<Node>) {
        let id_len = self.tree.id.kind().len_in_bytes();
        let key_of = |number: usize| {
            let label = &self.tree.bytes()[self.start(number)..self.start(number + 1) - id_len];
            let is_tree = label.starts_with(b"4");
            let mode_len = if is_tree { "40000 ".len() } else { "100644 ".len() };
            SortKey { name: &label[mode_len..label.len() - 1], is_tree }
        };
        let node_of = |number| Some(self.tree.entry_at(self.start(number)).ok()??.node);
        let (mut low, mut high) = (first, self.starts.len() - 1);
        while low < high {
            let middle = low.midpoint(high);
            match key_of(middle).cmp(&key) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return (middle..middle + 1, node_of(middle)),
                Ordering::Greater => high = middle,
            }
        }
        (low..low, None)
    }

    /// The tree with `splices` applied, which are in order.
    pub fn spliced(&self, splices: &[Splice<'_>]) -> Option<Tree> {
        const LONGEST_WITHOUT_NAME: usize = "100644 \0".len() + 32;
        let (old, hash_kind) = (self.tree.bytes(), self.tree.id.kind());
        let added: usize =
            splices.iter().map(|splice| splice.name.len() + LONGEST_WITHOUT_NAME).sum();
        let mut data = Vec::with_capacity(u32::try_from(old.len() + added).ok()? as usize);
        let (mut copied, mut has_moved) = (0, false);
        for splice in splices {
            data.extend_from_slice(&old[copied..self.start(splice.replaced.start)]);
            splice.parts(hash_kind)?.iter().for_each(|part| data.extend_from_slice(part));
            copied = self.start(splice.replaced.end);
            has_moved |= data.len() != copied;
        }
        data.extend_from_slice(&old[copied..]);

        let mut new = Object::new(ObjectKind::Tree, data);
        let starts =
            if has_moved { Arc::new(self.moved_starts(splices)?) } else { self.starts.clone() };
        new.entry_starts = Some(starts);
        let id = new.hash(hash_kind).ok()?;
        Some(Tree { id, object: new })
    }

    fn start(&self, entry: usize) -> usize {
        self.starts[entry] as usize
    }

    fn moved_starts(&self, splices: &[Splice<'_>]) -> Option<Vec<u32>> {
        let mut starts = Vec::with_capacity(self.starts.len() + splices.len());
        let mut copy = |old: &[u32], growth: u32| {
            starts.extend(old.iter().map(|start| start.wrapping_add(growth)))
        };
        let (mut copied, mut growth) = (0, 0u32);
        for splice @ Splice { replaced, node, .. } in splices {
            // A new entry starts where the old one at its place did.
            copy(&self.starts[copied..replaced.start + usize::from(node.is_some())], growth);
            let added: usize = splice.parts(self.tree.id.kind())?.map(<[u8]>::len).iter().sum();
            let removed = self.starts[replaced.end] - self.starts[replaced.start];
            growth = growth.wrapping_add(added as u32).wrapping_sub(removed);
            copied = replaced.end;
        }
        copy(&self.starts[copied..], growth);
        Some(starts)
    }
}
