//! `git-crosscheck source`, on what real `git archive`, `tar` and `zip` write.

mod accept;
mod clones;
mod differences;
mod expansions;
mod forms;
mod hazards;
mod random;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// Commits a few files as `v1` in `r`, after whatever `$1` does there.
const PRELUDE: &str = r#"
    repo() {
        git init -q -b main r; cd r; mkdir src
        echo readme >README; echo 'int main;' >src/main.c; echo : >run; chmod +x run; ln -s README link
        eval "${1-}"
        git add -A; git commit -qm 'Say hello'; git tag -am release v1; cd ..
    }
    pack() { git -C r archive --prefix=p/ "$@" v1; }
    unpack() { pack "$@" | tar x; }
"#;

/// A directory in which shell commands and the program run, untouched by the user's settings.
struct Scene(tempfile::TempDir);

impl Scene {
    fn new(script: &str) -> Self {
        let scene = Self(tempfile::tempdir().unwrap());
        scene.sh(script);
        scene
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, script: &str) -> Output {
        let mut shell = Command::new("bash");
        shell.arg("-ec").arg(format!("{PRELUDE}\n{script}")).current_dir(&self.0).env_clear();
        for role in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{role}_NAME"), "Test Ü")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
            shell.env(format!("GIT_{role}_DATE"), "1700000000 -0330");
        }
        shell.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.0.path());
        shell
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("CROSSCHECK", env!("CARGO_BIN_EXE_git-crosscheck"));
        shell.env("EDGE", concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/edge")).output().unwrap()
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let output = self.run(script);
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Runs `source` with `arguments`, against `r` unless they name a clone.
    #[track_caller]
    fn check(&self, arguments: &str) -> Checked {
        let repo = if arguments.contains("--repo") { "" } else { "--repo r" };
        let output = self.run(&format!("\"$CROSSCHECK\" source --format json {repo} {arguments}"));
        let report = serde_json::from_slice(&output.stdout);
        let report = report
            .unwrap_or_else(|_| panic!("{arguments}: {}", String::from_utf8_lossy(&output.stderr)));
        Checked { status: output.status.code().unwrap(), report }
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
