//! Reads a package's file once, though it is checked again after each round of fetching.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::ecosystem::{self, ANY_PACKAGING, Ecosystem};
use crate::input::Input;
use crate::lock::{Entry, LockedFile};
use crate::parallel::lock;
use crate::policy::PackageName;
use crate::source::{Scanned, SourceOptions};

/// The files that do not fit into this are read in every round.
const MAX_KEPT_BYTES: usize = 256 << 20;
/// About what a member takes beside its name and its content.
const MEMBER_BYTES: usize = 256;

/// The default keeps none, which suits a run of one round.
#[derive(Default)]
pub struct Scans(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    scans: BTreeMap<Key, Arc<Scanned>>,
    room: usize,
}

/// All that a scan depends on and that varies in a run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    path: PathBuf,
    hash_kind: gix::hash::Kind,
    locked_as: Option<(PackageName, Option<String>)>,
}

impl Scans {
    pub fn for_several_rounds() -> Self {
        Self(Mutex::new(Kept { room: MAX_KEPT_BYTES, ..Kept::default() }))
    }

    /// `input` as the installer of the `locked` entry would see it, if there is one.
    pub fn read(
        &self,
        input: &Input,
        locked: Option<(&Entry, &LockedFile)>,
        options: &SourceOptions,
    ) -> Arc<Scanned> {
        let Input::Path(path) = input else { return scan(input, locked, options) };
        let locked_as = locked.map(|(entry, file)| (entry.package.clone(), file.name.clone()));
        let key = Key { path: path.clone(), hash_kind: options.hash_kind, locked_as };
        if let Some(scanned) = lock(&self.0).scans.get(&key) {
            return scanned.clone();
        }
        let scanned = scan(input, locked, options);
        let (bytes, mut kept) = (bytes_of(&scanned), lock(&self.0));
        if bytes < kept.room {
            kept.room -= bytes;
            kept.scans.insert(key, scanned.clone());
        }
        scanned
    }
}

fn scan(
    input: &Input,
    locked: Option<(&Entry, &LockedFile)>,
    options: &SourceOptions,
) -> Arc<Scanned> {
    log::debug!("scanning {:?}", input.name());
    let mut scanned = Scanned::read(input, options, ANY_PACKAGING);
    if let Some((_, file)) = locked {
        scanned.name_as_locked(file.name.as_deref());
    }
    let usual_top = match locked {
        Some((entry, _)) => Ecosystem::of_entry(entry).usual_top,
        None => ecosystem::ALL.iter().find_map(|ecosystem| ecosystem.usual_top),
    };
    if let (None, Some(top)) = (scanned.label(), usual_top) {
        scanned.rename_top(top);
    }
    Arc::new(scanned)
}

fn bytes_of(scanned: &Scanned) -> usize {
    let names = scanned.members().map(|(name, _)| name.len() + MEMBER_BYTES);
    let contents = scanned.files().filter_map(|(_, content)| Some(content?.len()));
    names.chain(contents).sum()
}
