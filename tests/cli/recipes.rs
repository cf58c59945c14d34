//! The scripts of the action, the hooks and the GitLab recipe, read from their files and run in
//! checkouts like those that CI makes.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use crate::support::{Run, Scratch};

const ACTION: &str = include_str!("../../action.yml");
const HOOKS: &str = include_str!("../../.pre-commit-hooks.yaml");
const RELEASE: &str = include_str!("../../.github/workflows/release.yml");
const PINS: &str = include_str!("../../.github/workflows/pins.yml");
const MANUAL: &str = include_str!("../../docs/ci.md");

/// One commit of a project that keeps its own dumps, with the annotated tag `v1` made lightweight.
fn checkout() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(r#"git init -q .origin; cd .origin
        for n in 1 2; do echo $n >file; git add .; git commit -qm $n; done; git notes add -m note; git tag -am old v0
        git-crosscheck export -q --output dumps HEAD HEAD~
        echo 'version export-subst' >.gitattributes; echo '$Format:%(describe:match=v0)$' >version
        git add .; git commit -qm dumps; git tag -am release v1; git archive -o ../app-1.tar.gz v1
        cd ..; git init -q; git remote add origin "file://$PWD/.origin"
        git fetch -q --no-tags --depth 1 origin "+$(git -C .origin rev-parse HEAD):refs/tags/v1"
        git checkout -q v1; mkdir .temp"#);
    scratch.try_sh("git-crosscheck dumps dumps").exits(3);
    scratch.try_sh("git-crosscheck source --rev v1 app-1.tar.gz").exits(3);
    scratch
}

/// The lines that are indented under `key`, after `anchor`.
fn block<'a>(yaml: &'a str, anchor: &str, key: &str) -> Vec<&'a str> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = yaml.split_once(anchor).unwrap().1.lines();
    let depth = indent(lines.find(|line| line.trim() == key).unwrap());
    lines.take_while(|line| line.is_empty() || indent(line) > depth).map(str::trim).collect()
}

/// Runs a step of the action as a runner would.
fn step(scratch: &Scratch, id: &str, with: &[(&str, &str)]) -> Run {
    let anchor = format!("- id: {id}\n");
    let mut bash = scratch.command("bash");
    bash.env("RUNNER_TEMP", scratch.path(".temp"))
        .envs([("GITHUB_OUTPUT", ".temp/output"), ("GITHUB_STEP_SUMMARY", ".temp/summary")]);
    for line in block(ACTION, &anchor, "env:") {
        let (variable, input) = line.trim_end_matches(" }}").split_once(": ${{ inputs.").unwrap();
        let default = block(ACTION, "inputs:", &format!("{input}:"));
        let default = default.iter().find_map(|line| line.strip_prefix("default: "));
        let given = with.iter().find(|(name, _)| *name == input).map(|(_, value)| *value);
        bash.env(variable, given.or(default.map(|text| text.trim_matches('"'))).unwrap());
    }
    let script = block(ACTION, &anchor, "run: |").join("\n");
    Run::of(bash.args(["-eo", "pipefail", "-c", &script]), b"")
}

#[test]
fn the_action_checks_a_shallow_checkout() {
    let scratch = checkout();
    // The second time, the clone is complete.
    for _ in 0..2 {
        step(&scratch, "fetch", &[]).exits(0);
    }
    let dumps = [("paths", "dumps/*.json\n"), ("args", "--covers origin/main~1\n--deep")];
    step(&scratch, "check", &dumps).exits(0);
    let source = [("command", "source"), ("paths", "app-*.tar.gz")];
    step(&scratch, "check", &[&source[..], &[("format", "sarif"), ("output", "o")]].concat())
        .exits(0);
    assert!(scratch.read("o").contains("sarif-2.1.0"));
    step(&scratch, "check", &[&source[..], &[("rev", "v1~1")]].concat()).exits(1);

    scratch.sh("sed -i s/33188/33261/ dumps/*");
    let log = step(&scratch, "check", &dumps).exits(1).stdout;
    assert!(log.contains("\n::error file=dumps/") && log.contains("-->"), "{log}");
    assert!(scratch.read(".temp/summary").contains("`wrong-mode`"));
    let verdicts = scratch.read(".temp/output").replace("verdict=", "");
    assert_eq!(verdicts, "verified\nverified\nmismatch\nmismatch\n");
}

#[test]
fn the_actions_double_star_reaches_every_depth() {
    for directory in ["dumps/a/b", "dumps/.hidden/b"] {
        let scratch = checkout();
        step(&scratch, "fetch", &[]).exits(0);
        scratch.sh(&format!("mkdir -p dumps/c {directory}; cp dumps/*.json dumps/c"));
        step(&scratch, "check", &[("paths", "dumps/**/*.json")]).exits(0);
        scratch.sh(&format!("cp dumps/*.json {directory}; sed -i s/33188/33261/ {directory}/*"));
        step(&scratch, "check", &[("paths", "dumps/**/*.json")]).exits(1);
    }
}

#[test]
fn the_actions_inputs_are_never_shell_code() {
    let scratch = checkout();
    for input in ["command", "paths", "repo", "rev", "since", "args", "format"] {
        let with = [(input, "\"'$(touch owned);`id`"), ("command", "source"), ("paths", "file")];
        step(&scratch, "check", &with).exits(2);
    }
    step(&scratch, "check", &[("paths", "--help")]).exits(2);
    step(&scratch, "check", &[("paths", "")]).exits(2);
    assert!(!scratch.path("owned").exists());
    for script in ACTION.split("- id: ").skip(1).filter(|step| step.contains("run: |")) {
        assert!(!block(script, "", "run: |").concat().contains("${{"));
    }
}

/// Stands in for Cargo, which would obey the configuration of a checkout that it is run in.
const CARGO: &str = r#"checkout=$PWD
    cargo() {
        case $PWD in "$checkout"*) echo "cargo ran in the checkout" >&2; return 9 ;; esac
        mkdir "$4/bin"; ln -s "$(command -v git-crosscheck)" "$4/bin"
    }"#;

/// Runs a job of the GitLab recipe, whose archive has already been made.
fn gitlab_job(scratch: &Scratch, job: &str) -> Run {
    let before = block(MANUAL, ".crosscheck:", "before_script:");
    let lines = [before, block(MANUAL, &format!("\n{job}:"), "script:")].concat();
    let lines = Vec::from_iter(lines.iter().filter_map(|line| line.strip_prefix("- "))).join("\n");
    let runner = "make() { :; }; CROSSCHECK_URL=url CROSSCHECK_COMMIT=commit
        CI_COMMIT_TAG=v1 CI_PROJECT_DIR=$PWD; export TMPDIR=$PWD/.temp";
    scratch.try_sh(&format!("{CARGO}\n{runner}\n{lines}"))
}

#[test]
fn the_gitlab_jobs_check_a_shallow_checkout() {
    for job in ["dumps", "release"] {
        let scratch = checkout();
        gitlab_job(&scratch, job).exits(0);
        assert!(scratch.read("crosscheck.xml").contains(r#"name="verdict" value="verified""#));
    }
}

#[test]
fn the_hooks_say_how_to_complete_a_shallow_clone() {
    let scratch = checkout();
    let entries: Vec<_> = HOOKS.lines().filter_map(|line| line.strip_prefix("  entry: ")).collect();
    let [dumps, source, _] = entries[..] else { panic!("{entries:?}") };
    let dumps = format!("{dumps} dumps/*");
    let report = scratch.try_sh(&dumps).exits(3).stdout;
    scratch.sh(report.split_once("run:\n").unwrap().1.lines().next().unwrap());
    scratch.sh(&dumps);
    scratch.sh(&format!("git fetch -q --tags --force; {source} --rev HEAD app-1.tar.gz"));
}

/// A checkout whose last commit bumps a crate, which Cargo has downloaded.
fn checkout_with_a_lock_file() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(crate::packages::SETUP);
    scratch.sh("mkdir -p .temp .cargo/registry/cache/index; cp files/*.crate .cargo/registry/cache/index
        git init -q; git commit -qm empty --allow-empty; git remote add origin $PWD
        for lock in old.lock Cargo.lock; do cp cargo/$lock Cargo.lock; git add Cargo.lock; git commit -qm $lock; done
        echo 'git-crosscheck accept 1' >packages.accept");
    scratch
}

#[test]
fn the_action_checks_what_changed_in_a_lock_file() {
    let scratch = checkout_with_a_lock_file();
    let check = |more: (&str, &str)| step(&scratch, "check", &[("command", "packages"), more]);
    check(("fetch", "false")).exits(3);
    assert!(check(("since", "HEAD")).exits(0).stdout.contains("no package was added or changed"));
    for since in ["", "HEAD~", "HEAD~2"] {
        assert!(check(("since", since)).exits(0).stdout.contains("1 of 1 package verified"));
    }
    check(("since", "no-such-branch")).exits(2);
    check(("paths", "cargo/git.lock")).exits(3);
    scratch.sh("cp Cargo.lock $(git rev-parse HEAD~)");
    assert!(check(("since", "HEAD~")).exits(2).stdout.contains("has a file named"));
    let cached =
        block(ACTION, "- id: clones", "with:")[0].replace("path: ${{ runner.temp }}", ".temp");
    assert!(scratch.path(cached).join("example.org/glow/lantern.git").is_dir());
}

#[test]
fn the_gitlab_job_and_the_hook_check_a_lock_file() {
    let scratch = checkout_with_a_lock_file();
    gitlab_job(&scratch, "dependencies").exits(0);
    assert!(scratch.read("crosscheck.xml").contains("1 package verified"));
    let hook = HOOKS.lines().filter_map(|line| line.strip_prefix("  entry: ")).nth(2).unwrap();
    scratch.sh(&format!("{hook} --accept packages.accept"));
}

#[test]
fn the_gitlab_job_takes_no_program_or_clone_from_the_checkout() {
    let scratch = checkout_with_a_lock_file();
    // Only the checkout has the repository, and it also has a program that passes anything.
    scratch.sh("mkdir -p .crosscheck/bin; mv forge .crosscheck/clones
        ln -s /bin/true .crosscheck/bin/git-crosscheck
        git-crosscheck packages --clones .crosscheck/clones Cargo.lock");
    gitlab_job(&scratch, "dependencies").exits(3);
    assert!(!block(MANUAL, "## GitLab CI", ".crosscheck:").contains(&"cache:"));
}

#[test]
fn the_checkout_vouches_for_a_package_only_if_the_action_is_told_so() {
    let scratch = checkout_with_a_lock_file();
    scratch.sh("git remote set-url origin https://example.org/glow/lantern
        git fetch -q --tags origin");
    let with = [("command", "packages"), ("paths", "Cargo.lock"), ("fetch", "false")];
    step(&scratch, "check", &with).exits(3);
    step(&scratch, "check", &[&with[..], &[("repo", ".")]].concat()).exits(0);
}

#[test]
fn our_own_workflow_checks_each_of_our_pins() {
    let scratch = Scratch::new();
    scratch.sh(r#"mkdir .temp; cp -r "$EDGE"/../../{action.yml,.github} ."#);
    let paths = block(PINS, "- uses: ./", "paths: |").join("\n");
    let with = [("command", "packages"), ("paths", &paths), ("fetch", "false")];
    step(&scratch, "check", &[&with[..], &[("format", "json"), ("output", "o")]].concat()).exits(3);
    let run = scratch.try_sh("cat o");
    let pins = scratch.sh("grep -rho 'uses: .*@.*' action.yml .github | sort -u | wc -l");
    assert_eq!(run.codes(), vec!["no-clone"; pins.parse().unwrap()]);
}

#[test]
fn the_workflow_runs_nothing_before_the_gate() {
    let job = block(MANUAL, "## GitHub Actions", "dependencies:");
    assert!(job.contains(&"command: packages") && !job.concat().contains("run:"), "{job:?}");
}

#[test]
fn only_the_default_branch_restores_a_cache() {
    let restores = ACTION.split("\n    - ").filter(|step| step.contains("actions/cache/restore@"));
    let guarded = restores.map(|step| step.contains("if: steps.trusted.outputs.cache && "));
    assert_eq!(Vec::from_iter(guarded), [true, true]);
}

#[test]
fn every_action_is_pinned_and_no_recipe_lowers_a_finding() {
    for text in [ACTION, RELEASE, MANUAL] {
        let actions = Vec::from_iter(text.lines().filter_map(|line| line.split_once("uses: ")));
        assert!(!actions.is_empty());
        for (_, action) in actions {
            let revision = action.split(['@', ' ']).nth(1).unwrap();
            let is_id = revision.len() == 40 && revision.bytes().all(|c| c.is_ascii_hexdigit());
            assert!(is_id || action == "OWNER/git-crosscheck@COMMIT", "{action}");
        }
    }
    assert!(![ACTION, HOOKS, MANUAL].concat().contains("--allow"));
}

/// Serves the files under `root` on loopback, for as long as the tests run. Returns its URL.
fn serve(root: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let file = std::fs::read(root.join(&request[0].split(' ').nth(1).unwrap()[1..]));
            let status = if file.is_ok() { "200 OK" } else { "404 Not Found" };
            let head = format!("HTTP/1.0 {status}\r\n\r\n");
            stream.write_all(&[head.into_bytes(), file.unwrap_or_default()].concat()).unwrap();
        }
    });
    url
}

#[test]
fn the_action_downloads_the_program_of_its_release_or_else_builds() {
    let scratch = Scratch::new();
    let prelude = format!(
        r#"export GITHUB_SERVER_URL={} GITHUB_ACTION_PATH=$PWD/action GITHUB_OUTPUT=temp/output REPOSITORY=o/n
        export RUNNER_TEMP=temp RUNNER_OS=Linux RUNNER_ARCH=X64
        rm -rf action temp o; mkdir -p action/src temp; touch temp/output action/Cargo.lock
        cp -r "$EDGE/../../scripts" action; echo 'version = "1.2.3"' >action/Cargo.toml; echo program >git-crosscheck
        release=o/n/releases/download/v1.2.3; name=git-crosscheck-x86_64-unknown-linux-gnu; mkdir -p $release
        action/scripts/identify.sh sources >$release/sources.txt; tar czf $release/$name.tar.gz git-crosscheck
        (cd $release; sha256sum $name.tar.gz >$name.sha256)"#,
        serve(scratch.path(""))
    );
    let script = block(ACTION, "- id: download\n", "run: |").join("\n");
    for (change, status, is_downloaded, builds) in [
        ("true", 0, true, false),
        ("echo >>$release/$name.tar.gz", 1, false, false),
        ("rm $release/$name.sha256", 22, false, false),
        ("rm -r $release", 0, false, true),
        ("echo changed >action/src/lib.rs", 0, false, true),
        ("RUNNER_ARCH=X86", 0, false, true),
        ("REPOSITORY=", 0, false, true),
    ] {
        scratch.try_sh(&format!("{prelude}\n{change}\nset -o pipefail\n{script}")).exits(status);
        let has_program = scratch.path("temp/git-crosscheck/bin/git-crosscheck").exists();
        let has_key = scratch.read("temp/output").starts_with("build=git-crosscheck-Linux-");
        assert_eq!((has_program, has_key), (is_downloaded, builds), "{change}");
    }
}
