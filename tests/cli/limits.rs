//! Input past a limit is refused by name. The slow and large cases are in `scripts/stress.py`.

use serde_json::json;

use crate::support::{EDGE_REPO, Scratch, brief, case, check, check_bytes};

#[track_caller]
fn assert_refused(content: String, max_size: usize, limit: &str) {
    let report = check_bytes(EDGE_REPO, content, |options| options.max_document_size = max_size);
    assert_eq!(brief(&report), ["limit-exceeded"]);
    assert!(report.findings[0].message.contains(limit), "{}", report.findings[0].message);
}

#[test]
fn each_limit_on_a_document_is_named() {
    let log_of = |value: &str, count| format!(r#"{{"log":[{}0]}}"#, value.repeat(count));
    assert_refused(log_of("[", 100_000), 1 << 20, "128 levels");
    assert_refused("y".repeat(1 << 20), 1 << 19, "512 KiB");
    assert_refused(" ".repeat(1 << 20), 1 << 19, "512 KiB");
    assert_refused(log_of("[0],", 150_000), 512 << 20, "values for one of its size");
    assert_refused(log_of(r#"["0123456789abcdefghij"],"#, 150_000), 4 << 20, "262,144 values");
    assert_refused(log_of(r#""0123456789","#, 300_000), 32 << 20, "members in one array");
    assert_refused(format!(r#"{{"log":[],"{}":0}}"#, "k".repeat(70_000)), 1 << 20, "64 KiB");
}

#[test]
fn the_densest_genuine_documents_are_within_the_limit_on_values() {
    let id = "1".repeat(40);
    let entries = vec![json!({"mode": 33188, "type": "blob", "id": id, "name": "a"}); 40_000];
    let tree = json!({"id": id, "entries": entries}).to_string();
    let report = check_bytes(EDGE_REPO, tree, |_| {});
    assert_eq!(report.summary.unverifiable, 1, "{:?}", brief(&report));
}

#[test]
fn a_flood_of_unknown_keys_is_a_hundred_warnings_and_hides_no_repeat() {
    let mut dump = case("add");
    (0..1000).for_each(|number| dump[format!("k{number}")] = 0.into());
    let report = check(&dump);
    assert_eq!((report.findings.len(), report.summary.verified), (100, 1));
    dump["K999"] = 0.into();
    assert_eq!(check(&dump).findings[0].code.name(), "repeated-key");
}

#[test]
fn several_large_documents_are_all_checked_by_many_threads() {
    let scratch = Scratch::new();
    let padded = case("add").to_string().replacen(',', &format!(",{}", " ".repeat(5 << 20)), 1);
    for name in ["d/a", "d/b", "d/c"] {
        scratch.write(name, padded.repeat(2));
    }
    assert_eq!(scratch.dumps("--jobs 4 d").exits(0).count("verified"), 6);
}

#[test]
fn links_count_towards_the_limit_on_expansion() {
    let scratch = Scratch::new();
    scratch.sh("mkdir d; yes | head -c 1M >d/0; for n in {1..50}; do ln d/0 d/$n; done
                tar czf a d");
    let run = scratch.dumps("--max-expanded-size 4MiB a").exits(2);
    assert_eq!(run.codes().last().unwrap(), "limit-exceeded");
}

#[test]
fn a_fifo_or_a_loop_in_a_directory_ends_in_a_finding() {
    let scratch = Scratch::new();
    scratch.sh("mkdir d; cp $EDGE/commits/add.json d; mkfifo d/fifo; ln -s . d/loop");
    let run = scratch.dumps("d").exits(2);
    assert_eq!(
        (run.each("input"), run.count("verified")),
        (vec!["d/fifo".into(), "d/loop".into()], 1)
    );
}

#[test]
fn a_file_that_cannot_be_opened_never_passes() {
    let scratch = Scratch::new();
    // Unlike a missing permission, this also stops root.
    scratch.sh("mkdir d; cp $EDGE/commits/add.json d; ln -s add.json/x d/failing.json");
    assert_eq!(scratch.dumps("d").exits(2).each("input"), ["d/failing.json"]);
}
