//! A list is whole, or a page that its server could send.

use super::*;

fn without(mut document: Value, list: &str, range: std::ops::Range<usize>) -> Value {
    document.pointer_mut(list).unwrap().as_array_mut().unwrap().drain(range);
    document
}

fn codes(report: &Report) -> Vec<&'static str> {
    let mut codes = Vec::from_iter(report.findings.iter().map(|finding| finding.code.name()));
    codes.dedup();
    codes
}

#[test]
fn a_hole_in_any_list_is_a_mismatch() {
    let root = format!("{}/diff", case_id("root"));
    for (file, url, list, code) in [
        ("github/commits", &*case_id("root"), "/files", "missing-change"),
        (
            "github/comparisons",
            &format!("{}...{}", case_id("modify"), case_id("follow-rename")),
            "/commits",
            "wrong-range",
        ),
        ("github/trees", "trees/v1", "/tree", "missing-entry"),
        ("github/trees", "recursive=1", "/tree", "missing-entry"),
        ("github/contents", "contents/docs", "", "missing-entry"),
        ("github/pushes", "hooks/push", "/commits", "wrong-range"),
        ("github/pushes", "events", "/1/payload/commits", "wrong-range"),
        ("gitlab/diffs", &root, "", "missing-change"),
        ("gitlab/comparisons", "compare", "/commits", "wrong-range"),
        ("gitlab/comparisons", "compare", "/diffs", "missing-change"),
        ("gitlab/pushes", "hooks/push", "/commits", "wrong-range"),
        ("gitea/commits", &case_id("root"), "/files", "missing-change"),
        ("gitea/trees", "page=2", "/tree", "missing-entry"),
    ] {
        let (url, response) =
            responses(file).into_iter().find(|(it, _)| it.ends_with(url)).unwrap();
        let mut report = check_at(&url, &without(response, list, 1..2));
        report.findings.retain(|finding| finding.fails());
        assert_eq!(codes(&report), [code], "{file} {list}");
    }
}

#[test]
fn a_directory_in_a_file_of_its_own_is_one_document() {
    let directory = response("github/contents", "contents/docs");
    assert_eq!(check(&directory).summary.documents, 1);
    assert_eq!(codes(&check(&without(directory, "", 0..1))), ["missing-entry"]);
}

#[test]
fn a_run_of_files_is_a_page_only_if_its_url_says_so() {
    let (root, url) = (commit("github", "root"), format!("/commits/{}", case_id("root")));
    let len = root["files"].as_array().unwrap().len();
    let page = without(root, "/files", 2..len);
    assert_eq!(codes(&check_at(&url, &page)), ["unknown-page-size"]);
    assert_eq!(codes(&check_at(&format!("{url}?per_page=2"), &page)), ["partial-list"]);
    assert_eq!(codes(&check_at(&format!("{url}?per_page=3"), &page)), ["missing-change"]);
}

#[test]
fn a_small_tree_cannot_excuse_itself_as_truncated() {
    let mut tree = response("github/trees", "recursive=1");
    let len = tree["tree"].as_array().unwrap().len();
    tree["truncated"] = true.into();
    assert_eq!(codes(&check(&without(tree, "/tree", len - 1..len))), ["unknown-page-size"]);
}

#[test]
fn a_commit_from_elsewhere_is_no_part_of_a_push() {
    let mut event = response("github/pushes", "events")[1].take();
    let other = commit("github", "signed");
    event["payload"]["commits"][0]["sha"] = other["sha"].clone();
    event["payload"]["commits"][0]["message"] = other["commit"]["message"].clone();
    assert_eq!(brief(&check(&event))[0], "wrong-range /payload/commits/0/sha");
    event["payload"].as_object_mut().unwrap().remove("before");
    assert_eq!(brief(&check(&event)), ["wrong-range /payload/commits/0/sha"]);
}

/// The expected counts are those of Git, on a history whose times are in no order.
#[test]
fn counts_ahead_and_behind_are_those_of_git() {
    let scratch = Scratch::new();
    let events = scratch.sh(r#"git init -q --bare r; cd r; tree=$(git mktree </dev/null); ids=()
        for n in $(seq 0 23); do
            parents=(); for back in $((1 + n % 3)) $((2 + n * 7 % 9)); do
                ((n >= back && (n % 2 || ${#parents[@]} == 0))) && parents+=(-p ${ids[n - back]}); done
            ids+=($(GIT_COMMITTER_DATE="$((1700000000 + n * 7 % 11)) +0000" git commit-tree -m $n "${parents[@]}" $tree 2>/dev/null))
            git rev-list ${ids[n]} | sort >../$n
        done
        for a in 3 9 14 20 23; do for b in 5 14 17 21 22; do
            printf '{"type": "PushEvent", "payload": {"before": "%s", "head": "%s", "size": %d}}\n' \
                ${ids[a]} ${ids[b]} $(comm -13 ../$a ../$b | wc -l)
        done; done"#);
    assert_eq!(check_bytes(scratch.path("r"), &events, |_| {}).summary.verified, 25);
    let inflated = events.replace("\"size\": ", "\"size\": 10");
    assert_eq!(check_bytes(scratch.path("r"), inflated, |_| {}).summary.mismatch, 25);
}

#[test]
fn a_page_of_commits_has_no_hole() {
    let (url, whole) = ("/compare/a...b?per_page=2", comparison());
    let page = |gone: [usize; 2]| {
        gone.iter().fold(whole.clone(), |it, &at| without(it, "/commits", at..at + 1))
    };
    assert_eq!(codes(&check_at(url, &page([3, 2]))), ["partial-list"]);
    assert_eq!(codes(&check_at(url, &page([3, 1]))), ["wrong-range"]);

    let mut without_files = page([1, 0]);
    without_files["files"] = json!([]);
    assert_eq!(codes(&check_at(&format!("{url}&page=2"), &without_files)), ["partial-list"]);
    assert_eq!(check_at(url, &without_files).verdict, Verdict::Mismatch);
}

#[test]
fn a_push_without_a_base_has_no_hole_and_no_repeat() {
    for name in ["refs/heads/new", "refs/tags/new"] {
        let mut push = response("github/pushes", "push");
        (push["before"], push["created"]) = ("0".repeat(40).into(), true.into());
        push["ref"] = name.into();
        assert_eq!(codes(&check(&without(push.clone(), "/commits", 0..1))), [""; 0]);
        for gone in [1..2, 3..4] {
            assert_eq!(codes(&check(&without(push.clone(), "/commits", gone))), ["wrong-range"]);
        }
        push["commits"][0] = push["commits"][1].clone();
        assert_eq!(codes(&check(&push)), ["wrong-range"]);
    }
}

#[test]
fn an_empty_page_is_true_only_past_the_end() {
    let mut root = commit("github", "root");
    root["files"] = json!([]);
    let mut compared = comparison();
    (compared["commits"], compared["files"]) = (json!([]), json!([]));
    let mut tree = response("gitea/trees", "page=2");
    (tree["tree"], tree["truncated"]) = (Value::Null, false.into());
    for (path, document) in [("commits", &root), ("compare/a...b", &compared), ("trees", &tree)] {
        for (size, verdict) in [(100, Verdict::Verified), (2, Verdict::Mismatch)] {
            let url = format!("/{path}?recursive=true&per_page={size}&page=2");
            assert_eq!(check_at(&url, document).verdict, verdict, "{url}");
        }
    }
    let text = json!({"/commits?page=2": root}).to_string();
    let report = check_bytes(EDGE_REPO, text, |options| options.covers = vec![case_id("root")]);
    assert_eq!(codes(&report), ["only-in-log"]);
}
