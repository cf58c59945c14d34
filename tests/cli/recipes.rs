//! The scripts of the action, the hooks and the GitLab recipe, read from their files and run in
//! checkouts like those that CI makes.

use crate::support::{Run, Scratch};

const ACTION: &str = include_str!("../../action.yml");
const HOOKS: &str = include_str!("../../.pre-commit-hooks.yaml");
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
    for input in ["command", "paths", "repo", "rev", "args", "format"] {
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

#[test]
fn the_gitlab_jobs_check_a_shallow_checkout() {
    for job in ["\ndumps:", "\nrelease:"] {
        let scratch = checkout();
        let lines =
            [block(MANUAL, ".crosscheck:", "before_script:"), block(MANUAL, job, "script:")];
        let lines: Vec<_> =
            lines.iter().flatten().filter_map(|line| line.strip_prefix("- ")).collect();
        // The cache holds the program, and the archive has been made.
        let script = format!(
            r#"mkdir -p .crosscheck/bin; ln -s "$(command -v git-crosscheck)" .crosscheck/bin
            make() {{ :; }}; CI_COMMIT_TAG=v1
            {}"#,
            lines.join("\n")
        );
        scratch.sh(&script);
        assert!(scratch.read("crosscheck.xml").contains(r#"name="verdict" value="verified""#));
    }
}

#[test]
fn the_hooks_say_how_to_complete_a_shallow_clone() {
    let scratch = checkout();
    let entries: Vec<_> = HOOKS.lines().filter_map(|line| line.strip_prefix("  entry: ")).collect();
    let [dumps, source] = entries[..] else { panic!("{entries:?}") };
    let dumps = format!("{dumps} dumps/*");
    let report = scratch.try_sh(&dumps).exits(3).stdout;
    scratch.sh(report.split_once("run:\n").unwrap().1.lines().next().unwrap());
    scratch.sh(&dumps);
    scratch.sh(&format!("git fetch -q --tags --force; {source} --rev HEAD app-1.tar.gz"));
}
