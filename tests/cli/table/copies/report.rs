//! What the report and the lists say after a failure.

use serde_json::json;

use super::*;

const TABLE: &str = r#"cat >t <<END
sha,subject,author_name,label
$(id tip),Tip,Zoë 9,a
$(id other),Oth,,
$(id empty),Noth...,ZOË 8,b
$(id merge),Fork,Zoë 5,NA
$(printf %040d 0),Gone,,c
END
"#;

#[test]
fn cells_are_counted_and_the_commonest_cause_is_named() {
    let report = history().table(&format!("{TABLE} check")).exits(1).json();
    let counts = json!({
        "sha": {"proven": 4, "failed": 1, "empty": 0},
        "subject": {"proven": 1, "failed": 3, "empty": 0},
        "author_name": {"proven": 2, "failed": 1, "empty": 2},
    });
    assert_eq!(report["columns"]["counts"], counts);
    let cause = json!({"code": "wrong-message", "rows": 2, "hint": "the messages are cut off"});
    assert_eq!(report["columns"]["causes"]["subject"], cause);
    let mut findings = report["findings"].as_array().unwrap().iter();
    assert_eq!(findings.find(|finding| finding["claimed"] == "Fork").unwrap()["hint"], json!(null));
}

#[test]
fn the_details_of_a_file_that_is_not_found_are_not_proven() {
    let run = history().table("printf 'sha,path,additions\n%s,gone,5\n' $(id move) >t; check");
    assert_eq!(run.json()["columns"]["counts"]["additions"]["proven"], 0);
}

#[test]
fn a_required_column_fails_each_empty_cell_whether_or_not_it_is_checked() {
    let run = history().table(&format!("{TABLE} check --require author_name --require label"));
    let empty = cells(&run).into_iter().filter(|cell| cell.starts_with("empty-column"));
    let expected = ["2 author_name", "2 label", "4 label", "5 author_name"];
    assert_eq!(Vec::from_iter(empty), expected.map(|cell| format!("empty-column {cell}")));
    assert_eq!(run.json()["columns"]["counts"]["author_name"]["failed"], 3);
}

#[test]
fn a_required_key_that_comes_late_is_missed_in_each_row_before() {
    let script = r#"{ yes "{\"sha\": \"$(id tip)\"}" | head -5000; echo "{\"sha\": \"$(id tip)\", \"a\": {\"b\": 1}}"; } >t
        check --require a"#;
    let run = history().table(script).exits(3);
    assert_eq!((run.count("verified"), run.count("unverifiable")), (1, 5000));
}

#[test]
fn failing_rows_are_listed_once_and_with_their_file_if_there_are_several() {
    let list = |rest| {
        history()
            .table(&format!("{TABLE} cp t u; git-crosscheck table --repo r --list-failing {rest}"))
    };
    assert_eq!(list("t").exits(1).stdout, "2\n3\n4\n5\n");
    assert!(list("t u").stdout.ends_with("5\tt\n2\tu\n3\tu\n4\tu\n5\tu\n"));
    assert!(list("t --require gone").stderr.contains("1 failure in no row"));
}

#[test]
fn a_repository_without_a_clone_is_listed_and_the_advice_on_forks_works() {
    let scratch = history();
    let table = "git-crosscheck table --clones none --repo r t";
    let prepare = "printf 'repo,sha\nold/name,%s\nold/name,%s\n' $(id tip) $(id root) >t";
    let run = scratch.table(&format!("{prepare}; {table} --list-missing")).exits(3);
    assert_eq!(run.stdout, "https://github.com/old/name\n");
    let report = scratch.table(table).exits(3).stdout;
    let advice = report.lines().find_map(|line| Some(line.split_once(" after: ")?.1)).unwrap();
    scratch.table(&format!("{}; {table}", advice.replace("CLONE", "r"))).exits(0);
}
