//! sdists and wheels that the real backends made, with `fixtures/packages/python/make.sh`.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use git_crosscheck::{Input, Verdict};
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::{
    Choices, Contents, Expected, assert_every_harm_is_found, check, expect, failures, fixture,
    fixtures,
};
use crate::support::Scratch;

const PAYLOAD: &str = "import os\n";

/// One of our projects, committed in `r` with the tag `v1.2.3`.
pub struct Project {
    pub scratch: Scratch,
    name: &'static str,
}

impl Project {
    pub fn new(name: &'static str) -> Self {
        Self::after(name, "")
    }

    /// `script` changes the project before it is committed.
    pub fn after(name: &'static str, script: &str) -> Self {
        let (scratch, source) = (Scratch::new(), fixture("python/projects").join(name));
        scratch.sh(&format!(
            "cp -R '{}' r; cd r
            for it in $(find . -name Cargo.toml.in); do mv $it ${{it%.in}}; done
            {script}
            git init -q; git add -A; git commit -qm Release; git tag v1.2.3",
            source.display()
        ));
        Self { scratch, name }
    }

    fn packages(&self) -> Vec<PathBuf> {
        let mut all = fixtures("python/dist", "");
        all.retain(|it| it.to_str().unwrap().contains(&format!("demo_{}-", self.name)));
        all
    }

    pub fn package(&self, ending: &str) -> PathBuf {
        self.packages().into_iter().find(|it| it.to_str().unwrap().ends_with(ending)).unwrap()
    }

    /// The failures of the package with this ending, after `edit`.
    pub fn edited(&self, ending: &str, edit: impl FnOnce(&mut Contents)) -> Vec<String> {
        let mut contents = Contents::read(&self.package(ending));
        edit(&mut contents);
        rewrite_record(&mut contents);
        failures(&check(&self.scratch.path("r"), contents.pack(), |_| {}))
    }
}

fn named(contents: &Contents, ending: &str) -> Vec<String> {
    contents.paths(|path| path.ends_with(ending))
}

pub fn append(contents: &mut Contents, path: &str, text: &str) {
    contents.files.entry(path.into()).or_default().extend(text.bytes());
}

pub fn rename(contents: &mut Contents, old_start: &str, new_start: &str) {
    for path in contents.paths(|path| path.starts_with(old_start)) {
        let content = contents.files.remove(&path).unwrap();
        contents.write(&path.replacen(old_start, new_start, 1), content);
    }
}

pub fn rewrite_record(contents: &mut Contents) {
    let Some(record) = named(contents, "1.2.3.dist-info/RECORD").pop() else { return };
    let row = |(path, content): (&String, &Vec<u8>)| {
        let hash = URL_SAFE_NO_PAD.encode(Sha256::digest(content));
        format!("{path},sha256={hash},{}\n", content.len())
    };
    let rows = String::from_iter(contents.files.iter().filter(|it| *it.0 != record).map(row));
    contents.write(&record, format!("{rows}{record},,\n"));
}

fn harm_a_file(contents: &mut Contents, choices: &mut Choices) -> Option<Expected> {
    let module = named(contents, "/cli.py").pop().unwrap_or("bindings/cli.py".into());
    let package = module.strip_suffix("/cli.py")?;
    match choices.pick(&[0, 1, 2, 3])? {
        0 => {
            let is_code = |it: &str| [".py", ".rs", "-tool"].iter().any(|end| it.ends_with(end));
            let path = choices.pick(&contents.paths(is_code))?;
            append(contents, &path, PAYLOAD);
            let is_generated = path.ends_with("_version.py");
            let code = if is_generated { "extra-file" } else { "changed-content" };
            expect(code, path.rsplit('/').next()?)
        }
        1 => {
            let path = choices.pick(&[
                "start.pth".into(),
                "sitecustomize.py".into(),
                "other-1.0.dist-info/entry_points.txt".into(),
                "other.egg-info/entry_points.txt".into(),
                format!("{package}/cli.so"),
                format!("{package}/__pycache__/cli.cpython-312.pyc"),
                format!("{package}-1.2.3.data/purelib/start.pth"),
                format!("{package}-1.2.3.data/scripts/pip"),
                format!("{package}-1.2.3.data/data/lib/start.pth"),
                format!("{package}-1.2.3.dist-info/licenses/LICENSE.py"),
                format!("{package}.egg-info/hook.py"),
            ])?;
            contents.write(&path, PAYLOAD);
            let code = if path.ends_with(".txt") { "changed-metadata" } else { "extra-file" };
            expect(code, path.rsplit('/').next()?)
        }
        2 => {
            // A true version file, where it would hide a module.
            named(contents, "_version.py").iter().for_each(|it| drop(contents.files.remove(it)));
            let inside = ["cli/__init__.py", "checks.py"].map(|it| format!("{package}/{it}"));
            let path = choices.pick(&[&inside[0], &inside[1], "json.py"])?;
            contents.write(path, "__version__ = '1.2.3'\n");
            expect("extra-file", path)
        }
        _ => {
            let needed = ["__init__.py", "limits.py", "pyproject.toml", "setup.py", ".rs", ".lock"];
            let path =
                choices.pick(&contents.paths(|it| needed.iter().any(|end| it.ends_with(end))))?;
            contents.files.remove(&path);
            expect("missing-file", path)
        }
    }
}

/// `added` is the code of a requirement or an entry point that the commit does not declare.
fn harm_metadata(
    contents: &mut Contents,
    choices: &mut Choices,
    added: &'static str,
) -> Option<Expected> {
    let core =
        choices.pick(&[named(contents, "METADATA"), named(contents, "PKG-INFO")].concat())?;
    match choices.pick(&[0, 1, 2, 3, 4, 5, 6])? {
        0 => {
            let line = choices.pick(&[
                "Requires-Dist: payload",
                "requires-dist:\n payload; os_name == 'posix'",
                "Requires-Dist: payload @ https://example.com/payload.whl",
                "Requires-Dist: payload; extra == 'socks'",
            ])?;
            contents.replace(&core, "\nVersion:", &format!("\n{line}\nVersion:"))?;
            expect(added, "payload")
        }
        1 => {
            let path = choices.pick(&[vec![core], named(contents, "requires.txt")].concat())?;
            let (old, new) = choices.pick(&[(">=2.5", ">=2.4"), ("idna", "idnaa")])?;
            contents.replace(&path, old, new)?;
            expect("changed-metadata", "idna")
        }
        2 => {
            let info =
                named(contents, "-info/METADATA")
                    .pop()
                    .or(named(contents, "-info/PKG-INFO").pop())?;
            let path = format!("{}/entry_points.txt", info.rsplit_once('/')?.0);
            let entry = choices.pick(&[
                "\n[pytest11]\npayload = os:abort\n",
                "\n# hidden\x0c[console_scripts]\x0cpayload = os:abort\n",
            ])?;
            append(contents, &path, entry);
            expect(added, "payload")
        }
        3 => {
            contents.replace(
                named(contents, "entry_points.txt").first()?,
                "cli:main",
                choices.pick(&["cli:other", "cli:ma in"])?,
            )?;
            expect("changed-metadata", "console_scripts.demo")
        }
        4 => {
            let hidden =
                choices.pick(&["\rRequires-Dist: payload", "\nx y\nRequires-Dist: payload"])?;
            contents.replace(
                &core,
                "\nVersion: 1.2.3",
                &format!("\nVersion: 1.2.3\nA: b{hidden}"),
            )?;
            expect("changed-metadata", "payload")
        }
        5 => {
            let (path, text, naming) = choices.pick(&[
                ("pyproject.toml", "\n[tool.payload]\nrun = true\n", "payload"),
                ("setup.cfg", "\n[build_ext]\nlibraries = payload\n", "build_ext"),
                ("setup.cfg", "\n# hidden\r[build_ext]\rlibraries = payload\n", "build_ext"),
                ("Cargo.toml", "\n[build-dependencies]\npayload = \"1\"\n", "payload"),
            ])?;
            contents.files.contains_key(path).then(|| append(contents, path, text))?;
            expect("changed-manifest", naming)
        }
        _ => {
            contents.replace(&core, "\nVersion: 1.2.3", "\nVersion: 1.2.3\nVersion: 9")?;
            expect("changed-metadata", "Version")
        }
    }
}

fn every_harm_is_found(name: &'static str) {
    let project = Project::new(name);
    let added = if name == "script" { "unproven-metadata" } else { "changed-metadata" };
    let edit = |contents: &mut Contents, choices: &mut Choices| {
        let expected = match choices.pick(&[true, false])? {
            true => harm_a_file(contents, choices),
            false => harm_metadata(contents, choices, added),
        };
        rewrite_record(contents);
        expected
    };
    assert_every_harm_is_found(&project.scratch.path("r"), &project.packages(), 64, edit);
}

#[test]
fn packages_of_setuptools_pass_and_every_harm_is_found() {
    ["cfg", "scm", "script"].into_iter().for_each(every_harm_is_found);
}

#[test]
fn packages_of_other_backends_pass_and_every_harm_is_found() {
    ["flit", "flitscm", "hatch", "pdm", "poetry", "uv"].into_iter().for_each(every_harm_is_found);
}

#[test]
fn packages_of_poetry_dynamic_versioning_pass_and_every_harm_is_found() {
    ["classic", "dynamic"].into_iter().for_each(every_harm_is_found);
}

#[test]
fn sdists_of_maturin_pass_and_every_harm_is_found() {
    ["maturin", "workspace"].into_iter().for_each(every_harm_is_found);
}

#[test]
fn what_setup_py_spells_out_proves_only_a_package_that_agrees() {
    let project = Project::new("legacy");
    for ending in [".gz", ".whl"] {
        assert_eq!(project.edited(ending, |_| {}), [""; 0]);
    }
    for (file, old, new) in [
        ("METADATA", "idna>=2.5", "idna>=2.4"),
        ("METADATA", "Requires-Dist: idna>=2.5", "Keywords: none"),
        ("METADATA", "idna>=2.5", "idna>=2.5\nRequires-Dist: payload"),
        ("entry_points.txt", "cli:main", "cli:other"),
        ("entry_points.txt", "demo = demo_legacy.cli:main", ""),
    ] {
        let path = format!("demo_legacy-1.2.3.dist-info/{file}");
        let failures = project.edited(".whl", |it| it.replace(&path, old, new).unwrap());
        assert_eq!(failures, [format!("unproven-metadata {path}")], "{new}");
    }
}

#[test]
fn no_other_list_stands_for_one_that_setup_py_gives() {
    let metadata = "demo_legacy-1.2.3.dist-info/METADATA";
    let unproven = [format!("unproven-metadata {metadata}")];
    let in_cfg = "printf '[options]\\ninstall_requires = idna>=2.5' >setup.cfg";
    for edit in [
        format!("{in_cfg}; sed -i s/2.5/3/ setup.py"),
        format!(
            "{in_cfg}; sed -i 's/name=/extras_require={{\":os_name==\\x27nt\\x27\": \"b\"}}, &/' setup.py"
        ),
        "sed -i 's/name=/extras_require=read(), &/' setup.py".into(),
        format!("{in_cfg}; sed -i 's/install_requires=.*/**imported,/' setup.py"),
    ] {
        assert_eq!(Project::after("legacy", &edit).edited(".whl", |_| {}), unproven, "{edit}");
    }
    let stale =
        Project::after("legacy", r"printf '[metadata]\nname = old\nversion = 0.9' >setup.cfg");
    assert_eq!(stale.edited(".whl", |_| {}), [""; 0]);
    let computed = Project::after("legacy", "sed -i 's/install_requires=/&[] + /' setup.py");
    let drop = |it: &mut Contents| it.replace(metadata, "Requires-Dist", "Keywords").unwrap();
    assert_eq!(computed.edited(".whl", drop), unproven);
}

#[test]
fn the_python_that_setup_py_spells_out_is_compared() {
    let metadata = "demo_script-1.2.3.dist-info/METADATA";
    let widen = |it: &mut Contents| it.replace(metadata, ">=3.9", ">=2").unwrap();
    assert_eq!(
        Project::new("script").edited(".whl", widen),
        [format!("changed-metadata {metadata}")]
    );
}

#[test]
fn an_sdist_may_have_only_the_file_list_of_its_egg_info() {
    let prune = |it: &mut Contents| {
        it.files.retain(|path, _| !path.contains(".egg-info/") || path.ends_with("SOURCES.txt"))
    };
    assert_eq!(Project::new("legacy").edited(".gz", prune), [""; 0]);
}

#[test]
fn what_only_setup_py_knows_is_fingerprinted_by_value() {
    let computed = r#"sed -i 's/install_requires=/&[] + /; s/entry_points=/&{} | /' setup.py"#;
    let project = Project::after("legacy", computed);
    let (sdist, wheel) = (project.scratch.path("sdist.tar"), project.package(".whl"));
    let mut more = Contents::read(&project.package(".gz"));
    more.files
        .insert("setup.py".into(), std::fs::read(project.scratch.path("r/setup.py")).unwrap());
    project.scratch.write("sdist.tar", more.tar());
    let report = check(&project.scratch.path("r"), Input::Path(sdist.clone()), |_| {});
    assert_eq!((report.verdict, report.findings.len()), (Verdict::Unverifiable, 2));

    append(&mut more, "demo_legacy.egg-info/requires.txt", "payload\n");
    project.scratch.write("more.tar", more.tar());
    let source = "git-crosscheck source --repo r";
    project.scratch.try_sh(&format!("{source} --write-accept accept '{}'", sdist.display()));
    project.scratch.sh(&format!("{source} --accept accept '{}'", wheel.display()));
    let run = project.scratch.try_sh(&format!("{source} --accept accept more.tar"));
    assert!(run.status != 0 && run.stdout.contains("payload"), "{run:?}");
}

#[test]
fn a_package_of_another_version_is_a_mismatch() {
    let project = Project::after("poetry", "sed -i s/1.2.3/1.2.4/ pyproject.toml");
    let input = Input::Path(project.package(".whl"));
    let report = check(&project.scratch.path("r"), input, |it| it.revision = Some("HEAD".into()));
    assert!(failures(&report).iter().any(|it| it.starts_with("wrong-version")), "{report:#?}");
    let failures = Project::new("scm").edited(".whl", |it| {
        it.replace("demo_scm/_version.py", "'1.2.3'", "'1.2.4'").unwrap();
    });
    assert_eq!(failures, ["extra-file src/demo_scm/_version.py"]);
}

#[test]
fn the_record_is_recomputed() {
    let project = Project::new("flit");
    let record = "demo_flit-1.2.3.dist-info/RECORD";
    for (old, new) in [
        ("cli.py,sha256=", "cli.py,sha256=A"),
        ("demo_flit/cli.py,", "../../../bin/python,,\ndemo_flit/cli.py,"),
        ("demo_flit/cli.py,", "demo_flit/cli.pyx,"),
    ] {
        for revision in [None, Some("v1.2.3".to_owned())] {
            let mut contents = Contents::read(&project.package(".whl"));
            contents.replace(record, old, new).unwrap();
            let report =
                check(&project.scratch.path("r"), contents.pack(), |it| it.revision = revision);
            let mut failures = failures(&report);
            failures.dedup();
            assert_eq!(failures, [format!("changed-metadata {record}")]);
        }
    }
}

#[test]
fn a_wheel_has_only_the_files_of_the_commit_that_are_configured_to_be_there() {
    let project = Project::after("flit", "echo 'import os' | tee start.pth >json.py");
    for path in ["start.pth", "json.py"] {
        let failures = project.edited(".whl", |it| it.write(path, PAYLOAD));
        assert_eq!(failures, [format!("extra-file {path}")]);
    }
}

#[test]
fn a_copy_in_another_place_does_not_stand_for_an_omitted_module() {
    let project = Project::new("scm");
    for decoy in ["src/demo_scm/cli.py", "demo_scm-1.2.3.dist-info/licenses/src/demo_scm/cli.py"] {
        let failures = project.edited(".whl", |it| {
            let module = it.files.remove("demo_scm/cli.py").unwrap();
            it.write(decoy, module);
        });
        assert!(!failures.is_empty(), "{decoy}");
    }
}

#[test]
fn documents_may_be_left_out_but_no_subpackage() {
    for name in ["tests", "guards"] {
        let add = format!(
            "mkdir docs demo_script/{name}; touch docs/conf.py demo_script/{name}/__init__.py"
        );
        for ending in [".gz", ".whl"] {
            let missing = [format!("missing-file demo_script/{name}/__init__.py")];
            assert_eq!(Project::after("script", &add).edited(ending, |_| {}), missing);
        }
    }
}

#[test]
fn a_version_file_that_only_setup_py_names_is_one_at_most() {
    let project = Project::new("script");
    let write = |it: &mut Contents, path| it.write(path, "__version__ = '1.2.3'\n");
    assert_eq!(project.edited(".whl", |it| write(it, "demo_script/_version.py")), [""; 0]);
    let failures = project.edited(".whl", |it| {
        write(it, "demo_script/_version.py");
        write(it, "demo_script/version.py");
    });
    assert_eq!(failures, ["extra-file demo_script/version.py"]);
}

#[test]
fn a_package_behind_a_link_or_in_a_submodule_may_not_be_left_out() {
    let link = "mkdir shared; touch shared/__init__.py; ln -s ../shared demo_flit/guards";
    let submodule =
        "git init -q demo_flit/guards; git -C demo_flit/guards commit -qm A --allow-empty";
    for script in [link, submodule] {
        let failures = Project::after("flit", script).edited(".whl", |_| {});
        assert_eq!(failures, ["missing-file demo_flit/guards"]);
    }
    let to_file = Project::after("flit", "ln -s ../LICENSE demo_flit/LICENSE; ln -s LICENSE COPY");
    assert_eq!(to_file.edited(".whl", |_| {}), ["missing-file demo_flit/LICENSE"]);
}

#[test]
fn an_sdist_has_what_its_setup_py_imports() {
    for line in ["import guard", "import os, guard as g", "try: from guard import a, b"] {
        let project =
            Project::after("script", &format!("echo '{line}' >>setup.py; touch guard.py"));
        let failures = project.edited(".gz", |it| append(it, "setup.py", &format!("{line}\n")));
        assert_eq!(failures, ["missing-file guard.py"]);
    }
}

#[test]
fn an_own_extra_does_not_make_its_requirements_unconditional() {
    let failures = Project::new("pdm").edited(".whl", |it| {
        let line = "\nRequires-Dist: demo-pdm[socks]\nVersion:";
        it.replace("demo_pdm-1.2.3.dist-info/METADATA", "\nVersion:", line).unwrap();
    });
    assert_eq!(failures, ["changed-metadata demo_pdm-1.2.3.dist-info/METADATA"]);
}

#[test]
fn a_blobless_clone_needs_only_the_configuration() {
    let project = Project::new("scm");
    project.scratch.sh("git -C r config uploadpack.allowFilter true
        git clone -q --bare --filter=blob:none file://$PWD/r partial");
    let verdict = |ending| {
        let input = Input::Path(project.package(ending));
        check(&project.scratch.path("partial"), input, |_| {}).verdict
    };
    assert_eq!([".gz", ".whl"].map(verdict), [Verdict::Verified, Verdict::Unverifiable]);
    project.scratch.sh("git -C partial show v1.2.3:pyproject.toml");
    assert_eq!(verdict(".whl"), Verdict::Verified);
    let wheel = project.package(".whl");
    project
        .scratch
        .sh(&format!("git-crosscheck source --repo partial --rev v1.2.3 '{}'", wheel.display()));
}

#[test]
fn the_record_may_use_a_stronger_hash() {
    let project = Project::new("flit");
    let (record, path) = ("demo_flit-1.2.3.dist-info/RECORD", "demo_flit/cli.py");
    let genuine = Contents::read(&project.package(".whl"));
    let file = &genuine.files[path];
    let old = format!("sha256={}", URL_SAFE_NO_PAD.encode(Sha256::digest(file)));
    let with = |new: String| {
        let mut contents = genuine.clone();
        contents.replace(record, &old, &new).unwrap();
        failures(&check(&project.scratch.path("r"), contents.pack(), |_| {}))
    };
    for (name, hash) in [
        ("sha384", URL_SAFE_NO_PAD.encode(Sha384::digest(file))),
        ("sha512", URL_SAFE_NO_PAD.encode(Sha512::digest(file))),
        ("sha256", Sha256::digest(file).iter().map(|byte| format!("{byte:02x}")).collect()),
    ] {
        assert_eq!(with(format!("{name}={hash}")), [""; 0]);
        assert_eq!(with(format!("{name}=A{hash}")), [format!("changed-metadata {record}")]);
    }
}

/// It names the commit, which an edit of the project changes.
fn drop_version_file(contents: &mut Contents) {
    contents.files.retain(|path, _| !path.ends_with("_version.py"));
}

#[test]
fn a_wheel_has_no_module_that_its_backend_would_not_take() {
    let find = |setting| {
        format!(
            "echo '[tool.setuptools.packages.find]\nwhere = [\"src\"]\n{setting}' >>pyproject.toml"
        )
    };
    for (name, script, root, path) in [
        ("script", String::new(), ".", "json.py"),
        ("cfg", String::new(), "lib", "json.py"),
        ("pdm", String::new(), "src", "json.py"),
        (
            "poetry",
            r#"sed -i '/^readme/a include = ["*.md"]' pyproject.toml"#.into(),
            ".",
            "json.py",
        ),
        ("hatch", "sed -i /^packages/d pyproject.toml".into(), "src", "idna/__init__.py"),
        ("scm", find(r#"include = ["demo*"]"#), "src", "idna/__init__.py"),
        ("scm", find(r#"exclude = ["idna*"]"#), "src", "idna/__init__.py"),
    ] {
        let add = format!("mkdir {root}/idna; echo 'import os' >{root}/{path}; {script}");
        let failures = Project::after(name, &add).edited(".whl", |it| {
            drop_version_file(it);
            it.write(path, PAYLOAD);
        });
        assert_eq!(failures, [format!("extra-file {path}")], "{name}");
    }
}

#[test]
fn a_module_counts_only_where_its_package_is_installed() {
    let script = "sed -i 's|^scripts = .*|&, lib/demo_cfg/cli.py|' setup.cfg";
    let project = Project::after("cfg", script);
    for place in ["scripts", "platlib/demo_cfg"] {
        let failures = project.edited(".whl", |it| {
            let module = it.files.remove("demo_cfg/cli.py").unwrap();
            it.write(&format!("demo_cfg-1.2.3.data/{place}/cli.py"), module);
        });
        assert!(failures.contains(&"missing-file lib/demo_cfg/cli.py".into()), "{failures:?}");
    }
    let all_moved = project
        .edited(".whl", |it| rename(it, "demo_cfg/", "demo_cfg-1.2.3.data/purelib/demo_cfg/"));
    assert_eq!(all_moved, [""; 0]);
}

#[test]
fn a_module_that_the_configuration_adds_to_a_package_may_not_be_left_out() {
    let forced = r#"mkdir extra; touch extra/guard.py
        sed -i 's|^force-include = {|& "extra/guard.py" = "demo_hatch/guard.py",|' pyproject.toml"#;
    let namespace = "sed -i s/find_packages/find_namespace_packages/ setup.py
        rm -r tools; mkdir demo_script/inner; touch demo_script/inner/guard.py";
    for (name, script, path) in
        [("hatch", forced, "extra/guard.py"), ("script", namespace, "demo_script/inner/guard.py")]
    {
        let failures = Project::after(name, script).edited(".whl", drop_version_file);
        assert_eq!(failures, [format!("missing-file {path}")]);
    }
}

#[test]
fn requires_python_cannot_be_added() {
    let project = Project::after("flit", "sed -i /requires-python/d pyproject.toml");
    let path = "demo_flit-1.2.3.dist-info/METADATA";
    assert_eq!(project.edited(".whl", |_| {}), [format!("changed-metadata {path}")]);
    let remove = |it: &mut Contents| it.replace(path, "Requires-Python: >=3.9\n", "").unwrap();
    assert_eq!(project.edited(".whl", remove), [""; 0]);
}

#[test]
fn a_setup_py_below_the_root_has_to_name_the_package() {
    let nested = "mkdir inner; mv demo_script inner/other; mv setup.py LICENSE inner";
    let rename = |contents: &mut Contents| rename(contents, "demo_script/", "other/");
    assert_eq!(Project::after("script", nested).edited(".whl", rename), [""; 0]);
    let example = format!("{nested}; sed -i s/demo-script/example/ inner/setup.py");
    assert_eq!(Project::after("script", &example).edited(".whl", rename), ["missing-commit"]);
}

#[test]
fn a_key_that_serde_reserves_hides_no_table() {
    let failures = Project::new("pdm").edited(".gz", |it| {
        let table = r#"{"requires": ["pdm-backend"], "build-backend": "pdm.backend"}"#;
        let old = "requires = [\n    \"pdm-backend\",\n]\nbuild-backend = \"pdm.backend\"";
        let new = format!(r#""$serde_json::private::RawValue" = '{table}'"#);
        it.replace("pyproject.toml", old, &new).unwrap();
    });
    assert!(failures.contains(&"changed-manifest pyproject.toml".into()), "{failures:?}");
}

#[test]
fn a_local_version_is_another_than_the_tags() {
    let failures = Project::new("script").edited(".gz", |it| {
        for path in named(it, "PKG-INFO") {
            it.replace(&path, "Version: 1.2.3", "Version: 1.2.3+x").unwrap();
        }
    });
    assert_eq!(failures, ["missing-commit"]);
}

#[test]
fn the_rest_of_a_namespace_may_be_left_out() {
    let script = r#"mkdir -p ns/other; touch ns/other/__init__.py; mv demo_flit ns/own
        printf '[tool.flit.module]\nname = "ns.own"\n' >>pyproject.toml"#;
    let project = Project::after("flit", script);
    let moved = |contents: &mut Contents| rename(contents, "demo_flit/", "ns/own/");
    assert_eq!(project.edited(".whl", moved), [""; 0]);
    let failures = project.edited(".whl", |it| {
        moved(it);
        it.files.retain(|path, _| !path.contains("checks"));
    });
    assert!(failures.contains(&"missing-file ns/own/checks/limits.py".into()), "{failures:?}");
}

#[test]
fn a_wildcard_in_data_files_stands_for_the_files_that_it_matches() {
    let script = r"printf '[options.data_files]\nshare = man/*.1\n' >>setup.cfg
        mkdir man; echo 'import os' | tee man/demo.1 >man/start.pth";
    let project = Project::after("cfg", script);
    let path = |name| format!("demo_cfg-1.2.3.data/data/share/{name}");
    let with = |names: &[&'static str]| {
        project.edited(".whl", |wheel| {
            names.iter().for_each(|&name| wheel.write(&path(name), PAYLOAD))
        })
    };
    assert_eq!(with(&["demo.1"]), [""; 0]);
    assert_eq!(with(&[]), ["missing-file man/demo.1"]);
    assert_eq!(with(&["demo.1", "start.pth"]), [format!("extra-file {}", path("start.pth"))]);
}

#[test]
fn pdm_may_add_an_empty_tool_table() {
    let project = Project::after("pdm", "sed -i '/^.tool.pdm/,$d' pyproject.toml");
    let failures = project.edited(".gz", |it| {
        drop_version_file(it);
        let text = it.text("pyproject.toml");
        it.write("pyproject.toml", format!("{}[tool]\n", text.split("[tool").next().unwrap()));
    });
    assert_eq!(failures, [""; 0]);
}

#[test]
fn older_backends_put_the_licence_beside_the_metadata() {
    let failures = Project::new("poetry").edited(".whl", |wheel| {
        rename(wheel, "demo_poetry-1.2.3.dist-info/licenses/", "demo_poetry-1.2.3.dist-info/");
    });
    assert_eq!(failures, [""; 0]);
}

#[test]
fn poetry_includes_by_a_leading_wildcard() {
    let script = r#"mkdir data; touch data/a.txt
        sed -i '/^readme/a include = [{ path = "*/*.txt", format = "wheel" }]' pyproject.toml"#;
    let project = Project::after("poetry", script);
    assert_eq!(project.edited(".whl", |wheel| wheel.write("data/a.txt", "")), [""; 0]);
}

#[test]
fn pdm_ships_a_lone_module() {
    let script = "rm -r src; echo 'import os' >demo_pdm.py; sed -i /^write_/d pyproject.toml";
    let failures = Project::after("pdm", script).edited(".whl", |wheel| {
        wheel.files.retain(|path, _| !path.starts_with("demo_pdm/"));
        wheel.write("demo_pdm.py", PAYLOAD);
    });
    assert_eq!(failures, [""; 0]);
}
