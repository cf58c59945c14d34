//! Benchmarks: several repositories, history, and patches.

use super::*;

#[test]
fn each_row_is_checked_in_the_clone_that_it_names() {
    let scratch = history();
    scratch.sh("git clone -q --bare r clones/example.org/Own/Name.git
        git init -q clones/example.org/own/other; git -C r remote add origin git@example.org:own/given.git");
    let script = "{ echo repo,sha; for repo in own/name https://example.org/own/name.git own/given own/other own/none x; do
        echo $repo,$(id tip); done; } >t; check --clones clones";
    let run = scratch.table(script);
    assert_eq!(cells(&run), ["missing-commit 4 sha", "no-clone 5 repo", "bad-value 6 repo"]);
    let script = "printf 'url\\nhttps://example.org/own/name/commit/%s' $(id tip) >t
        git-crosscheck table --clones clones --column commit=url t";
    scratch.table(script).exits(0);
}

#[test]
fn fetch_gets_the_clone_and_the_blobs_that_rows_need() {
    let scratch = history();
    let script = r#"git -C r config uploadpack.allowFilter true
        git config --global url.file://$PWD/r.insteadOf https://example.org/own/name
        git config --global protocol.file.allow always
        printf 'repo,sha,additions\nhttps://example.org/own/name,%s,7\n' $(id trim) |
            git-crosscheck table --format json --clones clones --fetch -"#;
    assert_eq!(scratch.table(script).exits(0).count("verified"), 1);
}

#[test]
fn history_is_as_merge_base_has_it() {
    let scratch = history();
    let script = r#"{ echo sha,has,lacks; for c in $(git -C r rev-list main); do
            echo "$c,$(git -C r rev-list $c | xargs),$(git -C r rev-list --abbrev-commit $c..main | paste -sd';')"
        done; } >t; check --column contains=has --column lacks=lacks"#;
    scratch.table(script).exits(0);
    let run = scratch.table("check --column lacks=has --column contains=lacks").exits(1);
    assert_eq!(run.codes(), vec!["wrong-ancestry"; 81]);

    // Past the end of a shallow clone, a commit may or may not lie.
    let script = "printf 'sha,x\\n%s,%s' $(id again) $(id side) >t
        git clone -q --depth 1 -b again file://$PWD/r s 2>/dev/null; git -C s fetch -q --depth 1 origin tag side
        git-crosscheck table --format json --repo s --column lacks=x t";
    assert_eq!(cells(&scratch.table(script).exits(3)), ["missing-commit 1 x"]);
}

#[test]
fn a_patch_applies_where_git_apply_says_so() {
    let scratch = history();
    let tags = ["root", "move", "side", "trim", "merge", "other"];
    let diff =
        |tag| scratch.sh(&format!("git -C r format-patch --stdout --no-binary {tag}^!")) + "\n";
    let late =
        scratch.sh("cd r; sed -i 's/^50$/fifty/' src/sunk; git diff; git checkout -q .") + "\n";
    let patches = ["move", "side", "trim", "other"].map(diff).into_iter().chain([late]);
    let (mut rows, mut refused) = (Vec::new(), Vec::new());
    for patch in patches {
        scratch.write("p", &patch);
        for tag in tags {
            let git = scratch.try_sh(&format!(
                "cd r; git rev-parse {tag}; git read-tree {tag}; git apply --cached --check ../p"
            ));
            rows.push(serde_json::json!({"sha": git.stdout.trim(), "patch": patch}));
            refused.extend((git.status != 0).then(|| rows.len().to_string()));
        }
    }
    scratch.write("t", serde_json::to_string(&rows).unwrap());
    let mut failed = scratch.table("check --column patch=patch").exits(1).each("row");
    failed.dedup();
    assert!(refused.len() > 5 && refused.len() < rows.len() - 5);
    assert_eq!(failed, refused);
}

#[test]
fn a_new_file_needs_room_as_git_apply_says() {
    let scratch = history();
    let add = |old: &str, new: &str| format!("--- {old}\n+++ {new}\n@@ -0,0 +1 @@\n+a\n");
    let emptied = scratch.sh("cd r; git diff move $(git mktree </dev/null) -- src") + "\n";
    let paths = ["b/src/new", "b/src", "b/logo/x", "b/../x", "b/.git/x"];
    let others = [
        add("a/new", "b/new"),
        add("/dev/null", "b/src") + &emptied,
        add("/dev/null", "b/new") + &add("/dev/null", "b/new/x"),
    ];
    let mut taken = 0;
    for patch in paths.map(|path| add("/dev/null", path)).into_iter().chain(others) {
        scratch.write("p", &patch);
        let git =
            scratch.try_sh("cd r; git rev-parse move; git read-tree move; git apply --cached ../p");
        scratch.write("t", serde_json::json!({"sha": git.stdout.trim(), "p": patch}).to_string());
        let run = scratch.table("check --column patch=p");
        assert_eq!(run.status, i32::from(git.status != 0), "{patch}{git:#?}{run:#?}");
        taken += usize::from(git.status == 0);
    }
    assert_eq!(taken, 3);
}

#[test]
fn another_projects_mailmap_renames_nobody() {
    let script = "git init -q o; echo 'Mallory <zoe2@example.com>' >o/.mailmap; git -C o add -A; git -C o commit -qm o
        printf 'sha,author_name\\n%s,Mallory\\n%s,Zoe One' $(id move) $(id root) >t
        git-crosscheck table --format json --repo o --repo r t";
    assert_eq!(cells(&history().table(script)), ["wrong-name 1 author_name"]);
}

#[test]
fn a_waived_word_hides_no_other_in_its_list() {
    let script = "printf 'sha,x\\n%s,unknown %s' $(id tip) $(id root) >t; check --column lacks=x --allow bad-value";
    assert!(history().table(script).exits(1).codes().contains(&"wrong-ancestry".into()));
}

#[test]
fn a_url_of_a_range_names_no_commit() {
    let script = "printf 'sha\\nhttps://example.org/r/+/%s..%s\\nhttps://example.org/o/r/commit/%s.patch' \
        $(id root) $(id tip) $(id tip) >t; check";
    assert_eq!(cells(&history().table(script)), ["bad-value 1 sha"]);
}
