//! Every shape of a complete clone gives the same answers, and nothing in one can bend them.

use crate::support::project::*;
use crate::support::*;

/// Asserts that all three commands are right when run as `prefix git-crosscheck COMMAND repo`.
#[track_caller]
fn answers_rightly(scratch: &Scratch, prefix: &str, repo: &str) {
    let run = |command: &str, rest: &str| {
        let script = format!("T=$PWD; {prefix} git-crosscheck {command} {repo} {rest}");
        let run = scratch.try_sh(&script);
        assert!(!run.stdout.is_empty(), "{script}: {}", run.stderr);
        run
    };
    let all = run("dumps", "--format json --deep --strict --covers main $T/dumps").exits(0);
    assert_eq!((all.count("verified"), all.count("commits_covered")), (COMMITS, COMMITS - 1));
    assert_eq!(
        run("dumps", "--format json $T/false.json").exits(1).brief(),
        ["wrong-message /message"]
    );
    assert_eq!(
        run("export", "--output - --history main").exits(0).stdout,
        scratch.read("main.jsonl")
    );
    let source = run("source", "--format json $T/v1.tar").exits(0).json();
    assert_eq!(source["source"]["tags"], serde_json::json!(["tip", "v1"]));
}

fn with_expectations(scratch: Scratch) -> Scratch {
    scratch.falsify("rise", |dump| dump["message"] = "evil\n".into());
    let exported =
        scratch.sh("git-crosscheck export --repo up --output - --history main | tee main.jsonl");
    let ids: Vec<_> = exported.lines().map(|line| parse_response(line)["commit"].clone()).collect();
    let listed = scratch.sh("git -C up rev-list main");
    assert_eq!(ids.len(), listed.lines().count());
    assert!(listed.lines().all(|id| ids.contains(&id.into())));
    scratch
}

#[track_caller]
fn each_shape(scratch: &Scratch, shapes: &[(&str, &str)]) {
    for (script, repo) in shapes {
        println!("{script}: {repo}");
        scratch.sh(&format!("UP=file://$PWD/up; {script}"));
        answers_rightly(scratch, "", &format!("--repo {repo}"));
    }
}

#[test]
fn work_trees_and_git_directories() {
    let scratch = with_expectations(project());
    each_shape(
        &scratch,
        &[
            ("", "up"),
            ("", "up/.git"),
            ("", "up/.git/objects"),
            ("", "up/src/deep/../deep/"),
            ("ln -s up/src/deep link", "link"),
            ("git clone -q --bare $UP bare", "bare"),
            ("git clone -q --mirror $UP mirror.git", "mirror.git"),
            ("git clone -q $UP tree.git", "tree.git"),
            ("git clone -q --separate-git-dir apart $UP split", "split"),
            ("", "split/.git"),
            ("git -C up worktree add -q --detach ../linked rise", "linked/src"),
            ("", "up/.git/worktrees/linked"),
            ("git -C bare worktree add -q ../of-bare topic", "of-bare"),
            ("git init -q outer; git -C outer submodule -q add $UP inner", "outer/inner/src"),
            ("git clone -q $UP up/src/nested; git -C up/src/nested gc -q", "up/src/nested"),
        ],
    );
    answers_rightly(&scratch, "cd up/src/deep;", "");
    answers_rightly(&scratch, "cd bare;", "");
    answers_rightly(&scratch, "cd outer; GIT_DIR=../bare", "");
    answers_rightly(&scratch, "GIT_DIR=linked/.git", "");
    answers_rightly(&scratch, "GIT_DIR=outer/.git", "--repo up");
    assert_eq!(
        parse_response(&scratch.sh("git-crosscheck export --repo linked --output - HEAD"))["commit"],
        scratch.id("rise")
    );
    let searched = scratch.try_sh("GIT_DIR=up/src git-crosscheck dumps dumps").exits(2);
    assert!(searched.stderr.contains("up/src is not in a Git repository"));
}

#[test]
fn every_way_to_store_objects() {
    each_shape(
        &with_expectations(project()),
        &[
            ("git clone -q --shared up shared", "shared"),
            (
                "git clone -q --bare --shared up a/one; git clone -q --bare --shared a/one a/b/two
                 echo ../../../up/.git/objects >a/one/objects/info/alternates
                 printf '# a comment\n\"../../../on\\145/objects\"\n' >a/b/two/objects/info/alternates
                 git -C a/b/two fsck --connectivity-only",
                "a/b/two",
            ),
            ("echo ../../b/two/objects >>a/one/objects/info/alternates", "a/b/two"),
            (
                "git init -q --bare many; cd many; git config fetch.unpackLimit 1
                 for r in root rise side2 c3 c6; do git fetch -qn $UP $r:refs/tags/$r; done
                 git fetch -q $UP 'refs/*:refs/*'",
                "many",
            ),
            ("git -C many multi-pack-index write; git -C many commit-graph write --reachable", "many"),
            (
                "cd many; cp objects/pack/multi-pack-index stale; git repack -adq
                 mv -f stale objects/pack/multi-pack-index",
                "many",
            ),
            ("git -C many -c pack.indexVersion=1 -c repack.useDeltaBaseOffset=false repack -adfq --window=3", "many"),
            ("cd many/objects/pack; rm -f *.idx *.rev; git index-pack --index-version=2,256 *.pack", "many"),
        ],
    );
}

#[test]
fn sha256_with_files_reftable_and_a_bundle() {
    let scratch = with_expectations(project_after("export GIT_DEFAULT_HASH=sha256"));
    assert_eq!(scratch.id("main").len(), 64);
    each_shape(
        &scratch,
        &[
            ("", "up"),
            ("git clone -q --ref-format=reftable $UP table", "table"),
            ("git -C up bundle create -q ../all.bundle --all", "all.bundle"),
        ],
    );
    let other_hash = scratch.report("dumps --repo up $EDGE/commits/add.json").exits(3);
    assert_eq!(other_hash.brief(), ["missing-commit /commit"]);
}

#[test]
fn reftable_with_many_refs_in_several_tables() {
    let scratch = with_expectations(project());
    each_shape(
        &scratch,
        &[
            (
                r#"git clone -q --bare --ref-format=reftable $UP table; cd table
                   export GIT_TEST_REFTABLE_AUTOCOMPACTION=false
                   seq -f 'create refs/heads/many/%g refs/tags/root' 3000 | git update-ref --stdin
                   git pack-refs --all
                   seq -f 'delete refs/heads/many/%g' 1 7 3000 | git update-ref --stdin
                   seq -f 'update refs/heads/many/%g refs/tags/c1' 2 7 3000 | git update-ref --stdin
                   git branch many/8 c2; test $(wc -l <reftable/tables.list) -gt 1"#,
                "table",
            ),
            ("git -C table worktree add -q ../linked topic", "linked"),
        ],
    );
    scratch.sh(r#"{ echo {; git -C table for-each-ref --format '"%(refname)":{"value":"%(objectname)"},'
                    echo "\"HEAD\":{\"value\":\"$(git -C up rev-parse main)\",\"target\":\"refs/heads/main\"}}"; } >refs.json"#);
    assert_eq!(scratch.report("dumps --repo table refs.json").exits(0).codes(), [""; 0]);
    assert_eq!(
        scratch.report("dumps --repo linked refs.json").exits(3).brief(),
        ["ref-moved /HEAD/value"]
    );
    let deleted = scratch.try_sh("git-crosscheck export --repo table --output - many/15").exits(2);
    assert!(deleted.stderr.contains("has no revision"));

    // Objects are still found by id when the refs are not.
    scratch.sh("for table in table/reftable/*.ref; do truncate -s -1 $table; done");
    scratch.report("dumps --repo table dumps").exits(0);
    let run = scratch.report("dumps --repo table refs.json").exits(3);
    assert_eq!(run.says("it is damaged").codes(), ["unreadable-refs"]);
}

#[test]
fn bundles_whole_incremental_and_filtered() {
    let scratch = with_expectations(project());
    each_shape(
        &scratch,
        &[
            ("git -C up bundle create -q ../v2.bundle --all", "v2.bundle"),
            ("git -C up bundle create -q --version=3 ../v3.bundle --all", "v3.bundle"),
        ],
    );
    scratch.sh("cd up; git bundle create -q ../new.bundle c4..main
                git bundle create -q ../thin.bundle --all --filter=blob:none");
    let check = |repo, revision| {
        scratch.report(&format!("dumps --repo {repo} {}", scratch.dump_of(revision)))
    };
    let cut = check("new.bundle", "c5").exits(3);
    assert_eq!(cut.says("the bundle is incremental").brief(), ["missing-parent /parents/0"]);
    assert!(cut.json()["fetch"].is_null());
    check("new.bundle", "root").exits(3).says("an incremental bundle");
    assert_eq!(scratch.report("dumps --repo new.bundle dumps").exits(3).count("mismatch"), 0);
    check("thin.bundle", "c5").exits(0);
    assert_eq!(check("thin.bundle", "tip").exits(3).says("partial").codes(), ["missing-blob"]);

    scratch.sh("head -c -100 v2.bundle >cut.bundle");
    for (file, words) in [("cut.bundle", "cannot read cut.bundle"), ("v1.tar", "no Git bundle")] {
        assert!(
            scratch.report(&format!("dumps --repo {file} dumps")).exits(2).stderr.contains(words)
        );
    }
}

#[test]
fn a_clone_that_is_read_only_or_anothers_is_left_as_it_was() {
    let scratch = with_expectations(project());
    scratch.clone_up("");
    scratch.sh(r#"chmod -R a-w c; if [ "$(id -u)" = 0 ]; then chown -R 12345 c; fi"#);
    let state = || scratch.sh("find c -printf '%p %s %T@ %C@\n' | sort");
    let before = state();
    // Without the tests' `safe.directory`.
    answers_rightly(&scratch, "GIT_CONFIG_COUNT=0", "--repo c");
    assert_eq!(state(), before);
    scratch.sh("chmod -R u+w c");
}

#[test]
fn replacements_grafts_and_a_forged_commit_graph_change_nothing() {
    let scratch = with_expectations(project());
    each_shape(
        &scratch,
        &[
            (
                r#"git clone -q $UP replaced; cd replaced
                   git replace rise $(git cat-file commit rise | sed 's/^rise$/evil/' | git hash-object -wt commit --stdin)
                   git replace --graft c5; git replace $(git rev-parse v1:count) $(git rev-parse c1:count)
                   git config core.useReplaceRefs true; test "$(git log -1 --format=%s rise)" = evil"#,
                "replaced",
            ),
            (
                "git clone -q $UP grafted; cd grafted; mkdir -p .git/info; git rev-parse c5 root | xargs >.git/info/grafts
                 test $(git rev-list --count main) = 4",
                "grafted",
            ),
            ("git clone -q $UP hidden; git -C up rev-parse c5 >hidden/.git/shallow", "hidden"),
        ],
    );

    scratch.sh("git clone -q file://$PWD/up forged; git -C forged commit-graph write --reachable");
    let bytes = |revision| -> Vec<u8> {
        let hex = scratch.id(revision);
        (0..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
            .collect()
    };
    let path = "forged/.git/objects/info/commit-graph";
    let mut graph = std::fs::read(scratch.path(path)).unwrap();
    let tree = bytes("rise^{tree}");
    let at = graph.windows(20).position(|window| window == tree).unwrap();
    // Another tree, and no first parent.
    graph.splice(at..at + 24, bytes("root^{tree}").into_iter().chain([0x70, 0, 0, 0]));
    std::fs::remove_file(scratch.path(path)).unwrap();
    scratch.write(path, graph);
    assert_eq!(scratch.sh("git -C forged rev-list --count main"), "12");
    answers_rightly(&scratch, "", "--repo forged");
}

#[test]
fn a_hostile_configuration_runs_nothing_and_changes_nothing() {
    let scratch = with_expectations(project());
    scratch.clone_up("");
    scratch.sh(
        r#"cd c; mkdir -p .git/info; echo '* filter=x diff=x export-ignore' >.git/info/attributes
           for key in core.{fsmonitor,sshCommand,pager,alternateRefsCommand} filter.x.{smudge,clean,process} \
               diff.{external,x.textconv} remote.origin.uploadpack; do git config $key "touch $PWD/../ran"; done
           git config diff.renames false; git config diff.renameLimit 1; git config i18n.commitEncoding KOI8-R
           git config core.notesRef refs/heads/main; git config core.abbrev 4; git config core.autocrlf true
           echo '[broken' >.git/more; git config include.path more"#,
    );
    answers_rightly(&scratch, "", "--repo c");
    assert!(!scratch.path("ran").exists());
}

#[test]
fn names_stay_words_in_the_suggested_command() {
    let scratch = project();
    scratch.sh(r#"git clone -q --depth 1 --origin '$(>ran);x' file://$PWD/up "it's a \$(>ran)""#);
    scratch.passes_after_fetch("dumps --repo it* dumps");
    assert!(!scratch.path("ran").exists());
}

#[test]
fn stray_files_among_the_refs_are_passed_over_and_a_broken_ref_is_named() {
    let scratch = with_expectations(project());
    scratch.sh("cd up; touch .git/refs/heads/main.lock .git/refs/.DS_Store
                git symbolic-ref refs/remotes/gone/HEAD refs/remotes/gone/main");
    answers_rightly(&scratch, "", "--repo up");
    scratch.sh(": >up/.git/refs/heads/topic");
    let run = scratch.report("dumps --repo up --covers --all dumps").exits(3);
    assert_eq!(run.says("refs/heads/topic").codes(), ["unreadable-refs"]);
    assert_eq!(run.count("verified"), COMMITS);
}

#[test]
fn a_bare_clone_by_a_relative_path_through_links_and_parents() {
    let scratch = Scratch::new();
    scratch.sh("git init -q; mkdir -p a/b/c; ln -s $EDGE link; cp -r $EDGE/repo.git .; cd a/b/c
        for repo in ../../../link/repo.git ../../../repo.git ../../../repo.git/refs/heads; do
            git-crosscheck dumps --repo $repo $EDGE/commits/modify.json
        done
        cd ../../../repo.git/refs/heads; git-crosscheck dumps $EDGE/commits/modify.json");
}

#[test]
fn a_pre_receive_hook_sees_the_pushed_objects_in_its_own_clone_alone() {
    let scratch = project();
    scratch.write(
        "hook",
        r#"#!/bin/bash -e
           git-crosscheck dumps "$HOME/dumps"
           test "$(git-crosscheck dumps -q --repo "$HOME/other" "$HOME/dumps" || echo $?)" = 3
           server=$PWD; cd /; git-crosscheck dumps --repo "$server" "$HOME/dumps""#,
    );
    for unpack_limit in [1, 1000] {
        scratch.sh(&format!(
            "rm -rf ./a:b other; git init -q --bare other; git init -q --bare a:b
             git -C a:b config receive.unpackLimit {unpack_limit}; git -C up push -q ../a:b c1
             install -D hook a:b/hooks/pre-receive; git -C up push -q ../a:b main topic"
        ));
    }
}

#[test]
fn alternates_in_the_environment_add_to_the_clone_that_git_would_use() {
    let scratch = project();
    scratch.sh("git init -q empty; git init -q other; mv up u:p");
    let check = |repo: &str| {
        scratch.try_sh(&format!(
            r#"export GIT_ALTERNATE_OBJECT_DIRECTORIES="$PWD/other/.git/objects:\"$PWD/u:p/.git/objects\""
               cd empty; git cat-file -e {}; git-crosscheck dumps {repo} ../dumps"#,
            scratch.sh("git -C u:p rev-parse main")
        ))
    };
    check("").exits(0);
    check("--repo .").exits(0);
    check("--repo ../other").exits(3);
}

#[test]
fn a_url_is_refused_with_the_advice_to_clone_it() {
    let scratch = Scratch::new();
    for url in
        ["https://me:secret@example.com/a.git", "ssh://example.com/a", "git@example.com:a/b.git"]
    {
        let run = scratch.run(&["dumps", "--repo", url, "."]).exits(2);
        assert!(run.stderr.contains("clone it first") && !run.stderr.contains("secret"), "{run:?}");
    }
    assert!(
        scratch.run(&["dumps", "--repo", "./a:b", "."]).exits(2).stderr.contains("cannot read")
    );
}
