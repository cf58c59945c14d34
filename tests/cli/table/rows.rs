//! Each row is read, numbered and counted, or the run fails.

use super::*;

#[test]
fn a_bad_row_spoils_no_other() {
    let scratch = history();
    let csv = r#"printf 'sha,n\n%s,1\n%s\n,3\n1.23457E+11,4\n%s,5\n' $(id tip) $(id tip) $(id root) >t; check"#;
    let run = scratch.table(csv).exits(2);
    assert_eq!(cells(&run), ["bad-row 2 ", "bad-row 3 sha", "bad-value 4 sha"]);
    assert!(run.each("message")[2].contains("spreadsheet"));
    assert_eq!(run.count("verified"), 2);

    let lines = r#"printf '{"sha": "ab\n{"sha": "%s"}\n{"sha": "1234", "sha": "%s"}\n{}\n' $(id tip) $(id tip) >t; check"#;
    let run = scratch.table(lines).exits(2);
    assert_eq!(cells(&run), ["cut-off 1 ", "repeated-key 3 ", "bad-row 4 sha"]);

    let run = scratch.table(r#"printf '[{"sha": "%s"},' $(id tip) >t; check"#).exits(2);
    assert_eq!((run.codes(), run.count("verified")), (vec!["cut-off".into()], 1));
}

#[test]
fn joined_files_may_repeat_their_header() {
    let script = "printf '\\xef\\xbb\\xbfsha,subject\\n%s,Tip\\n' $(id tip) $(id tip) >t; check";
    assert_eq!(history().table(script).exits(0).count("documents"), 2);
}

#[test]
fn two_stray_quotes_swallow_no_row() {
    let scratch = history();
    let script = r#"printf 'sha,subject,note\n%s,Tip,"open\n%s,Wrong,shut"\n' $(id tip) $(id root) >t; check"#;
    assert_eq!(cells(&scratch.table(script)), ["wrong-message 2 subject"]);
    let script = r#"printf 'sha,note\n%s,"Reverts\n\n%s,too"\n' $(id tip) $(id root) >t; check"#;
    // This is one row with a message, or two rows, and nothing proves which.
    let run = scratch.table(script).exits(3);
    assert_eq!((run.codes(), run.count("documents")), (vec!["unproven-value".into()], 1));
}

#[test]
fn stray_quotes_swallow_no_damaged_or_spaced_row() {
    let scratch = history();
    for (between, end, rows) in [
        (r"1234567,x,\n", r"\n", 3),
        (r"4.09E+18,x,\n", r"\n", 3),
        (r"cut off\n", r"\n", 3),
        (r"\n", r"\n\n", 2),
    ] {
        let script = format!(
            r#"printf 'sha,subject,note\n%s,Tip,"open\n{between}%s,Wrong,shut"{end}' $(id tip) $(id root) >t; check"#
        );
        assert_eq!(scratch.table(&script).count("documents"), rows, "{between}");
    }
}

#[test]
fn no_row_is_taken_for_a_title() {
    let scratch = history();
    let check = |line: &str| {
        scratch.table(&format!(r#"printf "{line}\nsha,subject,n\n$(id tip),Tip,1" >t; check"#))
    };
    for title in ["Our commits", "Exported at,main,", "Commits up to $(id tip)"] {
        check(title).exits(0);
    }
    for line in
        ["12345678,x", "4.09E+18,x,", "#NAME?,x,1", ",x,1", "$(id root),x,1", "At,$(id tip),"]
    {
        let messages = check(line).exits(2).each("message");
        assert!(messages[0].ends_with("stands above the header"), "{line}: {messages:?}");
    }
    let script = r"printf '4.09E+18,x\n%s,Tip' $(id tip) >t; check --column commit=1";
    assert!(scratch.table(script).exits(2).each("hint")[0].contains("--no-header"));
}

/// The expected numbers are the indexes of pandas 3.1's `read_csv`, plus one.
#[test]
fn rows_have_the_numbers_that_pandas_gives() {
    let scratch = history();
    for (before, number) in
        [(r"\n", 1), (r"  \n", 1), (r",\n", 2), (r#"""\n"#, 2), (r"sha,subject\n", 2)]
    {
        let run =
            scratch.table(&format!(r"printf 'sha,subject\n{before}%s,x' $(id tip) >t; check"));
        assert_eq!(cells(&run), [format!("wrong-message {number} subject")], "{before}");
    }
    let script =
        r"printf ',\n%s,x' $(id tip) >t; check --no-header --column commit=1 --column subject=2";
    assert_eq!(cells(&scratch.table(script)), ["wrong-message 2 2"]);
}

/// Checks `t` beside a true table, with every fault of reading allowed.
fn with_waivers(scratch: &Scratch, save: &str) -> Run {
    scratch.table(&format!(
        r#"a=$(id tip); printf 'sha\n%s\n' $a >true; {{ {save}; }} >t
        check --allow bad-row,cut-off,broken-json,corrupt-archive,limit-exceeded,unreadable,empty-file true"#
    ))
}

#[test]
fn no_waiver_passes_rows_that_were_not_read() {
    let scratch = history();
    for save in [
        r#"echo "[{\"sha\": \"$a\"}, {\"sha\": \"$a\", \"x\": [1, {\"sha\": \"$a\"}]""#,
        r#"printf '{"sha": "%s"}\n{"sha": "ab{"sha": "%s"}\n' $a $a"#,
        r#"printf '{"sha": "%s"}\n{"sha": "%s"}{"sha": "%s"}\n' $a $a $a"#,
        r"printf 'sha,subject\n%s,Tip%s,Tip\n' $a $a",
        r#"printf 'sha,a,b\n%s,"x\n%s,y,z\nmore"\n' $a $a"#,
        r"printf '1234567,x\nsha,subject\n%s,x\n' $a",
        "gzip <true; gzip <true | head -c 20",
        "git -C r format-patch -1 --stdout move",
        "git -C r log --oneline | sed '3s/^/and /'",
        r#"cat true; printf ',%.0s' {1..20000}; echo; echo $a"#,
    ] {
        let codes = with_waivers(&scratch, save).exits(2).codes();
        assert!(codes.contains(&"unread-remainder".into()), "{save}: {codes:?}");
    }
}

#[test]
fn a_waiver_passes_the_row_that_it_names() {
    let scratch = history();
    for save in [
        ":",
        r#"printf '[{"sha": "%s"},' $a"#,
        r#"printf '{"sha": "%s"}\n{"sha": "%s", "by": {"name": "Z' $a $a"#,
        r"printf 'sha,subject\n%s,Start, at last\n' $(id root)",
    ] {
        assert!(!with_waivers(&scratch, save).exits(0).codes().is_empty(), "{save}");
    }
}

#[test]
fn rows_beside_a_waived_column_are_not_verified() {
    let script = r"printf 'sha\n%s\n' $(id tip) >true; printf 'sha,message\n%s,x\n' $(id tip) >t
        check --allow unmapped-column true";
    let run = history().table(script).exits(0);
    assert_eq!((run.count("verified"), run.count("waived")), (1, 1));
}

#[test]
fn a_column_without_a_value_is_not_checked() {
    let scratch = history();
    let script = r"printf 'sha,author_date\n%s,\n%s,NA\n' $(id tip) $(id root) >t; check";
    assert_eq!(cells(&scratch.table(script).exits(3)), ["empty-column  author_date"]);
    scratch.table("check --column none=author_date").exits(0);

    // Another part of the table has a value.
    scratch.table("mkdir d; cp t d/0; log sha,author_date %H,%aI; cp t d/1").exits(0);
    scratch.table("git-crosscheck table --repo r d").exits(0);
    scratch.table("git-crosscheck table --repo r d/0 d/1").exits(3);

    scratch.table(r"printf 'sha,text\n%s,\n' $(id tip) >t; check --column message=text").exits(3);
    scratch.table(r"printf 'sha,up\n%s,\n' $(id root) >t; check --column parents=up").exits(0);
}

#[test]
fn no_row_vanishes_as_a_comment() {
    let scratch = history();
    let check = |line: &str| {
        scratch.table(&format!(r#"printf '{{"sha": "%s"}}\n{line}\n' $(id tip) >t; check"#))
    };
    check("# made by hand").exits(0);
    for line in [r#"#{"sha": "abcd"}"#, r#"// [ "abcd" ]"#] {
        assert_eq!(cells(&check(line)), ["bad-row 2 "], "{line}");
    }
}
