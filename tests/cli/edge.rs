//! Real Gitiles responses of every kind, against the repository that they came from.

use std::collections::BTreeSet;

use crate::support::*;

/// The names of the files that have a finding with `code`.
fn files_with(run: &Run, code: &str) -> BTreeSet<String> {
    let findings =
        run.codes().into_iter().zip(run.each("input")).filter(|(found, _)| found == code);
    findings.map(|(_, input)| input.strip_prefix(&edge("")).unwrap().to_owned()).collect()
}

fn set(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(|name| name.to_string()).collect()
}

#[test]
fn every_commit_dump_verifies_also_deeply_and_strictly() {
    for flags in ["", "--deep", "--strict"] {
        let run = Scratch::new()
            .dumps(&format!("{flags} $EDGE/commits $EDGE/revisions $EDGE/commits-utc"))
            .exits(0);
        assert_eq!((run.count("documents"), run.count("verified")), (213, 213));
        assert_eq!(run.codes(), [""; 0]);
    }
}

#[test]
fn logs_verify_but_for_the_parents_that_gitiles_drops() {
    let scratch = Scratch::new();
    let run = scratch.dumps("--strict --deep $EDGE/log").exits(1);
    assert_eq!(
        files_with(&run, "dropped-parents"),
        set(&["log/follow.json", "log/follow-name-status.json"])
    );
    assert_eq!(run.codes(), ["empty-answer", "dropped-parents", "dropped-parents"]);
    assert_eq!((run.count("verified"), run.count("empty")), (19, 1));
    let run = scratch.dumps("--allow dropped-parents $EDGE/log").exits(0);
    assert_eq!((run.count("verified"), run.count("waived")), (19, 2));
}

#[test]
fn trees_verify_and_name_the_directory_that_is_listed() {
    let run = Scratch::new().dumps("--strict --deep $EDGE/tree").exits(0);
    assert_eq!(run.count("verified"), 19);
    assert_eq!(run.codes(), ["subdirectory-listing"; 3]);
    assert_eq!(run.each("path"), ["path/latin-1", "tree", "src"]);
}

#[test]
fn files_and_refs_verify() {
    let run = Scratch::new().dumps("--deep --exclude 'gitlink*' $EDGE/file $EDGE/refs").exits(0);
    assert_eq!((run.count("verified"), run.count("empty"), run.count("skipped")), (10, 1, 2));
}

#[test]
fn empty_answers_alone_are_invalid() {
    for file in ["log/empty.json", "refs/none.json"] {
        assert_eq!(
            Scratch::new().dumps(&edge(file)).exits(2).codes(),
            ["empty-answer", "nothing-checked"]
        );
    }
}

#[test]
fn what_objects_cannot_prove_is_unverifiable() {
    let scratch = Scratch::new();
    let inputs = "$EDGE/blame $EDGE/describe $EDGE/index $EDGE/file/gitlink*";
    let run = scratch.dumps(inputs).exits(3);
    assert_eq!(run.codes(), ["unsupported-document"; 13]);
    let kinds: Vec<_> = run
        .each("message")
        .iter()
        .map(|message| message.split(' ').nth(3).unwrap().to_owned())
        .collect();
    assert_eq!(
        kinds,
        [&["blame"; 4][..], &["describe"; 4], &["index"; 3], &["gitlink"; 2]].concat()
    );
    let allowed = scratch.dumps(&format!("--allow unsupported-document {inputs}")).exits(2);
    assert_eq!((allowed.count("allowed"), allowed.count("verified")), (13, 0));
}

#[test]
fn text_responses_are_invalid() {
    assert_eq!(Scratch::new().dumps("$EDGE/text").exits(2).codes(), ["text-format"; 14]);
}

#[test]
fn a_fixed_zone_must_be_named() {
    let scratch = Scratch::new();
    let unnamed = scratch.dumps("$EDGE/commits-los-angeles").exits(3);
    assert_eq!(unnamed.codes(), ["unknown-time-zone"; 18]);
    assert!(unnamed.each("message")[0].contains("true at -0700"));
    assert_eq!(
        scratch
            .dumps("--time-zone America/Los_Angeles $EDGE/commits-los-angeles")
            .exits(0)
            .count("verified"),
        9
    );
    assert_eq!(
        scratch.dumps("--time-zone UTC $EDGE/commits-los-angeles").exits(1).codes(),
        ["wrong-time"; 18]
    );
    // A time that has a zone is not read in the server's.
    scratch.dumps("--time-zone Asia/Tokyo $EDGE/commits").exits(0);
    scratch.dumps("--time-zone Mars/Olympus $EDGE/commits").exits(2);
}

#[test]
fn a_plain_clone_lacks_only_notes_and_hidden_refs() {
    let scratch = Scratch::new();
    // By path, so that Git copies the malformed objects without looking at them.
    scratch.sh("git clone -q --no-checkout $EDGE/repo.git clone");
    let run = scratch.try_sh("git-crosscheck dumps --repo clone --format json $EDGE/{commits,revisions,log,tree,file,refs}").exits(1);
    assert_eq!(run.count("mismatch"), 2);
    assert_eq!(files_with(&run, "ref-not-fetched"), set(&["refs/all.json"]));
    assert_eq!(
        files_with(&run, "note-not-fetched"),
        set(&[
            "commits/note.json",
            "commits/note-deep.json",
            "commits/note-not-utf-8.json",
            "log/notes.json"
        ])
    );
    scratch.sh("git-crosscheck dumps --repo clone $EDGE/refs/{heads,tags,one-branch}.json");

    scratch.sh(run.json()["fetch"].as_str().unwrap());
    scratch.sh("git-crosscheck dumps --repo clone $EDGE/commits $EDGE/refs");
}
