//! Long histories of wide trees, whose trees are built from their parents' and not read.

use std::fmt::Write;

use crate::support::*;

const COMMITS: usize = 120;

/// `repo.git` in loose objects, and its dumps in `dumps.jsonl`, newest first.
fn wide_history() -> Scratch {
    let name = |n: usize| {
        format!("wide/{n:04}{}", ["", ".c", "/inner", "-with-a-rather-long-name"][n % 4])
    };
    let mut stream = String::new();
    for commit in 0..COMMITS {
        writeln!(
            stream,
            "commit refs/heads/main\ncommitter T <t@example.com> {} +0000\ndata 0",
            1_700_000_000 + commit
        )
        .unwrap();
        let scattered = |count: usize| (0..count).map(move |n| (commit * 131 + n * 197) % 900);
        let written: Vec<_> = match commit % 4 {
            _ if commit == 0 => (0..900).step_by(2).collect(),
            0 => scattered(3).collect(),
            1 => (commit * 6..commit * 6 + 150).collect(),
            // Mostly files that exist, so that the tree keeps its length.
            _ => scattered(commit % 3 + 1).map(|n| n / 2 * 2).collect(),
        };
        for n in written {
            let mode = if commit % 8 == 3 { "100755" } else { "100644" };
            writeln!(stream, "M {mode} inline {}\ndata 4\n{commit:04}", name(n)).unwrap();
        }
        if commit % 8 == 4 {
            (commit * 5..commit * 5 + 90).for_each(|n| writeln!(stream, "D {}", name(n)).unwrap());
        }
    }
    let scratch = Scratch::new();
    scratch.write("stream", stream).sh(
        "git init -q --bare repo.git
        git -C repo.git -c fastimport.unpackLimit=9999 -c core.fsync=none fast-import --quiet < stream
        git-crosscheck export --repo repo.git --rename-limit 1 --history --output - main > dumps.jsonl",
    );
    scratch
}

fn check_in(scratch: &Scratch, args: &str) -> Run {
    scratch.try_sh(&format!("git-crosscheck dumps --format json --jobs 1 {args}"))
}

#[test]
fn later_trees_are_proven_without_being_read() {
    let scratch = wide_history();
    scratch.sh(
        "cd repo.git
        for id in $(git rev-list main~60..main | sed 's/$/:wide/' | xargs git rev-parse | sort -u); do
            file=objects/${id:0:2}/${id:2}; rm $file; echo junk > $file
        done",
    );
    assert_eq!(
        check_in(&scratch, "--repo repo.git dumps.jsonl").exits(0).count("verified"),
        COMMITS as u64
    );
    scratch.sh("head -1 dumps.jsonl > newest");
    assert_eq!(check_in(&scratch, "--repo repo.git newest").exits(3).codes(), ["damaged-object"]);
}

#[test]
fn a_change_left_out_is_found_among_true_dumps() {
    let scratch = wide_history();
    let (mut doctored, mut dropped) = (String::new(), Vec::new());
    for (number, line) in scratch.read("dumps.jsonl").lines().enumerate() {
        let mut dump = parse_response(line);
        let entries = dump["tree_diff"].as_array_mut().unwrap();
        if number % 3 == 0 {
            let entry = entries.remove(number % entries.len());
            dropped.push(
                entry[if entry["type"] == "delete" { "old_path" } else { "new_path" }]
                    .as_str()
                    .unwrap()
                    .to_owned(),
            );
        }
        writeln!(doctored, "{dump}").unwrap();
    }
    assert_eq!(
        check_in(scratch.write("doctored", doctored), "--repo repo.git doctored")
            .exits(1)
            .each("path"),
        dropped
    );
}

#[test]
fn a_tree_that_the_clone_lacks_is_not_made_up() {
    let scratch = wide_history();
    scratch.sh(
        "git -C repo.git config uploadpack.allowFilter true
        git -C repo.git config uploadpack.allowAnySHA1InWant true
        for depth in 0 1; do
            git clone -q --bare --filter=tree:$depth file://$PWD/repo.git $depth.git
            git -C repo.git rev-list --objects --no-object-names --filter=blob:none main~60 |
                git -C repo.git pack-objects -q --stdout | git -C $depth.git index-pack --stdin --promisor
        done",
    );
    for clone in ["0.git", "1.git"] {
        let run = check_in(&scratch, &format!("--repo {clone} --allow missing-blob dumps.jsonl"))
            .exits(3);
        assert_eq!((run.count("verified"), run.count("unverifiable")), (60, 60), "{clone}");
    }
}
