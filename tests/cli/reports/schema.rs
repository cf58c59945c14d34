//! The generated pages of the manual, and real reports against the schema among them.

use serde_json::{Value, json};

use super::mixed;
use crate::support::Scratch;

const SCHEMA: &str = include_str!("../../../docs/reference/report.schema.json");
const CODES: &str = include_str!("../../../docs/reference/codes.md");

/// Validates with the few keywords that our schema uses, and panics at any other.
/// It also refuses a field that the schema does not describe.
fn conforms(value: &Value, schema: &Value, root: &Value) -> bool {
    let list = |rule: &Value| rule.as_array().cloned().unwrap_or_else(|| vec![rule.clone()]);
    let fields = || value.as_object().into_iter().flatten();
    let matches = |rule| list(rule).iter().filter(|option| conforms(value, option, root)).count();
    schema.as_object().unwrap().iter().all(|(keyword, rule)| match keyword.as_str() {
        "$schema" | "$defs" | "title" | "description" | "format" => true,
        "$ref" => conforms(value, root.pointer(&rule.as_str().unwrap()[1..]).unwrap(), root),
        "const" => value == rule,
        "minimum" => value.as_f64().is_none_or(|number| number >= rule.as_f64().unwrap()),
        "oneOf" => matches(rule) == 1,
        "anyOf" => matches(rule) > 0,
        "required" => list(rule).iter().all(|key| value.get(key.as_str().unwrap()).is_some()),
        "items" => value.as_array().into_iter().flatten().all(|item| conforms(item, rule, root)),
        "additionalProperties" => fields().all(|(_, field)| conforms(field, rule, root)),
        "properties" => fields()
            .all(|(key, field)| rule.get(key).is_some_and(|rule| conforms(field, rule, root))),
        "type" => list(rule).contains(&json!(match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "number",
            Value::Number(_) => "integer",
            Value::String(_) => "string",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
        })),
        other => panic!("teach this test the keyword {other}"),
    })
}

#[test]
fn generated_pages_are_up_to_date() {
    for (what, page, text) in [
        ("schema", "report.schema.json", SCHEMA),
        ("fields", "fields.md", include_str!("../../../docs/reference/fields.md")),
        ("codes", "codes.md", CODES),
    ] {
        let printed = Scratch::new().run(&["generate", what]).exits(0).stdout;
        assert!(printed == text, "run: cargo run generate {what} > docs/reference/{page}");
    }
}

#[test]
fn real_reports_conform_to_the_schema() {
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let scratch = mixed();
    scratch.sh(r#"git clone -q --depth 1 "file://$EDGE/repo.git" shallow
        mkdir p; tar xf "$EDGE/archive/gitiles-v1.tar" -C p; echo more >>p/src/lantern.c"#);
    for (args, part) in [
        (r#"dumps --repo r "$EDGE/commits/add.json""#, "/summary/verified"),
        ("dumps --repo r --covers main d", "/summary/commits_covered"),
        (r#"dumps --repo r "$EDGE"/{log,text,archive/gitiles-v1.tar}"#, "/findings/0"),
        ("dumps --repo r --repair-to mended d", "/repair/mended/0"),
        ("dumps --repo shallow d", "/fetch"),
        (r#"source --repo r "$EDGE/archive/git-archive-v1.zip""#, "/source/explained"),
        ("source --repo r --rev v1 --diff p", "/findings/0/diff"),
        ("source --repo r p", "/findings/0/hint"),
    ] {
        let mut report = scratch.try_sh(&format!("git-crosscheck {args} --format json")).json();
        assert!(report.pointer(part).is_some(), "{args}: {report:#}");
        assert!(conforms(&report, &schema, &schema), "{args}: {report:#}");
        report["findings"] = json!([{ "code": "no-such-code", "class": "warning", "message": "" }]);
        assert!(!conforms(&report, &schema, &schema));
    }
}

#[test]
fn reports_of_earlier_releases_conform_to_the_schema() {
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    for report in [
        include_str!("../../../fixtures/stored/0.1.0-dumps.json"),
        include_str!("../../../fixtures/stored/0.1.0-source.json"),
        include_str!("../../../fixtures/stored/d260067/dumps.json"),
        include_str!("../../../fixtures/stored/d260067/table.json"),
        include_str!("../../../fixtures/stored/d260067/source.json"),
        include_str!("../../../fixtures/stored/d260067/packages.json"),
    ] {
        assert!(conforms(&serde_json::from_str(report).unwrap(), &schema, &schema), "{report}");
    }
}
