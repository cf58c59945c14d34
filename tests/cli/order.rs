//! Long histories, whose work is reordered and done ahead. That must never show in a report.

use std::fmt::Write;

use crate::support::*;

const COMMITS: usize = 200;

/// `repo.git`, in one pack. Each commit edits two of a few files, and some remove one.
fn history() -> Scratch {
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let (mut files, mut stream) = (vec![Vec::from_iter(0..80); 6], String::new());
    for commit in 0..COMMITS {
        // The order of times is not that of the history.
        let time = 1_700_000_000 + below(1000);
        let head = format!("committer T <t@example.com> {time} +0000\ndata 4\nc{commit:03}");
        writeln!(stream, "commit refs/heads/main\n{head}").unwrap();
        for at in [below(3), 3 + below(3)] {
            let (lines, start) = (&mut files[at], below(40));
            let removed = start.min(lines.len())..lines.len().min(start + below(3));
            lines.splice(removed, (0..=below(3)).map(|line| 100 + 4 * commit + line));
            let mut text = String::from(if at == 5 { "\0" } else { "" });
            lines.iter().for_each(|line| writeln!(text, "file {at}, line {line}").unwrap());
            writeln!(stream, "M 100644 inline d{}/f{at}\ndata {}\n{text}", at % 2, text.len())
                .unwrap();
        }
        if commit % 16 == 15 {
            writeln!(stream, "D d0/f2").unwrap();
        }
    }
    let scratch = Scratch::new();
    scratch.write("stream", stream).sh("git init -q --bare repo.git
        git -C repo.git -c fastimport.unpackLimit=0 fast-import --quiet < stream");
    scratch
}

#[test]
fn files_named_after_commits_get_the_report_of_any_others() {
    let scratch = history();
    // Both sets of names sort alike. One file is broken, one is no commit's, and one is missing.
    scratch.sh(r#"
        git-crosscheck export -q --repo repo.git --history main -o all
        mkdir -p named/dumps plain/dumps; n=100
        for file in all/*; do
            n=$((n + 1)); name=${file#all/}
            case $n in
                ??3) sed -i 's/"message": "/&Not /' $file ;;
                ?47) sed -i 's/33188/33261/' $file ;;
                150) truncate -s 99 $file ;;
                160) continue ;;
                170) name=other.json ;;
            esac
            cp $file named/dumps/$n-$name; cp $file plain/dumps/$n.json
        done"#);
    let check = |directory: &str, jobs: usize| {
        let script = format!(
            "cd {directory}
            git-crosscheck dumps --repo ../repo.git --covers main --format json --jobs {jobs} dumps"
        );
        scratch.try_sh(&script).exits(1)
    };
    let plain = check("plain", 1);
    assert_eq!(plain.count("verified"), COMMITS as u64 - 24);
    for jobs in [1, 5] {
        let named = check("named", jobs);
        assert_eq!(named.json()["summary"], plain.json()["summary"]);
        for field in ["code", "commit", "message"] {
            assert_eq!(named.each(field), plain.each(field));
        }
    }
}

#[test]
fn counts_and_patches_are_judged_in_a_long_log_as_in_a_short_one() {
    let scratch = history();
    let forms =
        [("--numstat", r"s/^2\t/3\t/"), ("-p", r"s/^+file 1, line \(.*0\)$/+file 1, LINE \1/")];
    for (form, damage) in forms {
        let check = |commits: &str, damage: &str| {
            scratch.try_sh(&format!(
                "git -C repo.git log {form} {commits} main | sed '{damage}' > log
                git-crosscheck table --repo repo.git --format json log"
            ))
        };
        assert_eq!(check("", "").exits(0).count("verified"), COMMITS as u64);
        let long = check("", damage).exits(1);
        let short =
            (0..COMMITS).step_by(50).map(|skip| check(&format!("--skip={skip} -50"), damage));
        let short = Vec::from_iter(short);
        for field in ["code", "commit", "message"] {
            assert_eq!(
                long.each(field),
                Vec::from_iter(short.iter().flat_map(|run| run.each(field)))
            );
        }
    }
}
