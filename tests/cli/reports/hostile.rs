//! Text from an input or a clone stays text, wherever it is shown.

use serde_json::json;

use crate::support::{Scratch, case};

const HOSTILE: &str = "\x1b[2J\u{9b}\r\n::error::x\n##[error]##vso[task]]]><b>&\u{202e}\u{ffff}\
    \n```\n# [a](b) %0A'$(touch owned)";
/// As much of that as a ref's name can hold.
const HOSTILE_REF: &str = "refs/tags/\u{9b}\u{202e}<b>'$(touch${IFS}owned)`id`;]]>";

/// That text in a path, a message, a key, a ref, a link, a line, and a file's and a member's name.
fn scene() -> Scratch {
    let mut dump = case("modify");
    dump["message"] = HOSTILE.into();
    dump["tree_diff"][0]["new_path"] = HOSTILE.into();
    dump[HOSTILE] = 1.into();
    let scratch = Scratch::new();
    scratch
        .write(format!("d/{HOSTILE}"), format!("{dump:#}"))
        .write("d/map", json!({ format!("https://example.com/+/{HOSTILE}"): dump }).to_string())
        .write("d/text", "##[error]x")
        .write("d/broken", "{\"a\": ##vso[task]")
        .write(format!("p/{HOSTILE}"), "")
        .write("p/src/lantern.c", HOSTILE);
    std::os::unix::fs::symlink(HOSTILE, scratch.path("p/link")).unwrap();
    let value = json!({ "value": dump["commit"] });
    scratch.write("d/refs", json!({ format!("refs/heads/{HOSTILE}"): value }).to_string());
    scratch.write("ref", HOSTILE_REF).sh(r#"tar xf "$EDGE/archive/gitiles-v1.tar" -C p docs
        tar cf d.tar d; tar cf p.tar p
        git clone -q --mirror "$EDGE/repo.git" r; git -C r update-ref "$(cat ref)" v1^{commit}"#);
    scratch
}

#[test]
fn no_format_lets_text_act() {
    let scratch = scene();
    for command in ["dumps d d.tar", "source --rev v1 --diff p.tar"] {
        for format in ["human", "json", "junit", "sarif", "github"] {
            let script = format!(
                "GITHUB_STEP_SUMMARY=summary git-crosscheck {command} --repo r -v --format {format}"
            );
            let report = scratch.try_sh(&script).exits(1).stdout;
            assert!(report.contains("touch owned"), "{script}");
            for active in ["\x1b", "\u{9b}", "\r", "\u{202e}", "\u{ffff}", "##[", "##vso["] {
                assert!(!report.contains(active), "{active:?} from {script}:\n{report}");
            }
            for line in report.lines().filter(|line| line.trim_start().starts_with("::")) {
                let (properties, message) = line[2..].split_once("::").unwrap();
                assert!(format == "github" && properties.ends_with(']'), "{line}");
                assert!(!message.contains("%0A'"), "{line}");
            }
            if format == "junit" {
                assert!(!report.contains("]]>") && !report.contains("<b>"), "{report}");
            } else if format == "sarif" {
                assert!(!report.contains("[a](b)"), "{report}");
            }
        }
    }
    let summary = scratch.read("summary");
    let quoting: Vec<_> = summary.lines().filter(|line| line.contains("<b>")).collect();
    assert!(quoting.len() > 3 && quoting.iter().all(|line| line.starts_with("    ")), "{summary}");
    assert!(!summary.contains("\n```") && !summary.contains("\n# "), "{summary}");
}

#[test]
fn json_keeps_the_text_exactly() {
    let run = scene().try_sh("git-crosscheck dumps --repo r --format json d.tar");
    assert!(run.each("member").contains(&format!("d/{HOSTILE}")));
    assert!(run.each("claimed").contains(&HOSTILE.into()));
}

#[test]
fn an_accept_file_holds_any_name() {
    let scratch = scene();
    for command in ["dumps d d.tar", "source --rev v1 p.tar"] {
        let command = format!("git-crosscheck {command} --repo r");
        scratch.try_sh(&format!("rm -f known; {command} --write-accept known")).exits(1);
        assert!(!scratch.read("known").contains(['\x1b', '\r', '\u{9b}', '\u{202e}']));
        let run = scratch.try_sh(&format!("{command} --accept known --format json"));
        assert!(run.count("accepted") > 2 && !run.codes().contains(&"stale-accept".into()));
        assert!(run.each("class").iter().all(|class| class == "warning"), "{run:#?}");
    }
}

#[test]
fn a_suggested_command_fetches_and_does_nothing_else() {
    let scratch = scene();
    let refs = json!({ HOSTILE_REF: { "value": case("release")["commit"] } });
    scratch.write("refs.json", refs.to_string());
    scratch.sh("git clone -q --no-local --no-tags r c");
    std::fs::rename(scratch.path("c"), scratch.path(HOSTILE)).unwrap();
    let check = || scratch.run(&["dumps", "--repo", HOSTILE, "--format", "json", "refs.json"]);
    scratch.sh(check().exits(3).json()["fetch"].as_str().unwrap());
    check().exits(0);
    assert!(!scratch.path("owned").exists());
}

#[test]
fn an_error_is_one_line_of_text() {
    let scratch = Scratch::new();
    for flag in ["--repo", "--accept", "--allow", "--exclude"] {
        let stderr = scratch.run(&["dumps", flag, HOSTILE, "d"]).exits(2).stderr;
        assert!(!stderr.contains(['\x1b', '\r']) && !stderr.contains("\n::"), "{stderr}");
    }
}
