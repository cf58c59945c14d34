//! Genuine archives, in each form and container.

use serde_json::json;

use super::Scene;

#[test]
fn the_archives_of_gitiles_and_git_pass() {
    let scene = Scene::new("");
    let check =
        |arguments: &str| scene.check(&format!("--repo $EDGE/repo.git $EDGE/archive/{arguments}"));
    for suffix in ["tar", "tar.gz", "tgz", "tar.bz2", "tar.xz"] {
        check(&format!("gitiles-v1.{suffix} --rev v1")).passes_as("plain");
    }
    check("gitiles-v1-docs.tar.gz --rev v1 --path docs/").passes_as("plain");
    check("gitiles-odd-mode.tar.gz --rev odd --path mode").passes_as("plain");
    check("git-archive-main-path.tar.gz --rev main --path path").passes_as("plain");
    for name in ["v1.tar.gz", "v1.zip", "v1-prefix.tar.gz", "v1-prefix.zip"] {
        let checked = check(&format!("git-archive-{name}"));
        let source = &checked.passes_as("git-archive")["source"];
        assert_eq!(source["commit"], "f8feebf06ca15cc9192c95c888a5cfe498681b08");
        assert!(source["tags"].as_array().unwrap().contains(&json!("v1")));
        let explained = json!({
            "eol": ["tools/build.bat"],
            "export-ignore": ["docs/draft.txt", "internal/plans.txt", "keys.secret"],
            "export-subst": ["VERSION"],
            "ident": ["src/stamp.c"],
        });
        assert_eq!(source["explained"], explained);
    }
    let repeated = check("gitiles-main-path.tar.gz --rev main --path path");
    assert_eq!(repeated.status, 1);
    assert!(repeated.failures().contains(&"repeated-name path/alike/café".into()));
    assert!(
        repeated
            .failures()
            .iter()
            .all(|failure| failure.contains("café") || failure.contains("/é"))
    );
    scene.sh("git -C $EDGE/repo.git archive odd:mode >odd.tar");
    scene.check("--repo $EDGE/repo.git --rev odd --path mode odd.tar").passes_as("plain");
}

#[test]
fn any_container_a_pipe_or_a_directory_will_do() {
    let scene = Scene::new(
        "repo 'head -c 9000000 /dev/zero >large; ln README same'; unpack; ln -f p/README p/same",
    );
    for input in [
        "p",
        "r",
        "- < <(pack | zstd)",
        "- -j1 < <(pack --format=zip)",
        "<(pack --prefix=a/b/c/)",
        "<(tar c --format=v7 ./p)",
        "<(cd p; fallocate -d large || :; tar cS --format=pax --mode=go-rwx --owner=7 .)",
        "<(find p ! -type d | sort -r | tar c -T-)",
        "<(zip -qry x.zip p; cat x.zip)",
    ] {
        scene.check(&format!("--rev v1 {input}")).passes_as("plain");
    }
}

#[test]
fn an_archive_must_have_one_form_as_a_whole() {
    let scene = Scene::new(
        r#"repo 'printf "a export-ignore\nb export-ignore\nc export-ignore\n*.c text\n" >.gitattributes; touch a b c'"#,
    );
    for (config, form) in [("eol=lf", ""), ("autocrlf=true", "-autocrlf"), ("eol=crlf", "-crlf")] {
        let checked = scene.check(&format!("<(git -C r -c core.{config} archive v1)"));
        checked.passes_as(&format!("git-archive{form}"));
    }
    scene.sh("unpack; touch p/a");
    scene.check("--rev v1 p").fails(1, &["extra-file a"]);
    scene.sh("touch p/b");
    scene.check("--rev v1 p").fails(1, &["missing-file c"]);
    scene.sh("rm p/[ab]; sed -i 's/$/\\r/' p/README");
    scene.check("--rev v1 p").fails(1, &["changed-content README"]);
}

#[test]
fn a_directory_of_a_commit_passes_however_git_archived_it() {
    let scene = Scene::new(
        r#"repo 'echo "/src/a export-ignore" >.gitattributes; touch src/{a,b}; echo "\$Format:%H\$" >src/v
                 printf "b export-ignore\nv export-subst\n" >src/.gitattributes'"#,
    );
    scene.check("--path src <(git -C r archive v1 src)").passes_as("git-archive");
    scene.check("--path ./src --rev v1 <(git -C r/src archive v1)").passes_as("git-archive");
    scene.check("--path src --rev v1 <(git -C r archive v1:src)").passes_as("git-archive-of-tree");
    scene.check("--rev v1 <(git -C r archive v1^{tree})").passes_as("git-archive-of-tree");
    scene.check("--path README <(pack)").fails(2, &["no-such-directory"]);
}

#[test]
fn the_commit_comes_from_the_archive_only_if_a_ref_leads_to_it() {
    let scene = Scene::new(
        "repo; cd r; for i in 1 2 3; do git commit -qm $i --allow-empty; done
         git archive HEAD~ >../old.tar; git archive HEAD >../fork.tar; git update-ref refs/pull/1 HEAD
         git reset -q HEAD~; git commit -qm other --allow-empty",
    );
    assert_eq!(scene.check("old.tar").passes_as("plain")["findings"][0]["code"], "untagged-commit");
    assert_eq!(scene.check("<(pack)").passes_as("plain")["findings"], json!([]));
    scene.check("fork.tar").fails(3, &["unreachable-commit"]);
    scene.check("fork.tar --rev refs/pull/1").passes_as("plain");
    scene.check("old.tar --rev v1").fails(1, &["wrong-embedded-commit"]);
    scene.check("<(git -C r archive v1:)").fails(2, &["no-revision"]);
    scene.check("old.tar --rev v2").fails(2, &["bad-revision"]);
    scene.check("--repo $EDGE/repo.git old.tar").fails(3, &["missing-commit"]);
    scene.check("--repo $EDGE/repo.git --repo r old.tar").passes_as("plain");
}

#[test]
fn a_big_file_may_be_left_unconverted() {
    let scene = Scene::new(
        r#"repo 'echo "*.csv eol=crlf" >.gitattributes; echo a,b >small.csv
                 { echo a,b; head -c 50000000 /dev/zero; } >big.csv'"#,
    );
    let archive =
        |threshold| format!("<(git -C r -c core.bigFileThreshold={threshold} archive v1)");
    let checked = scene.check(&archive("50000000"));
    assert_eq!(
        checked.passes_as("git-archive")["source"]["explained"],
        json!({"eol": ["small.csv"]})
    );
    let checked = scene.check(&archive("512m"));
    assert_eq!(checked.passes_as("git-archive")["source"]["explained"]["eol"][0], "big.csv");
}
