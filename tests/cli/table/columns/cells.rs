//! A cell is held to its fact, however its tool spells that.

use serde_json::{Value, json};

use super::*;

/// Checks a table of one row, which is of the commit `tag`.
fn check_row(scratch: &Scratch, tag: &str, mut row: Value, flags: &str) -> Run {
    row["sha"] = scratch.sh(&format!("git -C r rev-parse {tag}")).trim().into();
    scratch.write("t", row.to_string());
    scratch.table(&format!("check {flags}"))
}

#[test]
fn a_subject_is_not_the_whole_message() {
    let scratch = history();
    for subject in ["Two lines", "Two lines of subject"] {
        check_row(&scratch, "trim", json!({"subject": subject}), "").exits(0);
    }
    for subject in ["Two lines\nof subject\n", "Two lines\nof subject"] {
        let run = check_row(&scratch, "trim", json!({"subject": subject}), "");
        assert_eq!(cells(&run), ["wrong-message 1 subject"]);
    }
}

#[test]
fn actual_is_what_belongs_in_the_cell() {
    let scratch = history();
    let [root, trim] = ["root", "trim"].map(|tag| scratch.sh(&format!("git -C r rev-parse {tag}")));
    let parents = json!([trim.trim(), root.trim()]);
    for (tag, fact, cell) in [
        ("move", "subject", json!("x")),
        ("move", "message", json!("x")),
        ("move", "author", json!("Zoë 2 <x>")),
        ("move", "author-time", json!("1999")),
        ("move", "tree", json!("1234")),
        ("move", "tag", json!("root")),
        ("merge", "parents", json!(format!("{} {}", trim.trim(), root.trim()))),
        ("merge", "parents", parents),
        ("merge", "first-parent", json!("1234")),
        ("trim", "mode", json!("100755")),
        ("trim", "change", json!("T")),
        ("trim", "additions", json!(500)),
    ] {
        let check = |cell: &Value| {
            let mut row = json!({"x": cell});
            if tag == "trim" {
                row["path"] = "src/sunk".into();
            }
            check_row(&scratch, tag, row, &format!("--column {fact}=x"))
        };
        let actual = check(&cell).exits(1).json()["findings"][0]["actual"].clone();
        assert_eq!(actual.is_array(), cell.is_array(), "{fact}: {actual}");
        assert!(fact != "mode" || actual == "100644", "{actual}");
        check(&actual).exits(0);
    }
}

#[test]
fn a_kind_of_change_is_held_to_all_that_it_says() {
    let scratch = history();
    scratch.sh("cd r; rm logo; ln -s again logo; git commit -qam link; git tag link");
    let status = scratch.sh("git -C r show --format= --name-status move | cut -f1");
    for (tag, path, change, code) in [
        ("link", "logo", "T", None),
        ("trim", "src/sunk", "T", Some("wrong-type")),
        ("again", "src/sunk", "ModificationType.UNKNOWN", None),
        ("trim", "src/sunk", "ModificationType.UNKNOWN", Some("wrong-type")),
        ("trim", "src/sunk", "MM", Some("wrong-type")),
        ("trim", "é", "A100", Some("bad-value")),
        ("move", "src/sunk", status.trim(), None),
        ("move", "src/sunk", "R100", Some("wrong-score")),
    ] {
        let run = check_row(&scratch, tag, json!({"path": path, "change": change}), "");
        assert_eq!(run.codes(), Vec::from_iter(code), "{change} in {tag}");
    }
}

#[test]
fn a_rename_has_two_paths() {
    let scratch = history();
    for (old, new, status) in
        [("top", "src/sunk", 0), ("top", "top", 1), ("src/sunk", "src/sunk", 1), ("top", "", 1)]
    {
        let row = json!({"old_path": old, "new_path": new, "change_type": "RENAME"});
        check_row(&scratch, "move", row, "").exits(status);
    }
}

#[test]
fn a_point_marks_thousands_only_in_text_formats() {
    let scratch = history();
    scratch.sh("cd r; seq 1234 >long; git add long; git commit -qm long");
    for (count, status) in
        [(json!(1234.0), 0), (json!("1,234"), 0), (json!(1.234), 2), (json!("1.234"), 2)]
    {
        check_row(&scratch, "main", json!({"additions": count}), "").exits(status);
    }
    for (count, status) in [("1.234", 0), ("1 234,00", 0), ("0,001.234", 2), ("0.001.234", 2)] {
        let script = format!("printf 'sha;additions\\n%s;{count}' $(id main) >t; check");
        scratch.table(&script).exits(status);
    }
}

#[test]
fn each_way_to_print_a_list_gives_the_same_result() {
    let scratch = history();
    let check =
        |tag, files: &str| check_row(&scratch, tag, json!({"f": files}), "--column files=f");
    for form in [
        "[src/sunk, FILE]",
        "[src/sunk, NULL, 'FILE']",
        "['src/sunk', None, 'FILE']",
        "['src/sunk' None\n 'FILE']",
        r#"["src/sunk", null, "FILE"]"#,
        r#"c("src/sunk", NA, "FILE")"#,
        "('src/sunk', 'FILE')",
        "{'src/sunk', 'FILE'}",
        r#"{src/sunk,"FILE"}"#,
        r"['src\\sunk', 'FILE']",
    ] {
        check("trim", &form.replace("FILE", "é")).exits(0);
        let run = check("trim", &form.replace("FILE", "x"));
        assert_eq!(run.each("path"), ["x", "é"], "{form}");
    }
    for none in ["[]", "{}", "character(0)", "set()", "<NA>"] {
        check("empty", none).exits(0);
        check("side", none).exits(1);
    }
    for (lost, cause) in [("System.Object[]", "PowerShell"), ("['a' ... 'z']", "NumPy")] {
        assert!(check("trim", lost).exits(2).each("message")[0].contains(cause));
    }
    scratch.sh("cd r; mkdir '[a]'; touch '[id]' '[a]/x' NA; git add -A; git commit -qm brackets");
    check("main", "[a]/x;NA;[id]").exits(0);
    check("main", "[[a]/x, NA, [id]]").exits(0);
}

#[test]
fn a_missing_path_may_be_spelled_as_r_and_python_do() {
    let script = "printf '%s\\n' sha,old_path,new_path,change $(id trim),NA,é,ADD $(id other),a\\;b,None,DELETE >t; check";
    history().table(script).exits(0);
}

#[test]
fn what_a_tool_has_done_to_a_cell_is_named() {
    let scratch = history();
    let run = check_row(&scratch, "root", json!({"author_date": "2021-03-08T00:00:00"}), "");
    assert!(run.exits(1).each("hint")[0].contains("midnight"));

    let diff = scratch.sh("git -C r diff move trim -- src").trim_end().to_owned();
    let check = |patch: &str| check_row(&scratch, "move", json!({"p": patch}), "--column patch=p");
    check(&format!("{diff}\n")).exits(0);
    assert!(check(&diff).exits(1).each("hint")[0].contains("stripped"));
    let converted = format!("{diff}\n").replace('\n', "\r\n");
    assert!(check(&converted).exits(1).each("hint")[0].contains("CRLF"));

    let script = r"git init -q z; for n in $(seq 900); do
            printf 'commit refs/heads/main\ncommitter a <a> %s +0000\ndata 0\n' $n
        done | git -C z fast-import --quiet
        { echo sha,parents; git -C z log --format=%H,%p --abbrev=5 main | grep ',0[1-9][0-9]*$' | sed -n '1s/,0/,/p'; } >t
        git-crosscheck table --format json --repo z t";
    assert!(scratch.table(script).exits(1).each("hint")[0].contains("leading zeros"));
}

#[test]
fn each_row_that_repeats_a_false_total_fails() {
    let script = "printf '%s\\n' sha,path,file_count $(id root),{top,logo},9 $(id root),.mailmap,3 >t; check";
    let run = history().table(script);
    assert_eq!(cells(&run), ["wrong-count 1 file_count", "wrong-count 2 file_count"]);
}

#[test]
fn a_tangled_history_is_as_rev_list_has_it() {
    let scratch = Scratch::new();
    // Branches grow side by side, and some merge others. The rows come in no order of history.
    let script = r#"git init -q r; for n in $(seq 150); do
            printf 'commit refs/heads/b%s\nmark :%s\ncommitter a <a> %s +0000\ndata 0\n' $((n * n % 11)) $n $n
            if ((n % 4 == 0)); then echo merge :$((n * 7 % (n - 1) + 1)); fi
        done | git -C r fast-import --quiet
        { echo sha,x,y; for c in $(git -C r rev-list --all | sort | sed -n 1~3p); do
            echo "$c,$(git -C r rev-list $c | xargs),$(git -C r rev-list --all ^$c | xargs)"
        done; } >t; check --column contains=x --column lacks=y"#;
    assert_eq!(scratch.table(script).exits(0).count("verified"), 50);
    let swapped = scratch.table("check --column lacks=x --column contains=y").exits(1);
    assert_eq!(swapped.codes().len(), 50 * 150);
}

#[test]
fn quotes_that_are_escaped_with_a_backslash_are_named() {
    let run = check_row(&history(), "move", json!({"subject": r#"Move \"top\""#}), "");
    assert!(run.exits(1).each("hint")[0].contains("backslash"));
}

#[test]
fn a_side_that_does_not_exist_has_no_path() {
    let scratch = history();
    let check = |paths: &str| {
        scratch.table(&format!("printf 'sha,old_path,new_path\\n%s,{paths}\\n%s,src/sunk,src/sunk' $(id trim) $(id trim) >t; check"))
    };
    check(",é").exits(0);
    assert_eq!(check("é,é").exits(3).codes(), ["unproven-value"]);
    assert_eq!(check("é,").exits(3).codes(), ["unproven-value"]);
    assert_eq!(check("/dev/null,/dev/null").exits(2).codes(), ["bad-value"]);
    let run = scratch.table("log sha,c %H,[]; check --column contains=c");
    assert_eq!(run.exits(3).codes(), ["empty-column"]);
}

#[test]
fn a_diff_is_the_change_of_the_commit_or_of_the_row_s_path() {
    let scratch = history();
    let show = |args: &str| scratch.try_sh(&format!("git -C r show --format= {args}")).stdout;
    let check = |tag: &str, path: Option<&str>, diff: &str| {
        let mut row = serde_json::json!({"sha": scratch.sh(&format!("git -C r rev-parse {tag}"))});
        row["diff"] = diff.into();
        path.inspect(|&path| row["path"] = path.into());
        scratch.write("t", row.to_string()).table("check --column diff=diff").codes()
    };
    let (whole, one) = (show("trim"), show("trim -- src"));
    let hunks = &one[one.find("@@").unwrap()..];
    for (tag, path, diff) in [
        ("trim", None, &*whole),
        ("trim", None, whole.trim_end()),
        ("trim", None, &whole.replace('\n', "\r\n")),
        ("trim", None, &show("--no-prefix --patience -U0 trim")),
        ("again", None, &show("again --")),
        ("move", None, &show("--no-renames move")),
        ("trim", Some("src/sunk"), &whole),
        ("trim", Some("src/sunk"), &one),
        ("trim", Some("src/sunk"), hunks),
        ("again", Some("logo"), "Binary files a/logo and b/logo differ\n"),
    ] {
        assert_eq!(check(tag, path, diff), [""; 0], "{diff}");
    }
    let hidden_mode = show("again --").replace("old mode 100644\nnew mode 100755\n", "");
    let header = &one[..one.find("--- ").unwrap()];
    let as_binary = format!("{header}Binary files a/src/sunk and b/src/sunk differ\n");
    for (tag, path, diff, code) in [
        ("trim", None, &*one, "missing-change"),
        ("trim", Some("é"), &one, "missing-change"),
        ("trim", Some("é"), hunks, "wrong-patch"),
        ("trim", None, hunks, "bad-value"),
        ("trim", None, &whole.replace("+7", "+8"), "wrong-patch"),
        ("trim", None, &format!("{whole}More\n"), "wrong-patch"),
        ("trim", None, &format!("Title\n{whole}"), "wrong-patch"),
        ("trim", Some("src/sunk"), header, "wrong-patch"),
        ("trim", Some("src/sunk"), &as_binary, "wrong-count"),
        ("again", None, &hidden_mode, "wrong-mode"),
        ("again", None, &show("--binary again --"), "unproven-patch"),
    ] {
        assert_eq!(check(tag, path, diff), [code], "{diff}");
    }
}

#[test]
fn rows_that_only_add_files_need_no_old_path() {
    let scratch = history();
    let rows = |change: &str| {
        scratch.table(&format!(
            r#"{{ echo hash,old_path,new_path,change_type; printf "%s,,%s,{change}\n" $(id root) top $(id root) logo; }} >t; check"#
        ))
    };
    rows("ADD").exits(0);
    assert!(rows("MODIFY").exits(1).codes().contains(&"empty-column".into()));
}
