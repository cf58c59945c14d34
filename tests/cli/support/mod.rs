//! Runs the program and real `git` in a scratch directory with a cleared environment.

pub mod history;
pub mod project;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use git_crosscheck::{DumpsOptions, Input, Report, Repository, check_dumps};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_git-crosscheck");
pub const EDGE_REPO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/edge/repo.git");

/// A path among the real Gitiles responses for [`EDGE_REPO`].
pub fn edge(path: &str) -> String {
    format!("{}/fixtures/edge/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The paths of the files in one of those directories, sorted.
pub fn edge_files(directory: &str) -> Vec<String> {
    let entries = std::fs::read_dir(edge(directory)).unwrap();
    let mut paths: Vec<_> =
        entries.map(|entry| entry.unwrap().path().display().to_string()).collect();
    paths.sort();
    paths
}

pub fn edge_text(path: &str) -> String {
    std::fs::read_to_string(edge(path)).unwrap()
}

/// The real dump of a case in `cases.tsv`.
pub fn case(name: &str) -> Value {
    parse_response(&edge_text(&format!("commits/{name}.json")))
}

pub fn case_id(name: &str) -> String {
    case(name)["commit"].as_str().unwrap().into()
}

pub fn parse_response(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches(")]}'")).unwrap()
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    }
}

/// Checks one file's content through the library.
pub fn check_bytes(
    repo: impl AsRef<Path>,
    content: impl AsRef<[u8]>,
    configure: impl FnOnce(&mut DumpsOptions),
) -> Report {
    let mut options = DumpsOptions::default();
    options.jobs = 1.try_into().ok();
    configure(&mut options);
    let input = Input::Bytes { name: "dump.json".into(), content: content.as_ref().into() };
    check_dumps(&[Repository::open(repo).unwrap()], &[input], &options)
}

/// Checks one document against [`EDGE_REPO`].
pub fn check(document: &Value) -> Report {
    check_bytes(EDGE_REPO, format!("{document:#}"), |_| {})
}

/// Each finding as `code pointer`.
pub fn brief(report: &Report) -> Vec<String> {
    let brief = report
        .findings
        .iter()
        .map(|finding| format!("{} {}", finding.code, finding.pointer.as_deref().unwrap_or("")));
    brief.map(|line| line.trim_end().into()).collect()
}

/// A temporary directory, in which all its commands run.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap()
    }

    /// A command that finds our program first on its `PATH`, and no configuration of the user's.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let ours = Path::new(PROGRAM).parent().unwrap().display();
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear().envs([
            ("PATH", format!("{ours}:{}", std::env::var("PATH").unwrap()).as_str()),
            ("HOME", self.0.path().to_str().unwrap()),
            ("EDGE", &edge("")[..edge("").len() - 1]),
            ("LC_ALL", "C.UTF-8"),
            // No test may download from a real registry.
            ("CARGO_NET_OFFLINE", "true"),
            ("npm_config_offline", "true"),
            ("PIP_NO_INDEX", "1"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_CONFIG_COUNT", "2"),
            ("GIT_CONFIG_KEY_0", "safe.directory"),
            ("GIT_CONFIG_VALUE_0", "*"),
            ("GIT_CONFIG_KEY_1", "init.defaultBranch"),
            ("GIT_CONFIG_VALUE_1", "main"),
        ]);
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
            command.env(format!("GIT_{role}_DATE"), "1700000000 +0100");
        }
        command
    }

    /// Runs the program.
    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(PROGRAM).args(args), b"")
    }

    /// Runs a Bash script, in which `$EDGE` is the directory of the edge cases.
    pub fn try_sh(&self, script: &str) -> Run {
        Run::of(self.command("bash").args(["-euc", script]), b"")
    }

    /// Runs a Bash script that must succeed, and returns its output without the last newline.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).exits(0).stdout.trim_end().into()
    }

    /// A clone `r` with the commits `$c1`, `$c2` and `$c3`, and their dumps in `good/`.
    pub fn with_three_commits() -> Self {
        let scratch = Self::new();
        scratch.sh("git init -q r; git -C r config uploadpack.allowFilter true
            for n in 1 2 3; do seq $n 99 >r/f$n; echo $n >>r/f1; git -C r add .; git -C r commit -qm c$n; done
            git-crosscheck export -q --repo r --history main -o good");
        scratch
    }

    /// Runs a script after [`Self::with_three_commits`], in which `dumps` writes a JSON report.
    pub fn on_commits(&self, script: &str) -> Run {
        self.try_sh(&format!(
            r#"read -r c1 c2 c3 <<<"$(git -C r rev-list --reverse main | xargs)"
            dumps() {{ git-crosscheck dumps --format json "$@"; }}
            {script}"#
        ))
    }

    /// Runs `dumps --format json` against [`EDGE_REPO`], with `args` read by Bash.
    pub fn dumps(&self, args: &str) -> Run {
        self.try_sh(&format!(
            r#"git-crosscheck dumps --repo "$EDGE/repo.git" --format json {args}"#
        ))
    }
}

#[derive(Debug)]
pub struct Run {
    /// -1 after a signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || pipe.write_all(stdin));
            child.wait_with_output().unwrap()
        });
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(
            self.status, status,
            "\nstdout:\n{:.4000}\nstderr:\n{:.4000}",
            self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON report: {self:#?}"))
    }

    /// One field of each finding in the JSON report, as text; empty where it is absent.
    #[track_caller]
    pub fn each(&self, field: &str) -> Vec<String> {
        let text = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        self.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| text(&finding[field]))
            .collect()
    }

    #[track_caller]
    pub fn codes(&self) -> Vec<String> {
        self.each("code")
    }

    /// One number of the JSON report's summary.
    #[track_caller]
    pub fn count(&self, name: &str) -> u64 {
        self.json()["summary"][name].as_u64().unwrap()
    }
}
