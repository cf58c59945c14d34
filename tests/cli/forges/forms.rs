//! Responses as scrapers store them: in pages, in wrappers, and among failures.

use super::*;

fn false_commit() -> Value {
    let mut document = commit("github", "add");
    document["commit"]["message"] = "false".into();
    document
}

#[test]
fn each_commit_of_paginated_output_is_checked() {
    let (one, other) = (commit("github", "root"), commit("github", "modify"));
    let pages = [json!([one, other]), json!([one, false_commit()])];
    let [first, second] = &pages;
    for text in [
        format!("{first}{second}"),
        format!("{first:#}\n{second:#}\n"),
        json!(pages).to_string(),
        format!("{:#}", json!(pages)),
        json!({"repos/edge/edge/commits": first, "repos/edge/edge/commits?page=2": second.to_string()}).to_string(),
    ] {
        let report = check_bytes(EDGE_REPO, &text, |_| {});
        assert_eq!(brief(&report), ["wrong-message /commit/message"], "{text:.80}");
        assert_eq!((report.summary.documents, report.summary.verified), (4, 3));
    }
}

#[test]
fn a_commit_is_misfiled_alone_or_in_a_list() {
    let (url, document) = (format!("/commits/{}", case_id("add")), commit("github", "root"));
    assert_eq!(brief(&check_at(&url, &document)), ["misfiled /sha"]);
    assert_eq!(brief(&check_at(&url, &json!([document]))), ["misfiled /sha"]);
}

#[test]
fn a_wrapper_gets_a_hint_with_the_pointer_that_opens_it() {
    let list = json!([commit("gitlab", "root"), false_commit()]);
    for body in [false_commit(), false_commit().to_string().into(), list] {
        let scratch = Scratch::new();
        let wrapper = json!({"fetched": 1, "response": {"body": body, "status": 200}});
        scratch.write("x.json", format!("{wrapper:#}"));
        let hints = scratch.dumps("x.json").exits(2).each("hint");
        assert_eq!(hints, ["it holds a response: pass --at /response/body"]);
        let run = scratch.dumps("--at /response/body x.json").exits(1);
        assert_eq!(run.each("pointer"), ["/commit/message"]);
        let line = scratch.sh(&format!("sed -n {}p x.json", run.each("line")[0]));
        assert!(line.contains("message") && line.contains("false"), "{line}");
        assert_eq!(scratch.dumps("--at /body x.json").exits(2).codes(), ["missing-key"]);
    }
}

#[test]
fn a_wrapper_with_two_responses_under_one_key_is_invalid() {
    let text = format!(r#"{{"body": {}, "body": {}}}"#, commit("github", "root"), false_commit());
    let report = check_bytes(EDGE_REPO, text, |options| options.at = Some("/body".into()));
    assert_eq!(brief(&report), ["repeated-key /body"]);
}

#[test]
fn each_failing_file_is_listed_once() {
    let scratch = Scratch::new();
    scratch.write("d/good.json", commit("github", "root").to_string()).write("d/empty.json", "");
    scratch.write("d/twice.json", json!([false_commit(), false_commit()]).to_string());
    let run = scratch.run(&["dumps", "--repo", EDGE_REPO, "--list-failing", "d"]).exits(1);
    assert_eq!(run.stdout, "d/empty.json\nd/twice.json\n");
}

#[test]
fn a_repair_copies_another_servers_document_unless_gitiles_is_required() {
    let (scratch, name) = (Scratch::new(), format!("{}.json", case_id("add")));
    scratch.write(format!("d/{name}"), false_commit().to_string());
    scratch.dumps("--repair-to kept d").exits(1);
    assert_eq!(scratch.read(format!("kept/{name}")), false_commit().to_string());
    scratch.dumps("--dialect gitiles --repair-to mended d").exits(0);
    let mut mended = case("add");
    mended["replaced"] = false_commit();
    assert_eq!(parse_response(&scratch.read(format!("mended/{name}"))), mended);
}

#[test]
fn a_cut_off_comparison_is_one_document() {
    for file in ["github/comparisons", "gitlab/comparisons"] {
        let text = format!("{:#}", responses(file).values().next_back().unwrap());
        let text = format!("{}\n{}", &text[..text.len() - 20], commit("gitea", "add"));
        let report = check_bytes(EDGE_REPO, text, |_| {});
        let summary = &report.summary;
        assert_eq!((summary.invalid, summary.verified), (1, 1), "{:?}", brief(&report));
    }
}

#[test]
fn an_empty_list_is_a_diff_only_where_one_belongs() {
    let (empty, other, scratch) = (case_id("empty-commit"), case_id("add"), Scratch::new());
    for (name, flags, status) in [
        (format!("diffs/{empty}.json"), "", 0),
        (format!("{empty}.json"), "--dialect gitlab", 0),
        (format!("diffs/{other}.json"), "", 1),
        (format!("{empty}.json"), "", 2),
    ] {
        scratch.write(&name, "[]\n").dumps(&format!("{flags} {name}")).exits(status);
    }
    let report = check_at(&format!("/commits/{other}/diff?page=2"), &json!([]));
    assert_eq!(report.summary.empty, 1);
}

#[test]
fn a_comparison_or_a_file_of_another_commit_is_misfiled() {
    let other = case_id("root");
    for (url, document) in [
        (format!("/compare/{other}...main"), comparison()),
        (format!("/compare/main...owner:{other:.9}?page=1"), comparison()),
        (format!("/compare?to={other}"), response("gitlab/comparisons", "")),
        (format!("/files/x?ref={other}"), response("gitlab/files", "")),
    ] {
        let report = check_at(&url, &document);
        assert!(report.findings.iter().map(|it| it.code).eq([Code::Misfiled]), "{url}");
    }
    let branches = format!("/compare/backport/{other}...revert-{other}");
    assert_eq!(brief(&check_at(&branches, &comparison())), [""; 0]);
}

#[test]
fn no_gitiles_dump_is_offered_or_written_for_another_dialect() {
    let (scratch, name) = (Scratch::new(), format!("{}.json", case_id("add")));
    scratch.write(format!("d/{name}"), "<html>");
    assert_eq!(scratch.dumps("--dialect github d").exits(2).each("hint"), ["fetch it again"]);
    scratch.dumps("--dialect github --covers v1 --repair-to copy d").exits(1);
    assert_eq!(scratch.sh("cat copy/*"), "<html>");
}
