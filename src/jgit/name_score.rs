//! How alike JGit finds two paths.

/// A path in UTF-16, as Java counts it.
pub(super) struct Name {
    units: Vec<u16>,
    /// With its last slash.
    directory_len: usize,
}

impl Name {
    pub fn new(path: &str) -> Self {
        let units: Vec<u16> = path.encode_utf16().collect();
        let directory_len =
            units.iter().rposition(|&unit| unit == u16::from(b'/')).map_or(0, |slash| slash + 1);
        Self { units, directory_len }
    }

    /// From 0 to 100: a quarter for each end of the directory, and half for the end of the file name.
    pub fn score(&self, other: &Self) -> u32 {
        let (directory, file) = self.units.split_at(self.directory_len);
        let (other_directory, other_file) = other.units.split_at(other.directory_len);
        let left = share_in_common(directory.iter(), other_directory.iter());
        let right = share_in_common(directory.iter().rev(), other_directory.iter().rev());
        let file = share_in_common(file.iter().rev(), other_file.iter().rev());
        ((left + right) * 25 + file * 50) / 100
    }
}

/// The length of the common start, in percent of the longer one.
fn share_in_common<'a, I: ExactSizeIterator<Item = &'a u16>>(a: I, b: I) -> u32 {
    let longer = a.len().max(b.len());
    let common = a.zip(b).take_while(|(a, b)| a == b).count();
    (common * 100).checked_div(longer).map_or(100, |percent| percent as u32)
}
