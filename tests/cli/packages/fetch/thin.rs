//! A clone gets only what its packages need, and no result rests on what it did not get.

use super::{ALL, CLONE, Project};

const URL: &str = "https://example.org/glow/lantern";
const LOCK: &str = "cargo/Cargo.lock";

impl Project {
    /// The ids of the objects of this `kind` in our clone.
    fn fetched(&self, kind: &str) -> Vec<String> {
        let all = self.sh(&format!("git -C {CLONE} cat-file --batch-all-objects --batch-check"));
        let of_kind = all.lines().filter_map(|line| line.split_once(&format!(" {kind} ")));
        of_kind.map(|(id, _)| id.into()).collect()
    }

    /// Checks `inputs` with the clones in `c`, with none, and with whole ones. All must agree.
    fn fetch_each_way(&self, inputs: &str) -> crate::support::Run {
        self.sh("rm -rf cold whole");
        for name in self.sh("ls forge/example.org/glow").lines() {
            self.clone_one_whole(name.trim_end_matches(".git"), "whole");
        }
        let [warm, cold, whole] = ["c", "cold", "whole"]
            .map(|clones| self.run(&format!("gate --fetch --clones {clones} {inputs}")));
        let report = |run: &crate::support::Run| {
            let anywhere = |text: String, clones| text.replace(&format!("{clones}/example"), "");
            ["cold", "whole", "c"].into_iter().fold(run.stdout.clone(), anywhere)
        };
        for run in [&warm, &cold] {
            assert_eq!((run.status, report(run)), (whole.status, report(&whole)));
        }
        let packs = || self.sh("find c -name '*.pack' -printf '%p %T@\n' | sort");
        let before = packs();
        assert_eq!(self.fetch(inputs).status, whole.status);
        assert_eq!(packs(), before, "a warm run downloaded objects");
        warm
    }
}

#[test]
fn a_tagged_release_takes_one_commit() {
    let project = Project::new();
    project.fetch_each_way(LOCK).exits(0);
    assert_eq!(project.fetched("commit"), [project.sh("git -C $lantern rev-parse v1.1.0^{}")]);
}

#[test]
fn each_ecosystem_gets_the_report_of_whole_clones() {
    let project = Project::new();
    let in_each = |script: &str| {
        project.sh(&format!("for dir in forge/example.org/glow/*; do (cd $dir; {script}); done"))
    };
    in_each("git branch -f later $(git commit-tree -p main -m later main^{tree})");
    assert_eq!(project.fetch_each_way(ALL).exits(0).count("verified"), 3);
    assert_eq!(project.sh("cat c/*/*/*/shallow | wc -l").trim(), "3");

    in_each("git tag -f $(git describe --tags --abbrev=0 main) later");
    project.fetch_each_way(ALL).exits(0);
    in_each("git tag -d $(git tag)");
    assert_eq!(project.fetch_each_way(ALL).exits(0).codes(), ["untagged-commit"; 4]);
}

#[test]
fn a_clone_that_was_made_whole_gets_the_ancestors_of_a_restored_tag() {
    let project = Project::new();
    project.sh("repack 1.0.0 'rm .cargo_vcs_info.json'; git -C $lantern tag -d v1.0.0 v1.1.0");
    let parent = project.commit_for_crate("true", "refs/tags/v1.1.0");
    project.sh("cp files/lantern-1.1.0.crate parent.crate");
    let tip = project.sh(&format!(
        "git -C work commit -qm tip --allow-empty; git -C work push -qf origin HEAD:refs/tags/v1.1.0
        id=$(git -C work rev-parse HEAD); repack 1.1.0 \"sed -i s/{parent}/$id/ .cargo_vcs_info.json\"; echo $id"
    ));
    project.fetch(LOCK).exits(0);
    assert!(!project.fetched("commit").contains(&parent));

    project.sh("git -C $lantern tag -d v1.1.0");
    project.fetch("files/lantern-1.0.0.crate").exits(0);
    assert!(!project.0.path(format!("{CLONE}/git-crosscheck-refs")).exists());
    project.sh(&format!("git -C $lantern tag v1.1.0 {tip}"));
    project.fetch_each_way("parent.crate").exits(0);
}

#[test]
fn a_submodule_that_came_with_history_takes_only_its_trees() {
    let project = Project::new();
    project.commit_for_crate(
        r"git clone -q -b v1.0.0 ../$lantern src/sub; printf '[submodule \x22s\x22]\npath = src/sub\nurl = ../twin\n' >.gitmodules
        git -C src/sub checkout -q --orphan own; git -C src/sub commit -qm own; git -C src/sub commit -qm more --allow-empty
        git clone -q --bare src/sub ../forge/example.org/glow/twin.git",
        "refs/tags/v1.1.0",
    );
    project.sh(
        "repack 1.1.0 'mkdir src/sub; cp ../../work/src/sub/.gitignore src/sub; cp ../../work/.gitmodules .'
        repack 1.0.0 'sed -i s,glow/lantern,glow/twin, Cargo.toml*; sed -Ei s/[0-9a-f]{40}/$(printf %040d 1)/ .cargo_vcs_info.json'",
    );
    assert_eq!(project.fetch("files/lantern-1.0.0.crate").codes(), ["missing-commit"]);
    assert!(!project.fetch_each_way(LOCK).codes().contains(&"submodule-not-checked".into()));
    assert!(project.0.path("c/example.org/glow/twin.git/git-crosscheck-refs").exists());
}

#[test]
fn an_untagged_release_takes_history_without_its_trees() {
    let project = Project::new();
    let id = project.commit_for_crate("true", "main");
    project.sh("git -C $lantern tag -d v1.1.0");
    assert_eq!(project.fetch_each_way(LOCK).exits(0).codes(), ["untagged-commit"]);
    assert!(project.fetched("commit").contains(&id));
    let old_tree = project.sh("git -C $lantern rev-parse v1.0.0^{tree}");
    assert!(!project.fetched("tree").contains(&old_tree));
}

#[test]
fn a_tag_of_the_version_counts_though_it_was_never_fetched() {
    let project = Project::new();
    project.sh("git -C $lantern tag other v1.1.0^{}; git -C $lantern tag -d v1.1.0");
    project.fetch_each_way(LOCK).exits(0);
    project.sh(
        "git clone -q -b main $lantern work; cd work; echo '// fix' | tee -a $(git ls-files '*.rs')
        git commit -qam fix; git tag -am fix v1.1.0; git push -q origin v1.1.0",
    );
    assert_eq!(project.fetch_each_way(LOCK).exits(1).codes(), ["wrong-version"]);
}

#[test]
fn a_search_by_manifest_makes_the_clone_whole_and_loses_no_blob() {
    let project = Project::new();
    project.fetch(LOCK).exits(0);
    let blobs = project.fetched("blob");
    project.sh("git -C $lantern tag -d v1.1.0; repack 1.1.0 'rm .cargo_vcs_info.json'");
    assert_eq!(project.fetch_each_way(LOCK).exits(0).codes(), ["untagged-commit"]);
    assert!(!project.0.path(format!("{CLONE}/git-crosscheck-refs")).exists());
    let now = project.fetched("blob");
    assert!(blobs.iter().all(|blob| now.contains(blob)));
}

#[test]
fn without_the_flag_only_what_was_not_fetched_is_unverifiable() {
    let project = Project::new();
    project.fetch(LOCK).exits(0);
    let check =
        || project.run("gate --clones c files/lantern-1.0.0.crate files/lantern-1.1.0.crate");
    let mut run = check().exits(3);
    assert_eq!((run.codes(), run.count("verified")), (vec!["no-clone".into()], 1));
    for _ in 0..5 {
        if run.status != 0 {
            project.sh(&run.fetch());
            run = check();
        }
    }
    run.exits(0);
}

#[test]
fn a_table_concludes_nothing_from_a_thin_clone() {
    let project = Project::new();
    project.fetch(LOCK).exits(0);
    project.sh(&format!(
        "printf 'repository,commit,tag\n{URL},%s,v1.0.0\n' $(git -C $lantern rev-parse v1.0.0^{{}}) >old.csv"
    ));
    project
        .run("git-crosscheck table --format json --column tag=tag --clones c old.csv")
        .exits(3)
        .says("no whole clone");
    project.run("git-crosscheck table --column tag=tag --clones c --fetch old.csv").exits(0);
    project.run(&format!("rm -r forge; gate --clones c {LOCK}")).exits(0);
}

#[test]
fn a_server_that_gives_no_lone_commit_is_cloned_whole() {
    let project = Project::new();
    project
        .0
        .write("refuse", "#!/bin/sh\ncase \"$*\" in *--shallow-file*) exit 1; esac\nexec \"$@\"\n");
    project.sh("chmod +x refuse; git config --global uploadpack.packObjectsHook $PWD/refuse");
    project.fetch(LOCK).exits(0);
    assert!(project.fetched("commit").len() > 1);
}

#[test]
fn a_submodules_commit_that_the_server_lacks_costs_no_other() {
    let project = Project::new();
    let glass = "example.org/glow/glass";
    let release = || {
        project.commit_for_crate(
            r"git clone -q ../sub src/sub; printf '[submodule \x22s\x22]\npath = src/sub\nurl = ../glass\n' >.gitmodules",
            "refs/tags/v1.1.0",
        );
        project.sh("repack 1.1.0 'mkdir -p src/sub; cp ../../sub/glass src/sub; cp ../../work/.gitmodules .'; rm -rf work");
        project.fetch(LOCK)
    };
    let first = project.sh(&format!(
        "git init -q sub; cd sub; echo 1 >glass; git add .; git commit -qm one; git clone -q --bare . ../forge/{glass}
        git commit -qm two --allow-empty; git push -q ../forge/{glass} HEAD:refs/pull/1/head; git rev-parse HEAD"
    ));
    release().exits(0);
    assert_eq!(project.fetched("commit").len(), 1);
    project.sh("git -C sub commit -qm unpushed --allow-empty");
    assert_eq!(release().exits(3).codes(), ["submodule-not-checked"]);
    let all =
        project.sh(&format!("git -C c/{glass}.git cat-file --batch-all-objects --batch-check"));
    assert!(all.contains(&first), "{all}");
}

#[test]
fn each_of_several_submodules_takes_one_commit() {
    let project = Project::new();
    project.commit_for_crate(
        r"for name in glass brass; do
            git init -q src/$name; echo $name >src/$name/part
            (cd src/$name; git add .; git commit -qm one; git commit -qm two --allow-empty)
            git clone -q --bare src/$name ../forge/example.org/glow/$name.git
            printf '[submodule \x22%s\x22]\npath = src/%s\nurl = ../%s\n' $name $name $name >>.gitmodules
        done",
        "refs/tags/v1.1.0",
    );
    project.sh("repack 1.1.0 'cp -r ../../work/src/{glass,brass} src; rm -rf src/*/.git; cp ../../work/.gitmodules .'");
    project.fetch_each_way(LOCK).exits(0);
    for name in ["glass", "brass"] {
        let all = format!(
            "git -C c/example.org/glow/{name}.git cat-file --batch-all-objects --batch-check"
        );
        assert_eq!(project.sh(&all).matches(" commit ").count(), 1, "{name}");
    }
}

#[test]
fn a_file_is_read_once_however_many_rounds_it_takes() {
    let run = Project::new().fetch(&format!("--debug {LOCK}")).exits(0);
    let times = |verb| {
        run.stderr.lines().filter(|line| line.contains(&format!("{verb} \"files/lantern"))).count()
    };
    assert!(times("checking") > 2, "{run:?}");
    assert_eq!(times("scanning"), 1, "{run:?}");
}

#[test]
fn a_thin_clone_is_refused_as_a_repo() {
    let project = Project::new();
    project.fetch(LOCK).exits(0);
    for command in [
        format!("gate --repo {CLONE} {LOCK}"),
        format!("GIT_DIR={CLONE} git-crosscheck source files/lantern-1.1.0.crate"),
    ] {
        assert!(project.run(&command).exits(2).stderr.contains("is a thin clone"), "{command}");
    }
}

#[test]
fn a_diff_gets_the_blob_that_it_needs() {
    let project = Project::new();
    project.sh("repack 1.1.0 'echo // added >>src/lib.rs'");
    let run = project.fetch_each_way(&format!("--diff {LOCK}")).exits(1);
    assert!(run.stdout.contains("+// added"), "{}", run.stdout);
}

#[test]
fn a_submodule_without_a_server_is_sought_in_the_history_around_it() {
    let project = Project::new();
    project.commit_for_crate(
        r"git init -q src/sub; echo 1 >src/sub/glass; git -C src/sub add .; git -C src/sub commit -qm one
        git -C src/sub push -q $PWD/../$lantern HEAD:refs/heads/glass
        printf '[submodule \x22s\x22]\npath = src/sub\nurl = ../gone\n' >.gitmodules",
        "refs/tags/v1.1.0",
    );
    project.sh("repack 1.1.0 'mkdir src/sub; echo 1 >src/sub/glass; cp ../../work/.gitmodules .'");
    project.fetch_each_way(LOCK).exits(0);
}
