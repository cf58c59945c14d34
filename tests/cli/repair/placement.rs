//! Where the files of the copy go, and where they never do.

use super::*;

#[test]
fn several_inputs_keep_their_names_apart() {
    let scratch = Scratch::new();
    scratch.write("a/d/x.json", falsified(&real("add"))).write("b/d/x.json", real("root"));
    scratch.write("x.json", real("modify")).sh("tar -cf t.tar x.json");
    assert_eq!(repair(&scratch, "a/d b/d/ t.tar x.json").exits(0).count("verified"), 4);
    assert_copy(
        &scratch,
        &[
            ("d/x.json", &real("add")),
            ("d/x (2).json", &real("root")),
            ("t.tar/x.json", &real("modify")),
            ("x.json", &real("modify")),
        ],
    );
}

#[test]
fn every_member_lands_inside_the_copy_whatever_its_name() {
    let (scratch, dump) = (Scratch::new(), real("add"));
    let long = "n".repeat(300);
    scratch.write("x", &dump).sh(&format!(
        r#"for name in ../up /root.json a a a/b c/d c .. {long}; do
            tar -rPf names.tar --transform "s|x|$name|" x
        done"#
    ));
    assert_eq!(repair(&scratch, "names.tar").exits(0).count("verified"), 9);
    let names =
        ["up", "root.json", "a", "a (2)", "a (3)/b", "c/d", "c (2)", "unnamed", &long[..240]];
    assert_copy(&scratch, &names.map(|name| (name, dump.as_str())));
}

#[test]
fn no_way_leads_from_the_copy_to_the_input() {
    let bad = falsified(&real("add"));
    for (setup, args) in [
        ("", "in in"),
        ("", "in/new in"),
        ("", "in in/d/a.json"),
        ("", "new/../in in"),
        ("ln -s in out", "out in"),
        ("mkdir out; ln -s ../in/d out/d", "out in"),
        ("mkdir -p out/d; ln -s ../../in/d/a.json out/d", "out in"),
        ("mkdir links; ln -s ../in/d links", "in links"),
    ] {
        let scratch = Scratch::new();
        scratch.write("in/d/a.json", &bad).sh(setup);
        let run = scratch.dumps(&format!("--force --repair-to {args}")).exits(2);
        assert!(run.stderr.contains("cannot write the copy"), "{run:#?}");
        assert_eq!(
            (scratch.read("in/d/a.json"), scratch.sh("find in -type f | wc -l").trim()),
            (bad.clone(), "1")
        );
    }
}

#[test]
fn other_content_in_the_copy_is_replaced_only_by_force() {
    let scratch = Scratch::new();
    scratch.write("a.json", falsified(&real("add"))).write("out/a.json", "mine");
    assert!(repair(&scratch, "a.json").exits(2).stderr.contains("--force"));
    assert_copy(&scratch, &[("a.json", "mine")]);
    repair(&scratch, "--force a.json").exits(0);
    assert_copy(&scratch, &[("a.json", &real("add"))]);
}
