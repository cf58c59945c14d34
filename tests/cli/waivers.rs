//! A waiver passes only what it names, and a check of nothing fails.

use serde_json::json;

use crate::support::{Scratch, case};

#[test]
fn what_was_waived_is_not_verified() {
    let scratch = Scratch::with_three_commits();
    scratch.on_commits("sed -i s/test@/x@/ good/$c2.json").exits(0);
    scratch.on_commits("dumps --repo r --write-accept known good").exits(1);
    for waiver in ["--allow wrong-email", "--accept known"] {
        let run = scratch.on_commits(&format!("dumps --repo r {waiver} good")).exits(0);
        assert_eq!(["verified", "waived", "allowed"].map(|name| run.count(name)), [2, 1, 0]);
        let report =
            scratch.sh(&format!("git-crosscheck dumps --repo r {waiver} good | tail -n 1"));
        assert!(report.starts_with("verified: 2 of 3 documents verified, 1 waived"), "{report}");
    }
}

#[test]
fn accepted_bytes_do_not_pass_under_another_commits_name() {
    for content in [
        r#"echo '{"message":"Not Found","documentation_url":"https://docs.github.com/rest"}'"#,
        "echo '<html>Sign in</html>'",
        "sed s/33188,/33188\\;/ good/$c1.json",
        "sed /new_mode/d good/$c1.json",
        "cat good/$c1.json",
    ] {
        for name in ["$id.json", "$id/commit.json"] {
            // A dump that can be read claims nothing by its directory.
            if content.starts_with("cat") && name.contains('/') {
                continue;
            }
            let scratch = Scratch::with_three_commits();
            let put = |id| format!("id={id}; mkdir -p d/$id; {content} >d/{name}");
            scratch.on_commits(&format!("{}; dumps --repo r --write-accept known d", put("$c2")));
            let check = "dumps --repo r --accept known d good";
            scratch.on_commits(check).exits(0);
            assert_ne!(
                scratch.on_commits(&format!("{}; {check}", put("$c3"))).status,
                0,
                "{content}"
            );
            assert_ne!(
                scratch.on_commits(&format!("rm -r d/$c2*; {check}")).status,
                0,
                "{content}"
            );
        }
    }
}

#[test]
fn a_line_that_names_no_commit_passes_one_file() {
    let scratch = Scratch::with_three_commits();
    let check = "dumps --repo r --accept known d good";
    scratch.on_commits(
        "mkdir d; sed /new_mode/d good/$c1.json >d/x.json
        dumps --repo r --write-accept known d || sed -i '$i # lost' known; mv d/x.json d/$c2.json",
    );
    scratch.on_commits(check).exits(0);
    let run = scratch.on_commits(&format!("cp d/$c2.json d/$c3.json; {check}")).exits(2);
    assert_eq!(run.codes(), ["ambiguous-accept"]);
    scratch.on_commits(&format!("{check} --write-accept known"));
    assert_eq!(scratch.on_commits(check).exits(0).codes(), [""; 0]);
    assert!(scratch.read("known").contains("# lost\n"));
}

#[test]
fn a_fresh_accept_file_passes_and_has_no_stale_line() {
    for edit in [
        "sed -i s/test@/x@/ good/$c2.json",
        "sed -i '/tree_diff/,/^  ]/d; /message/s/,$//; s/test@/x@/' good/$c2.json",
        "rm good/$c2.json",
    ] {
        let scratch = Scratch::with_three_commits();
        let check = "dumps --repo r --covers main good";
        scratch.on_commits(&format!("{edit}; {check} --write-accept known")).exits(1);
        let run = scratch.on_commits(&format!("{check} --accept known")).exits(0);
        assert_eq!(run.codes(), [""; 0], "{edit}");
    }
}

#[test]
fn a_list_that_was_cut_short_is_one_finding_and_one_line() {
    let scratch = Scratch::new();
    let mut dump = case("limit-400-adds");
    let mut cut_to = |len| {
        dump["tree_diff"].as_array_mut().unwrap().truncate(len);
        scratch.write("x.json", dump.to_string());
    };
    cut_to(100);
    assert!(scratch.dumps("--write-accept known x.json").exits(1).codes().len() > 100);
    assert_eq!(scratch.read("known").matches("missing-change").count(), 1);
    let report = scratch.try_sh(r#"git-crosscheck dumps --repo "$EDGE/repo.git" x.json"#).stdout;
    assert_eq!(report.matches("missing-change").count(), 1, "{report}");
    assert!(!report.contains("also"), "{report}");
    scratch.dumps("--accept known x.json").exits(0);
    cut_to(99);
    scratch.dumps("--accept known x.json").exits(1);
}

#[test]
fn allowing_an_impossible_rename_does_not_pass_its_false_id() {
    let mut dump = case("add");
    let entry = &mut dump["tree_diff"][0];
    entry["type"] = json!("rename");
    (entry["old_path"], entry["old_mode"]) = (json!("gone"), json!(33188));
    (entry["old_id"], entry["new_id"]) = (json!("1".repeat(40)), json!("2".repeat(40)));
    let scratch = Scratch::new();
    let run = scratch.write("x.json", dump.to_string()).dumps("--allow impossible-rename x.json");
    assert_eq!(run.exits(1).codes(), ["impossible-rename", "wrong-id"]);
}

#[test]
fn a_range_without_commits_fails() {
    let scratch = Scratch::with_three_commits();
    for range in ["main..$c1", "--tags", "main --covers main..main"] {
        let run = scratch.on_commits(&format!("dumps --repo r --covers={range} good")).exits(2);
        assert_eq!(run.codes(), ["nothing-checked"]);
    }
}

#[test]
fn an_empty_container_is_counted() {
    let scratch = Scratch::with_three_commits();
    let run = scratch.on_commits("mkdir e; tar cf e.tar e; dumps --repo r e.tar good").exits(0);
    assert_eq!([run.count("documents"), run.count("empty")], [4, 1]);
}

#[test]
fn names_that_look_alike_are_told_apart() {
    for (path, cause) in [
        ("src/l\u{430}ntern.c", "characters that look alike: \"src/l\\u{430}ntern.c\""),
        ("src/lantern.c ", "white space"),
        ("src/Lantern.c", "letter case"),
        ("src/lan\u{200d}tern.c", "invisible characters"),
    ] {
        let mut dump = case("modify");
        dump["tree_diff"][0]["new_path"] = json!(path);
        let report = crate::support::check(&dump);
        let hint = report.findings[0].hint.as_deref().unwrap();
        assert!(hint.contains(cause), "{hint}");
    }
}

#[test]
fn no_key_and_no_allowed_junk_hides_a_document() {
    for make in [
        r#"echo "{\"log\": [], \"https://h/r/+/main\": $bad}""#,
        r#"echo "${good%\}}, \"log\": [$bad]}""#,
        r#"printf 'HTTP/1.1 200 OK\r\n\r\n'; gzip <<<"$bad""#,
        r#"echo "$good"; zstd <<<"$bad""#,
        r#"iconv -t utf-16 <<<"$good"; echo "$bad""#,
        r#"printf '{"u": "%s\\n%s"}' "${good//\"/\\\"}" "${bad//\"/\\\"}""#,
    ] {
        let run = Scratch::with_three_commits().on_commits(&format!(
            "good=$(git-crosscheck export -q --repo r -o - $c2); bad=${{good/test@/x@}}
            {{ {make}; }} >x; dumps --repo r --allow unknown-document,broken-json good x"
        ));
        assert!(run.exits(2).codes().contains(&"unread-remainder".into()), "{make}");
    }
}
