//! `--covers` with pages, and with the options that narrow a range.

use super::*;

#[test]
fn pages_cover_a_commit_only_if_together_they_are_whole() {
    let verdict = |pages: &Map<String, Value>| {
        let text = serde_json::to_string(pages).unwrap();
        check_bytes(EDGE_REPO, text, |options| options.covers = vec!["v1^!".into()]).verdict
    };
    let pages = responses("gitlab/pages");
    assert_eq!(verdict(&pages), Verdict::Verified);
    for url in pages.keys() {
        let mut others = pages.clone();
        others.remove(url);
        assert_eq!(verdict(&others), Verdict::Mismatch, "{url}");
    }
}

#[test]
fn a_narrowed_range_has_the_commits_that_git_lists() {
    let scratch = Scratch::new();
    scratch.write(
        "x.json",
        response("github/objects", &scratch.sh("git -C $EDGE/repo.git rev-parse v1")).to_string(),
    );
    for range in [
        "v1 --no-merges",
        "v1 --since=2023-10-16T05:22:47Z",
        "v1 --since 2023-10-15T20:00:00-07:00 --until @1697458967",
        "v1 -- src",
        "v1 -- docs/ README.md",
        "--first-parent v1 -- docs",
        "light..v1 --no-merges -- *.txt",
        "main -- ./src/lantern.c path",
    ] {
        let run = scratch.dumps(&format!("--covers '{range}' x.json")).exits(1);
        let mut wanted = run.each("commit");
        wanted.sort();
        let git =
            format!("set -f; git --no-replace-objects -C $EDGE/repo.git rev-list {range} | sort");
        assert_eq!(wanted.join("\n"), scratch.sh(&git.replace("./", "")), "{range}");
    }
}

#[test]
fn a_day_is_all_of_that_day_in_utc() {
    let run =
        Scratch::new().dumps("--covers 'main --since=2023-10-17 --until=2023-10-17' $EDGE/commits");
    assert_eq!(run.exits(0).count("commits_in_range"), 24);
}

#[test]
fn a_time_or_a_path_that_cannot_be_read_is_invalid() {
    for range in ["main --since=yesterday", "main --until", "main -- :!docs", "--no-merges"] {
        let run = Scratch::new().dumps(&format!("--covers '{range}' $EDGE/commits/root.json"));
        assert_eq!(run.exits(2).codes(), ["bad-revision"], "{range}");
    }
}
