//! `table`, on tables that real `git` writes.

mod columns;
mod conventions;
mod copies;
mod formats;
mod mutations;
mod parquet;
mod projects;
mod rows;

use std::sync::OnceLock;

use crate::support::*;

/// `r` has a merge, an inexact rename, a binary file, a mailmap, and messages that need quoting.
const HISTORY: &str = r#"
    git init -q --template= r; cd r
    n=0; commit() {
        git add -A; n=$((n + 1))
        GIT_AUTHOR_NAME="Zoë $n" GIT_AUTHOR_EMAIL=zoe$n@example.com GIT_AUTHOR_DATE="$((1614900000 + n * 300007)) -0730" \
        GIT_COMMITTER_DATE="$((1620000000 + n * 200003)) +0200" git commit -qm "$2" --allow-empty; git tag $1
    }
    seq 100 >top; echo 'Zoe One <one@example.com> <zoe1@example.com>' >.mailmap; printf 'a\0b' >logo; commit root 'Start, at last'
    mkdir src; mv top src/sunk; echo more >>src/sunk; commit move $'Move "top"\n\nIt sinks;\n\tdeeply.'
    git checkout -qb side; seq 5 >'a;b'; commit side '"Quoted" start'
    git checkout -q main; sed -i 3d src/sunk; seq 7 >é; commit trim $'Two lines\nof subject'
    git merge -q --no-ff --no-commit side 2>/dev/null; commit merge Merge
    mv é again; chmod +x src/sunk; printf 'c\0' >logo; commit again '"Unclosed'
    git checkout -qb other; rm 'a;b'; commit other Other
    git checkout -q main; commit empty Nothing
    git merge -q --no-ff --no-commit other 2>/dev/null; commit tip Tip
"#;

const COMMITS: u64 = 9;

/// `log HEADERS FORMAT ARGS` writes `t` with unit separators, where both have `,`. `with_files`
/// adds what `git show` lists with its arguments, and `check` reports on `t`.
const PRELUDE: &str = r#"
    id() { git -C r rev-parse "$1"; }
    log() { { printf '%s\0' "${1//,/$'\x1f'}"; git -C r log -z --format="${2//,/%x1f}" "${@:3}"; } >t; }
    files_of() { git -C r show --format= --name-only "$@" | paste -sd'|'; }
    with_files() { echo sha,files; for c in $(git -C r rev-list main); do echo "$c,$(files_of "$@" $c)"; done; }
    check() { git-crosscheck table --format json --repo r "$@" t; }
"#;

fn history() -> Scratch {
    static ARCHIVE: OnceLock<Vec<u8>> = OnceLock::new();
    let archive = ARCHIVE.get_or_init(|| {
        let scratch = Scratch::new();
        scratch.sh(HISTORY);
        scratch.command("tar").args(["c", "."]).output().unwrap().stdout
    });
    let scratch = Scratch::new();
    Run::of(scratch.command("tar").arg("x"), archive).exits(0);
    scratch
}

trait Tables {
    /// Runs a script after [`PRELUDE`].
    fn table(&self, script: &str) -> Run;
}

impl Tables for Scratch {
    fn table(&self, script: &str) -> Run {
        self.try_sh(&format!("{PRELUDE}\n{script}"))
    }
}

/// `CODE ROW COLUMN` of each finding.
fn cells(run: &Run) -> Vec<String> {
    let places = run.each("row").into_iter().zip(run.each("field"));
    let cell = |(code, (row, field))| format!("{code} {row} {field}");
    run.codes().into_iter().zip(places).map(cell).collect()
}
