//! Git dependencies in the lock files of npm, pnpm, Yarn and Bun.

use serde_json::{Value, json};

use super::Forge;

const LOCKS: [&str; 4] = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];
const WAX: &str = "git+https://github.com/kiln/wax.git";

/// A project beside a forge, to which tests add packages.
struct App(Forge);

impl App {
    fn new() -> Self {
        Self(Forge::new())
    }

    /// Commits `manifest` to the repository `kiln/NAME`, under a `tag`. Returns the commit.
    fn release(&self, name: &str, tag: &str, manifest: Value) -> String {
        self.0.0.write(format!("{name}/package.json"), manifest.to_string());
        self.0.sh(&format!(
            "cd {name}; git init -q --template=; git add .; git commit -qm release --allow-empty
            git tag {tag}; rm -rf $forge/github.com/kiln/{name}.git
            git clone -q --bare --template= . $forge/github.com/kiln/{name}.git; git rev-parse HEAD"
        ))
    }

    /// Writes a manifest that asks for `wax` with `spec`, and each lock file with that commit.
    fn lock(&self, spec: &str, url: &str, commit: &str) {
        let source = format!("{url}#{commit}");
        let manifest = json!({"dependencies": {"wax": spec}});
        let npm = json!({"lockfileVersion": 3, "packages": {
            "": manifest, "node_modules/wax": {"version": "1.0.0", "resolved": source},
        }});
        let key = format!("wax@{source}");
        let resolution =
            json!({"type": "git", "repo": url.trim_start_matches("git+"), "commit": commit});
        let pnpm = json!({
            "lockfileVersion": "9.0",
            "importers": {".": {"dependencies": {"wax": {"specifier": spec, "version": source}}}},
            "packages": {&key: {"resolution": resolution, "version": "1.0.0"}},
            "snapshots": {&key: {}},
        });
        let yarn = format!("\"wax@{spec}\":\n  version \"1.0.0\"\n  resolved \"{source}\"\n");
        let bun = json!({
            "lockfileVersion": 1, "workspaces": {"": manifest}, "packages": {"wax": [key, {}, commit]},
        });
        self.0.0.write("package.json", manifest.to_string());
        let texts = [npm.to_string(), pnpm.to_string(), yarn, bun.to_string()];
        for (name, text) in LOCKS.iter().zip(texts) {
            self.0.0.write(name, text);
        }
    }

    #[track_caller]
    fn assert_codes(&self, locks: &[&str], codes: &[&str]) {
        for lock in locks {
            let run = self.0.run(&format!("gate {lock}"));
            assert_eq!(run.codes(), codes, "{lock}: {}", run.stdout);
            assert_eq!(run.status == 0, codes.is_empty(), "{lock}");
        }
    }

    fn write_npm(&self, dependencies: Value, mut packages: Value) {
        packages[""] = json!({"dependencies": dependencies});
        self.0.0.write("package.json", packages[""].to_string());
        self.0.0.write(LOCKS[0], json!({"lockfileVersion": 3, "packages": packages}).to_string());
    }
}

fn wax(version: &str) -> Value {
    json!({"name": "wax", "version": version})
}

#[test]
fn the_commit_has_the_version_and_the_tag_that_are_asked_for() {
    let app = App::new();
    let first = app.release("wax", "v1", wax("1.0.0"));
    let untagged = app.release("wax", "later", wax("1.0.0"));
    let second = app.release("wax", "v2", wax("2.0.0"));
    app.0.sh("cd $forge/github.com/kiln/wax.git; git tag v1.0.0 v1; git tag v2.0.0 v2");
    for revision in ["", "#main", "#v1", "#semver:^1", &format!("#{first}")] {
        app.lock(&format!("{WAX}{revision}"), WAX, &first);
        app.assert_codes(&LOCKS, &[]);
    }
    app.lock(&format!("{WAX}#v1"), WAX, &untagged);
    app.assert_codes(&LOCKS, &["wrong-tag"]);
    app.lock(&format!("{WAX}#semver:^2"), WAX, &first);
    app.assert_codes(&LOCKS, &["wrong-tag"]);
    app.lock(WAX, WAX, &second);
    // Bun's lock file has no version.
    app.assert_codes(&LOCKS[..3], &["wrong-version"]);
    app.lock(WAX, WAX, &"1".repeat(40));
    app.assert_codes(&LOCKS, &["unpinned-source"]);
}

#[test]
fn only_a_manifest_chooses_the_repository() {
    let app = App::new();
    let commit = app.release("wax", "v1", wax("1.0.0"));
    for spec in ["^1", "github:kiln/other", "git+https://github.com/kiln/wax.git#v1&path:/a"] {
        app.lock(spec, WAX, &commit);
        for lock in LOCKS {
            let run = app.0.run(&format!("gate {lock}"));
            assert!(run.codes().contains(&"unpinned-source".into()), "{lock} {spec}");
        }
    }
    // Nothing asks for it, or not under this name.
    let entry = json!({"name": "wax", "version": "1.0.0", "resolved": format!("{WAX}#{commit}")});
    app.write_npm(json!({}), json!({"node_modules/wax": entry}));
    app.assert_codes(&LOCKS[..1], &["unpinned-source"]);
    app.lock(WAX, WAX, &commit);
    app.0.sh(r#"sed -i '1s/:$/, "soot@1":/' yarn.lock
        sed -Ei 's/"packages":\{"wax":(\[[^]]*\])/&,"soot":\1/' bun.lock"#);
    app.assert_codes(&LOCKS[2..], &["unpinned-source"]);
}

#[test]
fn a_source_that_the_installer_may_read_otherwise_is_no_pin() {
    let app = App::new();
    let commit = app.release("wax", "v1", wax("1.0.0"));
    app.lock(WAX, WAX, &commit);
    app.0.sh(r#"sed -i 's/"type":"git"/&,"path":"\/a"/' pnpm-lock.yaml
        sed -i '3s/git+https/https/' yarn.lock
        sed -Ei "s/\"[0-9a-f]{40}\"/\"$(printf %040d 1)\"/" bun.lock"#);
    app.assert_codes(&LOCKS[1..], &["unpinned-source"]);
    let url = "git+https://example.org%5c@github.com/kiln/wax.git";
    app.lock(WAX, url, &commit);
    app.assert_codes(&LOCKS, &["unpinned-source"]);
}

#[test]
fn the_archive_of_a_commit_on_github_is_a_pin_for_pnpm_and_yarn() {
    let app = App::new();
    let commit = app.release("wax", "v1", wax("1.0.0"));
    app.lock("github:kiln/wax#v1", WAX, &commit);
    app.0.sh(&format!(
        r#"url=https://codeload.github.com/kiln/wax/tar.gz/{commit}
        sed -Ei "s,{WAX_PATTERN}#{commit},$url,g" yarn.lock pnpm-lock.yaml
        sed -Ei "s,\"resolution\":\{{[^}}]*,\"resolution\":{{\"tarball\":\"$url\"," pnpm-lock.yaml"#,
        WAX_PATTERN = WAX.replace('+', "."),
    ));
    assert_eq!(app.0.sh("grep -l codeload *lock*"), "pnpm-lock.yaml\nyarn.lock");
    app.assert_codes(&LOCKS[1..3], &[]);
    app.0.sh("sed -i s,/tar.gz/,/legacy.tar.gz/refs/heads/x/tar.gz/, yarn.lock");
    app.0.run("gate yarn.lock").exits(1).says("not from a registry");
}

#[test]
fn a_url_that_names_a_revision_of_its_own_is_no_pin() {
    let app = App::new();
    let commit = app.release("wax", "v1", wax("1.0.0"));
    app.lock(WAX, &format!("{WAX}/tree/other"), &commit);
    assert!(app.0.run("gate package-lock.json").codes().contains(&"unpinned-source".into()));
}

#[test]
fn a_commit_that_the_installer_builds_needs_a_review() {
    let app = App::new();
    for (script, builders) in [("prepare", 3), ("prepack", 2), ("build", 1), ("test", 0)] {
        let manifest = json!({"name": "wax", "version": "1.0.0", "scripts": {script: "tsc"}});
        app.lock(WAX, WAX, &app.release("wax", script, manifest));
        app.assert_codes(&LOCKS[..builders], &["unpinned-source"]);
        app.assert_codes(&LOCKS[builders..], &[]);
        app.0.run("gate --write-accept known package-lock.json || true; gate --accept known package-lock.json").exits(0);
    }
}

#[test]
fn a_loose_version_and_a_stated_name_are_held_to_the_commit() {
    let app = App::new();
    let commit = app.release("wax", "v1", wax("v1.0"));
    app.lock(WAX, WAX, &commit);
    app.assert_codes(&LOCKS, &[]);
    for (name, codes) in [("wax", &[][..]), ("soot", &["wrong-package"])] {
        let entry = json!({"name": name, "version": "v1.0", "resolved": format!("{WAX}#{commit}")});
        app.write_npm(json!({"alias": WAX}), json!({"node_modules/alias": entry}));
        app.assert_codes(&LOCKS[..1], codes);
    }
    for (tag, manifest) in [("loose", wax("1.4")), ("none", json!({"name": "wax"}))] {
        app.lock(WAX, WAX, &app.release("wax", tag, manifest));
        app.assert_codes(&LOCKS[..3], &["wrong-version"]);
    }
}

#[test]
fn bun_lists_no_platforms_for_a_commit() {
    let app = App::new();
    let manifest = json!({"name": "wax", "version": "1.0.0", "os": ["linux"]});
    app.lock(WAX, WAX, &app.release("wax", "v1", manifest));
    app.assert_codes(&LOCKS[3..], &[]);
}

#[test]
fn the_entry_is_held_to_the_manifest_of_the_commit() {
    let app = App::new();
    let manifest = json!({"name": "wax", "version": "1.0.0", "dependencies": {"soot": "1"}});
    app.lock(WAX, WAX, &app.release("wax", "v1", manifest));
    app.assert_codes(&[LOCKS[0], LOCKS[2], LOCKS[3]], &["wrong-entry"]);
    app.assert_codes(&LOCKS[1..2], &["unlocked-dependency"]);
}

#[test]
fn a_package_of_a_registry_may_ask_npm_for_a_commit() {
    let app = App::new();
    let commit = app.release("wax", "v1", wax("1.0.0"));
    app.0.sh("mkdir $forge/github.com/fork; cp -r $forge/github.com/{kiln/wax.git,fork}");
    let manifest = json!({
        "name": "ember", "version": "1.0.0", "repository": "github:kiln/ember",
        "dependencies": {"wax": "kiln/wax#v1"},
    });
    app.release("ember", "v1.0.0", manifest);
    let integrity =
        app.0.sh("mkdir files; tar czf files/e.tgz --transform s,ember,package, ember/package.json
        openssl dgst -sha512 -binary files/e.tgz | base64 -w0");
    let lock = ["--from files package-lock.json"];
    for (spec, resolved, codes) in [
        ("github:kiln/wax#v1", format!("{WAX}#{commit}"), &[][..]),
        ("github:kiln/wax#main", format!("{WAX}#{commit}"), &["wrong-entry"]),
        (
            "github:fork/wax#v1",
            format!("git+ssh://git@github.com/fork/wax.git#{commit}"),
            &["wrong-entry"],
        ),
    ] {
        app.write_npm(
            json!({"ember": "1"}),
            json!({
                "node_modules/ember": {
                    "version": "1.0.0", "integrity": format!("sha512-{integrity}"),
                    "dependencies": {"wax": spec},
                },
                "node_modules/wax": {"version": "1.0.0", "resolved": resolved},
            }),
        );
        app.assert_codes(&lock, codes);
    }
}

#[test]
fn what_an_unproven_package_asks_for_needs_a_line() {
    let app = App::new();
    let commit = app.release("wax", "v1", wax("1.0.0"));
    app.0.sh("mkdir $forge/github.com/fork; cp -r $forge/github.com/{kiln/wax.git,fork}");
    let ember = "git+https://github.com/kiln/ember.git";
    let needs = json!({"wax": WAX});
    let manifest = json!({"name": "ember", "version": "1.0.0", "dependencies": needs});
    let resolved = format!("{ember}#{}", app.release("ember", "v1", manifest));
    app.write_npm(
        json!({"ember": ember}),
        json!({
            "node_modules/ember": {"version": "1.0.0", "resolved": resolved, "dependencies": needs},
            "node_modules/wax": {"version": "1.0.0", "resolved": format!("{WAX}#{commit}")},
        }),
    );
    app.assert_codes(&LOCKS[..1], &[]);

    // With no clone, each gets a line of its own, and those are enough.
    app.0.sh("mv forge away; mkdir forge; gate --write-accept both package-lock.json || true
        rmdir forge; mv away forge; rm -r $forge/github.com/kiln/ember.git
        sed -i '/^npm:ember unpinned-source wax /d' both
        gate --write-accept known package-lock.json || true");
    assert_eq!(app.0.sh("grep -c ' unpinned-source ' both"), "2");
    for accept in ["both", "known"] {
        app.0.run(&format!("gate --accept {accept} package-lock.json")).exits(0);
        app.0.sh("sed s,kiln/wax,fork/wax,g package-lock.json >edited.json");
        let run = app.0.run(&format!("gate --accept {accept} edited.json"));
        assert_ne!(run.status, 0);
        run.says("only the lock file says that it needs");
    }
}
