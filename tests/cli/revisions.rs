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
                 v1 v2 v2^{} v2^{commit}~1 v2~1 heads/v1 tags/v1 refs/heads/v1 deadbeef far far/x \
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
