//! Malformed commits and notes. The expected values are what JGit 7.4 makes of them on Java 17.

use serde_json::Value;

use crate::support::*;

const PEOPLE: &str = "author A <a> 1 +0000\ncommitter C <c> 2 +0000\n";

struct Repo(Scratch);

impl Repo {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.sh("git init -q --bare --template= .");
        Self(scratch)
    }

    fn put(&self, kind: &str, content: impl AsRef<[u8]>) -> String {
        let args = ["hash-object", "-w", "--literally", "--stdin", "-t", kind];
        Run::of(self.0.command("git").args(args), content.as_ref()).exits(0).stdout.trim().into()
    }

    /// A tree with the entries in this very order.
    fn tree(&self, entries: &[(&str, &str, &str)]) -> String {
        let mut content = Vec::new();
        for (mode, name, id) in entries {
            content.extend(format!("{mode} {name}\0").bytes());
            content.extend(gix::ObjectId::from_hex(id.as_bytes()).unwrap().as_slice());
        }
        self.put("tree", content)
    }

    fn commit(&self, rest: &[u8]) -> String {
        self.put("commit", [b"tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904\n", rest].concat())
    }

    fn encoded(&self, encoding: &str, message: &[u8]) -> String {
        self.commit(&[format!("{PEOPLE}encoding {encoding}\n\n").as_bytes(), message].concat())
    }

    fn export(&self, commit: &str) -> Run {
        self.0.run(&["export", "--repo", ".", "--output", "-", commit])
    }

    /// The note that `commit` shows if the notes ref points at `id`.
    fn note(&self, commit: &str, id: &str) -> Value {
        self.0.write("refs/notes/commits", format!("{id}\n"));
        self.export(commit).exits(0).json()["notes"].clone()
    }
}

/// `None` is Latin-1, to which JGit falls back.
const MESSAGES: [(&str, &[u8], Option<&str>); 27] = [
    // Names that only Java knows, or only the web.
    ("cp437", b"\x82", Some("é")),
    ("MacRoman", b"\x8e", Some("é")),
    ("IBM037", b"\xc1\x81", Some("Aa")),
    (" ISO8859_15\t", b"\xa4", Some("€")),
    ("macintosh", b"\x8e", None),
    ("dos-874", b"\xa1", None),
    ("iso88592", b"\xb1", None),
    ("latin-1", b"\x80", None),
    ("", b"\x80", None),
    ("UTF8", b"\xff", None),
    // Gaps that the web fills.
    ("windows-874", b"\xa1", Some("ก")),
    ("windows-874", b"\xa1\x81", None),
    ("ascii", b"\x80", None),
    ("Shift_JIS", b"\x87\x40", None),
    ("windows-31j", b"\x87\x40", Some("①")),
    ("EUC-KR", b"\x81\x41", None),
    ("ms949", b"\x81\x41", Some("갂")),
    ("GB2312", b"\x81\x40", None),
    ("GBK", b"\x81\x40", Some("丂")),
    ("GBK", b"\x80", None),
    ("GBK", b"\x81\x30\x81\x30", None),
    ("Big5", b"\x88\x62", None),
    // Codes that the web reads otherwise, long codes, and one that is cut off.
    ("Shift_JIS", b"\x81\x60", Some("\u{301c}")),
    ("windows-31j", b"\x81\x60", Some("\u{ff5e}")),
    ("EUC-JP", b"a\x8f\xb0\xa1\x8e\xb1", Some("a丂ｱ")),
    ("GB18030", b"\x90\x30\x81\x30", Some("\u{10000}")),
    ("Big5", b"\xa4\x40\xa4", None),
];

#[test]
fn messages_are_decoded_as_java_does() {
    let repo = Repo::new();
    for (encoding, bytes, text) in MESSAGES {
        let latin_1: String = bytes.iter().copied().map(char::from).collect();
        let dump = repo.export(&repo.encoded(encoding, bytes)).exits(0).json();
        assert_eq!(dump["message"], text.unwrap_or(&latin_1), "{encoding} {bytes:x?}");
    }
}

#[test]
fn a_charset_that_only_java_can_decode_is_never_guessed() {
    let repo = Repo::new();
    for encoding in ["UTF-16", "EUC-TW", "Big5-HKSCS", "x-Johab", "ıbm037"] {
        let run = repo.export(&repo.encoded(encoding, b"\xb0\xa1")).exits(3);
        assert!(run.stdout.is_empty() && run.stderr.contains(encoding), "{run:#?}");
        let in_utf_8 = repo.export(&repo.encoded(encoding, "é".as_bytes())).exits(0);
        assert_eq!(in_utf_8.json()["message"], "é");
    }
}

#[test]
fn an_encoding_at_the_very_end_loses_its_last_byte() {
    let repo = Repo::new();
    for (end, name) in [("koi8-r\n", "А"), ("koi8-r", "á"), ("koi8-rx", "А")] {
        let commit = repo.commit(&[b"author \xe1 <a> 1 +0000\nencoding ", end.as_bytes()].concat());
        assert_eq!(repo.export(&commit).exits(0).json()["author"]["name"], name, "{end:?}");
    }
}

#[test]
fn notes_are_found_only_where_jgit_looks() {
    let repo = Repo::new();
    let commit = repo.commit(PEOPLE.as_bytes());
    let (flat, deep) = (repo.put("blob", "flat"), repo.put("blob", "deep"));
    let below = repo.tree(&[("100644", &commit[2..], &deep)]);
    let (first, last, upper) = ("0".repeat(40), "f".repeat(40), commit.to_uppercase());
    let no_id = "x".repeat(40);
    let file = |name| ("100644", name, flat.as_str());
    let directory = |name| ("40000", name, below.as_str());
    let cases = [
        (vec![file(upper.as_str())], Some("flat")),
        (vec![file("README"), directory(&upper[..2])], Some("deep")),
        (vec![("160000", &commit, &flat)], Some("flat")),
        // The first note or directory decides which kind counts.
        (vec![directory(&commit[..2]), file(&commit)], Some("deep")),
        (vec![file(&first), directory(&commit[..2])], None),
        (vec![directory("00"), file(&commit)], None),
        // JGit fails on a name that is as long as an id.
        (vec![file(&commit), file(&no_id)], None),
        // Out of order.
        (vec![file(&commit), file(&first), file(&last)], None),
    ];
    for (entries, note) in cases {
        let notes = repo.put("commit", format!("tree {}\n{PEOPLE}\n", repo.tree(&entries)));
        assert_eq!(repo.note(&commit, &notes).as_str(), note, "{entries:?}");
    }
    assert_eq!(repo.note(&commit, &repo.tree(&[file(&commit)])), Value::Null);
}
