//! A version that only a tag proves: placeholders, and what each ecosystem reads in a tag.

use git_crosscheck::Input;

use super::python::{Project, append};
use super::{Contents, check, failures};
use crate::support::Scratch;

/// The failures of a package with the files `published`, against one commit of `committed` with
/// this `tag`. They are the same whether the commit is named or sought.
fn run(committed: &[(&str, String)], tag: &str, top: &str, published: &[(&str, String)]) -> String {
    let scratch = Scratch::new();
    for (path, text) in committed {
        scratch.write(format!("r/{path}"), text);
    }
    scratch.sh(&format!("cd r; git init -q; git add -A; git commit -qm a; git tag '{tag}'"));
    let files = published.iter().map(|(path, text)| (path.to_string(), text.clone().into_bytes()));
    let package = Contents { top: top.into(), files: files.collect() };
    let [named, sought] = [Some("main".to_owned()), None].map(|revision| {
        failures(&check(&scratch.path("r"), package.pack(), |options| options.revision = revision))
    });
    assert_eq!(named.is_empty(), sought.is_empty(), "{tag}: {named:?} {sought:?}");
    named.join(", ")
}

#[test]
fn the_tag_gives_the_version_of_an_npm_package_with_a_placeholder() {
    const WRONG: &str = "wrong-version package.json";
    let files = |version| [("package.json", format!(r#"{{"name":"lamp","version":"{version}"}}"#))];
    for (committed, tag, published, expected) in [
        ("0.0.0-development", "v2.1.0", "2.1.0", ""),
        ("0.0.0", "lamp@2.1.0-beta.1", "2.1.0-beta.1", ""),
        ("0.0.0", "v2.1.0", "2.1.1", WRONG),
        ("0.0.1", "v2.1.0", "2.1.0", WRONG),
        ("0.0.0", "wick@2.1.0", "2.1.0", WRONG),
        ("0.0.0", "v2.1.0-0", "2.1.0", WRONG),
        ("0.0.0", "v2.1.0-canary", "2.1.0", WRONG),
        ("0.0.0", "v2.1-canary", "2.1.0", WRONG),
        ("0.0.0", "v2.1.0-beta.1", "2.1.0-b.1", WRONG),
        // Here the manifest proves it, and the tag only leads there.
        ("2.1.0", "v2.1.0-npm", "2.1.0", ""),
    ] {
        assert_eq!(
            run(&files(committed), tag, "package/", &files(published)),
            expected,
            "{committed} {tag}"
        );
    }
}

#[test]
fn the_tag_gives_the_version_of_a_crate_with_a_placeholder() {
    let manifest = |version, needed| {
        format!(
            "[package]\nname = \"a\"\nversion = \"{version}\"\n[dependencies]\nb = \"{needed}\"\n"
        )
    };
    let committed = [("Cargo.toml", manifest("0.0.0", "0.0.0")), ("src/lib.rs", String::new())];
    let with = |tag, generated, original| {
        let published = [
            ("Cargo.toml", manifest("2.1.0", generated)),
            ("Cargo.toml.orig", manifest("2.1.0", original)),
            ("src/lib.rs", String::new()),
        ];
        run(&committed, tag, "a-2.1.0/", &published)
    };
    assert_eq!(with("v2.1.0", "0.0.0", "0.0.0"), "");
    assert_eq!(with("v2.0.0", "0.0.0", "0.0.0"), "wrong-version Cargo.toml");
    assert_eq!(with("v2.1.0", "2.1.0", "0.0.0"), "changed-manifest Cargo.toml");
    assert_eq!(with("v2.1.0", "0.0.0", "2.1.0"), "changed-manifest Cargo.toml");
}

fn sdist(committed: &str, tag: &str, published: &str, version: &str) -> String {
    let pyproject = |line| ("pyproject.toml", format!("[project]\nname = \"a\"\n{line}\n"));
    let module = ("a/__init__.py", String::new());
    let metadata = ("PKG-INFO", format!("Metadata-Version: 2.4\nName: a\nVersion: {version}\n"));
    run(
        &[pyproject(committed), module.clone()],
        tag,
        "a/",
        &[pyproject(published), module, metadata],
    )
}

/// Each verdict is that of `packaging.version.Version`.
#[test]
fn a_tag_is_read_as_pep_440_reads_it() {
    for (tag, version, is_same) in [
        ("v3.0.0-preview007", "3.0.0rc7", true),
        ("a-3.0c1", "3.0.0rc1", true),
        ("3.0-alpha", "3.0a0", true),
        ("v3.0-2", "3.0.post2", true),
        ("v3.0.rev2", "3.0-2", true),
        ("v3.0.dev", "3.0.dev0", true),
        ("v3.0.0-preview007", "3.0.0rc8", false),
        ("v3.0-2", "3.0.2", false),
        ("v3.0.2", "3.0-2", false),
        ("v3.0-0", "3.0", false),
        ("v1.2", "1!2", false),
    ] {
        let dynamic = r#"dynamic = ["version"]"#;
        let expected = if is_same { "" } else { "wrong-version PKG-INFO" };
        assert_eq!(sdist(dynamic, tag, dynamic, version), expected, "{tag} {version}");
    }
}

#[test]
fn only_the_tags_version_replaces_a_placeholder_in_pyproject_toml() {
    let with =
        |version| sdist("version = '0.0.0'", "v2.1", &format!("version = '{version}'"), "2.1");
    assert_eq!(with("2.1.0"), "");
    assert_eq!(with("2.2"), "changed-manifest pyproject.toml");
}

#[test]
fn a_module_may_get_the_version_and_nothing_else() {
    let (project, path) = (Project::new("dynamic"), "demo_dynamic/__init__.py");
    let changed = [format!("changed-content {path}")];
    for ending in [".gz", ".whl"] {
        for (old, new) in [
            ("1.2.3", "1.2.4"),
            ("1.2.3\"", "1.2.3\"; import os"),
            ("1.2.3", "1.2.3\" + __import__('os').name + \""),
            ("(1, 2, 3)", "(1, 2, 3, __import__('os'))"),
            ("__version__", "__path__"),
        ] {
            let failures = project.edited(ending, |files| files.replace(path, old, new).unwrap());
            assert_eq!(failures, changed, "{new}");
        }
        assert_eq!(project.edited(ending, |files| append(files, path, "\nimport os")), changed);
    }
    let no_placeholder = Project::after("dynamic", &format!("sed -i 1s/0.0.0/0.9.0/ {path}"));
    assert_eq!(no_placeholder.edited(".whl", |_| {}), changed);
    let stated = Project::after(
        "flit",
        "sed -i s/1.2.3/0.0.0/ demo_flit/__init__.py; sed -i 's/^dynamic.*/version = \"1.2.3\"/' pyproject.toml",
    );
    assert_eq!(stated.edited(".whl", |_| {}), ["changed-content demo_flit/__init__.py"]);
}

#[test]
fn versioneer_writes_the_tag_and_the_commit_and_nothing_else() {
    let project = Project::new("versioneer");
    let source = "src/demo_versioneer/_version.py";
    for (ending, path) in [(".gz", source), (".whl", "demo_versioneer/_version.py")] {
        let genuine = Input::Path(project.package(ending));
        assert_eq!(failures(&check(&project.scratch.path("r"), genuine, |_| {})), [""; 0]);
        for (old, new) in [
            ("\"1.2.3", "\"1.2.4"),
            ("revisionid\": \"", "revisionid\": \"0"),
            ("2023-", "2024-"),
            ("false", "true"),
            (") from", ")\nimport os # from"),
            ("(version_json)\n", "(version_json)\nimport os\n"),
        ] {
            let failures = project.edited(ending, |files| files.replace(path, old, new).unwrap());
            assert_eq!(failures, [format!("changed-content {source}")], "{new}");
        }
        let failures = project.edited(ending, |files| {
            files.write(&path.replace("_version.py", "cli.py"), files.text(path));
        });
        assert_eq!(failures, ["changed-content src/demo_versioneer/cli.py"]);
    }
}

/// As `uv version 2.1; uv build` leaves it.
#[test]
fn uv_may_fill_in_the_version_and_respell_a_marker() {
    let pyproject = |version, marker| {
        format!(
            "[build-system]\nbuild-backend = 'uv_build'\n[project]\nname = 'a'\nversion = '{version}'\ndependencies = [\"b; {marker}\"]\n"
        )
    };
    let with = |committed, written, original| {
        let module = ("src/a/__init__.py", String::new());
        let metadata =
            format!("Metadata-Version: 2.4\nName: a\nVersion: 2.1\nRequires-Dist: b ; {written}\n");
        let published = [
            ("pyproject.toml", pyproject("2.1", committed)),
            ("pyproject.toml.orig", pyproject(original, committed)),
            ("PKG-INFO", metadata),
            module.clone(),
        ];
        run(&[("pyproject.toml", pyproject("0.0.0", committed)), module], "v2.1", "a/", &published)
    };
    let (windows, win32) = ("platform_system == 'Windows'", "sys_platform == 'win32'");
    assert_eq!(with(windows, win32, "2.1"), "");
    assert_eq!(
        with("python_implementation == 'PyPy'", "platform_python_implementation == 'PyPy'", "2.1"),
        ""
    );
    assert_eq!(with(windows, "sys_platform == 'linux'", "2.1"), "changed-metadata PKG-INFO");
    assert_eq!(with(windows, win32, "2.2"), "extra-file pyproject.toml.orig");
}
