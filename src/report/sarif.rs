//! SARIF 2.1.0, for code scanning.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json, ser::PrettyFormatter};
use sha2::{Digest, Sha256};

use super::{Report, Reported, worst_first};
use crate::finding::{Class, Code};
use crate::json::style;
use crate::text::{counted, grouped, hex, is_unprintable};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// GitHub refuses a run with more.
const MAX_RESULTS: usize = 25_000;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    invocations: Option<Value>,
    /// Converted one at a time, which saves memory.
    #[serde(serialize_with = "results")]
    results: &'a [&'a Reported],
    properties: Value,
}

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut findings = worst_first(&report.findings);
    findings.truncate(MAX_RESULTS);
    let left_out = report.findings.len() - findings.len();
    let codes: BTreeSet<_> = findings.iter().map(|finding| finding.code).collect();
    let rules: Vec<_> = codes.into_iter().map(rule).collect();
    let run = Run {
        tool: json!({ "driver": { "name": super::PROGRAM, "version": env!("CARGO_PKG_VERSION"), "rules": rules } }),
        invocations: (left_out > 0).then(|| notice(left_out)),
        results: &findings,
        properties: json!({ "verdict": report.verdict, "summary": report.summary }),
    };
    let log = Log { schema: SCHEMA, version: "2.1.0", runs: [run] };
    style::write(out, &log, PrettyFormatter::new(), is_unprintable)
}

fn notice(left_out: usize) -> Value {
    let (count, limit) = (counted(left_out, "more finding"), grouped(MAX_RESULTS));
    let text = format!("{count} left out, since GitHub takes {limit} results");
    let notification = json!({ "level": "warning", "message": { "text": text } });
    json!([{ "executionSuccessful": true, "toolExecutionNotifications": [notification] }])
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

fn results<S: Serializer>(findings: &[&Reported], serializer: S) -> Result<S::Ok, S::Error> {
    let mut counts = HashMap::new();
    serializer.collect_seq(findings.iter().map(|finding| {
        let hash = identity(finding);
        let nth = counts.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1_usize);
        result(finding, format!("{hash}:{nth}"))
    }))
}

/// What a finding is about. Without its line and its wording, an alert outlasts edits around it.
fn identity(finding: &Reported) -> String {
    let Reported { code, input, package, member, key, pointer, commit, path, fingerprint, .. } =
        finding;
    let input = input.as_deref().map(|input| input.trim_start_matches("./"));
    let subject = fingerprint.as_ref().map(|fingerprint| &fingerprint.subject);
    let parts =
        json!([code, input, package, member, key, pointer, commit, path, subject, finding.field]);
    hex(&Sha256::digest(parts.to_string())[..16])
}

fn result(finding: &Reported, fingerprint: String) -> Value {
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
        // The one key that GitHub reads.
        "partialFingerprints": { "primaryLocationLineHash": fingerprint },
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
