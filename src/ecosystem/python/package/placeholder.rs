//! The places where publishing writes the tag's version over a placeholder.

use gix::bstr::ByteSlice;
use serde_json::Value;

use super::check::Check;
use super::config::Config;
use super::version_file::{Release, fill};
use crate::ecosystem::python::names::is_same_version;
use crate::source::{
    Answer, ArchiveFile, DifferenceKind, Unread, fill_placeholder, is_placeholder,
};

/// Makes the `committed` `pyproject.toml` what it is once `version` is written in, if `published`
/// has that. Says whether it did.
pub fn fill_pyproject(
    config: &Config,
    committed: &mut Value,
    published: &Value,
    version: &str,
) -> bool {
    let is_own = |other: &str| is_same_version(other, version);
    let pointers = ["/project/version", "/tool/poetry/version"];
    if !config.has_dynamic_versioning() {
        let filled =
            pointers.map(|pointer| fill_placeholder(committed, published, pointer, is_own));
        return filled.contains(&true);
    }
    let is_classic = config.tool("poetry")["name"].is_string();
    let written = published.pointer(pointers[usize::from(is_classic)]);
    let Some(written) = written.filter(|written| written.as_str().is_some_and(is_own)) else {
        return false;
    };
    let Some(poetry) = committed["tool"].get_mut("poetry").and_then(Value::as_object_mut) else {
        return false;
    };
    if is_classic {
        poetry.insert("version".into(), written.clone());
    } else {
        poetry.remove("version");
        let Some(project) = committed["project"].as_object_mut() else { return false };
        project.insert("version".into(), written.clone());
        if let Some(Value::Array(fields)) = project.get_mut("dynamic") {
            fields.retain(|field| field != "version");
        }
    }
    // The plugin turns itself off, unless it is run as a command.
    if published["tool"]["poetry-dynamic-versioning"]["enable"] == false {
        committed["tool"]["poetry-dynamic-versioning"]["enable"] = false.into();
    }
    true
}

/// Proves each module that differs from the commit's only in the value of `__version__`, where the
/// commit leaves the version to its tag. `is_placed` says whether a file is where its path in the
/// commit would put it.
pub fn prove_modules(
    check: &mut Check,
    is_placed: impl Fn(&ArchiveFile) -> bool,
) -> Result<(), Unread> {
    let Check { commit, config, differences, listing, label, .. } = check;
    if config.version().is_some_and(|version| !is_placeholder(version)) {
        return Ok(());
    }
    let replaced =
        config.tool("poetry")["version"].as_str().filter(|_| config.has_dynamic_versioning());
    let release = Release { version: &label.version, commit: &listing.commit };
    let mut has_any = false;
    let outcome = differences.answer_each(|difference| {
        let file = difference.in_archive.filter(|file| is_placed(file));
        let text = file.and_then(ArchiveFile::content).and_then(|text| text.to_str().ok());
        let (DifferenceKind::Content, Some(node), Some(text)) =
            (&difference.kind, difference.in_commit, text)
        else {
            return Ok(Answer::Stands);
        };
        if !difference.path.ends_with(b".py") || !text.contains("__version") {
            return Ok(Answer::Stands);
        }
        let Ok(original) = String::from_utf8(commit.blob(node.id)?) else {
            return Ok(Answer::Stands);
        };
        let is_filled = |(old, new): (&str, &str)| {
            old == new
                || around_placeholder(old, replaced).is_some_and(|(before, field, after)| {
                    new.strip_prefix(before).and_then(|new| fill(field, new, release))
                        == Some(after)
                })
        };
        let mut pairs = original.lines().zip(text.lines());
        let is_proven = original.lines().count() == text.lines().count()
            && original.lines().ne(text.lines())
            && pairs.all(is_filled);
        has_any |= is_proven;
        Ok(Answer::proven_if(is_proven))
    });
    if has_any {
        differences.count_as_shared();
    }
    outcome
}

/// Splits a line that assigns a placeholder, or the `replaced` version, into what stands before that,
/// the template for what takes its place, and the rest.
fn around_placeholder<'a>(
    line: &'a str,
    replaced: Option<&str>,
) -> Option<(&'a str, &'static str, &'a str)> {
    let (target, value) = line.split_once('=')?;
    let value = value.trim_start();
    let is_old = |version: &str| is_placeholder(version) || Some(version) == replaced;
    let start = line.len() - value.len();
    match target.split(':').next()?.trim_end() {
        "__version__" => {
            let quote = value.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
            let end = 1 + value[1..].find(quote)?;
            is_old(&value[1..end]).then(|| (&line[..=start], "{version}", &value[end..]))
        }
        "__version_tuple__" => {
            let (numbers, after) = value.strip_prefix('(')?.split_once(')')?;
            is_old(&numbers.replace(", ", ".")).then(|| (&line[..start], "{version_tuple}", after))
        }
        _ => None,
    }
}
