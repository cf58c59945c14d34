//! The line on a release, values on lines, and directories on repository lines.

use super::{Project, assert_has, failures};

#[test]
fn many_built_files_take_one_line_which_passes_no_other_package() {
    let project = Project::after("release 1.2.0; lock new");
    project.run("gate --write-accept known new").exits(1);
    let sum = project.run("sha512sum files/new.tgz | cut -c-128").stdout;
    assert_eq!(project.lines(), [format!("npm:lamp extra-file built@1.2.0 sha512:{}", sum.trim())]);
    assert_eq!(project.run("gate --accept known new").exits(0).codes(), [""; 0]);
    let text = project.0.read("known");
    project.run("gate --accept known --write-accept known new").exits(0);
    assert_eq!(project.0.read("known"), text);

    let run = project.run(
        "echo 'steal()' >>package/dist/m7.js; version=1.2.0; lock new; gate --accept known new",
    );
    assert_eq!(failures(&run.exits(1)).len(), 50);
}

#[test]
fn that_line_passes_no_source_file_manifest_or_script() {
    let project = Project::after(
        r#"put repo/lib.js kept; put repo/same.js kept; release 1.2.0; put package/index.js edited; rm package/lib.js; put package/binding.gyp {}
        put package/npm-shrinkwrap.json {}; put package/node_modules/@a/b/package.json {}
        fields='"scripts": {"postinstall": "node dist/m1.js"},'; manifest 1.2.0 >package/package.json; pack new.tgz"#,
    );
    project.run("gate --write-accept known new.tgz").exits(1);
    project.run("gate --accept known new.tgz").exits(0);
    let run =
        project.run("sed -i '/^npm/{/built@\\|repository/!d;}' known; gate --accept known new.tgz");
    let expected = [
        "changed-content index.js",
        "changed-manifest package.json",
        "extra-file binding.gyp",
        "extra-file dist/m1.js",
        "extra-file node_modules/@a/b/package.json",
        "extra-file npm-shrinkwrap.json",
        "missing-file lib.js",
    ];
    assert_eq!(failures(&run), expected);
}

#[test]
fn a_few_files_keep_their_pins_and_so_does_one_with_a_comment() {
    let project = Project::after(
        "release 1.2.0; rm package/dist/m{4..50}.js; lock old; release 1.2.1; lock all; rm package/dist/m{4..50}.js; lock new",
    );
    project.run("gate --write-accept known old").exits(1);
    assert_eq!(project.lines().len(), 3);
    project.run("gate --accept known new").exits(0);

    project.run("sed -i '/m2.js/s/$/ # read it/' known; gate --write-accept known all").exits(1);
    let [release, pin] = &project.lines()[..] else { panic!("{:?}", project.lines()) };
    assert_has(release, "built@1.2.1");
    assert!(pin.ends_with("# read it"));
}

#[test]
fn a_line_on_a_key_shows_its_value_and_cannot_show_another() {
    let project = Project::after(
        r#"release 1.2.0; rm -r package/dist; fields='"scripts": {"install": "node  a.js\n#\u001b"},'
        manifest 1.2.0 >package/package.json; pack new.tgz"#,
    );
    project.run("gate --write-accept known new.tgz").exits(1);
    let lines = project.lines();
    assert!(lines[0].ends_with(r#" "node a.js\n#\u001b""#), "{lines:?}");
    project.run("gate --accept known new.tgz").exits(0);
    // As earlier releases wrote it.
    project.run("sed 's/ \"node.*//' known >plain; gate --accept plain new.tgz").exits(0);

    project
        .run("sed -i 's/node a.js/true/' known; gate --accept known --write-accept known new.tgz")
        .exits(1);
    assert_eq!(project.lines(), lines);
}

#[test]
fn a_repository_line_names_the_directory_of_a_package_without_a_manifest() {
    let project = Project::after(
        r#"put repo/types/api.js one; release 1.1.0; put repo/types/api.js two; release 1.2.0; rm -r package
        name=lamp-types; put package/api.js two; manifest 1.2.0 >package/package.json; lock new
        put known 'git-crosscheck accept 1' "npm:lamp-types repository $url types""#,
    );
    assert_eq!(failures(&project.run("gate new")), ["missing-commit"]);
    let run = project.run("gate --write-accept known new").exits(1);
    assert_eq!(
        failures(&run),
        ["extra-file types/package.json", "wrong-package types/package.json"]
    );
    assert_has(&project.0.read("known"), "/lamp types\n");
    project.run("gate --accept known new").exits(0);
    let run = project.run(
        "put package/api.js one; name=lamp-types version=1.2.0; lock new; gate --accept known new",
    );
    assert_eq!(failures(&run), ["changed-content types/api.js"]);
}

#[test]
fn a_script_that_runs_on_install_keeps_its_line_however_it_is_reached() {
    let project = Project::after("release 1.2.0");
    for fields in [
        r#""scripts": {"postinstall": "npm run -s setup", "setup": "npm run setup", "presetup": "node dist/m1"},"#,
        r#""scripts": {"install": "cd dist && node m1.js"},"#,
        r#""scripts": {"install": "node ."}, "main": "dist/m1.js","#,
    ] {
        project.run(&format!(
            "fields='{fields}'; manifest 1.2.0 >package/package.json; pack new.tgz; rm -f known; gate --write-accept known new.tgz"
        ));
        assert_has(&project.lines().join("\n"), "extra-file dist/m1.js none..");
    }
}

#[test]
fn many_omitted_files_take_a_line_of_their_own() {
    let project = Project::after(
        "touch repo/{1..21}.js; release 1.2.0; rm package/{1..20}.js; lock few; rm package/21.js; lock many",
    );
    project.run("gate --write-accept known few").exits(1);
    assert_eq!(project.lines().len(), 21);
    project.run("gate --write-accept known many").exits(1);
    let [_, omitted] = &project.lines()[..] else { panic!("{:?}", project.lines()) };
    assert_has(omitted, "npm:lamp missing-file omitted@1.2.0 sha512:");
    project.run("gate --accept known many").exits(0);
    assert_eq!(failures(&project.run("gate --accept known few")).len(), 70);
}

#[test]
fn many_lost_keys_take_one_line_and_a_new_one_its_own() {
    let project = Project::after(
        r#"fields="\"devDependencies\": {$(printf '"d%s": "1", ' {1..3}) \"e\": \"1\"},"; release 1.2.0; rm -r package/dist
        fields='"scripts": {"install": "id"},'; manifest 1.2.0 >package/package.json; pack new.tgz"#,
    );
    project.run("gate --write-accept known new.tgz").exits(1);
    let [omitted, script] = &project.lines()[..] else { panic!("{:?}", project.lines()) };
    assert_has(omitted, "changed-manifest omitted@1.2.0 ");
    assert_has(script, "changed-manifest scripts.install ");
    project.run("gate --accept known new.tgz").exits(0);
}
