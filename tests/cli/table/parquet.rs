//! Parquet as pyarrow and DuckDB write it. `fixtures/tables/make.py` makes the files.

use super::*;

fn check(fixture: &str, flags: &str) -> Run {
    Scratch::new().try_sh(&format!(
        "git-crosscheck table --format json --repo $EDGE/repo.git {flags} $EDGE/../tables/{fixture}"
    ))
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
fn nested_values_are_those_of_the_same_rows_in_json() {
    let said = |fixture, pointer| {
        let run = check(fixture, &format!("--column 'tag={pointer}'"));
        (run.each("row"), run.each("message"))
    };
    for pointer in ["/lists/*/*", "/record/name", "/record/items/*/name", "/record/items/1/name"] {
        let expected = said("nested.jsonl", pointer);
        assert!(expected.0.iter().any(|row| !row.is_empty()), "{pointer}: {expected:?}");
        assert_eq!(said("nested.parquet", pointer), expected, "{pointer}");
    }
}

#[test]
fn a_column_of_any_type_may_be_no_claim() {
    assert_eq!(check("nested.parquet", "").exits(0).count("verified"), 4);
}

#[test]
fn each_column_of_times_has_its_own_zone() {
    let run = check("clocks.parquet", "--column author-time=/naive/date").exits(1);
    assert_eq!(cells(&run), ["wrong-time 1 /author/date"]);
}

#[test]
fn the_limits_of_other_formats_hold() {
    for (fixture, flags, words) in [
        ("long-list.parquet", "", "2,000,000 values"),
        ("long-row.parquet", "", "longer than 64 MiB"),
        ("many-rows.parquet", "--max-expanded-size 64KiB", "--max-expanded-size"),
    ] {
        let run = check(fixture, flags).exits(2);
        assert_eq!(run.codes(), ["limit-exceeded"], "{fixture}");
        assert!(run.each("message")[0].contains(words), "{run:#?}");
    }
    let run = check("many-rows.parquet", "--max-expanded-size 64KiB --allow limit-exceeded");
    assert!(run.exits(2).codes().contains(&"unread-remainder".into()));
}

#[test]
fn a_known_header_is_seen_among_the_keys_of_a_map() {
    assert_eq!(cells(&check("map.parquet", "")), ["unmapped-column  /about=/author_name"]);
    let run = check("map.parquet", "--column author-name=/about=/author_name");
    assert_eq!(run.codes(), ["wrong-name"]);
}
