//! Junk hides no document, and no waiver of it passes one that was not checked.

use git_crosscheck::{Code, Report, Verdict};
use serde_json::{Value, json};

use crate::support::*;

const JUNK: [&str; 6] = [
    "RESOURCE_EXHAUSTED: quota",
    "<html><body>Sign in</body></html>",
    "<html>\n<script>f({\"a\": 1})</script>\n</html>",
    "{\"commit\": nope}",
    "{\"error\": \"slow down\"}",
    "\"Not Found\"",
];

fn false_dump() -> Value {
    let mut dump = case("modify");
    dump["message"] = "false\n".into();
    dump
}

/// One false document of each kind that is checked.
fn false_documents() -> [Value; 5] {
    let (commit, tree) = (case_id("modify"), case("modify")["tree"].clone());
    let entry = &case("modify")["tree_diff"][0];
    [
        false_dump(),
        json!({"log": [false_dump()]}),
        json!({"id": tree, "entries": []}),
        json!({"id": entry["old_id"], "repo": "r", "revision": commit, "path": entry["new_path"]}),
        json!({"refs/heads/main": {"value": commit, "peeled": tree}}),
    ]
}

/// Checks `content` with every code allowed that is about an input's form.
fn check_leniently(content: impl AsRef<[u8]>) -> Report {
    check_bytes(EDGE_REPO, content, |options| {
        let is_about_form = |code: &Code| code.class() == git_crosscheck::Class::Invalid;
        options.policy.allow = Code::ALL.iter().copied().filter(is_about_form).collect();
        options.policy.allow.push(Code::UnsupportedDocument);
    })
}

fn has_remainder(report: &Report) -> bool {
    report.findings.iter().any(|finding| finding.code == Code::UnreadRemainder)
}

/// `members` in each kind of run, array and map.
fn layouts(members: &[&str]) -> Vec<String> {
    let keyed = members.iter().enumerate().map(|(at, member)| format!("\"/r/{at}\": {member}"));
    let keyed: Vec<_> = keyed.collect();
    let mut layouts = Vec::from(["\n", "", " "].map(|between| members.join(between)));
    for blank in ["", "\n", "\n  "] {
        let (comma, end) = (format!(",{blank}"), blank.trim_end_matches(' '));
        layouts.push(format!("[{blank}{}{end}]", members.join(&comma)));
        layouts.push(format!("{{{blank}{}{end}}}", keyed.join(&comma)));
    }
    layouts
}

#[test]
fn the_documents_around_junk_are_checked() {
    let (good, bad) = (case("add").to_string(), false_dump().to_string());
    for junk in JUNK {
        for members in [[junk, &good, &bad], [&good, junk, &bad], [&good, &bad, junk]] {
            for text in layouts(&members) {
                let report = check_leniently(&text);
                let summary = &report.summary;
                assert_eq!((summary.verified, summary.mismatch), (1, 1), "{text}");
                assert!(!has_remainder(&report), "{text}");
            }
        }
    }
}

#[test]
fn a_document_after_one_cut_anywhere_is_checked_or_fails_the_run() {
    let (good, cut) = (case("add").to_string(), case("modify").to_string());
    let bad = false_dump().to_string();
    let wrapped = |text: &str| json!(format!(")]}}'\n{text}")).to_string();
    for (cut, bad) in [(&cut, &bad), (&wrapped(&cut), &wrapped(&bad)), (&wrapped(&cut), &bad)] {
        // Each place near a quote or a bracket differs; those inside a long string are alike.
        let is_telling = |end: &usize| !cut.as_bytes()[end - 1].is_ascii_alphanumeric();
        for end in (1..cut.len()).filter(is_telling) {
            for text in layouts(&[&good, &cut[..end], bad]) {
                let report = check_leniently(&text);
                // After `[` a dump looks like an entry of a log, and after `\` its string goes on.
                let is_absorbed = cut[..end].ends_with(['[', '\\']) && has_remainder(&report);
                assert!(
                    report.summary.mismatch == 1 || is_absorbed,
                    "{text}\n{:?}",
                    brief(&report)
                );
            }
        }
    }
}

#[test]
fn a_document_inside_something_else_fails_the_run() {
    for bad in false_documents() {
        let escaped = bad.to_string().replace('"', "&quot;");
        for text in [
            format!("<html><pre>{bad}</pre></html>"),
            format!("<html><pre>{escaped}</pre></html>"),
            format!("502 Bad Gateway: {bad}"),
            format!("[[{bad}]]"),
            json!({"status": 200, "body": bad}).to_string(),
            json!({"error": "late", "body": bad.to_string()}).to_string(),
            json!({"clone_url": "x", "head": bad}).to_string(),
            format!("{{\"log\": [{bad}, {{\"comm"),
            bad.to_string().chars().flat_map(|c| [c, '\0']).collect(),
        ] {
            let report = check_leniently(format!("{}\n{text}", case("add")));
            assert!(report.summary.mismatch == 1 || has_remainder(&report), "{text}");
            assert_ne!(report.verdict, Verdict::Verified, "{text}");
        }
    }
}

#[test]
fn a_cut_off_log_is_one_finding() {
    let log = format!("{:#}", json!({"log": [case("add"), case("modify"), case("root")]}));
    assert_eq!(brief(&check_bytes(EDGE_REPO, &log[..log.len() - 50], |_| {})), ["cut-off"]);
}

#[test]
fn allowing_a_malformed_dump_waives_it_but_not_the_other_entries_of_its_log() {
    let dump = case("modify").to_string();
    for (from, to) in [
        ("33188", "\"33188\""),
        ("\"email\"", "\"mail\""),
        ("\"message\"", "\"a\":1,\"a\":2,\"message\""),
        ("\"message\"", &format!("\"a\":{}{},\"message\"", "[".repeat(200), "]".repeat(200))),
    ] {
        let malformed = dump.replacen(from, to, 1);
        let alone = check_leniently(format!("{}\n{malformed}", case("add")));
        assert_eq!((alone.verdict, alone.summary.waived), (Verdict::Verified, 1), "{to}");
        let log = format!("{}\n{{\"log\": [{malformed}, {}]}}", case("add"), false_dump());
        assert_ne!(check_leniently(log).verdict, Verdict::Verified, "{to}");
    }
}

#[test]
fn allowing_an_oversized_document_does_not_pass_the_rest() {
    let text = format!("{}\n\"{}\"\n{}", case("add"), "x".repeat(1 << 20), false_dump());
    let report = check_bytes(EDGE_REPO, text, |options| {
        options.max_document_size = 1 << 16;
        options.policy.allow = vec![Code::LimitExceeded];
    });
    assert_eq!((report.verdict, has_remainder(&report)), (Verdict::Invalid, true));
}

#[test]
fn an_added_key_does_not_change_a_documents_kind() {
    let added = [
        r#""clone_url": "x""#,
        r#""Regions": []"#,
        r#""error": "x""#,
        r#""error": {"message": "x"}"#,
        r#""sha": "x""#,
        r#""node_id": "x""#,
        r#""documentation_url": "x""#,
        r#""fetched:at": 1"#,
        r#""https://example.com/r": {"status": 200}"#,
        r#""meta": {"author": "x"}"#,
        r#""raw": ")]}'""#,
        r#""commit": "x""#,
        r#""log": []"#,
        r#""entries": []"#,
    ];
    for bad in false_documents() {
        let text = bad.to_string();
        let members = &text[1..text.len() - 1];
        let is_new = |added: &&str| bad.get(added.split('"').nth(1).unwrap()).is_none();
        for added in added.into_iter().filter(is_new) {
            for text in [format!("{{{added}, {members}}}"), format!("{{{members}, {added}}}")] {
                for text in [format!("{text}\n{}", case("add")), text] {
                    let report = check_leniently(&text);
                    assert_eq!(report.summary.mismatch, 1, "{text}\n{:?}", brief(&report));
                }
            }
        }
    }
}

#[test]
fn a_document_that_a_long_added_value_makes_a_map_fails_the_run() {
    for bad in false_documents() {
        let text = format!("{{\"a:b\": \"{}\", {}", "x ".repeat(5000), &bad.to_string()[1..]);
        assert!(has_remainder(&check_leniently(format!("{}\n{text}", case("add")))), "{bad}");
    }
}

#[test]
fn a_repair_replaces_only_the_junk() {
    let (cut, good) = (case("modify"), case("add"));
    let head = format!("{{\"commit\": {}, \"tr", cut["commit"]);
    for blank in ["", "\n"] {
        let scratch = Scratch::new();
        scratch.write("in.json", format!("[{blank}{head},{blank}{good},\n{head}\n]"));
        scratch.dumps("--repair-to copy in.json").exits(0);
        assert_eq!(parse_response(&scratch.read("copy/in.json")), json!([cut, good, cut]));
    }
}

#[test]
fn a_comment_or_a_fence_around_a_document_is_named() {
    for (line, cause) in [("// exported", "a comment"), ("```json", "Markdown")] {
        let report = check_bytes(EDGE_REPO, format!("{line}\n{}", case("add")), |_| {});
        assert_eq!((report.summary.invalid, report.summary.verified), (1, 1));
        assert!(report.findings[0].message.contains(cause), "{line}");
    }
}
