//! Each way in which one path can differ.

use super::Scene;

#[test]
fn each_difference_has_its_own_code() {
    let scene = Scene::new("repo");
    for (change, failures) in [
        ("echo >p/src/new", &["extra-file src/new"][..]),
        ("mkdir p/src/.git; echo >p/src/.git/config", &["extra-file src/.git"]),
        ("rm p/README", &["missing-file README"]),
        ("echo >>p/README", &["changed-content README"]),
        ("chmod -x p/run", &["wrong-executable-bit run"]),
        (
            "echo >>p/README; chmod +x p/README",
            &["changed-content README", "wrong-executable-bit README"],
        ),
        ("rm p/link; printf README >p/link", &["wrong-kind link"]),
        ("rm p/run; mkdir p/run", &["wrong-kind run"]),
        ("rm -r p/src; ln -s /usr/src p/src", &["wrong-kind src", "missing-file src/main.c"]),
        ("ln -sfn run p/link", &["wrong-link-target link"]),
        ("mkfifo p/src/fifo", &["special-file src/fifo"]),
    ] {
        scene.sh(&format!("rm -rf p; unpack; {change}"));
        scene.check("--rev v1 p").fails(1, failures);
    }
}

#[test]
fn a_diff_shows_changed_text() {
    let scene = Scene::new("repo; unpack; echo 'int evil;' >>p/src/main.c");
    let checked = scene.check("--rev v1 --diff <(tar c p)");
    let finding = &checked.fails(1, &["changed-content src/main.c"])["findings"][0];
    assert_eq!(finding["member"], "p/src/main.c");
    assert_eq!(finding["claimed"], scene.sh("git hash-object p/src/main.c").trim());
    assert_eq!(
        finding["diff"],
        "--- a/src/main.c\n+++ b/src/main.c\n@@ -1 +1,2 @@\n int main;\n+int evil;\n"
    );
}

#[test]
fn what_cannot_be_read_is_invalid_and_nothing_counts_as_missing() {
    let scene = Scene::new("repo 'seq 50000 >big'; echo '<html>' >page; : >empty");
    for input in [
        "<(pack | head -c 9000)",
        "<(pack | gzip | head -c -4)",
        "<(pack --format=zip | head -c 9000)",
        "page",
        "empty",
    ] {
        scene.check(&format!("--rev v1 {input}")).fails(2, &["corrupt-archive"]);
        scene
            .check(&format!("--rev v1 --allow corrupt-archive {input}"))
            .fails(2, &["nothing-checked"]);
    }
    scene.check("--rev v1 absent").fails(2, &["unreadable"]);
    let missing =
        ["README", "big", "link", "run", "src/main.c"].map(|path| format!("missing-file {path}"));
    assert_eq!(scene.check("--rev v1 <(tar c -T /dev/null)").failures(), missing);
}

#[test]
fn names_that_look_alike_are_told_apart() {
    let scene = Scene::new("repo 'echo >café'");
    for (name, cause) in [
        ("ca\u{200b}fé", "invisible characters"),
        ("c\u{430}fé", "characters that look alike"),
        ("Café", "letter case"),
        ("café ", "white space"),
    ] {
        scene.sh(&format!("rm -rf p; unpack; mv p/café 'p/{name}'; touch p/zebra"));
        let checked = scene.check("--rev v1 p");
        let findings = checked.report["findings"].as_array().unwrap().iter();
        let told: Vec<_> =
            findings.map(|finding| finding["message"].as_str().unwrap().contains(cause)).collect();
        assert_eq!(told, [true, false, true], "{:#}", checked.report);
    }
}
