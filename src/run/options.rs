//! The options that every command has.

use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::input::Limits;
use crate::parallel::Progress;
use crate::policy::Policy;

/// The options that every command has. Each command's options hold these as `run` and dereference
/// to them, so `options.jobs` is short for `options.run.jobs`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// How far an input may expand.
    pub limits: Limits,
    /// What to waive, and what to make fail.
    pub policy: Policy,
    /// How many threads to use. The default is one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Where the run says how far it has got, and is told to stop.
    pub progress: Arc<Progress>,
}

/// Lets a command's options stand for their field `run`.
macro_rules! deref_to_run_options {
    ($options:ty) => {
        impl std::ops::Deref for $options {
            type Target = $crate::run::RunOptions;

            fn deref(&self) -> &Self::Target {
                &self.run
            }
        }

        impl std::ops::DerefMut for $options {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.run
            }
        }
    };
}
pub(crate) use deref_to_run_options;
