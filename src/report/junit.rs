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
    suite.add_test_cases(report.findings.iter().map(test_case));
    let skipped = format!(" skipped=\"{}\"", suite.skipped);
    let mut xml = quick_junit::Report::new(super::PROGRAM);
    xml.add_test_suite(suite);
    let xml = xml.to_string().map_err(io::Error::other)?;
    // The schema that Jenkins validates against allows this count on a suite, but not on the root.
    let (before, after) = xml.split_once(&skipped).unwrap_or((&xml, ""));
    write!(out, "{before}{after}")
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
