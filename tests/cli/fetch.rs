//! Clones that lack something: the one suggested fetch makes the check pass.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::project::*;

/// Checks a fresh clone with `flags` in each way, and holds the whole run to these `codes`.
#[track_caller]
fn one_fetch_is_enough(flags: &str, codes: &[&str]) {
    let scratch = project();
    scratch.clone_up(flags);
    scratch.sh("mv c fresh");
    let renew = || scratch.sh("rm -rf c; cp -a fresh c");
    let [sink, rise, unlike, tip] =
        ["sink", "rise", "unlike", "tip"].map(|name| scratch.dump_of(name));
    let whole = scratch.report("dumps --repo fresh dumps").exits(3);
    assert_eq!(BTreeSet::from_iter(whole.codes()), codes.iter().map(|&code| code.into()).collect());

    for args in [
        sink,
        rise,
        format!("--deep {tip}"),
        format!("--strict {unlike}"),
        "dumps".into(),
        "--deep --strict --covers main dumps".into(),
        "--deep <(cat dumps/*)".into(),
    ] {
        renew();
        let args = format!("dumps --repo c {args}");
        let run = scratch.report(&args);
        if run.status != 0 {
            scratch.fetch_and_pass(&run.exits(3), &args);
        }
    }
    scratch.sh("git -C c fsck --connectivity-only");
    for command in
        ["export --repo c --output - --history main", "source --repo c --rev main v1.tar"]
    {
        renew();
        let run = scratch.try_sh(&format!("git-crosscheck {command} 2>&1"));
        if run.status != 0 {
            let run = run.exits(3);
            let fetch =
                run.stdout.split_once("is missing, run:\n").unwrap().1.lines().next().unwrap();
            scratch.sh(fetch);
            scratch.sh(&format!("git-crosscheck {command}"));
        }
    }
}

#[test]
fn shallow() {
    one_fetch_is_enough("--depth 1", &["missing-commit", "missing-parent"]);
}

#[test]
fn shallow_and_bare_with_every_branch() {
    one_fetch_is_enough(
        "--bare --depth 1 --no-single-branch --no-tags",
        &["missing-commit", "missing-parent"],
    );
}

#[test]
fn blobless() {
    one_fetch_is_enough("--bare --filter=blob:none", &["missing-blob"]);
}

#[test]
fn treeless() {
    one_fetch_is_enough("--bare --filter=tree:0", &["missing-tree"]);
}

#[test]
fn treeless_with_a_checkout() {
    one_fetch_is_enough("--filter=tree:0", &["missing-tree"]);
}

#[test]
fn with_root_trees_only() {
    one_fetch_is_enough("--bare --filter=tree:1", &["missing-tree"]);
}

#[test]
fn shallow_and_blobless() {
    one_fetch_is_enough(
        "--no-checkout --depth 1 --filter=blob:none",
        &["missing-commit", "missing-parent"],
    );
}

#[test]
fn shallow_and_treeless() {
    let codes = ["missing-commit", "missing-parent", "missing-tree"];
    one_fetch_is_enough("--no-checkout --depth 2 --filter=tree:0", &codes);
}

#[test]
fn single_branch() {
    one_fetch_is_enough("--single-branch", &["missing-commit"]);
}

#[test]
fn a_few_ids_are_named_and_many_are_piped() {
    let scratch = project();
    scratch.clone_up("--bare --filter=blob:none");
    let blobs = scratch.sh("git -C up rev-parse root:top sink:src/deep/sunk | sort");
    let sink = scratch.dump_of("sink");
    assert_eq!(
        scratch
            .try_sh(&format!("git-crosscheck dumps --repo c --list-missing {sink}"))
            .exits(3)
            .stdout
            .trim(),
        blobs
    );
    let few = scratch.passes_after_fetch(&format!("dumps --repo c {sink}"));
    assert_eq!(few.says("it is a partial clone").brief(), ["missing-blob /tree_diff/0/score"]);
    let noop = "git --git-dir c -c fetch.negotiationAlgorithm=noop fetch";
    assert_eq!(few.fetch(), format!("{noop} origin {}", blobs.replace('\n', " ")));
    assert_eq!(few.each("hint"), [format!("fetch what is missing: {}", few.fetch())]);

    let many = scratch.passes_after_fetch("dumps --repo c --deep dumps").fetch();
    let lister = "git-crosscheck dumps --list-missing --repo c --deep dumps --format json";
    assert_eq!(many, format!("{lister} | {noop} --stdin origin"));
}

#[test]
fn an_out_of_date_clone_gets_commits_and_their_notes_at_once() {
    let scratch = project();
    scratch.sh("git -C up notes add -m first root; git clone -q --mirror up later; git -C later notes add -m new tip");
    scratch.write("noted.json", scratch.sh("git-crosscheck export --repo later --output - tip c6"));
    for flags in ["", "--bare", "--filter=blob:none", "--depth 1"] {
        for inputs in ["dumps noted.json", "<(cat dumps/* noted.json)"] {
            scratch.clone_up(&format!("--single-branch --no-tags --branch sink {flags}"));
            scratch.sh("git -C c remote set-url origin file://$PWD/later");
            scratch.passes_after_fetch(&format!("dumps --repo c {inputs}"));
        }
    }
    scratch.clone_up("--mirror");
    scratch.sh("git -C c remote set-url origin file://$PWD/later");
    assert_eq!(
        scratch.passes_after_fetch("dumps --repo c noted.json").brief(),
        ["note-differs /notes"]
    );
}

#[test]
fn the_commit_that_an_archive_names_is_fetched_with_the_refs_that_vouch_for_it() {
    let scratch = project();
    scratch.sh("git -C up archive c2 >c2.tar");
    for flags in [
        "--no-tags --branch sink",
        "--depth 1 --branch root",
        "--bare --depth 1 --branch side --filter=blob:none",
    ] {
        for archive in ["v1.tar", "c2.tar"] {
            scratch.clone_up(&format!("--single-branch {flags}"));
            let run = scratch.passes_after_fetch(&format!("source --repo c {archive}"));
            assert_eq!(run.codes(), ["missing-commit"]);
        }
    }
}

#[test]
fn the_fetch_works_where_git_dir_names_the_clone() {
    let scratch = project();
    scratch.clone_up("--bare --depth 1");
    let check = "export GIT_DIR=c; git-crosscheck dumps --format json dumps";
    scratch.sh(&format!("export GIT_DIR=c; {}", scratch.try_sh(check).exits(3).fetch()));
    scratch.sh(check);
}

#[test]
fn each_of_several_clones_fetches_its_own() {
    let scratch = project();
    scratch.sh(
        "git init -q other; cd other; for i in 1 2 3; do echo $i >f; git add f; git commit -qm $i; done
         git-crosscheck export --output ../more --history main",
    );
    for flags in
        ["--depth 1", "--bare --filter=blob:none", "--no-checkout --depth 1 --filter=tree:0"]
    {
        for inputs in ["dumps more", "more"] {
            scratch.clone_up(flags);
            scratch.sh(&format!("rm -rf d; git clone -q {flags} file://$PWD/other d"));
            scratch.passes_after_fetch(&format!("dumps --deep --repo c --repo d {inputs}"));
        }
    }
}

#[test]
fn trees_and_files_pass_after_one_fetch() {
    let scratch = project();
    let listing = scratch.sh(
        r#"git -C up ls-tree -r rise --format '{"mode":33188,"type":"blob","id":"%(objectname)","name":"%(path)","size":%(objectsize)}' | paste -sd,"#,
    );
    scratch.write(
        "tree.json",
        format!(r#"{{"id":"{}","entries":[{listing}]}}"#, scratch.id("rise^{tree}")),
    );
    let file = json!({"id": scratch.id("rise:src/a"), "repo": "up", "revision": scratch.id("rise"), "path": "src/a"});
    scratch.write("file.json", file.to_string());
    for flags in ["--depth 1", "--filter=blob:none", "--filter=tree:0", "--filter=tree:1"] {
        for input in ["tree.json", "file.json"] {
            scratch.clone_up(&format!("--bare {flags}"));
            scratch.passes_after_fetch(&format!("dumps --repo c --deep {input}"));
        }
    }
}
