//! `go.sum`. Each true hash here is one that Go computed.

use super::by_line;
use super::lantern::{Edit, Lantern, REPOSITORY_LINES, fixture, line_at, misspellings, verdicts};

pub const LANTERN: &str = "github.com/example/lantern";
/// The finding that every workspace has.
const WORKSPACE: &str = "1 unpinned-source";

/// The lines of the fixture that start so.
pub fn lines(start: &str) -> String {
    let all = fixture("go/go.sum");
    all.split_inclusive('\n').filter(|line| line.starts_with(start)).collect()
}

/// Those of one version, which may be the start of a pseudo-version.
fn lines_of(version: &str) -> String {
    lines(&format!("{LANTERN} {version}"))
}

#[test]
fn all_that_go_hashed_is_proven_in_place_and_after_a_fetch() {
    let lantern = Lantern::new();
    lantern.0.write("accept", REPOSITORY_LINES);
    for command in ["gate", "fetch"] {
        let run = lantern.run(&format!(
            "{command} --accept accept --allow unpinned-repository $fixtures/go/go.sum"
        ));
        let run = run.exits(0);
        assert_eq!(verdicts(&run).len(), fixture("go/go.sum").lines().count() / 2);
        assert!(run.codes().iter().all(|code| code == "unpinned-repository"), "{}", run.stdout);
    }
}

#[test]
fn each_false_edit_fails_on_its_line() {
    let (lantern, text) = (Lantern::new(), lines("g"));
    let mut kinds = std::collections::BTreeMap::<&str, Vec<Edit>>::new();
    let mut start = 0;
    for row in text.split_inclusive('\n') {
        let line = line_at(&text, start);
        let words = Vec::from_iter(row.split_whitespace());
        let [module, version, hash] = words[..] else { panic!("{row}") };
        let span_of = |part: &str| {
            let at = start + row.find(part).unwrap();
            at..at + part.len()
        };
        let mut add = |kind, edits: Vec<Edit>| kinds.entry(kind).or_default().extend(edits);
        let replace =
            |part: &str, new: &str| vec![Edit { span: span_of(part), new: new.into(), line }];
        let misspell = |part: &str| misspellings(&text, span_of(part), line).collect();
        let (version, is_go_mod) =
            version.strip_suffix("/go.mod").map_or((version, false), |own| (own, true));
        add(if is_go_mod { "hash of go.mod" } else { "hash of files" }, misspell(&hash[3..]));
        add("kind of hash", replace("h1:", "h2:"));
        add("no hash", replace(hash, ""));
        add("module", replace(module, &format!("{module}/nested/none")));
        if let Some((rest, digits)) = version
            .trim_end_matches("+incompatible")
            .rsplit_once('-')
            .filter(|(_, id)| id.len() == 12)
        {
            add("id", misspell(digits));
            add("time", misspell(&rest[rest.len() - 14..]));
            add("base", replace(&rest[..rest.len() - 14], "v1.5.1-0."));
        } else if !is_go_mod {
            let other = if version == "v1.1.0" { "v1.0.0" } else { "v1.1.0" };
            add("version", replace(version, other));
            add("a branch for a tag", replace(version, "v1.9.0"));
            add("files for go.mod", replace(&format!(" {hash}"), &format!("/go.mod {hash}")));
        }
        start += row.len();
    }
    assert_eq!(kinds.len(), 11);
    for (kind, edits) in &kinds {
        lantern.refutes("go.sum", &text, kind, edits);
    }
}

#[test]
fn a_moved_tag_is_a_mismatch_on_each_line_that_it_makes_false() {
    let lantern = Lantern::new();
    lantern.run("git -C $lantern tag -f v1.1.0 v1.0.0^{}").exits(0);
    let run = lantern.gate("go.sum", &lines_of("v1.1.0")).exits(1);
    assert_eq!(by_line(&run), ["1 wrong-checksum", "2 wrong-checksum"]);
    let true_go_mod = lines_of("v1.0.0/go.mod");
    assert!(true_go_mod.trim_end().ends_with(&run.each("actual")[1]), "{}", run.stdout);
}

#[test]
fn a_pseudo_version_has_its_commits_time_and_an_earlier_tag() {
    let lantern = Lantern::new();
    let line = lines_of("v1.1.1-0.").lines().nth(1).unwrap().to_owned();
    lantern.gate("go.sum", &line).exits(0);
    for (from, to, code) in [
        ("-0.2023", "-0.2022", "wrong-time"),
        ("v1.1.1-", "v1.5.1-", "wrong-ancestry"),
        ("v1.1.1-", "v1.9.1-", "ref-not-fetched"),
        ("v1.1.1-0.", "v1.0.0-", "unreadable-entry"),
        ("/go.mod", "+incompatible/go.mod", "unreadable-entry"),
    ] {
        assert_eq!(lantern.gate("go.sum", &line.replace(from, to)).codes(), [code], "{to}");
    }
    lantern.run("git -C $lantern tag -f v1.1.0 v1.9.0").exits(0);
    assert_eq!(lantern.gate("go.sum", &line).codes(), ["wrong-ancestry"]);
}

#[test]
fn a_second_hash_of_one_version_must_be_true_too() {
    let forged = lines_of("v1.0.0 ").replace("v1.0.0", "v1.1.0");
    let run = Lantern::new().gate("go.sum", &(lines_of("v1.1.0") + &forged)).exits(1);
    assert_eq!(by_line(&run), ["3 wrong-checksum"]);
}

#[test]
fn a_file_is_read_as_people_save_it_and_under_any_name() {
    let text =
        format!("\u{feff}{}\r\n", lines_of("v1.0.0").replace('\n', " \r\n").replace(' ', "\t"));
    let lantern = Lantern::new();
    for name in ["go.sum", "go.work.sum", "saved.sum"] {
        assert_eq!(verdicts(&lantern.gate(name, &text)), [format!("{LANTERN} v1.0.0 verified")]);
    }
}

#[test]
fn go_mod_leads_only_to_what_is_locked_or_in_the_work_tree() {
    let lantern = Lantern::new();
    lantern
        .run("git init -q w; mkdir -p w/app/inner w/beside outside; ln -s ../outside w/link")
        .exits(0);
    lantern.0.write("w/app/go.sum", lines_of("v1.0.0"));
    let check = |rest: &str| {
        lantern.0.write("w/app/go.mod", format!("module example.org/app // ours\n{rest}\n"));
        by_line(&lantern.run("gate w/app/go.sum"))
    };
    for passing in [
        "require (\n\t\"github.com/example/lantern\" v1.0.0 // indirect\n)",
        "require example.org/a v1.2.3\nreplace example.org/a => github.com/example/lantern v1.0.0",
        "require example.org/a v1.2.3\nreplace (\nexample.org/a v1.2.3 => ./inner\n)",
        "replace example.org/a => ../beside\nretract [v1.0.0, v1.0.5]\ntoolchain go1.24.0",
    ] {
        assert_eq!(check(passing), [""; 0], "{passing}");
    }
    for (failing, finding) in [
        ("require github.com/example/lantern v1.1.0", "2 unlocked-dependency"),
        (
            "require example.org/a v1.2.3\nreplace example.org/a v1.2.4 => ./inner",
            "2 unlocked-dependency",
        ),
        (
            "require github.com/example/lantern v1.0.0\nreplace github.com/example/lantern => example.org/a v1.0.0",
            "2 unlocked-dependency",
        ),
        ("replace example.org/a => ../../outside", "2 unpinned-source"),
        ("replace example.org/a => ../link", "2 unpinned-source"),
        ("replace example.org/a => /srv/a", "2 unpinned-source"),
        ("replace example.org/a", "2 unreadable-entry"),
        ("borrow example.org/a", "2 unknown-field"),
        ("require (\nexample.org/a v1.2.3", " unknown-input"),
    ] {
        assert_eq!(check(failing), [finding], "{failing}");
    }

    lantern.0.write("w/beside/go.mod", "module example.org/beside\n");
    lantern.0.write("w/go.work", "go 1.24\nuse (\n./app\n./beside\n)\n");
    assert_eq!(check("require example.org/beside v1.0.0"), [WORKSPACE]);
    lantern.0.write("w/go.work", "use ./app\n\nreplace example.org/a => ../outside\n");
    assert_eq!(check(""), ["3 unpinned-source", WORKSPACE]);
    assert_eq!(lantern.run("gate w/app/go.mod").each("input"), ["w/go.work"; 2]);
    lantern.0.write("w/go.work", "").write("w/app/vendor/example.org/a/a.go", "package a\n");
    assert_eq!(check(""), ["1 unpinned-source"]);
}

/// Go builds each of the failing ones, and writes the missing hash to `go.work.sum`.
#[test]
fn all_that_a_workspace_builds_has_a_hash_in_one_of_its_files() {
    let lantern = Lantern::new();
    lantern.run("git init -q w; mkdir outside").exits(0);
    lantern.0.write("w/a/go.mod", format!("module a\nrequire {LANTERN} v1.0.0\n"));
    lantern.0.write("w/a/go.sum", lines_of("v1.0.0"));
    let check = |go_work: &str, go_mod: &str, sums: &str| {
        let named = |text: &str| text.replace('@', LANTERN);
        lantern.0.write("w/go.work", format!("use ./a\nuse ./b\n{}\n", named(go_work)));
        lantern.0.write("w/b/go.mod", format!("module b\n{}\n", named(go_mod)));
        lantern.0.write("w/go.work.sum", lines_of(sums));
        let mut from_root = by_line(&lantern.run("cd w; git add .; gate"));
        assert_eq!(by_line(&lantern.run("gate w/a/go.sum")), from_root);
        from_root.remove(from_root.iter().position(|finding| finding == WORKSPACE).unwrap());
        from_root.join(", ")
    };
    for (go_work, go_mod, sums, findings) in [
        ("", "require a v1.0.0", "none", ""),
        ("", "require @ v1.1.0", "v1.1.0", ""),
        ("", "require @ v1.1.0", "none", "2 unlocked-dependency"),
        ("", "require @ v1.1.0", "v1.1.0/go.mod", "2 unpinned-source"),
        ("", "replace @ => example.org/other v1.0.0", "none", "2 unlocked-dependency"),
        ("", "replace @ => ../../outside", "none", "2 unpinned-source"),
        ("replace @ => example.org/other v1.0.0", "", "none", "2 unlocked-dependency"),
        ("replace @ v0.0.1 => @ v1.0.0", "require @ v1.1.0", "none", "2 unlocked-dependency"),
        ("replace @ => @ v1.0.0", "replace @ => example.org/other v1.0.0", "none", ""),
    ] {
        assert_eq!(check(go_work, go_mod, sums), findings, "{go_work}; {go_mod}; {sums}");
    }
}

#[test]
fn each_vendor_needs_its_own_line_whatever_becomes_of_go_sum() {
    let lantern = Lantern::new();
    for module in ["a", "b"] {
        lantern
            .0
            .write(format!("w/{module}/go.mod"), format!("module m\nrequire {LANTERN} v1.0.0\n"));
        lantern.0.write(format!("w/{module}/go.sum"), lines_of("v1.0.0"));
    }
    let script = "cd w; git init -q; mkdir a/vendor; git add .; gate --write-accept ../known";
    lantern.run(script).exits(3);
    lantern.run("cd w/b; gate --accept ../../known").exits(0);
    for edit in ["mkdir b/vendor", ": >b/go.sum; echo module m >b/go.mod", "git rm -qf b/go.sum"] {
        let run = lantern.run(&format!("cd w; {edit}; gate --accept ../known")).exits(3);
        assert_eq!(run.codes(), ["unpinned-source"], "{edit}");
    }
}

#[test]
fn since_skips_a_version_only_if_it_gains_no_hash() {
    let lantern = Lantern::new();
    lantern.0.write("old.sum", lines_of("v1.0.0") + &lines_of("v1.1.0/go.mod"));
    lantern.0.write("go.sum", lines_of("v1.0.0/go.mod") + &lines_of("v1.1.0"));
    let run = lantern.run("gate --since old.sum go.sum").exits(0);
    assert_eq!(verdicts(&run), [format!("{LANTERN} v1.1.0 verified")]);
}

#[test]
fn a_go_mod_line_fetches_one_blob() {
    let lantern = Lantern::new();
    lantern.0.write("go.sum", lines_of("v1.1.0/go.mod"));
    let blobs = "fetch go.sum >report
        git -C fetched/github.com/example/lantern.git cat-file --batch-all-objects --batch-check | grep -c blob";
    assert_eq!(lantern.run(blobs).exits(0).stdout, "1\n");
}

#[test]
fn a_guessed_directory_must_hold_that_very_module() {
    let lantern = Lantern::new();
    // The repository has no tag `flame/v1.1.0`, and its `v1.1.0` is of the module at its top.
    lantern.0.write("go.sum", lines_of("v1.1.0/go.mod").replace(LANTERN, "example.org/lamp/flame"));
    lantern.0.write("accept", REPOSITORY_LINES);
    assert_eq!(lantern.run("gate go.sum").exits(3).codes(), ["no-repository"]);
    assert_eq!(
        lantern.run("gate --accept accept go.sum").exits(3).codes()[..1],
        ["package-not-found"]
    );
}

#[test]
fn a_files_name_cannot_pose_as_the_line_of_another() {
    // The hash is that of a module with the files `a` and `b.go`, and the commit has no `b.go`.
    let script = r#"
        git init -q posing; cd posing; top=github.com/example/posing@v1.0.0
        hidden="$(echo 'package b' | sha256sum | cut -c-64)  $top/b.go"
        blob=$(echo a | git hash-object -w --stdin); name=$(printf 'a\n%s' "$hidden")
        git update-index --add --cacheinfo 100644 $blob "$name"; git commit -qm one; git tag v1.0.0
        git clone -q --bare . $forge/github.com/example/posing.git
        sum=$(printf '%s  %s\n' $(echo a | sha256sum | cut -c-64) "$top/$name" | openssl dgst -sha256 -binary | base64)
        echo "${top/@/ } h1:$sum" >go.sum; gate go.sum"#;
    Lantern::new().run(script).exits(1).says("line break");
}

#[test]
fn each_kind_is_found_from_the_root() {
    let lantern = Lantern::new();
    lantern.0.write("w/a/go.sum", lines_of("v1.0.0")).write("w/b/go.sum", lines_of("v1.0.0"));
    let script = "cd w; git init -q; mkdir c; touch c/go.sum; echo '{\"pins\": [], \"version\": 2}' >Package.resolved
        cp $fixtures/nix/new-archives.lock flake.lock; cp $fixtures/composer/github.lock composer.lock
        git add .; gate";
    assert_eq!(lantern.run(script).exits(0).count("verified"), 1 + 4 + 1);
}

#[test]
fn more_lines_than_the_limit_are_refused() {
    let run = Lantern::new().gate("go.sum", &lines_of("v1.0.0 ").repeat(100_001));
    assert_eq!(run.exits(2).codes(), ["limit-exceeded"]);
}
