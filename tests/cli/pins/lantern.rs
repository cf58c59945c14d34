//! The repositories of `fixtures/pins`, and false edits to the lock files that depend on them.

use std::cell::Cell;
use std::ops::Range;

use git_crosscheck::{Class, Input, PackagesOptions, Report, check_packages};
use proptest::prelude::any;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::support::{Run, Scratch, seeded};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/pins");

/// `forge` has them under each of their names, and serves as a directory of clones too.
const SETUP: &str = r#"
    git config --global url."file://$PWD/forge/".insteadOf https://
    git config --global protocol.allow never
    git config --global protocol.file.allow always
    git config --global uploadpack.allowFilter true
    git config --global core.fsync none
    for name in lantern ember; do
        git clone -q --bare --template= $fixtures/repos/$name.bundle forge/github.com/example/$name.git
    done
    cd forge
    for place in {github.com/{example-fork,go-lantern},gitlab.com/example,go.googlesource.com}/lantern \
        example.org/glow/{lantern,ember}; do
        mkdir -p ${place%/*}; ln -s $PWD/github.com/example/${place##*/}.git $place.git
    done
"#;

const PRELUDE: &str = r#"
    lantern=$PWD/forge/github.com/example/lantern.git; ember=$PWD/forge/github.com/example/ember.git
    forge=$PWD/forge; export GOPROXY=off
    gate() { git-crosscheck packages --format json --clones "$forge" "$@"; }
    fetch() { git-crosscheck packages --format json --clones fetched --fetch "$@"; }
"#;

/// For the modules whose repository no rule gives.
pub const REPOSITORY_LINES: &str = "git-crosscheck accept 1\n\
    go:example.org/lamp repository https://github.com/example/lantern\n\
    go:example.org/lamp/flame repository https://github.com/example/lantern\n";

pub fn fixture(path: &str) -> String {
    std::fs::read_to_string(format!("{FIXTURES}/{path}")).unwrap()
}

pub struct Lantern(pub Scratch);

/// One change to a lock file.
#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Range<usize>,
    pub new: String,
    /// Where the failure must be.
    pub line: usize,
}

impl Lantern {
    pub fn new() -> Self {
        let scratch = Scratch::new();
        scratch.sh(&format!("fixtures='{FIXTURES}'\n{SETUP}"));
        Self(scratch)
    }

    /// The last command of `script` gives the result.
    pub fn run(&self, script: &str) -> Run {
        self.0.try_sh(&format!("fixtures='{FIXTURES}'\n{PRELUDE}\n{script}"))
    }

    /// Checks `text` as a file of that name.
    pub fn gate(&self, name: &str, text: &str) -> Run {
        self.0.write(name, text);
        self.run(&format!("gate {name}"))
    }

    /// The lines of `text` that fail.
    fn failing_lines(&self, name: &str, text: &str) -> Vec<usize> {
        let mut options = PackagesOptions::default();
        options.clones = Some(self.0.path("forge"));
        options.jobs = 1.try_into().ok();
        let input = Input::Bytes { name: name.into(), content: text.as_bytes().into() };
        let Report { findings, .. } = check_packages(&[], &[input], &options);
        let failures = findings.iter().filter(|finding| finding.class != Class::Warning);
        failures.map(|finding| finding.line.unwrap_or_default()).collect()
    }

    /// Asserts that `text` passes, and that each of a sample of `edits` makes its own line fail.
    #[track_caller]
    pub fn refutes(&self, name: &str, text: &str, kind: &str, edits: &[Edit]) {
        assert_eq!(self.failing_lines(name, text), [0; 0], "{name}");
        assert!(!edits.is_empty(), "no edit of the kind {kind}");
        let last = Cell::new(None);
        let result =
            TestRunner::new(seeded(edits.len().min(12) as u32)).run(&any::<Index>(), |index| {
                let Edit { span, new, line } = index.get(edits);
                last.set(Some(index.index(edits.len())));
                let edited = [&text[..span.start], new, &text[span.end..]].concat();
                let lines = self.failing_lines(name, &edited);
                proptest::prop_assert!(lines.contains(line), "these fail: {:?}", lines);
                Ok(())
            });
        assert!(result.is_ok(), "{kind}: {:?}: {result:?}", last.get().map(|at| &edits[at]));
    }
}

pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text[..offset].matches('\n').count()
}

/// Each way to change one digit or letter of `text[span]` to another of its kind.
pub fn misspellings(text: &str, span: Range<usize>, line: usize) -> impl Iterator<Item = Edit> {
    span.filter_map(move |at| {
        let new = match text.as_bytes()[at] {
            b'1' => "2",
            b'0'..=b'9' => "1",
            b'a' => "b",
            b'b'..=b'z' | b'A'..=b'Z' => "a",
            _ => return None,
        };
        // A name may be in any letter case.
        (!text[at..=at].eq_ignore_ascii_case(new)).then(|| Edit {
            span: at..at + 1,
            new: new.into(),
            line,
        })
    })
}

/// The span of each string or number that follows `"KEY": ` in a lock file of JSON, with the line of
/// its entry. That is the last one that opens an object at `indent`.
pub fn values_of(text: &str, key: &str, indent: usize) -> Vec<(Range<usize>, usize)> {
    let label = format!("\"{key}\": ");
    let opens_entry =
        |line: &&str| line.ends_with('{') && line.len() - line.trim_start().len() == indent;
    let value = |(at, _): (usize, &str)| {
        let rest = text[at + label.len()..].trim_start_matches('"');
        let start = text.len() - rest.len();
        let lines = Vec::from_iter(text[..at].lines());
        let entry = lines.iter().rposition(opens_entry)?;
        Some((start..start + rest.find(['"', ',', '\n'])?, entry + 1))
    };
    text.match_indices(&label).filter_map(value).collect()
}

/// Each misspelling of each value of `key`.
pub fn misspelled(text: &str, key: &str, indent: usize) -> Vec<Edit> {
    let values = values_of(text, key, indent).into_iter();
    values.flat_map(|(span, line)| misspellings(text, span, line)).collect()
}

/// Each value of `key` replaced with `new`, which may be true of another entry.
pub fn replaced(text: &str, key: &str, indent: usize, new: &str) -> Vec<Edit> {
    let values =
        values_of(text, key, indent).into_iter().filter(|(span, _)| text[span.clone()] != *new);
    values.map(|(span, line)| Edit { span, new: new.into(), line }).collect()
}

/// An unknown key before each `key`.
pub fn with_unknown_key(text: &str, key: &str, indent: usize) -> Vec<Edit> {
    let before = |(span, line): (Range<usize>, usize)| {
        let at = text[..span.start].rfind(&format!("\"{key}\"")).unwrap();
        Edit { span: at..at, new: "\"mirror\": \"x\", ".into(), line }
    };
    values_of(text, key, indent).into_iter().map(before).collect()
}

/// Each package of the report as `NAME VERSION VERDICT`.
#[track_caller]
pub fn verdicts(run: &Run) -> Vec<String> {
    let brief = |package: &serde_json::Value| {
        ["name", "version", "verdict"].map(|key| package[key].as_str().unwrap()).join(" ")
    };
    run.json()["packages"].as_array().unwrap().iter().map(brief).collect()
}
