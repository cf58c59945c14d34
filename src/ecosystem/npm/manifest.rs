//! The keys of a `package.json` that both installing and packing obey, as npm reads them.

use serde_json::Value;

/// The names of the dependencies that come inside the package. `get` looks up a key of its manifest.
pub fn bundled_names<'a>(get: impl Fn(&str) -> Option<&'a Value>) -> Vec<&'a str> {
    match get("bundleDependencies").or(get("bundledDependencies")) {
        Some(Value::Bool(true)) => keys(get("dependencies")),
        names @ Some(Value::Array(_)) => texts_in(names),
        names => keys(names),
    }
}

/// Each command in the `bin` of the package `name`, with its file. Both are as they are written.
pub fn named_commands<'a>(bin: Option<&'a Value>, name: &'a str) -> Vec<(&'a str, &'a str)> {
    match bin {
        Some(Value::String(file)) => vec![(name, file)],
        Some(Value::Object(files)) => {
            files.iter().filter_map(|(name, file)| Some((&**name, file.as_str()?))).collect()
        }
        files => texts_in(files).into_iter().map(|file| (file, file)).collect(),
    }
}

/// The patterns of the members' directories in `workspaces`, or in `pnpm-workspace.yaml`.
pub fn member_patterns(workspaces: Option<&Value>) -> Vec<&str> {
    texts_in(workspaces.map(|listed| listed.get("packages").unwrap_or(listed)))
}

pub fn keys(object: Option<&Value>) -> Vec<&str> {
    object.and_then(Value::as_object).into_iter().flatten().map(|(key, _)| &**key).collect()
}

/// One string, or those of an array.
pub fn texts_in(value: Option<&Value>) -> Vec<&str> {
    match value {
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        other => other.and_then(Value::as_str).into_iter().collect(),
    }
}
