//! Pins that are found from the root of a work tree, submodules among them.

use super::{Forge, by_line};

/// `sub COMMIT` stages the submodule at that commit.
const PROJECT: &str = r#"
    git init -q p; cd p; git remote add origin https://github.com/kiln/app
    sub() { git update-index --add --cacheinfo 160000,$1,vendor/setup; }
    printf '[submodule "s"]\n\tpath = vendor/setup\n\turl = ../setup.git\n' >.gitmodules
    uses "kiln/setup@$one # v1.0.0" kiln/setup@v2 kiln/setup@v2 docker://alpine
    git add .; sub $three; git commit -qm first
"#;

fn in_project(script: &str) -> crate::support::Run {
    Forge::new().run(&format!("{PROJECT}\n{script}"))
}

#[test]
fn references_to_tags_are_one_warning_unless_their_file_is_named() {
    let run = in_project("gate").exits(0);
    assert_eq!((run.count("verified"), run.count("unpinned")), (2, 3));
    assert_eq!(run.each("class"), ["warning"]);
    let text = in_project("git-crosscheck packages --clones $forge").stdout;
    assert!(text.ends_with("2 of 2 packages verified, 3 unpinned references\n"), "{text}");
    for args in ["$ci", "--deny unpinned-source"] {
        let run = in_project(&format!("gate {args}")).exits(3);
        assert_eq!(by_line(&run), ["6 unpinned-source", "8 unpinned-source"]);
    }
}

#[test]
fn a_workflow_without_a_pin_is_no_lock_file() {
    let run = in_project("git rm -q --cached vendor/setup; uses kiln/setup@v2; gate --since HEAD");
    assert!(run.exits(2).codes().contains(&"nothing-checked".into()));
}

#[test]
fn since_checks_a_submodule_whose_commit_alone_has_changed() {
    assert_eq!(in_project("gate --since HEAD").exits(0).count("documents"), 0);
    let run = in_project("sub $pull; gate --since HEAD").exits(3);
    assert_eq!(by_line(&run), ["1 unreachable-commit"]);
    assert_eq!(run.json()["packages"][0]["name"], "vendor/setup");
    let run = in_project("sed -i s/v1.0.0/v2.0.0/ $ci; gate --since HEAD").exits(1);
    assert_eq!(by_line(&run), ["5 wrong-tag"]);
}

#[test]
fn each_submodule_is_accounted_for() {
    for (edit, code) in [
        ("sed -i s/path/#path/ .gitmodules", "no-repository"),
        (": >.gitmodules", "no-repository"),
        (
            "git remote add up https://github.com/x/app; git config branch.$(git branch --show-current).remote up",
            "no-clone",
        ),
        ("sed -i s,../setup.git,kiln/setup, .gitmodules", "no-repository"),
        ("sed -i s/setup.git/fork.git/ .gitmodules", "no-clone"),
        (r#"printf '[submodule "s"]\nURL=../fork' >>.gitmodules"#, "unreadable-entry"),
        ("echo 'new = 1' >>.gitmodules", "unknown-field"),
    ] {
        assert_eq!(
            in_project(&format!("{edit}; gate .gitmodules")).exits(3).codes(),
            [code],
            "{edit}"
        );
    }
}

#[test]
fn a_submodule_without_gitmodules_fails_until_it_is_excluded() {
    let run = in_project("git rm -q .gitmodules; gate").exits(3);
    assert!(run.codes().contains(&"no-repository".into()));
    in_project("git rm -q .gitmodules; gate --exclude vendor").exits(0);
}

#[test]
fn an_empty_go_sum_locks_nothing_that_go_mod_requires() {
    let module = "echo 'module m' >go.mod; : >go.sum; git add go.*";
    in_project(&format!("{module}; gate")).exits(0);
    let run = in_project(&format!("{module}; echo 'require example.org/a v1.0.0' >>go.mod; gate"));
    assert!(run.exits(1).codes().contains(&"unlocked-dependency".into()));
}

#[test]
fn a_repository_line_holds_a_pin_to_its_repository() {
    let script = "gate --write-accept a >&2; gate --accept a >&2; cp -r $setup $forge/github.com/kiln/fork.git
        sed -i s/setup.git/fork.git/ .gitmodules; gate --accept a";
    assert!(in_project(script).exits(1).codes().contains(&"wrong-repository".into()));
}
