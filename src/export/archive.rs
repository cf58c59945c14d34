//! Tar archives that are the same on every run, and are compressed in independent parts so that
//! every thread can make its own.

use std::io;
use std::path::Path;

use sirocco::deflate::Level;

const BLOCK: usize = 512;
/// Most of a compressed dump is its ids, which no higher level can shrink.
const ZSTD_LEVEL: i32 = 1;

#[derive(Clone, Copy, Debug)]
pub(super) enum Archive {
    Tar,
    Gzip,
    Zstd,
}

impl Archive {
    /// The kind of archive that a file name asks for. One that we do not write is an error, rather
    /// than the name of a directory.
    pub fn named(path: &Path) -> io::Result<Option<Self>> {
        let name = path.as_os_str().to_string_lossy().to_ascii_lowercase();
        match name.rsplit('.').collect::<Vec<_>>()[..] {
            _ if path.is_dir() => Ok(None),
            ["tar", _, ..] => Ok(Some(Self::Tar)),
            ["gz", "tar", _, ..] | ["tgz", _, ..] => Ok(Some(Self::Gzip)),
            ["zst", "tar", _, ..] | ["tzst", _, ..] => Ok(Some(Self::Zstd)),
            ["zip" | "gz" | "zst" | "xz" | "bz2" | "json" | "jsonl", _, ..] => Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "the output is a directory, a .tar, .tar.gz or .tar.zst file, or - for JSON Lines",
            )),
            _ => Ok(None),
        }
    }

    pub fn append(part: &mut Vec<u8>, name: &str, content: &[u8]) -> io::Result<()> {
        // Not the epoch, at which GNU tar warns.
        const YEAR_2000: u64 = 946_684_800;
        let mut header = tar::Header::new_ustar();
        header.set_path(name)?;
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(YEAR_2000);
        header.set_cksum();
        part.extend_from_slice(header.as_bytes());
        part.extend_from_slice(content);
        part.resize(part.len().next_multiple_of(BLOCK), 0);
        Ok(())
    }

    pub fn compress(self, part: Vec<u8>) -> io::Result<Vec<u8>> {
        match self {
            Self::Tar => Ok(part),
            Self::Gzip => Ok(sirocco::compress(sirocco::Format::Gzip, Level::DEFAULT, &part)),
            Self::Zstd => {
                let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
                compressor.include_checksum(true)?;
                compressor.compress(&part)
            }
        }
    }

    pub fn last_part(self) -> io::Result<Vec<u8>> {
        self.compress(vec![0; 2 * BLOCK])
    }
}
