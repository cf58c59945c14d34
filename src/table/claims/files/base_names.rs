//! The changed file that a name without a directory stands for.

use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::Entry;
use super::sides::Sides;
use crate::jgit::decode_path;

/// A name that more files than this share goes to the next of them, without a look at the others.
const MOST_COMPARED: usize = 64;

/// The places of a commit's changed files by their base names.
pub struct BaseNames {
    files: FxHashMap<String, Namesakes>,
    /// Whether some name stood for another path than itself.
    pub was_needed: bool,
}

#[derive(Default)]
struct Namesakes {
    /// Those that no entry has taken yet come last.
    places: Vec<usize>,
    taken: usize,
}

impl BaseNames {
    pub fn of(sides: &mut Sides<'_, '_>) -> Self {
        let mut files: FxHashMap<String, Namesakes> = FxHashMap::default();
        for (at, file) in sides.changes().iter().enumerate() {
            let name = decode_path(file.path.rsplit_str("/").next().unwrap_or_default());
            files.entry(name.into()).or_default().places.push(at);
        }
        // A file that moves is listed once, unless renames are not detected.
        if files.values().any(|namesakes| namesakes.places.len() > 1) {
            let sources = FxHashSet::from_iter(sides.renames().into_iter().map(|(from, _)| from));
            files.values_mut().for_each(|own| own.places.sort_by_key(|at| sources.contains(at)));
        }
        Self { files, was_needed: false }
    }

    /// The places in Git's order of the files called `name`, in the order in which they are taken.
    pub fn places(&self, name: &str) -> &[usize] {
        self.files.get(name).map_or(&[], |namesakes| &namesakes.places)
    }

    /// Makes all files free again, for a row that lists them all.
    pub fn start_list(&mut self) {
        for namesakes in self.files.values_mut() {
            namesakes.taken = 0;
        }
    }

    /// A comma parts two names where the commit changes no file that has it in its name.
    pub fn split(&self, names: Vec<String>) -> Vec<String> {
        let mut split = Vec::new();
        for name in names {
            if name.contains(',') && !name.contains('/') && !self.files.contains_key(&name) {
                split.extend(name.split(',').map(|part| part.trim().to_owned()));
            } else {
                split.push(name);
            }
        }
        split
    }

    /// The path of a file called `name`: one that fits the rest of `entry`, and is not yet taken.
    pub(super) fn take(
        &mut self,
        name: &str,
        entry: &Entry,
        sides: &mut Sides<'_, '_>,
    ) -> Option<String> {
        let Namesakes { places, taken } = self.files.get_mut(name)?;
        let (changes, next) = (sides.changes(), (*taken).min(places.len() - 1));
        let mut others = (next..places.len()).chain(0..next).take(MOST_COMPARED);
        let fits = |&at: &usize| places.len() == 1 || entry.may_be(&changes[places[at]], sides);
        let at = others.find(fits).unwrap_or(next);
        let path = decode_path(&changes[places[at]].path).into_owned();
        if at >= *taken {
            places[*taken..=at].rotate_right(1);
            *taken += 1;
        }
        self.was_needed |= path != name;
        Some(path)
    }
}
