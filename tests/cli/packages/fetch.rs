//! `--fetch`, with real `git` and repositories on this machine.

mod recovery;
mod stored;
mod thin;
mod urls;
mod vouching;

use super::{Project, verdicts};

const ALL: &str = "cargo/Cargo.lock python/uv.lock npm/package-lock.json";
const CLONE: &str = "c/example.org/glow/lantern.git";

impl Project {
    fn fetch(&self, args: &str) -> crate::support::Run {
        self.run(&format!("gate --fetch --clones c {args}"))
    }

    fn clone_whole(&self, clones: &str) {
        self.clone_one_whole("lantern", clones);
    }

    /// Lays out the clone of `name` in `clones` as `--fetch` does for a table.
    fn clone_one_whole(&self, name: &str, clones: &str) {
        let clone = format!("{clones}/example.org/glow/{name}.git");
        self.sh(&format!(
            "git clone -q --bare --filter=blob:none https://example.org/glow/{name} {clone}; touch {clone}/git-crosscheck"
        ));
    }

    /// The tag of the crate's version would prove it, whatever commit it names.
    fn without_tag() -> Self {
        let project = Self::new();
        project.sh("git -C $lantern tag -d v1.1.0");
        project
    }

    /// Commits what `script` does to `lantern`, pushes that to `to`, and makes the crate name it.
    fn commit_for_crate(&self, script: &str, to: &str) -> String {
        self.sh(&format!(
            r#"git clone -q -b main $lantern work; cd work; {script}; git add -A; git commit -qm more --allow-empty
            git push -qf origin HEAD:{to}; id=$(git rev-parse HEAD); cd ..
            repack 1.1.0 "sed -Ei 's/[0-9a-f]{{40}}/$id/' .cargo_vcs_info.json"; echo $id"#
        ))
    }
}

#[test]
fn one_command_clones_and_checks() {
    let project = Project::new();
    // As in a hook of another repository.
    let run = project.run(&format!("git init -q other; GIT_DIR=other/.git GIT_OBJECT_DIRECTORY=other/.git/objects gate --fetch {ALL}"));
    assert_eq!(run.exits(0).count("verified"), 3);
    assert_eq!(project.sh("find other/.git/objects -type f"), "");
    let git = "git -C .cache/git-crosscheck/clones/example.org/glow/lantern.git";
    assert_eq!(project.sh(&format!("{git} rev-parse --is-bare-repository")), "true");
    let missing = project.sh(&format!(
        "{git} rev-list --objects --missing=print $(git -C $lantern rev-parse v1.1.0^{{}})"
    ));
    assert!(missing.contains("\n?"), "the sources were fetched too");
    // Without the flag, it now needs no server.
    assert_eq!(project.run(&format!("rm -r forge; gate {ALL}")).exits(0).stderr, "");
}

#[test]
fn without_the_flag_the_report_has_the_commands() {
    let project = Project::new();
    project.sh("git config --global safe.bareRepository explicit");
    let mut run = project.run(&format!("gate --clones 'my clones' {ALL}")).exits(3);
    assert_eq!(run.codes(), ["no-clone"; 4]);
    assert!(!project.0.path("my clones").exists());
    for _ in 0..5 {
        if run.status != 0 {
            project.sh(&run.fetch());
            run = project.run(&format!("gate --clones 'my clones' {ALL}"));
        }
    }
    run.exits(0);
}

#[test]
fn a_clone_is_updated_when_it_lacks_a_release() {
    let project = Project::new();
    project.fetch("cargo/Cargo.lock").exits(0);
    project.commit_for_crate("true", "refs/tags/v1.1.0");
    project.run("gate --clones c cargo/Cargo.lock").exits(3);
    // What a `git` that was killed leaves behind.
    project.sh(&format!("touch {CLONE}/shallow.lock"));
    assert!(!project.fetch("cargo/Cargo.lock").exits(0).stderr.contains("cloning"));
}

#[test]
fn a_users_own_clone_loses_no_ref() {
    let project = Project::new();
    project.sh("git clone -q -b main --filter=blob:none https://example.org/glow/lantern c/example.org/Glow/Lantern; cd c/*/*/*
        git commit -qm mine --allow-empty; git branch mine; git tag mine; git config fetch.pruneTags true; git config fetch.prune true");
    let refs = || project.sh("git -C c/example.org/Glow/Lantern show-ref --heads --tags");
    let before = refs();
    project.commit_for_crate("echo x >>.gitignore", "refs/heads/main");
    project.sh("repack 1.1.0 'cp ../../work/.gitignore .'");
    project.fetch("cargo/Cargo.lock").exits(0);
    assert_eq!(refs(), before);
}

#[test]
fn a_commit_of_a_fork_is_neither_fetched_nor_trusted() {
    let project = Project::without_tag();
    let id = project.commit_for_crate("true", "refs/pull/1/head");
    for _ in 0..2 {
        assert_eq!(project.fetch("cargo/Cargo.lock").exits(3).codes(), ["missing-commit"]);
    }
    assert!(
        !project
            .sh(&format!("git -C {CLONE} cat-file --batch-all-objects --batch-check"))
            .contains(&id)
    );
    assert!(!project.run("gate --clones c cargo/Cargo.lock").fetch().contains(&id));
    project.sh(&format!("git -C {CLONE} fetch -q origin {id}"));
    assert_eq!(project.fetch("cargo/Cargo.lock").exits(3).codes(), ["unreachable-commit"]);
}

#[test]
fn a_submodule_is_fetched_by_its_commit() {
    let project = Project::new();
    project.sh("git init -q sub; cd sub; echo 1 >glass; git add .; git commit -qm one; git clone -q --bare . ../forge/example.org/glow/glass
        echo 2 >glass; ln -s glass link; git add .; git commit -qm two; git push -q ../forge/example.org/glow/glass HEAD:refs/pull/1/head");
    project.commit_for_crate(
        r"git clone -q ../sub src/sub; printf '[submodule \x22s\x22]\npath = src/sub\nurl = ../glass\n' >.gitmodules",
        "refs/tags/v1.1.0",
    );
    project.sh("repack 1.1.0 'mkdir src/sub; echo 2 | tee src/sub/{glass,link} >/dev/null; cp ../../work/.gitmodules .'");
    assert_eq!(project.fetch("cargo/Cargo.lock").exits(0).count("verified"), 1);
    project.sh("repack 1.1.0 'echo 3 >src/sub/glass'");
    assert_eq!(project.fetch("cargo/Cargo.lock").exits(1).each("path"), ["src/sub/glass"]);
}

#[test]
fn a_submodules_clone_does_not_vouch_for_the_commit() {
    let project = Project::new();
    let id = project.commit_for_crate(
        r"git clone -q -b main ../$lantern src/sub; printf '[submodule \x22s\x22]\npath = src/sub\nurl = ../fork\n' >.gitmodules",
        "refs/pull/1/head",
    );
    project.sh("git clone -q --bare work forge/example.org/glow/fork.git
        repack 1.1.0 'mkdir src/sub; cp ../../work/src/sub/.gitignore src/sub; cp ../../work/.gitmodules .'");
    let run = project.gate("cargo/Cargo.lock");
    assert!(run.codes().contains(&"unreachable-commit".into()), "{id}: {run:?}");
    assert!(!run.codes().contains(&"submodule-not-checked".into()), "{run:?}");
}

#[test]
fn a_url_is_never_an_option_a_transport_or_a_way_out() {
    let project = Project::new();
    project.fetch("cargo/Cargo.lock").exits(0);
    project.0.write("bin/git", "#!/bin/sh\necho \"$@\" >>ran\nexit 1\n");
    let files = || project.sh("find c");
    let before = files();
    for url in [
        "--upload-pack=touch owned",
        "ext::sh -c touch% owned",
        "file://$PWD/forge/example.org/glow/lantern.git",
        "$PWD/forge/example.org/glow/lantern.git",
        "ssh://-oProxyCommand=touch/a/b",
        "https://example.org/../../owned",
        "https://example.org/glow/%2e%2e/%2e%2e/%2e%2e/owned",
        "https://../owned/a",
        "https://example.org/glow/-b",
        "https://192.0.2.1/glow/lantern",
    ] {
        let run = project.run(&format!(
            r#"url="{url}"; repack 1.1.0 'sed -i "s,^repository.*,repository = \"$url\"," Cargo.toml*'
            chmod +x bin/git; PATH=$PWD/bin:$PATH gate --fetch --clones c cargo/Cargo.lock"#
        ));
        assert_eq!(run.exits(3).codes(), ["no-repository"], "{url}");
        assert!(!project.0.path("ran").exists(), "{url}");
    }
    assert_eq!(files(), before);
}

#[test]
fn no_clone_is_made_or_found_inside_another() {
    let project = Project::new();
    project.sh("git init -q c/example.org/glow; cp -r forge/example.org/glow/lantern.git c/example.org/glow");
    assert_eq!(project.fetch("cargo/Cargo.lock python/uv.lock").exits(3).codes(), ["no-clone"; 3]);
    assert_eq!(project.sh("ls c/example.org/glow"), "lantern.git");
}

#[test]
fn the_users_protocol_settings_hold() {
    let project = Project::new();
    project.sh("git config --global protocol.file.allow never");
    project.fetch("cargo/Cargo.lock").exits(3).says("not allowed");
}

#[test]
fn a_failing_clone_costs_only_its_packages_and_the_next_run_recovers() {
    let project = Project::new();
    let expected =
        ["lantern@1.1.0 unverifiable", "wick@1.0 verified", "@glow/ember@1.0.0 verified"];
    project.sh("mv $lantern away");
    let run = project.fetch(ALL).exits(3);
    assert_eq!(verdicts(run.says("git says: fatal:")), expected);

    // This one hangs.
    project.0.write(
        "bin/git",
        "#!/bin/bash\n[[ ${!#} = -* ]] || { mkdir -p \"${!#}\"; touch \"${!#}/HEAD\"; }; read -r <>pipe\n",
    );
    let run = project.run(&format!(
        "mv away $lantern; mkfifo pipe; chmod +x bin/git
        PATH=$PWD/bin:$PATH gate --fetch --fetch-timeout 1 --clones c {ALL}"
    ));
    assert_eq!(run.exits(3).says("was stopped").codes(), ["no-clone"; 4]);

    project.sh(&format!("mkdir -p {CLONE}/objects {CLONE}@new/1"));
    project.fetch(ALL).exits(0);
    project.sh(&format!("rm -r {CLONE}; git init -q --bare {CLONE}"));
    project.fetch(ALL).exits(0);
}

#[test]
fn two_runs_at_once_both_pass() {
    let project = Project::new();
    let fetch = format!("gate --fetch --clones c {ALL}");
    project.sh(&format!(
        "{fetch} >one & first=$!; {fetch} >two; wait $first; cmp one two; git -C {CLONE} fsck"
    ));
}

#[test]
fn the_library_fetches_and_says_what_it_does() {
    use git_crosscheck::{FetchOptions, Input, PackagesOptions, Verdict, fetch_and_check_packages};

    let project = Project::new();
    // This process has no configuration that leads to the forge, so the clone's own remote must.
    project.sh(&format!("git clone -q --bare $PWD/$lantern {CLONE}"));
    project.commit_for_crate("true", "refs/tags/v1.1.0");
    let mut options = PackagesOptions::default();
    options.from = vec![project.0.path("files")];
    let inputs = [Input::Path(project.0.path("cargo/Cargo.lock"))];
    let notes = std::sync::Mutex::new(Vec::new());
    let progress = options.progress.clone();
    let note = |line: &str| {
        notes.lock().unwrap().push(line.to_owned());
        // A new clone would come from a real server.
        if line.starts_with("cloning") {
            progress.cancel();
        }
    };
    let fetch = FetchOptions::default();
    assert!(fetch_and_check_packages(&[], &inputs, &options, &fetch, &note).is_err());
    options.clones = Some(project.0.path("c"));
    let report = fetch_and_check_packages(&[], &inputs, &options, &fetch, &note).unwrap();
    assert_eq!(report.verdict, Verdict::Verified);
    assert_eq!(*notes.lock().unwrap(), ["updating https://example.org/glow/lantern"]);
}
