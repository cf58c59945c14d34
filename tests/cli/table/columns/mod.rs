//! Which columns are checked, and what the report says of the others.

mod cells;

use serde_json::json;

use super::*;

#[test]
fn a_vague_header_needs_a_word_from_the_user() {
    let scratch = history();
    let run = scratch.table("log hash,author,date,message,id %H,%an,%cI,%s,x; check").exits(3);
    assert_eq!(
        cells(&run),
        ["author", "date", "message"].map(|it| format!("unmapped-column  {it}"))
    );
    let columns = &run.json()["columns"];
    assert_eq!(columns["checked"], json!({"hash": "commit"}));
    assert_eq!(columns["unchecked"], json!(["author", "date", "message", "id"]));
    let suggested =
        json!({"author": "author-name", "date": "committer-time", "message": "subject"});
    assert_eq!(columns["suggested"], suggested);
    scratch
        .table("check --column author-name=2 --column none=Date --column subject=message")
        .exits(0);
}

#[test]
fn a_known_header_needs_a_flag_at_any_depth() {
    let scratch = history();
    for (cells, column, flag) in [
        (json!({"data": {"message": "x"}}), "/data/message", "message=/data/message"),
        (json!({"a": {"author": {"name": "x"}}}), "/a/author/name", "author-name=/a/author/name"),
        (json!({"data.commit.message": "x"}), "data.commit.message", "message=data.commit.message"),
        (json!({"parents": [{"sha": "1234"}]}), "/parents/*/sha", "'parents=/parents/*/sha'"),
        (json!({"parents": [{"oid": "1234"}]}), "parents", "'parents=/parents/*/oid'"),
        (json!({"files": [{"filename": "x"}]}), "/files/*/filename", "'files=/files/*/filename'"),
        (json!({"filename": "x"}), "filename", "path=filename"),
        (json!({"change_type": "ADD"}), "change_type", "change=change_type"),
        (json!({"tag": "x"}), "tag", "tag=tag"),
        (json!({"diff": "x"}), "diff", "diff=diff"),
    ] {
        let mut row = cells;
        row["sha"] = "%s".into();
        let run = scratch.table(&format!("printf '{row}' $(id trim) >t; check")).exits(3);
        assert_eq!(super::cells(&run), [format!("unmapped-column  {column}")]);
        assert!(run.each("hint")[0].starts_with("add"));
        assert!(run.each("hint")[0].contains(&format!("--column {flag}")), "{run:#?}");
        scratch.table(&format!("check --column 'none={column}'")).exits(0);
    }
}

#[test]
fn a_column_that_agrees_with_a_fact_needs_a_flag() {
    let scratch = history();
    let run = scratch.table("log sha,text %H,%s; sed -i s/Nothing/false/ t; check").exits(3);
    assert_eq!(cells(&run), ["unmapped-column  text"]);
    assert!(run.each("hint")[0].starts_with("add --column subject=text"));
    assert_eq!(scratch.table("check --column subject=text").exits(1).count("mismatch"), 1);
    scratch.table("check --column none=text").exits(0);
    // An earlier table says nothing of a later one with the same header.
    let script = "cp t true; log sha,text %H,x; for n in 1 2 3; do cp t $n; done; check 1 2 3 true";
    assert_eq!(scratch.table(script).exits(3).each("input"), ["true"]);
}

#[test]
fn a_label_or_an_empty_list_is_no_sign_of_a_fact() {
    let scratch = history();
    let script = |header| {
        format!(
            "{{ echo sha,{header},labels; for tag in side other move; do echo $(id $tag),1,[]; done; }} >t; check"
        )
    };
    scratch.table(&script("is_bug")).exits(0);
    assert_eq!(cells(&scratch.table(&script("n_files"))), ["unmapped-column  n_files"]);
}

#[test]
fn the_cause_of_a_column_is_that_of_most_rows() {
    let script = "{ echo sha,files; echo $(id trim),'\"gone,lost\"'; for n in 1 2 3 4 5; do echo $(id trim),gone; done; } >t
        git-crosscheck table --repo r --column files=files t";
    let printed = history().table(script).exits(1).stdout;
    assert!(printed.contains("6 of 6 rows: in row 1"), "{printed}");
}

#[test]
fn a_flag_that_fits_no_column_or_several_is_refused() {
    let scratch = history();
    scratch.table("log sha,Who,who,x,x %H,%cn,%an,a,b").exits(0);
    let no_claims = "--column none=2 --column none=3";
    scratch.table("check --column committer-name=Who --column author-name=who").exits(0);
    for flag in ["author-name=WHO", "subject=x", "subject=nothing", "subject=6", "blob=who"] {
        assert_eq!(
            scratch.table(&format!("check {no_claims} --column {flag}")).exits(2).codes(),
            ["bad-column"]
        );
    }
    let run = scratch.table("log tree_x,id %T,%H; check").exits(2);
    assert_eq!(run.each("hint"), ["add --column commit=id"]);
}

#[test]
fn pointers_reach_into_objects_and_arrays() {
    let scratch = history();
    let row = json!({"sha": "%s", "author": {"name": "Zoë 5"}, "up": [{"id": "%s"}, {"id": "%s"}]});
    scratch.table(&format!("printf '{row}' $(id merge) $(id trim) $(id side) >t")).exits(0);
    assert_eq!(scratch.table("check").exits(3).json()["columns"]["unchecked"], json!(["/up/*/id"]));
    let run = scratch.table("check --column author=author --column none=up");
    assert_eq!(run.exits(2).codes(), ["bad-column"]);
    let flags =
        "--column author-name=/author/name --column 'parents=/up/*/id' --column first-parent";
    scratch.table(&format!("check {flags}=/up/0/id")).exits(0);
    assert_eq!(
        cells(&scratch.table(&format!("check {flags}=/up/1/id"))),
        ["wrong-parents 1 /up/1/id"]
    );
}

#[test]
fn an_empty_cell_claims_nothing_unless_empty_is_a_value() {
    let script = "printf 'sha,tree,subject,author_time,parents,files\\n%s,,,,,\\n' $(id side) >t
        check --column files=files";
    assert_eq!(
        cells(&history().table(script)),
        ["wrong-parents 1 parents", "missing-change 1 files"]
    );
}

#[test]
fn people_are_as_stored_or_as_the_mailmap_has_them() {
    let scratch = history();
    scratch
        .table("log sha,author_name,author_email,a %H,%aN,%aE,'%an <%ae>'; check --column author=a")
        .exits(0);
    assert!(scratch.read("t").contains("Zoe One"));
    let run = scratch.table("printf 'sha,author_name\\n%s,Zoe One' $(id move) >t; check");
    assert_eq!(cells(&run), ["wrong-name 1 author_name"]);
}

#[test]
fn a_message_may_be_as_git_log_prints_it() {
    let script = |edit: &str| {
        format!(
            "{{ printf 'sha\\x1fm\\0%s\\x1f' $(id move); git -C r log -1 move | sed '1,4d; s/^    //; {edit}'; }} >t
            check --column message=m"
        )
    };
    history().table(&script("")).exits(0);
    history().table(&script("s/^ *deeply/deeply/")).exits(1);
}

#[test]
fn a_column_that_is_always_wrong_is_one_line_with_its_cause() {
    let scratch = history();
    for (header, format, cause) in [
        ("author_name", "%cn", "--column committer-name=author_name"),
        ("subject", "%<(3\\x2ctrunc)%s", "cut off"),
        ("author_email", "x%h@example.com", "mailmap"),
        ("author_time", "%ad", "--time-zone"),
    ] {
        let script = format!(
            "{{ echo sha,{header}; TZ=XXX-9 git -C r log --date=local --format=$'%H,{format}'; }} | tr -d '\"' >t
            git-crosscheck table --repo r t"
        );
        let printed = scratch.table(&script).stdout;
        let lines = Vec::from_iter(printed.lines().filter(|line| !line.is_empty()));
        assert!(lines[0].contains(cause) && lines[1].starts_with("checked"), "{printed}");
    }
}

#[test]
fn other_cells_settle_an_abbreviation() {
    let scratch = Scratch::new();
    scratch.sh("git init -q r; for n in $(seq 900); do
            printf 'commit refs/heads/main\\ncommitter a <a> %s +0000\\ndata 0\\n' $((1700000000 + n))
        done | git -C r fast-import --quiet
        short=$(git -C r rev-list main | cut -c-4 | sort | uniq -d | head -1)
        time=$(git -C r log --format='%H %ct' | grep -m1 ^$short | cut -c42-)
        printf 'sha,committer_time\\n%s,\\n%s,%s\\n%s,1999\\n' $short $short $time $short >t");
    let run = scratch.table("check");
    assert_eq!(cells(&run), ["ambiguous-id 1 sha", "wrong-time 3 committer_time"]);
}

#[test]
fn a_fingerprint_outlasts_sorting_and_no_edit() {
    let scratch = history();
    let write = "{ echo n,sha,subject; git -C r log --format=%H,x $order | nl -s, -w1; } >t";
    scratch.table(&format!("order=; {write}; check --write-accept a")).exits(1);
    let run = scratch.table(&format!("order=--reverse; {write}; check --accept a")).exits(0);
    assert_eq!((run.count("waived"), run.codes().len()), (COMMITS, 0));
    assert_eq!(
        scratch.table("sed -i '2s/x$/y/' t; check --accept a").exits(1).count("mismatch"),
        1
    );
}

#[test]
fn only_a_verified_row_covers_its_commit() {
    let scratch = history();
    scratch.table("log sha,subject %H,%s; check --covers main").exits(0);
    let run = scratch.table("log sha %H main^; check --covers main").exits(1);
    assert_eq!((run.count("commits_covered"), run.codes()), (7, vec!["not-covered".to_owned(); 2]));
    assert_eq!(
        scratch.table("log sha,subject %H,x; check --covers main").count("commits_covered"),
        0
    );
}

#[test]
fn nested_keys_count_as_their_flattened_headers() {
    let scratch = history();
    let row =
        json!({"sha": "%s", "author": {"email": "x"}, "commit": {"message": "x"}, "parents": {}});
    let mut found = cells(&scratch.table(&format!("printf '{row}' $(id tip) >t; check")));
    found.sort();
    assert_eq!(
        found,
        [
            "unmapped-column  /commit/message",
            "wrong-email 1 /author/email",
            "wrong-parents 1 parents"
        ]
    );
}

#[test]
fn the_flags_offered_for_a_repeated_header_work() {
    let scratch = history();
    let run = scratch.table("log sha,date,date %H,%aI,%cI; check").exits(3);
    assert_eq!(run.each("field"), ["date (2)", "date (3)"]);
    scratch.table("check --column 'none=date (2)' --column 'committer-time=date (3)'").exits(0);
}

#[test]
fn dev_null_says_that_a_side_does_not_exist() {
    let script = "printf 'sha,old_path,new_path\\n%s,/dev/null,é\\n%s,a;b,/dev/null\\n%s,/dev/null,src/sunk\\n%s,src/sunk,/dev/null' \
        $(id trim) $(id other) $(id trim) $(id again) >t; check";
    assert_eq!(history().table(script).exits(1).each("row"), ["3", "4"]);
}

#[test]
fn lists_are_read_as_tools_print_them() {
    let script = r#"git -C r tag second trim
        printf 'sha\tf\tg\n%s\tNA\t\n%s\t%s\ttrim, second' $(id empty) $(id trim) "['src/sunk', '\\xe9']" >t
        check --column files=f --column tag=g"#;
    history().table(script).exits(0);
}

#[test]
fn a_value_of_another_shape_is_not_passed_over() {
    let scratch = history();
    let row = json!({"sha": "%s", "path": ["é", "src/sunk"], "additions": 7});
    let run = scratch.table(&format!("printf '{row}' $(id trim) >t; check"));
    assert_eq!(cells(&run), ["bad-value 1 additions"]);
    let rows = json!([{"sha": "%s", "author": {"name": "Zoë 1"}}, {"sha": "%s", "author": "x"}]);
    let run = scratch.table(&format!("printf '{rows}' $(id root) $(id root) >t; check"));
    assert_eq!(cells(&run), ["unmapped-column  author"]);
}

#[test]
fn a_false_column_does_not_pass_for_being_false() {
    let scratch = history();
    for header in
        ["author_name.1", "author_name_x", "commit_author", "committed_at", "parent_id", "Who"]
    {
        let run = scratch
            .table(&format!("log sha,who,{header} %H,%an,x; check --column author-name=who"));
        assert_eq!(cells(&run.exits(3)), [format!("unmapped-column  {header}")]);
    }
    let named = |name| {
        scratch
            .table(&format!("printf 'sha,path,filename\\n%s,src/sunk,{name}' $(id trim) >t; check"))
    };
    named("sunk").exits(0);
    assert_eq!(named("evil.c").exits(3).codes(), ["unproven-value"]);
}

#[test]
fn a_column_past_the_budget_is_still_seen_to_hold_a_fact() {
    let scratch = history();
    let ninth = "log sha,who %H,zz; for n in $(seq 8); do cp t $n; done; log sha,who %H,%an; check $(seq 8)";
    let wide = "log sha$(printf ,k%d $(seq 256)),who %H$(printf ,%.0s $(seq 256)),%an; check";
    for script in [ninth, wide] {
        assert_eq!(cells(&scratch.table(script).exits(3)), ["unmapped-column  who"]);
    }
}

#[test]
fn files_counts_tags_and_patches_are_seen_past_the_budget() {
    let scratch = history();
    let row = json!({"f": ["src/sunk", "é"], "n_added": 7, "g": "trim", "other": 99,
        "p": "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+x\n"});
    let fill = String::from_iter((0..256).map(|key| format!(r#""k{key}": null, "#)));
    scratch.write("row", format!(r#"{{"sha": "ID", {fill}{}"#, &row.to_string()[1..]));
    let run = scratch.table("sed s/ID/$(id trim)/ row >t; check").exits(3);
    assert_eq!(run.each("field"), ["f", "g", "n_added", "p"]);
}

#[test]
fn only_so_many_columns_may_hold_facts() {
    let script =
        "log sha$(printf ,author_name%.0s $(seq 1024)) %H$(printf ,%%an%.0s $(seq 1024)); check";
    assert_eq!(history().table(script).exits(2).codes(), ["limit-exceeded"]);
}

#[test]
fn a_row_of_another_shape_or_a_renamed_repeat_does_not_pass() {
    let scratch = history();
    let row = |rest: &str| {
        format!(r#"echo "{{\"sha\": \"$(id root)\", {}}}""#, rest.replace('"', r#"\""#))
    };
    let rows = |other| format!("({}; {}) >t", row(r#""a": {"n": "Zoë 1"}"#), row(other));
    for (other, status) in
        [(r#""a": null"#, 0), (r#""a": "Mallory""#, 2), (r#""a": [{"n": "Mallory"}]"#, 2)]
    {
        scratch.table(&format!("{}; check --column author-name=/a/n", rows(other))).exits(status);
    }
    for suffix in ["_1", ".x", "...2", "_right"] {
        let run = scratch.table(&format!("log sha,author_name{suffix} %H,Mallory; check")).exits(3);
        assert_eq!(run.codes(), ["unmapped-column"], "{suffix}");
    }
}
