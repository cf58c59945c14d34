//! A waiver passes only what it names, and never a check of nothing.

use super::Scene;

/// Asserts that `arguments` fail alike without a waiver, with `--allow code`, and with a glob.
#[track_caller]
fn no_blanket_waiver_passes(scene: &Scene, arguments: &str, failure: &str) {
    let code = failure.split(' ').next().unwrap();
    scene.sh(&format!("printf 'git-crosscheck accept 1\\n{code} **\\n' >glob"));
    for waiver in ["", &format!("--allow {code}"), "--accept glob"] {
        scene.check(&format!("--rev v1 {arguments} {waiver}")).fails(3, &[failure]);
    }
}

#[test]
fn an_archive_that_shares_no_file_with_the_commit_proves_nothing() {
    let scene = Scene::new("repo; mkdir -p p/src");
    let waived = "--rev v1 --allow missing-file,extra-file,changed-content";
    scene.check(&format!("{waived} <(tar c -T /dev/null)")).fails(2, &["nothing-checked"]);
    for addition in [":", "echo other >p/other.c", "echo other >p/README"] {
        scene.sh(addition);
        scene.check(&format!("{waived} <(tar c p)")).fails(2, &["nothing-checked"]);
    }
    scene.check("--rev v1 p --write-accept known");
    scene.check("--rev v1 p --accept known").fails(2, &["nothing-checked"]);
    scene.sh("cp r/README p");
    scene.check(&format!("{waived} <(tar c p)")).passes_as("plain");
}

#[test]
fn an_archive_of_which_everything_is_ignored_proves_nothing() {
    let scene = Scene::new("repo 'echo \"* export-ignore\" >.gitattributes'");
    scene.check("--rev v1 <(pack)").fails(2, &["nothing-checked"]);
}

#[test]
fn unread_attributes_excuse_no_change() {
    let scene = Scene::new(
        r#"repo 'echo "*.c export-ignore" >.gitattributes; echo "main.c -export-ignore" >src/.gitattributes'
           partial blob:none b"#,
    );
    scene.check("--repo b --allow missing-blob <(pack)").passes_as("plain");
    for change in ["rm p/.gitattributes p/README", "echo | tee -a p/.gitattributes p/README"] {
        scene.sh(&format!("rm -rf p; unpack; {change}"));
        no_blanket_waiver_passes(&scene, "--repo b p", "missing-blob");
    }
    // The file that can be read would explain this, but the other one overrules it.
    scene.sh("rm -r p; unpack; rm p/src/{.gitattributes,main.c}");
    let checked = scene.check("--repo b --rev v1 --allow missing-blob p");
    let message = checked.fails(3, &["missing-blob"])["findings"][0]["message"].to_string();
    assert!(message.contains("--allow does not pass this"), "{message}");
    assert!(message.contains("src/.gitattributes\\\" and 1 other file"), "{message}");
}

#[test]
fn the_attributes_inside_an_ignored_directory_are_not_needed() {
    let scene = Scene::new(
        r#"repo 'echo "src export-ignore" >.gitattributes; echo "* text" >src/.gitattributes'
           partial blob:none b"#,
    );
    scene.check("--repo b <(pack)").passes_as("git-archive");
}

#[test]
fn a_missing_blob_excuses_no_conversion() {
    for attribute in
        ["eol=crlf", "ident", "export-subst", "filter=lfs", "working-tree-encoding=UTF-16"]
    {
        let scene = Scene::new(&format!(
            r"repo; echo 'README {attribute}' >r/.git/new; unpack; cp r/.git/new p/.gitattributes
              cd r; cp .git/new .gitattributes; git add .gitattributes; git commit -qm more; git tag -f v1
              cd ..; partial blob:none b; printf 'evil\r\n' >p/README"
        ));
        no_blanket_waiver_passes(&scene, "--repo b p", "missing-blob README");
        // A fingerprint names the content, which someone has read.
        scene.check("--repo b --rev v1 p --write-accept known");
        scene.check("--repo b --rev v1 p --accept known").fails(0, &[]);
    }
}

#[test]
fn an_expansion_that_was_not_looked_at_is_not_waived_with_those_that_were() {
    let scene = Scene::new(
        r#"repo 'echo v export-subst >.gitattributes; echo "\$Format:%h\$" >v'
           unpack; head -c 9M /dev/zero >>p/v"#,
    );
    no_blanket_waiver_passes(&scene, "p", "unproven-expansion v");
}

#[test]
fn a_missing_tree_does_not_excuse_a_submodule() {
    let scene = Scene::new(
        "repo 'echo inner >README'; partial tree:0 treeless; mv r lib
         repo 'git -c protocol.file.allow=always submodule -q add ../lib ext'
         git clone -q r c; unpack; echo evil >p/ext/README",
    );
    scene
        .check("--repo c --repo treeless --rev $(git -C r rev-parse main) --allow missing-tree p")
        .fails(3, &["submodule-not-checked ext"]);
}

#[test]
fn one_member_does_not_stand_for_two_paths() {
    let scene = Scene::new(r#"repo "touch café $'caf\351'"; unpack; rm p/$'caf\351'"#);
    scene.check("--rev v1 p").fails(1, &[r"missing-file caf\xe9"]);
}
