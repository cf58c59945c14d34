//! Pairs each file of a package with its *twin*: the file in the same place of another release.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gix::bstr::ByteSlice;

use super::BuiltIn;
use super::built::built_files;
use super::outlined::{Outlined, node};
use crate::finding::{Finding, Rank};
use crate::repo::ObjectId;
use crate::source::{ArchiveFile, Scanned};

pub struct Twins<'a> {
    old_scan: &'a Scanned,
    pub old: &'a Outlined<'a>,
    pub new: &'a Outlined<'a>,
    /// The old path of each new one. No old one stands twice.
    paths: HashMap<&'a [u8], &'a [u8]>,
}

impl<'a> Twins<'a> {
    pub fn of((old_scan, old): (&'a Scanned, &'a Outlined<'a>), new: &'a Outlined<'a>) -> Self {
        let mut gone =
            BTreeMap::from_iter(old.contents.files.keys().map(|&path| (old.place(path), path)));
        let (mut paths, mut added) = (HashMap::new(), Vec::new());
        for &path in new.contents.files.keys() {
            match gone.remove(&new.place(path)) {
                Some(twin) => _ = paths.insert(path, twin),
                None => added.push(path),
            }
        }
        // Of the chunks that share a name, those with the same bytes pair first, then the others by size.
        let mut chunks: BTreeMap<_, [Vec<_>; 2]> = BTreeMap::new();
        for (side, package, paths) in [(0, old, gone.into_values().collect()), (1, new, added)] {
            for path in paths {
                let Some(name) = without_hash(path) else { continue };
                let file = package.contents.files[path];
                let (size, id) =
                    (file.digest().map(|digest| digest.size), node(file).map(|node| node.id));
                chunks.entry(name).or_default()[side].push((size, id, path));
            }
        }
        for [gone, added] in chunks.into_values() {
            pair_chunks(gone, added, &mut paths);
        }
        Self { old_scan, old, new, paths }
    }

    /// The twin of the file at `path`, with its own path.
    pub fn twin(&self, path: &[u8]) -> Option<(&'a [u8], &'a ArchiveFile)> {
        let twin = *self.paths.get(path)?;
        Some((twin, self.old.contents.files[twin]))
    }

    /// The old files that are no file's twin.
    pub fn gone(&self) -> impl Iterator<Item = (&'a [u8], &'a ArchiveFile)> {
        let kept = BTreeSet::from_iter(self.paths.values().copied());
        let all = self.old.contents.files.iter().map(|(&path, &file)| (path, file));
        all.filter(move |(path, _)| !kept.contains(path))
    }

    /// Whether the file at `path` has the bytes, the mode and the role of its twin.
    pub fn is_same(&self, path: &[u8]) -> bool {
        self.twin(path).is_some_and(|(old_path, old)| {
            let new = node(self.new.contents.files[path]);
            new.is_some()
                && new == node(old)
                && self.new.outline.roles.get(path) == self.old.outline.roles.get(old_path)
        })
    }

    /// Whether an installer would take the one package in place of the other.
    pub fn are_for_one_platform(&self) -> bool {
        self.old.contents.label.form == self.new.contents.label.form
            && self.old.outline.platform.covers(&self.new.outline.platform)
    }

    /// Gives `rank` to the finding on each built file that is the same as its twin.
    pub fn vouch(&self, findings: &mut [Finding], rank: Rank, built_in: &mut BuiltIn) {
        let mut same = Vec::from_iter(built_files(self.new, findings));
        same.retain(|(finding, path)| self.is_same(path) && !finding.is_vouched_for());
        if same.is_empty() || !self.are_for_one_platform() {
            return;
        }
        // A source file of another release, which this one's commit has deleted, could undo a fix.
        let is_rebuild = self.old.contents.label.version == self.new.contents.label.version;
        let built = if is_rebuild { None } else { built_in(self.old_scan, self.old) };
        for (finding, path) in same {
            if built.as_ref().is_none_or(|built| built.contains(self.paths[path])) {
                (finding.rank, finding.diff) = (Some(rank), None);
            }
        }
    }
}

/// A file's size, id and path.
type Chunk<'a> = (Option<u64>, Option<ObjectId>, &'a [u8]);

fn pair_chunks<'a>(
    gone: Vec<Chunk<'a>>,
    added: Vec<Chunk<'a>>,
    paths: &mut HashMap<&'a [u8], &'a [u8]>,
) {
    let mut gone = BTreeSet::from_iter(gone);
    let mut changed = Vec::new();
    for chunk @ (size, id, path) in added {
        let next = gone.range((size, id, &b""[..])..).next().copied();
        match next.filter(|twin| twin.1 == id).and_then(|twin| gone.take(&twin)) {
            Some((_, _, twin)) => _ = paths.insert(path, twin),
            None => changed.push(chunk),
        }
    }
    for chunk @ (size, _, path) in changed {
        let neighbours = [gone.range(..chunk).next_back(), gone.range(chunk..).next()];
        let distance = |twin: &Chunk| twin.0.unwrap_or_default().abs_diff(size.unwrap_or_default());
        if let Some(twin) = neighbours.into_iter().flatten().copied().min_by_key(distance) {
            gone.remove(&twin);
            paths.insert(path, twin.2);
        }
    }
}

/// `path` with a NUL in place of the hash that a bundler put into its last name, if it has one.
fn without_hash(path: &[u8]) -> Option<Vec<u8>> {
    let (directory, name) = path.split_at(path.rfind_byte(b'/').map_or(0, |slash| slash + 1));
    let is_separator = |byte: &u8| b"-._".contains(byte);
    let starts = (0..name.len()).filter(|&at| at == 0 || is_separator(&name[at - 1]));
    let mut hashes = starts.filter_map(|start| {
        let word = name[start..].split(is_separator).next().unwrap_or_default();
        let is_hex = word.len() >= 8 && word.iter().all(u8::is_ascii_hexdigit);
        // Rollup, Vite and esbuild put eight digits of base 64 or 32 between a name and its ending.
        let digits = name[start..].split(|&byte| byte == b'.').next().unwrap_or_default();
        let is_short = start > 0
            && digits.len() == 8
            && digits.iter().all(|byte| byte.is_ascii_alphanumeric() || is_separator(byte))
            && digits.iter().any(u8::is_ascii_uppercase)
            && !is_words(digits);
        let len = if is_hex { word.len() } else { is_short.then_some(digits.len())? };
        // A name that ends there has no ending, which is what makes a chunk.
        (start + len < name.len()).then_some(start..start + len)
    });
    let hash = hashes.next_back()?;
    Some([directory, &name[..hash.start], b"\0", &name[hash.end..]].concat())
}

/// As `Verifier` and `testStub` are, and few hashes.
fn is_words(text: &[u8]) -> bool {
    let mut words = text.chunk_by(|_, next| next.is_ascii_lowercase());
    words.all(|word| word.len() >= 3 && word[0].is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_hash_in_the_last_name_is_left_out() {
        for (path, expected) in [
            ("dist/chunk-5XQ2LRZA.js", Some("dist/chunk-\0.js")),
            ("dist/dep-B-u6xNiR.js.map", Some("dist/dep-\0.js.map")),
            ("main.3f9a01bc77d2.css", Some("main.\0.css")),
            ("a.libs/libz-040039e1.so.5.0", Some("a.libs/libz-\0.so.5.0")),
            ("81d243bd2c585b0f4821__mypyc.so", Some("\0__mypyc.so")),
            ("dist/index-fallback.js", None),
            ("dist/getValue.js", None),
            ("dist/check.TestStub.js", None),
            ("3f9a01bc77d2/index.js", None),
        ] {
            let expected = expected.map(Vec::from);
            assert_eq!(super::without_hash(path.as_bytes()), expected, "{path}");
        }
    }
}
