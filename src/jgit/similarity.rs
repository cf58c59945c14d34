//! How alike JGit finds two files, by their content and by their paths.

use memchr::memchr;

use crate::text::{Chunks, common_lines, count_equal};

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

/// Hashes have 31 bits, so no block has this one.
const NO_HASH: u32 = u32::MAX;

/// A file as counts of bytes in hashed blocks, without their order.
pub(super) struct Fingerprint {
    blocks: Chunks,
    total: u64,
}

impl Fingerprint {
    pub fn new(content: &[u8], rule: BinaryRule) -> Self {
        Self::of_lines(content, !rule.is_binary(content), 0)
    }

    /// Two fingerprints that are only good for each other. The lines that both files start or end
    /// with, which is most of a renamed file, are counted as one block without being hashed.
    fn of_pair(old: &[u8], new: &[u8], rule: BinaryRule) -> [Self; 2] {
        // Whether a CR counts can differ between the two.
        let (head, tail) =
            if memchr(b'\r', old).is_some() { (0, 0) } else { common_lines(old, new) };
        [old, new].map(|file| {
            Self::of_lines(&file[head..file.len() - tail], !rule.is_binary(file), head + tail)
        })
    }

    fn of_lines(content: &[u8], is_text: bool, unhashed: usize) -> Self {
        const BLOCK_LEN: usize = 64;
        let mut blocks = Vec::with_capacity(content.len() / 32 + 2);
        let mut rest = content;
        while !rest.is_empty() {
            let window = &rest[..rest.len().min(BLOCK_LEN)];
            let newline = memchr(b'\n', window);
            let (mut hashed, after) = rest.split_at(newline.unwrap_or(window.len()));
            if is_text && after.starts_with(b"\n") {
                hashed = hashed.strip_suffix(b"\r").unwrap_or(hashed);
            }
            // A LF is counted but not hashed.
            let newlines = usize::from(newline.is_some());
            blocks.push((key_of(hashed), (hashed.len() + newlines) as u32));
            rest = &after[newlines..];
        }
        blocks.push((NO_HASH, unhashed as u32));
        let total = blocks.iter().map(|&(_, bytes)| u64::from(bytes)).sum();
        Self { blocks: Chunks::new(blocks), total }
    }

    /// From 0 to 10,000.
    pub(super) fn likeness(&self, other: &Self) -> u32 {
        let shared = self.blocks.bytes_shared_with(&other.blocks) * 10_000;
        shared.checked_div(self.total.max(other.total)).unwrap_or(10_000) as u32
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

/// A path in UTF-16, as Java counts it.
pub(super) struct Name {
    units: Vec<u16>,
    /// With its last slash.
    directory_len: usize,
}

impl Name {
    pub fn new(path: &str) -> Self {
        let units: Vec<u16> = path.encode_utf16().collect();
        let directory_len =
            units.iter().rposition(|&unit| unit == u16::from(b'/')).map_or(0, |slash| slash + 1);
        Self { units, directory_len }
    }

    /// From 0 to 100: a quarter for each end of the directory, and half for the end of the file name.
    pub fn score(&self, other: &Self) -> u32 {
        let (directory, file) = self.units.split_at(self.directory_len);
        let (other_directory, other_file) = other.units.split_at(other.directory_len);
        let left = share_in_common(directory.iter(), other_directory.iter());
        let right = share_in_common(directory.iter().rev(), other_directory.iter().rev());
        let file = share_in_common(file.iter().rev(), other_file.iter().rev());
        ((left + right) * 25 + file * 50) / 100
    }
}

/// The length of the common start, in percent of the longer one.
fn share_in_common<'a, I: ExactSizeIterator<Item = &'a u16>>(a: I, b: I) -> u32 {
    let longer = a.len().max(b.len());
    let common = count_equal(a, b);
    (common * 100).checked_div(longer).map_or(100, |percent| percent as u32)
}

/// The score of two files with different ids, from 0 to 100.
pub(crate) fn score(old: (&str, &[u8]), new: (&str, &[u8]), rule: BinaryRule) -> u32 {
    let [old_print, new_print] = Fingerprint::of_pair(old.1, new.1, rule);
    weigh(old_print.likeness(&new_print), Name::new(old.0).score(&Name::new(new.0)))
}

/// The content makes 99% of a score, and the name the rest.
pub(super) fn weigh(likeness: u32, name_score: u32) -> u32 {
    (likeness * 99 + name_score * 100) / 10_000
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn text() -> impl Strategy<Value = Vec<u8>> {
        let piece = prop_oneof![
            8 => prop::sample::select(vec!["\n", "a", "b\n"]).prop_map(String::from),
            4 => (60..70usize).prop_map(|len| "x".repeat(len)),
            1 => prop::sample::select(vec!["\r\n", "\r", "\0"]).prop_map(String::from),
        ];
        prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat().into_bytes())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn skipping_common_lines_changes_no_likeness(parts in [text(), text(), text(), text()]) {
            let [head, old, new, tail] = parts;
            let [old, new] = [old, new].map(|middle| [&head[..], &middle, &tail].concat());
            for rule in BinaryRule::ALL {
                let [short_old, short_new] = Fingerprint::of_pair(&old, &new, rule);
                let [whole_old, whole_new] = [&old, &new].map(|file| Fingerprint::new(file, rule));
                prop_assert_eq!(short_old.likeness(&short_new), whole_old.likeness(&whole_new));
            }
        }
    }
}
