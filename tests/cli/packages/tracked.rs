//! `packages` with no input, and `--since` with a revision.

use git_crosscheck::{Filter, PackagesOptions, Since, Verdict, check_packages};

use super::{Project, verdicts};
use crate::support::Run;

/// A work tree `app`, whose one commit has a Cargo project in `rust`.
fn work_tree() -> Project {
    let project = Project::new();
    project.sh("git init -q -b main app; mkdir app/rust; cp -r cargo/{Cargo.*,member} app/rust
        cd app; git add .; git commit -qm first");
    project
}

/// Runs `script` in the work tree. There `all ARGS` is the command, and `save` commits everything.
fn inside(project: &Project, script: &str) -> Run {
    project.run(&format!(
        r#"top=$PWD; cd app
        all() {{ git-crosscheck packages --format json --from $top/files --clones $top/forge "$@"; }}
        save() {{ git add -A; git commit -qm change; }}
        {script}"#
    ))
}

fn inputs(run: &Run) -> Vec<String> {
    let findings = run.json()["findings"].as_array().unwrap().clone();
    findings.iter().map(|finding| finding["input"].as_str().unwrap().into()).collect()
}

#[test]
fn every_tracked_lock_file_is_checked_from_any_directory() {
    let project = work_tree();
    let script = "mkdir -p web/deep scratch; cp ../npm/package-lock.json web; save
        echo '{' >scratch/package-lock.json";
    inside(&project, script).exits(0);
    let named = verdicts(&inside(&project, "all rust/Cargo.lock web/package-lock.json").exits(0));
    assert!(named.len() > 1);
    for directory in [".", "rust", "web/deep"] {
        assert_eq!(verdicts(&inside(&project, &format!("cd {directory}; all")).exits(0)), named);
    }
    inside(&project, "git add scratch; cd web; all --exclude scratch/*.json").exits(0);
    let run = inside(&project, "cd web/deep; all").exits(2);
    assert_eq!(inputs(&run), ["../../scratch/package-lock.json"]);
}

#[test]
fn a_package_is_checked_once_against_what_each_lock_file_says() {
    let project = work_tree();
    inside(&project, "mkdir a b; cp ../npm/package-lock.json a; cp a/* b; cp -r rust c; save")
        .exits(0);
    let once = verdicts(&inside(&project, "all --exclude b --exclude c").exits(0));
    assert_eq!(verdicts(&inside(&project, "all").exits(0)).len(), once.len());
    for (field, code) in
        [(r#""bin": {"ls": "x.js"}"#, "wrong-entry"), (r#""odd": 1"#, "unknown-field")]
    {
        let edit =
            format!(r#"sed '/"integrity"/i {field},' a/package-lock.json >b/package-lock.json"#);
        let run = inside(&project, &format!("{edit}; all"));
        assert_eq!(verdicts(&run).len(), once.len());
        assert!(run.codes().iter().any(|found| found == code), "{}", run.stdout);
        assert!(inputs(&run).iter().all(|input| input == "b/package-lock.json"));
    }
}

#[test]
fn an_export_of_a_lock_file_adds_no_package() {
    let project = work_tree();
    let once = verdicts(&inside(&project, "cp ../python/uv.lock .; save; all"));
    let run = inside(&project, "cp ../python/requirements.txt .; save; all");
    assert_eq!(verdicts(&run), once);
}

#[test]
fn a_kind_that_is_not_read_fails_until_it_is_excluded_or_accepted() {
    let project = work_tree();
    for (name, text) in [
        ("Gemfile.lock", "GEM"),
        ("mix.lock", ""),
        ("buildscript-gradle.lockfile", "empty="),
        ("yarn.lock", "__metadata:"),
        ("pnpm-lock.yaml", "lockfileVersion: 5.4"),
    ] {
        let run = inside(&project, &format!("echo '{text}' >rust/{name}; save; all")).exits(3);
        assert_eq!(run.codes(), ["unsupported-lock-file"]);
        assert_eq!(inputs(&run), [format!("rust/{name}")]);
        inside(&project, "all --since HEAD").exits(3);
        assert_eq!(
            inside(&project, &format!("all rust/{name}")).exits(2).codes(),
            ["unknown-input"]
        );
        inside(&project, &format!("all --exclude {name}; rm rust/{name}; save")).exits(0);
    }

    inside(&project, "echo GEM >Gemfile.lock; save; cd rust; all --write-accept ../../known")
        .exits(3);
    let gate = "all --accept ../known --deny stale-accept";
    inside(&project, &format!("{gate}; printf 'GEM\\r\\n' >Gemfile.lock; {gate}")).exits(0);
    inside(&project, &format!("all --write-accept ../known rust/Cargo.lock; {gate}")).exits(0);
    inside(&project, &format!("{gate} --exclude rust --since HEAD")).exits(2);
    inside(&project, "echo more >>Gemfile.lock; all --accept ../known").exits(3);
    let run = inside(&project, &format!("git rm -qf Gemfile.lock; {gate}")).exits(1);
    assert_eq!(run.codes(), ["stale-accept"]);
}

#[test]
fn a_list_of_requirements_is_a_lock_file_only_with_hashes() {
    let project = work_tree();
    let script = r#"echo wick==1.0 >requirements.txt; printf -- '-c deps.txt\nwick\n' >requirements.in
        printf 'Write it\nlike this:\nx==1 --hash=sha256:00\n' >howto.txt
        ln -s /etc/hostname NOTICE.txt; cp ../python/requirements.txt deps.txt; save
        git-crosscheck packages --from ../files --clones ../forge"#;
    let said = inside(&project, script).exits(0).stdout;
    assert!(said.contains("checked: deps.txt, rust/Cargo.lock\n"), "{said}");
    assert!(said.contains("not checked, for lack of hashes: requirements.txt\n"), "{said}");
    let run = inside(&project, "echo '-r deps.txt' >>requirements.txt; all").exits(3);
    assert_eq!(run.codes(), ["no-checksum"]);
}

#[test]
fn a_change_cannot_hide_a_list_by_stripping_its_hashes() {
    for (before, change) in [
        ("cp $hashed requirements.txt", "echo evil==1 >requirements.txt"),
        ("cp $hashed deps.txt", "echo evil==1 >deps.txt"),
        ("cp $hashed requirements.txt", "rm requirements.txt; echo evil==1 >requirements-a.txt"),
        ("cp $hashed requirements.txt", "rm requirements.txt; echo evil==1 >deps.in"),
        ("cp $hashed requirements.txt", "rm requirements.txt; echo evil==1 >deps"),
        ("cp $hashed a.txt; echo -r a.txt >requirements.txt", "echo evil==1 >requirements.txt"),
        (
            "cp $hashed a.txt; echo -r a.txt >requirements.txt",
            "rm a.txt; echo evil==1 >requirements.txt",
        ),
        (
            "cp $hashed a; ln -s a requirements.txt",
            "rm requirements.txt; echo evil==1 >requirements.txt",
        ),
    ] {
        let script = format!(
            "hashed=../python/requirements.txt; {before}; save; all >/dev/null
            {change}; save; all --since HEAD~"
        );
        assert_eq!(inside(&work_tree(), &script).exits(3).codes(), ["no-checksum"], "{change}");
    }
}

#[test]
fn finding_no_lock_file_fails() {
    let project = work_tree();
    for args in ["--exclude rust", "--exclude '*.lock' --since HEAD"] {
        assert_eq!(inside(&project, &format!("all {args}")).exits(2).codes(), ["nothing-checked"]);
    }
    assert_eq!(
        inside(&project, "cd ..; git init -q new; cd new; all").exits(2).codes(),
        ["nothing-checked"]
    );
    assert_eq!(inside(&project, "cd ..; all").exits(2).codes(), ["unreadable"]);
    assert_eq!(inside(&project, "echo junk >.git/index; all").exits(2).codes(), ["unreadable"]);
}

#[test]
fn a_tracked_lock_file_that_is_not_there_fails() {
    for name in ["Cargo.lock", "requirements.txt", "deps.txt"] {
        for change in [
            "rm other/$name",
            "rm other/$name; mkfifo other/$name",
            "git sparse-checkout set rust",
            "git sparse-checkout set --sparse-index rust",
            "mv other/$name ..; ln -s ../../$name other; git add other; git commit -qm link",
        ] {
            let script = format!(
                "name={name}; mkdir other; cp ../python/requirements.txt other/$name; echo a >other/a.txt
                save; git tag old; {change}; all --since old --exclude other >/dev/null; all --since old"
            );
            let run = inside(&work_tree(), &script).exits(2);
            assert_eq!(run.codes(), ["unreadable"], "{change}");
            assert_eq!(inputs(&run), [format!("other/{name}")], "{change}");
        }
    }
}

#[test]
fn a_link_to_a_tracked_file_is_followed() {
    let script = "mv rust/Cargo.lock kept; ln -s ../kept rust/Cargo.lock; save; all";
    assert_eq!(inside(&work_tree(), script).exits(0).count("verified"), 1);
}

#[test]
fn every_form_of_index_is_read_and_no_program_is_run() {
    for setup in [
        "git update-index --split-index",
        "git update-index --index-version 4",
        "git worktree add -q ../linked; cd ../linked",
        "rm -rf .git; git init -q --object-format=sha256; git add .",
        "cp .git/index .git/next; git rm -q --cached rust/Cargo.lock; export GIT_INDEX_FILE=.git/next",
        "git config core.fsmonitor 'touch ran'; git config filter.x.clean 'touch ran'; echo '* filter=x' >.gitattributes",
    ] {
        let run = inside(&work_tree(), &format!("{setup}; all; test ! -e ran")).exits(0);
        assert_eq!(run.count("verified"), 1, "{setup}");
    }
}

#[test]
fn each_lock_file_is_compared_with_its_own_copy_in_a_revision() {
    let project = work_tree();
    let checked = |script: &str| inside(&project, script).exits(0).count("documents");
    assert_eq!(checked("all --since main"), 0);
    assert_eq!(checked("cd rust; all --since main Cargo.lock"), 0);
    assert_eq!(checked("git switch -qc topic; cp -r rust new; save; all --since main"), 1);
    assert_eq!(checked("all --since main new/Cargo.lock"), 1);
    assert_eq!(checked("mkdir main; all --since main rust/Cargo.lock; rmdir main"), 0);
    assert_eq!(checked("cp rust/Cargo.lock main; all --since main; rm main"), 0);
    assert_eq!(
        checked("echo '<<<' >new/Cargo.lock; save; cp rust/Cargo.lock new; all --since @"),
        1
    );
    for args in ["absent", "absent rust/Cargo.lock", "main ../cargo/Cargo.lock"] {
        assert_eq!(
            inside(&project, &format!("all --since {args}")).exits(2).codes(),
            ["bad-revision"]
        );
    }
    let said =
        inside(&project, "git rm -rqf new; git-crosscheck packages --since @").exits(0).stdout;
    assert!(
        said.lines().any(|line| line.starts_with("removed") && line.ends_with(": new/Cargo.lock"))
    );
}

#[test]
fn no_report_replaces_a_tracked_lock_file() {
    let project = work_tree();
    inside(&project, "all --output rust/Cargo.lock").exits(2);
    inside(&project, "git diff --exit-code").exits(0);
}

#[test]
fn the_library_checks_a_work_tree() {
    let project = work_tree();
    let mut options = PackagesOptions::default();
    options.work_tree = Some(project.0.path("app/rust/member"));
    options.from = vec![project.0.path("files")];
    options.clones = Some(project.0.path("forge"));
    assert_eq!(check_packages(&[], &[], &options).summary.verified, 1);
    options.since = Some(Since::Revision("main".into()));
    let report = check_packages(&[], &[], &options);
    assert_eq!((report.verdict, report.summary.documents), (Verdict::Verified, 0));
    options.filter = Filter::new(&[], &["rust".into()]).unwrap();
    assert_eq!(check_packages(&[], &[], &options).verdict, Verdict::Invalid);
}

#[test]
fn a_change_cannot_hide_a_lock_file_that_an_installer_still_finds() {
    let linked = "mkdir fixtures; mv rust fixtures; ln -s fixtures/rust rust";
    for (change, flags) in [
        (linked, ""),
        (linked, "--since HEAD~"),
        (
            "git rm -rqf --cached rust; (cd rust; git init -q; save)",
            "--since HEAD~ --exclude .gitmodules",
        ),
        ("mv rust/Cargo.lock rust/CARGO.lock", ""),
        ("git checkout rust; echo evil==1 --hash=md5:$(printf %032d 1) >Requirements.TXT", ""),
    ] {
        let script = format!(
            "cp -r rust other; save; sed -i /^checksum/d rust/Cargo.lock
            {change}; save; all --exclude fixtures {flags}"
        );
        assert_eq!(inside(&work_tree(), &script).exits(3).codes(), ["no-checksum"], "{change}");
    }
}

#[test]
fn a_copy_that_was_no_lock_file_skips_nothing() {
    let script = r"printf 'evil==1 --hash=sha256:%064d\na\nb\n' 1 >deps.txt; save; all >/dev/null
        sed -i 2,3d deps.txt; all --since HEAD";
    assert_eq!(inside(&work_tree(), script).exits(3).codes(), ["package-not-found"]);
}

#[test]
fn a_list_may_move_with_its_hashes_beside_other_changes() {
    let script = r"cp ../python/requirements.txt .; echo wick==1.0 >requirements.in; save
        mv requirements.txt deps.txt; mv requirements.in deps.in; echo word >words.txt
        printf 'Install it\nlike this:\nwick==1.0\n' >howto.txt; echo 'assert a == 1' >test.py
        save; all --since HEAD~";
    assert_eq!(inside(&work_tree(), script).exits(0).count("verified"), 1);
}

#[test]
fn the_lock_files_of_submodules_are_named() {
    let project = work_tree();
    let script = "mkdir -p lib/deep gone; echo junk | tee lib/Cargo.lock lib/deep/uv.lock gone/a
        for part in lib/deep lib gone; do (cd $part; git init -q; save); done; save
        rm -r gone/.git gone/a";
    inside(&project, script).exits(0);
    let said = |flags: &str| {
        let command = format!("git-crosscheck packages --from ../files --clones ../forge {flags}");
        inside(&project, &command).exits(0).stdout
    };
    let all = said("--exclude .gitmodules");
    assert!(all.contains("only if you name it: lib/Cargo.lock, lib/deep/uv.lock\n"), "{all}");
    assert!(all.contains("not checked out: gone\n"), "{all}");
    let rest = said("--exclude lib --exclude gone");
    assert!(!rest.contains("lib/") && !rest.contains("gone"), "{rest}");
}
