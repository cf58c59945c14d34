//! GitHub Actions: workflow commands that annotate files, and Markdown for the job summary.

use std::io::{self, Write};

use super::{Report, Reported, closing, human, packages, worst_first};
use crate::text::{counted, grouped, printable, shortened};

/// GitHub shows this many annotations of each level for one step, and drops the rest in silence.
const MAX_ANNOTATIONS: usize = 10;

pub(super) fn write_annotations(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let (mut errors, mut warnings): (Vec<_>, Vec<_>) =
        worst_first(&report.findings).into_iter().partition(|finding| finding.fails());
    errors.truncate(MAX_ANNOTATIONS);
    warnings.truncate(MAX_ANNOTATIONS);
    for finding in errors.iter().chain(&warnings) {
        let level = if finding.fails() { "error" } else { "warning" };
        write!(out, "::{level} ")?;
        if let Some(file) = finding.input.as_deref().filter(|&input| input != "-") {
            let file = escape(&printable(file.trim_start_matches("./")));
            write!(out, "file={},", file.replace(':', "%3A").replace(',', "%2C"))?;
            if let Some(line) = finding.line_in_input() {
                write!(out, "line={line},")?;
            }
        }
        let text = escape(&finding.plain_lines().join("\n"));
        writeln!(out, "title={}[{}]::{text}", finding.class, finding.code)?;
    }
    if let left_out @ 1.. = report.findings.len() - errors.len() - warnings.len() {
        let count = counted(left_out, "more finding");
        let why = format!("GitHub shows {MAX_ANNOTATIONS} annotations of a level");
        writeln!(out, "::notice title=note[left-out]::{count} left out, since {why}")?;
    }
    closing::lines(report).iter().try_for_each(|line| writeln!(out, "{line}"))
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

/// GitHub drops a summary of more than 1 MiB, so this shows only the first findings of each code.
pub(super) fn write_summary(report: &Report, out: &mut impl Write) -> io::Result<()> {
    const SHOWN: usize = 10;
    writeln!(out, "## {}: {}\n", super::PROGRAM, report.verdict)?;
    write_block(&closing::lines(report), out)?;
    write_reviews(report, out)?;
    for group in human::groups(&report.findings).iter().rev() {
        let Reported { class, code, .. } = group[0];
        writeln!(out, "### {class}: `{code}` ({})\n", grouped(group.len()))?;
        writeln!(out, "{} What to do: {}\n", code.meaning(), code.remedy())?;
        let mut lines = Vec::from_iter(group.iter().take(SHOWN).map(|finding| finding.one_line()));
        if group.len() > SHOWN {
            lines.push(format!("... and {} more", grouped(group.len() - SHOWN)));
        }
        write_block(&lines, out)?;
    }
    Ok(())
}

fn write_reviews(report: &Report, out: &mut impl Write) -> io::Result<()> {
    const MOST_BYTES: usize = 512 << 10;
    let (mut bytes, mut left_out) = (0, 0);
    for (at, lines) in packages::reviews(report).enumerate() {
        let mut block = Vec::new();
        write_block(&lines, &mut block)?;
        if bytes + block.len() > MOST_BYTES {
            left_out += 1;
            continue;
        }
        bytes += block.len();
        // Without the rule, Markdown would join the blocks.
        writeln!(out, "{}\n", if at == 0 { "### What is new" } else { "---" })?;
        out.write_all(&block)?;
    }
    if left_out > 0 {
        writeln!(out, "The log has {}.\n", counted(left_out, "more package"))?;
    }
    if let lines @ [_, ..] = &packages::accept_lines(report)[..] {
        writeln!(out, "{}\n", packages::FULL_RUN_NEEDS)?;
        write_block(lines, out)?;
    }
    Ok(())
}

/// An indented code block, which no text on its lines can end.
fn write_block(lines: &[String], out: &mut impl Write) -> io::Result<()> {
    const LONGEST_LINE: usize = 800;
    lines.iter().try_for_each(|line| writeln!(out, "    {}", shortened(line, LONGEST_LINE)))?;
    writeln!(out)
}
