//! Only the branches and tags that the repository itself has today vouch for a commit.

use super::{CLONE, Project};

const URL: &str = "https://example.org/glow/lantern";
const LOCK: &str = "cargo/Cargo.lock";

#[test]
fn no_ref_of_a_fork_or_a_pull_request_vouches_in_the_users_clone() {
    let project = Project::without_tag();
    project.commit_for_crate("true", "refs/pull/7/head");
    project
        .sh("git -C work tag theirs; git clone -q --bare work forge/example.org/stranger/lantern");
    let fork = "https://example.org/stranger/lantern";
    let check = |setup: &str| {
        project.sh(&format!("rm -rf mine; git clone -q -b main {URL} mine; cd mine; {setup}"));
        project.run(&format!("gate --repo mine {LOCK}"))
    };
    for setup in [
        format!("git remote add stranger {fork}; git fetch -q --tags stranger"),
        format!("git remote add gone {fork}; git fetch -q --tags gone; git remote remove gone"),
        format!("git fetch -q --tags {fork}"),
        format!("git remote add origin/x {fork}; git fetch -q origin/x"),
        format!("git remote set-url origin {fork}; git pull -q; git remote add upstream {URL}"),
        format!("git remote set-url origin {fork}; git pull -q; git remote add up {URL}; git fetch -q up"),
        "git fetch -q origin pull/7/head:review".into(),
        "git fetch -q origin pull/7/head:refs/remotes/origin/pr/7".into(),
        "git config --add remote.origin.fetch '+refs/pull/*/head:refs/tags/x*'; git fetch -q".into(),
        "git config --global remote.origin.fetch '+refs/pull/*:refs/remotes/origin/x/*'; git fetch -q".into(),
    ] {
        assert_eq!(check(&setup).exits(3).codes(), ["unreachable-commit"], "{setup}");
    }
    // Once it is merged, a fork beside it does no harm.
    project.sh("git -C work push -q origin main");
    check(&format!("git remote add stranger {fork}; git fetch -q --tags stranger")).exits(0);
}

#[test]
fn no_refspec_of_the_users_brings_a_pull_request_into_a_new_clone() {
    let project = Project::without_tag();
    project.commit_for_crate("true", "refs/pull/7/head");
    for to in ["remotes/origin/pr", "heads/pr", "tags/pr"] {
        project.sh(&format!(
            "rm -rf c; git config --global remote.origin.fetch '+refs/pull/*/head:refs/{to}/*'"
        ));
        for _ in 0..2 {
            assert_eq!(project.fetch(LOCK).exits(3).codes(), ["missing-commit"], "{to}");
        }
    }
}

#[test]
fn a_ref_that_the_server_has_dropped_vouches_no_longer() {
    for made_by in [
        "true",
        &format!("git clone -q --bare {URL} {CLONE}"),
        &format!("git clone -q {URL} {CLONE}"),
    ] {
        let project = Project::without_tag();
        project.commit_for_crate("true", "refs/tags/gone");
        project.sh(made_by);
        project.fetch(LOCK).exits(0);
        project.sh("git -C $lantern tag -d gone");
        project.fetch(LOCK).exits(3);
        project.run(&format!("gate --clones c {LOCK}")).exits(3);
    }
}

#[test]
fn a_commit_that_lingers_gives_the_verdict_of_a_new_clone() {
    let project = Project::without_tag();
    project.commit_for_crate("echo >>src/lib.rs", "refs/heads/gone");
    project.fetch(LOCK).exits(1);
    project.sh("git -C $lantern branch -D gone");
    project.run(&format!("gate --fetch --clones new {LOCK}")).exits(3);
    project.fetch(LOCK).exits(3);
    let locks = format!("{LOCK} python/uv.lock");
    project.fetch(&format!("--allow unreachable-commit {locks}")).exits(2);
}

#[test]
fn each_repository_is_asked_once_and_must_answer() {
    let project = Project::new();
    project.fetch(LOCK).exits(0);
    let run =
        project.fetch(&format!("--debug {LOCK} cargo/old.lock files/lantern-1.1.0.crate")).exits(0);
    assert_eq!(run.stderr.matches("ls-remote").count(), 1, "{}", run.stderr);
    assert!(!run.stderr.contains("+refs/heads/*"), "{}", run.stderr);
    project.sh("mv $lantern away");
    assert_eq!(project.fetch(LOCK).exits(3).says("no up-to-date clone").codes(), ["no-clone"]);
    project.run(&format!("gate --clones c {LOCK}")).exits(0);
}

#[test]
fn a_clone_in_another_letter_case_is_of_another_repository() {
    let project = Project::without_tag();
    project.sh("cp -r $lantern forge/example.org/glow/Lantern.git");
    project.commit_for_crate(
        "git remote set-url origin ../forge/example.org/glow/Lantern.git",
        "main",
    );
    for name in ["lantern", "Lantern"] {
        project.0.write(
            name,
            format!("git-crosscheck accept 1\ncargo:lantern repository example.org/glow/{name}\n"),
        );
    }
    for order in [["Lantern", "lantern"], ["lantern", "Lantern"]] {
        project.sh("rm -rf c");
        for name in order.repeat(2) {
            project.fetch(&format!("--accept {name} {LOCK}")).exits(if name == "Lantern" {
                0
            } else {
                3
            });
        }
    }
    project.sh("rm -r $lantern");
    assert_eq!(project.gate(&format!("--accept lantern {LOCK}")).exits(3).codes(), ["no-clone"]);
}

#[test]
fn a_clone_of_a_fork_in_the_repositorys_place_does_not_vouch() {
    let project = Project::without_tag();
    project.commit_for_crate("true", "refs/pull/7/head");
    project.sh(&format!(
        "git clone -q --bare work forge/example.org/stranger/lantern
        git clone -q --bare https://example.org/stranger/lantern {CLONE}"
    ));
    assert_eq!(project.run(&format!("gate --clones c {LOCK}")).exits(3).codes(), ["no-clone"]);
    assert_eq!(project.fetch(LOCK).exits(3).codes(), ["missing-commit"]);
}
