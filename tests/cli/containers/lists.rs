//! What is one document stays one, whatever it holds and in whatever order its keys come.

use serde_json::{Value, json};

use super::{response, responses};
use crate::support::*;

/// The text of `object` with `key` first.
fn led_by(object: &Value, key: &str) -> String {
    let mut rest = object.as_object().unwrap().clone();
    let first = rest.remove(key).unwrap();
    format!("{{{}: {first}, {}", json!(key), &json!(rest).to_string()[1..])
}

#[test]
fn any_key_of_a_response_may_come_first() {
    for file in [
        "github/comparisons",
        "github/objects",
        "github/pushes",
        "gitea/refs",
        "gitlab/comparisons",
    ] {
        for document in responses(file).values().filter(|document| document.is_object()) {
            let expected = brief(&check(document));
            for key in document.as_object().unwrap().keys() {
                // The second is too long to be read in one go.
                for padding in [0, 300_000] {
                    let text = led_by(document, key);
                    let text = format!("{}{}}}", &text[..text.len() - 1], " ".repeat(padding));
                    let report = check_bytes(EDGE_REPO, text, |_| {});
                    assert_eq!(
                        (brief(&report), report.summary.documents),
                        (expected.clone(), 1),
                        "{key}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_list_with_a_hole_is_a_mismatch_whatever_its_entries_start_with() {
    let id = case_id("root");
    for list in
        [response("github/contents", "/src"), response("gitlab/diffs", &format!("{id}/diff"))]
    {
        let entries = list.as_array().unwrap();
        for own in [json!({"by": "me"}), json!("{{name}}"), json!("x".repeat(300_000))] {
            let with_own = |entry: &Value| format!("{{\"own\": {own}, {}", &entry.to_string()[1..]);
            let name = if entries[0].get("diff").is_some() { &id } else { "directory" };
            for (skipped, status) in [(usize::MAX, 0), (1, 1)] {
                let kept = entries.iter().enumerate().filter(|(at, _)| *at != skipped);
                let text = Vec::from_iter(kept.map(|(_, entry)| with_own(entry))).join(",");
                let run = Scratch::new().write(name, format!("[{text}]")).dumps(name).exits(status);
                assert_eq!(run.count("documents"), 1);
            }
        }
    }
}
