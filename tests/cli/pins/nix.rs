//! `flake.lock`. Each true hash here is one that Nix computed.

use serde_json::{Value, json};

use super::lantern::{Lantern, fixture, misspelled, replaced, verdicts, with_unknown_key};
use crate::support::Run;

const LOCKS: [&str; 4] = ["old-archives", "new-archives", "old-clones", "new-clones"];
/// Of a node.
const INDENT: usize = 4;

fn lock(name: &str) -> String {
    fixture(&format!("nix/{name}.lock"))
}

fn node(name: &str, key: &str) -> Value {
    lock(name).parse::<Value>().unwrap()["nodes"][key].clone()
}

fn gate(lantern: &Lantern, node: &Value) -> Run {
    let nodes = json!({"root": {"inputs": {"one": "one"}}, "one": node});
    lantern.gate("flake.lock", &json!({"nodes": nodes, "root": "root", "version": 7}).to_string())
}

#[test]
fn all_that_both_releases_of_nix_locked_is_proven_in_place_and_after_a_fetch() {
    let lantern = Lantern::new();
    for (name, count) in LOCKS.into_iter().zip([4, 4, 3, 4]) {
        for command in ["gate", "rm -rf fetched; fetch"] {
            let run = lantern.run(&format!("{command} $fixtures/nix/{name}.lock")).exits(0);
            assert_eq!((run.count("verified"), run.codes()), (count, Vec::new()), "{name}");
            assert!(verdicts(&run).contains(&"tagged v1.1.0 verified".into()));
        }
    }
}

#[test]
fn each_false_edit_fails_on_its_node() {
    let lantern = Lantern::new();
    let of_other_commit = node("new-clones", "merged")["locked"].clone();
    for name in ["new-archives", "old-clones"] {
        let text = lock(name);
        let own_keys: &[_] =
            if name.ends_with("clones") { &["url", "revCount"] } else { &["owner", "repo"] };
        for key in ["narHash", "rev", "lastModified", "type"].iter().chain(own_keys) {
            lantern.refutes("flake.lock", &text, key, &misspelled(&text, key, INDENT));
        }
        for key in ["narHash", "rev"] {
            let edits = replaced(&text, key, INDENT, of_other_commit[key].as_str().unwrap());
            lantern.refutes("flake.lock", &text, key, &edits);
        }
        lantern.refutes("flake.lock", &text, "tag", &replaced(&text, "ref", INDENT, "v3.0.0"));
        lantern.refutes("flake.lock", &text, "key", &with_unknown_key(&text, "type", INDENT));
    }
}

#[test]
fn only_a_git_input_may_have_the_hash_of_the_plain_blobs() {
    let lantern = Lantern::new();
    let mut archive = node("new-archives", "github");
    let true_hash = archive["locked"]["narHash"].take();
    archive["locked"]["narHash"] = node("new-clones", "git")["locked"]["narHash"].take();
    let run = gate(&lantern, &archive).exits(1);
    assert_eq!(run.codes(), ["wrong-checksum"]);
    assert_eq!(run.each("actual"), [true_hash]);
}

#[test]
fn what_is_locked_must_be_what_was_asked_for() {
    let lantern = Lantern::new();
    for (key, value) in [("owner", "example-fork"), ("type", "gitlab"), ("dir", "nested")] {
        let mut swapped = node("new-archives", "github");
        swapped["locked"][key] = value.into();
        assert_eq!(gate(&lantern, &swapped).exits(1).codes(), ["wrong-entry"], "{key}");
        swapped["original"] = json!({"type": "indirect", "id": "lantern", "ref": "v1.0.0"});
        gate(&lantern, &swapped).exits(0);
    }
    let mut local = node("new-archives", "github");
    local["locked"] = json!({"type": "path", "path": "./x"});
    assert_eq!(gate(&lantern, &local).exits(1).codes()[0], "wrong-entry");
    let mut by_itself = node("new-clones", "submodules");
    by_itself["original"]["submodules"] = false.into();
    gate(&lantern, &by_itself).exits(0);
    let mut respelled = node("new-archives", "github");
    respelled["original"]["owner"] = "Example".into();
    gate(&lantern, &respelled).exits(0);
}

#[test]
fn a_hash_with_submodules_needs_their_clones() {
    let lantern = Lantern::new();
    let mut without = node("new-clones", "submodules");
    without["locked"]["narHash"] = node("new-clones", "git")["locked"]["narHash"].take();
    assert_eq!(gate(&lantern, &without).exits(1).codes(), ["wrong-checksum"]);
    lantern.run("rm -r $ember").exits(0);
    let run = gate(&lantern, &node("new-clones", "submodules")).exits(3);
    assert_eq!(run.codes(), ["submodule-not-checked"]);
    assert!(run.fetch().contains("github.com/example/ember"), "{}", run.fetch());
}

#[test]
fn what_no_clone_can_show_is_unverifiable() {
    let lantern = Lantern::new();
    let run = lantern.run("gate $fixtures/nix/unproven.lock").exits(3);
    assert_eq!(run.codes(), ["unproven-expansion", "unpinned-source"]);

    // An accept line holds only for that hash.
    let mut tarball = node("unproven", "tarball");
    gate(&lantern, &tarball);
    lantern.run("gate --write-accept accept flake.lock").exits(3);
    lantern.run("gate --accept accept flake.lock").exits(0);
    tarball["locked"]["narHash"] = node("new-clones", "git")["locked"]["narHash"].take();
    gate(&lantern, &tarball);
    lantern.run("gate --accept accept flake.lock").exits(3);
}

#[test]
fn another_hash_of_an_archive_with_lfs_is_no_mismatch() {
    let lantern = Lantern::new();
    let script = "git clone -q $ember up; cd up; echo '*.txt filter=lfs' >.gitattributes
        git commit -qam LFS; git push -q; git rev-parse HEAD";
    let mut archive = node("new-archives", "branch");
    archive["locked"]["rev"] = lantern.run(script).exits(0).stdout.trim_end().into();
    archive["locked"]["lastModified"].take();
    gate(&lantern, &archive).exits(3).says("Git LFS");
}

#[test]
fn a_path_is_a_member_only_inside_the_project_and_without_a_hash() {
    let lantern = Lantern::new();
    let hash = node("new-clones", "git")["locked"]["narHash"].take();
    for (path, hash, is_member) in [
        ("./inner", &Value::Null, true),
        ("../outside", &Value::Null, false),
        ("./inner", &hash, false),
    ] {
        let locked = json!({"type": "path", "path": path, "narHash": hash});
        let run = gate(&lantern, &json!({"locked": locked, "original": locked, "parent": []}));
        assert_eq!(!run.codes().contains(&"unpinned-source".into()), is_member, "{locked}");
    }
}

#[test]
fn a_key_that_stands_twice_is_refused() {
    let text = lock("new-archives").replacen("\"rev\":", "\"rev\": \"0\", \"rev\":", 1);
    let run = Lantern::new().gate("flake.lock", &text).exits(3);
    assert_eq!(run.codes(), ["unreadable-entry"]);
    run.says("stands twice");
}
