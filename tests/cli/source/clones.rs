//! What the clone is like must not change a verdict, beyond what it lacks.

use super::Scene;
use crate::support::Scratch;

const BLOBLESS: &str = "git -C r config uploadpack.allowFilter true; git clone -q --bare --filter=blob:none file://$PWD/r b";

#[test]
fn a_blobless_clone_is_enough_where_ids_and_attributes_decide() {
    let scene = Scene::new(&format!(
        r#"repo 'printf "run export-ignore\n*.c eol=crlf\n" >.gitattributes'; unpack; {BLOBLESS}"#
    ));
    scene.check("--repo b <(pack)").passes_as("git-archive");
    scene
        .check("--repo b <(git -C r -c core.autocrlf=true archive v1)")
        .fails(3, &["missing-blob"]);
    scene.sh("echo more >>p/README");
    scene.check("--repo b --rev v1 p").fails(1, &["changed-content README"]);
}

#[test]
fn the_suggested_fetch_makes_an_expansion_pass() {
    let scene = Scene::new(&format!(
        r#"repo 'echo "v export-subst" >.gitattributes; echo "\$Format:%H\$" >v'; pack >x.tar; {BLOBLESS}"#
    ));
    let checked = scene.check("--repo b x.tar");
    scene.sh(checked.fails(3, &["missing-blob v"])["fetch"].as_str().unwrap());
    scene.check("--repo b x.tar").passes_as("git-archive");
}

#[test]
fn the_clones_own_settings_and_replacements_are_ignored() {
    let scene = Scene::new(
        "repo 'echo \"README filter=x\" >.gitattributes'; pack >genuine.tar; cd r
         echo 'run export-ignore' >.git/info/attributes; echo 'link export-ignore' >../global
         git config core.attributesFile $PWD/../global
         git config filter.x.smudge 'touch ran; echo smudged'
         git replace $(git rev-parse v1:src/main.c) $(echo evil | git hash-object -w --stdin)
         git archive v1 >../local.tar; rm ran; git config core.autocrlf true; echo '* export-ignore' >.gitattributes",
    );
    scene.check("genuine.tar").passes_as("plain");
    let failures = [
        "changed-content README",
        "missing-file link",
        "missing-file run",
        "changed-content src/main.c",
    ];
    scene.check("local.tar").fails(1, &failures);
    assert!(!scene.path("ran").exists() && !scene.path("r/ran").exists());
}

#[test]
fn a_sha256_clone_works() {
    let scene = Scene::new(
        r#"export GIT_DEFAULT_HASH=sha256; repo 'echo "v ident" >.gitattributes; echo "\$Id\$" >v'"#,
    );
    scene.check("<(pack --format=zip)").passes_as("git-archive");
}

#[test]
fn a_filled_submodule_is_checked_against_its_own_clone() {
    let scene = Scene::new(
        "repo 'echo inner >README'; mv r lib
         repo 'git -c protocol.file.allow=always submodule -q add ../lib vendor/lib'
         git clone -q r shallow; unpack",
    );
    scene.check("--repo shallow --rev v1 p").passes_as("plain");
    scene.sh("git -C lib archive v1 | tar x -C p/vendor/lib");
    scene
        .check("--repo shallow --rev v1 p --write-accept known")
        .fails(3, &["submodule-not-checked vendor/lib"]);
    scene.check("--repo shallow --rev v1 p --accept known").passes_as("plain");
    for clones in ["--repo r", "--repo shallow --repo lib"] {
        scene.check(&format!("{clones} --rev v1 <(tar c p)")).passes_as("plain");
    }
    scene.check("--rev v1 r").passes_as("plain");
    scene.sh("echo >>p/vendor/lib/run");
    scene.check("--rev v1 p").fails(1, &["changed-content vendor/lib/run"]);
    scene
        .check("--repo shallow --rev v1 p --accept known")
        .fails(3, &["submodule-not-checked vendor/lib"]);
}

#[test]
fn a_tree_of_billions_of_paths_is_refused() {
    let scene = Scene::new(
        r#"repo; unpack; cd r; tree=$(git rev-parse v1:src); name=$(printf %04000d 0)
           for level in {1..32}; do tree=$(printf "040000 tree $tree\t$name%s\n" a b | git mktree); done
           git tag bomb $(git commit-tree -m bomb $tree)"#,
    );
    scene.check("--rev bomb p").fails(3, &["object-too-large"]);
}

#[test]
fn a_crate_is_hashed_as_the_clone_that_has_its_commit() {
    let scratch = Scratch::new();
    scratch.sh(r#"for kind in sha1 sha256; do
            git init -q --object-format=$kind $kind; mkdir c-$kind
            echo small >$kind/a; head -c 9M /dev/zero >$kind/large; cp $kind/* c-$kind
            git -C $kind add .; git -C $kind commit -qm one; git -C $kind tag v1
            echo "{\"git\": {\"sha1\": \"$(git -C $kind rev-parse HEAD)\"}}" >c-$kind/.cargo_vcs_info.json
        done"#);
    for kind in ["sha1", "sha256"] {
        let run = scratch.try_sh(&format!(
            "tar c c-{kind} | git-crosscheck source --format json --repo sha1 --repo sha256 -"
        ));
        assert_eq!(run.exits(1).each("path"), [".cargo_vcs_info.json"], "{kind}");
    }
}
