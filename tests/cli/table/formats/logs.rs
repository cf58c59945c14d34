//! The text of `git log`, as real `git` writes it.

use git_crosscheck::{Finding, Input, Repository, TableOptions, check_tables};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::*;
use crate::support::history::{build, histories};

/// What the shared history lacks: long paths, a bar that is scaled, a file with CRLF and no last line
/// end, a heading for a hunk, a change of type, a signature, a note, an octopus merge, and subjects
/// and messages that look like parts of a log.
const MORE: &str = r#"cd r; deep=a/rather/deep/directory/whose/name/takes/most/of/the/line/of/a/stat
    commit() { git add -A; git commit -q --allow-empty --allow-empty-message -m "$1"; }
    mkdir -p $deep; seq 300 >$deep/numbers; seq 9 >"$deep/é and more"; printf 'one\r\ntwo\r\nend' >dos
    { echo 'int main() {'; seq 20; } >main.c; commit '(docs) Deep'
    sed -i '5,90d; 200s/$/x/' $deep/numbers; sed -i s/two/2/ dos; sed -i 's/^15$/ |/' main.c; ln -sf dos again
    commit $'Squash\n\n* commit abcdef1\ncommit 1234567\nAuthor: Nobody <n@example.com>'
    git mv a/rather a/very; echo 21 >>main.c; commit ''
    git reset -q $(git cat-file commit @ | sed '/^committer/a gpgsig -----BEGIN-----\n \n abc\n -----END-----' | git hash-object -wt commit --stdin)
    git notes add -m $'Seen\n\ntwice'
    for arm in x y; do git checkout -qb $arm main~; echo $arm >$arm; commit "Arm $arm"; done
    git checkout -q main; git merge -q x y >/dev/null; git tag -am Release v1; git update-ref refs/remotes/origin/main @~"#;

pub const FORMS: [&str; 20] = [
    "",
    "--stat -p",
    "--oneline",
    "--format=short --decorate",
    "--format=full --numstat --summary",
    "--format=fuller --date=iso --name-status",
    "--format=raw --raw",
    "--date=raw --name-only --no-renames",
    "--date=rfc --stat --diff-merges=first-parent",
    "--date=short --shortstat --abbrev-commit --decorate=full",
    "--date=unix -p",
    "--date=iso-strict --graph --decorate",
    "--date=local --graph --stat -p --color",
    "--oneline --graph --decorate --color",
    "--oneline --decorate --stat",
    "--oneline --graph --name-only",
    "--date=default-local --stat --summary",
    "--format=fuller --date=iso-local --graph --numstat",
    "--format=raw --decorate --color -p",
    "--date=human --numstat -p --diff-merges=first-parent",
];

/// `PROPTEST_CASES` asks for a longer search.
fn cases(usual: u32) -> u32 {
    std::env::var("PROPTEST_CASES").map_or(usual, |count| count.parse().unwrap())
}

pub fn longer_history() -> Scratch {
    let scratch = history();
    scratch.sh(MORE);
    scratch
}

fn failures(repos: &[Repository], log: &[u8]) -> (Vec<Finding>, usize) {
    let mut options = TableOptions::default();
    options.jobs = 1.try_into().ok();
    let report =
        check_tables(repos, &[Input::Bytes { name: "log".into(), content: log.into() }], &options);
    (report.findings.into_iter().filter(Finding::fails).collect(), report.summary.verified)
}

#[test]
fn the_score_of_a_rewrite_is_unproven() {
    let run = Scratch::new().try_sh(
        "git init -q; seq 900 >f; git add f; git commit -qm a; seq 2000 2700 >f; git commit -qam b
        git log -p -B | git-crosscheck table --format json -",
    );
    assert_eq!(run.exits(3).codes(), ["unproven-value"]);
}

#[test]
fn a_path_as_long_as_a_file_is_cut_in_the_report() {
    let run = Scratch::new().try_sh(
        "git init -q; echo a >f; git add f; git commit -qm a
        git log --name-only | sed \"s/^f$/$(printf %050000d 0)x/\" | git-crosscheck table -",
    );
    assert!(run.exits(1).stdout.len() < 20_000);
}

#[test]
fn each_form_is_read_however_it_is_saved() {
    let scratch = longer_history();
    let repos = [Repository::open(scratch.path("r")).unwrap()];
    let commits: usize = scratch.sh("git -C r rev-list --count main").parse().unwrap();
    for form in FORMS {
        let log = scratch.try_sh(&format!("git -C r log {form}")).stdout;
        // PowerShell splits at CRLF too, so a file's own CR is lost.
        let windows = String::from_iter(log.lines().flat_map(|line| [line, "\r\n"]));
        let utf16 = format!("\u{feff}{windows}");
        let utf16 = Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes));
        let doubled = log.replace('\n', "\r\n");
        for saved in [log.as_bytes(), log.trim_end().as_bytes(), doubled.as_bytes(), &utf16] {
            let (failures, verified) = failures(&repos, saved);
            assert!(failures.is_empty() && verified == commits, "{form}: {failures:#?}");
        }
    }
}

/// `line` with the letter or digit that `pick` chooses changed, or else with one more.
fn changed(line: &str, pick: usize) -> String {
    let is_in_colour =
        |at: usize| line[..at].rsplit_once('\x1b').is_some_and(|(_, code)| !code.contains('m'));
    let letters =
        line.char_indices().filter(|&(at, c)| c.is_ascii_alphanumeric() && !is_in_colour(at));
    let letters = Vec::from_iter(letters);
    let Some(&(at, old)) = letters.get(pick % (letters.len() + 1)) else {
        return format!("{line}q");
    };
    let new = match old {
        '1' => '2',
        '0'..='9' => '1',
        'q' | 'Q' => 'w',
        _ => 'q',
    };
    format!("{}{new}{}", &line[..at], &line[at + 1..])
}

#[test]
fn any_changed_line_is_a_finding_at_its_commit() {
    let scratch = longer_history();
    let repos = [Repository::open(scratch.path("r")).unwrap()];
    for form in FORMS {
        let log = scratch.try_sh(&format!("git -C r log {form}")).stdout;
        let lines = Vec::from_iter(log.split_terminator('\n'));
        let order = if form.contains("--graph") { "--topo-order" } else { "" };
        let ids = scratch.sh(&format!("git -C r rev-list {order} main"));
        let mut ids = ids.lines().map(|id| &id[..7]).peekable();
        let names = |line: &str, id: &str| {
            line.contains(&format!("commit {id}"))
                || form.contains("--oneline") && line.contains(id)
        };
        // The first line of each commit.
        let starts =
            (0..lines.len()).filter(|&at| ids.next_if(|id| names(lines[at], id)).is_some());
        let starts = Vec::from_iter(starts);
        assert_eq!(ids.next(), None, "{form}");
        // Most lines of a patch are alike, and would crowd out the others.
        let is_number = |line: &str| line.ends_with(char::is_numeric) && line.len() < 8;
        let is_tried = |&at: &usize| !is_number(lines[at]) || at % 50 == 0;
        let tried = Vec::from_iter((0..lines.len()).filter(is_tried));

        let fails = |(at, pick): (usize, usize)| {
            let (mut edited, line) = (lines.clone(), changed(lines[at], pick));
            edited[at] = &line;
            let (failures, _) = failures(&repos, edited.join("\n").as_bytes());
            let row = starts.partition_point(|&start| start <= at);
            let is_found = failures.iter().any(|finding| finding.row == Some(row));
            prop_assert!(is_found, "{form}: line {}, {line:?}, row {row}: {failures:#?}", at + 1);
            Ok(())
        };
        let edits = (prop::sample::select(tried), 0..1000_usize);
        TestRunner::new(seeded(cases(24))).run(&edits, fails).unwrap();
    }
}

#[test]
fn logs_of_random_histories_pass() {
    let passes = |history: Vec<_>| {
        let scratch = build(&history, "sha1");
        for form in ["--graph --stat=50 -p", "--oneline --numstat --name-status", "--raw --stat"] {
            let script =
                format!("git -C repo.git log {form} main | git-crosscheck table --repo repo.git -");
            let run = scratch.try_sh(&script);
            prop_assert_eq!(run.status, 0, "{}: {}", form, run.stdout);
        }
        Ok(())
    };
    TestRunner::new(seeded(cases(4))).run(&histories(), passes).unwrap();
}

#[test]
fn a_lost_line_is_a_finding() {
    let scratch = longer_history();
    for (form, edit, cell) in [
        ("", "/^Merge:/d", "wrong-parents 1 parents"),
        ("-4 trim", "/Start, at last/d", "wrong-message 3 message"),
        ("trim", "3d", "bad-row 1 "),
        ("--format=short trim", "/of subject/d", "wrong-message 1 subject"),
        ("--name-status trim", "/^A.logo/d", "missing-change 3 stat"),
        ("--name-only trim", "/^src.sunk$/{x;/./d;x;h}", "missing-change 2 stat"),
        ("--stat trim", "/3 files changed/d", "bad-value 3 stat"),
        ("--stat trim", "8,9d", "missing-change 1 stat"),
        ("--numstat --stat trim", "8,9d", "missing-change 1 stat"),
        ("--numstat --shortstat trim", "10d", "bad-value 1 stat"),
        ("--stat --summary trim", "/mode 100644 logo/d", "missing-change 3 stat"),
        ("--stat --summary -2 again --", "/mode change/d", "missing-change 1 stat"),
        ("--numstat -1 again --", "s/^-.-/0\\t0/", "wrong-count 1 stat"),
        ("-p -1 again --", "/^Binary/d", "wrong-patch 1 diff"),
        ("-p -1 trim", "/^index/d", "wrong-patch 1 diff"),
        ("-p -1 trim", "/^index/s/ 100644//", "wrong-patch 1 diff"),
        ("--format=raw -1 main~", "/^gpgsig/,/END/d", "wrong-signature 1 extra-headers"),
    ] {
        let run = scratch.table(&format!("git -C r log {form} | sed '{edit}' >t; check"));
        assert_eq!(cells(&run).first().map(String::as_str), Some(cell), "{form}");
    }
}

#[test]
fn a_decoration_follows_the_rules_for_refs() {
    let scratch = longer_history();
    scratch.sh("git -C r log --oneline --decorate >t");
    scratch.table("git clone -q r c; git-crosscheck table --repo c --allow ref-moved t").exits(0);
    for (edit, status, code) in [
        ("git branch -f x y", 3, "ref-moved"),
        ("git branch -D x", 3, "ref-not-fetched"),
        ("git branch x main^2; git tag -f v1 x", 1, "wrong-tag"),
    ] {
        let run = scratch.table(&format!("(cd r; {edit}) >/dev/null; check")).exits(status);
        assert_eq!(run.codes(), [code]);
    }
    scratch.table("check --column none=refs").exits(0);
}

#[test]
fn what_no_clone_can_prove_is_named() {
    let scratch = history();
    for (form, words) in [("--date=relative", "--date=iso"), ("-m --stat", "--diff-merges")] {
        let run = scratch.table(&format!("git -C r log {form} >t; check")).exits(3);
        assert!(run.each("hint").iter().all(|hint| hint.contains(words)), "{run:#?}");
    }
    for (form, option) in [
        ("--compact-summary", "--compact-summary"),
        ("--dirstat", "--dirstat"),
        ("--stat --stat-count=1", "--stat-count"),
        ("--parents", "--parents"),
        ("-z", "-z"),
        ("--oneline -g", "--walk-reflogs"),
        ("--oneline --boundary main~..main", "--boundary"),
        ("--oneline --parents", "--parents"),
        ("--format=reference", "--format=reference"),
    ] {
        let run = scratch.table(&format!("git -C r log {form} >t; check"));
        let first = run.each("message")[0].clone() + &run.each("hint")[0];
        // These two still leave the id readable.
        let is_in_subject = ["--oneline --parents", "--format=reference"].contains(&form);
        let code = if is_in_subject { "unproven-value" } else { "unread-commit" };
        assert!(run.codes()[0] == code && first.contains(option), "{run:#?}");
    }
    let run = scratch.table("{ echo '$ git log'; git -C r log; } >t; check").exits(2);
    assert_eq!((cells(&run), run.count("verified")), (vec!["bad-row 1 ".into()], COMMITS));
}

#[test]
fn a_log_of_some_paths_takes_a_flag() {
    let scratch = history();
    let run = scratch.table("git -C r log --stat -p -- src >t; check").exits(1);
    assert!(run.each("hint")[0].ends_with("--column path=diff"), "{run:#?}");
    let flags = "--column path=stat --column path=diff";
    scratch.table(&format!("check {flags}")).exits(0);
    let run = scratch.table(&format!("sed -i 's/1 deletion/2 deletions/' t; check {flags}"));
    assert_eq!(run.exits(1).codes(), ["wrong-count"]);
}

#[test]
fn a_short_log_is_one_whatever_its_id_and_its_subject() {
    let script = r#"cd r; n=0; git commit -q --allow-empty -m '(from upstream) Fix'
        until git rev-parse --short @ | grep -qx '[0-9]*'; do git commit -q --amend --allow-empty -C @ --date=@$((1700000000 + ++n)); done
        git log -1 --oneline | git-crosscheck table -"#;
    history().table(script).exits(0);
}

#[test]
fn a_notice_of_binary_files_names_its_file() {
    let scratch = history();
    for (names, status) in
        [("a/logo and b/logo", 0), ("a/logo and /dev/null", 1), ("a/x and b/x", 1)]
    {
        let row = format!("$(id tags/again),logo,Binary files {names} differ");
        scratch
            .table(&format!(r#"printf 'sha,path,diff\n%s\n' "{row}" >t; check --column diff=diff"#))
            .exits(status);
    }
}

#[test]
fn padded_lines_are_read_and_lone_carriage_returns_are_named() {
    let scratch = history();
    scratch.table("git -C r log --stat -p | sed 's/$/  /' >t; check").exits(0);
    let run = scratch.table(r"git -C r log --oneline | tr '\n' '\r' >t; check").exits(2);
    assert!(run.each("message")[0].contains("CR alone"), "{run:#?}");
}

#[test]
fn a_table_that_quotes_a_log_is_a_table() {
    let script = r#"{ echo sha,text; printf '%s,"\n%s"\n' $(id tip) "$(git -C r log -1)"; } >t
        check --column none=text"#;
    assert_eq!(history().table(script).json()["columns"]["checked"]["sha"], "commit");
}
