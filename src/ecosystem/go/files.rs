//! The files of a module, as Go would put them in its zip file, and the `h1:` hash of such files.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gix::bstr::ByteSlice;
use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use super::directives::value_of;
use super::module::Found;
use crate::ecosystem::content::{Blobs, Computed, Item};
use crate::finding::{Code, Finding};
use crate::git::Attributes;
use crate::pins::Pinned;
use crate::repo::Mode;
use crate::text::hex;

const LICENSE: &[u8] = b"LICENSE";

/// Takes files in the order of their names.
#[derive(Default)]
struct Hasher(Sha256);

impl Hasher {
    fn add(&mut self, name: &[&[u8]], content: &[u8]) {
        let digest = hex(&Sha256::digest(content));
        for part in [&[digest.as_bytes(), b"  "], name, &[b"\n"]].concat() {
            self.0.update(part);
        }
    }

    fn finish(self) -> String {
        format!("h1:{}", BASE64_STANDARD.encode(self.0.finalize()))
    }
}

/// The hash on a `/go.mod` line.
pub fn hash_of_go_mod(found: &Found, module: &str) -> Computed {
    let implied = format!("module {module}\n");
    let mut hasher = Hasher::default();
    hasher.add(&[b"go.mod"], found.go_mod.as_ref().map_or(implied.as_bytes(), |file| &file.data));
    Computed { hash: hasher.finish(), doubt: None }
}

/// The hash of all its files. Their names start with `top`, which is `MODULE@VERSION/`.
pub fn hash_of_files(
    pinned: &mut Pinned,
    found: &Found,
    top: &str,
) -> Result<Computed, Vec<Finding>> {
    let Pinned { reader, commit, .. } = pinned;
    let mut blobs = Blobs::default();
    let mut files = blobs.list(reader, commit, &found.directory);
    files.retain(|item| item.node.mode.is_blob());
    if !found.directory.is_empty() && !files.iter().any(|file| file.path == LICENSE) {
        match reader.child(commit.tree, LICENSE) {
            // Go reads the blob as it is, even a symlink's.
            Ok(node) => files.extend(node.filter(|node| node.mode.is_blob()).map(|mut node| {
                node.mode = Mode::FILE;
                Item { path: LICENSE.into(), node, attributes: Attributes::default() }
            })),
            Err(error) => blobs.note_error(error),
        }
    }
    files.retain(|file| file.node.mode.is_regular_file());
    files.sort_by(|a, b| a.path.cmp(&b.path));

    let other_modules = FxHashSet::from_iter(files.iter().filter_map(|file| {
        let (directory, name) = file.path.rsplit_once_str("/")?;
        name.eq_ignore_ascii_case(b"go.mod").then_some(directory)
    }));
    let is_in_other_module = |path: &[u8]| {
        memchr::memchr_iter(b'/', path).any(|slash| other_modules.contains(&path[..slash]))
    };
    let is_recent = declares_go_1_24(found);
    let mut hasher = Hasher::default();
    for file in &files {
        let path = &file.path[..];
        if is_vendored(path, is_recent) || is_in_other_module(path) || path == b".hg_archival.txt" {
            continue;
        } else if path.contains(&b'\n') {
            // Such a name could pose as the lines of other files.
            let message = "a file's name has a line break, so Go makes no module of this commit";
            return Err(vec![Finding::new(Code::WrongEntry, message)]);
        }
        let content = blobs.converted(reader, file).unwrap_or_default();
        hasher.add(&[top.as_bytes(), path], &content);
    }
    blobs.finish(hasher.finish())
}

fn declares_go_1_24(found: &Found) -> bool {
    let text = found.go_mod.as_ref().map(|file| file.data.to_str_lossy()).unwrap_or_default();
    let numbers = value_of(&text, "go").unwrap_or_default().split(|c: char| !c.is_ascii_digit());
    let mut numbers = numbers.map(|number| number.parse::<u64>().unwrap_or_default());
    [numbers.next(), numbers.next()].map(Option::unwrap_or_default) >= [1, 24]
}

/// Before 1.24, Go also dropped the files that lie right in a deeper `vendor`.
fn is_vendored(path: &[u8], is_recent: bool) -> bool {
    match (path.strip_prefix(b"vendor/"), path.split_once_str("/vendor/")) {
        (Some(rest), _) => rest.contains(&b'/') || is_recent && rest == b"modules.txt",
        (None, Some((_, rest))) => rest.contains(&b'/') || !is_recent,
        (None, None) => false,
    }
}
