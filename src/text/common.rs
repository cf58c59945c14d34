//! What two texts have in common.

use memchr::{memchr, memrchr};

/// Blocks of this size are compared with vector instructions.
const STRIDE: usize = 32;

pub(crate) fn common_prefix_len(a: &[u8], b: &[u8]) -> usize {
    let whole = STRIDE * count_equal(a.as_chunks::<STRIDE>().0, b.as_chunks::<STRIDE>().0);
    whole + count_equal(&a[whole..], &b[whole..])
}

fn common_suffix_len(a: &[u8], b: &[u8]) -> usize {
    let [a_strides, b_strides] = [a, b].map(|side| side.as_rchunks::<STRIDE>().1.iter().rev());
    let whole = STRIDE * count_equal(a_strides, b_strides);
    let [a, b] = [a, b].map(|side| side[..side.len() - whole].iter().rev());
    whole + count_equal(a, b)
}

/// The bytes in the whole lines that both files start with, and in those that they then end with.
pub(crate) fn common_lines(a: &[u8], b: &[u8]) -> (usize, usize) {
    let head = memrchr(b'\n', &a[..common_prefix_len(a, b)]).map_or(0, |newline| newline + 1);
    let end = &a[a.len() - common_suffix_len(&a[head..], &b[head..])..];
    (head, memchr(b'\n', end).map_or(0, |newline| end.len() - newline - 1))
}

/// How many items the two start with alike.
pub(crate) fn count_equal<I: IntoIterator<Item: PartialEq>>(a: I, b: I) -> usize {
    std::iter::zip(a, b).take_while(|(a, b)| a == b).count()
}

/// A text as the number of its bytes in chunks of each hash. Sorted by hash, each hash once.
pub(crate) struct Chunks(Vec<(u32, u32)>);

impl Chunks {
    /// From the hash and the length of each chunk.
    pub fn new(mut chunks: Vec<(u32, u32)>) -> Self {
        chunks.sort_unstable_by_key(|&(hash, _)| hash);
        chunks.dedup_by(|(next, more), (hash, bytes)| {
            *bytes += if next == hash { *more } else { 0 };
            next == hash
        });
        Self(chunks)
    }

    pub fn bytes_shared_with(&self, other: &Self) -> u64 {
        let (mut at, mut other_at, mut shared) = (0, 0, 0);
        while let (Some(&(a, ours)), Some(&(b, theirs))) = (self.0.get(at), other.0.get(other_at)) {
            shared += if a == b { u64::from(ours.min(theirs)) } else { 0 };
            at += usize::from(a <= b);
            other_at += usize::from(b <= a);
        }
        shared
    }
}
