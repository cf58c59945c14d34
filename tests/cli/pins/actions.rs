//! Workflows and hooks: the commit, and the comment beside it.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use super::{Forge, by_line};
use crate::support::seeded;

const TRUE: &[&str] = &[
    "$one # v1.0.0",
    "$one #1.0.0",
    "$one # v1",
    "$two # v1.1",
    "$tag # v1.1.0",
    "${two^^} # V1.1.0",
    "$three",
    "$three # main",
    "$three # 2024-05-01",
    "$four # v2",
    "$four # lint-v0.1.0",
    "$five # v2",
    "$side # release/v3",
];

const FALSE: &[(&str, &str)] = &[
    ("$one # v1.1.0", "wrong-tag"),
    ("$one # 1.1.0", "wrong-tag"),
    ("$one # v2", "wrong-tag"),
    ("$three # v2", "wrong-tag"),
    ("$four # v1", "wrong-tag"),
    ("$five # v2.0.0", "wrong-tag"),
    ("$five # lint-v0.1.0", "wrong-tag"),
    ("$tag # v1.0.0", "wrong-tag"),
    ("$five # v2.1.1", "ref-not-fetched"),
    ("$five # v2.0", "ref-not-fetched"),
    ("$pull", "unreachable-commit"),
    ("1${one:1:38}f # v1.0.0", "missing-commit"),
    ("${one:0:12} # v1.0.0", "unpinned-source"),
    ("v1.0.0", "unpinned-source"),
];

#[test]
fn a_true_comment_passes_in_each_spelling() {
    let lines = String::from_iter(TRUE.iter().map(|pin| format!(r#" "kiln/setup@{pin}""#)));
    let run = Forge::new()
        .run(&format!(r#"uses {lines} "Kiln/Setup/lint@$four # v0.1.0" ./here; gate $ci"#));
    let run = run.exits(0);
    assert_eq!(run.codes(), [""; 0]);
    assert_eq!(run.count("verified"), run.count("documents"));
    let first = &run.json()["packages"][0];
    assert_eq!([&first["name"], &first["version"]], ["kiln/setup", "v1.0.0"]);
}

#[test]
fn one_false_pin_among_true_ones_fails_on_its_line() {
    let forge = Forge::new();
    let cases = (prop::collection::vec(select(TRUE), 0..4), select(FALSE), any::<bool>());
    let check = |(before, (pin, code), is_hook): (Vec<&str>, (&str, &str), bool)| {
        let pins = before.iter().chain([&pin, &TRUE[0]]);
        let (script, line) = if is_hook {
            let hook = |pin: &&str| {
                format!(
                    "- repo: https://github.com/kiln/setup.git\n  rev: {}\n",
                    pin.replace("# ", "# frozen: ")
                )
            };
            let hooks = String::from_iter(pins.map(hook));
            (format!("echo \"repos:\n{hooks}\" >hooks.yaml; gate hooks.yaml"), 3 + 2 * before.len())
        } else {
            let lines = String::from_iter(pins.map(|pin| format!(r#" "kiln/setup@{pin}""#)));
            (format!("uses {lines}; gate $ci"), 5 + before.len())
        };
        let run = forge.run(&script);
        prop_assert_ne!(run.status, 0);
        prop_assert_eq!(by_line(&run), [format!("{line} {code}")]);
        Ok(())
    };
    TestRunner::new(seeded(80)).run(&cases, check).unwrap();
}

#[test]
fn a_false_comment_gets_the_true_tags_and_the_other_commit_on_each_line() {
    let forge = Forge::new();
    let run =
        forge.run(r#"uses "kiln/setup@$five # v1.1.0"{,}; cp $ci b.yml; gate $ci b.yml"#).exits(1);
    assert_eq!(by_line(&run), ["5 wrong-tag", "6 wrong-tag", "5 wrong-tag", "6 wrong-tag"]);
    run.says(&forge.sh("echo $two"));
    assert_eq!(run.each("actual")[0], r#"["v2","v2.1.0"]"#);

    forge.sh("gate $ci --write-accept accept || true; gate $ci b.yml --accept accept");
    forge.run("sed -i s/$five/$four/ $ci; gate $ci --accept accept").exits(1);
}

#[test]
fn a_floating_tag_vouches_for_its_ancestors_only_where_there_are_no_fuller_ones() {
    let forge = Forge::new();
    forge.sh("git -C $setup tag -d v1.0.0 v1.1.0 v2.0.0 v2.1.0");
    let run = forge
        .run(r#"uses kiln/setup@{$one' # v1',$three' # v2',$three' # v1',$two' # v2'}; gate $ci"#);
    assert_eq!(by_line(&run), ["7 wrong-tag", "8 wrong-tag"]);
}

#[test]
fn no_form_of_yaml_hides_a_pin_or_its_comment() {
    let forge = Forge::new();
    for form in [
        "jobs: {a: {steps: [{uses: PIN, with: {x: 'a #b'}}]}} # v2.0.0",
        "jobs:\r\n a:\r\n  steps:\r\n  - 'uses': 'PIN'\t# v2.0.0\r",
        "jobs:\n a:\n  steps:\n  - uses: >- # v2.0.0\n     PIN",
        "env:\n x: &x PIN # v2.0.0\njobs:\n a:\n  steps:\n  - uses: *x",
        "env:\n x: &x PIN\njobs:\n a:\n  steps:\n  - uses: *x # v2.0.0",
        "jobs:\n a:\n  steps:\n  - parallel:\n    - uses: PIN # v2.0.0",
        "jobs:\n a:\n  uses: PIN # v2.0.0",
        "jobs:\n a:\n  needs: [\n  b,\n  ]\n  uses: PIN # v2.0.0",
        "\u{feff}runs:\n using: composite\n steps:\n - uses: PIN # v2.0.0",
    ] {
        forge.0.write("any.yml", form.replace("PIN", &forge.sh("echo kiln/setup@$one")));
        assert_eq!(forge.run("gate any.yml").codes(), ["wrong-tag"], "{form}");
    }
    for (form, code) in [
        ("jobs:\n a:\n  steps:\n  - Uses: x", "unknown-field"),
        ("jobs:\n a:\n  steps:\n  - <<: {uses: x}", "unknown-field"),
        ("jobs:\n a:\n  steps: {uses: x}", "unreadable-entry"),
        ("jobs:\n a:\n  uses: a/b/../c@main", "unreadable-entry"),
        ("jobs:\n a:\n  uses: [x]", "unreadable-entry"),
        ("jobs:\n a:\n  uses: ./a\n  uses: ./b", "unknown-input"),
        ("jobs:\n a:\n  uses: ./a # \u{2028}  uses: x", "unknown-input"),
    ] {
        forge.0.write(".github/workflows/ci.yml", form);
        assert_eq!(forge.run("gate $ci").codes(), [code], "{form}");
    }
}

#[test]
fn aliases_cannot_multiply_the_work() {
    let forge = Forge::new();
    let level =
        |n: u32| format!("a{n}: &a{n} [{}]\n", format!("{{parallel: *a{}}},", n - 1).repeat(9));
    let levels = String::from_iter((1..20).map(level));
    forge.0.write("action.yml", format!("a0: &a0 []\n{levels}runs: {{steps: *a19}}"));
    assert_eq!(forge.run("gate action.yml").codes(), ["limit-exceeded"]);
}
