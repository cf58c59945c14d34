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
        "changed-content src/main.c",
        "changed-content README",
        "missing-file link",
        "missing-file run",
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
            echo small >$kind/a; head -c 9M /dev/zero >$kind/large
            printf '[package]\nname = "c"\nversion = "%s"' $kind >$kind/Cargo.toml
            cp $kind/* c-$kind; cp $kind/Cargo.toml c-$kind/Cargo.toml.orig
            git -C $kind add .; git -C $kind commit -qm one; git -C $kind tag v1
            echo "{\"git\": {\"sha1\": \"$(git -C $kind rev-parse HEAD)\"}}" >c-$kind/.cargo_vcs_info.json
        done"#);
    for kind in ["sha1", "sha256"] {
        let run = scratch.try_sh(&format!(
            "tar c c-{kind} | git-crosscheck source --format json --repo sha1 --repo sha256 -"
        ));
        assert_eq!(run.exits(0).json()["source"]["form"], "crate", "{kind}");
    }
}

#[test]
fn objects_come_from_any_clone_in_any_order() {
    let scene = Scene::new(
        r#"repo 'echo "v export-subst" >.gitattributes; echo "\$Format:%H\$" >v'
           git clone -q r old; git -C r commit -qm next --allow-empty; git -C r archive main >x.tar
           partial tree:0 treeless"#,
    );
    for clones in ["--repo treeless --repo r", "--repo r --repo treeless"] {
        let checked = scene.check(&format!("{clones} x.tar"));
        assert_eq!(checked.passes_as("git-archive")["source"]["clone"], "r");
    }
    let shown = scene.sh("git-crosscheck source --repo treeless --repo r x.tar");
    assert!(shown.contains(" in r, form git-archive"), "{shown}");
    // One has the commit, and the other its files.
    for clones in ["--repo treeless --repo old", "--repo old --repo treeless"] {
        let checked = scene.check(&format!("{clones} x.tar"));
        assert_eq!(checked.passes_as("git-archive")["source"]["clone"], "treeless");
    }
}

#[test]
fn a_ref_of_any_clone_vouches_for_the_archives_commit() {
    let scene = Scene::new(
        "repo; pack >x.tar; git clone -q --bare r bare; git -C bare tag -d v1; git -C bare update-ref -d refs/heads/main",
    );
    scene.check("--repo bare x.tar").fails(3, &["unreachable-commit"]);
    for clones in ["--repo bare --repo r", "--repo r --repo bare"] {
        let checked = scene.check(&format!("{clones} --deny untagged-commit x.tar"));
        assert_eq!(checked.passes_as("plain")["source"]["tags"][0], "v1");
    }
}

#[test]
fn a_revision_that_means_two_commits_is_settled_by_the_archive_or_refused() {
    let scene = Scene::new(
        "repo; unpack; git clone -q r twin; git -C twin commit -qm same --allow-empty; git -C twin tag -f v1
         git clone -q r fork; echo fork >fork/README; git -C fork commit -qam fork; git -C fork tag -f v1
         git init -q other; echo other >other/README; git -C other add .; git -C other commit -qm other; git -C other tag v1",
    );
    let both = |other: &str, rest: &str| {
        [format!("--repo r --repo {other}"), format!("--repo {other} --repo r")]
            .map(|clones| scene.check(&format!("{clones} --rev v1 {rest}")))
    };
    for checked in both("twin", "p") {
        let message = checked.fails(2, &["bad-revision"])["findings"][0]["message"].to_string();
        assert!(message.contains(" in r") && message.contains(" in twin"), "{message}");
    }
    for (other, archive, clone) in
        [("twin", "<(git -C twin archive v1)", "twin"), ("fork", "p", "r")]
    {
        for checked in both(other, archive) {
            assert_eq!(checked.passes_as("plain")["source"]["clone"], clone);
        }
    }
    scene.sh("echo neither >p/README");
    for checked in both("fork", "p --allow changed-content") {
        checked.fails(2, &["bad-revision"]);
    }
    for checked in both("other", "p") {
        checked.fails(1, &["changed-content README"]);
    }
}

#[test]
fn the_submodules_of_a_linked_work_tree_are_found() {
    let scene = Scene::new(
        "repo 'echo inner >README'; mv r lib
         repo 'git -c protocol.file.allow=always submodule -q add ../lib lib'
         unpack; git -C lib archive v1 | tar x -C p/lib
         for name in updated by-hand; do
             git clone -q r $name.main; git -C $name.main worktree add -q --detach ../$name v1
         done
         git -C updated -c protocol.file.allow=always submodule -q update --init; git clone -q lib by-hand/lib",
    );
    for clone in ["updated", "by-hand"] {
        scene.check(&format!("--repo {clone} --rev v1 p")).passes_as("plain");
    }
    scene.sh("echo >>p/lib/run");
    scene.check("--repo updated --rev v1 p").fails(1, &["changed-content lib/run"]);
}

#[test]
fn a_tag_of_any_clone_proves_an_expansion() {
    let scene = Scene::new(
        r#"repo 'echo v export-subst >.gitattributes; echo "\$Format:%d %(describe)\$" >v'
           git clone -q --no-tags r untagged; pack >x.tar"#,
    );
    scene.check("--repo untagged x.tar").fails(3, &["unproven-expansion v"]);
    scene.check("--repo untagged --repo r x.tar").passes_as("git-archive");
}
