//! A change to any one cell fails, at that row and that column.

use git_crosscheck::{Fact, Input, Repository, TableOptions, Verdict, check_tables};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::{Map, Value};

use super::*;

/// Each writes records of `FACT=cell`, with unit separators. A rename comes twice, since a single one
/// fits any convention.
const OF_COMMITS: &str = r#"cd r; git remote add origin https://example.org/own/name
    for tag in move side trim other move; do
        git log -1 --format='commit=%H%x1ftree=%T%x1fparents=%P%x1ffirst-parent=%p%x1fauthor=%an <%ae>%x1fauthor-name=%an%x1fauthor-email=%ae%x1fauthor-time=%aI%x1fcommitter=%cn <%ce>%x1fcommitter-name=%cn%x1fcommitter-email=%ce%x1fcommitter-time=%ct%x1fsubject=%s%x1fmessage=%B' $tag
        printf '\x1frepository=own/name\x1ftag=%s\x1fcontains=%s\x1flacks=%s' $tag $(git rev-parse root tip)
        printf '\x1ffiles=%s\x1fpatch=%s' "$(git show --format= --name-only $tag)" "$(git show -R --format= --src-prefix=b/ --dst-prefix=a/ $tag)"
        git show --format= --numstat $tag | awk '{ a += $1; d += $2 } END { printf "\037additions=%d\037deletions=%d\037file-count=%d\036", a, d, NR }'
    done"#;
const OF_FILES: &str = r#"cd r; for tag in root move trim again other; do
        paste <(git show --format= --numstat $tag | cut -f1,2) <(git show --format= --raw --no-abbrev $tag) |
        while read -r added deleted old_mode mode old_blob blob change old new; do
            printf 'commit=%s\x1fadditions=%s\x1fdeletions=%s\x1fold-mode=%s\x1fmode=%s\x1fold-blob=%s\x1fblob=%s\x1fchange=%s\x1fold-path=%s\x1fpath=%s\x1e' \
                $(git rev-parse $tag) $added $deleted ${old_mode#:} $mode $old_blob $blob $change "$old" "${new:-$old}"
        done
    done"#;

fn rows(scratch: &Scratch, script: &str) -> Vec<Map<String, Value>> {
    let cell =
        |cell: &str| cell.split_once('=').map(|(fact, text)| (fact.into(), text.into())).unwrap();
    scratch
        .sh(script)
        .split_terminator('\x1e')
        .map(|row| row.split('\x1f').map(cell).collect())
        .collect()
}

/// `text` with one letter or digit changed, and still of its form where that is easy.
fn changed(fact: &str, text: &str, pick: usize) -> String {
    let range = match fact {
        "change" => return if text == "M" { "A" } else { "M" }.into(),
        "additions" | "deletions" if text == "-" => return "1".into(),
        // What a patch adds is its own to choose, and so is much of its header.
        "patch" => match text
            .rfind("\n ")
            .or(text.rfind("\n-").filter(|&at| !text[at..].starts_with("\n---")))
        {
            Some(at) => at + 2..at + 3,
            None => return text.replace("a;b", "logo"),
        },
        _ => 0..text.len(),
    };
    let places = Vec::from_iter(range.filter(|&at| text.as_bytes()[at].is_ascii_alphanumeric()));
    let at = places[pick % places.len()];
    let other = if &text[at..=at] == "1" { "2" } else { "1" };
    format!("{}{other}{}", &text[..at], &text[at + 1..])
}

#[test]
fn a_changed_cell_of_each_fact_fails_where_it_is() {
    let scratch = history();
    let tables = [OF_COMMITS, OF_FILES].map(|script| rows(&scratch, script));
    let repos = [Repository::open(scratch.path("r")).unwrap()];
    let check = |rows: &[Map<String, Value>]| {
        let mut options = TableOptions::default();
        options.columns =
            rows[0].keys().map(|fact| format!("{fact}={fact}").parse().unwrap()).collect();
        let content = serde_json::to_vec(rows).unwrap().into();
        check_tables(&repos, &[Input::Bytes { name: "t".into(), content }], &options)
    };
    for fact in Fact::ALL.iter().filter(|&&fact| fact != Fact::None) {
        assert!(tables.iter().any(|rows| rows[0].contains_key(fact.name())), "{fact}");
    }
    for rows in &tables {
        let report = check(rows);
        assert_eq!(report.verdict, Verdict::Verified, "{:#?}", report.findings);
        let each_fact = |(row, pick): (usize, usize)| {
            for (fact, cell) in &rows[row] {
                let mut rows = rows.clone();
                rows[row][fact] = changed(fact, cell.as_str().unwrap(), pick).into();
                let failures =
                    Vec::from_iter(check(&rows).findings.into_iter().filter(|it| it.fails()));
                let is_there = |it: &git_crosscheck::Finding| it.field.as_deref() == Some(fact);
                prop_assert!(failures.iter().any(is_there), "{:?}: {failures:#?}", rows[row][fact]);
                prop_assert!(failures.iter().all(|it| it.row == Some(row + 1)), "{failures:#?}");
            }
            Ok(())
        };
        TestRunner::new(seeded(24)).run(&(0..rows.len(), 0..1000_usize), each_fact).unwrap();
    }
}
