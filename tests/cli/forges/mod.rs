//! Responses of GitHub, GitLab and Gitea for the edge repository.

mod covers;
mod evidence;
mod forms;
mod lists;
mod quirks;
mod requests;

use git_crosscheck::{Code, Dialect, Report, Verdict};
use serde_json::{Map, Value, json};

use crate::support::*;

const FORGES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/forges");

/// The map from URL to response in a file such as `github/commits`.
fn responses(file: &str) -> Map<String, Value> {
    serde_json::from_slice(&std::fs::read(format!("{FORGES}/{file}.json")).unwrap()).unwrap()
}

/// The response in `file` whose URL ends in `end`.
fn response(file: &str, end: &str) -> Value {
    responses(file).into_iter().find(|(url, _)| url.ends_with(end)).expect(end).1
}

fn commit(server: &str, case: &str) -> Value {
    response(&format!("{server}/commits"), &case_id(case))
}

/// GitHub's comparison with four commits.
fn comparison() -> Value {
    response("github/comparisons", &format!("{}...{}", case_id("modify"), case_id("follow-rename")))
}

fn check_at(url: &str, response: &Value) -> Report {
    check(&json!({ url: response }))
}

#[test]
fn every_genuine_response_is_verified_with_or_without_its_dialect() {
    for (server, pages, habits) in [("github", 0, 1), ("gitlab", 3, 0), ("gitea", 2, 2)] {
        for flags in ["", &format!("--deep --dialect {server}")] {
            let run = Scratch::new().dumps(&format!("{flags} '{FORGES}/{server}'")).exits(0);
            let mut codes = run.codes();
            codes.sort();
            let expected = [vec!["known-false-value"; habits], vec!["partial-list"; pages]];
            assert_eq!(codes, expected.concat(), "{server}");
            assert_eq!(run.count("verified"), run.count("documents"));
        }
    }
}

#[test]
fn a_required_dialect_refuses_the_others() {
    let documents = [
        (Dialect::Gitiles, case("modify")),
        (Dialect::GitHub, commit("github", "modify")),
        (Dialect::GitLab, commit("gitlab", "modify")),
        (Dialect::Gitea, commit("gitea", "modify")),
    ];
    for (required, _) in &documents {
        for (dialect, document) in &documents {
            let report =
                check_bytes(EDGE_REPO, document.to_string(), |it| it.dialect = Some(*required));
            let expected = if dialect == required { Verdict::Verified } else { Verdict::Invalid };
            assert_eq!(report.verdict, expected, "{dialect} as {required}");
            if *dialect == Dialect::GitHub && dialect != required {
                assert_eq!(brief(&report), ["github-response"]);
            }
        }
    }
}

#[test]
fn a_quirk_passes_only_in_its_own_dialect() {
    let mut github = commit("github", "modify");
    github["commit"]["tree"]["sha"] = github["sha"].clone();
    assert_eq!(brief(&check(&github)), ["wrong-tree /commit/tree/sha"]);
    github["created"] = github["commit"]["committer"]["date"].clone();
    github["commit"]["tree"]["created"] = github["created"].clone();
    assert_eq!(check(&github).verdict, Verdict::Mismatch);

    let mut gitea = commit("gitea", "modify");
    gitea["commit"]["message"] = "modify".into();
    gitea["commit"]["tree"]["sha"] = case("modify")["tree"].take();
    assert_eq!(brief(&check(&gitea)), ["wrong-message /commit/message"]);
}

#[test]
fn added_keys_cannot_make_a_document_another_kind() {
    let mut document = commit("github", "modify");
    document["commit"]["message"] = "false".into();
    let tree = parse_response(&std::fs::read_to_string(&edge_files("tree")[0]).unwrap());
    document.as_object_mut().unwrap().extend(tree.as_object().unwrap().clone());
    assert_eq!(brief(&check(&document)), ["unread-remainder"]);
}

#[test]
fn a_time_in_any_zone_claims_its_instant() {
    let mut document = commit("github", "modify");
    assert_eq!(document["commit"]["committer"]["date"], "2023-10-16T02:22:47Z");
    document["commit"]["committer"]["date"] = "2023-10-15T19:22:47-07:00".into();
    assert_eq!(brief(&check(&document)), [""; 0]);
    document["commit"]["committer"]["date"] = "2023-10-16T02:22:47-07:00".into();
    assert_eq!(brief(&check(&document)), ["wrong-time /commit/committer/date"]);
}

#[test]
fn a_removed_signature_is_a_mismatch() {
    let mut document = commit("github", "signed");
    document["commit"]["verification"] = commit("github", "add")["commit"]["verification"].take();
    let report = check(&document);
    assert!(report.findings.iter().map(|it| it.code).eq([Code::WrongSignature; 2]));
}

#[test]
fn other_responses_are_invalid_and_named() {
    for (document, words) in [
        (json!({"message": "API rate limit exceeded", "documentation_url": "x"}), "rate limit"),
        (json!({"message": "404 Project Not Found"}), "an error answer"),
        (json!({"node_id": "I_1", "number": 1, "title": "t", "state": "open"}), "an issue"),
        (commit("github", "modify")["files"].take(), "a pull request"),
        (
            json!({"name": "v1", "tag_name": "v1", "assets": {}, "commit": commit("gitlab", "add")}),
            "a release",
        ),
        (response("github/pushes", "events")[0].take(), "WatchEvent"),
    ] {
        let report = check(&document);
        assert_eq!(report.verdict, Verdict::Invalid, "{words}");
        assert!(report.findings[0].message.contains(words), "{}", report.findings[0].message);
    }
}

#[test]
fn other_events_in_a_list_are_skipped_and_counted() {
    let summary = check(&response("github/pushes", "events")).summary;
    assert_eq!((summary.documents, summary.verified, summary.skipped), (1, 1, 1));
}

#[test]
fn a_diff_takes_its_commit_from_its_name() {
    let (id, scratch) = (case_id("modify"), Scratch::new());
    let diff = response("gitlab/diffs", &format!("{id}/diff")).to_string();
    for (name, status) in [(id, 0), (case_id("add"), 1), ("diff".into(), 3)] {
        scratch.write(format!("{name}.json"), &diff).dumps(&format!("{name}.json")).exits(status);
    }
}

#[test]
fn content_is_proven_even_if_its_branch_has_moved() {
    let mut file = response("github/contents", "icon.bin");
    file["url"] = "https://example.com/contents/gone?ref=main".into();
    (file["name"], file["path"]) = ("gone".into(), "gone".into());
    assert_eq!(brief(&check(&file)), ["ref-moved /path"]);
    (file["url"], file["size"]) = (Value::Null, 1.into());
    assert_eq!(brief(&check(&file)), ["wrong-size /size", "no-commit-named"]);
}
