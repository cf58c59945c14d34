//! Random histories with odd names, modes and encodings, written by real `git`.

use std::collections::BTreeMap;
use std::io::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Run, Scratch};

/// Few enough that files often collide, move into each other's place, or become directories.
const NAMES: [&[u8]; 12] = [
    b"a",
    b"a.c",
    b"a-b",
    b"b",
    b"src",
    b"main.c",
    b"with space",
    b"quo\"te\\",
    b"new\nline",
    "café".as_bytes(),
    b"caf\xe9",
    "🏮".as_bytes(),
];
const MODES: [&str; 6] = ["100644", "100644", "100644", "100755", "120000", "160000"];
const TEXTS: [(&str, &[u8]); 5] = [
    ("", b"Plain\n"),
    ("", "Renée & \"灯\" = 1".as_bytes()),
    ("", b"Ren\xe9e \x80"),
    ("ISO-8859-1", b"Ren\xe9e"),
    ("KOI8-R", b"\xe6\xcf\xce\xc1\xd2\xd8"),
];

#[derive(Clone, Debug)]
pub struct Commit {
    edits: Vec<Edit>,
    text: (&'static str, &'static [u8]),
    zone: &'static str,
    /// An earlier commit to merge.
    merge: Option<Index>,
}

#[derive(Clone, Debug)]
enum Edit {
    Write {
        path: Vec<u8>,
        file: File,
    },
    Remove(Index),
    /// Moves a file to one or more paths, and changes this many lines of each.
    Move {
        from: Index,
        to: Vec<(Vec<u8>, u8)>,
    },
}

#[derive(Clone, Copy, Debug)]
struct File {
    mode: &'static str,
    /// Files of one family share their lines.
    family: u8,
    changed_lines: u8,
    crlf: bool,
}

impl File {
    fn content(self) -> String {
        let end = if self.crlf { "\r\n" } else { "\n" };
        let line = |n| {
            format!(
                "line {n} of {} {}{end}",
                self.family,
                if n < self.changed_lines { "edited" } else { "as it was" }
            )
        };
        (0..self.family * 5).map(line).collect()
    }
}

pub fn histories() -> impl Strategy<Value = Vec<Commit>> {
    let path = || vec(select(&NAMES[..]), 1..=3).prop_map(|names| names.join(&b'/'));
    let file = (select(&MODES[..]), 0..4u8, 0..3u8, prop::bool::weighted(0.2))
        .prop_map(|(mode, family, changed_lines, crlf)| File { mode, family, changed_lines, crlf });
    let edit = prop_oneof![
        3 => (path(), file).prop_map(|(path, file)| Edit::Write { path, file }),
        1 => any::<Index>().prop_map(Edit::Remove),
        2 => (any::<Index>(), vec((path(), 0..4u8), 1..=3)).prop_map(|(from, to)| Edit::Move { from, to }),
    ];
    let zone = select(&["+0000", "-0700", "+0545", "+1400"][..]);
    let commit =
        (vec(edit, 0..8), select(&TEXTS[..]), zone, prop::option::weighted(0.1, any::<Index>()))
            .prop_map(|(edits, text, zone, merge)| Commit { edits, text, zone, merge });
    vec(commit, 1..24)
}

/// Makes the bare repository `repo.git`, with `history` on `main`.
pub fn build(history: &[Commit], object_format: &str) -> Scratch {
    let mut files: BTreeMap<Vec<u8>, File> = BTreeMap::new();
    let mut stream = Vec::new();
    for (number, commit) in history.iter().enumerate() {
        commit.edits.iter().for_each(|edit| apply(edit, &mut files));
        let (encoding, text) = commit.text;
        write!(stream, "commit refs/heads/main\nmark :{}\ncommitter ", number + 1).unwrap();
        stream.extend(text.trim_ascii_end());
        writeln!(stream, " <test@example.com> {} {}", 1_700_000_000 + number * 1000, commit.zone)
            .unwrap();
        if !encoding.is_empty() {
            writeln!(stream, "encoding {encoding}").unwrap();
        }
        write_data(&mut stream, text);
        if let Some(merge) = commit.merge.filter(|_| number > 1) {
            writeln!(stream, "merge :{}", merge.index(number - 1) + 1).unwrap();
        }
        stream.extend(b"deleteall\n");
        for (path, file) in &files {
            let path: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
            if file.mode == "160000" {
                let id = (file.family + 1).to_string().repeat(if object_format == "sha1" {
                    40
                } else {
                    64
                });
                writeln!(stream, "M 160000 {id} \"{path}\"").unwrap();
            } else {
                writeln!(stream, "M {} inline \"{path}\"", file.mode).unwrap();
                write_data(&mut stream, file.content().as_bytes());
            }
        }
    }
    let scratch = Scratch::new();
    scratch.sh(&format!("git init -q --bare --template= --object-format={object_format} repo.git"));
    let import = ["-C", "repo.git", "-c", "fastimport.unpackLimit=1", "fast-import", "--quiet"];
    Run::of(scratch.command("git").args(import), &stream).exits(0);
    scratch
}

fn write_data(stream: &mut Vec<u8>, data: &[u8]) {
    writeln!(stream, "data {}", data.len()).unwrap();
    stream.extend(data);
    stream.push(b'\n');
}

fn apply(edit: &Edit, files: &mut BTreeMap<Vec<u8>, File>) {
    let mut take = |index: &Index| {
        let path = files.keys().nth(index.index(files.len().max(1)))?.clone();
        files.remove(&path)
    };
    let written = match edit {
        Edit::Write { path, file } => vec![(path, *file)],
        Edit::Remove(index) => take(index).map(|_| Vec::new()).unwrap_or_default(),
        Edit::Move { from, to } => {
            let Some(file) = take(from) else { return };
            to.iter()
                .map(|(path, lines)| {
                    (path, File { changed_lines: file.changed_lines.max(*lines), ..file })
                })
                .collect()
        }
    };
    for (path, file) in written {
        let is_inside = |inner: &[u8], outer: &[u8]| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with(b"/"))
        };
        files.retain(|other, _| !is_inside(other, path) && !is_inside(path, other));
        files.insert(path.clone(), file);
    }
}
