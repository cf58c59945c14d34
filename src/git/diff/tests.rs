//! Holds counts, renames and patches against `git` itself.

use std::path::Path;
use std::process::Command;

use gix::bstr::ByteSlice;

use super::*;
use crate::Repository;

fn git(repo: &Path, args: &str) -> Vec<u8> {
    let mut git = Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").arg("-C").arg(repo);
    let output =
        git.args(["-c", "safe.directory=*", "-c", "user.name=T", "-c", "user.email=t@example.com"]);
    let output = output.args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", output.stderr.as_bstr());
    output.stdout
}

/// Files with repeated lines are edited and moved, a little or a lot, so that algorithms disagree.
fn random_history(path: &Path) {
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    git(path, "init -q");
    let mut files: Vec<(usize, Vec<usize>)> = Vec::new();
    for round in 0..12 {
        files
            .push((files.len(), (0..[10, 60, 400, 2500][round % 4]).map(|_| below(900)).collect()));
        for (name, lines) in &mut files {
            let _ = std::fs::remove_file(path.join(name.to_string()));
            *name += 100 * usize::from(below(4) == 0);
            for _ in 0..below(2 + lines.len() / 12) {
                let (at, variety) = (below(lines.len() + 1), [3, 900, 100_000][below(3)]);
                let end = lines.len().min(at + below(8));
                lines.splice(at..end, Vec::from_iter((0..below(9)).map(|_| below(variety))));
            }
            let text: String = lines.iter().map(|line| format!("line {line}\n")).collect();
            std::fs::write(
                path.join(name.to_string()),
                &text[..text.len().saturating_sub(below(2))],
            )
            .unwrap();
        }
        git(path, "add -A");
        git(path, "commit -qm change");
    }
}

/// `REPO=DIR` runs this on the newest commits of any clone.
#[test]
fn counts_renames_and_patches_agree_with_git() {
    let scratch = tempfile::tempdir().unwrap();
    let path = std::env::var_os("REPO").map_or_else(
        || {
            random_history(scratch.path());
            scratch.path().to_owned()
        },
        Into::into,
    );
    let repo = Repository::open(&path).unwrap();
    let mut reader = repo.reader(1);
    let mut disagreements = 0;
    for id in git(&path, "rev-list --no-merges --min-parents=1 -n300 HEAD").lines() {
        let commit = reader.commit(ObjectId::from_hex(id).unwrap()).unwrap();
        let parent = reader.commit(commit.parents[0]).unwrap();
        let files = file_differences(&mut reader, parent.tree, commit.tree).unwrap();
        let renames = find_renames(&mut reader, &files, DEFAULT_SIMILARITY, |_| true).unwrap();
        let mut pairs = Vec::new();
        for target in (0..files.len()).filter(|&at| renames.iter().all(|pair| pair.0 != at)) {
            let source = renames.iter().find(|pair| pair.1 == target).map_or(target, |pair| pair.0);
            let texts = [files[source].old, files[target].new]
                .map(|side| content(&mut reader, side).unwrap());
            pairs.push((&files[source].path, &files[target].path, texts));
        }

        let diff = |flags: &str| {
            git(&path, &format!("diff-tree -r -M --no-commit-id {flags} {}", commit.id))
        };
        let mut outputs = Vec::new();
        for algorithm in [Algorithm::Myers, Algorithm::Histogram, Algorithm::Patience] {
            let mut ours = Vec::new();
            for (source, target, [old, new]) in &pairs {
                let counts = count_lines(old, new, algorithm).unwrap();
                let fewest = count_lines(old, new, Algorithm::Minimal).unwrap_or(counts);
                assert!(fewest.additions <= counts.additions);
                assert_eq!(
                    fewest.additions + counts.deletions,
                    counts.additions + fewest.deletions
                );
                let text = format!("{}\t{}\t", counts.additions, counts.deletions);
                ours.extend(
                    if is_binary(old) || is_binary(new) { "-\t-\t" } else { &text }.bytes(),
                );
                if source != target {
                    ours.extend([b"\0", &source[..], b"\0"].concat());
                }
                ours.extend([&target[..], b"\0"].concat());
            }
            let theirs = diff(&format!("-z --numstat --diff-algorithm={algorithm:?}"));
            assert_eq!(ours.as_bstr(), theirs.as_bstr(), "{} {algorithm:?}", commit.id);
            outputs.push(theirs);
        }
        disagreements += usize::from(outputs[0] != outputs[1] && outputs[0] != outputs[2]);

        let patches = [b"\n", &diff("-p")[..]].concat();
        for (text, (.., [old, new])) in patches.split_str("\ndiff --git ").skip(1).zip(&pairs) {
            if let Some(start) = text.find("\n@@ ") {
                let patch = Patch::parse(&text[start + 1..]).unwrap();
                assert_eq!(patch.apply(old).unwrap().as_bstr(), new.as_bstr());
                assert_eq!(Some(patch.counts), count_lines(old, new, Algorithm::Myers));
            }
        }
    }
    assert!(disagreements > 0, "the history must tell the algorithms apart");
}

#[test]
fn the_size_of_a_patch_is_that_of_its_hunks() {
    let old: String = (10..99).map(|line| format!("{line}\n")).collect();
    let size = PatchSize::estimate(old.as_bytes(), old.replace("50\n", "five\n").as_bytes());
    let hunk = " 47\n 48\n 49\n-50\n+five\n 51\n 52\n 53\n";
    assert_eq!((size.lines, size.bytes), (hunk.lines().count(), hunk.len()));
}
