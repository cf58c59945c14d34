//! `--fetch` takes only what a pin needs.

use super::{Forge, by_line};

const FETCH: &str = "git-crosscheck packages --format json --fetch --clones c $ci";

impl Forge {
    fn fetched(&self, kind: &str) -> String {
        let all = "git -C c/github.com/kiln/setup.git cat-file --batch-all-objects --batch-check";
        self.sh(&format!("{all} | grep -c ' {kind} ' || true"))
    }
}

#[test]
fn a_tagged_action_takes_no_history_even_if_its_comment_is_false() {
    let forge = Forge::new();
    let run = forge.run(&format!(r#"uses kiln/setup@{{$four' # v2',$four' # v1.0.0'}}; {FETCH}"#));
    assert_eq!(by_line(&run), ["6 wrong-tag"]);
    assert!(forge.fetched("commit").parse::<u8>().unwrap() <= 2);
    assert_eq!(forge.fetched("blob"), "0");
}

#[test]
fn a_pull_requests_commit_is_never_fetched() {
    let forge = Forge::new();
    let run = forge.run(&format!("uses kiln/setup@{{$three,$pull}}; {FETCH}")).exits(3);
    assert_eq!(by_line(&run), ["6 missing-commit"]);
}

#[test]
fn a_moved_tag_is_seen_by_the_next_run() {
    let forge = Forge::new();
    forge.sh(&format!(
        r#"uses "kiln/setup@$one # v1.0.0"; {FETCH}; git -C $setup tag -f v1.0.0 $three"#
    ));
    assert_eq!(forge.run(FETCH).exits(1).codes(), ["wrong-tag"]);
}

#[test]
fn the_object_of_an_annotated_tag_takes_no_history() {
    let forge = Forge::new();
    // The second run finds the commit in place, but not the tag.
    for pin in ["$two", "$tag"] {
        forge.run(&format!(r#"uses "kiln/setup@{pin} # v1.1.0"; {FETCH}"#)).exits(0);
    }
    assert_eq!(forge.fetched("commit"), "1");
    forge.run(&format!("rm -rf c; {FETCH}")).exits(0);
    assert_eq!(forge.fetched("commit"), "1");
}
