//! Files of many documents, and archives.

use super::*;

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
fn a_piped_document_is_mended_whatever_the_globs_say() {
    let scratch = Scratch::new();
    let doctored = "<(sed s/33188/33261/ $EDGE/commits/add.json)";
    let run =
        scratch.dumps(&format!("--include '*.json' --exclude 's*' --repair-to out - < {doctored}"));
    assert_eq!(run.exits(0).count("verified"), 1);
    scratch.sh("cmp out/stdin $EDGE/commits/add.json");
}
