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

#[test]
fn what_a_killed_run_left_is_removed() {
    let scratch = Scratch::new();
    scratch.write("in/d/a.json", real("add")).write("out/d/.unfinished-x1Y2z3", "{");
    repair(&scratch, "in").exits(0);
    assert_copy(&scratch, &[("d/a.json", &real("add"))]);
}

#[test]
fn a_report_replaces_no_input_however_it_is_reached() {
    let scratch = Scratch::new();
    scratch.write("store/a.json", real("add")).write("store/empty.json", "");
    scratch.sh("mkdir files tree; ln -s ../store tree; ln -s ../store/{a,empty}.json files");
    for flag in ["--output", "--write-accept"] {
        for args in ["store/a.json files", "store/empty.json files", "tree/store/a.json tree"] {
            let run = scratch.dumps(&format!("{flag} {args}")).exits(2);
            assert!(run.stderr.contains("would overwrite an input"), "{run:#?}");
        }
        let run = scratch.dumps(&format!("{flag} out/a.json --repair-to out store")).exits(2);
        assert!(run.stderr.contains("a file of the copy"), "{run:#?}");
    }
    assert_eq!(
        [scratch.read("store/a.json"), scratch.read("out/a.json")],
        [real("add"), real("add")]
    );
    for _ in 0..2 {
        scratch.dumps("--output new/report --repair-to new store/a.json").exits(0);
    }
}

#[test]
fn nothing_is_written_in_a_git_directory() {
    let scratch = Scratch::new();
    scratch.write("in/r.git/description", real("add"));
    scratch.sh("git init -q work; git init -q --bare top/r.git; ln -s work/.git/HEAD link");
    let state = || scratch.sh("find work top -type f -exec cksum {} + | sort");
    let before = state();
    for command in [
        "dumps in --output work/.git/HEAD",
        "dumps in --output link",
        "dumps in --output top/r.git/refs/heads/new",
        "dumps in --write-accept top/r.git/new",
        "dumps in --repair-to top/r.git/new",
        "dumps in --force --repair-to top",
        "export main --output work/.git/refs",
        "export main --force --output top/r.git/a.tar",
    ] {
        scratch.try_sh(&format!("git-crosscheck {command} --repo $EDGE/repo.git")).exits(2);
        assert_eq!(state(), before, "{command}");
    }
}
