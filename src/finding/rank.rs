//! What a difference between a source archive and its commit can do.

/// The most dangerous comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// An extra file whose twin under `--trust` has other bytes.
    UnlikeTrusted,
    /// Binaries and bytecode.
    Binary,
    /// Code that runs at build or install time.
    BuildCode,
    Code,
    /// Data and documentation.
    Data,
    Omission,
    /// An extra file with the bytes of its twin under `--trust`, which is waived.
    Trusted,
    /// A built file with the bytes of its twin in the release before, which `--since` waives.
    Unchanged,
}
