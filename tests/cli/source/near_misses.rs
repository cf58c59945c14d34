//! Archives that lie just on either side of a rule.

use super::Scene;

#[test]
fn a_member_of_another_kind_fails_even_with_the_right_bytes() {
    let scene = Scene::new("repo 'printf README >named'");
    for (change, failures) in [
        ("ln -sf README p/named", &["wrong-kind named"][..]),
        ("rm p/link; printf README >p/link", &["wrong-kind link"]),
        ("chmod +x p/README", &["wrong-executable-bit README"]),
        ("chmod -x p/run", &["wrong-executable-bit run"]),
        ("mkdir p/src/.git; touch p/src/.git/config", &["extra-file src/.git"]),
    ] {
        scene.sh(&format!("rm -rf p; unpack; {change}"));
        scene.check("--rev v1 p").fails(1, failures);
    }
    assert_eq!(scene.check("--rev v1 r").passes_as("plain")["summary"]["skipped"], 1);
    scene.sh("rm -r p; unpack; rm p/run; mkdir p/run; touch p/run/x");
    scene
        .check("--rev v1 <(find p ! -type d | tar c -T-)")
        .fails(1, &["wrong-kind run", "extra-file run/x"]);
}

#[test]
fn only_what_gitiles_mangles_may_be_mangled() {
    let scene = Scene::new(
        r#"repo "ln -s $'caf\351' odd; touch é"; unpack; git -C r config uploadpack.allowFilter true
           git clone -q --bare --filter=blob:none file://$PWD/r b"#,
    );
    scene.sh("ln -sfn caf\u{fffd} p/odd");
    scene.check("--rev v1 p").passes_as("plain");
    scene.check("--repo b --rev v1 p").fails(3, &["missing-blob odd"]);
    for (target, repo) in [("x\u{fffd}", "r"), ("x", "r"), ("x", "b")] {
        scene.sh(&format!("ln -sfn {target} p/odd"));
        let checked = scene.check(&format!("--repo {repo} --rev v1 p"));
        assert_eq!(checked.fails(1, &["wrong-link-target odd"])["findings"][0]["claimed"], target);
    }
    scene.sh("rm -r p; unpack; mv p/é p/Ã©");
    scene.check("--rev v1 p").fails(1, &["extra-file Ã©", "missing-file é"]);
}

#[test]
fn attributes_that_cannot_be_read_prove_nothing() {
    let scene = Scene::new(
        r#"repo 'printf ".gitattributes export-ignore\n" >.gitattributes'
           git -C r config uploadpack.allowFilter true
           git clone -q --bare --filter=blob:none file://$PWD/r b; git clone -q r p; rm -rf p/.git"#,
    );
    scene.check("--repo b --rev v1 p").passes_as("plain");
    scene.check("--repo b <(pack)").fails(3, &["missing-blob"]);
    scene.sh("echo | tee -a p/{.gitattributes,README,run,src/main.c}");
    scene.check("--repo b --rev v1 p").fails(3, &["missing-blob"]);
}

#[test]
fn an_empty_submodule_needs_no_clone_and_a_filled_one_does() {
    let scene = Scene::new(
        "repo 'mkdir lib; git update-index --add --cacheinfo 160000,$(printf %040d 1),lib'; unpack",
    );
    for inside in ["mkdir p/lib/empty", "mkdir p/lib/.git"] {
        scene.sh(inside);
        scene.check("--rev v1 p").passes_as("plain");
    }
    for inside in ["mkdir p/lib/empty/.git", "rmdir p/lib/empty/.git; touch p/lib/x"] {
        scene.sh(inside);
        scene.check("--rev v1 p").fails(3, &["submodule-not-checked lib"]);
    }
}

#[test]
fn a_hard_link_shares_its_mode_and_nothing_lies_beyond_a_file() {
    let scene = Scene::new("repo 'cp README same'; unpack; ln -f p/README p/same; touch x");
    scene.check("--rev v1 <(tar c -C p .)").passes_as("plain");
    scene.check("--rev v1 <(tar c p x --transform s,^x,p/run/x,)").fails(1, &["unsafe-path run/x"]);

    let mut archive = tar::Builder::new(Vec::new());
    archive.follow_symlinks(false);
    scene.sh("rm p/same");
    archive.append_dir_all("p", scene.path("p")).unwrap();
    let mut link = tar::Header::new_gnu();
    link.set_entry_type(tar::EntryType::Link);
    link.set_mode(0o755);
    link.set_size(0);
    archive.append_link(&mut link, "p/same", "p/README").unwrap();
    std::fs::write(scene.path("x.tar"), archive.into_inner().unwrap()).unwrap();
    scene.check("--rev v1 x.tar").fails(1, &["ambiguous-member same"]);
}

#[test]
fn a_pointer_of_lfs_counts_with_any_line_ends_and_without_its_blob() {
    let scene = Scene::new(
        r#"pointer() { printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%.64s\nsize %s\n' "$(echo data | sha256sum)" $1; }
           repo 'pointer 5 >a.bin; pointer 5 | sed "s/$/\r/" >b.bin; pointer 6 >c.bin; echo "*.bin filter=lfs" >.gitattributes'
           unpack; git -C r config uploadpack.allowFilter true
           git clone -q --bare --filter=blob:none file://$PWD/r b; echo data >p/a.bin"#,
    );
    scene.check("--repo b --rev v1 p").passes_as("plain");
    scene.sh("cp p/a.bin p/b.bin");
    scene.check("--rev v1 p").passes_as("plain");
    scene.sh("cp p/a.bin p/c.bin");
    scene.check("--rev v1 p").fails(1, &["changed-content c.bin"]);
}

#[test]
fn a_placeholder_is_expanded_only_with_the_attribute_and_only_within_its_line() {
    let scene = Scene::new(
        r#"repo 'printf "v export-subst\nw ident\n" >.gitattributes; seq 2000 >v
                 echo "<\$Format:%h\$>" | tee -a v >w'; unpack"#,
    );
    scene.check("--rev v1 p").passes_as("git-archive");
    scene.sh("tail -1 p/v >p/w");
    scene.check("--rev v1 p").fails(1, &["changed-content w"]);
    scene.sh("cp r/w p; cp r/v p");
    scene.check("<(git -C r archive v1 | head -c 1024; tar c p)").passes_as("plain");
    scene.sh(r"sed -i 's/<.*>/<\nevil\n>/' p/v");
    scene.check("--rev v1 p").fails(1, &["changed-content v"]);
    scene.sh("sed 's/<.*>/<x>/' r/v >p/v");
    let checked = scene.check("--rev v1 p");
    let message = &checked.fails(3, &["unproven-expansion v"])["findings"][0]["message"];
    assert!(message.as_str().unwrap().starts_with("v: the expansion of \"%h\""), "{message}");
}

#[test]
fn an_archives_own_choice_of_commit_needs_readable_refs() {
    let scene =
        Scene::new("repo; pack >x.tar; git -C r rev-parse main >id; : >r/.git/refs/tags/v1");
    // A sound branch is enough.
    scene.check("x.tar").passes_as("plain");
    scene.sh("echo junk >r/.git/packed-refs");
    scene.check("x.tar").fails(3, &["unreadable-refs"]);
    scene.check("x.tar --allow unreadable-refs").fails(3, &["unreadable-refs"]);
    scene.check("x.tar --rev $(cat id)").passes_as("plain");
}

#[test]
fn a_file_left_unexpanded_is_changed_and_an_unknown_expansion_may_have_lines() {
    let scene = Scene::new(
        r#"repo 'printf "v export-subst\n[ab] export-ignore\n" >.gitattributes; touch a b
                 echo "\$Format:%<(20)%s%n%s\$" >v'; unpack"#,
    );
    scene.check("--rev v1 p").fails(3, &["unproven-expansion v"]);
    scene.sh("cp r/v p; cd r; echo '$Format:%h$' | tee w >x
              echo '[wx] export-subst' >>.gitattributes; git add .; git commit -qm more; cd ..
              git -C r archive main | tar x -C p; cp r/v p");
    scene.check("--rev main p").fails(1, &["changed-content v"]);
}

#[test]
fn a_path_that_looks_like_a_comment_or_a_quote_can_be_accepted() {
    let scene = Scene::new(r#"repo; unpack; touch 'p/#a' 'p/"b'"#);
    assert_eq!(scene.check("--rev v1 p --write-accept known").failures().len(), 2);
    scene.check("--rev v1 p --accept known").passes_as("plain");
}

#[test]
fn a_glob_accepts_only_its_own_code_on_its_own_paths() {
    let scene = Scene::new(
        r"repo; unpack; touch p/new p/src/new; echo >>p/src/main.c
          printf 'git-crosscheck accept 1\nextra-file src/\n' >known",
    );
    scene
        .check("--rev v1 p --accept known")
        .fails(1, &["changed-content src/main.c", "extra-file new"]);
}

#[test]
fn a_list_of_refs_holds_no_empty_name() {
    let scene = Scene::new(
        r#"repo 'echo v export-subst >.gitattributes; echo "<\$Format:%d\$>" >v'; unpack"#,
    );
    assert_eq!(scene.sh("cat p/v"), "< (HEAD -> main, tag: v1)>");
    scene.check("--rev v1 p").passes_as("git-archive");
    for list in ["", "HEAD -> , tag: v1", "main, "] {
        scene.sh(&format!("echo '< ({list})>' >p/v"));
        scene.check("--rev v1 p").fails(3, &["unproven-expansion v"]);
    }
}

#[test]
fn the_newline_that_leads_a_list_of_refs_is_not_taken_for_fixed_text() {
    let scene = Scene::new(
        r#"repo 'echo v export-subst >.gitattributes; echo "<\$Format:%+d\$>" >v'
           git -C r commit-tree -m unnamed v1: >id; git -C r archive --prefix=p/ $(cat id) | tar x"#,
    );
    // With no ref at the commit, Git writes no newline either.
    assert_eq!(scene.sh("cat p/v"), "<>");
    scene.check("--rev $(cat id) p").fails(3, &["unproven-expansion v"]);
    scene.sh(r"printf '<\n>\n' >p/v");
    scene.check("--rev $(cat id) p").fails(3, &["unproven-expansion v"]);
}
