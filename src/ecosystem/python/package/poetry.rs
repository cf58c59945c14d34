//! Writes the dependencies of `[tool.poetry]` as standard requirements.

use pep440_rs::Version;
use serde_json::Value;

use super::config::strings;
use super::requirement::release_after;

/// `dependency` is a constraint or a table. It gives `None` where Poetry's wording is its own.
pub fn requirement(name: &str, dependency: &Value) -> Option<String> {
    let text = |key: &str| dependency[key].as_str();
    let source = if let Some(url) = text("git") {
        let revision = text("rev").or(text("tag")).or(text("branch"));
        let revision = revision.map(|revision| format!("@{revision}")).unwrap_or_default();
        let inside = text("subdirectory").map(|path| format!("#subdirectory={path}"));
        format!(" @ git+{url}{revision}{}", inside.unwrap_or_default())
    } else if let Some(url) = text("url") {
        format!(" @ {url}")
    } else {
        specifiers(dependency.as_str().or(text("version"))?)?
    };
    let mut markers = Vec::from_iter(text("markers").map(String::from));
    if let Some(python) = text("python").filter(|python| *python != "*") {
        let ranges: Option<Vec<_>> = alternatives(python).map(python_marker).collect();
        markers.push(ranges?.join(" or "));
    }
    if let Some(platform) = text("platform") {
        let compare = |platform: &str| match platform.strip_prefix("!=") {
            Some(other) => format!("sys_platform != '{}'", other.trim()),
            None => format!("sys_platform == '{platform}'"),
        };
        markers.push(Vec::from_iter(alternatives(platform).map(compare)).join(" or "));
    }
    let extras = Vec::from_iter(strings(&dependency["extras"])).join(",");
    let marker = Vec::from_iter(markers.iter().map(|marker| format!("({marker})"))).join(" and ");
    Some(format!("{name}[{extras}]{source} ; {marker}"))
}

/// One range of Poetry's as standard version specifiers.
pub fn specifiers(constraint: &str) -> Option<String> {
    let bounds = bounds(constraint)?.into_iter();
    Some(Vec::from_iter(bounds.map(|(operator, version)| format!("{operator}{version}"))).join(","))
}

fn alternatives(constraint: &str) -> impl Iterator<Item = &str> {
    constraint.split('|').map(str::trim).filter(|part| !part.is_empty())
}

fn python_marker(constraint: &str) -> Option<String> {
    let compare = |(operator, version): (&str, String)| {
        let is_full = version.trim_end_matches(".*").split('.').count() > 2;
        let variable = if is_full { "python_full_version" } else { "python_version" };
        format!("{variable} {operator} '{version}'")
    };
    Some(Vec::from_iter(bounds(constraint)?.into_iter().map(compare)).join(" and "))
}

/// Each operator and its version. Commas or spaces stand between them.
fn bounds(constraint: &str) -> Option<Vec<(&str, String)>> {
    if constraint.contains('|') {
        return None;
    }
    let mut words = constraint.split([',', ' ']).filter(|word| !matches!(*word, "" | "*"));
    let mut bounds = Vec::new();
    while let Some(word) = words.next() {
        let version = word.trim_start_matches(['^', '~', '<', '>', '=', '!']);
        let operator = &word[..word.len() - version.len()];
        let version = if version.is_empty() { words.next()? } else { version };
        if let "^" | "~" = operator {
            let parsed: Version = version.parse().ok()?;
            let release = parsed.release();
            let first_nonzero = release.iter().take(2).position(|&number| number != 0);
            let kept = if operator == "^" { first_nonzero.map_or(3, |at| at + 1) } else { 2 };
            let end = release_after(&release[..kept.min(release.len())])?;
            bounds.extend([(">=", version.into()), ("<", end.to_string())]);
        } else {
            bounds
                .push((if matches!(operator, "" | "=") { "==" } else { operator }, version.into()));
        }
    }
    Some(bounds)
}
