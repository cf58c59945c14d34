//! A damaged or changing clone never passes a false claim, and never blames a true one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use git_crosscheck::{Code, DumpsOptions, Input, Repository, Verdict, check_dumps};
use serde_json::json;

use crate::support::project::*;
use crate::support::*;

fn overwrite(path: &Path, content: &[u8]) {
    std::fs::remove_file(path).unwrap();
    std::fs::write(path, content).unwrap();
}

/// Flips each of some bytes in the files of `up` that `glob` names, in turn: the first `dense`,
/// and about `sparse` more at a fixed stride. Returns how many flips were noticed.
fn sweep(scratch: &Scratch, glob: &str, dense: usize, sparse: usize) -> usize {
    scratch.falsify("rise", |dump| dump["tree_diff"][0]["new_mode"] = 33261.into());
    let refs = json!({"refs/tags/v1": {"value": scratch.id("v1"), "peeled": scratch.id("tip")}});
    let genuine = scratch.sh("git-crosscheck export --repo up --output - root sink rise tip")
        + &format!("\n{refs}");
    let doctored = scratch.read("false.json");
    let mut noticed = 0;
    for path in scratch.sh(&format!("ls -d $PWD/up/.git/{glob}")).lines().map(PathBuf::from) {
        let sound = std::fs::read(&path).unwrap();
        let stride = (sound.len() / sparse) | 1;
        for at in (0..sound.len()).filter(|at| *at < dense || at % stride == 0) {
            let mut damaged = sound.clone();
            damaged[at] ^= [0x80, 0x01, 0xff, 0x40, 0x10, 0x02, 0x04][at % 7];
            overwrite(&path, &damaged);
            let check = |text| check_bytes(scratch.path("up"), text, |options| options.deep = true);
            let (report, place) = (check(&genuine), format!("{} at {at}", path.display()));
            assert!(
                matches!(report.verdict, Verdict::Verified | Verdict::Unverifiable),
                "{place}: {report:#?}"
            );
            assert_ne!(check(&doctored).verdict, Verdict::Verified, "{place}");
            if glob.starts_with("objects") {
                let is_damage = |code| matches!(code, Code::DamagedObject | Code::ObjectTooLarge);
                assert!(
                    report.findings.iter().all(|finding| is_damage(finding.code)),
                    "{place}: {report:#?}"
                );
            }
            noticed += usize::from(report.verdict == Verdict::Unverifiable);
        }
        overwrite(&path, &sound);
    }
    noticed
}

#[test]
fn flipped_bytes_in_a_pack() {
    let scratch = project();
    scratch.sh("git -C up gc -q");
    assert!(sweep(&scratch, "objects/pack/*.pack", 16, 150) > 30);
}

#[test]
fn flipped_bytes_in_an_index() {
    let scratch = project();
    scratch.sh("git -C up gc -q");
    assert!(sweep(&scratch, "objects/pack/*.idx", 12, 200) > 30);
}

#[test]
fn flipped_bytes_in_loose_objects() {
    let scratch = project();
    let ids = scratch.sh("git -C up rev-parse rise rise^{tree} rise:risen v1");
    let paths: Vec<_> = ids.lines().map(|id| format!("{}/{}", &id[..2], &id[2..])).collect();
    assert!(sweep(&scratch, &format!("objects/{{{}}}", paths.join(",")), 6, 12) > 50);
}

#[test]
fn a_loose_object_with_an_overlong_header_is_damaged() {
    let scratch = project();
    let id = scratch.id("rise");
    let dump = scratch.sh("git-crosscheck export --repo up --output - rise");
    let content = scratch.sh("git -C up cat-file commit rise") + "\n";
    let path = scratch.path(format!("up/.git/objects/{}/{}", &id[..2], &id[2..]));
    for (zeros, verdict) in [(0, Verdict::Verified), (80, Verdict::Unverifiable)] {
        let plain = format!("commit {}{}\0{content}", "0".repeat(zeros), content.len());
        let level = sirocco::deflate::Level::DEFAULT;
        overwrite(&path, &sirocco::compress(sirocco::Format::Zlib, level, plain.as_bytes()));
        scratch.try_sh(&format!("git -C up cat-file -t {id}")).exits(if zeros == 0 {
            0
        } else {
            128
        });
        assert_eq!(check_bytes(scratch.path("up"), &dump, |_| {}).verdict, verdict);
    }
}

#[test]
fn flipped_bytes_in_refs() {
    let only_v1 = "cd up; git tag -d $(git tag | grep -vx -e v1 -e root -e sink -e rise -e tip)";
    let scratch = project();
    scratch.sh(&format!("{only_v1}; git pack-refs --all"));
    assert!(sweep(&scratch, "packed-refs", 0, 80) > 5);
    let scratch = project_after("export GIT_DEFAULT_REF_FORMAT=reftable");
    scratch.sh(&format!("{only_v1}; git reflog expire --expire=all --all; git pack-refs --all"));
    assert!(sweep(&scratch, "reftable/*.ref", 32, 80) > 5);
}

#[test]
fn an_object_under_anothers_id_is_named_by_every_command() {
    let scratch = project();
    let path = |id: &str| format!("c/.git/objects/{}/{}", &id[..2], &id[2..]);
    for (victim, impostor) in [("tip", "c6"), ("tip^{tree}", "c6^{tree}"), ("tip:src", "c6:count")]
    {
        let (victim, impostor) = (scratch.id(victim), scratch.id(impostor));
        scratch.sh(&format!("rm -rf c; cp -r up c; cp -f {} {}", path(&impostor), path(&victim)));
        let words = format!("object {victim} is damaged: its content hashes to {impostor}");
        for args in [format!("dumps {}", scratch.dump_of("tip")), "source --rev v1 v1.tar".into()] {
            let run = scratch.report(&format!("{args} --repo c")).exits(3);
            assert_eq!(run.says(&words).codes(), ["damaged-object"]);
        }
        let exported = scratch.try_sh("git-crosscheck export --repo c --output - tip").exits(3);
        assert!(exported.stdout.is_empty() && exported.stderr.contains(&words));
        // A run that does not have to read it is not held up, and a sound copy will do.
        scratch.report(&format!("dumps --repo c {}", scratch.dump_of("rise"))).exits(0);
        scratch.sh("echo $PWD/up/.git/objects >c/.git/objects/info/alternates");
        scratch.report("dumps --repo c dumps").exits(0);
    }
}

#[test]
fn lost_and_cut_files_are_damage_and_not_a_reason_to_fetch() {
    let scratch = project();
    scratch.sh("git -C up gc -q");
    for harm in [
        "truncate -s 0 pack/*.idx",
        "truncate -s 1500 pack/*.idx",
        "truncate -s 0 pack/*.pack",
        "truncate -s 40 pack/*.pack",
        "truncate -s 900 pack/*.pack",
        "rm pack/*; echo ../../../gone >info/alternates",
    ] {
        scratch.sh(&format!("rm -rf c; cp -r up c; chmod -R u+w c; cd c/.git/objects; {harm}"));
        let run = scratch.report("dumps --repo c dumps").exits(3);
        assert!(run.codes().iter().all(|code| code == "damaged-object"), "{harm}: {}", run.stdout);
        assert!(run.json()["fetch"].is_null());
    }
}

const UPKEEP: [&str; 4] = [
    "git gc -q --prune=now",
    "git repack -adfq",
    "git commit -qm new --allow-empty; git gc -q --aggressive",
    "git -c fetch.unpackLimit=1 fetch -q --refetch file://$PWD 'refs/heads/*:refs/remotes/own/*'; git prune-packed",
];

#[test]
fn upkeep_in_the_middle_of_a_run_changes_nothing() {
    let scratch = project();
    scratch.sh("git -C up rev-list rise --objects | cut -c-40 | git -C up pack-objects -q .git/objects/pack/pack; git -C up prune-packed");
    let dumps = scratch.sh("git-crosscheck export --repo up --output - --history main") + "\n";
    let (first, rest) = dumps.split_at(dumps.len() / 2);
    for upkeep in UPKEEP {
        scratch.sh("rm -rf c; cp -r up c");
        let mut command = scratch.command(PROGRAM);
        command.args("dumps --repo c --deep --covers main --format json -".split(' '));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        // More than a pipe holds, so the clone is open by the time that this returns.
        pipe.write_all(format!("{}{first}", "\n".repeat(1 << 17)).as_bytes()).unwrap();
        scratch.sh(&format!("cd c; {upkeep}"));
        pipe.write_all(rest.as_bytes()).unwrap();
        drop(pipe);
        let report =
            parse_response(str::from_utf8(&child.wait_with_output().unwrap().stdout).unwrap());
        assert_eq!(report["findings"], json!([]), "{upkeep}");
        assert_eq!(report["summary"]["commits_covered"], COMMITS - 1);
    }
}

#[test]
fn an_open_clone_finds_what_upkeep_has_moved() {
    let scratch = project();
    let repos = [Repository::open(scratch.path("up")).unwrap()];
    let mut options = DumpsOptions::default();
    options.covers = vec![format!("{:.8}..v1", scratch.id("c4"))];
    scratch.sh("git -C up gc -q --prune=now");
    let report = check_dumps(&repos, &[Input::Path(scratch.path("dumps"))], &options);
    assert_eq!((brief(&report), report.summary.commits_covered), (vec![], Some(3)));
}
