//! Clones that lack something: one suggested fetch settles it, and false claims still fail.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::project::*;
use crate::support::*;

/// Checks a fresh clone with `flags` in each way, and holds the whole run to these `codes`.
#[track_caller]
fn one_fetch_is_enough(flags: &str, codes: &[&str]) {
    let scratch = project();
    scratch.clone_up(flags);
    scratch.sh("mv c fresh");
    let renew = || scratch.sh("rm -rf c; cp -a fresh c");
    let [sink, rise, unlike, tip] =
        ["sink", "rise", "unlike", "tip"].map(|name| scratch.dump_of(name));
    let whole = scratch.report("dumps --repo fresh dumps").exits(3);
    assert_eq!(BTreeSet::from_iter(whole.codes()), codes.iter().map(|&code| code.into()).collect());

    for args in [
        sink,
        rise,
        format!("--deep {tip}"),
        format!("--strict {unlike}"),
        "dumps".into(),
        "--deep --strict --covers main dumps".into(),
        "--deep <(cat dumps/*)".into(),
    ] {
        renew();
        let args = format!("dumps --repo c {args}");
        let run = scratch.report(&args);
        if run.status != 0 {
            scratch.fetch_and_pass(&run.exits(3), &args);
        }
    }
    scratch.sh("git -C c fsck --connectivity-only");
    for command in
        ["export --repo c --output - --history main", "source --repo c --rev main v1.tar"]
    {
        renew();
        let run = scratch.try_sh(&format!("git-crosscheck {command} 2>&1"));
        if run.status != 0 {
            let run = run.exits(3);
            let fetch =
                run.stdout.split_once("is missing, run:\n").unwrap().1.lines().next().unwrap();
            scratch.sh(fetch);
            scratch.sh(&format!("git-crosscheck {command}"));
        }
    }
}

#[test]
fn shallow() {
    one_fetch_is_enough("--depth 1", &["missing-commit", "missing-parent"]);
}

#[test]
fn shallow_and_bare_with_every_branch() {
    one_fetch_is_enough(
        "--bare --depth 1 --no-single-branch --no-tags",
        &["missing-commit", "missing-parent"],
    );
}

#[test]
fn blobless() {
    one_fetch_is_enough("--bare --filter=blob:none", &["missing-blob"]);
}

#[test]
fn treeless() {
    one_fetch_is_enough("--bare --filter=tree:0", &["missing-tree"]);
}

#[test]
fn treeless_with_a_checkout() {
    one_fetch_is_enough("--filter=tree:0", &["missing-tree"]);
}

#[test]
fn with_root_trees_only() {
    one_fetch_is_enough("--bare --filter=tree:1", &["missing-tree"]);
}

#[test]
fn shallow_and_blobless() {
    one_fetch_is_enough(
        "--no-checkout --depth 1 --filter=blob:none",
        &["missing-commit", "missing-parent"],
    );
}

#[test]
fn shallow_and_treeless() {
    let codes = ["missing-commit", "missing-parent", "missing-tree"];
    one_fetch_is_enough("--no-checkout --depth 2 --filter=tree:0", &codes);
}

#[test]
fn single_branch() {
    one_fetch_is_enough("--single-branch", &["missing-commit"]);
}

#[test]
fn a_few_ids_are_named_and_many_are_piped() {
    let scratch = project();
    scratch.clone_up("--bare --filter=blob:none");
    let blobs = scratch.sh("git -C up rev-parse root:top sink:src/deep/sunk | sort");
    let sink = scratch.dump_of("sink");
    assert_eq!(
        scratch
            .try_sh(&format!("git-crosscheck dumps --repo c --list-missing {sink}"))
            .exits(3)
            .stdout
            .trim(),
        blobs
    );
    let few = scratch.passes_after_fetch(&format!("dumps --repo c {sink}"));
    assert_eq!(few.says("it is a partial clone").brief(), ["missing-blob /tree_diff/0/score"]);
    let noop = "git -C c -c fetch.negotiationAlgorithm=noop fetch";
    assert_eq!(few.fetch(), format!("{noop} origin {}", blobs.replace('\n', " ")));
    assert_eq!(few.each("hint"), [format!("fetch what is missing: {}", few.fetch())]);

    let many = scratch.passes_after_fetch("dumps --repo c --deep dumps").fetch();
    let lister = "git-crosscheck dumps --list-missing --repo c --deep dumps --format json";
    assert_eq!(many, format!("{lister} | {noop} --stdin origin"));
}

#[test]
fn an_out_of_date_clone_gets_commits_and_their_notes_at_once() {
    let scratch = project();
    scratch.sh("git -C up notes add -m first root; git clone -q --mirror up later; git -C later notes add -m new tip");
    scratch.write("noted.json", scratch.sh("git-crosscheck export --repo later --output - tip c6"));
    for flags in ["", "--bare", "--filter=blob:none", "--depth 1"] {
        for inputs in ["dumps noted.json", "<(cat dumps/* noted.json)"] {
            scratch.clone_up(&format!("--single-branch --no-tags --branch sink {flags}"));
            scratch.sh("git -C c remote set-url origin file://$PWD/later");
            scratch.passes_after_fetch(&format!("dumps --repo c {inputs}"));
        }
    }
    scratch.clone_up("--mirror");
    scratch.sh("git -C c remote set-url origin file://$PWD/later");
    assert_eq!(
        scratch.passes_after_fetch("dumps --repo c noted.json").brief(),
        ["note-differs /notes"]
    );
}

#[test]
fn the_commit_that_an_archive_names_is_fetched_with_the_refs_that_vouch_for_it() {
    let scratch = project();
    scratch.sh("git -C up archive c2 >c2.tar");
    for flags in [
        "--no-tags --branch sink",
        "--depth 1 --branch root",
        "--bare --depth 1 --branch side --filter=blob:none",
    ] {
        for archive in ["v1.tar", "c2.tar"] {
            scratch.clone_up(&format!("--single-branch {flags}"));
            let run = scratch.passes_after_fetch(&format!("source --repo c {archive}"));
            assert_eq!(run.codes(), ["missing-commit"]);
        }
    }
}

#[test]
fn the_fetch_works_where_git_dir_names_the_clone() {
    let scratch = project();
    scratch.clone_up("--bare --depth 1");
    let check = "export GIT_DIR=c; git-crosscheck dumps --format json dumps";
    scratch.sh(&format!("export GIT_DIR=c; {}", scratch.try_sh(check).exits(3).fetch()));
    scratch.sh(check);
}

#[test]
fn each_of_several_clones_fetches_its_own() {
    let scratch = project();
    scratch.sh(
        "git init -q other; cd other; for i in 1 2 3; do echo $i >f; git add f; git commit -qm $i; done
         git-crosscheck export --output ../more --history main",
    );
    for flags in
        ["--depth 1", "--bare --filter=blob:none", "--no-checkout --depth 1 --filter=tree:0"]
    {
        for inputs in ["dumps more", "more"] {
            scratch.clone_up(flags);
            scratch.sh(&format!("rm -rf d; git clone -q {flags} file://$PWD/other d"));
            scratch.passes_after_fetch(&format!("dumps --deep --repo c --repo d {inputs}"));
        }
    }
}

#[test]
fn what_can_still_be_refuted_is_a_mismatch() {
    let scratch = project();
    let other = json!(scratch.id("root:count"));
    // The tip modifies `count`, and renames `risen` to `src/last`.
    let set = |pointer: &'static str, value: Value| -> Box<dyn Fn(&mut Value)> {
        Box::new(move |dump| *dump.pointer_mut(pointer).unwrap() = value.clone())
    };
    let entries = |change: fn(&mut Vec<Value>)| -> Box<dyn Fn(&mut Value)> {
        Box::new(move |dump| change(dump["tree_diff"].as_array_mut().unwrap()))
    };
    let (shallow, blobless, roots, treeless) =
        ("--depth=1", "--filter=blob:none", "--filter=tree:1", "--filter=tree:0");
    let all = [shallow, blobless, roots, treeless];
    let cases: [(_, &str, &[&str]); 11] = [
        (set("/message", "evil".into()), "wrong-message /message", &all),
        (set("/parents/0", scratch.id("root").into()), "wrong-parents /parents/0", &all),
        (set("/tree_diff/1/score", 59.into()), "wrong-score /tree_diff/1/score", &all),
        (set("/tree_diff/1/score", 101.into()), "wrong-score /tree_diff/1/score", &all),
        (set("/tree_diff/0/new_id", other.clone()), "wrong-id /tree_diff/0/new_id", &all[..3]),
        (set("/tree_diff/0/new_mode", 33261.into()), "wrong-mode /tree_diff/0/new_mode", &all[..3]),
        (set("/tree_diff/0/old_id", other.clone()), "wrong-id /tree_diff/0/old_id", &all[1..3]),
        (set("/tree_diff/1/new_id", other.clone()), "wrong-id /tree_diff/1/new_id", &all[..2]),
        (
            set("/tree_diff/1/new_path", "src/lost".into()),
            "wrong-path /tree_diff/1/new_path",
            &all[..2],
        ),
        (entries(|list| drop(list.remove(0))), "missing-change /tree_diff", &all[1..3]),
        (entries(|list| list.push(list[0].clone())), "repeated-change /tree_diff/2", &all[..3]),
    ];
    for flags in all {
        scratch.clone_up(&format!("--bare {flags}"));
        for (change, expected, refuting) in &cases {
            scratch.falsify("tip", change);
            let run = scratch.report("dumps --repo c false.json");
            println!("{flags} {expected}");
            let run = run.exits(if refuting.contains(&flags) { 1 } else { 3 });
            let found = run
                .brief()
                .into_iter()
                .zip(run.each("class"))
                .filter(|(_, class)| class == "mismatch");
            let found: Vec<_> = found.map(|(finding, _)| finding).collect();
            assert!(run.status == 3 || found == [*expected], "{found:?}");
        }
    }
}

#[test]
fn without_the_parent_an_entry_is_held_against_the_commit_and_itself() {
    let scratch = project();
    scratch.clone_up("--bare --depth 1");
    let side = |path: &str| (path.to_owned(), scratch.id(&format!("tip:{path}")), 33188);
    let (manual, count) = (side("manual"), side("count"));
    let absent = ("/dev/null".to_owned(), "0".repeat(40), 0);
    let (gone, twin) =
        (("gone".to_owned(), count.1.clone(), 33188), ("twin".to_owned(), manual.1.clone(), 33188));
    let nowhere = ("nowhere".to_owned(), "1".repeat(40), 33188);
    for (kind, old, new, score, expected) in [
        ("delete", &gone, &absent, None, None),
        ("rename", &twin, &manual, Some(100), None),
        ("delete", &manual, &absent, None, Some("invented-change /tree_diff/0")),
        ("add", &absent, &nowhere, None, Some("invented-change /tree_diff/0")),
        ("modify", &manual, &manual, None, Some("invented-change /tree_diff/0")),
        ("modify", &absent, &manual, None, Some("invented-change /tree_diff/0")),
        ("rename", &gone, &absent, Some(100), Some("invented-change /tree_diff/0")),
        ("rename", &manual, &count, Some(70), Some("impossible-rename /tree_diff/0")),
        ("rename", &twin, &manual, Some(99), Some("wrong-score /tree_diff/0/score")),
        ("modify", &gone, &manual, None, Some("wrong-path /tree_diff/0/old_path")),
    ] {
        let mut entry = json!({
            "type": kind, "old_path": old.0, "old_id": old.1, "old_mode": old.2,
            "new_path": new.0, "new_id": new.1, "new_mode": new.2,
        });
        if let Some(score) = score {
            entry["score"] = score.into();
        }
        scratch.falsify("tip", |dump| dump["tree_diff"] = json!([entry]));
        let mut found = scratch.report("dumps --repo c false.json").brief();
        found.retain(|finding| finding != "missing-parent /parents/0");
        assert_eq!(found, Vec::from_iter(expected), "{entry}");
    }
}

#[test]
fn no_genuine_response_is_blamed_for_what_a_clone_lacks() {
    let scratch = Scratch::new();
    let objects = scratch
        .sh("git -C $EDGE/repo.git cat-file --batch-all-objects --batch-check='%(objectname)'");
    // Each round loses another part of the objects, of every kind.
    for (lost, of) in [(0, 2), (1, 2), (0, 5), (1, 5), (2, 5), (3, 5), (4, 5), (0, 17), (1, 17)] {
        let kept = objects.lines().enumerate().filter(|(index, _)| index % of != lost);
        scratch.write("kept", kept.map(|(_, id)| format!("{id}\n")).collect::<String>());
        scratch.sh(
            "rm -rf c; cp -r $EDGE/repo.git c; rm -f c/objects/pack/*
             git -C $EDGE/repo.git pack-objects -q --window=0 --stdout <kept | git -C c index-pack --stdin",
        );
        let inputs = "--exclude 'follow*' $EDGE/{commits,log,tree,file,refs}";
        let run = scratch.report(&format!("dumps --repo c --deep --strict {inputs}"));
        let blamed = run.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["class"] == "mismatch")
            .cloned();
        assert_eq!((blamed, run.status), (None, 3));
    }
}

#[test]
fn trees_and_files_pass_after_one_fetch() {
    let scratch = project();
    let listing = scratch.sh(
        r#"git -C up ls-tree -r rise --format '{"mode":33188,"type":"blob","id":"%(objectname)","name":"%(path)","size":%(objectsize)}' | paste -sd,"#,
    );
    scratch.write(
        "tree.json",
        format!(r#"{{"id":"{}","entries":[{listing}]}}"#, scratch.id("rise^{tree}")),
    );
    let file = json!({"id": scratch.id("rise:src/a"), "repo": "up", "revision": scratch.id("rise"), "path": "src/a"});
    scratch.write("file.json", file.to_string());
    for flags in ["--depth 1", "--filter=blob:none", "--filter=tree:0", "--filter=tree:1"] {
        for input in ["tree.json", "file.json"] {
            scratch.clone_up(&format!("--bare {flags}"));
            scratch.passes_after_fetch(&format!("dumps --repo c --deep {input}"));
        }
    }
}
