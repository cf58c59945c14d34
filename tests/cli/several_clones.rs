//! Another clone never hides a fault, and clones that each lack something prove it together.

use crate::support::Scratch;

const BOTH_ORDERS: [&str; 2] = ["--repo r --repo other", "--repo other --repo r"];

#[test]
fn a_shallow_clone_does_not_hide_a_false_id_behind_a_waiver() {
    let scratch = Scratch::with_three_commits();
    scratch
        .on_commits(
            r#"git clone -q --bare --depth 1 file://$PWD/r other
        sed -E 's/test@/redacted@/; s/("old_id": ")[1-9a-f].../\1ffff/' good/$c3.json >x.json"#,
        )
        .exits(0);
    for clones in BOTH_ORDERS {
        let run = scratch
            .on_commits(&format!("dumps --allow wrong-email,missing-parent {clones} x.json"));
        assert!(run.exits(1).codes().contains(&"wrong-id".into()));
    }
}

#[test]
fn a_misfiled_dump_is_found_in_any_clone() {
    for other in [
        "git -C r branch old $c1; git clone -q --bare --no-local --single-branch -b old r other; name=$c3",
        "git init -q other; git -C other commit -qm x --allow-empty; name=$(git -C other rev-parse main)",
    ] {
        let scratch = Scratch::with_three_commits();
        scratch.on_commits(&format!("{other}; mkdir d; cp good/$c1.json d/$name.json")).exits(0);
        for clones in BOTH_ORDERS {
            assert_eq!(
                scratch.on_commits(&format!("dumps {clones} d")).exits(1).codes(),
                ["misfiled"]
            );
        }
    }
}

#[test]
fn a_shallow_and_a_blobless_clone_prove_together_what_neither_can() {
    let scratch = Scratch::with_three_commits();
    scratch.sh("git clone -q --bare --depth 1 file://$PWD/r shallow
        git clone -q --bare --filter=blob:none file://$PWD/r blobless
        git -C r tag root main~2; git -C shallow fetch -q --depth 1 origin tag root");
    for (clones, status) in [
        ("shallow", 3),
        ("blobless", 3),
        ("shallow --repo blobless", 0),
        ("blobless --repo shallow", 0),
    ] {
        let script = format!(
            "dumps --repo {clones} good/$c2.json && dumps --deep --repo {clones} good/$c1.json"
        );
        scratch.on_commits(&script).exits(status);
    }
}

#[test]
fn a_clone_that_lacks_a_tag_does_not_hide_that_another_refutes_it() {
    let scratch = Scratch::with_three_commits();
    scratch.on_commits(r#"git -C r tag a $c1; git clone -q --bare r other; git -C r tag b $c2
        git -C other branch side $c1; git -C r branch side $c2
        printf '{"refs/tags/a": {"value": "%s"}, "refs/tags/b": {"value": "%s"}, "refs/heads/side": {"value": "%s"}}' $c3 $c3 $c1 >refs.json"#).exits(0);
    for clones in BOTH_ORDERS {
        let run = scratch.on_commits(&format!("dumps {clones} refs.json")).exits(1);
        assert_eq!(run.codes(), ["wrong-tag", "wrong-tag"]);
    }
}
