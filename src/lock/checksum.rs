//! The checksums by which lock files name files.

use std::io::{self, BufRead, BufReader};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::input::Input;
use crate::text::hex;

/// Of those that Subresource Integrity has, a later one is stronger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Algorithm {
    Blake2b,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Checksum {
    pub algorithm: Algorithm,
    /// In lower case.
    pub hex: String,
}

impl Algorithm {
    pub fn name(self) -> &'static str {
        match self {
            Self::Blake2b => "blake2b",
            Self::Sha1 => "sha1",
            Self::Sha224 => "sha224",
            Self::Sha256 => "sha256",
            Self::Sha384 => "sha384",
            Self::Sha512 => "sha512",
        }
    }

    pub fn of(self, input: &Input) -> io::Result<Checksum> {
        let content = BufReader::with_capacity(64 << 10, input.raw_content()?);
        let digest = match self {
            Self::Sha1 => {
                let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha1);
                feed(content, |chunk| hasher.update(chunk))?;
                let collision = |_| io::Error::other("it bears the marks of a SHA-1 collision");
                hasher.try_finalize().map_err(collision)?.as_bytes().to_vec()
            }
            Self::Blake2b => {
                let mut state = blake2b_simd::State::new();
                feed(content, |chunk| _ = state.update(chunk))?;
                state.finalize().as_bytes().to_vec()
            }
            Self::Sha224 => digest::<Sha224>(content)?,
            Self::Sha256 => digest::<Sha256>(content)?,
            Self::Sha384 => digest::<Sha384>(content)?,
            Self::Sha512 => digest::<Sha512>(content)?,
        };
        Ok(Checksum { algorithm: self, hex: hex(&digest) })
    }
}

impl Checksum {
    pub fn from_hex(algorithm: &str, hex: &str) -> Option<Self> {
        let algorithm = match (&*algorithm.to_ascii_lowercase(), hex.len()) {
            ("sha1", 40) => Algorithm::Sha1,
            ("blake2b", 128) => Algorithm::Blake2b,
            ("sha224", 56) => Algorithm::Sha224,
            ("sha256", 64) => Algorithm::Sha256,
            ("sha384", 96) => Algorithm::Sha384,
            ("sha512", 128) => Algorithm::Sha512,
            _ => return None,
        };
        let is_hex = hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hex.then(|| Self { algorithm, hex: hex.to_ascii_lowercase() })
    }

    /// Reads `sha256:HEX`.
    pub fn from_labelled(text: &str) -> Option<Self> {
        let (algorithm, hex) = text.split_once(':')?;
        Self::from_hex(algorithm, hex)
    }

    /// Reads `sha512-BASE64`, as Subresource Integrity has it.
    pub fn from_integrity(text: &str) -> Option<Self> {
        let (algorithm, digest) = text.split('?').next()?.split_once('-')?;
        let is_known = ["sha1", "sha256", "sha384", "sha512"].contains(&algorithm);
        Self::from_hex(algorithm, &hex(&BASE64_STANDARD.decode(digest).ok()?)).filter(|_| is_known)
    }
}

impl std::fmt::Display for Checksum {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.algorithm.name(), self.hex)
    }
}

/// One short word that changes with `text`.
pub fn fingerprint(text: &str) -> String {
    hex(&Sha256::digest(text)[..16])
}

fn digest<D: Digest>(content: impl BufRead) -> io::Result<Vec<u8>> {
    let mut hasher = D::new();
    feed(content, |chunk| hasher.update(chunk))?;
    Ok(hasher.finalize().to_vec())
}

fn feed(mut content: impl BufRead, mut update: impl FnMut(&[u8])) -> io::Result<()> {
    while let chunk @ [_, ..] = content.fill_buf()? {
        update(chunk);
        let len = chunk.len();
        content.consume(len);
    }
    Ok(())
}
