//! A plain run and a repair read the same files, whatever the globs, the links and the order.

use super::*;

/// Asserts that both runs find the one false log, which no repair mends, in `documents`.
#[track_caller]
fn assert_found(setup: &str, args: &str, documents: u64) {
    let scratch = Scratch::new();
    scratch.write("good.json", real("add")).write("log.json", edge_text("log/follow.json"));
    scratch.sh(setup);
    for run in [scratch.dumps(args), repair(&scratch, args)] {
        let run = run.exits(1);
        assert_eq!((run.count("mismatch"), run.count("documents")), (1, documents), "{args}");
    }
}

#[test]
fn a_file_is_read_if_any_link_to_its_directory_is_selected() {
    let setup = "mkdir store in; mv log.json store; ln -s ../store in/a; ln -s ../store in/b";
    for link in ["a", "b"] {
        for globs in ["--exclude @", "--exclude @/log.json", "--include @", "--include '@/*'"] {
            assert_found(setup, &format!("{} in", globs.replace('@', link)), 1);
        }
    }
}

#[test]
fn links_that_multiply_without_bound_end_in_a_finding() {
    let scratch = Scratch::new();
    scratch.write("0/a.json", real("add"));
    scratch
        .sh("for i in {1..30}; do mkdir $i; ln -s ../$((i-1)) $i/a; ln -s ../$((i-1)) $i/b; done");
    assert_eq!(scratch.dumps("30").exits(0).count("documents"), 1);
    assert!(scratch.dumps("--exclude x/y 30").exits(2).codes().contains(&"limit-exceeded".into()));
}

#[test]
fn a_file_is_read_once_if_any_input_selects_it() {
    let setup = "mkdir -p in/old/logs; mv log.json in/old/logs";
    for inputs in ["in in/old", "in/old in", "./in in/old in"] {
        assert_found(setup, &format!("--include 'logs/*' {inputs}"), 1);
        assert_found(setup, &format!("--exclude 'logs/*' {inputs}"), 1);
    }
}

#[test]
fn a_link_in_an_archive_leads_through_an_excluded_one() {
    let setup = "ln -s log.json step; ln -s step last; tar -cf a.tar log.json step last";
    assert_found(setup, "--exclude step --exclude log.json a.tar", 1);
}

#[test]
fn a_link_in_a_linked_directory_of_an_archive_is_followed() {
    let setup = "mkdir store; ln -s ../log.json store/x; ln -s store shown
        tar -cf a.tar log.json store shown";
    assert_found(setup, "--include shown a.tar", 1);
    assert_found(setup, "--exclude store --exclude log.json a.tar", 1);
}

#[test]
fn globs_go_by_the_names_in_the_input_and_not_in_the_copy() {
    assert_found(
        "mkdir -p a/logs b; mv log.json a/logs; mv good.json b",
        "--include 'logs/*' a b",
        1,
    );
    assert_found("mkdir a b; mv log.json a; mv good.json b", "--exclude a a b", 2);
    assert_found("tar -cf a.tar log.json", "--include /log.json a.tar good.json", 1);

    let scratch = Scratch::new();
    scratch.write("a", falsified(&real("add")) + &edge_text("log/follow.json")).sh("gzip a");
    assert_eq!(repair(&scratch, "--include '*.gz' a.gz").exits(1).count("verified"), 1);
}

#[test]
fn what_was_in_the_copy_before_can_fail_a_run_but_not_pass_it() {
    let scratch = Scratch::new();
    scratch.write("out/old.json", real("root")).write("a.json", real("add")).sh("mkdir empty");
    assert_eq!(repair(&scratch, "empty").exits(2).codes(), ["nothing-checked"]);
    assert_eq!(repair(&scratch, "a.json").exits(0).count("documents"), 1);
    repair(scratch.write("out/old.json", falsified(&real("root"))), "a.json").exits(1);
}
