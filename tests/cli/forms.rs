//! Documents as people really save them, alone and several to a file, and what scrapers save by mistake.

use git_crosscheck::Verdict;
use serde_json::{Value, json};

use crate::support::*;

fn response(name: &str) -> String {
    edge_text(&format!("commits/{name}.json"))
}

fn line(name: &str) -> String {
    case(name).to_string()
}

/// The `modify` dump with another message.
fn doctored() -> Value {
    let mut dump = case("modify");
    dump["message"] = "doctored\n".into();
    dump
}

/// How many documents verified, and each finding as `code line:column`.
fn outcome(content: impl AsRef<[u8]>) -> (usize, Vec<String>) {
    let report = check_bytes(EDGE_REPO, content, |_| {});
    let places = report.findings.iter().map(|finding| {
        format!("{} {}:{}", finding.code, finding.line.unwrap(), finding.column.unwrap())
    });
    (report.summary.verified, places.collect())
}

#[track_caller]
fn assert_outcome(content: impl AsRef<[u8]>, verified: usize, findings: &[&str]) {
    let (count, found) = outcome(&content);
    assert_eq!(
        (count, found.iter().map(String::as_str).collect::<Vec<_>>().as_slice()),
        (verified, findings)
    );
    // A long file is split as a stream, and must come out the same.
    if let Ok(text) =
        str::from_utf8(content.as_ref()).map(|text| text.to_owned() + &" ".repeat(300_000))
    {
        let codes = |findings: &[String]| {
            findings
                .iter()
                .map(|finding| finding.split(' ').next().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        let (long_count, long_found) = outcome(text);
        assert_eq!((long_count, codes(&long_found)), (count, codes(&found)));
    }
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn the_way_a_file_was_saved_changes_neither_a_pass_nor_a_failure() {
    let genuine = response("message-unicode");
    let false_one = genuine.replace("Merge Robot", "Someone Else");
    let savings: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.into(),
        |text| text.trim_end().into(),
        |text| text.replacen(")]}'", "", 1).into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    for save in savings {
        assert_outcome(save(&genuine), 1, &[]);
        assert_outcome(save(&false_one), 0, &["wrong-name 14:13"]);
    }
}

#[test]
fn key_order_letter_case_and_nulls_do_not_matter() {
    fn shout(value: &Value) -> Value {
        match value {
            Value::Object(members) => {
                members.iter().map(|(key, value)| (key.to_uppercase(), shout(value))).collect()
            }
            Value::Array(elements) => elements.iter().map(shout).collect(),
            Value::String(text) if text.len() == 40 || text == "modify" => {
                text.to_uppercase().into()
            }
            Value::Number(number) => json!(number.as_f64()),
            other => other.clone(),
        }
    }
    let mut dump = case("modify");
    (dump["notes"], dump["tree_diff"][0]["score"]) = (Value::Null, Value::Null);
    assert_outcome(shout(&dump).to_string(), 1, &[]);
    assert_outcome(format!("{:#}", shout(&doctored())), 0, &["wrong-message 13:14"]);
}

#[test]
fn times_in_other_spellings() {
    // The author's time is Sun Oct 15 18:21:47 2023 -0700, by `git log --date=…`.
    for (time, code) in [
        ("2023-10-15T18:21:47-07:00", ""),
        ("2023-10-15 18:21:47 -0700", ""),
        ("2023-10-16T01:21:47Z", ""),
        ("2023-10-16t01:21:47.000+00:00", ""),
        ("2023-10-16 01:21:47 UTC", ""),
        ("2023-10-16T01:21:47", ""),
        ("Sun, 15 Oct 2023 18:21:47 -0700", ""),
        ("Mon, 16 Oct 2023 01:21:47 GMT", ""),
        ("SUN OCT 15 18:21:47 2023 -07:00", ""),
        ("Mon Oct 16 01:21:47 2023", ""),
        ("Mon Oct 16 01:21:47 2023 +0000", "wrong-time"),
        ("2023-10-16T02:21:47+01:00", "wrong-time"),
        ("2023-10-15T18:21:47Z", "wrong-time"),
        ("2023-10-15T18:21:47.5-07:00", "wrong-time"),
        ("Mon Oct 15 18:21:47 2023 -0700", "wrong-time"),
        ("Sun Oct 15 18:21:47 2023 -0660", "wrong-time"),
        ("Mon Oct 16 01:21:48 2023", "wrong-time"),
        ("Mon Oct 16 01:31:47 2023", "wrong-time"),
        ("Mon Oct 16 07:06:47 2023", "unknown-time-zone"),
        ("2023-10-15", "bad-value"),
        ("2023-10-15T18:21:17-07:00:30", "bad-value"),
        ("10/15/2023 18:21:47", "bad-value"),
        ("Sun Oct 15 18:21:47 2023 PDT", "bad-value"),
        ("Sun Oct 15 18:21:47 2023 -0700 junk", "bad-value"),
        ("Sun Oct 15 18:21:47:00 2023 -0700", "bad-value"),
    ] {
        let mut dump = case("root");
        dump["author"]["time"] = time.into();
        let expected: Vec<_> =
            (!code.is_empty()).then(|| format!("{code} /author/time")).into_iter().collect();
        assert_eq!(brief(&check(&dump)), expected, "{time}");
    }
}

#[test]
fn rfc_3339_is_gregorian_where_gitiles_is_julian() {
    let mut dump = case("time-last-julian");
    dump["author"]["time"] = "1582-10-14T23:00:00-01:00".into();
    assert_eq!(check(&dump).verdict, Verdict::Verified);
    dump["author"]["time"] = "1582-10-04T23:00:00-01:00".into();
    assert_eq!(check(&dump).verdict, Verdict::Mismatch);
}

#[test]
fn several_documents_in_one_file() {
    let (root, add, bad) = (case("root"), case("add"), doctored());
    assert_outcome(response("root") + &response("add"), 2, &[]);
    assert_outcome(
        format!("\u{feff}{}\u{feff}{}", response("root").trim_end(), response("add")),
        2,
        &[],
    );
    assert_outcome(format!("{root}{add}"), 2, &[]);
    let column = bad.to_string().find("\"doctored").unwrap() + 1;
    assert_outcome(format!("{root}\n\n{bad}\r\n{add}"), 2, &[&format!("wrong-message 3:{column}")]);
    assert_outcome(json!([root, add, response("merge")]).to_string(), 3, &[]);
    assert_outcome(format!("{:#}", json!([bad, add])), 1, &["wrong-message 14:16"]);
    assert_outcome(
        format!("{}\n{}\n", json!(response("root")), json!(bad.to_string())),
        1,
        &["wrong-message 2:1"],
    );
    for key in [
        "https://git.example.com/repo/+/main?format=JSON",
        "/repo/+/main",
        "repo/+/main",
        &case_id("root"),
    ] {
        for body in [root.clone(), response("root").into(), root.to_string().into()] {
            assert_outcome(format!(r#"{{"{key}": {body}, "other": {add}}}"#), 2, &[]);
        }
    }
}

#[test]
fn a_finding_in_a_map_names_its_key() {
    let map = json!({ "/repo/+/a": case("root"), "/repo/+/b": doctored().to_string(), "/repo/+/c": null, "/repo/+/d": "Not Found" });
    let report = check_bytes(EDGE_REPO, format!("{map:#}"), |_| {});
    assert_eq!(brief(&report), ["wrong-message /message", "unknown-document", "server-error"]);
    let keys: Vec<_> =
        report.findings.iter().map(|finding| finding.key.as_deref().unwrap()).collect();
    assert_eq!(keys, ["/repo/+/b", "/repo/+/c", "/repo/+/d"]);
}

#[test]
fn a_line_cut_anywhere_hides_no_other() {
    let (before, cut, after) = (line("root"), line("message-escapes"), line("add"));
    for end in (1..cut.len()).filter(|&end| cut.is_char_boundary(end)) {
        let report = check_bytes(
            EDGE_REPO,
            format!("{before}\n{}\n{after}\n{after}\n", &cut[..end]),
            |_| {},
        );
        assert_eq!(
            (report.summary.verified, brief(&report)),
            (3, vec!["cut-off".into()]),
            "{}",
            &cut[..end]
        );
        assert_eq!(report.findings[0].line, Some(2));
    }
}

#[test]
fn a_response_cut_anywhere_hides_no_other() {
    let cut = response("modify");
    for end in 1..cut.trim_end().len() {
        let alone = check_bytes(EDGE_REPO, &cut[..end], |_| {});
        assert_eq!(brief(&alone), ["cut-off"], "{}", &cut[..end]);
        let followed = check_bytes(EDGE_REPO, cut[..end].to_owned() + &response("add"), |_| {});
        assert_eq!(
            (followed.summary.verified, followed.summary.invalid),
            (1, 1),
            "{}",
            &cut[..end]
        );
    }
}

#[test]
fn a_broken_collection_is_invalid_and_its_members_are_still_checked() {
    let (root, add) = (line("root"), line("add"));
    assert_outcome(format!("[\n{root},\n{add}\n"), 2, &["cut-off 4:1"]);
    assert_outcome(format!("[\n{root},\n{}", &add[..50]), 1, &["cut-off 3:50"]);
    assert_outcome(format!("[\n{root}\n{add}\n]"), 2, &["broken-json 3:1"]);
    assert_outcome(format!("[\n{root},\n{add},\n]"), 2, &["broken-json 4:1"]);
    assert_outcome(format!("[\n  {},\n  {add}\n]", &root[..20]), 1, &["cut-off 2:22"]);
    assert_outcome(
        format!("{{\n  \"/a\": {}\n  \"/b\": {add}\n}}", &root[..20]),
        1,
        &["cut-off 2:28"],
    );
    assert_outcome(format!("{root}\nwarning: retrying\n{add}\n"), 2, &["unknown-document 2:1"]);
    assert_outcome(format!("{root}\n{{\"commit\": nope}}\n{add}\n"), 2, &["broken-json 2:13"]);
    assert_outcome(
        format!("{root} trailing"),
        1,
        &[&format!("unknown-document 1:{}", root.len() + 2)],
    );
}

#[test]
fn junk_is_named() {
    let no_bom: Vec<u8> = line("root").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1: Vec<u8> = response("encoding-latin-1").chars().map(|c| c as u8).collect();
    let junk: [(&[u8], &str, &str); 19] = [
        (b"", "empty-file", "empty"),
        (b" \r\n", "empty-file", "empty"),
        (b"[]", "empty-file", "empty"),
        (
            b"<!DOCTYPE html><html><title>abc - Git at Google</title></html>",
            "html-page",
            "an HTML page",
        ),
        (
            b"<html>\n<style>\nbody\n{\nmargin: 0\n}\n</style><h1>Sign in</h1>",
            "html-page",
            "HTML login page",
        ),
        (
            b"<html><title>Error 429 (Too Many Requests)</title>",
            "html-page",
            "HTML rate-limit page",
        ),
        (b"RESOURCE_EXHAUSTED: Resource has been exhausted", "server-error", "rate-limit"),
        (b"NOT_FOUND: Requested entity was not found", "server-error", "not-found"),
        (b"502 Bad Gateway", "server-error", "502 Bad Gateway"),
        (br#"{"error": {"code": 429, "message": "Slow down"}}"#, "server-error", "Slow down"),
        (
            br#"{"sha": "abc", "commit": {"message": "x"}, "parents": []}"#,
            "github-response",
            "GitHub",
        ),
        (br#"{"message": "Not Found", "documentation_url": "x"}"#, "github-response", "GitHub"),
        (b"HTTP/2 200\r\nserver: x\r\n", "unknown-document", "HTTP headers"),
        (b"# Dumps\n\nIf one is not found, fetch it.\n", "unknown-document", "text"),
        (b"\x89PNG\r\n\x1a\n\0\0", "unknown-document", "binary"),
        (br#"{"name": "package", "version": "1"}"#, "unknown-document", "other JSON"),
        (b"null", "unknown-document", "null"),
        (&no_bom, "unknown-document", "UTF-16"),
        (&latin_1, "broken-json", "not UTF-8"),
    ];
    for (content, code, words) in junk {
        let report = check_bytes(EDGE_REPO, content, |_| {});
        assert_eq!(
            (report.verdict, brief(&report)),
            (Verdict::Invalid, vec![code.into()]),
            "{}",
            content.escape_ascii()
        );
        assert!(report.findings[0].message.contains(words), "{}", report.findings[0].message);
    }
}

#[test]
fn malformed_documents_are_invalid_with_a_position() {
    let dump = response("modify");
    let id = case_id("modify");
    for (from, to, finding) in [
        ("\"message\"", "\"Message\": \"x\",\n  \"message\"", "repeated-key 19:14"),
        ("\"message\"", "\"message\": \"x\",\n  \"meſſage\"", "repeated-key 19:16"),
        ("\"old_mode\"", "\"old_mode\": 33188,\n\"old_mode\"", "repeated-key 24:13"),
        ("\"message\"", "\"a\": 1, \"A\": 2, \"message\"", "repeated-key 18:16"),
        ("\"message\"", "\"massage\"", "missing-key 2:1"),
        ("\"old_id\"", "\"id\"", "missing-key 20:5"),
        (&id, &id[..39], "bad-value 3:13"),
        (&id, &id.replace('c', "g"), "bad-value 3:13"),
        ("33188,", "\"33188\",", "bad-value 23:19"),
        ("33188,", "-1,", "bad-value 23:19"),
        ("33188,", "33188.5,", "bad-value 23:19"),
        ("33188,", "4295000484,", "bad-value 23:19"),
        ("\"modify\",", "\"edit\",", "bad-value 21:15"),
        ("\"modify\",", "\"modify\"", "broken-json 22:7"),
    ] {
        assert_outcome(dump.replacen(from, to, 1), 0, &[finding]);
    }
}

#[test]
fn an_unknown_key_is_one_warning_for_the_run() {
    let scratch = Scratch::new();
    for name in ["root", "add", "modify"] {
        let mut dump = case(name);
        (dump["fetched_at"], dump["author"]["fetched_at"]) = (1.into(), 2.into());
        scratch.write(format!("dumps/{name}"), dump.to_string());
    }
    let run = scratch.dumps("dumps").exits(0);
    assert_eq!((run.codes(), run.count("verified")), (vec!["unknown-key".into()], 3));
    assert_eq!(scratch.dumps("--deny unknown-key dumps").exits(1).count("mismatch"), 3);
}

#[test]
fn a_dump_without_its_changes_is_no_pass() {
    let mut dump = case("modify");
    dump.as_object_mut().unwrap().remove("tree_diff");
    assert_eq!(
        (check(&dump).verdict, brief(&check(&dump))),
        (Verdict::Unverifiable, vec!["no-tree-diff".into()])
    );
    assert_eq!(
        brief(&check(&json!({ "log": [case("add"), dump] }))),
        ["missing-key /log/1/tree_diff"]
    );
}

#[test]
fn a_dump_filed_under_another_commit() {
    let (own, other) = (case_id("modify"), case_id("add"));
    let scratch = Scratch::new();
    for (name, codes) in [
        (format!("{own}.json"), ""),
        (format!("{}-child-{other}", &own[..7]), ""),
        (format!("{other}/dump.json"), ""),
        (format!("{other}^.json"), ""),
        (format!("{}.json", "1234567890".repeat(4)), ""),
        (format!("{}.json", case("add")["tree"].as_str().unwrap()), ""),
        (format!("{}.json", &other[..6]), ""),
        (format!("{other}.json"), "misfiled"),
        (format!("repo%2F%2B%2F{}%3Fformat", other.to_uppercase()), "misfiled"),
        (format!("repo-{}.txt", &other[..7]), "filed-under-abbreviation"),
    ] {
        scratch.write(&name, response("modify"));
        let run = scratch.dumps(&format!("'{name}'")).exits((codes == "misfiled").into());
        assert_eq!(run.codes().join(" "), codes, "{name}");
    }
    // The name of a file of several documents says nothing of any one.
    scratch
        .write(format!("up-to-{other}"), response("modify") + &response("root"))
        .dumps("up-to-*")
        .exits(0);
    let map = json!({ format!("/repo/+/{other}?format=JSON"): case("modify"), format!("/repo/+/{own}"): case("modify") });
    assert_eq!(brief(&check(&map)), ["misfiled /commit"]);
}

#[test]
fn the_report_is_the_same_for_any_number_of_threads() {
    let scratch = Scratch::new();
    scratch.sh(
        "mkdir dumps; for f in $EDGE/commits/*; do sed 's/33188/33261/' $f > dumps/${f##*/}; done",
    );
    let [one, many] = ["1", "7"].map(|jobs| {
        scratch.dumps(&format!("--jobs {jobs} dumps $EDGE/text $EDGE/log")).exits(1).stdout
    });
    assert!(one == many);
}

#[test]
fn a_bad_line_does_not_hide_the_array_after_it() {
    let array = serde_json::json!([case("add"), case("delete")]);
    let report = check_bytes(EDGE_REPO, format!("// saved today\n{array:#}"), |_| {});
    assert_eq!((report.summary.verified, report.summary.invalid), (2, 1));
}

#[test]
fn a_map_from_ids_is_known_in_any_key_order() {
    let mut dump = case("add");
    let message = dump.as_object_mut().unwrap().remove("message").unwrap();
    let map =
        format!(r#"{{{}: {{"message": {message}, {}}}"#, dump["commit"], &dump.to_string()[1..]);
    assert_eq!(check_bytes(EDGE_REPO, map, |_| {}).summary.verified, 1);
}

#[test]
fn a_branch_whose_name_starts_with_a_plus_is_no_url() {
    let refs = serde_json::json!({"+x": {"value": case("add")["commit"]}});
    assert_eq!(
        check_bytes(EDGE_REPO, refs.to_string(), |_| {}).findings[0].code.name(),
        "ref-not-fetched"
    );
}

#[test]
fn a_damaged_document_with_the_key_error_is_no_server_error() {
    let scratch = Scratch::new();
    for (document, code) in [
        (format!(r#"{{"commit": "{}", "error": "none"}}"#, case_id("add")), "missing-key"),
        // A branch of that name.
        (r#"{"error": {"value": "97b7"}}"#.into(), "bad-value"),
    ] {
        scratch.write("damaged.json", document);
        let run = scratch.dumps("--allow server-error damaged.json $EDGE/commits/root.json");
        assert_eq!(run.exits(2).codes(), [code]);
    }
}
