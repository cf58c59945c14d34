//! `export`, against real Gitiles responses and against `git`.

use std::collections::BTreeSet;
use std::process::Stdio;

use proptest::prelude::*;
use serde_json::Value;

use crate::support::history::{build, histories};
use crate::support::*;

const EXPORT: &str = "git-crosscheck export --repo $EDGE/repo.git";
const GIT: &str = "git --no-replace-objects -C $EDGE/repo.git";

fn dumps_in(lines: &str) -> Vec<Value> {
    lines.lines().map(parse_response).collect()
}

fn ids_in(lines: &str) -> Vec<String> {
    dumps_in(lines).iter().map(|dump| dump["commit"].as_str().unwrap().into()).collect()
}

/// Asserts that `directory` holds the real response of every case, and nothing else.
fn assert_has_every_case(scratch: &Scratch, directory: &str) {
    let cases = edge_files("commits");
    for path in &cases {
        let response = std::fs::read_to_string(path).unwrap();
        let id = parse_response(&response)["commit"].as_str().unwrap().to_owned();
        assert_eq!(scratch.read(format!("{directory}/{id}.json")), response, "{path}");
    }
    assert_eq!(std::fs::read_dir(scratch.path(directory)).unwrap().count(), cases.len());
}

fn export_every_case(scratch: &Scratch, args: &str) -> String {
    scratch.sh(&format!("tail -n +2 $EDGE/cases.tsv | cut -f2 | {EXPORT} --stdin {args}"))
}

#[test]
fn every_case_is_written_byte_for_byte() {
    let scratch = Scratch::new();
    export_every_case(&scratch, "--output new/dumps");
    assert_has_every_case(&scratch, "new/dumps");
}

#[test]
fn json_lines_hold_the_same_documents() {
    let mut exported = dumps_in(&export_every_case(&Scratch::new(), "--output -"));
    let read = |path: &String| parse_response(&std::fs::read_to_string(path).unwrap());
    let mut real: Vec<_> = edge_files("commits").iter().map(read).collect();
    for dumps in [&mut exported, &mut real] {
        dumps.sort_by_key(|dump| dump["commit"].to_string());
    }
    assert!(exported == real);
}

#[test]
fn archives_hold_the_same_files_and_do_not_depend_on_the_threads() {
    let scratch = Scratch::new();
    for kind in ["tar", "tar.gz", "tar.zst"] {
        export_every_case(&scratch, &format!("--jobs 1 --output one.{kind}"));
        export_every_case(&scratch, &format!("--jobs 5 --output five.{kind}"));
        scratch.sh(&format!("cmp one.{kind} five.{kind}"));
    }
    scratch.sh("mkdir files; tar -xf one.tar -C files; gzip -dc one.tar.gz | cmp - one.tar");
    assert_has_every_case(&scratch, "files");
    let [tar, zstd] =
        ["one.tar", "one.tar.zst"].map(|name| std::fs::read(scratch.path(name)).unwrap());
    assert!(zstd::decode_all(&zstd[..]).unwrap() == tar);
}

#[test]
fn revisions_select_what_git_rev_list_does() {
    let scratch = Scratch::new();
    let (merge, octopus, add) = (case_id("merge"), case_id("octopus"), case_id("add"));
    for (ours, gits) in [
        ("main v1 main".into(), "--no-walk main v1".into()),
        (format!("{octopus}^3 {add:.8}~1"), format!("--no-walk {octopus}^3 {add:.8}~1")),
        (format!("{add}..{octopus}"), format!("{add}..{octopus}")),
        (format!("{octopus} ^{merge}"), format!("{octopus} ^{merge}")),
        (format!("{merge}^1...{merge}^2"), format!("{merge}^1...{merge}^2")),
        (format!("--history {octopus}"), octopus.clone()),
        (format!("v1 $({GIT} rev-parse v1)"), "--no-walk v1".into()),
    ] {
        let mut ids = ids_in(&scratch.sh(&format!("{EXPORT} --output - {ours}")));
        ids.sort();
        assert_eq!(ids.join("\n"), scratch.sh(&format!("{GIT} rev-list {gits} | sort")), "{ours}");
    }
}

#[test]
fn standard_input_may_come_from_windows() {
    let (scratch, ids) = (Scratch::new(), [case_id("add"), case_id("root")]);
    let text = format!("\u{feff}{}\r\n\r\n{}\r\n", ids[0].to_uppercase(), ids[1]);
    scratch.write("utf-16", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    scratch.write("utf-8", text);
    for file in ["utf-8", "utf-16"] {
        assert_eq!(ids_in(&scratch.sh(&format!("{EXPORT} --output - --stdin < {file}"))), ids);
    }
}

#[test]
fn a_request_that_means_nothing_writes_nothing() {
    let scratch = Scratch::new();
    for args in ["out main no-such-branch", "out main..main", "out --stdin", "out.zip main"] {
        let run = scratch.try_sh(&format!("{EXPORT} --output {args}")).exits(2);
        assert!(!run.stderr.contains("wrote"), "{run:#?}");
        assert_eq!(scratch.sh("ls -A"), "");
    }
}

#[test]
fn other_content_is_replaced_only_by_force() {
    let (scratch, id) = (Scratch::new(), case_id("add"));
    for (output, file) in [("out", format!("out/{id}.json")), ("out.tar", "out.tar".into())] {
        let export = format!("{EXPORT} --output {output} {id}");
        scratch.sh(&format!("{export}; {export}; cp {file} good; echo mine > {file}"));
        assert!(scratch.try_sh(&export).exits(2).stderr.contains("--force"));
        assert_eq!(scratch.read(&file), "mine\n");
        scratch.sh(&format!("{export} --force; cmp good {file}"));
    }
    assert_eq!(scratch.sh("find . -name '.unfinished*'"), "");
}

#[test]
fn the_rename_limit_counts_as_on_a_server() {
    let renames = |name: &str, limit: usize| {
        let script = format!("{EXPORT} --output - --rename-limit {limit} {}", case_id(name));
        Scratch::new().sh(&script).contains(r#""rename""#)
    };
    assert!(renames("limit-400-adds", 400) && !renames("limit-400-adds", 399));
    assert!(renames("limit-401-adds", 401) && !renames("limit-401-adds", 400));
    assert!(renames("limit-401-adds", 0));
}

#[test]
fn what_a_clone_cannot_describe_is_left_out() {
    let scratch = Scratch::new();
    let ids = scratch.sh("git init -q full; cd full; git config uploadpack.allowFilter true
        seq 100 > a; git add .; git commit -qm root
        git mv a b; echo more >> b; git commit -qam inexact
        git mv b c; git commit -qm exact
        git clone -q --bare --depth 2 file://$PWD ../shallow
        git clone -q --bare --filter=blob:none file://$PWD ../blobless
        git-crosscheck export --output ../all --history main; git rev-list main");
    let ids: Vec<_> = ids.lines().collect();
    for (clone, written) in [("shallow", vec![ids[0]]), ("blobless", vec![ids[0], ids[2]])] {
        let script =
            format!("git-crosscheck export --repo {clone} --output out-{clone} --history main");
        let run = scratch.try_sh(&script).exits(3);
        assert!(run.stderr.contains("left out 1 commit"), "{run:#?}");
        assert_eq!(scratch.sh(&format!("ls -A out-{clone}")).lines().count(), written.len());
        for id in written {
            scratch.sh(&format!("cmp all/{id}.json out-{clone}/{id}.json"));
        }
    }
    scratch.try_sh(&format!("{EXPORT} --output unknown {}", ids[0])).exits(3);
    assert_eq!(scratch.sh("ls -A unknown"), "");
}

#[test]
fn a_full_disk_leaves_no_part_of_a_file() {
    let scratch = Scratch::new();
    scratch.write("old.tar", "mine");
    for output in ["dumps", "new.tar", "old.tar --force"] {
        let large = case_id("limit-400-adds");
        let script = format!("trap '' XFSZ; ulimit -f 8; {EXPORT} {large} --output {output}");
        assert!(scratch.try_sh(&script).exits(2).stderr.contains("too large"));
    }
    assert_eq!(scratch.sh("find . -type f; cat old.tar"), "./old.tar\nmine");
    if cfg!(target_os = "linux") {
        let run = scratch.try_sh(&format!("{EXPORT} --output - main > /dev/full")).exits(2);
        assert!(run.stderr.contains("No space left"), "{run:#?}");
    }
}

#[test]
fn an_add_and_a_modify_whose_paths_decode_alike_verify() {
    let scratch = Scratch::new();
    scratch.sh(r"git init -q repo; cd repo
        old=$(echo old | git hash-object -w --stdin); new=$(echo new | git hash-object -w --stdin)
        commit() { git commit-tree -m x ${2-} $(printf $1 | git mktree -z); }
        parent=$(commit '100644\040blob\040'$old'\t\303\251\000')
        entry='100644\040blob\040'$new
        git branch both $(commit $entry'\t\303\251\000'$entry'\t\351\0' -p\ $parent)");
    let dump = scratch.sh(&format!("{PROGRAM} export -q --repo repo --output - both"));
    let check = |dump: &str| {
        scratch.write("dump", dump).try_sh(&format!("{PROGRAM} dumps --repo repo dump"))
    };
    assert_eq!(scratch.sh("git -C repo diff --name-status both~ both | cut -c1"), "M\nA");
    check(&dump).exits(0);
    check(&dump.replace("\"add\"", "\"modify\"")).exits(1);
    check(&dump.replace("\"modify\"", "\"add\"")).exits(1);
}

#[test]
fn an_interrupt_leaves_no_part_of_a_file() {
    let scratch = Scratch::new();
    // The export stops at a tree that is a pipe, with its output begun.
    scratch.sh("git init -q repo; cd repo; touch a; git add a; git commit -qm a; mkdir ../out
        tree=.git/objects/$(git rev-parse 'main^{tree}' | sed 's|..|&/|'); rm -f $tree; mkfifo $tree");
    for output in ["out/dumps.tar", "out/dumps"] {
        let mut export = scratch.command(PROGRAM);
        export.args(["export", "--repo", "repo", "--output", output, "main"]);
        let mut export = export.stderr(Stdio::null()).spawn().unwrap();
        while scratch.sh("ls -A out").is_empty() {
            assert_eq!(export.try_wait().unwrap(), None);
        }
        scratch.sh(&format!("kill -INT {}", export.id()));
        assert_eq!(export.wait().unwrap().code(), Some(130));
        assert_eq!(scratch.sh("ls -A out"), "");
    }
}

/// A file before (`-`) or after (`+`) a commit, with its mode, id and path.
type Files = BTreeSet<(String, char, u64, String, String)>;

fn changed_in_dumps(dumps: &[Value]) -> Files {
    let mut files = Files::new();
    for dump in dumps {
        for entry in dump["tree_diff"].as_array().unwrap() {
            for (sign, side) in [('-', "old"), ('+', "new")] {
                let text = |field| entry[format!("{side}_{field}")].as_str().unwrap().to_owned();
                let (commit, mode) =
                    (dump["commit"].as_str().unwrap(), &entry[format!("{side}_mode")]);
                files.insert((
                    commit.into(),
                    sign,
                    mode.as_u64().unwrap(),
                    text("id"),
                    text("path"),
                ));
            }
        }
    }
    files.into_iter().filter(|file| file.2 != 0).collect()
}

fn changed_in_git(scratch: &Scratch) -> Files {
    scratch.sh(
        "cd repo.git; git rev-list main | git diff-tree --stdin -r -z --root --no-renames > ../raw",
    );
    let raw = std::fs::read(scratch.path("raw")).unwrap();
    let mut fields = raw.split(|&byte| byte == 0).map(|field| {
        str::from_utf8(field)
            .map_or_else(|_| field.iter().copied().map(char::from).collect(), String::from)
    });
    let (mut files, mut commit) = (Files::new(), String::new());
    while let Some(field) = fields.next() {
        let Some(change) = field.strip_prefix(':') else {
            commit = field;
            continue;
        };
        let (words, path): (Vec<_>, _) = (change.split(' ').collect(), fields.next().unwrap());
        for (sign, mode, id) in [('-', words[0], words[2]), ('+', words[1], words[3])] {
            let mode = u64::from_str_radix(mode, 8).unwrap();
            files.insert((commit.clone(), sign, mode, id.into(), path.clone()));
        }
    }
    files.into_iter().filter(|file| file.2 != 0).collect()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn whatever_is_exported_passes_strictly(history in histories()) {
        for object_format in ["sha1", "sha256"] {
            let report = build(&history, object_format).try_sh("cd repo.git
                git-crosscheck export --output ../dumps --history main
                git-crosscheck dumps --strict --deep --covers main --format json ../dumps").exits(0);
            prop_assert_eq!(report.count("verified"), history.len() as u64);
            prop_assert_eq!(report.codes(), [""; 0]);
        }
    }

    #[test]
    fn changes_are_those_of_git_diff_tree(history in histories(), is_sha256: bool) {
        let scratch = build(&history, if is_sha256 { "sha256" } else { "sha1" });
        let dumps = scratch.sh("git-crosscheck export --repo repo.git --output - --history main");
        prop_assert_eq!(changed_in_dumps(&dumps_in(&dumps)), changed_in_git(&scratch));
    }
}

#[test]
fn many_ranges_hold_the_commits_that_git_lists_for_each() {
    let scratch = Scratch::new();
    scratch.sh(r#"export GIT_DIR=$EDGE/repo.git GIT_NO_REPLACE_OBJECTS=1
        mapfile -t ids < <(git rev-list --topo-order v1)
        for dots in .. ...; do for step in 1 2 3 5; do for start in 0 1 2; do
            for at in 0 1 2 3 4; do echo ${ids[start + at + step]}$dots${ids[start + at]}; done >ranges
            xargs -n1 git rev-list <ranges | sort -u >expected
            git-crosscheck export -q --stdin -o - <ranges | cut -d'"' -f4 | sort | cmp - expected
        done; done; done"#);
}
