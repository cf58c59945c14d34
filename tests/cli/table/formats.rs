//! The same rows give the same result, however they are saved.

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
    ] {
        let run = scratch
            .table(&format!("{{ {save}; }} | git-crosscheck table --format json --repo r -"));
        assert_eq!((run.status, run.count("verified")), (0, COMMITS), "{save}: {run:#?}");
        assert_eq!(run.json()["columns"]["checked"].as_object().unwrap().len(), 3, "{save}");
    }
}

#[test]
fn parquet_has_lists_records_and_times() {
    let scratch = Scratch::new();
    let check = |input: &str| {
        scratch.try_sh(&format!(
            "file=$EDGE/../tables/commits.parquet; {input} git-crosscheck table --format json \
             --repo $EDGE/repo.git --column author-name=/author/name --column author-time=/author/local \
             --column 'files=/files/*/path' --column 'additions=/files/*/added' ${{from:-$file}}"
        ))
    };
    for input in ["", "from=-; gzip <$file |"] {
        let run = check(input).exits(1);
        assert_eq!(
            (run.count("verified"), cells(&run)),
            (3, vec!["wrong-time 4 committer_time".into()])
        );
        assert_eq!(run.json()["columns"]["unchecked"], serde_json::json!([]));
    }
    assert_eq!(check("from=-; head -c 900 $file |").exits(2).codes(), ["corrupt-archive"]);
}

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
fn no_row_is_taken_for_a_title() {
    let run =
        history().table("printf '12345678,x\\nsha,subject\\n%s,Tip' $(id tip) >t; check").exits(2);
    assert_eq!(run.each("message"), ["a row stands above the header"]);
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
    assert_eq!(scratch.table(script).exits(0).count("documents"), 1);
}

#[test]
fn a_damaged_parquet_file_prints_no_panic() {
    let scratch = Scratch::new();
    let whole = include_bytes!("../../../fixtures/tables/commits.parquet");
    for at in (4..whole.len()).step_by(7) {
        let mut damaged = whole.to_vec();
        damaged[at] ^= 0x15;
        scratch.write(format!("{at}.parquet"), damaged);
    }
    let run = scratch.try_sh("git-crosscheck table --format json --repo $EDGE/repo.git *.parquet");
    assert!(run.each("message").iter().any(|it| it.contains("it is damaged")));
    assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
}

#[test]
fn a_deep_parquet_schema_is_refused() {
    // The version, and a list of 65,535 required groups that each have one child.
    let footer =
        [&b"\x15\x02\x19\xfc\xff\xff\x03"[..], &b"\x35\x00\x18\x01a\x15\x02\x00".repeat(65_535)]
            .concat();
    let len = u32::try_from(footer.len()).unwrap().to_le_bytes();
    let scratch = Scratch::new();
    scratch.write("t", [&b"PAR1"[..], &footer, &len, b"PAR1"].concat());
    let run = scratch.try_sh("git-crosscheck table --format json --repo $EDGE/repo.git t");
    assert_eq!(run.codes(), ["limit-exceeded"]);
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
