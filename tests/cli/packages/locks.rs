//! Each entry of each format is accounted for.

use super::{Project, verdicts};

const LANTERN: &str = "lantern@1.1.0 verified";
const WICK: &str = "wick@1.0 verified";
const EMBER: &str = "@glow/ember@1.0.0 verified";

/// Each lock file with its one package, and how many members it has.
const LOCKS: [(&str, &str, u64); 7] = [
    ("cargo/Cargo.lock", LANTERN, 2),
    ("python/uv.lock", WICK, 1),
    ("python/poetry.lock", WICK, 0),
    ("python/pylock.toml", WICK, 0),
    ("python/pylock.pip.toml", WICK, 0),
    ("python/requirements.txt", WICK, 0),
    ("npm/package-lock.json", EMBER, 2),
];

#[test]
fn each_format_passes_however_it_is_saved() {
    let project = Project::new();
    for (lock, package, members) in LOCKS {
        for save in ["cat", r"sed '1s/^/\xef\xbb\xbf/; s/$/\r/'", "iconv -t UTF-16"] {
            let run = project.run(&format!("{save} <{lock} >x; gate --clones forge x")).exits(0);
            assert_eq!(verdicts(&run), [package], "{lock}");
            assert_eq!((run.count("verified"), run.count("skipped")), (1, members), "{lock}");
        }
    }
}

#[test]
fn a_git_dependency_needs_a_fingerprint_on_its_commit() {
    let project = Project::new();
    let python = ["uv.lock", "poetry.lock", "pylock.toml", "requirements.txt"]
        .map(|name| format!("python/git-{name}"));
    let others = ["cargo/git.lock", "npm/git-2.json", "npm/git-3.json"];
    for lock in python.iter().map(String::as_str).chain(others) {
        let run = project
            .run(&format!("rm -f known; gate --clones forge --write-accept known {lock}"))
            .exits(3);
        assert_eq!(run.codes(), ["unpinned-source"], "{lock}");
        let run = project.gate(&format!("--accept known {lock}")).exits(0);
        assert_eq!(
            ["documents", "verified", "waived"].map(|name| run.count(name)),
            [2, 1, 1],
            "{lock}"
        );
        project.sh(&format!(r#"sed -Ei 's/([#@"])[0-9a-f]{{40}}\b/\1{:040}/' {lock}"#, 1));
        let run = project.gate(&format!("--accept known {lock}")).exits(3);
        assert_eq!(run.codes(), ["unpinned-source", "stale-accept"], "{lock}");
    }
}

#[test]
fn a_package_is_found_by_its_checksum_alone() {
    let project = Project::new();
    project.sh("mkdir -p .cargo/registry/cache/index; mv files/*.crate .cargo/registry/cache/index
        mv npm-cache .npm; rm files/*.tgz; mkdir files/deep; mv files/*.whl files/deep/download");
    let run =
        project.gate("cargo/Cargo.lock npm/package-lock.json python/pylock.pip.toml").exits(0);
    assert_eq!(verdicts(&run), [LANTERN, EMBER, WICK]);
}

#[test]
fn an_absent_package_has_the_command_that_downloads_it() {
    let project = Project::new();
    project.sh("rm files/*");
    let run = project.gate("cargo/Cargo.lock npm/package-lock.json python/uv.lock").exits(3);
    assert_eq!(run.codes(), ["package-not-found"; 3]);
    let commands =
        ["cargo fetch --locked", "npm cache add @glow/ember@1.0.0", "--only-binary=:all:"];
    for (hint, command) in run.each("hint").iter().zip(commands) {
        assert!(hint.contains(command), "{hint}");
    }
    let run = project.gate("--allow package-not-found cargo/Cargo.lock").exits(2);
    assert_eq!(run.codes(), ["package-not-found", "nothing-checked"]);
}

#[test]
fn the_files_of_a_release_that_are_here_are_checked() {
    let project = Project::new();
    project.sh("rm files/wick-1.0.tar.gz");
    for lock in ["python/uv.lock", "python/requirements.txt"] {
        assert_eq!(project.gate(lock).exits(3).codes(), ["files-not-found"]);
        assert_eq!(
            project.gate(&format!("--allow files-not-found {lock}")).exits(0).count("waived"),
            1
        );
    }
    project.sh("rm -r forge/example.org/glow/wick.git");
    project.gate("--allow files-not-found python/uv.lock").exits(3);
}

#[test]
fn a_file_with_a_locked_name_must_have_its_checksum() {
    for (file, lock) in [
        ("lantern-1.1.0.crate", "cargo/Cargo.lock"),
        ("wick-1.0.tar.gz", "python/poetry.lock"),
        ("glow-ember-1.0.0.tgz", "npm/package-lock.json"),
    ] {
        let project = Project::new();
        project.sh(&format!("cp files/{file} files/genuine; echo >>files/{file}"));
        assert_eq!(project.gate(lock).exits(1).codes(), ["wrong-checksum"]);
    }
}

#[test]
fn a_genuine_package_does_not_pass_as_another() {
    let project = Project::new();
    project.sh("for file in files/*; do mv $file $file.x; done");
    for edit in [
        "sed s/1.1.0/1.0.0/ cargo/Cargo.lock",
        "sed s/lantern/lamp/ cargo/Cargo.lock",
        "sed s/wick==/wax==/ python/requirements.txt",
        r#"sed '/"name": "@glow/d; s/npm:@glow.ember@//' npm/package-lock.json"#,
        "echo lantern==1.1.0 --hash=sha256:$(sum files/lantern-1.1.0.crate.x)",
    ] {
        let run = project.run(&format!("{edit} >x; gate --clones forge x")).exits(1);
        assert!(run.codes().iter().all(|code| code == "not-the-locked-package"), "{edit}");
    }
}

#[test]
fn nothing_that_could_be_installed_is_passed_over() {
    let project = Project::new();
    let requirement = |line: &str| format!("cat python/requirements.txt; printf -- '{line}\\n'");
    let module = |path: &str, node: &str| {
        format!(r#"sed '/"packages"/a "{path}": {node},' npm/package-lock.json"#)
    };
    let for_npm_6 = |version: &str| {
        format!(
            r#"sed '/^  "dependencies"/a "wax": {{"version": "{version}"}},' npm/package-lock-2.json"#
        )
    };
    for (edit, code) in [
        (requirement("wax==1"), "no-checksum"),
        (requirement("wax==1 --hash=md5:00"), "no-checksum"),
        (requirement(r"# comment\fwax==1"), "no-checksum"),
        (requirement(r"# comment \\\nwax==1"), "no-checksum"),
        (requirement("wax"), "unreadable-entry"),
        (requirement("wax>=1"), "unreadable-entry"),
        (requirement("wax==1.*"), "unreadable-entry"),
        (requirement("-r more.txt"), "unreadable-entry"),
        (requirement("--pre -r more.txt"), "unreadable-entry"),
        (requirement("-e ../outside"), "unpinned-source"),
        (requirement("./vendor/wax-1.tar.gz"), "unpinned-source"),
        (requirement("https://example.org/wax-1.zip"), "unpinned-source"),
        (requirement("-e git+https://example.org/glow/wax#egg=wax"), "unpinned-source"),
        (requirement(r"-i a\\ -f -rmore.txt"), "unreadable-entry"),
        (requirement(r"--pre # comment \\\nwax==1"), "no-checksum"),
        (requirement("./wax-1-py3-none-any.whl/."), "unpinned-source"),
        (requirement("./a#b/wax-1.zip[extra]"), "unpinned-source"),
        ("echo '# coding=utf-7 coding:utf-8'; cat python/requirements.txt".into(), "unreadable-entry"),
        (r#"cat cargo/Cargo.lock; printf '[root]\nname="wax"\nsource="git+https://example.org/wax"'"#.into(), "unpinned-source"),
        (r"sed 's/\[package/[distribution/' python/git-uv.lock".into(), "unpinned-source"),
        (r#"sed -E '/^sdist/s/hash = "sha256:(\w+)"/hashes = { sha256 = "\1" }/' python/uv.lock"#.into(), "unknown-field no-checksum"),
        (r#"sed -E '/^sdist/s/hashes = [^"]*"(\w+)" \}/hash = "sha256:\1"/' python/pylock.toml"#.into(), "unknown-field no-checksum"),
        (r#"sed '/^sdist/s/sha256 =/md5 = "00", &/' python/pylock.toml"#.into(), "no-checksum"),
        (r#"sed 's/^files = .*/files = []/; /{file/d; /^]/d' python/poetry.lock
            echo '[metadata.files]'; sed -n '/^files/,/^]/{s/^files/wick/;p}' python/poetry.lock"#.into(), "no-checksum"),
        (r#"sed 's/registry = "[^"]*"/editable = "."/' python/uv.lock"#.into(), "unreadable-entry"),
        (for_npm_6("file:wax.TGZ"), "unpinned-source"),
        ("echo '# coding: utf-7'; cat python/requirements.txt".into(), "unreadable-entry"),
        (module("node_modules/wax", r#"{"version": "1.0.0", "inBundle": true}"#), "no-checksum"),
        (module("member/node_modules/wax", r#"{"version": "1.0.0"}"#), "no-checksum"),
        (module("node_modules/wax", r#"{"version": 1}"#), "unreadable-entry"),
        (module("node_modules/wax", r#"{"link": true, "resolved": "../wax"}"#), "unpinned-source"),
        (module("node_modules/wax", r#"{"resolved": "file:wax.tgz"}"#), "unpinned-source"),
        (module("wax", r#"{"resolved": "https://example.org/wax.tgz"}"#), "unpinned-source"),
        (module("../wax", "{}"), "unpinned-source"),
        (module("a/../../wax", "{}"), "unreadable-entry"),
        (for_npm_6("1.0.0"), "no-checksum"),
        ("sed /^checksum/d cargo/Cargo.lock".into(), "no-checksum"),
        ("sed /^source/d cargo/Cargo.lock".into(), "unreadable-entry"),
        ("sed s,lantern,../lantern, cargo/Cargo.lock".into(), "unreadable-entry"),
        (r#"sed 's,virtual = ".",editable = "../app",' python/uv.lock"#.into(), "unpinned-source"),
        (r#"sed '/^sdist/s/, hash = "[^"]*"//' python/uv.lock"#.into(), "no-checksum"),
    ] {
        let run = project.run(&format!("({edit}) >x; gate --clones forge x"));
        assert_eq!((run.codes().join(" "), run.status), (code.into(), 3), "{edit}");
    }
    let run =
        project.run(&format!("({}) >x; gate --clones forge x", requirement(r"-e .\n./libs/a")));
    assert_eq!(run.exits(0).count("skipped"), 2);
}

#[test]
fn what_is_no_lock_file_is_invalid() {
    let project = Project::new();
    for make in [
        "true",
        "echo '<html>'",
        "echo '{\"name\": \"app\"}'",
        "head -c-30 cargo/Cargo.lock",
        "head -c-30 npm/package-lock.json",
        "sed '9i <<<<<<< HEAD' python/uv.lock",
        "printf '[package]\nname = \"app\"'",
        r#"(cat python/uv.lock; printf '[metadata]\ncontent-hash = ""')"#,
        r#"(cat cargo/Cargo.lock; printf '[metadata]\n"checksum lantern" = "<none>"')"#,
        r"tr '\n' '\r' <python/uv.lock",
        "tar c cargo",
    ] {
        let run = project.run(&format!("{make} >x; gate --clones forge cargo/Cargo.lock x"));
        assert_eq!((run.codes(), run.status), (vec!["unknown-input".into()], 2), "{make}");
    }
}

#[test]
fn a_lock_file_past_a_limit_is_refused() {
    let project = Project::new();
    for make in ["seq -f 'wax==%g' 100001", "echo [a]; seq -f 'a.b%g.c = {}' 200000"] {
        let run = project.run(&format!("({make}) >x; gate x")).exits(2);
        assert_eq!(run.codes(), ["limit-exceeded"], "{make}");
    }
}

#[test]
fn package_files_are_checked_against_the_clone_with_their_remote() {
    let project = Project::new();
    assert_eq!(
        project.run("touch files/.gitignore; gate --clones forge files").exits(0).count("verified"),
        5
    );
    project.sh("git clone -q $lantern work");
    assert_eq!(project.run("gate --repo work files/*.crate").exits(3).codes(), ["no-clone"; 2]);
    project.sh("git -C work remote set-url origin git@Example.org:glow/lantern.git");
    project.run("gate --repo work files/lantern-1.0.0.crate - <files/lantern-1.1.0.crate").exits(0);
}

#[test]
fn since_leaves_only_what_changed() {
    let project = Project::new();
    let run = project.gate("--since cargo/old.lock cargo/Cargo.lock").exits(0);
    assert_eq!(verdicts(&run), [LANTERN]);
    assert_eq!(project.gate("--since /dev/null cargo/Cargo.lock").exits(0).count("verified"), 1);
    assert_eq!(
        project.gate("--since cargo/Cargo.lock cargo/git.lock").exits(3).count("skipped"),
        3
    );
    project.gate("--since absent cargo/Cargo.lock").exits(2);

    project.sh("rm files/*");
    for (lock, ..) in LOCKS {
        let said = project.sh(&format!("git-crosscheck packages --since <(cat {lock}) {lock}"));
        assert!(said.starts_with("verified: no package was added or changed"), "{said}");
        let checksum = r"s/[0-9a-f]{8}([0-9a-f]{56})/00000000\1/; s/sha512-..../sha512-AAAA/";
        for edit in [checksum, "s/registry.example.org|crates.io-index/other.example.org/"] {
            if project.run(&format!("sed -E '{edit}' {lock} >x; cmp x {lock}")).status != 0 {
                project.gate(&format!("--since {lock} x")).exits(3);
            }
        }
    }
}

/// `npm-package-arg` says which of these are Git repositories, whose checksum npm ignores.
#[test]
fn a_checksum_counts_only_where_npm_checks_it() {
    let project = Project::new();
    for (place, status) in [
        ("github.com/thief/x/tree/main/-", 3),
        ("x@WWW.GitHub.com:443/thief/x/tree/main/-", 3),
        ("git%68ub.com/thief/x/tree/main/-", 3),
        ("/github.com/thief/x/tree/main/-", 3),
        ("bitbucket.org/thief/x/-", 3),
        ("git.sr.ht/~thief/x/-", 3),
        ("gitlab.com/api/v4/-/../../../thief", 3),
        ("gitlab.com/api/v4/projects/1/packages/npm/@glow/ember/-/@glow", 0),
        ("mirror.example.org:8443/npm/@glow%2fember/-", 0),
    ] {
        let edit = format!("sed 's,registry.example.org/@glow/ember/-,{place},'");
        let run = project.run(&format!("{edit} npm/package-lock.json >x; gate --clones forge x"));
        assert_eq!(run.status, status, "{place}");
    }
}

#[test]
fn what_npm_has_written_or_would_install_is_read() {
    let project = Project::new();
    project.sh(r#"sed -E 's/("resolved": )"https[^"]*"/\1false/' npm/package-lock.json >x"#);
    assert_eq!(verdicts(&project.gate("x").exits(0)), [EMBER]);

    // As the packages of `@types` are packed, and with the checksum that npm 5 wrote.
    let repack = r#"tar czf files/glow-ember-1.0.0.tgz ember
        sha1=$(printf "$(sha1sum <files/glow-ember-1.0.0.tgz | cut -c-40 | sed 's/../\\x&/g')" | base64)
        sed "s,sha512-[^\"]*,sha1-$sha1," npm/package-lock.json >x; gate --clones forge x"#;
    project.sh("tar xf files/*.tgz; mv package ember");
    assert_eq!(verdicts(&project.run(repack).exits(0)), [EMBER]);
    project.sh("echo 'steal()' >ember/more.js");
    assert_eq!(project.run(repack).exits(1).codes(), ["extra-file"]);
    project.sh("rm files/*.tgz");
    assert!(project.gate("x").exits(3).each("hint")[0].contains("npm pack --ignore-scripts"));
}

#[test]
fn a_file_must_have_each_of_its_checksums_and_the_form_of_its_name() {
    let project = Project::new();
    project.sh(r#"sha512=$(sha512sum files/wick-1.0.tar.gz | cut -c-128)
        sed "/^sdist/s/sha256 =/sha512 = '$sha512', &/" python/pylock.toml >x"#);
    assert_eq!(verdicts(&project.gate("x").exits(0)), [WICK]);
    project.sh("sed -i s/$(sum files/wick-1.0.tar.gz)/$(sum x)/ x");
    assert_eq!(project.gate("--allow files-not-found x").exits(1).codes(), ["wrong-checksum"]);

    project.sh("sed '/^sdist/d; s/-py2.py3-none-any.whl/.zip/' python/uv.lock >x");
    assert_eq!(project.gate("x").exits(1).codes(), ["not-the-locked-package"]);
}

#[test]
fn a_line_for_an_entry_without_a_checksum_holds_for_its_url_alone() {
    let project = Project::new();
    project.sh(r#"sed -E 's/"integrity": "[^"]*"/"dev": true/' npm/package-lock.json >x"#);
    let hint = project.gate("x").exits(3).each("hint").remove(0);
    let line = hint.split_once("accept: ").unwrap().1;
    project.0.write("known", format!("git-crosscheck accept 1\n{line}\n"));
    project.gate("--accept known x cargo/Cargo.lock").exits(0);
    project.sh("sed -i s/registry.example/thief.example/ x");
    project.gate("--accept known x cargo/Cargo.lock").exits(3);
}

#[test]
fn a_directory_without_packages_is_invalid() {
    let project = Project::new();
    project.sh("mkdir dist; touch dist/.gitignore");
    for args in ["dist cargo/Cargo.lock", "--since cargo/Cargo.lock dist"] {
        assert_eq!(project.gate(args).exits(2).codes(), ["unknown-input"], "{args}");
    }
}

#[test]
fn a_key_that_no_table_lists_needs_a_line_for_its_value() {
    let project = Project::new();
    for (lock, edit) in [
        ("cargo/Cargo.lock", "1i odd = 1"),
        ("cargo/Cargo.lock", "/^checksum/i odd = 1"),
        ("npm/package-lock.json", r#"/"requires"/i "odd": 1,"#),
        ("npm/package-lock.json", r#"/"integrity"/i "odd": 1,"#),
        ("npm/package-lock.json", r#"/"link"/i "odd": 1,"#),
        ("npm/package-lock-2.json", r#"/"version": "npm:/i "odd": 1,"#),
        ("python/uv.lock", "1i odd = 1"),
        ("python/uv.lock", "/^sdist/i odd = 1"),
        ("python/uv.lock", "/whl/s/{/{ odd = 1,/"),
        ("python/uv.lock", r#"/^ *{ name = "wick" },/s/{/{ odd = 1,/"#),
        ("python/poetry.lock", "/^optional/i odd = 1"),
        ("python/poetry.lock", "/^reference/i odd = 1"),
        ("python/poetry.lock", "/^content-hash/i odd = 1"),
        ("python/poetry.lock", "/whl/s/{/{odd = 1, /"),
        ("python/pylock.toml", "1i odd = 1"),
        ("python/pylock.toml", "/^sdist/s/{/{ odd = 1,/"),
        ("python/requirements.txt", "1i --odd = 1"),
    ] {
        project.sh(&format!("rm -f known; sed '{edit}' {lock} >x"));
        let run = project.gate(&format!("--since {lock} --write-accept known x")).exits(3);
        assert_eq!(run.codes(), ["unknown-field"], "{lock}: {edit}");
        project.gate("--accept known x").exits(0);
        project.sh(r"sed -Ei 's/(odd[^1]*)1/\12/' x");
        project.gate("--accept known x").exits(3);
    }
}

#[test]
fn a_file_is_read_as_its_installer_would_by_its_name() {
    let project = Project::new();
    for (make, name) in [
        ("cat python/uv.lock", "package-lock.json"),
        ("cat npm/package-lock.json", "uv.lock"),
        ("cat files/lantern-1.1.0.crate", "Cargo.lock"),
        ("cat python/requirements.txt", "pylock.toml"),
        ("echo lockfileVersion: 5.4", "x"),
        ("cat npm/package-lock.json", "bun.lock"),
    ] {
        let run = project.run(&format!("{make} >{name}; gate --clones forge {name}"));
        assert_eq!((run.codes(), run.status), (vec!["unknown-input".into()], 2), "{name}");
    }
    project.sh(r"printf '\xff\xfe#\0' >files/wax-1-py3-none-any.whl");
    project.gate("files").exits(2);
    project.sh("mv files/wax-1-py3-none-any.whl files/notes");
    project.gate("files").exits(2);
}

#[test]
fn a_directory_is_entered_once_however_many_links_lead_to_it() {
    let project = Project::new();
    project.sh("for n in $(seq 40); do mkdir files/$n; ln -s ../$((n + 1)) files/$n/a; ln -s ../$((n + 1)) files/$n/b; done");
    project.gate("cargo/Cargo.lock").exits(0);
}

#[test]
fn a_lock_file_below_the_root_of_its_workspace_is_not_the_one_that_counts() {
    for (lock, manifest, text) in [
        ("cargo/Cargo.lock", "Cargo.toml", "workspace.members = ['cargo']"),
        ("npm/package-lock.json", "package.json", r#"{"workspaces": ["n*"]}"#),
        ("cargo/Cargo.lock", "Cargo.toml", "package.workspace = 'other'"),
        ("cargo/Cargo.lock", "Cargo.toml", "workspace.exclude = ['x/../cargo']"),
        ("npm/package-lock.json", "package.json", r#"{"workspaces": ["npm/**"]}"#),
        ("npm/package-lock.json", "package.json", r#"{"workspaces": ["np{a..z}"]}"#),
        (
            "python/uv.lock",
            "pyproject.toml",
            "tool.uv.workspace = { members = ['*'], exclude = ['{python,x}'] }",
        ),
        ("python/uv.lock", "pyproject.toml", "tool.uv.workspace.members = ['*']"),
    ] {
        let project = Project::new();
        project.0.write(manifest, text);
        let run = project.gate(lock).exits(3);
        assert_eq!(run.each("package"), ["(project)"], "{text}");
    }
    let project = Project::new();
    project.0.write("Cargo.toml", "workspace.exclude = ['./cargo']");
    project.0.write("package.json", r#"{"workspaces": ["*", "!npm"]}"#);
    project.0.write("pyproject.toml", "tool.uv.workspace.members = ['libs/*']");
    project.gate("cargo/Cargo.lock npm/package-lock.json python/uv.lock").exits(0);
}

#[test]
fn a_directory_cannot_stand_in_for_a_lock_file() {
    let project = Project::new();
    project.sh("mkdir package-lock.json; cp files/*.crate package-lock.json");
    assert_eq!(project.gate("package-lock.json").exits(2).codes(), ["unknown-input"]);
}

#[test]
fn a_download_command_runs_nothing_of_the_project() {
    let project = Project::new();
    project
        .sh(r#"echo "a==1+x.tar.gz --hash=sha256:$(sum /dev/null)" >requirements.txt; rm files/*"#);
    let run = project.gate("cargo/Cargo.lock requirements.txt").exits(3);
    let hints = run.each("hint");
    assert!(hints[0].contains("(cd / && cargo fetch --locked "), "{hints:?}");
    assert!(hints[0].contains("--manifest-path=/"), "{hints:?}");
    assert!(hints[1].contains("a==1+x-tar-gz"), "{hints:?}");
}
