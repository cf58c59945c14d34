//! Waivers for `dumps`: `--allow`, `--deny` and accept files.

use crate::reports::mixed;
use crate::support::{Scratch, parse_response};

/// Written by the first release. Never write it anew: stored files must open in every later one.
const VERSION_1: &str = include_str!("../../fixtures/accept/version-1.accept");

fn recorded() -> Scratch {
    let scratch = mixed();
    scratch.sh("rm d/empty.json");
    scratch.dumps("--write-accept known d").exits(1);
    scratch
}

#[test]
fn allow_and_deny_move_the_verdict() {
    let scratch = mixed();
    scratch.dumps("--allow wrong-mode d").exits(2);
    scratch.dumps("--allow wrong-mode,HTML-page d").exits(3);
    let all = "--allow wrong-mode,html-page --allow unsupported-document";
    assert_eq!(scratch.dumps(&format!("{all} d")).exits(0).count("allowed"), 2);
    scratch.dumps(&format!("{all} --deny empty-answer d")).exits(1);
    let run = scratch.dumps(&format!("{all} d/login.json")).exits(2);
    assert_eq!(run.codes(), ["html-page", "nothing-checked"]);
    for misuse in ["--allow nothing-checked", "--allow wrong-id --deny wrong-id", "--deny nope"] {
        assert_eq!(scratch.dumps(&format!("{misuse} d/add.json")).exits(2).stdout, "");
    }
}

#[test]
fn a_fingerprint_survives_respelling_renaming_and_packing() {
    let scratch = recorded();
    let one_line = parse_response(&scratch.read("d/modify.json")).to_string();
    scratch.write("d/modify.json", one_line).sh(r"mv d/modify.json d/renamed.txt
        sed -i 's/$/\r/; s/^  /\t/' d/source.json d/login.json; mv d moved; tar czf d.tgz moved
        printf '\xef\xbb\xbf' >saved; sed 's/$/\r/' known >>saved");
    for args in ["--accept known moved", "--accept saved d.tgz"] {
        let run = scratch.dumps(args).exits(0);
        assert_eq!((run.count("accepted"), run.codes().len()), (3, 0));
    }
}

#[test]
fn a_fingerprint_ends_when_the_content_changes() {
    let scratch = recorded();
    scratch.sh("sed -i s/33261/40960/ d/modify.json");
    let run = scratch.dumps("--accept known d").exits(1);
    assert_eq!(run.codes(), ["wrong-mode", "stale-accept"]);
}

#[test]
fn an_accepted_failed_download_does_not_pass_the_next() {
    let scratch = recorded();
    scratch.write("d/old.json", "").dumps("--write-accept known d");
    scratch.dumps("--accept known d").exits(0);
    scratch.sh("cp d/login.json d/new-1.json; touch d/new-2.json");
    let run = scratch.dumps("--accept known d").exits(2);
    assert_eq!(run.each("input"), ["d/new-1.json", "d/new-2.json"]);
}

#[test]
fn a_stale_entry_warns_until_the_file_is_written_again() {
    let scratch = recorded();
    scratch.sh("rm d/login.json");
    let run = scratch.dumps("--accept known d").exits(0);
    assert_eq!([run.codes(), run.each("line")], [["stale-accept"], ["4"]]);
    scratch.dumps("--accept known --deny stale-accept d").exits(1);
    scratch.dumps("--accept known --write-accept known d").exits(0);
    assert_eq!(scratch.dumps("--accept known d").exits(0).codes(), [""; 0]);
}

#[test]
fn writing_again_loses_no_comment_glob_or_unseen_fingerprint() {
    let scratch = recorded();
    scratch.sh(r"sed -i -e '4i # a glob\nwrong-id docs/\n# lost in 2019' -e '$a # the end' known");
    let edited = scratch.read("known");
    for inputs in ["d", "typo", "--covers typo d"] {
        scratch.dumps(&format!("--write-accept known {inputs}"));
        assert_eq!(scratch.read("known"), edited, "{inputs}");
    }
}

#[test]
fn a_bad_line_is_named() {
    let scratch = mixed();
    for (text, place) in [
        ("git-crosscheck accept 2\n", "known:1"),
        ("git-crosscheck accept 1\nwrong-mod **\n", "known:2"),
        ("git-crosscheck accept 1\n\nwrong-mode\n", "known:3"),
    ] {
        let run = scratch.write("known", text).dumps("--accept known d/add.json").exits(2);
        assert!(run.stderr.contains(place), "{}", run.stderr);
    }
}

#[test]
fn a_version_1_file_still_passes_what_it_recorded() {
    let scratch = mixed();
    scratch.write("known", VERSION_1).sh(r#"mkdir p; tar xf "$EDGE/archive/gitiles-v1.tar" -C p
        echo more >>p/src/lantern.c; touch 'p/a b'; rm -r p/docs"#);
    let run = scratch.dumps("--accept known --covers light~1 --covers 'v1~1..v1' d").exits(0);
    assert_eq!(run.count("accepted"), 4);
    scratch.sh("git-crosscheck source --repo r --rev v1 --accept known p");
}

#[test]
fn a_version_1_file_passes_cut_lists_and_junk_under_a_commits_name() {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/stored");
    let args = format!("--covers light~1 --accept '{stored}/0.1.0.accept' '{stored}/inputs'");
    let run = Scratch::new().dumps(&args).exits(0);
    assert_eq!((run.count("documents"), run.count("waived")), (6, 6));
}

#[test]
fn an_earlier_guide_is_replaced_and_not_kept_as_a_comment() {
    let scratch = Scratch::with_three_commits();
    let old = "# CODE SUBJECT PIN passes one finding for as long as its content stays the same.";
    scratch.write("known", format!("git-crosscheck accept 1\n{old}\n# Mine.\n"));
    scratch.sh("git-crosscheck dumps --repo r --accept known --write-accept known good");
    let text = scratch.read("known");
    assert_eq!(text.matches("# CODE SUBJECT").count(), 1, "{text}");
    assert!(text.contains("SUBJECT FINGERPRINT") && text.ends_with("# Mine.\n"), "{text}");
}
