//! Many differences between a source archive and its commit, on one screen.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::finding::{Code, Rank};
use crate::report::Reported;
use crate::text::{common_prefix_len, counted, grouped, printable, shortened};

/// The ranks share this many rows.
const MAX_ROWS: usize = 20;
/// A row of several names is at most this wide.
const WIDTH: usize = 76;
/// A directory with this many findings is one row.
const MANY: usize = 4;
/// With these, the path says it all.
const ABOUT_A_WHOLE_FILE: [Code; 8] = [
    Code::ExtraFile,
    Code::MissingFile,
    Code::ChangedContent,
    Code::WrongExecutableBit,
    Code::WrongKind,
    Code::WrongLinkTarget,
    Code::RespelledName,
    Code::PackagingLeftover,
];

struct Row {
    code: Code,
    text: String,
    findings: usize,
}

/// `findings` are in the order of their ranks.
pub fn write(findings: &[&Reported], out: &mut impl Write) -> io::Result<()> {
    let sections: Vec<_> = findings.chunk_by(|a, b| a.rank == b.rank).collect();
    let all_rows: Vec<_> =
        sections.iter().map(|section| rows(section, findings.len() > MAX_ROWS)).collect();
    let width = all_rows.iter().flatten().map(|row| row.code.name().len()).max().unwrap_or(0);
    let (red, bold) = (AnsiColor::Red.on_default().bold(), Style::new().bold());
    let differences = counted(findings.len(), "difference");
    writeln!(
        out,
        "{red}mismatch{red:#}{bold}: {differences} from the commit, the most dangerous first{bold:#}"
    )?;
    let mut rows_left = MAX_ROWS;
    for (at, (section, rows)) in sections.iter().zip(&all_rows).enumerate() {
        writeln!(out, "{bold}{} ({}){bold:#}", title(section[0].rank), grouped(section.len()))?;
        // Each later rank keeps a few rows.
        let kept: usize = all_rows[at + 1..].iter().map(|rows| rows.len().min(3)).sum();
        let allowed = rows_left - kept;
        let (shown, hidden) =
            rows.split_at(if rows.len() > allowed { allowed - 1 } else { rows.len() });
        for Row { code, text, .. } in shown {
            writeln!(out, "  {code:width$}  {}", shortened(text, 3 * WIDTH))?;
        }
        if !hidden.is_empty() {
            let count = grouped(hidden.iter().map(|row| row.findings).sum());
            writeln!(out, "  ... and {count} more")?;
        }
        rows_left -= rows.len().min(allowed);
    }
    writeln!(out, "help: --verbose lists each, and --diff shows their text")?;
    writeln!(
        out,
        "help: --trust PATH waives known extra files, and --write-accept FILE records what is meant\n"
    )
}

fn title(rank: Option<Rank>) -> &'static str {
    match rank {
        Some(Rank::UnlikeTrusted) => "unlike the trusted copy",
        Some(Rank::Binary) => "binaries and bytecode",
        Some(Rank::BuildCode) => "code that runs at build or install time",
        Some(Rank::Code) => "other code",
        Some(Rank::Omission) => "omissions",
        Some(Rank::Data | Rank::Trusted | Rank::Unchanged) | None => "data and documentation",
    }
}

/// Changes come before extra files, which are the usual thing in a release.
fn rows(findings: &[&Reported], is_crowded: bool) -> Vec<Row> {
    let mut by_code: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut rows = Vec::new();
    for finding in findings {
        let code = finding.code;
        match finding.path.as_deref().filter(|_| ABOUT_A_WHOLE_FILE.contains(&code)) {
            Some(path) => by_code.entry((code == Code::ExtraFile, code)).or_default().push(path),
            None => rows.push(Row { code, text: printable(&finding.message).into(), findings: 1 }),
        }
    }
    for ((_, code), paths) in by_code {
        let (single, directories) = by_directory(&paths);
        let mut own: Vec<Row> = Vec::new();
        for name in single.into_iter().map(printable) {
            match own.last_mut() {
                Some(row) if is_crowded && row.text.len() + name.len() < WIDTH => {
                    row.text += &format!(", {name}");
                    row.findings += 1;
                }
                _ => own.push(Row { code, text: name.into_owned(), findings: 1 }),
            }
        }
        let directories = directories.into_iter().map(|paths| {
            let (name, count) = (printable(common_directory(&paths)), counted(paths.len(), "file"));
            Row { code, text: format!("{name} ({count})"), findings: paths.len() }
        });
        // However many single files there are, the fullest directories stay in sight.
        let at = if is_crowded { own.len().min(3) } else { own.len() };
        own.splice(at..at, directories);
        rows.extend(own);
    }
    rows
}

/// The paths to name singly, the nearest to the top first, and those of each directory that has
/// many, the fullest first.
fn by_directory<'p>(paths: &[&'p str]) -> (Vec<&'p str>, Vec<Vec<&'p str>>) {
    let base = common_directory(paths).len();
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &path in paths {
        let end = path[base..].find('/').map_or(base, |slash| base + slash + 1);
        groups.entry(&path[..end]).or_default().push(path);
    }
    let (mut single, mut directories) = (Vec::new(), Vec::new());
    for (directory, paths) in groups {
        let is_base = directory.len() == base;
        if paths.len() < MANY || directory.is_empty() || is_base && paths.len() < 2 * MANY {
            single.extend(paths);
        } else {
            directories.push(paths);
        }
    }
    single.sort_by_key(|path| path.matches('/').count());
    directories.sort_by_key(|paths| std::cmp::Reverse(paths.len()));
    (single, directories)
}

/// With a final slash, unless it is empty.
fn common_directory<'p>(paths: &[&'p str]) -> &'p str {
    let shared = |path: &&str| common_prefix_len(paths[0].as_bytes(), path.as_bytes());
    let start = &paths[0].as_bytes()[..paths.iter().map(shared).min().unwrap_or(0)];
    &paths[0][..memchr::memrchr(b'/', start).map_or(0, |slash| slash + 1)]
}
