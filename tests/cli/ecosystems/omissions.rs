//! What a Python package may lack. `fixtures/packages/python/selection/make.sh` had each real
//! backend choose from one set of files.

use git_crosscheck::Input;

use super::python::{Project, rename, rewrite_record};
use super::{Contents, check, failures, fixture, fixtures};
use crate::support::Scratch;

#[test]
fn each_backend_ships_just_the_files_that_may_not_be_left_out() {
    for config in fixtures("python/selection/configs", "") {
        let name = config.file_name().unwrap().to_str().unwrap();
        let (scratch, script) = (Scratch::new(), fixture("python/selection/project.sh"));
        scratch.sh(&format!("mkdir r; cd r; bash '{}' {name}", script.display()));
        let run = |input| failures(&check(&scratch.path("r"), input, |_| {}));
        for package in fixtures(&format!("python/selection/dist/{name}"), "") {
            assert_eq!(run(Input::Path(package.clone())), [""; 0], "{package:?}");
            // Each of the project's files holds its own path.
            let mut contents = Contents::read(&package);
            let is_own = |path: &String| contents.files[path].starts_with(b"# ");
            let mut own = contents.paths(|path| !path.ends_with("__init__.py"));
            own.retain(is_own);
            // Older setuptools does not ship this one unasked.
            own.retain(|path| name != "cfg" || path != "tests/test_b.py");
            assert!(own.len() > 1, "{package:?}");
            let source =
                |path: &String| format!("missing-file {}", contents.text(path)[2..].trim());
            let mut expected = Vec::from_iter(own.iter().map(source));
            contents.files.retain(|path, _| !own.contains(path));
            rewrite_record(&mut contents);
            let mut found = run(contents.pack());
            found.sort();
            expected.sort();
            assert_eq!(found, expected, "{package:?}");
        }
    }
}

#[test]
fn an_unknown_backend_excuses_nothing() {
    let project = Project::after("flit", "sed -i s/flit_core.buildapi/rare/ pyproject.toml");
    let failures = project.edited(".whl", |_| {});
    assert!(failures.contains(&"unproven-omission tools/release.py".into()), "{failures:?}");
    assert!(!failures.contains(&"unproven-omission pyproject.toml".into()), "{failures:?}");
}

/// The failures of the wheel of `script`, where its `setup()` has these `arguments`.
fn with_arguments(arguments: &str, script: &str, edit: impl FnOnce(&mut Contents)) -> Vec<String> {
    let script = format!("sed -i 's/packages=find_packages()/{arguments}/' setup.py; {script}");
    Project::after("script", &script).edited(".whl", edit)
}

#[test]
fn data_that_only_code_chooses_is_unproven() {
    let run = |data: &str| {
        let arguments = format!("packages=find_packages(), package_data={data}");
        with_arguments(&arguments, "touch demo_script/blocked.txt", |_| {})
    };
    assert_eq!(run(r#"{"": ["*.json"]}"#), [""; 0]);
    assert_eq!(run(r#"{"": ["*.txt"]}"#), ["missing-file demo_script/blocked.txt"]);
    assert_eq!(run("data()"), ["unproven-omission demo_script/blocked.txt"]);
}

#[test]
fn a_wheel_has_just_the_packages_that_setup_py_names() {
    let run = |packages: &str, has_guard: bool| {
        with_arguments(
            &format!("packages={packages}"),
            "mkdir guard; touch guard/__init__.py",
            |wheel| {
                if has_guard {
                    wheel.write("guard/__init__.py", "");
                }
            },
        )
    };
    let own = r#"["demo_script", "demo_script.checks"]"#;
    assert_eq!(run(own, false), [""; 0]);
    assert_eq!(run(own, true), ["extra-file guard/__init__.py"]);
    assert_eq!(run("find_packages()", true), [""; 0]);
    assert_eq!(run("find_packages()", false), ["missing-file guard/__init__.py"]);
    assert_eq!(run("choose()", true), ["unproven-metadata setup.py"]);
    assert_eq!(run("choose()", false), ["unproven-omission guard/__init__.py"]);
}

#[test]
fn a_wheel_has_its_compiled_modules() {
    let built = with_arguments("packages=find_packages(), ext_modules=modules()", ":", |_| {});
    assert_eq!(built, ["unproven-omission setup.py"]);
    for (optional, expected) in [(false, "missing-file pyproject.toml"), (true, "")] {
        let script = format!(
            r#"printf '[[tool.setuptools.ext-modules]]\nname = "a.b"\noptional = {optional}\n' >pyproject.toml"#
        );
        assert_eq!(Project::after("script", &script).edited(".whl", |_| {}).concat(), expected);
    }
}

#[test]
fn an_sdist_of_maturin_has_what_cargo_lists() {
    for (rule, expected) in [
        (r#"include = ["{src,data}/**"]"#, "missing-file data/list.txt"),
        (r#"exclude = ["{tools,data}/**"]"#, ""),
    ] {
        let script =
            format!("mkdir data; touch data/list.txt; sed -i 's|^exclude.*|{rule}|' Cargo.toml");
        let failures = Project::after("maturin", &script).edited(".gz", |sdist| {
            sdist.replace("Cargo.toml", r#"exclude = ["tools"]"#, rule).unwrap();
        });
        assert_eq!(failures.concat(), expected);
    }
}

#[test]
fn the_lock_file_in_an_sdist_keeps_what_its_crates_need() {
    let failures = Project::new("workspace").edited(".gz", |sdist| {
        let text = sdist.text("Cargo.lock");
        let (before, after) = text.split_once("dependencies = [").unwrap();
        sdist.write("Cargo.lock", format!("{before}{}", after.split_once(']').unwrap().1));
    });
    assert_eq!(failures, ["changed-lock Cargo.lock"]);
}

#[test]
fn a_lone_package_that_code_chooses_spells_the_project() {
    let run = |name: &str| {
        let script = format!("mkdir -p $(dirname {name}); mv demo_script {name}");
        with_arguments("packages=choose()", &script, |wheel| {
            for path in wheel.paths(|path| path.starts_with("demo_script/")) {
                let content = wheel.files.remove(&path).unwrap();
                wheel.write(&path.replacen("demo_script", name, 1), content);
            }
        })
    };
    assert_eq!(run("demo/script"), [""; 0]);
    for wrong in ["yaml", "demo", "script", "demo/other"] {
        assert_eq!(run(wrong), ["unproven-metadata setup.py"], "{wrong}");
    }
}

#[test]
fn code_that_is_listed_as_data_is_not_simply_left_out() {
    let run = |includes_data: &str| {
        let arguments = format!("packages=find_packages(), include_package_data={includes_data}");
        let script = "echo graft demo_script >MANIFEST.in; cd demo_script; mkdir more tests
            touch kernel.c more/auth.py tests/a.py; cd ..";
        with_arguments(&arguments, script, |_| {})
    };
    assert_eq!(run("False"), [""; 0]);
    let lacking =
        ["kernel.c", "more/auth.py"].map(|path| format!("unproven-omission demo_script/{path}"));
    let mut found = run("True");
    found.sort();
    assert_eq!(found, lacking);
}

#[test]
fn a_committed_library_stands_for_no_compiled_module() {
    let (arguments, path) =
        ("packages=find_packages(), ext_modules=modules()", "demo_script/a.dll");
    let found =
        with_arguments(arguments, &format!("printf MZ >{path}"), |wheel| wheel.write(path, "MZ"));
    assert_eq!(found, ["unproven-omission setup.py"]);
}

#[test]
fn setuptools_ships_no_hidden_module() {
    assert_eq!(
        with_arguments("packages=find_packages()", "touch demo_script/.conf.py", |_| {}),
        [""; 0]
    );
}

#[test]
fn a_wildcard_in_package_data_takes_no_hidden_file() {
    let arguments = r#"packages=find_packages(), package_data={"": ["*.txt"]}"#;
    assert_eq!(with_arguments(arguments, "touch demo_script/.notes.txt", |_| {}), [""; 0]);
}

#[test]
fn a_module_that_setuptools_discovers_may_not_be_left_out() {
    let failures =
        with_arguments("zip_safe=False", "rm -r demo_script; touch demo_script.py", |wheel| {
            wheel.files.retain(|path, _| !path.starts_with("demo_script/"));
        });
    assert_eq!(failures, ["missing-file demo_script.py"]);
}

#[test]
fn a_list_of_modules_turns_discovery_off() {
    let failures = with_arguments(r#"py_modules=["demo_script.cli"]"#, ":", |wheel| {
        wheel.files.retain(|path, _| !path.starts_with("demo_script/checks/"));
    });
    assert_eq!(failures, [""; 0]);
}

#[test]
fn a_quote_in_a_docstring_hides_no_argument() {
    let script = r#"sed -i '1i """A 5" lamp."""' setup.py; mkdir guard; touch guard/__init__.py"#;
    let failures = with_arguments("packages=find_packages()", script, |_| {});
    assert_eq!(failures, ["missing-file guard/__init__.py"]);
}

#[test]
fn a_wheel_of_maturin_lacks_what_git_ignores() {
    let lacks_it = |ignored: &str| {
        let script = format!(
            "sed -i s/flit_core.buildapi/maturin/ pyproject.toml; echo '{ignored}' >.gitignore
            touch demo_flit/notes.log; git init -q; git add -f demo_flit"
        );
        let failures = Project::after("flit", &script).edited(".whl", |_| {});
        failures.contains(&"missing-file demo_flit/notes.log".into())
    };
    assert!(lacks_it("*.tmp"));
    assert!(!lacks_it("*.log"));
}

/// Whether pdm packs anything of it depends on the checkout, and no package needs it.
#[test]
fn a_submodule_in_the_rest_of_a_namespace_is_unproven() {
    let table =
        "[tool.pdm.build]\nincludes = [\"src/ns/own\"]\nsource-includes = [\"src/ns/other\"]\n";
    let script = format!(
        "printf '%s' '{table}' >>pyproject.toml; mkdir src/ns; mv src/demo_pdm src/ns/own
        git init -q src/ns/other; git -C src/ns/other commit -qm A --allow-empty"
    );
    let failures = Project::after("pdm", &script).edited(".gz", |sdist| {
        sdist.files.remove("src/demo_pdm/_version.py");
        rename(sdist, "src/demo_pdm/", "src/ns/own/");
        sdist.write("pyproject.toml", sdist.text("pyproject.toml") + table);
    });
    assert_eq!(failures, ["unproven-omission src/ns/other"]);
}

#[test]
fn hatchling_can_pass_over_whole_directories() {
    let lacks_it = |settings: &str| {
        let script = format!(
            r#"mkdir src/demo_hatch/more; touch src/demo_hatch/more/a.json
            printf '[build]\nexclude = [{settings}\n' >hatch.toml"#
        );
        let failures = Project::after("hatch", &script).edited(".whl", |_| {});
        failures.contains(&"missing-file src/demo_hatch/more/a.json".into())
    };
    assert!(lacks_it(r#""more", "!a.json"]"#));
    assert!(!lacks_it(r#""more", "!a.json"]\nskip-excluded-dirs = true"#));
    assert!(!lacks_it(r"]\nonly-packages = true"));
}

#[test]
fn a_link_that_poetry_ships_elsewhere_is_no_mismatch() {
    let project = Project::after("poetry", "ln -s ../LICENSE demo_poetry/terms");
    assert_eq!(project.edited(".whl", |_| {}), ["unproven-omission demo_poetry/terms"]);
}

#[test]
fn pdm_ships_its_wheel_data() {
    let script = r#"mkdir man; echo text >man/a.1
        printf '[tool.pdm.build.wheel-data]\ndata = ["man/*"]\n' >>pyproject.toml"#;
    let project = Project::after("pdm", script);
    assert_eq!(project.edited(".whl", |_| {}), ["missing-file man/a.1"]);
    let whole =
        project.edited(".whl", |wheel| wheel.write("demo_pdm-1.2.3.data/data/a.1", "text\n"));
    assert_eq!(whole, [""; 0]);
}

#[test]
fn uv_ships_no_stranger_beside_the_projects_own_namespace() {
    let script = r"sed -i s/flit_core.buildapi/uv_build/ pyproject.toml
        printf '[tool.uv.build-backend]\nnamespace = true\n' >>pyproject.toml
        mkdir -p src/yaml; touch src/yaml/__init__.py; [ ! -d demo_flit ] || mv demo_flit src";
    let project = Project::after("flit", script);
    let about_yaml = |edit: fn(&mut Contents)| {
        project
            .edited(".whl", edit)
            .into_iter()
            .filter(|one| one.contains("yaml"))
            .collect::<Vec<_>>()
    };
    assert_eq!(about_yaml(|_| {}), [""; 0]);
    let with_it = about_yaml(|wheel| wheel.write("yaml/__init__.py", ""));
    assert_eq!(with_it, ["extra-file yaml/__init__.py"]);
}

#[test]
fn an_sdist_of_maturin_has_each_crate_that_it_needs_by_path() {
    let table = "[build-dependencies.u]\npath = \"u\"\n";
    let script = format!(
        r#"printf '%s' '{table}' >>Cargo.toml; mkdir -p u/src; touch u/src/lib.rs
        printf '[package]\nname = "u"\nversion = "1.0.0"\n' >u/Cargo.toml"#
    );
    let mut failures = Project::after("maturin", &script).edited(".gz", |sdist| {
        sdist.write("Cargo.toml", sdist.text("Cargo.toml") + table);
    });
    failures.sort();
    assert_eq!(failures, ["missing-file u/Cargo.toml", "missing-file u/src/lib.rs"]);
}
