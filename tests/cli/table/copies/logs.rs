//! Copies of a saved log, which are JSON Lines.

use serde_json::Value;

use super::*;
use crate::table::formats::logs::{FORMS, longer_history};

#[test]
fn a_mended_log_is_the_copy_of_the_true_one() {
    let scratch = longer_history();
    for form in FORMS {
        let script = format!(
            "git -C r log {form} >t; check --force --passing-to true >report
            sed -i 's/Nothing/Something/; s/Zoë 9/Ann/' t;
            check --force --repair-to copy"
        );
        let run = scratch.table(&script).exits(0);
        let mended = run.json()["copies"][0]["mended_rows"].as_array().unwrap().len();
        assert_eq!(mended, if form.contains("--oneline") { 1 } else { 2 }, "{form}");
        assert_eq!(scratch.read("copy"), scratch.read("true"), "{form}");
    }
}

#[test]
fn a_copy_has_what_the_log_means() {
    let scratch = longer_history();
    let rows = |script: &str| {
        scratch.table(&format!("{script} >t; check --force --repair-to copy")).exits(0);
        Vec::from_iter(
            scratch.read("copy").lines().map(|line| serde_json::from_str::<Value>(line).unwrap()),
        )
    };
    let row = &rows("git -C r log --oneline --grep Deep")[0];
    assert_eq!((row["subject"].as_str(), row.get("refs")), (Some("(docs) Deep"), None));
    let merges = "git -C r log --merges --grep '^Tip\\|^Merge$'";
    assert_eq!(rows(&format!("{merges} | sed 2d")), rows(merges));
    assert_eq!(rows("git -C r log -1 root")[0]["message"], "Start, at last");
}

#[test]
fn a_commit_that_is_not_mended_still_fails() {
    let scratch = history();
    for (form, edit) in [
        ("--stat", "/^ src.sunk *| 1 -/,/changed/d"),
        ("--date=raw", "3s/-0730/+0100/"),
        ("", "3s/:.*/:   NULL/"),
        ("", "1a https://example.org/commit/$(id root)"),
    ] {
        let script = format!(
            r#"git -C r log {form} trim | sed "{edit}" >t
            git-crosscheck table --repo r --list-failing --force --repair-to all --passing-to good t"#
        );
        assert_eq!(scratch.table(&script).stdout, "1\n", "{edit}");
        assert_eq!(["all", "good"].map(|copy| scratch.read(copy).lines().count()), [3, 2]);
    }
    let flags = "--column path=stat --force --repair-to copy";
    scratch.table(&format!("git -C r log --stat -- src >t; check {flags}")).exits(0);
}
