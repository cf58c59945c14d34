//! `dumps --repair-to`, on damaged copies of real responses.

mod forms;
mod kept;
mod misfiled;
mod never_lost;
mod placement;
mod selection;

use serde_json::{Value, json};

use crate::support::*;

const HTML: &str = "<!DOCTYPE html><html><title>429 Too Many Requests</title></html>";

fn real(name: &str) -> String {
    edge_text(&format!("commits/{name}.json"))
}

fn falsified(dump: &str) -> String {
    dump.replacen("@", "@not.", 1)
}

fn line(name: &str) -> String {
    case(name).to_string()
}

/// The name under which `export` writes a case.
fn file(name: &str) -> String {
    format!("{}.json", case_id(name))
}

/// Repairs into `out`, and asserts that nothing else has changed.
#[track_caller]
fn repair(scratch: &Scratch, args: &str) -> Run {
    let snapshot = || scratch.sh("find . -path ./out -prune -o -type f -exec cksum {} + | sort");
    let before = snapshot();
    let run = scratch.dumps(&format!("--repair-to out {args}"));
    assert_eq!(snapshot(), before);
    run
}

/// Asserts that the copy holds exactly these files.
#[track_caller]
fn assert_copy(scratch: &Scratch, files: &[(&str, &str)]) {
    let mut names: Vec<_> = files.iter().map(|(name, _)| format!("./{name}")).collect();
    names.sort();
    assert_eq!(scratch.sh("cd out; find . ! -type d | sort"), names.join("\n"));
    for (name, content) in files {
        assert_eq!(scratch.read(format!("out/{name}")), *content, "{name}");
    }
}

fn documents(text: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(text).into_iter().map(Result::unwrap).collect()
}

#[test]
fn a_false_dump_a_page_and_a_gap_pass_after_one_repair() {
    let scratch = Scratch::new();
    let [root, modify, add] =
        ["root", "modify", "add"].map(|name| format!("edge-{:.8}.txt", case_id(name)));
    scratch.write(format!("in/{root}"), real("root").trim_end());
    scratch
        .write(format!("in/{modify}"), falsified(&real("modify")))
        .write(format!("in/{add}"), HTML);
    let args = format!("--covers {} in", case_id("delete"));
    scratch.dumps(&args).exits(1);

    // The second run finds its own copy in place, and must check a file that the filter omits.
    for filter in ["", "--include '*.txt'"] {
        let run = repair(&scratch, &format!("{filter} {args}")).exits(0);
        assert_eq!(
            run.json()["repair"]["mended"],
            json!([format!("out/{add}"), format!("out/{modify}")])
        );
        assert_eq!(run.json()["repair"]["added"], json!([format!("out/{}", file("delete"))]));
        assert_eq!((run.count("verified"), run.count("commits_covered")), (4, 4));
    }
    assert_copy(
        &scratch,
        &[
            (&root, real("root").trim_end()),
            (&modify, &real("modify")),
            (&add, &real("add")),
            (&file("delete"), &real("delete")),
        ],
    );
}

#[test]
fn junk_becomes_the_dump_that_its_name_asks_for() {
    let (good, id) = (real("add"), case_id("add"));
    let mut without_diff = case("add");
    without_diff.as_object_mut().unwrap().remove("tree_diff");
    let garbled = good.replace(&id, &format!("0000{}", &id[4..]));
    let other_id = good.replace(&id, &case_id("second-root"));
    let error = r#"{"error": {"code": 429, "message": "slow down"}}"#;
    let junk = ["", ")]}'\n", "Not Found", "\0\0\0\0", error, &good[..30], &good[..400]];
    for content in junk.into_iter().chain([&*without_diff.to_string(), &garbled, &other_id]) {
        let scratch = Scratch::new();
        let run = repair(scratch.write(file("add"), content), &file("add"));
        assert_eq!(run.status, 0, "{content:?} {run:#?}");
        assert_copy(&scratch, &[(&file("add"), &good)]);
    }
}

#[test]
fn json_that_may_hold_values_of_the_user_is_kept_in_the_new_dump() {
    let id = case_id("add");
    let person = json!({"name": "A", "email": "a", "date": "2023-10-16T01:21:47Z"});
    let commit =
        json!({"author": person, "committer": person, "message": "m", "tree": {"sha": id}});
    let github =
        json!({"sha": id, "node_id": "C_1", "commit": commit, "parents": [], "score": "mine"});
    let record = json!({"error": "timeout in my labeller", "code": 7, "status": "mine"});
    for (old, flags) in [(github, "--dialect gitiles"), (record, "")] {
        let scratch = Scratch::new();
        repair(scratch.write(file("add"), format!("{old:#}")), &format!("{flags} {}", file("add")))
            .exits(0);
        let mut expected = case("add");
        expected["replaced"] = old;
        assert_eq!(parse_response(&scratch.read(format!("out/{}", file("add")))), expected);
    }
}

#[test]
fn a_broken_container_is_kept_and_still_fails() {
    let name = format!("up-to-{:.8}", case_id("add"));
    for (suffix, pack) in
        [("tar.gz", "tar -cz -C $EDGE commits"), ("jsonl.gz", "cat $EDGE/commits/* | gzip")]
    {
        for len in [40, 20_000] {
            let scratch = Scratch::new();
            scratch.sh(&format!("{pack} > whole; head -c {len} whole > {name}.{suffix}"));
            repair(&scratch, &format!("{name}.{suffix}")).exits(2);
            scratch.sh(&format!("cmp {name}.{suffix} out/{name}.{suffix}*"));
        }
    }
}

#[test]
fn a_note_that_the_clone_cannot_check_is_kept() {
    let noted = real("note").replacen(r#""notes": ""#, r#""notes": "Earlier: "#, 1);
    let cut_off = &noted[..noted.find("tree_diff").unwrap()];
    for content in [&falsified(&noted), cut_off, &noted] {
        let (scratch, id) = (Scratch::new(), case_id("note"));
        let run =
            repair(scratch.write("a.json", content), &format!("--covers {id}~1..{id} a.json"));
        assert_eq!(run.codes()[0], "note-differs");
        assert_copy(&scratch, &[("a.json", &noted)]);
    }
}

#[test]
fn a_misfiled_dump_moves_to_its_own_name() {
    let (add, root) = (real("add"), real("root"));
    for (misfiled, is_there_too) in [(&root[..], false), (&root, true), (&root[..300], false)] {
        let scratch = Scratch::new();
        scratch.write(format!("in/{}", file("add")), misfiled);
        if is_there_too {
            scratch.write(format!("in/{}", file("root")), &root);
        }
        repair(&scratch, "in").exits(0);
        assert_copy(&scratch, &[(&file("add"), &add), (&file("root"), &root)]);
    }

    let (scratch, unfetched) = (Scratch::new(), "1".repeat(40));
    let foreign = line("root").replace(&case_id("root"), &unfetched);
    repair(scratch.write(file("add"), &foreign), &file("add")).exits(3);
    assert_copy(&scratch, &[(&file("add"), &add), (&format!("{unfetched}.json"), &foreign)]);
}

#[test]
fn what_cannot_be_mended_is_copied_and_listed() {
    let log = edge_text("log/follow.json");
    let log_name = format!("log-{}", file("add"));
    for (name, content, status) in
        [("page.html", HTML, 2), ("log.json", &log, 1), (&log_name, &log[..300], 2)]
    {
        let scratch = Scratch::new();
        let run = repair(scratch.write(name, content), name).exits(status);
        assert_eq!(run.each("input")[0], format!("out/{name}"));
        assert_copy(&scratch, &[(name, content)]);
    }
    let scratch = Scratch::new();
    assert_eq!(
        repair(scratch.write("a", real("add")), "a absent").exits(2).each("input"),
        ["absent"]
    );
}
