//! A crate, an sdist, a wheel or an npm package, and its commit, with one file replaced.
//!
//! The first two bytes choose one of the edits that `seed.py` lists, and the rest is the new text.

#![no_main]

mod support;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use git_crosscheck::{Repository, SourceOptions, check_source};
use gix::ObjectId;
use gix::objs::Kind;
use gix::objs::Write as _;

type Files<'a> = BTreeMap<&'a str, &'a [u8]>;

#[derive(serde::Deserialize)]
struct Edit {
    package: BTreeMap<String, String>,
    commit: BTreeMap<String, String>,
    /// The path to replace in the package, and that in the commit.
    member: Option<String>,
    file: Option<String>,
}

static EDITS: LazyLock<Vec<Edit>> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/edits.json");
    serde_json::from_slice(&std::fs::read(path).expect("seed.py has run")).expect("it is JSON")
});

/// A new clone, with a handle for writing to it.
struct Scratch {
    path: PathBuf,
    writer: gix::Repository,
    repos: [Repository; 1],
    commits: usize,
}

thread_local!(static SCRATCH: std::cell::RefCell<Scratch> = Scratch::new().into());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((choice, text)) = data.split_first_chunk() else { return };
    let edit = &EDITS[usize::from(u16::from_le_bytes(*choice)) % EDITS.len()];
    let package = pack(&replaced(&edit.package, edit.member.as_deref(), text));
    SCRATCH.with_borrow_mut(|scratch| {
        let commit = scratch.commit(&replaced(&edit.commit, edit.file.as_deref(), text));
        let mut options = SourceOptions::default();
        (options.jobs, options.limits, options.diff) = (1.try_into().ok(), support::LIMITS, true);
        options.revision = Some(commit.to_string());
        support::inspect(&check_source(&scratch.repos, &support::input(&package), &options));
    });
});

fn replaced<'a>(
    files: &'a BTreeMap<String, String>,
    path: Option<&'a str>,
    text: &'a [u8],
) -> Files<'a> {
    let files = files.iter().map(|(path, text)| (path.as_str(), text.as_bytes()));
    files.chain(path.map(|path| (path, text))).collect()
}

fn pack(files: &Files<'_>) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, path, *content).expect("memory can be written");
    }
    tar.into_inner().expect("memory can be written")
}

impl Scratch {
    fn new() -> Self {
        let path = std::env::temp_dir().join(format!("fuzz-packages-{}", std::process::id()));
        let _ = std::fs::remove_dir_all(&path);
        let writer = gix::init_bare(&path).expect("a clone can be made");
        let repos = [Repository::open(&path).expect("it is a clone")];
        Self { path, writer, repos, commits: 0 }
    }

    fn commit(&mut self, files: &Files<'_>) -> ObjectId {
        // Or a long run would fill the disk.
        if self.commits == 2000 {
            std::fs::remove_dir_all(&self.path).expect("it is ours");
            *self = Self::new();
        }
        self.commits += 1;
        let (tree, person) = (self.tree(files), "A <a@example.com> 1700000000 +0000");
        let commit = format!("tree {tree}\nauthor {person}\ncommitter {person}\n\nRelease\n");
        self.write(Kind::Commit, commit.as_bytes())
    }

    fn tree(&self, files: &Files<'_>) -> ObjectId {
        // With its slash, a directory sorts as it does in Git.
        let mut entries: BTreeMap<&str, Files<'_>> = BTreeMap::new();
        for (path, content) in files {
            let (name, rest) = path.split_at(path.find('/').map_or(path.len(), |at| at + 1));
            entries.entry(name).or_default().insert(rest, content);
        }
        let mut tree = Vec::new();
        for (name, below) in entries {
            let (entry, id) = match name.strip_suffix('/') {
                Some(name) => (format!("40000 {name}\0"), self.tree(&below)),
                None => (format!("100644 {name}\0"), self.write(Kind::Blob, below[""])),
            };
            tree.extend(entry.as_bytes().iter().chain(id.as_slice()));
        }
        self.write(Kind::Tree, &tree)
    }

    fn write(&self, kind: Kind, data: &[u8]) -> ObjectId {
        // This skips an object that is there already.
        self.writer.write_buf(kind, data).expect("the clone can be written")
    }
}
