//! What GitHub leaves out of a changed file passes only where the clone shows why.

use super::*;

impl Change {
    /// GitHub's response for the last commit, with these `files`.
    fn on_github(&self, files: Value) -> Value {
        let [id, tree, parent, name, email, authored, committer, address, committed] =
            self.facts(["H", "T", "P", "an", "ae", "aI", "cn", "ce", "cI"]);
        json!({"sha": id, "node_id": "C_1", "parents": [{"sha": parent}], "files": files, "commit": {
            "message": "change", "tree": {"sha": tree},
            "author": {"name": name, "email": email, "date": authored},
            "committer": {"name": committer, "email": address, "date": committed},
        }})
    }

    /// The entry for the file `f`, with counts of 0 and no patch.
    fn uncounted(&self) -> Value {
        json!({"sha": self.git("rev-parse HEAD:f"), "filename": "f", "status": "modified",
            "additions": 0, "deletions": 0, "changes": 0})
    }
}

#[test]
fn counts_of_zero_are_true_or_those_of_a_large_change() {
    for (after, expected) in [
        ("chmod +x f", &NONE[..]),
        (r"printf '\0' >>f", &NONE),
        ("seq 5 >>f", &["unproven-value"]),
        ("seq 19990 >>f", &["unproven-value"]),
        ("seq 20000 >>f", &["known-false-value"]),
        ("printf %500000s x >>f", &["known-false-value"]),
    ] {
        let change = Change::new("echo a >f", after);
        assert_eq!(
            change.codes(change.on_github(json!([change.uncounted()]))),
            expected,
            "{after}"
        );
    }
    let change = Change::new("echo a >f; echo 'f -diff' >.gitattributes", "seq 5 >>f");
    assert_eq!(change.codes(change.on_github(json!([change.uncounted()]))), NONE);
}

#[test]
fn only_a_file_that_keeps_its_content_may_have_no_id() {
    for (after, expected) in [("chmod +x f", &NONE[..]), (r"printf '\0' >>f", &["unproven-value"])]
    {
        let change = Change::new("echo a >f", after);
        let mut file = change.uncounted();
        file["sha"] = Value::Null;
        assert_eq!(change.codes(change.on_github(json!([file]))), expected, "{after}");
    }
}

#[test]
fn no_file_comes_from_its_own_path() {
    for (before, status) in [("mv f old", "renamed"), ("mv f old", "copied"), ("rm f", "added")] {
        let create = r"printf '\0' >f";
        let change = Change::new(&format!("{create}; {before}"), &format!("rm -f old; {create}"));
        let mut file = change.uncounted();
        (file["status"], file["previous_filename"]) = (status.into(), "f".into());
        let codes = change.codes(change.on_github(json!([file])));
        assert_eq!(codes[0], "impossible-rename", "{status}");
    }
}

#[test]
fn pages_without_urls_pass_if_they_list_all_files_together() {
    let change = Change::new(":", "touch f f1 f2 f3 f4");
    let files = ["f", "f1", "f2", "f3", "f4"].map(|name| {
        let mut file = change.uncounted();
        (file["filename"], file["status"]) = (name.into(), "added".into());
        file
    });
    let codes = |ranges: &[std::ops::Range<usize>]| {
        let page = |range: &std::ops::Range<_>| change.on_github(json!(files[range.clone()]));
        change.codes(String::from_iter(ranges.iter().map(|range| format!("{}\n", page(range)))))
    };
    assert_eq!(codes(&[0..2, 2..4, 4..5]), NONE);
    assert_eq!(codes(&[0..2, 4..5]), ["unknown-page-size"]);
    assert_eq!(codes(&[0..2, 2..4, 4..5, 0..3]), ["unknown-page-size"]);
}

#[test]
fn a_hook_may_list_no_files_only_for_a_large_change() {
    for (after, expected) in [
        (":", &NONE[..]),
        ("touch f", &["unproven-value"]),
        ("touch $(seq 300)", &["partial-list"]),
    ] {
        let change = Change::new(":", after);
        let [id, parent, name, email, time] = change.facts(["H", "P", "an", "ae", "cI"]);
        let hook = json!({"before": parent, "after": id, "total_commits_count": 1, "commits": [{
            "id": id, "message": "change", "timestamp": time, "author": {"name": name, "email": email},
            "added": [], "removed": [], "modified": [],
        }]});
        assert_eq!(change.codes(hook), expected, "{after}");
    }
}

#[test]
fn a_score_is_the_one_that_git_gives() {
    let change = Change::new("seq 40 >old", "rm old; seq 30 >new");
    let ([id], status) = (change.facts(["H"]), change.git("diff --name-status @~ @"));
    for (old, status, exit) in [("old", &status[..4], 0), ("old", "R100", 1), ("new", "R", 1)] {
        let table = format!("sha,old_path,new_path,change_type\n{id},{old},new,{status}\n");
        change.0.write("t.csv", table).try_sh("git-crosscheck table --repo r t.csv").exits(exit);
    }
}

#[test]
fn a_rename_without_its_source_is_the_one_that_git_finds() {
    let mut document = commit("github", "follow-rename");
    document["files"][0].as_object_mut().unwrap().remove("previous_filename").unwrap();
    Scratch::new().write("commit.json", document.to_string()).dumps("commit.json").exits(0);
}
