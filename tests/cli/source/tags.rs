//! Finding the commit by the version in an archive's name.

use super::Scene;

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
        echo later >r/README; git -C r commit -qam later; git -C r tag app-1.2; git -C r tag v1.2"
    ));
    let commit = scene.sh("git -C r rev-parse v1^{commit}");
    assert_eq!(scene.check("true.tar").passes_as("plain")["source"]["commit"], commit.trim());
    scene.check("false.tar").fails(1, &["extra-file extra"]);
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
