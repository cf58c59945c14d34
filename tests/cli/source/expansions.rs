//! `export-subst` and Git LFS: expanded content is checked, not skipped.

use super::Scene;

/// A repository whose file `v` holds each of `formats` on a line.
fn with_formats(formats: &[&str]) -> Scene {
    let scene = Scene::new("");
    let text: String = formats.iter().map(|format| format!("x = '$Format:{format}$'\n")).collect();
    std::fs::write(scene.path("v"), text).unwrap();
    scene.sh("repo 'cp ../v v; echo v export-subst >.gitattributes'");
    scene
}

#[test]
fn every_placeholder_that_follows_from_the_commit_passes() {
    let scene = with_formats(&[
        "%H %h %T %t %P %p %m %e %n%%%x41 %z %N %gd %Cred",
        "%an %aN %ae %aE %al %ad %aD %at %ai %aI %as",
        "%cn %ce %cd %cD %ct %ci %cI %cs",
        "%s|%f|%b|%B|%+b|% h|%+e",
        "%d %D %(decorate:prefix=[,suffix=],separator=%x2c,tag=)",
        "%(describe:tags=true,match=*[0-9]*) %(describe)",
    ]);
    scene.check("<(pack)").passes_as("git-archive");
    for commit in [
        r"GIT_AUTHOR_DATE='@86400 +0000' git commit -q --allow-empty --cleanup=verbatim -m $'\n[a]  b..c.\nd \n\n\ne\n'",
        r"git -c i18n.commitEncoding=ISO-8859-1 commit -q --allow-empty -m $'caf\351'",
        "git checkout -qb topic/x v1; git commit -qm side --allow-empty; git merge -q --no-ff main -m merge",
    ] {
        scene.sh(&format!("cd r; {commit}; git -c core.abbrev=11 archive HEAD >../x.tar"));
        scene.check("x.tar").passes_as("git-archive");
    }
}

#[test]
fn an_expansion_cannot_carry_anything_else() {
    let scene = with_formats(&["%H", "%d", "<%h>", "%(describe)"]);
    scene.sh("unpack; cp p/v genuine");
    let (changed, unproven) = ((1, "changed-content v"), (3, "unproven-expansion v"));
    for (edit, (status, failure)) in [
        ("1s/'./'x/", changed),
        ("2s/x =/y =/", changed),
        ("$a import os", changed),
        ("2s/main/a'+evil()+'/", unproven),
        ("2s/tag: v1/tag: v9/", unproven),
        ("3s/<.*>/<0000000>/", unproven),
        ("4s/v1/v1-1-g0000000/", unproven),
        ("4s/v1/v9/", unproven),
    ] {
        scene.sh(&format!("sed \"{}\" genuine >p/v", edit.replace('$', "\\$")));
        scene
            .check("--rev v1 <(git -C r archive v1 | head -c 1024; tar c p)")
            .fails(status, &[failure]);
    }
    scene.sh("sed 's,main,moved/on-1.x,' genuine >p/v");
    scene.check("--rev v1 p").passes_as("git-archive");
    scene.sh("git -C r branch \"a'+evil()+'\"");
    scene.check("<(pack)").fails(3, &["unproven-expansion v"]);
}

#[test]
fn utc_passes_as_old_and_new_versions_of_git_write_it() {
    let scene = Scene::new("tar xf $EDGE/archive/git-archive-v1-prefix.tar.gz");
    let check = || scene.check("--repo $EDGE/repo.git --rev v1 lantern-1");
    scene.sh("sed -i 's/47Z/47+00:00/' */VERSION");
    check().passes_as("git-archive");
    scene.sh("sed -i 's/47+/48+/' */VERSION");
    check().fails(1, &["changed-content VERSION"]);
}

#[test]
fn a_placeholder_that_cannot_be_reproduced_is_unverifiable() {
    for format in ["%ar", "%<(20)%s", "%G?"] {
        with_formats(&[format]).check("<(pack)").fails(3, &["unproven-expansion v"]);
    }
}

#[test]
fn a_file_of_lfs_passes_as_its_pointer_or_its_content() {
    let scene = Scene::new(
        r#"echo small >small; head -c 9000000 /dev/zero >large; cp small unmarked
           pointer() { printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%.64s\nsize %s\n' "$(sha256sum <$1)" $(wc -c <$1); }
           repo 'for f in small large unmarked; do pointer ../$f >$f; done; echo "[sl]* filter=lfs" >.gitattributes'; unpack"#,
    );
    scene.check("--rev v1 p").passes_as("plain");
    scene.sh("cp small large p");
    let checked = scene.check("--rev v1 p");
    assert_eq!(
        checked.passes_as("plain")["source"]["explained"]["lfs"],
        serde_json::json!(["large", "small"])
    );
    scene.sh("echo SMALL >p/small; echo >>p/large; cp unmarked p");
    scene
        .check("--rev v1 p")
        .fails(1, &["changed-content large", "changed-content small", "changed-content unmarked"]);
}

#[test]
fn a_description_has_the_count_that_git_gives_and_no_other() {
    let scene = Scene::new(
        r#"at() { export GIT_COMMITTER_DATE="$((1000000000 + $1)) +0000"; }
           at 100; repo 'echo v export-subst >.gitattributes; echo "\$Format:%(describe)\$" >v'
           cd r; at 50; git commit -qm early --allow-empty; git tag -am v2 v2
           git switch -qc side v1; at 300; git commit -qm side --allow-empty
           at 400; git merge -q --no-ff -m merge v2; git tag -d v1
           git archive --prefix=p/ side | tar x -C .."#,
    );
    assert_eq!(scene.sh("git -C r rev-list --count v2..side; cut -d- -f2 p/v"), "2\n3");
    scene.check("--rev side p").passes_as("git-archive");
    for count in [2, 4] {
        scene.sh(&format!("sed -i 's/-.-/-{count}-/' p/v"));
        scene.check("--rev side p").fails(3, &["unproven-expansion v"]);
    }
}

#[test]
fn descriptions_pass_in_a_history_of_tangled_merges_and_dates() {
    let scene = with_formats(&["%(describe)"]);
    scene.sh(
        r#"cd r; RANDOM=1; ids=($(git rev-parse main))
           for i in {1..60}; do
               export GIT_COMMITTER_DATE="$((1700000000 + i / 10 + RANDOM % 3)) +0000"
               ids+=($(git commit-tree -m $i -p ${ids[-1 - RANDOM % (i < 3 ? 1 : 3)]} -p ${ids[RANDOM % i]} main^{tree} 2>/dev/null))
               if ((i % 3 == 0)); then git tag -am t t$i ${ids[-1]}; fi
           done
           for id in ${ids[@]:30}; do git archive $id | git-crosscheck source --rev $id -; done"#,
    );
}

#[test]
fn a_description_keeps_to_its_options() {
    for (options, forged) in [
        ("match=v*", "nightly"),
        ("exclude=n*", "nightly"),
        ("match=old,abbrev=12", "old-1-g$short"),
    ] {
        let scene = Scene::new(&format!(
            r#"repo 'echo v export-subst >.gitattributes; echo "\$Format:%(describe:{options})\$" >v'
               git -C r tag -am old old; git -C r commit -qm next --allow-empty
               git -C r tag -am v2 v2; git -C r tag -am nightly nightly
               git -C r archive --prefix=p/ v2 | tar x"#
        ));
        scene.check("--rev v2 p").passes_as("git-archive");
        scene.sh(&format!("short=$(git -C r rev-parse --short=7 HEAD); echo {forged} >p/v"));
        scene.check("--rev v2 p").fails(3, &["unproven-expansion v"]);
    }
}

#[test]
fn the_tags_of_every_clone_count_in_any_order() {
    let scene = with_formats(&["%d", "%(describe)"]);
    scene.sh("git clone -q --no-tags r untagged; pack >x.tar");
    scene.check("--repo untagged --rev main x.tar").fails(3, &["unproven-expansion v"]);
    for repos in ["--repo untagged --repo r", "--repo r --repo untagged"] {
        scene.check(&format!("{repos} --rev main x.tar")).passes_as("git-archive");
    }
}
