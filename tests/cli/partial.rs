//! Clones that lack something: a false claim still fails where it can, and a true one never does.

use serde_json::{Value, json};

use crate::support::project::*;
use crate::support::*;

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
