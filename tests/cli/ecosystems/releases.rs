//! A package is held to the name of its file, and to the tag of its version.

use git_crosscheck::{Code, Input, Report};

use super::python::Project;
use super::{check, failures};
use crate::support::Scratch;

/// `lamp` 1.2.0, committed in `r/lamp` and then changed by `script`. `pack` archives `HEAD`.
fn lamp(script: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        r#"git init -q r; cd r; mkdir lamp; echo 1 | tee lamp/README.md other.js >lamp/index.js
        echo '{{"name": "@glow/lamp", "version": "1.2.0"}}' >lamp/package.json
        commit() {{ git add -A; git commit -qm change; }}
        pack() {{
            mkdir ../package; cp -R lamp/. ../package
            sed -i "s/}}/, \"gitHead\": \"$(git rev-parse HEAD)\"}}/" ../package/package.json
            tar -C .. -cf ../lamp.tar package; git branch packed
        }}
        commit; {script}"#
    ));
    scratch
}

/// The reports without and with `--rev`.
fn reports(scratch: &Scratch, input: impl Fn() -> Input, revision: &str) -> [Report; 2] {
    [None, Some(revision.to_owned())]
        .map(|revision| check(&scratch.path("r"), input(), |options| options.revision = revision))
}

#[test]
fn a_package_has_the_code_of_the_tag_of_its_version() {
    for (script, is_wrong) in [
        ("pack; echo 2 >lamp/index.js; commit; git tag v1.2.0", true),
        ("pack; echo 2 >lamp/guard.js; commit; git tag lamp-1.2.0", true),
        ("git tag v1.2.0; echo 2 >lamp/index.js; commit; pack", true),
        ("git tag wick-1.2.0; pack; echo 2 >lamp/index.js; commit; git tag v1.2.0", true),
        ("pack; echo 2 >lamp/README.md; touch lamp/CHANGES; commit; git tag v1.2.0", false),
        ("git tag v1.2.0; mkdir lamp/bin; touch lamp/bin/changelog; commit; pack", true),
        ("git tag v1.2.0; echo '#!/bin/sh' >lamp/news; commit; pack", true),
        ("git tag v1.2.0; touch lamp/news; chmod +x lamp/news; commit; pack", true),
        ("touch lamp/news.js; commit; git tag v1.2.0; touch lamp/news; commit; pack", true),
        ("git tag releases/v1.2.0; echo 2 >lamp/index.js; commit; pack", true),
        ("git tag v1.2.0; echo 2 >lamp/index.js; commit; git tag 1.2; pack", true),
        ("pack; echo 2 >other.js; commit; git tag v1.2.0", false),
    ] {
        let scratch = lamp(script);
        for report in reports(&scratch, || Input::Path(scratch.path("lamp.tar")), "packed") {
            let code = if is_wrong { Code::WrongVersion } else { Code::TagElsewhere };
            let finding = report.findings.iter().find(|finding| finding.code == code);
            assert!(finding.is_some_and(|finding| finding.message.contains("1.2.0\"")), "{script}");
            assert_eq!(failures(&report).len(), usize::from(is_wrong), "{script}");
        }
    }
}

#[test]
fn code_among_the_repositorys_upkeep_is_still_code() {
    for (file, expected) in [("ci.yml", ""), ("x.js", "wrong-version")] {
        let scratch = lamp(&format!(
            "git mv lamp/* .; commit; git tag v1.2.0; mkdir .github; touch .github/{file}; commit
            mkdir -p lamp; git archive HEAD | tar -xC lamp; pack"
        ));
        let report = check(&scratch.path("r"), Input::Path(scratch.path("lamp.tar")), |_| {});
        assert_eq!(failures(&report).concat(), expected, "{file}");
    }
}

#[test]
fn the_tag_of_another_package_or_manifest_says_nothing() {
    for script in [
        "pack; echo 2 >lamp/index.js; commit; git tag wick-1.2.0",
        "pack; sed -i s/1.2.0/0.3.0/ lamp/package.json; commit; git tag v1.2.0",
    ] {
        let scratch = lamp(script);
        let report = check(&scratch.path("r"), Input::Path(scratch.path("lamp.tar")), |_| {});
        let codes = Vec::from_iter(report.findings.iter().map(|finding| finding.code));
        assert_eq!(codes, [Code::UntaggedCommit], "{script}");
    }
}

#[test]
fn a_package_is_what_its_file_is_called() {
    let (npm, python) = (lamp("git tag v1.2.0; git tag v1.2.3; pack"), Project::new("flit"));
    for (name, expected) in [
        ("glow-lamp-1.2.0.tgz", ""),
        ("glow-lamp-v1.2.0.tgz", ""),
        ("lamp-1.2.0-copy.tgz", ""),
        ("download-2.tgz", ""),
        ("lamp-9.9.0.tgz", "wrong-version"),
        ("guard-1.2.0.tgz", "wrong-package"),
        ("Demo.Flit-1.2.3.0.tar.gz", ""),
        ("download-2.tar.gz", ""),
        ("demo_flit-9.9.tar.gz", "wrong-version"),
        ("demo_flit-1.2.3-1.tar.gz", "wrong-version"),
        ("guard-1.2.3.tar.gz", "wrong-package"),
        ("demo_flit-1.2.3-7-py3-none-any.whl", ""),
        ("demo_flit-9.9-1.2.3-py3-none-any.whl", "wrong-version"),
        ("guard-1.2.3-py3-none-any.whl", "wrong-package"),
    ] {
        let (scratch, path) = match name.rsplit('.').next().unwrap() {
            "tgz" => (&npm, npm.path("lamp.tar")),
            ending => (&python.scratch, python.package(ending)),
        };
        let input =
            || Input::Bytes { name: name.into(), content: std::fs::read(&path).unwrap().into() };
        for report in reports(scratch, input, "v1.2.3") {
            assert_eq!(failures(&report).concat(), expected, "{name}");
        }
    }
}

#[test]
fn a_crate_from_before_generated_manifests_has_the_commits() {
    let scratch = Scratch::new();
    scratch.sh(r#"git init -q r; cd r; mkdir src; touch src/lib.rs build.rs
        printf '[package]\nname = "a"\nversion = "1.0.0"\nexclude = ["build.rs"]\n' >Cargo.toml
        printf '[dependencies]\nb = { path = "../b", version = "1" }\n' >>Cargo.toml
        git add -A; git commit -qm a; git tag v1.0.0"#);
    for (edit, expected) in [
        ("", ""),
        ("echo 'c = \"1\"' >>Cargo.toml", "changed-manifest Cargo.toml"),
        ("touch build.rs", "changed-manifest Cargo.toml"),
        ("touch src/more.rs", "extra-file src/more.rs"),
    ] {
        scratch.sh(&format!(
            "rm -rf a-1.0.0; mkdir a-1.0.0; cp -R r/src r/Cargo.toml a-1.0.0
            (cd a-1.0.0; {edit}); tar czf a-1.0.0.crate a-1.0.0"
        ));
        let report = check(&scratch.path("r"), Input::Path(scratch.path("a-1.0.0.crate")), |_| {});
        assert_eq!(failures(&report).concat(), expected, "{edit}");
    }
}

#[test]
fn npm_may_pack_a_file_twice_if_both_are_the_same() {
    let repeated = "repeated-name lamp/index.js";
    for (edit, expected) in [(":", ""), ("echo 2 >", repeated), ("chmod +x", repeated)] {
        let scratch = lamp("git tag v1.2.0; pack");
        scratch.sh(&format!("{edit} package/index.js; tar rf lamp.tar package/./index.js"));
        let report = check(&scratch.path("r"), Input::Path(scratch.path("lamp.tar")), |_| {});
        assert_eq!(failures(&report).concat(), expected, "{edit}");
    }
}

#[test]
fn a_damaged_commit_is_not_taken_for_a_missing_one() {
    for damaged in ["HEAD", "HEAD~"] {
        let scratch = lamp(&format!(
            "cp -R lamp ../package; tar -C .. -cf ../lamp.tar package; git rm -qr lamp; commit
            file=.git/objects/$(git rev-parse {damaged} | sed 's,..,&/,'); rm $file; echo junk >$file"
        ));
        let report = check(&scratch.path("r"), Input::Path(scratch.path("lamp.tar")), |_| {});
        assert_eq!(failures(&report), ["damaged-object"], "{damaged}");
    }
}

/// The codes of all findings on `lamp.tar`, against `r` and against a clone that has only what its
/// branches and tags lead to.
fn codes_in_both_clones(scratch: &Scratch) -> [Vec<Code>; 2] {
    scratch.sh("git clone -q --bare file://$PWD/r cold");
    ["r", "cold"].map(|clone| {
        let report = check(&scratch.path(clone), Input::Path(scratch.path("lamp.tar")), |_| {});
        report.findings.iter().map(|finding| finding.code).collect()
    })
}

#[test]
fn the_tag_stands_in_for_a_commit_that_is_gone_if_it_has_the_same_files() {
    let squashed = |change: &str| {
        codes_in_both_clones(&lamp(&format!(
            "git tag v1.2.0; git checkout -q --detach; {change}; commit; pack
            git checkout -q main; git branch -qD packed"
        )))
    };
    assert_eq!(squashed("echo 2 >other.js"), [[Code::TagElsewhere]; 2]);
    for change in ["echo 2 >lamp/index.js", "echo 2 >lamp/README.md", "rm lamp/index.js"] {
        let [warm, cold] = squashed(change);
        assert!(warm.contains(&Code::UnreachableCommit), "{change}: {warm:?}");
        assert_eq!(cold, [Code::MissingCommit], "{change}");
    }
}

#[test]
fn a_git_head_that_was_committed_is_no_claim() {
    let release = |committed: &str, edit: &str| {
        let scratch = lamp(&format!(
            r#"old=$(git rev-parse HEAD); name() {{ sed -i "s/}}/, \"gitHead\": \"$old\"}}/" $1/package.json; }}
            sed -i s/1.2.0/1.3.0/ lamp/package.json; cp -R lamp ../package; name ../package
            {committed}; commit; git tag v1.3.0; cd ..; {edit}; tar -cf lamp.tar package"#
        ));
        reports(&scratch, || Input::Path(scratch.path("lamp.tar")), "v1.3.0")
            .map(|one| failures(&one))
    };
    assert_eq!(release("name lamp", ":"), [[""; 0]; 2]);
    assert_eq!(
        release("name lamp", "echo 2 >package/index.js"),
        [["changed-content lamp/index.js"]; 2]
    );
    assert_eq!(release(":", ":"), [["wrong-version lamp/package.json"], ["wrong-embedded-commit"]]);
}

#[test]
fn a_package_may_be_of_a_commit_just_after_its_tag_that_changes_only_documents() {
    for (script, expected) in [
        ("echo 2 >lamp/README.md; commit", ""),
        ("echo 3 >lamp/README.md; commit; echo 2 >lamp/README.md; commit", ""),
        (
            "echo 3 >lamp/README.md; commit; echo 2 >lamp/README.md",
            "changed-content lamp/README.md",
        ),
        ("echo 2 >lamp/index.js; commit", "changed-content lamp/index.js"),
        (
            "git checkout -q --detach; echo 2 >lamp/README.md; commit",
            "changed-content lamp/README.md",
        ),
    ] {
        let scratch = lamp(&format!(
            "git tag v1.2.0; {script}; cp -R lamp ../package; tar -C .. -cf ../lamp.tar package
            git checkout -qf main"
        ));
        let report = check(&scratch.path("r"), Input::Path(scratch.path("lamp.tar")), |_| {});
        assert_eq!(failures(&report).concat(), expected, "{script}");
    }
}
