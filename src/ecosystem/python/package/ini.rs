//! `setup.cfg`, as Python's `configparser` reads it.
//!
//! Other parsers differ on indented headers, repeated keys and line ends, and a file that two
//! parsers read differently could hide a setting from us.

use std::collections::BTreeMap;

pub type Section = BTreeMap<String, String>;
pub type Ini = BTreeMap<String, Section>;

const BLANKS: [char; 2] = [' ', '\t'];

/// Empty lines within a value are dropped. What Python would refuse gives `None`.
pub fn parse(content: &[u8]) -> Option<Ini> {
    let mut ini = Ini::new();
    let (mut section, mut last_key) = (None, None);
    for line in str::from_utf8(content).ok()?.split(['\n', '\r']) {
        let text = line.trim_matches(BLANKS);
        let indent = line.len() - line.trim_start_matches(BLANKS).len();
        if text.is_empty() || text.starts_with(['#', ';']) {
            continue;
        }
        if let Some((key, key_indent)) = last_key
            && indent > key_indent
        {
            ini.get_mut(section?)?.get_mut(key)?.extend(["\n", text]);
        } else if let Some((name, _)) =
            text.strip_prefix('[').and_then(|rest| rest.rsplit_once(']'))
        {
            if ini.insert(name.into(), Section::new()).is_some() {
                return None;
            }
            (section, last_key) = (Some(name), None);
        } else {
            let (key, value) = text.split_once(['=', ':'])?;
            let (key, value) = (key.trim_matches(BLANKS), value.trim_matches(BLANKS));
            if ini.get_mut(section?)?.insert(key.into(), value.into()).is_some() {
                return None;
            }
            last_key = Some((key, indent));
        }
    }
    Some(ini)
}

/// The lines of a value, or the parts of its only line.
pub fn list(value: &str, separator: char) -> impl Iterator<Item = &str> {
    let separator = if value.contains('\n') { '\n' } else { separator };
    value.split(separator).map(str::trim).filter(|item| !item.is_empty())
}
