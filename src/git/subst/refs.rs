//! Which ref names and descriptions an expansion may hold. A ref name can carry code.

use std::collections::BTreeSet;

use super::describe::{self, DescribeOptions};
use super::style::DecorationStyle;
use crate::repo::{IdMap, IdSet, ObjectId, Reader, RefsError};

const TAGS: &str = "refs/tags/";
/// A list of refs may take this many bytes.
const MAX_LIST: usize = 16 << 10;

/// The names of the tags that lead to `commit`.
pub fn tags_at(reader: &mut Reader, commit: ObjectId) -> Result<Vec<String>, RefsError> {
    let refs = reader.repo().refs()?;
    let here = refs.under(TAGS).filter(|&(_, id)| {
        id == commit
            || refs.may_peel_to(id, commit) && reader.peel(id).is_ok_and(|(id, _)| id == commit)
    });
    Ok(here.map(|(name, _)| name[TAGS.len()..].to_owned()).collect())
}

/// The length of each start of `text` that abbreviates `id`.
pub fn abbreviations(id: ObjectId, text: &[u8]) -> impl Iterator<Item = usize> + use<> {
    4..=id.to_string().bytes().zip(text).take_while(|(a, b)| a == *b).count()
}

pub struct RefFacts {
    commit: ObjectId,
    tags: Option<Tags>,
    /// What `git describe` can count from a tagged commit to this one.
    counts: IdMap<ObjectId, Vec<usize>>,
}

/// The tags of all the clones together, so that their order does not matter.
struct Tags {
    /// Each name with its commit.
    named: BTreeSet<(String, ObjectId)>,
    commits: IdSet,
}

impl Tags {
    fn read(reader: &mut Reader) -> Self {
        let clones: Vec<_> = reader.repos().filter_map(|repo| repo.refs().ok()).collect();
        let mut named = BTreeSet::new();
        for (name, id) in clones.into_iter().flat_map(|refs| refs.under(TAGS)) {
            named.extend(reader.peel_to_commit(id).map(|id| (name[TAGS.len()..].into(), id)));
        }
        Self { commits: named.iter().map(|(_, id)| *id).collect(), named }
    }
}

impl RefFacts {
    pub fn new(commit: ObjectId) -> Self {
        Self { commit, tags: None, counts: IdMap::default() }
    }

    /// The length of each start of `text` that is a list of true tags and plain branch names.
    pub fn decorations(
        &mut self,
        reader: &mut Reader,
        style: &DecorationStyle,
        text: &[u8],
    ) -> Vec<usize> {
        let named = &self.tags.get_or_insert_with(|| Tags::read(reader)).named;
        let tags: Vec<_> =
            named.iter().filter(|(_, id)| *id == self.commit).map(|(name, _)| name).collect();
        let text = &text[..text.len().min(MAX_LIST)];
        let after =
            |at: usize, word: &[u8]| text[at..].starts_with(word).then_some(at + word.len());
        let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || b"./_-".contains(byte);
        let branch_ends =
            |at: usize| at + 1..=at + text[at..].iter().take(255).take_while(is_plain).count();
        // The other clone may have had no ref there.
        let mut lengths = vec![0];
        let mut starts = BTreeSet::from_iter(after(0, &style.prefix));
        while let Some(start) = starts.pop_first() {
            let pointed = after(start, b"HEAD").and_then(|at| after(at, &style.pointer));
            let tagged = after(start, &style.tag).into_iter();
            let tag_ends =
                tagged.flat_map(|at| tags.iter().filter_map(move |tag| after(at, tag.as_bytes())));
            for end in [start].into_iter().chain(pointed).flat_map(branch_ends).chain(tag_ends) {
                starts.extend(after(end, &style.separator));
                lengths.extend(after(end, &style.suffix));
            }
        }
        lengths
    }

    /// The length of each start of `text` that `git describe` could truly say of the commit.
    pub fn descriptions(
        &mut self,
        reader: &mut Reader,
        options: &DescribeOptions,
        text: &[u8],
    ) -> Vec<usize> {
        // The other clone may have had no tags.
        let mut lengths = vec![0];
        let commit = self.commit;
        let fewest_digits = options.digits.unwrap_or(0).min(commit.kind().len_in_hex());
        let tags = self.tags.get_or_insert_with(|| Tags::read(reader));
        for (name, base) in &tags.named {
            let rest = text.strip_prefix(name.as_bytes()).filter(|_| options.admits(name));
            let Some(rest) = rest else { continue };
            let walk = || describe::counts(reader, commit, *base, &tags.commits);
            for count in self.counts.entry(*base).or_insert_with(walk) {
                if *count == 0 || options.digits == Some(0) {
                    lengths.push(name.len());
                } else if let Some(hex) = rest.strip_prefix(format!("-{count}-g").as_bytes()) {
                    let digits = abbreviations(commit, hex).filter(|&len| len >= fewest_digits);
                    lengths.extend(digits.map(|len| text.len() - hex.len() + len));
                }
            }
        }
        lengths
    }
}
