//! One false claim is planted among true dumps. However they are packed, given and checked, the run
//! does not pass unless it has mended that claim.

use git_crosscheck::Code;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::project::project;
use crate::support::*;

const CLONES: &str = "
    git clone -q --bare file://$PWD/up full
    git clone -q --bare --depth 2 file://$PWD/up shallow
    git clone -q --bare --filter=blob:none file://$PWD/up blobless
    git clone -q --bare --single-branch --no-tags --branch rise file://$PWD/up older
    ln -s $EDGE/repo.git foreign";
const TRUE_COMMITS: [&str; 3] = ["root", "c1", "merge"];
const FALSE_COMMITS: [&str; 4] = ["sink", "c2", "c6", "tip"];

/// A place in a dump, a false value for it, and the codes that may then say so.
const LIES: [(&str, &str, &[&str]); 6] = [
    ("/message", r#""false\n""#, &["wrong-message"]),
    ("/author/email", r#""false@example.com""#, &["wrong-email"]),
    ("/committer/time", r#""2001-01-01T00:00:00Z""#, &["wrong-time"]),
    ("/tree_diff", "[]", &["missing-change"]),
    ("/tree_diff/0/new_mode", "33261", &["wrong-mode"]),
    ("/tree_diff/0/new_id", r#""1234567890123456789012345678901234567890""#, &["wrong-id"]),
];
const JUNK: [&str; 7] = [
    "RESOURCE_EXHAUSTED: quota",
    "<html>Sign in</html>",
    "null",
    r#"{"error": "slow down"}"#,
    r#"{"author": "#,
    r#"{"author": {"name": "cut"#,
    r#"")]}'\n{\"comm"#,
];
/// Bash that packs `in/sub`, which holds the false dump.
const PACKINGS: [&str; 9] = [
    "",
    "gzip sub/*",
    "tar cf t -C sub .; rm sub/*; mv t sub/a.tar",
    "tar czf t -C sub .; rm sub/*; mv t sub/a.tgz",
    "tar czf t -C sub .; rm sub/*; tar cf sub/a.tar t; rm t",
    "mv sub ../elsewhere; ln -s ../elsewhere sub",
    "ln -s sub alias; ln -s sub again.skip",
    "cp -al sub a.skip; cp -al sub b; tar cf t a.skip b; rm -r a.skip b sub/*; mv t sub/a.tar",
    "mv sub ../elsewhere; for link in a.skip sub z.skip; do ln -s ../elsewhere $link; done",
];
const INPUTS: [&str; 9] = [
    "in",
    "in in",
    "in/sub in",
    "in in/sub",
    "in/true in/sub",
    "in/sub/* in/true",
    "in/true ./in/../in",
    // Only the inner input's view of the false dump is selected.
    "--exclude 'sub/*' in in/sub",
    "--exclude 'sub/*' in/sub in",
];
/// Each still selects the false dump.
const FILTERS: [&str; 4] = ["", "--exclude '*.skip'", "--exclude README", "--include '*'"];

#[derive(Clone, Copy, Debug)]
enum Layout {
    Files,
    Lines,
    Joined,
    Array,
    Map,
    MapOfStrings,
}

#[derive(Clone, Debug)]
struct Plant {
    commit: &'static str,
    lie: (&'static str, &'static str, &'static [&'static str]),
    is_in_log: bool,
    layout: Layout,
    junk: Vec<&'static str>,
    /// How far the documents of `in/sub` are rotated.
    turn: usize,
    packing: &'static str,
}

#[derive(Clone, Debug)]
struct Check {
    inputs: &'static str,
    filter: &'static str,
    clones: Vec<&'static str>,
    jobs: usize,
    allowed: Vec<Code>,
    repairs: bool,
}

fn plants() -> impl Strategy<Value = Plant> {
    use Layout::*;
    let layout = select(&[Files, Lines, Joined, Array, Map, MapOfStrings][..]);
    let claim = (select(&FALSE_COMMITS[..]), select(&LIES[..]), prop::bool::weighted(0.2));
    (claim, layout, subsequence(&JUNK[..], 0..3), 0..4usize, select(&PACKINGS[..])).prop_map(
        |((commit, lie, is_in_log), layout, junk, turn, packing)| Plant {
            commit,
            lie,
            is_in_log,
            layout,
            junk,
            turn,
            packing,
        },
    )
}

fn checks() -> impl Strategy<Value = Check> {
    let clones = subsequence(&["full", "shallow", "blobless", "older", "foreign"][..], 1..=5);
    let codes: Vec<_> = Code::ALL.iter().copied().filter(|code| code.can_be_allowed()).collect();
    let allowed = prop_oneof![3 => Just(codes.clone()), 1 => subsequence(codes, 0..40)];
    let given = (select(&INPUTS[..]), select(&FILTERS[..]), clones.prop_shuffle());
    (given, 1..4usize, allowed, prop::bool::weighted(0.3)).prop_map(
        |((inputs, filter, clones), jobs, allowed, repairs)| Check {
            inputs,
            filter,
            clones,
            jobs,
            allowed,
            // The copy has a file that one input excludes as it was, beside the mended one.
            repairs: repairs && !inputs.starts_with("--exclude"),
        },
    )
}

impl Plant {
    /// Writes `in`, with two true dumps in `true`, and the third beside the false one in `sub`.
    fn write(&self, scratch: &Scratch, dump_of: impl Fn(&str) -> Value) {
        scratch.sh("rm -rf in elsewhere copy");
        let (pointer, value, _) = self.lie;
        let mut bad = dump_of(self.commit);
        *bad.pointer_mut(pointer).unwrap() = parse_response(value);
        if self.is_in_log {
            bad = json!({ "log": [bad] });
        }
        let [first, second, third] = TRUE_COMMITS.map(dump_of);
        scratch.write("in/true/a.json", first.to_string());
        scratch.write("in/true/b.json", second.to_string());

        let spell = |document: Value| match self.layout {
            Layout::MapOfStrings => json!(format!(")]}}'\n{document:#}")).to_string(),
            Layout::Files | Layout::Array => format!("{document:#}"),
            _ => document.to_string(),
        };
        let mut members: Vec<_> = self.junk.iter().map(|&junk| junk.to_owned()).collect();
        members.extend([bad, third].map(spell));
        let turn = self.turn % members.len();
        members.rotate_left(turn);
        let keyed = members.iter().enumerate().map(|(at, member)| format!("\"/r/{at}\": {member}"));
        let files = match self.layout {
            Layout::Files => members,
            Layout::Lines => vec![members.join("\n")],
            Layout::Joined => vec![members.concat()],
            Layout::Array => vec![format!("[\n{}\n]", members.join(",\n"))],
            Layout::Map | Layout::MapOfStrings => {
                vec![format!("{{{}}}", keyed.collect::<Vec<_>>().join(", "))]
            }
        };
        for (at, text) in files.iter().enumerate() {
            scratch.write(format!("in/sub/{at}.json"), text);
        }
        scratch.sh(&format!("cd in; {}", self.packing));
    }
}

impl Check {
    fn command(&self, plant: &Plant) -> String {
        // With no clone to refute the claim, to waive what the clones lack is to waive the claim.
        let is_unrelated = |code: &&Code| {
            !plant.lie.2.contains(&code.name())
                && (self.clones.contains(&"full")
                    || code.class() != git_crosscheck::Class::Unverifiable)
        };
        let mut words = vec![format!("dumps --jobs {} {}", self.jobs, self.filter)];
        words.extend(self.clones.iter().map(|clone| format!("--repo {clone}")));
        words
            .extend(self.allowed.iter().filter(is_unrelated).map(|code| format!("--allow {code}")));
        words.extend(self.repairs.then(|| "--repair-to copy".into()));
        words.push(self.inputs.into());
        words.join(" ")
    }
}

fn assert_never_passes(scratch: &Scratch, plant: &Plant, check: &Check) {
    let run = scratch.report(&check.command(plant));
    if check.repairs && run.status == 2 && run.stdout.is_empty() {
        // A repair may refuse inputs that would collide in the copy.
        assert!(!scratch.path("copy").exists(), "{}", run.stderr);
        return;
    }
    let outcomes = ["verified", "mismatch", "invalid", "unverifiable", "waived", "empty"];
    let documents = run.count("documents");
    assert_eq!(outcomes.iter().map(|name| run.count(name)).sum::<u64>(), documents);
    assert!(run.count("allowed") <= run.count("waived"));
    let planted = TRUE_COMMITS.len() as u64 + 1;
    assert!(documents >= planted, "{documents} documents");
    let is_given_once = check.inputs == "in" && !plant.packing.contains("skip");
    if is_given_once && plant.junk.is_empty() {
        assert_eq!(documents, planted);
    }

    if check.repairs && run.status == 0 {
        // What a filter leaves out is copied as it is.
        let (commit, filter) = (plant.commit, check.filter);
        let copy = scratch
            .report(&format!("dumps --repo full --covers {commit}~1..{commit} {filter} copy"));
        assert_eq!((copy.count("mismatch"), copy.count("commits_covered")), (0, 1));
    } else if check.clones.contains(&"full") && !check.repairs {
        let codes = run.exits(1).codes();
        assert!(codes.iter().any(|code| plant.lie.2.contains(&code.as_str())), "{codes:?}");
    } else {
        assert!(matches!(run.status, 1..=3), "exit {}: {}", run.status, run.stdout);
    }
}

#[test]
fn a_false_claim_never_passes_unless_it_was_mended() {
    let scratch = project();
    scratch.sh(CLONES);
    let dumps: std::collections::HashMap<_, _> = (TRUE_COMMITS.iter().chain(&FALSE_COMMITS))
        .map(|&name| (name, parse_response(&scratch.read(scratch.dump_of(name)))))
        .collect();
    let result = TestRunner::new(seeded(200)).run(&(plants(), checks()), |(plant, check)| {
        plant.write(&scratch, |name| dumps[name].clone());
        assert_never_passes(&scratch, &plant, &check);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
