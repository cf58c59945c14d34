//! A document is held to the URL or the file name that it is stored under.

use git_crosscheck::{Code, Report, Verdict};
use serde_json::{Value, json};

use super::{response, responses};
use crate::support::*;

fn is_misfiled(report: &Report) -> bool {
    report.findings.iter().any(|finding| finding.code == Code::Misfiled)
}

fn gitiles(file: &str) -> Value {
    parse_response(&edge_text(file))
}

fn comparison() -> Value {
    response("github/comparisons", &format!("{}...{}", case_id("modify"), case_id("follow-rename")))
}

#[test]
fn no_response_of_gitiles_is_misfiled_under_its_own_url() {
    let urls = edge_text("urls.tsv");
    let rows = urls.lines().skip(1).map(|row| Vec::from_iter(row.split('\t')));
    let map: Value = rows
        .filter(|row| row[0].ends_with(".json") && row[2] == "-")
        .map(|row| (row[1], edge_text(row[0])))
        .collect();
    let report = check(&map);
    assert!(report.summary.verified > 40 && !is_misfiled(&report), "{:?}", brief(&report));
}

#[test]
fn a_response_is_misfiled_under_the_url_of_its_neighbour() {
    for file in [
        "github/commits",
        "github/comparisons",
        "github/contents",
        "github/objects",
        "gitlab/commits",
        "gitlab/pages",
        "gitea/commits",
    ] {
        let responses = responses(file);
        for (url, other) in responses.keys().zip(responses.values().cycle().skip(1)) {
            assert!(is_misfiled(&check(&json!({ url: other }))), "{url}");
        }
    }
}

#[test]
fn each_kind_of_request_is_held() {
    let (root, tree) = (case_id("root"), response("github/trees", "v1"));
    let log = response("github/lists", "");
    let second_page =
        "/git/trees/d19fe5a6fb4fa445b32eb09380c42f8b2838e791?recursive=true&per_page=4&page=2";
    for (url, document) in [
        (format!("/repos/o/r/git/trees/{root}"), tree),
        (format!("/repos/o/r/git/blobs/{}", "1".repeat(40)), response("gitea/files", "3d7045")),
        ("/repos/o/r/commits/v1".into(), response("github/commits", &root)),
        (format!("/repos/o/r/commits?sha={root}"), log),
        ("/repos/o/r/branches/odd".into(), response("github/refs", "/main")),
        ("/repos/o/r/tags/v1".into(), response("gitea/tags", "a-tree")),
        ("/repos/o/r/compare/v1...main".into(), comparison()),
        ("/repos/o/r/compare/main...main?page=2".into(), comparison()),
        (second_page.into(), response("gitea/trees", "page=1")),
        ("/projects/1/repository/files/LICENSE?ref=v1".into(), response("gitlab/files", "")),
        ("/repo/+/v1/src/".into(), gitiles("tree/subdirectory.json")),
        ("/repo/+/v1/LICENSE".into(), gitiles("file/file.json")),
        ("/repo/+/refs/tags/v1".into(), case("root")),
        ("/repo/+log/v1?n=5".into(), gitiles("log/page-middle.json")),
    ] {
        for stored in [document.to_string().into(), document] {
            let report = check(&json!({ &url: stored }));
            assert!(is_misfiled(&report), "{url}: {:?}", brief(&report));
        }
    }
}

#[test]
fn a_name_is_held_in_any_container() {
    let (base, head, other) = (case_id("modify"), case_id("follow-rename"), case_id("root"));
    let commit = response("github/commits", &base);
    for (document, own, wrong) in [
        (comparison(), format!("{base}...{head}"), format!("{base}...{other}")),
        (
            comparison(),
            format!("compare_{base:.9}...{head:.9}_1"),
            format!("c_{other:.9}...{head}"),
        ),
        (commit, base.clone(), other.clone()),
        (gitiles("tree/subdirectory.json"), "f8feebf06ca1".into(), other.clone()),
    ] {
        for store in ["cp x $n", "gzip <x >$n.gz", "cat x x >$n", "cp x $n; tar cf a $n; rm $n"] {
            for (name, status) in [(&own, 0), (&wrong, 1)] {
                let scratch = Scratch::new();
                scratch.write("d/x", document.to_string());
                scratch.sh(&format!("cd d; n={name}.json; {store}; rm x"));
                scratch.dumps("d").exits(status);
            }
        }
    }
}

#[test]
fn an_accept_line_passes_a_comparison_under_one_name() {
    let (scratch, base) = (Scratch::new(), case_id("modify"));
    let [first, second] = ["root", "add"].map(|head| format!("{base}...{}.json", case_id(head)));
    scratch.write(&first, comparison().to_string()).write(&second, comparison().to_string());
    scratch.dumps(&format!("--write-accept known {first}")).exits(1);
    scratch.dumps(&format!("--accept known {first}")).exits(0);
    scratch.dumps(&format!("--accept known {second}")).exits(1);
}

#[test]
fn an_empty_value_is_no_answer_to_a_request_for_one_thing() {
    let id = case_id("add");
    for (url, verdict) in [
        (format!("/repo/+/{id}"), Verdict::Invalid),
        (format!("/repos/o/r/commits/{id}"), Verdict::Invalid),
        ("/repo/+refs/nothing".into(), Verdict::Verified),
    ] {
        for empty in [json!({}), json!([])] {
            assert_eq!(check(&json!({"/a": case("root"), &url: empty})).verdict, verdict, "{url}");
        }
    }
    let scratch = Scratch::new();
    scratch.write(format!("d/{id}.json"), "{ }\n");
    assert_eq!(scratch.dumps("d").exits(2).codes(), ["empty-file"]);
    scratch.dumps("--repair-to copy d").exits(0);
}

#[test]
fn a_repair_leaves_a_response_with_a_key_of_the_users() {
    let id = case_id("modify");
    for holder in ["", "/commit/author", "/files/0"] {
        let (scratch, mut commit) = (Scratch::new(), response("github/commits", &id));
        commit.pointer_mut(holder).unwrap()["label"] = "mine".into();
        scratch.write(format!("d/{id}.json"), commit.to_string());
        scratch.dumps("--dialect gitiles --repair-to copy d").exits(2);
        assert_eq!(scratch.read(format!("copy/{id}.json")), commit.to_string());
    }
}

#[test]
fn no_hint_points_to_a_repair_that_cannot_help() {
    let scratch = Scratch::new();
    scratch.write("a", response("github/commits", &case_id("root")).to_string());
    scratch.write("b", json!({"body": case("root")}).to_string());
    for args in ["--dialect github a", "--at /body b"] {
        let hints = scratch.dumps(&format!("--covers v1 {args}")).exits(1).each("hint");
        assert!(hints.iter().all(|hint| hint.starts_with("fetch the response")), "{hints:?}");
    }
}

#[test]
fn an_abbreviation_in_a_name_only_warns() {
    let (scratch, name) = (Scratch::new(), format!("{:.7}.json", case_id("root")));
    scratch.write(&name, edge_text("tree/subdirectory.json"));
    assert_eq!(scratch.dumps(&name).exits(0).codes(), ["filed-under-abbreviation"]);
}

#[test]
fn the_ref_in_a_file_of_gitlab_is_held_in_a_list_too() {
    let mut file = response("gitlab/files", "");
    file["ref"] = case_id("root").into();
    assert!(is_misfiled(&check(&json!([file, file]))));
}

#[test]
fn a_response_of_another_kind_is_misfiled() {
    let root = case_id("root");
    let commit = response("github/commits", &root);
    assert!(!is_misfiled(&check(&json!({ format!("/repos/o/r/commits/{root}"): commit }))));
    let tree = format!("git/trees/{root}");
    for request in ["compare/main...odd", "contents/LICENSE?ref=main", "git/refs/tags/v1", &tree] {
        let report = check(&json!({ format!("/repos/o/r/{request}"): commit }));
        assert!(is_misfiled(&report), "{request}");
    }
    assert!(is_misfiled(&check(&json!({ "/repo/+/v1/LICENSE": case("root") }))));
}

#[test]
fn a_revision_is_held_however_it_is_spelled() {
    let scratch = Scratch::with_three_commits();
    let id = |revision: &str| scratch.sh(&format!("git -C r rev-parse {revision}"));
    let (first, second, third) = (id("main~2"), id("main~"), id("main"));
    scratch.sh(&format!("git -C r tag rel/1 {first}; git -C r branch revert-{first} {second}"));
    let status = |revision: &str, of: &str| {
        let dump = scratch.read(format!("good/{of}.json"));
        scratch.write("map.json", json!({ format!("/r/+/{revision}"): dump }).to_string());
        scratch.try_sh("git-crosscheck dumps --repo r map.json")
    };
    for revision in ["rel/1", "refs/tags/rel/1", &format!("{third}~2"), &format!("{first}%5E%21/")]
    {
        status(revision, &first).exits(0);
        status(revision, &second).exits(1);
    }
    status(&format!("revert-{first}"), &second).exits(0);
}

#[test]
fn a_later_or_filtered_page_is_held_to_its_start() {
    let log = response("github/lists", "");
    let (first, root) = (log[0]["sha"].as_str().unwrap(), case_id("root"));
    let under = |query: String| check(&json!({ format!("/repos/o/r/commits?{query}"): log }));
    assert!(!is_misfiled(&under(format!("sha={first}&since=2001-01-01"))));
    assert!(is_misfiled(&under(format!("sha={first}&page=2"))));
    assert!(is_misfiled(&under(format!("sha={root}&since=2001-01-01"))));
}

#[test]
fn the_url_says_that_a_list_is_of_tags() {
    let scratch = Scratch::with_three_commits();
    scratch.sh("git -C r tag v1 main~; git -C r branch v1 main");
    for (revision, status) in [("main~", 0), ("main", 1)] {
        let id = scratch.sh(&format!("git -C r rev-parse {revision}"));
        let map = json!({ "/repos/o/r/tags": [{ "name": "v1", "commit": { "sha": id } }] });
        scratch.write("map.json", map.to_string());
        scratch.try_sh("git-crosscheck dumps --repo r map.json").exits(status);
    }
}

#[test]
fn a_symlink_excuses_only_the_path_that_it_leads_to() {
    let scratch = Scratch::with_three_commits();
    scratch.sh("cd r; mkdir d; echo x >d/x; ln -s f3 link; git add .; git commit -qm link");
    let id = |revision: &str| scratch.sh(&format!("git -C r rev-parse {revision}"));
    let entry =
        json!({ "name": "x", "path": "d/x", "sha": id("main:d/x"), "size": 2, "type": "file" });
    for (path, status) in [("d", 0), ("link", 1)] {
        let url = format!("/repos/o/r/contents/{path}?ref={}", id("main"));
        scratch.write("map.json", json!({ url: [entry] }).to_string());
        scratch.try_sh("git-crosscheck dumps --repo r map.json").exits(status);
    }
}

#[test]
fn a_list_or_a_lacking_id_gets_round_no_request() {
    let (log, unknown) = (response("github/lists", ""), format!("{:040}", 1));
    for (path, verdict) in [
        ("compare/v1...v1".into(), Verdict::Mismatch),
        ("tags".into(), Verdict::Mismatch),
        (format!("commits?sha={unknown}"), Verdict::Unverifiable),
    ] {
        let report = check(&json!({ format!("https://example.com/repos/a/b/{path}"): log }));
        assert_eq!(report.verdict, verdict, "{path}: {:?}", brief(&report));
    }
    let log = gitiles("log/plain.json");
    assert!(is_misfiled(&check(
        &json!({ format!("/repo/+log/{}?author=a", case_id("root")): log })
    )));
}
