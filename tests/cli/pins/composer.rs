//! `composer.lock`, as Composer wrote it.

use serde_json::{Value, json};

use super::lantern::{Lantern, fixture, misspelled, replaced, verdicts, with_unknown_key};
use crate::support::Run;

/// Of a package.
const INDENT: usize = 8;

fn lock(name: &str) -> String {
    fixture(&format!("composer/{name}.lock"))
}

/// Checks the package from GitHub after `change`.
fn gate(lantern: &Lantern, change: impl FnOnce(&mut Value)) -> Run {
    let mut top: Value = lock("github").parse().unwrap();
    change(&mut top["packages"][0]);
    lantern.gate("composer.lock", &top.to_string())
}

#[test]
fn all_that_composer_locked_is_proven_in_place_and_after_a_fetch() {
    let lantern = Lantern::new();
    for (name, version) in
        [("github", "v1.0.0"), ("dated", "1.1.0"), ("dev", "dev-main"), ("plain", "2.0.0")]
    {
        for command in ["gate", "fetch"] {
            let run = lantern.run(&format!("{command} $fixtures/composer/{name}.lock")).exits(0);
            assert_eq!(verdicts(&run), [format!("example/ember {version} verified")]);
        }
    }
}

#[test]
fn what_composer_copied_from_the_tip_of_a_branch_is_unproven() {
    let lantern = Lantern::new();
    let mut top: Value = lock("dev").parse().unwrap();
    top["packages"][0]["time"] = "2031-01-01T00:00:00+00:00".into();
    let own = format!(
        "dev-main#{} as 1.0.0",
        top["packages"][0]["source"]["reference"].as_str().unwrap()
    );
    for (range, codes) in [
        ("dev-main", "wrong-time"),
        ("dev-main#abcdef1", "wrong-entry unproven-value"),
        (&own, "unproven-value"),
    ] {
        lantern.0.write("composer.json", json!({"require": {"example/ember": range}}).to_string());
        assert_eq!(lantern.gate("composer.lock", &top.to_string()).codes().join(" "), codes);
    }
    lantern.run("gate --write-accept known composer.lock").exits(3);
    lantern.run("gate --accept known composer.lock").exits(0);
}

#[test]
fn each_false_edit_fails_on_its_package() {
    let lantern = Lantern::new();
    let other: Value = lock("dev").parse().unwrap();
    let other = other["packages"][0]["source"]["reference"].as_str().unwrap();
    for text in ["github", "dated", "plain"].map(lock) {
        let refutes = |kind, edits: Vec<_>| lantern.refutes("composer.lock", &text, kind, &edits);
        for key in ["name", "version", "type", "url", "reference", "time", "php", r"Ember\\"] {
            refutes(key, misspelled(&text, key, INDENT));
        }
        refutes("commit", replaced(&text, "reference", INDENT, other));
        refutes("key", with_unknown_key(&text, "type", INDENT));
    }
}

#[test]
fn what_composer_obeys_must_be_the_manifests() {
    let lantern = Lantern::new();
    for (key, value) in [
        ("autoload", json!({"psr-4": {"Ember\\": "src/"}, "files": ["../../../x.php"]})),
        ("autoload", Value::Null),
        ("type", "composer-plugin".into()),
        ("bin", json!(["notes.txt"])),
        ("extra", json!({"class": "Ember\\Later"})),
        ("include-path", json!([".."])),
        ("target-dir", "x".into()),
        ("replace", json!({"example/other": "*"})),
        ("provide", json!({"example/other": "*"})),
    ] {
        assert_eq!(
            gate(&lantern, |package| package[key] = value).codes(),
            ["wrong-entry"],
            "{key}"
        );
    }
    gate(&lantern, |package| package["description"] = "Other".into()).exits(0);
    let proxy = json!({"http": {"proxy": "tcp://example.org:80"}});
    assert_eq!(
        gate(&lantern, |package| package["transport-options"] = proxy).codes(),
        ["unpinned-source"]
    );
}

#[test]
fn dist_must_be_the_archive_of_the_same_repository_and_commit() {
    let lantern = Lantern::new();
    let with_dist = |url: &str| {
        let run = gate(&lantern, |package| {
            let id = package["source"]["reference"].as_str().unwrap();
            package["dist"]["url"] = url.replace("ID", id).into();
        });
        run.codes().join(" ")
    };
    for (url, codes) in [
        ("https://github.com/Example/Ember/zipball/ID", ""),
        ("https://codeload.github.com/example/ember/legacy.zip/ID", ""),
        ("https://api.github.com/repos/example-fork/ember/zipball/ID", "wrong-entry"),
        ("https://api.github.com/repos/example/ember/zipball/main", "wrong-entry"),
        (
            "https://gitlab.com/api/v4/projects/example%2Fember/repository/archive.zip?sha=ID",
            "wrong-entry",
        ),
        (
            "https://api.github.com/repos/example/ember/zipball/ID/../../../other/zipball/main",
            "unpinned-source",
        ),
        ("https://api.github.com/repos/example/ember/zipball/main#/ID", "unpinned-source"),
        ("http://api.github.com/repos/example/ember/zipball/ID", "unpinned-source"),
        (
            "https://example.org/api/v4/projects/example%2Fember/repository/archive.zip?sha=ID",
            "unpinned-source",
        ),
        ("https://example.org/repos/example/ember/zipball/ID", "unpinned-source"),
    ] {
        assert_eq!(with_dist(url), codes, "{url}");
    }
    gate(&lantern, |package| package["source"] = Value::Null).exits(0);
    let by_name = gate(&lantern, |package| {
        package["source"]["reference"] = "v1.0.0".into();
        package["dist"] = Value::Null;
    });
    assert_eq!(by_name.exits(3).codes(), ["unpinned-source"]);
    let from_root = lantern.run("git init -q w; mv composer.lock w; cd w; git add .; gate");
    assert_eq!(from_root.exits(3).codes(), ["unpinned-source"]);
}

#[test]
fn a_version_may_be_spelled_otherwise_than_its_tag() {
    let lantern = Lantern::new();
    lantern.run("git -C $ember tag v3.0.0-RC.1 v1.0.0^{}").exits(0);
    for (version, codes) in [
        ("1.0", ""),
        ("1.0.0.0", ""),
        ("3.0-rc1", ""),
        ("3.0-rc2", "ref-not-fetched"),
        ("2", "wrong-tag"),
    ] {
        let run = gate(&lantern, |package| package["version"] = version.into());
        assert_eq!(run.codes().join(" "), codes, "{version}");
    }
}

#[test]
fn a_time_without_a_zone_is_in_utc_or_unverifiable() {
    let lantern = Lantern::new();
    for (time, codes) in [
        ("2023-11-14 22:30:00", ""),
        ("1700001000", ""),
        ("2023-11-14 23:30:00", "unknown-time-zone"),
        ("2023-11-14T23:30:00+00:00", "wrong-time"),
        ("2023-11-14 22:30:01", "wrong-time"),
    ] {
        assert_eq!(
            gate(&lantern, |package| package["time"] = time.into()).codes().join(" "),
            codes,
            "{time}"
        );
    }
}
