//! The formats for machines.

mod hostile;
mod schema;

use std::collections::HashSet;

use serde_json::json;

use crate::support::Scratch;

/// `d/` holds two true dumps, and a finding of each class.
pub fn mixed() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(r#"mkdir d; cp "$EDGE"/{commits/add,commits/root,blame/source,log/empty}.json d
        sed 's/"new_mode": 33188/"new_mode": 33261/' "$EDGE/commits/modify.json" >d/modify.json
        echo '<html>' >d/login.json; ln -s "$EDGE/repo.git" r"#);
    scratch
}

#[test]
fn junit_has_a_case_for_each_finding() {
    let run = mixed().try_sh("git-crosscheck dumps --repo r --format junit d").exits(1);
    // The schema that Jenkins validates against has no `skipped` here.
    let root = r#"<testsuites name="git-crosscheck" tests="5" failures="1" errors="2">"#;
    assert_eq!(run.stdout.lines().nth(1), Some(root));
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn sarif_places_each_result_and_explains_its_rule() {
    let scratch = mixed();
    scratch.sh("mv d/modify.json 'd/a {0}#.json'; tar cf t.tar d/login.json");
    let log = scratch.try_sh("git-crosscheck dumps --repo r --format sarif ./d/a\\ * t.tar").json();
    let (results, driver) = (&log["runs"][0]["results"], &log["runs"][0]["tool"]["driver"]);
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "d/a%20%7B0%7D%23.json" }, "region": { "startLine": 26 } })
    );
    assert!(results[0]["message"]["text"].as_str().unwrap().contains("a {{0}}#.json"));
    // A member's line is not one of the archive.
    assert_eq!(
        results[1]["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "t.tar" } })
    );
    for (at, code) in ["wrong-mode", "html-page"].into_iter().enumerate() {
        assert_eq!([&results[at]["ruleId"], &driver["rules"][at]["id"]], [code, code]);
    }
}

#[test]
fn github_gets_annotations_and_an_appended_summary() {
    let scratch = mixed();
    let script = "GITHUB_STEP_SUMMARY=summary git-crosscheck dumps --repo r --format github d";
    let run = scratch.write("summary", "An earlier command's text\n").try_sh(script).exits(1);
    insta::assert_snapshot!(run.stdout + "\n" + &scratch.read("summary"));
}

#[test]
fn a_hint_does_not_grow_with_the_command_line() {
    let scratch = Scratch::new();
    scratch.sh(r#"git init -q r; git -C r remote add origin "$EDGE/repo.git""#);
    let run = scratch.try_sh(r#"git-crosscheck dumps --repo r --format json "$EDGE"/commits/*"#);
    let hints = run.exits(3).each("hint");
    assert!(hints.iter().all(|hint| hint.contains(" fetch ") && hint.len() < 200), "{}", hints[0]);
}

/// Writes a report of `junk` unknown documents, and after them one false dump.
fn crowded(junk: usize, name: &str, format: &str) -> String {
    let scratch = mixed();
    let flags = format!("--repo r --format {format} {name} d/empty.json d/modify.json");
    scratch
        .write(name, "{\"a\": 1}\n".repeat(junk))
        .try_sh(&format!("git-crosscheck dumps {flags}"))
        .exits(1)
        .stdout
}

#[test]
fn github_gets_the_worst_ten_of_each_level() {
    let log = crowded(12, "junk", "github");
    let levels = ["::error", "::warning"].map(|level| log.matches(level).count());
    assert_eq!(levels, [10, 1]);
    assert!(
        log.starts_with("::error file=d/modify.json") && log.contains("::3 more findings left out"),
        "{log}"
    );
}

#[test]
fn sarif_keeps_to_the_results_that_github_takes() {
    let log: serde_json::Value = serde_json::from_str(&crowded(25_000, "junk", "sarif")).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let fingerprints =
        HashSet::<_>::from_iter(results.iter().map(|one| &one["partialFingerprints"]));
    assert_eq!(
        (results.len(), fingerprints.len(), &results[0]["ruleId"]),
        (25_000, 25_000, &json!("wrong-mode"))
    );
    assert!(log["runs"][0]["invocations"].to_string().contains("2 more findings left out"));
}

#[test]
fn a_fingerprint_outlasts_edits_around_its_finding() {
    let scratch = mixed();
    let of_worst = |inputs: &str| {
        let log = scratch
            .try_sh(&format!("git-crosscheck dumps --repo r --format sarif {inputs}"))
            .json();
        log["runs"][0]["results"][0]["partialFingerprints"].as_object().unwrap().clone()
    };
    let before = of_worst("d/modify.json");
    scratch.sh("sed -i 2G d/modify.json");
    assert_eq!(of_worst("./d"), before);
    assert_ne!(of_worst("d/login.json"), before);
}

#[test]
fn junit_keeps_to_the_size_that_gitlab_takes() {
    let xml = crowded(5_000, &format!("{}junk", "./".repeat(1_500)), "junit");
    assert!((29_000_000..30_000_000).contains(&xml.len()), "{}", xml.len());
    assert!(
        xml[..1000].contains("wrong-mode")
            && xml[xml.len() - 1000..].contains("more findings left out")
    );
    assert!(xml[..200].contains(&format!("tests=\"{}\"", xml.matches("<testcase").count())));
}
