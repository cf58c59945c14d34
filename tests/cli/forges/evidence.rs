//! An excuse holds only where the clone bears it out, and a false value never passes in silence.

use super::*;

const SIGNATURE: &str = "-----BEGIN PGP SIGNATURE-----\n\nabcd\n-----END PGP SIGNATURE-----\n";

/// The findings on `document` against the repository `r`.
fn findings_in(scratch: &Scratch, document: &Value) -> Vec<String> {
    brief(&check_bytes(scratch.path("r"), document.to_string(), |_| {}))
}

fn rev(scratch: &Scratch, revision: &str) -> String {
    scratch.sh(&format!("git -C r rev-parse '{revision}'")).trim().into()
}

#[test]
fn a_known_false_value_is_one_warning_in_a_run_and_can_be_denied() {
    let commits = format!("'{FORGES}/gitea/commits.json'");
    let run = Scratch::new().dumps(&commits).exits(0);
    assert_eq!(run.codes(), ["known-false-value"]);
    let denied = Scratch::new().dumps(&format!("--deny known-false-value {commits}")).exits(1);
    assert_eq!(denied.count("mismatch"), denied.count("documents"));

    let mut document = commit("gitea", "modify");
    document["commit"]["tree"]["sha"] = case("modify")["tree"].take();
    assert_eq!(brief(&check(&document)), [""; 0]);
}

#[test]
fn a_reason_agrees_with_the_signature() {
    for (case, reason) in [("modify", "valid"), ("modify", "unknown_key"), ("signed", "unsigned")] {
        let mut document = commit("github", case);
        document["commit"]["verification"]["reason"] = reason.into();
        assert_eq!(brief(&check(&document)), ["wrong-signature /commit/verification/reason"]);
    }
}

#[test]
fn a_signature_may_keep_the_line_end_of_its_header() {
    let mut document = commit("github", "signed");
    let signature = document["commit"]["verification"]["signature"].as_str().unwrap().to_owned();
    for (end, verdict) in [("\n", Verdict::Verified), ("\n\n", Verdict::Mismatch)] {
        document["commit"]["verification"]["signature"] = format!("{signature}{end}").into();
        assert_eq!(check(&document).verdict, verdict);
    }
}

#[test]
fn no_added_key_makes_a_tag_giteas() {
    let url =
        format!("git/tags/{}", response("gitea/tags", "tags/v1-again")["id"].as_str().unwrap());
    let mut tag = response("gitea/tags", &url);
    assert_eq!(brief(&check(&tag)), ["known-false-value /object/sha"]);
    let at_github = check_at(&format!("https://api.github.com/repos/o/r/{url}"), &tag);
    assert_eq!(brief(&at_github), ["wrong-tag /object/sha"]);
    tag["verification"] = json!({"verified": false, "signer": null});
    assert_eq!(brief(&check(&tag)), ["wrong-tag /object/sha"]);
}

#[test]
fn no_added_key_hides_the_patches_of_a_commit() {
    let mut document = commit("github", "modify");
    let keys = ["sha", "commit", "parents", "files"];
    document.as_object_mut().unwrap().retain(|key, _| keys.contains(&&**key));
    document["commit"].as_object_mut().unwrap().remove("comment_count");
    document["created"] = document["commit"]["committer"]["date"].clone();
    document["commit"]["tree"]["created"] = document["created"].clone();
    document["files"][0]["patch"] = "@@ -0,0 +1 @@\n+false".into();
    assert_eq!(brief(&check(&document))[0], "wrong-patch /files/0/patch");
}

#[test]
fn gitea_gives_a_tag_the_verification_of_its_commit() {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        r#"git init -q r; cd r; git commit -q --allow-empty -m m
        printf 'object %s\ntype commit\ntag v1\ntagger A <a> 0 +0000\n\nm\n%s' $(git rev-parse HEAD) '{SIGNATURE}' |
            git update-ref refs/tags/v1 $(git mktag)"#
    ));
    let mut tag = json!({
        "tag": "v1", "sha": rev(&scratch, "v1"), "message": "m\n",
        "tagger": {"name": "A", "email": "a", "date": "1970-01-01T00:00:00Z"},
        "object": {"type": "commit", "sha": rev(&scratch, "HEAD")},
        "verification": {"reason": "", "signature": "", "signer": null, "payload": ""},
    });
    assert_eq!(findings_in(&scratch, &tag), ["known-false-value /verification/signature"]);
    tag["node_id"] = "TA_1".into();
    assert_eq!(findings_in(&scratch, &tag)[0], "wrong-signature /verification/signature");
}

#[test]
fn github_follows_a_symlink_to_its_own_target_only() {
    let scratch = Scratch::new();
    scratch.sh("git init -q r; cd r; mkdir docs; printf hello >README; git add .
        git update-index --add --cacheinfo 120000,$(printf ../README | git hash-object -w --stdin),docs/guide
        git commit -qm m");
    let mut file = json!({
        "name": "guide", "path": "docs/guide", "sha": rev(&scratch, "HEAD:docs/guide"), "type": "file",
        "size": 5, "content": "aGVsbG8=", "encoding": "base64",
        "url": format!("https://example.com/contents?ref={}", rev(&scratch, "HEAD")),
    });
    assert_eq!(findings_in(&scratch, &file), ["known-false-value /type"]);
    file["content"] = "amVsbG8=".into();
    assert_eq!(findings_in(&scratch, &file), ["known-false-value /type", "wrong-content /content"]);
    file["url"] = Value::Null;
    assert_eq!(findings_in(&scratch, &file), ["unproven-value /sha", "no-commit-named"]);
}

#[test]
fn only_a_large_file_may_lack_its_content() {
    let scratch = Scratch::new();
    let ids = scratch.sh("git init -q r; for size in 11000000 9; do
        head -c $size /dev/zero | git -C r hash-object -w --stdin; done");
    let (large, small) = ids.trim().split_once('\n').unwrap();
    for (id, size, content, encoding, expected) in [
        (large, 11_000_000, json!(null), json!(null), &[][..]),
        (large, 11_000_000, json!(""), json!("base64"), &["known-false-value /content"]),
        (small, 9, json!(null), json!(null), &["unproven-value /content"]),
        (small, 9, json!(""), json!("base64"), &["wrong-content /content"]),
        (small, 11_000_000, json!(null), json!(null), &["wrong-size /size"]),
    ] {
        let blob = json!({"sha": id, "size": size, "content": content, "encoding": encoding});
        assert_eq!(findings_in(&scratch, &blob), expected);
    }
}

#[test]
fn the_last_commit_changed_the_file_and_is_in_the_history() {
    let scratch = Scratch::new();
    scratch.sh("git init -q r; cd r; echo a >f; git add f; git commit -qm first; git tag first
        git commit -q --allow-empty -m second; git tag second
        git checkout -q --orphan other; git commit -qm elsewhere");
    for (last, expected) in [
        ("first", &[][..]),
        ("second", &["wrong-commit /last_commit_sha"]),
        ("other", &["wrong-range /last_commit_sha"]),
    ] {
        let file = json!({
            "name": "f", "path": "f", "sha": rev(&scratch, "first:f"), "type": "file", "size": 2,
            "url": "https://example.com/contents/f?ref=second", "last_commit_sha": rev(&scratch, last),
        });
        assert_eq!(findings_in(&scratch, &file), expected);
    }
}

#[test]
fn a_directory_with_an_odd_entry_is_still_one_list() {
    let mut holed = response("github/contents", "contents/docs");
    holed.as_array_mut().unwrap().remove(1);
    let [mut with_content, mut with_stranger] = [holed.clone(), holed];
    (with_content[0]["content"], with_content[0]["encoding"]) = ("".into(), "none".into());
    let other = response("github/contents", "contents/src");
    with_stranger.as_array_mut().unwrap().extend(other.as_array().unwrap().clone());
    for list in [with_content, with_stranger] {
        let report = check(&list);
        assert_eq!((report.summary.documents, &*brief(&report)[0]), (1, "missing-entry"));
    }
}

#[test]
fn a_push_at_the_cap_has_no_hole() {
    let scratch = Scratch::new();
    let log = scratch.sh("git init -q r; cd r
        for n in $(seq 30); do git commit -q --allow-empty -m m; done
        git log --reverse --format='%H %ae %an'");
    let rows = Vec::from_iter(log.lines().map(|line| {
        let [id, email, name] = <[_; 3]>::try_from(Vec::from_iter(line.splitn(3, ' '))).unwrap();
        json!([id, email, "m", name])
    }));
    let event = |listed: &[Value]| {
        let payload = json!({"head": rows[29][0], "size": 30, "shas": listed});
        findings_in(&scratch, &json!({"type": "PushEvent", "payload": payload}))
    };
    assert_eq!([event(&rows[..20]), event(&rows[10..])], [[""; 0]; 2]);
    assert_eq!(event(&[&rows[..9], &rows[10..21]].concat()), ["wrong-range /payload/shas"]);
}

#[test]
fn only_the_push_of_a_tag_that_exists_may_list_no_commits() {
    let mut push = response("github/pushes", "push");
    push["commits"] = json!([]);
    for (name, expected) in [
        ("refs/tags/v1", &[][..]),
        ("refs/tags/none", &["unproven-value /commits"]),
        ("refs/heads/main", &["wrong-range /commits"]),
    ] {
        push["ref"] = name.into();
        assert_eq!(brief(&check(&push)), expected);
    }
}

#[test]
fn an_email_may_be_hashed_as_gh_archive_does() {
    let mut event = response("rare/github", "events")[0].take();
    assert_eq!(brief(&check(&event)), [""; 0]);
    event["payload"]["shas"][0][1] = format!("{}@example.com", "1".repeat(40)).into();
    assert_eq!(brief(&check(&event)), ["wrong-email /payload/shas/0/1"]);
}

#[test]
fn what_only_looks_like_a_document_is_named_for_what_it_is() {
    let id = case_id("modify");
    let request = json!({"iid": 1, "source_branch": "topic", "sha": id});
    let response = json!({"content": {"text": case("modify").to_string()}});
    let har = json!({"log": {"entries": [{"request": {"url": "/+/main"}, "response": response}]}});
    for (document, words) in [(request, "this is a merge request, and"), (har, "a HAR file")] {
        let report = check(&document);
        assert_eq!(brief(&report), ["unknown-document"]);
        assert!(report.findings[0].message.contains(words), "{}", report.findings[0].message);
    }
}
