//! Which removed and added files `git diff -M` takes for renames.

use std::cmp::Reverse;

use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{FileDifference, is_binary};
use crate::repo::{IdMap, Node, ObjectError, Reader};
use crate::text::Chunks;

/// In percent.
pub const DEFAULT_SIMILARITY: u32 = 50;
/// Git's scores are fractions of this.
const WHOLE: u64 = 60_000;
/// The square of `diff.renameLimit`.
const MAX_COMPARISONS: usize = 1000 * 1000;

#[derive(Clone, Copy)]
struct File<'a> {
    /// Its place among the differences.
    at: usize,
    name: &'a [u8],
    node: Node,
}

/// Pairs of a removed and an added file, by their places in `files`. Only those that `is_free` take
/// part, and a pair is at least `threshold` percent alike.
pub fn find_renames(
    reader: &mut Reader<'_>,
    files: &[FileDifference],
    threshold: u32,
    is_free: impl Fn(usize) -> bool,
) -> Result<Vec<(usize, usize)>, ObjectError> {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for (at, file) in files.iter().enumerate().filter(|&(at, _)| is_free(at)) {
        let name = file.path.rsplit_str("/").next().unwrap_or_default();
        match (file.old, file.new) {
            (Some(node), None) => removed.push(File { at, name, node }),
            (None, Some(node)) => added.push(File { at, name, node }),
            _ => {}
        }
    }
    let (mut pairs, mut is_paired) = (Vec::new(), vec![false; files.len()]);
    let mut scorer = Scorer { reader, profiles: IdMap::default() };
    let least = WHOLE * u64::from(threshold.min(100)) / 100;
    for stage in [by_id, by_name, by_content] {
        if removed.is_empty() || added.is_empty() {
            break;
        }
        for (source, target) in stage(&mut scorer, &removed, &added, least)? {
            if !is_paired[source] && !is_paired[target] {
                (is_paired[source], is_paired[target]) = (true, true);
                pairs.push((source, target));
            }
        }
        removed.retain(|file| !is_paired[file.at]);
        added.retain(|file| !is_paired[file.at]);
    }
    Ok(pairs)
}

/// How alike Git finds two files, in percent. It pairs none of 0, at any threshold.
pub fn similarity(reader: &mut Reader<'_>, old: Node, new: Node) -> Result<u32, ObjectError> {
    if old.id == new.id && old.mode.kind() == new.mode.kind() {
        return Ok(100);
    }
    let score = Scorer { reader, profiles: IdMap::default() }.score(old, new, 0)?;
    Ok((score * 100 / WHOLE) as u32)
}

/// Possible pairs, the best first.
type Candidates = Result<Vec<(usize, usize)>, ObjectError>;

fn by_id(_: &mut Scorer, removed: &[File], added: &[File], _: u64) -> Candidates {
    const SOURCES_CONSIDERED: usize = 100;
    let mut sources: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for file in removed.iter().rev() {
        sources.entry((file.node.id, file.node.mode.kind())).or_default().push(file);
    }
    let pair = |target: &File<'_>| {
        let sources = sources.get_mut(&(target.node.id, target.node.mode.kind()))?;
        let last = sources.len().checked_sub(1)?;
        let mut considered = sources.iter().rev().take(SOURCES_CONSIDERED);
        let namesake = considered.position(|source| source.name == target.name);
        Some((sources.remove(last - namesake.unwrap_or(0)).at, target.at))
    };
    Ok(added.iter().filter_map(pair).collect())
}

/// A name that one removed and one added file have settles the matter, if they are much alike.
fn by_name(scorer: &mut Scorer, removed: &[File], added: &[File], least: u64) -> Candidates {
    let needed = (least + WHOLE) / 2;
    let mut namesakes: FxHashMap<_, [Vec<&File<'_>>; 2]> = FxHashMap::default();
    for (side, files) in [removed, added].into_iter().enumerate() {
        files.iter().for_each(|file| namesakes.entry(file.name).or_default()[side].push(file));
    }
    let mut pairs = Vec::new();
    for [sources, targets] in namesakes.values() {
        if let ([source], [target]) = (&sources[..], &targets[..])
            && scorer.score(source.node, target.node, needed)? >= needed
        {
            pairs.push((source.at, target.at));
        }
    }
    Ok(pairs)
}

fn by_content(scorer: &mut Scorer, removed: &[File], added: &[File], least: u64) -> Candidates {
    const SOURCES_KEPT: usize = 4;
    if removed.len() * added.len() > MAX_COMPARISONS {
        return Ok(Vec::new());
    }
    let mut rated = Vec::new();
    for target in added {
        // A better source takes the place of the first of the worst, and that order breaks ties.
        let mut best = [None; SOURCES_KEPT];
        for source in removed {
            let merit =
                (scorer.score(source.node, target.node, least)?, source.name == target.name);
            let merit_of =
                |kept: &Option<((u64, bool), usize, usize)>| kept.map(|(merit, ..)| merit);
            if let Some(worst) = best.iter_mut().min_by_key(|kept| merit_of(kept))
                && merit_of(worst) < Some(merit)
            {
                *worst = Some((merit, source.at, target.at));
            }
        }
        rated.extend(best.into_iter().flatten().filter(|((score, _), ..)| *score >= least));
    }
    rated.sort_by_key(|&(merit, ..)| Reverse(merit));
    Ok(rated.into_iter().map(|(_, source, target)| (source, target)).collect())
}

struct Profile {
    size: u64,
    chunks: Chunks,
}

struct Scorer<'a, 'repo> {
    reader: &'a mut Reader<'repo>,
    profiles: IdMap<gix::ObjectId, Profile>,
}

impl Scorer<'_, '_> {
    /// The share of the larger file that the other has too, or 0 if their sizes rule out `needed`.
    fn score(&mut self, old: Node, new: Node, needed: u64) -> Result<u64, ObjectError> {
        if !old.mode.is_regular_file() || !new.mode.is_regular_file() {
            return Ok(0);
        }
        for id in [old.id, new.id] {
            if !self.profiles.contains_key(&id) {
                self.profiles.insert(id, Profile::of(&self.reader.blob(id)?.data));
            }
        }
        let (old, new) = (&self.profiles[&old.id], &self.profiles[&new.id]);
        let larger = old.size.max(new.size);
        if larger == 0 || larger * (WHOLE - needed) < old.size.abs_diff(new.size) * WHOLE {
            return Ok(0);
        }
        Ok(old.chunks.bytes_shared_with(&new.chunks) * WHOLE / larger)
    }
}

impl Profile {
    /// A chunk ends with a line or after 64 bytes. Hashes that collide count as equal, so these
    /// must be Git's.
    fn of(content: &[u8]) -> Self {
        const HASHES: u32 = 107_927;
        let is_text = !is_binary(content);
        let (mut chunks, mut state, mut len) = (Vec::new(), 0u64, 0);
        for (at, &byte) in content.iter().enumerate() {
            if is_text && byte == b'\r' && content.get(at + 1) == Some(&b'\n') {
                continue;
            }
            state = state.rotate_left(7);
            let (high, low) = ((state >> 32) as u32, (state as u32).wrapping_add(byte.into()));
            (state, len) = (u64::from(high) << 32 | u64::from(low), len + 1);
            if len == 64 || byte == b'\n' || at + 1 == content.len() {
                chunks.push((low.wrapping_add(high.wrapping_mul(0x61)) % HASHES, len));
                (state, len) = (0, 0);
            }
        }
        Self { size: content.len() as u64, chunks: Chunks::new(chunks) }
    }
}
