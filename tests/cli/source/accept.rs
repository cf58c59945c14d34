//! Release tarballs that differ on purpose.

use super::Scene;

#[test]
fn an_accepted_difference_passes_until_either_side_changes() {
    let scene = Scene::new(
        "repo 'mkdir .github; touch .github/ci'; unpack; rm -r p/.github; echo 1 >p/configure; echo >>p/README",
    );
    assert_eq!(scene.check("--rev v1 p --write-accept known").failures().len(), 3);
    assert_eq!(
        scene.check("--rev v1 p --accept known").passes_as("plain")["summary"]["accepted"],
        3
    );
    scene.sh("chmod +x p/configure");
    scene.check("--rev v1 p --accept known").fails(1, &["extra-file configure"]);
    scene.sh("chmod -x p/configure; echo 2 >p/configure");
    scene.check("--rev v1 p --accept known").fails(1, &["extra-file configure"]);
    scene.sh("echo 1 >p/configure; cd r; echo new >README; touch .github/more; git add .; git commit -qm next");
    scene
        .check("--rev main p --accept known")
        .fails(1, &["changed-content README", "missing-file .github/more"]);
    scene.sh("echo 'missing-file .github/**' >>known; cp r/README p");
    let checked = scene.check("--rev main p --accept known --allow untagged-commit");
    assert_eq!(checked.passes_as("plain")["findings"][1]["code"], "stale-accept");
}

#[test]
fn a_hazard_cannot_be_waived() {
    let scene = Scene::new("repo; unpack; chmod u+s p/run");
    scene.check("--rev v1 p --write-accept known");
    scene.sh("echo 'setuid-bit **' >>known");
    scene.check("--rev v1 p --accept known").fails(1, &["setuid-bit run"]);
    scene.0.try_sh("git-crosscheck source --repo r --rev v1 --allow setuid-bit p").exits(2);
}
