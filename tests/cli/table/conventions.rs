//! A column may follow any convention, but one throughout.

use super::*;

fn convention(run: Run, column: &str) -> String {
    run.exits(0).json()["columns"]["conventions"][column].as_str().unwrap().into()
}

#[test]
fn the_report_names_the_convention_of_a_list() {
    let scratch = history();
    let check = |flags: &str, edit: &str| {
        let script = format!("with_files {flags} | sed '{edit}' >t; check --column files=files");
        convention(scratch.table(&script), "files")
    };
    assert_eq!(
        check("--diff-merges=off", ""),
        "merges have no files, and renames are listed under the new path"
    );
    assert_eq!(
        check("--diff-merges=1 --no-renames", ""),
        "merges are compared with their first parent, and renames are not detected"
    );
    assert!(check("--diff-merges=off", "s/,again/,é/; s/,src.sunk$/,top/").ends_with("old path"));
}

#[test]
fn rows_may_not_differ_in_their_convention() {
    let scratch = history();
    for (tag, flags) in [("tip", "--diff-merges=1"), ("move", "--no-renames")] {
        let script = format!(
            r#"{{ with_files --diff-merges=off; echo "$(id {tag}),$(files_of {flags} {tag})"; }} >t
            check --column files=files"#
        );
        let run = scratch.table(&script).exits(1);
        assert_eq!((run.count("mismatch"), &*run.each("row")[0]), (1, "10"));
    }
    // One time is in UTC, and the other in its author's zone.
    let script = "printf 'sha,author_time\\n%s,2021-03-08 10:40\\n%s,2021-03-08 03:10\\n' $(id root) $(id root) >t; check";
    assert_eq!(cells(&scratch.table(script)), ["unknown-time-zone 2 author_time"]);
}

#[test]
fn the_oldest_rows_do_not_outvote_the_rest() {
    let script = r#"git init -q r
        for n in {1..240}; do
            echo "commit refs/heads/main"; echo "committer T <t@example.com> $((1700000000 + n)) +0000"
            printf 'data 0\nM 100644 inline src/f%s\ndata 0\n' $n
        done | git -C r fast-import --quiet
        { echo sha,files; git -C r rev-list --reverse main | awk '{ print $1 "," (NR > 80 ? "src/" : "") "f" NR }'; } >t
        git-crosscheck table --format json --repo r --column files=files t"#;
    let run = Scratch::new().try_sh(script).exits(1);
    assert_eq!((run.count("verified"), run.count("mismatch")), (160, 80));
}

#[test]
fn a_convention_holds_beyond_a_window() {
    let script = r#"{ echo sha,file_count; echo $(id tip),0; yes $(id empty), | head -50000; echo $(id merge),1; } >t; check"#;
    assert_eq!(cells(&history().table(script)), ["wrong-count 50002 file_count"]);
}

#[test]
fn counts_are_those_of_numstat() {
    let scratch = history();
    for (flags, words) in
        [("", "renames are detected"), ("--no-renames", "renames are not detected")]
    {
        let script = format!(
            r#"{{ echo sha,insertions,deletions,file_count; for c in $(git -C r rev-list main); do
                git -C r log -1 --format= --numstat {flags} $c | awk -v c=$c '{{ a += $1; d += $2 }} END {{ print c "," a+0 "," d+0 "," NR }}'
            done; }} >t; check"#
        );
        assert_eq!(
            convention(scratch.table(&script), "deletions"),
            format!("merges have no files, and {words}")
        );
    }
}

#[test]
fn a_count_may_be_spelled_as_statistics_programs_do() {
    let script = "{ echo 'sha;additions'; for n in 101 101.0 101,00 1.01e+02 NA 1.000; do echo \"$(id root);$n\"; done; } >t; check";
    assert_eq!(cells(&history().table(script)), ["bad-value 6 additions"]);
}

#[test]
fn a_stated_rename_rules_out_one_in_two_rows() {
    let script = |more: &str| {
        format!(
            "printf 'sha,old_path,new_path\\n%s,top,src/sunk\\n%s,é,{more}\\n' $(id move) $(id again) >t; check"
        )
    };
    history().table(&script("again")).exits(0);
    history()
        .table(&format!("{} >/dev/null || :; echo $(id again),,again >>t; check", script("")))
        .exits(1);
}

#[test]
fn a_count_of_files_follows_the_convention_of_their_list() {
    let scratch = history();
    for (files, count, status) in
        [("src/sunk", 1, 0), ("src/sunk|top", 2, 0), ("src/sunk", 2, 1), ("src/sunk|top", 1, 1)]
    {
        let script = format!(
            "printf 'sha,f,file_count\\n%s,{files},{count}' $(id move) >t; check --column files=f"
        );
        scratch.table(&script).exits(status);
    }
}

#[test]
fn paths_may_have_backslashes_in_every_row() {
    let scratch = history();
    let check = |paths: [&str; 2]| {
        let [first, second] = paths;
        scratch.table(&format!(
            r"printf 'sha,path\n%s,%s\n%s,%s\n' $(id trim) '{first}' $(id again) '{second}' >t; check"
        ))
    };
    assert!(convention(check([r"src\sunk"; 2]), "path").contains("backslashes"));
    assert_eq!(cells(&check([r"src\sunk", r"src\x"])), ["invented-change 2 path"]);
    let mixed = check(["src/sunk", r"src\sunk"]);
    assert_eq!(cells(&mixed), ["wrong-path 2 path"]);
    assert!(mixed.each("message")[0].contains("backslashes"));
}

#[test]
fn a_row_without_a_file_says_that_the_commit_has_none() {
    let scratch = history();
    let check = |rows: &str| {
        scratch.table(&format!("printf '%s\\n' sha,path,additions,deletions {rows} >t; check"))
    };
    check("$(id empty),,0,0 $(id merge),NA,0,0 $(id trim),é,7,0").exits(0);
    assert_eq!(cells(&check("$(id side),,0,0")), ["missing-change 1 path"]);
    check("$(id merge),,0,0 $(id tip),a\\;b,0,5").exits(1);
}

#[test]
fn what_git_prints_of_unusual_commits_is_true() {
    let scratch = history();
    let quoted = r"printf 'sha\tpath\n%s\t%s\n' $(id trim) $(git -C r -c core.quotePath show --format= --name-only trim -- é) >t; check";
    scratch.table(quoted).exits(0);
    let copy = r#"seq 500 600 >r/a; seq 500 590 >r/b; git -C r add -A; git -C r commit -qm x
        rm r/b; cp r/a r/c; git -C r add -A; git -C r commit -qm y
        { echo sha,change,old_path,new_path; for c in main again; do git -C r show -C -C --name-status --format= $c |
          awk -F'\t' -v id=$(id $c) '{ print id "," $1 "," (NF == 3 ? $2 : "") "," $NF }'; done; } >t
        grep -q C100,a,c t && check"#;
    scratch.table(copy).exits(0);
    let edge = "{ echo sha,author_date,subject; git -C $EDGE/repo.git show -s --format=%H,%at,%s d84c0eb1 0de938c0; } >t
        git-crosscheck table --repo $EDGE/repo.git t";
    scratch.table(edge).exits(0);
}

#[test]
fn a_change_of_type_is_an_edit_in_every_row_or_in_none() {
    let scratch = history();
    scratch.sh("cd r; ln -sf x logo; ln -sf x again; git commit -qam link; git tag link");
    let check =
        |rows: &str| scratch.table(&format!("printf '%s\\n' sha,path,change {rows} >t; check"));
    check("$(id link),logo,T $(id link),again,T $(id trim),src/sunk,M").exits(0);
    let edits = check("$(id link),logo,M $(id link),again,modified");
    assert!(convention(edits, "change").contains("changes of type count as edits"));
    assert_eq!(cells(&check("$(id link),logo,T $(id link),again,M")), ["wrong-type 2 change"]);
}

#[test]
fn an_added_file_has_an_old_path_only_beside_its_kind() {
    let script = r"printf 'sha,old_path,new_path,change\n%s,é,é,A\n%s,a;b,a;b,' $(id trim) $(id side) >t; check";
    assert_eq!(cells(&history().table(script).exits(3)), ["unproven-value 2 old_path"]);
}

#[test]
fn a_cell_that_is_true_under_one_convention_rules_out_no_commit() {
    let scratch = history();
    scratch.sh(r#"root=$(git -C r rev-parse root)
        for n in {1..900}; do
            commit="committer a <a> $n +0000\ndata 0\nfrom $root"
            printf "commit refs/heads/moved\nmark :1$n\n$commit\nR top sunk\n"
            printf "commit refs/heads/removed\nmark :2$n\n$commit\nD top\n"
        done | git -C r fast-import --quiet --export-marks="$PWD/marks"
        starts() { grep "^:$1" marks | cut -d' ' -f2 | cut -c-4 | sort; }
        comm -12 <(starts 1) <(starts 2) | head -1 >short"#);
    let check = |count: u8| {
        scratch.table(&format!("printf 'sha,file_count\\n%s,{count}' $(<short) >t; check"))
    };
    // Git counts one file for either commit, and two for the move under `--no-renames`.
    assert_eq!(cells(&check(1).exits(3)), ["ambiguous-id 1 sha"]);
    check(2).exits(0);
}

#[test]
fn paths_may_be_base_names_throughout() {
    let scratch = history();
    scratch.sh("cd r; mkdir a b; seq 3 >a/init; seq 8 >b/init; echo >init; git add .; git commit -qm Namesakes");
    let check = |edit: &str| {
        scratch.table(&format!(
            "with_files --diff-merges=off | sed -E 's#[a-z]+/##g; {edit}' >t; check --column files=files"
        ))
    };
    assert!(convention(check(""), "files").ends_with("paths are base names"));
    assert_eq!(cells(&check("2s/init.init/init/").exits(1)), ["missing-change 1 files"]);
    assert_eq!(cells(&check("2s/$/|init/").exits(1)), ["repeated-change 1 files"]);
    assert_eq!(cells(&check("2s#init#a/init#").exits(1))[0], "wrong-path 1 files");
    // Base names are joined by commas where no file has one.
    check(r#"2s/,.*/,"init,init,init"/"#).exits(0);

    // The other cells of a row tell files of one name apart.
    let rows = |counts: &str| {
        scratch.table(&format!(
            r#"{{ echo sha,filename,additions; printf "$(id main),init,%s\n" {counts}; }} >t
            check --column path=filename"#
        ))
    };
    assert!(convention(rows("8 1 3"), "filename").ends_with("paths are base names"));
    assert_eq!(cells(&rows("8 1 4").exits(1)), ["wrong-count 3 additions"]);
}

#[test]
fn long_subjects_may_be_cut_as_by_github_throughout() {
    let scratch = history();
    scratch.sh("for n in 72 73 74 75; do git -C r commit -q --allow-empty -m $(printf 'é%.0s' $(seq $n)); done");
    let check = |edit: &str| {
        scratch.table(&format!(
            r"{{ echo sha,messageHeadline; git -C r log -4 --format=%H,%s; }} | sed -E '{edit}' >t; check"
        ))
    };
    let cut = r"s/,(.{69}).*/,\1…/";
    assert!(check("").exits(0).json()["columns"]["conventions"]["messageHeadline"].is_null());
    let words = convention(check(&format!("2,4{cut}")), "messageHeadline");
    assert_eq!(words, "long subjects are cut, as by GitHub");
    for (edit, row) in [("2", 1), ("2,5", 4), ("2,3", 3)] {
        let run = check(&format!("{edit}{cut}")).exits(1);
        assert_eq!(cells(&run), [format!("wrong-message {row} messageHeadline")]);
    }
    let run = check(&format!("2,4{cut}; 2s/é…/…/")).exits(1);
    assert_eq!(run.each("actual"), ["é".repeat(69) + "…"]);
}
