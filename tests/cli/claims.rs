//! What each kind of false claim is told, and what servers may differ in.

use git_crosscheck::{Code, Report, Verdict};
use serde_json::{Value, json};

use crate::support::*;

/// Each finding in full.
fn told(report: &Report) -> String {
    let shown = |value: &Option<Value>| {
        value.as_ref().map_or("-".into(), |value| {
            if value.is_object() { value["type"].to_string() } else { value.to_string() }
        })
    };
    let findings = report.findings.iter().map(|finding| {
        let (pointer, path) =
            (finding.pointer.as_deref().unwrap_or("-"), finding.path.as_deref().unwrap_or("-"));
        let hint =
            finding.hint.as_ref().map(|hint| format!("  help: {hint}\n")).unwrap_or_default();
        let (claimed, actual) = (shown(&finding.claimed), shown(&finding.actual));
        format!(
            "{}[{}] {pointer} {path}: {claimed} / {actual}\n  {}\n{hint}",
            finding.class, finding.code, finding.message
        )
    });
    findings.collect::<String>().replace(EDGE_REPO, "CLONE")
}

/// A response with each pointer set to a value; `null` removes it.
fn edited(response: &str, edits: &[(&str, Value)]) -> Value {
    let mut document = parse_response(&edge_text(&format!("{response}.json")));
    for (pointer, value) in edits {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match (document.pointer_mut(parent).unwrap(), value) {
            (Value::Array(list), Value::Null) => drop(list.remove(key.parse().unwrap())),
            (Value::Array(list), _) => list.insert(key.parse().unwrap(), value.clone()),
            (object, _) => object[key] = value.clone(),
        }
    }
    document
}

fn tell_all(cases: &[(&str, &[(&str, Value)])], strict: bool) -> String {
    let tell = |(response, edits): &(&str, &[(&str, Value)])| {
        let report = check_bytes(EDGE_REPO, edited(response, edits).to_string(), |options| {
            options.strict = strict
        });
        let pointers: Vec<_> = edits.iter().map(|(pointer, _)| *pointer).collect();
        format!("# {response} {}: {}\n{}\n", pointers.join(" "), report.verdict, told(&report))
    };
    cases.iter().map(tell).collect()
}

fn entry(name: &str, index: usize) -> Value {
    case(name)["tree_diff"][index].clone()
}

#[test]
fn false_commit_fields() {
    let tree = case("root")["tree"].clone();
    let mut parents = case("merge")["parents"].clone();
    parents.as_array_mut().unwrap().reverse();
    let told = tell_all(
        &[
            ("commits/modify", &[("/commit", case_id("merge").into())]),
            ("commits/modify", &[("/commit", tree.clone())]),
            (
                "commits/modify",
                &[
                    ("/tree", tree.clone()),
                    ("/message", "other".into()),
                    ("/author/name", "Other".into()),
                ],
            ),
            ("commits/modify", &[("/parents", json!([]))]),
            ("commits/modify", &[("/parents", json!([case_id("add")]))]),
            ("commits/merge", &[("/parents", parents)]),
            ("commits/merge", &[("/parents", json!(vec![case_id("add"); 9]))]),
            (
                "commits/merge",
                &[
                    ("/parents/1", Value::Null),
                    ("/parents/0", Value::Null),
                    ("/parents/0", case_id("add").into()),
                ],
            ),
            ("commits/modify", &[("/author", Value::Null)]),
            ("commits/header-no-author", &[("/author", case("root")["author"].clone())]),
            ("commits/modify", &[("/author/email", "TOBIN@example.com".into())]),
            ("commits/modify", &[("/message", "modify".into())]),
            ("commits/modify", &[("/message", json!(format!("modify\n{}", "more ".repeat(20))))]),
            (
                "commits/encoding-utf-8-wins",
                &[("/message", "RenÃ©e\n".into()), ("/author/name", "Ren?e".into())],
            ),
            ("commits/root", &[("/author/time", "Mon Oct 16 01:21:47 2023 +0000".into())]),
            ("commits/root", &[("/author/time", "Mon Oct 16 01:21:48 2023".into())]),
            ("commits/note", &[("/notes", "Other\n".into())]),
            ("commits/root", &[("/notes", "Other\n".into())]),
            ("log/plain", &[("/log/1/parents", json!([]))]),
            ("log/path-name-status", &[("/log/0/parents", json!([]))]),
        ],
        false,
    );
    insta::assert_snapshot!(told);
}

#[test]
fn false_changes() {
    let half = |name, index, kind: &str, absent: &str| {
        let mut entry = entry(name, index);
        (entry["type"], entry["score"]) = (kind.into(), Value::Null);
        (entry[format!("{absent}_id")], entry[format!("{absent}_mode")]) =
            ("0".repeat(40).into(), 0.into());
        entry[format!("{absent}_path")] = "/dev/null".into();
        entry
    };
    let mut as_modify = entry("kind-file-to-symlink", 1);
    as_modify["type"] = "modify".into();
    for key in ["old_id", "old_mode", "old_path"] {
        as_modify[key] = entry("kind-file-to-symlink", 0)[key].clone();
    }
    let kept = &entry("root", 0);
    let told = tell_all(
        &[
            ("commits/modify", &[("/tree_diff/0/new_mode", 33261.into())]),
            ("commits/modify", &[("/tree_diff/0/old_mode", 100644.into())]),
            ("commits/modify", &[("/tree_diff/0/old_id", kept["new_id"].clone())]),
            ("commits/modify", &[("/tree_diff/0/new_path", "src/other.c".into())]),
            ("commits/modify", &[("/tree_diff/0/score", 90.into())]),
            (
                "commits/modify",
                &[("/tree_diff/0/type", "rename".into()), ("/tree_diff/0/score", 90.into())],
            ),
            ("commits/modify", &[("/tree_diff", json!([half("modify", 0, "add", "old")]))]),
            ("commits/modify", &[("/tree_diff/0", Value::Null)]),
            ("commits/add", &[("/tree_diff/0/old_path", "src/util/oil.c".into())]),
            ("commits/add", &[("/tree_diff/0/type", "modify".into())]),
            ("commits/delete", &[("/tree_diff/0/new_mode", 33188.into())]),
            ("commits/delete", &[("/tree_diff/1", entry("delete", 0))]),
            ("commits/add", &[("/tree_diff/1", entry("delete", 0))]),
            ("commits/merge", &[("/tree_diff/0", entry("follow-rename", 0))]),
            ("commits/kind-file-to-symlink", &[("/tree_diff", json!([as_modify]))]),
            ("commits/exact-rename", &[("/tree_diff/0/score", 99.into())]),
            ("commits/exact-rename", &[("/tree_diff/0/score", Value::Null)]),
            ("commits/exact-rename", &[("/tree_diff/0/type", "copy".into())]),
            ("commits/exact-rename", &[("/tree_diff/0/type", "modify".into())]),
            ("commits/exact-rename", &[("/tree_diff/0", Value::Null)]),
            ("commits/exact-rename", &[("/tree_diff/1", half("exact-rename", 0, "delete", "new"))]),
            (
                "commits/exact-rename",
                &[
                    ("/tree_diff/0/type", "copy".into()),
                    ("/tree_diff/1", half("exact-rename", 0, "delete", "new")),
                ],
            ),
            (
                "commits/exact-copy",
                &[
                    ("/tree_diff/0", Value::Null),
                    ("/tree_diff/0", half("exact-copy", 0, "add", "old")),
                ],
            ),
            ("commits/similar-copy", &[("/tree_diff/0/type", "rename".into())]),
            ("commits/score-60", &[("/tree_diff/0/score", 61.into())]),
            ("commits/score-60", &[("/tree_diff/0/score", 59.into())]),
            (
                "commits/add",
                &[
                    ("/tree_diff/0/type", "copy".into()),
                    ("/tree_diff/0/score", 100.into()),
                    ("/tree_diff/0/old_id", kept["new_id"].clone()),
                    ("/tree_diff/0/old_mode", 33188.into()),
                    ("/tree_diff/0/old_path", kept["new_path"].clone()),
                ],
            ),
            (
                "commits/add",
                &[
                    ("/tree_diff/0/type", "rename".into()),
                    ("/tree_diff/0/score", 100.into()),
                    ("/tree_diff/0/old_id", kept["new_id"].clone()),
                    ("/tree_diff/0/old_mode", 33188.into()),
                    ("/tree_diff/0/old_path", kept["new_path"].clone()),
                ],
            ),
            (
                "commits/add",
                &[
                    ("/tree_diff/0/old_id", kept["new_id"].clone()),
                    ("/tree_diff/0/old_mode", 33188.into()),
                ],
            ),
        ],
        false,
    );
    insta::assert_snapshot!(told);
}

/// The case's delete and add as one rename.
fn paired(name: &str, score: u32) -> Value {
    let mut dump = case(name);
    let entries = dump["tree_diff"].as_array_mut().unwrap();
    if let Some(delete) =
        entries.iter().position(|entry| entry["type"] == "delete").map(|at| entries.remove(at))
    {
        ["old_id", "old_mode", "old_path"]
            .iter()
            .for_each(|key| entries[0][key] = delete[key].clone());
    }
    (entries[0]["type"], entries[0]["score"]) = ("rename".into(), score.into());
    dump
}

#[test]
fn impossible_pairs() {
    let pairs = [
        ("score-59", 59),
        ("score-59", 60),
        ("size-59", 99),
        ("similar-symlinks", 99),
        ("exact-other-kind", 100),
        ("kind-file-to-symlink", 99),
    ];
    insta::assert_snapshot!(pairs.map(|(name, score)| told(&check(&paired(name, score)))).concat());
}

#[test]
fn the_scores_of_older_servers_pass_unless_strict() {
    // What JGit 4.11 says of these commits, where 7.4 finds no pair or another score.
    for (name, score) in [
        ("binary-final-cr", 99),
        ("binary-cr-at-8190", 99),
        ("binary-nul-at-8191", 99),
        ("binary-final-cr-at-8191", 90),
    ] {
        let dump = paired(name, score);
        assert_eq!(check(&dump).verdict, Verdict::Verified, "{name}");
        assert_eq!(check(&paired(name, score - 1)).verdict, Verdict::Mismatch, "{name}");
        let strict = check_bytes(EDGE_REPO, dump.to_string(), |options| options.strict = true);
        assert_eq!(brief(&strict), ["wrong-pairing /tree_diff/0"], "{name}");
    }
}

#[test]
fn what_servers_differ_in() {
    let cases: &[(&str, &[(&str, Value)])] = &[
        ("commits/root", &[("/tree_diff/0", Value::Null), ("/tree_diff/3", entry("root", 0))]),
        (
            "commits/exact-copy",
            &[("/tree_diff/0/type", "rename".into()), ("/tree_diff/2/type", "copy".into())],
        ),
        (
            "commits/zone-beyond-18-hours",
            &[("/committer/time", "Tue Oct 17 03:22:47 2023 -1900".into())],
        ),
        ("commits/note", &[("/notes", Value::Null)]),
        ("commits/root", &[("/notes", "".into())]),
        (
            "tree/root",
            &[
                ("/entries/0", Value::Null),
                ("/entries/2", parse_response(&edge_text("tree/root.json"))["entries"][0].clone()),
            ],
        ),
    ];
    for (response, edits) in cases {
        assert_eq!(told(&check(&edited(response, edits))), "");
    }
    insta::assert_snapshot!(tell_all(cases, true));
}

#[test]
fn strict_holds_a_dump_to_the_rename_limit_that_it_is_given() {
    let with_limit = |name, limit| {
        let report = check_bytes(EDGE_REPO, case(name).to_string(), |options| {
            (options.strict, options.rename_limit) = (true, limit)
        });
        report.findings.iter().map(|finding| finding.code).collect::<Vec<_>>()
    };
    assert_eq!(with_limit("limit-400-adds", 200), [Code::WrongPairing]);
    assert_eq!(with_limit("limit-401-adds", 200), []);
    assert_eq!(with_limit("limit-401-adds", 0), [Code::WrongPairing]);
}

#[test]
fn false_listings() {
    let commit = json!(case_id("root"));
    let told = tell_all(
        &[
            ("tree/long", &[("/id", commit)]),
            ("tree/long", &[("/entries/0/size", 25.into())]),
            ("tree/long", &[("/entries/0/size", Value::Null)]),
            ("tree/long", &[("/entries/0/target", "x".into())]),
            ("tree/long", &[("/entries/3/size", 10.into())]),
            ("tree/long", &[("/entries/3/target", "other.txt".into())]),
            ("tree/long", &[("/entries/3/target", Value::Null)]),
            ("tree/long", &[("/entries/3/type", "tree".into())]),
            ("tree/long-symlink-target", &[("/entries/0/target", "café".into())]),
            ("tree/subdirectory-no-slash", &[("/entries/2", Value::Null)]),
            ("tree/subdirectory-no-slash", &[("/entries", json!([]))]),
            (
                "tree/subdirectory-no-slash",
                &[(
                    "/entries/0",
                    json!({ "mode": 33188, "type": "blob", "id": "1".repeat(40), "name": "a/b" }),
                )],
            ),
            ("tree/recursive-subdirectory", &[("/entries/0", Value::Null)]),
            ("tree/recursive-subdirectory", &[("/entries/2/name", "oil.c".into())]),
            ("tree/recursive", &[("/entries/0/mode", 33261.into())]),
            ("tree/recursive", &[("/entries", json!([]))]),
        ],
        false,
    );
    insta::assert_snapshot!(told);
}

#[test]
fn allowing_one_code_hides_no_other_false_claim() {
    let dump = edited(
        "commits/modify",
        &[("/tree_diff/0/type", "add".into()), ("/tree_diff/0/old_mode", 33261.into())],
    );
    let report = check_bytes(EDGE_REPO, dump.to_string(), |options| {
        options.policy.allow = vec![Code::WrongType]
    });
    assert_eq!(
        (report.verdict, brief(&report)),
        (
            Verdict::Mismatch,
            vec!["wrong-type /tree_diff/0/type".into(), "wrong-mode /tree_diff/0/old_mode".into()]
        )
    );

    let other = edited("commits/modify", &[("/commit", case_id("merge").into())]);
    let report = check_bytes(EDGE_REPO, other.to_string(), |options| {
        options.policy.allow = vec![Code::WrongCommit]
    });
    assert_eq!((report.verdict, report.summary.allowed), (Verdict::Invalid, 1));
}
