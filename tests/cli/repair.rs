//! `dumps --repair-to`, on damaged copies of real responses.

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
fn json_lines_stay_lines_and_good_ones_keep_their_bytes() {
    let lines = [
        line("root"),
        falsified(&line("add")),
        line("delete"),
        real("modify")[5..].replace('\n', "")[..200].into(),
    ];
    let text = lines.join("\r\n") + "\r\n";
    let utf_16: Vec<_> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, args, name) in [
        (text.clone().into(), "all.jsonl", "all.jsonl"),
        (format!("\u{feff}{text}").into(), "all.jsonl", "all.jsonl"),
        (utf_16, "all.jsonl", "all.jsonl"),
        (text.clone().into(), "- < all.jsonl", "stdin"),
        (text.clone().into(), "- < <(gzip < all.jsonl)", "stdin"),
    ] {
        let scratch = Scratch::new();
        repair(scratch.write("all.jsonl", content), args).exits(0);
        let copy = scratch.read(format!("out/{name}"));
        let copied: Vec<_> = copy.split_terminator("\r\n").collect();
        assert_eq!((copied.len(), copied[0], copied[2]), (4, &*lines[0], &*lines[2]));
        assert_eq!(documents(&copy), ["root", "add", "delete", "modify"].map(case));
    }

    let scratch = Scratch::new();
    repair(scratch.write("one.jsonl", &lines[1]), "one.jsonl").exits(0);
    assert_eq!(
        scratch.read("out/one.jsonl").lines().map(parse_response).collect::<Vec<_>>(),
        [case("add")]
    );
}

#[test]
fn arrays_and_joined_responses_keep_their_layout() {
    let member = |name| format!("  {}", real(name)[5..].trim_end().replace('\n', "\n  "));
    for good in [
        format!("[\n{},\n{}\n]\n", member("add"), member("root")),
        format!("[\n{},\n{}\n]\n", member("add"), member("root")).replace('\n', "\r\n"),
        format!("[\n{}\n]\n", member("add")),
        real("add") + &real("root"),
    ] {
        let scratch = Scratch::new();
        repair(scratch.write("all.json", falsified(&good)), "all.json").exits(0);
        assert_copy(&scratch, &[("all.json", &good)]);
    }
}

#[test]
fn a_map_from_urls_is_mended_only_where_a_commit_belongs() {
    let url = |view: &str| format!("https://example.com/edge/{view}?format=JSON");
    let commit = |name| url(&format!("+/{}", case_id(name)));
    let map = |add: Value, modify: Value, delete: Value| {
        json!({
            commit("root"): real("root"),
            commit("add"): add,
            commit("modify"): modify,
            commit("delete"): delete,
            url(&format!("+log/{}", case_id("add"))): HTML,
            url(&format!("+/{}/src/", case_id("add"))): HTML,
        })
    };
    let scratch = Scratch::new();
    let bad = map(
        falsified(&real("add")).into(),
        HTML.into(),
        parse_response(&falsified(&real("delete"))),
    );
    let run = repair(scratch.write("map.json", format!("{bad:#}")), "map.json").exits(2);
    assert_eq!(run.codes(), ["html-page"; 2]);
    let good = map(real("add").into(), real("modify").into(), case("delete"));
    assert_eq!(documents(&scratch.read("out/map.json")), [good]);
}

#[test]
fn archives_are_unpacked_with_what_the_check_leaves_out() {
    for (pack, args, top) in [
        ("tar -cf a.tar d", "a.tar", ""),
        ("tar -czf a.tgz d", "- < a.tgz", ""),
        ("git init -q; git add d; git archive -o a.zip $(git write-tree)", "a.zip", ""),
        ("mkdir in; tar -czf in/a.tgz d", "in", "a.tgz/"),
        ("gzip d/bad.json; tar -cf a.tar d; tar -cf b.tar a.tar", "b.tar", "a.tar/"),
        ("gzip d/bad.json; mkdir in; mv d in", "in", ""),
    ] {
        let scratch = Scratch::new();
        scratch.write("d/README", "Hello").write("d/good.json", line("root"));
        scratch.write("d/bad.json", falsified(&real("add"))).sh(pack);
        assert_eq!(
            repair(&scratch, &format!("--exclude README {args}")).exits(0).count("verified"),
            2
        );
        assert_copy(
            &scratch,
            &[
                (&format!("{top}d/README"), "Hello"),
                (&format!("{top}d/good.json"), &line("root")),
                (&format!("{top}d/bad.json"), &real("add")),
            ],
        );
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
    let run_together = format!("{}{}\n", &real("add").replace('\n', "")[4..120], line("root"));
    let log_name = format!("log-{}", file("add"));
    for (name, content, status) in [
        ("page.html", HTML, 2),
        ("log.json", &log, 1),
        (&log_name, &log[..300], 2),
        ("all.jsonl", &run_together, 2),
    ] {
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

#[test]
fn several_inputs_keep_their_names_apart() {
    let scratch = Scratch::new();
    scratch.write("a/d/x.json", falsified(&real("add"))).write("b/d/x.json", real("root"));
    scratch.write("x.json", real("modify")).sh("tar -cf t.tar x.json");
    assert_eq!(repair(&scratch, "a/d b/d/ t.tar x.json").exits(0).count("verified"), 4);
    assert_copy(
        &scratch,
        &[
            ("d/x.json", &real("add")),
            ("d/x (2).json", &real("root")),
            ("t.tar/x.json", &real("modify")),
            ("x.json", &real("modify")),
        ],
    );
}

#[test]
fn every_member_lands_inside_the_copy_whatever_its_name() {
    let (scratch, dump) = (Scratch::new(), real("add"));
    let long = "n".repeat(300);
    scratch.write("x", &dump).sh(&format!(
        r#"for name in ../up /root.json a a a/b c/d c .. {long}; do
            tar -rPf names.tar --transform "s|x|$name|" x
        done"#
    ));
    assert_eq!(repair(&scratch, "names.tar").exits(0).count("verified"), 9);
    let names =
        ["up", "root.json", "a", "a (2)", "a (3)/b", "c/d", "c (2)", "unnamed", &long[..240]];
    assert_copy(&scratch, &names.map(|name| (name, dump.as_str())));
}

#[test]
fn no_way_leads_from_the_copy_to_the_input() {
    let bad = falsified(&real("add"));
    for (setup, args) in [
        ("", "in in"),
        ("", "in/new in"),
        ("", "in in/d/a.json"),
        ("", "new/../in in"),
        ("ln -s in out", "out in"),
        ("mkdir out; ln -s ../in/d out/d", "out in"),
        ("mkdir -p out/d; ln -s ../../in/d/a.json out/d", "out in"),
        ("mkdir links; ln -s ../in/d links", "in links"),
    ] {
        let scratch = Scratch::new();
        scratch.write("in/d/a.json", &bad).sh(setup);
        let run = scratch.dumps(&format!("--force --repair-to {args}")).exits(2);
        assert!(run.stderr.contains("cannot write the copy"), "{run:#?}");
        assert_eq!(
            (scratch.read("in/d/a.json"), scratch.sh("find in -type f | wc -l").trim()),
            (bad.clone(), "1")
        );
    }
}

#[test]
fn other_content_in_the_copy_is_replaced_only_by_force() {
    let scratch = Scratch::new();
    scratch.write("a.json", falsified(&real("add"))).write("out/a.json", "mine");
    assert!(repair(&scratch, "a.json").exits(2).stderr.contains("--force"));
    assert_copy(&scratch, &[("a.json", "mine")]);
    repair(&scratch, "--force a.json").exits(0);
    assert_copy(&scratch, &[("a.json", &real("add"))]);
}
