//! What the runs of all commands share.

mod workers;

pub(crate) use workers::Workers;
