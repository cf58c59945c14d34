//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Report;
use crate::finding::{Class, Code, Finding};
use crate::json_style::{self, Layout};
use crate::text::is_unprintable;

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
struct Run<'a> {
    tool: Value,
    /// Converted one at a time, since there can be a million.
    #[serde(serialize_with = "results")]
    results: &'a [Finding],
    properties: Value,
}

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let codes: BTreeSet<_> = report.findings.iter().map(|finding| finding.code).collect();
    let rules: Vec<_> = codes.into_iter().map(rule).collect();
    let run = Run {
        tool: json!({ "driver": { "name": super::PROGRAM, "version": env!("CARGO_PKG_VERSION"), "rules": rules } }),
        results: &report.findings,
        properties: json!({ "verdict": report.verdict, "summary": report.summary }),
    };
    let log = Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    };
    json_style::write(out, &log, Layout::Indented, is_unprintable)
}

fn rule(code: Code) -> Value {
    json!({
        "id": code,
        "shortDescription": { "text": code.meaning() },
        "fullDescription": { "text": format!("{} {}", code.meaning(), code.causes()) },
        "help": { "text": code.remedy() },
        "defaultConfiguration": { "level": level(code.class()) },
    })
}

fn results<S: Serializer>(findings: &[Finding], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.iter().map(result))
}

fn result(finding: &Finding) -> Value {
    // Code scanning refuses a result without a location.
    let mut location =
        json!({ "artifactLocation": { "uri": uri(finding.input.as_deref().unwrap_or(".")) } });
    if let Some(line) = finding.line_in_input() {
        location["region"] = json!({ "startLine": line });
    }
    // Even in plain text, SARIF reads square brackets as a link, and braces as a placeholder.
    let mut text = finding.plain_lines().join("\n");
    for (mark, escaped) in [('\\', r"\\"), ('[', r"\["), (']', r"\]"), ('{', "{{"), ('}', "}}")] {
        text = text.replace(mark, escaped);
    }
    json!({
        "ruleId": finding.code,
        "level": level(finding.class),
        "message": { "text": text },
        "locations": [{ "physicalLocation": location }],
        "properties": { "class": finding.class },
    })
}

fn level(class: Class) -> &'static str {
    if class == Class::Warning { "warning" } else { "error" }
}

fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), ESCAPED))
}
