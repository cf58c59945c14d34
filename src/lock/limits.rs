//! What keeps a lock file from taking all memory, and why one is refused.

use crate::finding::{Code, Finding};

pub const MAX_LOCK_SIZE: u64 = 32 << 20;

/// Why a text is not read as a lock file.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// What it is instead.
    Unknown(String),
    /// What it has too much of.
    Limit(&'static str),
}

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Self::Unknown(why)
    }
}

impl From<&str> for Refusal {
    fn from(why: &str) -> Self {
        Self::Unknown(why.into())
    }
}

impl From<Refusal> for Finding {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unknown(why) => Self::new(Code::UnknownInput, why),
            Refusal::Limit(what) => Self::new(
                Code::LimitExceeded,
                format!("it has more than {what}, which is the limit"),
            )
            .hint("split it into several lock files"),
        }
    }
}

/// Fails for a lock file with more entries than any project has.
pub fn limit_entries(count: usize) -> Result<(), Refusal> {
    if count > 100_000 { Err(Refusal::Limit("100,000 entries")) } else { Ok(()) }
}

/// The parser of TOML takes about 50 bytes for each token and 1,000 for each table, before we can
/// count any entry.
pub fn limit_toml(text: &str) -> Result<(), Refusal> {
    let (mut rest, mut tokens, mut tables) = (text.as_bytes(), 0, 0);
    while let [first, after @ ..] = rest {
        let len = match first {
            b'"' | b'\'' => string_len(rest),
            b'#' => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
            b' ' => 1 + after.iter().take_while(|&&byte| byte == b' ').count(),
            _ => rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count().max(1),
        };
        tokens += 1;
        tables += usize::from(b"[{.".contains(first));
        if tokens > 6_000_000 {
            return Err(Refusal::Limit("6,000,000 tokens of TOML"));
        } else if tables > 500_000 {
            return Err(Refusal::Limit("500,000 tables and arrays"));
        }
        rest = rest.get(len..).unwrap_or_default();
    }
    Ok(())
}

/// The length of the string that `text` starts with, with its quotes.
fn string_len(text: &[u8]) -> usize {
    let quote = text[0];
    let is_multiline = text.starts_with(&[quote; 3]);
    let mut at = if is_multiline { 3 } else { 1 };
    while let Some(rest @ [byte, ..]) = text.get(at..) {
        if is_multiline && rest.starts_with(&[quote; 3]) {
            // Two more may belong to its content.
            return at + rest.iter().take(5).take_while(|&&byte| byte == quote).count();
        } else if !is_multiline && (*byte == quote || *byte == b'\n') {
            return at + 1;
        }
        at += if quote == b'"' && matches!(rest, [b'\\', b'\\' | b'"', ..]) { 2 } else { 1 };
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::limit_toml;

    #[test]
    fn only_what_stands_outside_of_strings_counts() {
        let dense = "{},".repeat(500_001);
        for quote in ["'", "\"", "'''", "\"\"\""] {
            assert!(limit_toml(&format!("x = {quote}{dense}{quote}")).is_ok(), "{quote}");
        }
        for string in [r"'\'", r#""\"""#, r#""\\""#, "\"\"\"\n\"\"\"\"", "\"#\"", "\"\n"] {
            assert!(limit_toml(&format!("x = [{string}, {dense}]")).is_err(), "{string}");
        }
    }
}
