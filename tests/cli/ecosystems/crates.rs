//! Crates that three Cargos made, as they are and after one edit.

use git_crosscheck::{AcceptList, Code, Input, Report, SourceOptions, Verdict};

use super::*;

const LAMP: &str = "lamp-1.2.0.today";
const WICK: &str = "wick-1.2.0.today";
const OLD_PLAIN: &str = "plain-0.2.0.cargo-1.21";

fn bundle() -> PathBuf {
    fixture("cargo/repo.bundle")
}

fn contents(name: &str) -> Contents {
    Contents::read(&fixture(&format!("cargo/{name}.crate")))
}

fn report_with(contents: &Contents, configure: impl FnOnce(&mut SourceOptions)) -> Report {
    check(&bundle(), contents.pack(), configure)
}

fn edited(name: &str, edit: impl FnOnce(&mut Contents) -> Option<()>) -> Report {
    let mut contents = contents(name);
    edit(&mut contents).expect("the edit fits");
    report_with(&contents, |_| {})
}

fn accepting(lines: &str) -> impl FnOnce(&mut SourceOptions) {
    let list = AcceptList::parse("known", &format!("git-crosscheck accept 1\n{lines}")).unwrap();
    |options| options.policy.accept = Some(list)
}

/// A clone `r` of the fixtures' repository, after `script` has run in it.
fn clone_after(script: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!("git clone -q '{}' r; cd r; {script}", bundle().display()));
    scratch
}

/// Text to append to a manifest, and the key that it adds.
const ADDITIONS: &[(&str, &str)] = &[
    ("[build-dependencies.evil]\nversion = '1'", "build-dependencies.evil"),
    ("[build_dependencies.evil]\nversion = '1'", "build-dependencies.evil"),
    ("[dependencies.evil]\nversion = '1'", "dependencies.evil"),
    ("[dev-dependencies.evil]\ngit = 'https://example.com/evil'", "dev-dependencies.evil"),
    ("[target.'cfg(windows)'.dependencies]\nevil = '1'", "target.cfg(windows)"),
    ("[patch.crates-io]\nitoa = { git = 'https://example.com/evil' }", "patch.crates-io"),
    ("[[bin]]\nname = 'sudo'\npath = '../other-1.0.0/src/main.rs'", "bin.sudo"),
    ("[[bin]]\nname = 'sudo'", "bin.sudo"),
    ("[profile.dev]\nrustflags = ['-Clinker=evil']", "profile.dev"),
    ("[workspace]\nmembers = ['evil']", "workspace.members"),
    ("[workspace]", "workspace"),
    ("[unheard-of]\nrun = 'evil'", "unheard-of.run"),
];

/// Text of a manifest, what takes its place, and the key that this changes.
const CHANGES: &[(&str, &str, &str)] = &[
    ("[dependencies.itoa]", "[dependencies.itoa]\npackage = 'evil'", "dependencies.itoa.package"),
    ("[dependencies.itoa]", "[dependencies.itoa]\npath = 'src'", "dependencies.itoa.path"),
    ("[dependencies.itoa]", "[dependencies.itoa]\ngit = 'https://example.com/x'", "itoa.git"),
    (
        "[dependencies.itoa]",
        "[dependencies.itoa]\nregistry-index = 'https://example.com'",
        "itoa.registry-index",
    ),
    ("[dependencies.itoa]", "[build-dependencies.itoa]", "build-dependencies.itoa"),
    ("\"=1.0.15\"", "'*'", "dependencies.itoa.version"),
    ("default-features = false", "", "dependencies.itoa.default-features"),
    ("default_features = false", "", "dependencies.itoa.default-features"),
    ("optional = true", "", "dependencies.itoa.optional"),
    ("[features]", "[features]\ndefault = ['long']", "features.default"),
    ("[lib]", "[lib]\nproc-macro = true", "lib.proc-macro"),
    ("path = \"src/lib.rs\"", "path = 'build.rs'", "lib.path"),
    ("path = \"src/main.rs\"", "path = 'tests/it.rs'", "bin.lamp.path"),
    ("build = false", "build = 'tests/it.rs'", "package.build"),
    ("build = \"build.rs\"", "build = false", "package.build"),
    ("links = \"plain\"", "", "package.links"),
    ("edition = \"2018\"", "edition = '2021'", "package.edition"),
    ("resolver = \"2\"", "resolver = '3'", "package.resolver"),
    ("\"forbid\"", "'allow'", "lints.rust.unsafe_code"),
    ("https://example.com/lamp", "https://example.com/evil", "package.repository"),
];

fn harm(package: &mut Contents, choices: &mut Choices) -> Option<Expected> {
    let sources = package.paths(|path| !path.starts_with("Cargo.") && !path.starts_with('.'));
    match choices.pick(&[0, 1, 2, 3, 3, 4, 4, 4, 4, 5, 6, 7])? {
        0 => {
            let path = choices.pick(&sources)?;
            package.write(&path, "fn evil() {}\n");
            expect("changed-content", path)
        }
        1 => {
            let path = choices.pick(&["src/evil.rs", ".cargo/config.toml", "payload.so"])?;
            package.write(path, "evil");
            expect("extra-file", path)
        }
        2 => {
            let path = choices.pick(&package.paths(|path| path.ends_with(".rs")))?;
            package.files.remove(&path);
            // A link whose only file is gone is missing itself.
            expect("missing-file", path.trim_end_matches("/flame.rs"))
        }
        3 => {
            let (text, key) = choices.pick(ADDITIONS)?;
            package.write("Cargo.toml", format!("{}\n{text}\n", package.text("Cargo.toml")));
            expect("changed-manifest", key)
        }
        4 => {
            let manifest = package.text("Cargo.toml");
            let fitting = Vec::from_iter(CHANGES.iter().filter(|(old, ..)| manifest.contains(old)));
            let (old, new, key) = choices.pick(&fitting)?;
            package.replace("Cargo.toml", old, new)?;
            expect("changed-manifest", *key)
        }
        5 => {
            // The rules would leave the file out, if they came from the package.
            package.files.remove("build.rs")?;
            for manifest in ["Cargo.toml", "Cargo.toml.orig"] {
                package.replace(manifest, "clude = [", "clude = ['!/build.rs', ")?;
            }
            choices
                .pick(&[("missing-file", "build.rs"), ("changed-manifest", "Cargo.toml.orig")])
                .and_then(|(code, naming)| expect(code, naming))
        }
        6 => {
            let (name, version) = package.top.trim_end_matches('/').split_once('-')?;
            let (top, version) = (format!("{name}-9.0.0/"), format!("version = \"{version}\""));
            package.top = top;
            package.replace("Cargo.toml", &version, "version = '9.0.0'")?;
            let names_commit = package.files.contains_key(".cargo_vcs_info.json");
            expect(if names_commit { "wrong-version" } else { "missing-commit" }, "9.0.0")
        }
        _ => {
            package.files.get("src/main.rs")?;
            let (old, new) = choices.pick(&[
                ("version = \"1.0.15\"", "version = \"1.0.14\""),
                ("checksum = \"", "checksum = \"0"),
                ("registry+https://", "registry+https://example.com/"),
            ])?;
            package.replace("Cargo.lock", old, new)?;
            expect("changed-lock", "package.itoa")
        }
    }
}

#[test]
fn each_crate_passes_and_each_harmful_edit_is_pointed_at() {
    assert_every_harm_is_found(&bundle(), &fixtures("cargo", ".crate"), 400, harm);
}

#[test]
fn the_commit_is_the_embedded_one_or_the_tag_or_the_one_with_that_manifest() {
    let scratch = clone_after(":");
    for (name, revision, directory) in [
        (LAMP, "v1.2.0", "crates/lamp"),
        (OLD_PLAIN, "plain-0.2.0", "plain"),
        // A later commit has this version too, with other content.
        ("plain-0.1.0.cargo-1.21", "plain-0.2.0~2", "plain"),
    ] {
        let report = report_with(&contents(name), |_| {});
        let source = report.source.unwrap();
        assert_eq!(source.commit, scratch.sh(&format!("git -C r rev-parse {revision}")));
        assert_eq!((&*source.path, &*source.form), (directory, "crate"));
    }
}

#[test]
fn a_package_that_has_moved_is_found_in_history() {
    let scratch = clone_after("git mv plain moved; git commit -qm move");
    let report = check(&scratch.path("r"), contents("plain-0.1.0.cargo-1.21").pack(), |_| {});
    assert_eq!((report.verdict, &*report.source.unwrap().path), (Verdict::Verified, "plain"));
}

#[test]
fn the_directory_must_hold_that_name_and_version_also_under_rev() {
    let plain = contents(OLD_PLAIN);
    let at = |revision: &str| report_with(&plain, |it| it.revision = Some(revision.into()));
    assert_eq!(at("v1.2.0").verdict, Verdict::Verified);
    let other_version = ["wrong-version plain/Cargo.toml", "changed-manifest plain/Cargo.toml"];
    assert_eq!(failures(&at("plain-0.2.0~")), other_version);

    let report = report_with(&contents(WICK), |it| it.path = Some("crates/lamp".into()));
    assert_eq!(failures(&report)[0], "wrong-package crates/lamp/Cargo.toml");
    let report = edited(WICK, |wick| {
        wick.top = "candle-1.2.0/".into();
        wick.replace("Cargo.toml", "name = \"wick\"", "name = 'candle'")
    });
    assert_eq!(failures(&report)[0], "wrong-package crates/wick/Cargo.toml");
    let report = edited(WICK, |wick| {
        wick.top = "wick-1.3.0/".into();
        Some(())
    });
    assert_eq!(failures(&report), ["wrong-version crates/wick/Cargo.toml"]);
}

#[test]
fn a_commit_that_no_branch_or_tag_leads_to_passes_in_no_way() {
    let scratch = clone_after(
        "git checkout -q --orphan other; git commit -qm other plain/README.md
         git for-each-ref --format='delete %(refname)' | grep -v other | git update-ref --stdin --no-deref",
    );
    let run = |name| failures(&check(&scratch.path("r"), contents(name).pack(), |_| {}));
    assert_eq!(run(LAMP), ["unreachable-commit"]);
    assert_eq!(run(OLD_PLAIN), ["missing-commit"]);
}

#[test]
fn a_build_script_that_the_rules_leave_out_may_not_be_switched_on() {
    let report = edited(LAMP, |lamp| {
        lamp.write("build.rs", "// build.rs\n");
        lamp.replace("Cargo.toml", "build = false", "")
    });
    assert_eq!(failures(&report), ["changed-manifest crates/lamp/Cargo.toml"]);
    let message =
        r#""crates/lamp/Cargo.toml" has package.build = "build.rs", where the commit has false"#;
    assert_eq!(report.findings[0].message, message);
}

#[test]
fn a_tracked_file_that_git_would_ignore_may_be_left_out_unless_include_names_it() {
    let scratch = clone_after(
        "printf 'switch.rs\\nbuild.rs\\n' >crates/.gitignore; git add .; git commit -qm ignore
         git tag -f v1.2.0",
    );
    let without = |name, path| {
        let mut package = contents(name);
        package.files.retain(|other, _| other != path && other != ".cargo_vcs_info.json");
        failures(&check(&scratch.path("r"), package.pack(), |it| it.revision = Some("HEAD".into())))
    };
    assert!(without(LAMP, "src/switch.rs").is_empty());
    assert_eq!(without(WICK, "build.rs"), ["missing-file crates/wick/build.rs"]);
}

#[test]
fn only_the_lock_file_of_a_binary_is_a_claim() {
    let swap = |it: &mut Contents| it.replace("Cargo.lock", "\"1.2.0\"", "\"1.1.0\"");
    assert_eq!(edited(WICK, swap).verdict, Verdict::Verified);
    assert_eq!(failures(&edited(LAMP, swap)), ["changed-lock crates/lamp/Cargo.lock"]);
    let dropped = edited(LAMP, |lamp| lamp.files.remove("Cargo.lock").map(drop));
    assert_eq!(failures(&dropped), ["changed-lock crates/lamp/Cargo.lock"]);

    let scratch = clone_after("git rm -q Cargo.lock; git commit -qm unlock");
    let mut lamp = contents(LAMP);
    lamp.files.remove(".cargo_vcs_info.json");
    let report = check(&scratch.path("r"), lamp.pack(), |it| it.revision = Some("HEAD".into()));
    assert_eq!(failures(&report), ["unproven-lock crates/lamp/Cargo.lock"]);
    assert_eq!(report.verdict, Verdict::Unverifiable);
}

#[test]
fn cargos_record_is_read_whole() {
    let record = |old, new| edited(WICK, |it| it.replace(".cargo_vcs_info.json", old, new));
    let dirty = record("\"sha1\"", "\"dirty\": true, \"sha1\"");
    assert_eq!((dirty.verdict, dirty.findings[0].code), (Verdict::Verified, Code::DirtyWorkTree));
    let path = "crates/wick/.cargo_vcs_info.json";
    assert_eq!(failures(&record("crates/wick", "plain")), [format!("changed-metadata {path}")]);
    assert_eq!(failures(&record("\"git\"", "\"x\": 1, \"git\"")), [format!("extra-file {path}")]);
}

#[test]
fn a_fingerprint_on_the_manifest_passes_its_keys_and_a_glob_of_the_old_code_does_not() {
    let mut wick = contents(WICK);
    wick.write("Cargo.toml", wick.text("Cargo.toml") + "[build-dependencies]\na = '1'\nb = '1'\n");
    let scratch = clone_after(":");
    scratch.write("edited", wick.text("Cargo.toml"));
    let ours = scratch.sh("git -C r rev-parse HEAD:crates/wick/Cargo.toml");
    let theirs = scratch.sh("git hash-object edited");
    let line = format!("changed-content crates/wick/Cargo.toml 100644:{ours}..100644:{theirs}");
    assert_eq!(report_with(&wick, accepting(&line)).verdict, Verdict::Verified);
    let globs = report_with(&wick, accepting("changed-content **\nextra-file **"));
    assert_eq!(failures(&globs), ["changed-manifest crates/wick/Cargo.toml"; 2]);
    wick.replace("Cargo.toml", "b = '1'", "b = '2'").unwrap();
    assert_eq!(report_with(&wick, accepting(&line)).verdict, Verdict::Mismatch);
}

#[test]
fn a_blobless_clone_needs_only_manifests_and_link_targets() {
    let scratch = clone_after(
        "git config uploadpack.allowFilter true; git clone -q --bare --filter=blob:none file://$PWD ../p",
    );
    let run = |name| {
        check(&scratch.path("p"), Input::Path(fixture(&format!("cargo/{name}.crate"))), |_| {})
    };
    assert_eq!(run("plain-0.1.0.cargo-1.21").verdict, Verdict::Verified);
    for name in [WICK, LAMP] {
        let report = run(name);
        assert_eq!(report.verdict, Verdict::Unverifiable, "{:#?}", report.findings);
    }
    scratch.sh("for path in Cargo.toml Cargo.lock crates/wick/NOTICE crates/wick/src/shared; do
        git -C p cat-file -e v1.2.0:$path; done");
    let report = run(WICK);
    assert_eq!(report.verdict, Verdict::Verified, "{:#?}", report.findings);
    // Only its manifest shows that `wick` may lack a dependency in the other's lock file.
    assert_eq!(run(LAMP).verdict, Verdict::Unverifiable);
    scratch.sh("git -C p cat-file -e v1.2.0:crates/wick/Cargo.toml");
    let report = run(LAMP);
    assert_eq!(report.verdict, Verdict::Verified, "{:#?}", report.findings);
}

#[test]
fn a_submodule_may_be_empty_only_if_the_rules_leave_out_its_files() {
    for (name, path, file, expected) in [
        (WICK, "crates/wick/src/lib", "a.c", "missing-file crates/wick/src/lib"),
        (LAMP, "crates/lamp/lib", "a.c", "missing-file crates/lamp/lib"),
        (LAMP, "crates/lamp/lib", "a.log", ""),
        (LAMP, "crates/lamp/lib", "Cargo.toml", ""),
    ] {
        let scratch = clone_after(&format!(
            "git init -q ../s; touch ../s/{file}; git -C ../s add .; git -C ../s commit -qm s
             id=$(git -C ../s rev-parse HEAD)
             git update-index --add --cacheinfo 160000,$id,{path} --cacheinfo 160000,$id,crates/wick/data
             git commit -qm submodules"
        ));
        let mut package = contents(name);
        package.files.remove(".cargo_vcs_info.json");
        let run = || {
            failures(&check(&scratch.path("r"), package.pack(), |it| {
                it.revision = Some("HEAD".into())
            }))
        };
        assert_eq!(run(), [format!("submodule-not-checked {path}")]);
        scratch.sh("mkdir r/.git/modules; cp -r s/.git r/.git/modules/s");
        assert_eq!(run().concat(), expected, "{file}");
    }
}

#[test]
fn a_work_tree_on_windows_may_have_converted_only_some_files() {
    for is_converted in [|path: &str| path == "src/lib.rs", |path: &str| path != "src/lib.rs"] {
        let mut wick = contents(WICK);
        for path in wick.paths(is_converted) {
            wick.write(&path, wick.text(&path).replace('\n', "\r\n"));
        }
        let report = report_with(&wick, |_| {});
        assert_eq!(report.verdict, Verdict::Verified, "{:#?}", report.findings);
        wick.write("build.rs", "// build.rs\r\r\n");
        assert_eq!(failures(&report_with(&wick, |_| {})), ["changed-content crates/wick/build.rs"]);
    }
}

/// Checks a crate of `files`, and of the manifest `published`, against a commit of `manifest` and of
/// files that `script` makes.
fn hand_made(manifest: &str, script: &str, published: &str, files: &[(&str, &str)]) -> Vec<String> {
    const START: &str = "[package]\nname = 'a'\nversion = '1.0.0'\n";
    let scratch = Scratch::new();
    scratch.write("r/a/Cargo.toml", format!("{START}{manifest}"));
    scratch.sh(&format!(
        "cd r; git init -q; mkdir a/src; cd a; {script}; git add -A ..; git commit -qm a; git tag v1.0.0"
    ));
    let mut package = Contents { top: "a-1.0.0/".into(), files: Default::default() };
    package.write("Cargo.toml.orig", format!("{START}{manifest}"));
    package.write("Cargo.toml", format!("# If you believe there's an error\n{START}{published}"));
    files.iter().for_each(|(path, text)| package.write(path, *text));
    failures(&check(&scratch.path("r"), package.pack(), |_| {}))
}

#[test]
fn no_key_hides_the_rest_of_its_table() {
    let hiding = "[lib]\n'$serde_json::private::RawValue' = '{}'\nproc-macro = true";
    let found = hand_made("", "touch src/lib.rs", hiding, &[("src/lib.rs", "")]);
    assert_eq!(found, ["changed-manifest a/Cargo.toml"; 2]);
}

#[test]
fn a_dependency_without_a_version_keeps_its_source() {
    for source in ["git = 'https://example.com/b'", "path = '../b'"] {
        let found = hand_made(&format!("[dependencies.b]\n{source}"), ":", "[dependencies.b]", &[]);
        assert_eq!(found, ["changed-manifest a/Cargo.toml"]);
    }
}

#[test]
fn cargo_respells_the_package_of_a_profile() {
    let profile = |package| format!("[profile.dev.package.'{package}']\nopt-level = 1");
    assert!(hand_made(&profile("b:1.0.0"), ":", &profile("b@1.0.0"), &[]).is_empty());
}

#[test]
fn a_readme_from_outside_replaces_only_a_file_that_is_not_shipped() {
    let run = |rules: &str| {
        let [ours, theirs] = ["../x.rs", "x.rs"].map(|path| format!("readme = '{path}'\n{rules}"));
        hand_made(&ours, "echo in >x.rs; echo out >../x.rs", &theirs, &[("x.rs", "out\n")])
    };
    assert_eq!(run(""), ["changed-content a/x.rs"]);
    assert!(run("exclude = ['x.rs']").is_empty());
}

#[test]
fn posing_as_old_drops_neither_code_nor_the_lock_file() {
    let (rules, library) = ("include = ['/build.rs', 'src/*']", [("src/lib.rs", "")]);
    let found = hand_made(rules, "touch build.rs src/lib.rs", rules, &library);
    assert!(found.contains(&"missing-file a/build.rs".into()), "{found:?}");
    for (edition, expected) in [("2018", ""), ("2021", "missing-file a/c/d/e.c")] {
        let rules = format!("edition = '{edition}'\nexclude = ['c/*.c']");
        let script = "mkdir -p c/d; touch src/lib.rs c/d/e.c";
        assert_eq!(hand_made(&rules, script, &rules, &library).concat(), expected);
    }
    for (lock, expected) in [("[metadata]", ""), ("version = 3", "changed-lock a/Cargo.lock")] {
        let script = format!("touch src/main.rs; echo '{lock}' >Cargo.lock");
        assert_eq!(hand_made("", &script, "", &[("src/main.rs", "")]).concat(), expected);
    }
}

#[test]
fn a_lock_file_may_not_leave_a_dependency_open() {
    let locked = |name: &str, dependencies: &str| {
        let source = if name == "a" || name == "member" { "" } else { "source = 'registry+r'" };
        format!(
            "[[package]]\nname = '{name}'\nversion = '1.0.0'\n{source}\ndependencies = [{dependencies}]\n"
        )
    };
    let whole = locked("a", "'b'") + &locked("b", "'c'") + &locked("c", "");
    let run = |ours: &str, theirs: &str| {
        let (manifest, script) =
            ("[dependencies]\nb = '1'", format!("touch src/main.rs; echo \"{ours}\" >Cargo.lock"));
        hand_made(manifest, &script, manifest, &[("src/main.rs", ""), ("Cargo.lock", theirs)])
    };
    let workspace = whole.clone() + &locked("member", "'b'");
    for ours in [&whole, &workspace] {
        assert!(run(ours, &whole).is_empty());
        for theirs in [
            String::new(),
            locked("a", ""),
            locked("a", "'b'") + &locked("b", "'c'"),
            locked("a", "'b 9.0.0'"),
        ] {
            assert_eq!(run(ours, &theirs), ["changed-lock a/Cargo.lock"], "{theirs}");
        }
    }
    // Only the other member may have turned on an optional dependency.
    let pruned = locked("a", "'b'") + &locked("b", "");
    assert_eq!(run(&whole, &pruned), ["changed-lock a/Cargo.lock"]);
    let padded = locked("a", "'b', 'b 1.0.0'") + &locked("b", "");
    assert_eq!(run(&whole, &padded), ["changed-lock a/Cargo.lock"]);
    assert!(run(&workspace, &pruned).is_empty());
    for dependencies in ["", "'a'", "'c'"] {
        let unrelated = whole.clone() + &locked("member", dependencies);
        assert_eq!(run(&unrelated, &pruned), ["changed-lock a/Cargo.lock"], "{dependencies}");
    }
}

#[test]
fn an_old_glob_passes_no_manifest_of_a_crate_that_hides_its_kind() {
    let mut wick = contents(WICK);
    wick.files.remove("Cargo.toml.orig");
    let run = |lines: &str| {
        failures(&report_with(&wick, |options| {
            (options.revision, options.path) = (Some("v1.2.0".into()), Some("crates/wick".into()));
            accepting(&format!("extra-file **\nmissing-file **\n{lines}"))(options);
        }))
    };
    assert_eq!(run("changed-content **"), ["changed-manifest crates/wick/Cargo.toml"]);
    let scratch = clone_after(":");
    scratch.write("edited", wick.text("Cargo.toml"));
    let ours = scratch.sh("git -C r rev-parse HEAD:crates/wick/Cargo.toml");
    let theirs = scratch.sh("git hash-object edited");
    let line = format!("changed-content crates/wick/Cargo.toml 100644:{ours}..100644:{theirs}");
    assert!(run(&line).is_empty());
}

#[test]
fn a_member_in_a_lock_file_keeps_what_its_manifest_needs() {
    let locked = |name: &str, source: &str, dependencies: &str| {
        format!(
            "[[package]]\nname = '{name}'\nversion = '1.0.0'\n{source}\ndependencies = [{dependencies}]\n"
        )
    };
    let registry = "source = 'registry+https://github.com/rust-lang/crates.io-index'";
    let ours = locked("a", "", "'b'") + &locked("b", "", "'c'") + &locked("c", registry, "");
    let theirs = locked("a", "", "'b'") + &locked("b", registry, "");
    for (section, expected) in [
        ("[dependencies.c]", "changed-lock a/Cargo.lock"),
        ("[target.x.build-dependencies.c]", "changed-lock a/Cargo.lock"),
        ("[dependencies.c]\noptional = true", ""),
        ("[dev-dependencies.c]", ""),
    ] {
        let script = format!(
            "touch src/main.rs; echo \"{ours}\" >Cargo.lock; mkdir ../b
            echo \"[package]\nname = 'b'\n{section}\nversion = '1'\" >../b/Cargo.toml"
        );
        let published = "[dependencies.b]\nversion = '1'";
        let files = [("src/main.rs", ""), ("Cargo.lock", &*theirs)];
        let found = hand_made(&format!("{published}\npath = '../b'"), &script, published, &files);
        assert_eq!(found.concat(), expected, "{section}");
    }
}
