//! Whatever state the directory of clones is in, `--fetch` gets on, and harms nothing else.

use super::{CLONE, Project, verdicts};

const URL: &str = "https://example.org/glow/lantern";
const LOCK: &str = "cargo/Cargo.lock";

#[test]
fn a_damaged_clone_of_ours_is_replaced() {
    let project = Project::new();
    project.clone_whole("whole");
    for clones in ["thin", "whole"] {
        project.run(&format!("gate --fetch --clones {clones} {LOCK}")).exits(0);
    }
    for damage in [
        "truncate -s 0 objects/pack/*.pack",
        "truncate -s 0 objects/pack/*.idx",
        "rm objects/pack/*",
        "for pack in objects/pack/*.pack; do head -c $(($(wc -c <$pack) - 32)) /dev/zero | dd of=$pack bs=1 seek=12 conv=notrunc; done",
        "echo junk >packed-refs",
        "echo '[' >config",
        "rm HEAD",
        "git -C ../../../../$lantern rev-parse main >shallow",
        "echo junk >git-crosscheck-refs",
        "rm -f git-crosscheck-refs",
    ] {
        for clones in ["thin", "whole"] {
            project
                .sh(&format!("rm -rf c; cp -r {clones} c; cd {CLONE}; chmod -R u+w .; {damage}"));
            assert_eq!(project.fetch(LOCK).status, 0, "{clones}: {damage}");
            assert_eq!(
                project.sh("ls c/example.org/glow | xargs"),
                "lantern.git lantern.git@lock",
                "{clones}: {damage}"
            );
        }
    }
}

#[test]
fn a_clone_of_the_users_that_will_not_do_is_left_as_it_is() {
    let project = Project::new();
    for setup in [
        format!("git clone -q --bare --depth 1 -b v1.0.0 {URL} {CLONE}"),
        format!("git clone -q --bare {URL} {CLONE}; rm {CLONE}/objects/pack/*"),
        format!("git clone -q --bare {URL} {CLONE}; rm -r {CLONE}/refs"),
    ] {
        project.sh(&format!("rm -rf c before; {setup}; cp -r {CLONE} before"));
        project.fetch(LOCK).exits(0);
        project.sh(&format!("diff -r before {CLONE}"));
        project.run(&format!("gate --clones c {LOCK}")).exits(0);
        assert!(!project.fetch(LOCK).exits(0).stderr.contains("cloning"));
    }
}

#[test]
fn a_failed_download_leaves_nothing_and_loses_nothing() {
    let project = Project::new();
    project.fetch(LOCK).exits(0);
    project.commit_for_crate(
        "head -c 300000 /dev/urandom | base64 | git commit -qF - --allow-empty",
        "main",
    );
    project.0.write("cut", "#!/bin/sh\n\"$@\" | head -c 200000\n");
    project.sh("chmod +x cut; git config --global uploadpack.packObjectsHook $PWD/cut");
    let files = || project.sh("find c -type f | sort");
    let before = files();
    project.fetch(LOCK).exits(3);
    assert_eq!(files(), before);
    project.sh("git config --global --unset uploadpack.packObjectsHook");
    project.fetch(LOCK).exits(0);
}

#[test]
fn nothing_is_written_through_a_link() {
    let project = Project::new();
    project.fetch(LOCK).exits(0);
    project.sh("mv c made; mkdir outside; cp -r made/example.org outside; echo precious >outside/notes; cp -r outside before");
    project.commit_for_crate("true", "main");
    let outside = "$PWD/outside/example.org/glow";
    for (link, to, status) in [
        (format!("{CLONE}@lock"), "$PWD/outside/notes".into(), 0),
        (format!("{CLONE}@lock"), "$PWD/outside/absent".into(), 0),
        (format!("{CLONE}@new"), outside.into(), 0),
        (format!("{CLONE}/objects/pack"), format!("{outside}/lantern.git/objects/pack"), 0),
        (CLONE.into(), format!("{outside}/lantern.git"), 0),
        ("c/example.org/glow".into(), outside.into(), 3),
    ] {
        project.sh(&format!("rm -rf c; cp -r made c; rm -rf {link}; ln -s {to} {link}"));
        assert_eq!(project.fetch(LOCK).status, status, "{link}");
        project.sh("diff -r before outside");
    }
}

#[test]
fn a_run_that_shows_no_life_is_not_waited_for() {
    let project = Project::new();
    let lock = format!("{CLONE}@lock");
    project.0.write(&lock, "");
    let held = std::fs::File::open(project.0.path(lock)).unwrap();
    held.lock().unwrap();
    let start = std::time::Instant::now();
    project.fetch(&format!("--fetch-timeout 1 {LOCK}")).exits(3).says("another run still holds");
    assert!(start.elapsed().as_secs() < 25);
    drop(held);
    project.fetch(LOCK).exits(0);
}

#[test]
fn the_blobs_of_a_dropped_commit_keep_no_others_from_being_fetched() {
    let project = Project::new();
    // Two releases. Our clone has both commits and no blob, and then the server drops the second.
    project.sh(r#"git init -q package; cd package; echo 1 >index.js; echo x >x
        manifest() { echo "{\"name\": \"lamp\", \"version\": \"$1\", \"repository\": \"example.org/glow/lamp\"${2-}}" >package.json; }
        for n in 1 2; do
            manifest $n.0.0; printf 'x\n%s\n' $n >.npmignore; git add .; git commit -qm $n
            manifest $n.0.0 ", \"gitHead\": \"$(git rev-parse HEAD)\""; tar czf ../$n.tgz -C .. package/{index.js,package.json}
        done
        cd ..; served=forge/example.org/glow/lamp; ours=c/example.org/glow/lamp.git; git clone -q --bare package $served
        git clone -q --bare --filter=blob:none https://example.org/glow/lamp $ours; touch $ours/git-crosscheck
        git -C $served update-ref refs/heads/main main~1; git -C $served gc -q --prune=now"#);
    for clones in ["new", "c"] {
        let run = project.run(&format!("gate --fetch --clones {clones} 1.tgz 2.tgz"));
        assert_eq!(verdicts(&run), ["lamp@1.0.0 verified", "lamp@2.0.0 unverifiable"]);
        assert_eq!(run.codes(), ["untagged-commit", "missing-commit"]);
    }
}
