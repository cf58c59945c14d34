//! What a server may leave out or say in its own way excuses nothing else.

mod files;
mod gitlab;

use super::*;

/// A repository `r` whose last commit is the change that the script `after` makes to `before`.
struct Change(Scratch);

impl Change {
    fn new(before: &str, after: &str) -> Self {
        let scratch = Scratch::new();
        let commit = "git add -A; git commit -q --allow-empty -m change";
        scratch.sh(&format!("git init -q r; cd r; {before}; {commit}; {after}; {commit}"));
        Self(scratch)
    }

    fn git(&self, args: &str) -> String {
        self.0.sh(&format!("git -C r {args}"))
    }

    /// The code of each finding on `text`, without repeats.
    fn codes(&self, text: impl ToString) -> Vec<&'static str> {
        let report = check_bytes(self.0.path("r"), text.to_string(), |_| {});
        let mut codes = Vec::from_iter(report.findings.iter().map(|finding| finding.code.name()));
        codes.dedup();
        codes
    }

    /// What Git shows of the last commit for each of the `--format` placeholders.
    fn facts<const N: usize>(&self, placeholders: [&str; N]) -> [String; N] {
        placeholders.map(|name| self.git(&format!("log -1 --format=%{name}")))
    }
}

const NONE: [&str; 0] = [];

#[test]
fn a_changed_file_is_not_unchanged() {
    let changed = ["wrong-id /files/0/status", "unproven-value /files/0/additions"];
    for (case, expected) in [("modify", &changed[..]), ("diff-mode-only", &[])] {
        let mut document = commit("github", "modify");
        if case != "modify" {
            document = commit("github", case);
            document["files"][0]["sha"] = super::case(case)["tree_diff"][0]["new_id"].take();
        }
        let file = document["files"][0].as_object_mut().unwrap();
        file.remove("patch");
        file.extend(["additions", "deletions", "changes"].map(|key| (key.into(), 0.into())));
        file["status"] = "unchanged".into();
        assert_eq!(brief(&check(&document)), expected);
    }
}

#[test]
fn only_an_old_response_may_give_the_commits_id_as_a_files() {
    let mut document = commit("github", "modify");
    document["files"][0]["sha"] = document["sha"].clone();
    assert_eq!(brief(&check(&document)), ["wrong-id /files/0/sha"]);
    document.as_object_mut().unwrap().remove("node_id");
    assert_eq!(brief(&check(&document)), ["known-false-value /files/0/sha"]);
}

#[test]
fn an_unsigned_commit_was_not_verified() {
    for server in ["github", "gitea"] {
        let mut document = commit(server, "modify");
        document["commit"]["tree"]["sha"] = case("modify")["tree"].take();
        document["commit"]["verification"]["verified"] = true.into();
        assert_eq!(brief(&check(&document)), ["wrong-signature /commit/verification/verified"]);
    }
}

#[test]
fn the_header_of_a_diff_is_a_claim() {
    let url = format!("/commits/{}/diff", case_id("modify"));
    let mut diff = response("gitlab/diffs", &url);
    let [path, hunks] = ["new_path", "diff"].map(|key| diff[0][key].as_str().unwrap().to_owned());
    for (text, expected) in [
        (format!("--- a/{path}\n+++ b/{path}\n{hunks}"), &[][..]),
        (format!("--- a/{path}\n+++ b/other\n{hunks}"), &["wrong-patch /0/diff"]),
        (format!("--- /dev/null\n+++ b/{path}\n{hunks}"), &["wrong-patch /0/diff"]),
        (format!("Binary files a/{path} and b/{path} differ\n"), &["wrong-count /0/diff"]),
    ] {
        diff[0]["diff"] = text.into();
        assert_eq!(brief(&check_at(&url, &diff)), expected);
    }
}

/// A repository `r` with one commit, whose id is returned. Its author's time is 1 s before its own.
fn one_commit(scratch: &Scratch) -> String {
    scratch.sh(r#"git init -q --bare r; cd r
        printf 'tree %s\nauthor A <a> 0 +0000\ncommitter A <a> 1 +0000\n\nm\n\nAcked-by: B\n' \
            $(git mktree </dev/null) | git hash-object -wt commit --stdin"#)
}

#[test]
fn a_trailer_is_its_key_and_its_value() {
    let scratch = Scratch::new();
    let mut document = json!({
        "id": one_commit(&scratch), "message": "m\n\nAcked-by: B\n",
        "author_name": "A", "author_email": "a", "authored_date": "1970-01-01T00:00:00Z",
        "committer_name": "A", "committer_email": "a", "committed_date": "1970-01-01T00:00:01Z",
    });
    for (trailers, verdict) in [
        (json!({"Acked-by": "B"}), Verdict::Verified),
        (json!({"Acked-by": ["B"]}), Verdict::Verified),
        (json!({"Signed-off-by": "B"}), Verdict::Mismatch),
        (json!(["Signed-off-by: B"]), Verdict::Invalid),
    ] {
        document["trailers"] = trailers;
        assert_eq!(check_bytes(scratch.path("r"), document.to_string(), |_| {}).verdict, verdict);
    }
}

#[test]
fn a_webhook_has_the_committers_time() {
    let scratch = Scratch::new();
    let (id, person) = (one_commit(&scratch), json!({"name": "A", "email": "a"}));
    for (second, verdict) in [(1, Verdict::Verified), (0, Verdict::Mismatch)] {
        let commit = json!({
            "id": id, "message": "m\n\nAcked-by: B", "author": person, "committer": person,
            "timestamp": format!("1970-01-01T00:00:0{second}Z"),
        });
        let push =
            json!({"before": "0".repeat(40), "after": id, "commits": [], "head_commit": commit});
        assert_eq!(check_bytes(scratch.path("r"), push.to_string(), |_| {}).verdict, verdict);
    }
}

#[test]
fn only_a_merge_requests_commits_may_lack_parents() {
    let mut list = response("gitlab/lists", "");
    list[0]["parent_ids"] = json!([]);
    let of_request = check_at("/merge_requests/1/commits", &list);
    assert_eq!(brief(&of_request), ["known-false-value /parent_ids"]);
    assert_eq!(brief(&check(&list)), ["unproven-value /parent_ids"]);
    assert_eq!(brief(&check_at("/repository/commits", &list)), ["wrong-parents /parent_ids"]);
}

#[test]
fn a_deletion_and_the_push_of_a_tag_still_make_claims() {
    let mut hook = response("gitlab/pushes", "push");
    (hook["after"], hook["commits"]) = ("0".repeat(40).into(), json!([]));
    assert_eq!(brief(&check(&hook)).len(), 2);
    (hook["checkout_sha"], hook["total_commits_count"]) = (Value::Null, 0.into());
    assert_eq!(brief(&check(&hook)), [""; 0]);

    let mut hook = response("gitlab/pushes", "push");
    hook["commits"].as_array_mut().unwrap().remove(0);
    (hook["object_kind"], hook["total_commits_count"]) = ("tag_push".into(), 3.into());
    assert_eq!(check(&hook).verdict, Verdict::Mismatch);
    (hook["ref"], hook["before"]) = ("refs/tags/v1".into(), "1".repeat(40).into());
    (hook["commits"], hook["total_commits_count"]) = (json!([]), 0.into());
    assert_eq!(check(&hook).verdict, Verdict::Unverifiable);
}

#[test]
fn an_event_with_claims_is_not_skipped() {
    let mut events = response("github/pushes", "events");
    events[0]["body"] = commit("github", "add");
    assert_eq!(brief(&check(&events)), ["unread-remainder /body"]);
    events[0] = json!({"type": "WatchEvent", "payload": {"head": "1".repeat(40)}});
    assert_eq!(check(&events).verdict, Verdict::Unverifiable);
}
