//! GitLab's own rules, on diffs that Git makes with the flags of GitLab's Git service.

use super::*;

impl Change {
    /// The entries of the last commit's diff.
    fn diff(&self) -> Vec<Value> {
        let diff = |flags| self.git(&format!("-c core.quotePath=false diff {flags} -M30% @~ @"));
        let patches = format!("\n{}", diff("--patch"));
        let mut patches = patches.split("\ndiff --git ").skip(1);
        let mut files = Vec::new();
        for line in diff("--raw").lines() {
            let words = Vec::from_iter(line[1..].split([' ', '\t']));
            let [old, new] = [0, 1].map(|side| words[side].replace("000000", "0"));
            let halves = match &words[4][..1] {
                "T" => vec![[&*old, "0"], ["0", &*new]],
                _ => vec![[&*old, &*new]],
            };
            for [old, new] in halves {
                let patch = patches.next().unwrap();
                let hunks = patch.find("\n@@").map(|at| format!("{}\n", &patch[at + 1..]));
                files.push(json!({
                    "diff": hunks.unwrap_or_default(), "a_mode": old, "b_mode": new,
                    "old_path": words[5], "new_path": words.last(), "new_file": old == "0",
                    "renamed_file": words.len() > 6, "deleted_file": new == "0",
                }));
            }
        }
        files
    }

    /// The codes for `files` in pages of `size`, each under its URL.
    fn paged(&self, files: &[Value], size: usize) -> Vec<&'static str> {
        let url = format!("/repository/commits/{}/diff", self.git("rev-parse HEAD"));
        let page = |(page, files)| (format!("{url}?per_page={size}&page={page}"), json!(files));
        self.codes(Value::Object((1..).zip(files.chunks(size)).map(page).collect()))
    }

    fn on_gitlab(&self) -> Value {
        let [id, parent, name, email, authored, committer, address, committed] =
            self.facts(["H", "P", "an", "ae", "aI", "cn", "ce", "cI"]);
        json!({
            "id": id, "parent_ids": [parent], "message": "change\n",
            "author_name": name, "author_email": email, "authored_date": authored,
            "committer_name": committer, "committer_email": address, "committed_date": committed,
        })
    }

    fn comparison(&self, files: &[Value]) -> Value {
        let ([base, head], commit) = (self.facts(["P", "H"]), self.on_gitlab());
        json!({"commit": commit, "commits": [commit], "diffs": files, "compare_timeout": false,
            "web_url": format!("https://example.com/-/compare/{base}...{head}")})
    }
}

#[test]
fn people_go_through_the_mailmap() {
    let map = r#"echo "Proper <proper@example.org> $(git log -1 --format='<%ae>')" >.mailmap"#;
    let change = Change::new(":", map);
    let mut commit = change.on_gitlab();
    assert_eq!(change.codes(&commit), NONE);
    [commit["author_name"], commit["author_email"]] = change.facts(["aN", "aE"]).map(Value::from);
    assert_eq!(commit["author_name"], "Proper");
    assert_eq!(change.codes(&commit), NONE);
    commit["author_name"] = "Another".into();
    assert_eq!(change.codes(&commit)[0], "wrong-name");
}

#[test]
fn a_weak_rename_is_one_entry_and_a_change_of_kind_is_two() {
    let change = Change::new(
        "seq 100 199 >a; echo text >c",
        "rm a c; { seq 100 139; seq 500 559; } >b; ln -s b c; echo >d; echo >e",
    );
    let mut files = change.diff();
    assert_eq!((files.len(), &files[0]["renamed_file"]), (5, &json!(true)));
    assert_eq!(change.paged(&files, 20), NONE);
    for size in 1..5 {
        assert_eq!(change.paged(&files, size), ["partial-list"], "{size}");
    }
    files.remove(2);
    assert_eq!(change.paged(&files, 20), ["missing-change"]);
}

#[test]
fn a_diff_ends_early_only_at_a_limit() {
    for (lines, expected) in
        [(12_000, "partial-list"), (2000, "unproven-value"), (10, "missing-change")]
    {
        let change = Change::new(":", &format!("for n in $(seq 6); do seq {lines} >f$n; done"));
        let mut files = change.diff();
        assert_eq!(change.paged(&files[..4], 20), [expected], "{lines}");
        files.remove(1);
        assert_eq!(change.paged(&files[..3], 20), ["missing-change"], "{lines}");
    }
}

#[test]
fn a_server_may_list_more_than_a_thousand_files() {
    let change = Change::new(":", "touch $(seq 1001 2010)");
    let files = change.diff();
    assert_eq!(change.paged(&files, 100), ["partial-list"]);
    for (len, expected) in
        [(1000, "partial-list"), (1005, "unproven-value"), (999, "missing-change")]
    {
        assert_eq!(change.codes(change.comparison(&files[..len])), [expected], "{len}");
    }
}

#[test]
fn an_empty_diff_needs_a_reason() {
    let change = Change::new("echo a >f", "echo b >>f; seq 5000 >g; seq 30000 >h; echo >i");
    let blank = |at: usize, flags: Value| {
        let mut files = change.diff();
        files[at]["diff"] = "".into();
        files[at].as_object_mut().unwrap().extend(flags.as_object().unwrap().clone());
        files
    };
    for (at, flags, expected) in [
        (0, json!({}), "unproven-value"),
        (0, json!({"too_large": true}), "unproven-value"),
        (1, json!({"collapsed": true}), "unproven-value"),
        (2, json!({"too_large": true}), "known-false-value"),
        (2, json!({"too_large": false, "collapsed": false}), "wrong-patch"),
    ] {
        assert_eq!(change.paged(&blank(at, flags), 20), [expected], "{at}");
    }
    let collapsed = change.comparison(&blank(1, json!({"collapsed": true})));
    assert_eq!(change.codes(collapsed), ["known-false-value"]);

    let mut files = change.diff();
    files.iter_mut().for_each(|file| file["diff"] = "".into());
    assert_eq!(change.paged(&files, 20), ["known-false-value"]);
}

#[test]
fn its_own_notice_is_for_a_file_with_a_nul() {
    for (text, expected) in [(r"\0", &NONE[..]), ("x", &["unproven-value"])] {
        let change = Change::new("seq 5000 >f", &format!("printf '{text}' >>f"));
        let mut files = change.diff();
        files[0]["diff"] = "Binary files f and f differ\n".into();
        assert_eq!(change.paged(&files, 20), expected);
    }
}

#[test]
fn binary_files_that_are_the_same_do_not_differ() {
    for (after, expected) in [("echo >>f", &NONE[..]), ("chmod +x f", &["wrong-patch"])] {
        let change = Change::new(r"printf '\0' >f", after);
        let mut files = change.diff();
        files[0]["diff"] = "Binary files a/f and b/f differ\n".into();
        assert_eq!(change.paged(&files, 20), expected);
    }
}

#[test]
fn a_long_title_is_cut_at_a_word_or_by_old_servers_within_one() {
    let line = "abcdef ".repeat(15) + "end";
    let change = Change::new(":", ":");
    change.git(&format!("commit -q --allow-empty -m '{line}'"));
    let mut commit = change.on_gitlab();
    commit["message"] = line.clone().into();
    for (len, end, expected) in
        [(76, "...", &NONE[..]), (80, "…", &NONE), (40, "…", &["wrong-message"])]
    {
        commit["title"] = format!("{}{end}", &line[..len]).into();
        assert_eq!(change.codes(&commit), expected, "{len}");
    }
}

#[test]
fn a_quoted_path_in_a_header_is_a_claim() {
    let change = Change::new(":", "echo a >é");
    for (path, expected) in
        [("b/é", &NONE[..]), (r#""b/\303\251""#, &NONE), (r#""b/other""#, &["wrong-patch"])]
    {
        let mut files = change.diff();
        let hunks = files[0]["diff"].as_str().unwrap();
        files[0]["diff"] = format!("--- /dev/null\n+++ {path}\n{hunks}").into();
        assert_eq!(change.paged(&files, 20), expected, "{path}");
    }
}

#[test]
fn a_comparison_is_held_to_its_link_and_its_flag() {
    let change = Change::new(":", "echo a >f");
    let ([base, head], comparison) = (change.facts(["P", "H"]), change.comparison(&change.diff()));
    let mut same = comparison.clone();
    same["compare_same_ref"] = true.into();
    assert_eq!(change.codes(same), ["wrong-range"]);
    for link in [format!("/{base}...{base}"), format!("/{head}...{head}")] {
        let mut linked = comparison.clone();
        linked["web_url"] = link.into();
        let url = format!("/repository/compare?from={base}&to={head}");
        assert_eq!(change.codes(json!({url: linked}))[0], "wrong-range");
    }
}

#[test]
fn a_lightweight_tag_has_no_time_and_an_old_one_no_target() {
    let change = Change::new(":", ":");
    change.git("tag light");
    change.git("tag -m note annotated");
    let mut tag = json!({"name": "light", "message": null, "commit": change.on_gitlab()});
    assert_eq!(change.codes(&tag), NONE);
    tag["created_at"] = "1999-01-01T00:00:00Z".into();
    assert_eq!(change.codes(&tag), ["wrong-time"]);
    let old = json!({"name": "annotated", "message": "note", "commit": change.on_gitlab()});
    assert_eq!(change.codes(old), ["unproven-value"]);
}

#[test]
fn only_a_file_that_is_not_utf_8_may_be_converted() {
    for (stored, expected) in [(r"\351ab", "unproven-value"), ("xab", "wrong-content")] {
        let change = Change::new(":", &format!("printf '{stored}' >f"));
        let ([id], blob) = (change.facts(["H"]), change.git("rev-parse HEAD:f"));
        let file = json!({"file_name": "f", "file_path": "f", "size": 3, "encoding": "base64",
            "content": "w6lhYg==", "blob_id": blob, "commit_id": id, "last_commit_id": id});
        assert_eq!(change.codes(file), [expected]);
    }
}
