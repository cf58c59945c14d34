//! The 512-byte header that every tar dialect shares.

use std::ops::Range;

use crate::input::error::Fault;

pub const BLOCK: usize = 512;
pub const NOUN: &str = "tar archive";

pub const CHECKSUM: Range<usize> = 148..156;
/// Beyond these, an id or a time in seconds overflows in some extractor.
pub const MAX_OWNER: u64 = u32::MAX as u64;
pub const MAX_TIME: u64 = 1 << 40;

pub struct Header(pub [u8; BLOCK]);

/// Whether `block` has the checksum of a header, which is all that marks a V7 archive.
pub fn is_header(block: &[u8; BLOCK]) -> bool {
    let Ok(stated) = number(&block[CHECKSUM]) else { return false };
    let sum = |value: fn(u8) -> i32| {
        let total = |bytes: &[u8]| bytes.iter().map(|&byte| value(byte)).sum::<i32>();
        u64::try_from(total(block) - total(&block[CHECKSUM]) + total(&[b' '; 8]))
    };
    // Some old programs summed signed bytes. Text, which could match by chance, has no NUL.
    (sum(i32::from) == Ok(stated) || sum(|byte| (byte as i8).into()) == Ok(stated))
        && block.contains(&0)
}

impl Header {
    pub fn type_flag(&self) -> u8 {
        self.0[156]
    }

    /// The permissions, and the type bits that some programs add.
    pub fn mode(&self) -> Result<u32, Fault> {
        Ok((number(&self.0[100..108])? & 0o177_777) as u32)
    }

    pub fn size(&self) -> Result<u64, Fault> {
        number(&self.0[124..136])
    }

    pub fn link(&self) -> &[u8] {
        until_nul(&self.0[157..257])
    }

    /// The name without its prefix.
    pub fn short_name(&self) -> &[u8] {
        until_nul(&self.0[..100])
    }

    pub fn name(&self) -> Vec<u8> {
        let name = self.short_name();
        match self.prefix() {
            prefix @ [_, ..] if self.is_ustar() => [prefix, b"/", name].concat(),
            _ => name.to_vec(),
        }
    }

    /// Whether some extractors would put a prefix before the name and others would not.
    pub fn has_doubtful_prefix(&self) -> bool {
        !self.is_ustar() && !self.prefix().is_empty()
    }

    pub fn is_gnu(&self) -> bool {
        &self.0[257..265] == b"ustar  \0"
    }

    pub fn is_ustar(&self) -> bool {
        &self.0[257..265] == b"ustar\x0000"
    }

    /// Whether the prefix field may end in two times, by which GNU tar knows star's format.
    pub fn has_star_times(&self) -> bool {
        self.0[475] == 0 && self.0[476] != 0
    }

    fn prefix(&self) -> &[u8] {
        until_nul(&self.0[345..500])
    }
}

pub fn until_nul(field: &[u8]) -> &[u8] {
    &field[..memchr::memchr(0, field).unwrap_or(field.len())]
}

/// A numeric field: octal, or GNU's base 256.
pub fn number(field: &[u8]) -> Result<u64, Fault> {
    match field {
        [0x80, digits @ ..] => digits
            .iter()
            .try_fold(0u64, |value, &digit| value.checked_mul(256)?.checked_add(digit.into())),
        // After a leading NUL, some extractors read on and some do not.
        [0, rest @ ..] => rest.iter().all(|byte| b"\0 0".contains(byte)).then_some(0),
        _ => digits(until_nul(field).trim_ascii(), 8),
    }
    .ok_or_else(bad_number)
}

/// Whether a field is at most `max`, in base 256 or as octal digits with nothing but padding.
pub fn is_plain_number(field: &[u8], max: u64) -> bool {
    let mut after_digits =
        field.iter().skip_while(|&&byte| byte == b' ').skip_while(|byte| byte.is_ascii_digit());
    let is_octal = after_digits.all(|byte| b" \0".contains(byte))
        && field.iter().any(|&byte| byte != b' ')
        && (field.first() != Some(&0) || field.iter().all(|&byte| byte == 0));
    (is_octal || field.first() == Some(&0x80)) && number(field).is_ok_and(|value| value <= max)
}

/// A number of a pax record or a sparse map.
pub fn decimal(text: &[u8]) -> Result<u64, Fault> {
    digits(text, 10).filter(|_| !text.is_empty()).ok_or_else(bad_number)
}

fn digits(text: &[u8], radix: u32) -> Option<u64> {
    text.iter().try_fold(0u64, |value, &byte| {
        let digit = char::from(byte).to_digit(radix)?;
        value.checked_mul(radix.into())?.checked_add(digit.into())
    })
}

fn bad_number() -> Fault {
    Fault::damaged(NOUN, "a header holds an invalid number")
}
