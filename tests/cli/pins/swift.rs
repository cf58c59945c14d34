//! `Package.resolved`. No Swift wrote these: they have the shapes of its files, and ids from Git.

use serde_json::{Value, json};

use super::lantern::{Lantern, misspelled, replaced, verdicts, with_unknown_key};

const NAME: &str = "Package.resolved";

/// A file of this version, with a release, a release whose tag has a `v`, and a branch.
fn resolved(lantern: &Lantern, version: u8) -> Value {
    let pin = |(name, revision, release): (&str, &str, Option<&str>)| {
        let id = lantern.run(&format!("git -C ${name} rev-parse {revision}^{{}}")).exits(0).stdout;
        let branch = release.is_none().then_some(revision);
        let state = json!({"branch": branch, "revision": id.trim_end(), "version": release});
        let url = format!("https://github.com/example/{name}.git");
        match version {
            1 => json!({"package": name.to_uppercase(), "repositoryURL": url, "state": state}),
            _ => {
                json!({"identity": name, "kind": "remoteSourceControl", "location": url, "state": state})
            }
        }
    };
    let pins = [
        ("ember", "2.0.0", Some("2.0.0")),
        ("lantern", "v1.0.0", Some("1.0.0")),
        ("lantern", "side", None),
    ];
    let pins = pins.map(pin);
    match version {
        1 => json!({"object": {"pins": pins}, "version": 1}),
        2 => json!({"pins": pins, "version": 2}),
        _ => json!({"originHash": "0".repeat(64), "pins": pins, "version": version}),
    }
}

#[test]
fn each_version_of_the_format_is_proven() {
    let lantern = Lantern::new();
    for (version, name) in [(1, "EMBER"), (2, "ember"), (3, "ember")] {
        let run = lantern
            .gate(NAME, &format!("{:#}", resolved(&lantern, version)).replace("\": ", "\" : "));
        assert_eq!(verdicts(&run)[0], format!("{name} 2.0.0 verified"));
        assert_eq!(run.exits(0).count("verified"), 3);
    }
    assert_eq!(lantern.gate(NAME, &resolved(&lantern, 4).to_string()).codes(), ["unknown-input"]);
}

#[test]
fn each_false_edit_fails_on_its_pin() {
    let lantern = Lantern::new();
    let old: &[_] = &["repositoryURL"];
    for (version, indent, own_keys) in [(1, 6, old), (3, 4, &["identity", "kind", "location"])] {
        let mut file = resolved(&lantern, version);
        // The branch's pin claims no version, and the file's own version belongs to no pin.
        file.pointer_mut(if version == 1 { "/object/pins" } else { "/pins" })
            .unwrap()
            .as_array_mut()
            .unwrap()
            .pop();
        let text = format!("{file:#}");
        let refutes = |kind, edits: Vec<_>| lantern.refutes(NAME, &text, kind, &edits);
        for key in own_keys.iter().chain(&["revision"]) {
            refutes(key, misspelled(&text, key, indent));
        }
        let mut releases = replaced(&text, "version", indent, "1.1.0");
        releases.retain(|edit| edit.span.len() > 1);
        refutes("version", releases);
        refutes("key", with_unknown_key(&text, "revision", indent));
    }
}

#[test]
fn a_pin_from_a_registry_is_no_commit() {
    let pin = json!({"identity": "example.ember", "kind": "registry", "location": "", "state": {"version": "1.0.0"}});
    let run = Lantern::new().gate(NAME, &json!({"pins": [pin], "version": 2}).to_string());
    assert_eq!(run.exits(3).codes(), ["unpinned-source"]);
}
