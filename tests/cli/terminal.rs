//! The report for people, and where reports go.

use crate::reports::mixed;
use crate::support::{Run, Scratch};

const DUMPS: &str = "git-crosscheck dumps --repo r";

fn dumps(scratch: &Scratch, args: &str) -> Run {
    scratch.try_sh(&format!("{DUMPS} {args}"))
}

#[test]
fn each_class_is_shown_on_its_line() {
    insta::assert_snapshot!(dumps(&mixed(), "--covers light d").exits(1).stdout);
}

#[test]
fn a_source_report_has_the_diff_and_the_commit() {
    let script = r#"mkdir p; tar xf "$EDGE/archive/gitiles-v1.tar" -C p
        echo more >>p/src/lantern.c; touch p/configure
        git-crosscheck source --repo r --rev v1 --diff p"#;
    insta::assert_snapshot!(mixed().try_sh(script).exits(1).stdout);
}

#[test]
fn many_findings_of_one_code_are_grouped_unless_verbose() {
    let scratch = mixed();
    scratch
        .sh("mkdir m; for n in {10..39}; do cp d/modify.json m/$n; cp d/source.json m/b$n; done");
    insta::assert_snapshot!(dumps(&scratch, "m").exits(1).stdout);
    let verbose = dumps(&scratch, "--verbose m").exits(1).stdout;
    assert_eq!(verbose.matches(" --> m/").count(), 60);
}

#[test]
fn quiet_silences_only_the_report_for_people() {
    let scratch = mixed();
    let run = dumps(&scratch, "--quiet --write-accept known d").exits(1);
    assert_eq!(run.stdout + &run.stderr, "");
    assert_eq!(dumps(&scratch, "--quiet --format json d").codes().len(), 4);
    assert!(dumps(&scratch, "--quiet --accept absent d").exits(2).stderr.contains("absent"));
}

#[test]
fn the_flag_for_colour_outranks_the_environment() {
    let scratch = mixed();
    for (environment, flags, is_coloured) in [
        ("", "", false),
        ("", "--color always", true),
        ("CLICOLOR_FORCE=1", "", true),
        ("CLICOLOR_FORCE=1 NO_COLOR=1", "", false),
        ("CLICOLOR_FORCE=1", "--color never", false),
        ("NO_COLOR=1", "--color always", true),
        ("", "--color always --format github", false),
    ] {
        let run = scratch.try_sh(&format!("{environment} {DUMPS} {flags} d")).exits(1);
        assert_eq!(run.stdout.contains('\x1b'), is_coloured, "{environment} {flags}");
    }
}

#[test]
fn a_closed_pipe_keeps_the_verdict_and_says_nothing() {
    let scratch = mixed();
    scratch.write("many", format!("{}\n", scratch.read("d/modify.json")).repeat(500));
    for format in ["human", "json", "junit", "sarif", "github"] {
        let script = format!("set -o pipefail; {DUMPS} -v --format {format} many | head -c1");
        assert_eq!(scratch.try_sh(&script).exits(1).stderr, "", "{format}");
    }
}

#[test]
fn with_output_the_terminal_still_gets_the_report_for_people() {
    let scratch = mixed();
    let human = dumps(&scratch, "d").stdout;
    for format in ["human", "json", "junit", "sarif", "github"] {
        let report = dumps(&scratch, &format!("--format {format} d")).stdout;
        // The second run finds the first one's report among its inputs.
        for _ in 0..2 {
            let run = dumps(&scratch, &format!("--format {format} --output d/report d"));
            assert_eq!([&run.exits(1).stdout, &scratch.read("d/report")], [&human, &report]);
        }
        scratch.sh("rm d/report");
    }
    dumps(&scratch, "--color always --output report d");
    assert_eq!(scratch.read("report"), human);
    dumps(scratch.write("log", "earlier\n"), "--output /dev/stdout d >>log");
    assert_eq!(scratch.read("log"), format!("earlier\n{human}"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_report_that_cannot_be_written_is_no_pass() {
    let scratch = mixed();
    for format in ["human", "json", "junit", "sarif", "github"] {
        for sink in ["--output /dev/full", ">/dev/full", "--output absent/report"] {
            let run = dumps(&scratch, &format!("--format {format} d/add.json {sink}")).exits(2);
            assert!(!run.stdout.contains("verified") && run.stderr.starts_with("error: "));
        }
    }
}

#[test]
fn a_run_that_ends_early_leaves_no_earlier_report() {
    let scratch = mixed();
    // Opening the FIFO returns once the program reads it.
    let interrupt = "--output report fifo & exec 3>fifo; kill -TERM $!; wait $!";
    scratch.sh("mkfifo fifo");
    for (args, status) in [("--output report --repo absent d", 2), (interrupt, 130)] {
        dumps(&scratch, "--output report d/add.json").exits(0);
        dumps(&scratch, args).exits(status);
        assert_eq!(scratch.sh("ls -A"), "d\nfifo\nr");
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let scratch = mixed();
    scratch
        .write("d/pom.xml", "<?xml version=\"1.0\"?>\n<project/>\n")
        .write("d/config.json", "{\n  \"$schema\": \"\"\n}\n")
        .write("known", "git-crosscheck accept 1\n")
        .sh("ln -s d/add.json link; git -C r bundle create -q $PWD/bundle main");
    let state = || scratch.sh("cksum d/* known bundle; ls");
    let before = state();
    for args in [
        "--output d/add.json d/add.json",
        "--output ./d/../d/add.json d",
        "--output link d",
        "--output d/pom.xml d",
        "--output d/config.json d",
        "--output d/add.json - <d/add.json",
        "--output known --accept known d",
        "--output new --write-accept new d",
        "--output bundle --repo bundle d",
        "--write-accept d/add.json d",
    ] {
        dumps(&scratch, args).exits(2);
        assert_eq!(state(), before, "{args}");
    }
}

#[test]
fn explain_knows_each_code_and_guesses_at_a_typo() {
    let scratch = Scratch::new();
    let list = scratch.run(&["explain"]).exits(0).stdout;
    assert!(git_crosscheck::Code::ALL.iter().all(|code| list.contains(&format!("  {code} "))));
    insta::assert_snapshot!(scratch.run(&["explain", "Wrong-Mode"]).exits(0).stdout);
    assert!(scratch.run(&["explain", "wrong-mod"]).exits(2).stderr.contains("`wrong-mode`?"));
}

#[test]
fn bash_completes_commands_flags_and_codes() {
    let complete = |words: &str, call: &str| {
        Scratch::new().sh(&format!(
            r#"source <(git-crosscheck generate bash); COMP_WORDS=({words})
            COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)) cur=${{COMP_WORDS[COMP_CWORD]}} prev=${{COMP_WORDS[COMP_CWORD-1]}}
            {call}; echo "${{COMPREPLY[*]}}""#
        ))
    };
    let direct = r#"$(complete -p git-crosscheck | sed 's/.*-F //') "$cur" "$prev""#;
    assert_eq!(complete("git-crosscheck du", direct), "dumps");
    assert_eq!(complete("git-crosscheck dumps --cov", direct), "--covers");
    assert_eq!(complete("git-crosscheck dumps --allow wrong-mo", direct), "wrong-mode");
    assert_eq!(complete("git crosscheck source --di", "_git_crosscheck"), "--diff");
}
