//! Releases as people make them: from checkouts, through links, with submodules, on other systems.

use super::Scene;

/// `lib` has a submodule's files, and `with_lib` adds it to the repository at hand.
const LIB: &str = "
    git init -q -b main lib; mkdir lib/doc; echo l >lib/l.c; echo m >lib/doc/manual; echo n >lib/doc/news
    git -C lib add -A; git -C lib commit -qm lib
    with_lib() { git -c protocol.file.allow=always submodule -q add ../lib ext/lib; }
    add_lib() { git -C lib archive --prefix=p/ext/lib/ main; }
";

#[test]
fn a_checkout_is_a_form_and_one_form_can_be_required() {
    let scene = Scene::new(
        r#"repo 'printf "*.bat eol=crlf\nV export-subst\nsrc export-ignore\n" >.gitattributes
            echo one >a.bat; echo "\$Format:%H\$" >V'
        git clone -q r lf; git clone -qc core.autocrlf=true r crlf; pack >exported.tar"#,
    );
    scene.check("--rev v1 lf").passes_as("checkout");
    scene.check("--rev v1 crlf").passes_as("checkout-autocrlf");
    scene.check("--rev v1 --form Checkout lf").passes_as("checkout");
    scene.check("--rev v1 --form plain lf").fails(1, &["changed-content a.bat"]);
    scene.check("--form git-archive exported.tar").passes_as("git-archive");
    scene
        .check("--form checkout exported.tar")
        .fails(1, &["changed-content V", "missing-file src/main.c"]);
    scene.check("--form wheel exported.tar").fails(1, &["wrong-form"]);
    scene.sh(r"printf 'two\r\n' >lf/a.bat");
    scene.check("--rev v1 lf").fails(1, &["changed-content a.bat"]);
}

#[test]
fn a_followed_symlink_is_compared_with_its_target() {
    let scene = Scene::new(
        "repo 'ln -s src sources; ln -s ../link src/again; ln -s sources/../run start
            echo \"*.bat eol=crlf\" >src/.gitattributes; echo one >src/a.bat; ln -s src/a.bat b.cmd'
        unpack; cp -RL p q; tar chf followed.tar p; partial blob:none blobless.git",
    );
    let checked = scene.check("--rev v1 followed.tar");
    let followed = &checked.passes_as("git-archive")["source"]["explained"]["a followed symlink"];
    assert_eq!(followed.as_array().unwrap().len(), 6, "{followed}");
    assert_eq!(scene.check("--rev v1 --repo blobless.git q").status, 3);

    scene.sh(
        "echo altered >q/sources/again; rm q/sources/main.c; touch q/sources/new; chmod -x q/start",
    );
    let failures = [
        "wrong-executable-bit start",
        "changed-content sources/again",
        "extra-file sources/new",
        "missing-file sources/main.c",
    ];
    let checked = scene.check("--rev v1 --diff q");
    let mut found = checked.failures();
    found.sort_by_key(|one| failures.iter().position(|failure| failure == one));
    assert_eq!(found, failures);
    assert!(checked.report.to_string().contains(r"-readme\n+altered"), "{:#}", checked.report);
}

#[test]
fn a_link_that_leads_nowhere_in_the_commit_proves_no_file() {
    let scene = Scene::new(
        "repo 'ln -s ../README a; ln -s /README b; ln -s c c; ln -s gone d; ln -s src e; ln -s README/. f'
        unpack; for name in a b c d e f; do rm p/$name; cp p/README p/$name; done",
    );
    let failures = ["a", "b", "c", "d", "e", "f"].map(|name| format!("wrong-kind {name}"));
    assert_eq!(scene.check("--rev v1 p").failures(), failures);
}

#[test]
fn a_followed_symlink_needs_no_attributes_if_it_is_its_target() {
    let scene = Scene::new(
        "repo 'mkdir doc; echo \"* text\" >doc/.gitattributes; echo terms >doc/terms; ln -s ../doc/terms src/terms'
        cp -RL r/src p; partial blob:none c.git; git -C c.git cat-file blob v1:src/terms",
    );
    scene.check("--repo c.git --rev v1 --path src p").passes_as("plain");
    scene.sh("echo other >p/terms");
    scene.check("--repo c.git --rev v1 --path src p").fails(3, &["missing-blob"]);
}

#[test]
fn an_appended_submodule_may_name_its_own_commit_and_no_other() {
    let scene = Scene::new(&format!(
        "{LIB} repo with_lib; pack >a.tar; cp a.tar b.tar; add_lib >lib.tar; tar Af a.tar lib.tar
        git -C lib commit -qm later --allow-empty; add_lib >lib.tar; tar Af b.tar lib.tar"
    ));
    scene.check("a.tar").passes_as("plain");
    scene.check("b.tar").fails(1, &["wrong-embedded-commit"]);
}

#[test]
fn a_parents_export_ignore_reaches_into_a_submodule() {
    let scene = Scene::new(&format!(
        "{LIB} repo 'with_lib; echo \"ext/lib/doc export-ignore\" >.gitattributes'
        unpack; cp lib/l.c p/ext/lib"
    ));
    scene.check("--rev v1 p").passes_as("plain");
    let manuals = ["missing-file ext/lib/doc/manual", "missing-file ext/lib/doc/news"];
    scene.check("--rev v1 --form plain p").fails(1, &manuals);
    scene.sh("rm p/ext/lib/l.c; cp -R lib/doc p/ext/lib");
    scene.check("--rev v1 p").fails(1, &["missing-file ext/lib/l.c"]);
}

#[test]
fn one_cause_with_many_files_does_not_move_the_blame() {
    let scene = Scene::new(&format!(
        r#"{LIB} repo 'with_lib; mkdir t; touch t/1 t/2 t/3 t/4 x y z
            printf "%s export-ignore\n" ext/lib t x y z >.gitattributes'
        unpack; add_lib | tar x; cp -R r/t p; echo altered >p/ext/lib/l.c"#
    ));
    let mut failures = scene.check("--rev v1 p").failures();
    failures.sort();
    let extra = ["ext/lib", "t/1", "t/2", "t/3", "t/4"].map(|path| format!("extra-file {path}"));
    assert_eq!(failures[0], "changed-content ext/lib/l.c");
    assert_eq!(failures[1..], extra);
}

#[test]
fn the_command_for_a_missing_submodule_works_with_a_bare_clone() {
    let scene = Scene::new(&format!(
        "{LIB} repo with_lib; unpack; add_lib | tar x; git clone -q --bare r c.git"
    ));
    let checked = scene.check("--repo c.git --rev v1 p");
    let finding = &checked.fails(3, &["submodule-not-checked ext/lib"])["findings"][0];
    assert_eq!(finding["actual"]["url"], "../lib");
    let hint: Vec<_> = finding["hint"].as_str().unwrap().split('`').collect();
    scene.sh(hint[1]);
    scene.check(&format!("--repo c.git {} --rev v1 p", hint[3])).passes_as("plain");
}

#[test]
fn a_respelled_name_is_paired_and_its_content_compared() {
    let scene = Scene::new("repo 'echo menu >src/café'");
    for (name, cause) in [
        (r"$'src/cafe\xcc\x81'", "Unicode normalization"),
        (r"$'src/caf\x82'", "a code page"),
        (r"'src\café'", "backslashes"),
    ] {
        scene.sh(&format!("rm -rf p; unpack; mv p/src/café p/{name}"));
        let checked = scene.check("--rev v1 --write-accept known p");
        let message = &checked.fails(1, &["respelled-name src/café"])["findings"][0]["message"];
        assert!(message.as_str().unwrap().ends_with(cause), "{message}");
        scene.check("--rev v1 --accept known p").passes_as("plain");
        scene.sh(&format!("echo altered >p/{name}"));
        scene.check("--rev v1 --allow respelled-name p").fails(1, &["changed-content src/café"]);
        // Beside the true name it is an extra file.
        scene.sh("echo menu >p/src/café");
        assert!(scene.check("--rev v1 p").failures()[0].starts_with("extra-file"));
    }
}

#[test]
fn a_backslash_after_the_top_directory_is_a_finding() {
    let scene = Scene::new(
        r"repo 'rm link run src/main.c'; echo readme >'p\README'; zip -q a.zip 'p\README'",
    );
    scene.check("--rev v1 a.zip").fails(1, &[r"respelled-name p\"]);
}

#[test]
fn harmless_accidents_can_be_accepted() {
    let scene = Scene::new(&format!(
        r"{LIB} repo with_lib; unpack; mkdir -p __MACOSX/p; echo 'gitdir: ../../.git/modules/lib' >p/ext/lib/.git
        printf '\0\5\26\7\0\2\0\0' | tee ._p >__MACOSX/p/._README
        tar cf a.tar ._p __MACOSX p p/README"
    ));
    let failures = [
        "extra-file ext/lib/.git",
        "packaging-leftover README",
        "packaging-leftover ._p",
        "packaging-leftover __MACOSX/p/._README",
    ];
    scene.check("--rev v1 --write-accept known a.tar").fails(1, &failures);
    scene.check("--rev v1 --accept known a.tar").passes_as("plain");
    scene.sh("echo true | tee ._p >__MACOSX/setup.sh; echo altered >p/README; tar cf a.tar ._p __MACOSX p p/README");
    let failures = [
        "outside-top-directory ._p",
        "outside-top-directory __MACOSX/setup.sh",
        "changed-content README",
    ];
    scene.check("--rev v1 --accept known a.tar").fails(1, &failures);
}

#[test]
fn lzip_and_lzma_are_read_to_their_ends() {
    // An lzip member is a raw stream between a header and its checksum and sizes.
    let scene = Scene::new(
        r#"repo; pack >a.tar; xz --format=lzma <a.tar >a.lzma
        le64() { for shift in 0 8 16 24 32 40 48 56; do printf "\\$(printf %o $(($1 >> shift & 255)))"; done; }
        lzip() {
            xz --format=lzma <$1 | tail -c +14 >raw; printf 'LZIP\1\27'; cat raw
            gzip <$1 | tail -c 8 | head -c 4; le64 $(wc -c <$1); le64 $(($(wc -c <raw) + 26))
        }
        lzip a.tar >a.lz; head -c 3000 a.tar >one; tail -c +3001 a.tar >two; (lzip one; lzip two) >b.lz"#,
    );
    for name in ["a.lzma", "a.lz", "b.lz"] {
        scene.check(name).passes_as("plain");
        scene.sh(&format!("head -c $(($(wc -c <{name}) - 4)) {name} >cut"));
        assert_eq!(scene.check("cut").status, 2, "{name}");
        for junk in ["x", "a longer run of text than any decoder takes in ahead of its need"] {
            scene.sh(&format!("(cat {name}; printf '{junk}') >long"));
            assert_ne!(scene.check("long").status, 0, "{name} {junk}");
        }
    }
}

#[test]
fn another_format_is_named_with_the_way_to_pipe_it_in() {
    let scene = Scene::new(
        r"repo; printf '7z\274\257\47\34' >7z; printf '\4\42\115\30' >lz4; printf '\37\235\220' >compress
        printf '\355\253\356\333' >rpm; printf '!<arch>\ndebian-binary' >deb
        pack | gzip >data.tar.gz; gzip </dev/null >metadata.gz; tar cf gem metadata.gz data.tar.gz",
    );
    for name in ["7z", "lz4", "compress", "rpm", "deb", "gem"] {
        let checked = scene.check(&format!("--rev v1 - <{name}"));
        let message = checked.fails(2, &["unreadable"])["findings"][0]["message"].to_string();
        assert!(
            message.contains(name) && message.contains("| git-crosscheck source -"),
            "{message}"
        );
    }
    scene.check("- < <(tar -xOf gem data.tar.gz)").passes_as("plain");
}

#[test]
fn a_link_to_what_has_export_ignore_may_be_followed() {
    let scene = Scene::new(
        r#"repo 'ln -s src sources; printf "%s export-ignore\n" README src >.gitattributes'
        unpack; rm p/link p/sources; cp -RL r/link r/sources p"#,
    );
    scene.check("--rev v1 p").passes_as("git-archive");
}

#[test]
fn empty_directories_are_no_copy_of_a_linked_submodule() {
    let scene = Scene::new(&format!(
        "{LIB} repo 'with_lib; ln -s ext/lib lib'; unpack; add_lib | tar x; rm p/lib; mkdir -p p/lib/doc"
    ));
    scene.check("--rev v1 p").fails(1, &["wrong-kind lib"]);
}

#[test]
fn a_followed_file_may_hold_the_text_of_its_link() {
    let scene = Scene::new("repo 'printf name >name; ln -s name alias'; unpack; cp -RL p q");
    scene.check("--rev v1 q").passes_as("plain");
    scene.sh("printf README >q/link");
    scene.check("--rev v1 q").fails(1, &["wrong-kind link"]);
}

#[test]
fn a_link_that_is_followed_round_and_round_is_one_refusal() {
    let scene = Scene::new(
        "repo 'ln -s . self'; unpack; rm p/self; deep=p/$(printf 'self/%.0s' {1..100})
        mkdir -p $deep; touch $deep/file",
    );
    scene.check("--rev v1 p").fails(2, &["limit-exceeded self"]);
}

#[test]
fn an_appended_submodules_commit_is_not_the_archives() {
    let scene = Scene::new(&format!(
        "{LIB} repo with_lib; unpack; tar cf app-1.tar p; add_lib >lib.tar; tar Af app-1.tar lib.tar
        git clone -q --bare r c.git"
    ));
    scene.check("app-1.tar").passes_as("plain");
    scene.check("--repo c.git app-1.tar").fails(3, &["submodule-not-checked ext/lib"]);
}

#[test]
fn a_file_of_a_submodule_is_not_trusted_for_having_a_respelled_twin() {
    let scene = Scene::new(&format!(
        r"{LIB} repo with_lib; unpack; add_lib | tar x; cp lib/l.c 'p/ext\lib\l.c'
        mkdir t; echo old | tee t/l.c >p/ext/lib/l.c"
    ));
    let failures = [r"extra-file ext\lib\l.c", "changed-content ext/lib/l.c"];
    scene.check("--rev v1 --trust t --allow respelled-name p").fails(1, &failures);
}

#[test]
fn a_crate_may_not_lack_a_submodule_of_a_submodule() {
    let scene = Scene::new(&format!(
        r#"{LIB} git -C lib update-index --add --cacheinfo 160000,$(printf %040d 1),inner; git -C lib commit -qm inner
        repo 'with_lib; printf "[package]\nname = \"p\"\nversion = \"1.0.0\"\n" >Cargo.toml'
        unpack; add_lib | tar x; cp p/Cargo.toml p/Cargo.toml.orig; mv p p-1.0.0; tar czf a.crate p-1.0.0"#
    ));
    let failures = scene.check("a.crate").failures();
    assert!(failures.contains(&"submodule-not-checked ext/lib/inner".into()), "{failures:?}");
}
