//! A cell of any fact that is changed, emptied or given another type fails, or has its reason.

use git_crosscheck::{Fact, Finding, Input, Repository, TableOptions, check_tables};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::{Map, Value, json};

use super::*;

/// Each writes records of `FACT=cell`, with unit separators. A rename comes twice, since a single one
/// fits any convention.
const OF_COMMITS: &str = r#"cd r; git remote add origin https://example.org/own/name
    for tag in move side trim other move; do
        git log -1 --format='commit=%H%x1ftree=%T%x1fparents=%P%x1ffirst-parent=%p%x1fauthor=%an <%ae>%x1fauthor-name=%an%x1fauthor-email=%ae%x1fauthor-time=%aI%x1fcommitter=%cn <%ce>%x1fcommitter-name=%cn%x1fcommitter-email=%ce%x1fcommitter-time=%ct%x1fsubject=%s%x1fmessage=%B' $tag
        printf '\x1frepository=own/name\x1ftag=%s\x1fcontains=%s\x1flacks=%s' $tag $(git rev-parse root tip)
        printf '\x1ffiles=%s\x1fpatch=%s\n' "$(git show --format= --name-only $tag)" "$(git show -R --format= --src-prefix=b/ --dst-prefix=a/ $tag)"
        git show --format= --numstat $tag | awk '{ a += $1; d += $2 } END { printf "\037additions=%d\037deletions=%d\037file-count=%d\036", a, d, NR }'
    done"#;
/// The facts that a log has besides. Its commit is the only one with a note and a further header.
const OF_LOGS: &str = r#"cd r; c=$(git cat-file commit trim | sed '/^committer/a x-sealed by 7' | git hash-object -wt commit --stdin)
    git branch sealed $c; git notes add -m 'Seen twice' $c
    for n in 1 2; do
        printf 'commit=%s\x1frefs=%s\x1fnote=%s\x1fextra-headers=x-sealed by 7' $c "$(git log -1 --format=%D $c)" "$(git notes show $c)"
        printf '\x1fstat=%s\x1fdiff=%s\n\x1e' "$(git show --format= --stat $c)" "$(git show --format= $c)"
    done"#;
const OF_FILES: &str = r#"cd r; for tag in root move trim again other; do
        paste <(git show --format= --numstat $tag | cut -f1,2) <(git show --format= --raw --no-abbrev $tag) |
        while read -r added deleted old_mode mode old_blob blob change old new; do
            printf 'commit=%s\x1fadditions=%s\x1fdeletions=%s\x1fold-mode=%s\x1fmode=%s\x1fold-blob=%s\x1fblob=%s\x1fchange=%s\x1fold-path=%s\x1fpath=%s\x1e' \
                $(git rev-parse $tag) $added $deleted ${old_mode#:} $mode $old_blob $blob $change "$old" "${new:-$old}"
        done
    done"#;

type Row = Map<String, Value>;

fn rows(scratch: &Scratch, script: &str) -> Vec<Row> {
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

/// True tables that have each fact between them.
struct Subjects {
    tables: [Vec<Row>; 3],
    repos: [Repository; 1],
    _scratch: Scratch,
}

impl Subjects {
    fn new() -> Self {
        let scratch = history();
        let tables = [OF_COMMITS, OF_FILES, OF_LOGS].map(|script| rows(&scratch, script));
        let repos = [Repository::open(scratch.path("r")).unwrap()];
        let this = Self { tables, repos, _scratch: scratch };
        for rows in &this.tables {
            let failures = this.failures(rows);
            assert!(failures.is_empty(), "{failures:#?}");
        }
        this
    }

    /// Each fact, with each table that has it.
    fn columns(&self) -> Vec<(Fact, &[Row])> {
        let facts = Fact::ALL.iter().filter(|&&fact| fact != Fact::None);
        Vec::from_iter(facts.flat_map(|&fact| {
            let tables = self.tables.iter().filter(|rows| rows[0].contains_key(fact.name()));
            let columns = Vec::from_iter(tables.map(|rows| (fact, &rows[..])));
            assert!(!columns.is_empty(), "no table has {fact}");
            columns
        }))
    }

    fn failures(&self, rows: &[Row]) -> Vec<Finding> {
        let mut options = TableOptions::default();
        options.columns =
            rows[0].keys().map(|fact| format!("{fact}={fact}").parse().unwrap()).collect();
        let content = serde_json::to_vec(rows).unwrap().into();
        let input = Input::Bytes { name: "t".into(), content };
        let findings = check_tables(&self.repos, &[input], &options).findings;
        findings.into_iter().filter(Finding::fails).collect()
    }

    fn failures_with(&self, rows: &[Row], row: usize, fact: Fact, cell: Value) -> Vec<Finding> {
        let mut rows = rows.to_vec();
        rows[row][fact.name()] = cell;
        self.failures(&rows)
    }
}

fn blames(failures: &[Finding], fact: Fact) -> bool {
    failures.iter().any(|finding| finding.field.as_deref() == Some(fact.name()))
}

#[test]
fn a_changed_cell_of_each_fact_fails_where_it_is() {
    let subjects = Subjects::new();
    for (fact, rows) in subjects.columns() {
        let fails = |(row, pick): (usize, usize)| {
            let cell = changed(fact.name(), rows[row][fact.name()].as_str().unwrap(), pick);
            let failures = subjects.failures_with(rows, row, fact, cell.as_str().into());
            prop_assert!(blames(&failures, fact), "{fact} {cell:?}: {failures:#?}");
            let is_in_row = |finding: &Finding| finding.row == Some(row + 1);
            prop_assert!(failures.iter().all(is_in_row), "{failures:#?}");
            Ok(())
        };
        TestRunner::new(seeded(24)).run(&(0..rows.len(), 0..1000_usize), fails).unwrap();
    }
}

/// Whether an empty cell is false in `row`. Any other claims nothing, as the manual says.
fn must_not_be_empty(fact: Fact, row: &Row) -> bool {
    match fact {
        Fact::Commit | Fact::Parents | Fact::FirstParent | Fact::Files => true,
        // The old path stands in for it, and is the same but for a rename.
        Fact::Path => row["path"] != row["old-path"],
        // Only the kind of change excuses the old path of an added file.
        Fact::Change => row["change"] == "A",
        _ => false,
    }
}

#[test]
fn an_emptied_cell_of_each_fact_fails_or_claims_nothing() {
    let subjects = Subjects::new();
    for (fact, rows) in subjects.columns() {
        for (at, row) in rows.iter().enumerate() {
            for empty in [json!(null), json!(""), json!([])] {
                let failures = subjects.failures_with(rows, at, fact, empty);
                let is_false = must_not_be_empty(fact, row);
                assert_eq!(!failures.is_empty(), is_false, "{fact} in {row:?}: {failures:#?}");
            }
        }
    }
}

#[test]
fn an_emptied_column_of_each_fact_fails() {
    let subjects = Subjects::new();
    for (fact, rows) in subjects.columns() {
        let mut rows = rows.to_vec();
        rows.iter_mut().for_each(|row| row[fact.name()] = Value::Null);
        let failures = subjects.failures(&rows);
        assert!(blames(&failures, fact), "{fact}: {failures:#?}");
    }
}

#[test]
fn a_cell_of_each_fact_fails_with_another_type() {
    let subjects = Subjects::new();
    for (fact, rows) in subjects.columns() {
        for (at, row) in rows.iter().enumerate().take(4) {
            let cell = &row[fact.name()];
            let other = changed(fact.name(), cell.as_str().unwrap(), 0);
            let values = [
                json!(true),
                json!(1.5),
                json!({"x": cell}),
                json!([{"x": cell}]),
                json!([cell, other]),
            ];
            for value in values {
                let failures = subjects.failures_with(rows, at, fact, value.clone());
                assert!(!failures.is_empty(), "{fact} as {value} in row {at}");
            }
        }
    }
}
