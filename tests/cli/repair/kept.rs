//! What belongs to the user is in the copy as it was.

use super::*;

#[test]
fn a_file_that_is_only_named_after_a_commit_is_not_rewritten() {
    let id = case_id("add");
    let record = json!({"commit": id, "label": "bug"}).to_string();
    let page_with_dump = format!("<html><pre>{}</pre>", line("root").replace('"', "&quot;"));
    for (extension, content) in [
        ("patch", "From 0 Mon Sep 17\nSubject: fix the login\n"),
        ("patch", ""),
        ("labels.csv", "path,label\n"),
        ("labels.json", ""),
        ("labels.json", &record),
        ("json", &record),
        ("json", r#"{"labels": ["bug"]}"#),
        ("json", r#"{"labels": ["bu"#),
        ("github.json", r#"{"sha": "1", "node_id": "2"}"#),
        ("txt", "fixes the login timeout"),
        ("txt", "TODO"),
        ("html", HTML),
        ("json", &page_with_dump),
    ] {
        let (scratch, name) = (Scratch::new(), format!("{id}.{extension}"));
        repair(scratch.write(&name, content), &name).exits(2);
        assert_copy(&scratch, &[(&name, content)]);
    }
}

/// A true dump with keys of the user's in each of its objects.
fn annotated() -> Value {
    let mut dump = case("add");
    dump["a_source"] = json!({"fetched": ["2024", {"by": "me"}]});
    dump["author"]["login"] = "ada".into();
    dump["tree_diff"][0]["label"] = "bug".into();
    dump
}

#[test]
fn a_mended_dump_keeps_the_users_keys_at_any_depth() {
    let good = annotated();
    let mut false_path = good.clone();
    false_path["tree_diff"][0]["new_path"] = "elsewhere".into();
    let whole = good.to_string();
    for bad in [
        falsified(&whole),
        falsified(&format!("{good:#}")).replace('\n', "\r\n"),
        false_path.to_string(),
        whole[..whole.len() - 5].into(),
    ] {
        let scratch = Scratch::new();
        repair(scratch.write(file("add"), &bad), &file("add")).exits(0);
        assert_eq!(parse_response(&scratch.read(format!("out/{}", file("add")))), good, "{bad}");
    }

    let (scratch, number) = (Scratch::new(), r#""n":123456789012345678901234567890.10"#);
    let bad = falsified(&line("add")).replacen('{', &format!("{{{number},"), 1);
    repair(scratch.write("a.jsonl", format!("{bad}\n{}\n", line("root"))), "a.jsonl").exits(0);
    assert!(scratch.read("out/a.jsonl").lines().next().unwrap().contains(number));
}

#[test]
fn a_dump_is_left_alone_if_a_key_of_the_users_would_be_lost() {
    let mut made_up = annotated();
    made_up["tree_diff"][0]["new_path"] = "elsewhere".into();
    made_up["tree_diff"][0]["new_id"] = "1".repeat(40).into();
    let broken = annotated().to_string().replace(r#""message":"#, r#""message"::"#);
    for (bad, status) in [(made_up.to_string(), 1), (broken, 2)] {
        let scratch = Scratch::new();
        repair(scratch.write(file("add"), &bad), &file("add")).exits(status);
        assert_copy(&scratch, &[(&file("add"), &bad)]);
    }
}

#[test]
fn a_cut_off_compressed_dump_is_mended_unless_it_holds_more() {
    let name = file("add");
    for cut in ["5", "150", "-3"] {
        for (pack, input) in [("", "in"), ("tar -C in -cf a.tar .", "a.tar")] {
            let scratch = Scratch::new();
            scratch.sh(&format!(
                "mkdir in; gzip <$EDGE/commits/add.json | head -c {cut} >in/{name}.gz; {pack}"
            ));
            repair(&scratch, input).exits(0);
            assert_copy(&scratch, &[(&name, &real("add"))]);
        }
    }

    let scratch = Scratch::new();
    scratch.write("a", annotated().to_string()).sh(&format!("gzip <a | head -c -3 >{name}.gz"));
    repair(&scratch, &format!("{name}.gz")).exits(0);
    assert_eq!(parse_response(&scratch.read(format!("out/{name}"))), annotated());

    for content in [
        "cat $EDGE/commits/{add,root}.json | gzip | head -c -3",
        "gzip <$EDGE/log/plain.json | head -c -99",
        "{ gzip <$EDGE/commits/add.json; echo more; }",
    ] {
        let scratch = Scratch::new();
        scratch.sh(&format!("{content} >{name}.gz"));
        repair(&scratch, &format!("{name}.gz")).exits(2);
        scratch.sh(&format!("cmp {name}.gz out/{name}.gz*"));
    }
}

#[test]
fn a_skipped_member_keeps_its_bytes_and_its_name() {
    for globs in
        ["--exclude '*.xlsx' --exclude '*.log.gz'", "--include '*.json' --exclude '*.xlsx'"]
    {
        let scratch = Scratch::new();
        scratch.write("d/bad.json", falsified(&real("add"))).sh("cd d; echo log | gzip >a.log.gz
            zip -q b.xlsx bad.json; ln -s a.log.gz c.log.gz; tar -czf ../a.tgz .");
        let run = repair(&scratch, &format!("{globs} a.tgz")).exits(0);
        assert_eq!(run.count("documents"), 1);
        scratch.sh("for f in a.log.gz b.xlsx c.log.gz; do cmp d/$f out/$f; done");
    }
}
