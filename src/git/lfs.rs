//! Git LFS pointers.

use crate::repo::ObjectId;

/// The pointer that Git LFS commits for content of this hash and size.
pub fn pointer(sha256: ObjectId, size: u64) -> Vec<u8> {
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{sha256}\nsize {size}\n")
        .into_bytes()
}

/// Whether `blob` points to such content, also with the other line ends and the older version
/// lines that Git LFS still reads.
pub fn points_to(blob: &[u8], sha256: ObjectId, size: u64) -> bool {
    const VERSIONS: [&str; 3] = [
        "https://git-lfs.github.com/spec/v1",
        "https://hawser.github.com/spec/v1",
        "http://git-media.io/v/2",
    ];
    let lines: Vec<_> = str::from_utf8(blob).unwrap_or_default().trim().lines().take(4).collect();
    let [version, oid, stated_size] = lines[..] else { return false };
    version.strip_prefix("version ").is_some_and(|version| VERSIONS.contains(&version))
        && oid == format!("oid sha256:{sha256}")
        && stated_size == format!("size {size}")
}
