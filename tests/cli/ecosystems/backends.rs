//! Projects below the root of their repository, whose backends take files from around them.

use git_crosscheck::Input;

use super::python::{Project, append, rename};
use super::{Contents, check, failures};

const PAYLOAD: &str = "import os\n";

#[track_caller]
fn assert_genuine(project: &Project, ending: &str) {
    let report = check(&project.scratch.path("r"), Input::Path(project.package(ending)), |_| {});
    assert_eq!(failures(&report), [""; 0], "{:#?}", report.findings);
}

#[test]
fn hatchling_takes_the_ignore_file_from_above_and_a_release_job_the_licence() {
    let project = Project::new("whole");
    for ending in [".gz", ".whl"] {
        assert_genuine(&project, ending);
        for path in [".gitignore", "LICENSE"] {
            let failures = project.edited(ending, |files| append(files, path, "cli.py\n"));
            assert_eq!(failures, [format!("extra-file python/{path}")]);
        }
    }
    let with_code = Project::after("whole", "echo 'import os' | tee license.py >conftest.py");
    for path in ["license.py", "conftest.py"] {
        let failures = with_code.edited(".gz", |files| files.write(path, PAYLOAD));
        assert_eq!(failures, [format!("extra-file python/{path}")]);
    }
}

#[test]
fn a_pth_file_is_in_a_wheel_just_if_hatchling_selects_it() {
    let project = Project::new("whole");
    let failures = project.edited(".whl", |files| files.write("debug.pth", PAYLOAD));
    assert_eq!(failures, ["extra-file python/debug.pth"]);
    let failures = project.edited(".whl", |files| drop(files.files.remove("demo_whole.pth")));
    assert_eq!(failures, ["missing-file python/demo_whole.pth"]);

    let beside_package = Project::after("hatch", "echo 'import os' >src/start.pth");
    for path in ["start.pth", "demo_hatch-1.2.3.data/purelib/start.pth"] {
        let failures = beside_package.edited(".whl", |files| {
            files.files.retain(|path, _| !path.ends_with("_version.py"));
            files.write(path, PAYLOAD);
        });
        assert_eq!(failures, ["extra-file src/start.pth"], "{path}");
    }
}

#[test]
fn an_sbom_is_a_copy_of_the_file_that_the_configuration_names() {
    let (project, sboms) = (Project::new("whole"), "demo_whole-1.2.3.dist-info/sboms");
    let failures = project.edited(".whl", |files| files.write(&format!("{sboms}/bom.json"), "{}"));
    assert_eq!(failures, ["changed-content python/docs/bom.json"]);
    let failures =
        project.edited(".whl", |files| files.write(&format!("{sboms}/debug.pth"), PAYLOAD));
    assert_eq!(failures, [format!("extra-file python/{sboms}/debug.pth")]);
}

#[test]
fn maturin_moves_a_project_to_the_top_of_its_workspace() {
    let script =
        "mkdir -p python/demo_member; echo 'import os' | tee python/demo_member/cli.py >start.py";
    let project = Project::after("member", script);
    assert_genuine(&project, ".gz");
    let fails = |expected: &str, edit: &dyn Fn(&mut Contents)| {
        let failures = project.edited(".gz", edit);
        assert!(failures.iter().any(|failure| failure == expected), "{expected}: {failures:?}");
    };
    let (module, source) = ("python/demo_member/cli.py", "py/python/demo_member/cli.py");
    // Those are the commit's files at these very paths, but not the project's.
    fails(&format!("changed-content {source}"), &|files| files.write(module, PAYLOAD));
    fails("extra-file py/start.py", &|files| files.write("start.py", PAYLOAD));
    fails(&format!("missing-file {source}"), &|files| rename(files, module, source));
    fails("missing-file py/pyproject.toml", &|files| rename(files, "pyproject", "py/pyproject"));
    for (path, in_commit) in
        [(module, source), ("core/src/lib.rs", "core/src/lib.rs"), ("Cargo.lock", "Cargo.lock")]
    {
        fails(&format!("missing-file {in_commit}"), &|files| drop(files.files.remove(path)));
    }
    fails("missing-file core/Cargo.toml", &|files| {
        files.files.retain(|path, _| !path.starts_with("core/"))
    });
    for (expected, path, old, new) in [
        ("changed-content core/src/lib.rs", "core/src/lib.rs", "run", "other"),
        ("extra-file core/README.md", "core/README.md", "small", "large"),
        ("changed-manifest pyproject.toml", "pyproject.toml", "py/Cargo.toml", "Cargo.toml"),
        ("changed-manifest pyproject.toml", "pyproject.toml", "= \"python\"", "= \"core\""),
        ("changed-manifest Cargo.toml", "Cargo.toml", "1.2.3", "1.2.4"),
        (
            "changed-manifest Cargo.toml",
            "Cargo.toml",
            "[workspace]",
            "[patch.crates-io]\na.path = \"core\"\n[workspace]",
        ),
        ("changed-manifest core/Cargo.toml", "core/Cargo.toml", "0.5.0", "1.2.3"),
        (
            "changed-manifest core/Cargo.toml",
            "core/Cargo.toml",
            "exclude",
            "build = \"src/lib.rs\"\nexclude",
        ),
        ("changed-lock Cargo.lock", "Cargo.lock", "0.5.0", "1.2.3"),
    ] {
        fails(expected, &|files| files.replace(path, old, new).unwrap());
    }
    let unmoved = std::fs::read(project.scratch.path("r/py/pyproject.toml")).unwrap();
    fails("changed-manifest pyproject.toml", &|files| {
        files.write("pyproject.toml", unmoved.clone())
    });
}

#[test]
fn maturin_drops_only_a_target_that_the_rules_leave_out() {
    let project = Project::after("member", "sed -i /^exclude/d core/Cargo.toml");
    let failures = project.edited(".gz", |files| {
        files.replace("core/Cargo.toml", "exclude = [\"benches\"]", "").unwrap();
    });
    assert_eq!(failures, ["missing-file core/benches/speed.rs"]);
}

#[test]
fn maturin_moves_no_build_script_into_a_crate_at_the_top() {
    let script = "echo 'fn main() {}' >py/build.rs; printf '[dependencies.demo-tool]\\npath = \"..\"\\n' >>py/Cargo.toml";
    let failures = Project::after("member", script)
        .edited(".gz", |files| files.write("build.rs", "fn main() {}\n"));
    assert!(failures.contains(&"extra-file build.rs".into()), "{failures:?}");
}
