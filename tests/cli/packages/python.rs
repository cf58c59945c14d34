//! What pip, uv and Poetry obey beside the hashes of a lock file.

use super::{Project, verdicts};

#[test]
fn an_index_needs_a_line_if_anything_could_be_built() {
    let project = Project::new();
    let run = project.gate("--write-accept known python/pip-compile.txt").exits(3);
    assert_eq!(run.codes(), ["unpinned-source"]);
    project.gate("--accept known python/pip-compile.txt").exits(0);
    project.0.write("wheels.txt", "--only-binary :all:");
    for (options, status) in [
        ("-fhttps://example.org/stranger", 3),
        ("--extra-index-url=https://example.org/stranger", 3),
        ("--trusted-host example.org", 3),
        ("--index https://example.org/stranger", 3),
        ("--no-require-hashes", 3),
        (r"-i https://example.org/stranger\n--only-binary :all:", 0),
        ("-i https://example.org/stranger --only-binary :all:", 3),
        (r"-i https://example.org/stranger\n-c wheels.txt", 3),
        (r"-i https://example.org/stranger\n--only-binary :all:\n--no-binary wick", 3),
        (r"-i https://example.org/stranger\n--only-binary :all:\n-e .", 3),
        (r"-i https://example.org/stranger # wheels \\\n--only-binary :all:", 3),
        (r"-i https://example.org/stranger\n\xc2\xa0--only-binary :all:", 3),
        ("--only-final :all: --no-binary wick", 0),
    ] {
        project.sh(&format!(r"(printf -- '{options}\n'; cat python/requirements.txt) >x"));
        let run = project.gate("--accept known --since python/requirements.txt x");
        assert_eq!(
            (run.status, run.count("verified")),
            (status, u64::from(!options.contains("--index ") && !options.contains("require"))),
            "{options}"
        );
    }
}

#[test]
fn included_files_are_followed() {
    let project = Project::new();
    project.sh(
        "mkdir a; echo '-r ../python/requirements.txt' >a/base.txt; echo '-rbase.txt' >>a/base.txt
        echo 'wax<2' >a/limits.txt; printf -- '--requirement=a/base.txt\n-c a/limits.txt' >all.txt",
    );
    assert_eq!(verdicts(&project.gate("all.txt").exits(0)), ["wick@1.0 verified"]);
    // What the old file included then is not known.
    assert_eq!(project.gate("--since all.txt all.txt").exits(0).count("verified"), 1);

    project.sh("echo 'wick @ https://example.org/wick.zip' >a/limits.txt");
    let run = project.gate("all.txt").exits(3);
    assert_eq!(
        (run.codes(), run.each("input")),
        (vec!["unpinned-source".into()], vec!["a/limits.txt".into()])
    );
    project.sh("printf -- '-i https://example.org/stranger\\n-r a/base.txt' >indexed.txt");
    assert_eq!(
        project.gate("--since indexed.txt indexed.txt").exits(3).codes(),
        ["unpinned-source"]
    );
    project.sh("echo 'a secret' >a/base.txt");
    assert!(!project.gate("all.txt").exits(3).stdout.contains("secret"));
}

#[test]
fn a_file_added_to_a_release_is_not_passed_by_the_line_for_others() {
    let project = Project::new();
    project.sh("rm files/wick-1.0.tar.gz");
    let run = project.gate("--write-accept known python/requirements.txt").exits(3);
    assert!(!run.each("hint")[0].contains("--allow"));
    project.gate("--accept known python/requirements.txt").exits(0);
    project.sh("sed \"s/wick==1.0/& --hash=sha256:$(sum known)/\" python/requirements.txt >x");
    assert_eq!(project.gate("--accept known x").exits(3).codes()[0], "files-not-found");
}

#[test]
fn only_a_hash_may_choose_what_is_installed() {
    let project = Project::new();
    project.sh("mkdir python/wick-1.0.tar.gz");
    for (lock, edit, code) in [
        ("pylock.toml", "s/tar.gz/&#subdirectory=tests/", "unreadable-entry"),
        ("pylock.toml", "s/tar.gz/&#md5=00/", "unreadable-entry"),
        ("pylock.toml", "/^sdist/s/sha256/SHA256/", "no-checksum"),
        ("pylock.toml", "/^sdist/s/https/git+&/", "unreadable-entry"),
        ("pylock.toml", r#"/^sdist/s,url = "[^"]*/,path = ",g"#, "unreadable-entry"),
        (
            "pylock.toml",
            r#"$a [[packages]]\nname = "wax"\ndirectory = { path = ".", subdirectory = ".." }"#,
            "unpinned-source",
        ),
        (
            "uv.lock",
            r#"$a [manifest]\nbuild-constraints = [{ name = "flit-core", url = "https://example.org/a.whl" }]"#,
            "unpinned-source",
        ),
        (
            "poetry.lock",
            r#"/^.package.source/i [package.dependencies]\nwax = { git = "https://example.org/wax" }"#,
            "unlocked-dependency",
        ),
    ] {
        project.sh(&format!("sed '{edit}' python/{lock} >python/x"));
        let run = project.gate(&format!("--since python/{lock} python/x"));
        assert_eq!(run.codes(), [code], "{edit}");
        assert_ne!(run.status, 0);
    }
}

#[test]
fn a_directory_is_a_member_only_where_pyproject_shows_it() {
    let project = Project::new();
    project.sh(r#"mkdir -p python/libs/wax; touch python/libs/wax/pyproject.toml
        printf '[[package]]\nname = "wax"\nsource = { editable = "libs/wax" }' >>python/uv.lock"#);
    for (manifest, status) in [
        ("", 3),
        ("tool.uv.workspace.members = ['libs/*']", 0),
        ("dependency-groups.test = ['wax @ file:///${PROJECT_ROOT}/libs/wax']", 0),
        ("tool.uv.sources.wax.path = './libs/wax/'", 0),
    ] {
        project.0.write("python/pyproject.toml", manifest);
        assert_eq!(project.gate("python/uv.lock").status, status, "{manifest}");
    }
    project.sh("mv python/libs outside; ln -s ../outside python/libs");
    assert_eq!(project.gate("python/uv.lock").exits(3).codes(), ["unpinned-source"]);
}

#[test]
fn honest_spellings_are_read() {
    let project = Project::new();
    let with_blake2b = |file| {
        format!(
            r#"sed "/^sdist/s/sha256 =/blake2b = '$(b2sum <{file} | cut -c-128)', &/" python/pylock.toml >x"#
        )
    };
    project.sh(&with_blake2b("files/wick-1.0.tar.gz"));
    project.gate("x").exits(0);
    project.sh(&with_blake2b("Cargo.toml"));
    assert_eq!(project.gate("x").exits(1).codes(), ["wrong-checksum"]);

    project.sh("sed /^version/d python/pylock.toml >x");
    assert_eq!(verdicts(&project.gate("x").exits(0)), ["wick@1.0 verified"]);

    // Until Poetry 1.3, the versions of a package shared one list of files.
    project.sh(r#"(printf '[[package]]\nname = "wick"\nversion = "%s"\noptional = false\n' 1.0 2.0
        printf '[metadata]\ncontent-hash = ""\n[metadata.files]\n'
        sed -n '/^files/,/^]/{s/^files/wick/;p}' python/poetry.lock) >x"#);
    assert_eq!(
        verdicts(&project.gate("x").exits(3)),
        ["wick@1.0 verified", "wick@2.0 unverifiable"]
    );
}

#[test]
fn a_pylock_may_list_the_project_itself() {
    let project = Project::new();
    project.sh(r#"echo 'project.name = "wax"' >python/pyproject.toml
        printf '\n[[packages]]\nname = "wax"\ndirectory.path = "."\n' >>python/pylock.toml"#);
    project.gate("python/pylock.toml").exits(0);
}
