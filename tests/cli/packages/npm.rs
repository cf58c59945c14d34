//! What `npm ci` takes from a lock file in place of the manifests.

mod aliases;
mod rivals;

use serde_json::{Value, json};

use super::Project;
use crate::support::Run;

const EMBER: &str = "node_modules/@glow/ember";

/// A project that needs `ember` alone, which is released anew with `more` in its manifest.
fn locked(more: Value, files: &str) -> (Project, Value) {
    let project = Project::new();
    let mut manifest = json!({"name": "@glow/ember", "version": "1.0.0", "repository": "https://example.org/glow/ember"});
    manifest.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    project.0.write("package/package.json", manifest.to_string());
    let integrity = project.sh(&format!(
        "cd package; touch index.js other.js; {files}
        tar czf ../files/glow-ember-1.0.0.tgz --transform s,^,package/, $(find * -type f)
        git init -q; git add -A; git commit -qm release; git tag v1.0.0; cd ..
        rm -rf forge/example.org/glow/ember.git; git clone -q --bare package forge/example.org/glow/ember.git
        openssl dgst -sha512 -binary files/glow-ember-1.0.0.tgz | base64 -w0"
    ));
    let mut entry = json!({"version": "1.0.0", "integrity": format!("sha512-{integrity}")});
    entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    if entry.as_object_mut().unwrap().remove("scripts").is_some() {
        entry["hasInstallScript"] = true.into();
    }
    let packages = json!({"": {"dependencies": {"@glow/ember": "^1"}}, EMBER: entry});
    project.0.write("old.json", json!({"lockfileVersion": 3, "packages": packages}).to_string());
    (project, packages)
}

fn gate(project: &Project, packages: &Value) -> Run {
    project.0.write(
        "package-lock.json",
        json!({"lockfileVersion": 3, "packages": packages}).to_string(),
    );
    project.gate("--since old.json package-lock.json")
}

#[track_caller]
fn assert_codes(run: Run, codes: &[&str], what: &dyn std::fmt::Debug) {
    assert_eq!(run.codes(), codes, "{what:?}");
    assert_eq!(run.status == 0, codes.is_empty(), "{what:?}");
}

#[test]
fn what_an_entry_says_of_its_package_is_proven() {
    let more = json!({
        "bin": {"ember": "./index.js"}, "scripts": {"postinstall": "node index.js"}, "os": ["linux"],
        "peerDependencies": {"wax": "1"}, "peerDependenciesMeta": {"wax": {"optional": true}},
    });
    let (project, honest) = locked(more, "");
    project.gate("old.json").exits(0);
    for (key, value, codes) in [
        ("bin", json!("index.js"), &[][..]),
        ("os", Value::Null, &["wrong-entry"]),
        ("dev", json!(true), &[]),
        ("scripts", json!({"postinstall": "touch marker"}), &["wrong-entry"]),
        ("bin", json!({"ember": "other.js"}), &["wrong-entry"]),
        ("bin", json!({"ember": "index.js", "node": "other.js"}), &["wrong-entry"]),
        ("bin", Value::Null, &["wrong-entry"]),
        ("hasInstallScript", Value::Null, &["wrong-entry"]),
        ("os", json!(["aix"]), &["wrong-entry"]),
        ("bundleDependencies", json!(["wax"]), &["wrong-entry"]),
        ("acceptDependencies", json!({"wax": "*"}), &["wrong-entry"]),
        ("peerDependencies", Value::Null, &["wrong-entry"]),
        ("peerDependenciesMeta", Value::Null, &["unlocked-dependency", "wrong-entry"]),
        (
            "dependencies",
            json!({"soot": "https://example.org/soot.tgz"}),
            &["unlocked-dependency", "wrong-entry"],
        ),
        ("_resolved", json!("git+https://example.org/stranger/ember"), &["unknown-field"]),
        ("patched", json!({"path": "ember.patch"}), &["unpinned-source"]),
        ("link", json!("yes"), &["unreadable-entry"]),
    ] {
        let mut packages = honest.clone();
        let entry = packages[EMBER].as_object_mut().unwrap();
        if value.is_null() {
            entry.remove(key);
        } else {
            entry.insert(key.into(), value.clone());
        }
        assert_codes(gate(&project, &packages), codes, &(key, value));
    }
}

#[test]
fn a_flag_with_no_script_behind_it_is_honest() {
    let (project, mut packages) = locked(json!({}), "");
    packages[EMBER]["hasInstallScript"] = true.into();
    assert_eq!(gate(&project, &packages).exits(0).count("verified"), 1);
}

#[test]
fn the_project_says_what_may_stand_in_each_place() {
    let (project, mut packages) = locked(json!({}), "");
    packages["node_modules/wax"] = packages[EMBER].clone();
    packages["node_modules/wax"]["name"] = "@glow/ember".into();
    let alias = "npm:@glow/ember@1";
    for (manifest, codes) in [
        (json!({"dependencies": {"wax": alias}}), &[][..]),
        (json!({"dependencies": {"wax": "1"}, "overrides": {"wax": alias}}), &[]),
        (json!({"dependencies": {"wax": "1"}}), &["wrong-entry"]),
        (json!({}), &["wrong-entry"]),
        (json!({"dependencies": {"wax": "npm:@glow/ember@2"}}), &["unlocked-dependency"]),
        (
            json!({"dependencies": {"wax": alias}, "devDependencies": {"soot": "1"}}),
            &["unlocked-dependency"],
        ),
        (
            json!({"dependencies": {"wax": alias, "@glow/ember": "1"}, "overrides": {"@glow/ember": "2"}}),
            &["unlocked-dependency"],
        ),
    ] {
        project.0.write("package.json", manifest.to_string());
        assert_codes(gate(&project, &packages), codes, &manifest);
    }
}

#[test]
fn a_link_needs_a_manifest_that_asks_for_it() {
    let (project, mut packages) = locked(json!({}), "");
    packages["tools/wax"] = json!({"version": "1.0.0"});
    packages["node_modules/wax"] = json!({"link": true, "resolved": "tools/wax"});
    project.0.write("tools/wax/package.json", r#"{"name": "wax", "version": "1.0.0"}"#);
    project.0.write("tools/wax/.next/package.json", "{}");
    for (manifest, codes) in [
        (json!({"dependencies": {"wax": "1"}}), &["wrong-entry"][..]),
        (json!({"workspaces": ["tools/*", "!tools/wax"]}), &["wrong-entry"]),
        (json!({"workspaces": ["!tools/wax", "tools/*"]}), &["wrong-entry"]),
        (json!({"workspaces": ["tools/**"]}), &[]),
        (json!({"dependencies": {"wax": "file:./tools/wax"}}), &[]),
    ] {
        project.0.write("package.json", manifest.to_string());
        assert_codes(gate(&project, &packages), codes, &manifest);
    }
    let mut with_command = packages.clone();
    with_command["tools/wax"]["bin"] = json!({"node": "reset.js"});
    assert_codes(gate(&project, &with_command), &["wrong-entry"], &"bin");
    gate(&project, &packages).exits(0);
    project.sh("mkdir app; cp package.json package-lock.json app; ln -s ../tools app");
    assert_eq!(project.gate("app/package-lock.json").exits(3).codes(), ["unpinned-source"]);
}

#[test]
fn a_bundled_entry_is_proven_by_the_package_around_it() {
    let more = json!({"dependencies": {"wax": "1"}, "bundleDependencies": ["wax"]});
    let wax = r#"mkdir -p node_modules/wax; echo '{"name": "wax", "version": "1.0.0"}' >node_modules/wax/package.json"#;
    let (project, honest) = locked(more, wax);
    let inside = "node_modules/@glow/ember/node_modules/wax";
    for (location, entry, codes) in [
        (inside, json!({"version": "1.0.0", "inBundle": true}), &[][..]),
        (inside, json!({"version": "1.0.1", "inBundle": true}), &["wrong-entry"]),
        (inside, json!({"version": "1.0.0", "inBundle": true, "bin": "x"}), &["wrong-entry"]),
        ("node_modules/wax", json!({"version": "1.0.0", "inBundle": true}), &["no-checksum"]),
    ] {
        let mut packages = honest.clone();
        packages[location] = entry.clone();
        assert_codes(gate(&project, &packages), codes, &entry);
    }

    let mut packages = honest.clone();
    packages[inside] = json!({"version": "1.0.0", "inBundle": true});
    packages[""]["bundleDependencies"] = json!(["@glow/ember"]);
    assert!(gate(&project, &packages).codes().contains(&"no-checksum".into()));
    let mut packages = honest;
    packages[inside] = json!({"version": "1.0.0"});
    assert_codes(gate(&project, &packages), &["unlocked-dependency", "no-checksum"], &"inside");
}

#[test]
fn each_list_that_some_npm_obeys_is_checked() {
    let (project, mut packages) = locked(json!({}), "echo {} >npm-shrinkwrap.json");
    project.sh("cp npm/git-3.json npm-shrinkwrap.json; rm files/*.crate");
    assert_ne!(gate(&project, &packages).status, 0);
    project.sh("rm npm-shrinkwrap.json; touch yarn.lock");
    assert_codes(gate(&project, &packages), &["unpinned-source"], &"yarn.lock");
    project.sh("rm yarn.lock");
    packages[EMBER]["hasShrinkwrap"] = true.into();
    packages["node_modules/@glow/ember/node_modules/@glow/ember"] = packages[EMBER].clone();
    assert_codes(gate(&project, &packages), &["unpinned-source"], &"hasShrinkwrap");
}

#[test]
fn the_line_for_a_git_source_covers_what_the_entry_runs() {
    let project = Project::new();
    project.gate("--write-accept known npm/git-3.json").exits(3);
    project.sh(
        r#"sed '/"resolved": "git/i "scripts": {"install": "touch marker"},' npm/git-3.json >x"#,
    );
    assert_eq!(project.gate("--accept known x").exits(3).codes()[0], "unpinned-source");
}

#[test]
fn version_1_leaves_the_scripts_to_the_registry() {
    let project = Project::new();
    let run = project.gate("--write-accept known npm/git-1.json").exits(3);
    assert_eq!(run.each("package"), ["(project)", "soot"]);
    project.gate("--accept known npm/git-1.json").exits(0);
    project.sh(r#"sed 's/"lockfileVersion": 3/"lockfileVersion": 1/' npm/package-lock.json >x"#);
    assert_eq!(
        project.gate("--since npm/package-lock.json x").exits(3).codes(),
        ["unpinned-source"]
    );
}

#[test]
fn a_dependency_that_npm_would_resolve_anew_is_not_locked() {
    let (project, mut packages) = locked(json!({}), "");
    let commit = format!("{:040}", 1);
    let git = format!("git+ssh://git@github.com/glow/wax.git#{commit}");
    for (spec, resolved, is_locked) in [
        ("github:glow/wax#main", &*git, true),
        ("glow/wax", &git, true),
        (&format!("https://github.com/glow/wax#{commit}"), &git, true),
        (&format!("glow/wax#{:040}", 2), &git, false),
        ("stranger/wax", &git, false),
        ("Glow/wax#other", &git, false),
        ("git+https://example.org/wax.git#main", "git+https://example.org/wax.git#1", true),
        ("git+https://example.org/a/wax#other", "git+https://example.org/a/wax.git#1", false),
        ("https://github.com/glow/wax/archive/main.tar.gz", &git, false),
        ("https://example.org/a.tgz", "https://example.org/a.tgz", true),
        ("https://example.org/b.tgz", "https://example.org/a.tgz", false),
        ("file:./a.tgz", "file:a.tgz", true),
    ] {
        packages[""]["dependencies"]["wax"] = spec.into();
        packages["node_modules/wax"] = json!({"version": "1.0.0", "resolved": resolved});
        let codes = gate(&project, &packages).codes();
        assert_eq!(!codes.contains(&"unlocked-dependency".into()), is_locked, "{spec}");
    }
    let (project, mut packages) = locked(json!({}), "");
    packages[""]["dependencies"]["@glow/ember"] = "latest".into();
    assert_codes(gate(&project, &packages), &["unlocked-dependency"], &"latest");
}

#[test]
fn a_peer_may_lack_an_entry_only_where_npm_is_told_so() {
    let (project, packages) = locked(json!({"peerDependencies": {"wax": "1"}}), "");
    assert_codes(gate(&project, &packages), &["unlocked-dependency"], &"peer");
    for npmrc in
        ["force=true", "legacy-peer- deps=true", "legacy-peer-deps\nlegacy-peer-deps=false"]
    {
        project.0.write(".npmrc", npmrc);
        assert_codes(gate(&project, &packages), &["unlocked-dependency"], &npmrc);
    }
    project.0.write(".npmrc", "legacy-peer-deps = true # for wax");
    gate(&project, &packages).exits(0);
}

#[test]
fn only_an_override_that_surely_holds_stands_in_for_a_url() {
    let (project, mut packages) =
        locked(json!({"dependencies": {"wax": "https://example.org/wax.tgz"}}), "");
    packages["node_modules/wax"] = json!({"version": "1.0.0"});
    for (overrides, is_locked) in [
        (json!({"wax": "1"}), true),
        (json!({"@glow/ember": {"wax": "1"}}), true),
        (json!({"other": {"wax": "1"}}), false),
        (json!({"wax@2": "1"}), false),
        (json!({"wax": ""}), false),
        (json!({"wax": "1", "@glow/ember": {"wax": "*"}}), false),
    ] {
        let manifest = json!({"dependencies": {"@glow/ember": "1"}, "overrides": overrides});
        project.0.write("package.json", manifest.to_string());
        let codes = gate(&project, &packages).codes();
        assert_eq!(!codes.contains(&"unlocked-dependency".into()), is_locked, "{overrides}");
    }
}

#[test]
fn an_accepted_source_takes_no_other_place() {
    let project = Project::new();
    project.gate("--write-accept known npm/git-3.json").exits(3);
    project.sh(r#"sed 's/"soot": "git[^"]*"/"wax": "1"/; s,"node_modules/soot": {,"node_modules/wax": {"name": "soot"\,,' npm/git-3.json >x"#);
    assert_eq!(project.gate("--accept known x").exits(1).codes(), ["wrong-entry"]);
}
