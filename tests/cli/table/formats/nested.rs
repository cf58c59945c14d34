//! `--at`, which finds rows inside JSON documents.

use super::*;

/// `$a` and `$b` are true rows, and `$x` is a false one.
fn check_at(scratch: &Scratch, document: &str, flags: &str) -> Run {
    scratch.table(&format!(
        r#"row() {{ printf '{{"sha": "%s", "subject": "%s"}}' $(id $1) $2; }}
        a=$(row tip Tip) b=$(row other Other) x=$(row other Tip)
        cat >t <<END
{document}
END
        check {flags}"#
    ))
}

#[test]
fn each_object_at_the_pointer_is_a_row() {
    let scratch = history();
    for (document, pointer) in [
        (r#"{"title": "x", "commits": [$a, $b]}"#, "/commits/*"),
        (r#"{"commits": [$a, $b]}"#, "/commits"),
        (r#"{"score": NaN, "commits": [$a, $b], "least": -Infinity}"#, "/commits"),
        ("{\"commits\": [$a]}\n{\"commits\": []}\n{\"commits\": [$b]}", "/commits/*"),
        (r#"[{"commits": [$a]}, {"commits": [$b]}]"#, "/*/commits/*"),
        (
            r#"{"data": {"edges": [{"node": $a}, {"node": null}, {}, {"node": $b}]}}"#,
            "/data/edges/*/node",
        ),
        (r#"{"a/b": {"one": $a, "two": $b}}"#, "/a~1b/*"),
    ] {
        let run = check_at(&scratch, document, &format!("--at '{pointer}'"));
        assert_eq!(run.exits(0).count("verified"), 2, "{document}");
    }
    let run = check_at(&scratch, "{\"c\": [\n$a,\n\n$x\n]}", "--at '/c/*'").exits(1);
    assert_eq!(
        (cells(&run), run.each("line")),
        (vec!["wrong-message 2 subject".into()], vec!["4".into()])
    );
}

#[test]
fn a_single_value_is_a_row_under_its_key() {
    let document = r#"{"affected": [{"ranges": [{"events": [{"introduced": "0"}, {"fixed": "$(id tip)"}]}]}, {}]}"#;
    let flags = "--at '/affected/*/ranges/*/events/*/fixed' --column commit=fixed";
    assert_eq!(check_at(&history(), document, flags).exits(0).count("verified"), 1);
}

#[test]
fn a_document_that_may_hide_rows_fails() {
    let scratch = history();
    for (second, code) in [
        (r#"{"errors": []}"#, "bad-row"),
        (r#"{"c": null}"#, "bad-row"),
        (r#"{"c": "text"}"#, "bad-row"),
        (r#"{"c": [$x], "c": [$a]}"#, "repeated-key"),
        (r#"{"c": [$a, $x"#, "cut-off"),
    ] {
        let document = format!("{{\"c\": [$a]}}\n{second}");
        assert_eq!(check_at(&scratch, &document, "--at '/c/*'").exits(2).codes(), [code]);
        let waived = check_at(&scratch, &document, &format!("--at '/c/*' --allow {code}"));
        assert!(waived.exits(2).codes().contains(&"unread-remainder".into()));
    }
    assert_eq!(check_at(&scratch, "sha\n$(id tip)", "--at /c").exits(2).codes(), ["bad-column"]);
    let unflagged = check_at(&scratch, r#"{"c": [$a, $b]}"#, "").exits(2);
    assert!(unflagged.each("hint")[0].ends_with("--at '/c/*'"), "{unflagged:#?}");
}
