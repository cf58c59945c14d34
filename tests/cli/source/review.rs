//! What cannot be proven is easy to review: ranks, the report for people, and `--trust`.

use super::Scene;

#[test]
fn differences_are_ranked_by_what_they_can_do() {
    let scene = Scene::new(
        r"repo; unpack; cd p; rm run; echo text >a.txt; printf '\211PNG\0' >b.png; echo 'int c;' >c.c
        echo '#!/bin/sh' >d; touch e.pth setup.py; printf '\177ELF' >y.png; printf '\375\0' >z.xz",
    );
    let extra = ["y.png", "z.xz", "d", "e.pth", "setup.py", "c.c", "a.txt", "b.png"];
    let mut failures: Vec<_> = extra.iter().map(|path| format!("extra-file {path}")).collect();
    failures.push("missing-file run".into());
    assert_eq!(scene.check("--rev v1 p").failures(), failures);
}

#[test]
fn the_report_fits_a_screen_and_json_has_each_path() {
    let scene = Scene::new(
        "repo; unpack; cd p; mkdir m4 api; touch configure m4/{1..30}.m4 api/{1..60}.txt
        for n in {1..50}; do mkdir d$n; touch d$n/{Makefile.in,a.o,b.c,c.txt} $n.txt; done",
    );
    let text = scene.sh("git-crosscheck source --repo r --rev v1 p || true");
    assert!(text.lines().count() <= 40, "{text}");
    let places =
        ["a.o", "configure", "m4/ (30 files)", "b.c"].map(|part| text.find(part).expect(&text));
    assert!(places.is_sorted(), "{text}");
    assert_eq!(scene.check("--rev v1 p").failures().len(), 341);
}

#[test]
fn a_trusted_archive_waives_only_extra_files_with_the_same_path_and_bytes() {
    let scene = Scene::new(
        "repo; unpack; mkdir p/m4; echo old >p/configure; echo macro >p/m4/gettext.m4
        cp -R p last-0.9; tar czf last.tgz last-0.9",
    );
    let checked = scene.check("--rev v1 --trust last.tgz p");
    let report = checked.passes_as("plain");
    assert_eq!([&report["summary"]["waived"], &report["summary"]["verified"]], [1, 0]);
    assert_eq!(report["findings"][0]["actual"], "last.tgz!/last-0.9/configure");

    scene.sh(r"echo payload >>p/m4/gettext.m4; cp p/configure p/src; printf '\177ELF' >p/a.out
        echo fixed >r/README; git -C r commit -qam fix");
    let failures = [
        "extra-file m4/gettext.m4",
        "extra-file a.out",
        "extra-file src/configure",
        "changed-content README",
    ];
    let checked = scene.check("--rev main --trust last.tgz --diff p");
    let findings = &checked.fails(1, &failures)["findings"];
    assert!(findings[0]["diff"].as_str().unwrap().ends_with(" macro\n+payload\n"), "{findings:#}");
    assert!(findings[2]["diff"].as_str().unwrap().ends_with("@@\n+old\n"), "{findings:#}");
}

#[test]
fn a_trusted_directory_waives_by_base_name_and_never_a_file_of_the_commit() {
    let scene = Scene::new(
        "repo 'echo a >secret; echo secret export-ignore >.gitattributes; touch other; echo other export-ignore >>.gitattributes'
        unpack; mkdir -p t/a t/b p/m4; echo one >t/a/x.m4; echo two | tee t/b/x.m4 >p/m4/x.m4",
    );
    scene.check("--rev v1 --trust t p").passes_as("git-archive");
    scene.sh("echo old | tee t/README p/README t/secret >p/secret");
    let failures = ["changed-content README", "changed-content secret", "missing-file other"];
    scene.check("--rev v1 --trust t p").fails(1, &failures);
}

#[test]
fn an_archive_does_not_vouch_for_itself_under_another_name() {
    let scene = Scene::new("repo; unpack; echo x >p/extra; tar czf a.tgz p; ln a.tgz b.tgz");
    for input in ["b.tgz", "- <a.tgz"] {
        assert_eq!(scene.check(&format!("--rev v1 --trust a.tgz {input}")).status, 2, "{input}");
    }
}

#[test]
fn a_directory_does_not_vouch_for_itself_and_a_damaged_archive_for_nothing() {
    let scene = Scene::new("repo; unpack; echo x >p/extra; tar cz p | head -c 150 >cut.tgz");
    scene.check("--rev v1 --trust . p").fails(1, &["extra-file extra"]);
    for (trusted, code) in [("cut.tgz", "corrupt-archive"), ("typo", "unreadable")] {
        let checked = scene.check(&format!("--rev v1 --trust {trusted} p"));
        let finding = &checked.report["findings"][0];
        assert_eq!([&finding["code"], &finding["input"]], [code, trusted]);
        assert_eq!(checked.status, 2);
    }
}

#[test]
fn no_path_into_what_is_checked_is_trusted() {
    let scene = Scene::new(
        "repo; unpack; echo x >p/src/extra; tar cf a.tar p; mkdir t; ln -s ../p/src/extra t",
    );
    scene.check("--rev v1 --trust t p").fails(1, &["extra-file src/extra"]);
    for arguments in ["--trust p/src p", "--trust ./a.tar a.tar"] {
        scene.check(&format!("--rev v1 {arguments}")).fails(2, &["unreadable"]);
    }
}

#[test]
fn of_many_namesakes_the_twin_has_the_bytes_or_else_the_nearest_path() {
    let scene = Scene::new(
        "repo; unpack; for d in a b c d e; do mkdir -p t/$d; echo $d >t/$d/x; done
        mkdir p/a p/d; echo e >p/a/x; echo other >p/d/x",
    );
    let checked = scene.check("--rev v1 --trust t p");
    let findings = &checked.fails(1, &["extra-file d/x"])["findings"];
    assert_eq!([&findings[0]["actual"], &findings[1]["actual"]], ["t/d/x", "t/e/x"]);
}
