//! What Cargo builds beside the files that `Cargo.lock` names.

use super::Project;

#[test]
fn the_manifests_say_which_path_dependency_is_outside_the_project() {
    let project = Project::new();
    let gate = "cp -r files cargo; cd cargo; gate --clones ../forge Cargo.lock";
    project.0.write("cargo/Cargo.toml", "workspace.members = ['app']");
    project.0.write("cargo/.own/Cargo.toml", "package.name = 'member'");
    for (path, status) in [("../../member", 3), ("../../member.rs", 3), ("../.own", 0)] {
        let manifest = format!(
            "package.name = 'app'\n[dependencies]\nrenamed = {{ package = 'member', path = '{path}' }}"
        );
        project.0.write("cargo/app/Cargo.toml", manifest);
        project.run(gate).exits(status);
    }
    project.sh("mv cargo/.own outside; ln -s ../outside cargo/.own");
    assert_eq!(project.run(gate).exits(3).codes(), ["unpinned-source"]);
}

#[test]
fn a_path_dependency_is_a_member_only_where_a_manifest_shows_it() {
    let project = Project::new();
    project.sh("mkdir copy; cp cargo/Cargo.lock copy");
    assert_eq!(project.gate("copy/Cargo.lock").exits(3).codes(), ["unpinned-source"]);

    // One of that name stays inside, and the lock file stays as it is.
    project.sh(r#"sed -i 's,path = ",&../,' cargo/Cargo.toml"#);
    let run = project.gate("--since copy/Cargo.lock cargo/Cargo.lock").exits(3);
    assert_eq!(run.codes(), ["unpinned-source"]);
}

#[test]
fn a_vendored_crate_is_compared_with_the_locked_one() {
    let project = Project::new();
    let vendor = r#"rm -rf cargo/vendor; mkdir -p cargo/.cargo cargo/vendor/any; cd cargo/vendor/any
        echo 'source.vendored.directory = "vendor"' >../../.cargo/config.toml
        tar xf ../../../files/lantern-1.1.0.crate --strip-components 1; echo {} >.cargo-checksum.json"#;
    for (edit, codes) in [
        ("rm -f .gitignore Cargo.toml.orig", &[][..]),
        ("echo >>src/lib.rs", &["changed-content"]),
        ("touch build.rs", &["extra-file"]),
        ("rm src/lib.rs", &["missing-file"]),
        ("mv src/lib.rs .lib; ln -s ../.lib src/lib.rs", &["extra-file", "changed-content"]),
        (r#"echo 'paths = ["own"]' >../../.cargo/config"#, &["unpinned-source"]),
    ] {
        project.sh(&format!("{vendor}; {edit}"));
        let run = project.gate("--since cargo/Cargo.lock cargo/Cargo.lock");
        assert_eq!(run.codes(), codes, "{edit}");
        assert_eq!(run.status == 0, codes.is_empty(), "{edit}");
    }
}

#[test]
fn a_member_neither_lends_its_name_nor_hides_its_configuration() {
    let project = Project::new();
    project.sh(r#"(cat cargo/Cargo.lock; printf '[[package]]\nname = "member"\nversion = "2.0.0"') >cargo/x"#);
    assert_eq!(project.gate("cargo/x").exits(3).codes(), ["unpinned-source"; 2]);

    project.sh("printf '[workspace]\\nmembers = [\"*\"]' >>cargo/Cargo.toml");
    project.0.write("cargo/template/Cargo.toml", "name = {{name}}");
    project.gate("cargo/Cargo.lock").exits(0);
    project.0.write("cargo/member/.cargo/config.toml", "paths = ['own']");
    assert_eq!(project.gate("cargo/Cargo.lock").exits(3).codes(), ["unpinned-source"]);
}
