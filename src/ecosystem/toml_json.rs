//! Manifests in TOML are compared as JSON, so that no key is lost for being unknown.

use serde_json::Value;

/// Null if it cannot be parsed.
pub fn parse_toml(content: &[u8]) -> Value {
    // Read straight into a `Value`, a key that `serde_json` reserves would hide its table.
    let table = toml::from_slice::<toml::Table>(content).ok();
    table.and_then(|table| serde_json::to_value(table).ok()).unwrap_or_default()
}
