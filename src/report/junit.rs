//! JUnit XML: a test case for each finding, and one for all that verified.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, closing};
use crate::finding::{Class, Finding};
use crate::text::{counted, printable};

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut suite = TestSuite::new(super::PROGRAM);
    suite.add_property(("verdict", &*report.verdict.to_string()));
    suite.set_system_out(closing::lines(report).join("\n"));
    if report.summary.verified > 0 {
        let mut case = TestCase::new(
            counted(report.summary.verified, "document") + " verified",
            TestCaseStatus::success(),
        );
        case.set_classname("verified");
        suite.add_test_case(case);
    }
    let count = |class| report.findings.iter().filter(|finding| finding.class == class).count();
    suite.tests += report.findings.len();
    suite.failures = count(Class::Mismatch);
    suite.errors = count(Class::Invalid) + count(Class::Unverifiable);
    suite.skipped = count(Class::Warning);
    let skipped = format!(" skipped=\"{}\"", suite.skipped);
    // The schema that Jenkins validates against allows this count on a suite, but not on the root.
    let frame = to_xml(suite)?.replacen(&skipped, "", 1);
    let (start, end) = frame.split_at(start_of_line_with(&frame, "<system-out>"));

    out.write_all(start.as_bytes())?;
    // The library builds a whole report in memory, so it gets the cases a few at a time.
    for findings in report.findings.chunks(1024) {
        let mut suite = TestSuite::new("");
        suite.add_test_cases(findings.iter().map(test_case));
        let xml = to_xml(suite)?;
        let [from, to] = ["<testcase ", "</testsuite>"].map(|tag| start_of_line_with(&xml, tag));
        out.write_all(&xml.as_bytes()[from..to])?;
    }
    out.write_all(end.as_bytes())
}

fn to_xml(suite: TestSuite) -> io::Result<String> {
    let mut xml = quick_junit::Report::new(super::PROGRAM);
    xml.add_test_suite(suite);
    xml.to_string().map_err(io::Error::other)
}

/// Text cannot pass for a tag, since its brackets are escaped.
fn start_of_line_with(xml: &str, tag: &str) -> usize {
    xml[..xml.find(tag).unwrap_or(xml.len())].trim_end_matches(' ').len()
}

fn test_case(finding: &Finding) -> TestCase {
    let mut status = match finding.class {
        Class::Mismatch => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Class::Invalid | Class::Unverifiable => TestCaseStatus::non_success(NonSuccessKind::Error),
        Class::Warning => TestCaseStatus::skipped(),
    };
    let text = finding.plain_lines().join("\n");
    status
        .set_type(finding.class.to_string())
        .set_message(&*printable(&finding.message))
        .set_description(text);
    // CI systems merge cases of one name, so it says as much as is known of the place.
    let subject = finding
        .path
        .as_deref()
        .or(finding.commit.as_deref())
        .map(|subject| printable(subject).into_owned());
    let name: Vec<_> = [finding.place(), subject].into_iter().flatten().collect();
    let mut case =
        TestCase::new(if name.is_empty() { "the run".into() } else { name.join(" ") }, status);
    case.set_classname(finding.code.name());
    case
}
