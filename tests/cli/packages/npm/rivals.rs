//! What pnpm, Yarn 1 and Bun take from their lock files in place of the manifests.

use serde_json::json;

use super::{assert_codes, locked};
use crate::packages::{Project, verdicts};

const PNPM: &str = "pnpm/pnpm-lock.yaml";
const PNPM_6: &str = "pnpm/version-6.yaml";
const YARN: &str = "yarn/yarn.lock";
const BUN: &str = "bun/bun.lock";
const COPY: &str = r#"rm -rf pnpm yarn bun; cp -r "$EDGE"/../locks/{pnpm,yarn,bun} ."#;

/// Each script of `sed` on the honest `lock` gives just these codes, under `--since` too.
#[track_caller]
fn assert_edits(project: &Project, lock: &str, edits: &[(&str, &[&str])]) {
    for (script, codes) in edits {
        project.0.write("edit.sed", script);
        project
            .sh(&format!("cp {lock} honest; sed -Ei -f edit.sed {lock}; ! cmp -s {lock} honest"));
        assert_codes(project.gate(&format!("--since honest {lock}")), codes, script);
        project.sh(&format!("cp honest {lock}"));
    }
}

fn fixtures() -> Project {
    let project = Project::new();
    project.sh(COPY);
    project
}

#[test]
fn what_the_real_tools_wrote_passes_however_it_is_saved() {
    let project = fixtures();
    for lock in [PNPM, PNPM_6, YARN, BUN] {
        assert_eq!(verdicts(&project.gate(lock)), ["@glow/ember@1.0.0 verified"], "{lock}");
        project.sh(&format!(r"sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' {lock}"));
        project.gate(lock).exits(0);
        project.gate(&format!("- <{lock}")).exits(0);
    }
}

#[test]
fn pnpm_links_only_what_a_manifest_asks_for() {
    let project = fixtures();
    let snapshot = |fields: &str| format!(r"s#(ember@1.0.0':) \{{\}}#\1 {{{fields}}}#");
    assert_edits(
        &project,
        PNPM,
        &[
            ("s#version: 1.0.0#version: link:member#", &["unlocked-dependency"]),
            ("s#link:member#link:elsewhere#", &["unlocked-dependency"]),
            ("s#link:member#'@glow/ember@1.0.0'#", &["unlocked-dependency"]),
            ("s#^  member: .*#&\\n  ../outside: {}#", &["unpinned-source"]),
            (&snapshot("dependencies: {wax: '@glow/ember@1.0.0'}"), &["wrong-entry"]),
            (&snapshot("dependencies: {wax: 1.0.0}"), &["unlocked-dependency"]),
            (&snapshot("resolution: {tarball: x}"), &["unknown-field"]),
            (&snapshot("optional: true"), &[]),
            ("s#resolution: .#&tarball: 'https://example.org/x.tar.gz', #", &["unpinned-source"]),
            ("s#resolution: .#&type: git, #", &["unpinned-source"]),
            ("s#    resolution:#    version: 2.0.0\\n&#", &["unreadable-entry"]),
            ("$a patchedDependencies: {wax: {path: x, hash: y}}", &["unpinned-source"]),
            ("$a pnpmfileChecksum: x", &["unpinned-source"]),
            ("$a odd: 1", &["unknown-field"]),
            ("$a snapshots: {}", &["unknown-input"]),
            ("$a <<: {}", &["unknown-input"]),
            ("s#resolution: #&\\&x #", &["unknown-input"]),
            ("s#'9.0'#5.4#", &["unknown-input"]),
            ("1i ---\\nlockfileVersion: '9.0'\\nodd: 1\\n---", &["unknown-field"]),
        ],
    );
    assert_edits(
        &project,
        PNPM_6,
        &[
            ("s#dev: false#dependencies: {wax: '/@glow/ember@1.0.0'}#", &["wrong-entry"]),
            ("s#dev: false#prepare: true#", &["unknown-field"]),
        ],
    );
}

#[test]
fn yarn_gets_each_dependency_from_an_entry() {
    let project = fixtures();
    assert_edits(
        &project,
        YARN,
        &[
            ("5s/@1/@2/", &["unlocked-dependency"]),
            ("/^.alias/s/:$/, alias:/", &["unreadable-entry"]),
            (r#"5a\  name wax"#, &["wrong-entry"]),
            (r#"5a\  uid "../x""#, &["unknown-field"]),
            (r#"5a\  dependencies:\n    "@glow/ember" "1""#, &["wrong-entry"]),
            (r#"5a\  optionalDependencies:\n    wax "1""#, &["unlocked-dependency", "wrong-entry"]),
            (r"7s,tgz#,tgz#/../,", &["unpinned-source"]),
            (r"/integrity/d", &[]),
            (r"s/integrity .*/integrity md5-AAAA/", &["no-checksum"]),
            (
                r#"5a\  dependencies:\n    a "1"\n  optionalDependencies:\n    a "2""#,
                &["unlocked-dependency", "unlocked-dependency", "unreadable-entry"],
            ),
            (r"6G", &["unknown-input"]),
            (r"6p", &["unknown-input"]),
            (r"3a __metadata:", &["unknown-input"]),
        ],
    );
    project.sh("sed -i /integrity/d yarn/yarn.lock; echo unsafe-disable-integrity-migration false >yarn/.yarnrc");
    assert_codes(project.gate(YARN), &["no-checksum"], &"migration");
}

#[test]
fn a_resolution_of_yarn_excuses_only_where_it_surely_holds() {
    let (project, packages) = locked(json!({"dependencies": {"wax": "1"}}), "");
    let integrity = packages["node_modules/@glow/ember"]["integrity"].as_str().unwrap();
    let lock = format!(
        "\"@glow/ember@1\", \"wax@npm:@glow/ember@1\":\n  version \"1.0.0\"\n  resolved \"https://example.org/-/e.tgz\"\n  integrity {integrity}\n  dependencies:\n    wax \"1\"\n"
    );
    project.0.write("yarn.lock", lock);
    for (key, codes) in [("wax", &[][..]), ("**/wax", &[]), ("other/wax", &["unlocked-dependency"])]
    {
        let manifest = json!({"dependencies": {"@glow/ember": "1"}, "resolutions": {key: "npm:@glow/ember@1"}});
        project.0.write("package.json", manifest.to_string());
        assert_codes(project.gate("yarn.lock"), codes, &key);
    }
    let manifest = json!({"flat": true, "dependencies": {"@glow/ember": "1"}, "resolutions": {"wax": "npm:@glow/ember@1"}});
    project.0.write("package.json", manifest.to_string());
    assert_codes(project.gate("yarn.lock"), &["unlocked-dependency"], &"flat");
    project.sh("sed -i s/wax@npm/wax@NPM/ yarn.lock");
    for spec in ["NPM:@glow/ember@1", "FILE:./v", "a/b/c"] {
        let manifest = json!({"dependencies": {"@glow/ember": "1"}, "resolutions": {"wax": spec}});
        project.0.write("package.json", manifest.to_string());
        let codes = project.gate("yarn.lock").exits(1).codes();
        assert!(codes.iter().all(|code| code == "unlocked-dependency"), "{spec}: {codes:?}");
    }
}

#[test]
fn a_manifest_is_read_as_yarn_reads_it() {
    let project = Project::new();
    let unlocked = &["unlocked-dependency"][..];
    for (edit, codes) in [
        (r#"s#"dependencies": {#&"soot": null, #"#, unlocked),
        (r#"s#"dependencies": {#&"soot": false, #"#, unlocked),
        (r#"s#"dependencies": {#&"soot": "a/b/c", #"#, unlocked),
        (r#"s#"dependencies": {#&"//": "a comment", #"#, &[]),
        (r#"s#^{#&"resolutions": {"//": "a comment", "wax": "next"}, #"#, &[]),
    ] {
        project.sh(&format!("{COPY}; sed -i '{edit}' yarn/package.json"));
        assert_codes(project.gate(YARN), codes, &edit);
    }
    project.sh(&format!(
        r#"{COPY}; sed -i 's/"1"/"next"/' yarn/package.json; sed -i '5s/@1/@next/' {YARN}"#
    ));
    project.gate(YARN).exits(0);
    project.sh("cp -r yarn/member yarn/next");
    assert_codes(project.gate(YARN), unlocked, &"a directory with the name of a tag");

    project.sh(&format!(
        r#"{COPY}; mv yarn/member outside; sed -i 's#\["member#["../outside#' yarn/package.json"#
    ));
    assert_codes(project.gate(YARN), &["unpinned-source"], &"a member outside the project");
}

#[test]
fn a_link_that_only_a_manifest_of_pnpm_has_may_not_leave_the_project() {
    let project = fixtures();
    project.sh(r#"sed -i 's#"dependencies": {#&"wax": "link:../yarn", #' pnpm/package.json
        sed -i 's/excludeLinksFromLockfile: false/excludeLinksFromLockfile: true/' pnpm/pnpm-lock.yaml"#);
    assert_codes(project.gate(PNPM), &["unpinned-source"], &"link");
}

#[test]
fn bun_takes_only_what_the_manifests_say() {
    let project = fixtures();
    let fields = |fields: &str| format!(r#"/"alias": \[/s|\{{\}}|{{{fields}}}|"#);
    assert_edits(
        &project,
        BUN,
        &[
            (&fields(r#""bin": "index.js""#), &["wrong-entry"]),
            (&fields(r#""binDir": ".""#), &["wrong-entry"]),
            (&fields(r#""bin": "../index.js""#), &["unreadable-entry"]),
            (&fields(r#""dependencies": {"alias": "1"}"#), &["wrong-entry"]),
            (&fields(r#""hasInstallScript": true"#), &[]),
            (&fields(r#""scripts": {}"#), &["unknown-field"]),
            (&fields(r#""os": "linux""#), &["wrong-entry"]),
            (&fields(r#""os": "linux", "os": "aix""#), &["unknown-input"]),
            (r#"/"alias": \[/s/==/==?x/"#, &["no-checksum"]),
            (r#"/"alias": \[/d"#, &["unlocked-dependency"]),
            (r#"/"alias": \[/s/\[.*/["member@workspace:member"],/"#, &["unlocked-dependency"]),
            (r#"s/"name": "member",/& "bin": "index.js",/"#, &["wrong-entry"]),
            (r#"4a "unlisted": {"name": "wax"},"#, &["wrong-entry"]),
            (r#"1a "trustedDependencies": ["alias"],"#, &["wrong-entry"]),
            (r#"1a "patchedDependencies": {"wax@1.0.0": "x.patch"},"#, &["unpinned-source"]),
        ],
    );
}

#[test]
fn an_accepted_patch_is_held_to_its_content() {
    let project = fixtures();
    project.sh(r#"sed -i '1a "patchedDependencies": {"wax@1.0.0": "x.patch"},' bun/bun.lock; echo 1 >bun/x.patch"#);
    project.gate(&format!("--write-accept known {BUN}"));
    project.gate(&format!("--accept known {BUN}")).exits(0);
    project.sh("echo 2 >bun/x.patch");
    project.gate(&format!("--accept known {BUN}")).exits(3);
}

#[test]
fn a_patch_beside_the_project_is_held_to_its_content_or_cannot_be_accepted() {
    for (setup, status) in [("git init -q", 0), (":", 3)] {
        let project = fixtures();
        project.sh(r#"sed -i '1a "patchedDependencies": {"wax@1.0.0": "../x.patch"},' bun/bun.lock; echo 1 >x.patch"#);
        project.sh(setup);
        project.gate(&format!("--write-accept known {BUN}"));
        project.gate(&format!("--accept known {BUN}")).exits(status);
        project.sh("echo 2 >x.patch");
        project.gate(&format!("--accept known {BUN}")).exits(3);
    }
}

#[test]
fn the_workspaces_of_yarn_are_those_that_it_installs() {
    let project = Project::new();
    let needy = json!({"name": "b", "version": "1.0.0", "dependencies": {"soot": "1"}});
    let unversioned = json!({"name": "b", "dependencies": {"soot": "1"}});
    for (patterns, file, manifest, codes) in [
        (&["m/*", "!m/b"][..], "m/b/package.json", &needy, &["unlocked-dependency"][..]),
        (&["m/**"], "m/package.json", &needy, &["unlocked-dependency"]),
        (&["m/{a,b}"], "m/b/package.json", &needy, &["unlocked-dependency"]),
        (&["m/*"], "m/b/package.json", &unversioned, &[]),
        (&["m/*"], "m/b/yarn.json", &needy, &["unknown-input"]),
        (&["!m/b"], "!m/b/package.json", &needy, &["unknown-input"]),
        (&["m/{1..3}"], "m/2/package.json", &needy, &["unknown-input"]),
        (&["m/.*"], "m/.b/package.json", &needy, &["unknown-input"]),
    ] {
        project.sh(COPY);
        let patterns = [&["member"], patterns].concat();
        project.sh(&format!(r#"sed -i 's#\["member"\]#{}#' yarn/package.json"#, json!(patterns)));
        project.0.write(format!("yarn/{file}"), manifest.to_string());
        assert_codes(project.gate(YARN), codes, &(patterns, file));
    }
}

#[test]
fn what_pnpm_obeys_beside_its_lock_file_is_not_passed_over() {
    let project = fixtures();
    project.sh("touch pnpm/.pnpmfile.cjs");
    assert_codes(project.gate(PNPM), &["unpinned-source"], &"pnpmfile");

    project.sh("cd pnpm; rm .pnpmfile.cjs; sed '$a odd: 1' pnpm-lock.yaml >pnpm-lock.main.yaml
        cd ..; git init -q; git add pnpm");
    assert_codes(project.gate(""), &["unknown-field"], &"the file of a branch");
}

#[test]
fn no_package_of_pnpm_is_skipped_once_a_dependency_is_no_longer_removed() {
    let project = fixtures();
    project.sh(&format!("sed \"\\$a overrides: {{wax: '-'}}\" {PNPM} >earlier"));
    assert_eq!(project.gate(&format!("--since earlier {PNPM}")).count("verified"), 1);
    assert_eq!(project.gate(&format!("--since {PNPM} {PNPM}")).count("verified"), 0);
}

#[test]
fn rare_layouts_of_pnpm_are_named_and_not_refuted() {
    let project = fixtures();
    project.sh("mv pnpm/member/package.{json,yaml}");
    assert_codes(project.gate(PNPM), &["unpinned-source"], &"package.yaml");

    project.sh(&format!(
        "{COPY}; git init -q; cd pnpm; mkdir app; mv package.json pnpm-lock.yaml app
        sed -i '/^  member: {{}}/d; s#link:#&../#' app/pnpm-lock.yaml
        printf 'packages: [app, member]\nsharedWorkspaceLockfile: false' >pnpm-workspace.yaml"
    ));
    assert_codes(project.gate("pnpm/app/pnpm-lock.yaml"), &["unpinned-source"], &"unshared");
}

/// An entry of `yarn.lock` for version 1.0.0.
fn block(pattern: &str, resolved: &str) -> String {
    format!("\"{pattern}\":\n  version \"1.0.0\"\n  resolved \"{resolved}\"\n\n")
}

#[test]
fn a_dependency_on_a_source_gets_no_other() {
    let project = Project::new();
    let wanted = "https://example.org/wax.tgz";
    project.0.write("package.json", json!({"dependencies": {"wax": wanted}}).to_string());
    for (url, codes) in [
        (wanted, &["unpinned-source"][..]),
        ("https://example.org/soot.tgz", &["unlocked-dependency", "unpinned-source"]),
    ] {
        let key = format!("wax@{url}");
        let pnpm = json!({
            "lockfileVersion": "9.0",
            "importers": {".": {"dependencies": {"wax": {"specifier": wanted, "version": url}}}},
            "packages": {&key: {"resolution": {"tarball": url}}},
            "snapshots": {&key: {}},
        });
        let bun =
            json!({"lockfileVersion": 1, "workspaces": {"": {}}, "packages": {"wax": [key, {}]}});
        for (name, lock) in [
            ("pnpm-lock.yaml", pnpm.to_string()),
            ("bun.lock", bun.to_string()),
            ("yarn.lock", block(&format!("wax@{wanted}"), url)),
        ] {
            project.0.write(name, lock);
            let run = project.gate(name);
            let mut found = run.codes();
            found.sort();
            assert_eq!(found, codes, "{name} {url}");
        }
    }
}

#[test]
fn yarn_spells_the_archive_of_a_workspace_from_the_root() {
    let project = fixtures();
    let member =
        json!({"name": "member", "version": "1.0.0", "dependencies": {"wax": "file:./wax.tgz"}});
    project.0.write("yarn/member/package.json", member.to_string());
    project.0.write("more", block("wax@file:./member/wax.tgz", "file:./member/wax.tgz#96b230f"));
    project.sh("cat more >>yarn/yarn.lock");
    assert_codes(project.gate(YARN), &["unpinned-source"], &YARN);
}

#[test]
fn an_alias_of_yarn_shares_its_name_and_version_with_no_other_package() {
    let project = fixtures();
    let member = json!({"name": "member", "version": "1.0.0", "dependencies": {"alias": "1"}});
    project.0.write("yarn/member/package.json", member.to_string());
    project.0.write("more", block("alias@1", "https://example.org/alias.tgz"));
    project.sh("cat more >>yarn/yarn.lock");
    assert_codes(project.gate(YARN), &["wrong-entry", "unpinned-source"], &YARN);
}

#[test]
fn pnpm_gets_a_package_of_jsr_under_its_name_there() {
    let project = fixtures();
    project.sh("sed -i 's#npm:@glow/ember@1#jsr:@glow/wax@1#' pnpm/package.json");
    for (name, is_met) in [("@jsr/glow__wax", true), ("@jsr/glow__soot", false)] {
        project.sh(&format!("sed 's#@glow/ember@1.0.0#{name}@1.0.0#' {PNPM} >pnpm/other.yaml"));
        let run = project.gate("pnpm/other.yaml");
        let unlocked = run.codes().iter().filter(|code| **code == "unlocked-dependency").count();
        // The dependency on ember has lost its entry in both.
        assert_eq!(unlocked, if is_met { 2 } else { 3 }, "{name}");
    }
}

#[test]
fn pnpm_may_obey_the_lock_file_of_a_workspace_above() {
    let project = fixtures();
    project.sh("mkdir -p top/apps; mv pnpm top/apps/web; cd top/apps/web; rm pnpm-workspace.yaml");
    for (workspace, may_hold) in [
        ("packages: [apps/*]", true),
        ("packages: [apps/web/**]", true),
        ("packages: [APPS/*]", true),
        ("packages: ['apps/@(web|api)']", true),
        ("packages: ['apps/{v..x}eb']", true),
        ("packages: [apps/*", true),
        ("# all", true),
        ("packages: [libs/*]", false),
        ("packages: [apps/*, '!apps/web']", false),
        ("packages: [apps/*]\nsharedWorkspaceLockfile: false", false),
        ("minimumReleaseAge: 0", false),
    ] {
        project.0.write("top/pnpm-workspace.yaml", workspace);
        let run = project.gate("top/apps/web/pnpm-lock.yaml");
        assert_eq!(
            run.codes().iter().any(|code| code == "unpinned-source"),
            may_hold,
            "{workspace}"
        );
    }
}

#[test]
fn a_finding_names_the_line_of_its_entry_in_bun_lock() {
    let project = fixtures();
    let line = project.sh(&format!(
        r#"sed -i '1s/^/\n/; /ember": \[/s/{{}}/{{"odd": 1}}/; s/ember": \[/\\u0065mber": [/' {BUN}
        grep -n odd {BUN} | cut -d: -f1"#
    ));
    let run = project.gate(BUN);
    assert_eq!(run.codes(), ["unknown-field"]);
    assert_eq!(run.json()["findings"][0]["line"].to_string(), line.trim());
}

#[test]
fn a_file_of_jsr_is_of_a_registry() {
    let project = fixtures();
    let url = "https://example.org/~/11/@jsr/glow__ember/1.0.0.tgz";
    assert_edits(&project, PNPM, &[(&format!("s#resolution: .#&tarball: '{url}', #"), &[])]);
    assert_edits(&project, BUN, &[(&format!(r#"s|1.0.0", "[^"]*"|1.0.0", "{url}"|"#), &[])]);
    assert_edits(&project, YARN, &[(&format!(r#"s|resolved .*|resolved "{url}"|"#), &[])]);
}
