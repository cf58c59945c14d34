//! `git-crosscheck source`, on what real `git archive`, `tar` and `zip` write.

mod accept;
mod attributes;
mod clones;
mod differences;
mod expansions;
mod extractors;
mod forms;
mod hazards;
mod near_misses;
mod never_passes;
mod packagers;
mod random;
mod review;
mod tags;
mod waivers;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::Scratch;

/// `repo` commits a few files as `v1` in `r`, after whatever `$1` does there. `pack` archives them
/// under `p/`, and `unpack` extracts that. `partial FILTER NAME` makes a partial clone.
const PRELUDE: &str = r#"
    export GIT_AUTHOR_NAME='Test Ü' GIT_COMMITTER_DATE='1700000000 -0330'
    repo() {
        git init -q -b main r; cd r; mkdir src
        echo readme >README; echo 'int main;' >src/main.c; echo : >run; chmod +x run; ln -s README link
        eval "${1-}"
        git add -A; git commit -qm 'Say hello'; git tag -am release v1; cd ..
    }
    pack() { git -C r archive --prefix=p/ "$@" v1; }
    unpack() { pack "$@" | tar x; }
    partial() { git -C r config uploadpack.allowFilter true; git clone -q --bare --filter=$1 file://$PWD/r $2; }
"#;

/// A scratch directory whose scripts have the prelude.
struct Scene(Scratch);

impl Scene {
    fn new(script: &str) -> Self {
        let scene = Self(Scratch::new());
        scene.sh(script);
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.0.sh(&format!("{PRELUDE}\n{script}"))
    }

    /// Runs `source` with `arguments`, against `r` unless they name a clone.
    #[track_caller]
    fn check(&self, arguments: &str) -> Checked {
        let repo = if arguments.contains("--repo") { "" } else { "--repo r" };
        let run = self
            .0
            .try_sh(&format!("{PRELUDE}\ngit-crosscheck source --format json {repo} {arguments}"));
        Checked { status: run.status, report: run.json() }
    }
}

struct Checked {
    status: i32,
    report: Value,
}

impl Checked {
    /// Each finding that fails the run, as its code and its path or member.
    fn failures(&self) -> Vec<String> {
        let findings = self.report["findings"].as_array().unwrap().iter();
        let describe = |finding: &Value| {
            let place = finding["path"].as_str().or(finding["member"].as_str());
            let code = finding["code"].as_str().unwrap();
            place.map_or(code.to_owned(), |place| format!("{code} {place}"))
        };
        findings.filter(|finding| finding["class"] != "warning").map(describe).collect()
    }

    #[track_caller]
    fn fails(&self, status: i32, failures: &[&str]) -> &Value {
        assert_eq!(self.failures(), failures, "{:#}", self.report);
        assert_eq!(self.status, status, "{:#}", self.report);
        &self.report
    }

    #[track_caller]
    fn passes_as(&self, form: &str) -> &Value {
        assert_eq!(self.fails(0, &[])["source"]["form"], form, "{:#}", self.report);
        &self.report
    }
}
