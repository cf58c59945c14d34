//! Packages that the real npm, Yarn, pnpm and Bun made, and harmful edits to them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use git_crosscheck::Input;
use serde_json::{Value, json};
use tar::{EntryType, Header};

use super::{Contents, assert_every_harm_is_found, check, expect, failures, fixture, fixtures};
use crate::support::Scratch;

const MANIFEST: &str = "package.json";

/// Each package that `make.sh` writes, with its tag and its directory.
const PACKAGES: &[(&str, &str, &str)] = &[
    ("listed.npm", "v1.2.0", ""),
    ("listed.pnpm9", "v1.2.0", ""),
    ("listed.pnpm10", "v1.2.0", ""),
    ("listed.pnpm12", "v1.2.0", ""),
    ("ignoring.npm", "v2.0.0", ""),
    ("ignoring.pnpm10", "v2.0.0", ""),
    ("ignoring.yarn1", "v2.0.0", ""),
    ("ignoring.yarn4", "v2.0.0", ""),
    ("generating.npm", "v2.5.0", ""),
    ("bundling.npm", "v3.0.0", ""),
    ("member.npm", "member-v4.0.0", "packages/member/"),
    ("app.pnpm10", "@ours/app@5.0.0", "packages/app/"),
    ("app.pnpm12", "@ours/app@5.0.0", "packages/app/"),
    ("tool.yarn4", "@ours/tool/6.0.0", "packages/app/"),
    ("patched.npm12", "v7.0.0", ""),
    ("quick.bun", "@ours/quick@8.0.0", "packages/app/"),
];

/// Edits that return a copy.
impl Contents {
    fn of_npm(name: &str) -> Self {
        Self::read(&fixture(&format!("npm/{name}.tgz")))
    }

    fn of_npm_manifest(text: &str) -> Self {
        Self { top: "package/".into(), files: [(MANIFEST.into(), text.into())].into() }
    }

    fn with_file(&self, path: &str, content: &str) -> Self {
        let mut copy = self.clone();
        copy.write(path, content);
        copy
    }

    fn without_file(&self, path: &str) -> Self {
        let mut copy = self.clone();
        copy.files.remove(path).unwrap();
        copy
    }

    /// Edits the manifest as text without white space, which keeps the order of its keys.
    #[track_caller]
    fn with_json(&self, old: &str, new: &str) -> Self {
        let mut copy = self.with_file(MANIFEST, &self.text(MANIFEST).replace([' ', '\n'], ""));
        copy.replace(MANIFEST, old, new).unwrap();
        copy
    }

    /// Appends a member, whose name is stored as it is given.
    fn with_member(&self, name: &str, content: &str, adjust: impl FnOnce(&mut Header)) -> Input {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(EntryType::Regular);
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        adjust(&mut header);
        header.set_cksum();
        let mut members = self.tar();
        members.truncate(members.len() - 1024);
        let mut tar = tar::Builder::new(members);
        tar.append(&header, content.as_bytes()).unwrap();
        Input::Bytes { name: "edited".into(), content: tar.into_inner().unwrap().into() }
    }
}

fn bundle() -> PathBuf {
    fixture("npm/repo.bundle")
}

/// A bare clone `r` of the projects.
fn clone() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!("git clone -q --bare '{}' r", bundle().display()));
    scratch
}

/// Asserts which findings fail the run, by words in the code or the message of each.
#[track_caller]
fn fails_as(input: Input, words: &[&str]) {
    let report = check(&bundle(), input, |_| {});
    let failing = report.findings.iter().filter(|finding| finding.fails());
    let found = Vec::from_iter(failing.map(|it| format!("{} {}", it.code, it.message)));
    let is_match = |(failure, words): (&String, &&str)| failure.contains(*words);
    assert!(found.len() == words.len() && found.iter().zip(words).all(is_match), "{found:#?}");
}

#[track_caller]
fn fails(contents: Contents, words: &[&str]) {
    fails_as(contents.pack(), words);
}

#[test]
fn what_the_real_tools_pack_passes_with_no_flag() {
    let scratch = clone();
    for (name, tag, directory) in PACKAGES {
        let file = fixture(&format!("npm/{name}.tgz")).display().to_string();
        let run = scratch.run(&["source", "--repo", "r", "--format", "json", &file]).exits(0);
        let source = &run.json()["source"];
        assert_eq!(source["form"], "npm");
        assert_eq!(source["commit"], scratch.sh(&format!("git -C r rev-parse {tag}")));
        assert_eq!(source["path"], directory.trim_end_matches('/'));
    }
}

#[test]
fn one_harmful_edit_fails_and_is_pointed_at() {
    let keys = [
        ("scripts", "install"),
        ("scripts", "postinstall"),
        ("scripts", "prepare"),
        ("bin", "node"),
        ("directories", "bin"),
        ("dependencies", "evil"),
        ("dependencies", "@ours/core"),
        ("dependencies", "left"),
        ("optionalDependencies", "evil"),
        ("peerDependencies", "evil"),
        ("publishConfig", "main"),
        ("__proto__", "scripts"),
        ("browser", "./index.js"),
    ];
    let scratch = clone();
    let new_files = ["addon.gyp", "npm-shrinkwrap.json", "node_modules/a/index.js", "bin/sh"];
    assert_every_harm_is_found(&bundle(), &fixtures("npm", ".tgz"), 300, |package, choices| {
        let manifest: Value = serde_json::from_str(&package.text(MANIFEST)).unwrap();
        // The others are copied in, or are left out by some tool.
        let own = package.paths(|it| it != MANIFEST && it != "LICENSE" && !it.starts_with('.'));
        match choices.pick(&["change", "omit", "add", "version", "key", "key"])? {
            "change" => {
                let path = choices.pick(&own)?;
                package.write(&path, "evil");
                expect("changed-content", path)
            }
            "omit" => {
                let path = choices.pick(&own)?;
                package.files.remove(&path);
                expect("missing-file", path)
            }
            "add" => {
                let path =
                    choices.pick(&new_files).filter(|it| !package.files.contains_key(*it))?;
                package.write(path, "evil");
                expect("extra-file", path)
            }
            "version" => {
                let tag = PACKAGES
                    .iter()
                    .find(|it| it.1.ends_with(manifest["version"].as_str().unwrap()));
                let id = scratch.sh(&format!("git -C r rev-parse {}", tag.unwrap().1));
                let old = format!(r#""version":{}"#, manifest["version"]);
                *package =
                    package.with_json(&old, &format!(r#""version":"9.9.9","gitHead":"{id}""#));
                expect("wrong-version", "9.9.9")
            }
            _ => {
                let (section, key) = choices.pick(&keys)?;
                let (entry, start) = (format!(r#""{key}":"evil""#), format!(r#""{section}":"#));
                let (old, new) = match (&manifest[section], manifest[section].get(key)) {
                    (_, Some(old)) => (format!(r#""{key}":{old}"#), entry),
                    (Value::Object(_), _) => (format!("{start}{{"), format!("{start}{{{entry},")),
                    (Value::Null, _) => ("{".into(), format!("{{{start}{{{entry}}},")),
                    (old, _) => (format!("{start}{old}"), format!("{start}{{{entry}}}")),
                };
                *package = package.with_json(&old, &new);
                expect("changed-manifest", section)
            }
        }
    });
}

#[test]
fn a_manifest_is_read_as_javascript_reads_it() {
    let listed = Contents::of_npm("listed.npm");
    let edit = |old, new| listed.with_json(old, new);
    fails(edit("{", "\u{feff}{\r\n\t"), &[]);
    fails(edit(r#""main""#, r#""m\u0061in""#), &[]);
    fails(edit(r#""preinstall":"true","pre"#, r#""preinstall":"true","xpre"#), &["xpre"]);
    fails(edit(r#""preinstall":"true","#, ""), &["lacks scripts.preinstall"]);
    fails(edit("{", r#"{"scripts":{"install":"x"},"#), &["scripts more than once"]);
    fails(edit(r#""test""#, r#""test":"x","t\u0065st""#), &["scripts.test more than once"]);
    fails(edit("{", r#"{"gypfile":null,"#), &["gypfile"]);
    fails(edit("{", r#"{"gitHead":"main","#), &["gitHead"]);
    fails(
        edit(
            r#""node":"./index.js","default":"./lib/util.js""#,
            r#""default":"./lib/util.js","node":"./index.js""#,
        ),
        &["exports.. (order)"],
    );
    fails(
        edit(
            r#""node":"./lib/util.js","default":"./lib/util/index.js""#,
            r#""default":"./lib/util/index.js","node":"./lib/util.js""#,
        ),
        &["imports.#util (order)"],
    );
    let reserved = r#""main":{"$serde_json::private::RawValue":"\"index.js\""}"#;
    fails(edit(r#""main":"index.js""#, reserved), &["has main = "]);
}

#[test]
fn git_head_names_the_commit() {
    let (scratch, listed) = (clone(), Contents::of_npm("listed.npm"));
    let at = |tag: &str| {
        let id = scratch.sh(&format!("git -C r rev-parse {tag}"));
        listed.with_json("{", &format!(r#"{{"gitHead":"{id}","#))
    };
    fails(at("v1.2.0"), &[]);
    let report = check(&bundle(), at("v2.0.0").pack(), |it| it.revision = Some("v1.2.0".into()));
    assert_eq!(failures(&report), ["wrong-embedded-commit"]);
}

#[test]
fn a_workspace_gives_only_its_own_ranges_and_licence() {
    let app = Contents::of_npm("app.pnpm10");
    let edit = |old, new| app.with_json(old, new);
    // That is the version of a package of the same name, outside the workspace.
    fails(edit(r#":"0.3.1""#, r#":"0.0.1""#), &["dependencies.@ours/core"]);
    fails(edit(r#":"0.3.1""#, r#":"^0.3.1""#), &["dependencies.@ours/core"]);
    fails(edit("npm:@ours/core@", "npm:@evil/core@"), &["dependencies.alias"]);
    fails(edit(r#""2.10""#, r#""^1.3.0""#), &["optionalDependencies.right"]);
    // Half of `publishConfig`.
    fails(edit(r#""main":"lib/index.js""#, r#""main":"src/index.ts""#), &["has main = "]);
    fails(app.with_file("LICENSE.js", &app.text("LICENSE")), &["extra-file"]);
    let (scratch, path) = (clone(), "pnpm-workspace.yaml");
    scratch.sh(&format!("git -C r show @ours/app@5.0.0:{path} >copy"));
    let copy = std::fs::read_to_string(scratch.path("copy")).unwrap();
    fails(app.with_file(path, &copy), &["extra-file"]);
}

#[test]
fn a_package_does_not_set_its_own_rules() {
    let found = |contents: Contents| {
        BTreeSet::from_iter(failures(&check(&bundle(), contents.pack(), |_| {})))
    };
    // Without it `lib/util` is the directory. It also has `export-ignore`.
    let listed = Contents::of_npm("listed.npm").without_file("lib/util.js");
    fails(listed.clone(), &["missing-file"]);
    let narrowed = listed.with_json(r#""lib","#, r#""lib","!lib/util.js","#);
    assert!(found(narrowed).contains("missing-file lib/util.js"));
    let ignoring = Contents::of_npm("ignoring.npm").without_file("lib/a.js");
    assert!(found(ignoring.with_file(".npmignore", "lib")).contains("missing-file lib/a.js"));
}

#[test]
fn a_file_that_the_rules_leave_out_may_be_there_unless_that_runs_it() {
    let ignoring = Contents::of_npm("ignoring.npm");
    fails(ignoring.with_file("test/index.js", "// test/index.js\n"), &[]);
    fails(ignoring.with_file("binding.gyp", "// binding.gyp\n"), &["would build it on install"]);

    let unused = "node_modules/unused/index.js";
    let bundling = Contents::of_npm("bundling.npm").with_file(unused, &format!("// {unused}\n"));
    fails(bundling, &["would stand in for a dependency"]);
}

#[test]
fn members_that_npm_unpacks_in_its_own_way_fail() {
    let listed = Contents::of_npm("listed.npm");
    fails_as(listed.with_member("other/index.js", "evil", |_| {}), &["outside-top-directory"]);

    let (name, text) = ("package/lib/util.js", listed.text("lib/util.js"));
    let shorter = listed.without_file("lib/util.js");
    fails_as(shorter.with_member(name, &text, |_| {}), &[]);
    fails_as(shorter.with_member(&format!("./{name}"), &text, |_| {}), &["starts with `./`"]);
    fails_as(shorter.with_member(name, &text, |it| it.set_mode(0o755)), &["wrong-executable-bit"]);
    let sparse = shorter.with_member(name, &text, |header| {
        header.set_entry_type(EntryType::GNUSparse);
        let gnu = header.as_gnu_mut().unwrap();
        gnu.set_real_size(text.len() as u64);
        gnu.sparse[0].set_offset(0);
        gnu.sparse[0].set_length(text.len() as u64);
    });
    fails_as(sparse, &["is a sparse file"]);
    let linked = shorter.with_file("copy", &text).with_member(name, "", |header| {
        header.set_entry_type(EntryType::Link);
        header.set_link_name("package/copy").unwrap();
    });
    assert!(failures(&check(&bundle(), linked, |_| {})).contains(&"ambiguous-member".into()));
}

#[test]
fn an_empty_submodule_is_an_omission() {
    let manifest = json!({ "name": "a", "version": "1.0.0", "files": ["vendor"] }).to_string();
    for submodules in ["vendor", "vendor suite"] {
        let scratch = Scratch::new();
        scratch.write("r/package.json", &manifest).sh(&format!(
            "cd r; git init -q; git add .
            for path in {submodules}; do
                git update-index --add --cacheinfo 160000,$(printf %040d 1),$path
            done
            git commit -qm a; git tag v1.0.0"
        ));
        let report = check(&scratch.path("r"), Contents::of_npm_manifest(&manifest).pack(), |_| {});
        assert_eq!(failures(&report), ["missing-file vendor"], "{submodules}");
    }
}

#[test]
fn a_pattern_that_is_not_understood_excuses_nothing() {
    let manifest = json!({ "name": "a", "version": "1.0.0" }).to_string();
    let scratch = Scratch::new();
    scratch.write("r/package.json", &manifest);
    scratch.write("r/.npmignore", "a{1..3}\n+(b|c)\nlib\n!lib/*(x)d\ndoc/!(*.md)");
    scratch.sh("cd r; mkdir lib doc; touch a9 bd lib/d doc/e.md doc/e.png
        git init -q; git add .; git commit -qm a; git tag v1.0.0");
    let report = check(&scratch.path("r"), Contents::of_npm_manifest(&manifest).pack(), |_| {});
    let missing = ["a9", "bd", "doc/e.md", "lib/d"].map(|path| format!("missing-file {path}"));
    assert_eq!(failures(&report), missing);
}

#[test]
fn a_blobless_clone_fetches_only_rules() {
    let scratch = clone();
    scratch.sh("git -C r config uploadpack.allowFilter true");
    for name in ["ignoring.npm", "app.pnpm10"] {
        scratch.sh("rm -rf c; git clone -q --bare --filter=blob:none file://$PWD/r c");
        let file = fixture(&format!("npm/{name}.tgz"));
        let check = || scratch.report(&format!("source --repo c '{}'", file.display()));
        // What one manifest says can call for another.
        for _ in 0..3 {
            let run = check();
            if run.status != 0 {
                scratch.sh(&run.exits(3).fetch());
            }
        }
        check().exits(0);
        let fetched = "git -C c rev-list --all --objects --missing=allow-promisor | grep '[.]js$'";
        assert_eq!(scratch.try_sh(fetched).stdout, "");
    }
}

/// A package with nothing but its manifest lacks exactly what the real npm 11 would pack, unless that
/// is all that npm 12 packs. What npm 12 packs passes, and none of it can go.
/// `NPM_LAYOUTS` may name more that `layouts.py` has written.
#[test]
fn omissions_are_those_of_npm() {
    let path = std::env::var_os("NPM_LAYOUTS").map_or(fixture("npm/layouts.jsonl"), PathBuf::from);
    let text = std::fs::read_to_string(path).unwrap();
    let layouts: Vec<Value> = text.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let scratch = Scratch::new();
    for (number, layout) in layouts.iter().enumerate() {
        for (path, content) in layout["files"].as_object().unwrap() {
            scratch.write(format!("r/{number}/{path}"), content.as_str().unwrap());
        }
    }
    scratch.sh("cd r; git init -q; git add -Af; git commit -qm all");
    let mut wrong = Vec::new();
    for (number, layout) in layouts.iter().enumerate() {
        let missing_with = |paths: &BTreeSet<String>| {
            let text = |path: &str| layout["files"][path].as_str().unwrap();
            let mut package = Contents::of_npm_manifest(text(MANIFEST));
            paths.iter().for_each(|path| package.write(path, text(path)));
            let report = check(&scratch.path("r"), package.pack(), |options| {
                (options.revision, options.path) = (Some("main".into()), Some(number.to_string()));
            });
            let prefix = format!("missing-file {number}/");
            let failures = failures(&report);
            BTreeSet::from_iter(
                failures.iter().filter_map(|one| Some(one.strip_prefix(&prefix)?.to_owned())),
            )
        };
        let [by_11, by_12] = ["packed", "packed_by_12"].map(|key| {
            let paths = layout[key].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
            BTreeSet::from_iter(paths.filter(|path| *path != MANIFEST).map(String::from))
        });
        let mut subsets = vec![BTreeSet::new(), by_12.clone()];
        subsets.extend(by_12.iter().take(2).map(|path| &by_12 - &[path.clone()].into()));
        // On Linux alone, npm 12 minds the case in `files`. We never do, and so want more files.
        if layout["files"][MANIFEST].as_str().unwrap().contains("test") && by_11 != by_12 {
            subsets.retain(|held| *held != by_12);
        }
        for held in subsets {
            let expected = if held == by_12 { BTreeSet::new() } else { &by_11 - &held };
            let missing = missing_with(&held);
            if missing != expected {
                wrong.push(format!("{:?} with {held:?} in {layout}", &missing ^ &expected));
            }
        }
    }
    assert!(layouts.len() >= 100 && wrong.is_empty(), "{}", wrong.join("\n"));
}

/// A repository `r` with one commit, of `manifest` and of empty `files`.
fn project(manifest: &str, files: &str, tag: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("r/package.json", manifest);
    for path in files.split_whitespace() {
        scratch.write(format!("r/{path}"), "");
    }
    scratch.sh(&format!("cd r; git init -q; git add -Af; git commit -qm a; git tag {tag}"));
    scratch
}

#[test]
fn code_that_the_rules_leave_out_is_found_at_any_depth_and_in_any_mode() {
    let manifest = json!({ "name": "a", "version": "1.0.0", "files": [] }).to_string();
    let nested = "lib/node_modules/b/index.js";
    let scratch = project(&manifest, &format!("binding.gyp {nested}"), "v1.0.0");
    let run = |input| failures(&check(&scratch.path("r"), input, |_| {}));
    let bare = Contents::of_npm_manifest(&manifest);
    assert_eq!(run(bare.with_file(nested, "").pack()), [format!("extra-file {nested}")]);
    let executable = bare.with_member("package/binding.gyp", "", |it| it.set_mode(0o755));
    assert!(run(executable).contains(&"extra-file binding.gyp".into()));
}

#[test]
fn the_tag_of_another_package_proves_no_version() {
    let package = Contents::of_npm_manifest(r#"{"name":"lamp","version":"2.0.0"}"#);
    for (tag, expected) in [("lamp@2.0.0", ""), ("v2.0.0", ""), ("wick@2.0.0", "missing-commit")] {
        let scratch = project(r#"{"name":"lamp"}"#, "", tag);
        assert_eq!(failures(&check(&scratch.path("r"), package.pack(), |_| {})).concat(), expected);
    }
}

#[test]
fn a_lost_null_is_reported_as_lost() {
    let manifest = |exports| json!({ "name": "a", "version": "1.0.0", "exports": exports });
    let scratch = project(&manifest(json!({ "./b": null })).to_string(), "", "v1.0.0");
    let package = Contents::of_npm_manifest(&manifest(json!({})).to_string());
    let report = check(&scratch.path("r"), package.pack(), |_| {});
    assert!(report.findings[0].message.contains("lacks exports../b"), "{:?}", report.findings);
}

#[test]
fn a_manifest_that_only_javascript_reads_is_still_a_manifest() {
    let odd = Contents::of_npm("listed.npm").with_json("{", r#"{"a":"\ud800","#);
    let report = check(&bundle(), odd.pack(), |it| it.revision = Some("v1.2.0".into()));
    assert!(failures(&report).contains(&"changed-manifest package.json".into()));
}

#[test]
fn a_package_cannot_take_just_one_omission_from_npm_12() {
    let patched = Contents::of_npm("patched.npm12");
    let mixed = patched.with_file("lib/notes.md", "// lib/notes.md\n");
    assert_eq!(
        failures(&check(&bundle(), mixed.pack(), |_| {})),
        ["missing-file lib/draft.js", "missing-file patches/left.patch"]
    );
}

#[test]
fn a_catalog_of_bun_gives_only_its_own_range() {
    let quick = Contents::of_npm("quick.bun");
    fails(quick.with_json("^0.3.0", "^0.3.1"), &["dependencies.@ours/core"]);
}

#[test]
fn an_npmignore_may_be_the_commits_gitignore() {
    let manifest = json!({ "name": "a", "version": "1.0.0" }).to_string();
    let scratch = project(&manifest, ".gitignore", "v1.0.0");
    let with = |path, text| {
        let package = Contents::of_npm_manifest(&manifest).with_file(path, text);
        failures(&check(&scratch.path("r"), package.pack(), |_| {})).concat()
    };
    assert_eq!(with(".npmignore", ""), "");
    assert_eq!(with(".npmignore", "evil"), "extra-file .npmignore");
    assert_eq!(with("lib/.npmignore", ""), "extra-file lib/.npmignore");
}
