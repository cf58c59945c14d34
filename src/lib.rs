//! Proves exported Git metadata true or false against a local clone.
