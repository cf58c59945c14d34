//! Damaged cells of true tables, in each format and convention: the repaired copy is the original,
//! and the passing rows are exactly the others.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use super::formats::{FORMATS, Format, Grid};
use super::*;

/// `column FACT COMMAND` writes one way to spell a column, with a cell for each `$c` of `$rows`.
const COLUMN: &str = r#"cd r
    column() { printf '%s' "$1"; for c in $rows; do printf '\x1f'; eval "$2"; done; printf '\x1e'; }
    show() { git log -1 -z --format="$1" "${@:2}" ${c%:*} | tr -d '\0'; }
    names() { git show --format= --name-only "$@" $c; }
    plain() { git -c core.quotePath=false show --format= --name-only "$@" $c; }
    joined() { paste -sd"$1" | tr -d '\n'; }
    printed() { sed "s/.*/$1&$1/" | joined $'\t' | sed "s/\t/$2/g" | { printf '[%s]' "$(cat)"; }; }
    counted() { git show --format= --numstat "${@:2}" $c | awk "{ a += \$1; d += \$2 } END { printf \"%d\", $1 }"; }"#;

/// One more commit has a long subject, and two files of one name.
const OF_COMMITS: &str = r#"mkdir a b; echo 1 >a/x; echo 2 >b/x; echo 3 >b/c; git add a b
    GIT_AUTHOR_DATE='1617900011 +0100' GIT_COMMITTER_DATE='1622100013 +0200' git commit -qm "Long é $(seq -s, 30)"
    headline() { perl -CS -ne 'chomp; print length > 72 ? substr($_, 0, 69) . "\x{2026}" : $_ if $. == 1'; }
    bases() { plain "$@" | sed 's|.*/||'; }
    rows=$(git rev-list main)
    column commit 'show %H'; column commit 'show %h'
    column tree 'show %T'; column tree 'show %t'; column tree 'show %T | tr a-f A-F'
    column parents 'show %P'; column parents 'show %p | tr " " ";"'
    column parents "show %P | tr ' ' '\n' | printed \"'\" ', '"
    column author 'show "%an <%ae>"'; column author 'show "%aN <%aE>"'
    column author-name 'show %an'; column author-name 'show %aN'
    column author-email 'show %ae'; column author-email 'show %aE'
    for date in iso iso-strict rfc default raw unix short 'format:%d/%m/%Y %H:%M:%S' 'format:%B %-d, %Y %-I:%M %p' \
        format:%Y%m%d%H%M%S format-local:%Y-%m-%dT%H:%M:%S.000Z 'format-local:%Y-%m-%d %H:%M:%S' iso-strict-local; do
        column author-time "TZ=UTC show %ad --date='$date'"
    done
    column committer-time 'show %ct000'; column committer-time 'TZ=XXX-9 show %cd --date=iso-local'
    column subject 'show %s'; column subject 'show %B | head -1 | tr -d "\n"'
    column subject 'show %B | headline'
    column message 'show %B'; column message 'printf %s "$(show %B)"'
    column files 'plain | joined "|"'; column files 'names --no-renames -m --first-parent | joined "|"'
    column files 'plain -m --first-parent | tr / \\\\ | joined "|"'; column files "plain | printed '\"' ,"
    column files 'bases | joined "|"'; column files "bases --no-renames | paste -sd, | grep . | printed \"'\" ,"
    column files 'printf %s "$(plain --no-renames)"'"#;
const OF_TOTALS: &str = r#"rows=$(git rev-list main)
    column commit 'show %H'; column subject 'show %s'
    for how in '-m --first-parent' '--no-renames --no-diff-merges'; do
        column "totals $how" 'printf "%s,%s,%s" $(counted a $how) $(counted d $how) $(counted NR $how)'
    done"#;
const OF_FILES: &str = r#"rows=$(for c in $(git rev-list --no-merges main); do
        for n in $(seq $(git show --format= --raw $c | wc -l)); do echo $c:$n; done; done)
    part() { git -c core.quotePath=false show --format= --no-abbrev $1 ${c%:*} | sed -n ${c#*:}p | awk "{ printf \"%s\", $2 }"; }
    column commit 'show %H'; column author-time 'show %aI'
    column path "part --raw '\$NF'"; column path "part --raw '\$NF' | tr / '\\\\'"
    column path "part --raw '\$NF' | sed 's|.*/||'"
    column blob "part --raw '\$4'"; column old-blob "part --raw 'substr(\$3, 1, 9)'"
    column mode "part --raw '\$2'"; column mode "printf %d 0\$(part --raw '\$2')"
    column change "part --raw 'substr(\$5, 1, 1)'"
    column change "part --raw 'substr(\$5, 1, 1)' | sed 's/A/added/; s/M/modified/; s/D/removed/; s/R/renamed/'"
    column additions "part --numstat '\$1 + 0'"; column additions "part --numstat '\$1 + 0'; printf .0"
    column deletions "part --numstat '\$2 + 0'""#;

type Column = (String, Vec<String>);

/// For each fact, its ways: each of those is one or more columns that go together.
fn spellings(scratch: &Scratch, script: &str) -> Vec<Vec<Vec<Column>>> {
    let mut by_fact: BTreeMap<String, Vec<Vec<Column>>> = BTreeMap::new();
    for column in scratch.sh(&format!("{COLUMN}\n{script}")).split_terminator('\x1e') {
        let mut cells = column.split('\x1f');
        let fact = cells.next().unwrap().split(' ').next().unwrap();
        let part = |(at, fact): (usize, &str)| {
            let part = |cell: &str| cell.split(',').nth(at).unwrap().to_owned();
            (fact.to_owned(), cells.clone().map(part).collect())
        };
        by_fact.entry(fact.into()).or_default().push(match fact {
            "totals" => {
                ["additions", "deletions", "file-count"].into_iter().enumerate().map(part).collect()
            }
            _ => vec![(fact.into(), cells.map(String::from).collect())],
        });
    }
    by_fact.into_values().collect()
}

/// A false value for `row` of `column`, if it has one that the clone refutes.
fn false_value((fact, cells): &Column, row: usize, pick: Index) -> Option<String> {
    let own = &cells[row];
    let others = Vec::from_iter(cells.iter().filter(|&other| other != own));
    match &**fact {
        "commit" | "path" => None,
        // A smaller error may be the count of another diff algorithm.
        "additions" => Some(format!("700{own}")),
        "deletions" | "file-count" => Some(format!("90{own}")),
        // A file that is said to be renamed from nowhere has no finding in this column alone.
        "change" => others.into_iter().find(|other| !other.starts_with(['R', 'r'])).cloned(),
        _ => Some(pick.get(&others).to_string()),
    }
}

/// Whether the true cell of `row` ties it to its commit.
fn ties((fact, cells): &Column, row: usize) -> bool {
    let cell = &cells[row];
    match &**fact {
        "tree" | "subject" | "message" => true,
        "parents" => cell.len() > 2,
        "author-time" | "committer-time" => {
            !cell.ends_with('M') && (cell.len() > 10 || !cell.contains('-'))
        }
        _ => false,
    }
}

/// Each row comes twice, and only the first may be damaged. So a true row still shows each habit.
fn grid(columns: &[Column], first_half: impl Iterator<Item = Vec<String>>) -> Grid {
    let rows = (0..columns[0].1.len()).map(|row| true_row(columns, row));
    Grid {
        header: columns.iter().map(|(fact, _)| fact.clone()).collect(),
        rows: first_half.chain(rows).collect(),
    }
}

fn true_row(columns: &[Column], row: usize) -> Vec<String> {
    columns.iter().map(|(_, cells)| cells[row].clone()).collect()
}

/// `damage` has a row, a column and a value to pick for each false cell.
fn check(scratch: &Scratch, format: Format, columns: &[Column], damage: &[[Index; 3]]) {
    let count = columns[0].1.len();
    let mut damaged = BTreeMap::<usize, BTreeMap<usize, String>>::new();
    for [row, column, pick] in damage {
        let (row, at) = (row.index(count), column.index(columns.len()));
        // With four false cells, a row is rather of another commit.
        if let Some(value) = false_value(&columns[at], row, *pick)
            && damaged.get(&row).is_none_or(|cells| cells.len() < 3)
        {
            damaged.entry(row).or_default().insert(at, value);
        }
    }
    let damaged_row = |row| {
        let mut cells = true_row(columns, row);
        damaged.get(&row).into_iter().flatten().for_each(|(&at, value)| cells[at] = value.clone());
        cells
    };
    let stays = |row: &usize| {
        damaged.get(row).is_some_and(|cells| {
            let mut sound = columns.iter().enumerate().filter(|(at, _)| !cells.contains_key(at));
            cells.len() > 1 && !sound.any(|(_, column)| ties(column, *row))
        })
    };
    let input = grid(columns, (0..count).map(damaged_row));
    let mended =
        (0..count).map(|row| if stays(&row) { damaged_row(row) } else { true_row(columns, row) });
    let others =
        (0..count).filter(|row| !damaged.contains_key(row)).map(|row| true_row(columns, row));

    format.save(&input, scratch);
    let flags =
        String::from_iter(input.header.iter().map(|fact| format!(" --column {fact}={fact}")));
    let run = |copy: &str, expected: Grid, failing: Vec<usize>| {
        let flags = format!("{flags} {}", format.flags());
        let script =
            format!("git-crosscheck table --repo r --list-failing --force {flags} {copy} copy t");
        let run = scratch.try_sh(&script).exits(i32::from(!failing.is_empty()));
        let listed =
            Vec::from_iter(run.stdout.lines().map(|line| line.parse::<usize>().unwrap() - 1));
        assert_eq!(listed, failing, "{copy} of {format:?}: {damaged:#?}");
        let (actual, expected) =
            (std::fs::read(scratch.path("copy")).unwrap(), format.copy_of(&expected));
        let [shown, wanted] = [&actual, &expected].map(|text| String::from_utf8_lossy(text));
        assert!(actual == expected, "{copy} of {format:?}: {damaged:#?}\n{shown}\n{wanted}");
    };
    run("--passing-to", grid(columns, others), damaged.keys().copied().collect());
    run("--repair-to", grid(columns, mended), (0..count).filter(stays).collect());
}

fn holds_for(script: &str, cases_per_format: u32) {
    let scratch = history();
    let facts = spellings(&scratch, script);
    let choices = vec((any::<Index>(), prop::bool::weighted(0.6)), facts.len());
    let cases = (choices, vec(any::<[Index; 3]>(), 1..20));
    let next_case = std::cell::Cell::new(0);
    let config =
        ProptestConfig { max_shrink_iters: 0, ..seeded(cases_per_format * FORMATS.len() as u32) };
    let outcome = TestRunner::new(config).run(&cases, |(choices, damage)| {
        let case = next_case.replace(next_case.get() + 1);
        // The facts take turns at going through their ways in order, so that none is left to chance.
        let ways = facts.iter().zip(choices).enumerate().map(|(at, (ways, (pick, is_used)))| {
            let is_due = at % 2 == case % 2;
            (if is_due { &ways[case / 2 % ways.len()] } else { pick.get(ways) }, is_used || is_due)
        });
        let used = ways.filter(|(way, is_used)| {
            *is_used || ["commit", "path", "additions"].contains(&&*way[0].0)
        });
        let mut columns = Vec::from_iter(used.flat_map(|(way, _)| way.clone()));
        columns.sort_by_key(|(fact, _)| fact != "commit");
        let format = FORMATS[case % FORMATS.len()];
        check(&scratch, format, &columns, &damage);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_row_for_each_commit() {
    holds_for(OF_COMMITS, 6);
}

#[test]
fn the_totals_of_each_commit() {
    holds_for(OF_TOTALS, 1);
}

#[test]
fn a_row_for_each_file() {
    holds_for(OF_FILES, 2);
}
