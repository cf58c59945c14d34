//! Finding the commit by the version in an archive's name.

use super::Scene;
use crate::support::Scratch;

/// `retar TOP FILE` packs the files of `v1` under `TOP`, so that the archive names no commit.
const RETAR: &str = "retar() { rm -rf p; unpack; mv p $1; tar cf $2 $1; rm -r $1; }\n";

#[test]
fn each_usual_spelling_of_a_tag_is_found() {
    let scene = Scene::new(&format!(
        "{RETAR} repo; retar app-1.2 download.tar; retar app app_1.2.orig.tar; retar app-2024.8.30 dated.tar
        git -C r branch first; echo later >r/README; git -C r commit -qam later
        for near in v1.20 v0.1.2 v1.2-rc1 v1.2.1; do git -C r tag $near; done"
    ));
    scene.check("download.tar").fails(2, &["no-revision"]);
    for tag in ["v1.2", "1.2", "app-1.2", "app@1.2", "app/v1.2", "R_1_2"] {
        scene.sh(&format!("git -C r tag {tag} first"));
        for (archive, source) in [("download.tar", "top directory"), ("app_1.2.orig.tar", "name")] {
            let checked = scene.check(archive);
            let why = checked.passes_as("plain")["source"]["found_by"].as_str().unwrap();
            assert!(why.contains(&format!("\"{tag}\"")) && why.contains(source), "{why}");
        }
        scene.sh(&format!("git -C r tag -d {tag}"));
    }
    scene.sh("git -C r tag 2024.08.30 first");
    scene.check("dated.tar").passes_as("plain");
}

#[test]
fn of_several_tags_the_nearest_counts() {
    let scene = Scene::new(&format!(
        "{RETAR} repo; retar app-1.2 true.tar; git -C r tag lib-1.2
        unpack; touch p/extra; mv p app-1.2; tar cf false.tar app-1.2
        echo later >r/README; git -C r commit -qam later; git -C r tag doc-1.2"
    ));
    let commit = scene.sh("git -C r rev-parse v1^{commit}");
    assert_eq!(scene.check("true.tar").passes_as("plain")["source"]["commit"], commit.trim());
    scene.check("false.tar").fails(1, &["extra-file extra"]);
    // Beside a tag with the archive's own name or with none, another project's is no longer its.
    for tag in ["app-1.2", "v1.2"] {
        scene.sh(&format!("git -C r tag {tag}"));
        scene.check("true.tar").fails(1, &["changed-content README"]);
        scene.sh(&format!("git -C r tag -d {tag}"));
    }
}

#[test]
fn an_old_release_under_a_new_name_is_a_mismatch() {
    let scene = Scene::new(&format!(
        "{RETAR} repo; git -C r tag v1.2; retar app-1.2 app-1.3.tar; cp app-1.3.tar app-1.4.tar
        git -C r archive --prefix=app-1.2/ v1.2 >app-v1.3.tar
        echo fixed >r/README; git -C r commit -qam fix; git -C r tag v1.3"
    ));
    for archive in ["app-1.3.tar", "app-v1.3.tar"] {
        let checked = scene.check(archive);
        let finding = &checked.fails(1, &["wrong-version"])["findings"][0];
        assert_eq!([&finding["claimed"], &finding["actual"]], ["v1.3", "v1.2"]);
    }
    scene.check("app-1.4.tar").passes_as("plain");
    scene.check("--rev v1.2 app-1.3.tar").passes_as("plain");
}

#[test]
fn a_mistyped_revision_suggests_the_near_tag() {
    let scene = Scene::new("repo; git -C r tag v1.2.3; git -C r tag stable; unpack");
    for (typed, tag) in [("1.2.3", "v1.2.3"), ("stabel", "stable")] {
        let checked = scene.check(&format!("--rev {typed} p"));
        let hint = &checked.fails(2, &["bad-revision"])["findings"][0]["hint"];
        assert_eq!(hint, &format!("did you mean the tag \"{tag}\"?"));
    }
}

#[test]
fn an_archive_that_names_an_earlier_commit_than_its_version_is_a_mismatch() {
    let scene = Scene::new(
        r#"repo; cd r; n=0
        next() { echo $((++n)) >README; GIT_COMMITTER_DATE="170000000$n +0000" git commit -qam $n; }
        next; next; git tag v1.3; next
        git archive --prefix=app-1.3/ v1 >../top.tar; git archive --prefix=app/ v1.3~ >../app-1.3.zip
        git archive --prefix=app-1.3/ v1.3 >../true.tar; git archive --prefix=app-1.3/ main >../snapshot.tar"#,
    );
    for archive in ["top.tar", "app-1.3.zip"] {
        scene.check(archive).fails(1, &["wrong-version"]);
    }
    for arguments in ["true.tar", "snapshot.tar", "--rev v1 top.tar"] {
        scene.check(arguments).passes_as("plain");
    }
}

#[test]
fn an_old_package_under_a_new_name_is_a_mismatch() {
    let scene = Scene::new(
        r#"repo "echo '{\"name\":\"app\",\"version\":\"1.0.0\"}' >package.json; rm link"
        unpack; mv p package; tar czf app-1.0.0.tgz package; cp app-1.0.0.tgz app-1.3.0.tgz
        git -C r commit -qm fix --allow-empty; git -C r tag v1.3.0"#,
    );
    scene.check("app-1.0.0.tgz").passes_as("npm");
    scene.check("app-1.3.0.tgz").fails(1, &["wrong-version"]);
}

#[test]
fn the_number_of_a_repeated_download_is_no_version() {
    let scene = Scene::new(
        "repo; echo later >r/README; git -C r commit -qam later; git -C r tag v1.2
        git -C r archive --prefix=app-1.2/ v1.2 >'download (1).tar'",
    );
    scene.check("'download (1).tar'").passes_as("plain");
}

#[test]
fn a_packed_tag_counts_only_if_its_object_leads_to_the_commit() {
    let scene = Scene::new(
        "repo; pack >a.tar; git -C r tag light; git -C r commit -qm later --allow-empty
        git -C r tag -am later v2; git -C r pack-refs --all",
    );
    // As Git writes it, with a false peeled value, and as a tool writes it that peels nothing.
    for edit in ["", r"s/^^.*/^$(git -C r rev-parse light)/", "/^[#^]/d"] {
        scene.sh(&format!("sed \"{edit}\" r/.git/packed-refs >new; mv new r/.git/packed-refs"));
        let checked = scene.check("a.tar");
        assert_eq!(
            checked.passes_as("plain")["source"]["tags"],
            serde_json::json!(["light", "v1"])
        );
    }
}

#[test]
fn a_wheel_is_named_for_its_own_version() {
    let scene = Scene::new(
        r#"repo 'echo : >app.py; printf "[project]\nname = \"app\"\nversion = \"1\"\n" >pyproject.toml'
        mkdir app-1.dist-info; touch app-1.dist-info/WHEEL; printf 'Name: app\nVersion: 1\n' >app-1.dist-info/METADATA
        zip -qr app-1-py3-none-any.whl app-1.dist-info; cp app-1-py3-none-any.whl app-9.9-py3-none-any.whl"#,
    );
    for (version, is_wrong) in [("1", false), ("9.9", true)] {
        let failures = scene.check(&format!("app-{version}-py3-none-any.whl")).failures();
        assert_eq!(failures.contains(&"wrong-version".into()), is_wrong, "{failures:?}");
    }
}

#[test]
fn a_false_peeled_value_hides_no_lightweight_tag_from_a_second_package() {
    let scratch = Scratch::new();
    scratch.sh(crate::packages::SETUP);
    let tags = scratch.sh(r#"cd forge/example.org/glow/lantern.git
        sed -i "/ refs.tags/a ^$(git rev-parse main^{tree})" packed-refs
        git tag --points-at main~ --points-at main"#);
    assert_eq!(tags, "v1.0.0\nv1.1.0");
    scratch.sh("git-crosscheck packages --from files --clones forge --deny untagged-commit cargo/{Cargo,old}.lock");
}

#[test]
fn of_two_directories_with_the_packages_manifest_the_nearest_counts() {
    let scene = Scene::new(
        r#"repo "echo '{\"name\":\"app\",\"version\":\"1.0.0\"}' | tee package.json >src/package.json; rm link"
        git -C r tag v1.0.0; git -C r archive --prefix=package/ -o ../app-1.0.0.tgz v1:src"#,
    );
    assert_eq!(scene.check("app-1.0.0.tgz").passes_as("npm")["source"]["path"], "src");
}
