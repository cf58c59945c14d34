//! An alias that one package asks for, and that another would load.

use serde_json::{Value, json};

use super::locked;
use crate::packages::Project;

const OWNER: &str = "https://example.org/owner.tgz";
const SOOT: &str = "https://example.org/-/soot-1.0.0.tgz";
const LOCKS: [&str; 4] = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];

/// Writes each kind of lock file for `ember`, whose entry has `more`, and for a package that needs
/// `soot` under the name `alias`.
fn write_locks(project: &Project, ember: &Value, alias: &str, prefix: &str) {
    let integrity = ember["integrity"].as_str().unwrap();
    let needs = json!({alias: "npm:soot@1"});
    let npm = json!({"lockfileVersion": 3, "packages": {
        "node_modules/@glow/ember": ember,
        "node_modules/owner": {"version": "1.0.0", "resolved": OWNER, "dependencies": needs},
        format!("node_modules/{alias}"): {"name": "soot", "version": "1.0.0", "resolved": SOOT},
        "": {"dependencies": {"@glow/ember": "1", "owner": OWNER}},
    }});
    let mut peers = ember.as_object().unwrap().clone();
    peers.retain(|key, _| key.starts_with("peer"));
    peers.insert("resolution".into(), json!({"integrity": integrity}));
    let pnpm = json!({
        "lockfileVersion": "9.0",
        "importers": {".": {"dependencies": {
            "@glow/ember": {"specifier": "1", "version": "1.0.0"},
            "owner": {"specifier": OWNER, "version": OWNER},
        }}},
        "packages": {
            "@glow/ember@1.0.0": peers,
            format!("owner@{OWNER}"): {"resolution": {"tarball": OWNER}},
            "soot@1.0.0": {"resolution": {}},
        },
        "snapshots": {
            "@glow/ember@1.0.0": {},
            format!("owner@{OWNER}"): {"dependencies": {alias: "soot@1.0.0"}},
            "soot@1.0.0": {},
        },
    });
    let yarn = format!(
        "\"@glow/ember@1\":\n  version \"1.0.0\"\n  resolved \"https://example.org/-/e.tgz\"\n  integrity {integrity}\n\n\
         \"owner@{OWNER}\":\n  version \"1.0.0\"\n  resolved \"{OWNER}\"\n  dependencies:\n    {alias} \"npm:soot@1\"\n\n\
         \"{alias}@npm:soot@1\":\n  version \"1.0.0\"\n  resolved \"{SOOT}\"\n"
    );
    let bun = json!({"lockfileVersion": 1, "workspaces": {"": {}}, "packages": {
        "@glow/ember": ["@glow/ember@1.0.0", "", {}, integrity],
        "owner": [format!("owner@{OWNER}"), {"dependencies": needs}],
        alias: ["soot@1.0.0", "", {}, ""],
    }});
    let texts = [npm.to_string(), pnpm.to_string(), yarn, bun.to_string()];
    for (name, text) in LOCKS.iter().zip(texts) {
        project.0.write(format!("{prefix}{name}"), text);
    }
}

/// The codes of the findings that say who may load `soot`.
fn exposures(project: &Project, args: &str) -> Vec<String> {
    let findings = project.gate(args).json()["findings"].as_array().unwrap().clone();
    let about_soot = findings.iter().filter(|finding| {
        finding["message"].as_str().unwrap().contains("may load \"soot\" in place of")
    });
    about_soot.map(|finding| finding["code"].as_str().unwrap().into()).collect()
}

fn write_manifest(project: &Project, more: Value) {
    let mut manifest = json!({"dependencies": {"@glow/ember": "1", "owner": OWNER}});
    manifest.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    project.0.write("package.json", manifest.to_string());
}

#[test]
fn no_package_loads_the_alias_of_another_in_place_of_a_peer() {
    let optional = json!({"wax": {"optional": true}});
    for peers in [
        json!({"peerDependencies": {"wax": "1"}, "peerDependenciesMeta": optional}),
        json!({"peerDependenciesMeta": optional}),
    ] {
        let (project, packages) = locked(peers, "");
        let ember = &packages[super::EMBER];
        write_manifest(&project, json!({}));
        write_locks(&project, ember, "tallow", "old/");
        write_locks(&project, ember, "tallow", "");
        for lock in LOCKS {
            assert!(exposures(&project, lock).is_empty(), "{lock}");
        }
        write_locks(&project, ember, "wax", "");
        for lock in LOCKS {
            assert_eq!(exposures(&project, lock), ["unpinned-source"], "{lock}");
        }
        // This `bun.lock` lists no peers, so nothing in it says that ember is affected.
        for lock in &LOCKS[..3] {
            let found = exposures(&project, &format!("--since old/{lock} {lock}"));
            assert_eq!(found, ["unpinned-source"], "{lock}");
        }
        // The project may put what it likes under that name.
        let own = json!({"wax": "npm:soot@1"});
        write_manifest(&project, json!({"devDependencies": own}));
        for lock in LOCKS {
            assert!(exposures(&project, lock).is_empty(), "{lock}");
        }
    }
}

#[test]
fn an_optional_dependency_or_a_peer_of_the_project_is_no_alias_either() {
    let (project, packages) = locked(json!({"optionalDependencies": {"wax": "1"}}), "");
    write_manifest(&project, json!({}));
    write_locks(&project, &packages[super::EMBER], "wax", "");
    for lock in LOCKS {
        assert_eq!(exposures(&project, lock), ["unpinned-source"], "{lock}");
    }
    write_manifest(&project, json!({"peerDependencies": {"tallow": "1"}}));
    write_locks(&project, &packages[super::EMBER], "tallow", "");
    for lock in ["pnpm-lock.yaml", "yarn.lock"] {
        assert_eq!(exposures(&project, lock), ["unpinned-source"], "{lock}");
    }
}

#[test]
fn a_second_version_under_an_alias_leaves_the_rest_of_yarn_lock_skipped() {
    let (project, packages) = locked(json!({}), "");
    write_manifest(&project, json!({}));
    write_locks(&project, &packages[super::EMBER], "soot", "old/");
    for (alias, is_skipped) in [("soot-cjs", true), ("soot-v1", true), ("soot-black", false)] {
        write_locks(&project, &packages[super::EMBER], alias, "");
        let run = project.gate("--since old/yarn.lock yarn.lock");
        assert_eq!(run.count("verified") == 0, is_skipped, "{alias}");
    }
}
