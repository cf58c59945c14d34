//! `packages`, on dependencies that are pinned to Git.

mod actions;
mod composer;
mod dependencies;
mod fetch;
mod go;
mod go_import;
mod lantern;
mod nix;
mod npm;
mod root;
mod swift;

use crate::support::{Run, Scratch};

/// `forge` has kiln/setup, whose commits have these tags:
///
/// | one | two | three | four | five | side | pull |
/// | --- | --- | --- | --- | --- | --- | --- |
/// | v1.0.0 | v1.1.0, v1 | none | v2.0.0, lint-v0.1.0 | v2.1.0, v2 | only a branch | only a pull request |
const SETUP: &str = r#"
    git config --global url."file://$PWD/forge/".insteadOf https://
    git config --global protocol.allow never
    git config --global protocol.file.allow always
    git config --global uploadpack.allowFilter true
    git config --global core.fsync none
    git init -q --template= up; cd up
    commit() { echo $1 >action.yml; git add .; git commit -qm $1; echo "$1=$(git rev-parse HEAD)" >>../ids; }
    commit one; git tag v1.0.0
    commit two; git tag -am two v1.1.0; git tag v1; echo "tag=$(git rev-parse v1.1.0)" >>../ids
    commit three
    commit four; git tag v2.0.0; git tag lint-v0.1.0
    commit five; git tag v2.1.0; git tag -am five v2
    git checkout -qb release/v3; commit side
    git checkout -q --detach main; commit pull; git update-ref refs/pull/1/head HEAD; git checkout -q main
    git clone -q --mirror --template= . ../forge/github.com/kiln/setup.git
"#;

/// `uses LINE...` writes a workflow with a step for each, from its fifth line on.
const PRELUDE: &str = r#"
    . ./ids; setup=$PWD/forge/github.com/kiln/setup.git; forge=$PWD/forge
    gate() { git-crosscheck packages --format json --clones "$forge" "$@"; }
    uses() {
        mkdir -p .github/workflows
        { printf 'on: push\njobs:\n  test:\n    steps:\n'; printf '      - uses: %s\n' "$@"; } >$ci
    }
    ci=.github/workflows/ci.yml
"#;

struct Forge(Scratch);

impl Forge {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.sh(SETUP);
        Self(scratch)
    }

    /// The last command of `script` gives the result.
    fn run(&self, script: &str) -> Run {
        self.0.try_sh(&format!("{PRELUDE}\n{script}"))
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.run(script).exits(0).stdout.trim_end().into()
    }
}

/// Each finding as `LINE CODE`.
#[track_caller]
fn by_line(run: &Run) -> Vec<String> {
    let findings = run.each("line").into_iter().zip(run.codes());
    findings.map(|(line, code)| format!("{line} {code}")).collect()
}
