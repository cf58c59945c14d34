//! Reads a directory as if it were an archive. Symlinks are not followed.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::file::FileData;
use super::hazards::RawData;
use super::members::Scanner;
use crate::input::{InputError, Item, Kind, Member};

pub fn read(root: &Path, scanner: &mut Scanner) -> Result<(), InputError> {
    let mut walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| InputError::from_walk(root, error))?;
        let name = bytes_of(entry.relative_path());
        if entry.file_name() == ".git" {
            log::debug!("skipped {:?}, which is Git's own data", entry.path());
            scanner.push(&name, RawData::Complete(FileData::GitData));
            if entry.file_type().is_dir() {
                walk.skip_current_dir();
            }
        } else if let Err(error) = add(&entry, &name, scanner) {
            let _ = scanner.add(Item::Damaged(&name, InputError::from_os("read the file", &error)));
        }
        if scanner.check_limits().is_break() {
            break;
        }
    }
    Ok(())
}

fn add(entry: &DirEntry, name: &[u8], scanner: &mut Scanner) -> io::Result<()> {
    let kind = match entry.file_type() {
        kind if kind.is_dir() => Kind::Directory,
        kind if kind.is_symlink() => Kind::Symlink(&bytes_of(&entry.path().read_link()?)),
        kind if kind.is_file() => return add_file(File::open(entry.path())?, name, scanner),
        _ => Kind::Special,
    };
    scanner.add_member(Member::new(name, kind, &mut io::empty()))
}

fn add_file(file: File, name: &[u8], scanner: &mut Scanner) -> io::Result<()> {
    let metadata = file.metadata()?;
    let mode = cfg_select! {
        unix => Some(std::os::unix::fs::MetadataExt::mode(&metadata)),
        _ => None,
    };
    let content = &mut BufReader::with_capacity(256 << 10, file);
    let member = Member::new(name, Kind::File, content);
    scanner.add_member(Member { mode, size: Some(metadata.len()), ..member })
}

/// With `/` between the components on any system.
fn bytes_of(path: &Path) -> Vec<u8> {
    let portable = |&byte: &u8| if byte == std::path::MAIN_SEPARATOR as u8 { b'/' } else { byte };
    path.as_os_str().as_encoded_bytes().iter().map(portable).collect()
}
