//! The paths behind the names of `--stat` and `--numstat`, such as `{a => b}/c` and `.../c`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sides::Sides;
use crate::jgit::decode_path;
use crate::table::cells::{plain_path, stat};

/// The old path, if the file has another, and the new one.
pub type Paths = (Option<String>, String);

/// A changed file, and what Git calls it with and without `core.quotePath`.
struct Named {
    paths: Paths,
    names: [String; 2],
}

#[derive(Default)]
pub struct Names {
    /// Git's own renames by their names, once one is needed.
    renames: Option<FxHashMap<String, Paths>>,
}

impl Names {
    /// What a whole `name` stands for.
    pub fn paths(&mut self, name: &str, sides: &mut Sides<'_, '_>) -> Paths {
        let path = plain_path(name);
        let Some([old, new]) = stat::renamed(name).filter(|_| sides.change(&path).is_none()) else {
            return (None, path);
        };
        if sides.change(&new).is_some() {
            return (Some(old), new);
        }
        // A path with braces of its own cannot be taken apart.
        let renames = self.renames.get_or_insert_with(|| {
            let pairs = all_named(sides, true).into_iter().filter(|file| file.paths.0.is_some());
            pairs.flat_map(|file| file.names.map(|name| (name, file.paths.clone()))).collect()
        });
        renames.get(name).cloned().unwrap_or((Some(old), new))
    }

    /// What each of the `names` of one `--stat` stands for. One that is shortened claims only its
    /// ending, and goes to the next file in Git's order that has it.
    pub fn in_order(&mut self, names: &[&str], sides: &mut Sides<'_, '_>) -> Vec<Paths> {
        let mut whole = |name: &&str| {
            let is_short = name.starts_with("...") && sides.change(name).is_none();
            (!is_short).then(|| self.paths(name, sides))
        };
        let found = Vec::from_iter(names.iter().map(&mut whole));
        if found.iter().all(Option::is_some) {
            return found.into_iter().flatten().collect();
        }
        let listed = FxHashSet::from_iter(found.iter().flatten().map(|(_, path)| path.clone()));
        let detects_renames = names.len() != sides.changes().len();
        let files = all_named(sides, detects_renames).into_iter();
        let mut files =
            Vec::from_iter(files.filter(|file| !listed.contains(&file.paths.1)).map(Some));
        // A true list takes a step for each file, so this stops only the search for false names.
        let (mut next, mut steps_left) = (0, 64 * files.len());
        let mut ending_in = |ending: &str| {
            let mut places = (next..files.len()).chain(0..next).take(steps_left);
            let at = places.find(|&at| {
                steps_left -= 1;
                files[at].iter().flat_map(|file| &file.names).any(|name| name.ends_with(ending))
            })?;
            next = at;
            Some(files[at].take()?.paths)
        };
        let resolve = |(name, paths): (&&str, Option<Paths>)| {
            // Git may cut a name inside a character.
            let ending = name.strip_prefix("...").map(|rest| rest.trim_start_matches('\u{fffd}'));
            let ending = ending.filter(|ending| !ending.is_empty());
            paths.or_else(|| ending_in(ending?)).unwrap_or_else(|| (None, (*name).into()))
        };
        names.iter().zip(found).map(resolve).collect()
    }
}

/// All changed files, in Git's order.
fn all_named(sides: &mut Sides<'_, '_>, detects_renames: bool) -> Vec<Named> {
    let (changes, renames) =
        (sides.changes(), if detects_renames { sides.renames() } else { vec![] });
    let sources = FxHashSet::from_iter(renames.iter().map(|&(source, _)| source));
    let source_of = FxHashMap::from_iter(renames.iter().map(|&(source, target)| (target, source)));
    let named = |at: usize| {
        let (old, new) = (source_of.get(&at).map(|&at| &*changes[at].path), &*changes[at].path);
        let names = [true, false].map(|quotes_all| stat::name(old.unwrap_or(new), new, quotes_all));
        Named { paths: (old.map(|old| decode_path(old).into()), decode_path(new).into()), names }
    };
    (0..changes.len()).filter(|at| !sources.contains(at)).map(named).collect()
}
