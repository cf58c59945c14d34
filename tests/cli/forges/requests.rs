//! What a response may lack, and where it belongs, follow from its request and from the clone.

use super::*;

#[test]
fn only_a_list_may_lack_what_one_commit_has() {
    let url = format!("/repos/o/r/commits/{}", case_id("modify"));
    for (server, keys) in [("github", &["files", "stats"][..]), ("gitlab", &["parent_ids"])] {
        let mut document = commit(server, "modify");
        keys.iter().for_each(|key| document[key] = Value::Null);
        assert_eq!(brief(&check_at(&url, &document)), [format!("unproven-value /{}", keys[0])]);
        assert_eq!(check_at("/repos/o/r/commits", &json!([document])).verdict, Verdict::Verified);
    }
}

#[test]
fn a_small_change_has_its_patch_and_its_own_status() {
    for (key, value) in [("patch", Value::Null), ("status", "changed".into())] {
        let mut document = commit("github", "modify");
        document["files"][0][key] = value;
        assert_eq!(brief(&check(&document)), [format!("unproven-value /files/0/{key}")]);
    }
    let url = format!("commits/{}/diff", case_id("modify"));
    let mut diff = response("gitlab/diffs", &url);
    diff[0]["too_large"] = true.into();
    assert_eq!(brief(&check_at(&format!("/{url}"), &diff)), ["unproven-value /0/too_large"]);
}

#[test]
fn a_small_file_that_is_asked_for_has_its_content() {
    let mut file = response("github/contents", "icon.bin");
    (file["content"], file["encoding"]) = (Value::Null, Value::Null);
    let report = check_at("/repos/o/r/contents/assets/icon.bin", &file);
    assert_eq!(brief(&report), ["unproven-value /content"]);
}

#[test]
fn a_response_is_held_to_the_url_in_its_wrapper() {
    let one = commit("github", "modify");
    let list = json!([one, commit("github", "add")]);
    for (start, body) in [("commits/", &one), ("commits?sha=", &list)] {
        for (name, verdict) in [("modify", Verdict::Verified), ("root", Verdict::Mismatch)] {
            let url = format!("https://example.com/repos/o/r/{start}{}", case_id(name));
            let nested = json!({"request": {"url": url}, "body": body.to_string()});
            let wrappers = json!([{"url": url, "body": body}, nested]).to_string();
            let report =
                check_bytes(EDGE_REPO, wrappers, |options| options.at = Some("/body".into()));
            assert_eq!(report.verdict, verdict, "{url}");
            assert_eq!(report.findings.len(), if name == "root" { 2 } else { 0 });
        }
    }
}

#[test]
fn a_general_name_is_held_to_its_directory() {
    let scratch = Scratch::new();
    for (name, status) in [("modify", 0), ("add", 1)] {
        let path = format!("{}/commit.json", case_id(name));
        scratch.write(&path, case("modify").to_string()).dumps(&path).exits(status);
    }
}

#[test]
fn a_later_page_of_a_comparison_is_the_one_asked_for() {
    let mut page = comparison();
    (page["commits"], page["files"]) = (json!([page["commits"][1]]), Value::Null);
    let range = format!("{}...{}", case_id("modify"), case_id("follow-rename"));
    for (number, verdict) in
        [(2, Verdict::Verified), (3, Verdict::Mismatch), (7, Verdict::Mismatch)]
    {
        let url = format!("/repos/o/r/compare/{range}?per_page=1&page={number}");
        assert_eq!(check_at(&url, &page).verdict, verdict, "{number}");
    }
}

#[test]
fn only_a_later_page_may_be_empty() {
    for (request, code) in [
        ("commits?sha=v1", "empty-file"),
        ("contents?ref=v1", "empty-file"),
        ("commits?sha=v1&page=9", "empty-answer"),
    ] {
        assert_eq!(brief(&check_at(&format!("/repos/o/r/{request}"), &json!([])))[0], code);
    }
}

#[test]
fn an_accept_line_passes_no_other_request() {
    let (scratch, directory) = (Scratch::new(), response("github/contents", "contents/docs"));
    let under = |revision: &str| {
        let map = json!({ format!("/repos/o/r/contents/e?ref={revision}"): directory });
        scratch.write("map.json", map.to_string())
    };
    under("main").dumps("--write-accept known map.json").exits(1);
    under("main").dumps("--accept known map.json").exits(0);
    under("other").dumps("--accept known map.json").exits(1);
}

/// Three commits, of which the last changes `f` back. The first has the tag `v1`.
fn changed_back() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh("git init -q repo && cd repo &&
        for text in a b a; do echo $text >f; git add f; git commit -qm $text; done; git tag v1 HEAD~2");
    scratch
}

#[test]
fn a_file_that_changed_back_was_last_changed_then() {
    let scratch = changed_back();
    let id =
        |revision: &str| scratch.sh(&format!("git -C repo rev-parse {revision}")).trim().to_owned();
    for (last, status) in [("HEAD", 0), ("HEAD~2", 1)] {
        let file = json!({"name": "f", "path": "f", "sha": id("HEAD:f"), "last_commit_sha": id(last),
            "type": "file", "size": 2, "encoding": "base64", "content": "YQo="});
        let map = json!({ format!("/repos/o/r/contents/f?ref={}", id("HEAD")): file });
        scratch
            .write("map.json", map.to_string())
            .run(&["dumps", "--repo", "repo", "map.json"])
            .exits(status);
    }
}

#[test]
fn the_diff_of_a_tag_is_that_of_its_commit() {
    let scratch = changed_back();
    for (line, status) in [("a", 0), ("b", 1)] {
        let file = json!({"diff": format!("@@ -0,0 +1 @@\n+{line}\n"), "new_path": "f", "old_path": "f",
            "new_file": true, "renamed_file": false, "deleted_file": false});
        let map = json!({"/api/v4/projects/1/repository/commits/v1/diff": [file]});
        scratch
            .write("map.json", map.to_string())
            .run(&["dumps", "--repo", "repo", "map.json"])
            .exits(status);
    }
}

#[test]
fn only_a_list_answers_for_the_start_of_a_name() {
    let (scratch, tag) = (changed_back(), "refs/tags/v1");
    let id = scratch.sh(&format!("git -C repo rev-parse {tag}"));
    let one = json!({"ref": tag, "node_id": "x", "object": {"sha": id, "type": "commit"}});
    for (request, answer, status) in [
        ("matching-refs/tags/v", json!([one]), 0),
        ("matching-refs/tags/w", json!([one]), 1),
        ("refs/tags/v1", one.clone(), 0),
        ("refs/tags/v", one, 1),
    ] {
        let map = json!({ format!("/repos/o/r/git/{request}"): answer });
        scratch.write("map.json", map.to_string());
        scratch.run(&["dumps", "--repo", "repo", "map.json"]).exits(status);
    }
}
