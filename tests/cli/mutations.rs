//! Changes one claim in a genuine response, and expects a failure that points at it.

use std::sync::LazyLock;

use git_crosscheck::{Class, Report, Verdict};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::support::*;

/// The responses in these directories that verify, but for a few that are very long.
fn genuine(directories: &[&str]) -> Vec<Value> {
    let texts = directories
        .iter()
        .flat_map(|directory| edge_files(directory))
        .map(|path| std::fs::read_to_string(path).unwrap());
    let documents = texts.filter(|text| text.len() < 20_000).map(|text| parse_response(&text));
    documents.filter(|document| check(document).verdict == Verdict::Verified).collect()
}

static COMMITS: LazyLock<Vec<Value>> = LazyLock::new(|| genuine(&["commits"]));

/// The pointer to each claim in `value`.
fn claims(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Array(elements) => elements
            .iter()
            .enumerate()
            .for_each(|(index, element)| claims(element, format!("{at}/{index}"), found)),
        Value::Object(members) => {
            for (key, member) in members
                .iter()
                .filter(|(key, _)| !["repo", "previous", "next"].contains(&key.as_str()))
            {
                claims(member, format!("{at}/{}", key.replace('/', "~1")), found);
            }
        }
        _ => found.push(at),
    }
}

/// Another value of the same form, so that the document is still well formed.
fn changed(key: &str, value: &Value, choice: Index) -> Value {
    let other = |options: &[Value]| {
        (*choice.get(&options.iter().filter(|option| *option != value).collect::<Vec<_>>())).clone()
    };
    let with_digit_changed = |text: &str, at: usize| {
        format!("{}{}{}", &text[..at], if &text[at..=at] == "1" { 2 } else { 1 }, &text[at + 1..])
    };
    match (key, value) {
        ("mode" | "old_mode" | "new_mode", _) => {
            other(&[0, 16384, 33188, 33261, 33204, 40960, 57344, 100_644].map(Value::from))
        }
        (_, Value::Number(number)) => {
            json!(number.as_u64().unwrap() + choice.get(&[1u64, 2, 1000]))
        }
        ("type", kind) if ["blob", "tree", "commit"].contains(&kind.as_str().unwrap()) => {
            other(&["blob", "tree", "commit"].map(Value::from))
        }
        ("type", _) => other(&["add", "delete", "modify", "rename", "copy"].map(Value::from)),
        ("time", Value::String(time)) => {
            let digits: Vec<_> =
                time.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).collect();
            with_digit_changed(time, *choice.get(&digits)).into()
        }
        (_, Value::String(id))
            if id.len() == 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit()) =>
        {
            with_digit_changed(id, choice.index(40)).into()
        }
        (_, Value::String(text)) => other(
            &[format!("{text}!"), format!("{text} "), format!("!{text}"), format!("{text}\n")]
                .map(Value::from),
        ),
        _ => unreachable!("Gitiles writes no {value}"),
    }
}

fn failures(report: &Report) -> Vec<&str> {
    report
        .findings
        .iter()
        .filter(|finding| finding.fails())
        .map(|finding| finding.pointer.as_deref().unwrap())
        .collect()
}

fn change_one_claim(documents: &[Value], [document, claim, choice]: [Index; 3]) {
    let mut document = document.get(documents).clone();
    let mut pointers = Vec::new();
    claims(&document, String::new(), &mut pointers);
    let pointer = claim.get(&pointers);
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let value = document.pointer_mut(pointer).unwrap();
    let was = value.clone();
    *value = changed(key, value, choice);

    let report = check(&document);
    let context = format!("{pointer} was {was} in {document:#}\n{:#?}", brief(&report));
    // Of a rename and a copy that claim one source, either may be the false one.
    if key == "type" && (was == "copy" || document.pointer(pointer).unwrap() == "copy") {
        assert!(
            matches!(failures(&report)[..], [found, ..] if found.starts_with(parent.rsplit_once('/').unwrap().0)),
            "{context}"
        );
    } else {
        assert_eq!(failures(&report), [pointer], "{context}");
    }
    let can_be_undecided = ["commit", "notes", "revision", "value", "target"].contains(&key)
        || pointer == "/id"
        || document["revision"] == "refs/heads/main";
    assert!(report.verdict == Verdict::Mismatch || can_be_undecided, "{context}");
}

/// A commit dump with an entry that `fits`, and that entry's index.
fn with_entry(fits: impl Fn(&Value) -> bool, choice: Index) -> (Value, usize) {
    let entries = COMMITS.iter().flat_map(|dump| {
        dump["tree_diff"]
            .as_array()
            .unwrap()
            .iter()
            .enumerate()
            .map(move |(index, entry)| (dump, index, entry))
    });
    let fitting: Vec<_> = entries.filter(|(.., entry)| fits(entry)).collect();
    let (dump, index, _) = choice.get(&fitting);
    ((*dump).clone(), *index)
}

fn entries(dump: &mut Value) -> &mut Vec<Value> {
    dump["tree_diff"].as_array_mut().unwrap()
}

/// `entry` as a delete or an add of one of its sides.
fn half(entry: &Value, kind: &str) -> Value {
    let mut half = entry.clone();
    let absent = if kind == "add" { "old" } else { "new" };
    half["type"] = kind.into();
    half[format!("{absent}_id")] = "0".repeat(40).into();
    half[format!("{absent}_mode")] = 0.into();
    half[format!("{absent}_path")] = "/dev/null".into();
    half.as_object_mut().unwrap().remove("score");
    half
}

#[track_caller]
fn assert_mismatch_within(dump: &Value, pointers: &[String]) -> Report {
    let report = check(dump);
    let is_pointed_at = |found: &&str| {
        pointers.iter().any(|pointer| found == pointer || found.starts_with(&format!("{pointer}/")))
    };
    assert!(
        report.verdict == Verdict::Mismatch && failures(&report).iter().any(is_pointed_at),
        "{pointers:?} in {dump:#}\n{:#?}",
        brief(&report)
    );
    report
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_changed_field_of_a_commit(choices: [Index; 3]) {
        change_one_claim(&COMMITS, choices);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_changed_field_of_a_log(choices: [Index; 3]) {
        static LOGS: LazyLock<Vec<Value>> = LazyLock::new(|| genuine(&["log"]).into_iter().filter(|log| log["log"][0]["author"]["time"].as_str().unwrap().len() > 24).collect());
        change_one_claim(&LOGS, choices);
    }

    #[test]
    fn a_changed_field_of_a_tree(choices: [Index; 3]) {
        static TREES: LazyLock<Vec<Value>> = LazyLock::new(|| genuine(&["tree"]));
        change_one_claim(&TREES, choices);
    }

    #[test]
    fn a_changed_field_of_a_file(choices: [Index; 3]) {
        static FILES: LazyLock<Vec<Value>> = LazyLock::new(|| genuine(&["file"]));
        change_one_claim(&FILES, choices);
    }

    #[test]
    fn a_changed_field_of_a_ref(choices: [Index; 3]) {
        static REFS: LazyLock<Vec<Value>> = LazyLock::new(|| genuine(&["refs"]));
        change_one_claim(&REFS, choices);
    }

    #[test]
    fn a_dropped_entry(choice: Index) {
        let (mut dump, index) = with_entry(|_| true, choice);
        let dropped = entries(&mut dump).remove(index);
        let report = assert_mismatch_within(&dump, &["/tree_diff".into()]);
        let path = &dropped[if dropped["type"] == "delete" { "old_path" } else { "new_path" }];
        prop_assert!(report.findings.iter().any(|finding| finding.code.name() == "missing-change" && finding.path.as_deref() == path.as_str()));
    }

    #[test]
    fn a_repeated_entry(choice: Index) {
        let (mut dump, index) = with_entry(|_| true, choice);
        let entry = dump["tree_diff"][index].clone();
        entries(&mut dump).push(entry);
        prop_assert_eq!(brief(&check(&dump)), [format!("repeated-change /tree_diff/{}", entries(&mut dump).len() - 1)]);
    }

    #[test]
    fn an_entry_of_another_commit(choice: Index, other: Index) {
        let (donor, index) = with_entry(|_| true, choice);
        let mut dump = other.get(&COMMITS).clone();
        entries(&mut dump).push(donor["tree_diff"][index].clone());
        let pointer = format!("/tree_diff/{}", entries(&mut dump).len() - 1);
        assert_mismatch_within(&dump, &[pointer]);
    }

    #[test]
    fn an_exact_rename_split_in_two(choice: Index) {
        let is_exact = |entry: &Value| entry["type"] == "rename" && entry["old_id"] == entry["new_id"] && entry["old_mode"] == entry["new_mode"];
        let (mut dump, index) = with_entry(is_exact, choice);
        let rename = dump["tree_diff"][index].clone();
        entries(&mut dump).splice(index..=index, [half(&rename, "add"), half(&rename, "delete")]);
        prop_assert!(brief(&check(&dump)).contains(&format!("unpaired-rename /tree_diff/{index}/type")), "{dump:#}");
    }

    #[test]
    fn unlike_files_paired(choice: Index, score in 60..=100u32) {
        // JGit left these apart, and no older one would have paired them.
        let unlike = ["score-59", "name-59", "size-59", "score-empty-file", "block-shifted", "similar-symlinks", "exact-other-kind", "kind-same-id", "kind-file-to-directory"];
        let mut dump = case(unlike[choice.index(unlike.len())]);
        let list = entries(&mut dump);
        let delete = list.remove(list.iter().position(|entry| entry["type"] == "delete").unwrap());
        for key in ["old_id", "old_mode", "old_path"] {
            list[0][key] = delete[key].clone();
        }
        (list[0]["type"], list[0]["score"]) = ("rename".into(), score.into());
        prop_assert_eq!(brief(&check(&dump)), ["impossible-rename /tree_diff/0"]);
    }

    #[test]
    fn an_inexact_rename_split_in_two_is_what_some_servers_write(choice: Index) {
        let (mut dump, index) = with_entry(|entry| entry["type"] == "rename" && entry["old_id"] != entry["new_id"], choice);
        prop_assume!(!entries(&mut dump).iter().any(|entry| entry["type"] == "copy"));
        let rename = dump["tree_diff"][index].clone();
        entries(&mut dump).splice(index..=index, [half(&rename, "add"), half(&rename, "delete")]);
        prop_assert_eq!(check(&dump).verdict, Verdict::Verified);
        let strict = check_bytes(EDGE_REPO, dump.to_string(), |options| options.strict = true);
        prop_assert_eq!(brief(&strict), [format!("wrong-pairing /tree_diff/{index}")]);
    }

    #[test]
    fn a_dropped_or_repeated_tree_entry(tree: Index, entry: Index, repeat: bool) {
        static TREES: LazyLock<Vec<Value>> = LazyLock::new(|| genuine(&["tree"]).into_iter().filter(|tree| tree["entries"].as_array().unwrap().len() > 1).collect());
        let mut tree = tree.get(&TREES).clone();
        let list = tree["entries"].as_array_mut().unwrap();
        let (index, len) = (entry.index(list.len()), list.len());
        if repeat { list.push(list[index].clone()) } else { drop(list.remove(index)) }
        let report = check(&tree);
        let mismatches: Vec<_> = brief(&report).into_iter().zip(&report.findings).filter(|(_, finding)| finding.class == Class::Mismatch).map(|(brief, _)| brief).collect();
        prop_assert_eq!(mismatches, [if repeat { format!("invented-entry /entries/{len}") } else { "missing-entry /entries".into() }], "{:#}", tree);
    }
}
