//! After a failure: counts and causes, lists, and copies of a table.

mod formats;
mod logs;
mod never_lost;
mod random;
mod report;

use super::*;

/// Writes `table`, in which `$(id TAG)` and the like are expanded, and returns its repaired copy.
fn repaired(table: &str, flags: &str, status: i32) -> (String, String) {
    let scratch = history();
    let script = format!("cat >t <<END\n{table}\nEND\ncheck --repair-to copy {flags}");
    scratch.table(&script).exits(status);
    (scratch.read("t"), scratch.read("copy"))
}

#[test]
fn a_row_with_several_false_cells_needs_a_true_one_that_ties_it_to_its_commit() {
    for (header, cell, is_tied) in [
        ("author_date", "$(git -C r log -1 --format=%aI tip)", true),
        ("author_date", "$(git -C r log -1 --format=%ad --date=format:%FT%R tip)", false),
        ("subject", "Tip", true),
        ("subject", "", false),
        ("tree", "$(id tip:)", true),
        ("parents", "$(id tip^1) $(id tip^2)", true),
        ("committer_name", "Test", false),
    ] {
        let table = format!("sha,author_name,author_email,{header}\n$(id tip),Ann,a@b,{cell}");
        let (input, copy) = repaired(&table, "", i32::from(!is_tied));
        let mended = input.replace("Ann,a@b", "Zoë 9,zoe9@example.com");
        assert_eq!(copy, if is_tied { mended } else { input }, "{header}");
    }
}

#[test]
fn a_row_that_is_true_of_another_commit_has_the_wrong_id() {
    let scratch = history();
    let script = r#"for name in Ann Bob; do GIT_AUTHOR_NAME=$name GIT_AUTHOR_EMAIL=$name@x git -C r commit -qm Same --allow-empty; done
        printf 'sha,subject,author_name,author_email\n%s,Same,Ann,Ann@x\n%s,Same,Ann,Cy@x\n' $(id main) $(id main) >t
        check --repair-to copy"#;
    assert_eq!(
        cells(&scratch.table(script).exits(1)),
        ["wrong-name 1 author_name", "wrong-email 1 author_email"]
    );
    assert_eq!(scratch.read("copy"), scratch.read("t").replace("Ann,Cy", "Bob,Bob"));
}

#[test]
fn a_detail_of_one_of_two_namesakes_stays() {
    let scratch = history();
    let script = r#"(cd r; mkdir a b; seq 1 >a/x; seq 2 >b/x; seq 3 >b/y; git add .; git commit -qm Namesakes)
        { echo sha,path,additions; printf "$(id main),%s\n" x,900 y,900 y,3; } >t; check --repair-to copy"#;
    scratch.table(script).exits(1);
    assert_eq!(scratch.read("copy"), scratch.read("t").replace("y,900", "y,3"));
}

#[test]
fn tables_with_different_conventions_get_no_joint_repair() {
    let scratch = history();
    let script = r#"mkdir t; for date in format format-local; do
            TZ=UTC git -C r log --format='{"sha":"%H","author_date":"%ad"}' --date="$date:%F %T" >t/$date.json
        done"#;
    scratch.table(&format!("{script}; check")).exits(0);
    let run = scratch.table("check --repair-to copy").exits(2);
    assert!(run.stderr.contains("run once for each") && !scratch.path("copy").exists(), "{run:#?}");
}

#[test]
fn single_values_of_several_documents_become_objects() {
    let scratch = history();
    let script = r#"mkdir t; for tag in tip root; do echo "{\"sha\": [\"$(id $tag)\"]}" >t/$tag.json; done
        check --at '/sha/*' --repair-to copy >report; printf '{"sha":"%s"}\n' $(id root) $(id tip) | cmp - copy"#;
    scratch.table(script).exits(0);
}

#[test]
fn what_the_clone_does_not_refute_or_has_no_value_for_stays() {
    for (header, cell, flags, status) in [
        ("author_date", "03/04/2021", "", 2),
        ("author_date", "$(TZ=XXX-9 git -C r log -1 --format=%ad --date=local move)", "", 3),
        ("additions", "2", "", 3),
        ("author_name", "Ann", "--allow wrong-name", 0),
        ("author_name", "", "--require author_name", 3),
        ("commit_id", "$(id tip)", "", 1),
        ("path", "logo", "", 1),
        ("fix", "$(id root)", "--column lacks=fix", 1),
    ] {
        let (input, copy) = repaired(&format!("sha,{header}\n$(id move),{cell}"), flags, status);
        assert_eq!(copy, input, "{header}");
    }
}

#[test]
fn a_row_is_mended_whole_or_not_at_all() {
    let table = "sha,subject,author_name,fix\n$(id tip),Tip,Ann,$(id root)";
    let (input, copy) = repaired(table, "--column lacks=fix", 1);
    assert_eq!(copy, input);
}

#[test]
fn a_value_that_the_table_cannot_hold_is_not_written() {
    let scratch = history();
    let script = r#"printf 'sha,subject\n%s,Start\n%s,Move "top"\n' $(id root) $(id move) >t; check --repair-to copy"#;
    scratch.table(script).exits(1);
    assert_eq!(scratch.read("copy"), scratch.read("t"));
}

#[test]
fn titles_blank_lines_repeated_headers_and_broken_rows_stay_where_they_are() {
    let table = "Export\n\nsha,subject,note\n$(id tip),Top, \"a\" \n\nsha,subject,note\nbroken\n$(id other),Other,";
    let (input, copy) = repaired(table, "", 2);
    assert_eq!(copy, input.replace("Top", "Tip"));
}

#[test]
fn nested_values_keep_their_types_and_their_neighbours() {
    let row = r#"{"sha": "$(id again)", "x": NaN, "big": 123456789012345678901234567890, "author": {"name": "NAME", "time": TIME},
        "files": [{"path": "again", "added": 0.0}, {"path": "logo", "added": ADDED}, {"path": "PATH", "added": 0.0}], "tree": "$(id again:)"}"#;
    let flags = "--column 'files=/files/*/path' --column 'additions=/files/*/added'";
    let table = |[name, time, added, path]: [&str; 4]| {
        row.replace("NAME", name)
            .replace("TIME", time)
            .replace("ADDED", added)
            .replace("PATH", path)
    };
    let (expected, _) =
        repaired(&table(["Zo\\u00eb 6", "1616700042", "0.0", "src/sunk"]), flags, 0);
    assert_eq!(repaired(&table(["Ann", "1600000000", "5.0", "src/sunk"]), flags, 0).1, expected);
    assert_eq!(
        repaired(&table(["Zo\\u00eb 6", "1616700042", "0.0", "sunk/x"]), flags, 0).1,
        expected
    );
}

#[test]
fn any_rows_can_go_from_json_and_leave_it_valid() {
    let scratch = history();
    let id = scratch.table("id tip").stdout;
    for (open, separator, close) in
        [("[", ", ", "]"), ("[\n  ", ",\n  ", "\n]\n"), ("", "\r\n", "\r\n")]
    {
        for failing in 0..7 {
            let passes = |row: &u32| failing >> row & 1 == 0;
            let row = |row| {
                let subject = if passes(&row) { "Tip" } else { "Top" };
                format!(r#"{{"n": {row}, "sha": "{}", "subject": "{subject}"}}"#, id.trim())
            };
            let table = |rows: Vec<String>| format!("{open}{}{close}", rows.join(separator));
            scratch.write("t", table((0..3).map(row).collect()));
            scratch.table("check --force --passing-to copy").exits(i32::from(failing > 0));
            assert_eq!(scratch.read("copy"), table((0..3).filter(passes).map(row).collect()));
        }
    }
}

#[test]
fn both_copies_of_a_pipe_are_of_the_mended_table() {
    let scratch = history();
    let script = r#"printf 'sha,subject\n%s,Top\n%040d,Gone\n' $(id tip) 0 |
        git-crosscheck table --repo r --format json --repair-to all --passing-to good -"#;
    let run = scratch.table(script).exits(3);
    assert_eq!(run.each("input"), ["all"]);
    assert_eq!(run.json()["copies"][0]["mended_rows"], serde_json::json!([1]));
    assert!(scratch.read("good").ends_with(",Tip\n"));
    assert_eq!(scratch.read("all"), format!("{}{:040},Gone\n", scratch.read("good"), 0));
}

#[test]
fn several_files_of_json_become_lines_with_their_partitions() {
    let scratch = history();
    let script = r#"mkdir -p t/subject=Top t/subject=Other
        printf '[{\n  "sha": "%s"\n}]' $(id tip) >t/subject=Top/0.json; echo "{\"sha\":\"$(id other)\"}" >t/subject=Other/0.json
        check --repair-to copy >report; grep -o 'subject.*' copy"#;
    assert_eq!(scratch.table(script).exits(0).stdout, "subject\":\"Other\"}\nsubject\":\"Tip\"}\n");
}
