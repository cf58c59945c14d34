//! A file that is named after one commit, and has dumps of only another.

use crate::support::*;

#[test]
fn junk_or_a_repeat_does_not_hide_it() {
    let scratch = Scratch::with_three_commits();
    // The last is too large to be read in one go.
    for before in [
        "echo '<html>429</html>'",
        "cat good/$c3.json",
        "for n in {1..600}; do cat good/$c3.json; done",
    ] {
        let script = format!(
            "{{ {before}; cat good/$c3.json; }} >$c2.json; dumps --repo r --allow html-page $c2.json"
        );
        let run = scratch.on_commits(&script).exits(1);
        assert!(run.codes().contains(&"misfiled".into()), "{before}");
        assert_eq!(run.count("verified"), 0);
    }
}

#[test]
fn a_file_of_several_commits_may_have_any_name() {
    let scratch = Scratch::with_three_commits();
    scratch.on_commits("cat good/{$c3,$c3,$c1}.json >$c2.json; dumps --repo r $c2.json").exits(0);
}

#[test]
fn accepting_it_passes_no_other_name() {
    let scratch = Scratch::with_three_commits();
    let write = "cat good/{$c3,$c3}.json >$c2.json; dumps --repo r --write-accept known $c2.json";
    scratch.on_commits(write).exits(1);
    scratch.on_commits("dumps --repo r --accept known $c2.json").exits(0);
    scratch.on_commits("mv $c2.json $c1.json; dumps --repo r --accept known $c1.json").exits(1);
}

#[test]
fn a_shallow_clone_knows_the_name_of_a_parent() {
    let script = "git clone -q --bare --depth 1 file://$PWD/r shallow; cp good/$c3.json $c2.json
        dumps --repo shallow --allow missing-parent $c2.json";
    let run = Scratch::with_three_commits().on_commits(script).exits(1);
    assert!(run.codes().contains(&"misfiled".into()));
}

#[test]
fn a_repair_mends_it_and_keeps_the_dump_that_was_there() {
    let scratch = Scratch::with_three_commits();
    let script =
        "mkdir in; cat good/{$c3,$c3}.json >in/$c2.json; cat good/{$c3,$c2}.json >in/$c1.json
        dumps --repo r --repair-to out in >&2
        cmp good/$c3.json out/$c3.json; cmp in/$c1.json out/$c1.json
        dumps --repo r --covers $c1..$c2 out/$c2.json";
    scratch.on_commits(script).exits(0);
}
