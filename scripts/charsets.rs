//! Writes the table of Java's charsets. With Java 17 on the `PATH`:
//!
//!     cargo run --example charsets > src/jgit/charsets.tsv

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GB18030, SHIFT_JIS};

/// Java's common multi-byte charsets, each with the web's nearest.
const MULTI_BYTE: [(&str, &Encoding); 14] = [
    ("Big5", BIG5),
    ("x-windows-950", BIG5),
    ("EUC-JP", EUC_JP),
    ("EUC-KR", EUC_KR),
    ("x-windows-949", EUC_KR),
    ("GB18030", GB18030),
    ("GB2312", GB18030),
    ("GBK", GB18030),
    ("x-mswin-936", GB18030),
    ("Shift_JIS", SHIFT_JIS),
    ("windows-31j", SHIFT_JIS),
    // What Java takes `cp932`, `cp949` and `cp950` for.
    ("x-IBM942C", SHIFT_JIS),
    ("x-IBM949", EUC_KR),
    ("x-IBM950", BIG5),
];

/// What Java decodes each code to. A code is its bytes, read big-endian.
type Codes = BTreeMap<u32, u32>;

fn main() -> Result<()> {
    let java = Command::new("java")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/charsets.java"))
        .args(MULTI_BYTE.map(|(name, _)| name))
        .output()?;
    ensure!(java.status.success(), "{}", String::from_utf8_lossy(&java.stderr));
    for charset in String::from_utf8(java.stdout)?.split("charset ").skip(1) {
        let (names, lines) = charset.split_once('\n').context("no names")?;
        let codes: Codes = lines.lines().map(parse_code).collect::<Result<_>>()?;
        let web = MULTI_BYTE.iter().find(|(name, _)| names.split(' ').next() == Some(name));
        let web = web.map(|(_, web)| *web);
        let Some(longest) = codes.keys().last().map(|&code| bytes_of(code).len()) else {
            println!("{names}");
            continue;
        };
        let base = web.map_or("bytes", Encoding::name);
        println!("{names}\t{base}\t{longest}\t{}", exceptions(&codes, web, longest).join(" "));
    }
    Ok(())
}

fn parse_code(line: &str) -> Result<(u32, u32)> {
    let (code, character) = line.split_once(' ').context("no character")?;
    Ok((u32::from_str_radix(code, 16)?, u32::from_str_radix(character, 16)?))
}

fn bytes_of(code: u32) -> Vec<u8> {
    code.to_be_bytes()[(code.leading_zeros() as usize / 8).min(3)..].to_vec()
}

/// The runs of codes on which Java differs from `web`, or else from Latin-1.
fn exceptions(java: &Codes, web: Option<&'static Encoding>, longest: usize) -> Vec<String> {
    let base = |code: u32| -> Option<Vec<u32>> {
        let Some(web) = web else { return Some(vec![code]) };
        let decode = |bytes: &[u8]| {
            let text = web.decode_without_bom_handling_and_without_replacement(bytes)?;
            Some(text.chars().map(u32::from).collect())
        };
        let bytes = bytes_of(code);
        decode(&bytes).filter(|_| (1..bytes.len()).all(|len| decode(&bytes[..len]).is_none()))
    };
    let candidates: Vec<u32> = match longest {
        1 => (0..=0xff).collect(),
        2 => (0..=0xffff).collect(),
        3 => (0..=0xffff).chain(0x8f_0000..=0x8f_ffff).collect(),
        _ => {
            let halves =
                || (0x81..=0xfe).flat_map(|lead| (0x30..=0x39).map(move |n| lead << 8 | n));
            let long = halves().flat_map(|high| halves().map(move |low| high << 16 | low));
            (0..=0xffff).chain(long).collect()
        }
    };

    let mut runs: Vec<(u32, u32, Option<u32>)> = Vec::new();
    let mut is_in_gap = false;
    for code in candidates {
        let character = java.get(&code).copied();
        let is_full_length = bytes_of(code).len() == longest;
        if character.map(|character| vec![character]) == base(code) {
            // A gap may span codes that neither knows, unless they could start longer ones.
            is_in_gap &= character.is_none() && is_full_length;
            continue;
        }
        match (runs.last_mut(), character) {
            (Some((_, last, None)), None) if is_in_gap => *last = code,
            (Some((first, last, Some(start))), Some(character))
                if code == *last + 1 && character == *start + (code - *first) =>
            {
                *last = code
            }
            _ => runs.push((code, code, character)),
        }
        is_in_gap = character.is_none() && (is_full_length || code < 0xff);
    }
    let show = |(first, last, start): (u32, u32, Option<u32>)| {
        let last = if last == first { String::new() } else { format!("-{last:x}") };
        format!("{first:x}{last}{}", start.map(|start| format!("={start:x}")).unwrap_or_default())
    };
    runs.into_iter().map(show).collect()
}
