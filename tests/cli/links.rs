//! Links in an archive of dumps count as they do in a directory.

use crate::support::{Scratch, case_id};

/// `d` holds a genuine dump, and what `script` adds, in which `$other` is another commit's name.
fn with_links(script: &str) -> Scratch {
    let scratch = Scratch::new();
    let (own, other) = (case_id("add"), case_id("delete"));
    scratch.sh(&format!(
        "own={own}.json other={other}.json; mkdir -p d/store; cd d
         cp $EDGE/commits/add.json store/$own; {script}"
    ));
    scratch
}

#[test]
fn an_archive_with_links_gives_the_summary_of_its_directory() {
    for (script, flags, status) in [
        ("ln store/$own $other", "", 1),
        ("ln store/$own store/latest.json", "", 0),
        ("ln -s store/$own $other", "", 1),
        ("ln -s ../store/$own store/a; ln -s store/a $other", "", 1),
        ("gzip store/$own; ln -s store/$own.gz $other.gz", "", 1),
        ("echo junk >store/x; ln -s store/x x.json", "--include '*.json'", 2),
        ("echo junk >store/x; ln -s store shown", "--include shown", 2),
        ("ln -s nowhere $other", "", 2),
        ("ln -s $other $other", "", 2),
        ("ln -s nowhere $other", "--exclude '*.json' --include none", 2),
    ] {
        let scratch = with_links(script);
        let expected = scratch.dumps(&format!("{flags} d")).exits(status);
        scratch.sh("tar czf a.tgz d; zip -qry a.zip d; tar cf outer.tar a.tgz");
        for input in ["a.tgz", "a.zip", "outer.tar"] {
            let run = scratch.dumps(&format!("{flags} {input}")).exits(status);
            assert_eq!(run.json()["summary"], expected.json()["summary"], "{script}: {input}");
        }
    }
}

#[test]
fn a_link_in_a_pipe_is_refused_by_name() {
    let scratch = with_links("ln -s store/$own latest");
    let run = scratch.dumps("<(tar c d)").exits(2);
    assert_eq!(run.each("member"), ["d/latest"]);
    assert!(run.each("message")[0].contains("--dereference"));
    scratch.dumps("--exclude latest <(tar c d)").exits(0);
}

#[test]
fn a_file_that_tar_was_given_twice_is_no_dangling_link() {
    let scratch = with_links("tar cf ../a.tar store store/$own");
    assert_eq!(scratch.dumps("a.tar").exits(0).count("verified"), 1);
}

#[test]
fn a_repair_copies_and_mends_what_a_link_stands_for() {
    let scratch = with_links("ln store/$own $other; ln -s store/$own latest");
    scratch.dumps("--repair-to out <(tar c d)").exits(0);
    let other = case_id("delete");
    scratch.sh(&format!(
        "cmp out/d/latest $EDGE/commits/add.json; grep -q {other} out/d/{other}.json"
    ));
}
