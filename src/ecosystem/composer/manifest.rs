//! What a locked package repeats of its `composer.json` and of its commit.

use serde_json::{Map, Value};

use super::fields::REPEATED;
use crate::ecosystem::json_lock::Object;
use crate::finding::{Code, Finding};
use crate::pins::{CommitClaim, Pinned};
use crate::text::quoted;
use crate::time::{SpelledTime, Time};

const LOCK_IT_ANEW: &str = "run `composer update` for this package, and review what changes";
const MAX_MANIFEST_SIZE: usize = 1 << 20;
const QUARTER_HOUR: i64 = 900;

#[derive(Debug)]
pub struct Repeated {
    name: String,
    time: Option<(String, SpelledTime)>,
    /// Those of [`REPEATED`].
    values: Vec<Value>,
    /// Whether Composer took these from the tip of a branch, and not from the locked commit.
    pub is_of_tip: bool,
}

impl Repeated {
    pub fn read(name: &str, package: &Object) -> Result<Self, String> {
        let time =
            package.get::<String>("time")?.map(|text| match SpelledTime::parse(&text, None) {
                Ok(time) => Ok((text, time)),
                Err(_) => Err(format!("its `time`, {}, is no time", quoted(&text))),
            });
        let values = REPEATED.iter().map(|key| Ok(normalized(key, package.value(key)?)));
        let values = values.collect::<Result<_, String>>()?;
        Ok(Self { name: name.into(), time: time.transpose()?, values, is_of_tip: false })
    }

    fn wrong_values(&self, manifest: &Map<String, Value>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (key, claimed) in REPEATED.iter().zip(&self.values) {
            let actual = normalized(key, manifest.get(*key).cloned().unwrap_or_default());
            if *claimed != actual {
                let message = format!("its `{key}` is not that of the commit's composer.json");
                let finding = Finding::new(Code::WrongEntry, message).hint(LOCK_IT_ANEW);
                findings.push(finding.claimed(claimed.clone()).actual(actual));
            }
        }
        // A package that was renamed has its new name for its old releases too.
        let name = manifest.get("name").and_then(Value::as_str).filter(|name| name.contains('/'));
        if let Some(name) = name.filter(|name| !name.eq_ignore_ascii_case(&self.name)) {
            let message = format!("the commit's composer.json names the package {}", quoted(name));
            let finding = Finding::new(Code::UnprovenValue, message)
                .hint("if the package was renamed, record this with --write-accept");
            findings.push(finding.claimed(&*self.name).actual(name));
        }
        findings
    }

    /// GitHub and GitLab give Composer the committer's time, and Git itself the author's.
    fn wrong_time(&self, pinned: &Pinned, stated: Option<&str>) -> Option<Finding> {
        let (text, claimed) = self.time.as_ref()?;
        let (authored, committed) = pinned.times();
        let stated = stated.and_then(instant_of);
        let instants = || [stated, committed, authored].into_iter().flatten();
        let own_offset = |seconds| claimed.offset_for(Time { seconds, ..Time::default() }, None);
        if instants().any(|instant| claimed.shows(instant, own_offset(instant))) {
            return None;
        }
        let actual =
            Time { seconds: instants().next().unwrap_or_default(), ..Time::default() }.to_iso();
        let is_local =
            |instant| (-48..=56).any(|quarters| claimed.shows(instant, quarters * QUARTER_HOUR));
        let finding = if !claimed.has_zone() && instants().any(is_local) {
            let message = format!(
                "its `time`, {}, is {actual} only in a zone that it does not state",
                quoted(text)
            );
            Finding::new(Code::UnknownTimeZone, message)
        } else {
            Finding::new(
                Code::WrongTime,
                format!("its `time` is {}, but the commit's is {actual}", quoted(text)),
            )
        };
        Some(finding.claimed(&**text).actual(actual).hint(LOCK_IT_ANEW))
    }
}

impl CommitClaim for Repeated {
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding> {
        let file = match pinned.file("composer.json") {
            Ok(file) => file.filter(|file| file.data.len() <= MAX_MANIFEST_SIZE),
            Err(finding) => return vec![*finding],
        };
        let manifest = file.and_then(|file| serde_json::from_slice::<Map<_, _>>(&file.data).ok());
        let mut findings = match &manifest {
            Some(manifest) => self.wrong_values(manifest),
            None if self.values.iter().all(Value::is_null) => Vec::new(),
            // A `package` repository of the project's describes what has no manifest.
            None => {
                let message = "the commit has no composer.json that shows how it is to be loaded";
                let hint = "read its entry, and record it with --write-accept";
                vec![Finding::new(Code::UnprovenMetadata, message).hint(hint)]
            }
        };
        let stated = manifest.as_ref().and_then(|manifest| manifest.get("time")?.as_str());
        findings.extend(self.wrong_time(pinned, stated));
        for finding in findings.iter_mut().filter(|_| self.is_of_tip) {
            let hint = "for BRANCH#COMMIT, Composer copies that from the branch's tip; \
                        read it, and record it with --write-accept";
            let Finding { message, claimed, actual, .. } = finding.clone();
            *finding = Finding {
                claimed,
                actual,
                ..Finding::new(Code::UnprovenValue, message).hint(hint)
            };
        }
        findings
    }
}

/// A manifest's `time`, which is in UTC unless it says otherwise.
fn instant_of(text: &str) -> Option<i64> {
    let in_utc =
        || text.parse::<jiff::civil::DateTime>()?.in_tz("UTC").map(|time| time.timestamp());
    text.parse::<jiff::Timestamp>().or_else(|_| in_utc()).ok().map(|time| time.as_second())
}

/// `value` as Composer writes it to a lock file, or `null` if it says no more than its absence.
fn normalized(key: &str, value: Value) -> Value {
    let is_links = ["require", "conflict", "provide", "replace"].contains(&key);
    let value = match (key, as_php_reads(value)) {
        ("type", Value::String(kind)) if kind.eq_ignore_ascii_case("library") => Value::Null,
        ("type", Value::String(kind)) => kind.to_lowercase().into(),
        ("bin", one @ Value::String(_)) => return normalized(key, vec![one].into()),
        ("bin", Value::Array(paths)) => {
            let relative = |path: Value| {
                path.as_str().map(|path| path.trim_start_matches('/').into()).unwrap_or(path)
            };
            paths.into_iter().map(relative).collect()
        }
        (_, Value::Object(links)) if is_links => {
            links.into_iter().map(|(name, versions)| (name.to_lowercase(), versions)).collect()
        }
        (_, value) => value,
    };
    if value.as_array().is_some_and(Vec::is_empty) || value == "" { Value::Null } else { value }
}

/// To PHP, an object whose keys count from 0 is a list, and it writes a whole number without a point.
fn as_php_reads(value: Value) -> Value {
    match value {
        Value::Object(members)
            if members.keys().enumerate().all(|(at, key)| *key == at.to_string()) =>
        {
            members.into_values().map(as_php_reads).collect()
        }
        Value::Number(number) if number.is_f64() => match number.to_string().strip_suffix(".0") {
            Some(whole) => whole.parse().unwrap_or(Value::Number(number)),
            None => Value::Number(number),
        },
        Value::Object(members) => {
            members.into_iter().map(|(key, member)| (key, as_php_reads(member))).collect()
        }
        Value::Array(items) => items.into_iter().map(as_php_reads).collect(),
        other => other,
    }
}
