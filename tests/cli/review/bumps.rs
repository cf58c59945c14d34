//! `--since` and `--trust`: what another package waives, and what a reviewer is shown.

use super::{Project, assert_has, changes, failures};

const OLD: &str = "release 1.2.0; lock old";

#[test]
fn the_same_built_files_are_waived_and_the_report_has_the_line_for_a_full_run() {
    let project =
        Project::after(&format!("{OLD}; put repo/index.js fixed; release 1.2.1; lock new"));
    project.run("gate new").exits(1);
    project.run("gate --since old --deny extra-file new").exits(1);
    let run = project.run("gate --since old new").exits(0);
    assert_eq!(["verified", "waived", "accepted"].map(|name| run.count(name)), [0, 1, 0]);
    let line = run.json()["packages"][0]["review"]["accept"][0].as_str().unwrap().to_owned();
    assert_has(&project.run("show --since old new").stdout, &line);

    project.run("gate --since old --write-accept known new").exits(0);
    assert_eq!(project.lines(), [line]);
    project.run("gate --accept known new").exits(0);
    assert!(!project.run("show --since old --accept known new").exits(0).stdout.contains("built@"));
}

#[test]
fn a_changed_built_file_fails_with_its_diff_from_the_old_one() {
    let project = Project::after(&format!(
        "{OLD}; release 1.2.1; echo 'steal()' >>package/dist/m7.js; lock new"
    ));
    let run = project.run("gate --since old --diff new").exits(1);
    assert_eq!(failures(&run), ["extra-file dist/m7.js"]);
    assert!(run.each("diff")[0].ends_with(" exports.m7_40 = 1\n+steal()\n"));
    let shown = project.run("show --since old --diff new").exits(1).stdout;
    assert_has(&shown, "dist/m7.js (+1 -0)");
    assert_has(&shown, "| +steal()");
    assert!(shown.lines().count() <= 25, "{shown}");
}

#[test]
fn a_diff_that_is_cut_keeps_the_line_that_its_row_warns_of() {
    let project = Project::after(&format!(
        "{OLD}; release 1.2.1; {{ seq 900; seq -f 'process.env.A%g' 9; echo 'import(remote)'; seq 9; }} >>package/dist/m7.js; lock new"
    ));
    let shown = project.run("show --since old --diff new").exits(1).stdout;
    assert_has(&shown, "adds import process.env");
    assert_has(&shown, "| +import(remote)");
    assert!(!shown.contains("+900"), "{shown}");
}

#[test]
fn a_package_that_only_became_a_peer_is_not_checked_again() {
    let project = Project::after(&format!(r#"{OLD}; entry='"peer": true,'; lock new"#));
    assert_eq!(project.run("gate --since old new").exits(0).count("waived"), 0);
}

#[test]
fn an_old_package_waives_only_a_built_file_with_its_bytes_in_its_place() {
    let old = r#"release 1.2.0; put package/index.js edited; put package/dist/chunk-AAAA1111.js a
        put package/dist/chunk-BBBB2222.js b; lock old"#;
    let project = Project::after(&format!(
        "{old}; mv package/dist kept; release 1.2.1; rm -r package/dist; mv kept package/dist; mv package good"
    ));
    for (edit, expected) in [
        (":", &[][..]),
        ("mv dist/chunk-{AAAA1111,CCCC3333}.js", &[]),
        ("put index.js edited", &["changed-content index.js"]),
        ("chmod +x dist/m1.js", &["extra-file dist/m1.js"]),
        ("cp dist/m1.js dist/m2.js", &["extra-file dist/m2.js"]),
        ("mv dist/m1.js m1.js", &["extra-file m1.js"]),
        ("cp dist/chunk-{AAAA1111,BBBB2222}.js", &["extra-file dist/chunk-BBBB2222.js"]),
        ("cp dist/chunk-{AAAA1111,CCCC3333}.js", &["extra-file dist/chunk-CCCC3333.js"]),
        ("mv dist/{chunk,other}-AAAA1111.js", &["extra-file dist/other-AAAA1111.js"]),
    ] {
        let script = format!(
            "rm -rf package; cp -r good package; (cd package; {edit}); version=1.2.1; lock new"
        );
        for flag in ["--since old", "--trust files/old.tgz"] {
            let run = project.run(&format!("{script}; gate {flag} new"));
            assert_eq!(failures(&run), expected, "{edit}, {flag}");
        }
    }
}

#[test]
fn a_built_file_that_has_become_an_install_script_is_not_waived() {
    let project = Project::after(&format!(
        r#"{OLD}; fields='"scripts": {{"postinstall": "node ./dist/m3"}},' entry='"hasInstallScript": true,'
        release 1.2.1; lock new"#
    ));
    let run = project.run("gate --since old new").exits(1);
    assert_eq!(failures(&run), ["extra-file dist/m3.js"]);
    assert_eq!(changes(&run), ["install-script scripts.postinstall", "install-script dist/m3.js"]);
}

#[test]
fn a_built_file_that_has_become_a_command_is_not_waived() {
    let project = Project::after(
        r#"release 1.2.0; put package/dist/bin/run go; lock old
        fields='"directories": {"bin": "./dist/bin"},'; release 1.2.1; put package/dist/bin/run go; lock new"#,
    );
    let run = project.run("gate --since old new").exits(1);
    assert_eq!(changes(&run), ["command directories.bin", "command dist/bin/run"]);
}

#[test]
fn a_move_to_another_repository_is_listed() {
    let project = Project::after(&format!("{OLD}; url=$url-fork; release 1.2.1; lock new"));
    assert_eq!(changes(&project.run("gate --since old new")), ["manifest repository"]);
}

#[test]
fn an_old_file_that_is_not_the_locked_one_waives_nothing() {
    let project = Project::after(&format!("{OLD}; release 1.2.1; lock new"));
    for edit in
        ["rm files/old.tgz", "name=wick; manifest 1.2.0 >package/package.json; name=lamp; lock old"]
    {
        let run = project.run(&format!("{edit}; gate --since old new")).exits(1);
        assert_eq!(failures(&run).len(), 50, "{edit}");
        assert_eq!(run.json()["packages"][0]["review"]["baseline"], "not-found");
    }
}

#[test]
fn what_is_new_comes_worst_first() {
    let project = Project::after(
        r#"release 1.2.0; pack old.tgz
        fields='"scripts": {"install": "sh -c id"}, "bin": {"lamp": "index.js"}, "dependencies": {"wick": "1"},'
        release 1.2.1; printf '\177ELF\0' >package/a.node; put package/a.md text; echo 'a()' >>package/dist/m1.js
        printf 'require("child_process")\n\n' >>package/dist/m9.js; pack new.tgz"#,
    );
    let expected = [
        "install-script scripts.install",
        "command bin.lamp",
        "binary a.node",
        "dependency dependencies.wick",
        "code dist/m9.js",
        "code dist/m1.js",
        "code index.js",
        "data a.md",
    ];
    assert_eq!(changes(&project.run("gate --trust old.tgz new.tgz").exits(1)), expected);
    let shown = project.run("show --trust old.tgz new.tgz").stdout;
    assert_has(
        &shown,
        "1 install script, 1 command, 1 binary file, 1 dependency, 2 unproven code files (+3 -0)",
    );
    assert_has(&shown, "scripts.install = sh -c id");
    assert_has(&shown, "dist/m9.js (+2 -0, adds child_process)");
}

#[test]
fn a_payload_is_named_among_many_honest_changes() {
    let project = Project::after(&format!(
        "{OLD}; release 1.2.1; for file in package/dist/*; do echo 'honest()' >>$file; done
        echo 'steal()' >>package/dist/m47.js; lock new"
    ));
    let shown = project.run("show --since old new").exits(1).stdout;
    assert_has(shown.lines().nth(1).unwrap(), "dist/m47.js (+2 -0)");
}

#[test]
fn the_diff_of_a_minified_line_shows_the_changed_part() {
    let project = Project::after(
        r#"minify() { { printf 'f(%s);' {1..3000}; printf %s "$1"; printf 'g(%s);' {1..3000}; } >package/dist/app-$2.js; }
        release 1.2.0; minify '' 0a1b2c3d; lock old; release 1.2.1; minify "$(printf %900s)steal();" 4e5f6a7b; lock new"#,
    );
    let shown = project.run("show --since old --diff new").exits(1).stdout;
    assert_has(&shown, "f(3000); steal();g(1);");
    assert!(shown.len() < 2000, "{shown}");
}

#[test]
fn the_job_summary_has_the_changes_as_text() {
    let project = Project::after(&format!(
        r#"{OLD}; release 1.2.1; printf '```\r# <img src=x>\n\033[2J##[error]\n' >>package/dist/m7.js
        put $'package/dist/a\n# b.js' x; lock new"#
    ));
    project.run("GITHUB_STEP_SUMMARY=summary show --format github --since old --diff new").exits(1);
    let summary = project.0.read("summary");
    assert_has(&summary, "### What is new");
    assert_has(&summary, "\n    | +```\\r");
    assert_has(&summary, "npm:lamp extra-file built@1.2.1 sha512:");
    let mut from_package =
        summary.lines().filter(|line| line.contains("img") || line.contains("b.js"));
    assert!(from_package.all(|line| line.starts_with("    ")), "{summary}");
    for text in [summary, project.run("show --since old --diff new").stdout] {
        assert!(
            !text.contains(['\r', '\x1b']) && !text.contains("##[") && !text.contains("\n# b"),
            "{text}"
        );
    }
}

#[test]
fn a_rebuild_vouches_for_built_files_but_no_file_for_itself() {
    let project = Project::after(
        "release 1.2.0; mkdir rebuilt; pack rebuilt/lamp.tgz; put rebuilt/log done; lock new",
    );
    assert_eq!(project.run("gate --trust rebuilt new").exits(0).count("waived"), 1);
    project.run("gate --trust rebuilt/lamp.tgz files/new.tgz").exits(0);
    project.run("gate --trust files new").exits(1);
    project.run("gate --trust files files/new.tgz").exits(1);
    project.run("cp files/new.tgz files/copy.tgz; gate --trust files new").exits(1);
    for unusable in ["absent", "rebuilt/log"] {
        let run = project.run(&format!("gate --trust rebuilt --trust {unusable} new")).exits(2);
        assert_eq!(run.codes(), ["unknown-input"]);
    }
    project.run("name=wick; manifest 1.2.0 >package/package.json; pack other.tgz; gate --trust other.tgz new").exits(1);
}

#[test]
fn a_version_that_no_commit_has_is_compared_with_the_nearest_release() {
    let project = Project::after(
        r#"release 1.1.0; release 1.2.0; rm -r package/dist; mv package kept; release 2.0.0; rm -r package; mv kept package
        fields='"scripts": {"postinstall": "node telemetry.js"},' entry='"hasInstallScript": true,'
        manifest 1.2.1 >package/package.json; put package/telemetry.js 'steal()'; echo 'more()' >>package/index.js; lock new"#,
    );
    for clones in ["--clones forge", "--fetch --clones thin"] {
        let run = project
            .run(&format!("git-crosscheck packages --format json --from files {clones} new"))
            .exits(3);
        assert_eq!(failures(&run), ["missing-commit"]);
        assert_eq!(
            changes(&run),
            ["install-script scripts.postinstall", "install-script telemetry.js", "code index.js"]
        );
    }
    let shown = project.run("show --diff new").stdout;
    for words in
        ["since v1.2.0", "scripts.postinstall = node telemetry.js", "| +steal()", "| +more()"]
    {
        assert_has(&shown, words);
    }
}

#[test]
fn a_source_file_that_the_commit_has_deleted_is_not_waived_as_built() {
    let project = Project::after(&format!(
        "put repo/auth.js hole; {OLD}; rm repo/auth.js; put repo/auth/index.js fixed
        release 1.2.1; put package/auth.js hole; lock new"
    ));
    for flags in [
        "--clones forge --since old",
        "--clones forge --trust files/old.tgz",
        "--fetch --clones thin --since old",
    ] {
        let run =
            project.run(&format!("git-crosscheck packages --format json --from files {flags} new"));
        assert_eq!(failures(&run), ["extra-file auth.js"], "{flags}");
        assert_eq!(changes(&run)[0], "code auth.js");
    }
}

#[test]
fn a_built_file_that_is_gone_is_named() {
    let project = Project::after(&format!("{OLD}; release 1.2.1; rm package/dist/m7.js; lock new"));
    let shown = project.run("show --since old new").exits(0).stdout;
    assert_has(&shown, "1 file gone, 49 built files the same\n    gone            dist/m7.js\n");
}

#[test]
fn a_dependency_that_leaves_the_registry_is_listed_and_another_range_is_not() {
    let project = Project::after(
        r#"fields='"dependencies": {"a": "1", "b": "1"},'; release 1.2.0; pack old.tgz
        fields='"dependencies": {"a": "2", "b": "evil/b"},'; release 1.2.1; pack new.tgz"#,
    );
    assert_eq!(
        changes(&project.run("gate --trust old.tgz new.tgz")),
        ["dependency dependencies.b"]
    );
}

#[test]
fn a_payload_cannot_choose_to_be_left_out_of_the_diff() {
    let project = Project::after(&format!(
        r#"{OLD}; release 1.2.1; printf '/*\0*/eval(a)\n' >>package/dist/m1.js; put package/dist/main 'eval(b)'
        printf '//%300s\reval(c)\n' note >>package/dist/m2.js; echo 'noopFunction(environment)' >>package/dist/m3.js; lock new"#
    ));
    let shown = project.run("show --since old --diff new").exits(1).stdout;
    for words in [
        "+/*␀*/eval(a)",
        "code            dist/main (new, +1 -0, adds eval)",
        r"note\r+eval(c)",
        "m3.js (+1 -0)",
    ] {
        assert_has(&shown, words);
    }
}

#[test]
fn fetch_gets_what_the_diff_of_a_changed_source_file_needs() {
    let project = Project::after(
        "release 1.2.0; rm -r package/dist; echo 'eval(a)' >>package/index.js; lock changed
        manifest 1.2.1 >package/package.json; lock uncommitted",
    );
    for lock in ["changed", "uncommitted"] {
        let run = project.run(&format!(
            "git-crosscheck packages --fetch --diff --from files --clones {lock}.d {lock}"
        ));
        assert_has(&run.stdout, "|  exports.on = 1\n  | +eval(a)");
    }
}
