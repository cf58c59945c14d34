//! JUnit XML: a test case for each finding, and one for all that verified.
//!
//! All text passes through [`printable`], which leaves no character that XML forbids.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::escape::escape;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Report, Reported, closing, worst_first};
use crate::finding::{Class, Code, Finding};
use crate::text::{counted, printable};

/// GitLab takes a file of under 30 MB. This leaves room for what stands around the cases.
const MAX_BYTES: usize = 29_900_000;

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let closing = closing::lines(report).join("\n");
    let mut cases = worst_first(&report.findings);
    let fitting = how_many_fit(&cases, MAX_BYTES.saturating_sub(escape(&*closing).len()))?;
    // It fails as the worst of them would.
    let stand_in = cases.get(fitting).map(|worst| {
        let count = counted(cases.len() - fitting, "more finding");
        let message = format!("{count} left out, since GitLab takes a report of 30 MB");
        Finding { class: worst.class, ..Finding::new(Code::TooManyFindings, message) }
    });
    let stand_in = super::finding::in_words(Vec::from_iter(stand_in));
    cases.truncate(fitting);
    cases.extend(&stand_in);

    let count = |class| cases.iter().filter(|finding| finding.class == class).count();
    let [tests, failures, errors, skipped] = [
        cases.len() + usize::from(report.summary.verified > 0),
        count(Class::Mismatch),
        count(Class::Invalid) + count(Class::Unverifiable),
        count(Class::Warning),
    ]
    .map(|count| count.to_string());
    let totals =
        [("name", super::PROGRAM), ("tests", &tests), ("failures", &failures), ("errors", &errors)];

    let mut xml = Writer::new_with_indent(&mut *out, b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        // The schema that Jenkins validates against allows this count on a suite, but not on the root.
        let suite = xml.create_element("testsuite").with_attributes(totals);
        let suite = suite.with_attribute(("skipped", &*skipped));
        suite.write_inner_content(|xml| write_suite(report, &cases, &closing, xml)).map(drop)
    })?;
    writeln!(out)
}

fn how_many_fit(findings: &[&Reported], mut room: usize) -> io::Result<usize> {
    const INDENTATION: usize = 64;
    let mut case = Vec::new();
    for (at, finding) in findings.iter().enumerate() {
        case.clear();
        write_case(finding, &mut Writer::new(&mut case))?;
        let Some(left) = room.checked_sub(case.len() + INDENTATION) else { return Ok(at) };
        room = left;
    }
    Ok(findings.len())
}

fn write_suite(
    report: &Report,
    cases: &[&Reported],
    closing: &str,
    xml: &mut Writer<impl Write>,
) -> io::Result<()> {
    xml.create_element("properties").write_inner_content(|xml| {
        let verdict = report.verdict.to_string();
        let verdict = [("name", "verdict"), ("value", &*verdict)];
        xml.create_element("property").with_attributes(verdict).write_empty().map(drop)
    })?;
    if report.summary.verified > 0 {
        let name = counted(report.summary.verified, closing::unit(report)) + " verified";
        let case = [("name", &*name), ("classname", "verified")];
        xml.create_element("testcase").with_attributes(case).write_empty()?;
    }
    cases.iter().try_for_each(|finding| write_case(finding, xml))?;
    xml.create_element("system-out").write_text_content(BytesText::new(closing)).map(drop)
}

fn write_case(finding: &Reported, xml: &mut Writer<impl Write>) -> io::Result<()> {
    // CI systems merge cases of one name, so it says as much as is known of the place.
    let subject = finding.path.as_deref().or(finding.commit.as_deref());
    let about = [finding.package.as_deref(), subject].into_iter().flatten().map(printable);
    let name = Vec::from_iter(finding.place().map(Into::into).into_iter().chain(about));
    let name = if name.is_empty() { "the run".into() } else { name.join(" ") };
    let status = match finding.class {
        Class::Mismatch => "failure",
        Class::Invalid | Class::Unverifiable => "error",
        Class::Warning => "skipped",
    };
    let (message, class) = (printable(&finding.message), finding.class.to_string());
    let case = [("name", &*name), ("classname", finding.code.name())];
    xml.create_element("testcase").with_attributes(case).write_inner_content(|xml| {
        xml.create_element(status)
            .with_attributes([("message", &*message), ("type", &*class)])
            .write_text_content(BytesText::new(&finding.plain_lines().join("\n")))
            .map(drop)
    })?;
    Ok(())
}
