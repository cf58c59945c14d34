//! Refs and file documents, whose truth depends on refs that move.

use serde_json::{Value, json};

use crate::support::project::*;
use crate::support::*;

/// What Gitiles would answer for the refs of `up` under `prefix`, from `git for-each-ref`.
fn refs_of(scratch: &Scratch, prefix: &str) -> Value {
    let mut refs = json!({});
    let format = "%(refname) %(objectname) %(*objectname)";
    for line in scratch.sh(&format!("git -C up for-each-ref --format '{format}' {prefix}")).lines()
    {
        let words: Vec<_> = line.split_whitespace().collect();
        let entry = &mut refs[words[0].strip_prefix(prefix).unwrap()];
        *entry = json!({"value": words[1]});
        if let Some(&peeled) = words.get(2) {
            entry["peeled"] = peeled.into();
        }
    }
    if prefix.is_empty() {
        refs["HEAD"] = json!({"value": scratch.id("HEAD"), "target": "refs/heads/main"});
    }
    refs
}

fn file_at(scratch: &Scratch, revision: &str, path: &str) -> Value {
    let id = scratch.id(&format!("{revision}:{path}"));
    json!({"id": id, "repo": "up", "revision": revision, "path": path})
}

fn with(mut document: Value, pointer: &str, value: impl Into<Value>) -> Value {
    *document.pointer_mut(pointer).unwrap() = value.into();
    document
}

fn check_in_c(scratch: &Scratch, document: &Value) -> Run {
    scratch.write("doc.json", document.to_string()).report("dumps --repo c doc.json")
}

#[track_caller]
fn passes_after_fetch(scratch: &Scratch, document: &Value) -> Run {
    scratch.write("doc.json", document.to_string()).passes_after_fetch("dumps --repo c doc.json")
}

#[test]
fn true_refs_verify_under_any_prefix_in_any_clone() {
    let scratch = project();
    scratch.sh(
        "cd up; git branch v1 c1; git branch team/a c2; git branch team/main c3; git tag team/a c4",
    );
    let documents = ["", "refs/heads/", "refs/tags/", "refs/heads/team/", "refs/tags/team/"]
        .map(|prefix| refs_of(&scratch, prefix).to_string());
    scratch.write("refs.jsonl", documents.join("\n"));
    for flags in [
        "",
        "--bare",
        "--mirror",
        "--origin far",
        "--branch topic",
        "--branch c2",
        "--bare --filter=tree:0",
    ] {
        scratch.clone_up(flags);
        let run = scratch.report("dumps --repo c refs.jsonl");
        assert_eq!((run.brief(), run.count("verified")), (vec![], 5), "{flags}");
    }
}

#[test]
fn a_tag_that_points_elsewhere_is_a_mismatch() {
    let scratch = project();
    scratch.clone_up("");
    let (c1, tip) = (scratch.id("c1"), scratch.id("tip"));
    for (prefix, at) in [("", "/refs~1tags~1"), ("refs/tags/", "/")] {
        let check = |pointer: &str, value: &str| {
            check_in_c(&scratch, &with(refs_of(&scratch, prefix), &format!("{at}{pointer}"), value))
                .exits(1)
        };
        for value in [&c1, &"1".repeat(40)] {
            let run = check("tip/value", value);
            assert_eq!(
                run.says("\"refs/tags/tip\" points to").brief(),
                [format!("wrong-tag {at}tip/value")]
            );
            assert_eq!([run.each("claimed"), run.each("actual")], [[&**value], [&*tip]]);
        }
        let run = check("v1/peeled", &c1);
        assert_eq!(
            run.says(&format!("it leads to {tip}")).brief(),
            [format!("wrong-peeled {at}v1/peeled")]
        );
    }
    let run =
        check_in_c(&scratch, &json!({"refs/heads/main": {"value": tip, "peeled": tip}})).exits(1);
    assert_eq!(
        run.says("is a commit, not a tag").brief(),
        ["wrong-peeled /refs~1heads~1main/peeled"]
    );
}

#[test]
fn a_name_that_is_both_a_branch_and_a_tag_may_have_moved() {
    let scratch = project();
    scratch.sh("git -C up branch c1 c2");
    scratch.clone_up("");
    let run = check_in_c(&scratch, &json!({"c1": {"value": scratch.id("c3")}})).exits(3);
    assert_eq!(run.says("refs/heads/c1").brief(), ["ref-moved /c1/value"]);
}

#[test]
fn a_dump_older_than_the_clone_is_unverifiable_and_needs_no_fetch() {
    let scratch = project();
    let old = refs_of(&scratch, "");
    scratch.sh("git -C up commit -qm new --allow-empty");
    scratch.clone_up("");
    let run = check_in_c(&scratch, &old).exits(3);
    assert_eq!(run.brief(), ["ref-moved /HEAD/value", "ref-moved /refs~1heads~1main/value"]);
    assert_eq!(run.each("actual"), [scratch.id("main"), scratch.id("main")]);
    assert!(run.json()["fetch"].is_null());
    scratch.report("dumps --repo c --allow ref-moved doc.json").exits(0);
}

#[test]
fn a_dump_newer_than_the_clone_passes_after_the_fetch() {
    let scratch = project();
    for (round, flags) in
        ["", "--bare", "--mirror", "--depth 1", "--single-branch --no-tags"].iter().enumerate()
    {
        scratch.clone_up(flags);
        scratch.sh(&format!(
            "cd up; echo new{round} >count; git commit -qam new; git branch new{round}; git tag -am new v2.{round}
             git update-ref refs/changes/01/1/{round} $(git commit-tree -m change -p main main^{{tree}})
             git branch -f topic $(git commit-tree -m forced{round} main^{{tree}}); mv ../c ../old{round}"
        ));
        for document in [
            refs_of(&scratch, ""),
            refs_of(&scratch, "refs/heads/"),
            json!({"HEAD": refs_of(&scratch, "")["HEAD"]}),
            file_at(&scratch, "main", "count"),
            file_at(&scratch, &format!("refs/heads/new{round}"), "count"),
            file_at(&scratch, &format!("v2.{round}~1"), "count"),
        ] {
            scratch.sh(&format!("rm -rf c; cp -r old{round} c"));
            println!("{flags} {document}");
            let codes = passes_after_fetch(&scratch, &document).codes();
            assert!(codes.iter().all(|code| code == "ref-moved" || code == "ref-not-fetched"));
        }
    }
}

#[test]
fn a_target_must_be_the_clones_but_is_never_a_mismatch() {
    let scratch = project();
    scratch.sh("git -C up symbolic-ref refs/tags/latest refs/tags/tip");
    scratch.clone_up("");
    let tip = scratch.id("tip");
    let run = check_in_c(&scratch, &json!({"HEAD": {"value": tip, "target": "refs/heads/topic"}}))
        .exits(3);
    assert_eq!(
        (run.brief(), run.each("actual")),
        (vec!["ref-moved /HEAD/target".into()], vec!["refs/heads/main".into()])
    );
    let latest = json!({"refs/tags/latest": {"value": tip, "target": "refs/tags/tip"}});
    assert_eq!(check_in_c(&scratch, &latest).exits(3).says("has no target").codes(), ["ref-moved"]);
    scratch.report("dumps --repo up doc.json").exits(0);
}

#[test]
fn a_name_that_the_server_lacks_does_not_pass() {
    let scratch = project();
    scratch.clone_up("");
    let tip = scratch.id("tip");
    for name in ["refs/heads/HEAD", "refs/heads/origin/main", "refs/tags/main"] {
        let run = check_in_c(&scratch, &json!({name: {"value": tip}})).exits(3);
        assert_eq!(run.says("was not fetched, or was deleted").codes(), ["ref-not-fetched"]);
    }
}

#[test]
fn a_revision_cannot_smuggle_a_refspec_or_an_option_into_the_fetch() {
    let scratch = project();
    scratch.clone_up("");
    for revision in ["refs/heads/a:refs/heads/main", "--upload-pack=x", "refs/heads/a\nb"] {
        let document = with(file_at(&scratch, "main", "count"), "/revision", revision);
        let run = check_in_c(&scratch, &document).exits(3);
        let fetch = run.json()["fetch"].to_string();
        assert!(!fetch.contains("heads/a") && !fetch.contains("upload-pack"), "{fetch}");
    }
}

#[test]
fn a_file_is_proven_at_any_revision() {
    let scratch = project();
    scratch.clone_up("");
    let id = scratch.id("c2");
    for revision in [
        "main",
        "HEAD",
        "topic",
        "refs/heads/topic",
        "side~1",
        "v1",
        "v1~2",
        "refs/tags/c1",
        &id,
        &id[..8],
    ] {
        assert_eq!(
            check_in_c(&scratch, &file_at(&scratch, revision, "src/a")).exits(0).count("verified"),
            1
        );
    }
}

#[test]
fn a_false_file_is_a_mismatch_unless_its_revision_can_move() {
    let scratch = project();
    scratch.clone_up("");
    let (id, other) = (scratch.id("tip"), scratch.id("c1:src/a"));
    for (pointer, value, code, words) in [
        ("/id", &*other, "wrong-id", &*format!("has {}", scratch.id("tip:src/a"))),
        ("/path", "src/b", "wrong-path", "has no such path"),
        ("/path", "src/a/a", "wrong-path", "has no such path"),
        ("/path", "src", "wrong-mode", "has a directory"),
    ] {
        let check = |revision| {
            check_in_c(&scratch, &with(file_at(&scratch, revision, "src/a"), pointer, value))
        };
        for revision in ["v1", &id, &id[..8]] {
            assert_eq!(check(revision).exits(1).says(words).brief(), [format!("{code} {pointer}")]);
        }
        for revision in ["main", "HEAD", "topic~1"] {
            let run = check(revision).exits(3);
            assert_eq!(run.says("may have moved since").brief(), [format!("ref-moved {pointer}")]);
        }
    }
    let of_blob = with(file_at(&scratch, "v1", "src/a"), "/revision", other);
    assert_eq!(check_in_c(&scratch, &of_blob).exits(1).brief(), ["wrong-object-type /revision"]);
}

#[test]
fn each_document_goes_to_the_clone_that_has_its_objects() {
    let scratch = project();
    let documents =
        [refs_of(&scratch, ""), refs_of(&scratch, "refs/tags/"), file_at(&scratch, "v1", "count")];
    scratch.write("ours.json", json!(documents).to_string());
    // Both projects have a `main` and a `v1`.
    let theirs = "$EDGE/refs/{all,tags}.json $EDGE/file/file.json";
    for repos in ["--repo up --repo $EDGE/repo.git", "--repo $EDGE/repo.git --repo up"] {
        assert_eq!(
            scratch.report(&format!("dumps {repos} ours.json {theirs}")).exits(0).count("verified"),
            6
        );
        scratch.write(
            "false.json",
            with(documents[2].clone(), "/id", scratch.id("c1:count")).to_string(),
        );
        assert_eq!(
            scratch.report(&format!("dumps {repos} false.json")).exits(1).brief(),
            ["wrong-id /id"]
        );
    }

    // The other project's `v1` is no reason to blame a dump of a tag that this one has not fetched.
    scratch.clone_up("--no-tags");
    scratch.write(
        "tag.json",
        json!([json!({"refs/tags/v1": documents[1]["v1"]}), documents[2]]).to_string(),
    );
    scratch.report("dumps --repo $EDGE/repo.git --repo c tag.json").exits(3);
}

#[test]
fn a_list_of_branches_may_hold_one_named_like_a_full_ref() {
    let scratch = crate::support::project::project();
    scratch.sh("git -C up update-ref refs/heads/refs/heads/main c1");
    let check = |revision: &str| {
        let [main, odd] =
            ["tip", revision].map(|name| serde_json::json!({"value": scratch.id(name)}));
        scratch.write(
            "refs.json",
            serde_json::json!({"main": main, "refs/heads/main": odd}).to_string(),
        );
        scratch.report("dumps --repo up refs.json")
    };
    check("c1").exits(0);
    assert_eq!(check("tip").exits(3).codes(), ["ref-moved"]);
}
