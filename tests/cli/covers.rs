//! `--covers`, held against `git rev-list`.

use std::collections::BTreeSet;

use crate::support::project::*;
use crate::support::*;

fn rev_list(scratch: &Scratch, range: &str) -> BTreeSet<String> {
    scratch.sh(&format!("git -C up rev-list {range} --")).lines().map(Into::into).collect()
}

fn commits_with(run: &Run, code: &str) -> BTreeSet<String> {
    let findings = run.each("commit").into_iter().zip(run.codes());
    findings.filter(|(_, found)| found == code).map(|(commit, _)| commit).collect()
}

fn remove_dumps(scratch: &Scratch, range: &str) {
    scratch.sh(&format!("for id in $(git -C up rev-list {range}); do rm dumps/$id.json; done"));
}

#[test]
fn every_spelling_of_a_range_agrees_with_git() {
    let scratch = project();
    scratch.sh("cd up; git tag a-tree main^{tree}; git update-ref refs/remotes/far/x side; git update-ref refs/other/y topic");
    let (only, covered) = (scratch.dump_of("c1"), scratch.id("c1"));
    for range in [
        "main",
        "v1",
        "rise..main",
        "rise..",
        "..topic",
        "side..c3",
        "c3...side",
        "side...",
        "main ^c2",
        "^side c3 topic",
        "merge^!",
        "merge^@",
        "merge^-",
        "merge^-2",
        "main~2..main",
        "main..rise",
        "--all",
        "--branches",
        "--tags",
        "--remotes",
        "--all ^main",
        "topic --not side c2",
        "--all --not --tags",
        "--not ^c2 --not side",
        "--first-parent main",
        "--first-parent side1..main",
    ] {
        let mut expected = rev_list(&scratch, range);
        let run = scratch.report(&format!("dumps --repo up --covers '{range}' {only}"));
        assert_eq!(run.count("commits_in_range"), expected.len() as u64, "{range}");
        assert_eq!(run.count("commits_covered"), u64::from(expected.remove(&covered)), "{range}");
        assert_eq!(commits_with(&run, "not-covered"), expected, "{range}");
        let is_empty = run.count("commits_in_range") == 0;
        run.exits(if is_empty { 2 } else { i32::from(!expected.is_empty()) });
    }
    let twice =
        scratch.report("dumps --repo up --covers c4..main --covers c5..topic dumps").exits(0);
    assert_eq!(twice.count("commits_in_range"), 4);
}

#[test]
fn a_range_that_means_nothing_is_invalid() {
    let scratch = project();
    for range in ["", "mian", "rise..mian", "--since=1", "main^{tree}", "main --not c1...side"] {
        let run = scratch.report(&format!("dumps --repo up --covers '{range}' dumps")).exits(2);
        assert_eq!(run.codes(), ["bad-revision"], "{range}");
    }
}

#[test]
fn all_leaves_out_stashes_and_replacements() {
    let scratch = project();
    scratch.sh("cd up; echo >>count; git stash -q; git replace --graft c5");
    assert_eq!(
        scratch.report("dumps --repo up --covers --all dumps").exits(0).count("commits_in_range"),
        COMMITS
    );
}

#[test]
fn only_a_verified_dump_or_log_entry_with_its_diff_covers() {
    let scratch = project();
    let dump = |revision| parse_response(&scratch.read(scratch.dump_of(revision)));
    let mut entries = ["tip", "c6", "c5"].map(dump);
    let check = |entries: &[_], more: &str| {
        scratch.write("log.json", serde_json::json!({ "log": entries }).to_string());
        scratch.report(&format!("dumps --repo up --covers c4..main log.json {more}"))
    };
    check(&entries, "").exits(0);

    entries[1]["message"] = "evil".into();
    let run = check(&entries, "").exits(1);
    assert_eq!(run.brief(), ["wrong-message /log/1/message", "not-covered"]);
    assert_eq!(
        run.each("message")[1],
        format!("commit {} has no dump that verified", scratch.id("c6"))
    );
    assert_eq!(check(&entries, &scratch.dump_of("c6")).count("commits_covered"), 3);

    let mut plain = ["tip", "c6", "c5"].map(dump);
    plain.iter_mut().for_each(|entry| drop(entry.as_object_mut().unwrap().remove("tree_diff")));
    let run = check(&plain, &scratch.dump_of("tip")).exits(1);
    assert_eq!(run.says("only without its changed files").codes(), ["only-in-log"; 2]);
    assert_eq!(commits_with(&run, "only-in-log"), rev_list(&scratch, "c4..c6"));
    check(&plain, "--allow only-in-log").exits(0);
    assert_eq!(check(&plain[1..], "--allow only-in-log").exits(1).codes()[0], "not-covered");
}

#[test]
fn the_gaps_on_a_terminal_are_ranges_of_exactly_the_missing_commits() {
    let scratch = project();
    scratch.sh("mv dumps all");
    for missing in [
        "c4..c6",
        "--first-parent c2..c5",
        "c2..c5",
        "side2^! side2",
        "--no-walk root sink c1 tip",
        "--first-parent c4",
    ] {
        scratch.sh("rm -rf dumps; cp -r all dumps");
        remove_dumps(&scratch, missing);
        let text =
            scratch.try_sh("git-crosscheck dumps --repo up --covers main dumps").exits(1).stdout;
        let mut shown = BTreeSet::new();
        for line in text.lines().filter_map(|line| line.trim().strip_prefix("= ")) {
            if line.starts_with("help:") {
                continue;
            }
            let (range, count) = line.split_once(" (").unwrap_or((line, "1 commit"));
            let range = match range.strip_suffix(" and its ancestors") {
                Some(tip) => tip.into(),
                None if range.contains("..") => range.into(),
                None => format!("{range}^!"),
            };
            let commits = rev_list(&scratch, &range);
            assert!(count.starts_with(&format!("{} commit", commits.len())), "{text}");
            shown.extend(commits);
        }
        assert_eq!(shown, rev_list(&scratch, missing), "{text}");
    }
}

#[test]
fn a_range_that_a_shallow_clone_cuts_short_is_unverifiable() {
    let scratch = project();
    let (tip, root) = (scratch.dump_of("tip"), scratch.id("root"));
    for range in ["main", "--all", "main~5..main", &format!("{root}..main")] {
        scratch.clone_up("--depth 2");
        let run = scratch.report(&format!("dumps --repo c --covers {range} dumps")).exits(3);
        assert_eq!(run.codes().iter().filter(|&code| code == "range-cut-short").count(), 1);
        scratch.passes_after_fetch(&format!("dumps --repo c --covers {range} dumps"));
    }
    // A gap in what it does have is still one.
    scratch.clone_up("--depth 2");
    let run = scratch.report(&format!("dumps --repo c --covers main {tip}")).exits(1);
    assert_eq!(run.says("cannot be listed to its end").codes(), ["range-cut-short", "not-covered"]);
    assert_eq!(commits_with(&run, "not-covered"), rev_list(&scratch, "c6^!"));
}

#[test]
fn a_dump_that_cannot_be_decided_is_no_gap_but_one_without_its_diff_is() {
    let scratch = project();
    scratch.clone_up("--bare --filter=blob:none");
    let check = |input: &str| scratch.report(&format!("dumps --repo c --covers 'tip^!' {input}"));
    let run = check(&scratch.dump_of("tip")).exits(3);
    assert_eq!((run.codes(), run.count("commits_covered")), (vec!["missing-blob".into()], 0));
    scratch.falsify("tip", |dump| dump["message"] = "evil".into());
    assert_eq!(
        check("false.json").exits(1).codes(),
        ["wrong-message", "missing-blob", "not-covered"]
    );
    scratch.falsify("tip", |dump| drop(dump.as_object_mut().unwrap().remove("tree_diff")));
    assert_eq!(check("false.json").exits(1).codes(), ["no-tree-diff", "only-in-log"]);
}

#[test]
fn a_range_that_is_whole_inside_a_shallow_clone_is_decided() {
    let scratch = project();
    scratch.clone_up("--depth 4");
    let [tip, c6] = ["tip", "c6"].map(|name| scratch.dump_of(name));
    let check =
        |inputs: &str| scratch.report(&format!("dumps --repo c --covers main~2..main {inputs}"));
    assert_eq!(check(&format!("{tip} {c6}")).exits(0).count("commits_in_range"), 2);
    assert_eq!(check(&tip).exits(1).codes(), ["not-covered"]);
}

#[test]
fn a_commit_that_may_lie_behind_the_cut_is_not_called_a_gap() {
    let scratch = project();
    // `old` holds `c1`, but only through commits that the clone will lack.
    scratch.sh("cd up; commit() { git commit-tree -m $1 ${2:+-p $2} ${3:+-p $3} c1^{tree}; }
         git branch old $(commit old unlike $(commit far c3)); git branch new $(commit new old c1)
         git-crosscheck export --output ../new new; cd ..
         cp -r up c; id=$(git -C up rev-parse c3); rm -f c/.git/objects/${id:0:2}/${id:2}");
    assert_eq!(rev_list(&scratch, "old..new").len(), 1);
    let check =
        |more: &str| scratch.report(&format!("dumps --repo c --covers old..new new {more}"));
    assert_eq!(check("").exits(3).codes(), ["range-cut-short"]);
    check(&scratch.dump_of("c1")).exits(0);
}

#[test]
fn with_several_clones_a_range_is_covered_in_each_that_has_it() {
    let scratch = project();
    scratch.sh(
        "git init -q other; cd other; for i in 1 2 3; do git commit -qm $i --allow-empty; done
         git-crosscheck export --output ../more --history main; cd ..; git clone -q --depth 1 file://$PWD/other cut",
    );
    let check = |args: &str| scratch.report(&format!("dumps --repo up {args}"));
    let both = check("--repo other --covers main dumps more").exits(0);
    assert_eq!((both.count("verified"), both.count("commits_covered")), (COMMITS + 3, COMMITS + 2));
    assert_eq!(check("--repo other --covers main dumps").exits(1).codes(), ["not-covered"; 3]);
    for range in ["c4..main", &scratch.id("sink")] {
        check(&format!("--repo other --covers {range} dumps")).exits(0);
    }
    let cut = check("--repo cut --covers main~2..main dumps").exits(3);
    assert_eq!(cut.codes(), ["range-cut-short"]);

    // Two clones of one project fill each other's gaps.
    scratch.clone_up("--depth 1");
    let run = scratch
        .report(&format!("dumps --repo c --repo up --covers main {}", scratch.dump_of("tip")));
    assert_eq!(run.exits(1).codes(), ["not-covered"; COMMITS as usize - 2]);
    scratch.falsify("sink", |dump| dump["tree_diff"][0]["score"] = 61.into());
    scratch.clone_up("--bare --filter=blob:none");
    for repos in ["--repo c --repo other --repo up", "--repo up --repo c"] {
        let run = scratch.report(&format!("dumps {repos} false.json")).exits(1);
        assert_eq!(run.brief(), ["wrong-score /tree_diff/0/score"]);
    }
}
