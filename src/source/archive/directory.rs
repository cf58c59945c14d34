//! Reads a directory as if it were an archive. Symlinks are not followed.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::file::FileData;
use super::hazards::RawData;
use super::scan::Scanner;
use crate::input::{InputError, Item, Kind, Member};

pub fn read(root: &Path, scanner: &mut Scanner) -> Result<(), InputError> {
    let mut buffer = BufReader::with_capacity(256 << 10, Box::new(io::empty()) as Box<dyn Read>);
    let mut walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| {
            let action = format!("read {}", error.path().unwrap_or(root).display());
            InputError::from_os(&action, &error.into())
        })?;
        let name = bytes_of(entry.relative_path());
        if entry.file_name() == ".git" {
            log::debug!("skipped {:?}: it is Git's own data", entry.path());
            scanner.push(&name, RawData::Complete(FileData::GitData));
            if entry.file_type().is_dir() {
                walk.skip_current_dir();
            }
        } else if let Err(error) = add(&entry, &name, &mut buffer, scanner) {
            let _ = scanner.add(Item::Damaged(&name, InputError::from_os("read the file", &error)));
            buffer.consume(buffer.buffer().len());
        }
        if scanner.check_limits().is_break() {
            break;
        }
    }
    Ok(())
}

fn add(
    entry: &DirEntry,
    name: &[u8],
    buffer: &mut BufReader<Box<dyn Read>>,
    scanner: &mut Scanner,
) -> io::Result<()> {
    let target;
    let mut metadata = None;
    let kind = match entry.file_type() {
        kind if kind.is_dir() => Kind::Directory,
        kind if kind.is_symlink() => {
            target = bytes_of(&entry.path().read_link()?);
            Kind::Symlink(&target)
        }
        kind if kind.is_file() => {
            let file = File::open(entry.path())?;
            metadata = Some(file.metadata()?);
            *buffer.get_mut() = Box::new(file);
            Kind::File
        }
        _ => Kind::Special,
    };
    let (mode, size) = (metadata.as_ref().and_then(mode_of), metadata.as_ref().map(Metadata::len));
    scanner.add_member(Member { name, kind, mode, size, content: buffer })
}

/// With `/` between the components on any system.
fn bytes_of(path: &Path) -> Vec<u8> {
    let portable = |&byte: &u8| if byte == std::path::MAIN_SEPARATOR as u8 { b'/' } else { byte };
    path.as_os_str().as_encoded_bytes().iter().map(portable).collect()
}

#[cfg(unix)]
fn mode_of(metadata: &Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata))
}

#[cfg(not(unix))]
fn mode_of(_: &Metadata) -> Option<u32> {
    None
}
