//! Revisions mean what they mean to `git rev-parse`.

use crate::support::project::*;
use crate::support::*;

fn export(scratch: &Scratch, repo: &str, revision: &str) -> Run {
    scratch.run(&["export", "--repo", repo, "--output", "-", revision])
}

#[track_caller]
fn exported(scratch: &Scratch, repo: &str, revision: &str) -> serde_json::Value {
    parse_response(&export(scratch, repo, revision).exits(0).stdout)["commit"].clone()
}

#[test]
fn names_and_steps_agree_with_git() {
    let scratch = project();
    scratch.sh(
        "cd up; git tag -am nested v2 v1; git branch v1 rise; git branch deadbeef sink
         git update-ref refs/remotes/far/HEAD c1; git update-ref refs/remotes/far/x c2
         git update-ref ORIG_HEAD c3; git fetch -q . side topic; git pack-refs --all; git branch -f side c4",
    );
    let id = scratch.id("c5");
    let spelled =
        format!("{id} {} {id:.4} {id:.9}~2 v1-3-g{id:.7} {}", id.to_uppercase(), scratch.id("v2"));
    let names = "HEAD @ @~ HEAD^ main~0 main^0 main^00 main^^ main~3^ main~4^2 merge^1 merge^2~1 merge^02 \
                 v1 v2 v2^{} v2^{tag} v2^{tag}~1 v1^{object} main^{object}^ v2^{commit}~1 v2~1 heads/v1 tags/v1 refs/heads/v1 deadbeef far far/x \
                 remotes/far/x side ORIG_HEAD FETCH_HEAD";
    for revision in names.split(' ').chain(spelled.split(' ')) {
        assert_eq!(
            exported(&scratch, "up", revision),
            scratch.id(&format!("{revision}^{{commit}}")),
            "{revision}"
        );
    }
}

#[test]
fn a_branch_is_also_found_among_the_remote_tracking_refs() {
    let scratch = project();
    scratch.clone_up("");
    for revision in ["topic", "heads/topic", "refs/heads/topic"] {
        assert_eq!(exported(&scratch, "c", revision), scratch.id("topic"));
    }
}

#[test]
fn what_names_no_commit_is_refused_with_the_reason() {
    let scratch = project();
    for (revision, words) in [
        ("nothing", "has no revision \"nothing\""),
        ("main~99", "has no revision \"main~99\""),
        ("main^2", "has no revision"),
        ("merge^3", "has no revision"),
        ("main~99999999999999999999", "is not a revision"),
        ("main@{1}", "is not a revision"),
        ("main:count", "is not a revision"),
        ("main^{/rise}", "is not a revision"),
        ("main^é", "is not a revision"),
        ("main^{tree}", "is a tree, not a commit"),
        ("main^{tag}", "is a commit, not a tag"),
        ("main..main", "holds no commits"),
    ] {
        let run = export(&scratch, "up", revision).exits(2);
        assert!(run.stdout.is_empty() && run.stderr.contains(words), "{revision}: {}", run.stderr);
    }
}

#[test]
fn an_abbreviation_of_several_commits_is_refused() {
    let scratch = project();
    let shared = scratch.sh(
        r"cd up; for i in {1..900}; do printf 'commit refs/heads/long\ncommitter T <t> %d +0000\ndata 0\n' $i; done | git fast-import --quiet
          git rev-list long | cut -c-4 | sort | uniq -d | head -1",
    );
    assert!(
        export(&scratch, "up", &shared).exits(2).stderr.contains("abbreviates several objects")
    );
}

#[test]
fn the_refs_beside_head_are_read_in_either_storage_and_in_each_work_tree() {
    let scratch = project();
    for format in ["files", "reftable"] {
        scratch.clone_up(&format!("--ref-format={format}"));
        scratch.sh(
            "rm -rf linked; cd c; git worktree add -q ../linked c1; git fetch -q origin topic side
             git update-ref ORIG_HEAD c3; git update-ref CHERRY_PICK_HEAD c4; git update-ref refs/bisect/bad c5
             cd ../linked; git fetch -q origin side; git merge -q --no-commit --no-ff side1",
        );
        for repo in ["c", "linked"] {
            for name in
                ["HEAD", "FETCH_HEAD", "ORIG_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "bisect/bad"]
            {
                match scratch
                    .try_sh(&format!("git -C {repo} rev-parse --verify {name}"))
                    .stdout
                    .trim()
                {
                    "" => drop(export(&scratch, repo, name).exits(2)),
                    id => assert_eq!(exported(&scratch, repo, name), id, "{format} {repo} {name}"),
                }
            }
        }
    }
}

#[test]
fn globs_select_the_refs_that_they_do_in_git() {
    let scratch = project();
    scratch.sh("cd up; git branch rel/a c1; git branch rel/b/c side2; git branch release c5
         git update-ref refs/remotes/far/x c2; git update-ref refs/changes/1 side1");
    for range in [
        "--tags=c[1-3]",
        "--tags=s?nk",
        "--tags=side[^-]",
        "--branches=rel",
        "--branches=rel/",
        "--branches=rel*",
        "--branches=*/c",
        "--branches=",
        "--remotes",
        "--remotes=far",
        "--glob=changes",
        "--glob=refs/heads/rel/*",
        "root --tags=c1",
        "main --not --tags=side*",
    ] {
        let run = scratch.try_sh(&format!(
            "git-crosscheck dumps --repo up --covers='{range}' --format json dumps"
        ));
        let expected = scratch.sh(&format!("set -f; git -C up rev-list --count {range}"));
        assert_eq!(run.exits(0).count("commits_in_range").to_string(), expected, "{range}");
    }
}

#[test]
fn a_branch_named_like_a_full_ref_is_not_that_ref() {
    let scratch = project();
    scratch.sh("cd up; git update-ref refs/heads/refs/heads/main c1; git update-ref refs/heads/refs/tags/gone c2");
    scratch.clone_up("");
    for repo in ["up", "c"] {
        assert_eq!(exported(&scratch, repo, "refs/heads/main"), scratch.id("tip"));
        assert_eq!(exported(&scratch, repo, "refs/heads/refs/heads/main"), scratch.id("c1"));
    }
    export(&scratch, "c", "refs/tags/gone").exits(2);

    let count = scratch.id("c1:count");
    let file = serde_json::json!({"repo": "up", "revision": "refs/heads/main", "path": "count", "id": count});
    scratch.write("file.json", file.to_string());
    assert_eq!(scratch.report("dumps --repo up file.json").exits(3).codes(), ["ref-moved"]);
}

#[test]
fn an_unreadable_ref_fails_only_what_needs_it_and_nothing_stands_in_for_it() {
    for damage in [": >$ref", "echo junk >$ref", "ln -s nowhere $ref", "mkfifo $ref"] {
        let scratch = project();
        scratch.sh(&format!(
            "cd up; git branch c1 c2; git pack-refs --all; git symbolic-ref refs/heads/alias refs/tags/c1
             ref=.git/refs/tags/c1; {damage}"
        ));
        for range in ["main", "v1", "--tags=side*", "--branches=to*"] {
            scratch.report(&format!("dumps --repo up --covers='{range}' dumps")).exits(0);
        }
        for range in
            ["c1", "alias", "--all", "--tags", "--tags=c*", "--branches", "main --not --tags"]
        {
            let run = scratch.report(&format!("dumps --repo up --covers='{range}' dumps")).exits(3);
            assert_eq!(run.says("refs/tags/c1").codes(), ["unreadable-refs"], "{damage} {range}");
        }
        scratch.report("source --repo up --rev v1 v1.tar").exits(0);
    }
}

#[test]
fn a_ref_that_is_a_symbolic_link_hides_its_packed_value() {
    let scratch = project();
    scratch.sh(
        "cd up; git pack-refs --all; git rev-parse c1 >../id; ln -s $PWD/../id .git/refs/heads/side
         git -c core.preferSymlinkRefs symbolic-ref refs/heads/topic refs/tags/c2",
    );
    for name in ["side", "topic"] {
        assert_eq!(exported(&scratch, "up", name), scratch.id(name));
    }
}
