//! How alike JGit finds two files.

use super::name_score::Name;

pub(crate) const MIN_SCORE: u32 = 60;
pub(crate) const EXACT_SCORE: u32 = 100;

/// JGit's test for a binary file, which decides whether the CR of a CRLF counts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BinaryRule {
    Current,
    /// JGit 6.0 to 6.3.
    CrEndsWindow,
    /// JGit 3.6.1 to 5.13.
    NulOnly,
    /// JGit before 3.6.1.
    Always,
}

impl BinaryRule {
    pub const ALL: [Self; 4] = [Self::Current, Self::CrEndsWindow, Self::NulOnly, Self::Always];

    fn is_binary(self, content: &[u8]) -> bool {
        let window = |len: usize| &content[..content.len().min(len)];
        let has_nul_or_lone_cr = |last_cr_counts: bool| {
            let window = window(8192);
            memchr::memchr2_iter(0, b'\r', window).any(|at| {
                window[at] == 0 || window.get(at + 1).map_or(last_cr_counts, |&next| next != b'\n')
            })
        };
        match self {
            Self::Current => has_nul_or_lone_cr(content.len() <= 8192),
            Self::CrEndsWindow => has_nul_or_lone_cr(true),
            Self::NulOnly => window(8000).contains(&0),
            Self::Always => true,
        }
    }
}

/// Whether two files are near enough in size for JGit to compare them at all.
pub(crate) fn sizes_can_pair(a: usize, b: usize) -> bool {
    (a.min(b) as u64 + 1) * 100 / (a.max(b) as u64 + 1) >= MIN_SCORE.into()
}

/// A file as counts of bytes in hashed blocks, without their order.
pub(crate) struct Fingerprint {
    /// Sorted by key, each key once.
    blocks: Vec<Block>,
    total: u64,
}

#[derive(Clone, Copy)]
struct Block {
    key: u32,
    count: u32,
}

impl Fingerprint {
    pub fn new(content: &[u8], rule: BinaryRule) -> Self {
        const BLOCK_LEN: usize = 64;
        let is_text = !rule.is_binary(content);
        let mut blocks = Vec::with_capacity(content.len() / 32);
        let mut rest = content;
        while !rest.is_empty() {
            let window = &rest[..rest.len().min(BLOCK_LEN)];
            let newline = memchr::memchr(b'\n', window);
            let (mut hashed, after) = rest.split_at(newline.unwrap_or(window.len()));
            if is_text && after.starts_with(b"\n") {
                hashed = hashed.strip_suffix(b"\r").unwrap_or(hashed);
            }
            // A LF is counted but not hashed.
            let newlines = usize::from(newline.is_some());
            blocks.push(Block { key: key_of(hashed), count: (hashed.len() + newlines) as u32 });
            rest = &after[newlines..];
        }
        blocks.sort_unstable_by_key(|block| block.key);
        blocks.dedup_by(|next, kept| {
            let same = next.key == kept.key;
            kept.count += if same { next.count } else { 0 };
            same
        });
        Self { total: blocks.iter().map(|block| u64::from(block.count)).sum(), blocks }
    }

    /// From 0 to 10,000.
    pub(super) fn likeness(&self, other: &Self) -> u32 {
        let (mut at, mut other_at, mut common) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.blocks.get(at), other.blocks.get(other_at)) {
            common += if a.key == b.key { a.count.min(b.count).into() } else { 0u64 };
            at += usize::from(a.key <= b.key);
            other_at += usize::from(b.key <= a.key);
        }
        (common * 10_000)
            .checked_div(self.total.max(other.total))
            .map_or(10_000, |likeness| likeness as u32)
    }
}

fn key_of(block: &[u8]) -> u32 {
    let step = |hash: u32, byte: &u8| hash.wrapping_mul(33).wrapping_add((*byte).into());
    // Eight steps at a time, so that the multiplications do not wait for each other.
    let (octets, tail) = block.as_chunks::<8>();
    let hash = octets.iter().fold(5381u32, |hash, octet| {
        hash.wrapping_mul(33u32.wrapping_pow(8)).wrapping_add(octet.iter().fold(0, step))
    });
    tail.iter().fold(hash, step).wrapping_mul(0x9e37_0001) >> 1
}

/// The score of two files with different ids, from 0 to 100.
pub(crate) fn score(old: (&str, &Fingerprint), new: (&str, &Fingerprint)) -> u32 {
    weigh(old.1.likeness(new.1), Name::new(old.0).score(&Name::new(new.0)))
}

/// The content makes 99% of a score, and the name the rest.
pub(super) fn weigh(likeness: u32, name_score: u32) -> u32 {
    (likeness * 99 + name_score * 100) / 10_000
}
