//! The same rows give the same result, however they are saved.

pub mod logs;
mod nested;
pub mod workbooks;

use super::*;

const SUBJECTS: &str = "git -C r log --format=%H%x09%an%x09%s >rows";

#[test]
fn each_way_to_save_rows_is_read() {
    let scratch = history();
    scratch.sh(SUBJECTS);
    let rows = scratch.read("rows");
    let rows = || rows.lines().map(|row| Vec::from_iter(row.split('\t')));
    let quoted = |separator: &str| {
        let all = [vec!["SHA", "Author Name", " subject"]].into_iter().chain(rows());
        let quote = |cell: &str| format!("\"{}\"", cell.replace('"', "\"\""));
        String::from_iter(
            all.map(|row| Vec::from_iter(row.into_iter().map(quote)).join(separator) + "\n"),
        )
    };
    let objects = Vec::from_iter(
        rows().map(|it| serde_json::json!({"sha": it[0], "authorName": it[1], "subject": it[2]})),
    );
    scratch.write("comma", quoted(",")).write("semicolon", quoted(";")).write("bar", quoted(" | "));
    let escaped = rows().map(|row| format!("{},{},{:?}\n", row[0], row[1], row[2]));
    scratch.write("backslash", format!("sha,author_name,subject\n{}", String::from_iter(escaped)));
    scratch.write("array", serde_json::to_string_pretty(&objects).unwrap());
    scratch.write("lines", String::from_iter(objects.iter().map(|it| format!("{it}\n"))));
    scratch.write("pretty", String::from_iter(objects.iter().map(|it| format!("{it:#}\n"))));
    for save in [
        "cat comma",
        "cat semicolon",
        "cat bar",
        "cat array",
        "cat lines",
        "cat pretty",
        "echo '// Our commits'; cat lines",
        "echo '```json'; cat array; printf '\\n```'",
        "printf 'sha\\tauthor_name\\tsubject\\n'; cat rows",
        "printf '\\xef\\xbb\\xbf'; sed 's/$/\\r/' comma",
        "tr '\\n' '\\r' <comma",
        "iconv -t utf-16 semicolon",
        "iconv -t utf-16 array",
        "iconv -t windows-1252 comma",
        "printf 'Our commits,,\\nAs of May\\n\\n'; sed 's/$/\\n,,/' comma",
        "echo 'sep=;'; head -c-1 semicolon",
        "gzip <lines",
        "echo '```csv'; cat comma; echo '```'",
        "cat comma; printf '\\x1a'",
        "head -3 lines; printf '\\xef\\xbb\\xbf'; tail -n+4 lines; printf '\\x1a'",
        "sed '1!s/$/,/' comma",
        "awk 'NR > 1 { printf \"\\\"%d\\\",\", NR - 1 } 1' comma",
        "cat backslash",
        "sed 's/}$/,\"score\":NaN,\"range\":[-Infinity,Infinity]}/' lines",
    ] {
        let run = scratch
            .table(&format!("{{ {save}; }} | git-crosscheck table --format json --repo r -"));
        assert_eq!((run.status, run.count("verified")), (0, COMMITS), "{save}: {run:#?}");
        assert_eq!(run.json()["columns"]["checked"].as_object().unwrap().len(), 3, "{save}");
    }
}

#[test]
fn a_table_without_rows_or_headers_never_passes() {
    let scratch = history();
    for (text, code) in [("", "empty-file"), ("sha", "nothing-checked"), ("[]", "nothing-checked")]
    {
        assert_eq!(scratch.table(&format!("echo '{text}' >t; check")).exits(2).codes(), [code]);
    }
    let ids = "git -C r rev-list main >t; check --column commit=1";
    assert!(scratch.table(ids).exits(2).each("hint")[0].contains("--no-header"));
    assert_eq!(scratch.table(&format!("{ids} --no-header")).exits(0).count("verified"), COMMITS);
}

#[test]
fn each_of_gits_spellings_of_a_time_is_read() {
    let scratch = history();
    let formats = [
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M:%S %p",
        "%d.%m.%Y",
        "%B %d %Y",
        "%Y",
        "%Y%m%dT%H%M%S%z",
        "%Y-%m",
    ];
    let named =
        ["default", "iso", "iso-strict", "rfc", "short", "raw", "unix", "iso-local", "local"];
    for date in named.map(String::from).into_iter().chain(formats.map(|it| format!("format:{it}")))
    {
        let run = scratch.table(&format!("log sha,author_date %H,%ad '--date={date}'; check"));
        assert_eq!((run.status, run.count("verified")), (0, COMMITS), "{date}: {run:#?}");
    }
    scratch.table("log sha,author_time,committer_time %H,%at000,%ct.0; check").exits(0);
}

#[test]
fn a_time_is_never_guessed() {
    let scratch = history();
    // The root was written at 2021-03-08 10:40:07 UTC.
    for (time, code, words) in [
        ("03/08/2021", "bad-value", "the day or the month"),
        ("2021-03-08 02:40:07 PST", "bad-value", "several zones"),
        ("21-03-08", "bad-value", "first or last"),
        ("44263", "bad-value", "spreadsheet"),
        ("2021-02-30", "bad-value", "calendar"),
        ("2022", "wrong-time", "2021-03-08 03:10:07 -0730"),
        ("2021-03-08 10:40:07.5Z", "wrong-time", ""),
        ("Tue Mar 8 10:40:07 2021 +0000", "wrong-time", ""),
        ("2021-03-08 19:40:07", "unknown-time-zone", "+0900"),
    ] {
        let run =
            scratch.table(&format!("printf 'sha,author_time\\n%s,{time}' $(id root) >t; check"));
        assert_eq!(run.codes(), [code], "{time}");
        assert!(run.each("message")[0].contains(words), "{run:#?}");
    }
    scratch.table("check --time-zone Asia/Tokyo").exits(0);
    scratch.table("check --time-zone Asia/Kolkata").exits(1);
}

#[test]
fn a_time_is_read_to_its_end() {
    let scratch = history();
    for (time, status) in [
        ("2021-03-08 19:40:07 Asia/Tokyo", 0),
        ("2021-03-08T11:40:07+01:00[Europe/Paris]", 0),
        ("Mon Mar 08 2021 11:40:07 GMT+0100 (Central European Standard Time)", 0),
        ("2021-03-08 11:40:07 +0100 CET", 0),
        ("2021-03-08T03:10:07−07:30", 0),
        ("2021/03/08 10:40 a.m.", 0),
        ("1.615200007e+12", 0),
        ("202103081040", 0),
        ("202103", 0),
        ("2021-03-08 10:40:07[Asia/Tokyo]", 1),
        ("2021-03-08 10:40:07 (PST)", 2),
        ("2021-03-08 10:40:07 UTC PST", 2),
        ("2021-03-08 (23:59)", 2),
        ("1.6152E+09", 2),
    ] {
        let run =
            scratch.table(&format!("printf 'sha,author_time\\n%s,{time}' $(id root) >t; check"));
        assert_eq!(run.status, status, "{time}: {run:#?}");
    }
}

#[test]
fn whole_columns_are_not_taken_for_one_row() {
    let script = r#"printf '{"sha": {"0": "dead", "1": "%s"}}' $(id tip) >t; check"#;
    assert!(history().table(script).exits(2).each("hint")[0].contains("orient='records'"));
}

#[test]
fn a_row_of_too_many_values_is_refused() {
    let scratch = history();
    let sparse = String::from_iter((0..3000).map(|key| format!(r#"{{"{key}k": 1}},"#)));
    for text in [
        "\0".repeat(1 << 21),
        format!("sha,x\n{}\n", ",".repeat(20_000)),
        format!("sha,x\nabcd,{}\n", "a;".repeat(2_000_001)),
        format!(r#"{{"sha": "abcd", "x": [{}1]}}"#, "1,".repeat(2_000_001)),
        format!(r#"{{"sha": "abcd", "x": "", "y": [{sparse}1]}}"#),
    ] {
        scratch.write("t", text);
        let codes = scratch.table("check --column files=x").exits(2).codes();
        assert!(codes.contains(&"limit-exceeded".into()), "{codes:?}");
    }
}

#[test]
fn a_quote_may_first_be_escaped_far_down() {
    let script = r#"{ echo sha,subject,n; yes "$(id tip),Tip,$(printf %01000d 0)" | head -1100
        echo "$(id move)"',"Move \"top\"",'; } >t; check"#;
    assert_eq!(history().table(script).exits(0).count("verified"), 1101);
}

#[test]
fn nan_in_a_string_stays_text() {
    let script = r#"printf '{"sha": "%s", "subject": "\\"NaN", "x": NaN}' $(id tip) >t; check"#;
    assert_eq!(history().table(script).exits(1).each("claimed"), ["\"NaN"]);
}

#[test]
fn the_order_of_day_and_month_may_be_settled_late() {
    let script = r#"day() { git -C r log -1 --format=%H,%ad --date=format:%d/%m/%Y $1; }
        { echo sha,author_date; yes $(day root) | head -5000; day side; } >t; check"#;
    assert_eq!(history().table(script).exits(0).count("verified"), 5001);
}

#[test]
fn what_spark_leaves_beside_its_parts_is_skipped() {
    let scratch = history();
    let script = r#"mkdir t; printf 'sha\n%s\n' $(id tip) >t/part-00000.csv
        : >t/_SUCCESS; printf 'crc\0\0\0\2\0' >t/.part-00000.csv.crc; check"#;
    assert_eq!(scratch.table(script).exits(0).count("skipped"), 2);
    scratch.table("tar c t | git-crosscheck table --repo r -").exits(0);
    scratch.table("git-crosscheck table --repo r t/part-00000.csv t/_SUCCESS").exits(2);
}

#[test]
fn a_file_of_another_kind_is_named() {
    let scratch = history();
    for (save, words) in [
        ("git -C r format-patch -1 --stdout move", "a patch"),
        (r#"echo '"sha" "subject"'; echo "$(id tip) Tip""#, "separated by spaces"),
        (r"printf 'SQLite format 3\0'", "SQLite"),
        (r"printf '12345678DUCK\xe7\3\0\0'", "DuckDB"),
        (r"printf 'ARROW1\0\0'", "Arrow"),
        (r"printf 'X\n\0\0\0\3' | gzip", "R's own"),
        (r"printf '\1\2\3,\4\n'", "binary data"),
        ("echo sha,subject | iconv -t utf-16le", "UTF-16"),
        ("echo version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("echo '<!DOCTYPE html>'", "HTML"),
        (r"printf '%040d\n\n1\t2\ta.c\n' 1", "without --format"),
        ("mkdir xl; echo '<a/>' | tee xl/{a,b}.xml >xl/workbook.xml; tar c xl", "Excel"),
    ] {
        let run = scratch.table(&format!("{{ {save}; }} >t; check")).exits(2);
        let said = [run.each("message"), run.each("hint")].concat();
        assert!(said.len() == 2 && said.concat().contains(words), "{save}: {said:?}");
    }
    // A header may start as a magic number does.
    scratch.table(r"printf 'ORCID,sha\n1,%s\n' $(id tip) >t; check").exits(0);
}

#[test]
fn long_keys_are_not_repeated_for_each_nested_column() {
    let scratch = history();
    let key = "k".repeat(5000);
    scratch.write("t", format!(r#"{{"sha": "abcd", "{key}": {{"a": 1}}}}"#));
    assert_eq!(scratch.table("check").exits(2).codes(), ["limit-exceeded"]);
}

#[test]
fn a_partition_in_the_path_is_a_column() {
    let scratch = history();
    let check = |value: &str| {
        scratch.table(&format!(
            "rm -rf d; p=d/author_name={value}; mkdir -p $p; printf 'sha\\n%s\\n' $(id move) >$p/0.csv
             printf '{{\"sha\": \"%s\"}}' $(id move) >$p/1.json; git-crosscheck table --format json --repo r d"
        ))
    };
    assert_eq!(check("Zo%C3%AB%202").exits(0).count("verified"), 2);
    assert_eq!(cells(&check("Mallory").exits(1)), ["wrong-name 1 author_name"; 2]);
    assert_eq!(check("__HIVE_DEFAULT_PARTITION__").exits(3).codes(), ["empty-column"]);
    // What lies above the input is no part of it.
    let above = "mkdir -p sha=0123abcd/d; printf 'sha\n%s\n' $(id move) >sha=0123abcd/d/t
        git-crosscheck table --repo r sha=0123abcd/d sha=0123abcd/d/t";
    scratch.table(above).exits(0);
}

#[test]
fn a_database_comes_with_the_command_that_pipes_it_in() {
    let scratch = history();
    let schema = "CREATE TABLE people (id, name)\0CREATE TABLE \"log\"(n INT, sha TEXT)";
    scratch.write("my db", format!("SQLite format 3\0{}{schema}", "\0".repeat(4000)));
    scratch.write("-t", "ARROW1\0\0");
    let run = scratch.table("git-crosscheck table --format json --repo r -- 'my db' -t").exits(2);
    let hints = run.each("hint").join("\n");
    let query = r#"'./my db' 'select * from "log"' | git-crosscheck table -"#;
    assert!(hints.contains(query) && hints.contains("' ./-t | git-crosscheck table -"), "{hints}");
}

#[test]
fn no_row_is_lost_between_quotes_or_above_the_header() {
    let scratch = history();
    let check = |text: &str| {
        scratch.table(&format!(
            "printf '{text}' $(id root) $(id move) $(id trim) >t; check --column none=note"
        ))
    };
    for joined in
        [r#"sha,note\n%s,"Fix\n\n%s,o\n%s,for 5"\n"#, r#"sha,note\n%s,"Fix\n%s,o\nbody 5"\n%s,x\n"#]
    {
        assert_eq!(cells(&check(joined).exits(3)), ["unproven-value 1 "]);
    }
    for above in [r"%sx,o\nsha,note\n%s,a\n%s,b\n", r"sha;note\n%s;o\nsha,note\n%s,a\n%s,b\n"] {
        assert_eq!(check(above).exits(2).codes(), ["bad-row"]);
    }
}

#[test]
fn a_line_of_a_message_may_start_with_an_abbreviation() {
    let script = r#"m="Backport
$(id root | cut -c-12), the first fix"; git -C r commit -q --allow-empty -m "$m"
        printf 'sha,message\n%s,"%s"\n' $(id main) "$m" >t; check --column message=message"#;
    assert_eq!(history().table(script).exits(0).count("verified"), 1);
}
