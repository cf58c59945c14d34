//! Changing one claim of a genuine response always gives a failure that points at it.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

/// Keys whose values the manual names as no claim, wherever they stand.
const UNCLAIMED: &str = "node_id _links comment_count verified reason verified_at signer protected
    merged username distinct pusher public push_id object_kind compare_timeout compare_same_ref page
    required_approvals enable_status_check user_can_push user_can_merge last_commit_sha
    effective_branch_protection_name last_committer_date last_author_date";

fn is_claim(document: &Value, pointer: &str) -> bool {
    let steps: Vec<_> = pointer.split('/').skip(1).collect();
    let holder = |up: usize| {
        let end = pointer.rmatch_indices('/').nth(up - 1).map_or(0, |(at, _)| at);
        document.pointer(&pointer[..end]).unwrap()
    };
    let is_unclaimed =
        |key: &&str| key.ends_with("url") || UNCLAIMED.split_whitespace().any(|it| it == *key);
    !steps.iter().any(is_unclaimed)
        && match steps[..] {
            // The accounts beside a commit.
            [.., "author" | "committer", _] => holder(1).get("login").is_none(),
            [.., "tree", "created"] | [.., "parents", _, "created"] => false,
            ["id" | "type"] => document.get("payload").is_none(),
            [.., "ref"] => document.get("object").is_some(),
            // Gitea's own is that of a page.
            ["truncated"] => document.get("page").is_none(),
            _ => true,
        }
}

/// The pointer to each string, number and boolean.
fn leaves(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::Array(list) => {
            (0..).zip(list).for_each(|(n, it)| leaves(it, format!("{at}/{n}"), all))
        }
        Value::Object(map) => {
            map.iter().for_each(|(key, it)| leaves(it, format!("{at}/{key}"), all))
        }
        _ => all.push(at),
    }
}

/// Another value of the same form.
fn changed(value: &Value, choice: Index) -> Value {
    let text = match value {
        Value::Bool(value) => return (!value).into(),
        Value::Number(number) => {
            return (number.as_u64().unwrap() + 1 + choice.index(3) as u64).into();
        }
        other => other.as_str().unwrap(),
    };
    for words in [
        ["added", "removed", "modified"],
        ["commit", "tree", "blob"],
        ["ahead", "behind", "diverged"],
        ["file", "dir", "symlink"],
        ["100644", "100755", "120000"],
    ] {
        if let Some(at) = words.iter().position(|word| *word == text) {
            return words[(at + 1 + choice.index(2)) % 3].into();
        }
    }
    // What follows `@@` in a patch is a comment, and a time ends in zeros that it does not need.
    let mut range = 0..text.len();
    if text.starts_with("@@") {
        range.start = text.rfind("@@").and_then(|at| Some(at + text[at..].find('\n')?)).unwrap();
        range.end = text[range.start..].find("\n\\").map_or(text.len(), |at| range.start + at);
    } else if text.get(10..11) == Some("T") && text.get(13..14) == Some(":") {
        range = 18..19;
    }
    let places: Vec<_> = range.filter(|&at| text.as_bytes()[at].is_ascii_alphanumeric()).collect();
    if places.is_empty() {
        return format!("{text}x").into();
    }
    let at = *choice.get(&places);
    format!("{}{}{}", &text[..at], if &text[at..=at] == "1" { 2 } else { 1 }, &text[at + 1..])
        .into()
}

/// Whether a finding at `found` leads a reader to `changed`: it is there, or at the object or list
/// that holds it, or at a value beside it that now disagrees.
fn points_at(found: &str, changed: &str) -> bool {
    let holder =
        |pointer: &str| pointer.rsplit_once('/').map_or("", |(holder, _)| holder).to_owned();
    let key = changed.rsplit('/').next().unwrap();
    let is_one_of_two =
        ["new_file", "renamed_file", "deleted_file", "encoding", "new_path", "name", "path"]
            .contains(&key);
    found == changed
        // Entries of several directories are a list of documents.
        || found == "/path" && key == "path"
        || changed.contains("/parents/") && found == holder(changed)
        || is_one_of_two && (found == holder(changed) || holder(found) == holder(changed))
}

fn assert_each_claim_is_checked(server: &str) {
    // Each claim of each kind of document, with all the places where it stands.
    let mut claims: BTreeMap<String, Vec<(String, std::rc::Rc<Value>, String)>> = BTreeMap::new();
    for file in std::fs::read_dir(format!("{FORGES}/{server}")).unwrap() {
        let file = format!("{server}/{}", file.unwrap().path().file_stem().unwrap().display());
        for (url, response) in responses(&file) {
            let is_one_document = url.contains("/diff") || url.contains("/contents");
            let documents = match response {
                Value::Array(list) if !is_one_document => list,
                other => vec![other],
            };
            for document in documents.into_iter().map(std::rc::Rc::new) {
                if document["type"] == "WatchEvent" {
                    continue;
                }
                let mut pointers = Vec::new();
                leaves(&document, String::new(), &mut pointers);
                let keys = document.as_object().map(|it| Vec::from_iter(it.keys()));
                for pointer in pointers.into_iter().filter(|it| is_claim(&document, it)) {
                    let claim = pointer.replace(|c: char| c.is_ascii_digit(), "");
                    let place = (url.clone(), document.clone(), pointer);
                    claims.entry(format!("{file} {keys:?} {claim}")).or_default().push(place);
                }
            }
        }
    }
    assert!(claims.len() > 80, "{}", claims.len());

    let (mut runner, mut escapes) = (TestRunner::new(seeded(1)), Vec::new());
    for places in claims.values().flat_map(|places| [places; 4]) {
        let (place, choice) = any::<(Index, Index)>().new_tree(&mut runner).unwrap().current();
        let (url, document, pointer) = place.get(places);
        let mut document = Value::clone(document);
        let value = document.pointer_mut(pointer).unwrap();
        *value = changed(value, choice);
        let (value, report) = (value.clone(), check_at(url, &document));
        let mut failures = report.findings.iter().filter(|finding| finding.fails());
        if !failures.any(|it| points_at(it.pointer.as_deref().unwrap_or_default(), pointer)) {
            escapes.push(format!(
                "{url} {pointer} = {:.60}: {:?}",
                value.to_string(),
                brief(&report)
            ));
        }
    }
    assert!(escapes.is_empty(), "{}", escapes.join("\n"));
}

#[test]
fn github() {
    assert_each_claim_is_checked("github");
}

#[test]
fn gitlab() {
    assert_each_claim_is_checked("gitlab");
}

#[test]
fn gitea() {
    assert_each_claim_is_checked("gitea");
}
