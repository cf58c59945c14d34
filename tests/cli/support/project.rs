//! A small project to clone in every shape, with documents that are true of it.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Run, Scratch};

/// `up` has 14 commits on `main`, one of them a merge, and one more on `topic`. Its inexact
/// renames cross directories, and their files last until the tip.
const HISTORY: &str = r#"
    git init -q up; cd up
    n=0; commit() { git add -A; GIT_COMMITTER_DATE="$((1700000000 + ++n)) +0000" git commit -qm "$1"; git tag "$1"; }
    mkdir -p src/deep docs; seq 100 >top; seq 200 300 >src/deep/low; seq 400 500 >docs/guide
    echo 'stamp export-subst' >.gitattributes; echo '$Format:%H$' >stamp; echo 0 >count
    commit root
    mv top src/deep/sunk; echo more >>src/deep/sunk; commit sink
    mv src/deep/low risen; echo more >>risen; echo a >src/a; commit rise
    rm docs/guide; seq 700 800 >manual; commit unlike
    git checkout -qb side; echo 1 >side; commit side1; echo 2 >side; commit side2; git checkout -q main
    for i in 1 2 3; do echo $i >count; echo $i >src/a; commit c$i; done
    git merge -q --no-ff -m merge side; git tag merge
    for i in 4 5 6; do echo $i >count; echo $i >src/a; commit c$i; done
    mv risen src/last; echo more >>src/last; echo 7 >count; commit tip; git tag -am release v1
    git checkout -qb topic; echo t >topic; git add -A; git commit -qm topic; git checkout -q main
    cd ..
    git-crosscheck export -q --repo up --output dumps --history main topic
    git -C up archive --prefix=p/ v1 >v1.tar
"#;

pub const COMMITS: u64 = 15;

pub fn project() -> Scratch {
    static ARCHIVE: OnceLock<Vec<u8>> = OnceLock::new();
    let archive = ARCHIVE
        .get_or_init(|| project_after("").command("tar").args(["c", "."]).output().unwrap().stdout);
    let scratch = Scratch::new();
    Run::of(scratch.command("tar").arg("x"), archive).exits(0);
    scratch
}

/// `setting` is Bash that runs first.
pub fn project_after(setting: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        ".gitconfig",
        "[uploadpack]\nallowFilter\n[maintenance]\nauto=false\n[gc]\nauto=0\n[init]\ntemplateDir=\n\
         [protocol \"file\"]\nallow=always\n[core]\nfsync=none\n",
    );
    scratch.sh(&format!("{setting}\n{HISTORY}"));
    scratch
}

impl Scratch {
    /// Makes `c` anew, as a clone of `up` with these flags.
    #[track_caller]
    pub fn clone_up(&self, flags: &str) {
        self.sh(&format!("rm -rf c; git clone -q {flags} file://$PWD/up c"));
    }

    #[track_caller]
    pub fn id(&self, revision: &str) -> String {
        self.sh(&format!("git -C up rev-parse --verify '{revision}'"))
    }

    /// The path of a commit's dump.
    pub fn dump_of(&self, revision: &str) -> String {
        format!("dumps/{}.json", self.id(revision))
    }

    /// Writes a changed copy of a commit's dump to `false.json`.
    pub fn falsify(&self, revision: &str, change: impl FnOnce(&mut Value)) {
        let mut dump = super::parse_response(&self.read(self.dump_of(revision)));
        change(&mut dump);
        self.write("false.json", dump.to_string());
    }

    /// Runs a command of the program for its JSON report, with `args` read by Bash.
    pub fn report(&self, args: &str) -> Run {
        self.try_sh(&format!("git-crosscheck {args} --format json"))
    }

    /// Asserts that a check is unverifiable until its one fetch has run. Returns the first run.
    #[track_caller]
    pub fn passes_after_fetch(&self, args: &str) -> Run {
        let before = self.report(args).exits(3);
        self.fetch_and_pass(&before, args);
        before
    }

    #[track_caller]
    pub fn fetch_and_pass(&self, before: &Run, args: &str) {
        self.sh(&before.fetch());
        let after = self.report(args);
        assert_eq!(after.codes(), [""; 0], "{args}\nafter {}\n{}", before.fetch(), after.stdout);
        after.exits(0);
    }
}

impl Run {
    #[track_caller]
    pub fn fetch(&self) -> String {
        let report = self.json();
        report["fetch"].as_str().unwrap_or_else(|| panic!("no fetch: {}", self.stdout)).into()
    }

    /// Each finding as `code pointer`.
    #[track_caller]
    pub fn brief(&self) -> Vec<String> {
        let findings = self.codes().into_iter().zip(self.each("pointer"));
        findings.map(|(code, pointer)| format!("{code} {pointer}").trim_end().into()).collect()
    }

    /// Asserts that the first finding's message has these words.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        let message = &self.each("message")[0];
        assert!(message.contains(words), "{message:?} lacks {words:?}");
        self
    }
}
