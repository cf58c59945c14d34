//! Documents that lie just on either side of a rule.

use git_crosscheck::{Code, TimeZone, Verdict};
use serde_json::{Value, json};

use crate::support::project::*;
use crate::support::*;

fn check_in_c(scratch: &Scratch, document: Value) -> Run {
    scratch.write("doc.json", document.to_string()).report("dumps --repo c doc.json")
}

#[test]
fn only_head_may_stand_for_a_tracking_branch() {
    let scratch = project();
    scratch.sh("git -C up branch refs/changes/1");
    scratch.clone_up("");
    let tip = scratch.id("tip");
    let symbolic = json!({"refs/heads/main": {"value": tip, "target": "refs/heads/main"}});
    assert_eq!(check_in_c(&scratch, symbolic).exits(3).codes(), ["ref-moved"]);
    let hidden = json!({"refs/changes/1": {"value": tip}});
    assert_eq!(check_in_c(&scratch, hidden).exits(3).codes(), ["ref-not-fetched"]);

    scratch.sh(
        "git -C up commit -qm new --allow-empty; cd c; git fetch -q; git remote set-head origin -d",
    );
    let head = json!({"HEAD": {"value": scratch.id("main"), "target": "refs/heads/main"}});
    check_in_c(&scratch, head).exits(0);
}

#[test]
fn a_moved_branch_under_a_prefix_is_not_taken_for_the_tag_of_its_name() {
    let scratch = project();
    // What `+refs/heads/release` said before the branch moved on.
    scratch.sh("git -C up branch release/c1 c3");
    scratch.clone_up("");
    let run = check_in_c(&scratch, json!({"c1": {"value": scratch.id("c2")}})).exits(3);
    assert_eq!(run.says("refs/heads/release/c1").codes(), ["ref-moved"]);
}

#[test]
fn a_flat_listing_needs_no_subtree() {
    let scratch = Scratch::new();
    let mut listing = parse_response(&edge_text("tree/root.json"));
    let id = listing["id"].as_str().unwrap();
    scratch.sh(&format!(
        "git init -q c; git -C $EDGE/repo.git cat-file tree {id} | git -C c hash-object -wt tree --stdin"
    ));
    check_in_c(&scratch, listing.clone()).exits(0);
    listing["entries"][0]["id"] = "1".repeat(40).into();
    assert_eq!(check_in_c(&scratch, listing).exits(1).codes(), ["wrong-id"]);
}

#[test]
fn of_directories_with_the_same_names_the_listed_one_is_found() {
    let scratch = Scratch::new();
    scratch.sh("git init -q c; cd c; mkdir -p a/sub b/sub c/sub; touch {a,b,c}/{x,sub/y}
                echo 1 >c/x; echo 2 >b/x; cp b/x a; touch a/sub/z; git add .; git commit -qm one");
    for directory in ["a", "b", "c"] {
        let format = r#"{"mode":33188,"type":"blob","id":"%(objectname)","name":"%(path)"}"#;
        let entries = scratch.sh(&format!("git -C c ls-tree -r --format='{format}' @:{directory}"));
        let entries: Vec<_> = entries.lines().map(parse_response).collect();
        let id = scratch.sh("git -C c rev-parse @:");
        let run = check_in_c(&scratch, json!({"id": id, "entries": entries})).exits(0);
        assert_eq!(run.each("path"), [directory]);
    }
}

#[test]
fn a_symlink_is_not_renamed_to_a_similar_file() {
    let scratch = Scratch::new();
    scratch.sh("git init -q c; cd c; ln -s \"$(seq 100)\" a; git add .; git commit -qm one
                rm a; seq 100 >b; git add .; git commit -qm two");
    let mut dump = parse_response(&scratch.sh("git-crosscheck export --repo c --output - main"));
    let entries = dump["tree_diff"].as_array_mut().unwrap();
    let delete = entries.remove(0);
    for key in ["old_id", "old_mode", "old_path"] {
        entries[0][key] = delete[key].clone();
    }
    (entries[0]["type"], entries[0]["score"]) = ("rename".into(), 98.into());
    assert_eq!(check_in_c(&scratch, dump).exits(1).codes(), ["impossible-rename"]);
}

#[test]
fn a_lost_tree_outside_ascii_hides_only_its_own_directory() {
    let scratch = Scratch::new();
    scratch.sh("git init -q c; cd c; mkdir -p d/é; echo 1 >d/é/f; echo 2 >top; git add .; git commit -qm one
                git-crosscheck export --output - main >../dump
                rm -f .git/objects/$(git rev-parse @:d/é | sed 's,..,&/,')");
    let mut dump = parse_response(&scratch.read("dump"));
    assert_eq!(check_in_c(&scratch, dump.clone()).exits(3).codes(), ["missing-tree"]);
    dump["tree_diff"][1]["new_mode"] = 33261.into();
    check_in_c(&scratch, dump).exits(1);
}

#[test]
fn without_the_parent_a_change_of_kind_or_a_latin_1_path_is_not_blamed() {
    let scratch = Scratch::new();
    scratch.sh("git init -q c; cd c; touch a; git add .; git commit -qm one
                ln -sf b a; mkdir é; touch é/$'\\377'; git add .; git commit -qm two
                git-crosscheck export --output - main >../dump
                rm -f .git/objects/$(git rev-parse @~ | sed 's,..,&/,')");
    assert_eq!(scratch.report("dumps --repo c dump").exits(3).codes(), ["missing-parent"]);
}

#[test]
fn times_at_the_edges_of_calendars_and_zones() {
    let scratch = Scratch::new();
    scratch.sh("git init -q --bare --template= .");
    let (west, south) = ("America/Los_Angeles", "Australia/Sydney");
    // The times without a zone are what Java 17's `SimpleDateFormat` prints. JGit needs no space
    // after the email.
    for (stored, zone, claimed, is_true) in [
        ("2224713600 +0000", west, "Sat Jun 30 17:00:00 2040", true),
        ("2214129600 +0000", west, "Wed Feb 29 04:00:00 2040", true),
        ("2216160000 +0000", west, "Fri Mar 23 17:00:00 2040", true),
        ("253418025600 +0000", west, "Fri Jun 30 17:00:00 10000", true),
        ("-2524521600 +0000", south, "Wed Jan 01 10:00:00 1890", true),
        ("-2208988801 +0000", "Europe/Paris", "Mon Jan 01 00:59:59 1900", true),
        ("-2208988800 +0000", "Europe/Paris", "Mon Jan 01 00:09:21 1900", true),
        ("-62126956800 +0000", "UTC", "Wed Apr 13 00:00:00 0001", true),
        ("1 +0000", "UTC", "Thu Jan 01 00:00:01 1970 +0000", true),
        ("0 +0530", "UTC", "1970-01-01T05:30:00+05:30", true),
        ("0 +2400", "UTC", "Fri Jan 02 00:00:00 1970 +2400", false),
    ] {
        let tree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
        scratch.write("raw", format!("tree {tree}\nauthor A <a>{stored}\n\nm"));
        let dump = json!({
            "commit": scratch.sh("git hash-object -wt commit --literally raw"), "tree": tree,
            "parents": [], "author": {"name": "A", "email": "a", "time": claimed},
            "message": "m", "tree_diff": [],
        });
        let report = check_bytes(scratch.path(""), dump.to_string(), |options| {
            options.time_zone = TimeZone::get(zone).ok()
        });
        let expected = if is_true { Verdict::Verified } else { Verdict::Mismatch };
        assert_eq!(report.verdict, expected, "{claimed}: {:?}", report.findings);
    }
}

#[test]
fn a_code_that_is_both_allowed_and_denied_fails() {
    let mut dump = case("modify");
    dump["message"] = "other".into();
    let report = check_bytes(EDGE_REPO, dump.to_string(), |options| {
        options.policy.allow = vec![Code::WrongMessage];
        options.policy.deny = vec![Code::WrongMessage];
    });
    assert_eq!(report.verdict, Verdict::Mismatch);
}

#[test]
fn a_kind_of_document_is_told_by_few_keys_but_not_by_any() {
    for (document, code) in [
        (json!({"commit": case_id("root")}), Code::MissingKey),
        (json!({"main": "v1"}), Code::UnsupportedDocument),
        (json!({"refs/heads/a": "v1"}), Code::UnsupportedDocument),
        (json!({"title": "v1"}), Code::UnknownDocument),
    ] {
        assert_eq!(check(&document).findings[0].code, code, "{document}");
    }
}

#[test]
fn the_values_tell_a_list_of_tags_from_one_of_branches() {
    let scratch = project();
    scratch.sh("cd up; git branch c1 c3; git branch c2 c3");
    scratch.clone_up("");
    let tags = json!({"c1": {"value": scratch.id("refs/tags/c1")}});
    check_in_c(&scratch, tags).exits(0);
}

#[test]
fn half_a_surrogate_in_a_link_target_is_one_bad_character() {
    let scratch = Scratch::new();
    scratch.sh(r"git init -q c; cd c; ln -s $'\xed\xa0x' l; git add .; git commit -qm one");
    let [tree, link] = ["@:", "@:l"].map(|name| scratch.sh(&format!("git -C c rev-parse {name}")));
    // As Java 17 decodes it.
    let entry =
        json!({"mode": 40960, "type": "blob", "id": link, "name": "l", "target": "\u{fffd}x"});
    check_in_c(&scratch, json!({"id": tree, "entries": [entry]})).exits(0);
}

#[test]
fn a_tie_among_many_sources_falls_as_in_a_hash_map_that_has_grown() {
    let scratch = Scratch::new();
    scratch.sh("git init -q c; cd c; for i in {100..299}; do { seq 100; echo $i; } >old$i; done
                git add .; git commit -qm one; rm old*; { seq 100; echo xx; } >new
                git add .; git commit -qm two");
    let dump = parse_response(&scratch.sh("git-crosscheck export --repo c --output - main"));
    // As JGit pairs them.
    assert_eq!(dump["tree_diff"][0]["old_path"], "old151");
}

#[test]
fn export_writes_the_last_times_that_java_can_print_and_none_beyond() {
    let scratch = Scratch::new();
    scratch.sh("git init -q --bare --template= .");
    let export = |seconds: i64| {
        let tree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
        scratch.write("raw", format!("tree {tree}\nauthor A <a> {seconds} +0000\n\nm"));
        let id = scratch.sh("git hash-object -wt commit --literally raw");
        scratch.run(&["export", "--output", "-", &id])
    };
    // As Java 17's `SimpleDateFormat` prints them. A second further, `Date.from` throws.
    for (last, printed) in [
        (9_223_372_036_854_775, "Sun Aug 17 07:12:55 292278994 +0000"),
        (-9_223_372_036_854_775, "Sun Dec 02 16:47:05 292269055 +0000"),
    ] {
        assert_eq!(parse_response(&export(last).exits(0).stdout)["author"]["time"], printed);
        let refused = export(last + last.signum()).exits(3);
        assert!(refused.stderr.contains("Gitiles cannot print"), "{refused:#?}");
        assert_eq!(refused.stdout, "");
    }
}

#[test]
fn files_of_50_mib_are_not_compared() {
    // JGit skips a pair if the larger size plus one is over its threshold of 50 MiB.
    let scratch = Scratch::new();
    scratch.sh("git init -q; git config core.compression 0
                echo 1 >a; truncate -s 50M a; git add a; git commit -qm one
                rm a; echo 2 >b; truncate -s 50M b; git add a b; git commit -qm two");
    let dump = parse_response(&scratch.sh("git-crosscheck export --output - main"));
    assert_eq!([0, 1].map(|at| &dump["tree_diff"][at]["type"]), ["delete", "add"]);
}

#[test]
fn export_refuses_more_pairs_of_one_id_than_the_limit() {
    let scratch = Scratch::new();
    let id = scratch.sh(r#"git init -q --bare --template= .; blob=$(git hash-object -w /dev/null)
        tree() { seq -f "100644 blob $blob"$'\t'"$1%g" $2 | git mktree; }
        git commit-tree -m two -p $(git commit-tree -m one $(tree a 10000)) $(tree b 10001)"#);
    let refused = scratch.run(&["export", "--output", "-", &id]).exits(3);
    assert!(refused.stderr.contains("10,000 adds by 10,000 deletes"), "{refused:#?}");
}
