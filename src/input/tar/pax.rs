//! The records of a pax header, and the attributes that extractors read alike.

use super::header::{MAX_OWNER, MAX_TIME, NOUN, decimal};
use crate::input::{Fault, Hazard};

/// A key and its value.
pub type Record<'a> = (&'a [u8], &'a [u8]);

/// Splits a pax header into its `LENGTH KEY=VALUE\n` records. A value may hold any byte.
pub fn records(mut data: &[u8]) -> Result<Vec<Record<'_>>, Fault> {
    fn split_first(data: &[u8]) -> Option<(Record<'_>, &[u8])> {
        let space = memchr::memchr(b' ', data)?;
        let len = decimal(&data[..space]).ok()?.try_into().ok()?;
        let (record, rest) = data.split_at_checked(len)?;
        let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
        let equals = memchr::memchr(b'=', pair)?;
        Some(((&pair[..equals], &pair[equals + 1..]), rest))
    }
    let mut records = Vec::new();
    while data.iter().any(|&byte| byte != 0) {
        let (record, rest) = split_first(data)
            .filter(|((key, _), _)| !key.contains(&0) && !key.trim_ascii_start().is_empty())
            .ok_or_else(|| Fault::damaged(NOUN, "a pax header is malformed"))?;
        records.push(record);
        data = rest;
    }
    Ok(records)
}

/// Whether a pax key changes what some extractor writes, or where.
pub fn renames_or_resizes(key: &[u8]) -> bool {
    key.starts_with(b"GNU.sparse.")
        || matches!(key, b"path" | b"linkpath" | b"size" | b"SCHILY.realsize" | b"SUN.holesdata")
}

/// Passes a record if it leaves the name, type, mode and content alone in every extractor.
pub fn check_attribute(key: &[u8], value: &[u8]) -> Result<(), Hazard> {
    // GNU tar skips blanks before a key, and others do not.
    Hazard::Ambiguous("a pax header has a key that only some programs know")
        .unless(!key.first().is_some_and(u8::is_ascii_whitespace) && !renames_or_resizes(key))?;
    let is_up_to = |max| decimal(value).is_ok_and(|number| number <= max);
    let is_plain = match key {
        b"mtime" | b"atime" | b"ctime" | b"LIBARCHIVE.creationtime" => is_time(value),
        b"uid" | b"gid" => is_up_to(MAX_OWNER),
        b"uname" | b"gname" => !value.contains(&0),
        b"hdrcharset" => matches!(value, b"BINARY" | b"ISO-IR 10646 2000 UTF-8"),
        b"SCHILY.dev" | b"SCHILY.ino" | b"SCHILY.nlink" => true,
        b"SCHILY.devmajor" | b"SCHILY.devminor" => is_up_to(MAX_OWNER),
        b"SCHILY.fflags" | b"SCHILY.acl.default" | b"SCHILY.archtype" => true,
        b"LIBARCHIVE.symlinktype" | b"GNU.dumpdir" => true,
        _ => is_harmless_key(key),
    };
    Hazard::Unportable("a pax header has an attribute of an unusual key or form").unless(is_plain)
}

/// Extractors ignore every key outside their own namespaces.
fn is_harmless_key(key: &[u8]) -> bool {
    let xattr = key.strip_prefix(b"SCHILY.xattr.").or(key.strip_prefix(b"LIBARCHIVE.xattr."));
    match xattr {
        Some(name) => {
            let name: Vec<u8> = percent_encoding::percent_decode(name).collect();
            // These two set permissions.
            !name.starts_with(b"system.posix_acl_access")
                && !name.starts_with(b"security.capability")
        }
        None => {
            let namespaces = ["GNU.", "SCHILY.", "LIBARCHIVE.", "SUN."];
            !namespaces.iter().any(|namespace| key.starts_with(namespace.as_bytes()))
        }
    }
}

fn is_time(value: &[u8]) -> bool {
    let mut parts = value.strip_prefix(b"-").unwrap_or(value).splitn(2, |&byte| byte == b'.');
    parts.next().is_some_and(|whole| decimal(whole).is_ok_and(|seconds| seconds <= MAX_TIME))
        && parts.all(|fraction| fraction.iter().all(u8::is_ascii_digit))
}

/// Whether an access control list gives the owner what `mode` does. Only bsdtar applies it.
pub fn acl_agrees(acl: &[u8], mode: u32) -> bool {
    let mut entries = acl.split(|byte| b",\n".contains(byte)).filter(|entry| !entry.is_empty());
    entries.all(|entry| match entry.strip_prefix(b"user:") {
        Some([b':', b'r' | b'-', b'w' | b'-', x]) => *x == b"-x"[usize::from(mode & 0o100 != 0)],
        Some([first, ..]) => first.is_ascii_alphanumeric() || *first == b'_',
        _ => ["group:", "other:", "mask:"].iter().any(|tag| entry.starts_with(tag.as_bytes())),
    })
}
